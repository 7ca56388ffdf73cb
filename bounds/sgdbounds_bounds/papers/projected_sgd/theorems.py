"""The paper's finite-time guarantees for the step-weighted mean of the squared Goldstein measure."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import Rational, log, sqrt

from sgdbounds_bounds.claims.claim import Case, Claim, Condition, Kind, at_most, only, repaired
from sgdbounds_bounds.claims.facts import CONSTANT_STEP
from sgdbounds_bounds.claims.symbols import A, D, N, alpha_max, delta, step, u, window_squares, window_step
from sgdbounds_bounds.formulas.expressions import Largest, WindowCount, WindowMax, WindowSum, named
from sgdbounds_bounds.papers.projected_sgd.constants import (
    A1,
    ASSUMPTIONS,
    NoiseAssumption,
    c2,
    c3,
    c4,
    c5,
    c7,
    w,
)
from sgdbounds_bounds.papers.projected_sgd.radii import (
    at_own_radius,
    at_random_radius,
    mean_cases,
    over_windows,
    tail_cases,
)

UNIT_TIME = sympy.S.Zero
"""The last argument of a window node that asks for the paper's partition."""

alpha = named("alpha", Largest(step), r"\alpha")


def _under(case: Case, noise: NoiseAssumption, *, constant_step: bool = False) -> Case:
    short = Condition(
        at_most(alpha if constant_step else alpha_max, Rational(1, 2)), "the step must be at most 1/2"
    )
    facts = (*noise.facts, CONSTANT_STEP) if constant_step else noise.facts
    return replace(case, facts=facts, conditions=(short,), label=noise.label)


def mean_drift(noise: NoiseAssumption) -> sympy.Expr:
    """Lemma 2's bound on E b_k, over a whole window."""
    return named("beta_i", noise.c1 * sqrt(window_squares) + c2 * sqrt(window_step), r"\beta_i")


def tail_drift(logarithm: sympy.Expr) -> sympy.Expr:
    """Lemma 2's h_i, given ln(2/δ_i)."""
    noise = c3 * sqrt(logarithm) * sqrt(window_squares) + (c4 * logarithm + c5) * window_squares
    return named("h_i", sqrt(noise) + c2 * sqrt(window_step))


def _theorem_4_mean(noise: NoiseAssumption) -> Iterator[Case]:
    windows = WindowSum(noise.c6 * sqrt(window_squares) + c7 * sqrt(window_step), UNIT_TIME)
    case = at_random_radius((windows + D * u) / A, WindowMax(mean_drift(noise), UNIT_TIME))
    return mean_cases(_under(case, noise), over_windows(mean_drift(noise), UNIT_TIME))


def _theorem_4_tail() -> Iterator[Case]:
    h = tail_drift(named("L", log(2 * WindowCount(UNIT_TIME) / delta)))
    case = at_own_radius(
        (w * WindowSum(h, UNIT_TIME) + D * u) / A, named("h_max", WindowMax(h, UNIT_TIME), r"h_{\max}")
    )
    return tail_cases(_under(case, A1))


def _corollary_7_mean(noise: NoiseAssumption) -> Iterator[Case]:
    drift = (noise.c1 + c2) * sqrt(alpha)
    case = at_random_radius(noise.c8 * sqrt(alpha) + noise.c9 / (alpha * N), drift)
    return mean_cases(_under(case, noise, constant_step=True), drift)


_L = named("L", log(2 * (2 * alpha * N + 1) / delta))
_NOISE = sqrt(c3 * sqrt(_L) + c4 * _L + c5)
_ROOT = alpha ** Rational(1, 4)
_q = named("q", w * _NOISE + w * c7)
_h = named("h", (_NOISE + c2) * _ROOT)


def _corollary_7_tail(bound: sympy.Expr, own_radius: sympy.Expr) -> Iterator[Case]:
    return tail_cases(_under(at_own_radius(bound, own_radius), A1, constant_step=True))


_MARKOV = "The paper's radius b_k is random. The case at a fixed radius adds this project's Markov term."

CLAIMS = (
    Claim(
        "psgd.thm4.mean",
        "Mean of the Goldstein measure, for any steps",
        "Theorem 4",
        Kind.GUARANTEE,
        only("printed", *(case for noise in ASSUMPTIONS for case in _theorem_4_mean(noise))),
        note=_MARKOV,
        short="Theorem 4 (mean)",
    ),
    Claim(
        "psgd.thm4.tail",
        "Tail of the Goldstein measure, for any steps",
        "Theorem 4",
        Kind.GUARANTEE,
        only("printed", *_theorem_4_tail()),
        note="The failure probability is split evenly over the windows, and the radius is the largest h_i.",
        short="Theorem 4 (tail)",
    ),
    Claim(
        "psgd.cor7.mean",
        "Mean of the Goldstein measure, for a constant step",
        "Corollary 7, (7)",
        Kind.GUARANTEE,
        only("printed", *(case for noise in ASSUMPTIONS for case in _corollary_7_mean(noise))),
        note=_MARKOV,
        short="Corollary 7 (mean)",
    ),
    Claim(
        "psgd.cor7.tail",
        "Tail of the Goldstein measure, for a constant step",
        "Corollary 7, (8)",
        Kind.GUARANTEE,
        repaired(
            _corollary_7_tail(2 * _q * _ROOT + (_q + D * u) / (alpha * N), _q * _ROOT),
            _corollary_7_tail(2 * w * _h + (w * _h + D * u) / (alpha * N), _h),
        ),
        erratum="E4",
        short="Corollary 7 (tail)",
    ),
)
