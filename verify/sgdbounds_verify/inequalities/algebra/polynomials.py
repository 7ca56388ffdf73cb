"""Expressions as ratios of polynomials in their variables and functions, expanded and factored by FLINT.

SymPy's `expand` and `factor` cannot be interrupted, so they are never called. Sizes are checked here before
each product instead.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, reduce
from math import comb
from typing import Any, NamedTuple

import sympy
from flint import fmpq, fmpq_mpoly_ctx
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import parts
from sgdbounds_verify.inequalities.budget import Intractable

_MAX_TERMS = 1500
_MAX_DEGREE = 64
_MAX_GENERATORS = 64


def to_fmpq(number: sympy.Rational) -> fmpq:
    return fmpq(int(number.p), int(number.q))


def to_rational(number: fmpq) -> sympy.Rational:
    return sympy.Rational(int(number.p), int(number.q))


def _as_power(node: sympy.Expr) -> tuple[sympy.Expr, sympy.Rational]:
    """A leaf as a rational power of a root, so that x and sqrt(x), or exp(x) and exp(-2x), are related."""
    if isinstance(node, sympy.exp):
        multiple, rest = node.exp.as_coeff_Mul()
        return sympy.exp(rest, evaluate=False), multiple
    if node == sympy.E:
        return sympy.exp(1, evaluate=False), S.One
    if node.is_Pow and node.exp.is_Rational and not node.base.is_Add and not node.base.is_Mul:
        return node.base, node.exp
    return node, S.One


def _is_arithmetic(node: sympy.Expr) -> bool:
    return (
        node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer and abs(node.exp) <= _MAX_DEGREE)
    )


def _leaves(node: sympy.Expr) -> Iterator[sympy.Expr]:
    if _is_arithmetic(node):
        for argument in node.args:
            yield from _leaves(argument)
    elif not node.is_Rational:
        yield node


def _split_roots(node: sympy.Expr) -> sympy.Expr:
    """(1+x)^(3/2) as the cube of (1+x)^(1/2), unevaluated."""
    if _is_arithmetic(node):
        arguments = tuple(map(_split_roots, node.args))
        return node if arguments == node.args else node.func(*arguments, evaluate=False)
    if node.is_Pow and node.exp.is_Rational and node.exp.p != 1 and (node.base.is_Add or node.base.is_Mul):
        root = sympy.Pow(node.base, sympy.Rational(1, node.exp.q), evaluate=False)
        return sympy.Pow(root, node.exp.p, evaluate=False) if abs(node.exp.p) <= _MAX_DEGREE else node
    return node


class Ratio:
    """An expression as `top / bottom`, in lowest terms. `bottom` is not zero where it is defined."""

    def __init__(self, expression: sympy.Expr) -> None:
        expression = _split_roots(expression)
        families = defaultdict(list)
        for leaf in sorted(set(_leaves(expression)), key=sympy.default_sort_key):
            root, exponent = _as_power(leaf)
            families[root].append((leaf, exponent))
        self.generators: list[sympy.Expr] = []
        self._powers: dict[sympy.Expr, tuple[int, int]] = {}
        for root, members in families.items():
            self._adopt(root, members)
        if len(self.generators) > _MAX_GENERATORS:
            raise Intractable
        self.ring = fmpq_mpoly_ctx.get(("g", max(len(self.generators), 1)), "lex")
        self.top, self.bottom = self._convert(expression)

    def _adopt(self, root: sympy.Expr, members: list[tuple[sympy.Expr, sympy.Rational]]) -> None:
        unit = abs(reduce(sympy.Rational.gcd, (exponent for _, exponent in members)))
        if all(abs(exponent) <= _MAX_DEGREE * unit for _, exponent in members):
            self._powers |= {leaf: (len(self.generators), int(power / unit)) for leaf, power in members}
            self.generators.append(sympy.exp(root.exp * unit) if isinstance(root, sympy.exp) else root**unit)
        else:
            for leaf, _ in members:
                self._powers[leaf] = len(self.generators), 1
                self.generators.append(leaf)

    def _convert(self, node: sympy.Expr) -> tuple[Any, Any]:
        one = self.ring.constant(1)
        if node.is_Rational:
            return self.ring.constant(to_fmpq(node)), one
        if node in self._powers:
            place, exponent = self._powers[node]
            return _raised(self.ring.gen(place), one, exponent)
        if node.is_Pow:
            return _raised(*self._convert(node.base), int(node.exp))
        top, bottom = self._convert(node.args[0])
        for a, b in map(self._convert, node.args[1:]):
            top = _times(top, b) + _times(a, bottom) if node.is_Add else _times(top, a)
            bottom = _times(bottom, b)
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
        return top, bottom

    def expression(self, polynomial: Any) -> sympy.Expr:
        terms = []
        for powers, coefficient in polynomial.terms():
            factors = (g ** int(n) for g, n in zip(self.generators, powers, strict=False) if n)
            terms.append(sympy.Mul(to_rational(coefficient), *factors))
        return sympy.Add(*terms)


def _times(a: Any, b: Any) -> Any:
    if len(a) * len(b) > 100 * _MAX_TERMS:
        raise Intractable
    product = a * b
    if len(product) > _MAX_TERMS or product.total_degree() > 4 * _MAX_DEGREE:
        raise Intractable
    return product


def _raised(top: Any, bottom: Any, exponent: int) -> tuple[Any, Any]:
    if exponent < 0:
        top, bottom, exponent = bottom, top, -exponent
    if bottom.is_zero():
        raise Intractable
    for part in (top, bottom):
        most = min(
            comb(len(part) + exponent, exponent), (exponent * part.total_degree() + 1) ** len(part.degrees())
        )
        if most > 100 * _MAX_TERMS:
            raise Intractable
    return _times(top**exponent, top**0), _times(bottom**exponent, top**0)


ratio = lru_cache(maxsize=1024)(Ratio)


class Factors(NamedTuple):
    coefficient: sympy.Rational
    powers: tuple[tuple[sympy.Expr, int], ...]


@lru_cache(maxsize=4096)
def factorise(expression: sympy.Expr) -> Factors:
    """Irreducible factors, with negative powers for the denominator's."""
    form = ratio(expression)
    (above, top), (below, bottom) = form.top.factor(), form.bottom.factor()
    powers = [(form.expression(factor), int(n)) for factor, n in top]
    powers += [(form.expression(factor), -int(n)) for factor, n in bottom]
    return Factors(to_rational(above / below), tuple(powers))


