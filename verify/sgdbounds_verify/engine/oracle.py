"""A problem's gradient oracle, as kernel functions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_verify.engine.compiler import rows
from sgdbounds_verify.engine.compiler.elementary import logistic_tail
from sgdbounds_verify.engine.compiler.lanes import Lanes
from sgdbounds_verify.engine.compiler.values import LINE, Unsupported
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.kernel_functions import Array, assemble, squared_length
from sgdbounds_verify.problems.noise import AdditiveNoise, MiniBatch, Noise, NoNoise
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.losses import PREDICTION, RESPONSE

_MOST_SUMMARISED = 500
_TAIL = sympy.Function("logistic_tail")


def passed_rows(objective: DataObjective) -> range:
    """The rows of the `table` that give the value and the true gradient: the data, or their summary."""
    count, n = objective.rows.shape
    summarised = objective.loss.name == "squared" and n <= min(count // 4, _MOST_SUMMARISED)
    return range(count + LINE, count + LINE + n + 1) if summarised else range(count)


@lru_cache(maxsize=1)
def table(objective: DataObjective) -> np.ndarray:
    """The data as a kernel reads them.

    The n + 1 rows of R in [X y] = QR are a summary with the same sum of squared residuals at every x. Unlike
    the Gram matrix, they lose no digits of a small loss.
    """
    summary: Array = np.empty((0, objective.dimension + 1))
    for block in objective.blocks(min(objective.dimension, 64)) if passed_rows(objective).start else ():
        summary = np.linalg.qr(np.vstack([summary, np.column_stack(block)]), mode="r")
    summary *= np.sqrt(len(summary) / len(objective.rows))
    return rows.table(objective.rows, objective.responses, summary)


def _term(formula: Any) -> rows.Term:
    """The formula as a kernel function, in which 1/(1 + exp(z)) is one operation."""
    formula = formula.xreplace({1 + each: 1 / _TAIL(each.args[0]) for each in formula.atoms(sympy.exp)})

    def term(prediction: Array, response: Array) -> Array:
        known = {PREDICTION: prediction, RESPONSE: response}
        known |= {each: logistic_tail(compute(each.args[0], known, FLOATS)) for each in formula.atoms(_TAIL)}
        return compute(formula, known, FLOATS)

    return term


class Handed(NamedTuple):
    """A Python function's gradient at x, which is all that a compiled step can know of it."""

    x: Array
    known: Array

    def value(self, x: Array) -> Array:
        raise Unsupported("call a Python function")

    def gradient(self, x: Array) -> Array:
        return self.known if x is self.x else self.value(x)


def value(objective: Objective | Handed, x: Array) -> Array:
    if isinstance(objective, Handed) or not isinstance(x, Lanes):
        return objective.value(x)
    if isinstance(objective, FormulaObjective):
        return objective.evaluate(x, objective.expression)[0]
    assert isinstance(objective, DataObjective)
    loss, divisor = objective.loss.expression, None
    for part in sympy.Add.make_args(loss):
        if isinstance(part, sympy.log) and divisor is None:
            loss, divisor = loss - part, _term(1 / part.args[0])
    mean = rows.value(_term(loss), divisor, x, passed_rows(objective))
    return mean + objective.ridge / 2 * squared_length(x) if objective.ridge else mean


def gradient(objective: Objective | Handed, x: Array, batch: tuple[int, Array] | None = None) -> Array:
    """The true gradient, or that of a mini-batch of the data: its size, and the rows that it picks."""
    if isinstance(objective, Handed) or not isinstance(x, Lanes):
        return objective.gradient(x) if batch is None else _batch_gradient(objective, x, batch[1])
    if isinstance(objective, FormulaObjective):
        partials = objective.derivative.coordinates
        common, *entries = objective.evaluate(x, objective.derivative.vector, *partials.values())
        return assemble(x, common, dict(zip(partials, entries, strict=True)))
    assert isinstance(objective, DataObjective)
    slope = _term(objective.loss.slope)
    mean = rows.batch_gradient(slope, x, *batch) if batch else rows.gradient(slope, x, passed_rows(objective))
    return mean + objective.ridge * x if objective.ridge else mean


def _batch_gradient(objective: Any, x: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """In NumPy, against which the compiled one is checked."""
    result = np.empty(x.shape)
    for trial, members in enumerate(picks.T):
        chosen, counts = np.unique(members, return_counts=True)
        features = objective.rows[chosen]
        slopes = objective.loss.slopes(features @ x[:, trial], objective.responses[chosen])
        result[:, trial] = (counts * slopes) @ features / len(members)
    return result + objective.ridge * x


class Answer(NamedTuple):
    """An estimate of the gradient, before any bias. `gradient` and `noise` are None where it needed neither."""

    estimate: Array
    gradient: Array = None
    noise: Array = None


def ask(
    objective: Objective | Handed, noise: Noise, state: dict[str, Array], smoothing: Array, variates: Array
) -> tuple[Answer, dict[str, Array]]:
    """The oracle's answer at the state's x, and what the noise remembers afterwards."""
    x = state["x"]
    if isinstance(noise, AdditiveNoise):
        exact = gradient(objective, x)
        added, memory = noise.sample(state, variates)
        return Answer(exact if isinstance(noise, NoNoise) else exact + added, exact, added), memory
    if isinstance(noise, MiniBatch):
        return Answer(gradient(objective, x, (noise.size, variates))), {}
    rise = value(objective, x + smoothing * variates) - value(objective, x)
    return Answer((rise / smoothing) * variates), {}


@dataclass
class Calls:
    """The calls of the oracle within one step. Each draws afresh. `bias` is its size, or None without one.

    `memory` is what the noise remembers after them, and `sums` holds the sum of each answer's coordinates.
    """

    problem: Problem
    objective: Objective | Handed
    noise: Noise
    state: dict[str, Array]
    bias: Array
    smoothing: Array
    draw: Callable[[], Array]
    answers: list[Answer] = field(default_factory=list)
    sums: list[Array] = field(default_factory=list)
    memory: dict[str, Array] = field(default_factory=dict)

    def ask(self, x: Array) -> Array:
        state = self.state | self.memory | {"x": x}
        answer, self.memory = ask(self.objective, self.noise, state, self.smoothing, self.draw())
        estimate = answer.estimate
        if self.bias is not None:
            estimate = estimate + self.bias * bias_direction(self.problem, x)
        estimate = assemble(x, estimate, {})
        self.answers.append(answer)
        self.sums.append(estimate.sum(axis=0))
        return estimate


def bias_direction(problem: Problem, x: Array) -> Array:
    """A vector of dual norm 1, or 0 at the optimum itself. Steps go against it."""
    if problem.bias_direction is None:
        return problem.mirror.aligned(problem.optimum.point[:, None] - x)
    scaled = problem.bias_direction / np.abs(problem.bias_direction).max()
    return (scaled / problem.mirror.dual_norm(scaled))[:, None]
