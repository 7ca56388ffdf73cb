"""The search for a certificate whose multipliers are formulas in the parameters.

Floats at a few points choose the constraints to use. The multipliers start as unknowns, and linear equations
remove them one by one: first those that every certificate meets, then guesses that the floats allow.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement, product

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.exact import Identity
from sgdbounds_verify.inequalities.functions.forms import Constraint, SymVec
from sgdbounds_verify.inequalities.functions.programmes import Tableau
from sgdbounds_verify.inequalities.functions.ratios import Number, Quotient, length, ratio

Matrix = dict[tuple[int, int], Number]
"""The entries of a symmetric matrix that are not 0, with i <= j."""

_MAX_UNKNOWNS = 60
_MAX_COMPLEMENTS = 20


class Samples:
    """The programme at a few points of the parameters, to test whether a certificate of some form may exist."""

    def __init__(self, rows: Sequence[Constraint], points: Sequence[Sequence[fmpq]], budget: Budget) -> None:
        self.rows, self.points, self.budget = rows, points, budget
        self.programmes = [Tableau(rows, point).programme() for point in points]
        self.solutions = [programme.solve(budget) for programme in self.programmes]
        self.margins = [solution.margin if solution else -np.inf for solution in self.solutions]

    def allow(self, support: Sequence[int], equations: Sequence[Sequence[Sequence[float]]] = ()) -> bool:
        """`equations` holds, for each point, rows (b, a_1, a_2, ...) that say a @ multipliers = b."""
        for i, whole in enumerate(self.programmes):
            programme = whole.only([0, *support])
            if equations and equations[i]:
                columns = np.array(equations[i]).T / programme.scales[:, None]
                columns /= np.maximum(abs(columns[1:]).max(axis=0), 1e-300)
                programme = replace(programme, values=np.hstack([programme.values, columns]))
            solution = programme.solve(self.budget)
            # A tight claim has the margin 0, which the solver finds only to within its own error.
            if solution is None or solution.margin < min(-2e-7, 5 * self.margins[i]):
                return False
        return True

    def support(self, support: list[int], keenness: Sequence[float]) -> list[int]:
        """Rows that suffice, none of which can go. Those with the least `keenness` are dropped first."""
        weights = np.r_[0, sum(abs(solution.multipliers) for solution in self.solutions if solution)]
        strict = [row for row in support if self.rows[row].sign == self.rows[0].sign == ">"]
        if self.allow(large := [row for row in support if weights[row] > 1e-4 or row in strict]):
            support = large
        for row in sorted(support, key=lambda row: (keenness[row], weights[row])):
            rest = [other for other in support if other != row]
            if self.rows[row].sign != "=" and row not in strict and self.allow(rest):
                support = rest
        return support


class Elimination:
    def __init__(self, samples: Samples, support: list[int], ring: fmpq_mpoly_ctx, budget: Budget) -> None:
        """The multipliers of the rows in `support` are further generators of the parameters' ring."""
        self.samples, self.support, self.ring, self.budget = samples, support, ring, budget
        self.first = ring.nvars()
        self.wide = ring.append_gens(*(f"u{row}" for row in support))
        self.unknowns = self.wide.gens()[self.first :]

    def identities(self) -> Iterator[Identity]:
        if len(self.support) > _MAX_UNKNOWNS:
            return
        multipliers = [ratio(unknown) for unknown in self.unknowns]
        matrix: Matrix = {}
        values = SymVec()
        for row, factor in zip([0, *self.support], [fmpq(1), *(-u for u in multipliers)], strict=True):
            form = self.samples.rows[row].form
            entries: Matrix = defaultdict(fmpq)
            for weight, u, v in form.products:
                for (i, x), (j, y) in product(u.terms.items(), v.terms.items()):
                    entries[min(i, j), max(i, j)] += weight * x * y / (1 + (i != j))
            matrix |= {key: matrix.get(key, 0) + _moved(x, self.wide) * factor for key, x in entries.items()}
            values += SymVec({i: _moved(x, self.wide) for i, x in form.values.terms.items()}) * factor
        matrix = {key: x for key, x in matrix.items() if x}
        yield from self._solved(multipliers, matrix, list(values.terms.values()))

    def _degree(self, polynomial: fmpq_mpoly) -> int:
        """In the unknowns."""
        if max(polynomial.degrees()[self.first :], default=0) <= 0:
            return 0
        return max(sum(powers[self.first :]) for powers in polynomial.monoms())

    def _is_open(self, number: Number) -> bool:
        return isinstance(number, Quotient) and max(number.numerator.degrees()[self.first :], default=0) > 0

    def _given(self, equation: fmpq_mpoly, numbers: Sequence[Number]) -> list[Number]:
        """The numbers, which are linear in the unknowns, once the equation has removed one of those."""
        present = (x for x in range(self.first, self.wide.nvars()) if equation.degrees()[x] > 0)
        slopes = {x: equation.derivative(x) for x in present}
        x = min(slopes, key=lambda x: len(slopes[x]))
        step = ratio(equation, slopes[x])
        return [
            n - ratio(n.numerator.derivative(x), n.denominator) * step if isinstance(n, Quotient) else n
            for n in numbers
        ]

    def _solved(self, multipliers: list[Number], matrix: Matrix, zeros: list[Number]) -> Iterator[Identity]:
        while zeros := [zero for zero in zeros if zero] or _beside_zeros(matrix):
            self.budget.tick()
            if not self._is_open(zeros[0]) or self._degree(equation := zeros[0].numerator) > 1:
                return
            multipliers, zeros = self._given(equation, multipliers), self._given(equation, zeros)
            entries = zip(matrix, self._given(equation, list(matrix.values())), strict=True)
            matrix = {key: x for key, x in entries if x}
        if not any(map(self._is_open, multipliers)):
            found = {i - 1: _moved(x, self.ring) for i, x in zip(self.support, multipliers, strict=True) if x}
            yield Identity(found, _squares({key: _moved(x, self.ring) for key, x in matrix.items()}))
            return
        tried = set()
        for guess in self._guesses(multipliers, matrix):
            if str(guess) not in tried:
                tried.add(str(guess))
                if self._allowed(self._given(guess, multipliers)):
                    yield from self._solved(multipliers, matrix, [ratio(guess)])

    def _guesses(self, multipliers: list[Number], matrix: Matrix) -> Iterator[fmpq_mpoly]:
        """That an entry of the matrix or of a Schur complement is 0, or as large as it can be."""
        complements = {frozenset[int](): matrix}
        while complements:
            found = [(3, f) for x in multipliers for f in self._factors(x, 1)] * (frozenset() in complements)
            for (i, j), x in (entry for part in complements.values() for entry in part.items()):
                self.budget.tick()
                found += [(i == j, f) for f in self._factors(x, 1)]
                for f in self._factors(x, 2) if i == j else []:
                    slopes = (ratio(f.derivative(u)) for u in range(self.first, self.wide.nvars()))
                    found += [(2, g) for slope in slopes for g in self._factors(slope, 1)]
            yield from (guess for _, guess in sorted(found, key=lambda pair: (pair[0], len(pair[1]))))
            deeper = {done | {i}: (part, i) for done, part in complements.items() for i, j in part if i == j}
            chosen = list(deeper.items())[:_MAX_COMPLEMENTS]
            complements = {done: _complement(*source) for done, source in chosen}

    def _factors(self, number: Number, degree: int) -> list[fmpq_mpoly]:
        parts = number.numerator.factor()[1] if self._is_open(number) else []
        return [factor for factor, _ in parts if self._degree(factor) == degree]

    def _allowed(self, multipliers: list[Number]) -> bool:
        gaps = (x - ratio(unknown) for x, unknown in zip(multipliers, self.unknowns, strict=True))
        places = range(self.first, self.wide.nvars())
        rows = [[-gap.numerator, *map(gap.numerator.derivative, places)] for gap in gaps if gap]
        points = [[*point, *[fmpq(0)] * len(places)] for point in self.samples.points]
        equations = [[[float(p(*point)) for p in row] for row in rows] for point in points]
        return self.samples.allow(self.support, equations)


