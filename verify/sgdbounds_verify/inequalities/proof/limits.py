"""One-sided limits at the end of a range. Anything doubtful raises `Intractable`; nothing is guessed."""

import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import parts, rebuild, size
from sgdbounds_verify.inequalities.algebra.normal_form import Normaliser
from sgdbounds_verify.inequalities.algebra.polynomials import expanded
from sgdbounds_verify.inequalities.algebra.special import Tail
from sgdbounds_verify.inequalities.budget import Budget, Intractable

_INFINITE = (S.Infinity, S.NegativeInfinity)
_WAVES = (sympy.sin, sympy.cos)
SMOOTH = (sympy.exp, sympy.atan, sympy.erf, sympy.tanh, sympy.sinh, sympy.cosh, *_WAVES)
"""The functions that are smooth on the whole line."""


class Limit:
    """Limits as t falls to 0, of functions that are smooth for t in its range in the normaliser's region."""

    def __init__(self, t: sympy.Symbol, normal: Normaliser, budget: Budget) -> None:
        self.t, self.normal, self.budget = t, normal, budget

    def __call__(self, expression: sympy.Expr) -> sympy.Expr:
        self.budget.tick()
        if size(expression) > 600:
            raise Intractable
        try:
            return self._plain(expression)
        except Intractable:  # Parts that clash, as in inf - inf, may cancel once it is multiplied out.
            return self._plain(expanded(self.normal(expression)))

    def _plain(self, node: sympy.Expr) -> sympy.Expr:
        if self.t not in parts(node, sympy.Symbol):
            return node
        if node == self.t:
            return S.Zero
        if node.is_Mul:
            return self._product(node)
        if node.is_Add:
            limits = list(map(self._plain, node.args))
            if len(infinite := set(limits).intersection(_INFINITE)) == 2:
                raise Intractable
            return infinite.pop() if infinite else expanded(self.normal(sympy.Add(*limits)))
        x, *rest = node.args
        if self.t in parts(sympy.Tuple(*rest), sympy.Symbol):
            raise Intractable
        return self._function(node, self._plain(x) if node.is_Pow else self(x))

    def _function(self, node: sympy.Expr, inner: sympy.Expr) -> sympy.Expr:
        if node.is_Pow and node.exp.is_Rational:
            if inner in _INFINITE:
                return inner**node.exp if node.exp > 0 else S.Zero
            if node.exp < 0 and inner == 0:
                return self._sign(node.base) ** abs(node.exp.p) * S.Infinity
            if node.exp < 0:
                self._sign(inner)
        elif isinstance(node, sympy.log):
            if inner == 0 or inner in _INFINITE:
                return S.NegativeInfinity if inner == 0 else S.Infinity
            self._sign(inner)
        elif not isinstance(node, (*SMOOTH, Tail)) or (inner in _INFINITE and node.func in _WAVES):
            raise Intractable
        elif isinstance(node, Tail) and inner in _INFINITE:
            return S.Zero if inner > 0 else S.One
        return node.func(inner) if inner in _INFINITE else rebuild(node, [inner, *node.args[1:]])

    def _sign(self, value: sympy.Expr) -> int:
        if sign := self.normal.direction(value, True):
            return sign
        raise Intractable

    def _product(self, node: sympy.Expr) -> sympy.Expr:
        limits = {factor: self._plain(factor) for factor in node.args}
        infinite = [factor for factor, limit in limits.items() if limit in _INFINITE]
        finite = sympy.Mul(*(limit for limit in limits.values() if limit not in _INFINITE))
        if not infinite:
            return finite
        if finite != 0:
            return sympy.Mul(self._sign(finite), *(limits[factor] for factor in infinite))
        bases = {factor.as_base_exp()[0] for factor in infinite}
        vanishing = [factor for factor, limit in limits.items() if limit == 0]
        # A power of t beats any power of its logarithm, and exp(-1/t^c) beats both.
        if bases == {sympy.log(self.t)} and any(factor.as_base_exp()[0] == self.t for factor in vanishing):
            return S.Zero
        exponents = (x.exp * self.t ** (S.One / 8) for x in vanishing if isinstance(x, sympy.exp))
        if bases <= {self.t, sympy.log(self.t)} and any(self(x) == -S.Infinity for x in exponents):
            return S.Zero
        raise Intractable
