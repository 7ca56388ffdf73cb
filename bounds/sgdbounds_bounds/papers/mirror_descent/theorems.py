"""The paper's finite-time guarantees for the gap of the step-weighted average, as it prints them.

Its t is N here, and its p_1 is delta. Its sums over k = 1..t are

    A = Σ α(k)    S = Σ α(k)²    M = Σ α(k) B(k)    T = Σ α(k)² (ν² + G² + B(k)²)

and K = exp(-Σ 2 α(k) B(k) / σ_R), over every k, and tau = ε K A / 3 are those of the proof of Theorem 3.6.
The corollaries' conditions are multiplied through by a power of ε K / 3, since K may be 0.
"""

import sympy
from sympy import exp

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Condition, at_most, failure_bound
from sgdbounds_bounds.claims.symbols import A, D, G, S, delta, epsilon, nu, nu1, sigma_R, total
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.parameters import a, kappa1, nu2
from sgdbounds_bounds.papers.mirror_descent.quantities import ASSUMPTION_1, ASSUMPTION_4, L2, K, M, T, tau

alpha, B, B_t = s.step, s.bias, s.bias.subs(s.k, s.N)


def Psi(term: sympy.Expr) -> sympy.Expr:
    """The name that the output gives to the sum of a term over the run."""
    return named("Psi", total(term), r"\Psi")


def within_lemma_3_8(a: sympy.Expr) -> Condition:
    """The range of Lemma 3.8, which the proofs of Theorem 3.10 and Corollary 3 need."""
    relation = at_most(a * kappa1 * s.alpha_max**2, 2 * sigma_R)
    return Condition(relation, "the largest step must lie within the range of Lemma 3.8")


# The theorems say only that there is a t_0. This is the one of their proofs.
PAST_THE_START = Condition(at_most(s.R_1 + M, tau), "the steps must outweigh the start and the bias (t_0)")
PAST_ANY_START = Condition(at_most(s.R_sup + M, tau), "the steps must outweigh any start and the bias (t_0)")

THEOREM_3_6 = ASSUMPTION_1.gives(
    failure_bound(
        gap,
        3 * nu**2 * S / (2 * sigma_R * epsilon * K * A) + 9 * D**2 * kappa1 * T / (epsilon**2 * K**2 * A**2),
    ),
    PAST_THE_START,
)

COROLLARY_2 = ASSUMPTION_1.gives(
    failure_bound(gap, delta),
    PAST_ANY_START,
    Condition(at_most(nu**2 * S / (sigma_R * delta), tau), "the steps must outweigh their squares (t_1)"),
    Condition(at_most(K * kappa1 * D**2 * T, tau**2), "the steps must outweigh the noise (t_2)"),
)

_SUM = Psi(kappa1 * alpha**2 / (2 * sigma_R) * (G**2 + B_t**2 + nu2**2 * alpha**2 * kappa1 / (4 * sigma_R)))
THEOREM_3_10 = ASSUMPTION_4.gives(
    failure_bound(
        gap, exp(-(epsilon**2) * K**2 * A**2 / (18 * D**2 * nu1**2 * S)) + exp(_SUM - epsilon * K * A / 3)
    ),
    within_lemma_3_8(a),
    PAST_THE_START,
)

_SUM = Psi(kappa1 * alpha**2 / (2 * sigma_R) * (G**2 + B**2 + nu2**2 * kappa1 / (4 * sigma_R)))
COROLLARY_3 = ASSUMPTION_4.gives(
    failure_bound(gap, delta),
    within_lemma_3_8(a),
    PAST_ANY_START,
    Condition(at_most(2 * D**2 * nu1**2 * S * L2, tau**2), "the steps must outweigh the noise (t_1)"),
    Condition(at_most(L2 + _SUM, tau), "the steps must outweigh their squares (t_2)"),
)
