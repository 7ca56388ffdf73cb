"""Lemmas 1 and 16 to 18, Remark 5, Section 4's measures and Example 1.

Π projects on the set, and Π_T and Π_N on its tangent and normal cones at x. δ is the set's support function,
so a vector v is normal at y exactly when δ(v) = ⟨v, y⟩.
"""

import sympy

from sgdbounds_bounds.claims.claim import Case, Condition, Kind, at_most, equal
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.symbols import N, lambda_, radius
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.recording import below, limit, printed, repeated

_QUOTIENT = Observable("quotient_error", r"\|N (\Pi(x + g/N) - x) - \Pi_T(g)\|")
_SUPPORT = Observable("residual_support", r"\delta(g - \Pi(g))")
_RESIDUAL = Observable("residual_along", r"\langle g - \Pi(g), \Pi(g) \rangle")
_RETURN = Observable("return_error", r"\|\Pi(x + \Pi_N(g)) - x\|")
_ALONG = Observable("tangent_along", r"\langle g, \Pi_T(g) \rangle")
_TANGENT = Observable("tangent_size", r"{\|\Pi_T(g)\|}")
_OTHER = Observable("other_along", r"\langle g - \Pi_T(g), y \rangle")
_OWN = Observable("own_along", r"\langle g - \Pi_T(g), \Pi_T(g) \rangle")
_SPLIT = Observable("split_error", r"\|g - \Pi_T(g) - \Pi_N(g)\|")
_DEPTH = Observable("depth", r"\mathrm{dist}(x, \partial \mathcal{X})")
_ENVELOPE = Observable("envelope_slope", r"\nabla \psi_\lambda(x)")
_SLOPE = Observable("slope", r"\nabla \bar{f}(x)")
_CURVATURE = Observable("curvature", "P")
_NOISY_MAPPING = Observable("noisy_mapping_at", r"\|x_k - x_{k+1}\| / \alpha_k")
_BELOW_END = Observable("below_end", r"\mathbf{1}(x < 1)")

VANISHING = Goldstein(N ** sympy.Rational(-1, 3))

_REMARK_5 = printed(
    "psgd.remark5", "Away from the boundary the Goldstein measure is the squared gradient"
).states(
    Case(
        equal(run.goldstein, run.gradient_size**2),
        conditions=(Condition(below(radius, _DEPTH), "no boundary may lie within R"),),
    ),
    note="The paper sums this over the steps.",
)
_LEMMA_18 = printed("psgd.lemma18", "Moreau's decomposition").states(equal(_SPLIT, 0))


def _at_least_half(measure: sympy.Expr, label: str) -> Case:
    return Case(at_most(sympy.Rational(1, 2), Expectation(measure)), label=label)


CLAIMS = (
    printed("psgd.lemma1", "A short projected step follows the tangent cone").states(
        equal(limit(_QUOTIENT), 0)
    ),
    printed("psgd.lemma16", "A projection is marked by a normal residual").states(
        Case(equal(_SUPPORT, _RESIDUAL), label="only if"),
        Case(equal(_RETURN, 0), label="if"),
        note="delta is the set's support function: v is normal at y exactly when delta(v) = <v, y>.",
    ),
    printed("psgd.lemma17", "A projection on the tangent cone is orthogonal").states(
        equal(_ALONG, _TANGENT**2)
    ),
    _LEMMA_18,
    printed("psgd.eq49", "Lemma 16 for the tangent cone", Kind.IDENTITY).states(
        at_most(_OTHER, _OWN), note="y is any vector of the tangent cone."
    ),
    repeated("psgd.eq50", _LEMMA_18),
    _REMARK_5,
    repeated("psgd.eq6", _REMARK_5),
    printed("psgd.section4", "How the measures of stationarity compare").states(
        Case(equal(run.normal_cone, run.tangent_cone), label="cones"),
        Case(at_most(run.goldstein, run.normal_cone), label="Goldstein"),
        Case(at_most(run.gradient_mapping, run.tangent_cone), label="gradient mapping"),
        Case(equal(_ENVELOPE, _SLOPE / (lambda_ * _CURVATURE + 1)), label="Moreau"),
        note="The last case is the paper's unconstrained quadratic, along an eigenvector of P. The "
        "inequalities are standard, and the paper does not display them.",
    ),
    printed(
        "psgd.example1", "The classical measures stay above 1/2, while the Goldstein measure vanishes"
    ).states(
        _at_least_half(_NOISY_MAPPING, "noisy gradient mapping"),
        _at_least_half(run.gradient_mapping, "gradient mapping"),
        _at_least_half(run.normal_cone, "normal cone"),
        _at_least_half(run.tangent_cone, "tangent cone"),
        note="f = -x + x*z on [-1, 1], with z = 2 or -2 by a fair coin, and non-rising steps below 1/2.",
    ),
    printed("psgd.example1.goldstein", "The Goldstein measure vanishes in Example 1").states(
        equal(limit(VANISHING), 0), note="The step is N^(-2/3), and the radius is its root."
    ),
    printed("psgd.eq9", "The normal-cone measure in Example 1").states(equal(run.normal_cone, _BELOW_END)),
)
