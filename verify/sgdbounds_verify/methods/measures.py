"""How a `Measure` is recorded in a run: its quantity, and where in the run that is taken."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import Reduction, is_vector
from sgdbounds_verify.methods import stationarity
from sgdbounds_verify.methods.formulas import (
    POINT_NAMES,
    STEP_NAMES,
    Common,
    Formulas,
    Line,
    Names,
    State,
    symbol,
)
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.kernel_functions import Array, assemble, squared_length
from sgdbounds_verify.problems.objectives.formula import OVER_ELEMENTS

PROX = "prox point"
"""The state from which the Moreau measure's search starts: where it ended a step before."""


class Iterate(dict[Any, Array]):
    """What is known at one iterate of every trial, by name. The rest is worked out when first used.

    `functions` are the problem's `f`, `gradient` and `proj`, and during a step its `oracle`.
    """

    def __init__(
        self, known: State, problem: Problem, functions: Mapping[str, Callable[[Array], Array]]
    ) -> None:
        super().__init__(known)
        self.problem, self.functions = problem, functions

    def __missing__(self, name: str) -> Array:
        kind, _, index = name.partition(" ")
        self[name] = self["x"][int(index)] if kind == "coordinate" else _DERIVED[name](self)
        return self[name]

    def run(self, lines: Iterable[Line]) -> None:
        for line in lines:
            value = self._value(line.formula)
            self[line.name] = self.functions[line.function](self.vector(value)) if line.function else value

    def vector(self, value: Array) -> Array:
        """A number or a constant vector, as a vector of every trial."""
        return assemble(self["x"], value, {})

    def _value(self, formula: sympy.Expr) -> Array:
        return program(formula)(self._leaf, FLOATS)[0]

    def _leaf(self, node: sympy.Expr) -> Array:
        if isinstance(node, Reduction) and node not in self:
            self[node] = OVER_ELEMENTS[type(node)](self.vector(self._value(node.args[0])))
        return self[node.name if node.is_Symbol else node]


def _constant(at: Iterate, name: str, measure: str) -> Array:
    if f"constant {name}" not in at:
        raise InputError(f"the {measure} measure needs a {name}; give one, such as {name}=0.05")
    return at[f"constant {name}"]


def _moreau(at: Iterate) -> Array:
    """The squared gradient of the Moreau envelope."""
    lambda_ = _constant(at, "lambda", "moreau")
    at[PROX] = stationarity.prox(at.problem.set, at["x"], at.functions["gradient"], lambda_, at.get(PROX))
    return squared_length(at["x"] - at[PROX]) / (lambda_ * lambda_)


QUANTITIES: dict[str, Callable[[Iterate], Array]] = {
    "objective": lambda at: at["f"],
    "gap": lambda at: at["f"] - at["f_star"],
    "goldstein": lambda at: stationarity.goldstein(
        at.problem.set, at["x"], at["gradient"], _constant(at, "radius", "goldstein")
    ),
    "moreau": _moreau,
    "gradient_mapping": lambda at: stationarity.gradient_mapping(
        at.problem.set, at["x"], at["gradient"], at["step"]
    ),
    "normal_cone": lambda at: stationarity.normal_cone(at.problem.set, at["x"], at["gradient"]),
    "tangent_cone": lambda at: at["normal_cone"],
}
"""The numbers that a measure's formula may name, besides those of `POINT_NAMES`."""

_DERIVED = QUANTITIES | {
    "f": lambda at: at.functions["f"](at["x"]),
    "f_next": lambda at: at.functions["f"](at["x_next"]),
    "g": lambda at: at.functions["oracle"](at["x"]),
    "gradient": lambda at: at.functions["gradient"](at["x"]),
    "f_star": lambda at: np.float64(at.problem.optimum.low),
    "x_star": lambda at: at.problem.optimum.point[:, None],
}


class Weights:
    """A weight for each step, as a formula in k, N and step, with the running sums that use it."""

    def __init__(self, text: str, common: Common, dimension: int, names: Names) -> None:
        formulas = Formulas(common, dimension, names | STEP_NAMES, (), "weight")
        weight = formulas.read(text, "the iterates' weight")
        if common.fixed.get(weight, 1) <= 0:
            raise InputError(f"the iterates' weight {quote(text)} must be positive")
        common.weights.add(weight)
        self.name, self.total, self.iterates = weight.name, f"sum of {weight}", f"iterates by {weight}"

    def average(self, state: State) -> Array:
        """The weighted average of the points at which steps began, or the iterate while nothing has weight."""
        total = state[self.total]
        return np.where(total > 0, state[self.iterates] / np.where(total > 0, total, 1.0), state["x"])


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
            state |= {PROX: x} if "moreau" in self.formulas.used() else {}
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
        # While no step has had weight, the latest value stands in for the mean. A 0 would meet any target.
        total, weight = state[self.weights.total], at[self.weights.name]
        share = np.where(total + weight > 0, weight, 1.0)
        return changes | {self._running: np.where(total > 0, running, 0.0) + share * value}

    def so_far(self, state: State) -> Array:
        """A measure over the steps, over those that have been taken."""
        total = state[self.weights.total] if self.weights else 0.0
        return state[self._running] / np.where(total > 0, total, 1.0)
