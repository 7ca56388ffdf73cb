"""Random variables. Each one that a user declares is a shift and a scaling of a standard `Draw`."""

from collections.abc import Callable, Mapping
from math import comb
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import S
from sympy.core.symbol import Str

from sgdbounds_bounds.arithmetic.interval import Interval, hull
from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Abs,
    Max,
    SignCondition,
    Signs,
    When,
    indicator,
    minimum,
)
from sgdbounds_verify.inequalities.algebra.region import Span, Supported
from sgdbounds_verify.inequalities.algebra.special import (
    ChiSquareTail,
    Gamma,
    NormalTail,
    StudentTail,
    scipy_special,
)
from sgdbounds_verify.inequalities.algebra.values import enclose


class Monomial(NamedTuple):
    """w^k |w|^p exp(a w + b w^2), for a whole number k."""

    k: int = 0
    p: sympy.Expr = S.Zero
    a: sympy.Expr = S.Zero
    b: sympy.Expr = S.Zero


class Moment(NamedTuple):
    """A monomial's mean. It converges absolutely if all of `needs` are positive, and diverges otherwise."""

    value: sympy.Expr
    needs: tuple[sympy.Expr, ...] = ()


class Draw(Supported):
    """A standard random variable, given by a name and parameters. Draws of different names are independent."""

    @property
    def parameters(self) -> tuple[sympy.Expr, ...]:
        return self.args[1:]

    def renamed(self, name: str) -> "Draw":
        return self.func(Str(name), *self.parameters)


