"""Floating-point arithmetic on NumPy arrays, for searching and simulating. It certifies nothing."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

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


class Approximation(NamedTuple):
    """Floats with a running estimate of their rounding error."""

    value: Any
    error: Any


EXACT = np.float64(0)
"""The error of a value that has none."""


def tracked(operation: Callable[..., Any], unit: float, sides: tuple[int, ...] = (1,)) -> Callable[..., Any]:
    """The operation on approximations. It adds the relative error `unit`, and moves each argument by its own."""

    def apply(*arguments: Any) -> Approximation:
        plain = [a.value if isinstance(a, Approximation) else a for a in arguments]
        value = operation(*plain)
        error = unit * abs(value) + 1e-300
        for i, a in enumerate(arguments):
            if isinstance(a, Approximation) and a.error is not EXACT:
                moved = (operation(*plain[:i], a.value + side * a.error, *plain[i + 1 :]) for side in sides)
                error = error + reduce(np.fmax, (abs(each - value) for each in moved), 0)
        return Approximation(value, error)

    return apply


def tracking(unit: float, sides: tuple[int, ...] = (1,)) -> Arithmetic:
    """The arithmetic of approximations. To move arguments up alone is quicker, and enough for a search."""

    def constant(number: sympy.Expr) -> Approximation:
        value = np.float64(number)
        return Approximation(value, EXACT if number.is_Integer and abs(value) < 2**53 else unit * abs(value))

    return Arithmetic(constant, {name: tracked(f, unit, sides) for name, f in FLOATS.operations.items()})
