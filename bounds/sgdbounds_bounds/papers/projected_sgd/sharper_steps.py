"""The steps that prove this project's bounds for projected SGD."""

import sympy
from sympy import exp, sqrt

from sgdbounds_bounds.claims.claim import Case, accuracy_bound, at_most, equal, mean_bound
from sgdbounds_bounds.claims.facts import SUB_GAUSSIAN
from sgdbounds_bounds.claims.symbols import epsilon, lambda_, n, radius, sigma_hat, step, u, window
from sgdbounds_bounds.formulas.expressions import WindowSum
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd import sharper
from sgdbounds_bounds.papers.projected_sgd.constants import A1, A2, A3, SMOOTHNESS
from sgdbounds_bounds.papers.projected_sgd.noise_lemmas import growth
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.papers.projected_sgd.sharper import ENVELOPE, F, kappa
from sgdbounds_bounds.papers.recording import exceeds, ours

s = sympy.Symbol("s", positive=True)

_SLOPE = Observable("envelope_size", r"{\|\nabla \psi_\lambda(x)\|}")
_RISE = Observable("envelope_rise", r"\left(\psi_\lambda(x_{k+1}) - \psi_\lambda(x_k)\right)")
_PUSH = Observable("envelope_push", r"\langle d_k, z_k \rangle")
_MOREAU = Observable("moreau", r"\frac{1}{A} \sum_k \alpha_k \|\nabla \psi_\lambda(x_k)\|^2")
_LEVEL = Observable("unit_level", r"\mathrm{bound}")
_RESCALED_LEVEL = Observable("scaled_level", r"\mathrm{bound}_s")
_RADIUS, _RESCALED_RADIUS = Observable("unit_radius", "R"), Observable("scaled_radius", "R_s")
_CHI_SQUARE = sigma_hat**2 * run.squares * (n + 2 * sqrt(n * epsilon) + 2 * epsilon)

CLAIMS = (
    ours("psgd.sharp.cone", "The Goldstein measure against the Moreau envelope's gradient").states(
        SMOOTHNESS.gives(at_most(run.goldstein, F**2 * _SLOPE**2), sharper.SMALL_LAMBDA)
    ),
    ours("psgd.sharp.step", "One step of the Moreau envelope").states(
        SMOOTHNESS.gives(
            at_most(
                _RISE + step * kappa * _SLOPE**2 + step * _PUSH / lambda_,
                step**2 * run.noise_size**2 / (2 * lambda_),
            ),
            *ENVELOPE,
        ),
        note="d_k is the step without noise from x_k, less the one that leaves its proximal point in place.",
    ),
    ours("psgd.sharp.moreau.mean", "Mean of the Moreau measure").states(
        A2.gives(mean_bound(_MOREAU, sharper.MOREAU_MEAN), *ENVELOPE)
    ),
    ours("psgd.sharp.moreau.tail", "Tail of the Moreau measure").states(
        Case(
            accuracy_bound(_MOREAU, sharper.MOREAU_TAIL),
            (*A2.facts, SUB_GAUSSIAN),
            (*ENVELOPE, *sharper.SUPERMARTINGALE),
        )
    ),
    ours("psgd.sharp.skorokhod", "The flow against its discretisation, without r").states(
        SMOOTHNESS.gives(at_most(run.c_to_d, u * sqrt(run.squares)))
    ),
    ours("psgd.sharp.flow", "The flow against the iteration without noise").states(
        SMOOTHNESS.gives(at_most(run.flow_to_m, growth * u * (sqrt(run.squares) + run.longest)))
    ),
    ours("psgd.sharp.drift", "Mean distance from the flow, on any window").states(
        A3.gives(mean_bound(deviation, sharper.mixing_drift))
    ),
    ours("psgd.sharp.markov", "From the random radius to a fixed one").states(
        SMOOTHNESS.gives(
            at_most(
                WindowSum(run.fixed_cost - run.cost, window),
                u**2 * WindowSum(run.deviation_sum, window) / radius,
            )
        )
    ),
    ours("psgd.sharp.chisquare", "Distance from B to M, with high probability").states(
        A1.gives(at_most(exceeds(run.most_b_to_m**2, _CHI_SQUARE), exp(-epsilon))),
        note="It proves Lemma 11 without (41) and (42).",
    ),
    ours("psgd.sharp.units", "The guarantees respect a change of units").states(
        Case(equal(_RESCALED_LEVEL, s**2 * _LEVEL), label="bound"),
        Case(equal(_RESCALED_RADIUS, s * _RADIUS), label="radius"),
        note="Multiplying x by s and the objective by s^2 rescales the run. The printed (8) fails this test.",
    ),
)
