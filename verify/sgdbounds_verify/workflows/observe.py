"""How many steps a problem really needs, by simulation. Nothing here is a guarantee."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.arithmetic.floats import approximate
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.claims.symbols import k
from sgdbounds_bounds.planning import step_text
from sgdbounds_bounds.plans import ObservedCount
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.observables import trivial_bound
from sgdbounds_verify.judging.runs import OutOfTime, Runner, finished
from sgdbounds_verify.judging.statistics import Floats, statistic

_PILOT_TRIALS = 64
_MOST_TRIALS = 50_000
_FIRST_HORIZON = 64
_GROWTH = 4
# Each longer attempt to confirm a count is another chance to err, so they share the 5%.
_RISKS = (0.04, 0.004, 0.003, 0.003)
_POINTS_A_DECADE = 60
# First steps to try, in units of diameter over gradient; the likeliest come first, in case time runs out.
_LADDER = 10 ** np.array(sorted(np.arange(-4.5, 1.1, 0.5), key=lambda power: abs(power + 1)))


@dataclass
class _Search:
    """Pilot runs choose a step and a horizon; fresh runs then confirm the count."""

    runner: Runner
    run: Run
    measure: Measure
    epsilon: float
    delta: float | None
    used_trials: int = 0
    seconds_a_step: float = 0.0

    def sample(self, step: sympy.Expr, horizon: int, trials: int) -> tuple[Floats, Sample]:
        self.runner.check_time()
        count = max(2, int(_POINTS_A_DECADE * math.log10(horizon)))
        checkpoints = np.unique(np.geomspace(1, horizon, count).round()).astype(int)
        run = replace(self.run, step=step, N=horizon, trials=trials, first_trial=self.used_trials)
        self.used_trials += trials
        simulation = finished(self.runner.simulate(run, [self.measure], checkpoints))
        self.seconds_a_step = simulation.run_seconds / (horizon * trials)
        if simulation.diverged:
            return checkpoints, Sample(np.full((checkpoints.size, trials), np.inf))
        return checkpoints, self.runner.sample(simulation, self.measure)

    @property
    def pilot_trials(self) -> int:
        return 1 if self.runner.noiseless else _PILOT_TRIALS

    def affordable_steps(self) -> float:
        return (self.runner.deadline - time.monotonic()) / max(self.seconds_a_step, 1e-12)

    def pilot(self, step: sympy.Expr, horizon: int) -> tuple[float, float]:
        """The count that a few runs suggest, infinite past the horizon, and where they end."""
        checkpoints, sample = self.sample(step, horizon, self.pilot_trials)
        observed = statistic(sample.values, self.delta)
        return settled(checkpoints, observed <= self.epsilon), float(observed[-1])

    def fastest(self, steps: Sequence[sympy.Expr]) -> tuple[sympy.Expr, int, bool]:
        """The step that reaches the target first, with its count; or the nearest, with the horizon tried."""
        horizon, best = _FIRST_HORIZON, (steps[0], 0, False)
        with suppress(OutOfTime):
            while True:
                outcomes = {}
                for step in steps:
                    outcomes[step] = self.pilot(step, horizon)
                    leader = min(outcomes, key=outcomes.__getitem__)
                    count = outcomes[leader][0]
                    best = (leader, int(min(count, horizon)), count < math.inf)
                steps = sorted(outcomes, key=outcomes.__getitem__)
                if horizon >= 1000:  # longer runs favour smaller steps, so all of those stay
                    steps = [step for step in steps if _first(step) <= 4 * _first(leader)][:6]
                costly = 2 * _GROWTH * horizon * self.pilot_trials * len(steps) > self.affordable_steps()
                if count <= (horizon if costly else horizon / 2):
                    break
                horizon, steps = horizon * _GROWTH, steps[:1] if costly else steps
        return best

    def confirmed(self, label: str, step: sympy.Expr, guess: int, reached: bool) -> ObservedCount:
        def found(count: float, trials: int, note: str, reached: bool = False) -> ObservedCount:
            return ObservedCount(label, step_text(step), str(int(count)), reached, trials, note)

        if not reached:
            return found(guess, self.pilot_trials, "the time ran out first")
        least, wanted = self.trials_to_confirm()
        needs = f"{least:,.0f} runs, more than the budget allows" if least < math.inf else "a gradient bound"
        note = f"pilot runs suggest {guess:,}, but confirming that takes {needs}"
        best_known, horizon = found(guess // 2, self.pilot_trials, note), 2 * guess + 8
        for risk in _RISKS:
            # The speed is only a forecast, so half the time is held back, and the fewest trials get a chance.
            affordable = self.affordable_steps() / horizon
            if least > min(4 * affordable, wanted):
                break
            trials = math.ceil(np.clip(affordable / 2, least, wanted))
            try:
                checkpoints, sample = self.sample(step, horizon, trials)
            except OutOfTime:
                break
            observed, upper = sample.summary(self.delta, risk)
            # Testing from the last checkpoint back, until one fails, spends the risk only once.
            first = settled(checkpoints, upper <= self.epsilon)
            if first < math.inf:
                note = "the run has no randomness" if sample.exact else f"confirmed on {trials:,} fresh runs"
                return found(first, trials, note, reached=True)
            note = f"{trials:,} fresh runs confirmed no count up to {horizon:,}"
            best_known = found(checkpoints[observed > self.epsilon].max(initial=0), trials, note)
            horizon *= _GROWTH
        return best_known

    def trials_to_confirm(self) -> tuple[float, int]:
        """The fewest that could confirm a count, if every run met the target, and a comfortable number."""
        if self.runner.noiseless:
            return 1, 1
        top = trivial_bound(self.measure, self.runner.setting)
        least = max(6 * top / self.epsilon, 64) if self.delta is None else 6 / self.delta
        return least, int(np.clip(12 * least, 1000, _MOST_TRIALS))


def settled(checkpoints: Floats, met: np.ndarray) -> float:
    """The first checkpoint from which the target is met at every later one."""
    missed = np.flatnonzero(~met)
    first = missed[-1] + 1 if missed.size else 0
    return float(checkpoints[first]) if first < checkpoints.size else math.inf


def count_in_run(
    sample: Sample, checkpoints: Floats, setting: Setting, step: sympy.Expr
) -> list[ObservedCount]:
    """The first checkpoint from which one run's trials confirm the target, if there is one."""
    delta = setting.value("delta")
    upper = sample.summary(None if delta is None else float(delta))[1]
    first = settled(checkpoints, upper <= float(setting.given["epsilon"].value))
    if first == math.inf:
        return []
    note = f"the first checkpoint from which {sample.trials:,} runs confirm it"
    return [
        ObservedCount(
            label="in this run",
            step=step_text(step),
            iterations=str(int(first)),
            reached=True,
            trials=sample.trials,
            note=note,
        )
    ]


