"""The squared gradient of a smooth objective that need not be convex, with no constraint."""

import sympy
from sympy import sqrt

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition, accuracy_bound, mean_bound
from sgdbounds_bounds.claims.facts import INDEPENDENT, SMOOTH, UNBIASED, UNCONSTRAINED
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import A, Q, S, alpha_max
from sgdbounds_bounds.formulas.expressions import named
from sgdbounds_bounds.papers.general.convex import CANTELLI
from sgdbounds_bounds.papers.recording import below, ours

theta = named("theta", 1 - s.ell_mean * alpha_max / 2, r"\theta")
C = named("C", s.osc + s.ell_mean * s.sigma**2 * S / 2)
_DEVIATION = s.sigma_max * sqrt(alpha_max * C / theta) + s.ell_mean * s.sigma4**2 * sqrt(Q) / 2

_HYPOTHESES = (
    (UNCONSTRAINED, SMOOTH, UNBIASED, INDEPENDENT),
    (Condition(below(s.ell_mean * alpha_max, 2), "the steps must be below 2/ell_mean"),),
    "",
    sympy.S.Zero,  # the radius
)
_NOTE = "With no constraint, the Goldstein measure is the squared gradient at every radius."
_MEAN = Case(mean_bound(Goldstein(0), C / (theta * A)), *_HYPOTHESES)
_TAIL = Case(accuracy_bound(Goldstein(0), (C + CANTELLI * _DEVIATION) / (theta * A)), *_HYPOTHESES)

CLAIMS = (
    ours("psgd.free.mean", "Mean of the squared gradient, with no constraint").states(
        _MEAN, note=_NOTE, short="Unconstrained mean bound"
    ),
    ours("psgd.free.tail", "Tail of the squared gradient, with no constraint").states(
        _TAIL, note=_NOTE, short="Unconstrained tail bound"
    ),
)
