"""The gap at the last iterate of Euclidean steps, on any convex set."""

import sympy
from sympy import exp

from sgdbounds_bounds.claims.claim import Case, Condition, Tunable, accuracy_bound, equal, mean_bound
from sgdbounds_bounds.claims.facts import EUCLIDEAN, L2_NORM
from sgdbounds_bounds.claims.measure import LAST_GAP
from sgdbounds_bounds.claims.symbols import A, N, R_y, alpha_max, excess, mu, nu, sigma_R, step, total
from sgdbounds_bounds.formulas.expressions import Remaining, named
from sgdbounds_bounds.papers.general import beta
from sgdbounds_bounds.papers.general.convex import FACTS, LIPSCHITZ, SMOOTH, ObjectiveKind, deviation
from sgdbounds_bounds.papers.recording import below, ours

_EUCLIDEAN = Condition(equal(sigma_R, 1), "the steps must be Euclidean")
_STRONGLY_CONVEX = Condition(below(0, mu), "the objective must be strongly convex")
# The best beta is about the size of the last steps. Past either end of this range it hardly matters.
_BETA = Tunable(beta, A / (10**9 * N), 1000 * (A + 1))


def _case(objective: ObjectiveKind, strongly: bool, tail: bool) -> Case:
    # Any smaller mu is valid. The mean needs mu·alpha_max <= 1, and the tail divides by what is left.
    most = sympy.Rational(9, 10) if tail else 1
    m = named("m", sympy.Min(mu, most / alpha_max, evaluate=False)) if strongly else sympy.S.Zero
    whole = named("Lambda", (exp(m * A) - 1) / m, r"\Lambda") if strongly else A
    if objective is LIPSCHITZ:
        weight, start, added = step**2 / (2 * Remaining(m) + beta), R_y / (2 * whole + beta), beta * nu**2 / 2
    else:
        weight, start, added = step**2 / (step + Remaining(m)), R_y / whole, sympy.S.Zero
    W, W2 = named("W", total(weight)), named("W2", total(weight**2), "W_2")
    B = named("B", excess + start + objective.kappa * objective.V * W / 2)
    spread = deviation(objective, B, W / (1 - m * alpha_max), W2)
    return Case(
        accuracy_bound(LAST_GAP, B + added + spread) if tail else mean_bound(LAST_GAP, B.definition + added),
        (*FACTS, L2_NORM, EUCLIDEAN),
        (_EUCLIDEAN, *[_STRONGLY_CONVEX] * strongly, *objective.conditions),
        objective.label + ", strongly convex" * strongly,
        tunables=(_BETA,) if objective is LIPSCHITZ else (),
    )


# The planner tunes the first case that applies, so those that tend to win come first.
_KINDS = [(objective, strongly) for objective in (SMOOTH, LIPSCHITZ) for strongly in (True, False)]

CLAIMS = (
    ours("smd.last.mean", "Mean of the gap at the last iterate").states(
        *(_case(*kind, tail=False) for kind in _KINDS), short="Last-iterate mean bound"
    ),
    ours("smd.last.tail", "Tail of the gap at the last iterate").states(
        *(_case(*kind, tail=True) for kind in _KINDS), short="Last-iterate tail bound"
    ),
)
