"""Bounds on a short formula in exact numbers, so that a constant of 1 does not come out as 1.00000000001."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
import sympy

from sgdbounds_verify.constants.atoms import Length, Share, Softmax
from sgdbounds_verify.constants.base import is_short
from sgdbounds_verify.constants.region import SetEnclosure
from sgdbounds_verify.problems.objectives.derivatives import Gradient, Leader, X, coordinate_index, varies
from sgdbounds_verify.problems.quantities import decimals, exact, exactly
from sgdbounds_verify.problems.sets import Ball

_MOST_NODES, _LONGEST_VECTOR, _HIGHEST_POWER = 60, 2000, 8
_WITHIN_ONE = (sympy.sign, sympy.sin, sympy.cos, sympy.tanh, Share)
_ONE = sympy.S.One


class _NoRule(Exception):
    """The formula is left to the intervals."""


class _Size(NamedTuple):
    """Bounds on a vector's largest element and on its length. A number is the vector that repeats it."""

    peak: sympy.Expr
    length: sympy.Expr


def exact_norm(
    gradient: Gradient, region: SetEnclosure, norm: str, directions: Iterable[sympy.Symbol] = ()
) -> sympy.Expr:
    """A bound on the dual norm wherever it is defined, or infinity. `directions` lie between -1 and 1."""
    if gradient.size > _MOST_NODES:
        return sympy.oo
    sizes = _Sizes(region, set(directions))
    try:
        vector, parts = sizes.of(gradient.vector), [sizes.of(p).peak for p in gradient.coordinates.values()]
    except _NoRule:
        return sympy.oo
    if norm == "l1":
        return vector.peak + sympy.Max(0, *parts)
    return vector.length + sympy.sqrt(sum(part**2 for part in parts))


class _Sizes:
    """Exact bounds on the size of each part of a formula, by the triangle inequality and Hölder's."""

    def __init__(self, region: SetEnclosure, directions: set[sympy.Symbol]) -> None:
        self.region, self.directions = region, directions

    def of(self, node: sympy.Expr) -> _Size:
        if node.is_number:
            return self._repeated(abs(node))
        if isinstance(node, Leader | Softmax) or (isinstance(node, Share) and type(node.args[1]) is Length):
            return _Size(_ONE, _ONE)
        if isinstance(node, _WITHIN_ONE) or node in self.directions:
            return self._repeated(_ONE)
        if node.is_Symbol:
            return self._point(node) if varies(node) else self._values(self.region.vectors[node])
        if node.is_Pow and node.exp.is_Integer and 0 < node.exp <= _HIGHEST_POWER:
            return reduce(_product, [self.of(node.base)] * int(node.exp))
        if node.is_Mul:
            return reduce(_product, map(self.of, node.args))
        if node.is_Add or isinstance(node, sympy.Abs | sympy.Max | sympy.Min):
            peaks, lengths = zip(*map(self.of, node.args), strict=True)
            return _Size(sum(peaks) if node.is_Add else sympy.Max(*peaks), sum(lengths))
        raise _NoRule

    def _repeated(self, size: sympy.Expr) -> _Size:
        return _Size(size, size * sympy.sqrt(self.region.size))

    def _point(self, node: sympy.Symbol) -> _Size:
        region, ends = self.region, np.abs(self.region.whole).max(axis=0).ravel()
        if not region.domain.bounded:
            raise _NoRule
        end = ends.max() if node == X else ends[region.rows[coordinate_index(node) or 0]]
        # The bounding box of a ball off the origin is rounded.
        peak = region.reach if isinstance(region.domain, Ball) else sympy.Rational(str(end))
        return _Size(peak, region.reach) if node == X else self._repeated(peak)

    @staticmethod
    @exactly()
    def _values(values: np.ndarray) -> _Size:
        if len(values) > _LONGEST_VECTOR:
            raise _NoRule
        sizes = decimals(np.abs(values), len(values))
        if not is_short(square := exact(sizes @ sizes)):
            raise _NoRule
        return _Size(exact(max(sizes)), sympy.sqrt(square))


def _product(a: _Size, b: _Size) -> _Size:
    return _Size(a.peak * b.peak, min(a.length * b.peak, a.peak * b.length, key=float))
