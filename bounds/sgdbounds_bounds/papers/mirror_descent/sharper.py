"""This project's own bounds for mirror descent. They hold at every N, for any positive steps."""

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import accuracy_bound, mean_bound
from sgdbounds_bounds.claims.facts import CONVEX, SMOOTHED
from sgdbounds_bounds.claims.symbols import R_1, A, D, G, H, S, bias, delta, n, nu, nu1, sigma_R, step, total
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.mirror_descent import quantities
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.quantities import ASSUMPTION_1, L1, L1_MOMENTS, L2, M
from sgdbounds_bounds.papers.recording import Assumption, ours

C = named("C", R_1 + nu**2 * S / (2 * sigma_R))
rho = named(
    "rho", sympy.Min(D, M / sigma_R + sqrt(M**2 / sigma_R**2 + 2 * C / sigma_R), evaluate=False), r"\rho"
)
Gamma = named("Gamma", total(step**2 * (G + bias) ** 2), r"\Gamma")
w = named(
    "w",
    nu1**2 * total(step**2 * (D + step * (G + bias) / sigma_R) ** 2) + n * nu1**4 * s.Q / (2 * sigma_R**2),
)

SMOOTHING = Assumption((CONVEX, SMOOTHED), "zeroth order, Lipschitz objective")
_CANTELLI = D * nu * sqrt(S * (1 - delta) / delta)
_BOUNDED_NOISE = H**2 * S / (2 * sigma_R) + D * nu1 * sqrt(2 * S * L1)
_L2_NOISE = (
    (Gamma + n * nu1**2 * S) / (2 * sigma_R) + sqrt(2 * w * L1) + nu1**2 * s.alpha_max**2 * L1 / sigma_R
)
_L1_SQUARES = (sqrt(Gamma) + sqrt(L1_MOMENTS.m * S + L1_MOMENTS.a * s.alpha_max**2 * L2)) ** 2
_L1_NOISE = D * nu1 * sqrt(2 * S * L2) + _L1_SQUARES / (2 * sigma_R)
SUB_GAUSSIAN_CASES = (
    quantities.L2_MOMENTS.gives(accuracy_bound(gap, (R_1 + D * M + _L2_NOISE) / A)),
    quantities.L1_MOMENTS.gives(accuracy_bound(gap, (R_1 + D * M + _L1_NOISE) / A)),
)

CLAIMS = (
    ours("smd.sharp.mean", "Mean of the gap").states(
        ASSUMPTION_1.gives(mean_bound(gap, (C + rho * M) / A)),
        SMOOTHING.gives(mean_bound(gap, (C + M) / A)),
        short="Sharp mean bound",
    ),
    ours("smd.sharp.tail", "Tail of the gap, from second moments").states(
        ASSUMPTION_1.gives(accuracy_bound(gap, (C + D * M + _CANTELLI) / A)),
        SMOOTHING.gives(accuracy_bound(gap, (C + M + _CANTELLI) / A)),
        short="Sharp tail bound",
    ),
    ours("smd.sharp.bounded", "Tail of the gap, with bounded stochastic subgradients").states(
        quantities.ASSUMPTION_4.gives(accuracy_bound(gap, (R_1 + D * M + _BOUNDED_NOISE) / A)),
        short="Bounded-gradient bound",
    ),
    ours("smd.sharp.subgaussian", "Tail of the gap, under sub-Gaussian noise").states(
        *SUB_GAUSSIAN_CASES, short="Sub-Gaussian bound"
    ),
)
