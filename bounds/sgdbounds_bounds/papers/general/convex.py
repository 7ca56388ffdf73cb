"""What the bounds for convex objectives share: the two kinds of objective, and the form of the tail."""

from typing import NamedTuple

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims.claim import OURS, Case, Claim, Condition, Kind, only
from sgdbounds_bounds.claims.symbols import (
    G,
    L,
    alpha_max,
    delta,
    kink,
    nu,
    sigma,
    sigma4,
    sigma_max,
    sigma_R,
)
from sgdbounds_bounds.formulas.expressions import named


class Objective(NamedTuple):
    """A step α costs kappa·α²·Y/2, where Y has a mean of at most V and a deviation of at most U."""

    label: str
    kappa: sympy.Expr
    V: sympy.Expr
    U: sympy.Expr
    conditions: tuple[Condition, ...] = ()


LIPSCHITZ = Objective("Lipschitz objective", 1 / sigma_R, nu**2, sigma4 * (sigma4 + 2 * G))
SMOOTH = Objective(
    "smooth objective",
    named("kappa", 1 / (sigma_R - alpha_max * L), r"\kappa"),
    (sigma + kink) ** 2,
    sigma4 * (sigma4 + 2 * kink),
    (Condition(sympy.Lt(alpha_max * L, sigma_R, evaluate=False), "the steps must be below sigma_R/L"),),
)
CANTELLI = named("c", sqrt((1 - delta) / delta))


def deviation(objective: Objective, B: sympy.Expr, W: sympy.Expr, W2: sympy.Expr) -> sympy.Expr:
    """What the tail adds to the mean. W and W2 are the sums of the steps' weights and of their squares."""
    return CANTELLI * (sigma_max * sqrt(2 * B * W / sigma_R) + objective.kappa * objective.U * sqrt(W2) / 2)


def guarantee(id: str, title: str, short: str, *cases: Case, note: str = "") -> Claim:
    return Claim(id, title, OURS, Kind.GUARANTEE, only("sharper", *cases), note, short=short)
