"""Simulated runs as samples for the checkers."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sgdbounds_bounds.claims.measure import MOREAU, Measure
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.run import Execution, Run, Simulation
from sgdbounds_verify.engine.simulation import simulate
from sgdbounds_verify.judging.evidence import Redraw, Sample
from sgdbounds_verify.judging.observables import trivial_bound
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import NoNoise

Checkpoints = Sequence[int] | np.ndarray


def finished(simulation: Simulation) -> Simulation:
    """For callers that have no use for the part of a run that Ctrl-C leaves."""
    if simulation.interrupted:
        raise KeyboardInterrupt
    return simulation


class OutOfTime(Exception):
    """A simulator's deadline has passed."""


@dataclass(frozen=True)
class Runner:
    """A problem with the setting that gives its radius and ranges, ready to be run.

    A simulation that is under way at the `deadline`, by `time.monotonic`, ends in `OutOfTime`.
    """

    problem: Problem
    setting: Setting
    execution: Execution
    deadline: float = math.inf

    @property
    def noiseless(self) -> bool:
        return isinstance(self.problem.noise, NoNoise)

    @property
    def constants(self) -> dict[str, float]:
        return self.setting.floats

    def simulate(
        self, run: Run, measures: Sequence[Measure], checkpoints: Checkpoints | None = None
    ) -> Simulation:
        radius = self.setting.value("radius")
        return simulate(
            self.problem,
            run,
            measures,
            checkpoints=checkpoints,
            radius=None if radius is None else float(radius),
            moreau_lambda=self._envelope() if MOREAU in measures else None,
            constants=self.constants,
            execution=replace(self.execution, progress=self._progress),
        )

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

    def sample(self, simulation: Simulation, measure: Measure) -> Sample:
        optimum = self.problem.optimum if measure.quantity == "gap" else None
        error, origin = (optimum.high - optimum.low, optimum.origin) if optimum else (0.0, Origin.PROVED)
        top = trivial_bound(measure, self.setting) + error
        values = simulation.values[measure.name]
        if values.size and values.max() > top * (1 + 1e-9):  # a given constant is too small to give the range
            top = np.inf
        # A Python gradient may draw random numbers of its own.
        exact = self.noiseless and np.allclose(values, values[:, :1], rtol=1e-6, atol=0)
        return Sample(values, top, error, exact, origin)

    def redraw(self, run: Run, measure: Measure, checkpoints: Checkpoints) -> Redraw:
        """Fresh trials: those that follow the run's own."""

        def fresh(point: int, trials: int) -> Sample:
            later = replace(run, trials=trials, first_trial=run.first_trial + run.trials)
            simulation = finished(self.simulate(later, [measure], [int(checkpoints[point])]))
            if simulation.diverged:  # The rest are no fair sample, so they confirm nothing.
                return Sample(np.zeros((1, trials)))
            sample = self.sample(simulation, measure)
            return replace(sample, values=sample.values[:1])

        return fresh
