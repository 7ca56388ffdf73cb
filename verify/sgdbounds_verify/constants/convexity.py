"""Convexity by the rules of composition, as in disciplined convex programming."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpq_mat

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.arithmetic.spans import SPANS, TINY, Span
from sgdbounds_bounds.formulas.expressions import VectorMax, VectorSum
from sgdbounds_verify.constants.atoms import Hypot, LogAddExp, LogSumExp, PaddedNorm, split_constant
from sgdbounds_verify.constants.region import SetEnclosure
from sgdbounds_verify.problems.objectives.derivatives import (
    JUMPS,
    Matrix,
    MatVec,
    X,
    by_element,
    count_elements,
    differentiate,
    has_x,
)

_T = sympy.Dummy("t", real=True)
_LARGEST_EXACT = 100


class Composition:
    """A prover of convexity and concavity from a formula's structure.

    A `side` is 1 for convex and -1 for concave. A vector is so when each of its elements is.
    """

    def __init__(self, region: SetEnclosure) -> None:
        self.region = region
        self._proved: dict[tuple[sympy.Expr, int], bool] = {}

    def bends(self, node: sympy.Expr, side: int = 1) -> bool:
        if (node, side) not in self._proved:
            self._proved[node, side] = not has_x(node) or node.is_Symbol or self._by_rule(node, side)
        return self._proved[node, side]

    def _affine(self, node: sympy.Expr) -> bool:
        return self.bends(node, 1) and self.bends(node, -1)

    def _span(self, node: sympy.Expr) -> Span:
        span = self.region.ranges(self.region.whole).of(node).span
        return Span(np.min(span.low), np.max(span.high))

    def _follows(self, inner: sympy.Expr, slope: Span, side: int) -> bool:
        """Whether `inner` keeps the bend of a function with these slopes that is applied to it."""
        kept = (slope.low >= 0 and self.bends(inner, side)) or (slope.high <= 0 and self.bends(inner, -side))
        return bool(kept) or self._affine(inner)

    def _by_rule(self, node: sympy.Expr, side: int) -> bool:
        if node.is_Add or isinstance(node, VectorSum):
            return all(self.bends(argument, side) for argument in node.args)
        if isinstance(node, MatVec):
            return self._affine(node.args[1])
        if isinstance(node, sympy.Max | VectorMax | LogSumExp | LogAddExp | sympy.Min):
            own = -1 if isinstance(node, sympy.Min) else 1
            return side == own and all(self.bends(argument, side) for argument in node.args)
        if isinstance(node, sympy.Abs | PaddedNorm | Hypot):
            return side == 1 and all(self._follows(part, self._span(part), 1) for part in node.args)
        if node.is_Mul:
            return self._product(node, side)
        return not isinstance(node, JUMPS) and self._smooth(node, side)

    def _product(self, node: sympy.Mul, side: int) -> bool:
        factor, rest = split_constant(node)
        if factor != 1:
            return self._follows(rest, self._span(factor), side)
        for inner in (logarithm.args[0] for logarithm in node.args if isinstance(logarithm, sympy.log)):
            if node == inner * sympy.log(inner):
                return side == 1 and self._affine(inner)
        return False

    def _smooth(self, node: sympy.Expr, side: int) -> bool:
        """A function of one argument, whose derivatives are bounded over that argument's range."""
        inner, *others = filter(has_x, node.args)
        outer = node.func(*(_T if argument == inner else argument for argument in node.args))
        if others or any(by_element(argument) for argument in node.args if argument != inner):
            return False
        if node.is_Pow and not (node.exp if inner == node.base else node.base).is_number:
            return False
        low, high = self._span(inner)
        # A root's derivatives have a pole at 0, but it is continuous there, and bends as it does beside it.
        span = {_T: Span(np.minimum(high, TINY) if low == 0 and node.is_Pow else low, high)}
        slope, bend = (compute(outer.diff(_T, order), span, SPANS) for order in (1, 2))
        return bool(bend.low >= 0 if side == 1 else bend.high <= 0) and self._follows(inner, slope, side)


def summands(expression: sympy.Expr, n: int) -> Iterator[sympy.Expr]:
    """The parts of a sum, with constant factors and sums over elements taken inside."""
    for term in sympy.Add.make_args(expression):
        factor, rest = split_constant(term)
        if rest.is_Add:
            yield from (factor * part for part in summands(rest, n))
        elif isinstance(rest, VectorSum):
            length = count_elements(rest.args[0], n) or n
            for part in summands(rest.args[0], n):
                yield factor * (VectorSum(part) if by_element(part) else length * part)
        else:
            yield term


def is_convex_quadratic(expression: sympy.Expr, values: Mapping[sympy.Symbol, Any]) -> bool:
    """Decided in rationals, since no interval proves that an eigenvalue of exactly 0 is not negative."""
    rows = _of_quadratic_form(expression, values) or _of_polynomial(expression)
    if not rows or not all(entry.is_Rational for row in rows for entry in row):
        return False
    matrix = fmpq_mat([[fmpq(entry.p, entry.q) for entry in row] for row in rows])
    # det(t + H) has real roots, and by Descartes' rule none is positive unless a coefficient is negative.
    return all(coefficient >= 0 for coefficient in (-matrix - matrix.transpose()).charpoly().coeffs())


def _of_quadratic_form(expression: sympy.Expr, values: Mapping[sympy.Symbol, Any]) -> list[list[sympy.Expr]]:
    """The matrix of a positive multiple of dot(x, Q@x), or nothing."""
    factor, form = split_constant(expression)
    for matrix in form.atoms(Matrix):
        is_form = form == VectorSum(X * MatVec(matrix, X))
        if is_form and factor.is_positive and matrix.shape[0] <= _LARGEST_EXACT:
            return [list(map(rational, row)) for row in values[matrix].tolist()]
    return []


def _of_polynomial(expression: sympy.Expr) -> list[list[sympy.Expr]]:
    """The Hessian of a quadratic in named coordinates, or nothing."""
    symbols = expression.free_symbols
    if len(symbols) > _LARGEST_EXACT or any(map(by_element, symbols)) or _degree(expression) > 2:
        return []
    slopes = differentiate(expression, len(symbols)).coordinates
    rows = [differentiate(slope, len(symbols)).coordinates for slope in slopes.values()]
    return [[row.get(index, sympy.S.Zero) for index in slopes] for row in rows]


def _degree(node: sympy.Expr) -> float:
    """That of a polynomial of sums, products and squares, and infinity for anything else."""
    if node.is_Add or node.is_Mul:
        return (max if node.is_Add else sum)(map(_degree, node.args))
    if node.is_Pow and node.exp == 2:
        return 2 * _degree(node.base)
    return 1 if node.is_Symbol else np.inf if has_x(node) else 0
