"""Proofs by `check` of the one-step inequalities from which this project's bounds are derived.

The statement and its conditions come from the claim. An instance only says what its letters stand for, and what
the method and the hypotheses give at the points of one step: x goes to y, and z is any point of the set.
"""

from dataclasses import dataclass

import sympy

from sgdbounds_verify.experiments.framework import AuditContext, tried
from sgdbounds_verify.inequalities import check
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.judging.checks.symbolic import substituted
from sgdbounds_verify.judging.judgement import Assertion, Judgement
from sgdbounds_verify.results import Verdict

_WORK = 50_000
_LETTERS = {name: sympy.Symbol(name) for name in ("step", "alpha_max")}


@dataclass(frozen=True)
class CertificateCheck:
    """A check by the prover, on the domain `where`. That may omit hypotheses, so it proves but never refutes."""

    where: str

    def judge(self, assertion: Assertion) -> Judgement:
        relations = (assertion.statement, *(condition.relation for condition in assertion.case.conditions))
        sides = ([written(substituted(side, _LETTERS)) for side in x.args] for x in relations)
        claim, *conditions = (f" {x.rel_op} ".join(pair) for x, pair in zip(relations, sides, strict=True))
        result = check(claim, [self.where, *conditions], work=_WORK)
        if result.verdict is not Verdict.PROVED:
            return Judgement(
                Verdict.INCONCLUSIVE, f"the step is {result.verdict} as written out", "certificate"
            )
        used = sum(len(part.lines) for part in result.certificate)
        return Judgement(Verdict.PROVED, f"it is a weighted sum of {used} known inequalities", "certificate")


def _certified(_: AuditContext, where: str) -> CertificateCheck:
    return CertificateCheck(where)


def _divergence(u: str, v: str) -> str:
    return f"R({u}) - R({v}) - <grad R({v}), {u} - {v}>"


# The norm may be any, so lengths are numbers, tied to the vectors by Hölder's inequality: t is that of y - x.
_MIRROR_STEP = f"""
    R convex; x, y, z, g, zeta in R^n; sigma_R > 0; t >= 0
    <alpha*(g + zeta) + grad R(y) - grad R(x), z - y> >= 0
    <alpha*(g + zeta) + grad R(y) - grad R(x), x - y> >= 0
    step_divergence = {_divergence("y", "x")}; step_divergence >= sigma_R*t^2/2
"""
_CONVEX_STEP = f"""{_MIRROR_STEP}
    f convex; alpha > 0; mu >= 0; excess_now = f(x) - f(z); push = <zeta, z - x>
    before = {_divergence("z", "x")}; after = {_divergence("z", "y")}
    f(z) >= f(x) + <g, z - x> + mu*before
"""
_LIPSCHITZ = f"{_CONVEX_STEP} oracle >= 0; <g + zeta, x - y> <= oracle*t"
_SMOOTH = f"""{_CONVEX_STEP}
    L >= 0; kink >= 0; noise >= 0; excess_next = f(y) - f(z); <zeta, x - y> <= noise*t
    f(y) <= f(x) + <g, y - x> + L*t^2/2 + kink*t
"""
_INCREMENT = f"""{_MIRROR_STEP}
    step > 0; alpha = step; D >= 0; answer_norm >= 0; next_push = <g + zeta, z - y>
    divergence = {_divergence("z", "x")}; next_divergence = {_divergence("z", "y")}
    next_push <= D*answer_norm; <g + zeta, x - z> <= D*answer_norm
"""
_FREE = """
    ell_mean >= 0; alpha > 0; f ell_mean-smooth; x, z, zeta in R^n; y = x - alpha*(grad f(x) + zeta)
    excess_now = f(x) - f(z); excess_next = f(y) - f(z)
    gradient = norm(grad f(x)); noise = norm(zeta); along = <zeta, grad f(x)>
"""
# p is the proximal point of x, u and v are the gradients at the two, and p is a candidate for the envelope at y.
# The two cases of alpha_max need different certificates.
_ENVELOPE = """
    ell_mean >= 0; 0 < step <= alpha_max; alpha_max != lambda or alpha_max = lambda
    C convex set; p in C; x, u, v, z in R^n; y = proj(C, x - step*(u + z))
    norm(u - v) <= ell_mean*norm(x - p); <(x - p)/lambda - v, y - p> <= 0
    envelope_rise <= (norm(y - p)^2 - norm(x - p)^2)/(2*lambda); envelope_size = norm(x - p)/lambda
    envelope_push = <(1 - step/lambda)*(x - p) - step*(u - v), z>; noise_size = norm(z)
"""

_ANY_NORM = "any norm, mirror map and convex objective"
EXPERIMENTS = (
    *tried("smd.step.lipschitz", _ANY_NORM, _certified, _LIPSCHITZ),
    *tried("smd.step.smooth", _ANY_NORM, _certified, _SMOOTH),
    *tried("smd.sharp.step.increment", _ANY_NORM, _certified, _INCREMENT),
    *tried("psgd.free.step", "any smooth objective", _certified, _FREE),
    *tried("psgd.sharp.step", "any smooth objective and convex set", _certified, _ENVELOPE),
)
