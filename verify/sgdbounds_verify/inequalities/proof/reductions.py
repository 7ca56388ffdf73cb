"""Ways to settle a statement in every dimension, or for every number of terms, by finitely many instances."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import S

from sgdbounds_bounds.formulas.expressions import (
    Expectation,
    Probability,
    Reduction,
    Vector,
    VectorSum,
    is_vector,
)
from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    ZERO,
    Condition,
    Each,
    Element,
    Fold,
    Total,
    compared,
    parts,
    substitute,
    variables,
)
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.region import Range
from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.instances import Instance, instantiate
from sgdbounds_verify.inequalities.language.statement import Statement
from sgdbounds_verify.inequalities.probability.distributions import LAWS, StandardNormal

_SIGNS = {"<": ">", "<=": ">="}


def without_normal_vectors(statement: Statement) -> Statement:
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


def reductions(statement: Statement, budget: Budget) -> Iterator[tuple[str, list[Instance]]]:
    """Named lists of instances, any one of which implies the statement."""
    random = statement.domain.laws or parts(statement.whole, Expectation, Probability)
    if random or parts(statement.whole, Element):
        return
    if not statement.vectors:
        yield from _by_induction(statement, budget)
    elif len({statement.domain.lengths[v] for v in statement.vectors}) == 1 and not parts(
        statement.whole, Fold, Each
    ):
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


def _by_rotation(statement: Statement, budget: Budget) -> Iterator[tuple[str, list[Instance]]]:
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
    ranges = instance.ranges | {x: Range() for row in rows.values() for x in variables(*row)}
    diagonal = [Condition(row[i], NONNEGATIVE) for i, row in enumerate(rows.values())]
    yield "rotation", [replace(instance, ranges=ranges, conditions=(*diagonal, *instance.conditions))]


def _linear(expression: sympy.Expr, totals: tuple[sympy.Expr, ...]) -> dict[sympy.Expr, sympy.Expr] | None:
    """The coefficient of each total and, under 1, the rest; None unless it is linear in them."""
    found = {}
    for total in totals:
        line = coefficients(expression, total)
        if not 0 < len(line) <= 2:
            return None
        expression, found[total] = (*line, S.Zero)[:2]
    found[S.One] = expression
    return None if parts(sympy.Tuple(*found.values()), Reduction, Fold) else found


def _by_terms(statement: Statement, budget: Budget) -> Iterator[tuple[str, list[Instance]]]:
    """A sum is not negative if no term is, perhaps after adding a sum that the domain makes zero."""
    gap, signs = compared(statement.left, statement.sign, statement.right)
    conditions, n = statement.domain.conditions, statement.domain.lengths[statement.vectors[0]]
    zeros = [e for e, allowed in conditions if allowed == ZERO and parts(e, Reduction)]
    scalar = [condition for condition in conditions if not parts(condition.expression, Reduction)]
    if any(parts(e, Reduction) for e, _ in statement.guards):
        return
    shifts = [S.Zero, *zeros, *(-e for e in zeros), *(a - b for a in zeros for b in zeros if a != b)]
    for shift in shifts[:9]:
        line = _linear(gap + shift, parts(gap + shift, VectorSum))
        if line is None:
            continue
        term = line.pop(S.One) / n + sympy.Add(*(c * total.args[0] for total, c in line.items()))
        if not parts(term, Reduction):
            sign = "=" if signs == ZERO else _SIGNS.get(statement.sign, statement.sign)
            one = Statement(
                term, sign, S.Zero, statement.guards, replace(statement.domain, conditions=scalar)
            )
            plain = {vector: sympy.Symbol(f"{vector}[k]") for vector in statement.vectors}
            yield "term-by-term comparison", [instantiate(one.mapped(plain), {}, budget)]


def _by_induction(statement: Statement, budget: Budget) -> Iterator[tuple[str, list[Instance]]]:
    """For sums up to n + c whose terms do not mention n: the first n, and the step from n to n + 1."""
    if len(statement.sizes) != 1:
        return
    (n,), region = statement.sizes, statement.region()
    gap, signs = compared(statement.left, statement.sign, statement.right)
    totals, start = parts(gap, Total), region.ranges[n].low
    line = _linear(gap, totals)
    ranged = [*totals, *parts(statement.whole, Each)]
    simple = all(
        fold.args[2].is_Integer and (fold.args[3] - n).is_Integer and not parts(fold.args[0], Fold, Each)
        for fold in ranged
    )
    if (
        line is None
        or not (totals and simple and start.is_finite)
        or any(n in variables(total.args[0]) for total in totals)
    ):
        return
    if any(total.args[3].subs(n, start) + 1 < total.args[2] for total in totals):
        return
    scale = region.direction(line[totals[0]]) * line[totals[0]] if n in variables(line[totals[0]]) else S.One
    if scale == 0 or any(n in variables(line[total] / scale) for total in totals):
        return
    rest = line[S.One] / scale
    added = (line[t] / scale * substitute(t.args[0], {t.args[1]: t.args[3] + 1}) for t in totals)
    step = substitute(rest, {n: n + 1}) - rest + sympy.Add(*added)
    # The step is needed at every n from the first on, whatever else the domain says about n.
    others = [c for c in statement.domain.conditions if n not in variables(c.expression)]
    guards, conditions = [], [*others, Condition(n - start, NONNEGATIVE)]
    integers = set(statement.domain.integers)
    for i, (e, allowed) in enumerate(statement.guards):
        if isinstance(e, Each):
            k = sympy.Symbol(f"index {i}")
            integers.add(k)
            conditions.append(Condition(k - e.args[2], NONNEGATIVE))
            e = substitute(e.args[0], {e.args[1]: k})
        guards.append(Condition(e, allowed))
    domain = replace(statement.domain, conditions=conditions, integers=integers)
    later = Statement(step, "=" if signs == ZERO else ">=", S.Zero, tuple(guards), domain)
    if not later.sizes and not region.constrained(n):
        first = replace(statement, domain=replace(statement.domain, conditions=others))
        yield "induction", [instantiate(first, {n: start}, budget), instantiate(later, {}, budget)]
