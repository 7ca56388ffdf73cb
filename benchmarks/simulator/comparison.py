"""Timing one workload in every engine: interleaved, best of three, with their answers checked to agree."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import sgdbounds as sb
from benchmarks.simulator import peers, tuned
from benchmarks.simulator.peers import Engine, Size
from benchmarks.simulator.recipes import LAMBDA, RADIUS, SUB_STEPS, recipe
from benchmarks.simulator.workloads import Case, Workload, vector_of
from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_verify.engine.simulation import default_checkpoints
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.problems.noise import NoNoise

ROUNDS = 3
_FAR_BEHIND = 2
"""A peer that takes so many times as long as another is timed once."""


@dataclass(frozen=True)
class Row:
    dimension: int
    trials: int
    steps: int
    seconds: dict[str, float]

    def against(self, *engines: str) -> float:
        """How many times faster sgdbounds is than the fastest of these."""
        return min(self.seconds[engine] for engine in engines) / self.seconds["sgdbounds"]


def size_of(workload: Workload) -> Size:
    values = workload.study.values
    N = int(values["N"])
    steps = Schedule(parse_step(values["step"])).floats(1, N, N)[0]
    return Size(int(values["trials"]), steps, default_checkpoints(N, workload.checkpoints))


def _coupled(problem: sb.Problem, size: Size, seed: int) -> np.ndarray:
    """The largest squared distance between the iterates and the flow, from recorded paths as in the audit."""
    worst, values = np.zeros(size.trials), []
    noisy = Stepper(problem, size.trials, seed=seed, records=("x",))
    flow = Stepper(problem, size.trials, noise=NoNoise(), records=("x",))
    for leg in np.split(size.steps, size.checkpoints[:-1]):
        for steps in np.array_split(leg, -(-len(leg) // 32)):
            apart = (
                noisy.advance(steps).x - flow.advance(np.repeat(steps / SUB_STEPS, SUB_STEPS)).x[::SUB_STEPS]
            )
            worst = np.maximum(worst, np.einsum("kit,kit->kt", apart, apart).max(axis=0))
        values.append(worst)
    return np.array(values)


def ours(workload: Workload, size: Size, workers: int = 1) -> Engine:
    if workload.measure == "deviation":
        return lambda seed: _coupled(workload.study.problem, size, seed)
    name = "objective" if workload.measure in ("last", "average") else workload.measure
    options = {"goldstein": {"radius": RADIUS}, "moreau": {"lambda_": LAMBDA}}.get(name, {})
    options |= {"measures": [name], "checkpoints": size.checkpoints, "workers": workers}
    return lambda seed: sb.simulate(workload.study, seed=seed, **options).measures[name].values


def timed(
    engine: Engine, seed: int, clock: Callable[[], float] = time.process_time
) -> tuple[float, np.ndarray]:
    began = clock()
    values = engine(seed)
    return clock() - began, values[-1]


def _variants(name: str, workload: Workload, size: Size, peer: str) -> list[Engine]:
    """The peer in both memory orders, and JAX with noise drawn step by step and in blocks."""
    problem = workload.study.problem
    if peer == "scikit-learn":
        return [peers.scikit_learn_engine(problem, workload.objective.value, size)]
    steps = recipe(problem, workload.objective, workload.measure, workload.rule)
    if peer == "NumPy":
        if name in tuned.NAMES:
            return [tuned.numpy_in_place(steps, size, name, vector_of(workload.study))]
        return [peers.numpy_engine(steps, size, axis) for axis in (0, 1)]
    block = int(np.clip(2**15 // (size.trials * steps.draws[1]), 4, 256))
    choices = [(axis, each) for axis in (0, 1) for each in ([block] if block == 256 else [1, block])]
    by_hand = (tuned.jax_normal, tuned.jax_sin) if peer == "tuned JAX" else ()
    return [peers.jax_engine(steps, size, *choice, *by_hand) for choice in choices]


def _require_agreement(name: str, finals: dict[str, np.ndarray]) -> None:
    own = finals["sgdbounds"]
    for engine, other in finals.items():
        allowed = 6 * np.sqrt((own.var() + other.var()) / len(own)) + 1e-9 * abs(own.mean())
        if not abs(own.mean() - other.mean()) <= allowed:
            raise ValueError(f"{name}: {engine} gives {other.mean():.6g}, and sgdbounds {own.mean():.6g}")


def compare(case: Case, *against: str) -> Row:
    """Compilation is left out for all. The first round picks each peer's fastest variant."""
    workload = case.build()
    size = size_of(workload)
    variants = {"sgdbounds": [ours(workload, size)]}
    variants |= {peer: _variants(case.name, workload, size, peer) for peer in against}
    variants["sgdbounds"][0](0)
    chosen, runs = {}, {}
    for name, engines in variants.items():
        first, chosen[name] = min(
            ((timed(engine, 0), engine) for engine in engines), key=lambda pair: pair[0][0]
        )
        runs[name] = [first]
    fastest = min(runs[peer][0][0] for peer in against)
    for seed in range(1, ROUNDS):
        for name, engine in chosen.items():
            if name == "sgdbounds" or runs[name][0][0] < _FAR_BEHIND * fastest:
                runs[name].append(timed(engine, seed))
    _require_agreement(
        case.name, {name: np.concatenate([run[1] for run in each]) for name, each in runs.items()}
    )
    best = {name: min(run[0] for run in each) for name, each in runs.items()}
    return Row(workload.study.problem.dimension, size.trials, len(size.steps), best)
