"""The problems that the search tries. Their constants are proved, so every hypothesis is kept or seen to fail."""

import json
import math
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.facts import BIAS_BOUND, CONVEX, INDEPENDENT, L1_NORM, MIXING
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import NOISES
from sgdbounds_verify.problems.sets import SETS

_NOT_CONVEX = ("-c*sum(x^2)/2", "c*sum(cos(3*x))/(3*sqrt(n))")
_CONVEX = ("c*x1", "c*x1", "c*max(x)", "c*abs(x1)", "c*sum(x^2)/2")
_SMOOTH = ("c*x1", "c*sum(x^2)/2", *_NOT_CONVEX)
_INDEPENDENT = ("none", "gaussian", "gaussian", "rademacher")
_MIXING = ("none", "gaussian", "rademacher", "ar1")
_SETS: dict[str, dict[str, float]] = {"ball": {"radius": 1}, "box": {"low": -1, "high": 1}, "simplex": {}}
# The least and the greatest value of each number, which is varied on a log scale.
_RANGES = {
    "dimension": (1, 500),
    "slope": (0.01, 10),
    "noise_ratio": (0.1, 10),
    "reach": (0.001, 1),
    "horizon": (100, 100_000),
    "radius": (0.01, 1),
}
_MOST_WORK = 8_000_000
"""The most that dimension times horizon may be, which keeps one try under a second."""


@dataclass(frozen=True)
class Design:
    """One problem and run that the search may try.

    The noise's scale and the bias are multiples of `slope`; `reach` is how far a first step moves.
    """

    objective: str
    set: str
    noise: str
    at_edge: bool
    decay: float
    bias_ratio: float
    dimension: float
    slope: float
    noise_ratio: float
    reach: float
    horizon: float
    radius: float

    @property
    def n(self) -> int:
        """One of a few dimensions, so that optima are solved once."""
        return max(int(float(f"{self.dimension:.0e}")), 2 if self.set == "simplex" else 1)

    @property
    def steps(self) -> int:
        return int(_short(min(self.horizon, _MOST_WORK / self.n)))

    @property
    def step(self) -> str:
        size = _short(self.reach / (self.slope * max(1, self.noise_ratio * (self.noise != "none"))))
        return f"{size:g}/k^{self.decay:g}" if self.decay else f"{size:g}"

    @property
    def niche(self) -> tuple[object, ...]:
        """Designs compete only within a niche, so that one early success does not end the search for others."""
        return (self.noise == "none", self.set, min(int(math.log10(self.n) * 1.5), 3))

    def section(self, algorithm: Algorithm) -> dict[str, Any]:
        """The problem, as a study file's [problem] has it."""
        noise: dict[str, Any] = {"kind": self.noise}
        if self.noise != "none":
            noise["scale"] = _short(self.slope * self.noise_ratio)
        if self.noise == "ar1":
            noise["correlation"] = 0.5
        section = {
            "objective": self.objective,
            "dimension": self.n,
            "values": {"c": _short(self.slope)},
            "set": {"kind": self.set, **_SETS[self.set]},
            "noise": noise,
        }
        if self.set == "simplex" and not algorithm.method.euclidean:
            section["mirror"] = "entropy"
        elif self.at_edge:
            section["start"] = [1] + [0] * (self.n - 1)
        if self.bias_ratio and BIAS_BOUND in algorithm.facts:
            section |= {"bias": _short(self.slope * self.bias_ratio), "bias_direction": [-1] * self.n}
        return section

    @property
    def least_value(self) -> float:
        return _short(self.slope) * _least_at_unit_slope(self.objective, self.set, self.n)

    def build(self, algorithm: Algorithm) -> tuple[Problem, Setting]:
        section = self.section(algorithm)
        for name, kinds in (("set", SETS), ("noise", NOISES)):
            section[name] = kinds[section[name].pop("kind")](**section[name])
        problem = Problem.from_formula(**section)
        setting = problem.setting(algorithm, {})
        given = {**setting.given, **_printed_constants(setting)}
        if algorithm.measure.has_radius:
            given["radius"] = Constant(rational(_short(self.radius)))
        return problem, replace(setting, given=given, step=parse_step(self.step))

    def witness(self, algorithm: Algorithm) -> dict[str, str]:
        words = {name: _words(value) for name, value in self.section(algorithm).items()}
        if "start" in words:
            words["start"] = "1 in the first coordinate, 0 in the others"
        if "bias_direction" in words:
            words["bias_direction"] = "-1 in every coordinate"
        radius = {"radius": f"{_short(self.radius):g}"} if algorithm.measure.has_radius else {}
        return words | {"step": self.step} | radius


