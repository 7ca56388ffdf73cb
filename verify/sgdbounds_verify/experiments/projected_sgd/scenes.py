"""The instances on which the paper's claims are tried. Their constants are proved from the problems."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.facts import INDEPENDENT, SUB_GAUSSIAN, Fact
from sgdbounds_bounds.claims.setting import Constant, Setting
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AR1, AdditiveNoise, Gaussian, NoNoise, Rademacher, StudentT
from sgdbounds_verify.problems.sets import Ball, Box, ConvexSet, Simplex

_CHOICES = {"delta": 0.05, "epsilon": 3.0, "radius": 0.125, "lambda": 0.5, "omega": 0.25}
"""The values of what the lemmas leave free, unless a scene has its own."""


@dataclass(frozen=True, eq=False)
class Landscape:
    """An objective on a set, with a start. All share two formulas, and so their kernels."""

    name: str
    set: ConvexSet
    start: tuple[float, ...]
    slope: tuple[float, ...]
    curvature: float | tuple[float, ...] = 0
    twist: float = 0

    @cached_property
    def problem(self) -> Problem:
        n = len(self.start)
        formula, values = "sum(c*x^2)/2 + dot(g, x)", {"c": np.full(n, self.curvature), "g": self.slope}
        if n > 1:
            formula, values = f"{formula} + b*sin(x1)*x2", values | {"b": self.twist}
        return Problem.from_formula(formula, dimension=n, values=values, set=self.set, start=self.start)


@dataclass(frozen=True, eq=False)
class Scene:
    """A run of N steps, with `substeps` steps of the computed flow to each.

    A `script` gives every path of a finite law, as noise[step, coordinate, path], in place of sampled trials.
    `window` is the number of steps in a window, or 0 for the paper's. `typed` replaces or adds constants.
    """

    landscape: Landscape
    noise: AdditiveNoise
    step: str
    N: int
    trials: int = 1
    substeps: int = 1
    window: int = 0
    script: Callable[["Scene"], np.ndarray] | None = None
    typed: Mapping[str, Any] = field(default_factory=dict)
    noise_in_words: str = ""

    @cached_property
    def problem(self) -> Problem:
        return replace(self.landscape.problem, noise=self.noise)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(parse_step(self.step))

    @cached_property
    def setting(self) -> Setting:
        typed = {name: Constant(number(name, value)) for name, value in self.typed.items()}
        proved = _proved(self.landscape, self.noise)
        return replace(proved, given={**proved.given, **typed}, step=self.schedule.step)

    @cached_property
    def constants(self) -> dict[str, float]:
        """The setting's constants, the run's sums and the free parameters, as floats."""
        steps = self.schedule.floats(1, self.N, self.N)[0]
        sums = {"A": steps.sum(), "S": steps @ steps, "alpha_max": steps.max()}
        return _CHOICES | sums | {name: float(each.value) for name, each in self.setting.constants.items()}

    @property
    def exhaustive(self) -> bool:
        """Whether the paths are all that the noise allows, so that means over them are exact."""
        return self.script is not None or isinstance(self.noise, NoNoise)

    @property
    def lacks(self) -> list[Fact]:
        """The facts about the noise that do not hold, known without proving the constants."""
        holds = {
            INDEPENDENT: self.noise.independent,
            SUB_GAUSSIAN: self.noise.sub_gaussian() is not None,
        }
        return [fact for fact, known in holds.items() if not known]

    @property
    def correlation(self) -> float:
        return float(self.noise.correlation) if isinstance(self.noise, AR1) else 0.0

    def describe(self) -> str:
        noise = self.noise_in_words or self.noise.describe()
        noise += ", on every path of its coin tosses" if self.script is tosses else ""
        windows = f" in windows of {self.window}" if self.window else ""
        return f"{self.landscape.name}; {noise}; {self.N:,} steps of {self.step}{windows}"


@cache
def _proved(landscape: Landscape, noise: AdditiveNoise) -> Setting:
    return replace(landscape.problem, noise=noise).setting("projected-sgd")


def tosses(scene: Scene) -> np.ndarray:
    """Every path of the noise when its innovations are fair coins. The earliest coins vary slowest.

    An AR(1) driven by coins has the covariances of the Gaussian one, and so the same mixing constant.
    """
    count, correlation = scene.N * scene.problem.dimension, scene.correlation
    signs = 2.0 * np.indices((2,) * count).reshape(scene.N, -1, 2**count) - 1
    later, earlier = np.indices((scene.N, scene.N))
    weights = np.tril(correlation ** np.abs(later - earlier)) * np.where(
        earlier, np.sqrt(1 - correlation**2), 1
    )
    return float(scene.noise.scale) * np.tensordot(weights, signs, 1)


def interval(low: float, high: float, start: float, slope: float, curvature: float = 0) -> Landscape:
    bend = f" + {curvature / 2:g}*x^2" if curvature else ""
    line = {1.0: "x", -1.0: "-x"}.get(slope, f"{slope:g}*x")
    formula = f"{line}{bend}".removeprefix("0*x + ").replace("+ -", "- ")
    name = f"f = {formula} on [{low:g}, {high:g}] from {start:g}"
    return Landscape(name, Box(low, high), (start,), (slope,), curvature)


# Each starts on the boundary, and its flow slides along it.
SADDLES = (
    Landscape("a saddle on a square", Box(-1, 1), (-1, 0.75), (0.1, 0.5), (-0.25, 0.1), 0.05),
    Landscape("a saddle on a disc", Ball(1), (-0.8, 0.6), (0.4, 0.3), (-0.25, 0.1), 0.05),
    Landscape("a saddle on a simplex", Simplex(), (0, 0.9, 0.1), (0.6, 0.3, -0.1), (-0.25, 0.1, -0.1), 0.05),
)
RAMP = interval(0, 1, 1, 1)
EXAMPLE_1 = interval(-1, 1, 1, -1)

FIGURE_2 = (("3/8", 9), ("1/(k + 1)", 20))

NO_NOISE, EXAMPLE_NOISE = NoNoise(), Rademacher(2)
_COIN, _CORRELATED = Rademacher(0.5), AR1(0.5, 0.5)
_ASSUMPTIONS = (Gaussian(0.5), StudentT(0.5, 5), _CORRELATED)
_QUIET = (Gaussian(0.1), StudentT(0.1, 5), AR1(0.1, 0.5))

SHORT = tuple(Scene(each, noise, "0.3/k^0.2", 21, 1000) for each in SADDLES for noise in _ASSUMPTIONS)
"""Every set under A1, A2 and A3, with many trials."""

MEDIUM = tuple(Scene(each, noise, "1/32", 64, 300, 2) for each in SADDLES for noise in _QUIET)
"""The same, between the two."""

_STEEP = [
    replace(each, name=each.name.replace("a ", "a steep ", 1), slope=tuple(4 * g for g in each.slope))
    for each in SADDLES
]
LONG = tuple(Scene(each, noise, "1/2048", 8192, 64) for each in _STEEP for noise in _QUIET)
"""The same, with steps short enough for Lemma 2 and Theorem 4 to say something."""

LONGER = tuple(replace(each, step="2^-13", N=2**18) for each in LONG)
"""Runs long enough for Corollary 7's mean bound. They are simulated without the flow."""

