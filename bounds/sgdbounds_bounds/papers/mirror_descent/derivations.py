"""That the finite-time theorems are what their proofs' steps add up to.

Simulation leaves the theorems' noise terms much room, while it can test the steps closely. These records are
assembled from both, so a constant that is wrong in a theorem and right in its steps shows here.
"""

from dataclasses import replace

import sympy

from sgdbounds_bounds.claims.claim import Case, Kind, at_most, equal
from sgdbounds_bounds.claims.symbols import A, D, delta, total
from sgdbounds_bounds.papers.mirror_descent import guarantees, proof_steps, sharper
from sgdbounds_bounds.papers.mirror_descent.quantities import REPAIRED_MOMENTS, M, NoiseMoments, tau
from sgdbounds_bounds.papers.recording import ours

_BOUNDS = {
    (claim.id, case.label): case.bound
    for claim in (*guarantees.CLAIMS, *proof_steps.CLAIMS, *sharper.CLAIMS)
    for case in claim.form().cases
}


def _bound(claim_id: str, label: str = "") -> sympy.Expr:
    return _BOUNDS[claim_id, label]


def _smoothed(name: str, reach: sympy.Expr) -> Case:
    general, smoothed = _bound(f"smd.sharp.{name}"), _bound(f"smd.sharp.{name}", sharper.SMOOTHING.label)
    return Case(equal(smoothed, general + (1 - reach) * M / A), label=name)


def _theorem_3_10(noise: NoiseMoments) -> Case:
    squares = sympy.exp(total(_bound("smd.eq15", noise.label).exp) - tau)
    return Case(equal(_bound("smd.thm3.10", noise.label), _bound("smd.eq14") + squares), label=noise.label)


def _corollary_3(noise: NoiseMoments) -> Case:
    statement = at_most(_bound("smd.thm3.10", noise.label), delta)
    return replace(guarantees.repaired_corollary_3(noise), statement=statement)


CLAIMS = (
    ours(
        "smd.derivation.smoothed",
        "For a smoothed objective, the sharper bounds have M in place of rho*M and D*M",
    ).states(_smoothed("mean", sharper.rho), _smoothed("tail", D)),
    ours("smd.derivation.thm3.6", "Theorem 3.6 is (9), repaired, plus (10)").states(
        equal(_bound("smd.thm3.6"), _bound("smd.eq9") + _bound("smd.eq10"))
    ),
    ours(
        "smd.derivation.thm3.10", "The repaired Theorem 3.10 follows from (14) and the repaired (15)"
    ).states(*map(_theorem_3_10, REPAIRED_MOMENTS)),
    ours(
        "smd.derivation.cor3", "The repaired Corollary 3 follows from the repaired Theorem 3.10", Kind.TAIL
    ).states(*map(_corollary_3, REPAIRED_MOMENTS)),
)
