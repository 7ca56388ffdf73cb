"""Constants of a linear model's mean loss, and of its mini-batches."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_verify.constants import base
from sgdbounds_verify.constants.base import EPSILON, Analysis, Bound, Unknown, derived, measured, proved
from sgdbounds_verify.constants.newton import MOST_FEATURES
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.quantities import norms
from sgdbounds_verify.problems.sets import ConvexSet

LARGEST_GRAM = 3000
_UNDERFLOW = 1e-300
"""More than a sum loses by the terms that are too small for a double."""


class _Rows(NamedTuple):
    """For each row: the loss's steepest slope, and the row's Euclidean length and largest entry."""

    slopes: np.ndarray
    lengths: np.ndarray
    peaks: np.ndarray


@dataclass(eq=False)
class DataAnalysis(Analysis):
    """Bounds on the mean loss over data.

    Row i's loss has a slope of at most c_i on the set, and so a gradient of at most h_i = c_i |a_i|. The ridge
    penalty adds no noise, so the bounds on rows and on the noise leave it out.
    """

    objective: DataObjective
    domain: ConvexSet

    convexity = Origin.PROVED
    floor = 0.0

    def __post_init__(self) -> None:
        self.loss, self.ridge = self.objective.loss, rational(self.objective.ridge)
        self.count, self.width = self.objective.rows.shape
        # No sum has more terms than this, and each term loses only a few roundings.
        self.error = (self.count + self.width + 2000) * EPSILON
        self.ends = np.abs(self.domain.bounding_box(self.width))

    @property
    def suits_newton(self) -> bool:
        """Whether to seek the minimiser on all of space. With few features, try on any solid set too."""
        solid = self.domain.plane_dimension(self.width) == self.width
        return self.width <= (MOST_FEATURES if self.domain.everything else 300 * solid)

    @property
    def has_minimiser(self) -> bool:
        """Whether that is so for any data. A piecewise linear or quadratic loss reaches its least on any box."""
        return bool(self.ridge) or self.loss.name != "logistic"

    @cached_property
    def _rows(self) -> _Rows:
        with np.errstate(over="ignore", invalid="ignore"):
            parts = [self._row_bounds(rows, y) for rows, y in self.objective.blocks(self.width)]
        return _Rows(*np.concatenate(parts, axis=1))

    def _row_bounds(self, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        magnitudes = np.abs(rows)
        reaches = magnitudes @ np.where(np.isinf(self.ends), 0.0, self.ends).max(axis=0) + np.abs(y)
        slack = (self.width + 8) * EPSILON * reaches + _UNDERFLOW
        # The slope never falls, so it is steepest at an end of the prediction's range.
        ends = (-self.domain.support(-rows) - slack, self.domain.support(rows) + slack)
        slopes = np.abs([self.loss.slopes(end, y) for end in ends]).max(axis=0) + 1e-100
        return np.array([slopes, norms(rows.T), magnitudes.max(axis=1)])

    def _sizes(self, norm: str) -> np.ndarray:
        return self._rows.slopes * (self._rows.peaks if norm == "l1" else self._rows.lengths)

    def _proved(self, value: float, how: str) -> Bound:
        if not (self.domain.bounded or np.isfinite(value)):
            return Unknown(f"the {self.loss.name} loss has no bound on its slope on an unbounded set")
        return measured(float(value) * (1 + 4 * self.error) + _UNDERFLOW, f"from the data: {how}")

    @cached_property
    def _gram(self) -> np.ndarray | None:
        return self.objective.gram() if self.width <= min(self.count, LARGEST_GRAM) else None

    def _top_eigenvalue(self, weights: np.ndarray | None = None) -> float:
        """A bound on the largest eigenvalue of the mean of w_i^2 a_i a_i'."""
        data, scaled = self.objective, self._rows.lengths * (1 if weights is None else weights)
        trace = float(scaled @ scaled) / self.count + _UNDERFLOW
        if min(self.count, self.width) > LARGEST_GRAM or not np.isfinite(trace):
            return trace
        if self._gram is None:
            rows = data.rows if weights is None else data.rows * weights[:, None]
            gram = rows @ rows.T / self.count
        elif weights is None or np.ptp(weights) == 0:
            gram = self._gram * (1 if weights is None else weights[0] ** 2)
        else:
            gram = data.gram(weights**2)
        return float(np.linalg.eigvalsh(gram)[-1]) + 8 * self.error * trace + _UNDERFLOW

    @cached_property
    def _spectral_square(self) -> float:
        return self._top_eigenvalue()

    def _mean_gradient(self, slopes: np.ndarray) -> float:
        """The Euclidean norm that a mean of the rows, times slopes within these bounds, cannot pass."""
        spectral = np.sqrt(self._spectral_square / self.count) * norms(slopes)
        return float(min(np.mean(slopes * self._rows.lengths), spectral))

    @np.errstate(all="ignore")
    def loss_gradient(self, norm: str) -> Bound:
        """A bound on the gradient without the penalty."""
        if norm == "l1":
            columns = np.einsum("i,ij->j", self._rows.slopes, np.abs(self.objective.rows))
            return self._proved(columns.max() / self.count, "the largest mean of c_i |a_ij|")
        how = "the lesser of the rows' mean gradient bound and the spectral bound"
        return self._proved(self._mean_gradient(self._rows.slopes), how)

    def penalty_gradient(self, norm: str) -> Bound:
        if not self.ridge:
            return proved(0)
        if not self.domain.bounded:
            return Unknown("the ridge penalty's gradient has no bound on an unbounded set")
        reach = rational(self.ends.max()) if norm == "l1" else self.domain.farthest(np.zeros(self.width))
        return derived("", lambda: self.ridge * reach)

    def gradient_bound(self, norm: str) -> Bound:
        loss = self.loss_gradient(norm)
        how = "from the data: the loss's gradient bound, plus the ridge times the set's reach"
        return derived(how, sympy.Add, loss, self.penalty_gradient(norm)) if self.ridge else loss

    @np.errstate(all="ignore")
    def row_moment(self, norm: str, power: float) -> Bound:
        """The mean of the rows' gradient bounds h_i to this power, or with the power infinity their largest."""
        sizes = self._sizes(norm)
        moment = sizes.max() if power == np.inf else np.mean(sizes**power)
        return self._proved(moment, "the rows' gradient bounds")

    @cached_property
    def smoothness(self) -> Bound:
        return self._unless_kinked(self.upper_model[0])

    def row_smoothness(self) -> Bound:
        longest = self._rows.lengths.max()
        return self._unless_kinked(self._curved(longest**2, "the longest row's squared length"))

    def _unless_kinked(self, bound: Bound) -> Bound:
        why = f"the {self.loss.name} loss has a kink, so its gradient is not Lipschitz"
        return Unknown(why) if self.loss.jump else bound

    def _curved(self, square: float, what: str) -> Bound:
        if not self.loss.curvature:
            return proved(self.ridge, "the ridge: the loss is linear between its kinks")
        how = f"the loss's curvature times {what}{', plus the ridge' * bool(self.ridge)}"
        return self._proved(self.loss.curvature * square + self.objective.ridge, how)

    @cached_property
    def upper_model(self) -> tuple[Bound, Bound]:
        curved = self._curved(self._spectral_square, "the largest eigenvalue of A'A/N")
        if not self.loss.jump:
            return curved, proved(0, "the loss is smooth")
        kink = self.loss.jump * self._mean_gradient(np.ones(self.count))
        return curved, self._proved(kink, "the jump in the loss's slope")

    def _least_eigenvalue(self, matrix: np.ndarray, sizes: np.ndarray) -> float:
        """A lower bound, for a matrix of sums whose entry i, j is as accurate as the root of sizes i times j."""
        roots = np.sqrt(sizes + 1e-280)
        if not np.isfinite(matrix).all():
            return -np.inf
        balanced = np.linalg.eigvalsh(matrix / roots / roots[:, None])[0] - 8 * self.error * self.width
        plain = np.linalg.eigvalsh(matrix)[0] - 8 * self.error * (roots @ roots)
        scale = roots.min() if balanced > 0 else roots.max()
        return float(max(plain, balanced * scale**2 * (1 - self.error)))

    @cached_property
    def strong_convexity(self) -> Constant:
        least = self.loss.least_curvature
        if least and self._gram is not None:
            eigenvalue = self._least_eigenvalue(self._gram, self._gram.diagonal())
            if eigenvalue > 0:
                how = f"from the data: the least eigenvalue of A'A/N{', plus the ridge' * bool(self.ridge)}"
                modulus = least * eigenvalue + self.objective.ridge
                return base.measured_below(modulus * (1 - 4 * EPSILON), how)
        return proved(self.ridge, "the ridge")

    def most_strong_convexity(self) -> float:
        """Roughly the greatest modulus that the loss's curvature leaves possible on a set with an interior."""
        flattest = self._spectral_square * (self.width <= self.count)
        if self._gram is not None:
            flattest = np.linalg.eigvalsh(self._gram)[0] + self.error * flattest
        return float(self.loss.curvature * flattest + self.objective.ridge)

    @cached_property
    def noise_along(self) -> Bound:
        """A bound on the variance of one row's gradient along any unit vector."""
        with np.errstate(all="ignore"):
            return self._proved(self._top_eigenvalue(self._rows.slopes), "the mean of c_i^2 a_i a_i'")

    @np.errstate(all="ignore")
    def noise_fourth_root(self, batch: int) -> Bound:
        """The fourth root of a bound on the mean of a batch's noise's norm to the fourth.

        For m independent centred rows Z with covariance C, that mean is
        E|Z|^4/m^3 + (1 - 1/m)((tr C)^2 + 2|C|_F^2)/m^2.
        """
        slopes, sizes = self._rows.slopes, self._sizes("l2")
        unit = max(sizes.max(), 1e-140)  # It keeps fourth powers in range.
        trace = frobenius = np.mean((sizes / unit) ** 2)
        if self._gram is not None and unit < np.inf:
            moments = self.objective.gram((slopes / unit) ** 2)
            frobenius = np.fmin(trace, norms(moments.ravel()) + self.error * trace)
        single = np.mean(((sizes + self._mean_gradient(slopes)) / unit) ** 4)
        fourth = single / batch**3 + (1 - 1 / batch) * (trace**2 + 2 * frobenius**2) / batch**2
        return self._proved(unit * (fourth + _UNDERFLOW) ** 0.25, "the fourth moment of a mean of rows")

    @cached_property
    def noise_growth(self) -> Bound:
        """A number L such that one row's gradient differs from that at a minimiser by 2 L gap in mean square."""
        loss, lengths = self.loss, self._rows.lengths
        growth = loss.curvature * lengths.max() ** 2
        if self._gram is not None and loss.least_curvature == loss.curvature > 0:
            # With the Hessian H and W = mean(|a_i|^2 a_i a_i'), any t for which t H - W is semidefinite will do.
            hessian = loss.curvature * self._gram + self.objective.ridge * np.eye(self.width)
            moments = self.objective.gram((loss.curvature * lengths) ** 2)
            if self._least_eigenvalue(hessian, hessian.diagonal()) > 0:
                whitening = np.linalg.inv(np.linalg.cholesky(hessian))
                t = 1.001 * np.linalg.eigvalsh(whitening @ moments @ whitening.T)[-1]
                if self._least_eigenvalue(t * hessian - moments, (t * hessian + moments).diagonal()) > 0:
                    growth = min(growth, t)
        return self._unless_kinked(self._proved(growth, "how fast a row's gradient changes"))

    def noise_at(self, point: np.ndarray) -> Bound:
        """A bound on the mean square of one row's gradient at this point."""
        data, lengths = self.objective, self._rows.lengths
        predictions = data.rows @ point
        slack = (self.width + 8) * EPSILON * (lengths * norms(point) + np.abs(data.responses)) + _UNDERFLOW
        slopes = np.abs([data.loss.slopes(predictions + side * slack, data.responses) for side in (-1, 1)])
        return self._proved(np.mean((slopes.max(axis=0) * lengths) ** 2), "the rows' gradients at a point")

    def rounding(self, points: np.ndarray) -> np.ndarray:
        # A slope computed at a rounded prediction is exact for a tangent that passes as near.
        loss, ends, total = self.loss, self.ends.max(axis=0), np.zeros(points.shape[1])
        for rows, y in self.objective.blocks(max(self.width, points.shape[1])):
            reaches = np.abs(rows) @ ends + np.abs(y) + 1
            slopes = np.maximum(np.abs(loss.slopes(rows @ points, y[:, None])), loss.jump / 2)
            total += reaches @ slopes + (len(y) + self.error * (reaches @ reaches)) * (not loss.jump)
        penalty = 4 * (self.width + 4) * EPSILON * self.objective.ridge * (ends @ ends)
        return np.tile(4 * self.error * total / self.count + penalty, (2, 1))
