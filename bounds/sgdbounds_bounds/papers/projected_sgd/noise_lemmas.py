"""Lemmas 9 to 11, on how far the noise carries the algorithm from the iteration without it.

Where a step reads "new = old + a little", the old value is moved to the left, so that the audit's shrinking
of the right side tests the constants.
"""

from collections.abc import Callable

import sympy
from sympy import exp, log, oo, pi, sqrt

from sgdbounds_bounds.claims.claim import Case, Claim, Condition, Kind, at_most, equal, mean_bound
from sgdbounds_bounds.claims.symbols import D, ell, ell_z, epsilon, lambda_, n, sigma, sigma_hat, step
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd.constants import A1, A2, A3, SMOOTHNESS, NoiseAssumption
from sgdbounds_bounds.papers.projected_sgd.theorems import SHORT_STEPS
from sgdbounds_bounds.papers.recording import below, exceeds, printed, reaches, repeated

t = sympy.Symbol("t", positive=True)
v, z = sympy.symbols("v z", real=True)

growth = exp(ell * run.elapsed)
_SPREAD = sqrt(run.squares)
_VARIANCE = sigma_hat**2
_MARTINGALE_LEVEL = 2 * sqrt(2) * sigma_hat * D * sqrt(epsilon) * _SPREAD
TAIL_LEVEL = growth * sqrt(_MARTINGALE_LEVEL + (4 * epsilon + n + 1) * _VARIANCE * run.squares)
EITHER_FAILS = 1 - (1 - exp(-epsilon)) ** 2

# Lemma 10's processes at the lag s, and the difference d_k of the directions that they take.
_PSI = Observable("psi", r"{\psi_2(s)}")
_OWN = Observable("lag_own", r"{\|x^{M,s}_k - x^{B,s}_k\|}")
_NEXT_OWN = Observable("next_lag_own", r"{\|x^{M,s}_{k+1} - x^{B,s}_{k+1}\|}")
_ACROSS = Observable("lag_across", r"\|x^{B,s}_k - x^{M,s+1}_k\|")
_OWN_SUM = Observable("lag_own_sum", r"\left(\sum_s \|x^{M,s}_k - x^{B,s}_k\|\right)")
_ACROSS_SUM = Observable("lag_across_sum", r"\left(\sum_s \|x^{B,s}_k - x^{M,s+1}_k\|\right)")
_NEWS = Observable("news", r"{\|d_k\|}")
_NEWS_ALONG = Observable("news_along", r"\langle x^{M,s}_k - x^{B,s}_k, d_k \rangle")
_LAG_LEVEL = 2 * ell_z * _PSI * _SPREAD
_NEWS_NOTE = "d_k is the difference of the conditional expectations in (26a) and (26b)."

_IN_RANGE = Condition(at_most(4 * lambda_ * _VARIANCE, 1), "lambda must be at most 1/(4 sigma_hat^2)")
_IN_RANGE_FOR_STEPS = Condition(
    at_most(4 * lambda_ * _VARIANCE * run.longest**2, 1),
    "lambda must be at most 1/(4 sigma_hat^2) over the largest squared step",
)
_BELOW_ONE = Condition(below(t, 1), "t must be below 1")
_LEFT_OF_38, _RIGHT_OF_38 = exp(v * z - _VARIANCE * v**2 / (2 * t)), exp(-(1 / t - 1) * _VARIANCE * v**2 / 2)
_EACH_COORDINATE = "It is stated for one coordinate. The paper's integral is the product of n of them."
_TRIANGLE = printed("psgd.eq20", "The path from A to M through B").states(
    SMOOTHNESS.gives(at_most(run.a_to_m, run.a_to_b + run.b_to_m))
)


def mean_level(noise: NoiseAssumption) -> sympy.Expr:
    """What Lemmas 9 and 10 bound the mean distance by."""
    return noise.size * growth * _SPREAD


def _moment(factor: sympy.Expr) -> Case:
    exponent = n * lambda_ * _VARIANCE + factor * lambda_**2 * _VARIANCE**2
    return A1.gives(at_most(log(Expectation(exp(lambda_ * run.noise_size**2))), exponent), _IN_RANGE)


def _tail(quantity: sympy.Expr, level: sympy.Expr, *conditions: Condition) -> Case:
    """Under A1, the quantity reaches the level with a probability of at most exp(-ε)."""
    return A1.gives(at_most(reaches(quantity, level), exp(-epsilon)), *conditions)


def _squares_tail(factor: sympy.Expr) -> Case:
    moments = factor * lambda_ * _VARIANCE**2 * run.fourth_powers + n * _VARIANCE * run.squares
    return _tail(run.noise_squares, epsilon / lambda_ + moments, _IN_RANGE_FOR_STEPS)


def _tuned_squares_tail(factor: sympy.Expr) -> Case:
    return _tail(run.noise_squares, (4 * epsilon + factor / 4 + n) * _VARIANCE * run.squares)


def _integral(side: sympy.Expr) -> sympy.Expr:
    return sympy.Integral(side, (v, -oo, oo))


def _taylor_tail(id: str, title: str, case: Callable[[sympy.Expr], Case]) -> Claim:
    """The paper has 4 for the factor of the Taylor tail, which is 2n."""
    return printed(id, title).is_repaired([case(sympy.Integer(4))], [case(2 * n)], erratum="E6")


