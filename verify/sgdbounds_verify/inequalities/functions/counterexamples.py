"""The search for a counterexample at one point of the parameters.

A worst case meets its constraints with equality, so rounding would spoil it. Instead the least slack of all the
constraints, and of the violation, is made as large as it can be: over Gram matrices, and then in few dimensions.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from flint import fmpq

from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.functions.exact import Assignment
from sgdbounds_verify.inequalities.functions.forms import ONE, Constraint, Form, Length, inner, square, used
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.programmes import Programme, Solution, Table
from sgdbounds_verify.inequalities.functions.rounding import solution_of

_GRIDS = (1, 2, 4, 10, 20, 100, 10**3, 10**4, 10**6, 10**8, 10**10, 10**13)


class Hunt:
    """`room` is the greatest dimension that the statement allows."""

    def __init__(self, model: Model, goal: Constraint, room: int, budget: Budget) -> None:
        self.model, self.goal, self.room, self.budget = model, goal, room, budget
        self.random, constraints = np.random.default_rng(0), model.constraints(goal)
        roots = [Length.unit(i) for i in model.roots_in([goal, *constraints])]
        self.has_scale = 0 in used(
            c.form for c in (goal, *constraints)
        )  # Otherwise any multiple would serve.
        helpers = [Constraint(inner(ONE, root), ">=", "") for root in (ONE, *roots)]
        helpers += [Constraint(square(root) - model.product(root, root), "=", "") for root in roots]
        self.rows = [Constraint(Form(), ">=", ""), goal._replace(form=goal.form * -1), *helpers, *constraints]
        self.table = Table(self.rows, model.parameters.coordinates({}))
        self.scalar = np.array([not i or i in model.roots for i in self.table.basis])
        self.lengths, self.sizes = np.ones(len(self.scalar)), np.ones(len(self.table.value_indices))

    def counterexample(self) -> Assignment | None:
        if (origin := Assignment(self.model, 1, {}, {})).breaks(self.goal):
            return origin
        return next((found for found in self._candidates() if found.breaks(self.goal)), None)

    def _candidates(self) -> Iterator[Assignment]:
        """With many steps, the programme is first tried without the constraints between distant points."""
        near = len(self.rows) - len(self.model.distant) * self.model.is_large
        if any(x.is_Rational and x and not 0.05 < abs(x) < 20 for x in self.model.parameters.solved.values()):
            self.lengths, self.sizes = (
                np.exp(-logs) for logs in self.table.programme(range(near)).units()[1:]
            )
            self.table.rescale(self.lengths, self.sizes)
        for count in dict.fromkeys((near, len(self.rows) if Programme.fits(self.rows) else near)):
            programme = self.table.programme(range(count))
            matters = programme.matrices.any(axis=(1, 2)) | programme.values.any(axis=1)
            programme = replace(
                programme, equations=programme.equations | (~matters & (np.arange(count) > 0))
            )
            if (roomiest := self._roomiest(programme)) is None:
                return
            programme, solution = roomiest
            equal = np.r_[programme.equations, self.table.equations[count:]]
            scales = np.r_[programme.scales, np.ones(len(self.rows) - count)]
            equations = [self.rows[r].form for r in np.flatnonzero(programme.equations & matters)]
            coupled = programme.matrices[programme.equations].any(axis=0)
            for start in self._starts(solution.gram):
                if found := self._climbed(
                    start, solution.values[:-1], max(solution.values[-1], 1e-9), equal, scales
                ):
                    for assignment in self._rounded(*found, equal, scales):
                        yield from (
                            self._restored(assignment, equations, coupled) if equations else [assignment]
                        )

    def _roomiest(self, programme: Programme) -> tuple[Programme, Solution] | None:
        """The Gram matrix with the most slack, and the programme with any further equations that it needs."""
        if self.model.is_large:
            size, width = len(self.scalar), len(self.sizes) + 1
            for step in _with_slack(programme, bounded=False).path(
                np.eye(size), np.zeros(width), self.budget
            ):
                if abs(step.margin) > 10 * step.error:
                    return (programme, step) if step.margin < 0 else None
            return None
        for _ in range(3):
            solution = _with_slack(programme, bounded=True).solve(1e-11)
            if solution is None or solution.values[-1] > 1e-10:
                return solution and (programme, solution)
            # There is no slack, so the constraints that show this can only hold with equality.
            tight = np.r_[False, solution.multipliers[: len(programme.equations) - 1] > 1e-4]
            if tight[2] or (tight[1] and self.goal.sign != ">") or solution.values[-1] < -1e-7:
                break
            programme = replace(programme, equations=programme.equations | tight)
        return None

    def _starts(self, gram: np.ndarray) -> Iterator[np.ndarray]:
        """Coordinates with nearly these inner products, in ever more dimensions. Numbers take one axis."""
        sizes, axes = np.linalg.eigh(gram * ~self.scalar * ~self.scalar[:, None])
        full = (axes * np.sqrt(np.maximum(sizes, 0)))[:, ::-1]
        most = min(self.room, max(1, np.count_nonzero(~self.scalar)), 12)
        for dimension in dict.fromkeys(min(d, most) for d in (1, 2, 3, 5, most)):
            for attempt in range(1 if self.model.is_large else 3):
                start = (
                    full @ self.random.normal(size=(len(full), dimension)) if attempt else full[:, :dimension]
                )
                start = start * ~self.scalar[:, None] / dimension ** (bool(attempt) / 2)
                start[self.scalar, 0] = np.sqrt(abs(np.diag(gram)[self.scalar]))
                yield start

    def _climbed(
        self, start: np.ndarray, values: np.ndarray, slack: float, equal: np.ndarray, scales: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Coordinates nearby where every row has some slack, by damped Gauss-Newton steps on what is lacking."""
        free = np.r_[(~self.scalar[:, None] | (np.arange(start.shape[1]) == 0)).ravel(), np.ones(len(values))]
        signed = ~equal & (np.arange(len(equal)) > 0)

        def lacking(z: np.ndarray, aim: float) -> np.ndarray:
            rows = self.table.at(z[: start.size].reshape(start.shape), z[start.size :]) / scales
            return np.where(signed, np.minimum(rows - aim, 0), rows)

        z = np.r_[start.ravel(), values]
        for aim in slack * np.array([0.9, 0.2, 0.02]):
            damping, missed = 1e-3, lacking(z, aim)
            for _ in range(25):
                self.budget.tick()
                if missed[signed].min() > -aim / 2 and abs(missed[equal]).max(initial=0) < aim / 100:
                    return z[: start.size].reshape(start.shape), z[start.size :]
                rows = np.flatnonzero(missed)
                slopes = (
                    self.table.slopes(z[: start.size].reshape(start.shape), rows) / scales[rows, None] * free
                )
                size = np.linalg.norm(missed)
                trial = z - np.linalg.solve(
                    slopes.T @ slopes + (damping * size + 1e-13) * np.eye(len(z)), slopes.T @ missed[rows]
                )
                norm = np.linalg.norm(trial[: start.size])
                trial = np.r_[trial[: start.size] / norm, trial[start.size :] / norm**2]
                if (new := np.linalg.norm(after := lacking(trial, aim))) >= size:
                    damping *= 10
                    continue
                z, missed, damping = trial, after, damping / 3
                if new > 0.999 * size:
                    break
        return None

    def _rounded(
        self, coordinates: np.ndarray, values: np.ndarray, equal: np.ndarray, scales: np.ndarray
    ) -> Iterator[Assignment]:
        """Ever finer roundings that floats accept. Basis vector 0 is the number 1."""
        coordinates, values, lengths = (
            coordinates * self.lengths[:, None],
            values * self.sizes,
            self.lengths[:, None],
        )
        scale = abs(coordinates[0, 0]) if self.has_scale else abs(coordinates[1:]).max(initial=0) or 1
        vectors = [(place, i) for place, i in enumerate(self.table.basis) if not self.scalar[place]]
        for grid, fine in (
            (grid, grid * finer) for grid in _GRIDS for finer in (1, 4, 100) if scale > 1e-100
        ):
            self.budget.tick()
            points, heights = np.round(coordinates / scale * grid), np.round(values / scale**2 * fine)
            points[0, 0] = grid
            rows = (
                self.table.at(points / grid * scale / lengths, heights / fine * scale**2 / self.sizes)
                / scales
            )
            if equal[1:].any() or rows.min() > -1e-14:
                yield Assignment(
                    self.model,
                    points.shape[1],
                    {i: [fmpq(int(x), grid) for x in points[place]] for place, i in vectors},
                    {i: fmpq(int(x), fine) for i, x in zip(self.table.value_indices, heights, strict=True)},
                )

    def _restored(
        self, start: Assignment, equations: list[Form], coupled: np.ndarray
    ) -> Iterator[Assignment]:
        """Meet the equations exactly, by moving function values and vectors in which they are jointly linear."""
        yield start
        basis, moving = self.table.basis, list[int]()
        for place in self.random.permutation(len(basis)):
            if basis[place] in start.vectors and not coupled[place, [place, *moving]].any():
                moving.append(place)
        unknowns = [(basis[place], axis) for place in moving for axis in range(start.dimension)]
        unknowns += [(i, -1) for i in start.values]

        def moved(changes: dict[tuple[int, int], fmpq]) -> Assignment:
            vectors = {
                i: [x + changes.get((i, axis), 0) for axis, x in enumerate(row)]
                for i, row in start.vectors.items()
            }
            return Assignment(
                self.model,
                start.dimension,
                vectors,
                {i: x + changes.get((i, -1), 0) for i, x in start.values.items()},
            )

        missed = {
            i: value for i, form in enumerate(equations) if isinstance(value := start.value(form), fmpq)
        }
        trials = {unknown: moved({unknown: fmpq(1)}) for unknown in unknowns}
        slopes = {
            unknown: [trial.value(equations[i]) - missed[i] for i in missed]
            for unknown, trial in trials.items()
        }
        if all(isinstance(x, fmpq) for column in slopes.values() for x in column):
            unknowns.sort(key=lambda unknown: -max(map(abs, slopes[unknown]), default=0))
            table = [[slopes[unknown][row] for unknown in unknowns] for row in range(len(missed))]
            if changes := solution_of(table, [-x for x in missed.values()], len(unknowns)):
                yield moved(dict(zip(unknowns, changes, strict=True)))


def _with_slack(programme: Programme, *, bounded: bool) -> Programme:
    """One more value, to be made large: the least slack of the inequalities. `bounded` limits the others."""
    matrices, values, equations = programme.matrices, programme.values, programme.equations
    values = np.c_[values, -1.0 * ~equations]
    if bounded:
        limits = np.eye(values.shape[1])[:-1] / 100
        matrices = np.concatenate([matrices, np.tile(np.eye(len(programme.basis)), (2 * len(limits), 1, 1))])
        values, equations = np.vstack([values, limits, -limits]), np.r_[equations, [False] * 2 * len(limits)]
    return replace(programme, matrices=matrices, values=values, equations=equations.astype(bool))
