"""The paper's definitions and its four assumptions. Expectations are taken given the past."""

from sympy import exp, log, oo

from sgdbounds_bounds.claims.claim import Case, Kind, at_most, equal, mean_bound
from sgdbounds_bounds.claims.symbols import bias, nu, nu1, step
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.mirror_descent import observables as run
from sgdbounds_bounds.papers.recording import ROBBINS_MONRO, below, printed, series

_NEXT = Observable("next_iterate", "x_{k+1}")
_MIRROR_STEP = Observable(
    "mirror_step",
    r"\arg\min_{x} \left(\langle \tilde{g}_k, x - x_k \rangle + \mathbb{D}_R(x, x_k) / \alpha_k\right)",
)

CLAIMS = (
    printed("smd.eq1", "The mirror-descent step", Kind.DEFINITION).states(equal(_NEXT, _MIRROR_STEP)),
    printed("smd.assumption1", "The oracle has a bounded bias and second moment").states(
        Case(mean_bound(run.answer_norm**2, nu**2), label="second moment"),
        Case(at_most(run.bias_norm, bias), label="bias"),
        note="b_k is the oracle's mean given the past, less a subgradient. The paper sets B_k to its norm; "
        "the finite-time results need a deterministic bound on it.",
    ),
    printed("smd.assumption2", "The steps sum to infinity and their squares do not").states(
        *ROBBINS_MONRO, note="Only the limit theorems need it."
    ),
    printed("smd.assumption3", "The bias is summable against the steps").states(
        below(series(step * bias), oo), note="Only the limit theorems need it."
    ),
    printed("smd.assumption4", "The noise is sub-Gaussian").states(
        at_most(log(Expectation(exp(run.noise_along))), run.direction_norm**2 * nu1**2 / 2),
        note="v stands for the paper's lambda*x. The Gaussian-smoothing estimator does not meet it.",
    ),
)