CLAIMS = (
    printed("psgd.lemma9", "Mean drift due to independent noise").states(
        A2.gives(mean_bound(run.a_to_m, mean_level(A2)))
    ),
    _TRIANGLE,
    printed("psgd.eq21", "One step of the distance from A to B").states(
        SMOOTHNESS.gives(at_most(run.next_a_to_b - run.a_to_b, step * ell * (run.a_to_b + run.b_to_m)))
    ),
    printed("psgd.eq22", "One step of the squared distance from B to M").states(
        SMOOTHNESS.gives(
            at_most(run.next_b_to_m**2 - run.b_to_m**2 - 2 * step * run.cross, step**2 * run.noise_size**2)
        ),
        note="z_k is the gradient's error at M, and v_k is M less B.",
    ),
    printed("psgd.eq23", "The mean of that step").states(
        A2.gives(at_most(Expectation(run.next_b_to_m**2) - Expectation(run.b_to_m**2), step**2 * sigma**2))
    ),
    printed("psgd.eq24", "Mean distance from B to M").states(
        A2.gives(mean_bound(run.b_to_m, sigma * _SPREAD))
    ),
    printed("psgd.eq25", "Mean distance from A to B").states(
        A2.gives(mean_bound(run.a_to_b, (growth - 1) * sigma * _SPREAD))
    ),
    printed("psgd.lemma10", "Mean drift due to mixing noise").states(
        A3.gives(mean_bound(run.a_to_m, mean_level(A3))),
        note="On a window after the first, the proof must condition on the window's start.",
    ),
    printed("psgd.eq27", "The path from A to M through every lag").states(
        SMOOTHNESS.gives(at_most(run.a_to_m, _OWN_SUM + _ACROSS_SUM))
    ),
    printed("psgd.eq28", "One step of the squared distance at one lag").states(
        SMOOTHNESS.gives(at_most(_NEXT_OWN**2 - _OWN**2 + 2 * step * _NEWS_ALONG, step**2 * _NEWS**2)),
        note=_NEWS_NOTE,
    ),
    printed("psgd.eq29", "What one more step of the past reveals").states(
        A3.gives(mean_bound(_NEWS**2, 4 * ell_z**2 * _PSI**2)), note=_NEWS_NOTE
    ),
    printed("psgd.eq30", "Mean distance at one lag").states(A3.gives(mean_bound(_OWN, _LAG_LEVEL))),
    printed("psgd.eq31", "Mean distance from one lag to the next").states(
        A3.gives(mean_bound(_ACROSS, (growth - 1) * _LAG_LEVEL))
    ),
    printed("psgd.lemma11", "Drift due to sub-Gaussian noise, with high probability").states(
        A1.gives(at_most(exceeds(run.most_a_to_m, TAIL_LEVEL), EITHER_FAILS), SHORT_STEPS),
        note="Its printed proof has a gap (E6), which psgd.sharp.chisquare closes.",
    ),
    repeated("psgd.eq32", _TRIANGLE),
    printed("psgd.eq33", "Distance from A to B").states(
        SMOOTHNESS.gives(at_most(run.a_to_b, (growth - 1) * run.earlier_b_to_m))
    ),
    printed("psgd.eq34", "Squared distance from B to M").states(
        SMOOTHNESS.gives(at_most(run.b_to_m**2 - run.cross_sum, run.noise_squares))
    ),
    printed("psgd.eq35", "The exponential supermartingale").states(
        A1.gives(
            at_most(
                log(Expectation(exp(2 * lambda_ * step * run.cross))),
                2 * (lambda_ * D * sigma_hat * step) ** 2,
            )
        ),
        note="The expectation is given the past, and the inequality is divided by the previous value.",
    ),
    printed("psgd.eq36", "The martingale's tail, for any lambda").states(
        _tail(run.most_cross_sum, epsilon / lambda_ + 2 * lambda_ * D**2 * _VARIANCE * run.squares)
    ),
    printed("psgd.eq37", "The martingale's tail").states(_tail(run.most_cross_sum, _MARTINGALE_LEVEL)),
    printed("psgd.eq38", "(3), multiplied by a Gaussian weight", Kind.ALGEBRA).states(
        Case(mean_bound(_LEFT_OF_38, _RIGHT_OF_38), A1.facts, (_BELOW_ONE,)),
        note="v*z is an inner product, and v^2 a squared norm.",
    ),
    printed("psgd.eq39", "The integral of the right side of (38)").states(
        Case(equal(_integral(_RIGHT_OF_38), sqrt(2 * pi / ((1 / t - 1) * _VARIANCE))), (), (_BELOW_ONE,)),
        note=_EACH_COORDINATE,
    ),
    printed("psgd.eq40", "The integral of the left side of (38)").states(
        equal(_integral(_LEFT_OF_38), exp(t * z**2 / (2 * _VARIANCE)) * sqrt(2 * pi * t / _VARIANCE)),
        note=_EACH_COORDINATE,
    ),
    _taylor_tail("psgd.lemma11.moment", "Exponential moment of the squared noise", _moment),
    _taylor_tail("psgd.eq41", "The squared noise's tail, for any lambda", _squares_tail),
    _taylor_tail("psgd.eq42", "The squared noise's tail", _tuned_squares_tail),
)
