"""The ball of the l1 norm."""

from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array, squared_length
from sgdbounds_verify.problems.quantities import decimals, exact, positive, shown, unrounded
from sgdbounds_verify.problems.sets.base import ConvexSet
from sgdbounds_verify.problems.sets.simplex import cut_to_total


class L1Ball(ConvexSet):
    """The points whose coordinates' sizes sum to at most `radius`."""

    kind = "l1-ball"
    has_cones = False

    def __init__(self, radius: Any) -> None:
        self.radius = positive(radius, "the l1-ball's radius")

    def project(self, x: Array) -> Array:
        sizes = np.abs(x)
        inside = sizes.sum(axis=0) <= self.radius
        return np.where(inside, x, np.copysign(cut_to_total(sizes, self.radius), x))

    def goldstein_squared(self, x: Array, g: Array, radius: Any) -> Array:
        raise InputError("the cone measures are not available on an l1-ball; use a box, a ball or a simplex")

    def diameter(self, n: int, norm: str = "l2") -> sympy.Expr:
        return 2 * rational(self.radius)

    def inradius(self, n: int) -> sympy.Expr:
        return rational(self.radius) / sympy.sqrt(n)

    @unrounded()
    def farthest(self, x: np.ndarray) -> sympy.Expr:
        sizes, radius = decimals(np.abs(x), len(x)), rational(self.radius)
        return sympy.sqrt(exact(squared_length(sizes)) + radius**2 + 2 * radius * exact(max(sizes)))

    def centre_point(self, n: int) -> np.ndarray:
        return np.zeros(n)

    def bounding_box(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        return np.full(n, -self.radius), np.full(n, self.radius)

    def support(self, directions: np.ndarray) -> np.ndarray:
        return self.radius * np.abs(directions).max(axis=-1)

    def describe(self) -> str:
        return f"l1-ball of radius {shown(self.radius)}"
