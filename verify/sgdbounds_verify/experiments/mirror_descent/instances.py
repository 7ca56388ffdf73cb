"""Problems with known minimisers, on which several experiments run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.facts import L1_NORM
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.inputs import read_values
from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_verify.judging.experiment import Lab
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Gaussian, Rademacher, StudentT, ZerothOrder
from sgdbounds_verify.problems.sets import Ball, Box, Simplex

ALGORITHM = catalog.algorithm("mirror-descent")


@dataclass(frozen=True)
class Prepared:
    """An instance made ready. `minimiser` is a column, and `numbers` are the setting's constants."""

    problem: Problem
    setting: Setting
    schedule: Schedule
    minimiser: np.ndarray
    numbers: dict[str, float]


@dataclass(frozen=True, eq=False)
class Instance:
    """`options` are those of `Problem.from_formula`.

    The constants are the ones that the problem derives, so the audit tests those too. `known` replaces some
    with smaller ones that are true of this run, which makes the check tighter.
    """

    words: str
    objective: str
    minimiser: Any
    step: str
    options: Mapping[str, Any]
    known: Mapping[str, object] = field(default_factory=dict)

    def prepared(self, lab: Lab) -> Prepared:
        return lab.shared(_prepare, self)

    def build(self) -> Problem:
        return Problem.from_formula(self.objective, dimension=np.size(self.minimiser), **self.options)


def _prepare(_: Lab, instance: Instance) -> Prepared:
    minimiser = np.reshape(instance.minimiser, (-1, 1)).astype(float)
    problem = instance.build()
    problem = replace(problem, given_optimum=float(problem.objective.value(minimiser)[0]))
    typed = read_values(ALGORITHM, {"confidence": "0.95", **instance.known}, as_printed=True)
    step = parse_step(instance.step)
    setting = replace(problem.setting(ALGORITHM, typed.constants), step=step)
    if problem.dimension == 1:  # On a line the two norms are one.
        setting = replace(setting, stated={**setting.stated, L1_NORM: Origin.PROVED})
    numbers = {name: float(constant.value) for name, constant in setting.constants.items()}
    return Prepared(problem, setting, Schedule(step, setting.bias), minimiser, numbers)


_INSIDE, _WEIGHTS = [0.3, -0.2, 0.5], [0.5, 0.3, 0.2]
_DECAY = "0.5*k^-0.75"

BALL = Instance(
    "an l1 distance on a ball, with Gaussian noise and a bias",
    "sum(abs(x - c))",
    _INSIDE,
    _DECAY,
    {"values": {"c": _INSIDE}, "set": Ball(1), "noise": Gaussian(0.3), "bias": "0.2/k"},
)
HEAVY_BOX = Instance(
    "a linear objective on a box, with Student's t noise of 2.5 degrees of freedom",
    "dot(c, x)",
    [0, 1, 0],
    _DECAY,
    {"values": {"c": [1, -2, 0.5]}, "set": Box(0, 1), "noise": StudentT(1, 2.5)},
)
ENTROPY = Instance(
    "a linear objective with the entropy map, bounded noise and a bias",
    "dot(c, x)",
    [1, 0, 0],
    _DECAY,
    {"values": {"c": [-1, 1, 0.5]}, "set": Simplex(), "mirror": "entropy", "noise": Rademacher(0.3)}
    | {"bias": "0.2/k"},
)
HEAVY_ENTROPY = Instance(
    "an l1 distance with the entropy map, and Student's t noise of 3 degrees of freedom",
    "sum(abs(x - c))",
    _WEIGHTS,
    _DECAY,
    {"values": {"c": _WEIGHTS}, "set": Simplex(), "mirror": "entropy", "noise": StudentT(0.3, 3)},
)
ZEROTH_ORDER = Instance(
    "a quadratic on a ball, with the zeroth-order oracle",
    "sum((x - c)^2)/2",
    _INSIDE,
    _DECAY,
    {"values": {"c": _INSIDE}, "set": Ball(1), "noise": ZerothOrder("0.1/k")},
)
TYPICAL = (BALL, HEAVY_BOX, ENTROPY, HEAVY_ENTROPY, ZEROTH_ORDER)

WORST_CASE = Instance(
    "the largest of 5 coordinates on the unit ball, which is the worst case for 5 steps",
    "max(x)",
    np.full(5, -(5**-0.5)),
    "1/sqrt(5)",
    {"set": Ball(1)},
    {"R_1": "1/2", "nu": 1},
)
STALLED = Instance(
    "f = x on [0, 1], with a bias that cancels the gradient",
    "x1",
    0,
    "1",
    {"set": Box(0, 1), "start": [1], "bias": 1, "bias_direction": [-1]},
    {"nu": 0, "H": 0},
)
