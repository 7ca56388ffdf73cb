"""The search for a certificate of many steps: solve in floats, round, and restore the equations exactly.

Parameters may remain if they only set the scale, as L and R do. Each multiplier then has powers of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count, permutations, product
from math import prod
from random import Random
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import sympy
from flint import fmpq, fmpq_mat

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.exact import Identity
from sgdbounds_verify.inequalities.functions.forms import Constraint, Gram
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.points import simple
from sgdbounds_verify.inequalities.functions.programmes import Programme, Solution, Tableau
from sgdbounds_verify.inequalities.functions.ratios import Number, ratio

Kernel = list[dict[int, fmpq]]


class WorstCase(NamedTuple):
    """The tightest value of a constant, with floats near a certificate and near a counterexample for it."""

    value: float
    larger_holds: bool
    programme: Programme
    solution: Solution


def identities(
    rows: Sequence[Constraint], parameters: Parameters, budget: Budget, worst: WorstCase | None = None
) -> Iterator[Identity]:
    """With a worst case of the same rows, its multipliers are rounded, and no programme is solved."""
    with suppress(ZeroDivisionError):
        search = _Rounding(rows, [fmpq(1)] * len(parameters.generators))
        if units := _units(rows, parameters):
            for found in search.rounded(_stated(*worst[2:]), []) if worst else search.multipliers(budget):
                yield Identity({i: x * units[i + 1] for i, x in found.items() if x})


def worst_case(model: Model, constant: sympy.Symbol, *, distant: bool) -> WorstCase | None:
    """That for one of the parameters, if the goal is linear in a power of it."""
    (goal, *rows), parameters = model.rows(model.goals[0], distant=distant), model.parameters
    if (values := next(simple(parameters, Random(0)), None)) is None or not model.fits(rows):
        return None
    points = [parameters.coordinates(values | {constant: sympy.Integer(x)}) for x in (1, 2, 4)]
    search = _Rounding([*(goal._replace(form=goal.form.at(x)) for x in points), *rows], points[0])
    whole, cut = search.programme, search.programme.matrices[0].size
    one, two, four = (np.append(whole.matrices[i], whole.values[i]) * whole.scales[i] for i in range(3))
    if not (two - one).any() or not (power := round(np.log2(abs(four - two).max() / abs(two - one).max()))):
        return None
    # The goal is rest + value^power*slope, so the margin of the rest against the slope gives the value.
    slope, programme = (two - one) / (2.0**power - 1), whole.only(range(2, len(rows) + 3))
    size = slope[: cut : len(whole.basis) + 1].sum() or slope[cut:].max(initial=0) or 1
    programme.scales[0] = scale = abs(one - slope).max()
    programme.matrices[0].flat, programme.values[0] = np.split((one - slope) / scale, [cut])
    found = programme.solve(parameters.budget, 5e-5, 1e-14, slope / size)
    if found is None or not (value := -found.margin * scale / size) > 0:
        return None
    return WorstCase(value ** (1 / power), size * power > 0, programme, found)


def _stated(programme: Programme, solution: Solution) -> np.ndarray:
    """The multipliers of the rows as they are stated."""
    return solution.multipliers * programme.scales[0] / programme.scales[1:]


def _units(rows: Sequence[Constraint], parameters: Parameters) -> list[Number]:
    """The powers of the parameters in each multiplier, found by doubling each; none if they do more than scale."""
    if not (generators := [ratio(x) for x in parameters.ring.gens()]):
        return [fmpq(1)] * len(rows)
    places = range(len(generators))
    points = ([fmpq(1 + (i == doubled)) for i in places] for doubled in (None, *places))
    logs = np.log2([Tableau(rows, point).programme().scales for point in points])
    powers = (change := logs[0] - logs[1:]) - change[:, :1]
    if parameters.quantities or not abs(powers - powers.round()).max() < 1e-3:
        return []
    return [prod(map(pow, generators, row)) for row in powers.round().astype(int).T.tolist()]


class _Rounding:
    """The rows at a point of the parameters, as a programme and as the exact equations for their multipliers."""

    def __init__(self, rows: Sequence[Constraint], point: list[fmpq]) -> None:
        self.rows, self.point, table = rows, point, Tableau(rows, point)
        self.programme = whole = table.programme()
        # Along a direction that the right factor of every product misses, the form that is left over is linear.
        # An example is one gradient of f + h, since a linear function can be moved from f to h.
        factors = table.vectors[table.right_factors] * whole.lengths
        factors /= np.maximum(abs(factors).max(axis=1, keepdims=True), 1e-300)
        sizes, directions = np.linalg.eigh(factors.T @ factors)
        self.kernel = _rational(directions[:, sizes < 1e-11].T * whole.lengths, whole.basis, 10**6)
        if self.kernel:
            self.programme = whole.vanishing(np.array([list(x.values()) for x in self.kernel], float))

    def multipliers(self, budget: Budget) -> Iterator[dict[int, fmpq]]:
        programme, size = self.programme, len(self.programme.basis)
        unit = np.eye(1, size**2 + programme.values.shape[1])[0] if 0 in programme.basis else None
        found = programme.solve(budget, 0.2, 1e-12, unit)
        if found is None or found.margin < -2 * found.error - 1e-9:
            return
        yield from self.rounded(stated := _stated(programme, found), [])
        # The claim is tight, so the form that is left over must vanish on the worst case. That is often rational.
        sizes, directions = np.linalg.eigh(programme.left_over(found.multipliers))
        null = directions[:, sizes < np.einsum("ik,ij,jk->k", directions, found.gram, directions) * 1e-2].T
        for limit in (30, 300, 3000):
            budget.tick()
            yield from self.rounded(stated, _rational(null * programme.lengths, programme.basis, limit), 1e-6)

    def rounded(self, stated: np.ndarray, kernel: Kernel, negligible: float = 0) -> Iterator[dict[int, fmpq]]:
        """Nearby multipliers that cancel the values and vanish on the kernel. Negligible ones stay 0."""
        programme, units = self.programme, self.programme.scales[0] / self.programme.scales[1:]
        sizes, floats = abs(stated / units), np.zeros(len(stated))
        order = [i for i in np.argsort(-sizes).tolist() if sizes[i] > negligible * sizes.max()]
        forms = (self.rows[i + 1].form.at(self.point) for i in (*order, -1))
        columns = [_linear_part(form, self.kernel + kernel) for form in forms]
        places = [digits - int(np.log10(abs(stated).max(initial=1e-300))) for digits in (6, 10, 14)]
        starts = ([round(x * 10.0**n) / fmpq(10) ** n for x in stated[order].tolist()] for n in places)
        for exact in solutions(columns, starts):
            floats[order] = np.array(exact, float) / units[order]
            least = np.linalg.eigvalsh(programme.left_over(floats))[0]
            if floats[~programme.equations[1:]].min(initial=least + 1e-14) >= 0:
                yield dict(zip(order, exact, strict=True))


def solutions(columns: Sequence[Mapping[Any, fmpq]], starts: Iterable[list[fmpq]]) -> Iterator[list[fmpq]]:
    """Weights with which the other columns add up to the last. Each is a start with its earliest ones changed."""
    places = {key: place for place, key in enumerate(dict.fromkeys(key for x in columns for key in x))}
    matrix, pivots = fmpq_mat(len(places), len(columns)), list[int]()
    for j, column in enumerate(columns):
        for key, x in column.items():
            matrix[places[key], j] = x
    matrix, rank = matrix.rref()
    for row in range(rank):
        pivots.append(next(j for j in count(max(pivots, default=0)) if matrix[row, j]))
    for start in [] if len(columns) - 1 in pivots else starts:
        missed = dict(zip(pivots, (matrix * fmpq_mat(len(columns), 1, [*start, -1])).entries(), strict=False))
        yield [x - missed.get(j, 0) for j, x in enumerate(start)]


def _rational(vectors: np.ndarray, basis: list[int], limit: int) -> Kernel:
    """Vectors with denominators up to the limit that span nearly the same space."""
    if not len(vectors):
        return []
    reduced = np.linalg.solve(vectors[:, scipy.linalg.qr(vectors, pivoting=True)[2][: len(vectors)]], vectors)
    near = ([Fraction(x).limit_denominator(limit).as_integer_ratio() for x in row] for row in reduced)
    return [{i: fmpq(*x) for i, x in zip(basis, row, strict=True)} for row in near]


def _linear_part(form: Gram, kernel: Kernel) -> dict[Any, fmpq]:
    """The coefficients of the function values, and those of twice the form's matrix times each of the vectors."""
    found: dict[Any, fmpq] = defaultdict(fmpq, form.values.terms)
    for (k, vector), (weight, *pair) in product(enumerate(kernel), form.products):
        for u, v in permutations(pair):
            along = weight * sum(x * vector.get(i, 0) for i, x in u.terms.items())
            for i, x in v.terms.items() if along else []:
                found[k, i] += along * x
    return found
