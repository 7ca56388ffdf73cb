"""An objective given as Python functions. Nothing about it can be proved."""

import hashlib
import marshal
from collections.abc import Callable
from typing import Any

import numpy as np

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.problems.objectives.base import Objective, checked_dimension

PointFunction = Callable[[np.ndarray], Any]

_COLUMNS = "with vectorized=True, x has shape (dimension, points), with a point in each column"


class FunctionObjective(Objective):
    """An objective and its gradient as Python functions of one point or, if `vectorized`, of a column for each.

    The functions are given copies, so one that writes to its argument does no harm.
    """

    def __init__(
        self, value: PointFunction, gradient: PointFunction, dimension: int, vectorized: bool = False
    ) -> None:
        if not (callable(value) and callable(gradient)):
            raise InputError("value and gradient must both be functions of a point")
        if not isinstance(vectorized, bool):
            raise InputError(f"vectorized must be True or False, not {quote(vectorized)}")
        self._value, self._gradient, self.vectorized = value, gradient, vectorized
        self.dimension = checked_dimension(dimension)

    def value(self, x: np.ndarray) -> np.ndarray:
        if self.vectorized:
            return _at_all(self._value, x, x.shape[1:], "value")
        return _at_each(self._value, x, 1, "value")[0]

    def gradient(self, x: np.ndarray) -> np.ndarray:
        if self.vectorized:
            return _at_all(self._gradient, x, x.shape, "gradient")
        return _at_each(self._gradient, x, self.dimension, "gradient")

    @np.errstate(all="ignore")
    def require_separate(self, points: np.ndarray) -> None:
        """Refuse a vectorized function whose result at one point depends on the others."""
        for what, function in (("value", self.value), ("gradient", self.gradient)):
            together = function(points)
            alone = np.concatenate([function(point[:, None]) for point in points.T], axis=-1)
            size = np.abs(alone[np.isfinite(alone)]).max(initial=0)
            if not np.allclose(together, alone, 0, 1e-5 * size + 1e-12, equal_nan=True):
                raise InputError(
                    f"the {what} function mixes its points, as a sum without axis=0 would; {_COLUMNS}"
                )

    def describe(self) -> str:
        return f"the Python function {_name(self._value)}"

    def source(self) -> dict[str, Any]:
        functions = {"value": _fingerprint(self._value), "gradient": _fingerprint(self._gradient)}
        return {"dimension": self.dimension, "objective": functions}


def _at_all(function: PointFunction, x: np.ndarray, shape: tuple[int, ...], what: str) -> np.ndarray:
    try:
        result = np.asarray(function(x.copy()))
    except (ValueError, TypeError) as error:  # as when a vector c meets x, where c[:, None] is needed
        raise InputError(f"the {what} function fails with {quote(str(error))}; {_COLUMNS}") from error
    if result.shape != shape or result.dtype.kind not in "biuf":
        raise InputError(
            f"the {what} function must return numbers of shape {shape}, "
            f"not {result.dtype} of shape {result.shape}; {_COLUMNS}"
        )
    return result.astype(float)


def _at_each(function: PointFunction, x: np.ndarray, size: int, what: str) -> np.ndarray:
    results = np.empty((size, x.shape[1]))
    for trial, point in enumerate(x.T.copy()):
        result = np.asarray(function(point))
        if result.size != size or result.dtype.kind not in "biuf":
            wanted = "one number" if size == 1 else f"{size} numbers"
            raise InputError(f"the {what} function must return {wanted}, not {result.size} of {result.dtype}")
        results[:, trial] = result.ravel()
    return results


def _name(function: PointFunction) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _fingerprint(function: PointFunction) -> dict[str, str]:
    code = getattr(function, "__code__", None)
    if code is None:
        return {"name": _name(function)}
    numbers = [constant for constant in code.co_consts if isinstance(constant, int | float | str)]
    digest = hashlib.sha256(marshal.dumps((code.co_code, code.co_names, numbers), 2))
    return {"name": _name(function), "sha256": digest.hexdigest()}
