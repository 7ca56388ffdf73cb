"""The least mean loss of a linear model on an unbounded set: Newton's method, and a proved lower bound."""

import numpy as np

from sgdbounds_verify.constants.base import EPSILON
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.quantities import norms
from sgdbounds_verify.problems.sets import ConvexSet

MOST_FEATURES = 2000
_DEPENDENT = 1e-11
"""A combination of features that is this small in every row, relative to their sizes, is taken to be 0."""


def newton(
    data: DataObjective, guess: np.ndarray, centre: np.ndarray, weight: float = 0.0, tolerance: float = 1e-24
) -> np.ndarray:
    """A near-minimiser on all of space of f(x) + weight |x - centre|^2/2, for a smooth loss. Nothing is proved."""
    loss, y, x, ridge = data.loss, data.responses, guess, data.ridge
    stride, before = max(len(y) // (400 * data.dimension), 1), np.inf

    def value(point: np.ndarray, predictions: np.ndarray) -> float:
        penalty = ridge * (point @ point) + weight * ((point - centre) @ (point - centre))
        return float(loss.values(predictions, y).mean() + penalty / 2)

    predictions = data.rows @ x
    first = current = value(x, predictions)
    for _ in range(100):
        slopes = loss.slopes(predictions, y)
        gradient = slopes @ data.rows / len(y) + ridge * x + weight * (x - centre)
        # The second derivative is a difference of slopes. Many rows are sampled, for as long as that serves.
        p, shift = (
            predictions[::stride],
            1e-6 * (np.abs(predictions[::stride]) + np.abs(y[::stride])) + 1e-100,
        )
        bends = (loss.slopes(p + shift, y[::stride]) - loss.slopes(p - shift, y[::stride])) / (2 * shift)
        bends = np.maximum(bends, 1e-9 * np.abs(slopes[::stride]) / shift * 1e-3)
        hessian = data.gram(bends, stride) + (ridge + weight) * np.eye(len(x))
        roots = np.sqrt(hessian.diagonal()) + 1e-150
        move = (
            -np.linalg.solve(hessian / roots / roots[:, None] + 1e-13 * np.eye(len(x)), gradient / roots)
            / roots
        )
        fall, change, step = -gradient @ move, data.rows @ move, 1.0
        if not (fall > tolerance * first and np.abs(x + move).max() < 1e90):
            break
        while not (trial := value(x + step * move, predictions + step * change)) <= current + 1e-14 * first:
            step /= 2
            if step < 1e-15:
                return x
        x, predictions, current = x + step * move, predictions + step * change, trial
        if fall > before / 4 and fall < 1e-3 * first:
            if stride == 1 and fall < 1e-11 * first:
                break
            stride = 1
        before = fall
    return x


def lower_bound(
    data: DataObjective, domain: ConvexSet, best: np.ndarray, weights: np.ndarray, points: np.ndarray
) -> tuple[float, bool]:
    """A number below the mean loss on the whole box, and whether the loss is proved to reach its least value.

    A mixture of tangents that is not exactly level says nothing on an unbounded set. But a loss is never
    negative, so it also lies above t times its tangent, for any t in [0, 1]. Factors t within 2 theta of 1,
    one for each row's tangent, level the mixture exactly along the coordinates that have no end.
    """
    loss, y, error = data.loss, data.responses, (len(data.rows) + data.dimension + 2000) * EPSILON
    at_best, (slopes, sizes, heights, spans) = data.rows @ best, np.zeros((4, len(y)))
    for weight, point in zip(weights, points.T, strict=True):
        predictions = data.rows @ point
        slope, value = loss.slopes(predictions, y), loss.values(predictions, y)
        rise = slope * (at_best - predictions)
        slopes, sizes = slopes + weight * slope, sizes + weight * np.abs(slope)
        heights, spans = heights + weight * (value + rise), spans + weight * (value + np.abs(rise))
    # Rows that a direction fits ever better, with no end, are left out: that costs only their tiny losses.
    for share in (0, 1e-9, 1e-6):
        kept = sizes > share * sizes.max()
        gradient = (slopes * kept) @ data.rows / len(y)
        steepness = np.sqrt(np.einsum("i,ij,ij->j", sizes * kept, data.rows, data.rows) * sizes.sum()) / len(
            y
        )
        free, theta = np.zeros(data.dimension, dtype=bool), 0.0
        while theta < 0.5:
            # The other coordinates' slopes are then known to within this, and must point into the box.
            tilts = gradient + np.outer([-1, 1], (2 * theta + error) * steepness)
            low, high = (np.where(free, 0.0, end - best) for end in domain.bounding_box(data.dimension))
            drops = np.where(tilts == 0, 0.0, np.minimum(tilts * low, tilts * high)).min(axis=0)
            if np.isfinite(drops).all():
                rounding = error * (loss.labels + steepness @ np.abs(best) + np.abs(drops).sum())
                bound = np.mean(heights * kept) + drops.sum() - (2 * theta + error) * spans.mean() - rounding
                return float(bound), share == 0 and bool(kept.any())
            free |= ~np.isfinite(drops)
            theta = _correction(data, free, slopes * kept, sizes * kept, error)
    return -np.inf, False


def _correction(
    data: DataObjective, free: np.ndarray, u: np.ndarray, sizes: np.ndarray, error: float
) -> float:
    """A bound on theta = max |a_i z|, where z solves mean(sizes_i a_i a_i') z = mean(u_i a_i) in the free columns.

    The columns are first turned to be nearly orthogonal, so that the bound can be trusted however they are scaled.
    """
    gram = data.gram(sizes)[np.ix_(free, free)]
    used = gram.diagonal() > 0
    roots = np.sqrt(gram.diagonal()[used])
    if not used.any():
        return np.inf if data.rows[sizes > 0][:, free].any() else 0.0
    axes = np.zeros((data.dimension, len(roots)))
    axes[np.flatnonzero(free)[used]] = (
        np.linalg.eigh(gram[np.ix_(used, used)] / roots / roots[:, None])[1] / roots[:, None]
    )
    gram, (residual, peaks), tops, first = np.zeros((len(roots),) * 2), np.zeros((2, len(roots))), 0.0, 0
    for rows, _ in data.blocks(data.dimension):
        part, first = slice(first, first + len(rows)), first + len(rows)
        rows = rows * (sizes[part, None] > 0)
        turned = rows @ axes
        gram += (turned.T * sizes[part]) @ turned / len(u)
        residual += u[part] @ turned / len(u)
        peaks, tops = (
            np.maximum(peaks, np.abs(turned).max(axis=0)),
            np.maximum(tops, np.abs(rows).max(axis=0)),
        )
    reaches = tops @ np.abs(axes)
    real = peaks > _DEPENDENT * reaches
    lengths = np.sqrt(gram.diagonal()[real])
    if not lengths.all() or (np.broadcast_to(tops, len(free))[free][~used] > 0).any():
        return np.inf
    rounding, mass = (data.dimension + 2) * EPSILON * norms(reaches[real] / lengths), np.sqrt(sizes.mean())
    least = np.linalg.eigvalsh(gram[np.ix_(real, real)] / lengths / lengths[:, None])[0] - 8 * error * len(
        roots
    )
    singular = np.sqrt(max(least, 0)) - rounding * mass
    pull = norms(residual[real] / lengths) + mass * (error * np.sqrt(len(roots)) + rounding * mass)
    return (
        float((norms(peaks[real] / lengths) + rounding) * pull / singular**2 * 1.001)
        if singular > 0
        else np.inf
    )
