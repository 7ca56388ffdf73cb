"""Convex problems with known minimisers, on which several experiments run."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.facts import L1_NORM
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.scenario import NamedProblem, Scenario
from sgdbounds_verify.judging.evidence import Sample, Trials
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Gaussian, Rademacher, StudentT, ZerothOrder
from sgdbounds_verify.problems.sets import Ball, Box, Simplex


class MirrorScenario(Scenario):
    """A scenario of mirror descent."""

    algorithm = catalog.algorithm("mirror-descent")

    @cached_property
    def setting(self) -> Setting:
        setting = super().setting
        # On a line the two norms are one.
        also = {L1_NORM: Origin.PROVED} if self.problem.dimension == 1 else {}
        return replace(setting, stated={**setting.stated, **also})

    def sample(self, context: AuditContext, bounded: Any, radius: str | None, trials: Trials) -> Sample:
        """A run without noise shows how tight a bound is even just above the trivial one."""
        sample = super().sample(context, bounded, radius, trials)
        return replace(sample, top=np.inf) if sample.exact else sample


def formula(name: str, objective: str, minimiser: Any, **options: Any) -> NamedProblem:
    """A problem given by a formula. `options` are those of `Problem.from_formula`."""
    build = partial(Problem.from_formula, objective, dimension=np.size(minimiser), **options)
    return NamedProblem(name, build, minimiser)


def ramp(name: str, objective: str, end: float, **options: Any) -> NamedProblem:
    """An objective that rises over [0, end], with the start at the far end."""
    return formula(name, objective, 0, set=Box(0, end), start=[end], **options)


_INSIDE, _WEIGHTS = [0.3, -0.2, 0.5], [0.5, 0.3, 0.2]
_on_ball = partial(formula, minimiser=_INSIDE, values={"c": _INSIDE}, set=Ball(1))
_on_simplex = partial(formula, set=Simplex(), mirror="entropy")
_TYPICAL = (
    _on_ball(
        "an l1 distance on a ball, with Gaussian noise and a bias",
        "sum(abs(x - c))",
        noise=Gaussian(0.3),
        bias="0.2/k",
    ),
    formula(
        "a linear objective on a box, with Student's t noise of 2.5 degrees of freedom",
        "dot(c, x)",
        [0, 1, 0],
        values={"c": [1, -2, 0.5]},
        set=Box(0, 1),
        noise=StudentT(1, 2.5),
    ),
    _on_simplex(
        "a linear objective with the entropy map, bounded noise and a bias",
        "dot(c, x)",
        [1, 0, 0],
        values={"c": [-1, 1, 0.5]},
        noise=Rademacher(0.3),
        bias="0.2/k",
    ),
    _on_simplex(
        "an l1 distance with the entropy map, and Student's t noise of 3 degrees of freedom",
        "sum(abs(x - c))",
        _WEIGHTS,
        values={"c": _WEIGHTS},
        noise=StudentT(0.3, 3),
    ),
    _on_ball(
        "a quadratic on a ball, with the zeroth-order oracle", "sum((x - c)^2)/2", noise=ZerothOrder("0.1/k")
    ),
)
TYPICAL = [MirrorScenario(each, "0.5*k^-0.75", 10_000, 1000, earlier=(100,)) for each in _TYPICAL]
BALL, ENTROPY = TYPICAL[0], TYPICAL[2]

_LARGEST = "the largest of 5 coordinates on the unit ball, which is the worst case for 5 steps"
_CANCELLED = ramp(
    "f = x on [0, 1], with a bias that cancels the gradient", "x1", 1, bias=1, bias_direction=[-1]
)
WORST_CASE = MirrorScenario(
    formula(_LARGEST, "max(x)", [-(5**-0.5)] * 5, set=Ball(1)), "1/sqrt(5)", 5, typed={"R_1": "1/2", "nu": 1}
)
STALLED = MirrorScenario(_CANCELLED, "1", 100, typed={"nu": 0, "H": 0})
