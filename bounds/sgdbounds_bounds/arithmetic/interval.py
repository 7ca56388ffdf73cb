"""Interval arithmetic on end points, for ranges too wide for a ball, such as [1, 1e100] or [0, inf].

A pole at an end of the range counts as its limit: 1/[0, 1] is [1, inf]. Any other part of a range on which
an operation is undefined makes the result `UNDEFINED`, for which every comparison is false.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import BALLS
from sgdbounds_bounds.arithmetic.program import Arithmetic

_ZERO, _ONE, _INF = arb(0), arb(1), arb.pos_inf()


class Interval(NamedTuple):
    """Both ends are exact Arb numbers, possibly infinite. Its operators are those of `INTERVALS`."""

    low: arb
    high: arb

    @property
    def defined(self) -> bool:
        return bool(self.low <= self.high)

    @property
    def finite(self) -> bool:
        return bool(self.low.is_finite() and self.high.is_finite())

    @property
    def ball(self) -> arb:
        return self.low.union(self.high) if self.defined else arb.nan()

    def __add__(self, other: "Interval") -> "Interval":  # type: ignore[override]
        if not (self.defined and other.defined):
            return UNDEFINED
        return between(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Interval") -> "Interval":  # type: ignore[override]
        if self.low >= 0 and other.low >= 0:
            return between(_times(self.low, other.low), _times(self.high, other.high))
        if not (self.defined and other.defined):
            return UNDEFINED
        lows, highs = zip(*(around(_times(x, y)) for x in self for y in other), strict=True)
        return Interval(min(lows), max(highs))

    def __neg__(self) -> "Interval":
        return Interval(self.high.neg(exact=True), self.low.neg(exact=True))

    def __abs__(self) -> "Interval":
        return self if self.low >= 0 else self.apply("Max", -self).apply("Max", ZERO)

    def __pow__(self, exponent: "int | Interval") -> "Interval":
        return self.apply("ipow" if isinstance(exponent, int) else "pow", exponent)

    def apply(self, name: str, *others: "int | Interval") -> "Interval":
        """Any other operation, such as "log" or "Max"."""
        return INTERVALS.operations[name](self, *others)


UNDEFINED = Interval(arb.nan(), arb.nan())
EVERYTHING = Interval(-_INF, _INF)
ZERO, ONE = Interval(_ZERO, _ZERO), Interval(_ONE, _ONE)


def between(low: arb, high: arb) -> Interval:
    """From the bottom of one ball to the top of another."""
    return Interval(
        low if low.is_exact() else low.lower() if low.is_finite() else -_INF,
        high if high.is_exact() else high.upper() if high.is_finite() else _INF,
    )


def span(low: int | arb, high: int | arb | None) -> Interval:
    """The interval between two numbers. None is infinity."""
    return between(arb(low), _INF if high is None else arb(high))


def around(ball: arb) -> Interval:
    return UNDEFINED if ball.is_nan() else between(ball, ball)


def hull(*parts: Interval) -> Interval:
    if not all(part.defined for part in parts):
        return UNDEFINED
    return Interval(min(part.low for part in parts), max(part.high for part in parts))


def _times(a: arb, b: arb) -> arb:
    return _ZERO if a.is_zero() or b.is_zero() else a * b


def _reciprocal(a: Interval) -> Interval:
    if (a.low < 0 and a.high > 0) or a == ZERO:
        return UNDEFINED
    low = -_INF if a.high.is_zero() else 1 / a.high if a.high.is_finite() else _ZERO
    high = _INF if a.low.is_zero() else 1 / a.low if a.low.is_finite() else _ZERO
    return between(low, high)


def _ipow(a: Interval, n: int) -> Interval:
    if n <= 0:
        return _reciprocal(a) ** -n if n else ONE
    return between(*(end**n if end.is_finite() else end for end in (a if n % 2 else abs(a))))


def _rising(function: Callable[[arb], arb], bottom: Callable[[], arb], top: Callable[[], arb]) -> Callable:
    """An increasing function on the real line, with its limits at both infinities."""

    def image(a: Interval) -> Interval:
        low, high = between(*(function(x) if x.is_finite() else top() if x > 0 else bottom() for x in a))
        return Interval(max(low, bottom().lower()), min(high, top().upper()))

    return image


def _log(a: Interval) -> Interval:
    if a.low < 0:
        return UNDEFINED
    return between(*(-_INF if x.is_zero() else x.log() if x.is_finite() else _INF for x in a))


def _sqrt(a: Interval) -> Interval:
    return UNDEFINED if a.low < 0 else between(*(x.sqrt() if x.is_finite() else _INF for x in a))


def _pow(a: Interval, b: Interval) -> Interval:
    if b.low == b.high and b.low.is_integer() and abs(b.low) < 2**31:
        return _ipow(a, int(b.low.unique_fmpz()))
    return UNDEFINED if a.low < 0 else (b * _log(a)).apply("exp")


def _wave(function: Callable[[arb], arb], crest: float) -> Callable[[Interval], Interval]:
    """Sine or cosine, which is 1 at (crest + 2j)·pi and -1 halfway between."""

    def image(a: Interval) -> Interval:
        if not a.finite:
            return Interval(-_ONE, _ONE)
        low, high = hull(around(function(a.low)), around(function(a.high)))
        first, last = ((end / arb.pi() - crest) / 2 for end in a)
        if not last.upper().floor() < first.lower().ceil():
            high = _ONE
        if not (last - 0.5).upper().floor() < (first - 0.5).lower().ceil():
            low = -_ONE
        return Interval(max(low, -_ONE), min(high, _ONE))

    return image


def _strict(operation: Callable[..., Interval]) -> Callable[..., Interval]:
    def guarded(a: Interval, *rest: Interval | int) -> Interval:
        if not a.defined or (rest and isinstance(rest[0], Interval) and not rest[0].defined):
            return UNDEFINED
        return operation(a, *rest)

    return guarded


_cosh = _rising(arb.cosh, lambda: _ONE, arb.pos_inf)
_OPERATIONS: dict[str, Callable[..., Interval]] = {
    "ipow": _ipow,
    "pow": _pow,
    "sqrt": _sqrt,
    "exp": _rising(arb.exp, lambda: _ZERO, arb.pos_inf),
    "log": _log,
    "sin": _wave(arb.sin, 0.5),
    "cos": _wave(arb.cos, 0),
    "cosh": lambda a: _cosh(abs(a)),
    "atan": _rising(arb.atan, lambda: -arb.pi() / 2, lambda: arb.pi() / 2),
    "Min": lambda a, b: Interval(min(a.low, b.low), min(a.high, b.high)),
    "Max": lambda a, b: Interval(max(a.low, b.low), max(a.high, b.high)),
}
for _name in ("sinh", "floor", "ceiling"):
    _OPERATIONS[_name] = _rising(BALLS.operations[_name], arb.neg_inf, arb.pos_inf)
for _name in ("tanh", "erf", "sign"):
    _OPERATIONS[_name] = _rising(BALLS.operations[_name], lambda: -_ONE, lambda: _ONE)

INTERVALS = Arithmetic(
    lambda number: around(BALLS.constant(number)),
    {name: _strict(operation) for name, operation in _OPERATIONS.items()}
    | {"add": Interval.__add__, "mul": Interval.__mul__, "Abs": abs},
)


def _finite(operation: Callable[..., Interval], *arguments: Interval | int) -> Interval:
    return result if (result := operation(*arguments)).finite else UNDEFINED


POINTS = Arithmetic(
    INTERVALS.constant, {name: partial(_finite, each) for name, each in INTERVALS.operations.items()}
)
"""For a value at one point, where a pole is no limit: 1/log(0) has no value."""
