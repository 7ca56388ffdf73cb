"""The paper's finite-time guarantees for the gap of the step-weighted average."""

from collections.abc import Iterator

import sympy
from sympy import exp

from sgdbounds_bounds.claims.claim import Case, Claim, Condition, Kind, at_most, failure_bound, only, repaired
from sgdbounds_bounds.claims.facts import Fact
from sgdbounds_bounds.claims.symbols import (
    R_1,
    D,
    G,
    N,
    R_sup,
    S,
    alpha_max,
    bias,
    delta,
    k,
    nu,
    nu1,
    sigma_R,
    step,
    total,
)
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.parameters import a, kappa1, nu2
from sgdbounds_bounds.papers.mirror_descent.quantities import (
    ASSUMPTION_1,
    ASSUMPTION_4,
    L1_MOMENTS,
    L2,
    L2_MOMENTS,
    K,
    M,
    NoiseMoments,
    T,
    tau,
)

PAST_THE_START = Condition(at_most(R_1 + M, tau), "the steps must outweigh the start and the bias (t_0)")
PAST_ANY_START = Condition(at_most(R_sup + M, tau), "the steps must outweigh any start and the bias (t_0)")


def psi(squares: sympy.Expr, fourth: sympy.Expr) -> sympy.Expr:
    """The exponent of (11), given its bound on ‖g‖² + ‖b‖² + ‖ζ‖² and its fourth-order term."""
    term = kappa1 * step**2 / (2 * sigma_R) * (squares + fourth * kappa1 / (4 * sigma_R))
    return named("Psi", total(term), r"\Psi")


def repaired_psi(moments: NoiseMoments) -> sympy.Expr:
    return psi(G**2 + bias**2 + moments.m, moments.nu2**2 * step**2)


def short_steps(inverse_range: sympy.Expr) -> Condition:
    relation = at_most(inverse_range * kappa1 * alpha_max**2, 2 * sigma_R)
    return Condition(relation, "the largest step must lie within the range of Lemma 3.8")


def _theorem_3_10(exponent: sympy.Expr, limit: Condition, label: str = "", *norm: Fact) -> Iterator[Case]:
    martingale, squares = exp(-(tau**2) / (2 * D**2 * nu1**2 * S)), exp(exponent - tau)
    noisy = Condition(sympy.Lt(0, nu1, evaluate=False), "there must be noise")
    noiseless = Condition(at_most(nu1, 0), "there must be no noise")
    facts, conditions = (*ASSUMPTION_4, *norm), (limit, PAST_THE_START)
    yield Case(failure_bound(gap, martingale + squares), facts, (*conditions, noisy), label)
    yield Case(failure_bound(gap, squares), facts, (*conditions, noiseless), f"{label} without noise".strip())


def _corollary_3(exponent: sympy.Expr, limit: Condition, label: str = "", *norm: Fact) -> Case:
    conditions = (
        limit,
        PAST_ANY_START,
        Condition(at_most(2 * D**2 * nu1**2 * S * L2, tau**2), "the steps must outweigh the noise (t_1)"),
        Condition(at_most(L2 + exponent, tau), "the steps must outweigh their squares (t_2)"),
    )
    return Case(failure_bound(gap, delta), (*ASSUMPTION_4, *norm), conditions, label)


_REPAIRS = [
    (repaired_psi(moments), short_steps(moments.a), moments.label, moments.norm)
    for moments in (L2_MOMENTS, L1_MOMENTS)
]

CLAIMS = (
    Claim(
        "smd.thm3.6",
        "Tail bound from second moments",
        "Theorem 3.6",
        Kind.GUARANTEE,
        only(
            "printed",
            Case(
                failure_bound(gap, nu**2 * S / (2 * sigma_R * tau) + kappa1 * D**2 * T / tau**2),
                ASSUMPTION_1,
                (PAST_THE_START,),
            ),
        ),
    ),
    Claim(
        "smd.cor2",
        "Iterations for a confidence, from second moments",
        "Corollary 2",
        Kind.GUARANTEE,
        only(
            "printed",
            Case(
                failure_bound(gap, delta),
                ASSUMPTION_1,
                (
                    PAST_ANY_START,
                    Condition(
                        at_most(nu**2 * S / (sigma_R * delta), tau),
                        "the steps must outweigh their squares (t_1)",
                    ),
                    Condition(
                        at_most(K * kappa1 * D**2 * T, tau**2), "the steps must outweigh the noise (t_2)"
                    ),
                ),
            ),
        ),
        erratum="E3",
    ),
    Claim(
        "smd.thm3.10",
        "Tail bound under sub-Gaussian noise",
        "Theorem 3.10",
        Kind.GUARANTEE,
        repaired(
            _theorem_3_10(psi(G**2 + bias.subs(k, N) ** 2, nu2**2 * step**2), short_steps(a)),
            (case for repair in _REPAIRS for case in _theorem_3_10(*repair)),
        ),
        note="The printed form is taken with the t_0 of its proof: no finite run can refute a bare "
        "'there exists t_0'.",
        erratum="E2",
    ),
    Claim(
        "smd.cor3",
        "Iterations for a confidence, under sub-Gaussian noise",
        "Corollary 3",
        Kind.GUARANTEE,
        repaired(
            [_corollary_3(psi(G**2 + bias**2, nu2**2), short_steps(a))],
            (_corollary_3(*repair) for repair in _REPAIRS),
        ),
        erratum="E2",
    ),
)
