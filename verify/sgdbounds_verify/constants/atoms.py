"""A formula rewritten around norms and log-sum-exps, whose slopes intervals alone would overstate.

x/|x| has length 1 and exp(x)/sum(exp(x)) has sum 1, but no interval sees that top and bottom move together.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Named, Node, Reduction, VectorNorm, VectorSum
from sgdbounds_bounds.formulas.functions import BUILT_IN, power
from sgdbounds_verify.problems.objectives.derivatives import Differentiable, has_x


class PaddedNorm(Reduction, Differentiable):
    """The root of the sum of a vector's squares and a constant's square."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        return weight * Share(self.args[0], self)


class Hypot(Differentiable):
    """The root of the sum of its arguments' squares, by element."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        return weight * Share(self.args[index], self)


class Share(Differentiable):
    """A part over the `PaddedNorm` or `Hypot` that holds it, and 0 where that is 0."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        return weight * (-self if index else 1) / self.args[1]


class LogSumExp(Reduction, Differentiable):
    """log(sum(exp(argument)))."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        return weight * Softmax(self.args[0])


class Softmax(Differentiable):
    """exp(argument) / sum(exp(argument))."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        return self * weight - self * VectorSum(self * weight)


class LogAddExp(Differentiable):
    """log(exp(first) + exp(second)), by element."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        return weight * (1 + sympy.tanh((self.args[index] - self.args[1 - index]) / 2)) / 2


def with_atoms(node: sympy.Expr, values: Mapping[sympy.Symbol, Any]) -> sympy.Expr:
    """The same function, with its named numbers put in and these nodes wherever they fit."""
    if isinstance(node, Named):
        return node
    if not node.args:
        return rational(values[node]) if isinstance(values.get(node), float) else node
    arguments = [with_atoms(argument, values) for argument in node.args]
    result = _rebuilt(node, arguments)
    if result.has(sympy.zoo, sympy.nan, sympy.I):
        raise InputError(
            "with these values the objective divides by zero, or is not a real number; change them"
        )
    return result


def _rebuilt(node: sympy.Expr, arguments: list[sympy.Expr]) -> sympy.Expr:
    if isinstance(node, sympy.Max | sympy.Min):
        return node.func(*arguments, evaluate=False)
    if isinstance(node, VectorNorm):
        return PaddedNorm(arguments[0], 0)
    if node.is_Pow:
        return _power(*arguments)
    if isinstance(node, sympy.exp):
        return BUILT_IN["exp"](*arguments)
    if isinstance(node, sympy.log) and has_x(node):
        exponents = [_exponent(term) for term in sympy.Add.make_args(arguments[0])]
        if None not in exponents:
            return _log_add_exp(exponents)
    return node.func(*arguments)


@lru_cache(maxsize=4096)
def with_bounded_ratios(node: sympy.Expr) -> sympy.Expr:
    """The same function, with each u^a/(c + k u^2)^b written with a `Share`, which is bounded as u grows."""
    if isinstance(node, Node) or not node.args:
        return node
    parts = [with_bounded_ratios(part) for part in node.args]
    if not node.is_Mul:
        return node if parts == list(node.args) else node.func(*parts, evaluate=False)
    for base in [part.base for part in parts if part.is_Pow and part.base.is_Add and part.exp.is_negative]:
        c, square = base.as_coeff_Add()
        k, square = square.as_coeff_Mul()
        if c > 0 and k > 0 and square.is_Pow and square.exp == 2:
            u = square.base
            equal = Share(u, Hypot(u, sympy.sqrt(c / k))) * sympy.sqrt(base) / sympy.sqrt(k)
            parts = [_in_terms_of(part, u, equal) for part in parts]
    return sympy.Mul(*parts)


def _in_terms_of(factor: sympy.Expr, u: sympy.Expr, equal: sympy.Expr) -> sympy.Expr:
    """A factor that is a positive whole power of a multiple of u, with something equal in place of u."""
    base, exponent = factor.as_base_exp()
    multiple = sympy.factor_terms(base) / sympy.factor_terms(u)
    fits = multiple.is_Rational and exponent.is_Integer and exponent > 0
    return (multiple * equal) ** exponent if fits else factor


def _log_add_exp(exponents: list[sympy.Expr]) -> sympy.Expr:
    half = len(exponents) // 2
    return LogAddExp(_log_add_exp(exponents[:half]), _log_add_exp(exponents[half:])) if half else exponents[0]


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if exponent.is_Rational and has_x(base):
        if isinstance(base, PaddedNorm) and exponent >= 2:
            return power(VectorSum(base.args[0] ** 2) + base.args[1] ** 2, exponent / 2)
        if 1 <= 2 * exponent < 2 and (root := _root_of_squares(base)) is not None:
            return root ** (2 * exponent)
    return power(base, exponent)


def split_constant(term: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """A product's constant factor, and the rest."""
    factors = sympy.Mul.make_args(term)
    return sympy.Mul(*(f for f in factors if not has_x(f))), sympy.Mul(*filter(has_x, factors))


def _root(term: sympy.Expr) -> sympy.Expr | None:
    """Something whose square is this term."""
    factor, rest = split_constant(term)
    if factor.is_negative:
        return None
    if isinstance(rest, VectorSum):
        inner = _root(rest.args[0])
        return None if inner is None else sympy.sqrt(factor) * PaddedNorm(inner, 0)
    if rest == 1:
        return sympy.sqrt(factor)
    return sympy.sqrt(factor) * rest.base ** (rest.exp / 2) if rest.is_Pow and rest.exp.is_even else None


def _root_of_squares(total: sympy.Expr) -> sympy.Expr | None:
    roots = [_root(term) for term in sympy.Add.make_args(total)]
    parts = sorted((root for root in roots if root is not None), key=has_x)
    if len(parts) < len(roots):
        return None
    factor, rest = split_constant(parts[-1])
    is_norm = isinstance(rest, PaddedNorm) and rest.args[1] == 0
    if len(parts) == 2 and parts[0].is_number and factor.is_number and is_norm:
        # In one node, sqrt(1 + |x|^2) does not inherit the kink of |x|.
        return PaddedNorm(factor * rest.args[0], parts[0])
    return Hypot(*parts) if len(parts) > 1 else sympy.Abs(parts[0])


def _exponent(term: sympy.Expr) -> sympy.Expr | None:
    """The logarithm of a positive number, an exponential or a sum of exponentials."""
    factor, rest = split_constant(term)
    if not factor.is_positive:
        return None
    if isinstance(rest, VectorSum):
        inner = _exponent(rest.args[0])
        return None if inner is None else sympy.log(factor) + LogSumExp(inner)
    if rest == 1:
        return sympy.log(factor)
    return sympy.log(factor) + rest.args[0] if isinstance(rest, sympy.exp) else None
