"""The two ways to run the dynamics: compiled, or in NumPy around a user's Python function."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from sgdbounds_verify.engine import oracle
from sgdbounds_verify.engine.compiler import checking, rows
from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, Routine
from sgdbounds_verify.engine.compiler.tiles import Tiles
from sgdbounds_verify.engine.compiler.trace import ACROSS_FROM, ACROSS_WIDTH, Layout
from sgdbounds_verify.engine.dynamics import GIVEN, Dynamics
from sgdbounds_verify.problems.noise import Variates
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.function import FunctionObjective

NARROW, USUAL, WIDE = 4, 8, 32


def layout_for(dimension: int, width: int = USUAL) -> Layout:
    across = dimension >= ACROSS_FROM
    return Layout(dimension, ACROSS_WIDTH if across else width, across)


class Machine:
    """Dynamics made ready to run. `width` changes only the speed."""

    def __init__(self, dynamics: Dynamics, width: int = USUAL) -> None:
        problem, objective = dynamics.problem, dynamics.problem.objective
        self.dynamics, self.layout = dynamics, layout_for(problem.dimension, width)
        self.compiled = not isinstance(objective, FunctionObjective)
        self.valuer: Kernel | None = None
        variates = dynamics.noise.variates(problem.dimension)
        if not self.compiled:
            self.kernel = _variates_kernel(variates, self.layout)
            return
        # Points in general position, since at a kink or a face a rounding error can change the whole step.
        start, offsets = (
            problem.start[:, None],
            np.random.default_rng(0).normal(size=(problem.dimension, checking.EXAMPLES)),
        )
        state = dynamics.initial((start + problem.set.project(start + offsets)) / 2)
        table = None
        if isinstance(objective, DataObjective):
            table = rows.table(objective.rows, objective.responses, self.layout)
        observe = dynamics.observe if dynamics.valued else None
        if observe and table is not None and self.layout.across:
            # With trials in its lanes, a second kernel reads wide data once for many trials, not for each.
            routine = Routine({"x": state["x"], "objective": np.zeros(1)}, _stay, self._value, None, table)
            self.valuer, observe = Kernel(routine, Layout(problem.dimension, 2 * USUAL, across=False)), None
        self.kernel = Kernel(Routine(state, dynamics.step, observe, variates, table, GIVEN), self.layout)

    def _value(self, state: Arrays, given: list[Any], draw: Any) -> tuple[Arrays, Arrays]:
        return {"objective": oracle.value(self.dynamics.problem.objective, state["x"])}, {}

    def load(self) -> None:
        """Compile now what the trials will need."""
        for kernel in filter(None, (self.kernel, self.valuer)):
            checking.load(kernel)

    def objective(self, tiles: "Tiles | Uncompiled") -> np.ndarray:
        """Its value at the reported points of trials that have just been observed."""
        if self.valuer is not None:
            points = self.dynamics.reported(tiles)
            tiles = checking.start(self.valuer, {"x": points}, points.shape[1])
            tiles.advance(np.empty((1, 0)), observe=True)
        return tiles["objective"]

    def start(self, starts: np.ndarray, trials: int, seed: int, first_trial: int) -> "Tiles | Uncompiled":
        """`starts` has one column, or one for each trial."""
        state = self.dynamics.initial(starts)
        if self.compiled:
            return checking.start(self.kernel, state, trials, seed, first_trial)
        return Uncompiled(
            self.dynamics, state, trials, checking.start(self.kernel, {}, trials, seed, first_trial)
        )


def _stay(state: Arrays, given: list[Any], draw: Any) -> tuple[Arrays, Arrays]:
    return {}, {}


@lru_cache
def _variates_kernel(variates: Variates | None, layout: Layout) -> Kernel:
    return Kernel(Routine({}, lambda state, given, draw: ({}, {"variates": draw()}), None, variates), layout)


class Uncompiled:
    """Trials in NumPy, with the methods of `Tiles` and the same random numbers."""

    def __init__(self, dynamics: Dynamics, state: Arrays, trials: int, source: Tiles) -> None:
        self._dynamics, self._source = dynamics, source
        self._shape = (dynamics.problem.dimension, trials)
        self._random = dynamics.noise.variates(self._shape[0]) is not None
        self._state = {name: array + np.zeros(self._shape[-array.ndim :]) for name, array in state.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._state[name].copy()

    def _draw(self, script: np.ndarray | None, step: int) -> Any:
        if self._random:
            return self._source.advance(np.empty((1, 0)))["variates"][0]
        return None if script is None else script[step]

    def advance(
        self, given: np.ndarray, script: np.ndarray | None = None, *, observe: bool = False
    ) -> Arrays:
        dynamics = self._dynamics
        records = {name: np.empty((len(given), *self._shape)) for name in dynamics.watch.records}
        with np.errstate(all="ignore"):
            for index, numbers in enumerate(given):
                changes, seen = dynamics.step(self._state, list(numbers), partial(self._draw, script, index))
                self._state |= changes
                for name, array in seen.items():
                    records[name][index] = array
            if observe and dynamics.valued:
                self._state |= dynamics.observe(self._state, [], None)[0]
        return records
