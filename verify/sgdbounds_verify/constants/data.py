"""Constants of a linear model's mean loss, and of its mini-batches."""

from functools import cached_property

import numpy as np

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_verify.constants.base import EPSILON, Analysis, Bound, Unknown, measured
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.quantities import norms
from sgdbounds_verify.problems.sets import ConvexSet

_LARGEST_GRAM = 3000
_UNDERFLOW = 1e-300
"""More than a sum loses by the terms that are too small for a double."""


class DataAnalysis(Analysis):
    """Bounds on the mean loss over data.

    Row i's loss has a slope of at most c_i on the set, and so a gradient of at most h_i = c_i |a_i|.
    """

    def __init__(self, objective: DataObjective, domain: ConvexSet) -> None:
        self.objective, self.domain = objective, domain
        self.count, width = objective.rows.shape
        # No sum has more terms than this, and each term loses only a few roundings.
        self.error = (self.count + width + 2000) * EPSILON
        extent = np.abs(domain.bounding_box(width)).max(axis=0)
        with np.errstate(over="ignore", invalid="ignore"):
            parts = [self._row_bounds(rows, y, extent) for rows, y in objective.blocks(width)]
            columns = np.concatenate(parts, axis=1)
            self.slopes, self.lengths, peaks, self.reaches = columns
            self.sizes = {"l2": self.slopes * self.lengths, "l1": self.slopes * peaks}

    def _row_bounds(self, rows: np.ndarray, y: np.ndarray, extent: np.ndarray) -> np.ndarray:
        magnitudes = np.abs(rows)
        reaches = magnitudes @ extent + np.abs(y)
        slack = (len(extent) + 8) * EPSILON * reaches + _UNDERFLOW
        # The slope never falls, so it is steepest at an end of the prediction's range.
        ends = (-self.domain.support(-rows) - slack, self.domain.support(rows) + slack)
        slopes = np.abs([self.objective.loss.slopes(end, y) for end in ends]).max(axis=0) + 1e-100
        lengths = norms(rows.T)
        return np.array([slopes, lengths, magnitudes.max(axis=1), reaches])

    def _proved(self, value: float, how: str) -> Bound:
        return measured(float(value) * (1 + 4 * self.error) + _UNDERFLOW, how)

    @cached_property
    def _spectral_square(self) -> float:
        """A bound on the square of the largest singular value."""
        rows, frobenius = self.objective.rows, float(self.lengths @ self.lengths)
        if min(rows.shape) > _LARGEST_GRAM:
            return frobenius + _UNDERFLOW
        gram = rows.T @ rows if len(rows) >= rows.shape[1] else rows @ rows.T
        return float(np.linalg.eigvalsh(gram)[-1]) + 8 * self.error * frobenius + _UNDERFLOW

    def gradient_bound(self, norm: str) -> Bound:
        if norm == "l1":
            columns = np.einsum("i,ij->j", self.slopes, np.abs(self.objective.rows))
            return self._proved(columns.max() / self.count, "from the data: the largest mean of c_i |a_ij|")
        spectral = np.sqrt(self._spectral_square) * norms(self.slopes) / self.count
        how = "from the data: the lesser of the rows' mean gradient bound and the spectral bound"
        return self._proved(min(self.sizes[norm].mean(), spectral), how)

    def largest_row(self, norm: str) -> Bound:
        return self._proved(self.sizes[norm].max(), "from the data: the largest of the rows' gradient bounds")

    def mean_row(self, norm: str) -> Bound:
        return self._proved(self.sizes[norm].mean(), "from the data")

    def mean_square_row(self, norm: str) -> Bound:
        return self._proved(
            np.einsum("i,i", self.sizes[norm], self.sizes[norm]) / self.count, "from the data"
        )

    def smoothness(self) -> Bound:
        return self._curved(self._spectral_square / self.count, "the largest eigenvalue of A'A/N")

    def row_smoothness(self) -> Bound:
        return self._curved(self.lengths.max() ** 2, "the longest row's squared length")

    def _curved(self, square: float, what: str) -> Bound:
        loss = self.objective.loss
        if loss.curvature is None:
            return Unknown(f"the {loss.name} loss has a kink, so its gradient is not Lipschitz")
        return self._proved(
            float(loss.curvature) * square, f"from the data: the loss's curvature times {what}"
        )

    def convexity(self) -> Origin:
        return Origin.PROVED

    def floor(self) -> float:
        return 0.0

    def rounding(self, points: np.ndarray) -> np.ndarray:
        # A slope computed at a rounded prediction is exact for a tangent that passes as near.
        loss, weights = self.objective.loss, self.reaches + 1
        total, first = np.full(points.shape[1], self.slopes @ weights), 0
        if loss.curvature is not None:
            # Near its minimum a smooth loss is far less steep than across the set.
            total[:] = self.count + self.error * (weights @ weights)
            for rows, y in self.objective.blocks(points.shape[1]):
                total += weights[first : first + len(y)] @ np.abs(loss.slopes(rows @ points, y[:, None]))
                first += len(y)
        return 4 * self.error * total / self.count
