"""The box, whose ends may be infinite, and so all of space."""

from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array, column, squared_length
from sgdbounds_verify.problems.quantities import decimals, exact, numbers, shown, unrounded
from sgdbounds_verify.problems.sets.base import ROUNDING, ConvexSet


class Box(ConvexSet):
    """The points between `low` and `high`. Each is one number, or one for every coordinate."""

    kind = "box"

    def __init__(self, low: Any, high: Any) -> None:
        self.low = numbers(low, "the box's low", infinite=True)
        self.high = numbers(high, "the box's high", infinite=True)
        if self.low.ndim and self.high.ndim and self.low.size != self.high.size:
            raise InputError(
                f"the box's low has {self.low.size} numbers and its high {self.high.size}; make them match"
            )
        if not np.all(self.low < self.high):
            raise InputError(f"the box's low {shown(self.low)} must be below its high {shown(self.high)}")
        self.bounded = bool(np.isfinite(self.high - self.low).all())
        self.everything = bool(np.isinf(self.low).all() and np.isinf(self.high).all())

    def around(self, point: np.ndarray, radius: Any) -> "Box":
        if self.bounded:
            return self
        reach = np.maximum(radius, 1e-9 * np.abs(point))
        return Box(np.maximum(self.low, point - reach), np.minimum(self.high, point + reach))

    def project(self, x: Array) -> Array:
        return np.clip(x, column(self.low, x), column(self.high, x))

    def goldstein_squared(self, x: Array, g: Array, radius: Any) -> Array:
        low, high = column(self.low, x), column(self.high, x)
        size = np.maximum(*(np.where(np.isinf(end), 0.0, np.abs(end)) for end in (low, high)))
        reach = radius + ROUNDING * size
        blocked = ((g > 0) & (x >= high - reach)) | ((g < 0) & (x <= low + reach))
        return squared_length(np.where(blocked, 0.0, g))

    def _widths(self, n: int) -> np.ndarray:
        return decimals(self.high, n) - decimals(self.low, n)

    @unrounded()
    def diameter(self, n: int, norm: str = "l2") -> sympy.Expr:
        widths = self._widths(n)
        return exact(widths.sum()) if norm == "l1" else sympy.sqrt(exact(squared_length(widths)))

    @unrounded()
    def inradius(self, n: int) -> sympy.Expr:
        return exact(min(self._widths(n))) / 2

    @unrounded()
    def farthest(self, x: np.ndarray) -> sympy.Expr:
        point, low, high = (decimals(vector, len(x)) for vector in (x, self.low, self.high))
        return sympy.sqrt(exact(squared_length(np.maximum(point - low, high - point))))

    def centre_point(self, n: int) -> np.ndarray:
        """A coordinate with an infinite end takes its value nearest to 0."""
        with np.errstate(invalid="ignore"):
            middle = (self.low + self.high) / 2
        return np.full(n, np.where(np.isfinite(middle), middle, np.clip(0.0, self.low, self.high)))

    def bounding_box(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        return np.full(n, self.low), np.full(n, self.high)

    def support(self, directions: np.ndarray) -> np.ndarray:
        total = np.zeros(directions.shape[:-1])
        for sign, end in ((1, self.high), (-1, self.low)):
            weights, ends = np.maximum(sign * directions, 0), np.full(directions.shape[-1], sign * end)
            total += weights @ np.where(np.isinf(ends), 0.0, ends)
            total += np.where(weights[..., np.isinf(ends)].any(axis=-1), np.inf, 0.0)
        return total

    def describe(self) -> str:
        return f"box from {shown(self.low)} to {shown(self.high)}"


class WholeSpace(Box):
    """All of R^n: no constraint."""

    kind = "none"

    def __init__(self) -> None:
        super().__init__(-np.inf, np.inf)

    def project(self, x: Array) -> Array:
        return x

    def goldstein_squared(self, x: Array, g: Array, radius: Any) -> Array:
        return squared_length(g)

    def support(self, directions: np.ndarray) -> np.ndarray:
        return np.where(directions.any(axis=-1), np.inf, 0.0)

    def describe(self) -> str:
        return "whole space"
