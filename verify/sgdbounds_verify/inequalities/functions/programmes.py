"""Semidefinite programmes in floats. Their answers only suggest what exact arithmetic then checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import clarabel
import numpy as np
import scipy.linalg
import scipy.sparse
from flint import fmpq

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.forms import Constraint, SymVec, used
from sgdbounds_verify.inequalities.functions.ratios import value_at

_LARGEST_MULTIPLIER = 1e3


class Solution(NamedTuple):
    """The goal, less the multipliers times the constraints, is at least `margin` times the unit.

    The Gram matrix and the values meet the constraints, make the unit 1, and bring the goal down to the margin.
    """

    margin: float
    multipliers: np.ndarray
    gram: np.ndarray
    values: np.ndarray
    error: float = 0.0  # how far the two halves are from agreeing, and from meeting their equations


@dataclass(frozen=True)
class Programme:
    """Row r is <matrices[r], Gram matrix> + values[r] @ function values. Row 0 is the goal.

    Each row has been divided by its entry in `scales`. `basis` and `value_indices` name the columns.
    """

    matrices: np.ndarray
    values: np.ndarray
    equations: np.ndarray  # which rows are = 0, and not >= 0
    scales: np.ndarray
    basis: list[int]
    value_indices: list[int]

    @staticmethod
    def fits(rows: Sequence[Constraint]) -> bool:
        """Whether the programme of these rows would take under 100 MB."""
        return len(rows) <= 2500 and len(rows) * len(used(row.form for row in rows)) ** 2 <= 12_000_000

    def only(self, rows: Sequence[int]) -> Self:
        parts = {x: getattr(self, x)[list(rows)] for x in ("matrices", "values", "equations", "scales")}
        return replace(self, **parts)

    def reduced(self) -> Self:
        """Without the vectors that may as well be 0, along which `path` would drift.

        An example is one gradient of f + h, since a linear function can be moved from f to h.
        """
        flat, span = self.matrices.reshape(len(self.matrices), -1), np.linalg.qr(self.values)[0]
        unexplained = (flat - span @ (span.T @ flat)).reshape(-1, len(self.basis))
        kept = _independent(unexplained.T @ unexplained) or [0]
        return replace(self, matrices=self.matrices[:, kept][:, :, kept], basis=[self.basis[i] for i in kept])

    def units(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Logarithms of sizes for the rows, vectors and values, which best explain the entries' own sizes."""
        count, size = self.matrices.shape[:2]
        (row, i, j), (value_row, k) = np.nonzero(abs(np.triu(self.matrices)) > 1e-13), np.nonzero(self.values)
        sizes = np.r_[self.matrices[row, i, j], self.values[value_row, k]]
        sizes *= self.scales[np.r_[row, value_row]]
        entries, width = np.arange(len(sizes)), count + size + self.values.shape[1]
        columns = np.r_[row, value_row, count + i, count + size + k, count + j]
        places = (np.r_[entries, entries, entries[: len(row)]], columns)
        system = scipy.sparse.csr_array((np.ones(len(columns)), places), shape=(len(sizes), width))
        normal = (system.T @ system).toarray() + 1e-9 * np.eye(system.shape[1])
        logs = np.linalg.solve(normal, system.T @ np.log(abs(sizes)))
        return logs[:count], logs[count : count + size], logs[count + size :]

    def left_over(self, multipliers: np.ndarray) -> np.ndarray:
        return self.matrices[0] - np.tensordot(multipliers, self.matrices[1:], 1)

    def solve(self, tolerance: float = 1e-9) -> Solution | None:
        """By Clarabel, with the trace as the unit. None if the function values cannot cancel."""
        count, size, width = len(self.matrices) - 1, len(self.basis), self.values.shape[1]
        j, i = np.tril_indices(size)
        stretch = np.where(i == j, 1, np.sqrt(2))
        packed, signed, unknowns = self.matrices[:, i, j] * stretch, ~self.equations[1:], np.eye(count + 1)
        blocks = [
            (clarabel.ZeroConeT(width), np.c_[self.values[1:].T, np.zeros(width)], self.values[0]),
            (clarabel.NonnegativeConeT(signed.sum()), -unknowns[:-1][signed], np.zeros(signed.sum())),
            (clarabel.NonnegativeConeT(count + 1), unknowns, np.r_[np.full(count, _LARGEST_MULTIPLIER), 1]),
            (clarabel.PSDTriangleConeT(size), np.c_[packed[1:].T, i == j], packed[0]),
        ]
        cones, tables, limits = zip(*blocks, strict=True)
        settings, sparse = clarabel.DefaultSettings(), scipy.sparse.csc_matrix
        settings.verbose, settings.max_threads, settings.chordal_decomposition_enable = False, 1, False
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
        problem = (sparse(unknowns.shape), -unknowns[-1], sparse(np.vstack(tables)), np.concatenate(limits))
        try:
            answer = clarabel.DefaultSolver(*problem, list(cones), settings).solve()
        except BaseException as error:
            # Clarabel panics when an eigenvalue fails, with a class that it does not export.
            if type(error).__name__ != "PanicException":
                raise
            return None
        multipliers, dual = np.array(answer.x[:-1]), np.array(answer.z)
        if not np.isfinite(np.r_[multipliers, dual]).all():
            return None
        missed = np.r_[abs(multipliers @ self.values[1:] - self.values[0]), -multipliers[signed], 0].max()
        gram = np.zeros((size, size))
        gram[i, j] = gram[j, i] = dual[len(dual) - len(i) :] / stretch
        margin = np.linalg.eigvalsh(self.left_over(multipliers)).min(initial=1)
        return Solution(float(margin), multipliers, gram, dual[:width]) if missed < 1e-6 else None

    def path(self, unit: np.ndarray, unit_values: np.ndarray, budget: Budget) -> Iterator[Solution]:
        """The iterates of an interior-point method, for many steps.

        It factors a matrix with a row for each constraint, where Clarabel's has one for each inner product. Its
        directions are those of Helmberg, Kojima and Monteiro, with Mehrotra's corrector.
        """
        rows, size = np.concatenate([self.matrices[1:], unit[None]]), len(self.basis)
        flat, values = rows.reshape(len(rows), -1), np.vstack([self.values[1:], unit_values])
        signed, target = np.flatnonzero(~self.equations[1:]), np.eye(1, len(rows), len(rows) - 1)[0]
        gram, rest, slack = np.eye(size), np.eye(size), np.ones(len(signed))
        weights, f = np.zeros(len(rows)), np.zeros(values.shape[1])
        weights[signed] = 1
        system = np.block([[np.zeros((len(rows),) * 2), values], [values.T, np.zeros((len(f),) * 2)]])
        for _ in range(80):
            budget.tick()
            primal = target - flat @ gram.ravel() - values @ f
            primal[signed] += slack
            dual = self.matrices[0] - (weights @ flat).reshape(size, size) - rest
            cancel = self.values[0] - weights @ values
            gap = np.vdot(gram, rest) + slack @ weights[signed]
            error = max(gap, *(abs(part).max(initial=0) for part in (primal, dual, cancel)))
            yield Solution(weights[-1], weights[:-1], gram, f, float(error))
            try:
                root, inverse_root = np.linalg.cholesky(gram), np.linalg.inv(np.linalg.cholesky(rest))
            except np.linalg.LinAlgError:
                return
            inverse, roots = inverse_root.T @ inverse_root, (np.linalg.inv(root), inverse_root)
            half = (inverse_root @ (rows.reshape(-1, size) @ root).reshape(rows.shape)).reshape(len(rows), -1)
            system[: len(rows), : len(rows)] = half @ half.T
            system[signed, signed] += slack / weights[signed]
            factored, pivots, singular = scipy.linalg.lapack.dgetrf(system)
            if singular or not 1e-14 < error < 1e12:
                return
            aim, aim_slack = -gram, -slack
            for corrected in (False, True):
                right = primal - flat @ (aim - gram @ dual @ inverse).ravel()
                right[signed] += aim_slack
                step = scipy.linalg.lapack.dgetrs(factored, pivots, np.r_[right, cancel])[0]
                d_weights, d_f = step[: len(rows)], step[len(rows) :]
                d_rest = dual - (d_weights @ flat).reshape(size, size)
                d_gram = aim - gram @ d_rest @ inverse
                d_gram = (d_gram + d_gram.T) / 2
                d_slack = aim_slack - slack * d_weights[signed] / weights[signed]
                forth = _reach(roots[0], d_gram, d_slack / slack)
                back = _reach(roots[1], d_rest, d_weights[signed] / weights[signed])
                if not corrected:
                    ahead = np.vdot(gram + forth * d_gram, rest + back * d_rest)
                    ahead += (slack + forth * d_slack) @ (weights + back * d_weights)[signed]
                    centre = (ahead / gap) ** 2 * gap / (size + len(signed))
                    aim = (centre * np.eye(size) - d_gram @ d_rest) @ inverse - gram
                    aim_slack = (centre - d_slack * d_weights[signed]) / weights[signed] - slack
            gram, slack, f = gram + forth * d_gram, slack + forth * d_slack, f + forth * d_f
            rest, weights = rest + back * d_rest, weights + back * d_weights


