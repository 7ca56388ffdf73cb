"""Exact numbers that may depend on parameters: rationals, and ratios of polynomials over them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

Number: TypeAlias = Any
"""An `fmpq`, or a `Quotient` if it is not constant."""


class Quotient:
    """A ratio of polynomials in lowest terms, with a monic denominator. Make one with `ratio`."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> None:
        self.numerator, self.denominator = numerator, denominator

    def __add__(self, other: Number) -> Number:
        if not isinstance(other, Quotient):
            return Quotient(self.numerator + self.denominator * other, self.denominator)
        if self.denominator == other.denominator:
            return ratio(self.numerator + other.numerator, self.denominator)
        top = self.numerator * other.denominator + other.numerator * self.denominator
        return ratio(top, self.denominator * other.denominator)

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, Quotient):
            return ratio(self.numerator * other.numerator, self.denominator * other.denominator)
        return Quotient(self.numerator * other, self.denominator) if other else fmpq(0)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Number:
        return Quotient(-self.numerator, self.denominator)

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __truediv__(self, other: Number) -> Number:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Number) -> Number:
        return ratio(self.denominator * other, self.numerator)

    def __pow__(self, power: int) -> Number:
        return ratio(self.numerator**power, self.denominator**power) if power >= 0 else 1 / self**-power

    def __eq__(self, other: object) -> bool:
        mine = (self.numerator, self.denominator)
        return isinstance(other, Quotient) and mine == (other.numerator, other.denominator)


def ratio(numerator: fmpq_mpoly, denominator: fmpq_mpoly | None = None) -> Number:
    if denominator is None or numerator.is_zero():
        denominator = numerator.context().constant(1)
    elif not denominator.is_one():
        common = numerator.gcd(denominator) * denominator.leading_coefficient()
        numerator, denominator = numerator / common, denominator / common
    if numerator.is_constant() and denominator.is_one():
        return numerator.leading_coefficient()
    return Quotient(numerator, denominator)


def value_at(number: Number, point: Sequence[fmpq]) -> fmpq:
    """Raises `ZeroDivisionError` at a pole."""
    return number.numerator(*point) / number.denominator(*point) if isinstance(number, Quotient) else number


def factors(number: Number) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
    """A constant, and the irreducible factors with their powers, which are negative in the denominator."""
    if not isinstance(number, Quotient):
        return number, []
    (top, above), (bottom, below) = number.numerator.factor(), number.denominator.factor()
    return top / bottom, [(f, int(power)) for f, power in above] + [(f, -int(power)) for f, power in below]


def length(number: Number) -> int:
    """The number of monomials that it takes to write."""
    return len(number.numerator) + len(number.denominator) if isinstance(number, Quotient) else 0
