"""The probability simplex."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array, from_largest, repeat, squared_length
from sgdbounds_verify.problems.quantities import decimals, exact, positive, shown, unrounded
from sgdbounds_verify.problems.sets.base import ROUNDING, ConvexSet

_ROUNDS = 10_000
"""Far more than Michelot's method takes: a slow run needs gaps that grow faster than doubles allow."""


def _level(values: Array, start: Array, excess: Any, counted: Array = False) -> Array:
    """The level above which the values sum to `excess`, found from below by Michelot's method.

    Those that are `counted` take part even when they lie under it.
    """

    def raised(level: Array) -> tuple[Array, Array]:
        kept = (values >= level) | counted
        mean = (np.where(kept, values, 0.0).sum(axis=0) - excess) / np.where(kept, 1.0, 0.0).sum(axis=0)
        return np.where(mean > level, mean, level), mean > level

    return repeat(np.isfinite(start), raised, start, _ROUNDS)


def cut_to_total(values: Array, total: Any) -> Array:
    """The nearest point with no negative coordinate and this sum."""
    # Measured from the largest, the coordinates that survive are small enough to keep their digits.
    shifted = from_largest(values)
    start = np.maximum((shifted.sum(axis=0) - total) * np.float64(1 / len(values)), -total)
    return np.maximum(shifted - _level(shifted, start, total), 0.0)


def with_cap(values: Array, cap: Any, top: Any, share: Callable[[Array, Array], Array]) -> Array:
    """A projection onto the capped simplex, from one that `share`s a total among values and knows no cap.

    A coordinate that passes the cap while the cap is ignored meets it in the end. So such coordinates are
    fixed, from the largest down, and the others share what is left. `top` is the cap as `share` writes it.
    """

    def shared_out(least_fixed: Array) -> Array:
        fixed = values >= least_fixed
        left = np.maximum(1.0 - np.where(fixed, cap, 0.0).sum(axis=0), 1e-300)
        return np.where(fixed, top, share(np.where(fixed, -np.inf, values), left))

    def lowered(least_fixed: Array) -> tuple[Array, Array]:
        over: Array = np.where(shared_out(least_fixed) > top, values, least_fixed)
        lower = over.min(axis=0)
        return lower, lower < least_fixed

    largest = values.max(axis=0)
    return shared_out(repeat(np.isfinite(largest), lowered, largest + np.inf, len(values) + 1))


class Simplex(ConvexSet):
    """The points with no negative coordinate and sum 1, and none above the cap `high` if there is one.

    It has no interior but in its own plane.
    """

    kind = "simplex"
    high = np.float64(1)

    def __init__(self, high: Any = None) -> None:
        if high is not None and (cap := positive(high, "the simplex's high")) < 1:
            self.high, self.has_cones = cap, False

    def require_dimension(self, n: int) -> None:
        if n < 2:
            raise InputError("a simplex in dimension 1 is a single point; use dimension 2 or more")
        if n * self.high < 1 + 1e-9:
            raise InputError(f"the simplex's high must be above 1/{n}, or {n} weights have no room; raise it")

    def plane_dimension(self, n: int) -> int:
        return n - 1

    def in_plane(self, vector: Array) -> Array:
        return vector - vector.sum(axis=0) * np.float64(1 / len(vector))

    def project(self, x: Array) -> Array:
        return with_cap(x, self.high, self.high, cut_to_total) if self.high < 1 else cut_to_total(x, 1.0)

    def goldstein_squared(self, x: Array, g: Array, radius: Any) -> Array:
        if not self.has_cones:
            raise InputError("the cone measures are not available on a capped simplex; use gradient-mapping")
        free = x > radius * np.sqrt(1 - 1 / len(x)) * (1 + ROUNDING)
        rest = g - _level(g, g.sum(axis=0) * np.float64(1 / len(x)), 0.0, free)
        return squared_length(np.where(free, rest, np.maximum(rest, 0.0)))

    @unrounded()
    def _vertex(self, n: int) -> np.ndarray:
        """The vertex whose coordinates fall, in decimals. Every other vertex is a permutation of it."""
        cap = decimals(self.high, 1)[0]
        full, rest = divmod(Decimal(1), cap)
        return np.array(([cap] * int(full) + [rest] + [Decimal(0)] * n)[:n], dtype=object)

    @unrounded()
    def diameter(self, n: int, norm: str = "l2") -> sympy.Expr:
        across = self._vertex(n) - self._vertex(n)[::-1]
        return exact(np.abs(across).sum()) if norm == "l1" else sympy.sqrt(exact(squared_length(across)))

    def inradius(self, n: int) -> sympy.Expr:
        return min(sympy.S.One, n * rational(self.high) - 1) / sympy.sqrt(n * (n - 1))

    @unrounded()
    def farthest(self, x: np.ndarray) -> sympy.Expr:
        return sympy.sqrt(exact(squared_length(decimals(np.sort(x), len(x)) - self._vertex(len(x)))))

    def centre_point(self, n: int) -> np.ndarray:
        return np.full(n, 1 / n)

    def bounding_box(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(n), np.full(n, self.high)

    def support(self, directions: np.ndarray) -> np.ndarray:
        if self.high == 1:
            return directions.max(axis=-1)
        return np.sort(directions, axis=-1) @ self._vertex(directions.shape[-1])[::-1].astype(float)

    def describe(self) -> str:
        return "probability simplex" + (f" capped at {shown(self.high)}" if self.high < 1 else "")
