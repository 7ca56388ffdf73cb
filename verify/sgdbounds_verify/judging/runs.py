"""Simulated runs as samples for the checkers."""

import math
import re
import time
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_verify.engine.run import Execution, Measurements, Run
from sgdbounds_verify.engine.simulation import simulate
from sgdbounds_verify.judging.evidence import Redraw, Sample
from sgdbounds_verify.judging.measures import trivial_bound
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import NoNoise

Checkpoints = Sequence[int] | np.ndarray

_OPTIMUM = {"gap", "f_star", "x_star"}


def _with(formula: str, changes: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: changes.get(word[0], word[0]), formula)


class OutOfTime(Exception):
    """A simulator's deadline has passed."""


@dataclass(frozen=True)
class Runner:
    """A problem with the setting that gives its radius and ranges, ready to be run.

    A simulation that is under way at the `deadline`, by `time.monotonic`, ends in `OutOfTime`. Ctrl-C
    ends it too, and only a runner that `keeps_part` then returns the trials that have finished.
    """

    problem: Problem
    setting: Setting
    execution: Execution
    deadline: float = math.inf
    keeps_part: bool = False

    @property
    def noiseless(self) -> bool:
        return isinstance(self.problem.noise, NoNoise)

    def simulate(
        self, run: Run, measures: Sequence[Measure], checkpoints: Checkpoints | None = None
    ) -> Measurements:
        moreau = "moreau" in words_in(*(each.quantity for each in measures))
        constants = self.setting.floats | ({"lambda": self._envelope()} if moreau else {})
        execution = replace(self.execution, progress=self._progress)
        done = simulate(
            self.problem, run, measures, checkpoints=checkpoints, constants=constants, execution=execution
        )
        if done.interrupted and not (self.keeps_part and done.trials):
            raise KeyboardInterrupt
        return done

    def samples(
        self, run: Run, measures: Sequence[Measure], checkpoints: Checkpoints
    ) -> tuple[list[Sample], Measurements]:
        """A sample of each measure, with what is known of its range and error; and the simulation behind them."""
        moved = [self._shifted(each) for each in measures]
        done = self.simulate(run, [*measures, *chain(*moved)], checkpoints)
        return [self._sample(done, *pair) for pair in zip(measures, moved, strict=True)], done

    def sample(self, run: Run, measure: Measure, checkpoints: Checkpoints) -> Sample:
        return self.samples(run, [measure], checkpoints)[0][0]

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def _progress(self, done: int, total: int) -> None:
        if self.execution.progress is not None:
            self.execution.progress(done, total)
        if done < total:
            self.check_time()

    def _envelope(self) -> float:
        """The Moreau envelope's lambda: as given, or else half the largest at which the envelope is smooth."""
        given, curvature = self.setting.value("lambda"), self.setting.value("ell_mean")
        if given is None and curvature is None:
            raise InputError("the moreau measure needs lambda; give lambda=..., below 1/ell")
        if given is None:
            return float(1 / (2 * curvature)) if curvature else 1.0
        if curvature is not None and given * curvature >= 1:
            raise InputError(f"the moreau measure needs lambda below 1/ell = {float(1 / curvature):.3g}")
        return float(given)

    def lacks(self, names: Set[str]) -> str:
        """Why a formula in these names cannot be observed on this problem, or ""."""
        problem = self.problem
        if names & _OPTIMUM and not problem.has_optimum:
            return f"it needs the optimum, but {problem.why_no_optimum}"
        return (
            "it needs x_star, but none is known" if "x_star" in names and not problem.optimum.attained else ""
        )

    def origin(self, names: Set[str]) -> Origin:
        """That of the optimum, for a formula that names it. Without convexity x* is a local search's."""
        local = "x_star" in names and not isinstance(self.problem.convexity, Origin)
        return (
            Origin.ESTIMATED if local else self.problem.optimum.origin if names & _OPTIMUM else Origin.PROVED
        )

    @cached_property
    def minimiser_error(self) -> float:
        """A generous estimate of how far x* lies from a true minimiser."""
        problem = self.problem
        optimum, value, point = problem.optimum, problem.objective.value, problem.optimum.point[:, None]
        directions = np.random.default_rng(0).normal(size=(problem.dimension, 16))
        directions *= problem.size / np.linalg.norm(directions, axis=0)
        width = optimum.high - optimum.low
        level, reach = value(point)[0] + width, 1e-14 * problem.size
        # Past a hundredth of the set the objective is flat, and x* is as good as any other minimiser.
        for share in np.geomspace(1e-14, 1e-2, 13):
            others = problem.set.project(point + share * directions)
            distances = np.linalg.norm(others - point, axis=0)
            reach = max(reach, 10 * distances[value(others) <= level].max(initial=0))
        mu = self.setting.value("mu")
        return max(reach, math.sqrt(2 * width / float(mu))) if mu else reach

    def _shifted(self, measure: Measure) -> list[Measure]:
        """A formula's measure with f* and x* moved by their errors."""
        names, changes = words_in(measure.quantity), []
        if measure.quantity != "gap" and names & {"f_star", "gap"}:
            width = f"{2 * (self.problem.optimum.high - self.problem.optimum.low):.1e}"
            changes.append({"f_star": f"(f_star + {width})", "gap": f"(gap - {width})"})
        for way in ("x - x_star", *names & {"gradient", "g"}) if "x_star" in names else ():
            changes.append(
                {"x_star": f"(x_star - {self.minimiser_error:.1e}*({way})/max(norm({way}), 1e-150))"}
            )
        formulas = (_with(measure.quantity, each) for each in changes)
        return [
            replace(measure, name=f"{measure.name}-moved{i}", quantity=each)
            for i, each in enumerate(formulas)
        ]

    def _sample(self, done: Measurements, measure: Measure, moved: Sequence[Measure]) -> Sample:
        values, is_gap = done.values[measure.name], measure.quantity == "gap"
        error: Any = self.problem.optimum.high - self.problem.optimum.low if is_gap else 0.0
        top = trivial_bound(measure, self.setting) + error
        if not measure.ceilings and values.size:  # A formula's rounding errors scale with its first values.
            shifts = (np.abs(done.values[each.name] - values).max(axis=1) for each in moved)
            error = sum(shifts, 1e-13 * np.abs(values[0]).max())
        if values.size and values.max() > top * (1 + 1e-9):  # a given constant is too small to give the range
            top = np.inf
        # A Python gradient may draw random numbers of its own.
        exact = self.noiseless and np.allclose(values, values[:, :1], rtol=1e-6, atol=0)
        origin = self.origin(words_in(measure.quantity))
        return Sample(values, top, error, exact, origin, signed=measure.signed, diverged=done.diverged)

    def redraw(self, run: Run, measure: Measure, checkpoints: Checkpoints) -> Redraw:
        """Fresh trials: those that follow the run's own."""

        def fresh(point: int, trials: int) -> Sample:
            later = replace(run, trials=trials, first_trial=run.first_trial + run.trials)
            sample = self.sample(later, measure, [int(checkpoints[point])])
            # If some diverged, the rest are no fair sample, so they confirm nothing.
            return Sample(np.zeros((1, trials)), error=np.inf) if sample.diverged else sample

        return fresh
