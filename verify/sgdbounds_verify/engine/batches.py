"""A batch of trials from start to finish: the unit of work for a thread or a cluster's worker."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from threading import Event

import numpy as np

from sgdbounds_bounds.claims.symbols import k
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.engine.compiler.kernel import Arrays
from sgdbounds_verify.engine.executables import Executable, Trials
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.methods.formulas import K
from sgdbounds_verify.problems.noise import ZerothOrder
from sgdbounds_verify.problems.objectives.function import FunctionObjective

_CHUNK_SECONDS = 0.05
"""How long a batch works before it reports and looks for a request to stop."""

_BLOCK_STEPS = 2**15
_UNCOMPILED_NUMBERS = 2**15
_POINTS_IN_TURN = 64

Batch = tuple[np.ndarray, np.ndarray]
"""A batch's `values[measure, checkpoint, trial]`, and whether each trial stayed finite."""


@dataclass(frozen=True)
class Job:
    """A run of an executable, whose measures are taken at the checkpoints."""

    executable: Executable
    run: Run
    checkpoints: np.ndarray

    @cached_property
    def initial(self) -> Arrays:
        dynamics = self.executable.dynamics
        return dynamics.initial(dynamics.problem.start[:, None])

    def least_batch(self, workers: int) -> int:
        """The fewest trials that run at full speed. Batches are multiples of it."""
        executable = self.executable
        if isinstance(objective := executable.dynamics.problem.objective, FunctionObjective):
            most = max(1, _UNCOMPILED_NUMBERS // objective.dimension)
            return min(self.run.trials, most if objective.vectorized else min(most, _POINTS_IN_TURN))
        if executable.observer is not None:
            widest = max(executable.layout.trials, executable.observer.layout.trials)
            return min(widest, math.ceil(self.run.trials / workers))
        return executable.layout.trials

    def start(self, first: int, count: int) -> Trials:
        first += int(self.run.first_trial)
        return self.executable.start(self.initial, count, int(self.run.seed), first)

    def given(self, taken: int, most: int = _BLOCK_STEPS) -> np.ndarray:
        """What the next steps are given."""
        problem, N = self.executable.dynamics.problem, self.run.N
        sizes = Schedule(self.run.step, problem.bias).floats(taken + 1, min(most, N - taken), N)
        whole = self.executable.dynamics.given(taken + 1, *sizes, N)
        good = (whole[:, :3] >= 0) & (whole[:, :3] < np.inf)
        good[:, 2] &= (whole[:, 2] > 0) | (not isinstance(problem.noise, ZerothOrder))
        if not good.all():
            row, which = np.argwhere(~good)[0]
            name, at = ("step", "bias", "smoothing")[which], taken + row + 1
            raise InputError(f"the {name} is {whole[row, which]:g} at k = {at}; it must be positive")
        return whole

    def blocks(self) -> Iterator[np.ndarray]:
        """What every step is given, a block at a time. A schedule that never changes is worked out once."""
        dynamics, block = self.executable.dynamics, self.given(0)
        formulas = (self.run.step, dynamics.problem.bias, *dynamics.common.varying.values())
        varies = isinstance(dynamics.noise, ZerothOrder) or any(each.has(k, K) for each in formulas)
        for taken in range(0, self.run.N, _BLOCK_STEPS):
            yield self.given(taken) if varies and taken else block


def run_batch(
    job: Job, stop: Event, first: int, count: int, report: Callable[[int], None] | None = None
) -> Batch | None:
    """The trials' values, or None if asked to stop. `report` is told the steps taken so far."""
    tiles, blocks, dynamics = job.start(first, count), job.blocks(), job.executable.dynamics
    values = np.empty((len(dynamics.measures), len(job.checkpoints), count))
    taken, chunk, block, looked = 0, 1, np.empty((0, 0)), time.perf_counter()
    for index, checkpoint in enumerate(job.checkpoints.tolist()):
        while taken < checkpoint:
            block = block if len(block) else next(blocks)
            steps, began = min(chunk, len(block), checkpoint - taken), time.perf_counter()
            tiles.advance(block[:steps], observe=taken + steps == checkpoint)
            taken, block, now = taken + steps, block[steps:], time.perf_counter()
            if steps == chunk or now - began > _CHUNK_SECONDS:
                chunk = max(1, min(16 * steps, int(steps * _CHUNK_SECONDS / max(now - began, 1e-9))))
            if now - looked > _CHUNK_SECONDS:
                if stop.is_set():
                    return None
                looked = now
                if report is not None:
                    report(taken)
        values[:, index] = [tiles[recorder.output] for recorder in dynamics.recorders]
        if not dynamics.update.stays_in_set:
            dynamics.require_inside(tiles["x"])
    return values, dynamics.finite(tiles)


def probe(job: Job, trials: int) -> float:
    """The seconds that so many trials take for the whole run, from a short attempt."""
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
    return fastest * N + (time.perf_counter() - began) * len(job.checkpoints)
