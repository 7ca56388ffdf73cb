"""Boxes that cover a set, and the search that splits them until a bound is tight."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sgdbounds_verify.problems.sets import ConvexSet

_TOLERANCE = 1e-3
_CELLS_A_ROUND = 512


class Cells(NamedTuple):
    """Axis-parallel boxes, by their corners. Each array is [coordinate, cell]."""

    low: np.ndarray
    high: np.ndarray

    @property
    def middles(self) -> np.ndarray:
        return (self.low + self.high) / 2

    def taken(self, which: np.ndarray) -> "Cells":
        return Cells(self.low[:, which], self.high[:, which])

    def joined(self, other: "Cells") -> "Cells":
        return Cells(np.hstack([self.low, other.low]), np.hstack([self.high, other.high]))

    def halved(self, scale: np.ndarray) -> "Cells":
        """Each cell cut across its widest side, relative to `scale`. The lower halves come first."""
        cut = np.arange(len(scale))[:, None] == ((self.high - self.low) / scale).argmax(axis=0)
        lower = Cells(self.low, np.where(cut, self.middles, self.high))
        return lower.joined(Cells(np.where(cut, self.middles, self.low), self.high))

    def may_meet(self, domain: ConvexSet) -> np.ndarray:
        """False where the plane that parts a cell's middle from the set parts the whole cell from it."""
        normals = self.middles - domain.project(self.middles)
        nearest = np.minimum(normals * self.low, normals * self.high).sum(axis=0)
        extent = np.abs(domain.bounding_box(len(normals))).max()
        slack = 1e-12 * extent * np.abs(normals).sum(axis=0) + 1e-300
        return ~(nearest > domain.support(normals.T) + slack)


class UpperBound(NamedTuple):
    """An upper bound on a function, infinite if there is none, and the middle of the cell that gave it."""

    height: float
    place: np.ndarray


def maximum(
    bound: Callable[[Cells], np.ndarray],
    whole: Cells,
    domain: ConvexSet | None,
    rounds: int,
    ceiling: float | None = None,
) -> UpperBound:
    """The greatest value of a function that `bound` bounds on each cell, by branch and bound.

    Cells that miss the `domain` are dropped. With a `ceiling`, it is enough to learn which side of that the
    answer lies.
    """

    def heights(cells: Cells) -> np.ndarray:
        return np.nan_to_num(bound(cells), nan=np.inf, posinf=np.inf, neginf=-np.inf)

    cells, tops, seen = whole, heights(whole), -np.inf
    for _ in range(rounds):
        enough = ceiling if ceiling is not None else seen + _TOLERANCE * abs(seen) if seen > -np.inf else seen
        chosen = np.argsort(-tops)[: min(np.count_nonzero(tops > enough), _CELLS_A_ROUND // 2)]
        if not chosen.size or seen > enough:
            break
        parts, limits = cells.taken(chosen), tops[chosen]
        for _ in range(min(int(np.log2(_CELLS_A_ROUND / len(chosen))), 8)):
            parts, limits = parts.halved(whole.high - whole.low), np.tile(limits, 2)
        if domain is not None:
            inside = parts.may_meet(domain)
            parts, limits = parts.taken(inside), limits[inside]
        kept = np.setdiff1d(np.arange(len(tops)), chosen)
        cells, tops = cells.taken(kept), tops[kept]
        if limits.size:
            cells, tops = cells.joined(parts), np.append(tops, np.minimum(heights(parts), limits))
        points = cells.taken(np.argsort(-tops)[:16]).middles
        points = points if domain is None else domain.project(points)
        seen = max(seen, heights(Cells(points, points)).max())
    return UpperBound(float(tops.max()), cells.middles[:, tops.argmax()])
