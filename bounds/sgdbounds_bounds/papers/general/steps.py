"""The inequalities for one step from which the bounds are summed. They hold for every point z of the set."""

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition, at_most
from sgdbounds_bounds.claims.facts import CONVEX, SMOOTH, UNCONSTRAINED
from sgdbounds_bounds.formulas.letters import Letter, Observable
from sgdbounds_bounds.papers.recording import below, ours

alpha = Letter("alpha", r"\alpha_k", positive=True)
_NOW = Observable("excess_now", r"\left(f(x_k) - f(z)\right)")
_NEXT = Observable("excess_next", r"\left(f(x_{k+1}) - f(z)\right)")
_BEFORE, _AFTER = Observable("before", "D_R(z, x_k)"), Observable("after", "D_R(z, x_{k+1})")
_PUSH = Observable("push", r"\langle \zeta_k, z - x_k \rangle")
_ALONG = Observable("along", r"\langle \zeta_k, \nabla f(x_k) \rangle")
_ORACLE, _NOISE = Observable("oracle", r"\|\tilde{g}_k\|"), Observable("noise", r"\|\zeta_k\|")
_GRADIENT = Observable("gradient", r"\|\nabla f(x_k)\|")

_TELESCOPING = (1 - alpha * s.mu) * _BEFORE - _AFTER + alpha * _PUSH
_ROOM = s.sigma_R - alpha * s.L
_LIPSCHITZ = Case(at_most(alpha * _NOW, _TELESCOPING + alpha**2 * _ORACLE**2 / (2 * s.sigma_R)), (CONVEX,))
_SMOOTH = Case(
    at_most(alpha * _NEXT, _TELESCOPING + alpha**2 * (_NOISE + s.kink) ** 2 / (2 * _ROOM)),
    (CONVEX,),
    (Condition(below(0, _ROOM), "the step must be below sigma_R/L"),),
)
_SIZE = alpha * s.ell_mean
_FALL = (1 - _SIZE / 2) * _GRADIENT**2 + (1 - _SIZE) * _ALONG - _SIZE * _NOISE**2 / 2
_DESCENT = Case(at_most(alpha * _FALL, _NOW - _NEXT), (UNCONSTRAINED, SMOOTH))

CLAIMS = (
    ours("smd.step.lipschitz", "One step on a convex objective").states(_LIPSCHITZ),
    ours("smd.step.smooth", "One step on a smooth convex objective, which may have kinks").states(_SMOOTH),
    ours("psgd.free.step", "One step on a smooth objective, with no constraint").states(_DESCENT),
)
