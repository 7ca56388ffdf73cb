"""Experiments for the finite-time guarantees: on typical problems, where they are tight, and where they fail.

The counterexamples for errata E2 and E3 are ordinary experiments, so the repairs meet them too.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.claims.facts import SMOOTHED
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.mirror_descent import scenarios as s
from sgdbounds_verify.experiments.mirror_descent.scenarios import MirrorScenario, formula, ramp
from sgdbounds_verify.experiments.scenario import NamedProblem, guarantee, on_each
from sgdbounds_verify.judging.checks import ExactCheck, PathCheck
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.kernel_functions import unit
from sgdbounds_verify.problems.noise import Gaussian, Rademacher, ZerothOrder
from sgdbounds_verify.problems.sets import Ball, Box, Simplex

_ALGORITHM = MirrorScenario.algorithm
SUB_GAUSSIAN = "smd.thm3.10 smd.eq11 smd.cor3"
_TAILS = "smd.sharp.tail smd.sharp.bounded smd.sharp.subgaussian"


def _on_rows(name: str, end: float, rows: ArrayLike) -> NamedProblem:
    """The absolute loss of (feature, response) rows on [0, end], from the minimiser 0."""
    table = np.array(rows)
    build = partial(Problem.from_data, table[:, :1], table[:, 1], loss="absolute", set=Box(0, end), start=[0])
    return NamedProblem(name, build, 0)


# The squared steps make nearly the whole of each sharper bound here. The slopes are +1 and -1 across the set.
_DRIFT = "a random walk on [0, 60] that drifts to the minimiser, and starts there"
_WALK = _on_rows(_DRIFT, 60, [(1, -1)] * 21 + [(1, 61)] * 19)
WALK = MirrorScenario(_WALK, "1", 30_000, 2000, typed={"R_1": 0, "G": "0.05"})
# Here the tail is far above the mean, so a tail bound needs its term for the noise.
_RARE = "a run on [0, 1] that rests at the minimiser, until a rare gradient throws it to the far end"
_JOLT = MirrorScenario(_on_rows(_RARE, 1, [(0.01, -1)] * 1999 + [(1, 2)]), "1", 200, 10_000, typed={"R_1": 0})
_STEEP = "a linear objective with the entropy map in 10 dimensions, and no noise"
_VERTEX = formula(
    _STEEP, "dot(c, x)", np.eye(10)[0], values={"c": [-1] + [1] * 9}, set=Simplex(), mirror="entropy"
)
STEEP_SIMPLEX = MirrorScenario(_VERTEX, "0.01", 500)
# The start's distance is nearly the whole of the paper's bounds here, which then exceed the gap by the
# factor 3 of tau.
_SLIDE = MirrorScenario(
    ramp("f = x on [0, 60] from the far end, with no noise", "x1", 60), "0.01", 12_000, 1000
)
_NOISY_SLIDE = replace(
    _SLIDE, label="f = x on [0, 60] from the far end, with a little noise", noise=Rademacher(0.1)
)
_CREEPING = replace(s.STALLED, label=f"{s.STALLED.description}, and short steps", step="0.01", N=10_000)
_ABSOLUTE = ramp("f = |x| on [0, 1] from the far end, with the zeroth-order oracle", "abs(x1)", 1)
_KINK = MirrorScenario(_ABSOLUTE, "0.0002", 10_000, 1000, ZerothOrder(0.05))


def _worst_cases(_: AuditContext) -> ExactCheck:
    """PEPit 0.5.1's worst gaps over convex 1-Lipschitz functions, from distance 1, cut to six decimals."""
    points = []
    for N, by_root, by_k in ((5, "0.447213", "0.539431"), (10, "0.316227", "0.435263")):
        schedules = {by_root: [1 / sympy.sqrt(N)] * N, by_k: [sympy.Rational(1, k + 1) for k in range(N)]}
        for worst, steps in schedules.items():
            sums = {"A": sum(steps), "S": sum(step**2 for step in steps), "M": 0}
            points.append({"gap": worst, "R_1": "0.5", "nu": 1, "sigma_R": 1, "D": 2, **sums})
    return ExactCheck(points, lambda node, point: point(node.args[0]))


def _levels(scale: sympy.Rational) -> list[float]:
    """Every guarantee's level in both norms, for an objective that is `scale` times as large."""
    sizes = {"G": 1, "nu": "1.6", "nu1": "0.3", "H": 2, "bias": "0.2/k"}
    values = {name: f"({scale})*{size}" for name, size in sizes.items()} | {"step": f"0.5*k^-0.6/({scale})"}
    values |= {"D": "2", "R_1": "0.5", "R_sup": "2", "n": "10", "N": "10000", "confidence": "0.95"}
    settings = [typed_setting(_ALGORITHM, values | {"norm": norm}) for norm in ("l2", "l1")]
    levels = (planning.accuracy(claim, each).value for claim in _ALGORITHM.guarantees for each in settings)
    return [float(level) for level in levels if level]


