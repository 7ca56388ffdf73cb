"""Lemma 3.8 and the numbered steps of the paper's proofs.

Where a step reads "new = old + a little", the old value is moved to the left, so that the audit's shrinking
of the right side tests the constants. Expectations of one step are taken given the past.
"""

from collections.abc import Iterable
from dataclasses import replace

import sympy
from sympy import exp, log

from sgdbounds_bounds.claims.claim import (
    Case,
    Claim,
    Condition,
    Form,
    Kind,
    at_most,
    equal,
    mean_bound,
    only,
    repaired,
)
from sgdbounds_bounds.claims.facts import SUB_GAUSSIAN, Fact
from sgdbounds_bounds.claims.symbols import A, D, G, S, bias, epsilon, lambda_, nu, nu1, sigma_R, step
from sgdbounds_bounds.formulas.expressions import Expectation, Probability, named
from sgdbounds_bounds.papers.mirror_descent import observables as run
from sgdbounds_bounds.papers.mirror_descent import theorems
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.parameters import a, kappa1, nu2
from sgdbounds_bounds.papers.mirror_descent.quantities import (
    ASSUMPTION_1,
    ASSUMPTION_4,
    L1_MOMENTS,
    L2_MOMENTS,
    K,
    M,
    NoiseMoments,
    T,
    tau,
)

_PRINTED_MOMENTS = NoiseMoments("", SUB_GAUSSIAN, m=sympy.S.Zero, nu2=nu2, a=a)
_THEOREM_3_10 = next(claim for claim in theorems.CLAIMS if claim.id == "smd.thm3.10")

_ANY_POINT = "Here x* may be any point of the set, and the audit tries it so."

rho = named("rho_k", 2 * step * bias / sigma_R, r"\rho_k")
_GROWTH = run.next_divergence - run.divergence
_SQUARE = step**2 * run.answer_norm**2 / (2 * sigma_R)
_TELESCOPED = run.first_divergence + run.martingale + run.squares_sum + M


def reaches(quantity: sympy.Expr, level: sympy.Expr) -> Probability:
    return Probability(sympy.Ge(quantity, level, evaluate=False))


def _lemma_3_8(moments: NoiseMoments) -> Case:
    bound = exp(lambda_ * moments.m + moments.nu2**2 * lambda_**2 / 2)
    within = Condition(at_most(moments.a * lambda_, 1), "lambda must be at most 1/a")
    return Case(
        mean_bound(exp(lambda_ * run.noise_norm**2), bound), _facts(moments), (within,), moments.label
    )


def _eq15(moments: NoiseMoments) -> Case:
    weight = step**2 * kappa1 / (2 * sigma_R)
    bound = exp(weight * (G**2 + bias**2 + moments.m) + moments.nu2**2 * weight**2 / 2)
    within = Condition(at_most(moments.a * weight, 1), "the step must lie within the range of Lemma 3.8")
    return Case(mean_bound(exp(_SQUARE), bound), _facts(moments), (within,), moments.label)


def _facts(moments: NoiseMoments) -> tuple[Fact, ...]:
    return tuple(dict.fromkeys((SUB_GAUSSIAN, moments.norm)))


def _equation(number: int, title: str, kind: Kind, forms: Iterable[Form], note: str = "") -> Claim:
    return Claim(f"smd.eq{number}", title, f"({number})", kind, tuple(forms), note)


def _printed(statement: sympy.Rel, facts: tuple[Fact, ...] = ASSUMPTION_1) -> tuple[Form, ...]:
    return only("printed", Case(statement, facts))


