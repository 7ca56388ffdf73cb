"""The assumptions, sums and constants that the mirror-descent claims share."""

from dataclasses import dataclass

import sympy
from sympy import exp, log, sqrt

from sgdbounds_bounds.claims.claim import Case, Condition
from sgdbounds_bounds.claims.facts import BIAS_BOUND, CONVEX, L1_NORM, L2_NORM, SUB_GAUSSIAN, Fact
from sgdbounds_bounds.claims.symbols import A, G, bias, delta, epsilon, n, nu, nu1, sigma_R, step, total
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.mirror_descent.parameters import IN_L2, a, nu2
from sgdbounds_bounds.papers.recording import Assumption, series

ASSUMPTION_1 = Assumption((CONVEX, BIAS_BOUND))
ASSUMPTION_4 = Assumption((CONVEX, BIAS_BOUND, SUB_GAUSSIAN))

M = named("M", total(step * bias))
T = named("T", total(step**2 * (nu**2 + G**2 + bias**2)))
K = named("K", exp(-2 / sigma_R * series(step * bias)))
tau = named("tau", epsilon * K * A / 3, r"\tau")
L1 = named("L1", log(1 / delta), "L_1")
L2 = named("L2", log(2 / delta), "L_2")


@dataclass(frozen=True)
class NoiseMoments:
    """The constants of Lemma 3.8 in one norm: E exp(λ‖ζ‖²) ≤ exp(λm + ν₂²λ²/2) for 0 ≤ λ ≤ 1/a."""

    label: str
    norm: tuple[Fact, ...]
    m: sympy.Expr
    nu2: sympy.Expr
    a: sympy.Expr

    def gives(self, statement: sympy.Rel, *conditions: Condition) -> Case:
        """The statement under Assumption 4, in this norm."""
        return Case(statement, (*ASSUMPTION_4.facts, *self.norm), conditions, self.label)


PRINTED_MOMENTS = NoiseMoments("", (), m=sympy.S.Zero, nu2=nu2, a=a)
L2_MOMENTS = NoiseMoments(
    "l2 norm", (L2_NORM,), named("m", n * nu1**2), named("nu2", IN_L2[nu2], r"\nu_2"), named("a", IN_L2[a])
)
L1_MOMENTS = NoiseMoments(
    "l1 norm", (L1_NORM,), named("m", 4 * nu1**2 * log(sqrt(2) * n)), sympy.S.Zero, named("a", 4 * nu1**2)
)
REPAIRED_MOMENTS = (L2_MOMENTS, L1_MOMENTS)
