"""The paper's definitions and its four assumptions. Expectations are taken given the past."""

import sympy
from sympy import exp, log, oo

from sgdbounds_bounds.claims.claim import Case, Claim, Kind, at_most, equal, mean_bound, only
from sgdbounds_bounds.claims.symbols import bias, k, nu, nu1, step
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.mirror_descent.observables import (
    answer_norm,
    bias_norm,
    direction_norm,
    noise_along,
)

_NEXT = Observable("next_iterate", "x_{k+1}")
_MIRROR_STEP = Observable(
    "mirror_step",
    r"\arg\min_{x} \left(\langle \tilde{g}_k, x - x_k \rangle + \mathbb{D}_R(x, x_k) / \alpha_k\right)",
)


def _series(term: sympy.Expr, relation: type, label: str) -> Case:
    return Case(relation(sympy.Sum(term, (k, 1, oo)), oo, evaluate=False), label=label)


CLAIMS = (
    Claim(
        "smd.eq1",
        "The mirror-descent step",
        "(1)",
        Kind.DEFINITION,
        only("printed", Case(equal(_NEXT, _MIRROR_STEP))),
    ),
    Claim(
        "smd.assumption1",
        "The oracle has a bounded bias and second moment",
        "Assumption 1",
        Kind.ASSUMPTION,
        only(
            "printed",
            Case(mean_bound(answer_norm**2, nu**2), label="second moment"),
            Case(at_most(bias_norm, bias), label="bias"),
        ),
        note="b_k is the oracle's mean given the past, less a subgradient. The paper sets B_k to its norm; "
        "the finite-time results need a deterministic bound on it.",
    ),
    Claim(
        "smd.assumption2",
        "The steps sum to infinity and their squares do not",
        "Assumption 2",
        Kind.ASSUMPTION,
        only("printed", _series(step, sympy.Eq, "steps"), _series(step**2, sympy.Lt, "squared steps")),
        note="Only the limit theorems need it.",
    ),
    Claim(
        "smd.assumption3",
        "The bias is summable against the steps",
        "Assumption 3",
        Kind.ASSUMPTION,
        only("printed", _series(step * bias, sympy.Lt, "")),
        note="Only the limit theorems need it.",
    ),
    Claim(
        "smd.assumption4",
        "The noise is sub-Gaussian",
        "Assumption 4",
        Kind.ASSUMPTION,
        only("printed", Case(at_most(log(Expectation(exp(noise_along))), direction_norm**2 * nu1**2 / 2))),
        note="v stands for the paper's lambda*x. The Gaussian-smoothing estimator does not meet it.",
    ),
)
