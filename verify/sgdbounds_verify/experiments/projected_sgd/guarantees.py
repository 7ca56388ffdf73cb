"""The guarantees, as the planner computes them, against runs; and their change under new units."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.measure import Goldstein
from sgdbounds_bounds.claims.method import PROJECTED_STEP
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.engine.simulation import simulate
from sgdbounds_verify.experiments.projected_sgd import scenes as s
from sgdbounds_verify.experiments.projected_sgd import views
from sgdbounds_verify.experiments.projected_sgd.watching import seed_of, shifted, table, trials_of
from sgdbounds_verify.experiments.runs import Request, Runs
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.experiment import Experiment, Lab
from sgdbounds_verify.judging.pathwise import Paths
from sgdbounds_verify.judging.runs import finished
from sgdbounds_verify.judging.sampled import Samples

_ALGORITHM = catalog.algorithm("projected-sgd")


def simulated(
    lab: Lab, scene: s.Scene, measures: tuple[str, ...], radius: float | None, trials: int, seed: int
) -> dict[str, np.ndarray]:
    """The measures at the end of the scene's run, as [1, trial]."""
    run = Run(PROJECTED_STEP, scene.schedule.step, scene.N, trials, seed)
    options = {"radius": radius, "moreau_lambda": scene.constants["lambda"] if "moreau" in measures else None}
    chosen = map(_ALGORITHM.measure_named, measures)
    result = simulate(scene.problem, run, chosen, checkpoints=[scene.N], execution=lab.execution, **options)
    return finished(result).values


def _measure(lab: Lab, scene: s.Scene, request: Request) -> Sample:
    top, trials, seed = scene.constants["u"] ** 2, request.trials, request.seed
    if request.measure != Goldstein(deviation):
        values = lab.shared(simulated, scene, ("goldstein",), request.radii[0], trials, seed)
        return Sample(values["goldstein"], top, exact=scene.exhaustive)
    rows = lab.shared(table, scene, views.whole, trials, seed)
    low, high = (
        shifted(rows, side)["cost"].sum(axis=0, keepdims=True) / scene.constants["A"] for side in (-1, 1)
    )
    return Sample(high, top, float((high - low).max()), scene.exhaustive)


def _runs(scene: s.Scene, radius: str | None, lab: Lab) -> Runs:
    chosen = {"delta": sympy.Rational(1, 20), "radius": None if radius is None else number("radius", radius)}
    setting = scene.setting.having(chosen | {"window": scene.window or None})
    return Runs(setting, [scene.N], partial(_measure, lab, scene), trials_of(lab, scene), seed_of(lab, scene))


def _tried(claims: Sequence[str], scenes: Iterable[s.Scene], *radii: str | None) -> Iterator[Experiment]:
    """A radius of None leaves the radius to the claim."""
    for scene in scenes:
        for radius in radii:
            instance = scene.describe() + ("" if radius is None else f"; radius {radius}")
            for claim in claims:
                yield Experiment(claim, instance, partial(_runs, scene, radius))


def _moreau(lab: Lab) -> Samples:
    scene = s.TIGHT_NOISY

    def draw(trials: int, seed: int) -> dict[str, np.ndarray]:
        return lab.shared(simulated, scene, ("moreau",), None, trials, seed)

    return Samples(
        scene.constants, draw, trials_of(lab, scene), seed_of(lab, scene), scene.constants["u"] ** 2
    )


# The power of s by which each constant grows.
_UNITS = {"D": 1, "r": 1, "u": 1, "sigma_hat": 1, "sigma": 1, "Psi2": 1, "radius": 1, "osc": 2}
_REFERENCE = {"D": 2, "r": 1, "u": 1, "ell": 1, "ell_z": 1, "n": 10, "osc": 1, "step": 0.01, "N": 1000}
_CHOSEN = {"confidence": 0.95, "lambda": 0.05, "omega": 0.01, "window": 25}


def rescaled(lab: Lab, scale: float = 0.001, as_printed: bool = False) -> Paths:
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
    return Paths(dict(zip(names, np.array(pairs, dtype=float).T, strict=True)) | {"s": scale})


_MEANS = ("psgd.thm4.mean", "psgd.cor7.mean", "psgd.eq7")
_TAILS = ("psgd.thm4.tail", "psgd.cor7.tail", "psgd.eq8")
_WELL_SAMPLED = [replace(each, step="1/1024", N=4096, trials=1000) for each in s.MEDIUM]
_SHORT_WINDOWS = [replace(each, window=128) for each in (*s.LONG[2::3], s.STEADY)]


def general(claims: Sequence[str]) -> list[Experiment]:
    """The experiments that every guarantee at a fixed radius meets, so that a new one needs no change here."""
    return [*_tried(claims, _WELL_SAMPLED, "0.125"), *_tried(claims, [s.TIGHT_QUIET, s.TIGHT_NOISY], "1/32")]


EXPERIMENTS = (
    *general([claim.id for claim in _ALGORITHM.guarantees]),
    *_tried(_MEANS, s.LONG, None),
    *_tried(_MEANS + _TAILS, s.LONGER, "0.75"),
    *_tried(_MEANS, [s.STEADY], None),
    *_tried(_MEANS, [s.PATIENT], "0.375"),
    *_tried(_TAILS, [s.PATIENT], None, "0.375"),
    *_tried(["psgd.sharp.mixing"], _SHORT_WINDOWS, None, "0.5"),
    Experiment("psgd.sharp.moreau.mean", s.TIGHT_NOISY.describe(), _moreau),
    Experiment("psgd.sharp.moreau.tail", s.TIGHT_NOISY.describe(), _moreau),
    Experiment("psgd.sharp.units", "every guarantee, with lengths divided by 1000", rescaled),
)
