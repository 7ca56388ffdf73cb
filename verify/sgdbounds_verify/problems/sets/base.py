"""What every feasible set provides."""

from abc import abstractmethod
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array, column
from sgdbounds_verify.problems.quantities import Part

ROUNDING = 2.0**-49
"""A point this near a face, relative to the set's coordinates, is on it: projections are no more exact."""

_TOLERANCE = 1e-12
"""How far outside, relative to the set's size, `contains` still allows."""


class ConvexSet(Part):
    """A closed convex set, in whichever dimension it is asked about.

    Points are `x[coordinate, trial]`, or one point `x[coordinate]`. `project`, `in_plane` and
    `goldstein_squared` are kernel functions. A `norm` is the primal one, "l2" or "l1".
    `everything` says that it is all of space, and `has_cones` that `goldstein_squared` is known for it.
    """

    bounded = has_cones = True
    everything = False

    def around(self, point: np.ndarray, radius: Any) -> "ConvexSet":
        """The set itself if it is bounded, or else its part within `radius` of the point in each coordinate."""
        return self

    def require_dimension(self, n: int) -> None:
        for name, value in self.arguments.items():
            if value.ndim and value.size != n:
                raise InputError(
                    f"the {self.kind}'s {name} has {value.size} numbers but the dimension is {n}; "
                    f"give one number, or {n}"
                )

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Whether each point is in the set, but for rounding."""
        widths = np.nan_to_num(np.ptp(self.bounding_box(len(x)), axis=0), posinf=0)
        slack = _TOLERANCE * column(widths, x) + ROUNDING * np.abs(x)
        return np.all(np.abs(x - self.project(x)) <= slack, axis=0)

    def plane_dimension(self, n: int) -> int:
        """The dimension of the smallest plane that holds the set."""
        return n

    def in_plane(self, vector: Array) -> Array:
        """The part of a vector that lies along that plane."""
        return vector

    @abstractmethod
    def goldstein_squared(self, x: Array, g: Array, radius: Any) -> Array:
        """The squared distance from g, minus the gradient, to the cone of normals within `radius` of x."""

    @abstractmethod
    def project(self, x: Array) -> Array:
        """The nearest point of the set."""

    @abstractmethod
    def diameter(self, n: int, norm: str = "l2") -> sympy.Expr: ...

    @abstractmethod
    def inradius(self, n: int) -> sympy.Expr:
        """The radius of the largest ball inside the set, within its plane."""

    @abstractmethod
    def farthest(self, x: np.ndarray) -> sympy.Expr:
        """The greatest Euclidean distance from one point, read as decimals, to the set. It is exact."""

    @abstractmethod
    def centre_point(self, n: int) -> np.ndarray: ...

    @abstractmethod
    def bounding_box(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Bounds on each coordinate. No point of the set is outside them."""

    @abstractmethod
    def support(self, directions: np.ndarray) -> np.ndarray:
        """The greatest <d, x> over the set for each row d, in floats."""
