"""Intervals that carry the range of their difference quotients, to prove that something is monotone."""

from collections.abc import Callable
from typing import NamedTuple

from sgdbounds_bounds.arithmetic.interval import INTERVALS, ONE, ZERO, Interval, hull, span
from sgdbounds_bounds.arithmetic.program import Arithmetic


class Sloped(NamedTuple):
    """Over a range of x, `value` holds every f(x) and `slope` every (f(x) - f(y)) / (x - y)."""

    value: Interval
    slope: Interval = ZERO


def _chained(value: Interval, *terms: tuple[Sloped, Callable[[], Interval]]) -> Sloped:
    """The chain rule, from each argument and its partial derivative. That of a constant is never asked for."""
    slopes = [argument.slope * derivative() for argument, derivative in terms if argument.slope is not ZERO]
    return Sloped(value, sum(slopes[1:], slopes[0]) if slopes else ZERO)


def _function(name: str, derivative: Callable[[Interval, Interval], Interval]) -> Callable[[Sloped], Sloped]:
    """A function of one argument, with its derivative in terms of that argument and the result."""

    def apply(a: Sloped) -> Sloped:
        value = a.value.apply(name)
        return _chained(value, (a, lambda: derivative(a.value, value)))

    return apply


def _power(a: Sloped, b: Sloped) -> Sloped:
    x, y, value = a.value, b.value, a.value**b.value
    return _chained(value, (a, lambda: y * x ** (y + -ONE)), (b, lambda: value * x.apply("log")))


def _choice(name: str) -> Callable[[Sloped, Sloped], Sloped]:
    def choose(a: Sloped, b: Sloped) -> Sloped:
        for lesser, greater in ((a, b), (b, a)):
            if lesser.value.high <= greater.value.low:
                return lesser if name == "Min" else greater
        return Sloped(a.value.apply(name, b.value), a.slope if a.slope is b.slope else hull(a.slope, b.slope))

    return choose


_DERIVATIVES: dict[str, Callable[[Interval, Interval], Interval]] = {
    "exp": lambda x, y: y,
    "log": lambda x, y: x**-1,
    "sqrt": lambda x, y: (y + y) ** -1,
    "sin": lambda x, y: x.apply("cos"),
    "cos": lambda x, y: -x.apply("sin"),
    "sinh": lambda x, y: x.apply("cosh"),
    "cosh": lambda x, y: x.apply("sinh"),
    "tanh": lambda x, y: x.apply("cosh") ** -2,
    "atan": lambda x, y: (ONE + x**2) ** -1,
    "erf": lambda x, y: span(0, 2),
    "Abs": lambda x, y: x.apply("sign"),
} | dict.fromkeys(("sign", "floor", "ceiling"), lambda x, y: ZERO if y.low == y.high else span(0, None))

SLOPES = Arithmetic(
    lambda number: Sloped(INTERVALS.constant(number)),
    {name: _function(name, derivative) for name, derivative in _DERIVATIVES.items()}
    | {"add": lambda a, b: _chained(a.value + b.value, (a, lambda: ONE), (b, lambda: ONE))}
    | {"mul": lambda a, b: _chained(a.value * b.value, (a, lambda: b.value), (b, lambda: a.value))}
    | {"ipow": lambda a, n: _chained(a.value**n, (a, lambda: span(n, n) * a.value ** (n - 1)))}
    | {"pow": _power, "Min": _choice("Min"), "Max": _choice("Max")},
)
