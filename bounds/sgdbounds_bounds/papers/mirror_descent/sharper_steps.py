"""The steps that prove this project's bounds for mirror descent, and the zeroth-order oracle's constants."""

from dataclasses import replace

import sympy
from sympy import exp, log, sqrt

from sgdbounds_bounds.claims.claim import (
    OURS,
    Case,
    Claim,
    Condition,
    Kind,
    accuracy_bound,
    at_most,
    equal,
    mean_bound,
    only,
)
from sgdbounds_bounds.claims.facts import L2_NORM, SMOOTH, SUB_GAUSSIAN
from sgdbounds_bounds.claims.symbols import R_1, A, D, G, bias, n, nu, nu1, sigma_R, step
from sgdbounds_bounds.formulas.expressions import Expectation, named
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.mirror_descent import observables as run
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.quantities import ASSUMPTION_1, M
from sgdbounds_bounds.papers.mirror_descent.sharper import SUB_GAUSSIAN_CASES, rho

gamma, mu, L, L_0, c = sympy.symbols("gamma mu L L_0 c", positive=True)

_BIAS_SUM = Observable("bias_sum", r"\left(\sum_{k} \alpha_k B_k \|x^* - x_k\|\right)")
_NOISE_SUM = Observable("noise_sum", r"\left(\sum_{k} \alpha_k \langle \zeta_k, x^* - x_k \rangle\right)")
_SMOOTHING_ERROR = Observable("smoothing_error", r"\left|f_\mu(x_k) - f(x_k)\right|")
_LEVEL = Observable("level", r"\mathrm{bound}")
_RESCALED_LEVEL = Observable("rescaled_level", r"\mathrm{bound}_c")

# The step itself attains the maximum that defines U_k.
U = named("U_k", step * run.next_push - run.step_divergence)
_ROOM = 1 - gamma * nu1**2


def _ours(name: str, title: str, kind: Kind, *cases: Case, note: str = "") -> Claim:
    return Claim(f"smd.{name}", title, OURS, kind, only("sharper", *cases), note)


CLAIMS = (
    _ours(
        "sharp.step.sum",
        "The sum of (3), without a discount",
        Kind.PATHWISE,
        Case(at_most(A * gap, run.first_divergence + _BIAS_SUM + _NOISE_SUM + run.squares_sum), ASSUMPTION_1),
    ),
    _ours(
        "sharp.step.distance",
        "The iterates stay within rho of the minimiser, in mean square",
        Kind.EXPECTATION,
        Case(mean_bound(run.distance**2, rho**2), ASSUMPTION_1),
    ),
    _ours(
        "sharp.step.increment",
        "An increment that bounds the divergence's growth and has a variance",
        Kind.PATHWISE,
        Case(at_most(run.next_divergence - run.divergence, U), label="growth"),
        Case(at_most(abs(U), step * D * run.answer_norm), label="size"),
    ),
    _ours(
        "sharp.step.drift",
        "The mean of that increment, given the past",
        Kind.EXPECTATION,
        Case(
            at_most(Expectation(U) + step * run.excess, step * D * bias + step**2 * nu**2 / (2 * sigma_R)),
            ASSUMPTION_1,
        ),
    ),
    _ours(
        "sharp.step.moment",
        "Exponential moment of a linear and a quadratic term together",
        Kind.EXPECTATION,
        Case(
            at_most(
                log(Expectation(exp(run.noise_along + gamma * run.noise_norm**2 / 2))),
                -n * log(_ROOM) / 2 + nu1**2 * run.direction_norm**2 / (2 * _ROOM),
            ),
            (SUB_GAUSSIAN, L2_NORM),
            (Condition(sympy.Lt(gamma * nu1**2, 1, evaluate=False), "gamma must be below 1/nu1^2"),),
        ),
        note="Gaussian noise makes it an equality.",
    ),
    _ours(
        "sharp.step.noise",
        "The sub-Gaussian bounds hold for the whole right side of the sum",
        Kind.TAIL,
        *(
            replace(
                case, statement=accuracy_bound(R_1 + D * M + _NOISE_SUM + run.squares_sum, A * case.bound)
            )
            for case in SUB_GAUSSIAN_CASES
        ),
        note="The levels are those of smd.sharp.subgaussian, whose smaller terms no gap is large enough to test.",
    ),
    _ours(
        "zeroth.smooth",
        "Constants of Gaussian smoothing, for a smooth objective",
        Kind.EXPECTATION,
        Case(at_most(run.bias_norm, mu * L * sqrt(n)), (SMOOTH, L2_NORM), label="bias"),
        Case(
            mean_bound(run.answer_norm**2, (G * sqrt(n + 2) + mu * L * sqrt(n * (n + 2) * (n + 4)) / 2) ** 2),
            (SMOOTH, L2_NORM),
            label="second moment",
        ),
        note="mu is the smoothing, and L the gradient's Lipschitz constant on the whole space.",
    ),
    _ours(
        "zeroth.lipschitz",
        "Constants of Gaussian smoothing, for a Lipschitz objective",
        Kind.EXPECTATION,
        Case(at_most(_SMOOTHING_ERROR, mu * L_0 * sqrt(n)), (L2_NORM,), label="smoothing"),
        Case(mean_bound(run.answer_norm**2, n * (n + 2) * L_0**2), (L2_NORM,), label="second moment"),
        note="mu is the smoothing, and L_0 the objective's Lipschitz constant on the whole space.",
    ),
    _ours(
        "units",
        "The guarantees respect a change of units",
        Kind.IDENTITY,
        Case(equal(_RESCALED_LEVEL, c * _LEVEL)),
        note="Multiplying the objective by c and dividing the steps by c leaves the run as it is, so every "
        "bound on the gap must be multiplied by c.",
    ),
)
