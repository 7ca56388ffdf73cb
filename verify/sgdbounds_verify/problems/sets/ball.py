"""The Euclidean ball."""

from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_verify.problems.kernel_functions import Array, column, length, squared_length
from sgdbounds_verify.problems.quantities import decimals, exact, norms, numbers, positive, shown, unrounded
from sgdbounds_verify.problems.sets.base import ROUNDING, ConvexSet
from sgdbounds_verify.problems.sets.box import Box


class Ball(ConvexSet):
    """The points within `radius` of `centre`, which is the origin unless given."""

    kind = "ball"

    def __init__(self, radius: Any, centre: Any = None) -> None:
        self.radius = positive(radius, "the ball's radius")
        self.centre = numbers(0 if centre is None else centre, "the ball's centre")

    def _offset(self, x: Array) -> Array:
        return x - column(self.centre, x) if np.count_nonzero(self.centre) else x

    def project(self, x: Array) -> Array:
        offset = self._offset(x)
        shrink = self.radius / np.maximum(length(offset), self.radius)
        if offset is x:
            return offset * shrink
        return np.where(shrink == 1, x, column(self.centre, x) + offset * shrink)

    def goldstein_squared(self, x: Array, g: Array, radius: Any) -> Array:
        if len(x) == 1:
            return Box(*self.bounding_box(1)).goldstein_squared(x, g, radius)
        offset = self._offset(x)
        squares, inner, whole = squared_length(offset), (g * offset).sum(axis=0), squared_length(g)
        distance = np.maximum(np.sqrt(squares), 1e-30 * self.radius)
        inverse = 1 / distance
        along = inner * inverse
        across = np.sqrt(squared_length(g - (along * inverse) * offset))
        slack = ROUNDING * (self.radius + np.abs(self.centre).max()) * np.sqrt(len(x))
        depth = np.where(self.radius - distance > slack, self.radius - distance, 0.0)
        # The normals within reach fill a cone about the offset. Its half-angle has cosine 1 - versine.
        versine = np.maximum((radius - depth) * (radius + depth) * inverse * (0.5 / self.radius), 0.0)
        cosine, sine = 1 - versine, np.sqrt(np.maximum(versine * (2 - versine), 0.0))
        outside = np.maximum(across * cosine - along * sine, 0.0)
        partly = np.where(along * cosine + across * sine < 0, whole, outside * outside)
        surrounded = (versine > 1) | ((squares == 0) & (radius >= self.radius))
        return np.where(radius + slack < depth, whole, np.where(surrounded, 0.0, partly))

    def diameter(self, n: int, norm: str = "l2") -> sympy.Expr:
        return 2 * rational(self.radius) * (sympy.sqrt(n) if norm == "l1" else 1)

    def inradius(self, n: int) -> sympy.Expr:
        return rational(self.radius)

    @unrounded()
    def farthest(self, x: np.ndarray) -> sympy.Expr:
        offset = decimals(x, len(x)) - decimals(self.centre, len(x))
        return rational(self.radius) + sympy.sqrt(exact(squared_length(offset)))

    def centre_point(self, n: int) -> np.ndarray:
        return np.full(n, self.centre)

    def bounding_box(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.full(n, self.centre - self.radius), np.full(n, self.centre + self.radius)
        # A sum that was rounded is moved outwards: a small ball far from the origin must not become a point.
        whole = (self.centre - low == self.radius) & (low + self.radius == self.centre)
        whole &= (high - self.centre == self.radius) & (high - self.radius == self.centre)
        outer = np.nextafter(low, -np.inf), np.nextafter(high, np.inf)
        return np.where(whole, low, outer[0]), np.where(whole, high, outer[1])

    def support(self, directions: np.ndarray) -> np.ndarray:
        return (directions * self.centre).sum(axis=-1) + self.radius * norms(directions.T)

    def describe(self) -> str:
        about = f" about {shown(self.centre)}" if np.count_nonzero(self.centre) else ""
        return f"ball of radius {shown(self.radius)}{about}"
