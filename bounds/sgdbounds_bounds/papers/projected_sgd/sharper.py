"""This project's own bounds for projected SGD. None of them needs steps of at most 1/2."""

import sympy
from sympy import exp, log, sqrt

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition, Tunable, accuracy_bound, at_most, mean_bound
from sgdbounds_bounds.claims.facts import SUB_GAUSSIAN
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import A, S, alpha_max, ell_mean, lambda_, osc, radius, sigma_hat, u
from sgdbounds_bounds.formulas.expressions import WindowMax, WindowSum, named
from sgdbounds_bounds.papers.projected_sgd import omega
from sgdbounds_bounds.papers.projected_sgd.constants import A2, A3
from sgdbounds_bounds.papers.projected_sgd.guarantees import mean_cases
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.papers.recording import below, ours

theta = named("theta", 1 - lambda_ * ell_mean, r"\theta")
b = named("b", alpha_max / lambda_)
kappa = named("kappa", theta * (1 - theta * b / 2), r"\kappa")
kappa_tail = named("kappa_tail", kappa - omega / (2 * (1 - omega * b)), r"\kappa_\omega")
F = named("F", sympy.Max(1 + lambda_ * ell_mean, u * lambda_ / radius, evaluate=False))

# Without F², these bound the step-weighted mean of the Moreau envelope's squared gradient.
MOREAU_MEAN = (osc + s.sigma**2 * S / (2 * lambda_)) / (kappa * A)
MOREAU_TAIL = (
    osc
    + s.n * sigma_hat**2 * S / (2 * lambda_ * (1 - omega * b))
    + sigma_hat**2 * alpha_max * log(1 / s.delta) / omega
) / (kappa_tail * A)

SMALL_LAMBDA = Condition(below(lambda_ * ell_mean, 1), "lambda must be below 1/ell_mean")
ENVELOPE = (Condition(at_most(alpha_max, lambda_), "lambda must be at least the largest step"), SMALL_LAMBDA)
SUPERMARTINGALE = (
    Condition(below(omega * b, 1), "omega must be below lambda over the largest step"),
    Condition(below(0, kappa_tail), "omega must leave kappa_tail positive"),
)

# Past about max(step, R/u) the factor F² only grows, so the search may stop there even where ell_mean is 0.
_LAMBDA = Tunable(lambda_, alpha_max, 1 / (ell_mean + u / (1000 * (u * alpha_max + radius))))
_OMEGA = Tunable(omega, sympy.Rational(1, 10**12), 2 * kappa / (1 + 2 * kappa * b))

mixing_drift = named(
    "beta_i",
    exp(s.ell * s.window_time) * ((2 * s.ell_z * s.Psi2 + u) * sqrt(s.window_squares) + u * s.window_step),
    r"\beta_i",
)

_MEAN = Case(mean_bound(Goldstein(radius), F**2 * MOREAU_MEAN), A2.facts, ENVELOPE, "", radius, (_LAMBDA,))
_TAIL = Case(
    accuracy_bound(Goldstein(radius), F**2 * MOREAU_TAIL),
    (*A2.facts, SUB_GAUSSIAN),
    (*ENVELOPE, *SUPERMARTINGALE),
    radius=radius,
    tunables=(_LAMBDA, _OMEGA),
)
_WINDOWS = WindowSum(u * (1 + 2 * s.ell * s.window_time) * mixing_drift, s.window)
_MIXING = Case(
    mean_bound(Goldstein(deviation), (_WINDOWS + osc) / A),
    A3.facts,
    label=A3.label,
    radius=WindowMax(mixing_drift, s.window),
    tunables=(Tunable(s.window, sympy.S.One, s.N),),
)

CLAIMS = (
    ours("psgd.sharp.mean", "Mean of the Goldstein measure, through the Moreau envelope").states(
        _MEAN, short="Moreau mean bound"
    ),
    ours("psgd.sharp.tail", "Tail of the Goldstein measure, through the Moreau envelope").states(
        _TAIL, short="Moreau tail bound"
    ),
    ours("psgd.sharp.mixing", "Mean of the Goldstein measure under mixing noise, with short windows").states(
        *mean_cases(_MIXING),
        note="b_k is the deviation from a flow that restarts every `window` steps.",
        short="Short-window bound",
    ),
)
