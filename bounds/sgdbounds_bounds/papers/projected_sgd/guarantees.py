"""The claims that the planner uses: the printed theorems and the repair of (8), carried to the user's radius."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Rational, sqrt

from sgdbounds_bounds.claims.claim import Case, Condition, accuracy_bound, at_most, mean_bound
from sgdbounds_bounds.claims.facts import FREE_RADIUS
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import A, D, N, radius, u, window_time
from sgdbounds_bounds.formulas.expressions import WindowMax, WindowSum, named
from sgdbounds_bounds.papers.projected_sgd import theorems
from sgdbounds_bounds.papers.projected_sgd.constants import A1, ASSUMPTIONS, c2, c3, c4, c5, w
from sgdbounds_bounds.papers.projected_sgd.theorems import L, alpha
from sgdbounds_bounds.papers.recording import printed


def repaired_corollary_7_tail() -> Case:
    """(8) at the radius that Theorem 4 gives."""
    h = named("h", (sqrt(c3 * sqrt(L) + c4 * L + c5) + c2) * alpha ** Rational(1, 4))
    bound = 2 * w * h + (w * h + D * u) / (alpha * N)
    return theorems.at_constant_step(A1, accuracy_bound(Goldstein(h), bound), h)


def mean_cases(*cases: Case) -> Iterator[Case]:
    """Each bound at its random radius b_k, and this project's extension of it to a fixed radius R.

    b_k passes R with probability at most E b_k / R (Markov), and the measure is then at most u². Where each
    window has its own bound on E b_k, their step-weighted mean is what counts.
    """
    for case in cases:
        typical = case.radius
        if isinstance(typical, WindowMax):
            drift, length = typical.args
            typical = WindowSum(window_time * drift, length) / A
        statement = mean_bound(Goldstein(radius), case.bound + u**2 * typical / radius)
        label = f"{case.label}, at a fixed radius"
        yield replace(case, facts=(*case.facts, FREE_RADIUS))
        yield replace(case, statement=statement, radius=radius, label=label, ours=True)


def _tail_cases(case: Case) -> Iterator[Case]:
    """The bound at its own radius, and at any larger one, where the measure is no larger."""
    within = Condition(
        at_most(case.radius, radius), "the bound's own radius must be at most the one asked for"
    )
    statement, label = accuracy_bound(Goldstein(radius), case.bound), f"{case.label}, at a fixed radius"
    yield replace(case, facts=(*case.facts, FREE_RADIUS))
    yield replace(case, statement=statement, conditions=(*case.conditions, within), label=label)


_MARKOV = "The paper's radius b_k is random. The case at a fixed radius adds this project's Markov term."
_MEAN, _TAIL = "Mean of the Goldstein measure", "Tail of the Goldstein measure"

THEOREM_MEAN = printed("psgd.thm4.mean", f"{_MEAN}, for any steps").states(
    *mean_cases(*map(theorems.theorem_4_mean, ASSUMPTIONS)), note=_MARKOV, short="Theorem 4 (mean)"
)
THEOREM_TAIL = printed("psgd.thm4.tail", f"{_TAIL}, for any steps").states(
    *_tail_cases(theorems.theorem_4_tail()),
    note="The failure probability is split evenly over the windows, and the radius is the largest h_i.",
    short="Theorem 4 (tail)",
)
COROLLARY_MEAN = printed("psgd.cor7.mean", f"{_MEAN}, for a constant step", source="Corollary 7, (7)").states(
    *mean_cases(*map(theorems.corollary_7_mean, ASSUMPTIONS)), note=_MARKOV, short="Corollary 7 (mean)"
)
COROLLARY_TAIL = printed(
    "psgd.cor7.tail", f"{_TAIL}, for a constant step", source="Corollary 7, (8)"
).is_repaired(
    _tail_cases(theorems.corollary_7_tail()),
    _tail_cases(repaired_corollary_7_tail()),
    erratum="E4",
    short="Corollary 7 (tail)",
)

CLAIMS = (THEOREM_MEAN, THEOREM_TAIL, COROLLARY_MEAN, COROLLARY_TAIL)
