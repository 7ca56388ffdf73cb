"""The least value on an unbounded set: found within a box, and then proved to hold outside it too."""

from dataclasses import replace

import numpy as np

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_verify.constants import linear_models
from sgdbounds_verify.constants.base import Analysis
from sgdbounds_verify.constants.optimum import Optimum, minimiser, solve
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.sets import Box, ConvexSet

_GROWTH, _ROUNDS = 16, 16
_MOST_COORDINATES_WALLED = 40


def suits_newton(objective: Objective, domain: ConvexSet) -> bool:
    small = objective.dimension <= linear_models.MOST_FEATURES and domain.everything
    return small and isinstance(objective, DataObjective) and not objective.loss.jump


def solve_unbounded(
    objective: Objective, domain: ConvexSet, start: np.ndarray, analysis: Analysis, convexity: Origin | None
) -> Optimum:
    """`low` is minus infinity where nothing bounds the objective below."""
    with np.errstate(all="ignore"):
        point, radius, settled = _locate(objective, domain, start, convex=convexity is not None)
        box = domain.around(point, radius)
        found = solve(objective, box, analysis.on(box), convexity, point)
        if convexity is None:
            return replace(found, low=min(analysis.floor(), found.high), attained=False)
        low, attained = _beyond(objective, domain, box, found, analysis)
        # Strong convexity puts the minimiser in a far smaller box, on which rounding costs less.
        reach = 8 * np.sqrt(2 * (found.high - low) / np.float64(analysis.strong_convexity().value))
        if 0 < reach < radius.min() / 8 and not isinstance(objective, DataObjective):
            box = domain.around(found.point, reach)
            found = solve(objective, box, analysis.on(box), convexity, found.point)
            low = np.fmax(low, _beyond(objective, domain, box, found, analysis)[0])
    low = float(np.fmin(np.fmax(low, analysis.floor()), found.high))
    narrow = found.high - found.low <= 1e-5 * (abs(found.high) + objective.tangent(start)[0] - found.high)
    if low == -np.inf and settled and narrow and np.abs((found.point - point) / radius).max() < 0.9:
        return replace(found, origin=Origin.ESTIMATED)
    return replace(found, low=low, attained=attained)


def _locate(
    objective: Objective, domain: ConvexSet, start: np.ndarray, *, convex: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """A good point, the radius of a box around it that is worth searching, and whether the descent had ended."""
    radius = objective.scales()
    if isinstance(objective, DataObjective) and suits_newton(objective, domain):
        return linear_models.newton(objective, start, start), radius, True
    point, radius = start, np.maximum(radius, np.abs(start))
    first = before = objective.tangent(start)[0]
    for _ in range(_ROUNDS if convex else 1):
        best = minimiser(objective, domain.around(point, radius), point, tolerance=1e-3)
        value, moved = objective.tangent(best)[0], np.abs((best - point) / radius).max()
        if not np.isfinite(value):
            break
        if moved < 0.5 or before - value <= 1e-10 * (first - value):
            return best, radius, True
        point, before, radius = best, value, np.minimum(radius * _GROWTH, 1e90)
    return point, radius, False


def _beyond(
    objective: Objective, domain: ConvexSet, box: ConvexSet, found: Optimum, analysis: Analysis
) -> tuple[float, bool]:
    """A lower bound on the whole set, from an enclosure on the box, and whether a minimiser is proved to exist."""
    n, best, width = objective.dimension, found.point, found.high - found.low
    walls = np.array(box.bounding_box(n))
    added = walls != np.array(domain.bounding_box(n))
    low, mu = -np.inf, float(analysis.strong_convexity().value)
    if mu > 0:
        # At t times the distance d to the box's walls, f is at least high - t width + mu d^2 t (t - 1)/2.
        rise = 0.99 * mu * np.abs(walls - best)[added].min() ** 2 / 2
        if width <= rise:
            return found.low, True
        low = found.high - (width + rise) ** 2 / (4 * rise) * 1.01
    if isinstance(objective, DataObjective):
        bound, attained = -np.inf, False
        if n <= linear_models.MOST_FEATURES:
            bound, attained = linear_models.lower_bound(objective, domain, best, *found.mixture)
        # The other losses are piecewise linear or quadratic, and so reach their least value on any box.
        return np.fmax(low, bound), attained or mu > 0 or objective.loss.name != "logistic"
    if n <= _MOST_COORDINATES_WALLED and all(
        _is_higher(objective, analysis, walls, side, index, found) for side, index in np.argwhere(added)
    ):
        return found.low, True
    return low, mu > 0


def _is_higher(
    objective: Objective, analysis: Analysis, walls: np.ndarray, side: int, index: int, found: Optimum
) -> bool:
    """Whether f is above the best value all over one wall of the box. By convexity it then is so beyond it."""
    slab = walls.copy()
    slab[1 - side, index] = walls[side, index] + (found.point[index] - walls[side, index]) / 8
    if not slab[0, index] < slab[1, index]:
        return False
    part = Box(*slab)
    return solve(objective, part, analysis.on(part), found.origin, tolerance=1e-4).low >= found.high
