"""Sums of independent draws whose distribution is known: normal, chi-square and binomial."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from math import comb

import sympy
from sympy.core.symbol import Str

from sgdbounds_verify.inequalities.algebra.nodes import parts, size, substitute
from sgdbounds_verify.inequalities.budget import Intractable
from sgdbounds_verify.inequalities.probability.distributions import ChiSquare, Finite, StandardNormal
from sgdbounds_verify.inequalities.probability.moments import Terms, draws, multiply_out


def merged(body: sympy.Expr) -> sympy.Expr:
    """The body with one draw for each such sum whose terms occur nowhere else."""
    sums: dict[sympy.Expr, Terms] = {}
    for total in parts(body, sympy.Add):
        if len(draws(total)) > 1 and all(size(term) < 40 for term in total.args):
            with suppress(Intractable):
                sums[total] = multiply_out(total)
    for terms in sums.values():
        for members, one in _mergeable(terms):
            replaced = {total: _with_one(other, members, one) for total, other in sums.items()}
            result = substitute(
                body, {total: value for total, value in replaced.items() if value is not None}
            )
            if not set(draws(result)) & set(draws(sympy.Add(*members))):
                return merged(result)
    return body


def _mergeable(terms: Terms) -> Iterator[tuple[Terms, sympy.Expr]]:
    """Parts of a sum, each with an expression in one draw that has the same distribution."""
    groups: dict[object, Terms] = defaultdict(dict)
    for random, coefficient in terms.items():
        if isinstance(random, StandardNormal):
            groups["normal"][random] = coefficient
        elif random.is_Pow and random.exp == 2 and isinstance(random.base, StandardNormal):
            groups["square", coefficient][random] = coefficient
        elif isinstance(random, Finite) and len(random.outcomes) == 2:
            groups[random.parameters, coefficient][random] = coefficient
    return ((members, _one(members)) for members in groups.values() if len(members) > 1)


def _one(members: Terms) -> sympy.Expr:
    name = Str("+".join(str(draws(member)[0].args[0]) for member in members))
    (first, scale), n = next(iter(members.items())), len(members)
    if isinstance(first, StandardNormal):
        return sympy.sqrt(sympy.Add(*(c**2 for c in members.values()))) * StandardNormal(name)
    if isinstance(first, Finite):
        (a, p), (b, q) = first.outcomes
        table = ((j * a + (n - j) * b, comb(n, j) * p**j * q ** (n - j)) for j in range(n + 1))
        return scale * Finite(name, *(entry for row in table for entry in row))
    return scale * ChiSquare(name, n)


def _with_one(terms: Terms, members: Terms, one: sympy.Expr) -> sympy.Expr | None:
    """The sum with `one` for its members, if it holds them all with the same sign."""
    for sign in (1, -1):
        if all(terms.get(random) == sign * coefficient for random, coefficient in members.items()):
            return sign * one + sympy.Add(
                *(c * random for random, c in terms.items() if random not in members)
            )
    return None
