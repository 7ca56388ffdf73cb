"""The search for a certificate of many steps: solve in floats, round, and restore the equations exactly.

Parameters may remain if they only set the scale, as L and R do. Each multiplier then has powers of them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import prod

import numpy as np
import scipy.linalg
from flint import fmpq, fmpq_mat

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.exact import Identity
from sgdbounds_verify.inequalities.functions.forms import Constraint
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.programmes import Programme, Solution, Tableau
from sgdbounds_verify.inequalities.functions.ratios import Number, ratio


def identities(rows: Sequence[Constraint], parameters: Parameters, budget: Budget) -> Iterator[Identity]:
    if not Programme.fits(rows):
        return
    ones = [fmpq(1)] * len(parameters.generators)
    try:
        programme = Tableau(rows, ones).programme()
        units, programme = _units(rows, programme, parameters), programme.reduced()
    except ZeroDivisionError:
        return
    for multipliers in _multipliers(rows, programme, ones, budget) if units else []:
        yield Identity({i: x * units[i + 1] for i, x in enumerate(multipliers) if x})


def tightest(rows: Sequence[Constraint], point: list[fmpq], place: int, budget: Budget) -> Iterator[float]:
    """The value of one parameter that makes the goal tight, if the goal is linear in a power of it."""
    moved = ([*point[:place], fmpq(value), *point[place + 1 :]] for value in (1, 2, 4))
    goals = [rows[0]._replace(form=rows[0].form.at(x)) for x in moved]
    whole = Tableau([*goals, *rows[1:]], point).programme().reduced()
    one, two, four = (np.r_[whole.matrices[i].ravel(), whole.values[i]] * whole.scales[i] for i in range(3))
    if not (two - one).any() or not (power := round(np.log2(abs(four - two).max() / abs(two - one).max()))):
        return
    matrix, values = np.split((two - one) / (2.0**power - 1), [whole.matrices[0].size])
    matrix = matrix.reshape(whole.matrices[0].shape)
    size = np.trace(matrix) or values.max(initial=0) or 1
    for step in whole.only([0, *range(3, len(rows) + 2)]).path(matrix / size, values / size, budget):
        value = 1 - step.margin * whole.scales[0] / size
        if step.error * whole.scales[0] < 5e-5 * value * abs(size):
            yield value ** (1 / power)
            return


def _units(rows: Sequence[Constraint], programme: Programme, parameters: Parameters) -> list[Number]:
    """The powers of the parameters in each multiplier, found by doubling each; none if they do more than scale."""
    count, powers = len(parameters.generators), []
    before = programme.units()[0] if count else 0
    for doubled in range(count):
        after = Tableau(rows, [fmpq(1 + (i == doubled)) for i in range(count)]).programme().units()[0]
        change = (before - after) / np.log(2)
        powers.append(np.round(change - change[0]).astype(int).tolist())
        if parameters.quantities or abs(change - change[0] - powers[-1]).max() > 1e-3:
            return []
    generators = [ratio(x) for x in parameters.ring.gens()]
    return [prod(x ** row[i] for x, row in zip(generators, powers, strict=True)) for i in range(len(rows))]


def _multipliers(
    rows: Sequence[Constraint], programme: Programme, point: list[fmpq], budget: Budget
) -> Iterator[list[fmpq]]:
    values = [row.form.values.at(point).terms for row in rows]
    cancelling = [[terms.get(i, fmpq(0)) for terms in values] for i in programme.value_indices]
    size = len(programme.basis)
    unit = np.diag(np.eye(1, size)[0]) if 0 in programme.basis else np.eye(size)
    best = None
    for solution in programme.path(unit, np.zeros(len(cancelling)), budget):
        best = solution if best is None or solution.error < best.error else best
        if solution.margin > solution.error:
            yield from _rounded(programme, solution, cancelling, 0)
        if solution.margin < -2 * solution.error - 1e-9:
            return
    # The claim is tight, so the form that is left over must vanish on the worst case. That is often rational.
    if best is not None and best.error < 1e-6:
        matrices = [row.form.at(point).entries() for row in rows]
        for kernel in _kernels(best.gram, programme.left_over(best.multipliers)):
            budget.tick()
            vectors = [dict(zip(programme.basis, vector, strict=True)) for vector in kernel]
            images = [[_image(matrix, vector) for matrix in matrices] for vector in vectors]
            vanishing = [[image[i] for image in part] for part in images for i in programme.basis]
            yield from _rounded(programme, best, cancelling + vanishing, 1e-6)


def _rounded(
    programme: Programme, solution: Solution, equations: list[list[fmpq]], negligible: float
) -> Iterator[list[fmpq]]:
    """Each equation is (b, a_1, a_2, ...), for a @ multipliers = b. Multipliers that are negligible stay 0."""
    weights, units = solution.multipliers, programme.scales[0] / programme.scales[1:]
    order = [i for i in np.argsort(-abs(weights)) if abs(weights[i]) > negligible * abs(weights).max()]
    table = fmpq_mat(len(equations), len(order), [row[i + 1] for row in equations for i in order])
    for digits in (6, 10, 14):
        places = digits - int(np.log10(abs(weights * units).max(initial=1e-300)))
        start = [fmpq(round(weights[i] * units[i] * 10.0**places)) / fmpq(10) ** places for i in order]
        reached = (table * fmpq_mat(len(order), 1, start)).entries()
        missing = [row[0] - value for row, value in zip(equations, reached, strict=True)]
        if (change := solution_of(table.tolist(), missing, len(order))) is None:
            return
        found = dict(zip(order, (x + y for x, y in zip(start, change, strict=True)), strict=True))
        exact = [found.get(i, fmpq(0)) for i in range(len(weights))]
        floats = np.array([float(x) for x in exact]) / units
        least = np.linalg.eigvalsh(programme.left_over(floats))[0]
        if floats[~programme.equations[1:]].min(initial=least + 1e-14) >= 0:
            yield exact


def solution_of(table: list[list[fmpq]], right: Sequence[fmpq], width: int) -> list[fmpq] | None:
    """An exact solution of table @ x = right that uses the earliest columns, if there is one."""
    entries = [x for row, b in zip(table, right, strict=True) for x in (*row, b)]
    (reduced, rank), found, column = fmpq_mat(len(table), width + 1, entries).rref(), [fmpq(0)] * width, 0
    for row in range(rank):
        column = next(j for j in range(column, width + 1) if reduced[row, j])
        if column == width:
            return None
        found[column] = reduced[row, width]
    return found


def _kernels(gram: np.ndarray, left_over: np.ndarray) -> Iterator[list[list[fmpq]]]:
    """Rational guesses at the null vectors of the form that is left over."""
    sizes, directions = np.linalg.eigh(left_over)
    null = directions[:, sizes < np.einsum("ik,ij,jk->k", directions, gram, directions) * 1e-2].T
    if len(null):
        reduced = np.linalg.solve(null[:, scipy.linalg.qr(null, pivoting=True)[2][: len(null)]], null)
        for limit in (30, 300, 3000):
            near = [[Fraction(x).limit_denominator(limit) for x in row] for row in reduced]
            yield [[fmpq(x.numerator, x.denominator) for x in row] for row in near]


def _image(entries: dict[tuple[int, int], fmpq], vector: dict[int, fmpq]) -> dict[int, fmpq]:
    """A symmetric matrix times a vector."""
    image: dict[int, fmpq] = defaultdict(fmpq)
    for (i, j), x in entries.items():
        for row, column in {(i, j), (j, i)}:
            image[row] += x * vector.get(column, 0)
    return image
