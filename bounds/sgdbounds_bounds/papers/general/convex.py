"""What the bounds for convex objectives share: the two kinds of objective, and the form of the tail."""

from typing import NamedTuple

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Condition
from sgdbounds_bounds.claims.facts import BIAS_BOUND, CONVEX, UNBIASED
from sgdbounds_bounds.claims.symbols import alpha_max
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.recording import below

# BIAS_BOUND speaks of the mean given the past, so it keeps out correlated noise, which UNBIASED lets in.
FACTS = (CONVEX, BIAS_BOUND, UNBIASED)


class ObjectiveKind(NamedTuple):
    """A step α costs kappa·α²·Y/2, where Y has a mean of at most V and a deviation of at most U."""

    label: str
    kappa: sympy.Expr
    V: sympy.Expr
    U: sympy.Expr
    conditions: tuple[Condition, ...] = ()


LIPSCHITZ = ObjectiveKind("Lipschitz objective", 1 / s.sigma_R, s.nu**2, s.sigma4 * (s.sigma4 + 2 * s.G))
SMOOTH = ObjectiveKind(
    "smooth objective",
    named("kappa", 1 / (s.sigma_R - alpha_max * s.L), r"\kappa"),
    (s.sigma + s.kink) ** 2,
    s.sigma4 * (s.sigma4 + 2 * s.kink),
    (Condition(below(alpha_max * s.L, s.sigma_R), "the steps must be below sigma_R/L"),),
)
CANTELLI = named("c", sqrt((1 - s.delta) / s.delta))


def deviation(objective: ObjectiveKind, B: sympy.Expr, W: sympy.Expr, W2: sympy.Expr) -> sympy.Expr:
    """What the tail adds to the mean. W and W2 are the sums of the steps' weights and of their squares."""
    return CANTELLI * (
        s.sigma_max * sqrt(2 * B * W / s.sigma_R) + objective.kappa * objective.U * sqrt(W2) / 2
    )
