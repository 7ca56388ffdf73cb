"""Semidefinite programmes in floats. Their answers only suggest what exact arithmetic then checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse
from flint import fmpq
from scipy.linalg import lapack, qr

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.forms import Constraint, SymVec
from sgdbounds_verify.inequalities.functions.ratios import value_at


class Solution(NamedTuple):
    """The goal, less the multipliers times the constraints, is at least `margin` times the unit.

    The Gram matrix and the values meet the constraints, make the unit 1, and bring the goal down to the margin.
    """

    error: float  # how far the two halves are from agreeing, and from meeting their equations
    margin: float
    multipliers: np.ndarray
    gram: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Programme:
    """Row r is <matrices[r], Gram matrix> + values[r] @ function values. Row 0 is the goal.

    The rows are measured in `scales`, and the vectors of the `basis` in `lengths`.
    """

    matrices: np.ndarray
    values: np.ndarray
    equations: np.ndarray  # which rows are = 0, and not >= 0
    scales: np.ndarray
    basis: list[int]
    lengths: np.ndarray

    def only(self, rows: Sequence[int]) -> Self:
        parts = {x: getattr(self, x)[list(rows)] for x in ("matrices", "values", "equations", "scales")}
        return replace(self, **parts)

    def vanishing(self, kernel: np.ndarray) -> Self:
        """For a left-over form that must be 0 along these directions, along which `solve` would drift.

        The inner products with them are free numbers, like function values, and take the place of some vectors.
        """
        values = np.hstack([self.values, *(self.matrices @ (x / self.lengths) for x in kernel)])
        values *= abs(values) > 1e-13
        values = values[:, _independent(values)]
        kept = np.sort(qr(kernel, pivoting=True)[2][min(len(kernel), len(self.basis) - 1) :])
        basis, matrices = [self.basis[i] for i in kept], self.matrices[:, kept][:, :, kept]
        return replace(self, matrices=matrices, values=values, basis=basis, lengths=self.lengths[kept])

    def left_over(self, multipliers: np.ndarray) -> np.ndarray:
        return self.matrices[0] - np.tensordot(multipliers, self.matrices[1:], 1)

    def solve(
        self, budget: Budget, precision: float = 0.05, floor: float = 1e-8, unit: Any = None
    ) -> Solution | None:
        """The margin to this relative precision or, if it is near 0, to within the `floor`.

        The `unit` is a flat matrix and then values, by default the trace. The method is an interior-point one with
        the directions of Helmberg, Kojima and Monteiro, and Mehrotra's corrector. It factors a matrix with a row
        for each constraint, where a general conic solver's has one for each inner product.
        """
        (count, width), size = self.values.shape, len(self.basis)
        unit = np.append(np.eye(size), np.zeros(width)) if unit is None else unit
        flat = np.vstack([self.matrices[1:].reshape(-1, size**2), unit[: size**2]])
        values, signed = np.vstack([self.values[1:], unit[size**2 :]]), np.flatnonzero(~self.equations[1:])
        gram, rest, slack, f = np.eye(size), np.eye(size), np.ones(len(signed)), np.zeros(width)
        weights, target = np.append(1.0 * ~self.equations[1:], 0), np.eye(1, count, count - 1)[0]
        system, best, patience = -1e-13 * np.eye(count + width), None, -1
        system[:count, count:], system[count:, :count] = values, values.T
        for iteration in range(80):
            if count > 60 or not iteration:  # A small programme is one step of a search.
                budget.tick()
            primal, positive = target - flat @ gram.ravel() - values @ f, weights[signed]
            primal[signed] += slack
            dual = self.matrices[0] - (weights @ flat).reshape(size, size) - rest
            cancel, gap = self.values[0] - weights @ values, np.vdot(gram, rest) + slack @ positive
            unmet, margin = max(abs(dual).max(), abs(cancel).max(initial=0)), weights[-1]
            error = max(gap, unmet, abs(primal).max())
            found = Solution(error, margin, weights[:-1], gram, f)
            is_resolved = error < precision * abs(margin) and unmet < 1e-4 * gap
            if is_resolved or error < floor or margin > 1e3 * (1 + unmet):  # It may have no bound.
                return found
            if error < (best.error if best else 1e-6):
                best, patience = found, iteration + 4
            (root, failed), (rest_root, lost) = (lapack.dpotrf(x, lower=True) for x in (gram, rest))
            if failed or lost or iteration == patience or not error < 1e12:
                break
            inverse_roots = [lapack.dtrtri(x, lower=True)[0] for x in (root, rest_root)]
            inverse = inverse_roots[1].T @ inverse_roots[1]
            half = inverse_roots[1] @ (flat.reshape(-1, size) @ root).reshape(-1, size, size)
            schur = half.reshape(count, -1) @ half.reshape(count, -1).T
            schur.flat[:: count + 1] *= 1 + 1e-14 * np.append(self.equations[1:], 0)  # Equations may repeat.
            schur.flat[:: count + 1] += 1e-13
            schur[signed, signed] += slack / positive
            system[:count, :count] = schur
            factored, pivots, _ = lapack.dgetrf(system.T)
            aim, aim_slack, drift = -gram, -slack, gram @ dual @ inverse
            for corrected in (False, True):
                right = primal - flat @ (aim - drift).ravel()
                right[signed] += aim_slack
                step = lapack.dgetrs(factored, pivots, np.concatenate([right, cancel]))[0]
                d_rest, d_positive = dual - (step[:count] @ flat).reshape(size, size), step[signed]
                d_gram = aim - gram @ d_rest @ inverse
                d_gram, d_slack = (d_gram + d_gram.T) / 2, aim_slack - slack * d_positive / positive
                forth = reach(d_slack / slack, inverse_roots[0] @ d_gram @ inverse_roots[0].T)
                back = reach(d_positive / positive, inverse_roots[1] @ d_rest @ inverse_roots[1].T)
                if not corrected:
                    ahead = np.vdot(gram + forth * d_gram, rest + back * d_rest)
                    ahead += (slack + forth * d_slack) @ (positive + back * d_positive)
                    centre = (ahead / gap) ** 2 * gap / (size + len(signed))
                    aim = centre * inverse - d_gram @ d_rest @ inverse - gram
                    aim_slack = (centre - d_slack * d_positive) / positive - slack
            gram, slack, f = gram + forth * d_gram, slack + forth * d_slack, f + forth * step[count:]
            rest, weights = rest + back * d_rest, weights + back * step[:count]
        return best


def reach(numbers: np.ndarray, matrix: np.ndarray | None = None) -> float:
    """The length of a step, at most 1, that stays well inside the cones, given the relative changes."""
    least = 0 if matrix is None else lapack.dsyev(matrix, compute_v=False)[0][0]
    return 0.95 / max(-least, -numbers.min(initial=0), 0.95)


class Tableau:
    """Constraints at a point of the parameters, in floats, with each inner product kept as its two vectors.

    Of function values that only occur as differences, the first is left out, as if it were 0.
    """

    def __init__(self, rows: Sequence[Constraint], point: Sequence[fmpq]) -> None:
        products = [product for row in rows for product in row.form.products]
        factors = [product[side] for side in (1, 2) for product in products]
        distinct = {id(v): v for v in factors}
        places = dict(zip(distinct, range(len(distinct)), strict=True))
        self.vectors, self.basis = _floats(list(distinct.values()) or [SymVec.unit(0)], point)
        # Each product counts half as <u, v> and half as <v, u>, so that the matrices are symmetric.
        first, size = np.array([places[id(v)] for v in factors], int), len(self.basis)
        second, (half, i) = np.roll(first, len(products)), np.nonzero((self.vectors != 0)[first])
        owners = np.tile(np.repeat(np.arange(len(rows)), [len(row.form.products) for row in rows]), 2)
        weights = np.tile([float(value_at(weight, point)) / 2 for weight, _, _ in products], 2)
        entries = self.vectors[first[half], i] * weights[half], (owners[half] * size + i, second[half])
        self.spread = scipy.sparse.csr_array(entries, shape=(len(rows) * size, len(self.vectors)))
        self.right_factors, self.equations = second[: len(products)], np.array([x.sign == "=" for x in rows])
        values, indices = _floats([row.form.values for row in rows], point)
        kept = [len(indices) - 1 - i for i in _independent(values[:, ::-1])]
        self.values, self.value_indices = values[:, kept], [indices[i] for i in kept]

    def times(self, coordinates: np.ndarray) -> np.ndarray:
        """Each row's matrix times the coordinates, flattened: half of its derivative by them."""
        return (self.spread @ (self.vectors @ coordinates)).reshape(-1, coordinates.size)

    def programme(self, count: int | None = None) -> Programme:
        """That of all the rows, or of the first few, in the units that suit them."""
        values, size = self.values[:count], len(self.basis)
        spread = self.spread[: len(values) * size] if count else self.spread
        table = spread @ self.vectors
        line, j = np.nonzero(abs(table) > 1e-14 * (abs(spread) @ abs(self.vectors)))
        (row, i), entries, scales = np.divmod(line, size), table[line, j], abs(values).max(axis=1, initial=0)
        lengths = _lengths(size, scales, row, i, j, entries)
        entries *= lengths[i] * lengths[j]
        np.maximum.at(scales, row, abs(entries))
        scales[scales == 0], matrices = 1, np.zeros((len(values), size, size))
        matrices[row, i, j], values = entries / scales[row], values / scales[:, None]
        return Programme(matrices, values, self.equations[:count], scales, self.basis, lengths)


