"""The problems that the search tries. Their constants are proved, so every hypothesis is kept or seen to fail."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import sympy
from scipy.special import expit, logit

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.claims.facts import BIAS_BOUND, CONVEX, INDEPENDENT, MIXING, SMOOTH, UNCONSTRAINED
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.formulas.expressions import Named
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.problem import Problem

# Each objective with what it is: convex, smooth, and bounded below on the whole space.
_OBJECTIVES = (
    *[("c*x1", "convex smooth")] * 2,
    ("c*max(x)", "convex"),
    ("c*abs(x1)", "convex bounded"),
    ("c*sum(x^2)/2", "convex smooth bounded"),
    ("c*(x1^2 + sum(x^2)/30)/2", "convex smooth bounded"),
    ("c*(abs(x1) + sum(x^2)/2)", "convex bounded"),
    ("-c*sum(x^2)/2", "smooth"),
    ("c*sum(cos(3*x))/(3*sqrt(n))", "smooth bounded"),
)
_SETS = {"ball": {"radius": 1}, "box": {"low": -1, "high": 1}}
LONGEST = 100_000
_MOST_WORK = 8_000_000
"""The most that dimension times horizon may be, which keeps one try under a second."""


def _short(value: float) -> float:
    """Two digits, so that a witness is easy to type."""
    return float(f"{value:.2g}")


@dataclass(frozen=True)
class Space:
    """What a search may choose: each of `choices` among its options, and each of `ranges` between its ends.

    An option that is listed twice is drawn twice as often. Numbers vary on a log scale.
    """

    choices: Mapping[str, tuple[Any, ...]]
    ranges: Mapping[str, tuple[float, float]]

    def draw(self, generator: np.random.Generator) -> dict[str, Any]:
        numbers = {name: math.exp(generator.uniform(*np.log(ends))) for name, ends in self.ranges.items()}
        return numbers | {name: each[generator.integers(len(each))] for name, each in self.choices.items()}

    def vary(self, point: Mapping[str, Any], generator: np.random.Generator) -> dict[str, Any]:
        """A neighbour: some numbers moved by a random factor, and now and then a choice made afresh."""
        other, spread = self.draw(generator), generator.choice([0.3, 1.2])
        changes = {name: other[name] for name in self.choices if generator.random() < 0.15}
        for name, ends in self.ranges.items():
            if generator.random() < 0.5:
                changes[name] = float(np.clip(point[name] * math.exp(generator.normal(0, spread)), *ends))
        return {**point, **changes}


def problem_space(case: Case, algorithm: Algorithm, study: Problem | None) -> Space:
    """The designs that can meet the case's hypotheses. A study's claim also keeps the kind of its `study`."""
    names = words_in(case.measure.quantity if case.measure else case.statement)
    convex = CONVEX in case.facts or not algorithm.method.euclidean or names & {"gap", "f_star", "x_star"}
    smooth = SMOOTH in case.facts or (algorithm.measure.has_radius and not convex)
    free = UNCONSTRAINED in case.facts or bool(study and study.set.everything)
    wanted = {word for word, asked in (("convex", convex), ("smooth", smooth), ("bounded", free)) if asked}
    sets: tuple[str | None, ...] = (None,) if free else ("ball", "ball", "box", "simplex")
    if study and not free and not algorithm.method.euclidean:  # Its runs on the simplex have the entropy map.
        sets = ("simplex",) if study.mirror.name == "entropy" else ("ball", "box")
    elif not (free or algorithm.method.is_mirror_step):
        # Off a box, a step that scales each coordinate needs its own projection, unless the study does without.
        sets = ("box", *{study.set.kind if study else None} & {"ball", "simplex"})
    correlated = (
        not study.noise.independent if study else MIXING in case.facts and INDEPENDENT not in case.facts
    )
    biased = study.bias != 0 if study else BIAS_BOUND in algorithm.facts
    choices: dict[str, tuple[Any, ...]] = {
        "objective": tuple(formula for formula, kinds in _OBJECTIVES if wanted <= set(kinds.split())),
        "set": sets,
        "noise": ("none", "gaussian", "gaussian", "rademacher", "table", "table", *["ar1"] * correlated),
        "skew": tuple(sign * size for sign in (1, -1) for size in (3, 4, 9, 19, 49, 99)),
        "at_edge": (free, True),
        "decay": (0, 0, 0.6),
        "bias_ratio": (0, 0, 0, 0.1, 1) if biased else (0,),
    }
    ranges = {"dimension": (1, 500), "slope": (0.01, 10), "noise_ratio": (0.1, 10), "reach": (0.001, 1)}
    ranges |= {"horizon": (100, LONGEST), "radius": (0.01, 1)}
    equations = (each for each in case.relations[case.step is not None :] if isinstance(each, sympy.Eq))
    fixed = {value.name for each in equations for value in each.atoms(Named)}
    for name, value in algorithm.method.values.items():
        if isinstance(value, int | float) and name not in fixed:
            choices[f"value {name}"] = _variants(value)
    return Space(choices, ranges)


def _variants(value: float) -> tuple[float, ...]:
    """Other values for a method. A share, such as a momentum, stays between 0 and 1."""
    if 0.05 <= value < 1:
        return (
            value,
            value,
            *(1 - _short(expit(-odds)) for odds in np.linspace(logit(0.02), logit(0.999), 11)),
        )
    return (value, value, *(_short(value * factor) for factor in np.geomspace(0.01, 100, 6)))


class Design(dict[str, Any]):
    """A point of `problem_space`: one problem and run.

    The noise's scale and the bias are multiples of `slope`, and `reach` is how far a first step moves. A table's
    noise is a rare spike, `skew` times as large as its usual value of the other sign.
    """

    @property
    def n(self) -> int:
        """One of a few dimensions, so that optima are solved once."""
        return max(int(float(f"{self['dimension']:.0e}")), 2 if self["set"] == "simplex" else 1)

    @property
    def steps(self) -> int:
        return int(_short(min(self["horizon"], _MOST_WORK / self.n)))

    @property
    def method_values(self) -> dict[str, float]:
        return {name[6:]: float(f"{value:.6g}") for name, value in self.items() if name.startswith("value ")}

    @property
    def niche(self) -> tuple[object, ...]:
        """Designs compete only within a niche, so that one early success does not end the search for others."""
        noise = self["noise"] if self["noise"] in ("none", "table") else "symmetric"
        return (noise, self["set"], min(int(math.log10(self.n) * 1.5), 3))

    def section(self, algorithm: Algorithm) -> dict[str, Any]:
        """The problem, as a study file's [problem] has it."""
        scale, skew = _short(self["slope"] * self["noise_ratio"]), self["skew"]
        chances, usual = [1 / (abs(skew) + 1), abs(skew) / (abs(skew) + 1)], -math.copysign(scale, skew)
        noises: dict[str, dict[str, Any]] = {
            "none": {},
            "ar1": {"scale": scale, "correlation": 0.5},
            "table": {"values": [float(f"{skew * scale:.6g}"), usual], "probabilities": chances},
        }
        section = {
            "objective": self["objective"],
            "dimension": self.n,
            "values": {"c": _short(self["slope"])},
            "set": self["set"] and {"kind": self["set"], **_SETS.get(self["set"], {})},
            "noise": {"kind": self["noise"], **noises.get(self["noise"], {"scale": scale})},
        }
        if self["set"] == "simplex" and not algorithm.method.euclidean:
            section["mirror"] = "entropy"
        elif self["at_edge"]:
            section["start"] = [1] + [0] * (self.n - 1)
        if self["bias_ratio"]:
            section |= {"bias": _short(self["slope"] * self["bias_ratio"]), "bias_direction": [-1] * self.n}
        return section

    @property
    def least_value(self) -> float:
        return _short(self["slope"]) * _least_at_unit_slope(self["objective"], self["set"], self.n)

    def build(self, algorithm: Algorithm, case: Case) -> tuple[Problem, Setting]:
        """The step is the one that the case is stated for, if there is one."""
        problem = Problem.from_formula(**self.section(algorithm))
        setting = problem.setting(algorithm, {})
        given = {**setting.given, **_printed_constants(setting)}
        if "radius" in case.names or algorithm.measure.has_radius:
            given["radius"] = Constant(rational(_short(self["radius"])))
        size = _short(self["reach"] / self["slope"] / max(1, self["noise_ratio"] * (self["noise"] != "none")))
        step = parse_step(f"{size:g}/k^{self['decay']:g}")
        stated = None if case.step is None else setting.put_in(case.step)
        return problem, replace(
            setting, given=given, step=step if stated is None or stated.has(sympy.zoo) else stated
        )


@cache
def _least_at_unit_slope(objective: str, kind: str | None, n: int) -> float:
    domain = kind and {"kind": kind, **_SETS.get(kind, {})}
    return Problem.from_formula(objective, dimension=n, values={"c": 1}, set=domain).optimum.high


def _printed_constants(setting: Setting) -> dict[str, Constant]:
    """The constants that only refuted forms use, at the values that their papers' proofs would take."""
    formulas = {
        x: formula for paper in setting.algorithm.papers for x, formula in paper.printed_values.items()
    }
    values = {x.name: setting.put_in(formula) for x, formula in formulas.items()}
    return {name: Constant(value, Origin.PROVED) for name, value in values.items() if value is not None}
