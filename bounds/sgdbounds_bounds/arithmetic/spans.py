"""Interval arithmetic on whole arrays of doubles, for vectors too long to take through Arb one by one.

Every result is widened outwards, but never across 0, so a square stays non-negative. No end lies strictly
between 0 and 2^-500 in size, so no product of ends underflows. NaN at both ends means undefined. A range
that ends on a pole may be a cell cut there, or a set whose points land there, so an odd pole gives the whole
line: the function jumps, and either side's limit may be its value. Callers silence NumPy's warnings.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import Arithmetic

TINY, _HUGE = 2.0**-500, 2.0**1000
_ROUNDING = 2.0**-51
_LIBRARY = 2.0**-46
"""The error allowed to NumPy's elementary functions: 64 units in the last place, where they promise 4."""


class Span(NamedTuple):
    """An array of intervals."""

    low: Any
    high: Any

    @property
    def size(self) -> Any:
        return np.maximum(-self.low, self.high)


def above(value: Any, error: float = _ROUNDING) -> Any:
    """A little more than a value that was computed with this relative error."""
    value = np.maximum(value, -_HUGE)
    value = np.maximum(value * (1 + error), value * (1 - error))
    return np.where(np.abs(value) < TINY, (value > 0) * TINY, value)


def widened(low: Any, high: Any, error: float = _ROUNDING) -> Span:
    return Span(-above(-low, error), above(high, error))


def meet(a: Span, b: Span) -> Span:
    """The part of `a` within `b`. It is undefined where `a` is."""
    return Span(np.maximum(a.low, np.fmax(b.low, -np.inf)), np.minimum(a.high, np.fmin(b.high, np.inf)))


def _undefined_where(mask: Any, a: Span) -> Span:
    return Span(np.where(mask, np.nan, a.low), np.where(mask, np.nan, a.high))


def _constant(number: sympy.Expr) -> Span:
    value = np.float64(number)
    if np.isfinite(value) and number == sympy.Rational(float(value)):
        return widened(value, value, 0)
    return widened(np.nextafter(value, -np.inf), np.nextafter(value, np.inf))


def _add(a: Span, b: Span) -> Span:
    return widened(a.low + b.low, a.high + b.high)


def _is_power_of_two(a: Span) -> bool:
    return np.ndim(a.low) == 0 and bool(a.low == a.high and abs(np.frexp(a.low)[0]) == 0.5)


def _mul(a: Span, b: Span) -> Span:
    # fmin and fmax pass over 0 * inf, which stands for no value that the other products miss.
    p, q, r, s = a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high
    error = 0 if _is_power_of_two(a) or _is_power_of_two(b) else _ROUNDING
    return widened(np.fmin(np.fmin(p, q), np.fmin(r, s)), np.fmax(np.fmax(p, q), np.fmax(r, s)), error)


def _abs(a: Span) -> Span:
    return Span(np.maximum(np.maximum(a.low, -a.high), 0.0), a.size)


def _reciprocal(a: Span) -> Span:
    pole = (a.low == 0) | (a.high == 0)
    image = widened(np.where(pole, -np.inf, 1 / a.high), np.where(pole, np.inf, 1 / a.low))
    return _undefined_where(((a.low < 0) & (a.high > 0)) | (a.size == 0), image)


def _ipow(a: Span, n: int) -> Span:
    if n < 0:
        image = _ipow(_reciprocal(a), -n)
        return image if n % 2 else meet(image, Span(_ipow(_reciprocal(Span(a.size, a.size)), -n).low, np.inf))
    if n < 2:
        return a if n else _constant(sympy.S.One)
    low, high = a if n % 2 else _abs(a)
    power = widened(low**n, high**n, _LIBRARY)
    return Span(
        np.minimum(power.low, np.where(low < 0, -TINY, np.inf)),
        np.maximum(power.high, np.where(high > 0, TINY, -np.inf)),
    )


def _rising(name: str, bottom: float = -np.inf, top: float = np.inf) -> Callable[[Span], Span]:
    function = FLOATS.operations[name]

    def image(a: Span) -> Span:
        low, high = widened(function(a.low), function(a.high), _LIBRARY)
        return _undefined_where(np.isnan(low), Span(np.maximum(low, bottom), np.minimum(high, top)))

    return image


def _stepped(name: str) -> Callable[[Span], Span]:
    return lambda a: Span(FLOATS.operations[name](a.low), FLOATS.operations[name](a.high))


def _exp(a: Span) -> Span:
    low, high = _rising("exp")(a)
    return Span(low, np.maximum(high, TINY))


def _wave(function: Callable[[Any], Any], crest: float) -> Callable[[Span], Span]:
    """Sine or cosine, which is 1 at (crest + 2j) pi and -1 halfway between."""

    def image(a: Span) -> Span:
        ends = function(a.low), function(a.high)
        low, high = widened(np.minimum(*ends), np.maximum(*ends), _LIBRARY)
        slack = _LIBRARY * (1 + a.size)
        first, last = (a.low / np.pi - crest) / 2 - slack, (a.high / np.pi - crest) / 2 + slack
        high = np.where(np.floor(last) >= first, 1.0, np.minimum(high, 1.0))
        return Span(np.where(np.floor(last - 0.5) >= first - 0.5, -1.0, np.maximum(low, -1.0)), high)

    return image


_log = _rising("log")
_OPERATIONS: dict[str, Callable[..., Span]] = {
    "add": _add,
    "mul": _mul,
    "ipow": _ipow,
    "pow": lambda a, b: _exp(_mul(b, _log(a))),
    "exp": _exp,
    "log": _log,
    "Abs": _abs,
    "sin": _wave(np.sin, 0.5),
    "cos": _wave(np.cos, 0.0),
    "cosh": lambda a: _rising("cosh", 1.0)(_abs(a)),
    "Min": lambda a, b: Span(np.minimum(a.low, b.low), np.minimum(a.high, b.high)),
    "Max": lambda a, b: Span(np.maximum(a.low, b.low), np.maximum(a.high, b.high)),
}
_OPERATIONS |= {name: _rising(name) for name in ("sqrt", "sinh", "atan")}
_OPERATIONS |= {name: _rising(name, -1.0, 1.0) for name in ("tanh", "erf")}
_OPERATIONS |= {name: _stepped(name) for name in ("sign", "floor", "ceiling")}
SPANS = Arithmetic(_constant, _OPERATIONS)
