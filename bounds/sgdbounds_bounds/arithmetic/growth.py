"""Certified orders of growth: over a range of x, a quantity equals c·x^p·ln(x)^q with c in an interval.

The range may be endless. That proves a series convergent, bounds its tail, and finds a bound's floor.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import sympy
from flint import arb, fmpq

from sgdbounds_bounds.arithmetic.interval import EVERYTHING, INTERVALS, Interval, around, between, hull
from sgdbounds_bounds.arithmetic.program import FUNCTIONS, Arithmetic
from sgdbounds_bounds.arithmetic.slopes import ONE, ZERO, span

_ON = INTERVALS.operations
_add, _mul, _ipow = _ON["add"], _ON["mul"], _ON["ipow"]

Order = tuple[Fraction, Fraction]
"""The powers p and q. Tuples compare as the orders do."""

BOUNDED: Order = (Fraction(0), Fraction(0))
HARMONIC: Order = (Fraction(-1), Fraction(-1))
"""A series converges when the order of its terms is below this."""

_LOGARITHM: Order = (Fraction(0), Fraction(1))
_STEEP = 8  # an exponential is compared with this power of x


class Growth(NamedTuple):
    """`rational` is the value of an exact constant, which lets it serve as an exponent."""

    coefficient: Interval
    order: Order = BOUNDED
    rational: Fraction | None = None


def _interval(number: Fraction) -> Interval:
    return around(arb(fmpq(number.numerator, number.denominator)))


def _constant(number: sympy.Expr) -> Growth:
    rational = Fraction(int(number.p), int(number.q)) if number.is_Rational else None
    return Growth(INTERVALS.constant(number), BOUNDED, rational)


def _is_zero(a: Growth) -> bool:
    return bool(a.coefficient.low.is_zero() and a.coefficient.high.is_zero())


class Scale:
    """The arithmetic of growth for low <= x <= high, where low is at least 2 and None is infinity."""

    def __init__(self, low: int, high: int | None = None) -> None:
        self.low, self.high = low, high
        self.variable = Growth(ONE, (Fraction(1), Fraction(0)))
        self._x = span(low, high)
        self._log = _ON["log"](self._x)
        self._sizes = {BOUNDED: ONE}
        operations: dict[str, Callable[..., Growth]] = {name: partial(self._flat, name) for name in FUNCTIONS}
        operations |= {"add": self.add, "mul": self.multiply, "pow": self._power, "exp": self._exp}
        operations |= {"ipow": lambda a, n: self._raised(a, Fraction(n)), "log": self._logarithm}
        operations |= {"sqrt": lambda a: self._raised(a, Fraction(1, 2))}
        operations |= {"Abs": lambda a: Growth(_ON["Abs"](a.coefficient), a.order)}
        operations |= {name: partial(self._choice, name) for name in ("Min", "Max")}
        operations |= {name: partial(self._rounded, name) for name in ("floor", "ceiling")}
        self.arithmetic = Arithmetic(_constant, operations)

    def values(self, a: Growth, order: Order = BOUNDED) -> Interval:
        """The range of the quantity, divided by x^p·ln(x)^q if an order is given."""
        if a.order == order:
            return a.coefficient
        return _mul(a.coefficient, self._size((a.order[0] - order[0], a.order[1] - order[1])))

    def _size(self, order: Order) -> Interval:
        if order not in self._sizes:
            p, q = order
            size = _mul(_ON["pow"](self._x, _interval(p)), _ON["pow"](self._log, _interval(q)))
            if q < 0 < p:
                size = _ipow(self._size((-p, -q)), -1)
            elif p < 0 < q:
                # It peaks where ln x = -q/p, and falls from there on.
                peak = _ON["Max"](_interval(-q / p), between(self._log.low, self._log.low))
                top = _mul(_ON["exp"](_mul(peak, _interval(p))), _ON["pow"](peak, _interval(q)))
                size = Interval(size.low, min(size.high, top.high))
            self._sizes[order] = size
        return self._sizes[order]

    def add(self, a: Growth, b: Growth) -> Growth:
        if _is_zero(a) or _is_zero(b):
            return a if _is_zero(b) else b
        order = max(a.order, b.order)
        rational = None if a.rational is None or b.rational is None else a.rational + b.rational
        return Growth(_add(self.values(a, order), self.values(b, order)), order, rational)

    def multiply(self, a: Growth, b: Growth) -> Growth:
        order = (a.order[0] + b.order[0], a.order[1] + b.order[1])
        rational = None if a.rational is None or b.rational is None else a.rational * b.rational
        return Growth(_mul(a.coefficient, b.coefficient), order, rational)

    def hull(self, a: Growth, b: Growth) -> Growth:
        order = max(a.order, b.order)
        return Growth(hull(self.values(a, order), self.values(b, order)), order)

    def _flat(self, name: str, a: Growth) -> Growth:
        return Growth(_ON[name](self.values(a)))

    def _raised(self, a: Growth, power: Fraction) -> Growth:
        rational = 1 / a.rational if a.rational and power == -1 else None
        order = (a.order[0] * power, a.order[1] * power)
        return Growth(_ON["pow"](a.coefficient, _interval(power)), order, rational)

    def _power(self, a: Growth, b: Growth) -> Growth:
        if b.rational is not None:
            return self._raised(a, b.rational)
        return self._exp(self.multiply(b, self._logarithm(a)))

    def _exp(self, a: Growth) -> Growth:
        if self.high is None and a.order > _LOGARITHM:
            power = _STEEP if a.coefficient.low > 0 else -_STEEP
            rest = _ON["exp"](self.values(self.add(a, Growth(span(-power, -power), _LOGARITHM))))
            if rest.low > 0 or rest.high.is_finite():
                return Growth(rest, (Fraction(power), Fraction(0)))
        return self._flat("exp", a)

    def _logarithm(self, a: Growth) -> Growth:
        p, q = a.order
        if p == 0 or not a.coefficient.low > 0:
            return self._flat("log", a)
        inverse = _ipow(self._log, -1)
        # ln(L)/L is at most 1/e, and falls once L passes e.
        peak = _ON["Max"](between(self._log.low, self._log.low), around(arb.const_e()))
        plain = _mul(_ON["log"](self._log), inverse)
        ratio = Interval(plain.low, min(plain.high, _mul(_ON["log"](peak), _ipow(peak, -1)).high))
        rest = _add(_mul(_ON["log"](a.coefficient), inverse), _mul(_interval(q), ratio))
        return Growth(_add(_interval(p), rest), _LOGARITHM)

    def _choice(self, name: str, a: Growth, b: Growth) -> Growth:
        lesser, greater = sorted((a, b), key=lambda each: each.order)
        loses = greater.coefficient.low >= 0 if name == "Min" else greater.coefficient.high <= 0
        order = lesser.order if loses else greater.order
        return Growth(_ON[name](self.values(a, order), self.values(b, order)), order)

    def _rounded(self, name: str, a: Growth) -> Growth:
        if a.order <= BOUNDED:
            return self._flat(name, a)
        return self.add(a, Growth(span(-1, 0) if name == "floor" else span(0, 1)))

    def block_sum(self, term: Growth) -> Interval:
        """The sum of the term over the whole numbers x of the range."""
        p, q = (arb(fmpq(power.numerator, power.denominator)) for power in term.order)
        if self.high is None and term.order >= HARMONIC:
            return _mul(term.coefficient, span(0, None))
        ends = [arb(x) for x in (self.low, self.high) if x is not None]
        if term.order[0] < -1:
            primitives = [-(-(p + 1) * x.log()).gamma_upper(q + 1) / (-p - 1) ** (q + 1) for x in ends]
        elif term.order[0] == -1:
            primitives = [
                x.log().log() if term.order == HARMONIC else x.log() ** (q + 1) / (q + 1) for x in ends
            ]
        else:
            primitives = [x ** (p + 1) / (p + 1) for x in ends]
        integral = around(sum(primitives[1:], -primitives[0]))
        if term.order[0] > -1:
            integral = _mul(integral, _ON["pow"](self._log, around(q)))
        # x^p·ln(x)^q turns at most once, so its sum and its integral differ by at most two of its terms.
        top = self._size(term.order).high
        total = _ON["Max"](_add(integral, between(-2 * top, 2 * top)), ZERO)
        return _mul(term.coefficient, total)

    def running_sum(self, first: Interval, term: Growth) -> Growth:
        """first + the sum of the term from low + 1 to x, on an endless range."""
        p, q = term.order
        if term.order <= HARMONIC or _is_zero(term):
            return Growth(_add(first, hull(ZERO, self.block_sum(term))))
        # Stolz: for g of the sum's order, sum/g is a weighted mean of first/g(low) and the term/rise ratios.
        if p == -1:
            order, rise = (Fraction(0), q + 1), _interval(q + 1)
        else:
            order, rise = (p + 1, q), _add(_interval(p + 1), _mul(_interval(q), _ipow(self._log, -1)))
        if not rise.low > 0:
            return Growth(EVERYTHING)
        # The rise is g' somewhere in [k - 1, k], which is within this factor of g'(k).
        drift = _mul(_interval((abs(p) + 2 * abs(q)) / self.low), span(-1, 1))
        later = _mul(_mul(term.coefficient, _ON["exp"](drift)), _ipow(rise, -1))
        return Growth(hull(Scale(self.low, self.low).values(Growth(first), order), later), order)
