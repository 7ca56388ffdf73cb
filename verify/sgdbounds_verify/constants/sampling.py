"""Points of the set at which the gradient is steep or changes fast. They give lower bounds only."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_verify.constants.base import Analysis, Bound, Unknown, derived, measured, point_text
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.quantities import norms
from sgdbounds_verify.problems.sets import ConvexSet

_HALVINGS = 24
_DIFFERENCES = np.array([5e-3, 1e-3, 2e-4])
"""Steps of the finite differences, as shares of a chord. Their disagreement measures their error."""


class Witness(NamedTuple):
    """A quantity's size, and the point at which it is reached."""

    size: float
    point: np.ndarray


def probes(domain: ConvexSet, n: int, count: int) -> np.ndarray:
    """The centre, points of the boundary, and points between. They are the same at every call."""
    generator = np.random.default_rng(0)
    low, high = domain.bounding_box(n)
    centre = domain.centre_point(n)[:, None]
    directions = generator.standard_normal((n, count)) * (high - low)[:, None]
    directions[:, 1:3] = np.outer(high - low, [1, -1])
    rim = domain.project(centre + directions * np.where(np.arange(count) % 4 == 3, 0.3, 1e3))
    depth = np.where(np.arange(count) < count // 2, 1.0, generator.random(count))
    depth[0] = 0
    return np.where(depth == 1, rim, centre + depth * (rim - centre))


class SampledPoints:
    """The objective's values and gradients at a fixed sample of the set's points."""

    def __init__(self, objective: Objective, domain: ConvexSet, *landmarks: np.ndarray) -> None:
        self.objective, self.domain = objective, domain
        count = int(np.clip(min(2**29 // objective.cost, 2**19 // objective.dimension), 8, 256))
        # On an unbounded set the probes lie near the first landmark, which is the start.
        near = domain.around(landmarks[0], 3 * np.maximum(objective.scales(), np.abs(landmarks[0])))
        self.points = np.column_stack([*landmarks, probes(near, objective.dimension, count)])

    @cached_property
    def values(self) -> np.ndarray:
        return self.objective.value(self.points)

    @cached_property
    def gradients(self) -> np.ndarray:
        return self.objective.gradient(self.points)

    @np.errstate(all="ignore")
    def steepest(self, norm: str, *, in_plane: bool = False) -> Witness:
        gradients = self.domain.in_plane(self.gradients) if in_plane else self.gradients
        sizes = np.abs(gradients).max(axis=0) if norm == "l1" else norms(gradients)
        sizes[np.isnan(sizes)] = np.inf
        return Witness(float(sizes.max()), self.points[:, sizes.argmax()])

    @cached_property
    def sharpest(self) -> Witness:
        """The fastest change of the gradient, found by halving chords. Its size is infinite at a jump."""
        half = min(self.points.shape[1] // 2, 32)
        ends = np.array([self.points[:, :half], self.points[:, -half:]])
        slopes = np.array([self.gradients[:, :half], self.gradients[:, -half:]])
        noise, rates = 1e-12 * np.abs(slopes).max(), []
        with np.errstate(all="ignore"):
            for _ in range(_HALVINGS):
                change = norms(self.domain.in_plane(slopes[0] - slopes[1])) - noise
                rates.append(np.nan_to_num(change / norms(ends[0] - ends[1]), neginf=0))
                middle = ends.mean(axis=0)
                slope = self.objective.gradient(middle)
                calmer = np.linalg.norm(slopes - slope, axis=1).argmin(axis=0)
                ends[calmer, :, np.arange(half)], slopes[calmer, :, np.arange(half)] = middle.T, slope.T
        peaks = np.maximum(np.max(rates, axis=0), 0)
        # Across a jump the rate doubles at every halving, to the very end.
        jumps = (rates[-1] > 100 * rates[-9]) & (rates[-9] > 0) & (rates[-1] > 10 * np.max(rates[:-8]))
        best = np.argmax(np.where(jumps, np.inf, peaks))
        return Witness(np.inf if jumps[best] else float(peaks[best]), ends[0, :, best])

    @cached_property
    def above_chord(self) -> Witness | None:
        """A point at which the objective lies above a chord, as no convex function does."""
        others = np.roll(np.arange(len(self.values)), len(self.values) // 3)
        middles = (self.points + self.points[:, others]) / 2
        with np.errstate(all="ignore"):
            excess = np.nan_to_num(self.objective.value(middles) - (self.values + self.values[others]) / 2)
        best = np.argmax(excess)
        clear = excess[best] > 1e-9 * np.abs(self.values).max()
        return Witness(float(excess[best]), middles[:, best]) if clear else None

    @cached_property
    def above_tangents(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For pairs of points: how far f lies above the tangent at the first, its rounding, and the move."""
        every = np.arange(len(self.values))
        partners = [np.roll(every, len(every) // 3), 0 * every, 0 * every + 1]
        first, second = np.concatenate([*partners, *[every] * 3]), np.concatenate([*[every] * 3, *partners])
        with np.errstate(all="ignore"):
            moves = self.points[:, second] - self.points[:, first]
            linear = (self.gradients[:, first] * moves).sum(axis=0)
        parts = np.array([self.values[second], -self.values[first], -linear])
        usable = np.isfinite(parts).all(axis=0) & (norms(moves) > 1e-150)
        return parts.sum(axis=0)[usable], 1e-7 * np.abs(parts).sum(axis=0)[usable], moves[:, usable]

    def wrong_slope(self) -> tuple[np.ndarray, float, float] | None:
        """A point at which the gradient gives one slope, and differences of the values clearly give another."""
        count = min(self.points.shape[1] // 2, 48)
        # Within chords of the set, where no difference leaves it and a kink is not likely to be hit.
        ends = self.points[:, :count], self.points[:, -count:]
        chords = ends[1] - ends[0]
        points = ends[0] + chords * np.random.default_rng(0).uniform(0.01, 0.99, count)
        value, gradient = self.objective.value, self.objective.gradient
        with np.errstate(all="ignore"):
            sides = np.array([[value(points + h * chords), value(points - h * chords)] for h in _DIFFERENCES])
            seen = (sides[:, 0] - sides[:, 1]) / (2 * _DIFFERENCES[:, None])
            h = _DIFFERENCES[1]
            # A gradient that draws its own noise is judged by its mean.
            shifts = [-h, 0, h] if np.array_equal(gradient(points), gradient(points), True) else [0] * 64
            claimed = np.array([(gradient(points + t * chords) * chords).sum(axis=0) for t in shifts])
            if len(shifts) > 3:
                claimed = claimed.mean(axis=0) + np.array([[-1], [0], [1]]) * claimed.std(axis=0).max()
            precision = np.finfo(np.float32 if (sides == sides.astype(np.float32)).all() else float).eps
            moved = np.finfo(float).eps * (np.abs(gradient(points)) * np.abs(points)).sum(axis=0)
            rounding = 8 * (precision * np.abs(sides).max(axis=(0, 1)) + moved) / h
            allowed = 10 * np.ptp(seen, axis=0) + 1e-4 * np.abs(seen[1]) + rounding
            wrong = np.maximum(claimed.min(axis=0) - seen[1], seen[1] - claimed.max(axis=0)) > allowed
        if not wrong.any():
            return None
        at, length = wrong.argmax(), float(norms(chords[:, wrong.argmax()]))
        return points[:, at], claimed[1, at] / length, seen[1, at] / length


@dataclass(eq=False)
class SampledAnalysis(Analysis):
    """Estimated constants of a Python function. A sample's maximum may lie below the true one."""

    objective: Objective
    domain: ConvexSet
    samples: SampledPoints

    def _estimated(self, witness: Witness, failure: str) -> Bound:
        if not np.isfinite(witness.size):
            return Unknown(f"{failure} near {point_text(witness.point)}")
        how = f"the largest found from {self.samples.points.shape[1]} sampled points"
        return measured(witness.size, how, Origin.ESTIMATED)

    def gradient_bound(self, norm: str) -> Bound:
        if not self.samples.domain.bounded:
            return Unknown("samples cannot bound a gradient on an unbounded set; give G if it has a bound")
        return self._estimated(self.samples.steepest(norm), "the gradient is not finite")

    @cached_property
    def smoothness(self) -> Bound:
        return self._estimated(self.samples.sharpest, "the gradient jumps")

    @cached_property
    def upper_model(self) -> tuple[Bound, Bound]:
        zero = measured(0, "none was found", Origin.ESTIMATED)
        if isinstance(self.smoothness, Constant):
            return self.smoothness, zero
        return zero, derived("twice the gradient's bound", lambda G: 2 * G, self.gradient_bound("l2"))
