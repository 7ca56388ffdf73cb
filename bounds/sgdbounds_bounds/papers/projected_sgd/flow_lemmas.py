"""Lemmas 12 to 15, on how far discrete steps carry the iteration without noise from the flow."""

from sympy import sqrt

from sgdbounds_bounds.claims.claim import at_most, equal
from sgdbounds_bounds.claims.symbols import D, ell, r, step, u
from sgdbounds_bounds.formulas.letters import Observable
from sgdbounds_bounds.papers.projected_sgd import observables as run
from sgdbounds_bounds.papers.projected_sgd.constants import SMOOTHNESS
from sgdbounds_bounds.papers.projected_sgd.noise_lemmas import growth
from sgdbounds_bounds.papers.projected_sgd.theorems import SHORT_STEPS
from sgdbounds_bounds.papers.recording import printed

_SUPPORT = Observable("reflection_support", r"\delta(\phi^D_k - \phi^D_{k+1})")
_ALONG = Observable("reflection_along", r"\langle \phi^D_k - \phi^D_{k+1}, x^D_{k+1} \rangle")

_MOST_PRESSURE = run.elapsed * D * u + D**2
_REFLECTION = sqrt(2 * u * _MOST_PRESSURE / r)
_ROOT = sqrt(run.longest)
STEP_LEVEL = growth * (u + _REFLECTION) * _ROOT
"""Lemmas 12, 13 and 15 together."""

_CENTRED = (
    "gamma and delta are the set's gauge and support function, about the centre of its ball of radius r."
)

CLAIMS = (
    printed("psgd.lemma12", "The flow against its discretisation").states(
        SMOOTHNESS.gives(at_most(run.c_to_d, _REFLECTION * _ROOT)),
        note="No instance comes near it: psgd.sharp.skorokhod bounds the same distance by at most half as much.",
    ),
    printed("psgd.lemma13", "The flow's move within one step").states(
        SMOOTHNESS.gives(at_most(run.flow_move, step * u))
    ),
    printed("psgd.lemma14", "The flow against its discretisation, between steps").states(
        SMOOTHNESS.gives(at_most(run.flow_to_d, step * u + _REFLECTION * _ROOT))
    ),
    printed("psgd.lemma15", "The iteration without noise against the discretised flow").states(
        SMOOTHNESS.gives(at_most(run.m_to_d, (growth - 1) * (u + _REFLECTION) * _ROOT), SHORT_STEPS)
    ),
    printed("psgd.eq14", "Projected increments solve the Skorokhod problem").states(
        SMOOTHNESS.gives(equal(_SUPPORT, _ALONG)),
        note="The paper gives the recursion. Here its reflections are normal, as Appendix E requires.",
    ),
    printed("psgd.eq43", "Tanaka's inequality for the flow").states(
        SMOOTHNESS.gives(at_most(run.c_to_d**2, 2 * run.gauge * run.pressure)), note=_CENTRED
    ),
    printed("psgd.eq44", "The gauge of the discretisation's error").states(
        SMOOTHNESS.gives(at_most(run.gauge, u * run.longest / r)), note=_CENTRED
    ),
    printed("psgd.eq46", "The flow's total reflection").states(
        SMOOTHNESS.gives(at_most(run.pressure, _MOST_PRESSURE)), note=_CENTRED
    ),
    printed("psgd.eq47", "The rate at which M and D part").states(
        SMOOTHNESS.gives(at_most(run.gradient_apart, ell * (run.m_to_d + run.flow_to_d))),
        note="The left side is the speed of the paper's rho, which bounds the rate of change of its norm.",
    ),
    printed("psgd.eq48", "One step of the distance from M to D").states(
        SMOOTHNESS.gives(
            at_most(run.next_m_to_d - run.m_to_d, ell * (step * run.m_to_d + run.flow_to_d_integral))
        )
    ),
)
