"""Slopes in log-log axes, observed and predicted."""

from typing import Literal

import numpy as np
import sympy

from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.statistics import Floats, finite, statistic
from sgdbounds_verify.results import Rate

DECADES = 2
"""A slope is fitted over the last two decades of steps."""

_LEAST_CLOSING = 0.05


def slope(steps: Floats, values: Floats) -> Floats:
    """The least-squares slope along the last axis; NaN where a value is not positive."""
    x = np.log(steps) - np.log(steps).mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((values > 0).all(-1), (np.log(values) * x).sum(-1) / (x @ x), np.nan)


def fit(
    over: Literal["steps", "horizon"],
    steps: Floats,
    sample: Sample,
    levels: Floats,
    delta: float | None,
    predicted: tuple[sympy.Expr, sympy.Expr] | None,
) -> Rate | None:
    """The rate of the sample's mean or quantile beside that of the bound's `levels`."""
    inside = steps >= steps[-1] / 10**DECADES
    first = int(inside.argmax())
    if np.isfinite(levels[inside]).sum() >= 3:
        inside &= np.isfinite(levels)
    if inside.sum() < 3:
        return None
    steps, observed, levels = steps[inside], statistic(sample.values[inside], delta), levels[inside]
    resampled = sample.resampled(delta, first)[:, inside[first:]] if sample.trials >= 10 else observed[None]
    slopes = slope(steps, resampled)
    has_interval = sample.trials >= 10 and np.isfinite(slopes).all()
    return Rate(
        over=over,
        window=(int(steps[0]), int(steps[-1])),
        exponent=None if predicted is None else str(predicted[0]),
        log_power=str(predicted[1]) if predicted is not None and predicted[1] != 0 else None,
        bound_slope=finite(slope(steps, levels)),
        observed_slope=finite(slope(steps, observed)),
        interval=tuple(np.quantile(slopes, [0.025, 0.975]).tolist()) if has_interval else None,
        slack=finite(levels[-1] / observed[-1]) if observed[-1] > 0 else None,
        crossing=_crossing(steps, observed, resampled, levels),
    )


def _crossing(steps: Floats, observed: Floats, resampled: Floats, levels: Floats) -> float | None:
    """The N at which the last decade's line would meet the bound's, if it is heading for it beyond chance."""
    late = steps >= steps[-1] / 10.5
    if late.sum() < 3 or not 0 < observed[-1] < levels[-1]:
        return None
    rise, rises, fall = (slope(steps[late], each[..., late]) for each in (observed, resampled, levels))
    if not np.minimum(rise, np.quantile(rises, 0.025)) > fall + _LEAST_CLOSING:
        return None
    decades = np.log10(levels[-1] / observed[-1]) / (rise - fall)
    return float(f"{steps[-1] * 10**decades:.2g}") if decades < 100 else None
