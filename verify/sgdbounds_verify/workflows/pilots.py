"""Pilot runs, which suggest a step and a count. Nothing here has to be right: fresh runs certify the result."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy
from scipy.special import gammaincinv

from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.measures import uses_horizon
from sgdbounds_verify.judging.runs import OutOfTime, Runner
from sgdbounds_verify.judging.statistics import Floats, statistic, tolerated_hits
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.workflows.effort import work

SHARES = (0.7, 0.1, 0.1, 0.1)
"""The parts of a count's risk that the attempts to certify it spend."""

FEW_TRIALS = 32
_GROWTH = 4
_LONGEST = 10**13

Ladder = Callable[[int], sympy.Expr]
"""The step on each rung. Six rungs make a factor of 10."""


@dataclass(frozen=True)
class Target:
    """The accuracy to reach: a mean of at most `epsilon`, or a chance of at most `delta` of passing it.

    `top` is a proved limit on the value, and `risk` the chance of error that a certified count may have.
    """

    epsilon: float
    delta: float | None
    top: float
    risk: float

    @property
    def fewest_trials(self) -> float:
        """Fewer could not certify a tail if every run met it, nor a mean of half the target."""
        if self.delta is None:
            return 2 * math.log(3 / self.risk) * max(self.top / self.epsilon, 1)
        return math.log(self.risk * SHARES[0]) / math.log1p(-self.delta) + 1

    def forecast(self, values: Floats, trials: float | None = None) -> Floats:
        """Each row's mean or quantile; or the level that so many fresh runs like these would likely certify."""
        if trials is None or math.isinf(trials) or np.array_equal(values.min(1), values.max(1)):
            return values.mean(1) if self.delta is None else _far_quantile(values, self.delta)
        if self.delta is None:
            share = math.log(3 / self.risk) / trials
            margin = share * self.top + 2 * math.sqrt(share) * values.std(1)
            return np.fmin(values.mean(1) + margin, np.inf)
        misses = max(tolerated_hits(int(trials), self.delta, self.risk * SHARES[0]), 0)
        return _far_quantile(values, gammaincinv(misses + 1, 0.1) / trials)


def _far_quantile(values: Floats, probability: float) -> Floats:
    """The level passed with this probability. Beyond the sample's reach the tail is taken as exponential."""
    near = min(0.5, 128 / values.shape[1])
    if probability >= near / 4:
        return statistic(values, probability)
    low, high = statistic(values, near), statistic(values, near / 4)
    return np.fmin(low + (high - low) * math.log(near / probability, 4), np.inf)


def steps_to_reach(checkpoints: Floats, levels: Floats, epsilon: float) -> float:
    """Where the levels fall to epsilon for good, between two checkpoints; infinite if they end above it."""
    missed = np.flatnonzero(~(levels <= epsilon))
    if not missed.size or missed[-1] == len(levels) - 1:
        return math.inf if missed.size else float(checkpoints[0])
    around = slice(missed[-1], missed[-1] + 2)
    heights = -np.log(np.clip(levels[around], 1e-300, 1e300))
    return float(np.interp(-math.log(epsilon), heights, checkpoints[around]))


@dataclass
class Sampler:
    """Samples of a measure within a budget: the runner's deadline, and the operations in `work_left`."""

    runner: Runner
    run: Run
    measure: Measure
    work_left: float = math.inf
    seconds_an_operation: float = 0.0

    def needs_own_runs(self, step: sympy.Expr) -> bool:
        problem, setting = self.runner.problem, self.runner.setting
        return uses_horizon(setting, self.measure, step, problem.bias, getattr(problem.noise, "smoothing", 0))

    def cost(self, step: sympy.Expr, checkpoints: Floats) -> float:
        """The operations in one trial."""
        steps = checkpoints.sum() if self.needs_own_runs(step) else checkpoints[-1]
        return work(self.runner.problem, self.measure, steps, len(checkpoints))

    @property
    def affordable(self) -> float:
        """The operations that are left, at the speed last seen."""
        seconds = self.runner.deadline - time.monotonic()
        return min(self.work_left, seconds / max(self.seconds_an_operation, 1e-300))

    def sample(self, step: sympy.Expr, checkpoints: Floats, trials: int, first_trial: int) -> Sample:
        """The measure at the end of runs of these lengths. A run that diverged has the value infinity."""
        cost, seconds, rows = self.cost(step, checkpoints) * trials, 0.0, []
        if cost > self.work_left:
            raise OutOfTime
        self.work_left -= cost
        for marks in checkpoints[:, None] if self.needs_own_runs(step) else [checkpoints]:
            self.runner.check_time()
            run = replace(self.run, step=step, N=int(marks[-1]), trials=trials, first_trial=first_trial)
            (sample,), done = self.runner.samples(run, [self.measure], marks)
            # The gap is measured from above, while the optimum's error can move a formula either way.
            values = sample.values + np.reshape(sample.error, (-1, 1)) * (self.measure.quantity != "gap")
            rows.append(np.pad(values, ((0, 0), (0, sample.diverged)), constant_values=np.inf))
            seconds += done.run_seconds
        self.seconds_an_operation = seconds / cost
        return replace(sample, values=np.vstack(rows), diverged=0)

    def for_pilots(self) -> "Sampler":
        """A copy that runs on this machine, and on a sample of a long data set, where the gap is cheap."""
        problem, execution = self.runner.problem, replace(self.runner.execution, scheduler=None)
        data, size = problem.objective, max(10_000, 100 * problem.dimension)
        if isinstance(data, DataObjective) and len(data.rows) > 3 * size:
            chosen = np.random.default_rng(0).choice(len(data.rows), size, replace=False)
            data = replace(data, rows=data.rows[chosen], responses=data.responses[chosen])
            problem = replace(problem, objective=data, given_optimum=None)
        return replace(self, runner=replace(self.runner, problem=problem, execution=execution))


