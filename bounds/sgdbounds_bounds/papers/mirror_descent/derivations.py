"""That the finite-time theorems are what their proofs' steps add up to.

Simulation leaves the theorems' noise terms much room, while it can test the steps closely. These records are
assembled from both, so a constant that is wrong in a theorem and right in its steps shows here.
"""

from dataclasses import replace

import sympy

from sgdbounds_bounds.claims.claim import OURS, Case, Claim, Kind, at_most, equal, only
from sgdbounds_bounds.claims.symbols import A, D, delta, total
from sgdbounds_bounds.papers.mirror_descent import proof_steps, sharper, theorems
from sgdbounds_bounds.papers.mirror_descent.quantities import M, tau

_CASES = {claim.id: claim.form().cases for claim in (*theorems.CLAIMS, *proof_steps.CLAIMS, *sharper.CLAIMS)}


def _bound(claim_id: str, label: str = "") -> sympy.Expr:
    return next(case.bound for case in _CASES[claim_id] if case.label == label)


def _theorem_3_10(norm: str) -> Case:
    exponent = total(_bound("smd.eq15", norm).exp)
    return Case(
        equal(_bound("smd.thm3.10", norm), _bound("smd.eq14") + sympy.exp(exponent - tau)), label=norm
    )


def _smoothed(name: str, reach: sympy.Expr) -> Case:
    general, smoothed = (case.bound for case in _CASES[f"smd.sharp.{name}"])
    return Case(equal(smoothed, general + (1 - reach) * M / A), label=name)


CLAIMS = (
    Claim(
        "smd.derivation.smoothed",
        "For a smoothed objective, the sharper bounds have M in place of rho*M and D*M",
        OURS,
        Kind.IDENTITY,
        only("sharper", _smoothed("mean", sharper.rho), _smoothed("tail", D)),
    ),
    Claim(
        "smd.derivation.thm3.6",
        "Theorem 3.6 is (9), repaired, plus (10)",
        OURS,
        Kind.IDENTITY,
        only("sharper", Case(equal(_bound("smd.thm3.6"), _bound("smd.eq9") + _bound("smd.eq10")))),
    ),
    Claim(
        "smd.derivation.thm3.10",
        "The repaired Theorem 3.10 follows from (14) and the repaired (15)",
        OURS,
        Kind.IDENTITY,
        only("sharper", *(_theorem_3_10(case.label) for case in _CASES["smd.eq15"])),
    ),
    Claim(
        "smd.derivation.cor3",
        "The repaired Corollary 3 follows from the repaired Theorem 3.10",
        OURS,
        Kind.TAIL,
        only(
            "sharper",
            *(
                replace(case, statement=at_most(_bound("smd.thm3.10", case.label), delta))
                for case in _CASES["smd.cor3"]
            ),
        ),
    ),
)