def _first(step: sympy.Expr) -> float:
    return float(approximate(step, {k: 1}))


def _scaled(shape: sympy.Expr, first_step: float) -> sympy.Expr:
    """The shape with a factor of two digits that makes its first step about this large."""
    rest = shape.as_independent(k, as_Add=False)[1]
    return rational(f"{first_step / _first(rest):.1e}") * rest


def observe(
    runner: Runner, run: Run, measure: Measure, guaranteed: sympy.Expr | None, seconds: float
) -> list[ObservedCount]:
    """The counts at the guaranteed step, if there is one, and at the best multiple of `run.step` found.

    Neither step may hold N or auto.
    """
    setting, deadline = runner.setting, time.monotonic() + seconds
    delta = setting.value("delta")
    epsilon = float(setting.given["epsilon"].value)
    search = _Search(runner, run, measure, epsilon, None if delta is None else float(delta))
    search.sample(run.step, 2, search.pilot_trials)  # Compiling cannot be interrupted.
    counts = []
    if guaranteed is not None:
        search.runner = replace(runner, deadline=(time.monotonic() + deadline) / 2)
        counts.append(search.confirmed("at the guaranteed step", *search.fastest([guaranteed])))
    search.runner = replace(runner, deadline=deadline)
    unit = _natural_step(runner)
    ladder = [_scaled(run.step, unit * rung) for rung in _LADDER]
    best, count, reached = search.fastest(ladder)
    if reached and 8 * count * search.pilot_trials * 5 < search.affordable_steps():
        nearby = [_scaled(best, _first(best) * factor) for factor in (0.45, 0.67, 1, 1.5, 2.2)]
        with suppress(OutOfTime):
            best = min(nearby, key=lambda step: search.pilot(step, 4 * count + 8))
    return [*counts, search.confirmed("best step tried", best, count, reached)]


def _natural_step(runner: Runner) -> float:
    """The step with which the largest gradient crosses the set."""
    values = runner.setting.value
    gradient = values("nu") or values("u") or 1
    return float((values("D") or 1) / gradient)
