"""Points of a box, spread over every scale: near its ends, near 0 and 1, and near one another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy

from sgdbounds_verify.inequalities.algebra.nodes import ZERO, SignCondition
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.algebra.values import estimate


def scatter(region: Region, count: int, decades: float, random: np.random.Generator) -> np.ndarray:
    """points[variable, point], on scales from 10^-decades to 10^decades. The region's facts are ignored."""
    if not region.box:
        return np.empty((0, 1))
    reach = decades * random.random(count) ** 2  # Shared, so that some points are moderate in every variable.
    points = np.array([_scatter(span, reach, random) for _, span in region.box])
    if len(points) > 1:
        # Inequalities tend to be tight where variables are equal, or where most of them are zero.
        tied = random.random(points.shape) < random.choice([0, 0, 0, 0.5, 1], count)
        partners = points[random.integers(len(points), size=count), np.arange(count)]
        apart = random.choice([0, 1, 1], count) * 10 ** -(1 + reach * random.random(count))
        points = np.where(tied, partners * (1 + apart * random.normal(size=points.shape)), points)
        points[random.random(points.shape) < random.choice([0] * 8 + [0.5, 0.9], count)] = 0
    return confine(region, points)


def _scatter(span: Extent, reach: np.ndarray, random: np.random.Generator) -> np.ndarray:
    low, high, count = float(span.low), float(span.high), len(reach)
    ends = [end for end in (low, high) if np.isfinite(end)]
    anchors = random.choice(
        ends * 3 + [x for x in (0.0, 0.0, 0.0, 1.0, -1.0) if low < x < high] or [0.0], count
    )
    with np.errstate(all="ignore"):
        steps = 10 ** ((reach + 0.7) * random.uniform(-1, 1, count)) * (random.random(count) > 0.05)
        steps *= np.where(random.random(count) < 0.5, np.maximum(abs(anchors), 1), 1)
        if len(ends) == 2:
            steps = (high - low) * np.minimum(steps, 1 / steps)
        signs = np.where(anchors == low, 1, np.where(anchors == high, -1, random.choice([-1, 1], count)))
        spread = low + (high - low) * random.random(count) if len(ends) == 2 else np.nan
        x = anchors + signs * steps
        x = np.where((x < low) | (x > high), anchors - signs * steps, x)
    return np.where((random.random(count) < 0.4) & np.isfinite(spread), spread, x)


def confine(region: Region, points: np.ndarray) -> np.ndarray:
    """The nearest points of the closed box."""
    rows = [
        np.clip(np.round(row) if span.integer else row, float(span.low), float(span.high))
        for row, (_, span) in zip(points, region.box, strict=True)
    ]
    return np.array(rows).reshape(points.shape)


def named_rows(region: Region, points: np.ndarray) -> dict[sympy.Symbol, np.ndarray]:
    return dict(zip(region.ranges, points, strict=True))


def shortfall(region: Region, points: np.ndarray) -> np.ndarray:
    """0 for the points that seem to lie in the region; otherwise a number that grows with the distance."""
    total = np.zeros(points.shape[1])
    for row, (_, span) in zip(points, region.box, strict=True):
        total += (span.low_open & (row == float(span.low))) | (span.high_open & (row == float(span.high)))
    return total + sum(miss(fact, named_rows(region, points)) for fact in region.facts)


def miss(condition: SignCondition, values: Mapping[Any, np.ndarray]) -> np.ndarray:
    value, error = estimate(condition.expression, values)
    with np.errstate(all="ignore"):
        tied = abs(value) <= error
        met = np.where(tied, 0 in condition.signs, np.isin(np.sign(value), list(condition.signs - ZERO)))
        return np.where(met, 0, 1 + np.nan_to_num(np.log1p(abs(value)), nan=1e3, posinf=1e3))
