"""The value of a claim's expressions, from the values of their names."""

import operator
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.formulas.expressions import Expectation, Largest, Named, Probability, Reduction
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.judging.evidence import ROUNDING
from sgdbounds_verify.problems.objectives.formula import OVER_ELEMENTS

Values = Mapping[Any, Any]
"""Keys are names (of symbols, abbreviations, "step" and "bias") or the SymPy leaves themselves."""

COMPARISONS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}


def key_of(node: sympy.Basic, values: Values) -> Any:
    """The key under which the node is supplied, or None."""
    if node in values:
        return node
    if node in (s.step, s.bias):
        name = node.func.__name__
    else:
        name = node.name if isinstance(node, sympy.Symbol | Named) else None
    return name if name in values else None


def opened(expression: sympy.Basic, values: Values) -> sympy.Basic:
    """The expression with a plain symbol for each abbreviation that is supplied, and so not computed."""
    supplied = [node for node in expression.atoms(Named) if node.name in values]
    return expression.xreplace({node: sympy.Symbol(node.name, real=True) for node in supplied})


class Valuation:
    """An evaluator of expressions in floats, over arrays that broadcast together.

    A vector has its coordinates along the first axis.
    With a `schedule`, the sums and maxima over k = 1..N that are not supplied are computed at each supplied
    N; an infinite sum stops at N, as it may for any finite run. With `weights`, E[...] and P[...] are
    weighted sums over the last axis, which then holds a finite law's outcomes or a quadrature's nodes.
    """

    def __init__(self, values: Values, schedule: Schedule | None = None, weights: Any = None) -> None:
        self.values, self.schedule, self.weights = values, schedule, weights

    def __call__(self, expression: sympy.Expr) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.asarray(program(opened(expression, self.values))(self._leaf, FLOATS)[0])

    def holds(self, relation: sympy.Rel) -> np.ndarray:
        """Where the relation holds. One that allows equality is given the rounding allowance."""
        left, right = self(relation.lhs), self(relation.rhs)
        tied = np.isclose(left, right, rtol=ROUNDING / 1000, atol=0)
        if relation.rel_op == "==":
            return tied
        return COMPARISONS[relation.rel_op](left, right) | (tied & relation.rel_op.endswith("="))

    def shift(self, relation: sympy.Rel, changes: Values) -> np.ndarray:
        """How far left minus right moves when these values change."""
        changed = Valuation({**self.values, **changes}, self.schedule, self.weights)
        return np.abs(
            changed(relation.lhs) - changed(relation.rhs) - (self(relation.lhs) - self(relation.rhs))
        )

    def admits(self, case: Case) -> np.ndarray:
        return reduce(np.logical_and, (self.holds(each.relation) for each in case.conditions), np.array(True))

    def at(self, expressions: Iterable[sympy.Basic], shape: tuple[int, ...], index: Any) -> dict[str, str]:
        """The supplied symbols of the expressions at one place of an array of this shape."""
        nodes = {node for each in expressions for node in each.atoms(sympy.Symbol, Named, sympy.Function)}
        keys = sorted({key_of(node, self.values) for node in nodes} - {None}, key=str)
        arrays = {str(key): np.asarray(self.values[key], dtype=float) for key in keys}
        return {
            key: f"{np.broadcast_to(array, shape)[index]:.10g}"
            for key, array in arrays.items()
            if np.broadcast_shapes(array.shape, shape) == shape
        }

    def _leaf(self, node: sympy.Expr) -> np.ndarray:
        key = key_of(node, self.values)
        if key is not None:
            return np.asarray(self.values[key], dtype=float)
        if isinstance(node, Reduction):
            return OVER_ELEMENTS[type(node)](self(node.args[0]))
        if self.weights is not None and isinstance(node, Expectation | Probability):
            inner = self(node.args[0]) if isinstance(node, Expectation) else self.holds(node.args[0])
            return np.sum(inner * self.weights, axis=-1, keepdims=True)
        if self.schedule is not None and isinstance(node, sympy.Sum | Largest):
            return self._accumulated(node, self.schedule)
        raise LookupError(f"the experiment supplies no value for {node}")

    def _accumulated(self, node: sympy.Expr, schedule: Schedule) -> np.ndarray:
        counts = np.asarray(self.values["N"], dtype=int)
        longest = int(counts.max())
        steps, biases = schedule.floats(1, longest, longest)
        terms = Valuation({**self.values, "k": np.arange(1, longest + 1), "step": steps, "bias": biases})
        fold = np.maximum if isinstance(node, Largest) else np.add
        return fold.accumulate(np.broadcast_to(terms(node.args[0]), steps.shape))[counts - 1]
