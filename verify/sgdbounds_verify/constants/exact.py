"""Bounds on a short formula in exact numbers, so that a constant of 1 does not come out as 1.00000000001."""

from collections.abc import Collection
from functools import reduce

import numpy as np
import sympy
from sympy import oo, sqrt

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_verify.constants.atoms import PaddedNorm, Share, Softmax
from sgdbounds_verify.constants.base import is_short
from sgdbounds_verify.constants.region import SetEnclosure
from sgdbounds_verify.problems.objectives.derivatives import Gradient, Leader, X, coordinate_index
from sgdbounds_verify.problems.quantities import decimals, exact, unrounded
from sgdbounds_verify.problems.sets import Ball

_MOST_NODES, _LONGEST_VECTOR, _HIGHEST_POWER = 60, 2000, 8
_WITHIN_ONE = (sympy.sign, sympy.sin, sympy.cos, sympy.tanh, Share)

_Size = tuple[sympy.Expr, sympy.Expr]
"""Bounds on a vector's largest element and on its length. A number is the vector that repeats it."""


def exact_norm(
    gradient: Gradient, region: SetEnclosure, norm: str, directions: Collection[sympy.Symbol] = ()
) -> sympy.Expr:
    """A bound on the dual norm wherever it is defined, or infinity. `directions` lie between -1 and 1."""

    def size(node: sympy.Expr) -> _Size:
        """By the triangle inequality and Hölder's."""
        if isinstance(node, Leader | Softmax) or (type(node) is Share and type(node.args[1]) is PaddedNorm):
            return sympy.S.One, sympy.S.One
        if node.is_number or isinstance(node, _WITHIN_ONE) or node in directions:
            peak = abs(node) if node.is_number else sympy.S.One
            return peak, peak * sqrt(region.size)
        if node.is_Symbol:
            return _of_values(region.vectors[node]) if node in region.vectors else _of_point(node, region)
        if node.is_Pow and node.exp.is_Integer and 0 < node.exp <= _HIGHEST_POWER:
            return reduce(_product, [size(node.base)] * int(node.exp))
        if node.is_Mul:
            return reduce(_product, map(size, node.args))
        if node.is_Add or isinstance(node, sympy.Abs | sympy.Max | sympy.Min):
            peaks, lengths = zip(*map(size, node.args), strict=True)
            return sum(peaks) if node.is_Add else max(peaks), sum(lengths)
        return oo, oo

    if gradient.size > _MOST_NODES:
        return oo
    (peak, length), parts = size(gradient.vector), [size(each)[0] for each in gradient.coordinates.values()]
    return peak + max(parts, default=0) if norm == "l1" else length + sqrt(sum(part**2 for part in parts))


def _of_point(node: sympy.Symbol, region: SetEnclosure) -> _Size:
    if not region.domain.bounded:
        return oo, oo
    ends = np.abs(region.whole).max(axis=0).ravel()
    end = ends.max() if node == X else ends[region.rows[coordinate_index(node) or 0]]
    # The bounding box of a ball off the origin is rounded.
    peak = region.reach if isinstance(region.domain, Ball) else rational(end)
    return peak, region.reach if node == X else peak * sqrt(region.size)


@unrounded()
def _of_values(values: np.ndarray) -> _Size:
    if len(values) > _LONGEST_VECTOR:
        return oo, oo
    sizes = decimals(np.abs(values), len(values))
    return (exact(max(sizes)), sqrt(square)) if is_short(square := exact(sizes @ sizes)) else (oo, oo)


def _product(a: _Size, b: _Size) -> _Size:
    return (oo, oo) if oo in (*a, *b) else (a[0] * b[0], min(a[1] * b[0], a[0] * b[1], key=float))
