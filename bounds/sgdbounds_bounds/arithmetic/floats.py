"""Floating-point arithmetic on NumPy arrays, for searching and simulating. It certifies nothing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.program import Arithmetic, compute


def _whole_power(x: Any, n: int) -> Any:
    if abs(n) < 2**53:
        return x**n
    return np.sign(x) ** (n % 2) * np.abs(x) ** float(sympy.Integer(n))  # A float would lose the parity.


def _erf(x: Any) -> Any:
    from scipy.special import erf  # Few formulas need it, and it is slow to import.

    return erf(x)


_RENAMED = {"Abs": np.abs, "ceiling": np.ceil, "atan": np.arctan, "Min": np.minimum, "Max": np.maximum}
FLOATS = Arithmetic(
    np.float64,
    {name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "tanh", "sinh", "cosh")}
    | {name: getattr(np, name) for name in ("sign", "floor", "sqrt", "add", "pow")}
    | _RENAMED
    | {"mul": np.multiply, "ipow": _whole_power, "erf": _erf},
)


def approximate(expression: sympy.Expr, values: Mapping[Any, Any] | None = None) -> Any:
    """The expression in floats, by element. Undefined values come out as NaN or infinite, unannounced."""
    leaves = {leaf: np.asarray(value, dtype=float) for leaf, value in (values or {}).items()}
    with np.errstate(all="ignore"):
        return compute(expression, leaves, FLOATS)
