"""The paper's finite-time guarantees for the step-weighted mean of the squared Goldstein measure, as printed.

Its τ_N, the sum of the steps, is A here. A window i holds the steps from K(i) up to K(i + 1); S_i is the sum of
their squares, and a_i the largest. `Goldstein(R)` is the left side at the radius R, and w is u + 2uℓ.
"""

from dataclasses import replace

import sympy
from sympy import Rational, log, sqrt

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition, accuracy_bound, at_most, mean_bound
from sgdbounds_bounds.claims.facts import CONSTANT_STEP
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import A, D, N, delta, u
from sgdbounds_bounds.formulas.expressions import Largest, WindowCount, WindowMax, WindowSum, named
from sgdbounds_bounds.papers.projected_sgd.constants import A1, NoiseAssumption, c2, c3, c4, c5, c7, w
from sgdbounds_bounds.papers.projected_sgd.observables import deviation as b_k
from sgdbounds_bounds.papers.projected_sgd.observables import longest

UNIT_TIME = sympy.S.Zero
"""The last argument of a window node that asks for the paper's partition."""

S_i, a_i = s.window_squares, s.window_step
alpha = named("alpha", Largest(s.step), r"\alpha")


def at_most_half(step: sympy.Expr) -> Condition:
    return Condition(at_most(step, Rational(1, 2)), "the step must be at most 1/2")


SHORT_STEPS = at_most_half(longest)


def at_constant_step(noise: NoiseAssumption, statement: sympy.Rel, radius: sympy.Expr) -> Case:
    """The statement under the hypotheses of Corollary 7."""
    return Case(statement, (*noise.facts, CONSTANT_STEP), (at_most_half(alpha),), noise.label, radius)


def mean_drift(noise: NoiseAssumption) -> sympy.Expr:
    """Lemma 2's bound on E b_k, over a whole window."""
    return named("beta_i", noise.c1 * sqrt(S_i) + c2 * sqrt(a_i), r"\beta_i")


def h_i(L: sympy.Expr) -> sympy.Expr:
    """Lemma 2's h_i(δ_i), where L is ln(2/δ_i)."""
    return named("h_i", sqrt(c3 * sqrt(L) * sqrt(S_i) + (c4 * L + c5) * S_i) + c2 * sqrt(a_i))


def theorem_4_mean(noise: NoiseAssumption) -> Case:
    """Theorem 4, under A1, A2 or A3."""
    bound = (WindowSum(noise.c6 * sqrt(S_i) + c7 * sqrt(a_i), UNIT_TIME) + D * u) / A
    case = noise.gives(mean_bound(Goldstein(b_k), bound), at_most_half(s.alpha_max))
    return replace(case, radius=WindowMax(mean_drift(noise), UNIT_TIME))


EVEN_H_I = h_i(named("L", log(2 * WindowCount(UNIT_TIME) / delta)))


def theorem_4_tail() -> Case:
    """Theorem 4 under A1, with equal δ_i, and at the largest of its radii."""
    radius = named("h_max", WindowMax(EVEN_H_I, UNIT_TIME), r"h_{\max}")
    bound = (w * WindowSum(EVEN_H_I, UNIT_TIME) + D * u) / A
    return replace(
        A1.gives(accuracy_bound(Goldstein(radius), bound), at_most_half(s.alpha_max)), radius=radius
    )


def corollary_7_mean(noise: NoiseAssumption) -> Case:
    """Corollary 7's (7), under A1, A2 or A3."""
    bound = noise.c8 * sqrt(alpha) + noise.c9 / (alpha * N)
    return at_constant_step(noise, mean_bound(Goldstein(b_k), bound), (noise.c1 + c2) * sqrt(alpha))


L = named("L", log(2 * (2 * alpha * N + 1) / delta))


def corollary_7_tail() -> Case:
    """Corollary 7's (8), under A1."""
    q = named("q", w * sqrt(c3 * sqrt(L) + c4 * L + c5) + w * c7)
    radius = q * alpha ** Rational(1, 4)
    bound = 2 * q * alpha ** Rational(1, 4) + (q + D * u) / (alpha * N)
    return at_constant_step(A1, accuracy_bound(Goldstein(radius), bound), radius)
