"""Arrays of floats kept as a sign and a logarithm, so that 1e1000 is in range. They certify nothing."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import Arithmetic

_VAST = 500.0
"""Past this logarithm a number is not formed as a float."""


class Logged(NamedTuple):
    """sign · exp(log). The sign is the Python int 1 where no element is negative, which saves work."""

    log: Any
    sign: Any = 1

    @property
    def unsigned(self) -> bool:
        return isinstance(self.sign, int) and self.sign == 1

    @property
    def real_log(self) -> Any:
        """The logarithm, with NaN for a negative number."""
        return (
            self.log if self.unsigned else np.where((self.sign < 0) & (self.log > -np.inf), np.nan, self.log)
        )

    @property
    def floats(self) -> Any:
        # Vast numbers keep their order, so that a search still sees which way is down.
        return self.sign * np.exp(np.minimum(self.log, _VAST)) * (1 + np.maximum(self.log - _VAST, 0))


def from_ball(ball: arb) -> Logged:
    middle = ball.mid() if ball.is_finite() else arb.nan()
    return Logged(-math.inf if middle.is_zero() else float(abs(middle).log()), -1 if middle < 0 else 1)


@lru_cache(maxsize=4096)
def from_number(number: sympy.Expr) -> Logged:
    with precision():
        return from_ball(enclose(number))


def log_sum(logs: np.ndarray) -> np.ndarray:
    """The logarithm of a sum along the last axis, from those of its terms."""
    top = np.maximum(logs.max(axis=-1, keepdims=True), -1e300)
    return top + np.log(np.exp(logs - top).sum(axis=-1, keepdims=True))


def _from_floats(values: Any) -> Logged:
    return Logged(np.log(np.abs(values)), np.where(values < 0, -1.0, 1.0))


def _add(a: Logged, b: Logged) -> Logged:
    if a.unsigned and b.unsigned:
        return Logged(np.logaddexp(a.log, b.log))
    top = np.maximum(np.maximum(a.log, b.log), -1e300)
    total = _from_floats(a.sign * np.exp(a.log - top) + b.sign * np.exp(b.log - top))
    return Logged(total.log + top, total.sign)


def _power(a: Logged, b: Logged) -> Logged:
    return Logged(a.real_log * b.floats)


def _choice(name: str) -> Callable[[Logged, Logged], Logged]:
    def choose(a: Logged, b: Logged) -> Logged:
        if a.unsigned and b.unsigned:
            return Logged(FLOATS.operations[name](a.log, b.log))
        first = (_add(a, Logged(b.log, -b.sign)).sign < 0) == (name == "Min")
        return Logged(np.where(first, a.log, b.log), np.where(first, a.sign, b.sign))

    return choose


def _through_floats(name: str) -> Callable[[Logged], Logged]:
    def apply(a: Logged) -> Logged:
        # exp(log(3)) may fall just short of 3.
        nudge = {"floor": 1 + 1e-14, "ceiling": 1 - 1e-14}.get(name, 1)
        result = _from_floats(FLOATS.operations[name](a.floats * nudge))
        return result if nudge == 1 else Logged(np.where(a.log > 30, a.log, result.log), result.sign)

    return apply


_DIRECT: dict[str, Callable[..., Logged]] = {
    "add": _add,
    "mul": lambda a, b: Logged(a.log + b.log, a.sign * b.sign),
    "pow": _power,
    "ipow": lambda a, n: Logged(a.log * n, a.sign if n % 2 else 1),
    "sqrt": lambda a: Logged(a.real_log / 2),
    "exp": lambda a: Logged(a.floats),
    "log": lambda a: _from_floats(a.real_log),
    "Abs": lambda a: Logged(a.log),
    "Min": _choice("Min"),
    "Max": _choice("Max"),
}
LOGS = Arithmetic(
    from_number, {name: _DIRECT.get(name) or _through_floats(name) for name in FLOATS.operations}
)
