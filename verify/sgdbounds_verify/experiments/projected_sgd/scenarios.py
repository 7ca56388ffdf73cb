"""The smooth problems and the runs on which the paper's claims are tried."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.facts import INDEPENDENT, SUB_GAUSSIAN, Fact
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.scenario import NamedProblem, Scenario
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AR1, AdditiveNoise, Gaussian, NoNoise, Rademacher, StudentT
from sgdbounds_verify.problems.sets import Ball, Box, ConvexSet, Simplex

NO_NOISE = NoNoise()

_CHOICES = {"epsilon": 3.0, "radius": 0.125, "lambda": 0.5, "omega": 0.25}
"""The values of what the lemmas leave free, unless a scenario has its own."""


def quadratic(
    name: str, set: ConvexSet, start: Any, slope: Any, curvature: Any = 0, twist: float = 0
) -> NamedProblem:
    """A quadratic, with a twist in two dimensions or more. All share two formulas, and so their kernels."""
    n = len(start)
    formula, values = "sum(c*x^2)/2 + dot(g, x)", {"c": np.full(n, curvature), "g": slope}
    if n > 1:
        formula, values = f"{formula} + b*sin(x1)*x2", values | {"b": twist}
    return NamedProblem(
        name, partial(Problem.from_formula, formula, dimension=n, values=values, set=set, start=start)
    )


@dataclass(frozen=True, eq=False)
class WindowedScenario(Scenario):
    """A scenario of projected SGD, cut into windows of `window` steps, or into the paper's if that is 0.

    The computed flow takes `substeps` steps to each of the run's. A `script` gives every path of a finite law,
    as noise[step, coordinate, path], in place of sampled trials. A `label` describes the noise.
    """

    algorithm = catalog.algorithm("projected-sgd")

    noise: AdditiveNoise = NO_NOISE
    substeps: int = 1
    window: int = 0
    script: Callable[["WindowedScenario"], np.ndarray] | None = None

    @property
    def description(self) -> str:
        noise = self.label or self.noise.describe()
        noise += ", on every path of its coin tosses" if self.script is tosses else ""
        windows = f" in windows of {self.window}" if self.window else ""
        return f"{self.base.name}; {noise}; {self.N:,} steps of {self.step}{windows}"

    @cached_property
    def constants(self) -> dict[str, float]:
        steps = self.steps
        return _CHOICES | {"A": steps.sum(), "S": steps @ steps, "alpha_max": steps.max()} | super().constants

    @property
    def exhaustive(self) -> bool:
        return self.script is not None or super().exhaustive

    @property
    def lacks(self) -> list[Fact]:
        """The facts about the noise that do not hold, known without proving the constants."""
        holds = {INDEPENDENT: self.noise.independent, SUB_GAUSSIAN: self.noise.sub_gaussian() is not None}
        return [fact for fact, known in holds.items() if not known]

    @property
    def correlation(self) -> float:
        return float(self.noise.correlation) if isinstance(self.noise, AR1) else 0.0


def tosses(scenario: WindowedScenario) -> np.ndarray:
    """Every path of the noise when its innovations are fair coins. The earliest coins vary slowest.

    An AR(1) driven by coins has the covariances of the Gaussian one, and so the same mixing constant.
    """
    count, correlation = scenario.N * scenario.problem.dimension, scenario.correlation
    signs = 2.0 * np.indices((2,) * count).reshape(scenario.N, -1, 2**count) - 1
    later, earlier = np.indices((scenario.N, scenario.N))
    weights = np.tril(correlation ** np.abs(later - earlier)) * np.where(
        earlier, np.sqrt(1 - correlation**2), 1
    )
    return float(scenario.noise.scale) * np.tensordot(weights, signs, 1)


def on_interval(low: float, high: float, start: float, slope: float, curvature: float = 0) -> NamedProblem:
    bend = f" + {curvature / 2:g}*x^2" if curvature else ""
    line = {1.0: "x", -1.0: "-x"}.get(slope, f"{slope:g}*x")
    formula = f"{line}{bend}".removeprefix("0*x + ").replace("+ -", "- ")
    name = f"f = {formula} on [{low:g}, {high:g}] from {start:g}"
    return quadratic(name, Box(low, high), (start,), (slope,), curvature)


def _saddles(kind: str, steepness: int) -> list[NamedProblem]:
    """A saddle on each kind of set. It starts on the boundary, and its flow slides along it."""
    shapes = (
        ("square", Box(-1, 1), (-1, 0.75), (0.1, 0.5), (-0.25, 0.1)),
        ("disc", Ball(1), (-0.8, 0.6), (0.4, 0.3), (-0.25, 0.1)),
        ("simplex", Simplex(), (0, 0.9, 0.1), (0.6, 0.3, -0.1), (-0.25, 0.1, -0.1)),
    )
    return [
        quadratic(f"a {kind} on a {name}", domain, start, steepness * np.array(slope), curvature, 0.05)
        for name, domain, start, slope, curvature in shapes
    ]


_SADDLES, _STEEP = _saddles("saddle", 1), _saddles("steep saddle", 4)
RAMP, EXAMPLE_1 = on_interval(0, 1, 1, 1), on_interval(-1, 1, 1, -1)

FIGURE_2 = (("3/8", 9), ("1/(k + 1)", 20))

EXAMPLE_NOISE, _COIN, _CORRELATED = Rademacher(2), Rademacher(0.5), AR1(0.5, 0.5)
_ASSUMPTIONS = (Gaussian(0.5), StudentT(0.5, 5), _CORRELATED)
_QUIET = (Gaussian(0.1), StudentT(0.1, 5), AR1(0.1, 0.5))
_run = WindowedScenario

SHORT = tuple(_run(each, "0.3/k^0.2", 21, 1000, noise) for each in _SADDLES for noise in _ASSUMPTIONS)
"""Many short runs on every set, under each of the noise assumptions A1, A2 and A3."""

MEDIUM = tuple(_run(each, "1/32", 64, 300, noise, substeps=2) for each in _SADDLES for noise in _QUIET)
"""Runs of two windows on every set, with less noise."""

LONG = tuple(_run(each, "1/2048", 8192, 64, noise) for each in _STEEP for noise in _QUIET)
"""Runs with steps short enough for Lemma 2 and Theorem 4 to say something."""

LONGER = tuple(replace(each, step="2^-13", N=2**18) for each in LONG)
"""Runs long enough for Corollary 7's mean bound. They are simulated without the flow."""

