"""The steps that prove this project's bounds for projected SGD."""

import sympy
from sympy import exp, sqrt

from sgdbounds_bounds.claims.claim import Case, Kind, accuracy_bound, at_most, equal, mean_bound
from sgdbounds_bounds.claims.facts import SMOOTH, SUB_GAUSSIAN
from sgdbounds_bounds.claims.symbols import epsilon, lambda_, n, radius, sigma_hat, step, u, window
from sgdbounds_bounds.formulas.expressions import WindowSum
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd.constants import A1, A2, A3
from sgdbounds_bounds.papers.projected_sgd.noise_lemmas import growth
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.papers.projected_sgd.recording import exceeds, ours, under
from sgdbounds_bounds.papers.projected_sgd.sharper import (
    ENVELOPE,
    MOREAU_MEAN,
    MOREAU_TAIL,
    SUPERMARTINGALE,
    F,
    kappa,
    mixing_drift,
)

s = sympy.Symbol("s", positive=True)

_SLOPE = Observable("envelope_size", r"{\|\nabla \psi_\lambda(x)\|}")
_RISE = Observable("envelope_rise", r"\left(\psi_\lambda(x_{k+1}) - \psi_\lambda(x_k)\right)")
_PUSH = Observable("envelope_push", r"\langle d_k, z_k \rangle")
_MOREAU = Observable("moreau", r"\frac{1}{A} \sum_k \alpha_k \|\nabla \psi_\lambda(x_k)\|^2")
_LEVEL, _RESCALED_LEVEL = (
    Observable("unit_level", r"\mathrm{bound}"),
    Observable("scaled_level", r"\mathrm{bound}_s"),
)
_RADIUS, _RESCALED_RADIUS = Observable("unit_radius", "R"), Observable("scaled_radius", "R_s")

CLAIMS = (
    ours(
        "cone",
        "The Goldstein measure against the Moreau envelope's gradient",
        Kind.PATHWISE,
        Case(at_most(run.goldstein, F**2 * _SLOPE**2), (SMOOTH,), ENVELOPE[1:]),
    ),
    ours(
        "step",
        "One step of the Moreau envelope",
        Kind.PATHWISE,
        Case(
            at_most(
                _RISE + step * kappa * _SLOPE**2 + step * _PUSH / lambda_,
                step**2 * run.noise_size**2 / (2 * lambda_),
            ),
            (SMOOTH,),
            ENVELOPE,
        ),
        note="d_k is the step without noise from x_k, less the one that leaves its proximal point in place.",
    ),
    ours(
        "moreau.mean",
        "Mean of the Moreau measure",
        Kind.EXPECTATION,
        under(A2, mean_bound(_MOREAU, MOREAU_MEAN), *ENVELOPE),
    ),
    ours(
        "moreau.tail",
        "Tail of the Moreau measure",
        Kind.TAIL,
        Case(
            accuracy_bound(_MOREAU, MOREAU_TAIL),
            (*A2.facts, SUB_GAUSSIAN),
            (*ENVELOPE, *SUPERMARTINGALE),
        ),
    ),
    ours(
        "skorokhod",
        "The flow against its discretisation, without r",
        Kind.PATHWISE,
        at_most(run.c_to_d, u * sqrt(run.squares)),
    ),
    ours(
        "flow",
        "The flow against the iteration without noise",
        Kind.PATHWISE,
        at_most(run.flow_to_m, growth * u * (sqrt(run.squares) + run.longest)),
    ),
    ours(
        "drift",
        "Mean distance from the flow, on any window",
        Kind.EXPECTATION,
        under(A3, mean_bound(deviation, mixing_drift)),
    ),
    ours(
        "markov",
        "From the random radius to a fixed one",
        Kind.PATHWISE,
        at_most(
            WindowSum(run.fixed_cost - run.cost, window), u**2 * WindowSum(run.deviation_sum, window) / radius
        ),
    ),
    ours(
        "chisquare",
        "Distance from B to M, with high probability",
        Kind.TAIL,
        under(
            A1,
            exceeds(
                run.most_b_to_m**2,
                sigma_hat**2 * run.squares * (n + 2 * sqrt(n * epsilon) + 2 * epsilon),
                exp(-epsilon),
            ),
        ),
        note="It proves Lemma 11 without (41) and (42).",
    ),
    ours(
        "units",
        "The guarantees respect a change of units",
        Kind.IDENTITY,
        Case(equal(_RESCALED_LEVEL, s**2 * _LEVEL), label="bound"),
        Case(equal(_RESCALED_RADIUS, s * _RADIUS), label="radius"),
        note="Multiplying x by s and the objective by s^2 rescales the run. The printed (8) fails this test.",
    ),
)
