"""Mirror maps: their constants, and the step that each one takes.

Each is strongly convex in its primal `norm`, and both have the methods that `Euclidean` describes. `move` and
`aligned` are kernel functions.
"""

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.kernel_functions import Array, from_largest, length, squared_length, unit
from sgdbounds_verify.problems.quantities import decimals, exact, unrounded
from sgdbounds_verify.problems.sets import ConvexSet, Simplex
from sgdbounds_verify.problems.sets.simplex import with_cap


class Euclidean:
    """Half the squared length, for which mirror descent is projected SGD."""

    name = "euclidean"
    norm = "l2"
    primal_norm = dual_norm = staticmethod(length)

    def require(self, domain: ConvexSet, start: np.ndarray) -> None:
        """Refuse a set or a start that the map cannot work from. Here every one will do."""

    def constants(self, domain: ConvexSet, n: int, start: np.ndarray) -> dict[str, Constant]:
        reach = "half the squared distance from the start to the farthest point"
        return {
            "sigma_R": Constant(sympy.S.One, Origin.PROVED, "the Euclidean map"),
            "R_1": Constant(domain.farthest(start) ** 2 / 2, Origin.PROVED, reach),
            "R_sup": Constant(domain.diameter(n) ** 2 / 2, Origin.PROVED, "half the squared diameter"),
        }

    def divergence(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The Bregman divergence D_R(x, y)."""
        return squared_length(x - y) / 2

    def divergence_gradient(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Its gradient in x, along the set."""
        return x - y

    def aligned(self, vector: Array) -> Array:
        """The vector of dual norm 1 that has the greatest inner product with this one, or 0 at 0."""
        return unit(vector)

    def state(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """What a run keeps from step to step; "x" is the iterate."""
        return {"x": x}

    def move(self, domain: ConvexSet, state: dict[str, Array], step: Array, g: Array) -> dict[str, Array]:
        """The state after one step against g."""
        return {"x": domain.project(state["x"] - step * g)}


class Entropy:
    """Negative entropy on the simplex. A run keeps logarithms, so that no weight is lost to underflow."""

    name = "entropy"
    norm = "l1"

    def require(self, domain: ConvexSet, start: np.ndarray) -> None:
        if not isinstance(domain, Simplex):
            raise InputError(
                f"the entropy map needs a simplex, not the {domain.describe()}; use mirror 'euclidean'"
            )
        if not np.all(start > 0):
            raise InputError("the entropy map never moves a zero weight; give a start that is all positive")

    @unrounded()
    def constants(self, domain: ConvexSet, n: int, start: np.ndarray) -> dict[str, Constant]:
        weights, cap = decimals(start, n), rational(domain.bounding_box(n)[1][0])
        reach = sympy.log(cap * exact(weights.sum()) / exact(min(weights)))
        return {
            "sigma_R": Constant(sympy.S.One, Origin.PROVED, "Pinsker's inequality"),
            "R_1": Constant(reach, Origin.PROVED, "the logarithm of the cap over the start's least weight"),
        }

    def divergence(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(x > 0, x * (np.log(x) - np.log(y)), 0.0).sum(axis=0)

    def divergence_gradient(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(x, 1e-300) / y)

    def primal_norm(self, vector: np.ndarray) -> np.ndarray:
        return np.abs(vector).sum(axis=0)

    def dual_norm(self, vector: np.ndarray) -> np.ndarray:
        return np.abs(vector).max(axis=0)

    def aligned(self, vector: Array) -> Array:
        return np.sign(vector)

    def state(self, x: np.ndarray) -> dict[str, np.ndarray]:
        with np.errstate(divide="ignore"):
            return {"x": x, "logarithms": np.log(x)}

    def move(self, domain: ConvexSet, state: dict[str, Array], step: Array, g: Array) -> dict[str, Array]:
        logarithms = from_largest(state["logarithms"] - step * g)
        if isinstance(domain, Simplex) and domain.high < 1:
            logarithms = with_cap(logarithms, domain.high, np.log(domain.high), _scaled_to_total)
        weights = np.exp(logarithms)
        return {"x": weights * (1 / weights.sum(axis=0)), "logarithms": logarithms}


def _scaled_to_total(logarithms: Array, total: Array) -> Array:
    """The logarithms of weights in the same proportions that have this sum."""
    shifted = from_largest(logarithms)
    return shifted + np.log(total / np.exp(shifted).sum(axis=0))


Mirror = Euclidean | Entropy
MIRRORS: dict[str, Mirror] = {Euclidean.name: Euclidean(), Entropy.name: Entropy()}
