"""The finite-time guarantees, on typical problems and on the ones where they are tight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.facts import SMOOTHED
from sgdbounds_bounds.claims.measure import AVERAGE_GAP
from sgdbounds_bounds.claims.method import MIRROR_STEP
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.engine.simulation import simulate
from sgdbounds_verify.experiments.mirror_descent.instances import (
    ALGORITHM,
    STALLED,
    TYPICAL,
    WORST_CASE,
    Instance,
)
from sgdbounds_verify.experiments.runs import Request, Runs
from sgdbounds_verify.judging.certified import Exact
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.experiment import Described, Experiment, Lab
from sgdbounds_verify.judging.pathwise import Paths
from sgdbounds_verify.judging.runs import finished
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import NoNoise, Rademacher, ZerothOrder
from sgdbounds_verify.problems.sets import Box, Simplex

SUB_GAUSSIAN = ("smd.thm3.10", "smd.eq11", "smd.cor3")
_PAPER = ("smd.thm3.6", "smd.cor2", *SUB_GAUSSIAN)
_TAILS = ("smd.sharp.tail", "smd.sharp.bounded", "smd.sharp.subgaussian")


@dataclass(frozen=True)
class Trials:
    """Simulated runs of an instance, with the gap taken at each checkpoint."""

    instance: Instance
    checkpoints: tuple[int, ...]
    count: int = 1000

    def __call__(self, lab: Lab) -> Runs:
        prepared = self.instance.prepared(lab)
        count = 1 if isinstance(prepared.problem.noise, NoNoise) else lab.trials(self.count)
        seed = lab.seed_for(self.instance.words)
        return Runs(prepared.setting, self.checkpoints, partial(self.gaps, lab), count, seed)

    def gaps(self, lab: Lab, request: Request) -> Sample:
        return lab.shared(_gaps, self, request.trials, request.seed)

    def experiments(self, claims: Sequence[str]) -> list[Experiment]:
        return [Experiment(claim, self.instance.words, self) for claim in claims]


def _gaps(lab: Lab, trials: Trials, count: int, seed: int) -> Sample:
    prepared, checkpoints = trials.instance.prepared(lab), trials.checkpoints
    run = Run(MIRROR_STEP, prepared.schedule.step, checkpoints[-1], count, seed)
    simulation = simulate(
        prepared.problem, run, [AVERAGE_GAP], checkpoints=checkpoints, execution=lab.execution
    )
    exact = isinstance(prepared.problem.noise, NoNoise)
    top = math.inf if exact else prepared.numbers["G"] * prepared.numbers["D"]
    return Sample(finished(simulation).values["gap"], top, exact=exact)


@dataclass(frozen=True, eq=False)
class _Rows(Instance):
    """A loss on a line, with one row drawn at each step. `rows` holds (feature, response, copies)."""

    rows: tuple[tuple[float, float, int], ...] = ()

    def build(self) -> Problem:
        table = np.repeat([row[:2] for row in self.rows], [row[2] for row in self.rows], axis=0)
        return Problem.from_data(table[:, :1], table[:, 1], loss=self.objective, **self.options)


# The squared steps make nearly the whole of each sharper bound here. The slopes are +1 and -1 across the set.
WALK = _Rows(
    "a random walk on [0, 60] that drifts to the minimiser, and starts there",
    "absolute",
    0,
    "1",
    {"set": Box(0, 60), "start": [0]},
    {"R_1": 0, "G": "0.05"},
    rows=((1, -1, 21), (1, 61, 19)),
)
# Here the tail is far above the mean, so a tail bound needs its term for the noise.
_JOLT = _Rows(
    "a run on [0, 1] that rests at the minimiser, until a rare gradient throws it to the far end",
    "absolute",
    0,
    "1",
    {"set": Box(0, 1), "start": [0]},
    {"R_1": 0},
    rows=((0.01, -1, 1999), (1, 2, 1)),
)
STEEP_SIMPLEX = Instance(
    "a linear objective with the entropy map in 10 dimensions, and no noise",
    "dot(c, x)",
    np.eye(10)[0],
    "0.01",
    {"values": {"c": [-1] + [1] * 9}, "set": Simplex(), "mirror": "entropy"},
)
# The start's distance is nearly the whole of the paper's bounds here, which then exceed the gap by the
# factor 3 of tau.
_SLIDE = Instance(
    "f = x on [0, 60] from the far end, with no noise", "x1", 0, "0.01", {"set": Box(0, 60), "start": [60]}
)
_NOISY_SLIDE = replace(
    _SLIDE,
    words="f = x on [0, 60] from the far end, with a little noise",
    options={**_SLIDE.options, "noise": Rademacher(0.1)},
)
_CREEPING = replace(STALLED, words=f"{STALLED.words}, and short steps", step="0.01")
_KINK = Instance(
    "f = |x| on [0, 1] from the far end, with the zeroth-order oracle",
    "abs(x1)",
    0,
    "0.0002",
    {"set": Box(0, 1), "start": [1], "noise": ZerothOrder(0.05)},
)


def _worst_cases(_: Lab) -> Exact:
    """PEPit 0.5.1's worst gaps over convex 1-Lipschitz functions, from distance 1, cut to six decimals."""
    points = []
    for N, by_root, by_k in ((5, "0.447213", "0.539431"), (10, "0.316227", "0.435263")):
        schedules = {by_root: [1 / sympy.sqrt(N)] * N, by_k: [sympy.Rational(1, k + 1) for k in range(N)]}
        for worst, steps in schedules.items():
            sums = {"A": sum(steps), "S": sum(step**2 for step in steps), "M": 0}
            points.append({"gap": worst, "R_1": "0.5", "nu": 1, "sigma_R": 1, "D": 2, **sums})
    return Exact(points, lambda node, point: point(node.args[0]))


