"""A batch of trials from start to finish: the unit of work for a thread or a cluster's worker."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sgdbounds_bounds.claims.symbols import k
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.engine.compiler.tiles import Tiles
from sgdbounds_verify.engine.dynamics import GIVEN
from sgdbounds_verify.engine.machines import Machine, Uncompiled
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.engine.stepper import smoothings
from sgdbounds_verify.problems.noise import ZerothOrder

CHUNK_SECONDS = 0.05
"""How long a batch works before it reports and looks for a request to stop."""

_BLOCK_STEPS = 2**15
_UNCOMPILED_TRIALS = 64


class Flag(Protocol):
    def is_set(self) -> bool: ...

    def set(self) -> None: ...


@dataclass(frozen=True)
class Job:
    """`outputs` are "objective" and the watched measures."""

    machine: Machine
    run: Run
    checkpoints: np.ndarray
    outputs: tuple[str, ...]

    def least_batch(self, workers: int) -> int:
        """The fewest trials that run at full speed. Batches are multiples of it."""
        machine = self.machine
        if not machine.compiled:
            return min(self.run.trials, _UNCOMPILED_TRIALS, max(1, 2**16 // machine.layout.dimension))
        if machine.valuer is not None:
            return min(machine.valuer.layout.trials, -(-self.run.trials // workers))
        return machine.layout.trials

    def start(self, first: int, count: int) -> Tiles | Uncompiled:
        starts = self.machine.dynamics.problem.start[:, None]
        return self.machine.start(starts, count, int(self.run.seed), int(self.run.first_trial) + first)

    def given(self, taken: int, most: int = _BLOCK_STEPS) -> np.ndarray:
        """The size, bias and smoothing of the next steps."""
        problem, N = self.machine.dynamics.problem, self.run.N
        block = np.empty((min(most, N - taken), GIVEN))
        block[:, 0], block[:, 1] = Schedule(self.run.step, problem.bias).floats(taken + 1, len(block), N)
        block[:, 2] = smoothings(problem.noise, taken + 1, len(block), N)
        if not (block.min() >= 0 and block.max() < np.inf):
            row, which = np.argwhere(~((block >= 0) & (block < np.inf)))[0]
            name = ("step", "bias", "smoothing")[which]
            raise InputError(
                f"the {name} is {block[row, which]:g} at k = {taken + row + 1}; it must be positive"
            )
        if isinstance(problem.noise, ZerothOrder) and not block[:, 2].all():
            raise InputError(
                f"the smoothing is 0 at k = {taken + block[:, 2].argmin() + 1}; it must be positive"
            )
        return block

    def blocks(self) -> Iterator[np.ndarray]:
        """What every step is given, a block at a time. A schedule that never changes is worked out once."""
        problem, block = self.machine.dynamics.problem, self.given(0)
        varies = self.run.step.has(k) or problem.bias.has(k) or isinstance(problem.noise, ZerothOrder)
        for taken in range(0, self.run.N, _BLOCK_STEPS):
            yield self.given(taken) if varies and taken else block

    @np.errstate(all="ignore")
    def read(self, tiles: Tiles | Uncompiled, name: str) -> np.ndarray:
        if name == "objective":
            return self.machine.objective(tiles)
        return tiles[name] / np.maximum(tiles["time"], 1e-300)


@dataclass(frozen=True)
class Batch:
    """`values[output, checkpoint, trial]`, and whether each trial's iterate and gradients stayed finite."""

    values: np.ndarray
    finite: np.ndarray


def run_batch(
    job: Job, stop: Flag, first: int, count: int, chunk: int, report: Callable[[int], None] | None = None
) -> Batch | None:
    """The trials' values, or None if asked to stop. `chunk` is a first guess at the steps in a chunk."""
    tiles, blocks = job.start(first, count), job.blocks()
    values = np.empty((len(job.outputs), len(job.checkpoints), count))
    taken, block, looked = 0, np.empty((0, GIVEN)), time.perf_counter()
    for index, checkpoint in enumerate(job.checkpoints.tolist()):
        while taken < checkpoint:
            block = block if len(block) else next(blocks)
            steps, began = min(chunk, len(block), checkpoint - taken), time.perf_counter()
            tiles.advance(block[:steps], observe=taken + steps == checkpoint)
            taken, block, now = taken + steps, block[steps:], time.perf_counter()
            if steps == chunk or now - began > CHUNK_SECONDS:
                chunk = max(1, min(4 * steps, int(steps * CHUNK_SECONDS / max(now - began, 1e-9))))
            if now - looked > CHUNK_SECONDS:
                if stop.is_set():
                    return None
                looked = now
                if report is not None:
                    report(taken)
        values[:, index] = [job.read(tiles, name) for name in job.outputs]
    return Batch(values, np.isfinite(tiles["x"]).all(axis=0) & np.isfinite(tiles["answers"]))


def probe(job: Job, trials: int) -> tuple[float, float]:
    """The seconds that so many trials take for one step, and for the whole run, from a short attempt."""
    tiles, given = job.start(0, trials), job.given(0, 4096)
    fastest, spent, N = math.inf, 0.0, job.run.N
    # A longer run earns a longer look, and the fastest round is the one that others disturbed least.
    for round_ in range(12):
        steps, began = given[: 8**round_], time.perf_counter()
        tiles.advance(steps)
        elapsed = time.perf_counter() - began
        fastest, spent = min(fastest, elapsed / len(steps)), spent + elapsed
        if spent > min(0.02, fastest * N * job.run.trials / trials / 500):
            break
    began = time.perf_counter()
    tiles.advance(given[:1], observe=True)
    for name in job.outputs:
        job.read(tiles, name)
    return fastest, fastest * N + (time.perf_counter() - began) * len(job.checkpoints)