def _units(_: AuditContext) -> PathCheck:
    scales = (sympy.Rational(1, 100), sympy.Integer(7))
    values = {"c": [[float(scale)] for scale in scales], "rescaled_level": [_levels(each) for each in scales]}
    return PathCheck(values | {"level": _levels(sympy.S.One)})


def general(claims: str) -> list[Experiment]:
    """The experiments that every guarantee meets, so that a new record is audited with no change here."""
    return on_each(
        claims, [*s.TYPICAL, _SLIDE, s.WORST_CASE, s.STALLED, _CREEPING, STEEP_SIMPLEX, _KINK], guarantee
    )


class _Sideways(Gaussian):
    """Noise on a sphere orthogonal to the first axis and to x, with the sub-Gaussian constant `scale`."""

    def sample(self, state: Any, variates: Any) -> Any:
        others = 1 - np.eye(len(variates), 1)
        outward, noise = unit(others * state["x"]), others * variates
        across = noise - outward * (outward * noise).sum(axis=0)
        return self.scale * np.sqrt(len(others) - 2) * unit(across), {}


def _on_ball(name: str, objective: str, n: int, radius: float, **options: Any) -> NamedProblem:
    return formula(name, objective, -radius * np.eye(n)[0], set=Ball(radius), **options)


# nu2 is the root of the noise's fourth moment, as in the paper's proof, and a is that of the repaired lemma.
GAUSSIAN = MirrorScenario(
    _on_ball("f = x1 on the unit ball in 200 dimensions, with standard normal noise", "x1", 200, 1),
    "0.01*(1 + k/1e5)^-0.6",
    30_000,
    8,
    Gaussian(1),
    {"nu2": "sqrt(200*202)", "a": "2.02", "epsilon": "0.3"},
)
_SMALL = "f = x1/100 on the unit ball in 200 dimensions, with normal noise of deviation 1/100"
_RESCALED = {"nu2": "sqrt(200*202)/1e4", "a": "2.02e-4", "epsilon": "0.003", "delta": "1e-5"}
GAUSSIAN_RESCALED = MirrorScenario(
    _on_ball(_SMALL, "x1/100", 200, 1), "(1 + k/1e5)^-0.6", 30_000, 8, Gaussian(0.01), _RESCALED
)

_ACROSS = (
    "f = 0.015*x1 on a ball in 102 dimensions, with noise of fixed length at right angles to the iterate"
)
_TILT = _on_ball(_ACROSS, "0.015*x1", 102, 1.25, start=1.25 * np.eye(102)[0], noise=_Sideways(0.016))
SIDEWAYS = MirrorScenario(
    _TILT, "min(1, 5000/k)", 5000, 64, typed={"nu2": "0.16^2", "a": "2*0.016^2*104/102", "epsilon": "0.0057"}
)

# Conditions t_0 and t_1 of Corollary 2 are both just met.
_JUST_MET = ramp("f = x on [0, 2], where the corollary's conditions are just met", "x1", 2)
_BARELY = MirrorScenario(_JUST_MET, "0.001", 100_000, typed={"epsilon": "0.061"})


def _not_derived() -> str:
    theorem = planning.evaluate(catalog.find("smd.thm3.6"), _BARELY.setting.having({"N": _BARELY.N}))
    delta = _BARELY.constants["delta"]
    if theorem.value is None or float(theorem.value) <= delta:
        return ""
    return (
        f"true, but does not follow from Theorem 3.6, which gives {brief(theorem.value)} where the corollary "
        f"gives {delta:g}, on {_BARELY.description}"
    )


EXPERIMENTS = (
    *general(" ".join(claim.id for claim in _ALGORITHM.guarantees) + " smd.eq11"),
    *on_each(f"smd.thm3.6 smd.cor2 {SUB_GAUSSIAN} {_TAILS}", [_NOISY_SLIDE], guarantee),
    *on_each("smd.sharp.mean", [WALK], guarantee),
    *on_each(_TAILS, [replace(WALK, N=10**7, trials=64)], guarantee),
    *on_each("smd.sharp.tail", [_JOLT], guarantee),
    *tried("smd.sharp.mean", "the worst cases that PEPit computes", _worst_cases, lacks=[SMOOTHED]),
    *tried("smd.units", "every guarantee, in both norms", _units, method="the planner's levels, compared"),
    *on_each("smd.thm3.10 smd.eq11", [GAUSSIAN], guarantee),
    *on_each("smd.cor3", [GAUSSIAN_RESCALED], guarantee),
    *on_each(SUB_GAUSSIAN, [SIDEWAYS], guarantee),
    # At the witness's epsilon the repairs promise nothing, so they are also tried at their own accuracy.
    *on_each(SUB_GAUSSIAN, [SIDEWAYS], partial(guarantee, epsilon=None)),
    *on_each("smd.cor2", [_BARELY], guarantee, remark=_not_derived),
)
