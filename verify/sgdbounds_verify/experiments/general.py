"""The bounds that need no diameter, on instances where they are tight, and their inequalities for one step."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.scenario import NamedProblem, Scenario, on_each, simulated
from sgdbounds_verify.judging.checks import GuaranteeCheck, PathCheck
from sgdbounds_verify.judging.evidence import Sample, Trials
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Rademacher, TableNoise
from sgdbounds_verify.problems.sets import Ball, Box, Simplex


class _Average(Scenario):
    algorithm = catalog.algorithm("mirror-descent")


class _Last(Scenario):
    algorithm = catalog.algorithm("mirror-descent", iterate="last")


class _Free(Scenario):
    algorithm = catalog.algorithm("projected-sgd")


class _GrowingNoise(Rademacher):
    """±(2 + sqrt(6f)) for f = x/10. Its constants are typed."""

    def sample(self, state: Any, variates: Any) -> Any:
        return variates * (2 + np.sqrt(0.6 * state["x"])), {}


def _runs(context: AuditContext, scenario: Scenario) -> GuaranteeCheck:
    measure = scenario.algorithm.measure

    def draw(quantity: sympy.Expr, radius: str | None, trials: Trials) -> Sample:
        sample = context.shared(simulated, scenario, trials, (measure,), radius and 0.0)[measure.name]
        return replace(sample, top=math.inf) if sample.exact else sample

    return GuaranteeCheck(scenario.setting, [scenario.N], draw, scenario.trials_in(context))


def _problem(name: str, objective: str, minimiser: Any = 0, **options: Any) -> NamedProblem:
    build = partial(Problem.from_formula, objective, dimension=np.size(minimiser), **options)
    return NamedProblem(name, build, minimiser)


def _tight(claim: str, scenario: Scenario, *cases: str, **typed: Any) -> list[Experiment]:
    return on_each(claim, [replace(scenario, typed={"delta": "0.09", **typed})], _runs, cases=cases)


def _one_step(_: AuditContext, free: bool) -> PathCheck:
    """Random steps on f = x²/4 + max(x, 0)²/2 + kink·|x|/2: on [-1, 1], or with no kink on the whole line."""
    x, z, noise, alpha = np.random.default_rng(0).uniform([-1, -1, -2, 0], [1, 1, 2, 1], (100_000, 4)).T
    kink = 0 if free else 0.4

    def f(at: np.ndarray) -> np.ndarray:
        return at**2 / 4 + np.maximum(at, 0) ** 2 / 2 + kink * np.abs(at) / 2

    g = x / 2 + np.maximum(x, 0) + kink * np.sign(x) / 2
    after = x - alpha * (g + noise) if free else np.clip(x - alpha * (g + noise), -1, 1)
    values = {"mu": 0.5, "L": 1.5, "ell_mean": 1.5, "kink": kink, "sigma_R": 1, "alpha": alpha}
    values |= {"excess_now": f(x) - f(z), "excess_next": f(after) - f(z), "push": noise * (z - x)}
    values |= {"before": (z - x) ** 2 / 2, "after": (z - after) ** 2 / 2, "along": noise * g}
    return PathCheck(values | {"oracle": abs(g + noise), "noise": abs(noise), "gradient": abs(g)}, scale=1)


_SPIKE = TableNoise([-9, 1], [0.1, 0.9])
_DRIFT = _problem(
    "f = x/10 on [0, 50], with noise of ±2", "x1/10", set=Box(0, 50), start=[15], noise=Rademacher(2)
)
_GROWING = _problem(
    "f = x/10 on [0, 200], with noise that grows",
    "x1/10",
    set=Box(0, 200),
    start=[15],
    noise=_GrowingNoise(2),
)
_JUMP = _problem("f = 3x on [0, 1], with steps that overshoot", "3*x1", set=Box(0, 1), start=[0.5])
_ENTROPY = _problem(
    "a linear objective with the entropy map",
    "2*sum(x) - 4*x1",
    np.eye(10)[0],
    set=Simplex(),
    mirror="entropy",
)
_MAXIMUM = _problem("twice the largest of 100 coordinates", "2*max(x)", np.full(100, -0.3), set=Ball(3))
_SLIDE = _problem("f = 2x on [0, 9], from 6", "2*x1", set=Box(0, 9), start=[6])
_SHORT_SLIDE = _problem("f = 2x on [0, 9], from 4", "2*x1", set=Box(0, 9), start=[4])
_BOWL = _problem("f = 2x + x²/10 on [0, 4.5]", "2*x1 + x1^2/10", set=Box(0, 4.5), start=[4.5])
_THROWN = _problem(
    "f = x/2 on [0, 50], with a rare spike on a long first step",
    "x1/2",
    set=Box(0, 50),
    start=[9],
    noise=_SPIKE,
)
_THROWN_BOWL = _problem(
    "f = x/2 + x²/10⁴ on [0, 50], with a rare spike",
    "x1/2 + x1^2/10^4",
    set=Box(0, 50),
    start=[9],
    noise=_SPIKE,
)
_SQUARE = _problem("f = x² on the line, with noise of ±0.7", "x1^2", start=[5], noise=Rademacher(0.7))
_THROWN_SQUARE = _problem("f = x² on the line, with a rare spike", "x1^2", start=[5], noise=_SPIKE)
_LINEAR, _LIPSCHITZ = "max(2 - k, 0.002*(1 - (k - 1)/N))", "Lipschitz objective"

EXPERIMENTS = (
    *_tight("smd.average.mean", _Average(_DRIFT, "0.05", 20_000, 2000), _LIPSCHITZ, "smooth objective"),
    *_tight(
        "smd.average.mean",
        _Average(_GROWING, "0.05", 20_000, 2000),
        "smooth objective, noise that grows",
        sigma_star=2,
        L_noise=3,
    ),
    *_tight("smd.average.mean", _Average(_JUMP, "4", 2)),
    *_tight("smd.average.mean", _Average(_ENTROPY, "0.005", 500)),
    *_tight("smd.average.mean", _Average(_MAXIMUM, "0.15", 100), R_y=4.5, excess=0, nu=2),
    *_tight("smd.average.mean", _Average(_MAXIMUM, "0.1", 100), R_y=4.5, excess=0, L=0, kink="sqrt(8)"),
    *_tight("smd.last.mean", _Last(_MAXIMUM, "0.0015*(100 - k)", 99), R_y=4.5, excess=0, nu=2),
    *_tight("smd.last.mean", _Last(_SLIDE, "0.01", 100), R_y=8, excess=4),
    *_tight("smd.last.mean", _Last(_SHORT_SLIDE, "0.01", 100)),
    *_tight("smd.last.mean", _Last(_BOWL, "0.01", 100)),
    *_tight("smd.average.tail", _Average(_THROWN, "max(2 - k, 0.002)", 20_000, 4000)),
    *_tight("smd.last.tail", _Last(_THROWN, _LINEAR, 20_000, 4000)),
    *_tight("smd.last.tail", _Last(_THROWN_BOWL, _LINEAR, 20_000, 4000)),
    *_tight("psgd.free.mean", _Free(_SQUARE, "0.3", 200, 2000)),
    *_tight("psgd.free.tail", _Free(_THROWN_SQUARE, "max(0.2 - k/10, 0.001)", 2001, 4000)),
    *tried(
        "smd.step.lipschitz smd.step.smooth",
        "random steps on a convex function with a kink",
        _one_step,
        False,
    ),
    *tried("psgd.free.step", "random steps on a smooth function", _one_step, True),
)
