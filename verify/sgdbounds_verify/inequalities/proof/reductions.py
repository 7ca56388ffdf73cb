"""Ways to settle a statement in every dimension by finitely many instances."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import S

from sgdbounds_bounds.formulas.expressions import (
    Reduction,
    Vector,
    VectorSum,
    is_vector,
)
from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    ZERO,
    Each,
    Element,
    Fold,
    SignCondition,
    compared,
    parts,
    variables,
)
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.region import Span
from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.language.proposition import Proposition
from sgdbounds_verify.inequalities.probability.distributions import LAWS, StandardNormal
from sgdbounds_verify.inequalities.proof.sized import SizedInequality, instantiate

_SIGNS = {"<": ">", "<=": ">="}


def without_normal_vectors(statement: Proposition) -> Proposition:
    """A normal vector that is seen only through its sum or its length becomes one normal or chi-square."""
    for z in statement.vectors:
        law, n = statement.domain.laws.get(z, S.Zero), statement.domain.lengths[z]
        for w in parts(law, StandardNormal):
            mean, deviation = coefficients(law, w)
            one = sympy.Symbol(f"{z} reduced")
            options = {VectorSum(z): n * mean + deviation * sympy.sqrt(n) * w}
            if mean == 0:
                options[VectorSum(z**2)] = deviation**2 * LAWS["ChiSquare"](n).value
            for total, value in options.items():
                reduced = statement.mapped({total: one})
                if z not in reduced.vectors:
                    laws = {x: law for x, law in statement.domain.laws.items() if x != z} | {one: value}
                    return without_normal_vectors(replace(reduced, domain=replace(reduced.domain, laws=laws)))
    return statement


def reductions(statement: Proposition, budget: Budget) -> Iterator[tuple[str, list[SizedInequality]]]:
    """Named lists of instances, any one of which implies the statement."""
    spaces = {statement.domain.lengths[vector] for vector in statement.vectors}
    if len(spaces) == 1 and not (statement.is_random or parts(statement.whole, Element, Fold, Each)):
        yield from _by_rotation(statement, budget)
        yield from _by_terms(statement, budget)


def _degree(node: sympy.Expr) -> int | None:
    """The degree in the open vectors, if the node is a homogeneous polynomial in them."""
    if not is_vector(node) or isinstance(node, Vector):
        return int(isinstance(node, Vector))
    degrees = [_degree(argument) for argument in node.args]
    known = [degree for degree in degrees if degree is not None]
    if known != degrees:
        return None
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        return known[0] * int(node.exp)
    return sum(known) if node.is_Mul else known[0] if node.is_Add and len(set(known)) == 1 else None


def _by_rotation(statement: Proposition, budget: Budget) -> Iterator[tuple[str, list[SizedInequality]]]:
    """Only inner products matter, so m vectors can be turned into the rows of a triangular matrix."""
    vectors = statement.vectors
    products = all(
        isinstance(r, VectorSum) and _degree(r.args[0]) == 2 for r in parts(statement.whole, Reduction)
    )
    if not products or is_vector(statement.whole) or len(vectors) > 6:
        return
    rows = {
        vector: [sympy.Symbol(f"{vector}[{j}]") if j <= i else S.Zero for j in range(len(vectors))]
        for i, vector in enumerate(vectors)
    }
    instance = instantiate(statement, {}, budget, rows)
    ranges = instance.ranges | {x: Span() for row in rows.values() for x in variables(*row)}
    diagonal = [SignCondition(row[i], NONNEGATIVE) for i, row in enumerate(rows.values())]
    yield "rotation", [replace(instance, ranges=ranges, conditions=(*diagonal, *instance.conditions))]


def linear_in(expression: sympy.Expr, totals: tuple[sympy.Expr, ...]) -> dict[sympy.Expr, sympy.Expr] | None:
    """The coefficient of each total and, under 1, the rest; None unless it is linear in them."""
    found = {}
    for total in totals:
        line = coefficients(expression, total)
        if not 0 < len(line) <= 2:
            return None
        expression, found[total] = (*line, S.Zero)[:2]
    found[S.One] = expression
    return None if parts(sympy.Tuple(*found.values()), Reduction, Fold) else found


def _by_terms(statement: Proposition, budget: Budget) -> Iterator[tuple[str, list[SizedInequality]]]:
    """A sum is not negative if no term is, perhaps after adding a sum that the domain makes zero."""
    gap, signs = compared(statement.left, statement.sign, statement.right)
    conditions, n = statement.domain.conditions, statement.domain.lengths[statement.vectors[0]]
    zeros = [e for e, allowed in conditions if allowed == ZERO and parts(e, Reduction)]
    scalar = [condition for condition in conditions if not parts(condition.expression, Reduction)]
    if any(parts(e, Reduction) for e, _ in statement.guards):
        return
    shifts = [S.Zero, *zeros, *(-e for e in zeros), *(a - b for a in zeros for b in zeros if a != b)]
    for shift in shifts[:9]:
        line = linear_in(gap + shift, parts(gap + shift, VectorSum))
        if line is None:
            continue
        term = line.pop(S.One) / n + sympy.Add(*(c * total.args[0] for total, c in line.items()))
        if not parts(term, Reduction):
            sign = "=" if signs == ZERO else _SIGNS.get(statement.sign, statement.sign)
            one = Proposition(
                term, sign, S.Zero, statement.guards, replace(statement.domain, conditions=scalar)
            )
            plain = {vector: sympy.Symbol(f"{vector}[k]") for vector in statement.vectors}
            yield "term-by-term comparison", [instantiate(one.mapped(plain), {}, budget)]
