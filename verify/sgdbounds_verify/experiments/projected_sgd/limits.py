"""Checks of the limits in Proposition 3, Corollary 6 and Example 1, by trends and by finite-time bounds."""

import numpy as np

from sgdbounds_bounds.claims.measure import STATIONARITY, Goldstein
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.papers.projected_sgd.geometry import VANISHING
from sgdbounds_bounds.papers.projected_sgd.observables import deviation
from sgdbounds_bounds.schedules.windows import break_points
from sgdbounds_verify.experiments.framework import AuditContext, Experiment
from sgdbounds_verify.experiments.projected_sgd import observations
from sgdbounds_verify.experiments.projected_sgd import scenarios as s
from sgdbounds_verify.experiments.projected_sgd.lemmas import rows_of, shifted
from sgdbounds_verify.judging.checks import SeriesCheck, TrendCheck

_FROM_CENTRE = s.on_interval(-1, 1, 0, -1)
EXAMPLE_STEPS = np.array([5, 10, 20, 40]) ** 3


def _decaying(context: AuditContext, scenario: s.WindowedScenario) -> TrendCheck:
    rows = shifted(context.shared(rows_of, scenario, observations.whole, scenario.trials_in(context)), 1)
    paths = {
        Goldstein(deviation): rows["cost"].cumsum(0) / rows["window_time"].cumsum(0),
        deviation: rows["deviation"],
    }
    means = {Expectation(node): values.mean(axis=1, keepdims=True) for node, values in paths.items()}
    steps = np.array(break_points(scenario.schedule, scenario.N)[1:])[:, None]
    return TrendCheck({**rows, **paths, **means, "N": steps})


def example_runs(context: AuditContext) -> dict[str, np.ndarray]:
    """Section 4's measures in Example 1, as [run, trial]: N steps of N^(-2/3), with the radius N^(-1/3)."""
    runs = []
    for steps in EXAMPLE_STEPS:
        typed = {"lambda": 0.5, "radius": float(steps) ** (-1 / 3)}
        scenario = s.WindowedScenario(_FROM_CENTRE, "N^(-2/3)", int(steps), 64, s.EXAMPLE_NOISE, typed)
        runs.append(scenario.simulated(context, scenario.trials_in(context), *STATIONARITY))
    return {name: np.concatenate([run[name].values for run in runs]) for name in runs[0]}


def _example(context: AuditContext) -> TrendCheck:
    return TrendCheck({VANISHING: context.shared(example_runs)["goldstein"], "N": EXAMPLE_STEPS[:, None]})


def _trends(claim: str, rests_on: str, *cases: str) -> list[Experiment]:
    supports = [f"psgd.{name}" for name in rests_on.split()]
    return [
        Experiment(claim, each.description, _decaying, (each,), cases, each.lacks, supports)
        for each in s.DECAYING
    ]


EXPERIMENTS = (
    Experiment("psgd.eq2", f"steps of {s.DECAYING[0].step}", lambda _: SeriesCheck(s.DECAYING[0].schedule)),
    *_trends("psgd.prop3", "lemma2.tail", "A1, distance"),
    *_trends("psgd.cor6", "eq17 eq18 lemma2.mean prop3"),
    Experiment("psgd.example1.goldstein", _FROM_CENTRE.name, _example),
)
