"""How Corollary 7 follows from Theorem 4, and the best step and the rates that follow from it."""

from dataclasses import replace

import sympy
from sympy import Rational, log, oo, sqrt

from sgdbounds_bounds.claims.claim import OURS, Case, Claim, Kind, at_most, equal, only
from sgdbounds_bounds.claims.symbols import N, epsilon, window_step
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import theorems
from sgdbounds_bounds.papers.projected_sgd.constants import A2, c2, c4, w
from sgdbounds_bounds.papers.projected_sgd.recording import printed, repeated

THEOREM_MEAN, THEOREM_TAIL, COROLLARY_MEAN, COROLLARY_TAIL = theorems.CLAIMS


def at_own_radius(claim: Claim) -> list[Case]:
    """The cases that leave the radius to the proof, which come first in each pair."""
    return list(claim.form().cases[::2])


def _follows(theorem: Case, corollary: Case) -> Case:
    return Case(
        at_most(theorem.bound, corollary.bound), corollary.facts, corollary.conditions, corollary.label
    )


_THEOREM, _COROLLARY = at_own_radius(THEOREM_TAIL)[0], at_own_radius(COROLLARY_TAIL)[0]
_WINDOW_RADIUS = _THEOREM.quantity.args[0].definition.args[0]
_MEAN = at_own_radius(COROLLARY_MEAN)[1]
_STEP = Observable("best_step", r"\alpha^*")
_COUNT = Observable("least_count", "N^*")


def _rate(label: str, bound: sympy.Expr, power: Rational, order: sympy.Expr, factor: sympy.Expr) -> Case:
    """The bound over its order tends to `factor`, when the step is N to minus this power."""
    along = bound.xreplace({theorems.alpha: N**-power})
    return Case(equal(sympy.Limit(along / order, N, oo), factor), label=label)


def _tail_rate(case: Case, multiple: int) -> Case:
    order = N ** Rational(-1, 5) * sqrt(log(N))
    return _rate("tail rate", case.bound, Rational(4, 5), order, multiple * w * sqrt(c4 / 5))


_NOISE_RADII = at_most(
    (_WINDOW_RADIUS - c2 * sqrt(window_step)) ** 2,
    (_COROLLARY.radius - c2 * theorems.alpha ** Rational(1, 4)) ** 2,
)

CLAIMS = (
    printed(
        "cor7.follows",
        "Theorem 4's mean bound is at most Corollary 7's",
        Kind.IDENTITY,
        *map(_follows, at_own_radius(THEOREM_MEAN), at_own_radius(COROLLARY_MEAN)),
    ),
    printed(
        "cor7.rate",
        "The rates N^(-1/3) and N^(-1/5)",
        Kind.IDENTITY,
        _rate("mean", _MEAN.bound, Rational(2, 3), N ** Rational(-1, 3), A2.c8 + A2.c9),
        _rate("radius", _MEAN.radius, Rational(2, 3), N ** Rational(-1, 3), A2.c1 + c2),
        _tail_rate(COROLLARY_TAIL.form(as_printed=True).cases[0], 3),
        note="The step is N^(-2/3) for the mean and its radius, and N^(-4/5) for the tail.",
    ),
    Claim(
        "psgd.cor7.repair",
        "The repaired (8) follows from Theorem 4, and keeps the paper's rate",
        OURS,
        Kind.IDENTITY,
        only(
            "sharper",
            replace(_follows(_THEOREM, _COROLLARY), label="bound"),
            Case(_NOISE_RADII, _COROLLARY.facts, _COROLLARY.conditions, "radius"),
            _tail_rate(_COROLLARY, 2),
        ),
        note="The radii are compared without their c2 terms, whose order is plain.",
    ),
    Claim(
        "psgd.cor7.step",
        "The step at which Corollary 7's mean bound needs the fewest iterations",
        OURS,
        Kind.IDENTITY,
        only(
            "sharper",
            Case(equal(_STEP, 4 * epsilon**2 / (9 * A2.c8**2)), label="step"),
            Case(equal(_COUNT, 27 * A2.c8**2 * A2.c9 / (4 * epsilon**3)), label="count"),
        ),
        note="Where this step is above 1/2, the best one allowed is 1/2.",
    ),
    repeated(7, COROLLARY_MEAN, Kind.EXPECTATION),
    repeated(8, COROLLARY_TAIL, Kind.TAIL),
)