class Finite(Draw):
    """A draw from finitely many values. The parameters are the values and their probabilities, in turn."""

    @property
    def outcomes(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        return list(zip(self.parameters[::2], self.parameters[1::2], strict=True))

    def enclose(self, values: Mapping[Any, Interval]) -> Interval:
        return hull(*(enclose(value, values) for value, _ in self.outcomes))


class Continuous(Draw):
    def signs(self) -> Signs:
        return self.support.signs() - ZERO

    def moment(self, monomial: Monomial) -> Moment | None:
        """None where there is no closed form."""
        raise NotImplementedError

    def tail(self, x: sympy.Expr) -> sympy.Expr:
        raise NotImplementedError

    def density(self, x: sympy.Expr) -> sympy.Expr:
        raise NotImplementedError

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        raise NotImplementedError

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        """An increasing function of s, and a range of s over which it covers nearly all of the mass."""
        raise NotImplementedError


class StandardNormal(Continuous):
    def moment(self, monomial: Monomial) -> Moment | None:
        k, p, a, b = monomial
        room = 1 - 2 * b
        if room.is_Rational and room <= 0:
            return Moment(S.Zero, (room,))
        if p == 0:
            even = range(0, k + 1, 2)
            mean = sum(
                comb(k, j) * sympy.factorial2(j - 1) * (a / room) ** (k - j) / room ** (j // 2) for j in even
            )
            return Moment(mean * sympy.exp(a**2 / (2 * room)) / sympy.sqrt(room), (room,))
        if a != 0:
            return None
        q = k + p
        value = 2 ** (q / 2) * Gamma((q + 1) / 2) / sympy.sqrt(sympy.pi) * room ** (-(q + 1) / 2)
        return Moment(S.Zero if k % 2 else value, (room, q + 1))

    def tail(self, x: sympy.Expr) -> sympy.Expr:
        return NormalTail(x)

    def density(self, x: sympy.Expr) -> sympy.Expr:
        return NormalTail.density(x)

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        return scipy_special().ndtri(u)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return s, -40, 40


class UnitUniform(Continuous):
    support = Span(S.Zero, S.One)

    def moment(self, monomial: Monomial) -> Moment | None:
        k, p, a, b = monomial
        q = k + p
        if b != 0 or (a != 0 and not (q.is_Integer and 0 <= q <= 20)):
            return None
        if a == 0:
            return Moment(S.Zero if q == -1 else 1 / (q + 1), (q + 1,))
        value = (sympy.exp(a) - 1) / a
        for j in range(1, q + 1):
            value = (sympy.exp(a) - j * value) / a
        return Moment(When(Abs(a), value, 1 / (q + 1)))

    def tail(self, x: sympy.Expr) -> sympy.Expr:
        return minimum(S.One, Max(0, (1 - x) * self.density(x)))

    def density(self, x: sympy.Expr) -> sympy.Expr:
        return 1 / (1 - self.support.low)

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        return u + (1 - u) * float(self.support.low)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return sympy.exp(s), -300, 0


class CentredUniform(UnitUniform):
    support = Span(S.NegativeOne, S.One)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return s, -1, 1

    def moment(self, monomial: Monomial) -> Moment | None:
        right, left = super().moment(monomial), super().moment(monomial._replace(a=-monomial.a))
        if right is None or left is None:
            return None
        return Moment((right.value + (-1) ** monomial.k * left.value) / 2, right.needs)


class ChiSquare(Continuous):
    support = Span(S.Zero)

    def moment(self, monomial: Monomial) -> Moment | None:
        k, p, a, b = monomial
        q, half, room = k + p, self.parameters[0] / 2, 1 - 2 * a
        if b != 0:
            return None
        if room.is_Rational and room <= 0:
            return Moment(S.Zero, (room,))
        if q.is_Integer and 0 <= q <= 64:
            return Moment(sympy.Mul(*(2 * (half + j) for j in range(q))) * room ** -(half + q), (room,))
        return Moment(2**q * Gamma(half + q) / Gamma(half) * room ** -(half + q), (room, half + q))

    def tail(self, x: sympy.Expr) -> sympy.Expr:
        return ChiSquareTail(x, *self.parameters)

    def density(self, x: sympy.Expr) -> sympy.Expr:
        return ChiSquareTail.density(x, *self.parameters)

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        return 2 * scipy_special().gammaincinv(parameters[0] / 2, u)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return (self.parameters[0] + 10) * sympy.exp(s), -300, 5


class StudentDraw(Continuous):
    def moment(self, monomial: Monomial) -> Moment | None:
        k, p, a, b = monomial
        q, df = k + p, self.parameters[0]
        if b != 0 or (a != 0 and q != 0):
            return Moment(S.Zero, (S.Zero,)) if b.is_Rational and b > 0 else None
        if a != 0:
            return Moment(S.One, (indicator(SignCondition(a, ZERO)),))
        if k % 2 or ((df - q).is_Rational and df - q <= 0):
            value = S.Zero
        elif q.is_Integer and q.is_even and 0 <= q <= 64:
            value = sympy.Mul(*(df * (j - 1) / (df - j) for j in range(2, q + 1, 2)))
        else:
            value = (
                df ** (q / 2)
                * Gamma((q + 1) / 2)
                * Gamma((df - q) / 2)
                / (sympy.sqrt(sympy.pi) * Gamma(df / 2))
            )
        return Moment(value, (df - q, q + 1))

    def tail(self, x: sympy.Expr) -> sympy.Expr:
        return StudentTail(x, *self.parameters)

    def density(self, x: sympy.Expr) -> sympy.Expr:
        return StudentTail.density(x, *self.parameters)

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        return scipy_special().stdtrit(parameters[0], u)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return sympy.sinh(s), -160, 160


class RandomVariable(NamedTuple):
    """A declared random variable, and the conditions under which its parameters make sense."""

    value: sympy.Expr
    conditions: tuple[SignCondition, ...] = ()


_UNNAMED = Str("")


def _uniform(low: sympy.Expr, high: sympy.Expr) -> RandomVariable:
    value = high * CentredUniform(_UNNAMED) if low == -high else low + (high - low) * UnitUniform(_UNNAMED)
    return RandomVariable(value, (SignCondition(high - low, POSITIVE),))


def _table(*entries: sympy.Expr) -> RandomVariable:
    chances = [SignCondition(chance, NONNEGATIVE) for chance in entries[1::2]]
    return RandomVariable(Finite(_UNNAMED, *entries), (*chances, SignCondition(sum(entries[1::2]) - 1, ZERO)))


LAWS: dict[str, Callable[..., RandomVariable]] = {
    "Normal": lambda mean, deviation: RandomVariable(
        mean + deviation * StandardNormal(_UNNAMED), (SignCondition(deviation, POSITIVE),)
    ),
    "Uniform": _uniform,
    "Rademacher": lambda: _table(-S.One, S.Half, S.One, S.Half),
    "Bernoulli": lambda p: _table(S.Zero, 1 - p, S.One, p),
    "ChiSquare": lambda n: RandomVariable(ChiSquare(_UNNAMED, n), (SignCondition(n, POSITIVE),)),
    "Exponential": lambda rate: RandomVariable(
        ChiSquare(_UNNAMED, 2) / (2 * rate), (SignCondition(rate, POSITIVE),)
    ),
    "StudentT": lambda df: RandomVariable(StudentDraw(_UNNAMED, df), (SignCondition(df, POSITIVE),)),
    "Table": _table,
}