@cache
def _least_at_unit_slope(objective: str, kind: str, n: int) -> float:
    domain = SETS[kind](**_SETS[kind])
    return Problem.from_formula(objective, dimension=n, values={"c": 1}, set=domain).optimum.high


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(each if name == "kind" else f"{name} = {each}" for name, each in value.items())
    return value if isinstance(value, str) else json.dumps(value)


def _printed_constants(setting: Setting) -> dict[str, Constant]:
    """The constants that only refuted forms use, at the values that their papers' proofs would take."""
    formulas = {
        x: formula for paper in setting.algorithm.papers for x, formula in paper.printed_values.items()
    }
    return {
        x.name: Constant(
            formula.subs({y: setting.value(y.name) for y in formula.free_symbols}), Origin.PROVED
        )
        for x, formula in formulas.items()
        if all(y.name in setting.constants for y in formula.free_symbols)
    }


def _short(value: float) -> float:
    """Two digits, so that a witness is easy to type."""
    return float(f"{value:.2g}")


@dataclass(frozen=True)
class Space:
    """The choices that a design may make. One that is listed twice is drawn twice as often."""

    objectives: tuple[str, ...]
    sets: tuple[str, ...]
    noises: tuple[str, ...]
    bias_ratios: tuple[float, ...]

    @classmethod
    def of(cls, claim: Claim, algorithm: Algorithm, study: Setting | None) -> "Space":
        """A user's claim lists no hypotheses, so it keeps those of the study that it was made in."""
        objectives = _CONVEX if CONVEX in algorithm.facts else _SMOOTH
        noises = _MIXING if MIXING in algorithm.facts else _INDEPENDENT
        space = cls(objectives, ("ball", *_SETS), noises, (0, 0, 0, 0.1, 1))
        if study is None:
            return space
        names = {symbol.name for symbol in claim.form().cases[0].statement.atoms(sympy.Symbol)}
        if CONVEX in study.facts or names & {"gap", "f_star", "x_star"}:
            space = replace(space, objectives=tuple(f for f in space.objectives if f not in _NOT_CONVEX))
        if not algorithm.method.euclidean:  # Its runs on the simplex have the entropy map.
            space = replace(space, sets=("simplex",) if L1_NORM in study.facts else ("ball", "box"))
        if INDEPENDENT in study.facts:
            space = replace(space, noises=tuple(noise for noise in space.noises if noise != "ar1"))
        return replace(space, bias_ratios=(0,)) if study.bias == 0 else space

    def draw(self, generator: np.random.Generator) -> Design:
        def pick(*choices: Any) -> Any:
            return choices[generator.integers(len(choices))]

        numbers = {name: math.exp(generator.uniform(*np.log(ends))) for name, ends in _RANGES.items()}
        return Design(
            objective=pick(*self.objectives),
            set=pick(*self.sets),
            noise=pick(*self.noises),
            at_edge=pick(False, True),
            decay=pick(0, 0, 0.6),
            bias_ratio=pick(*self.bias_ratios),
            **numbers,
        )

    def vary(self, design: Design, generator: np.random.Generator) -> Design:
        """A neighbour: some numbers moved by a random factor, and now and then a choice made afresh."""
        other, spread = self.draw(generator), generator.choice([0.3, 1.2])
        changes: dict[str, Any] = {}
        for name in (field.name for field in fields(design)):
            if name in _RANGES and generator.random() < 0.5:
                moved = getattr(design, name) * math.exp(generator.normal(0, spread))
                changes[name] = float(np.clip(moved, *_RANGES[name]))
            elif name not in _RANGES and generator.random() < 0.15:
                changes[name] = getattr(other, name)
        return replace(design, **changes)
