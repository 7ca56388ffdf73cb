"""How Corollary 7 follows from Theorem 4, and the best step and the rates that follow from it."""

import sympy
from sympy import Rational, log, sqrt

from sgdbounds_bounds.claims.claim import Case, Kind, at_most, equal
from sgdbounds_bounds.claims.symbols import N, epsilon, window_step
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import guarantees, theorems
from sgdbounds_bounds.papers.projected_sgd.constants import A2, ASSUMPTIONS, c2, c4, w
from sgdbounds_bounds.papers.recording import limit, ours, printed, repeated

_COROLLARY = guarantees.repaired_corollary_7_tail()
_MEAN = theorems.corollary_7_mean(A2)
_STEP = Observable("best_step", r"\alpha^*")
_COUNT = Observable("least_count", "N^*")


def _follows(theorem: Case, corollary: Case, label: str) -> Case:
    return Case(at_most(theorem.bound, corollary.bound), corollary.facts, corollary.conditions, label)


def _rate(label: str, bound: sympy.Expr, power: Rational, order: sympy.Expr, factor: sympy.Expr) -> Case:
    """The bound over its order tends to `factor`, when the step is N to minus this power."""
    along = bound.xreplace({theorems.alpha: N**-power})
    return Case(equal(limit(along / order), factor), label=label)


def _tail_rate(case: Case, multiple: int) -> Case:
    order = N ** Rational(-1, 5) * sqrt(log(N))
    return _rate("tail rate", case.bound, Rational(4, 5), order, multiple * w * sqrt(c4 / 5))


_NOISE_RADII = at_most(
    (theorems.EVEN_H_I - c2 * sqrt(window_step)) ** 2,
    (_COROLLARY.radius - c2 * theorems.alpha ** Rational(1, 4)) ** 2,
)

CLAIMS = (
    printed("psgd.cor7.follows", "Theorem 4's mean bound is at most Corollary 7's", Kind.IDENTITY).states(
        *(
            _follows(theorems.theorem_4_mean(each), theorems.corollary_7_mean(each), each.label)
            for each in ASSUMPTIONS
        )
    ),
    printed("psgd.cor7.rate", "The rates N^(-1/3) and N^(-1/5)", Kind.IDENTITY).states(
        _rate("mean", _MEAN.bound, Rational(2, 3), N ** Rational(-1, 3), A2.c8 + A2.c9),
        _rate("radius", _MEAN.radius, Rational(2, 3), N ** Rational(-1, 3), A2.c1 + c2),
        _tail_rate(theorems.corollary_7_tail(), 3),
        note="The step is N^(-2/3) for the mean and its radius, and N^(-4/5) for the tail.",
    ),
    ours(
        "psgd.cor7.repair",
        "The repaired (8) follows from Theorem 4, and keeps the paper's rate",
        Kind.IDENTITY,
    ).states(
        _follows(theorems.theorem_4_tail(), _COROLLARY, "bound"),
        Case(_NOISE_RADII, _COROLLARY.facts, _COROLLARY.conditions, "radius"),
        _tail_rate(_COROLLARY, 2),
        note="The radii are compared without their c2 terms, whose order is plain.",
    ),
    ours("psgd.cor7.step", "The step at which Corollary 7's mean bound needs the fewest iterations").states(
        Case(equal(_STEP, 4 * epsilon**2 / (9 * A2.c8**2)), label="step"),
        Case(equal(_COUNT, 27 * A2.c8**2 * A2.c9 / (4 * epsilon**3)), label="count"),
        note="Where this step is above 1/2, the best one allowed is 1/2.",
    ),
    repeated("psgd.eq7", guarantees.COROLLARY_MEAN, Kind.EXPECTATION),
    repeated("psgd.eq8", guarantees.COROLLARY_TAIL, Kind.TAIL),
)