DECAYING = tuple(
    Scene(each, noise, "0.5/k^0.6", 3000, 32, 2) for each, noise in zip(SADDLES, _ASSUMPTIONS, strict=True)
)

TOSSED = tuple(
    Scene(each, noise, "1/3", 12 // len(each.start), substeps=16, script=tosses)
    for each in SADDLES
    for noise in (_COIN, _CORRELATED)
)
"""Runs short enough for every path to be listed."""

SLIDES = tuple(Scene(each, NO_NOISE, "1/4", 4, substeps=4096) for each in SADDLES)
"""Flows that are computed finely enough for the proofs' sharpest steps."""

# Each of the rest makes some of the inequalities nearly tight.
_PLAIN, _HILL = interval(-1, 1, 0, 0.001), interval(-4, 4, 0, 0, -0.5)
_NARROW = interval(-0.125, 0.125, 0.125, -1)
PLAIN = Scene(_PLAIN, _COIN, "1/8", 8, 1000, 4)
NARROW = Scene(_NARROW, EXAMPLE_NOISE, "1/8", 8, 2000, 4)
TOSSED_PLAIN, TOSSED_NARROW = (replace(each, script=tosses) for each in (PLAIN, NARROW))
TOSSED_HILL = Scene(_HILL, _COIN, "1/8", 8, script=tosses, substeps=4)
_EXACT = {"u": 1, "osc": 1}  # the ramp's, which interval arithmetic rounds up
TOSSED_EXAMPLE = Scene(EXAMPLE_1, EXAMPLE_NOISE, "1/4", 10, script=tosses)
TIGHT_QUIET = Scene(
    RAMP, NO_NOISE, "1/1024", 2048, typed={**_EXACT, "radius": "1/32", "lambda": "1/32", "omega": 1e-9}
)
TIGHT_NOISY = Scene(
    RAMP, Rademacher(1), "2^-14", 2**15, 1000, typed={**_EXACT, "lambda": "1/32", "omega": 0.0189}
)
STEADY = Scene(interval(0, 4, 4, 1), Rademacher(0.25), "1/1024", 2**14, 32)
PATIENT = Scene(interval(0, 2, 2, 1), Rademacher(1 / 64), "2^-16", 2**20, 64)
DESCENT = Scene(RAMP, NO_NOISE, "1/64", 64)
CORNER = Scene(Landscape("a plane on a square", Box(-1, 1), (0.5, 0), (-1, -0.5)), NO_NOISE, "1/8", 24)
CROSSING = Scene(interval(0, 0.5, 0, -1, 0.125), NO_NOISE, "1/2", 1, substeps=4096)
ARC = Scene(Landscape("a plane on a disc", Ball(1), (0, 1), (-4, 0)), NO_NOISE, "1/2", 1, substeps=4096)
RELEASE = Scene(
    Landscape("a flow that leaves a wall", Box((-0.5, 0), (0.5, 0.35)), (0.5, 0), (1.7, -0.2), twist=5.6),
    NO_NOISE,
    "1/2",
    1,
    substeps=2**16,
)
