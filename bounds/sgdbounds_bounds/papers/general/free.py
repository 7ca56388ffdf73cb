"""The squared gradient of a smooth objective that need not be convex, with no constraint."""

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition, accuracy_bound, mean_bound
from sgdbounds_bounds.claims.facts import INDEPENDENT, SMOOTH, UNBIASED, UNCONSTRAINED
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import A, S, alpha_max, step, total
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.general.convex import CANTELLI, guarantee

theta = named("theta", 1 - s.ell_mean * alpha_max / 2, r"\theta")
C = named("C", s.osc + s.ell_mean * s.sigma**2 * S / 2)
_DEVIATION = (
    s.sigma_max * sqrt(alpha_max * C / theta)
    + s.ell_mean * s.sigma4**2 * sqrt(named("Q", total(step**4))) / 2
)

_HYPOTHESES = (
    (UNCONSTRAINED, SMOOTH, UNBIASED, INDEPENDENT),
    (Condition(sympy.Lt(s.ell_mean * alpha_max, 2, evaluate=False), "the steps must be below 2/ell_mean"),),
    "",
    sympy.S.Zero,  # the radius
)
_NOTE = "With no constraint, the Goldstein measure is the squared gradient at every radius."

CLAIMS = (
    guarantee(
        "psgd.free.mean",
        "Mean of the squared gradient, with no constraint",
        "Unconstrained mean bound",
        Case(mean_bound(Goldstein(0), C / (theta * A)), *_HYPOTHESES),
        note=_NOTE,
    ),
    guarantee(
        "psgd.free.tail",
        "Tail of the squared gradient, with no constraint",
        "Unconstrained tail bound",
        Case(accuracy_bound(Goldstein(0), (C + CANTELLI * _DEVIATION) / (theta * A)), *_HYPOTHESES),
        note=_NOTE,
    ),
)