@lru_cache(maxsize=4096)
def expanded(expression: sympy.Expr) -> sympy.Expr:
    """A sum of monomials, over one denominator unless that is a monomial too."""
    form = ratio(expression)
    top, bottom = form.expression(form.top), form.expression(form.bottom)
    return top / bottom if bottom.is_Add else sympy.Add(*(term / bottom for term in sympy.Add.make_args(top)))


@lru_cache(maxsize=4096)
def coefficients(expression: sympy.Expr, x: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """The coefficients of 1, x, x^2, ... as written; empty if the expression is no polynomial in x."""
    if expression == x:
        return S.Zero, S.One
    if x not in parts(expression, x.func):
        return (expression,)
    if not _is_arithmetic(expression) or (expression.is_Pow and expression.exp < 0):
        return ()
    arguments = [expression.base] * int(expression.exp) if expression.is_Pow else expression.args
    result: tuple[sympy.Expr, ...] = (S.Zero,) if expression.is_Add else (S.One,)
    for argument in arguments:
        other = coefficients(argument, x)
        if not other or len(result) + len(other) > 16:
            return ()
        collected = defaultdict(list)
        if expression.is_Add:
            pairs = [*enumerate(result), *enumerate(other)]
        else:
            pairs = [(i + j, a * b) for i, a in enumerate(result) for j, b in enumerate(other)]
        for degree, term in pairs:
            collected[degree].append(term)
        result = tuple(sympy.Add(*collected[degree]) for degree in range(len(collected)))
    return result
