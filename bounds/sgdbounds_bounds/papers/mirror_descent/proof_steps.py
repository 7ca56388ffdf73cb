"""Lemma 3.8 and the numbered steps of the paper's proofs.

Where a step reads "new = old + a little", the old value is moved to the left, so that the audit's shrinking
of the right side tests the constants. Expectations of one step are taken given the past.
"""

from dataclasses import replace

from sympy import exp, log

from sgdbounds_bounds.claims.claim import Case, Condition, Kind, at_most, equal, mean_bound
from sgdbounds_bounds.claims.facts import SUB_GAUSSIAN
from sgdbounds_bounds.claims.symbols import A, D, G, S, bias, epsilon, lambda_, nu, nu1, sigma_R, step
from sgdbounds_bounds.formulas.expressions import Expectation, named
from sgdbounds_bounds.papers.mirror_descent import observables as run
from sgdbounds_bounds.papers.mirror_descent import quantities
from sgdbounds_bounds.papers.mirror_descent.guarantees import SUB_GAUSSIAN_TAIL
from sgdbounds_bounds.papers.mirror_descent.parameters import kappa1
from sgdbounds_bounds.papers.mirror_descent.quantities import ASSUMPTION_1, ASSUMPTION_4, K, M, T, tau
from sgdbounds_bounds.papers.mirror_descent.theorems import PAST_THE_START
from sgdbounds_bounds.papers.recording import printed, reaches

_ANY_POINT = "Here x* may be any point of the set, and the audit tries it so."

rho = named("rho_k", 2 * step * bias / sigma_R, r"\rho_k")
_GROWTH = run.next_divergence - run.divergence
_MEAN_GROWTH = Expectation(run.next_divergence) - run.divergence
_BIAS = rho * run.divergence + step * bias
_SQUARE = step**2 * run.answer_norm**2 / (2 * sigma_R)
_MOVE = sigma_R * run.step_length**2 / 2
_TELESCOPED = run.first_divergence + run.martingale + run.squares_sum + M
_LARGE_NOISE, _LARGE_STEPS = reaches(run.martingale, tau), reaches(run.squares_sum, tau)
_MOMENT = Expectation(exp(lambda_ * run.martingale))
_EARLIER_MOMENT = Expectation(exp(lambda_ * run.earlier_martingale))


def _lemma_3_8(noise: quantities.NoiseMoments) -> Case:
    bound = exp(lambda_ * noise.m + noise.nu2**2 * lambda_**2 / 2)
    within = Condition(at_most(noise.a * lambda_, 1), "lambda must be at most 1/a")
    statement = mean_bound(exp(lambda_ * run.noise_norm**2), bound)
    return Case(statement, (SUB_GAUSSIAN, *noise.norm), (within,), noise.label)


def _eq15(noise: quantities.NoiseMoments) -> Case:
    weight = step**2 * kappa1 / (2 * sigma_R)
    bound = exp(weight * (G**2 + bias**2 + noise.m) + noise.nu2**2 * weight**2 / 2)
    within = Condition(at_most(noise.a * weight, 1), "the step must lie within the range of Lemma 3.8")
    return Case(mean_bound(exp(_SQUARE), bound), (SUB_GAUSSIAN, *noise.norm), (within,), noise.label)


CLAIMS = (
    # The proof of Theorem 2.
    printed("smd.eq2", "Optimality of one step").states(
        Case(at_most(-run.mirror_push, step * run.next_push), label="optimality"),
        Case(equal(-run.mirror_push, run.step_divergence + _GROWTH), label="three-point identity"),
        note=_ANY_POINT,
    ),
    printed("smd.eq3", "Descent of the divergence in one step").states(
        Case(at_most(_GROWTH - step * run.push, _SQUARE), label="descent"),
        Case(at_most(step * (run.next_push - run.push), _SQUARE + _MOVE), label="Young's inequality"),
        Case(at_most(_MOVE, run.step_divergence), label="strong convexity"),
        note=_ANY_POINT,
    ),
    printed("smd.eq4", "Descent of the divergence in the mean").states(
        ASSUMPTION_1.gives(at_most(_MEAN_GROWTH + step * run.excess, _BIAS + step**2 * nu**2 / (2 * sigma_R)))
    ),
    # The proof of Theorem 3.6.
    printed("smd.eq5", "Descent of the divergence, with the noise set apart").states(
        ASSUMPTION_1.gives(at_most(_GROWTH + step * (run.excess - run.noise_push), _BIAS + _SQUARE))
    ),
    printed("smd.eq6", "The discount is at least K").states(
        ASSUMPTION_1.gives(at_most(K * step * run.excess, run.discount * step * run.excess))
    ),
    printed("smd.eq7", "The telescoped descent").states(
        ASSUMPTION_1.gives(at_most(K * run.excess_sum, _TELESCOPED), label="iterates"),
        ASSUMPTION_1.gives(at_most(run.gap, _TELESCOPED / (K * A)), label="average"),
        note="W_k is alpha_k <zeta_k, x* - x_k> times the product of 1/(1 + 2 alpha_j B_j/sigma_R) over j <= k.",
    ),
    printed("smd.eq8", "A large gap needs large noise or large steps", Kind.TAIL).states(
        ASSUMPTION_1.gives(at_most(reaches(run.gap, epsilon), _LARGE_NOISE + _LARGE_STEPS), PAST_THE_START)
    ),
    printed("smd.eq9", "Markov's inequality for the squared steps").is_repaired(
        [ASSUMPTION_1.gives(at_most(_LARGE_STEPS, nu**2 * S / (2 * sigma_R * epsilon * tau)))],
        [ASSUMPTION_1.gives(at_most(_LARGE_STEPS, nu**2 * S / (2 * sigma_R * tau)))],
        note="The printed epsilon is a slip, which makes the line false for epsilon above 1. Theorem 3.6 does not "
        "carry it.",
    ),
    printed("smd.eq10", "Chebyshev's inequality for the noise").states(
        ASSUMPTION_1.gives(at_most(_LARGE_NOISE, kappa1 * D**2 * T / tau**2)),
        note="The '=' that introduces the square, before (10), should read '<='.",
    ),
    # The proof of Theorem 3.10.
    printed("smd.lemma3.8", "Exponential moment of the squared noise").is_repaired(
        [_lemma_3_8(quantities.PRINTED_MOMENTS)], map(_lemma_3_8, quantities.REPAIRED_MOMENTS), erratum="E1"
    ),
    replace(
        SUB_GAUSSIAN_TAIL, id="smd.eq11", title="The bound of Theorem 3.10", source="(11)", kind=Kind.TAIL
    ),
    printed("smd.eq12", "Chernoff's bound for the noise").states(
        ASSUMPTION_1.gives(at_most(_LARGE_NOISE, _MOMENT / exp(lambda_ * tau)))
    ),
    printed("smd.eq13", "One step of the noise's exponential moment").states(
        ASSUMPTION_4.gives(
            at_most(log(_MOMENT / _EARLIER_MOMENT), (step * run.discount * lambda_ * nu1 * D) ** 2 / 2)
        ),
        note="Shown as a logarithm, with k = N.",
    ),
    printed("smd.eq14", "Sub-Gaussian tail of the noise").states(
        ASSUMPTION_4.gives(at_most(_LARGE_NOISE, exp(-(tau**2) / (2 * D**2 * nu1**2 * S))))
    ),
    printed("smd.eq15", "Exponential moment of one squared step").is_repaired(
        [_eq15(quantities.PRINTED_MOMENTS)], map(_eq15, quantities.REPAIRED_MOMENTS), erratum="E1"
    ),
)
