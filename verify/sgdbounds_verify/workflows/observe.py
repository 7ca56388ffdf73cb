"""Counts from simulation: pilot runs choose a step and a count, and fresh runs certify them for this problem.

An attempt fixes its step, checkpoints and trials before any of its runs is drawn. It tests the checkpoints from
the last one back until one fails, so it certifies a false count with at most its own risk. The attempts' risks
add up to the count's, and the counts' to `RISK`.
"""

import math
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims.symbols import N, auto, k
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_bounds.planning import step_text
from sgdbounds_bounds.plans import ObservedCount
from sgdbounds_verify.engine.run import MAX_TRIALS, Run
from sgdbounds_verify.judging.evidence import ROUNDING
from sgdbounds_verify.judging.measures import main_measure
from sgdbounds_verify.judging.rates import slope
from sgdbounds_verify.judging.runs import OutOfTime, Runner
from sgdbounds_verify.judging.statistics import Floats, bootstrap_upper
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.workflows.effort import SECOND, work
from sgdbounds_verify.workflows.pilots import SHARES, Ladder, Pilot, Sampler, StepSearch, Target, spaced

RISK = 9e-10
"""The chance that any certified count of one answer is wrong."""

_BEST = "best step tried"
_FIRST_FRESH_TRIAL = 2 * MAX_TRIALS  # past every trial of a pilot, and of a study's own run


def observe(
    runner: Runner, run: Run, own: tuple[str, sympy.Expr] | None, seconds: float, risk: float = RISK
) -> list[ObservedCount]:
    """The counts at the `own` step, which has a label, and at the best multiple of `run.step` found.

    Where `run.step` holds `auto`, that is varied in place of a factor.
    """
    sampler, risk = Sampler(runner, run, main_measure(runner.setting)), risk / (1 + bool(own))
    pilots = sampler.for_pilots()
    ladder = _ladder(run.step, pilots.runner.problem)
    target = _target(pilots, ladder(0), risk)
    began = time.monotonic()

    def count(label: str, steps: Ladder, share: float, work_left: float = math.inf) -> ObservedCount:
        fresh, early = (
            replace(each, runner=replace(each.runner, deadline=began + share * seconds), work_left=work_left)
            for each in (sampler, pilots)
        )
        return _count(label, fresh, early, target, steps)

    # A step that the planner chose is far smaller than it need be, and is worth only a little work.
    little = seconds / 5 * SECOND if run.step.has(auto) else math.inf
    counts = [count(own[0], lambda _: own[1], 0.4, little)] if own else []
    tried = [count(_BEST, ladder, 1), *counts]
    best = min(tried, key=lambda it: (not it.certified, not it.reached, it.reached and int(it.iterations)))
    return [*counts, replace(best, label=_BEST)]


def at_the_runs_step(runner: Runner, run: Run) -> list[ObservedCount]:
    """The count at a study's step, for about the work of the study's own run; none without a target."""
    measure = main_measure(runner.setting)
    if "epsilon" not in runner.setting.given or runner.lacks(words_in(measure.quantity)):
        return []
    budget = max(3 * SECOND, run.trials * work(runner.problem, measure, run.N, 1))
    sampler = Sampler(runner, run, measure, budget)
    pilots = replace(sampler.for_pilots(), work_left=budget / 3)
    with suppress(KeyboardInterrupt):  # The verdicts are kept.
        return [
            _count("at the given step", sampler, pilots, _target(pilots, run.step, RISK), lambda _: run.step)
        ]
    return []


def _target(sampler: Sampler, step: sympy.Expr, risk: float) -> Target:
    """A first run gives the proved range. It also compiles, which cannot be interrupted."""
    setting, top = sampler.runner.setting, sampler.sample(step, np.array([2]), 2, 0).top
    epsilon, delta = float(setting.given["epsilon"].value), setting.value("delta")
    return Target(epsilon, None if delta is None else float(delta), float(np.max(top)), risk)


