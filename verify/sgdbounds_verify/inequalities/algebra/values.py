"""The value of a statement's expression: estimated in floats to guide, enclosed in intervals to decide."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import arb

from sgdbounds_bounds.arithmetic import interval
from sgdbounds_bounds.arithmetic.floats import EXACT, Approximation, tracked, tracking
from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval, hull
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.formulas.expressions import Node
from sgdbounds_verify.inequalities.algebra.nodes import ANY, Fold, Infinite, Signs, When
from sgdbounds_verify.inequalities.algebra.special import Special

MAX_TERMS = 10_000
"""The most terms in a sum or product over an index."""

_REDUCE: dict[str, Callable[..., Any]] = {"add": np.sum, "mul": np.prod, "Max": np.max}


class Opaque(Node):
    """A node that works out its own value."""

    # Or SymPy would turn sqrt(w^2) into an absolute value of its own.
    is_real = None  # type: ignore[assignment]

    def estimate(self, values: Mapping[Any, Any]) -> Approximation:
        return Approximation(np.float64("nan"), 0.0)

    def enclose(self, values: Mapping[Any, Interval]) -> Interval:
        raise NotImplementedError


_ESTIMATES = tracking(1e-15)
_choose = tracked(lambda test, a, b: np.where(test > 0, a, np.where(test <= 0, b, np.nan)), 1e-15)


def estimate(expression: sympy.Expr, values: Mapping[Any, Any]) -> Approximation:
    """By element, over arrays of floats. What is undefined, divergent or too large comes out not finite."""

    def leaf(node: sympy.Expr) -> Approximation:
        if node in values:
            return Approximation(values[node], EXACT)
        if isinstance(node, When | Special):
            function = _choose if isinstance(node, When) else tracked(node.floats, 1e-12)
            return function(*(estimate(argument, values) for argument in node.args))
        if isinstance(node, Fold) and (positions := _positions(node)):
            wide = {key: np.expand_dims(value, -1) for key, value in values.items()}
            terms = estimate(node.args[0], wide | {node.args[1]: np.array(positions, dtype=float)}).value
            terms = terms + np.zeros(len(positions))
            value = _REDUCE[node.operation](terms, axis=-1)
            return Approximation(value, 1e-12 * (abs(value) + abs(terms).max(axis=-1)))
        return node.estimate(values) if isinstance(node, Opaque) else Approximation(np.float64("nan"), 0.0)

    with np.errstate(all="ignore"):
        return program(expression)(leaf, _ESTIMATES)[0]


def _positions(fold: Fold) -> range:
    first, last = fold.args[2:]
    known = first.is_Integer and last.is_Integer and last - first < MAX_TERMS
    return range(first, last + 1) if known else range(0)


def enclose(expression: sympy.Expr, values: Mapping[Any, Interval]) -> Interval:
    """An interval that holds every value which the expression takes where it is defined."""

    def leaf(node: sympy.Expr) -> Interval:
        if node in values:
            return values[node]
        if isinstance(node, When):
            test = signs_of(enclose(node.args[0], values))
            taken = [node.args[1]] * (1 in test) + [node.args[2]] * (test != {1})
            return hull(*(enclose(branch, values) for branch in taken))
        if isinstance(node, Special):
            arguments = [enclose(argument, values) for argument in node.args]
            return node.interval(*arguments) if all(a.defined for a in arguments) else interval.UNDEFINED
        if isinstance(node, Fold) and (positions := _positions(node)):
            term, index = node.args[:2]
            terms = (enclose(term, {**values, index: Interval(arb(k), arb(k))}) for k in positions)
            return reduce(INTERVALS.operations[node.operation], terms)
        if isinstance(node, Infinite):
            return Interval(arb.pos_inf(), arb.pos_inf())
        return node.enclose(values) if isinstance(node, Opaque) else interval.UNDEFINED

    return program(expression)(leaf, INTERVALS)[0]


def signs_of(bounds: Interval) -> Signs:
    if not bounds.defined:
        return ANY
    possible = {-1: bounds.low < 0, 0: bounds.low <= 0 <= bounds.high, 1: bounds.high > 0}
    return frozenset(sign for sign, occurs in possible.items() if occurs)
