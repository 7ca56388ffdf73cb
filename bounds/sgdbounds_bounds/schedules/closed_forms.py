"""Sums that have a closed form, and so any precision: those of powers of a linear term."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import sympy
from flint import arb, ctx

from sgdbounds_bounds.arithmetic.enclosure import enclose
from sgdbounds_bounds.claims.symbols import k

Values = Mapping[Any, arb]

_MAX_EXPANDED_POWER = 8


@lru_cache(maxsize=1024)
def separate(formula: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """A factor that is free of k, and the shape that it multiplies, which rises and falls as the formula does."""
    if not formula.has(k):
        return formula, sympy.S.One
    parts = sympy.Mul.make_args(sympy.factor_terms(formula) if formula.is_Add else formula)
    outer, inner = sympy.sift(parts, lambda part: bool(not part.has(k) and part.is_nonnegative), binary=True)
    return sympy.Mul(*outer), sympy.Mul(*inner)


def linear(expression: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr] | None:
    """The slope and the offset of an expression that is linear in k."""
    factor, rest = expression.as_independent(k, as_Add=False)
    offset, moving = rest.as_independent(k, as_Add=True)
    slope, variable = moving.as_independent(k, as_Add=False)
    return (factor * slope, factor * offset) if variable == k else None


class Power(NamedTuple):
    """The term factor·(slope·(k + shift))^power."""

    factor: sympy.Expr
    slope: sympy.Expr
    shift: sympy.Expr
    power: sympy.Expr

    def total(self, values: Values, first: int, last: int | None) -> arb:
        """The sum over k = first..last, by the Hurwitz zeta function. It is not finite where that fails."""
        factor, slope, shift, power = self
        scale, exponent = enclose(slope, values), enclose(power, values)
        if last is None and not (exponent < -1 and scale > 0):
            return arb.nan()
        if last is not None and power == 0:
            return enclose(factor, values) * (last - first + 1)
        if last is not None and scale < 0:
            scale, shift, first, last = -scale, -shift, -last, -first
        # The start is the costly end, and the one that sums share.
        total = (
            _from_here_on(power, shift, first, values)
            if values
            else _remembered(power, shift, first, ctx.prec)
        )
        if last is not None:
            total -= _from_here_on(power, shift, last + 1, values)
        return enclose(factor, values) * scale**exponent * total


def _from_here_on(power: sympy.Expr, shift: sympy.Expr, index: int, values: Values) -> arb:
    """The sum of (k + shift)^power from k = index on, continued analytically: only differences are sums."""
    start = index + enclose(shift, values)
    if not start > 0:
        return arb.nan()
    return -start.digamma() if power == -1 else (-enclose(power, values)).zeta(start)


@lru_cache(maxsize=1024)
def _remembered(power: sympy.Expr, shift: sympy.Expr, index: int, bits: int) -> arb:
    return _from_here_on(power, shift, index, {})


def _as_power(term: sympy.Expr) -> Power | None:
    factor, shape = term.as_independent(k, as_Add=False)
    base, power = shape.as_base_exp() if shape.has(k) else (k, sympy.S.Zero)
    line = None if power.has(k) else linear(base)
    return line and Power(factor, line[0], line[1] / line[0], power)


def multiplied_out(term: sympy.Expr, opens: Callable[[sympy.Expr], bool]) -> list[sympy.Expr]:
    """Products that add up to the term. Only the parts for which `opens` is true are multiplied out."""
    if not opens(term):
        return [term]
    if term.is_Add:
        return [part for argument in term.args for part in multiplied_out(argument, opens)]
    factors = term.args if term.is_Mul else ()
    if term.is_Pow and term.base.is_Add and term.exp.is_Integer and 1 < term.exp <= _MAX_EXPANDED_POWER:
        factors = (term.base,) * int(term.exp)
    products = [sympy.S.One if factors else term]
    for factor in factors:
        parts = multiplied_out(factor, opens)
        if len(products) * len(parts) > 200:
            return [term]
        products = list(sympy.Add.make_args(sympy.Add(*(a * b for a in products for b in parts))))
    return products


@lru_cache(maxsize=1024)
def closed_form(term: sympy.Expr) -> list[Power]:
    """Powers that add up to the term, or none if it is no such sum."""
    products = [term] if _as_power(term) else multiplied_out(term, lambda part: part.has(k))
    powers = [power for each in products if (power := _as_power(each))]
    return powers if len(powers) == len(products) else []
