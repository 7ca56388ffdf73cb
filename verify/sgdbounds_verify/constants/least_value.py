"""The least value on any set. On an unbounded one, its lower end must hold however far away."""

from dataclasses import replace

import numpy as np

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_verify.constants.base import Analysis
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.linear_models import lines, with_lower_bound
from sgdbounds_verify.constants.newton import MOST_FEATURES, newton
from sgdbounds_verify.constants.optimum import Optimum, minimiser, solve
from sgdbounds_verify.problems.quantities import norms
from sgdbounds_verify.problems.sets import Box, WholeSpace

_GROWTH, _ROUNDS = 16, 16
_MOST_COORDINATES_WALLED = 40


@np.errstate(all="ignore")
def least_value(analysis: Analysis, start: np.ndarray, convexity: Origin | None) -> Optimum:
    """`low` is minus infinity where nothing bounds the objective below."""
    domain = analysis.domain
    if isinstance(analysis, DataAnalysis) and analysis.suits_newton:
        point, slopes = newton(analysis.objective, start, start)
        negligible = 1e-9 * analysis.objective.tangent(0 * start)[0]  # for a fit that is nearly exact
        # A bounded set spares the costly proof for all of space, unless it is so wide that rounding counts.
        for cover in (domain, WholeSpace()) if np.array_equal(domain.project(point), point) else ():
            found = _at_balance(replace(analysis, domain=cover), point, slopes)
            proved = found.origin is Origin.PROVED and found.attained
            if domain.everything or (proved and found.high - found.low <= 1e-6 * found.high + negligible):
                return found
    return solve(analysis, convexity) if domain.bounded else _from_a_box(analysis, start, convexity)


def _from_a_box(analysis: Analysis, start: np.ndarray, convexity: Origin | None) -> Optimum:
    point, radius, settled = _locate(analysis, start, _ROUNDS if convexity else 1)
    box = analysis.on(analysis.domain.around(point, radius))
    within = solve(box, convexity, point)
    if convexity is None:
        return replace(within, low=min(analysis.floor, within.high), attained=False)
    found = _beyond(analysis, box, within)
    # Strong convexity puts the minimiser in a far smaller box, on which rounding costs less.
    reach = 8 * np.sqrt(2 * (found.high - found.low) / np.float64(analysis.strong_convexity.value))
    if 0 < reach < radius.min() / 8:
        box = analysis.on(analysis.domain.around(found.point, reach))
        closer = _beyond(analysis, box, solve(box, convexity, found.point))
        return min(closer, found, key=lambda each: each.high - each.low)
    scale = abs(found.high) + analysis.objective.tangent(start)[0] - found.high
    inside = within.high - within.low <= 1e-5 * scale and np.abs((found.point - point) / radius).max() < 0.9
    return replace(within, origin=Origin.ESTIMATED) if found.low == -np.inf and settled and inside else found


def _at_balance(analysis: DataAnalysis, point: np.ndarray, slopes: np.ndarray) -> Optimum:
    """The enclosure from a point at which these slopes of the rows' losses nearly cancel."""
    data, scales = analysis.objective, analysis.objective.scales()
    # The slopes are those of tangents at the predictions, or else at the kinks.
    predictions = data.rows @ point
    touched = data.responses if data.loss.jump else predictions
    below = lines(slopes, data.loss.values(touched, data.responses), predictions - touched)
    error = float(analysis.on(WholeSpace().around(point, scales)).rounding(point[:, None])[1, 0])
    high = data.tangent(point)[0] + error
    found = Optimum(0.0, high, point, 0 * point, Origin.PROVED, analysis.has_minimiser)
    if data.ridge:
        # The lines' mean plus the penalty is a bowl. Its slope is wrong by at most the error over the box.
        slope = norms(slopes @ data.rows / len(slopes) + data.ridge * point) + norms(error / scales)
        height = below[2].mean() + data.ridge * (point @ point) / 2 - error
        found = replace(found, low=float(np.fmax(height - 1.001 * slope**2 / (2 * data.ridge), 0)))
    return found if found.high - found.low <= 1e-7 * found.high else with_lower_bound(analysis, found, below)


def _locate(analysis: Analysis, start: np.ndarray, rounds: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """A good point, the radius of a box around it that is worth searching, and whether the descent had ended."""
    objective = analysis.objective
    point, radius = start, np.maximum(objective.scales(), np.abs(start))
    first = before = objective.tangent(start)[0]
    for _ in range(rounds):
        best = minimiser(objective, analysis.domain.around(point, radius), point, tolerance=1e-3)
        value, moved = objective.tangent(best)[0], np.abs((best - point) / radius).max()
        if not np.isfinite(value):
            break
        if moved < 0.5 or before - value <= 1e-10 * (first - value):
            return best, radius, True
        point, before, radius = best, value, np.minimum(radius * _GROWTH, 1e90)
    return point, radius, False


def _beyond(analysis: Analysis, box: Analysis, within: Optimum) -> Optimum:
    """The enclosure on the whole set, from the one `within` a box."""
    n, best, width = len(within.point), within.point, within.high - within.low
    walls = np.array(box.domain.bounding_box(n))
    added = walls != np.array(analysis.domain.bounding_box(n))
    low, mu = analysis.floor, float(analysis.strong_convexity.value)
    if mu > 0:
        # At t times the distance d to the box's walls, f is at least high - t width + mu d^2 t (t - 1)/2.
        rise = 0.99 * mu * np.abs(walls - best)[added].min() ** 2 / 2
        if width <= rise:
            return within
        low = np.fmax(low, within.high - (width + rise) ** 2 / (4 * rise) * 1.01)
    found = replace(within, low=float(min(low, within.high)), attained=mu > 0)
    if isinstance(analysis, DataAnalysis):
        data, found = analysis.objective, replace(found, attained=analysis.has_minimiser)
        loss, y, at_best, below = data.loss, data.responses, data.rows @ best, np.zeros(())
        for weight, point in within.mixture:
            p = data.rows @ point
            below = below + weight * lines(loss.slopes(p, y), loss.values(p, y), at_best - p)
        return with_lower_bound(analysis, found, below) if n <= MOST_FEATURES else found
    higher = (_is_higher(analysis, walls, side, index, within) for side, index in np.argwhere(added))
    return within if n <= _MOST_COORDINATES_WALLED and all(higher) else found


def _is_higher(analysis: Analysis, walls: np.ndarray, side: int, index: int, found: Optimum) -> bool:
    """Whether f is above the best value all over one wall of the box. By convexity it then is so beyond it."""
    slab = walls.copy()
    slab[1 - side, index] = walls[side, index] + (found.point[index] - walls[side, index]) / 8
    if not slab[0, index] < slab[1, index]:
        return False
    return solve(analysis.on(Box(*slab)), found.origin, tolerance=1e-4).low >= found.high
