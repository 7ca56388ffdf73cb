"""An objective given as Python functions. Nothing about it can be proved."""

import hashlib
import marshal
from collections.abc import Callable
from typing import Any

import numpy as np

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problems.objectives.base import Objective, checked_dimension

PointFunction = Callable[[np.ndarray], Any]


class FunctionObjective(Objective):
    """An objective and its gradient as Python functions of one point, an array of `dimension` numbers."""

    def __init__(self, value: PointFunction, gradient: PointFunction, dimension: int) -> None:
        if not (callable(value) and callable(gradient)):
            raise InputError("value and gradient must both be functions of one point")
        self._value, self._gradient, self.dimension = value, gradient, checked_dimension(dimension)

    def value(self, x: np.ndarray) -> np.ndarray:
        return _at_each(self._value, x, 1, "value")[0]

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return _at_each(self._gradient, x, self.dimension, "gradient")

    def describe(self) -> str:
        return f"the Python function {_name(self._value)}"

    def source(self) -> dict[str, Any]:
        functions = {"value": _fingerprint(self._value), "gradient": _fingerprint(self._gradient)}
        return {"dimension": self.dimension, "objective": functions}


def _at_each(function: PointFunction, x: np.ndarray, size: int, what: str) -> np.ndarray:
    results = np.empty((size, x.shape[1]))
    # The points are copies, so a function that writes to its argument does no harm.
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