@dataclass(frozen=True)
class Pilot:
    """Trial runs with one step size. `fresh_trials` is how many are expected to follow."""

    step: sympy.Expr
    checkpoints: Floats
    sample: Sample
    target: Target
    fresh_trials: float

    @cached_property
    def levels(self) -> Floats:
        return self.target.forecast(self.sample.values)

    @property
    def count(self) -> float:
        return steps_to_reach(self.checkpoints, self.levels, self.target.epsilon)

    @cached_property
    def merit(self) -> tuple[float, float]:
        """The count that fresh runs would likely certify, and their level at the end. Less is better."""
        levels = self.target.forecast(self.sample.values, self.fresh_trials)
        return steps_to_reach(self.checkpoints, levels, self.target.epsilon), float(levels[-1])

    @property
    def is_long_enough(self) -> bool:
        """Whether it meets the target well before its end, has diverged, or has long gained next to nothing."""
        end, late = self.checkpoints[-1], self.levels[len(self.levels) // 2 :]
        has_stalled = late.min() == np.inf or (end > 10**5 and late.min() > 0.8 * self.levels[0])
        return has_stalled or self.merit[0] <= end / 1.3 or self.count <= end / 16


@dataclass
class StepSearch:
    """The search for the step size that meets the target soonest. `best` is the best pilot so far."""

    sampler: Sampler
    target: Target
    ladder: Ladder
    rung: int = 0
    best: Pilot | None = None

    def widen(self) -> None:
        """Lengthen the runs until some step meets the target, or the budget ends."""
        horizon, fresh = 64, 3 * self.target.fewest_trials
        with suppress(OutOfTime):
            self.climb(horizon, FEW_TRIALS, fresh, 3, reach=8)
        with suppress(OutOfTime, InputError):  # A step may be valid for short runs only, as 1 - k/1000 is.
            while self.best and horizon < _LONGEST and not self.best.is_long_enough:
                horizon *= _GROWTH
                self.climb(horizon, FEW_TRIALS, fresh, 3)

    def climb(self, horizon: int, trials: int, fresh: float, stride: int, reach: int = 1) -> None:
        """Try the rungs within `reach` strides, and move on for as long as the best is at an edge."""
        tried: dict[sympy.Expr, Pilot] = {}
        for _ in range(12):
            before = self.rung
            for rung in (before + stride * away for away in sorted(range(-reach, reach + 1), key=abs)):
                if (step := self.ladder(rung)) not in tried:
                    tried[step] = pilot = self.pilot(step, horizon, trials, fresh)
                    # A gain must be clear, lest chance lead on to absurd steps. If all diverge, go lower.
                    count, level = (self.best or pilot).merit
                    is_better = len(tried) == 1 or pilot.merit < (0.97 * count - 0.5, 0.97 * level)
                    if is_better or (math.isinf(level) and rung < self.rung):
                        self.best, self.rung = pilot, rung
            if self.rung == before:
                break
            reach = 1

    def pilot(self, step: sympy.Expr, horizon: int, trials: int, fresh: float) -> Pilot:
        """Every pilot runs the first trials of the seed, so that chance favours no step."""
        span = 32 if trials == FEW_TRIALS else 5  # The first look is wide, and the second close up.
        checkpoints = spaced(horizon / span, horizon, 6 if self.sampler.needs_own_runs(step) else 16)
        trials = 2 if self.sampler.runner.noiseless else trials
        if self.best and self.sampler.cost(step, checkpoints) * trials > max(self.sampler.affordable, 1e9):
            raise OutOfTime
        return Pilot(step, checkpoints, self.sampler.sample(step, checkpoints, trials, 0), self.target, fresh)


def spaced(first: float, last: float, points: int) -> Floats:
    """Whole numbers of steps, evenly spaced in the logarithm."""
    return np.unique(np.geomspace(max(first, 1), max(last, 1), points).round()).astype(np.int64)
