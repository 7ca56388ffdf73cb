"""Slopes in log-log axes, observed and predicted."""

from typing import Literal

import numpy as np
import sympy

from sgdbounds_verify.judging.statistics import Floats, finite, statistic
from sgdbounds_verify.results import Rate

DECADES = 2
"""A slope is fitted over the last two decades of steps."""

_LEAST_CLOSING = 0.05
_RESAMPLES = 200
_MOST_TRIALS = 2000  # a slope from more would cost more time than it gains in precision


def slope(steps: Floats, values: Floats) -> Floats:
    """The least-squares slope along the last axis; NaN where a value is not positive."""
    x = np.log(steps) - np.log(steps).mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((values > 0).all(-1), (np.log(values) * x).sum(-1) / (x @ x), np.nan)


def fit(
    over: Literal["steps", "horizon"],
    steps: Floats,
    values: Floats,
    levels: Floats,
    delta: float | None,
    predicted: tuple[sympy.Expr, sympy.Expr] | None,
) -> Rate | None:
    """The rate of the mean or quantile of values[point, trial] beside that of the bound's `levels`."""
    inside = steps >= steps[-1] / 10**DECADES
    if np.isfinite(levels[inside]).sum() >= 3:
        inside &= np.isfinite(levels)
    if inside.sum() < 3:
        return None
    last = statistic(values[inside][-1], delta)
    steps, values, levels = steps[inside], values[inside, :_MOST_TRIALS], levels[inside]
    return Rate(
        over=over,
        window=(int(steps[0]), int(steps[-1])),
        exponent=None if predicted is None else str(predicted[0]),
        log_power=str(predicted[1]) if predicted is not None and predicted[1] != 0 else None,
        bound_slope=finite(slope(steps, levels)),
        observed_slope=finite(slope(steps, statistic(values, delta))),
        interval=_bootstrap(steps, values, delta),
        slack=finite(levels[-1] / last) if last > 0 else None,
        crossing=_crossing(steps, values, levels, delta),
    )


def _crossing(steps: Floats, values: Floats, levels: Floats, delta: float | None) -> float | None:
    """The N at which the last decade's line would meet the bound's, if it is heading for it beyond chance."""
    late = steps >= steps[-1] / 10.5
    steps, values, levels = steps[late], values[late], levels[late]
    observed = statistic(values, delta)
    if len(steps) < 3 or not 0 < observed[-1] < levels[-1]:
        return None
    rise, fall = slope(steps, observed), slope(steps, levels)
    if not (_bootstrap(steps, values, delta) or (rise,))[0] > fall + _LEAST_CLOSING:
        return None
    decades = np.log10(levels[-1] / observed[-1]) / (rise - fall)
    return float(f"{steps[-1] * 10**decades:.2g}") if decades < 100 else None


def _bootstrap(steps: Floats, values: Floats, delta: float | None) -> tuple[float, float] | None:
    trials = values.shape[1]
    if trials < 10:
        return None
    picks = np.random.default_rng(0).integers(trials, size=(_RESAMPLES, trials))
    slopes = slope(steps, np.stack([statistic(row[picks], delta) for row in values], axis=-1))
    if not np.isfinite(slopes).all():
        return None
    low, high = np.quantile(slopes, [0.025, 0.975])
    return float(low), float(high)
