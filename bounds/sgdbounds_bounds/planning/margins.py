"""The inequalities that must hold for a claim to give a target, and the terms that a bound is made of."""

from dataclasses import dataclass
from functools import lru_cache

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Shape
from sgdbounds_bounds.formulas.expressions import Named, has
from sgdbounds_bounds.schedules.binding import varies
from sgdbounds_bounds.schedules.closed_forms import multiplied_out
from sgdbounds_bounds.schedules.kinks import rebuilt


@dataclass(frozen=True)
class Margin:
    """An inequality that must hold. The `goal` is that the bound meets the target; the rest are conditions."""

    left: sympy.Expr
    right: sympy.Expr
    words: str
    strict: bool = False
    goal: bool = False

    def has(self, *symbols: sympy.Symbol) -> bool:
        return has(self.left, *symbols) or has(self.right, *symbols)

    @property
    def on_target(self) -> bool:
        """Whether it involves the accuracy or the confidence, unlike a limit on the step or on a parameter."""
        return self.goal or (self.has(s.epsilon, s.delta) and not self.has(s.radius))


def conditions(case: Case) -> tuple[Margin, ...]:
    found = []
    for condition in case.conditions:
        relation, words = condition.relation, condition.words
        if isinstance(relation, sympy.Eq):
            found += [Margin(relation.lhs, relation.rhs, words), Margin(relation.rhs, relation.lhs, words)]
        else:
            found.append(Margin(relation.lts, relation.gts, words, relation.rel_op in ("<", ">")))
    return tuple(found)


def requirements(case: Case, *, markov: bool = False) -> tuple[Margin, ...]:
    """What must hold for the case to give the target. With `markov`, a mean must be at most epsilon·delta."""
    if case.shape is Shape.CONDITIONS:
        return conditions(case)
    if case.shape is Shape.PROBABILITY:
        target, words = s.delta, "the bound on the failure probability"
    else:
        target, words = s.epsilon * s.delta if markov and case.shape is Shape.MEAN else s.epsilon, "the bound"
    return (Margin(case.bound, target, words, goal=True), *conditions(case))


@lru_cache(maxsize=1024)
def terms(expression: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """Terms that add up to the expression. Sums that move with N are multiplied out, abbreviated or not."""
    found: list[sympy.Expr] = []
    for term in multiplied_out(expression, varies):
        factors = sympy.Mul.make_args(term)
        sums = {
            f: f.definition for f in factors if isinstance(f, Named) and f.definition.is_Add and varies(f)
        }
        found += terms(sympy.Mul(*(sums.get(f, f) for f in factors))) if sums else [term]
    return tuple(found)


@lru_cache(maxsize=4096)
def written_out(expression: sympy.Expr) -> sympy.Expr:
    """The expression without the abbreviations that hold N or auto, so that these can cancel."""
    if not (varies(expression) or expression.has(s.auto)):
        return expression
    if isinstance(expression, Named):
        return written_out(expression.definition)
    return rebuilt(expression, {part: written_out(part) for part in expression.args})
