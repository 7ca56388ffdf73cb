"""Checks of the guarantees against simulated runs, and of how they scale with the problem's units."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.measure import GOLDSTEIN, MOREAU, Goldstein
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.projected_sgd import observations
from sgdbounds_verify.experiments.projected_sgd import scenarios as s
from sgdbounds_verify.experiments.projected_sgd.lemmas import rows_of, shifted
from sgdbounds_verify.experiments.scenario import guarantee, on_each
from sgdbounds_verify.judging.checks import GuaranteeCheck, PathCheck, SampleCheck
from sgdbounds_verify.judging.evidence import Sample, Trials
from sgdbounds_verify.judging.measures import trivial_bound

_ALGORITHM = s.WindowedScenario.algorithm


def _runs(context: AuditContext, scenario: s.WindowedScenario, radius: str | None) -> GuaranteeCheck:
    """At the radius b_k the measure is known only from above, with the error of the computed flow."""

    def draw(bounded: sympy.Expr, own_radius: str | None, trials: Trials) -> Sample:
        if bounded != Goldstein(deviation):
            return scenario.sample(context, bounded, own_radius, trials)
        rows, time = context.shared(rows_of, scenario, observations.whole, trials), scenario.constants["A"]
        low, high = (shifted(rows, side)["cost"].sum(axis=0, keepdims=True) / time for side in (-1, 1))
        return Sample(
            high, trivial_bound(GOLDSTEIN, scenario.setting), (high - low).max(), scenario.exhaustive
        )

    chosen = {"radius": radius and number("radius", radius), "window": scenario.window or None}
    return replace(guarantee(context, scenario, **chosen), draw=cache(draw))


def _at_radii(
    claims: str, scenarios: Iterable[s.WindowedScenario], *radii: str | None
) -> Iterator[Experiment]:
    """A radius of None leaves the radius to the claim."""
    for each, radius in product(scenarios, radii):
        instance = each.description + (f"; radius {radius}" if radius else "")
        yield from tried(claims, instance, _runs, each, radius)


def _moreau(context: AuditContext, scenario: s.WindowedScenario) -> SampleCheck:
    def draw(trials: Trials) -> dict[str, np.ndarray]:
        return {"moreau": scenario.simulated(context, trials, MOREAU)["moreau"].values}

    top = trivial_bound(MOREAU, scenario.setting)
    return SampleCheck(scenario.constants, draw, scenario.trials_in(context), top)


# The power of s by which each constant grows.
_UNITS = {"D": 1, "r": 1, "u": 1, "sigma_hat": 1, "sigma": 1, "Psi2": 1, "radius": 1, "osc": 2}
_REFERENCE = {"D": 2, "r": 1, "u": 1, "ell": 1, "ell_z": 1, "n": 10, "osc": 1, "step": 0.01, "N": 1000}
_CHOSEN = {"confidence": 0.95, "lambda": 0.05, "omega": 0.01, "window": 25}


def rescaled(context: AuditContext, scale: float = 0.001, as_printed: bool = False) -> PathCheck:
    """Every guarantee under each assumption, with and without a radius, in the usual units and in others."""
    pairs = []
    for noise in ({"sigma_hat": 0.3}, {"sigma": 1}, {"Psi2": 1}):
        for radius in ({}, {"radius": 100}):
            usual = _REFERENCE | _CHOSEN | noise | radius
            other = {name: value * scale ** _UNITS.get(name, 0) for name, value in usual.items()}
            settings = [typed_setting(_ALGORITHM, values) for values in (usual, other)]
            for claim in _ALGORITHM.guarantees:
                first, second = (planning.accuracy(claim, setting, as_printed) for setting in settings)
                if first.value is not None:
                    pairs.append([first.value, second.value, first.radius, second.radius])
    names = ("unit_level", "scaled_level", "unit_radius", "scaled_radius")
    return PathCheck(dict(zip(names, np.array(pairs, dtype=float).T, strict=True)) | {"s": scale})


_MEANS, _TAILS = "psgd.thm4.mean psgd.cor7.mean psgd.eq7", "psgd.thm4.tail psgd.cor7.tail psgd.eq8"
_WELL_SAMPLED = [replace(each, step="1/1024", N=4096, trials=1000) for each in s.MEDIUM]
_SHORT_WINDOWS = [replace(each, window=128) for each in (*s.LONG[2::3], s.STEADY)]


def general(claims: str) -> list[Experiment]:
    """The experiments that every guarantee at a fixed radius meets, so that a new one needs no change here."""
    return [
        *_at_radii(claims, _WELL_SAMPLED, "0.125"),
        *_at_radii(claims, [s.TIGHT_QUIET, s.TIGHT_NOISY], "1/32"),
    ]


EXPERIMENTS = (
    *general(" ".join(claim.id for claim in _ALGORITHM.guarantees)),
    *_at_radii(_MEANS, s.LONG, None),
    *_at_radii(f"{_MEANS} {_TAILS}", s.LONGER, "0.75"),
    *_at_radii(_MEANS, [s.STEADY], None),
    *_at_radii(_MEANS, [s.PATIENT], "0.375"),
    *_at_radii(_TAILS, [s.PATIENT], None, "0.375"),
    *_at_radii("psgd.sharp.mixing", _SHORT_WINDOWS, None, "0.5"),
    *on_each("psgd.sharp.moreau.mean psgd.sharp.moreau.tail", [s.TIGHT_NOISY], _moreau),
    Experiment("psgd.sharp.units", "every guarantee, with lengths divided by 1000", rescaled),
)
