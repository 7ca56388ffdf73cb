"""Special functions that moments and tails need, each in floats and in intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.interval import UNDEFINED, Interval, around, between, hull
from sgdbounds_verify.inequalities.algebra.nodes import Inert, Max


def scipy_special() -> Any:
    import scipy.special  # Most checks never need it, and it is slow to import.

    return scipy.special


class Special(Inert):
    """A function that gives its own values, on arrays of `floats` and over an `interval`."""

    floats: Callable[..., Any]
    interval: Callable[..., Interval]


class Gamma(Special):
    """Euler's function, of a positive argument."""

    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return sympy.gamma(x) if x.is_Rational and x.q <= 2 and 0 < x <= 200 else None

    @staticmethod
    def floats(x: Any) -> Any:
        return np.where(x > 0, scipy_special().gamma(x), np.nan)

    @staticmethod
    def interval(x: Interval) -> Interval:
        if x.low < 0:
            return UNDEFINED
        ends = hull(*(around(end.gamma() if end.is_finite() and end > 0 else arb.pos_inf()) for end in x))
        # It is convex, and its least value is 0.8856 at 1.4616.
        return ends if x.high < 1.46 or x.low > 1.47 else Interval(arb(0.875), ends.high)


class Tail(Special):
    """P(X > x) for a standard distribution. The arguments are x and the degrees of freedom, if any."""

    ball: Callable[..., arb]
    density: Callable[..., sympy.Expr]

    @classmethod
    def eval(cls, x: sympy.Expr, *freedom: sympy.Expr) -> sympy.Expr | None:
        """For a distribution that is symmetric about 0."""
        if x == 0:
            return sympy.S.Half
        return 1 - cls(-x, *freedom) if x.could_extract_minus_sign() else None

    @classmethod
    def interval(cls, x: Interval, *freedom: Interval) -> Interval:
        balls = [part.ball for part in freedom]
        low, high = between(
            *(cls.ball(end, *balls) if end.is_finite() else arb(int(end < 0)) for end in x[::-1])
        )
        return Interval(max(low, arb(0)), min(high, arb(1)))

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return -self.density(*self.args) if argindex == 1 else super().fdiff(argindex)


class NormalTail(Tail):
    @staticmethod
    def floats(x: Any) -> Any:
        return scipy_special().ndtr(-x)

    @staticmethod
    def ball(x: arb) -> arb:
        return (x / arb(2).sqrt()).erfc() / 2

    @staticmethod
    def density(x: sympy.Expr) -> sympy.Expr:
        return sympy.exp(-(x**2) / 2) / sympy.sqrt(2 * sympy.pi)


class ChiSquareTail(Tail):
    @classmethod
    def eval(cls, x: sympy.Expr, *freedom: sympy.Expr) -> sympy.Expr | None:
        if freedom == (2,):
            return sympy.exp(-Max(x, 0) / 2)
        return sympy.S.One if x.is_Rational and x <= 0 else None

    @staticmethod
    def floats(x: Any, n: Any) -> Any:
        return scipy_special().gammaincc(n / 2, np.maximum(x, 0) / 2)

    @staticmethod
    def ball(x: arb, n: arb) -> arb:
        if not n < 10**6:  # Arb can take minutes beyond this.
            return arb.nan()
        return (x / 2).gamma_upper(n / 2, regularized=1) if x > 0 else arb(1)

    @staticmethod
    def density(x: sympy.Expr, n: sympy.Expr) -> sympy.Expr:
        return x ** (n / 2 - 1) * sympy.exp(-x / 2) / (2 ** (n / 2) * Gamma(n / 2))


class StudentTail(Tail):
    @staticmethod
    def floats(x: Any, df: Any) -> Any:
        return scipy_special().stdtr(df, -x)

    @staticmethod
    def ball(x: arb, df: arb) -> arb:
        if not df < 10**4:
            return arb.nan()
        if abs(x) < 1:
            return (1 - x.sgn() * (x * x / (df + x * x)).beta_lower(0.5, df / 2, regularized=1)) / 2
        beyond = (df / (df + x * x)).beta_lower(df / 2, 0.5, regularized=1) / 2
        return beyond if x > 0 else 1 - beyond

    @staticmethod
    def density(x: sympy.Expr, df: sympy.Expr) -> sympy.Expr:
        scale = Gamma((df + 1) / 2) / (sympy.sqrt(df * sympy.pi) * Gamma(df / 2))
        return scale * (1 + x**2 / df) ** (-(df + 1) / 2)
