"""The search for a counterexample at one point of the parameters.

A worst case meets its constraints with equality, so rounding would spoil it. Instead the least slack of all the
constraints, and of the violation, is made as large as it can be: over Gram matrices, and then in few dimensions.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from flint import fmpq

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.building import MAX_VECTORS, build
from sgdbounds_verify.inequalities.functions.exact import Assignment
from sgdbounds_verify.inequalities.functions.forms import ONE, Constraint, Gram, Length, inner, square, used
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.outline import Outline
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.programmes import Programme, Solution, Tableau
from sgdbounds_verify.inequalities.functions.rounding import WorstCase, solutions

MAX_DRAWS = 4
_MAX_CLIMBED = 500  # coordinates
_LAWS = ((fmpq(1, 2), fmpq(1, 2)), (fmpq(1, 10), fmpq(9, 10)))
_GRIDS = (1, 2, 4, 10, 20, 100, 10**3, 10**4, 10**6, 10**8, 10**10, 10**13)


def at(
    outline: Outline,
    point: Parameters,
    budget: Budget,
    goal: Constraint | None = None,
    worst: WorstCase | None = None,
) -> Iterator[tuple[Assignment, Constraint]]:
    """Counterexamples to this goal, or else to those of the claim. The exact checker has accepted them.

    With a worst case, they are only sought near it.
    """
    if outline.draws > MAX_DRAWS or (outline.draws and not goal and _seems_true(build(outline, point))):
        return
    for law in _LAWS if outline.draws else [(fmpq(1),)]:
        if (model := build(outline, point, law)) is None:
            return
        for target in [goal] if goal else model.goals:
            hunt = _Hunt(model, target, outline.dimension(model.parameters) or MAX_VECTORS, budget)
            yield from ((found, target) for found in hunt.candidates(worst) if found.breaks(target))


def _seems_true(model: Model | None) -> bool:
    """What holds in L^2 holds for every law, and is quicker to try."""
    if model is None or any(goal.sign == ">" for goal in model.goals):
        return False
    tables = (Tableau(model.rows(goal), model.parameters.coordinates({})) for goal in model.goals)
    return all((solution := x.programme().solve()) and solution.margin > -1e-8 for x in tables)


class _Hunt:
    """Row 0 is empty, row 1 is the violation, and row 2 says that the number 1 is positive."""

    def __init__(self, model: Model, goal: Constraint, most_dimensions: int, budget: Budget) -> None:
        self.model, self.goal, self.budget, self.random = model, goal, budget, np.random.default_rng(0)
        rows = model.rows(goal)
        self.is_homogeneous = 0 not in used(row.form for row in rows)
        roots = [Length.unit(i) for i in model.roots_in(rows)]
        self.rows = [Constraint(Gram(), ">=", ""), goal._replace(form=goal.form * -1)]
        self.rows += [Constraint(inner(ONE, root), ">=", "") for root in (ONE, *roots)]
        self.rows += [Constraint(square(root) - model.product(root, root), "=", "") for root in roots]
        self.rows += rows[1:]
        self.table = Tableau(self.rows, model.parameters.coordinates({}))
        self.scalar = np.array([not i or i in model.roots for i in self.table.basis])
        self.most_dimensions = min(most_dimensions, max(1, int(np.count_nonzero(~self.scalar))))
        self.equal, self.scales = self.table.equations.copy(), np.ones(len(self.rows))

    def candidates(self, worst: WorstCase | None) -> Iterator[Assignment]:
        """With many steps, the programme is first tried without the constraints between distant points."""
        yield Assignment(self.model, 1, {}, {})
        near = len(self.rows) - len(self.model.distant) * self.model.is_large
        self.table.balance(near)
        for count in dict.fromkeys(
            (near, len(self.rows) if self.model.fits(self.rows) and not worst else near)
        ):
            programme = self.table.programme(count)
            empty = ~programme.matrices.any(axis=(1, 2)) & ~programme.values.any(axis=1)
            self.equal[1:count] |= empty[1:]
            self.scales[:count] = programme.scales
            if worst:
                yield from self._around(self._placed(worst), programme, empty)
            if (solution := self._roomiest(programme)) is None:
                return
            yield from self._around(solution, programme, empty)

    def _around(self, solution: Solution, programme: Programme, empty: np.ndarray) -> Iterator[Assignment]:
        equal = self.equal[: len(empty)]
        equations, coupled = (
            [self.rows[r].form for r in np.flatnonzero(equal & ~empty)],
            programme.matrices[equal].any(axis=0),
        )
        aims = [0.0] if self.model.is_large else solution.values[-1] * np.array([0.9, 0.2, 0.02])
        for start in self._starts(solution.gram):
            found = next(
                filter(None, (self._climbed(start, solution.values[:-1], aim) for aim in aims)), None
            )
            for rounded in self._rounded(*found, screened=not equations) if found else []:
                yield rounded
                yield from self._restored(rounded, equations, coupled) if equations else []

    def _placed(self, worst: WorstCase) -> Solution:
        """The worst case in this hunt's basis and units, with no slack."""
        placed = np.equal.outer(self.table.basis, worst.basis) / self.table.lengths[:, None]
        gram = placed @ worst.gram @ placed.T
        gram[0, 0] = gram[0, 0] or 1
        values = (
            np.equal.outer(self.table.value_indices, worst.value_indices) @ worst.values / self.table.sizes
        )
        return Solution(0, np.empty(0), gram / gram.trace(), np.append(values, 0) / gram.trace())

    def _roomiest(self, programme: Programme) -> Solution | None:
        """The Gram matrix with the most slack, which is its last value. More rows may become equations."""
        count, size = programme.matrices.shape[:2]
        if self.model.is_large:
            slackened = _with_slack(programme, self.equal[:count], bounded=False)
            path = slackened.path(np.eye(size), np.zeros(slackened.values.shape[1]), self.budget)
            step = next((step for step in path if abs(step.margin) > 2 * step.error), None)
            return step if step and step.margin < 0 else None
        for _ in range(3):
            solution = _with_slack(programme, self.equal, bounded=True).solve(1e-11)
            if solution is None or solution.values[-1] > 1e-10:
                return solution
            # There is no slack, so the constraints that show this can only hold with equality.
            tight = np.r_[False, solution.multipliers[: count - 1] > 1e-4]
            if tight[2] or (tight[1] and self.goal.sign != ">") or solution.values[-1] < -1e-7:
                break
            self.equal |= tight
        return None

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

    def _climbed(
        self, point: np.ndarray, values: np.ndarray, aim: float
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Coordinates and values nearby with this much slack, if primal-dual interior-point steps find them."""
        equal, scales, heights = self.equal[1:], self.scales[1:], self.table.values[1:]
        free = np.append(~self.scalar[:, None] | (np.arange(point.shape[1]) == 0), np.ones(len(values)))
        slack = weights = np.empty(0)
        for _ in range(30):
            self.budget.tick()
            halves = self.table.times(point)[1:].reshape(-1, point.size)
            rows = (halves @ point.ravel() + heights @ values) / scales - aim * ~equal
            room, missed = rows[~equal].min() + aim, abs(rows[equal]).max(initial=0)
            if room > max(aim / 10, 10 * missed):
                return point, values
            if point.size > _MAX_CLIMBED:
                break
            if not len(slack):
                slack = np.maximum(rows, 0) + (lacking := max(missed, aim - room))
                weights = lacking / slack
            slopes, centre = (
                np.hstack([2 * halves, heights]) * free / scales[:, None],
                0.2 * (slack @ weights) / len(rows),
            )
            stiffness = np.where(equal, 1e4 * (weights / slack).max(), weights / slack)
            # Every row is homogeneous, so the size is held fixed: 0 would meet them all.
            along, weighted = np.append(point, 0 * values), slopes * np.sqrt(stiffness)[:, None]
            system = weighted.T @ weighted + stiffness.max() * np.outer(along, along) + np.eye(len(free))
            step = np.linalg.solve(system, ((centre / slack + weights) * ~equal - stiffness * rows) @ slopes)
            d_slack = (rows + slopes @ step - slack) * ~equal
            d_weights = (centre - weights * d_slack) / slack - weights
            forth, back = (0.95 / max(-x.min(), 0.95) for x in (d_slack / slack, d_weights / weights))
            if not forth > 0.02:
                break
            slack, weights = slack + forth * d_slack, weights + back * d_weights
            point, values = (
                point + forth * step[: point.size].reshape(point.shape),
                values + forth * step[point.size :],
            )
        return None

    def _rounded(self, coordinates: np.ndarray, values: np.ndarray, screened: bool) -> Iterator[Assignment]:
        """Ever finer roundings, in the statement's units. If `screened`, only those that floats accept."""
        table, lengths = self.table, self.table.lengths[:, None]
        coordinates, values = coordinates * lengths, values * table.sizes
        scale = abs(coordinates[1:] if self.is_homogeneous else coordinates[0]).max(initial=1e-100)
        for grid, finer in product(_GRIDS, (1, 4, 100)):
            self.budget.tick()
            points, heights = np.round(coordinates / scale * grid), np.round(values / scale**2 * grid * finer)
            points[0, 0] = grid
            if finer == 1:
                moved = points * scale / grid / lengths
                products = table.times(moved).reshape(-1, moved.size) @ moved.ravel()
            rows = products + table.values @ (heights * scale**2 / grid / finer / table.sizes)
            if not screened or (rows / self.scales).min() > -1e-15:
                placed = zip(table.basis, points, self.scalar, strict=True)
                vectors = {i: [fmpq(int(x), grid) for x in row] for i, row, scalar in placed if not scalar}
                exact = zip(table.value_indices, (fmpq(int(x), grid * finer) for x in heights), strict=True)
                yield Assignment(self.model, points.shape[1], vectors, dict(exact))

    def _restored(
        self, start: Assignment, equations: list[Gram], coupled: np.ndarray
    ) -> Iterator[Assignment]:
        """Meet the equations exactly, by moving function values and vectors in which they are jointly linear."""
        basis, moving = self.table.basis, list[int]()
        for place in self.random.permutation(np.flatnonzero(~self.scalar)):
            moving += [place] * (not coupled[place, [place, *moving]].any())
        unknowns = [(basis[place], axis) for place in moving for axis in range(start.dimension)]
        unknowns += [(i, -1) for i in start.values]

        def moved(by: dict[tuple[int, int], fmpq]) -> Assignment:
            vectors = {i: [x + by.get((i, a), 0) for a, x in enumerate(v)] for i, v in start.vectors.items()}
            values = {i: x + by.get((i, -1), 0) for i, x in start.values.items()}
            return Assignment(self.model, start.dimension, vectors, values)

        missed = [(form, value) for form in equations if isinstance(value := start.value(form), fmpq)]
        slopes = {x: [moved({x: fmpq(1)}).value(form) - value for form, value in missed] for x in unknowns}
        if missed and all(isinstance(x, fmpq) for column in slopes.values() for x in column):
            unknowns.sort(key=lambda unknown: -max(map(abs, slopes[unknown])))
            columns = [
                dict(enumerate(x)) for x in (*map(slopes.__getitem__, unknowns), (-x for _, x in missed))
            ]
            for changes in solutions(columns, [[fmpq(0)] * len(unknowns)]):
                yield moved(dict(zip(unknowns, changes, strict=True)))


def _with_slack(programme: Programme, equations: np.ndarray, *, bounded: bool) -> Programme:
    """One more value, to be made large: the least slack of the inequalities. `bounded` limits the others."""
    values = np.c_[programme.values, -1.0 * ~equations]
    limits = np.eye(values.shape[1])[: -1 if bounded else 0] / 100
    traces = np.tile(np.eye(len(programme.basis)), (2 * len(limits), 1, 1))
    matrices, values = np.concatenate([programme.matrices, traces]), np.vstack([values, limits, -limits])
    equations = np.r_[equations, np.zeros(len(traces), bool)]
    return replace(programme, matrices=matrices, values=values, equations=equations)
