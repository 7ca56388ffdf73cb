"""The series behind the figures that set bounds beside runs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_verify.judging import statistics
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.guarantees import BoundCurve, statistic_words
from sgdbounds_verify.judging.statistics import Floats, finite, statistic
from sgdbounds_verify.results import Chart, Series

_PATHS = 5
_FAILURE_PROBABILITIES = ("1/2", "1/5", "1/20", "1/100", "1/1000", "1/10000")


def line_of(label: str, role: Any, x: Iterable[float], y: Iterable[float], **band: Iterable[float]) -> Series:
    ends: dict[str, Any] = {name: [finite(value) for value in values] for name, values in band.items()}
    return Series(label=label, role=role, x=[float(value) for value in x], y=[finite(v) for v in y], **ends)


def bound_series(claim: str, x: Iterable[float], y: Iterable[float]) -> Series:
    return line_of(claim, "bound", x, y).model_copy(update={"claim": claim})


def of_run(
    measure: Measure, steps: Floats, sample: Sample, curves: Sequence[BoundCurve], delta: float
) -> list[Chart]:
    """The charts of one measure in a simulation. A run with no randomness has only the first."""
    drawn, tails = (
        [over_steps(measure, steps, sample, curves, delta)],
        [each for each in curves if each.delta],
    )
    if not sample.exact:
        drawn += [_failure_rates(measure, steps, sample, tails)] if tails else []
        drawn.append(_paths(measure, steps, sample))
    return drawn


def over_steps(
    measure: Measure, steps: Floats, sample: Sample, curves: Sequence[BoundCurve], delta: float
) -> Chart:
    """Each bound over the observed mean and quantile."""
    low, high = np.quantile(sample.values, [0.1, 0.9], axis=1)
    observed = [
        line_of("observed mean", "mean", steps, statistic(sample.values, None), low=low, high=high),
        line_of(f"observed {statistic_words(delta)}", "quantile", steps, statistic(sample.values, delta)),
    ]
    tails = f" A tail bound is drawn as the level that it gives with {100 * (1 - delta):.10g}% confidence."
    return Chart(
        name=f"{measure.name}-bounds",
        title=f"Bounds on the {measure.label}, and what was observed",
        caption=f"From {sample.trials:,} runs; the band holds the middle 80% of them."
        + (tails if any(each.delta is not None for each in curves) else ""),
        x_label="steps",
        y_label=measure.label,
        y_scale="linear" if sample.values.min() < 0 and sample.signed else "log",
        series=[*(bound_series(each.claim.id, each.steps, each.levels) for each in curves), *observed],
    )


def _failure_rates(measure: Measure, steps: Floats, sample: Sample, curves: Sequence[BoundCurve]) -> Chart:
    """Each tail bound over the observed chance of passing a level, after the last step."""
    last = sample.values[-1]
    levels = np.unique(np.quantile(last, 1 - np.geomspace(0.9, 1 / last.size, 10), method="lower"))
    hits = (last >= levels[:, None]).sum(1)
    observed = line_of(
        "observed",
        "rate",
        levels,
        hits / last.size,
        low=statistics.probability_lower(hits, last.size, 0.025),
        high=statistics.probability_upper(hits, last.size, 0.025),
    )
    return Chart(
        name=f"{measure.name}-failures",
        title=f"Chance that the {measure.label} passes a level",
        caption=f"After {int(steps[-1]):,} steps. The bars are 95% Clopper–Pearson intervals.",
        x_label=measure.label,
        y_label="probability",
        series=[*(tail for each in curves if (tail := _tail(each, int(steps[-1]))).x), observed],
    )


def _tail(bound: BoundCurve, steps: int) -> Series:
    points = []
    for delta in map(sympy.Rational, _FAILURE_PROBABILITIES):
        setting = bound.setting.having({"N": steps, "delta": delta})
        level = float(planning.accuracy(bound.claim, setting, bound.as_printed).value or "nan")
        if np.isfinite(level):
            points.append((level, float(delta)))
    return bound_series(bound.claim.id, (level for level, _ in points), (delta for _, delta in points))


def _paths(measure: Measure, steps: Floats, sample: Sample) -> Chart:
    shown = sample.values[:, :_PATHS].T
    return Chart(
        name=f"{measure.name}-paths",
        title=f"The {measure.label} along single runs",
        x_label="steps",
        y_label=measure.label,
        series=[
            *(line_of(f"run {number}", "path", steps, path) for number, path in enumerate(shown, 1)),
            line_of("observed mean", "mean", steps, statistic(sample.values, None)),
        ],
    )