_DESCENT = (
    _equation(
        2,
        "Optimality of one step",
        Kind.PATHWISE,
        only(
            "printed",
            Case(at_most(-run.mirror_push, step * run.next_push), label="optimality"),
            Case(
                equal(-run.mirror_push, run.step_divergence + _GROWTH),
                label="three-point identity",
            ),
        ),
        _ANY_POINT,
    ),
    _equation(
        3,
        "Descent of the divergence in one step",
        Kind.PATHWISE,
        only(
            "printed",
            Case(at_most(_GROWTH - step * run.push, _SQUARE), label="descent"),
            Case(
                at_most(step * (run.next_push - run.push), _SQUARE + sigma_R * run.step_length**2 / 2),
                label="Young's inequality",
            ),
            Case(at_most(sigma_R * run.step_length**2 / 2, run.step_divergence), label="strong convexity"),
        ),
        _ANY_POINT,
    ),
    _equation(
        4,
        "Descent of the divergence in the mean",
        Kind.EXPECTATION,
        _printed(
            at_most(
                Expectation(run.next_divergence) - run.divergence + step * run.excess,
                rho * run.divergence + step * bias + step**2 * nu**2 / (2 * sigma_R),
            )
        ),
    ),
    _equation(
        5,
        "Descent of the divergence, with the noise set apart",
        Kind.PATHWISE,
        _printed(
            at_most(
                _GROWTH + step * (run.excess - run.noise_push), rho * run.divergence + step * bias + _SQUARE
            )
        ),
    ),
    _equation(
        6,
        "The discount is at least K",
        Kind.PATHWISE,
        _printed(at_most(K * step * run.excess, run.discount * step * run.excess)),
    ),
    _equation(
        7,
        "The telescoped descent",
        Kind.PATHWISE,
        only(
            "printed",
            Case(at_most(K * run.excess_sum, _TELESCOPED), ASSUMPTION_1, label="iterates"),
            Case(at_most(gap, _TELESCOPED / (K * A)), ASSUMPTION_1, label="average"),
        ),
        "W_k is alpha_k <zeta_k, x* - x_k> times the product of 1/(1 + 2 alpha_j B_j/sigma_R) over j <= k.",
    ),
)

_SECOND_MOMENTS = (
    _equation(
        8,
        "A large gap needs large noise or large steps",
        Kind.TAIL,
        only(
            "printed",
            Case(
                at_most(reaches(gap, epsilon), reaches(run.martingale, tau) + reaches(run.squares_sum, tau)),
                ASSUMPTION_1,
                (theorems.PAST_THE_START,),
            ),
        ),
    ),
    _equation(
        9,
        "Markov's inequality for the squared steps",
        Kind.TAIL,
        repaired(
            [
                Case(
                    at_most(reaches(run.squares_sum, tau), nu**2 * S / (2 * sigma_R * epsilon * tau)),
                    ASSUMPTION_1,
                )
            ],
            [Case(at_most(reaches(run.squares_sum, tau), nu**2 * S / (2 * sigma_R * tau)), ASSUMPTION_1)],
        ),
        "The printed epsilon is a slip, which makes the line false for epsilon above 1. Theorem 3.6 does not "
        "carry it.",
    ),
    _equation(
        10,
        "Chebyshev's inequality for the noise",
        Kind.TAIL,
        _printed(at_most(reaches(run.martingale, tau), kappa1 * D**2 * T / tau**2)),
        "The '=' that introduces the square, before (10), should read '<='.",
    ),
)

_SUB_GAUSSIAN = (
    Claim(
        "smd.lemma3.8",
        "Exponential moment of the squared noise",
        "Lemma 3.8",
        Kind.EXPECTATION,
        repaired([_lemma_3_8(_PRINTED_MOMENTS)], map(_lemma_3_8, (L2_MOMENTS, L1_MOMENTS))),
        erratum="E1",
    ),
    replace(_THEOREM_3_10, id="smd.eq11", title="The bound of Theorem 3.10", source="(11)", kind=Kind.TAIL),
    _equation(
        12,
        "Chernoff's bound for the noise",
        Kind.TAIL,
        _printed(
            at_most(
                reaches(run.martingale, tau), Expectation(exp(lambda_ * run.martingale)) / exp(lambda_ * tau)
            )
        ),
    ),
    _equation(
        13,
        "One step of the noise's exponential moment",
        Kind.EXPECTATION,
        _printed(
            at_most(
                log(
                    Expectation(exp(lambda_ * run.martingale))
                    / Expectation(exp(lambda_ * run.earlier_martingale))
                ),
                (step * run.discount * lambda_ * nu1 * D) ** 2 / 2,
            ),
            ASSUMPTION_4,
        ),
        "Shown as a logarithm, with k = N.",
    ),
    _equation(
        14,
        "Sub-Gaussian tail of the noise",
        Kind.TAIL,
        _printed(
            at_most(reaches(run.martingale, tau), exp(-(tau**2) / (2 * D**2 * nu1**2 * S))), ASSUMPTION_4
        ),
    ),
    Claim(
        "smd.eq15",
        "Exponential moment of one squared step",
        "(15)",
        Kind.EXPECTATION,
        repaired([_eq15(_PRINTED_MOMENTS)], map(_eq15, (L2_MOMENTS, L1_MOMENTS))),
        erratum="E1",
    ),
)

CLAIMS = (*_DESCENT, *_SECOND_MOMENTS, *_SUB_GAUSSIAN)
