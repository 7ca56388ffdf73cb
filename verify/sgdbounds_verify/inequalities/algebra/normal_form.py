"""Rewrite logarithms, roots and powers into a standard form, as far as signs in a region allow.

Each rewriting keeps the value, and keeps the expression defined, at every point of the region.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import sympy

from sgdbounds_verify.inequalities.algebra.nodes import (
    Abs,
    Fold,
    Max,
    When,
    floor,
    is_whole,
    rebuild,
    transform,
)
from sgdbounds_verify.inequalities.algebra.polynomials import expanded, factorise
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.algebra.special import Gamma, Special
from sgdbounds_verify.inequalities.algebra.values import Opaque
from sgdbounds_verify.inequalities.budget import Intractable

Direction = Callable[[sympy.Expr, bool], int]
"""The proved sign of an expression, strict or not; 0 if none is."""

_EXP, _POW = sympy.exp(sympy.Dummy()), sympy.Dummy() ** 2


class Normaliser:
    """Rewrites expressions in a normal form, by the identities that hold in a region."""

    def __init__(self, region: Region, direction: Direction) -> None:
        self.region, self.direction = region, direction
        self._done: dict[sympy.Expr, sympy.Expr] = {}

    def __call__(self, node: sympy.Expr) -> sympy.Expr:
        if not node.args or isinstance(node, Opaque | Fold) or not isinstance(node, sympy.Expr):
            return node
        if node not in self._done:
            self._done[node] = node
            with suppress(Intractable):
                chosen = self._branch(node)
                self._done[node] = self._rewrite(node) if chosen == node else self(chosen)
        return self._done[node]

    def _branch(self, node: sympy.Expr) -> sympy.Expr:
        """The branch of a `When` that is taken throughout the region, or else the node."""
        if not isinstance(node, When):
            return node
        test = self(node.args[0])
        if self.direction(test, True) > 0:
            return node.args[1]
        return node.args[2] if self.direction(-test, False) > 0 else node

    def _rewrite(self, node: sympy.Expr) -> sympy.Expr:
        node = rebuild(node, map(self, node.args))
        if isinstance(node, sympy.log):
            return self._log(node.args[0])
        if isinstance(node, sympy.exp):
            return _exp(node.exp)
        if node.is_Pow and not node.exp.is_Integer:
            return self._power(*node.args)
        if isinstance(node, sympy.cosh | sympy.sinh | sympy.tanh):
            up, down = _exp(node.args[0]), _exp(-node.args[0])
            cosh, sinh = (up + down) / 2, (up - down) / 2
            return {sympy.cosh: cosh, sympy.sinh: sinh, sympy.tanh: (up - down) / (up + down)}[node.func]
        if isinstance(node, Abs):
            return self._abs(node.args[0])
        if isinstance(node, Max):
            return self._max(list(dict.fromkeys(node.args)))
        if isinstance(node, floor):
            return self._floor(node.args[0])
        if isinstance(node, Gamma):
            return self._gamma(expanded(node.args[0]))
        if isinstance(node, Special | sympy.sin | sympy.cos | sympy.atan | sympy.erf):
            return node.func(*map(expanded, node.args))
        return node

    def _floor(self, x: sympy.Expr) -> sympy.Expr:
        if is_whole(x, lambda y: y.is_Symbol and self.region.ranges.get(y, Extent()).integer):
            return x
        low = float(self.region.bounds(x).low)
        whole = sympy.Integer(math.floor(low) if abs(low) < 1e9 else 0)
        constant = self.direction(x - whole, False) > 0 > self.direction(x - whole - 1, True)
        return whole if constant else floor(x)

    def _gamma(self, x: sympy.Expr) -> sympy.Expr:
        shift = x.as_coeff_Add()[0]
        if 1 <= shift <= 8 and self.direction(x - 1, True) > 0:
            return (x - 1) * self._gamma(x - 1)
        return Gamma(x)

    def _abs(self, x: sympy.Expr) -> sympy.Expr:
        if sign := self.direction(x, False):
            return sign * x
        coefficient, powers = factorise(x)
        sizes = ((f if n % 2 == 0 else self.direction(f, False) * f or Abs(f)) ** n for f, n in powers)
        return sympy.Mul(abs(coefficient), *sizes)

    def _max(self, pieces: list[sympy.Expr]) -> sympy.Expr:
        for piece in list(pieces) if len(pieces) <= 4 else ():
            if any(other != piece and self.direction(other - piece, False) > 0 for other in pieces):
                pieces.remove(piece)
        return Max(*pieces)

    def _signed(
        self, x: sympy.Expr, strict: bool
    ) -> tuple[sympy.Rational, list[tuple[sympy.Expr, int]], sympy.Expr]:
        """x as a positive number, times powers of factors that are not negative, times the rest."""
        coefficient, powers = factorise(x)
        if coefficient == 0:
            raise Intractable
        known, rest = [], sympy.sign(coefficient)
        for factor, n in powers:
            if sign := self.direction(factor, strict and n > 0):
                known.append((sign * factor, n))
                rest *= sign ** abs(n)
            elif n % 2 == 0 and not strict:
                known.append((Abs(factor), n))
            else:
                rest *= factor**n
        return abs(coefficient), known, rest

    def _log(self, x: sympy.Expr) -> sympy.Expr:
        coefficient, known, rest = self._signed(x, strict=False)  # No factor of a positive number is zero.
        if rest == -1:
            raise Intractable
        small = max(coefficient.p, coefficient.q) < 10**9
        known += sympy.factorrat(coefficient).items() if small else [(coefficient, 1)]
        return sympy.Add(sympy.log(rest), *(n * _log_of_factor(self, sympy.sympify(f)) for f, n in known))

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        if not exponent.is_Rational:
            positive = self.direction(base, True) > 0
            return _exp(exponent * self._log(base)) if positive else rebuild(_POW, [expanded(base), exponent])
        coefficient, known, rest = self._signed(base, strict=False)
        if rest != 1:  # The rest may be negative where another factor is zero.
            coefficient, known, rest = self._signed(base, strict=True)
        if rest == -1:
            raise Intractable
        powers = [(coefficient, 1), (expanded(rest), 1), *known]
        return sympy.Mul(*(_root_of_factor(factor, n * exponent) for factor, n in powers))


def _log_of_factor(normal: Normaliser, factor: sympy.Expr) -> sympy.Expr:
    if isinstance(factor, sympy.exp):
        return factor.exp
    if factor.is_Pow and not factor.exp.is_Integer and factor.exp.is_Rational:
        return factor.exp * normal(sympy.log(factor.base))
    return sympy.log(factor)


def _root_of_factor(factor: sympy.Expr, exponent: sympy.Rational) -> sympy.Expr:
    if isinstance(factor, sympy.exp):
        return _exp(factor.exp * exponent)
    if factor.is_Pow and not factor.exp.is_Integer and factor.exp.is_Rational:
        return rebuild(_POW, [factor.base, factor.exp * exponent])
    return rebuild(_POW, [factor, exponent])


def _exp(x: sympy.Expr) -> sympy.Expr:
    return sympy.Mul(*(rebuild(_EXP, [term]) for term in sympy.Add.make_args(expanded(x))))


def without_cosine_squares(expression: sympy.Expr) -> sympy.Expr:
    def rule(node: sympy.Expr) -> sympy.Expr | None:
        if node.is_Pow and isinstance(node.base, sympy.cos) and node.exp.is_Integer and node.exp > 1:
            square = 1 - sympy.sin(*node.base.args) ** 2
            return node.base ** (node.exp % 2) * square ** (node.exp // 2)
        return None

    return transform(expression, rule)
