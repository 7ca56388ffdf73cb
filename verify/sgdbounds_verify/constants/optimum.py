"""The least value f*, enclosed between a value that is reached and a mixture of tangent planes.

Any mixture of a convex function's tangents lies below it, and the set's support function minimises that
mixture exactly. So the search may be as rough as it likes: only its last step is a proof.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_verify.constants.base import EPSILON, Analysis
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.sets import ConvexSet

_TOLERANCE = 1e-9
_ROUGH_CALLS = 800
_WORK = 5e9
"""The search gives up after about this many operations, and returns the wider enclosure that it has."""

Penalty = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""The value and the gradient of a convex function that is added to the objective."""


@dataclass(frozen=True, eq=False)
class Optimum:
    """An enclosure low <= f* <= high. The objective is at most `high` at `point`, unless f* was given.

    `slope` is the gradient there or, at a kink, the subgradient that comes nearest to proving it least.
    `attained` says that a minimiser is known to exist. `mixture` has the weight and the point of each
    tangent behind `low`.
    """

    low: float
    high: float
    point: np.ndarray
    slope: np.ndarray
    origin: Origin
    attained: bool = True
    mixture: tuple[tuple[float, np.ndarray], ...] = ()


class _Tangent(NamedTuple):
    point: np.ndarray
    value: float
    gradient: np.ndarray


class _Search:
    """The state of a minimisation: the best point and the best mixture of tangents so far."""

    def __init__(
        self,
        objective: Objective,
        domain: ConvexSet,
        floor: float,
        tolerance: float,
        penalty: Penalty | None = None,
    ) -> None:
        self.objective, self.domain, self.tolerance, self.penalty = objective, domain, tolerance, penalty
        n = objective.dimension
        low, high = domain.bounding_box(n)
        self.centre, self.size = domain.centre_point(n), float(domain.diameter(n))
        # Steps are measured in the sides of the bounding box, which differ only for a box.
        self.units, generator = (high - low) / (high - low).max(), np.random.default_rng(0)
        wander = domain.project(low + (high - low) * generator.random(n))
        # A projection may leave coordinates equal, and so lie on a kink itself.
        jitter = domain.in_plane(generator.uniform(-1, 1, n)) * float(domain.inradius(n)) / np.sqrt(n)
        self.inside = (self.centre + jitter + wander) / 2
        self.calls_left = int(np.clip(_WORK / (objective.cost + 300 * n), 200, 4000))
        self.best = self.first = self._tangent(self.inside)
        self.low, self.mixture, self.rounding = floor, (np.ones(1), [self.best]), 0.0

    def _tangent(self, point: np.ndarray) -> _Tangent:
        # A point exactly on a kink would leave the sign of its slope to rounding.
        point = point + 1e-11 * (self.inside - point)
        value, gradient = self.objective.tangent(point)
        added, pull = self.penalty(point) if self.penalty else (0.0, 0.0)
        return _Tangent(point, value + added, gradient + pull)

    def visit(self, point: np.ndarray) -> _Tangent:
        self.calls_left -= 1
        tangent = self._tangent(point)
        if tangent.value < self.best.value or np.isnan(self.best.value):
            self.best = tangent
        self.mix(np.ones(1), [tangent])
        return tangent

    def bottom(self, weights: np.ndarray, tangents: list[_Tangent]) -> float:
        """The least value on the set of this mixture of tangents."""
        heights = np.array([each.value - each.gradient @ each.point for each in tangents])
        slope = weights @ np.array([each.gradient for each in tangents])
        return float(weights @ heights - self.domain.support(-slope[None])[0])

    def mix(self, weights: np.ndarray, tangents: list[_Tangent]) -> None:
        used = np.flatnonzero(weights > 0)
        if used.size:
            mixture = (weights[used] / weights[used].sum(), [tangents[index] for index in used])
            if (bottom := self.bottom(*mixture)) > self.low:
                self.low, self.mixture = bottom, mixture

    @property
    def done(self) -> bool:
        scale = abs(self.best.value) * 1e-3 + self.first.value - self.best.value
        enough = max(self.tolerance * scale, self.rounding)
        return self.calls_left <= 0 or self.best.value - self.low <= enough


@np.errstate(all="ignore")
def solve(
    analysis: Analysis,
    convexity: Origin | None,
    guess: np.ndarray | None = None,
    tolerance: float = _TOLERANCE,
) -> Optimum:
    """The least value on a bounded set. Without convexity the search is local, and `low` is only the range's."""
    n = analysis.objective.dimension
    search = _Search(analysis.objective, analysis.domain, analysis.floor, tolerance)
    search.rounding = analysis.rounding(search.first.point[:, None])[0, 0]
    _minimise(search, search.centre if guess is None else guess, convex=convexity is not None)
    weights, tangents = search.mixture
    # The rounding in each tangent, and in the sums that mix and minimise it.
    points, values, gradients = map(np.array, zip(search.best, *tangents, strict=True))
    sizes = np.abs(values) + 2 * np.abs(gradients) @ np.abs(analysis.domain.bounding_box(n)).max(axis=0)
    errors = analysis.rounding(points.T) + (n + len(points) + 8) * EPSILON * sizes
    low = search.bottom(weights, tangents) - weights @ errors[1, 1:] if convexity is not None else -np.inf
    high = float(search.best.value + errors[0, 0])
    slope = weights @ gradients[1:] if low > analysis.floor else gradients[0]
    low = float(min(np.fmax(low, analysis.floor), high))
    mixture = tuple(zip(weights, points[1:], strict=True))
    return Optimum(low, high, search.best.point, slope, convexity or Origin.PROVED, mixture=mixture)


