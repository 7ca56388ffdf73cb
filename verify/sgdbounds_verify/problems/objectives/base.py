"""What every objective offers, and the checks that their inputs share."""

import hashlib
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from sgdbounds_bounds.errors import InputError, quote

MAX_DIMENSION = 100_000


class Objective(ABC):
    """A function to minimise. Points are columns, x[coordinate, trial]."""

    dimension: int
    notes: tuple[str, ...] = ()

    @abstractmethod
    def value(self, x: np.ndarray) -> np.ndarray:
        """The value at each point."""

    @abstractmethod
    def gradient(self, x: np.ndarray) -> np.ndarray:
        """The gradient at each point. At a kink: sign(0) = 0, a max's lowest index, 0 for a norm at 0."""

    def tangent(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and the gradient at one point."""
        return float(self.value(point[:, None])[0]), self.gradient(point[:, None])[:, 0]

    def scales(self) -> np.ndarray:
        """For each coordinate, a size on which the objective may be expected to change."""
        return np.ones(self.dimension)

    @property
    def cost(self) -> int:
        """Roughly how many operations a gradient takes, by which searches ration their calls."""
        return 10 * self.dimension

    @abstractmethod
    def describe(self) -> str:
        """The objective in words."""

    @abstractmethod
    def source(self) -> dict[str, Any]:
        """What it was made from, as JSON."""


def checked_dimension(dimension: object) -> int:
    if isinstance(dimension, bool) or not isinstance(dimension, int | np.integer):
        raise InputError(f"dimension {quote(dimension)} must be a whole number")
    if not 1 <= dimension <= MAX_DIMENSION:
        raise InputError(f"dimension {dimension} must lie between 1 and {MAX_DIMENSION:,}")
    return int(dimension)


def finite_array(values: Any, what: str) -> np.ndarray:
    """A private, read-only copy in floats, so that no proved constant can go stale."""
    try:
        if np.asarray(values).dtype.kind in "cmM":  # complex numbers, durations and dates
            raise InputError(f"{what} must hold real numbers only")
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must hold real numbers only, in rows of equal length") from None
    if (missing := ~np.isfinite(array) | np.ma.getmask(values)).any():
        place = f" at index {np.argwhere(missing)[0].tolist()}" if array.ndim else ""
        raise InputError(f"{what} has a missing or infinite value{place}; remove it or fill it in")
    array.flags.writeable = False
    return array


def finite_vector(values: Any, dimension: int, what: str) -> np.ndarray:
    vector = finite_array(values, what)
    if vector.shape != (dimension,):
        raise InputError(f"{what} must be a list of {dimension} numbers, one for each coordinate")
    return vector


def abridged(array: np.ndarray) -> Any:
    """A short array in full, and a long one by its shape and hash."""
    if array.size <= 100 and array.ndim <= 1:
        return array.tolist()
    return {
        "shape": list(array.shape),
        "sha256": hashlib.sha256(np.ascontiguousarray(array).data).hexdigest(),
    }
