"""Convergence rates across runs of different lengths N, for steps that depend on N."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import sympy

from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.judging import rates
from sgdbounds_verify.judging.charts import bound_series, line_of
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.guarantees import BoundCurve, curve, statistic_words
from sgdbounds_verify.judging.measures import for_levels, main_measure
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.judging.statistics import Floats, statistic
from sgdbounds_verify.results import Chart, Rate

_HORIZONS = 5
_MOST_TRIALS = 200


def over_horizons(runner: Runner, run: Run, claims: Sequence[Claim]) -> tuple[dict[str, Rate], list[Chart]]:
    """Each claim's rate when the step, written with N or auto, is chosen anew for each horizon."""
    horizons = np.unique(np.geomspace(max(run.N / 10**rates.DECADES, 1), run.N, _HORIZONS).round())
    setting = for_levels(runner.setting)

    @cache
    def final(step: sympy.Expr, horizon: int, measure: Measure) -> Floats | None:
        short = replace(run, step=step, N=horizon, trials=min(run.trials, _MOST_TRIALS))
        simulation = runner.simulate(short, [measure], [horizon])
        return None if simulation.diverged else simulation.values[measure.name][-1]

    found: dict[str, Rate] = {}
    shown: list[tuple[BoundCurve, Floats]] = []
    for claim in claims:
        bound = curve(claim, setting, horizons)
        if bound.measure is None or any(each.value is None for each in bound.evaluations):
            continue
        # A user's bound may not mention the step, and then chooses none.
        steps = [run.step if each.step is None else parse_step(each.step) for each in bound.evaluations]
        rows = [final(step, int(count), bound.measure) for step, count in zip(steps, horizons, strict=True)]
        if any(row is None for row in rows):
            continue
        values = np.array(rows)
        if rate := bound.rate("horizon", Sample(values)):
            found[claim.id] = rate
            shown.append((bound, values))
    return found, [_chart(shown, main_measure(setting).label)] if shown else []


def _chart(shown: Sequence[tuple[BoundCurve, Floats]], words: str) -> Chart:
    """Runs at one claim's step say nothing of another's bound, so only the least bounds' runs are drawn."""
    drawn = [bound_series(bound.claim.id, bound.steps, bound.levels) for bound, _ in shown]
    for role, is_mean in (("mean", True), ("quantile", False)):
        if alike := [pair for pair in shown if (pair[0].delta is None) == is_mean]:
            bound, values = min(alike, key=lambda pair: pair[0].levels[-1])
            label = f"observed {statistic_words(bound.delta)}"
            drawn.append(line_of(label, role, bound.steps, statistic(values, bound.delta)))
    return Chart(
        name="horizons",
        title="Bounds over the horizon, and what was observed",
        caption="Each point is the end of a run of its own, with the step chosen for that number of steps. The "
        "mean is observed at the least mean bound's step, and the quantile at the least tail bound's.",
        x_label="steps in the run",
        y_label=words,
        series=drawn,
    )