DECAYING = tuple(
    _run(each, "0.5/k^0.6", 3000, 32, noise, substeps=2)
    for each, noise in zip(_SADDLES, _ASSUMPTIONS, strict=True)
)

TOSSED = tuple(
    _run(each, "1/3", N, noise=noise, substeps=16, script=tosses)
    for each, N in zip(_SADDLES, (6, 6, 4), strict=True)
    for noise in (_COIN, _CORRELATED)
)
"""Runs of 12 coin tosses, so that every path can be listed."""

SLIDES = tuple(_run(each, "1/4", 4, substeps=4096) for each in _SADDLES)
"""Flows that are computed finely enough for the proofs' sharpest steps."""

# Each of the rest makes some of the inequalities nearly tight.
PLAIN = _run(on_interval(-1, 1, 0, 0.001), "1/8", 8, 1000, _COIN, substeps=4)
NARROW = _run(on_interval(-0.125, 0.125, 0.125, -1), "1/8", 8, 2000, EXAMPLE_NOISE, substeps=4)
TOSSED_PLAIN, TOSSED_NARROW = (replace(each, script=tosses) for each in (PLAIN, NARROW))
TOSSED_HILL = replace(TOSSED_PLAIN, base=on_interval(-4, 4, 0, 0, -0.5))
TOSSED_EXAMPLE = _run(EXAMPLE_1, "1/4", 10, noise=EXAMPLE_NOISE, script=tosses, fixed=True)
_TIGHT = {"u": 1, "osc": 1, "lambda": "1/32"}  # Interval arithmetic rounds the ramp's u and osc up.
TIGHT_QUIET = _run(RAMP, "1/1024", 2048, typed={**_TIGHT, "radius": "1/32", "omega": 1e-9})
TIGHT_NOISY = _run(RAMP, "2^-14", 2**15, 1000, Rademacher(1), {**_TIGHT, "omega": 0.0189})
STEADY = _run(on_interval(0, 4, 4, 1), "1/1024", 2**14, 32, Rademacher(0.25))
PATIENT = _run(on_interval(0, 2, 2, 1), "2^-16", 2**20, 64, Rademacher(1 / 64))
DESCENT = _run(RAMP, "1/64", 64)
CORNER = _run(quadratic("a plane on a square", Box(-1, 1), (0.5, 0), (-1, -0.5)), "1/8", 24)
CROSSING = _run(on_interval(0, 0.5, 0, -1, 0.125), "1/2", substeps=4096)
ARC = _run(quadratic("a plane on a disc", Ball(1), (0, 1), (-4, 0)), "1/2", substeps=4096)
_WALL = quadratic("a flow that leaves a wall", Box((-0.5, 0), (0.5, 0.35)), (0.5, 0), (1.7, -0.2), twist=5.6)
RELEASE = _run(_WALL, "1/2", substeps=2**16)
