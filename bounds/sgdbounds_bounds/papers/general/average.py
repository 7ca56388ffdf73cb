"""The gap at the step-weighted average of the iterates, on any convex set."""

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition, accuracy_bound, at_most, mean_bound
from sgdbounds_bounds.claims.measure import AVERAGE_GAP
from sgdbounds_bounds.claims.symbols import A, Q, S, alpha_max, k, step
from sgdbounds_bounds.formulas.expressions import Rises, named
from sgdbounds_bounds.papers.general.convex import FACTS, LIPSCHITZ, SMOOTH, ObjectiveKind, deviation
from sgdbounds_bounds.papers.recording import below, ours

_NEVER_GROW = Condition(at_most(Rises(step), 0), "the steps must never grow")
_FIRST_GAP = step.subs(k, 1) * s.osc


def _cases(objective: ObjectiveKind, added: sympy.Expr, *conditions: Condition) -> tuple[Case, Case]:
    """The mean and the tail."""
    B = named("B", s.excess + (s.R_y + objective.kappa * objective.V * S / 2) / A)
    spread = deviation(objective, B, S / A, Q / A**2)
    hypotheses = (FACTS, (*objective.conditions, *conditions), objective.label)
    return (
        Case(mean_bound(AVERAGE_GAP, B.definition + added), *hypotheses),
        Case(accuracy_bound(AVERAGE_GAP, B + added + spread), *hypotheses),
    )


def _growing_noise() -> Case:
    kappa = SMOOTH.kappa
    h = named("h", 1 - kappa * s.L_noise * alpha_max)
    b = named("b", kappa * s.sigma_star * sqrt(2 * s.L_noise * alpha_max * S))
    C = named("C", s.excess * A + s.R_y + _FIRST_GAP + kappa * s.sigma_star**2 * S / 2)
    conditions = (
        Condition(at_most(s.kink, 0), "the gradient must have no jumps"),
        *SMOOTH.conditions,
        Condition(below(kappa * s.L_noise * alpha_max, 1), "the steps must leave h positive"),
        _NEVER_GROW,
    )
    bound = (b + sqrt(b**2 + 4 * h * C)) ** 2 / (4 * h**2 * A)
    return Case(mean_bound(AVERAGE_GAP, bound), FACTS, conditions, "smooth objective, noise that grows")


_MEANS, _TAILS = zip(
    _cases(LIPSCHITZ, sympy.S.Zero), _cases(SMOOTH, _FIRST_GAP / A, _NEVER_GROW), strict=True
)

CLAIMS = (
    ours("smd.average.mean", "Mean of the gap at the average, on any set").states(
        *_MEANS, _growing_noise(), short="Average mean bound"
    ),
    ours("smd.average.tail", "Tail of the gap at the average, on any set").states(
        *_TAILS, short="Average tail bound"
    ),
)
