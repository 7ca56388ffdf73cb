"""Closed forms of expectations, for sums of products of powers and exponentials of independent draws."""

from collections import defaultdict
from functools import reduce

import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, Abs, parts, rebuild
from sgdbounds_verify.inequalities.algebra.region import Region
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.probability.distributions import Continuous, Draw, Moment, Monomial

_MAX_TERMS = 600
_MAX_POWER = 64

Terms = dict[sympy.Expr, sympy.Expr]
"""A sum, as the coefficient of each product of random factors."""


def draws(expression: sympy.Expr) -> tuple[Draw, ...]:
    return parts(expression, Draw)


def multiply_out(node: sympy.Expr) -> Terms:
    """Multiply out whatever is random."""
    if not draws(node):
        return {S.One: node}
    if node.is_Add:
        return _collect([pair for argument in node.args for pair in multiply_out(argument).items()])
    if node.is_Mul:
        return reduce(_product, map(multiply_out, node.args))
    if isinstance(node, sympy.exp):
        factors = {r: rebuild(node, [c * r]) for r, c in multiply_out(node.exp).items()}
        constant = factors.pop(S.One, S.One)
        return {sympy.Mul(*factors.values()): constant}
    if isinstance(node, sympy.cosh | sympy.sinh):
        sign = 1 if isinstance(node, sympy.cosh) else -1
        return multiply_out((sympy.exp(node.args[0]) + sign * sympy.exp(-node.args[0])) / 2)
    if isinstance(node, Abs) and len(inner := multiply_out(node.args[0])) == 1:
        ((random, coefficient),) = inner.items()
        return {sympy.Mul(*map(_magnitude, sympy.Mul.make_args(random))): Abs(coefficient)}
    return _power(node) if node.is_Pow and not draws(node.exp) else {node: S.One}


def _magnitude(factor: sympy.Expr) -> sympy.Expr:
    base, exponent = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
    return factor if Region().signs(factor) <= NONNEGATIVE else Abs(base) ** exponent


def _power(node: sympy.Expr) -> Terms:
    if isinstance(node.base, sympy.exp):
        return multiply_out(rebuild(node.base, [node.base.exp * node.exp]))
    inner = multiply_out(node.base)
    if len(inner) == 1:
        ((random, coefficient),) = inner.items()
        if node.exp.is_Integer or Region().signs(random) <= NONNEGATIVE:
            return {rebuild(node, [random, node.exp]): rebuild(node, [coefficient, node.exp])}
    elif node.exp.is_Integer and 0 < node.exp <= _MAX_POWER:
        return reduce(_product, [inner] * int(node.exp))
    return {node: S.One}


def _product(a: Terms, b: Terms) -> Terms:
    if len(a) * len(b) > 4 * _MAX_TERMS:
        raise Intractable
    return _collect([(r * s, c * d) for r, c in a.items() for s, d in b.items()])


def _collect(pairs: list[tuple[sympy.Expr, sympy.Expr]]) -> Terms:
    grouped = defaultdict(list)
    for random, coefficient in pairs:
        multiple, rest = random.as_independent(Draw, as_Add=False)
        grouped[rest].append(multiple * coefficient)
    if len(grouped) > _MAX_TERMS:
        raise Intractable
    return {random: sympy.Add(*coefficients) for random, coefficients in grouped.items()}


def independent_factors(product: sympy.Expr) -> list[sympy.Expr]:
    """The product, regrouped into factors that share no draw."""
    groups: list[sympy.Expr] = []
    for factor in sympy.Mul.make_args(product):
        linked = [group for group in groups if set(draws(group)) & set(draws(factor))]
        groups = [group for group in groups if group not in linked] + [sympy.Mul(factor, *linked)]
    return groups


def moment(product: sympy.Expr) -> Moment | None:
    """The mean of a product of factors in one continuous draw; None if no closed form is known."""
    w, *others = draws(product)
    if others or not isinstance(w, Continuous):
        return None
    k, p = 0, S.Zero
    exponents: Terms = defaultdict(lambda: S.Zero)
    for factor in sympy.Mul.make_args(product):
        if isinstance(factor, sympy.exp):
            for random, coefficient in multiply_out(factor.exp).items():
                exponents[random] += coefficient
        elif (power := _as_power(factor, w)) is None:
            return None
        else:
            k, p = k + power.k, p + power.p
    a, b = exponents.pop(w, S.Zero), exponents.pop(w**2, S.Zero)
    if exponents:
        return Moment(S.Zero, (S.Zero,)) if _explodes(exponents, w) else None
    return w.moment(Monomial(k, p, a, b))


def _as_power(factor: sympy.Expr, w: Continuous) -> Monomial | None:
    if factor in (w, Abs(w)):
        return Monomial(k=1) if factor == w else Monomial(p=S.One)
    if not factor.is_Pow or draws(factor.exp) or (base := _as_power(factor.base, w)) is None:
        return None
    degree, signed = (base.k + base.p) * factor.exp, base.k % 2 and w.support.low < 0
    if signed and not factor.exp.is_Integer:
        return None
    odd = int(factor.exp) % 2 if signed else 0
    plain = degree.is_Integer and 0 <= degree <= _MAX_POWER and degree % 2 == odd
    return Monomial(k=int(degree)) if plain else Monomial(odd, degree - odd)


def _explodes(exponents: Terms, w: Continuous) -> bool:
    """Whether an exponent that is a polynomial of degree 3 or more grows without bound on the support."""
    if w.support.high.is_finite or not all(r.is_Pow and r.base == w and r.exp.is_Integer for r in exponents):
        return False
    leading = max(exponents, key=lambda random: random.exp)
    coefficient = exponents[leading]
    if leading.exp < 3 or not coefficient.is_Rational:
        return False
    return bool(coefficient > 0 or (coefficient < 0 and leading.exp % 2 and w.support.low < 0))
