"""Checks of the proofs on simulated runs: pathwise inequalities, tails of sums and almost sure limits."""

from dataclasses import replace

import numpy as np

from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.mirror_descent import scenarios as s
from sgdbounds_verify.experiments.mirror_descent.observations import excess, last, observed
from sgdbounds_verify.experiments.scenario import Scenario, on_each
from sgdbounds_verify.judging.checks import PathCheck, SampleCheck, SeriesCheck, TrendCheck
from sgdbounds_verify.judging.evidence import Trials
from sgdbounds_verify.judging.values import Values

_CHUNK = 100


def _paths(context: AuditContext, scenario: Scenario, anywhere: bool) -> PathCheck:
    values = observed(scenario, scenario.stepper(scenario.trials_in(context)), anywhere=anywhere)
    # Divergences and excesses are differences of numbers of about 1.
    return PathCheck(values, 1e-3, schedule=scenario.schedule)


def _tails(context: AuditContext, scenario: Scenario, sum_name: str) -> SampleCheck:
    """Thresholds of a few times the sum's natural size, where a sample can confirm the bound."""
    scenario = replace(scenario, N=20, trials=1000)
    constants, steps = scenario.constants, scenario.steps

    def draw(trials: Trials) -> Values:
        sums = last(observed(scenario, scenario.stepper(trials)))
        return {name: sums[name] for name in ("martingale", "squares_sum")}

    if sum_name == "squares":
        thresholds = constants["nu"] ** 2 * (steps @ steps) * np.array([1, 5])
    else:
        noise = 5 * constants["nu"] if sum_name == "chebyshev" else constants["nu1"]
        thresholds = constants["D"] * np.linalg.norm(steps) * noise * np.array([1, 2])
    values = {**constants, "N": scenario.N, "tau": thresholds[:, None], "epsilon": 1}
    return SampleCheck(values, draw, scenario.trials_in(context), schedule=scenario.schedule)


def _series(_: AuditContext, scenario: Scenario) -> SeriesCheck:
    return SeriesCheck(scenario.schedule)


def _trend(context: AuditContext, scenario: Scenario) -> TrendCheck:
    """The quantities that have limits, after the first chunk of steps and after the last."""
    problem, minimiser, N = scenario.problem, scenario.base.point, scenario.N
    mirror, (steps, biases) = problem.mirror, replace(scenario.schedule, bias=problem.bias).floats(1, N, N)
    stepper = scenario.stepper(scenario.trials_in(context), records=("x",))
    rows, divergences, excess_sum, x_sum = [], [], np.zeros(stepper.trials), 0 * stepper.x
    for end in range(_CHUNK, N + 1, _CHUNK):
        chunk = slice(end - _CHUNK, end)
        x = np.moveaxis(stepper.advance(steps[chunk], biases[chunk]).x, 1, 0)
        divergences.append(mirror.divergence(minimiser[:, None], x))
        excess_sum, x_sum = excess_sum + steps[chunk] @ excess(scenario, x), x_sum + steps[chunk] @ x
        if end in (_CHUNK, N):
            average = x_sum / steps[:end].sum()
            row = {
                "N": [end],
                "swing": np.ptp(np.concatenate(divergences)[end // 2 - 1 :], axis=0),
                "excess_sum": excess_sum,
                "last_distance": mirror.primal_norm(x[:, -1] - minimiser),
                "average_distance": mirror.primal_norm(average - minimiser),
                "gap": excess(scenario, average),
            }
            rows.append(row)
    return TrendCheck({name: np.stack([row[name] for row in rows]) for name in rows[0]}, scenario.schedule)


_SHORT = [replace(each, N=200, trials=25) for each in (*s.TYPICAL, s.WORST_CASE, s.STALLED)]
_LONG = [replace(each, trials=50) for each in s.TYPICAL]
_SCHEDULES = [replace(each, label=f"the schedule of {each.description}") for each in s.TYPICAL]
_SUPPORTS = ("smd.assumption1", "smd.assumption2", "smd.assumption3", "smd.eq4")

EXPERIMENTS = (
    *on_each("smd.eq2 smd.eq3", _SHORT, _paths, True),
    *on_each("smd.eq5 smd.eq6 smd.eq7 smd.sharp.step.sum smd.sharp.step.increment", _SHORT, _paths, False),
    *on_each("smd.eq9", (s.HEAVY_BOX, s.ENTROPY), _tails, "squares"),
    *on_each("smd.eq10", (s.HEAVY_BOX, s.ENTROPY), _tails, "chebyshev"),
    *on_each("smd.eq14", (s.BALL, s.ENTROPY), _tails, "chernoff"),
    *on_each("smd.assumption2 smd.assumption3", _SCHEDULES, _series),
    *on_each("smd.thm1 smd.thm2 smd.cor1 smd.thm3.4", _LONG, _trend, rests_on=_SUPPORTS),
)
