"""What kernel functions are written with.

A kernel function is a plain NumPy function of arrays `x[coordinate, trial]`. The engine compiles one by calling
it on stand-ins for those arrays, so a kernel function keeps to ufuncs, `np.where`, `np.clip`, `x[i]`, `sum`,
`max` and `min` over axis 0, `A @ x` for a constant matrix, and the functions here, and never branches on a
value. NumPy numbers, columns and matrices reach the kernel as data; Python numbers are written into it.
"""

from collections.abc import Callable
from functools import singledispatch
from typing import Any

import numpy as np

Array = Any
"""A NumPy array, or the engine's stand-in for one."""


def column(vector: np.ndarray, like: Array) -> np.ndarray:
    """A number or a vector, shaped to combine with `like`, which is one point or many."""
    return vector[:, None] if vector.ndim == 1 and like.ndim == 2 else vector


@singledispatch
def repeat(active: Array, improve: Callable[[Array], tuple[Array, Array]], value: Array, limit: int) -> Array:
    """Improve the value of each active trial until `improve` says to stop, or give NaN after `limit` rounds.

    `improve` returns the next value and whether to go on. A trial that has stopped is left alone, so that
    its result does not depend on its neighbours.
    """
    for _ in range(limit):
        if not np.count_nonzero(active):
            return value
        with np.errstate(all="ignore"):
            better, again = improve(value)
        value, active = np.where(active, better, value), active & again
    return np.where(active, np.nan, value)


@singledispatch
def assemble(like: Array, common: Array, entries: dict[int, Array]) -> Array:
    """`common` in the shape of `like`, with the entries added to their coordinates."""
    if not entries and getattr(common, "shape", ()) == like.shape:
        return common
    result = common + np.zeros(like.shape)
    for index, entry in entries.items():
        result[index] += entry
    return result


def from_largest(values: Array) -> Array:
    """Each value less the largest. A NaN stays in its place, so the search need not take time over it."""
    return values - np.fmax.reduce(values, axis=0)


def squared_length(vector: Array) -> Array:
    """In NumPy `einsum` is the quicker, and gives no warning of an overflow."""
    return np.einsum("i...,i...", vector, vector) if type(vector) is np.ndarray else (vector * vector).sum(0)


def length(vector: Array) -> Array:
    """The Euclidean norm, also where its square would overflow."""

    def rescaled(_: Array) -> tuple[Array, Array]:
        largest = np.abs(vector).max(axis=0)
        return largest * np.sqrt(squared_length(vector / largest)), False

    squares = squared_length(vector)
    return repeat(squares == np.inf, rescaled, np.sqrt(squares), 1)


def unit(vector: Array) -> Array:
    """The vector scaled to length 1, or 0 at 0."""
    return vector * (1 / np.maximum(length(vector), 1e-300))
