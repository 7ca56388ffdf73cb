"""The squared measures of stationarity, as kernel functions. On the simplex they are taken in its plane."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sgdbounds_verify.problems.kernel_functions import Array, repeat, squared_length
from sgdbounds_verify.problems.sets import ConvexSet

_PROX_ROUNDS = 5000
_PROX_TOLERANCE = 1e-9
_PROX_ROUNDING = 1e-14


def goldstein(domain: ConvexSet, x: Array, gradient: Array, radius: Any) -> Array:
    return domain.goldstein_squared(x, -gradient, radius)


def normal_cone(domain: ConvexSet, x: Array, gradient: Array) -> Array:
    """The squared distance from minus the gradient to the normal cone at x.

    By Moreau's decomposition it is also the squared length of the projection on the tangent cone.
    """
    return goldstein(domain, x, gradient, np.float64(0))


def gradient_mapping(domain: ConvexSet, x: Array, gradient: Array, step: Any) -> Array:
    """The squared length of a projected step without noise, over its size. A short step stands in for one of 0."""
    step = np.where(step > 1e-150, step, 1e-8)
    return squared_length((x - domain.project(x - step * gradient)) * (1 / step))


def prox(domain: ConvexSet, x: Array, gradient: Callable, lambda_: Any, guess: Array = None) -> Array:
    """The y in the set that minimises f(y) + |y - x|^2 / (2 lambda), or NaN if the search does not settle.

    The search contracts by lambda times the gradient's Lipschitz constant, which must be below 1.
    """
    size = squared_length(x)

    def improve(y: Array) -> tuple[Array, Array]:
        pull = lambda_ * gradient(y)
        better = domain.project(x - pull)
        moved, offset, pulled = squared_length(better - y), squared_length(better - x), squared_length(pull)
        return better, moved > _PROX_TOLERANCE**2 * offset + _PROX_ROUNDING**2 * (size + pulled)

    return repeat(np.isfinite(size), improve, x if guess is None else guess, _PROX_ROUNDS)
