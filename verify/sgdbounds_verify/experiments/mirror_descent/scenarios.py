"""Convex problems with known minimisers, on which several experiments run."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.facts import L1_NORM
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.scenario import NamedProblem, Scenario
from sgdbounds_verify.judging.observables import with_delta
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Gaussian, Rademacher, StudentT, ZerothOrder
from sgdbounds_verify.problems.sets import Ball, Box, Simplex


class MirrorScenario(Scenario):
    """A scenario of mirror descent."""

    algorithm = catalog.algorithm("mirror-descent")

    @cached_property
    def setting(self) -> Setting:
        setting = with_delta(super().setting)
        on_a_line = (
            {L1_NORM: Origin.PROVED} if self.problem.dimension == 1 else {}
        )  # The two norms are one there.
        return replace(setting, stated={**setting.stated, **on_a_line})


def scenario(
    name: str, objective: str, minimiser: Any, step: str, typed: Any = (), **options: Any
) -> Scenario:
    """A scenario on a formula. `options` are those of `Problem.from_formula`."""
    build = partial(Problem.from_formula, objective, dimension=np.size(minimiser), **options)
    return MirrorScenario(NamedProblem(name, build, minimiser), step, typed=dict(typed))


_INSIDE, _WEIGHTS = [0.3, -0.2, 0.5], [0.5, 0.3, 0.2]
_DECAY = "0.5*k^-0.75"
_on_ball = partial(scenario, minimiser=_INSIDE, step=_DECAY, values={"c": _INSIDE}, set=Ball(1))
_on_simplex = partial(scenario, step=_DECAY, set=Simplex(), mirror="entropy")

BALL = _on_ball(
    "an l1 distance on a ball, with Gaussian noise and a bias",
    "sum(abs(x - c))",
    noise=Gaussian(0.3),
    bias="0.2/k",
)
HEAVY_BOX = scenario(
    "a linear objective on a box, with Student's t noise of 2.5 degrees of freedom",
    "dot(c, x)",
    [0, 1, 0],
    _DECAY,
    values={"c": [1, -2, 0.5]},
    set=Box(0, 1),
    noise=StudentT(1, 2.5),
)
ENTROPY = _on_simplex(
    "a linear objective with the entropy map, bounded noise and a bias",
    "dot(c, x)",
    [1, 0, 0],
    values={"c": [-1, 1, 0.5]},
    noise=Rademacher(0.3),
    bias="0.2/k",
)
HEAVY_ENTROPY = _on_simplex(
    "an l1 distance with the entropy map, and Student's t noise of 3 degrees of freedom",
    "sum(abs(x - c))",
    _WEIGHTS,
    values={"c": _WEIGHTS},
    noise=StudentT(0.3, 3),
)
ZEROTH_ORDER = _on_ball(
    "a quadratic on a ball, with the zeroth-order oracle", "sum((x - c)^2)/2", noise=ZerothOrder("0.1/k")
)
TYPICAL = (BALL, HEAVY_BOX, ENTROPY, HEAVY_ENTROPY, ZEROTH_ORDER)

WORST_CASE = scenario(
    "the largest of 5 coordinates on the unit ball, which is the worst case for 5 steps",
    "max(x)",
    np.full(5, -(5**-0.5)),
    "1/sqrt(5)",
    {"R_1": "1/2", "nu": 1},
    set=Ball(1),
)
STALLED = scenario(
    "f = x on [0, 1], with a bias that cancels the gradient",
    "x1",
    0,
    "1",
    {"nu": 0, "H": 0},
    set=Box(0, 1),
    start=[1],
    bias=1,
    bias_direction=[-1],
)
