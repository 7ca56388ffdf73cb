"""Induction on the number of terms of a sum."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    ZERO,
    Each,
    Fold,
    SignCondition,
    Summation,
    compared,
    parts,
    substitute,
    variables,
)
from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.language.proposition import Proposition
from sgdbounds_verify.inequalities.proof.reductions import linear_in
from sgdbounds_verify.inequalities.proof.sized import SizedInequality, instantiate


def by_induction(statement: Proposition, budget: Budget) -> Iterator[tuple[str, list[SizedInequality]]]:
    """For sums up to n + c whose terms do not mention n: the first n, and the step from n to n + 1."""
    if len(statement.sizes) != 1 or statement.vectors or statement.is_random:
        return
    (n,), region = statement.sizes, statement.region()
    gap, signs = compared(statement.left, statement.sign, statement.right)
    totals, start = parts(gap, Summation), region.ranges[n].low
    line = linear_in(gap, totals)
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
    guards, conditions = [], [*others, SignCondition(n - start, NONNEGATIVE)]
    integers = set(statement.domain.integers)
    for i, (e, allowed) in enumerate(statement.guards):
        if isinstance(e, Each):
            k = sympy.Symbol(f"index {i}")
            integers.add(k)
            conditions.append(SignCondition(k - e.args[2], NONNEGATIVE))
            e = substitute(e.args[0], {e.args[1]: k})
        guards.append(SignCondition(e, allowed))
    domain = replace(statement.domain, conditions=conditions, integers=integers)
    later = Proposition(step, "=" if signs == ZERO else ">=", S.Zero, tuple(guards), domain)
    if not later.sizes and not region.constrained(n):
        first = replace(statement, domain=replace(statement.domain, conditions=others))
        yield "induction", [instantiate(first, {n: start}, budget), instantiate(later, {}, budget)]
