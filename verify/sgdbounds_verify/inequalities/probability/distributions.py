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
    NONZERO,
    POSITIVE,
    ZERO,
    Abs,
    Max,
    SignCondition,
    When,
    indicator,
    minimum,
)
from sgdbounds_verify.inequalities.algebra.region import Extent, Supported
from sgdbounds_verify.inequalities.algebra.special import (
    ChiSquareTail,
    Gamma,
    NormalTail,
    StudentTail,
    Tail,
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
    """A draw with a density. That and its tail are those of `tail_function`, unless it gives its own."""

    tail_function: type[Tail]
    signs = NONZERO

    def moment(self, monomial: Monomial) -> Moment | None:
        """None where there is no closed form."""
        raise NotImplementedError

    def tail(self, x: sympy.Expr) -> sympy.Expr:
        return self.tail_function(x, *self.parameters)

    def density(self, x: sympy.Expr) -> sympy.Expr:
        return self.tail_function.density(x, *self.parameters)

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        raise NotImplementedError

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        """An increasing function of s, and a range of s over which it covers nearly all of the mass."""
        raise NotImplementedError


class StandardNormal(Continuous):
    tail_function = NormalTail

    def moment(self, monomial: Monomial) -> Moment | None:
        k, p, a, b = monomial
        room = 1 - 2 * b
        if room.is_Rational and room <= 0:
            return Moment(S.Zero, (room,))
        if p == 0:
            central = {j: sympy.factorial2(j - 1) / room ** (j // 2) for j in range(0, k + 1, 2)}
            mean = sum(comb(k, j) * (a / room) ** (k - j) * value for j, value in central.items())
            return Moment(mean * sympy.exp(a**2 / (2 * room)) / sympy.sqrt(room), (room,))
        if a != 0:
            return None
        q = k + p
        value = 2 ** (q / 2) * Gamma((q + 1) / 2) / sympy.sqrt(sympy.pi) * room ** (-(q + 1) / 2)
        return Moment(S.Zero if k % 2 else value, (room, q + 1))

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        return scipy_special().ndtri(u)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return s, -40, 40


class UnitUniform(Continuous):
    support, signs = Extent(S.Zero, S.One), POSITIVE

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
    support, signs = Extent(S.NegativeOne, S.One), NONZERO

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return s, -1, 1

    def moment(self, monomial: Monomial) -> Moment | None:
        right, left = super().moment(monomial), super().moment(monomial._replace(a=-monomial.a))
        if right is None or left is None:
            return None
        return Moment((right.value + (-1) ** monomial.k * left.value) / 2, right.needs)


class ChiSquare(Continuous):
    tail_function = ChiSquareTail
    support, signs = Extent(S.Zero), POSITIVE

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

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        return 2 * scipy_special().gammaincinv(parameters[0] / 2, u)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return (self.parameters[0] + 10) * sympy.exp(s), -300, 5


class StudentDraw(Continuous):
    tail_function = StudentTail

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
            above = df ** (q / 2) * Gamma((q + 1) / 2) * Gamma((df - q) / 2)
            value = above / (sympy.sqrt(sympy.pi) * Gamma(df / 2))
        return Moment(value, (df - q, q + 1))

    def quantile(self, u: np.ndarray, *parameters: Any) -> np.ndarray:
        return scipy_special().stdtrit(parameters[0], u)

    def path(self, s: sympy.Expr) -> tuple[sympy.Expr, int, int]:
        return sympy.sinh(s), -160, 160


_UNNAMED = Str("")

RandomVariable = tuple[sympy.Expr, list[SignCondition]]
"""A declared random variable, and the conditions under which its parameters make sense."""


def _given_positive(value: sympy.Expr, positive: sympy.Expr) -> RandomVariable:
    return value, [SignCondition(positive, POSITIVE)]


def _uniform(low: sympy.Expr, high: sympy.Expr) -> RandomVariable:
    value = high * CentredUniform(_UNNAMED) if low == -high else low + (high - low) * UnitUniform(_UNNAMED)
    return _given_positive(value, high - low)


def _table(*entries: sympy.Expr) -> RandomVariable:
    chances = [SignCondition(chance, NONNEGATIVE) for chance in entries[1::2]]
    return Finite(_UNNAMED, *entries), [*chances, SignCondition(sum(entries[1::2]) - 1, ZERO)]


LAWS: dict[str, Callable[..., RandomVariable]] = {
    "Normal": lambda mean, deviation: _given_positive(mean + deviation * StandardNormal(_UNNAMED), deviation),
    "Uniform": _uniform,
    "Rademacher": lambda: _table(-S.One, S.Half, S.One, S.Half),
    "Bernoulli": lambda p: _table(S.Zero, 1 - p, S.One, p),
    "ChiSquare": lambda n: _given_positive(ChiSquare(_UNNAMED, n), n),
    "Exponential": lambda rate: _given_positive(ChiSquare(_UNNAMED, 2) / (2 * rate), rate),
    "StudentT": lambda df: _given_positive(StudentDraw(_UNNAMED, df), df),
    "Table": _table,
}
