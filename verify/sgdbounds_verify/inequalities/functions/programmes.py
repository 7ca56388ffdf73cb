"""Semidefinite programmes in floats. Their answers only suggest what exact arithmetic then checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import clarabel
import numpy as np
import scipy.linalg
import scipy.sparse
from flint import fmpq
from scipy.linalg import lapack

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.forms import Constraint, SymVec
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

    def only(self, rows: Sequence[int]) -> Self:
        parts = {x: getattr(self, x)[list(rows)] for x in ("matrices", "values", "equations", "scales")}
        return replace(self, **parts)

    def vanishing(self, kernel: np.ndarray) -> Self:
        """For a left-over form that must be 0 along these directions, along which `path` would otherwise drift.

        The inner products with them are free numbers, like function values, and take the place of some vectors.
        """
        if not len(kernel):
            return self
        values = np.hstack([self.values, *(self.matrices @ direction for direction in kernel)])
        values *= abs(values) > 1e-13
        kept = np.sort(scipy.linalg.qr(kernel, pivoting=True)[2][min(len(kernel), len(self.basis) - 1) :])
        matrices, basis = self.matrices[:, kept][:, :, kept], [self.basis[i] for i in kept]
        return replace(self, matrices=matrices, values=values[:, _independent(values)], basis=basis)

    def units(self) -> list[np.ndarray]:
        """Logarithms of sizes for the rows, vectors and values, which best explain the entries' own sizes.

        Squares and values count most. Other entries may shrink from step to step, as those of a momentum do.
        """
        count, size = self.matrices.shape[:2]
        (row, i, j), (value_row, k) = np.nonzero(abs(self.matrices) > 1e-13), np.nonzero(self.values)
        owners = np.concatenate([row, value_row])
        logs = np.log(
            abs(np.concatenate([self.matrices[row, i, j], self.values[value_row, k]])) * self.scales[owners]
        )
        weights = np.concatenate([np.where((i == j) & (i >= (0 in self.basis)), 1, 0.01), np.ones(len(k))])
        lines, width = np.arange(len(logs)), count + size + self.values.shape[1]
        places = (
            np.concatenate([lines, lines, lines[: len(i)]]),
            np.concatenate([owners, count + i, count + size + k, count + j]),
        )
        system = scipy.sparse.csc_array((weights[places[0]], places), shape=(len(logs), width))
        normal = (system.T @ system).toarray() + 1e-10 * np.eye(width)
        return np.split(np.linalg.solve(normal, system.T @ (weights * logs)), [count, count + size])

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
        system = np.zeros((len(rows) + len(f),) * 2)
        system[: len(rows), len(rows) :], system[len(rows) :, : len(rows)] = values, values.T
        for _ in range(80):
            budget.tick()
            primal, positive = target - flat @ gram.ravel() - values @ f, weights[signed]
            primal[signed] += slack
            dual = self.matrices[0] - (weights @ flat).reshape(size, size) - rest
            cancel = self.values[0] - weights @ values
            gap = np.vdot(gram, rest) + slack @ positive
            error = max(gap, abs(np.concatenate([primal, dual.ravel(), cancel])).max())
            yield Solution(weights[-1], weights[:-1], gram, f, float(error))
            (root, failed), (rest_root, lost) = (lapack.dpotrf(x, lower=True) for x in (gram, rest))
            if failed or lost or not 1e-14 < error < 1e12:
                return
            inverse_roots = [lapack.dtrtri(x, lower=True)[0] for x in (root, rest_root)]
            inverse = inverse_roots[1].T @ inverse_roots[1]
            half = inverse_roots[1] @ (rows.reshape(-1, size) @ root).reshape(rows.shape)
            system[: len(rows), : len(rows)] = (half := half.reshape(len(rows), -1)) @ half.T
            system[signed, signed] += slack / positive
            factored, pivots, singular = lapack.dgetrf(system.T)
            if singular:
                return
            aim, aim_slack, drift = -gram, -slack, gram @ dual @ inverse
            for corrected in (False, True):
                right = primal - flat @ (aim - drift).ravel()
                right[signed] += aim_slack
                step = lapack.dgetrs(factored, pivots, np.concatenate([right, cancel]))[0]
                d_weights, d_f, d_positive = step[: len(rows)], step[len(rows) :], step[signed]
                d_rest = dual - (d_weights @ flat).reshape(size, size)
                d_gram = aim - gram @ d_rest @ inverse
                d_gram, d_slack = (d_gram + d_gram.T) / 2, aim_slack - slack * d_positive / positive
                forth = _reach(inverse_roots[0], d_gram, d_slack / slack)
                back = _reach(inverse_roots[1], d_rest, d_positive / positive)
                if not corrected:
                    ahead = np.vdot(gram + forth * d_gram, rest + back * d_rest)
                    ahead += (slack + forth * d_slack) @ (positive + back * d_positive)
                    centre = (ahead / gap) ** 2 * gap / (size + len(signed))
                    aim = centre * inverse - d_gram @ d_rest @ inverse - gram
                    aim_slack = (centre - d_slack * d_positive) / positive - slack
            gram, slack, f = gram + forth * d_gram, slack + forth * d_slack, f + forth * d_f
            rest, weights = rest + back * d_rest, weights + back * d_weights


def _reach(inverse_root: np.ndarray, change: np.ndarray, relative: np.ndarray) -> float:
    """The length of a step, at most 1, that keeps a matrix and some numbers well inside their cones."""
    least = lapack.dsyev(inverse_root @ change @ inverse_root.T, compute_v=False)[0][0]
    return 0.95 / max(-least, -relative.min(initial=0), 0.95)


class Tableau:
    """Constraints at a point of the parameters, in floats, with each inner product kept as its two vectors.

    Of function values that only occur as differences, the first is left out, as if it were 0.
    """

    def __init__(self, rows: Sequence[Constraint], point: Sequence[fmpq]) -> None:
        products = [(row, *product) for row, x in enumerate(rows) for product in x.form.products]
        owners, weights, lefts, rights = zip(*products, strict=True) if products else ((),) * 4
        vectors = {id(v): v for v in (*lefts, *rights)}
        places = {key: place for place, key in enumerate(vectors)}
        self.vectors, self.basis = _floats(list(vectors.values()), point)
        if not self.basis:
            self.vectors, self.basis = np.zeros((0, 1)), [0]
        # Each product counts half as <u, v> and half as <v, u>, so that the matrices are symmetric.
        first = np.array([places[id(v)] for v in (*lefts, *rights)], int)
        second, size = np.roll(first, len(products)), len(self.basis)
        entries = scipy.sparse.csr_array(self.vectors)[first].tocoo()
        halves = np.array([float(value_at(weight, point)) / 2 for weight in weights] * 2)[entries.row]
        where = (np.array(owners * 2, int)[entries.row] * size + entries.col, second[entries.row])
        self.spread = scipy.sparse.csr_array((entries.data * halves, where), (len(rows) * size, len(vectors)))
        self.equations = np.array([row.sign == "=" for row in rows])
        values, indices = _floats([row.form.values for row in rows], point)
        kept = [len(indices) - 1 - i for i in _independent(values[:, ::-1])]
        self.values, self.value_indices = values[:, kept], [indices[i] for i in kept]
        self.lengths, self.sizes = np.ones(size), np.ones(len(kept))

    def times(self, coordinates: np.ndarray) -> np.ndarray:
        """Each row's matrix times the coordinates: half of its derivative by them."""
        found = self.spread @ (self.vectors @ (coordinates * self.lengths[:, None]))
        return found.reshape(-1, *coordinates.shape) * self.lengths[:, None]

    def programme(self, count: int | None = None) -> Programme:
        """That of all the rows, or of the first few."""
        values, size = self.values[:count], len(self.basis)
        spread = self.spread[: len(values) * size] if count else self.spread
        matrices = spread @ self.vectors
        matrices *= abs(matrices) > 1e-14 * (abs(spread) @ abs(self.vectors))
        matrices = matrices.reshape(-1, size, size) * np.outer(self.lengths, self.lengths)
        scales = np.maximum(abs(matrices).max(axis=(1, 2)), abs(values).max(axis=1, initial=0))
        scales[scales == 0] = 1
        matrices /= scales[:, None, None]
        columns = (self.basis, self.value_indices)
        return Programme(matrices, values / scales[:, None], self.equations[:count], scales, *columns)

    def balance(self, count: int | None = None) -> None:
        """Measure the basis vectors in `lengths` and the values in `sizes`, the units that suit the first rows."""
        self.lengths, self.sizes = (np.exp(-logs) for logs in self.programme(count).units()[1:])
        self.values = self.values * self.sizes


def _floats(vectors: Sequence[SymVec], point: Sequence[fmpq]) -> tuple[np.ndarray, list[int]]:
    """A row for each vector, with a column for each of the indices that occur; and those indices."""
    indices, columns = np.unique(np.array([i for v in vectors for i in v.terms], int), return_inverse=True)
    rows = np.repeat(np.arange(len(vectors)), np.array([len(v.terms) for v in vectors], int))
    table = np.zeros((len(vectors), len(indices)))
    table[rows, columns] = [
        float(x if type(x) is fmpq else value_at(x, point)) for v in vectors for x in v.terms.values()
    ]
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
