"""Intervals that carry the range of their difference quotients, to prove that something is monotone."""

from collections.abc import Callable
from typing import NamedTuple

from flint import arb

from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval, between, hull
from sgdbounds_bounds.arithmetic.program import Arithmetic

_ON = INTERVALS.operations
_add, _mul, _ipow = _ON["add"], _ON["mul"], _ON["ipow"]


def span(low: int | arb, high: int | arb | None) -> Interval:
    """The interval between two numbers. None is infinity."""
    return between(arb(low), arb.pos_inf() if high is None else arb(high))


ZERO, ONE, MINUS_ONE = span(0, 0), span(1, 1), span(-1, -1)


class Sloped(NamedTuple):
    """Over a range of x, `value` holds every f(x) and `slope` every (f(x) - f(y)) / (x - y)."""

    value: Interval
    slope: Interval = ZERO


def _sum(a: Interval, b: Interval) -> Interval:
    return b if a is ZERO else a if b is ZERO else _add(a, b)


def _scaled(slope: Interval, factor: Interval) -> Interval:
    return ZERO if slope is ZERO else _mul(slope, factor)


def _chain(name: str, derivative: Callable[[Interval, Interval], Interval]) -> Callable[[Sloped], Sloped]:
    """The chain rule, with the derivative as a function of the argument and the result."""

    def apply(a: Sloped) -> Sloped:
        value = _ON[name](a.value)
        return Sloped(value, ZERO if a.slope is ZERO else _mul(a.slope, derivative(a.value, value)))

    return apply


def _jumps(_: Interval, value: Interval) -> Interval:
    return ZERO if value.low == value.high else span(0, None)


def _product(a: Sloped, b: Sloped) -> Sloped:
    return Sloped(_mul(a.value, b.value), _sum(_scaled(a.slope, b.value), _scaled(b.slope, a.value)))


def _integer_power(a: Sloped, n: int) -> Sloped:
    slope = ZERO if a.slope is ZERO else _mul(a.slope, _mul(span(n, n), _ipow(a.value, n - 1)))
    return Sloped(_ipow(a.value, n), slope)


def _power(a: Sloped, b: Sloped) -> Sloped:
    value, slope = _ON["pow"](a.value, b.value), ZERO
    if a.slope is not ZERO:
        slope = _mul(a.slope, _mul(b.value, _ON["pow"](a.value, _add(b.value, MINUS_ONE))))
    if b.slope is not ZERO:
        slope = _sum(slope, _mul(b.slope, _mul(value, _ON["log"](a.value))))
    return Sloped(value, slope)


def _choice(name: str) -> Callable[[Sloped, Sloped], Sloped]:
    def choose(a: Sloped, b: Sloped) -> Sloped:
        for lesser, greater in ((a, b), (b, a)):
            if lesser.value.high <= greater.value.low:
                return lesser if name == "Min" else greater
        return Sloped(_ON[name](a.value, b.value), a.slope if a.slope is b.slope else hull(a.slope, b.slope))

    return choose


_DERIVATIVES: dict[str, Callable[[Interval, Interval], Interval]] = {
    "exp": lambda x, y: y,
    "log": lambda x, y: _ipow(x, -1),
    "sqrt": lambda x, y: _ipow(_add(y, y), -1),
    "sin": lambda x, y: _ON["cos"](x),
    "cos": lambda x, y: _mul(MINUS_ONE, _ON["sin"](x)),
    "sinh": lambda x, y: _ON["cosh"](x),
    "cosh": lambda x, y: _ON["sinh"](x),
    "tanh": lambda x, y: _ipow(_ON["cosh"](x), -2),
    "atan": lambda x, y: _ipow(_add(ONE, _ipow(x, 2)), -1),
    "erf": lambda x, y: span(0, 2),
    "Abs": lambda x, y: _ON["sign"](x),
} | dict.fromkeys(("sign", "floor", "ceiling"), _jumps)

SLOPES = Arithmetic(
    lambda number: Sloped(INTERVALS.constant(number)),
    {name: _chain(name, derivative) for name, derivative in _DERIVATIVES.items()}
    | {"add": lambda a, b: Sloped(_add(a.value, b.value), _sum(a.slope, b.slope))}
    | {"mul": _product, "ipow": _integer_power, "pow": _power, "Min": _choice("Min"), "Max": _choice("Max")},
)
