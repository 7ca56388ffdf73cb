"""The search for a counterexample at one point of the parameters.

A worst case meets its constraints with equality, so rounding would spoil it. Instead the least slack of all the
constraints, and of the violation, is made as large as it can be: over Gram matrices, and then in few dimensions.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product

import numpy as np
from flint import fmpq

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.building import MAX_VECTORS, build
from sgdbounds_verify.inequalities.functions.exact import Assignment
from sgdbounds_verify.inequalities.functions.forms import ONE, Constraint, Gram, Length, inner, square, used
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.programmes import Solution, Tableau, reach
from sgdbounds_verify.inequalities.functions.rounding import WorstCase, solutions

MAX_DRAWS = 4
_MAX_CLIMBED = 500  # coordinates
_LAWS = ((fmpq(1, 2), fmpq(1, 2)), (fmpq(1, 10), fmpq(9, 10)))
_GRIDS = (1, 2, 4, 10, 20, 100, 10**3, 10**4, 10**6, 10**8, 10**10, 10**13)


def at(
    outline: Outline, point: Parameters, budget: Budget, goal: Constraint | None, worst: WorstCase | None
) -> Iterator[tuple[Assignment, Constraint]]:
    """Exactly checked counterexamples to the goal, or else to the claim. A worst case says where to look."""
    if outline.draws > MAX_DRAWS or (outline.draws and not goal and _seems_true(outline, point, budget)):
        return
    for law in _LAWS if outline.draws else [(fmpq(1),)]:
        if (model := build(outline, point, law)) is None:
            return
        for target in [goal] if goal else model.goals:
            hunt = _Hunt(model, target, outline.dimension(model.parameters) or MAX_VECTORS, budget)
            yield from ((found, target) for found in hunt.candidates(worst) if found.breaks(target))


def _seems_true(outline: Outline, point: Parameters, budget: Budget) -> bool:
    """What holds in L^2 holds for every law, and is quicker to try."""
    if (model := build(outline, point)) is None or any(goal.sign == ">" for goal in model.goals):
        return False
    tables = (Tableau(model.rows(goal), model.parameters.coordinates({})) for goal in model.goals)
    return all((solution := x.programme().solve(budget)) and solution.margin > -1e-8 for x in tables)


class _Hunt:
    """Row 0 is empty, row 1 is the violation, and row 2 says that the number 1 is positive."""

    def __init__(self, model: Model, goal: Constraint, most_dimensions: int, budget: Budget) -> None:
        self.model, self.goal, self.budget, self.random = model, goal, budget, np.random.default_rng(0)
        stated = [goal, *model.hypotheses, *model.needs]
        self.is_homogeneous = 0 not in used(row.form for row in stated + model.near)
        roots = [Length.unit(i) for i in model.roots_in(stated)]
        self.rows = [Constraint(Gram(), ">=", ""), goal._replace(form=goal.form * -1)]
        self.rows += [Constraint(inner(ONE, root), ">=", "") for root in (ONE, *roots)]
        self.rows += [Constraint(square(root) - model.product(root, root), "=", "") for root in roots]
        self.rows += model.rows(goal)[1:]
        self.table = Tableau(self.rows, model.parameters.coordinates({}))
        self.scalar = np.array([not i or i in model.roots for i in self.table.basis])
        self.most_dimensions = min(most_dimensions, max(1, int(np.count_nonzero(~self.scalar))))

    def candidates(self, worst: WorstCase | None) -> Iterator[Assignment]:
        """With many steps, the programme is first tried without the constraints between distant points."""
        yield Assignment(self.model, 1, {}, {})
        total, table = len(self.rows), self.table
        near = total - len(self.model.distant) * self.model.is_large
        for count in sorted({near, total if self.model.fits(self.rows) and not worst else near}):
            self.programme = programme = table.programme(count)
            self.scales = np.pad(programme.scales, (0, total - count), "edge")
            self.equal = table.equations.copy()
            self.equal[:count] |= ~programme.matrices.any(axis=(1, 2)) & ~programme.values.any(axis=1)
            if worst and len(worst.solution.values) == len(table.value_indices):
                placed = np.equal.outer(table.basis, worst.programme.basis) * worst.programme.lengths
                placed /= programme.lengths[:, None]
                yield from self._around(placed @ worst.solution.gram @ placed.T, worst.solution.values, 0)
            if (found := self._roomiest()) is None:
                return
            slack = 0 if self.model.is_large else found.values[-1]
            yield from self._around(found.gram, found.values[:-1], slack)

    def _roomiest(self) -> Solution | None:
        """The Gram matrix with the most slack, which is its last value. More rows may become equations."""
        equal = self.equal[: len(self.programme.values)]
        for _ in range(3):
            values = np.c_[self.programme.values, np.append(-1.0, -1.0 * ~equal[1:])]
            solution = replace(self.programme, values=values, equations=equal).solve(self.budget, floor=1e-13)
            if solution is None or solution.values[-1] > 2 * solution.error:
                return solution
            # There is no slack, so the constraints that show this can only hold with equality.
            tight = np.append(False, solution.multipliers > 1e-4)
            if tight[2] or (tight[1] and self.goal.sign != ">") or solution.values[-1] < -1e-7:
                break
            equal |= tight
        return None

    def _around(self, gram: np.ndarray, values: np.ndarray, slack: float) -> Iterator[Assignment]:
        """Rounded points near this one, in the programme's units. The more slack, the simpler they can be."""
        gram[0, 0] = gram[0, 0] or 1
        aims, values = dict.fromkeys(slack * share for share in (0.9, 0.2, 0.02)), values / gram.trace()
        for start in self._starts(gram / gram.trace()):
            found = next(filter(None, (self._climbed(start, values, aim) for aim in aims)), None)
            for rounded in self._rounded(*found) if found else []:
                yield rounded
                yield from self._restored(rounded)

    def _starts(self, gram: np.ndarray) -> Iterator[np.ndarray]:
        """Coordinates with nearly these inner products, in ever more dimensions. Numbers take one axis."""
        sizes, axes = np.linalg.eigh(gram * ~self.scalar * ~self.scalar[:, None])
        full = (axes * np.sqrt(np.maximum(sizes, 0)))[:, ::-1] * ~self.scalar[:, None]
        for dimension in dict.fromkeys(min(d, self.most_dimensions) for d in (1, 2, 3, 5, MAX_VECTORS)):
            if self.model.is_large and sizes[-dimension:].sum() < 0.9 * sizes.sum():
                continue
            shadows = self.random.normal(size=(0 if self.model.is_large else 2, len(full), dimension))
            for start in (full[:, :dimension].copy(), *(full @ shadows / dimension**0.5)):
                start[self.scalar, 0] = np.sqrt(abs(np.diag(gram)[self.scalar]))
                yield start

    def _climbed(self, start: np.ndarray, values: np.ndarray, aim: float) -> tuple[np.ndarray, ...]:
        """Coordinates and values with this much slack, in the statement's units, by interior-point steps."""
        equal, cut, z = self.equal[1:], start.size, np.append(start, values)
        units = np.append(self.programme.lengths.repeat(start.shape[1]), np.ones(len(values)))
        # A number has one axis, and a row is of degree two in the coordinates.
        degrees = np.append(2 * (~self.scalar[:, None] | (np.arange(start.shape[1]) == 0)), units[cut:])
        factors = units / self.scales[1:, None]
        for iteration in range(30):
            self.budget.tick()
            point = (z * units)[:cut].reshape(start.shape)
            slopes = np.hstack([self.table.times(point), self.table.values])[1:] * factors
            rows, slopes = slopes @ z - aim * ~equal, slopes * degrees
            room, missed = rows[~equal].min() + aim, abs(rows[equal]).max(initial=0)
            if room > max(aim / 10, 10 * missed):
                return point, z[cut:]
            if cut > _MAX_CLIMBED:
                break
            if not iteration:
                slack = np.maximum(rows, 0) + (lacking := max(missed, aim - room))
                weights = lacking / slack
            centre, stiffness = 0.2 * (slack @ weights) / len(rows), weights / slack
            stiffness[equal] = 1e4 * stiffness.max()
            # Every row is homogeneous, so the size is held fixed: 0 would meet them all.
            along, weighted = np.append(z[:cut], 0 * values), slopes * np.sqrt(stiffness)[:, None]
            system = weighted.T @ weighted + stiffness.max() * np.outer(along, along) + np.eye(len(z))
            step = np.linalg.solve(system, ((centre / slack + weights) * ~equal - stiffness * rows) @ slopes)
            d_slack = (rows + slopes @ step - slack) * ~equal
            d_weights = (centre - weights * d_slack) / slack - weights
            if not (forth := reach(d_slack / slack)) > 0.02:
                break
            z, slack = z + forth * step, slack + forth * d_slack
            weights += reach(d_weights / weights) * d_weights
        return ()

    def _rounded(self, coordinates: np.ndarray, values: np.ndarray) -> Iterator[Assignment]:
        """Ever finer roundings, of those that meet the inequalities in floats."""
        table, scale = self.table, abs(coordinates[1:] if self.is_homogeneous else coordinates[0])
        scale = scale.max(initial=1e-100)
        for grid, finer in product(_GRIDS, (1, 4, 100)):
            self.budget.tick()
            points, heights = np.round(coordinates / scale * grid), np.round(values / scale**2 * grid * finer)
            points[0, 0] = grid
            if finer == 1:
                products = table.times(points) @ points.ravel()
            rows = (products + table.values @ heights * grid / finer) * (scale / grid) ** 2 / self.scales
            if rows[~self.equal].min() > -1e-15:
                placed = zip(table.basis, points, self.scalar, strict=True)
                vectors = {i: [fmpq(int(x), grid) for x in row] for i, row, scalar in placed if not scalar}
                exact = zip(table.value_indices, (fmpq(int(x), grid * finer) for x in heights), strict=True)
                yield Assignment(self.model, points.shape[1], vectors, dict(exact))

    def _restored(self, start: Assignment) -> Iterator[Assignment]:
        """Meet the equations exactly, by moving function values and vectors in which they are jointly linear."""
        forms = (row.form for row in compress(self.rows, self.equal))
        missed = [(form, value) for form in forms if isinstance(value := start.value(form), fmpq)]
        if not any(value for _, value in missed):
            return
        coupled = self.programme.matrices[self.equal[: len(self.programme.values)]].any(axis=0)
        moving = list[int]()
        for place in self.random.permutation(np.flatnonzero(~self.scalar)):
            moving += [place] * (not coupled[place, [place, *moving]].any())
        unknowns = [(self.table.basis[place], axis) for place in moving for axis in range(start.dimension)]
        unknowns += [(i, -1) for i in start.values]

        def moved(by: dict[tuple[int, int], fmpq]) -> Assignment:
            vectors = {i: [x + by.get((i, a), 0) for a, x in enumerate(v)] for i, v in start.vectors.items()}
            values = {i: x + by.get((i, -1), 0) for i, x in start.values.items()}
            return Assignment(self.model, start.dimension, vectors, values)

        slopes = {x: [moved({x: fmpq(1)}).value(form) - value for form, value in missed] for x in unknowns}
        if not all(isinstance(x, fmpq) for column in slopes.values() for x in column):
            return
        unknowns.sort(key=lambda unknown: -max(map(abs, slopes[unknown])))
        columns = [dict(enumerate(x)) for x in (*map(slopes.__getitem__, unknowns), (-x for _, x in missed))]
        for changes in solutions(columns, [[fmpq(0)] * len(unknowns)]):
            yield moved(dict(zip(unknowns, changes, strict=True)))
