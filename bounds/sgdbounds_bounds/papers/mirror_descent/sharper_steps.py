"""The steps that prove this project's bounds for mirror descent, and the zeroth-order oracle's constants."""

from dataclasses import replace

import sympy
from sympy import exp, log, sqrt

from sgdbounds_bounds.claims.claim import Case, Condition, accuracy_bound, at_most, equal, mean_bound
from sgdbounds_bounds.claims.facts import L2_NORM, SMOOTH, SUB_GAUSSIAN
from sgdbounds_bounds.claims.symbols import R_1, A, D, G, bias, n, nu, nu1, sigma_R, step
from sgdbounds_bounds.formulas.expressions import Expectation, named
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.mirror_descent import observables as run
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.quantities import ASSUMPTION_1, M
from sgdbounds_bounds.papers.mirror_descent.sharper import SUB_GAUSSIAN_CASES, rho
from sgdbounds_bounds.papers.recording import Assumption, below, ours

gamma, mu, L, L_0, c = sympy.symbols("gamma mu L L_0 c", positive=True)

_BIAS_SUM = Observable("bias_sum", r"\left(\sum_{k} \alpha_k B_k \|x^* - x_k\|\right)")
_NOISE_SUM = Observable("noise_sum", r"\left(\sum_{k} \alpha_k \langle \zeta_k, x^* - x_k \rangle\right)")
_SMOOTHING_ERROR = Observable("smoothing_error", r"\left|f_\mu(x_k) - f(x_k)\right|")
_LEVEL = Observable("level", r"\mathrm{bound}")
_RESCALED_LEVEL = Observable("rescaled_level", r"\mathrm{bound}_c")

# The step itself attains the maximum that defines U_k.
U = named("U_k", step * run.next_push - run.step_divergence)
_SUMS = _NOISE_SUM + run.squares_sum
_ROOM = 1 - gamma * nu1**2
_LOG_MOMENT = log(Expectation(exp(run.noise_along + gamma * run.noise_norm**2 / 2)))
_ANSWER_SIZE = G * sqrt(n + 2) + mu * L * sqrt(n * (n + 2) * (n + 4)) / 2
_IN_L2, _SMOOTH_IN_L2 = Assumption((L2_NORM,)), Assumption((SMOOTH, L2_NORM))


def _for_the_sums(case: Case) -> Case:
    return replace(case, statement=accuracy_bound(R_1 + D * M + _SUMS, A * case.bound))


CLAIMS = (
    ours("smd.sharp.step.sum", "The sum of (3), without a discount").states(
        ASSUMPTION_1.gives(at_most(A * gap, run.first_divergence + _BIAS_SUM + _SUMS))
    ),
    ours("smd.sharp.step.distance", "The iterates stay within rho of the minimiser, in mean square").states(
        ASSUMPTION_1.gives(mean_bound(run.distance**2, rho**2))
    ),
    ours(
        "smd.sharp.step.increment", "An increment that bounds the divergence's growth and has a variance"
    ).states(
        Case(at_most(run.next_divergence - run.divergence, U), label="growth"),
        Case(at_most(abs(U), step * D * run.answer_norm), label="size"),
    ),
    ours("smd.sharp.step.drift", "The mean of that increment, given the past").states(
        ASSUMPTION_1.gives(
            at_most(Expectation(U) + step * run.excess, step * D * bias + step**2 * nu**2 / (2 * sigma_R))
        )
    ),
    ours("smd.sharp.step.moment", "Exponential moment of a linear and a quadratic term together").states(
        Assumption((SUB_GAUSSIAN, L2_NORM)).gives(
            at_most(_LOG_MOMENT, -n * log(_ROOM) / 2 + nu1**2 * run.direction_norm**2 / (2 * _ROOM)),
            Condition(below(gamma * nu1**2, 1), "gamma must be below 1/nu1^2"),
        ),
        note="Gaussian noise makes it an equality.",
    ),
    ours("smd.sharp.step.noise", "The sub-Gaussian bounds hold for the whole right side of the sum").states(
        *map(_for_the_sums, SUB_GAUSSIAN_CASES),
        note="The levels are those of smd.sharp.subgaussian, whose smaller terms no gap is large enough to test.",
    ),
    ours("smd.zeroth.smooth", "Constants of Gaussian smoothing, for a smooth objective").states(
        _SMOOTH_IN_L2.gives(at_most(run.bias_norm, mu * L * sqrt(n)), label="bias"),
        _SMOOTH_IN_L2.gives(mean_bound(run.answer_norm**2, _ANSWER_SIZE**2), label="second moment"),
        note="mu is the smoothing, and L the gradient's Lipschitz constant on the whole space.",
    ),
    ours("smd.zeroth.lipschitz", "Constants of Gaussian smoothing, for a Lipschitz objective").states(
        _IN_L2.gives(at_most(_SMOOTHING_ERROR, mu * L_0 * sqrt(n)), label="smoothing"),
        _IN_L2.gives(mean_bound(run.answer_norm**2, n * (n + 2) * L_0**2), label="second moment"),
        note="mu is the smoothing, and L_0 the objective's Lipschitz constant on the whole space.",
    ),
    ours("smd.units", "The guarantees respect a change of units").states(
        equal(_RESCALED_LEVEL, c * _LEVEL),
        note="Multiplying the objective by c and dividing the steps by c leaves the run as it is, so every "
        "bound on the gap must be multiplied by c.",
    ),
)
