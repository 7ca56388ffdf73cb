"""Newton's method for a linear model's mean loss on all of space. Nothing here is proved."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sgdbounds_verify.problems.objectives.data import DataObjective

MOST_FEATURES = 2000

_Losses = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""From the rows' predictions to their losses, slopes and second derivatives."""


def newton(
    data: DataObjective, guess: np.ndarray, centre: np.ndarray, weight: float = 0.0, tolerance: float = 1e-9
) -> tuple[np.ndarray, np.ndarray]:
    """A near-minimiser of f(x) + weight |x - centre|^2/2, and slopes of the rows' losses that balance there.

    A loss's kink, which lies where the prediction meets the response, is rounded off ever less.
    """
    loss, y = data.loss, data.responses

    def smooth(p: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slopes, shift = loss.slopes(p, y), 1e-6 * (np.abs(p) + np.abs(y)) + 1e-100
        bends = np.maximum(loss.slopes(p + shift, y) - slopes, 1e-12 * np.abs(slopes)) / shift
        return loss.values(p, y), slopes, bends

    if not loss.jump:
        return _descend(data, smooth, guess, centre, weight, 1e-6 * tolerance**2)
    left, right = (loss.slopes(np.nextafter(y, side), y) for side in (-np.inf, np.inf))
    middle, half, x = (left + right) / 2, (right - left) / 2, centre
    width = size = np.abs(data.rows @ x - y).mean() + 1e-100
    # Rounding in a mean over many rows leaves no use for more accuracy than this.
    enough, stiffness = max(tolerance, 3e-13 * len(y)) * size, 1e-3 / (size * data.scales() ** 2)

    def rounded(p: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        root = np.sqrt((residuals := p - y) ** 2 + width**2)
        slopes = np.clip(middle + half * residuals / root, left, right)
        return middle * residuals + half * root, slopes, half * (width / root) ** 2 / root

    while True:
        # A rounded hinge falls for ever, so a pull that fades with the width keeps the point from running off.
        pull = stiffness * width**2
        x, slopes = _descend(data, rounded, x, centre, weight + pull, 1e-3 * (width / size) ** 2)
        predictions = data.rows @ x
        error = np.mean(loss.values(predictions, y) - slopes * (predictions - y)) + pull @ (x - centre) ** 2
        if error <= enough or not width > 1e-9 * size:
            return _descend(data, rounded, x, centre, weight + pull, 1e-6 * tolerance**2)
        width /= 10


def _descend(
    data: DataObjective, losses: _Losses, x: np.ndarray, centre: np.ndarray, weight: Any, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Steps until the fall that is left is this share of the first value. `weight` may differ by coordinate."""
    sampled, before, ridge = len(data.rows) > 800 * len(x), np.inf, data.ridge
    lots = np.random.default_rng(0).random(len(data.rows))

    def at(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        values, slopes, bends = losses(data.rows @ point)
        penalty = ridge * (point @ point) + np.sum(weight * (point - centre) ** 2)
        return values.mean() + penalty / 2, slopes, bends

    current, slopes, bends = at(x)
    first = current
    for _ in range(100):
        gradient = slopes @ data.rows / len(slopes) + ridge * x + weight * (x - centre)
        # The rows that bend least are sampled, for as long as that serves.
        least = bends.sum() / (400 * len(x)) * sampled
        weights = np.where(bends > least * lots, np.maximum(bends, least), 0.0)
        hessian = data.gram(weights) + (ridge + weight) * np.eye(len(x))
        roots = np.sqrt(hessian.diagonal()) + 1e-150
        balanced = hessian / roots / roots[:, None] + 1e-13 * np.eye(len(x))
        move = -np.linalg.solve(balanced, gradient / roots) / roots
        fall, step = -gradient @ move, 1.0
        if not (fall > tolerance * first and np.abs(x + move).max() < 1e90):
            break
        while not (trial := at(x + step * move))[0] <= current - step * fall / 4 + 1e-14 * first:
            if (step := step / 2) < 1e-15:
                return x, slopes
        x, (current, slopes, bends) = x + step * move, trial
        if before / 4 < fall < 1e-3 * first:
            if not sampled and fall < 1e-14 * first:
                break
            sampled = False
        before = fall
    return x, slopes
