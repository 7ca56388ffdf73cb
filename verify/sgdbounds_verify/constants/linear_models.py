"""A proved lower bound on a linear model's mean loss over an unbounded set, from lines below the rows' losses."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from flint import fmpz_mat

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_verify.constants.base import EPSILON
from sgdbounds_verify.constants.data import DataAnalysis
from sgdbounds_verify.constants.optimum import Optimum
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.quantities import norms

_NEGLIGIBLE = 1e-11
"""A combination of features that is this small in every row, relative to their sizes, may be exactly 0."""


def lines(slopes: np.ndarray, values: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """For each row, a line that passes through a value and is followed for a move to the best point.

    The table holds their slopes and their heights there, each followed by the size that its rounding goes by.
    """
    return np.array([slopes, np.abs(slopes), values + slopes * moves, values + np.abs(slopes * moves)])


def with_lower_bound(analysis: DataAnalysis, found: Optimum, below: np.ndarray) -> Optimum:
    """The enclosure, with the lower end that these `lines`, or a mixture of such, prove.

    Lines whose mean is not exactly level say nothing on an unbounded set. But a loss is never negative, so it
    also lies above t times its line, for any t in [0, 1]. Factors t within 2 theta of 1, one for each row,
    level the mean exactly along the coordinates that have no end.
    """
    data, error, best = analysis.objective, analysis.error, found.point
    slopes, sizes, heights, spans = below
    # Rows that a direction fits ever better, with no end, are left out: that costs only their tiny losses.
    for share in (0, 1e-9, 1e-6):
        kept = sizes > share * sizes.max()
        gradient = (slopes * kept) @ data.rows / len(kept)
        squares = np.einsum("i,ij,ij->j", sizes * kept, data.rows, data.rows)
        steepness = np.sqrt(squares * sizes.sum()) / len(kept)
        free, theta, origin = np.zeros(data.dimension, dtype=bool), 0.0, Origin.PROVED
        while theta < 0.5:
            # The other coordinates' slopes are then known to within this, and must point into the box.
            tilts = gradient + np.outer([-1, 1], (2 * theta + error) * steepness)
            down, up = (np.where(free, 0.0, end - best) for end in analysis.domain.bounding_box(len(best)))
            drops = np.where(tilts == 0, 0.0, np.minimum(tilts * down, tilts * up)).min(axis=0)
            if np.isfinite(drops).all():
                rounding = error * (data.loss.labels + steepness @ np.abs(best) + np.abs(drops).sum())
                low = np.mean(heights * kept) + drops.sum() - (2 * theta + error) * spans.mean() - rounding
                # An estimate is worth having only where what is proved is far wider.
                gain = 0 if origin is Origin.PROVED else 1e-6 * max(spans.mean(), 1e-3)
                if low > found.low + gain:
                    found = replace(found, low=min(float(low), found.high), origin=origin)
                return replace(found, attained=found.attained or bool(kept.all()))
            free |= ~np.isfinite(drops)
            theta, origin = _correction(data, free, slopes * kept, sizes * kept, error)
    return found


def _correction(
    data: DataObjective, free: np.ndarray, u: np.ndarray, sizes: np.ndarray, error: float
) -> tuple[float, Origin]:
    """A bound on theta = max |a_i z|, where z solves mean(sizes_i a_i a_i') z = mean(u_i a_i) in the free columns.

    The columns are first turned to be nearly orthogonal, so that the bound can be trusted however they are scaled.
    Negligible ones are left out, which is a proof only if the features are exactly dependent.
    """
    kept, gram = sizes > 0, data.gram(sizes)
    counted: dict[str, Any] = {"axis": 0, "where": kept[:, None], "initial": 0.0}
    tops = np.maximum(np.max(data.rows, **counted), -np.min(data.rows, **counted))
    used = np.flatnonzero(free & (tops > 0))
    roots = np.sqrt(gram.diagonal()[used])
    if not (used.size and roots.all()):
        return np.inf if used.size else 0.0, Origin.PROVED
    turns = np.linalg.eigh(gram[np.ix_(used, used)] / roots / roots[:, None])[1]
    axes = np.zeros((data.dimension, len(used)))
    axes[used] = turns / roots[:, None]
    gram, (residual, peaks), first = np.zeros((len(used),) * 2), np.zeros((2, len(used))), 0
    for rows, _ in data.blocks(data.dimension):
        part, first = slice(first, first + len(rows)), first + len(rows)
        turned = rows @ axes * kept[part, None]
        gram += (turned.T * sizes[part]) @ turned / len(u)
        residual += u[part] @ turned / len(u)
        peaks = np.maximum(peaks, np.abs(turned).max(axis=0))
    reaches = tops @ np.abs(axes)
    real = peaks > _NEGLIGIBLE * reaches
    lengths = np.sqrt(gram.diagonal()[real])
    if not lengths.all():
        return np.inf, Origin.PROVED
    rounding, mass = (data.dimension + 2) * EPSILON * norms(reaches[real] / lengths), np.sqrt(sizes.mean())
    least = np.linalg.eigvalsh(gram[np.ix_(real, real)] / lengths / lengths[:, None])[0]
    singular = np.sqrt(max(least - 8 * error * len(used), 0)) - rounding * mass
    pull = norms(residual[real] / lengths) + mass * (error * np.sqrt(len(used)) + rounding * mass)
    theta = (norms(peaks[real] / lengths) + rounding) * pull / singular**2 * 1.001 if singular > 0 else np.inf
    if real.all() or real.sum() == kept.sum() or not theta < 0.5:
        return float(theta), Origin.PROVED
    # Centred features are tied to an intercept too, though only by their rounding.
    tied = used[(np.abs(turns[:, ~real]) > 1e-8).any(axis=1) | (data.rows == data.rows[0]).all(axis=0)[used]]
    exact = _exact_rank(data.rows[np.ix_(kept, tied)]) <= len(tied) - np.sum(~real)
    return float(theta), Origin.PROVED if exact else Origin.ESTIMATED


def _exact_rank(matrix: np.ndarray) -> int:
    """That of its Gram matrix, in integers. The entries are cut into digits whose products floats sum exactly."""
    bits, digits = (53 - len(matrix).bit_length()) // 2, list[np.ndarray]()
    unit = np.ldexp(1.0, np.frexp(np.abs(matrix).max(axis=0))[1])
    while matrix.any():
        if len(digits) == 12:  # Entries of such different sizes are not worth the time.
            return matrix.shape[1]
        unit = unit / 2**bits
        digits.insert(0, np.trunc(matrix / unit))
        matrix = matrix - digits[0] * unit
    pairs = product(enumerate(digits), repeat=2)
    gram = sum((a.T @ b).astype(np.int64).astype(object) << bits * (i + j) for (i, a), (j, b) in pairs)
    return fmpz_mat(np.asarray(gram).tolist()).rank()
