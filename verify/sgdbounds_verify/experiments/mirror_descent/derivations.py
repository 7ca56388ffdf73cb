"""Symbolic checks that each theorem follows from its proof's steps, and that the identities hold."""

import numpy as np
import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.papers.mirror_descent.limits import power
from sgdbounds_bounds.schedules import Schedule, parse_bias, parse_step
from sgdbounds_verify.experiments.framework import AuditContext, tried
from sgdbounds_verify.judging.checks import PathCheck, SymbolicCheck
from sgdbounds_verify.judging.checks.symbolic import letters


def _grid(_: AuditContext) -> PathCheck:
    """The corollary's conditions pick their own places among these."""
    values = {"D": 2, "G": 1, "nu1": 0.3, "n": 10, "R_sup": 2, "sigma_R": 1, "kappa1": 3}
    values_by_place = {
        "N": np.array([1, 10, 100, 10_000])[:, None, None],
        "delta": np.array([0.5, 0.05, 1e-6])[:, None],
        "epsilon": np.geomspace(0.01, 1000, 2000),
    }
    return PathCheck(
        {**values, **values_by_place}, schedule=Schedule(parse_step("0.5*k^-0.6"), parse_bias("0.2/k"))
    )


def _three_points(_: AuditContext) -> SymbolicCheck:
    """Any mirror map, known by its values and gradients. The inner products add over the coordinates."""
    places = x, current, following = sympy.symbols("x current following", real=True)
    mirror, slope = sympy.Function("R"), sympy.Function("slope")
    pairs = {"divergence": (x, current), "next_divergence": (x, following), "step_divergence": places[:0:-1]}
    values = {name: mirror(a) - mirror(b) - slope(b) * (a - b) for name, (a, b) in pairs.items()}
    return SymbolicCheck(values | {"mirror_push": (slope(following) - slope(current)) * (x - following)})


def _rate(_: AuditContext) -> SymbolicCheck:
    """Every p in (0, 1) is 1/(1 + q). A sum of falling terms is their integral, plus at most the first."""
    q, remainder = sympy.symbols("q remainder", positive=True)
    integral = (s.N ** (q / (1 + q)) - 1) * (1 + q) / q
    return SymbolicCheck({1 - power: q / (1 + q), s.total(s.k**-power): integral + remainder})


_ALL, _FLOATS = "all constants and steps", "both sides in floats, wherever the conditions hold"

EXPERIMENTS = (
    *tried("smd.derivation.smoothed", _ALL, lambda _: SymbolicCheck(letters("A S M rho"))),
    *tried("smd.derivation.thm3.6 smd.derivation.thm3.10", _ALL, lambda _: SymbolicCheck()),
    *tried("smd.derivation.cor3", "a grid of horizons, confidences and accuracies", _grid, method=_FLOATS),
    *tried("smd.eq2", "any mirror map", _three_points, cases=["three-point identity"]),
    *tried("smd.rate", "every p between 0 and 1", _rate),
)