def _levels(scale: sympy.Rational) -> list[float]:
    """Every guarantee's level in both norms, for an objective that is `scale` times as large."""
    sizes = {"G": 1, "nu": "1.6", "nu1": "0.3", "H": 2, "bias": "0.2/k"}
    values = {name: f"({scale})*{size}" for name, size in sizes.items()} | {"step": f"0.5*k^-0.6/({scale})"}
    values |= {"D": "2", "R_1": "0.5", "R_sup": "2", "n": "10", "N": "10000", "confidence": "0.95"}
    settings = [typed_setting(ALGORITHM, values | {"norm": norm}) for norm in ("l2", "l1")]
    claims = ALGORITHM.guarantees
    return [float(planning.accuracy(claim, each).value or "nan") for claim in claims for each in settings]


def _units(_: Lab) -> Described:
    scales = (sympy.Rational(1, 100), sympy.Integer(7))
    values = {"c": [[float(scale)] for scale in scales], "rescaled_level": [_levels(each) for each in scales]}
    return Described(Paths(values | {"level": _levels(sympy.S.One)}), "the planner's levels, compared")


_GENERAL = (
    *(Trials(typical, (100, 10_000)) for typical in TYPICAL),
    Trials(_SLIDE, (12_000,)),
    Trials(WORST_CASE, (5,)),
    Trials(STALLED, (100,)),
    Trials(_CREEPING, (10_000,)),
    Trials(STEEP_SIMPLEX, (500,)),
    Trials(_KINK, (10_000,)),
)


def general(claims: Sequence[str]) -> list[Experiment]:
    """The experiments that every guarantee meets, so that a new record is audited with no change here."""
    return [experiment for trials in _GENERAL for experiment in trials.experiments(claims)]


EXPERIMENTS = (
    *general([*(claim.id for claim in ALGORITHM.guarantees), "smd.eq11"]),
    *Trials(_NOISY_SLIDE, (12_000,)).experiments(_PAPER + _TAILS),
    *Trials(WALK, (30_000,), 2000).experiments(["smd.sharp.mean"]),
    *Trials(WALK, (10**7,), 64).experiments(_TAILS),
    *Trials(_JOLT, (200,), 10_000).experiments(["smd.sharp.tail"]),
    Experiment("smd.sharp.mean", "the worst cases that PEPit computes", _worst_cases, lacks=(SMOOTHED,)),
    Experiment("smd.units", "every guarantee, in both norms", _units),
)
