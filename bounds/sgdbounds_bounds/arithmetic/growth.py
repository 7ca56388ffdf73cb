"""Certified orders of growth: over a range of x, a quantity equals c·x^p·ln(x)^q with c in an interval.

The range may be endless. That proves a series convergent, bounds its tail, and finds a bound's floor.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import sympy
from flint import arb, fmpq

from sgdbounds_bounds.arithmetic.interval import (
    EVERYTHING,
    INTERVALS,
    ONE,
    ZERO,
    Interval,
    around,
    hull,
    span,
)
from sgdbounds_bounds.arithmetic.program import FUNCTIONS, Arithmetic

Order = tuple[Fraction | int, Fraction | int]
"""The powers p and q. Tuples compare as the orders do."""

BOUNDED: Order = (0, 0)
HARMONIC: Order = (-1, -1)
"""A series converges when the order of its terms is below this."""

_LOGARITHM: Order = (0, 1)
_STEEP = 8  # an exponential is compared with this power of x


class Growth(NamedTuple):
    """`rational` is the value of an exact constant, which lets it serve as an exponent."""

    coefficient: Interval
    order: Order = BOUNDED
    rational: Fraction | None = None


def _interval(number: Fraction | int) -> Interval:
    return around(arb(fmpq(number.numerator, number.denominator)))


def _constant(number: sympy.Expr) -> Growth:
    rational = Fraction(int(number.p), int(number.q)) if number.is_Rational else None
    return Growth(INTERVALS.constant(number), BOUNDED, rational)


class Scale:
    """The arithmetic of growth for low <= x <= high, where low is at least 2 and None is infinity."""

    def __init__(self, low: int, high: int | None = None) -> None:
        self.low, self.high = low, high
        self.variable = Growth(ONE, (1, 0))
        self._x = span(low, high)
        self._log = self._x.apply("log")
        self._sizes = {BOUNDED: ONE}
        operations: dict[str, Callable[..., Growth]] = {name: partial(self._flat, name) for name in FUNCTIONS}
        operations |= {"add": self.add, "mul": self.multiply, "pow": self._power, "exp": self._exp}
        operations |= {"ipow": self._raised, "log": self._logarithm}
        operations |= {"sqrt": lambda a: self._raised(a, Fraction(1, 2))}
        operations |= {"Abs": lambda a: Growth(abs(a.coefficient), a.order)}
        operations |= {name: partial(self._choice, name) for name in ("Min", "Max")}
        operations |= {name: partial(self._rounded, name) for name in ("floor", "ceiling")}
        self.arithmetic = Arithmetic(_constant, operations)

    def values(self, a: Growth, order: Order = BOUNDED) -> Interval:
        """The range of the quantity, divided by x^p·ln(x)^q if an order is given."""
        if a.order == order:
            return a.coefficient
        return a.coefficient * self._size((a.order[0] - order[0], a.order[1] - order[1]))

    def _size(self, order: Order) -> Interval:
        if order not in self._sizes:
            p, q = order
            size = self._x ** _interval(p) * self._log ** _interval(q)
            if q < 0 < p:
                size = self._size((-p, -q)) ** -1
            elif p < 0 < q:
                # It peaks where ln x = -q/p, and falls from there on.
                peak = _interval(Fraction(-q, p)).apply("Max", around(self._log.low))
                top = (peak * _interval(p)).apply("exp") * peak ** _interval(q)
                size = Interval(size.low, min(size.high, top.high))
            self._sizes[order] = size
        return self._sizes[order]

    def add(self, a: Growth, b: Growth) -> Growth:
        if ZERO in (a.coefficient, b.coefficient):
            return a if b.coefficient == ZERO else b
        order = max(a.order, b.order)
        rational = None if a.rational is None or b.rational is None else a.rational + b.rational
        return Growth(self.values(a, order) + self.values(b, order), order, rational)

    def multiply(self, a: Growth, b: Growth) -> Growth:
        order = (a.order[0] + b.order[0], a.order[1] + b.order[1])
        rational = None if a.rational is None or b.rational is None else a.rational * b.rational
        return Growth(a.coefficient * b.coefficient, order, rational)

    def count(self, share: arb) -> Growth:
        """How many whole numbers lie in this share of x: that much, give or take one."""
        about = self.add(Growth(around(share), self.variable.order), Growth(span(-1, 1)))
        return Growth(about.coefficient.apply("Max", ZERO), about.order)

    def exceeds(self, left: Growth, right: Growth) -> bool:
        """Whether left > right throughout the range."""
        return any(
            self.values(left, each.order).low > self.values(right, each.order).high for each in (left, right)
        )

    def _flat(self, name: str, a: Growth) -> Growth:
        return Growth(self.values(a).apply(name))

    def _raised(self, a: Growth, power: Fraction | int) -> Growth:
        rational = 1 / a.rational if a.rational and power == -1 else None
        order = (a.order[0] * power, a.order[1] * power)
        return Growth(a.coefficient ** _interval(power), order, rational)

    def _power(self, a: Growth, b: Growth) -> Growth:
        if b.rational is not None:
            return self._raised(a, b.rational)
        return self._exp(self.multiply(b, self._logarithm(a)))

    def _exp(self, a: Growth) -> Growth:
        if self.high is None and a.order > _LOGARITHM:
            power = _STEEP if a.coefficient.low > 0 else -_STEEP
            rest = self.values(self.add(a, Growth(span(-power, -power), _LOGARITHM))).apply("exp")
            if rest.low > 0 or rest.high.is_finite():
                return Growth(rest, (power, 0))
        return self._flat("exp", a)

    def _logarithm(self, a: Growth) -> Growth:
        p, q = a.order
        if p == 0 or not a.coefficient.low > 0:
            return self._flat("log", a)
        # ln(L)/L is at most 1/e, and falls once L passes e.
        peak = around(self._log.low.max(arb.const_e()))
        plain, top = (each.apply("log") * each**-1 for each in (self._log, peak))
        ratio = Interval(plain.low, min(plain.high, top.high))
        rest = a.coefficient.apply("log") * self._log**-1 + _interval(q) * ratio
        return Growth(_interval(p) + rest, _LOGARITHM)

    def _choice(self, name: str, a: Growth, b: Growth) -> Growth:
        lesser, greater = sorted((a, b), key=lambda each: each.order)
        loses = greater.coefficient.low >= 0 if name == "Min" else greater.coefficient.high <= 0
        order = lesser.order if loses else greater.order
        return Growth(self.values(a, order).apply(name, self.values(b, order)), order)

    def _rounded(self, name: str, a: Growth) -> Growth:
        if a.order <= BOUNDED:
            return self._flat(name, a)
        return self.add(a, Growth(span(-1, 0) if name == "floor" else span(0, 1)))

    def block_sum(self, term: Growth) -> Interval:
        """The sum of the term over the whole numbers x of the range."""
        p, q = (arb(fmpq(power.numerator, power.denominator)) for power in term.order)
        if self.high is None and term.order >= HARMONIC:
            return term.coefficient * span(0, None)
        ends = [arb(x) for x in (self.low, self.high) if x is not None]
        if term.order[0] < -1:
            primitives = [-(-(p + 1) * x.log()).gamma_upper(q + 1) / (-p - 1) ** (q + 1) for x in ends]
        elif term.order == HARMONIC:
            primitives = [x.log().log() for x in ends]
        elif term.order[0] == -1:
            primitives = [x.log() ** (q + 1) / (q + 1) for x in ends]
        else:
            primitives = [x ** (p + 1) / (p + 1) for x in ends]
        integral = around(sum(primitives[1:], -primitives[0]))
        if term.order[0] > -1:
            integral *= self._log ** around(q)
        # x^p·ln(x)^q turns at most once, so its sum and its integral differ by at most two of its terms.
        top = self._size(term.order).high
        return term.coefficient * (integral + span(-2 * top, 2 * top)).apply("Max", ZERO)

    def running_sum(self, first: Interval, term: Growth) -> Growth:
        """first + the sum of the term from low + 1 to x, on an endless range."""
        p, q = term.order
        if term.order <= HARMONIC or term.coefficient == ZERO:
            return Growth(first + hull(ZERO, self.block_sum(term)))
        # Stolz: for g of the sum's order, sum/g is a weighted mean of first/g(low) and the term/rise ratios.
        order: Order
        if p == -1:
            order, rise = (0, q + 1), _interval(q + 1)
        else:
            order, rise = (p + 1, q), _interval(p + 1) + _interval(q) * self._log**-1
        if not rise.low > 0:
            return Growth(EVERYTHING)
        # The rise is g' somewhere in [k - 1, k], which is within this factor of g'(k).
        drift = _interval((abs(Fraction(p)) + 2 * abs(Fraction(q))) / self.low) * span(-1, 1)
        later = term.coefficient * drift.apply("exp") * rise**-1
        return Growth(hull(Scale(self.low, self.low).values(Growth(first), order), later), order)