def _moved(number: Number, ring: fmpq_mpoly_ctx) -> Number:
    if not isinstance(number, Quotient):
        return number
    return Quotient(number.numerator.project_to_context(ring), number.denominator.project_to_context(ring))


def _beside_zeros(matrix: Matrix) -> list[Number]:
    """The entries beside a zero on the diagonal, which are 0 too in a semidefinite matrix."""
    return [x for (i, j), x in matrix.items() if not {(i, i), (j, j)} <= matrix.keys()]


def _row(matrix: Matrix, pivot: int) -> dict[int, Number]:
    return {i + j - pivot: x for (i, j), x in matrix.items() if pivot in (i, j) and i != j}


def _complement(matrix: Matrix, pivot: int) -> Matrix:
    row, rest = _row(matrix, pivot), {key: x for key, x in matrix.items() if pivot not in key}
    scaled = {i: x / matrix[pivot, pivot] for i, x in row.items()}
    for i, j in combinations_with_replacement(sorted(row), 2):
        rest[i, j] = rest.get((i, j), 0) - scaled[i] * row[j]
    return {key: x for key, x in rest.items() if x}


def _squares(matrix: Matrix) -> list[tuple[Number, SymVec]]:
    """The quadratic form as weighted squares, as far as it is one. The shortest square is taken first."""
    squares = []
    while options := {i: _square(matrix, i) for i, j in matrix if i == j}:
        sizes = {i: sum(map(length, [weight, *v.terms.values()])) for i, (weight, v) in options.items()}
        pivot = min(options, key=sizes.__getitem__)
        squares.append(options[pivot])
        matrix = _complement(matrix, pivot)
    return squares


def _square(matrix: Matrix, pivot: int) -> tuple[Number, SymVec]:
    """The square that takes up a row of the matrix. Its vector has no denominators, which could be poles."""
    weight = matrix[pivot, pivot]
    vector = SymVec({pivot: fmpq(1)} | {i: x / weight for i, x in _row(matrix, pivot).items()})
    for i in vector.terms:
        if isinstance(x := vector.terms[i], Quotient):
            weight, vector = weight / ratio(x.denominator) ** 2, vector * ratio(x.denominator)
    return weight, vector