def _lengths(size: int, heights: np.ndarray, *found: np.ndarray) -> np.ndarray:
    """Lengths for the vectors, by least squares, with which a row's entries have the `heights` of its values.

    Only the first vectors and the row's last ones count much: those between may fade, as under a momentum.
    """
    (row, i, j, entries), last = found, np.zeros(len(heights), int)
    np.maximum.at(last, row, i)
    weights = np.where(((i < 2) | (i >= last[row] - 1)) & ((j < 2) | (j >= last[row] - 1)), 1, 1e-6)
    places, total = np.array([i, j, size + row]), size + len(heights)
    normal = np.diag(np.pad(np.sign(heights), (size, 0)) + 1e-11)
    np.add.at(normal, (places[:, None], places[None]), weights)
    logs = weights * np.log(abs(entries) / np.where(heights, heights, 1)[row])
    return np.exp(-np.linalg.solve(normal, np.bincount(places.ravel(), np.tile(logs, 3), total))[:size])


def _floats(vectors: Sequence[SymVec], point: Sequence[fmpq]) -> tuple[np.ndarray, list[int]]:
    """A row for each vector, with a column for each of the indices that occur; and those indices."""
    indices, columns = np.unique(np.array([i for v in vectors for i in v.terms], int), return_inverse=True)
    rows = np.repeat(np.arange(len(vectors)), [len(v.terms) for v in vectors])
    table = np.zeros((len(vectors), len(indices)))
    table[rows, columns] = [float(value_at(x, point)) for v in vectors for x in v.terms.values()]
    return table, indices.tolist()


def _independent(table: np.ndarray) -> list[int]:
    """The columns that are no combination of earlier ones."""
    even = table / np.maximum(abs(table).max(axis=1, initial=0), 1e-300)[:, None]
    kept, overlaps = [], even.T @ even
    for i, size in enumerate(np.diag(overlaps).copy()):
        if overlaps[i, i] > 1e-11 * size + 1e-25:
            kept.append(i)
            overlaps -= overlaps[i, :, None] * overlaps[i] / overlaps[i, i]
    return kept
