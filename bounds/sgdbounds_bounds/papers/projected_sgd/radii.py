"""Two ways to turn a bound at a radius that the proof chooses into one at the user's radius."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from sgdbounds_bounds.claims.claim import Case, Condition, accuracy_bound, at_most, mean_bound
from sgdbounds_bounds.claims.facts import FREE_RADIUS
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import A, radius, u, window_time
from sgdbounds_bounds.formulas.expressions import WindowSum
from sgdbounds_bounds.papers.projected_sgd.observables import deviation


def at_random_radius(bound: sympy.Expr, mean_radius: sympy.Expr) -> Case:
    """A mean bound at the random radius b_k, whose mean is at most `mean_radius`."""
    return Case(mean_bound(Goldstein(deviation), bound), radius=mean_radius)


def mean_cases(case: Case, typical_radius: sympy.Expr) -> Iterator[Case]:
    """The case at its random radius, and at a fixed one.

    b_k passes R with probability at most E b_k / R (Markov), and the measure is then at most u².
    `typical_radius` bounds the step-weighted mean of E b_k.
    """
    yield replace(case, facts=(*case.facts, FREE_RADIUS))
    statement = mean_bound(Goldstein(radius), case.bound + u**2 * typical_radius / radius)
    yield replace(case, statement=statement, radius=radius, label=_fixed(case))


def over_windows(mean_radius: sympy.Expr, length: sympy.Expr) -> sympy.Expr:
    """The step-weighted mean of a term that is constant within each window."""
    return WindowSum(window_time * mean_radius, length) / A


def at_own_radius(bound: sympy.Expr, own_radius: sympy.Expr) -> Case:
    return Case(accuracy_bound(Goldstein(own_radius), bound), radius=own_radius)


def tail_cases(case: Case) -> Iterator[Case]:
    """The case at its own radius, and at any larger one, where the measure is no larger."""
    yield replace(case, facts=(*case.facts, FREE_RADIUS))
    within = Condition(
        at_most(case.radius, radius), "the bound's own radius must be at most the one asked for"
    )
    statement = accuracy_bound(Goldstein(radius), case.bound)
    yield replace(case, statement=statement, conditions=(*case.conditions, within), label=_fixed(case))


def _fixed(case: Case) -> str:
    return f"{case.label}, at a fixed radius"
