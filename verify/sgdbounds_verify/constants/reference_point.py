"""Points near the start at which the objective is nearly least: the point y behind `R_y` and `excess`.

They lie on the ridge path, the minimisers of f + w D(., start), which runs from the start to the nearest
minimiser of f as the weight w falls.
"""

from dataclasses import replace

import numpy as np

from sgdbounds_verify.constants.analysed import AnalysedProblem
from sgdbounds_verify.constants.base import EPSILON, Bound, Unknown, measured
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.newton import newton
from sgdbounds_verify.constants.optimum import minimiser
from sgdbounds_verify.problems.quantities import norms


@np.errstate(all="ignore")
def _on_path(problem: AnalysedProblem, weight: float, guess: np.ndarray, *, rough: bool) -> np.ndarray:
    """The minimiser of f + weight D(., start). A `rough` one may come from a sample of the data's rows."""
    objective, start, tolerance = problem.objective, problem.start, 1e-6 if rough else 1e-9
    radius = np.minimum(1.5 * norms(guess - start), 1e90)
    if isinstance(analysis := problem.analysis, DataAnalysis):
        data = analysis.objective
        stride = max(data.rows.size // 2_000_000 * (rough and not problem.set.everything), 1)
        objective = data = replace(data, rows=data.rows[::stride], responses=data.responses[::stride])
        if analysis.suits_newton and problem.mirror.norm == "l2":
            free = newton(data, guess, start, weight, tolerance)[0]
            if np.array_equal(problem.set.project(free), free):
                return free
        # A cube would be far too wide along the largest features.
        radius = np.minimum(radius, 4 * (np.abs(guess - start) + objective.scales()))

    def penalty(point: np.ndarray) -> tuple[float, np.ndarray]:
        return weight * _divergence(problem, point), weight * problem.mirror.divergence_gradient(point, start)

    return minimiser(objective, problem.set.around(start, radius), guess, tolerance, penalty)


def _divergence(problem: AnalysedProblem, point: np.ndarray) -> float:
    return float(problem.mirror.divergence(point, problem.start))


def least_divergence(problem: AnalysedProblem, excess: float = 0.0) -> float:
    """How far from the start the points within `excess` of f* lie at least, by the searches for them.

    For any weight w, such a point y has f* + excess + w D(y) >= f(y) + w D(y) >= min (f + w D).
    """
    best, value = problem.search, problem.objective.tangent
    reach, gap = _divergence(problem, best.point), value(problem.start)[0] - best.high
    if not (0 < reach < np.inf and gap > excess):
        return 0.0
    floors = [0.0]
    for weight in gap / reach * np.array([10, 1, 0.3, 0.1, 1e-2, 1e-3, 1e-5]):
        point = _on_path(problem, weight, best.point, rough=False)
        above = value(point)[0] - best.high - excess - 1e-8 * gap
        floors.append(_divergence(problem, point) + above / weight)
    return max(floors)


def reference_point(problem: AnalysedProblem, accuracy: float | None) -> tuple[Bound, Bound]:
    """Bounds on the divergence from the start to a point y, and on f(y) - f*.

    Counts grow like R_y/(accuracy - excess)^2, so a point of the path replaces the computed minimiser where it
    lowers that by a fifth. Without an `accuracy` it does so only where there may be no minimiser.
    """
    if not problem.has_optimum:
        return (Unknown(problem.why_no_optimum),) * 2
    optimum, objective = problem.optimum, problem.objective
    if accuracy is None and not optimum.attained:
        accuracy = problem.starting_gap / 100
    point, what = optimum.point, "the computed minimiser"
    reach, excess = _divergence(problem, point), problem.search.high - optimum.low
    # With enough strong convexity the start is soon forgotten, and only the excess counts.
    if accuracy and excess < accuracy and reach * float(problem.analysis.strong_convexity.value) < accuracy:
        for _ in range(4 if reach > 0 else 0):
            nearer = _on_path(problem, (accuracy - excess) / (2 * reach), point, rough=True)
            distance, height = _divergence(problem, nearer), objective.tangent(nearer)[0] - optimum.low
            if not (0 < distance / reach < 0.8 * (max(accuracy - height, 0) / (accuracy - excess)) ** 2):
                break
            point, reach, excess, what = nearer, distance, height, "a point on the ridge path"
    error = (problem.dimension + 8) * EPSILON
    if point is not optimum.point:
        slope = np.abs(objective.tangent(point)[1]) @ (np.abs(point) + np.abs(problem.start))
        excess += problem.rounding_at(point) + error * (slope + abs(optimum.low) + excess)
    # The point is in the set, and the start is as it was typed, only to within rounding.
    distance = np.sqrt(max(2 * reach, 0)) + error * (norms(point) + norms(problem.start))
    reach = distance**2 / 2 * (1 + 1e-9) + (1e-300 if problem.mirror.norm == "l2" else 1e-9)
    return (
        measured(reach, f"the divergence from the start to {what}"),
        measured(max(excess, 0) * (1 + 1e-9), f"how far {what} may lie above f*", optimum.origin),
    )
