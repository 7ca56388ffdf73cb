"""How a `Measure` is recorded in a run: its quantity, and where in the run that is taken."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import is_vector
from sgdbounds_verify.methods import stationarity
from sgdbounds_verify.methods.formulas import (
    POINT_NAMES,
    STEP_NAMES,
    Common,
    Formulas,
    Iterate,
    Names,
    State,
    symbol,
)
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.kernel_functions import Array

PROX = "prox point"
"""The state from which the Moreau measure's search starts: where it ended a step before."""

_TINY = 1e-300


def _constant(at: Iterate, name: str, measure: str) -> Array:
    if f"constant {name}" not in at:
        raise InputError(f"the {measure} measure needs a {name}; give one, such as {name}=0.05")
    return at[f"constant {name}"]


def _goldstein(problem: Problem, at: Iterate) -> Array:
    return stationarity.goldstein(problem.set, at["x"], at["gradient"], _constant(at, "radius", "goldstein"))


def _moreau(problem: Problem, at: Iterate) -> Array:
    lambda_ = _constant(at, "lambda", "moreau")
    at[PROX] = stationarity.prox(problem.set, at["x"], at.functions["gradient"], lambda_, at.get(PROX))
    return stationarity.moreau(at["x"], at[PROX], lambda_)


def _cone(problem: Problem, at: Iterate) -> Array:
    return stationarity.normal_cone(problem.set, at["x"], at["gradient"])


QUANTITIES: dict[str, Callable[[Problem, Iterate], Array]] = {
    "objective": lambda problem, at: at["f"],
    "gap": lambda problem, at: at["f"] - at["f_star"],
    "goldstein": _goldstein,
    "moreau": _moreau,
    "gradient_mapping": lambda problem, at: stationarity.gradient_mapping(
        problem.set, at["x"], at["gradient"], at["step"]
    ),
    "normal_cone": _cone,
    "tangent_cone": _cone,
}
"""The numbers that a measure's formula may name, besides those of `POINT_NAMES`."""


def derived(problem: Problem) -> dict[str, Callable[[Iterate], Array]]:
    """How a `Iterate` works out the names that it is not given."""
    return {name: partial(quantity, problem) for name, quantity in QUANTITIES.items()} | {
        "f": lambda at: at.functions["f"](at["x"]),
        "f_next": lambda at: at.functions["f"](at["x_next"]),
        "g": lambda at: at.functions["oracle"](at["x"]),
        "gradient": lambda at: at.functions["gradient"](at["x"]),
        "f_star": lambda at: np.float64(problem.optimum.low),
        "x_star": lambda at: problem.optimum.point[:, None],
    }


class Weights:
    """A weight for each step, as a formula in k, N and step, with the running sums that use it."""

    def __init__(self, text: str, common: Common, dimension: int, names: Names) -> None:
        weight = Formulas(common, dimension, names | STEP_NAMES, (), "weight").read(
            text, "the iterates' weight"
        )
        if common.fixed.get(weight, 1) <= 0:
            raise InputError(f"the iterates' weight {quote(text)} must be positive")
        common.weights.add(weight)
        self.name, self.total, self.iterates = weight.name, f"sum of {weight}", f"iterates by {weight}"

    def average(self, state: State) -> Array:
        """The weighted average of the points at which steps began, or the iterate while nothing has weight."""
        total = state[self.total]
        return np.where(total > 0, state[self.iterates] / np.maximum(total, _TINY), state["x"])


class Recorder:
    """A measure's formula, made ready to be taken at the place that its record names.

    `names` are the constants and the method's own. `output` is the state in which an observation leaves it.
    """

    def __init__(self, measure: Measure, index: int, common: Common, dimension: int, names: Names) -> None:
        self.measure, self.output, self._running = measure, f"measure {index}", f"running {index}"
        known = names | STEP_NAMES | POINT_NAMES | {name: symbol(name) for name in QUANTITIES}
        known |= {"f_next": symbol("f_next")} if measure.over_steps else {}
        self.formulas = Formulas(common, dimension, known, ("proj", "gradient", "f"), f"quantity {index}")
        plain = measure.quantity.replace("-", "_")
        self._quantity = self.formulas.read(plain if plain in QUANTITIES else measure.quantity, "the measure")
        if is_vector(self._quantity):
            raise InputError(
                f"the measure {quote(measure.quantity)} is a vector; reduce it with sum, max, dot or norm"
            )
        shared = {name: each for name, each in names.items() if common.holds(each)}
        weighted = measure.at in ("average", "steps")
        self.weights = Weights(measure.weights, common, dimension, shared) if weighted else None

    def start(self, x: np.ndarray) -> State:
        state = {self.output: np.zeros(1)}
        if self.measure.over_steps:
            state[self._running] = np.full(1, 0.0 if self.weights else np.inf)
            state |= {PROX: x} if self.formulas.uses("moreau") else {}
        return state

    def value(self, at: Iterate) -> Array:
        at.run(self.formulas.lines)
        return at[self._quantity.name]

    def step(self, state: State, at: Iterate) -> State:
        """What a step at this point adds to a measure over the steps."""
        value, running = self.value(at), state[self._running]
        changes = {PROX: at[PROX]} if PROX in state else {}
        if self.weights is None:
            return changes | {self._running: np.minimum(running, value)}
        return changes | {self._running: running + at[self.weights.name] * value}

    def so_far(self, state: State) -> Array:
        """A measure over the steps, over those that have been taken."""
        running = state[self._running]
        return running if self.weights is None else running / np.maximum(state[self.weights.total], _TINY)
