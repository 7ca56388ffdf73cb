"""The search for a certificate of many steps: solve in floats, round, and restore the equations exactly.

Parameters may remain if they only set the scale, as L and R do. Each multiplier then has powers of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count, permutations, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from flint import fmpq, fmpq_mat

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.exact import Identity
from sgdbounds_verify.inequalities.functions.forms import Constraint, Gram
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.programmes import Tableau
from sgdbounds_verify.inequalities.functions.ratios import Number, ratio

Vector = dict[int, fmpq]


class WorstCase(NamedTuple):
    """The tightest value of a constant, with floats near a certificate and near a counterexample for it."""

    value: float
    larger_holds: bool
    multipliers: np.ndarray  # of the rows as they are stated
    basis: list[int]
    gram: np.ndarray
    value_indices: list[int]
    values: np.ndarray


def identities(
    rows: Sequence[Constraint], parameters: Parameters, budget: Budget, worst: WorstCase | None = None
) -> Iterator[Identity]:
    """With a worst case of the same rows, only its multipliers are tried."""
    with suppress(ZeroDivisionError):
        search = _Rounding(rows, [fmpq(1)] * len(parameters.generators))
        if units := _units(rows, parameters):
            for found in search.rounded(worst.multipliers) if worst else search.multipliers(budget):
                yield Identity({i: x * units[i + 1] for i, x in enumerate(found) if x})


def worst_case(rows: Sequence[Constraint], point: list[fmpq], place: int, budget: Budget) -> WorstCase | None:
    """That for one of the parameters, if the goal is linear in a power of it."""
    moved = ([*point[:place], fmpq(value), *point[place + 1 :]] for value in (1, 2, 4))
    search = _Rounding([*(rows[0]._replace(form=rows[0].form.at(x)) for x in moved), *rows[1:]], point)
    whole, table = search.programme, search.table
    one, two, four = (np.r_[whole.matrices[i].ravel(), whole.values[i]] * whole.scales[i] for i in range(3))
    if not (two - one).any() or not (power := round(np.log2(abs(four - two).max() / abs(two - one).max()))):
        return None
    matrix, values = np.split((two - one) / (2.0**power - 1), [whole.matrices[0].size])
    matrix = matrix.reshape(whole.matrices[0].shape)
    size = np.trace(matrix) or values.max(initial=0) or 1
    for step in whole.only([0, *range(3, len(rows) + 2)]).path(matrix / size, values / size, budget):
        value = 1 - step.margin * whole.scales[0] / size
        if step.error * whole.scales[0] < 5e-5 * value * abs(size):
            lengths = table.lengths[np.isin(table.basis, whole.basis)]
            gram, heights = (
                step.gram * np.outer(lengths, lengths),
                step.values[: len(table.sizes)] * table.sizes,
            )
            found = (
                step.multipliers * whole.scales[0] / whole.scales[3:],
                whole.basis,
                gram,
                table.value_indices,
                heights,
            )
            return WorstCase(value ** (1 / power), size * power > 0, *found)
    return None


def _units(rows: Sequence[Constraint], parameters: Parameters) -> list[Number]:
    """The powers of the parameters in each multiplier, found by doubling each; none if they do more than scale."""
    count, powers = len(parameters.generators), []
    points = ([fmpq(1 + (i == doubled)) for i in range(count)] for doubled in range(-1, count))
    logs = (Tableau(rows, point).programme().units()[0] for point in points)
    before = next(logs) if count else 0
    for after in logs if count else []:
        change = (before - after) / np.log(2)
        powers.append(np.round(change - change[0]).astype(int).tolist())
        if parameters.quantities or abs(change - change[0] - powers[-1]).max() > 1e-3:
            return []
    generators = [ratio(x) for x in parameters.ring.gens()]
    return [prod(x ** row[i] for x, row in zip(generators, powers, strict=True)) for i in range(len(rows))]


class _Rounding:
    """The rows at a point of the parameters, as a programme and as the exact equations for their multipliers."""

    def __init__(self, rows: Sequence[Constraint], point: list[fmpq]) -> None:
        self.forms = [row.form.at(point) if point else row.form for row in rows]
        self.table = table = Tableau(rows, point)
        table.balance()
        # Along a direction that one factor of every product misses, the form that is left over is linear. An
        # example is one gradient of f + h, since a linear function can be moved from f to h.
        factors = [v.terms for form in self.forms for _, _, v in form.products]
        self.kernel = _null_space(factors, table.basis)
        floats = np.array([[float(x.get(i, 0)) for i in table.basis] for x in self.kernel])
        self.programme = table.programme().vanishing(floats.reshape(-1, len(table.basis)) / table.lengths)

    def multipliers(self, budget: Budget) -> Iterator[list[fmpq]]:
        programme, best = self.programme, None
        size, units = len(programme.basis), programme.scales[0] / programme.scales[1:]
        unit = np.diag(np.eye(1, size)[0]) if 0 in programme.basis else np.eye(size)
        for solution in programme.path(unit, np.zeros(programme.values.shape[1]), budget):
            best = solution if best is None or solution.error < best.error else best
            if solution.margin > solution.error:
                yield from self.rounded(solution.multipliers * units)
            if solution.margin < -2 * solution.error - 1e-9:
                return
        # The claim is tight, so the form that is left over must vanish on the worst case. That is often rational.
        if best is not None and best.error < 1e-6:
            lengths = self.table.lengths[np.isin(self.table.basis, programme.basis)]
            for kernel in _kernels(best.gram, programme.left_over(best.multipliers), lengths):
                budget.tick()
                vectors = [dict(zip(programme.basis, vector, strict=True)) for vector in kernel]
                yield from self.rounded(best.multipliers * units, vectors, 1e-6)

    def rounded(
        self, multipliers: np.ndarray, kernel: Sequence[Vector] = (), negligible: float = 0
    ) -> Iterator[list[fmpq]]:
        """Nearby multipliers with which the values cancel and the kernel is one. Negligible ones stay 0."""
        programme, units = self.programme, self.programme.scales[0] / self.programme.scales[1:]
        sizes = abs(multipliers / units)
        order = [i for i in np.argsort(-sizes) if sizes[i] > negligible * sizes.max()]
        columns = [_linear_part(self.forms[i + 1], [*self.kernel, *kernel]) for i in (*order, -1)]
        places = [digits - int(np.log10(abs(multipliers).max(initial=1e-300))) for digits in (6, 10, 14)]
        starts = ([round(x * 10.0**n) / fmpq(10) ** n for x in multipliers[order].tolist()] for n in places)
        for solution in solutions(columns, starts):
            found = dict(zip(order, solution, strict=True))
            exact = [found.get(i, fmpq(0)) for i in range(len(multipliers))]
            floats = np.array([float(x) for x in exact]) / units
            least = np.linalg.eigvalsh(programme.left_over(floats))[0]
            if floats[~programme.equations[1:]].min(initial=least + 1e-14) >= 0:
                yield exact


def _reduced(columns: Sequence[Mapping[Any, fmpq]]) -> tuple[fmpq_mat, list[int]]:
    """The reduced row echelon form of a matrix given by its entries that are not 0, and its pivot columns."""
    places = {key: place for place, key in enumerate(dict.fromkeys(key for x in columns for key in x))}
    matrix, pivots = fmpq_mat(len(places), len(columns)), [-1]
    for j, column in enumerate(columns):
        for key, x in column.items():
            matrix[places[key], j] = x
    matrix, rank = matrix.rref()
    for row in range(rank):
        pivots.append(next(j for j in count(pivots[-1] + 1) if matrix[row, j]))
    return matrix, pivots[1:]


def solutions(columns: Sequence[Mapping[Any, fmpq]], starts: Iterable[list[fmpq]]) -> Iterator[list[fmpq]]:
    """Weights with which the other columns add up to the last. Each is a start with its earliest ones changed."""
    matrix, pivots = _reduced(columns)
    for start in [] if len(columns) - 1 in pivots else starts:
        missed = dict(zip(pivots, (matrix * fmpq_mat(len(columns), 1, [*start, -1])).entries(), strict=False))
        yield [x - missed.get(j, 0) for j, x in enumerate(start)]


def _null_space(vectors: list[Vector], basis: list[int]) -> list[Vector]:
    matrix, pivots = _reduced([{r: v[i] for r, v in enumerate(vectors) if i in v} for i in basis])
    free = sorted(set(range(len(basis))) - set(pivots))
    return [{basis[j]: fmpq(1)} | {basis[p]: -matrix[r, j] for r, p in enumerate(pivots)} for j in free]


def _kernels(gram: np.ndarray, left_over: np.ndarray, lengths: np.ndarray) -> Iterator[list[list[fmpq]]]:
    """Rational guesses at the null vectors of the form that is left over."""
    sizes, directions = np.linalg.eigh(left_over)
    null = directions[:, sizes < np.einsum("ik,ij,jk->k", directions, gram, directions) * 1e-2].T * lengths
    if len(null):
        reduced = np.linalg.solve(null[:, scipy.linalg.qr(null, pivoting=True)[2][: len(null)]], null)
        for limit in (30, 300, 3000):
            near = [[Fraction(x).limit_denominator(limit) for x in row] for row in reduced]
            yield [[fmpq(x.numerator, x.denominator) for x in row] for row in near]


def _linear_part(form: Gram, kernel: Sequence[Vector]) -> dict[Any, fmpq]:
    """The coefficients of the function values, and those of twice the form's matrix times each of the vectors."""
    found: dict[Any, fmpq] = defaultdict(fmpq, form.values.terms)
    for (k, vector), (weight, *pair) in product(enumerate(kernel), form.products):
        for u, v in permutations(pair):
            if along := sum(x * vector.get(i, 0) for i, x in u.terms.items()):
                for i, x in v.terms.items():
                    found[k, i] += weight * along * x
    return found