@np.errstate(all="ignore")
def minimiser(
    objective: Objective,
    domain: ConvexSet,
    guess: np.ndarray,
    tolerance: float,
    penalty: Penalty | None = None,
) -> np.ndarray:
    """The best point found for a convex objective, which is no worse than the guess. Nothing is proved."""
    search = _Search(objective, domain, -np.inf, tolerance, penalty)
    if tolerance > _TOLERANCE:
        search.calls_left = min(search.calls_left, _ROUGH_CALLS)
    _minimise(search, guess, convex=True)
    return search.best.point


def _minimise(search: _Search, guess: np.ndarray, *, convex: bool) -> None:
    tangents = _descend(search, guess)
    if convex:
        with suppress(RuntimeError):  # NNLS may not converge, which only ends the search early.
            _level_method(search, tangents)


def _descend(search: _Search, first: np.ndarray) -> list[_Tangent]:
    """Projected gradient steps of Barzilai and Borwein's length, for as long as they make progress."""
    tangents = [search.visit(first)]
    step = search.size / (np.linalg.norm(tangents[0].gradient * search.units) or 1)
    current, idle, record, reserve = tangents[0], 0, np.inf, search.calls_left // 2
    while not search.done and idle < 12 and search.calls_left > reserve:
        trial = search.visit(search.domain.project(current.point - step * search.units**2 * current.gradient))
        gap = search.best.value - search.bottom(np.ones(1), [trial])
        idle, record = (0, gap) if gap < 0.99 * record else (idle + 1, record)
        if not trial.value <= max(each.value for each in tangents[-8:]):
            step /= 4
            continue
        move = (trial.point - current.point) / search.units
        turn = (trial.gradient - current.gradient) * search.units
        step = move @ move / (move @ turn) if move @ turn > 0 else 4 * step
        current, tangents = trial, [*tangents[-20:], trial]
    return tangents


def _level_method(search: _Search, tangents: list[_Tangent]) -> None:
    """Lemaréchal, Nemirovskii and Nesterov's method, with the set replaced by the faces met so far."""
    # The level lies halfway down the enclosure. The search ends once a bundle's worth of rounds has not
    # narrowed it by a tenth; a round that nearly halves it without a new tangent is simply repeated.
    n, faces = len(search.centre), list[_Tangent]()
    idle, record, memory = 0, np.inf, min(3 * n + 10, max(100_000 // n, 12))
    while not search.done and idle < 30 + memory:
        gap = search.best.value - search.low
        idle, record = (0, gap) if gap < 0.9 * record else (idle + 1, record)
        reached, weights = _nearest_below(search, tangents, faces, search.best.value - gap / 2)
        search.mix(weights[: len(tangents)], tangents)
        faces, tangents = _useful(faces, weights[len(tangents) :], memory), _useful(tangents, weights, memory)
        if search.best.value - search.low < 0.55 * gap:
            continue
        point = search.domain.project(reached)
        # A shorter normal is mostly rounding, and its face would cut into the set.
        if np.linalg.norm(outward := (reached - point) / search.units) > 1e-12 * search.size:
            faces.append(_Tangent(point, 0.0, outward / search.units))
        tangents.append(search.visit(point))


def _nearest_below(
    search: _Search, tangents: list[_Tangent], faces: list[_Tangent], level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The best point's projection onto where every tangent is below the level and no face is crossed.

    Its multipliers are the weights of a mixture, which lies above the level if there is no such place.
    """
    from scipy.optimize import nnls

    centre, planes = search.best.point, tangents + faces
    excess = np.array([each.value + each.gradient @ (centre - each.point) for each in planes])
    excess[: len(tangents)] -= level
    normals = search.domain.in_plane(np.column_stack([each.gradient * search.units for each in planes]))
    lengths = np.maximum(np.linalg.norm(normals, axis=0), 1e-300)
    unit = max(np.max(excess / lengths), 1e-300)
    # Lawson and Hanson's reduction of a least-distance problem to non-negative least squares.
    system = np.nan_to_num(np.vstack([-normals, excess / unit]) / lengths, posinf=0, neginf=0)
    target = np.append(np.zeros(len(centre)), 1.0)
    multipliers = nnls(system, target, maxiter=100 * len(planes))[0]
    residual = system @ multipliers - target
    move = -unit * residual[:-1] / min(residual[-1], -1e-30)
    return centre + search.domain.in_plane(move) * search.units, multipliers / lengths


def _useful(planes: list[_Tangent], weights: np.ndarray, memory: int) -> list[_Tangent]:
    recent = len(planes) - memory // 2
    return [each for index, each in enumerate(planes) if index >= recent or weights[index] > 0][-memory:]
