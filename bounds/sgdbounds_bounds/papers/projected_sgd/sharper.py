"""This project's own bounds for projected SGD. None of them needs steps of at most 1/2."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import exp, log, sqrt

from sgdbounds_bounds.claims.claim import (
    OURS,
    Case,
    Claim,
    Condition,
    Kind,
    Tunable,
    accuracy_bound,
    at_most,
    mean_bound,
    only,
)
from sgdbounds_bounds.claims.facts import SUB_GAUSSIAN
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import (
    A,
    N,
    Psi2,
    S,
    alpha_max,
    delta,
    ell,
    ell_mean,
    ell_z,
    lambda_,
    n,
    osc,
    radius,
    sigma,
    sigma_hat,
    u,
    window,
    window_squares,
    window_step,
    window_time,
)
from sgdbounds_bounds.formulas.expressions import WindowMax, WindowSum, named
from sgdbounds_bounds.papers.projected_sgd.constants import A2, A3
from sgdbounds_bounds.papers.projected_sgd.parameters import omega
from sgdbounds_bounds.papers.projected_sgd.radii import at_random_radius, mean_cases, over_windows

theta = named("theta", 1 - lambda_ * ell_mean, r"\theta")
b = named("b", alpha_max / lambda_)
kappa = named("kappa", theta * (1 - theta * b / 2), r"\kappa")
kappa_tail = named("kappa_tail", kappa - omega / (2 * (1 - omega * b)), r"\kappa_\omega")
F = named("F", sympy.Max(1 + lambda_ * ell_mean, u * lambda_ / radius, evaluate=False))

# Without F², these bound the step-weighted mean of the Moreau envelope's squared gradient.
MOREAU_MEAN = (osc + sigma**2 * S / (2 * lambda_)) / (kappa * A)
MOREAU_TAIL = (
    osc
    + n * sigma_hat**2 * S / (2 * lambda_ * (1 - omega * b))
    + sigma_hat**2 * alpha_max * log(1 / delta) / omega
) / (kappa_tail * A)

ENVELOPE = (
    Condition(at_most(alpha_max, lambda_), "lambda must be at least the largest step"),
    Condition(sympy.Lt(lambda_ * ell_mean, 1, evaluate=False), "lambda must be below 1/ell_mean"),
)
SUPERMARTINGALE = (
    Condition(sympy.Lt(omega * b, 1, evaluate=False), "omega must be below lambda over the largest step"),
    Condition(sympy.Lt(0, kappa_tail, evaluate=False), "omega must leave kappa_tail positive"),
)

# Past about max(step, R/u) the factor F² only grows, so the search may stop there even where ell_mean is 0.
_LAMBDA = Tunable(lambda_, alpha_max, 1 / (ell_mean + u / (1000 * (u * alpha_max + radius))))
_OMEGA = Tunable(omega, sympy.Rational(1, 10**12), 2 * kappa / (1 + 2 * kappa * b))

mixing_drift = named(
    "beta_i",
    exp(ell * window_time) * ((2 * ell_z * Psi2 + u) * sqrt(window_squares) + u * window_step),
    r"\beta_i",
)


def _mixing() -> Iterator[Case]:
    bound = (WindowSum(u * (1 + 2 * ell * window_time) * mixing_drift, window) + osc) / A
    case = at_random_radius(bound, WindowMax(mixing_drift, window))
    case = replace(case, facts=A3.facts, label=A3.label, tunables=(Tunable(window, sympy.S.One, N),))
    return mean_cases(case, over_windows(mixing_drift, window))


CLAIMS = (
    Claim(
        "psgd.sharp.mean",
        "Mean of the Goldstein measure, through the Moreau envelope",
        OURS,
        Kind.GUARANTEE,
        only(
            "sharper",
            Case(
                mean_bound(Goldstein(radius), F**2 * MOREAU_MEAN), A2.facts, ENVELOPE, "", radius, (_LAMBDA,)
            ),
        ),
        short="Moreau mean bound",
    ),
    Claim(
        "psgd.sharp.tail",
        "Tail of the Goldstein measure, through the Moreau envelope",
        OURS,
        Kind.GUARANTEE,
        only(
            "sharper",
            Case(
                accuracy_bound(Goldstein(radius), F**2 * MOREAU_TAIL),
                (*A2.facts, SUB_GAUSSIAN),
                (*ENVELOPE, *SUPERMARTINGALE),
                radius=radius,
                tunables=(_LAMBDA, _OMEGA),
            ),
        ),
        short="Moreau tail bound",
    ),
    Claim(
        "psgd.sharp.mixing",
        "Mean of the Goldstein measure under mixing noise, with short windows",
        OURS,
        Kind.GUARANTEE,
        only("sharper", *_mixing()),
        note="b_k is the deviation from a flow that restarts every `window` steps.",
        short="Short-window bound",
    ),
)