def _ladder(step: sympy.Expr, problem: Problem) -> Ladder:
    """Multiples of the step's shape, with two digits. At rung 0 the first gradient covers a tenth of the way."""
    shape = step if step.has(auto) else auto * step.as_independent(k, N, as_Add=False)[1]
    with np.errstate(all="ignore"):
        unit = problem.size / np.linalg.norm(problem.objective.tangent(problem.start)[1]) / 10
    middle = round(6 * math.log10(unit)) if 0 < unit < math.inf else -12
    return lambda rung: shape.subs(auto, rational(f"{10 ** ((middle + rung) / 6):.1e}"))


@np.errstate(all="ignore")
def _count(label: str, sampler: Sampler, pilots: Sampler, target: Target, ladder: Ladder) -> ObservedCount:
    search = StepSearch(pilots, target, ladder)
    search.widen()
    if (rough := search.best) is None:
        return ObservedCount(label, step_text(ladder(0)), "0", False, 0, "the budget allowed no run at all")
    if math.isinf(rough.count):
        return _unreached(label, rough)
    horizon, fewest = math.ceil(2 * min(rough.merit[0], 2 * rough.count)) + 2, target.fewest_trials
    # More trials tolerate more misses, and so certify an earlier count. They are taken while they are cheap.
    cheap = SECOND / work(sampler.runner.problem, sampler.measure, horizon / 2, 4)
    trials = 2 if rough.sample.exact else np.clip(cheap, 1.3 * fewest, max(12 * fewest, 4000))
    with suppress(OutOfTime, InputError):
        enough = np.clip(SECOND / 10 / work(pilots.runner.problem, pilots.measure, horizon, 16), 64, 512)
        search.climb(horizon, int(max(enough, trials / 100 if trials <= MAX_TRIALS else 0)), trials, 1)
    pilot = search.best if search.best and search.best.count < math.inf else rough
    found: ObservedCount | str = "a mean with no proved range cannot be certified; add confidence=0.95"
    if not pilot.sample.origin.trusted:
        found = f"it rests on an optimum that is {pilot.sample.origin}"
    elif "x_star" in words_in(sampler.measure.quantity):
        found = "it cannot be certified, since the error in x_star is only estimated"
    elif trials < math.inf:
        if sampler.runner.execution.scheduler is None:
            sampler.seconds_an_operation = pilots.seconds_an_operation
        likely = min(pilot.merit[0], 3 * pilot.count)
        window = (0.85 * math.sqrt(pilot.count * likely), 1.25 * likely + 1)
        steps = [pilot.step, *(ladder(search.rung - lower) for lower in (1, 2, 3))]
        found = certify(sampler, target, steps, window, trials)
    if isinstance(found, ObservedCount):
        return replace(found, label=label)
    rows = "" if pilots.runner.problem is sampler.runner.problem else " on a sample of the rows"
    return _estimate(label, pilot, pilot.count, f"estimated from {pilot.sample.trials:,} runs{rows}; {found}")


def certify(
    sampler: Sampler, target: Target, steps: list[sympy.Expr], window: tuple[float, float], trials: float
) -> ObservedCount | str:
    """A count in the window or past it, from at most so many fresh runs an attempt; or why there is none.

    After a failure the runs were too short or the step too large, so attempt i is longer and takes `steps[i]`.
    """
    (first, last), fewest = window, min(target.fewest_trials, trials)
    why = f"certifying it takes {display.count(math.ceil(fewest))} runs, more than the budget allows"
    for attempt, (step, share) in enumerate(zip(steps, SHARES, strict=True)):
        checkpoints = _checkpoints(sampler, step, first, last, trials)
        affordable = sampler.affordable / sampler.cost(step, checkpoints)
        if fewest > min(2 * affordable, MAX_TRIALS):  # The speed is only a forecast.
            break
        drawn = math.ceil(np.clip(0.7 * affordable, fewest, min(trials, MAX_TRIALS)))
        try:
            sample = sampler.sample(step, checkpoints, drawn, _FIRST_FRESH_TRIAL + attempt * MAX_TRIALS)
        except OutOfTime:
            break
        upper = sample.summary(target.delta, target.risk * share)[1]
        count = _settled(checkpoints, upper * (1 + ROUNDING) <= target.epsilon)
        if count and sample.origin.trusted:
            note = "the run has no randomness" if sample.exact else f"confirmed on {drawn:,} fresh runs"
            return ObservedCount("", step_text(step), str(count), True, drawn, note, True, target.risk)
        why = f"{drawn:,} fresh runs certified no count up to {checkpoints[-1]:,}"
        first, last = last, 2.5 * last
    return why