def _reach(inverse_root: np.ndarray, change: np.ndarray, relative: np.ndarray) -> float:
    """The length of a step, at most 1, that keeps a matrix and some numbers well inside their cones."""
    if not np.isfinite(change).all():
        return 0.0
    worst = min(np.linalg.eigvalsh(inverse_root @ change @ inverse_root.T)[0], relative.min(initial=0))
    return 0.95 / max(-worst, 0.95)


class Tableau:
    """Constraints at a point of the parameters, in floats, with each inner product kept as its two vectors.

    Of function values that only occur as differences, the first is left out, as if it were 0.
    """

    def __init__(self, rows: Sequence[Constraint], point: Sequence[fmpq]) -> None:
        forms = [row.form for row in rows]
        self.basis, self.equations = sorted(used(forms)) or [0], np.array([row.sign == "=" for row in rows])
        products = [product for form in forms for product in form.products]
        weights = [float(value_at(weight, point)) for weight, _, _ in products]
        self.starts = np.cumsum([0, *(len(form.products) for form in forms)])
        owned = (weights, np.arange(len(products)), self.starts)
        self.sums = scipy.sparse.csr_array(owned, shape=(len(rows), len(products)))
        self.left, self.right = (_floats([x[side] for x in products], point, self.basis) for side in (1, 2))
        indices = sorted({index for form in forms for index in form.values.terms}, reverse=True)
        values = _floats([form.values for form in forms], point, indices)
        even = values / np.maximum(abs(values).max(axis=1, initial=0), 1e-300)[:, None]
        kept = _independent(even.T @ even)
        self.values, self.value_indices = values[:, kept], [indices[i] for i in kept]
        self.lengths, self.sizes = np.ones(len(self.basis)), np.ones(len(kept))

    def programme(self, count: int | None = None) -> Programme:
        """That of all the rows, or of the first few."""
        values = self.values[:count]
        matrices = np.zeros((len(values), len(self.basis), len(self.basis)))
        for row, matrix in enumerate(matrices):
            part = slice(self.starts[row], self.starts[row + 1])
            left, right = self.left[part].T * self.sums.data[part], self.right[part]
            product, size = left @ right, abs(left) @ abs(right)
            matrix[:] = (product + product.T) / 2 * (abs(product + product.T) > 1e-14 * (size + size.T))
        scales = np.maximum(abs(matrices).max(axis=(1, 2)), abs(values).max(axis=1, initial=0))
        scales[scales == 0] = 1
        matrices /= scales[:, None, None]
        columns = (self.basis, self.value_indices)
        return Programme(matrices, values / scales[:, None], self.equations[:count], scales, *columns)

    def balance(self, count: int) -> None:
        """Measure the basis vectors in `lengths` and the values in `sizes`, the units that suit the first rows."""
        self.lengths, self.sizes = (np.exp(-logs) for logs in self.programme(count).units()[1:])
        self.left, self.right = self.left * self.lengths, self.right * self.lengths
        self.values = self.values * self.sizes

    def at(self, coordinates: np.ndarray, values: np.ndarray) -> np.ndarray:
        products = np.einsum("pd,pd->p", self.left @ coordinates, self.right @ coordinates)
        return self.sums @ products + self.values @ values

    def slopes(self, coordinates: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The derivatives of these rows by each coordinate, and then by each function value."""
        sums = self.sums[rows]
        u, v = self.left[sums.indices], self.right[sums.indices]
        each = u[:, :, None] * (v @ coordinates)[:, None] + v[:, :, None] * (u @ coordinates)[:, None]
        sums = scipy.sparse.csr_array((sums.data, np.arange(len(u)), sums.indptr), shape=(len(rows), len(u)))
        return np.c_[sums @ each.reshape(len(u), coordinates.size), self.values[rows]]


def _floats(vectors: Sequence[SymVec], point: Sequence[fmpq], indices: Sequence[int]) -> np.ndarray:
    places = {index: place for place, index in enumerate(indices)}
    table = [[0.0] * len(indices) for _ in vectors]
    for row, vector in zip(table, vectors, strict=True):
        for index, weight in vector.terms.items():
            row[places[index]] = float(weight if type(weight) is fmpq else value_at(weight, point))
    return np.array(table).reshape(len(vectors), len(indices))


def _independent(overlaps: np.ndarray) -> list[int]:
    """The columns that are no combination of earlier ones, from their inner products."""
    kept = []
    for i, size in enumerate(np.diag(overlaps).copy()):
        if overlaps[i, i] > 1e-11 * size + 1e-25:
            kept.append(i)
            overlaps = overlaps - np.outer(overlaps[i], overlaps[i]) / overlaps[i, i]
    return kept
