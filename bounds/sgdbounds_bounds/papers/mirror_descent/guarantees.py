"""The claims that the planner uses: the printed theorems, and this project's repairs of two of them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import sympy
from sympy import exp

from sgdbounds_bounds.claims.claim import Case, Condition, at_most, failure_bound
from sgdbounds_bounds.claims.symbols import D, G, S, bias, delta, nu1, sigma_R, step
from sgdbounds_bounds.papers.mirror_descent import theorems
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.parameters import kappa1
from sgdbounds_bounds.papers.mirror_descent.quantities import L2, REPAIRED_MOMENTS, NoiseMoments, tau
from sgdbounds_bounds.papers.recording import below, printed


def _repaired_sum(noise: NoiseMoments) -> sympy.Expr:
    """The sum in (11), with the term m that Lemma 3.8 leaves out."""
    squares = G**2 + bias**2 + noise.m + noise.nu2**2 * step**2 * kappa1 / (4 * sigma_R)
    return theorems.Psi(kappa1 * step**2 / (2 * sigma_R) * squares)


def repaired_theorem_3_10(noise: NoiseMoments) -> Case:
    bound = exp(-(tau**2) / (2 * D**2 * nu1**2 * S)) + exp(_repaired_sum(noise) - tau)
    return noise.gives(failure_bound(gap, bound), theorems.within_lemma_3_8(noise.a), theorems.PAST_THE_START)


def repaired_corollary_3(noise: NoiseMoments) -> Case:
    return noise.gives(
        failure_bound(gap, delta),
        theorems.within_lemma_3_8(noise.a),
        theorems.PAST_ANY_START,
        Condition(at_most(2 * D**2 * nu1**2 * S * L2, tau**2), "the steps must outweigh the noise (t_1)"),
        Condition(at_most(L2 + _repaired_sum(noise), tau), "the steps must outweigh their squares (t_2)"),
    )


def _with_and_without_noise(cases: Iterable[Case]) -> Iterator[Case]:
    """Theorem 3.10 has a term that divides by nu1. Where nu1 is 0, that term takes its limit, which is 0."""
    noisy = Condition(below(0, nu1), "there must be noise")
    # Naming D keeps the theorem to the compact sets that it assumes.
    noiseless = Condition(at_most(D * nu1, 0), "there must be no noise")
    for case in cases:
        rest = sum(term for term in case.bound.args if nu1**-2 not in term.atoms(sympy.Pow))
        label = f"{case.label} without noise".strip()
        yield replace(case, conditions=(*case.conditions, noisy))
        yield Case(failure_bound(gap, rest), case.facts, (*case.conditions, noiseless), label)


SUB_GAUSSIAN_TAIL = printed("smd.thm3.10", "Tail bound under sub-Gaussian noise").is_repaired(
    _with_and_without_noise([theorems.THEOREM_3_10]),
    _with_and_without_noise(map(repaired_theorem_3_10, REPAIRED_MOMENTS)),
    note="The printed form is taken with the t_0 of its proof: no finite run can refute a bare "
    "'there exists t_0'.",
    erratum="E2",
)

CLAIMS = (
    printed("smd.thm3.6", "Tail bound from second moments").states(theorems.THEOREM_3_6),
    printed("smd.cor2", "Iterations for a confidence, from second moments").states(
        theorems.COROLLARY_2, erratum="E3"
    ),
    SUB_GAUSSIAN_TAIL,
    printed("smd.cor3", "Iterations for a confidence, under sub-Gaussian noise").is_repaired(
        [theorems.COROLLARY_3], map(repaired_corollary_3, REPAIRED_MOMENTS), erratum="E2"
    ),
)
