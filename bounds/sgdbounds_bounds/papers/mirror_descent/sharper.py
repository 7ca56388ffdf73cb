"""This project's own bounds for mirror descent. They hold at every N, for any positive steps."""

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims.claim import OURS, Case, Claim, Kind, accuracy_bound, mean_bound, only
from sgdbounds_bounds.claims.facts import CONVEX, L1_NORM, L2_NORM, SMOOTHED
from sgdbounds_bounds.claims.symbols import (
    R_1,
    A,
    D,
    G,
    H,
    S,
    alpha_max,
    bias,
    delta,
    n,
    nu,
    nu1,
    sigma_R,
    step,
    total,
)
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.quantities import (
    ASSUMPTION_1,
    ASSUMPTION_4,
    L1,
    L1_MOMENTS,
    L2,
    M,
    Q,
)

C = named("C", R_1 + nu**2 * S / (2 * sigma_R))
rho = named(
    "rho", sympy.Min(D, M / sigma_R + sqrt(M**2 / sigma_R**2 + 2 * C / sigma_R), evaluate=False), r"\rho"
)
Gamma = named("Gamma", total(step**2 * (G + bias) ** 2), r"\Gamma")
w = named(
    "w",
    nu1**2 * total(step**2 * (D + step * (G + bias) / sigma_R) ** 2) + n * nu1**4 * Q / (2 * sigma_R**2),
)

_SMOOTHED = (CONVEX, SMOOTHED)
_SMOOTHED_LABEL = "zeroth order, Lipschitz objective"
_CANTELLI = D * nu * sqrt(S * (1 - delta) / delta)
_L2_NOISE = (Gamma + n * nu1**2 * S) / (2 * sigma_R) + sqrt(2 * w * L1) + nu1**2 * alpha_max**2 * L1 / sigma_R
_L1_SQUARES = (sqrt(Gamma) + sqrt(L1_MOMENTS.m * S + L1_MOMENTS.a * alpha_max**2 * L2)) ** 2
_L1_NOISE = D * nu1 * sqrt(2 * S * L2) + _L1_SQUARES / (2 * sigma_R)
SUB_GAUSSIAN_CASES = (
    Case(accuracy_bound(gap, (R_1 + D * M + _L2_NOISE) / A), (*ASSUMPTION_4, L2_NORM), label="l2 norm"),
    Case(accuracy_bound(gap, (R_1 + D * M + _L1_NOISE) / A), (*ASSUMPTION_4, L1_NORM), label="l1 norm"),
)

CLAIMS = (
    Claim(
        "smd.sharp.mean",
        "Mean of the gap",
        OURS,
        Kind.GUARANTEE,
        only(
            "sharper",
            Case(mean_bound(gap, (C + rho * M) / A), ASSUMPTION_1),
            Case(mean_bound(gap, (C + M) / A), _SMOOTHED, label=_SMOOTHED_LABEL),
        ),
        short="Sharp mean bound",
    ),
    Claim(
        "smd.sharp.tail",
        "Tail of the gap, from second moments",
        OURS,
        Kind.GUARANTEE,
        only(
            "sharper",
            Case(accuracy_bound(gap, (C + D * M + _CANTELLI) / A), ASSUMPTION_1),
            Case(accuracy_bound(gap, (C + M + _CANTELLI) / A), _SMOOTHED, label=_SMOOTHED_LABEL),
        ),
        short="Sharp tail bound",
    ),
    Claim(
        "smd.sharp.bounded",
        "Tail of the gap, with bounded stochastic subgradients",
        OURS,
        Kind.GUARANTEE,
        only(
            "sharper",
            Case(
                accuracy_bound(
                    gap, (R_1 + D * M + H**2 * S / (2 * sigma_R) + D * nu1 * sqrt(2 * S * L1)) / A
                ),
                ASSUMPTION_4,
            ),
        ),
        short="Bounded-gradient bound",
    ),
    Claim(
        "smd.sharp.subgaussian",
        "Tail of the gap, under sub-Gaussian noise",
        OURS,
        Kind.GUARANTEE,
        only("sharper", *SUB_GAUSSIAN_CASES),
        short="Sub-Gaussian bound",
    ),
)