def _checkpoints(sampler: Sampler, step: sympy.Expr, first: float, last: float, trials: float) -> Floats:
    """As many as add little to the work, since each may take a pass over all the data."""
    alone = sampler.cost(step, spaced(last, last, 1))
    for points in (24, 12, 6, 4):
        checkpoints = spaced(first, last, points)
        is_cheap = sampler.cost(step, checkpoints) <= 1.4 * alone + SECOND / trials
        if is_cheap and points * trials <= MAX_TRIALS:
            return checkpoints
    return spaced(first, last, 4)[-2:]


def _settled(checkpoints: Floats, met: np.ndarray) -> int | None:
    """The first checkpoint from which the target is met at every later one."""
    missed = np.flatnonzero(~met)
    first = missed[-1] + 1 if missed.size else 0
    return int(checkpoints[first]) if first < checkpoints.size else None


def _estimate(label: str, pilot: Pilot, count: float, note: str) -> ObservedCount:
    """Its interval runs from the last checkpoint shown to miss the target to the first shown to meet it."""
    sample, epsilon, delta = pilot.sample, pilot.target.epsilon, pilot.target.delta
    missed = sample.passes(np.full(len(sample.values), epsilon), delta, 0.025)
    upper = sample.summary(delta, 0.025)[1]
    if delta is None and not sample.exact:  # approximate, since it may have no range
        lower, upper = (sign * bootstrap_upper(sign * sample.values, 0.025) for sign in (-1, 1))
        missed = ~(lower <= epsilon)
    low = int(pilot.checkpoints[missed].max(initial=0)) + 1
    high = _settled(pilot.checkpoints, upper <= epsilon)
    steps, interval = str(min(math.ceil(count), high or math.inf)), (str(low), str(high) if high else None)
    found = ObservedCount(label, step_text(pilot.step), steps, pilot.count < math.inf, sample.trials, note)
    return replace(found, interval=interval)


def _unreached(label: str, pilot: Pilot) -> ObservedCount:
    """Where the longest runs stand, and where their trend would meet the target, if it is a steady one."""
    steps, level, epsilon = pilot.checkpoints, pilot.levels[-1], pilot.target.epsilon
    count, means = float(steps[-1]), pilot.sample.resampled(None)
    note = f"after {steps[-1]:,} steps the runs are at {display.measured(level)}"
    if math.isinf(level):
        note = "the runs diverge; try a smaller step"
    elif (error := float(np.max(pilot.sample.error))) >= epsilon:
        note += f", but f* is known only to within {display.measured(error)}; add ridge, a set or optimum"
    elif not np.quantile(means[:, -1] / np.abs(means[:, len(steps) // 2]), 0.975) < 0.8:
        note += " and hardly fall; try another step or a decaying schedule"
    elif trend := _trend(pilot):
        count = trend
        note += ", and the estimate continues their trend; --observe with more --seconds would test it"
    else:
        note += " and still fall, but their trend is no guide so far ahead; try --observe with more --seconds"
    return _estimate(label, pilot, count, note)


def _trend(pilot: Pilot) -> float | None:
    """The count at which the runs' power law meets the target, if it is known to within a factor of 10 or so.

    With noise, a constant step ends on a floor that the runs may not show yet.
    """
    steps, means = pilot.checkpoints, pilot.sample.resampled(None)
    falls = np.concatenate([-slope(steps[first:], means[:, first:]) for first in (0, len(steps) // 3)])
    low, middle, high = np.log10(pilot.levels[-1] / pilot.target.epsilon) / np.quantile(
        falls, [0.9, 0.5, 0.1]
    )
    is_steady = 0 < high < low + 1 and (pilot.step.has(k, N) or pilot.sample.exact)
    return float(f"{steps[-1] * 10**middle:.0e}") if is_steady else None
