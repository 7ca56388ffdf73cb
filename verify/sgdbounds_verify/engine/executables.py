"""The two ways to run the dynamics: compiled, or in NumPy around a user's Python function."""

import math
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, repeat

import numpy as np

from sgdbounds_verify.engine import oracle
from sgdbounds_verify.engine.compiler import checking
from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, Routine
from sgdbounds_verify.engine.compiler.tiles import Tiles
from sgdbounds_verify.engine.compiler.values import ACROSS_FROM, ACROSS_WIDTH, Layout
from sgdbounds_verify.engine.dynamics import Dynamics
from sgdbounds_verify.problems.noise import MiniBatch, Variates
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.function import FunctionObjective

NARROW, USUAL, WIDE = 4, 8, 32
_DRAWN_AT_ONCE = 2**15
_FOLLOWED_AT_ONCE = 2**17
_CACHED_NUMBERS = 2**16


def has_matrix(objective: Objective) -> bool:
    """With a matrix the lanes hold trials in any dimension, so that it is read once for many of them."""
    return isinstance(objective, FormulaObjective) and bool(objective.matrices)


def layout_for(dimension: int, width: int = USUAL, *, matrix: bool = False) -> Layout:
    across = dimension >= ACROSS_FROM and not matrix
    return Layout(dimension, ACROSS_WIDTH if across else width, across)


class Executable:
    """Dynamics made ready to run: their kernel or, around a Python function, one for the random numbers alone.

    `width`, the trials in a tile, changes only the speed. Where a tile has few, an `observer` kernel takes the
    measures on data, so that each pass over the rows serves many trials. It may follow their recorded paths.
    """

    def __init__(self, dynamics: Dynamics, width: int = USUAL) -> None:
        problem, objective, n = dynamics.problem, dynamics.problem.objective, dynamics.problem.dimension
        self.dynamics, self.layout = dynamics, layout_for(n, width, matrix=has_matrix(objective))
        self.compiled = not isinstance(objective, FunctionObjective)
        self.observer: Kernel | None = None
        variates = dynamics.noise.variates(n)
        if not self.compiled:
            self.kernel = _variates_kernel(variates, self.layout)
            return
        # Points in general position, since at a kink or a face a rounding error can change the whole step.
        start, offsets = problem.start[:, None], np.random.default_rng(0).normal(size=(n, checking.EXAMPLES))
        state = dynamics.initial((start + problem.set.project(start + offsets)) / 2)
        routine = Routine(state, dynamics.step, dynamics.observe, variates, given=len(dynamics.inputs))
        if isinstance(objective, DataObjective):
            deck = len(objective.rows) if dynamics.method.shuffled else 0
            routine = replace(routine, table=oracle.table(objective), deck=deck)
            follows = self.layout.across and isinstance(dynamics.noise, MiniBatch) and dynamics.can_follow()
            few = self.layout.trials < (2 * USUAL if objective.rows.size > _CACHED_NUMBERS else USUAL)
            if follows or (few and len(dynamics.over_steps) < len(dynamics.recorders)):
                observing = replace(routine, step=dynamics.follow if follows else None, variates=None, deck=0)
                self.observer = Kernel(observing, Layout(n, width if follows else 2 * USUAL, across=False))
                routine = replace(routine, step=partial(dynamics.step, followed=follows), observe=None)
        self.kernel = Kernel(routine, self.layout)

    def start(self, state: Arrays, trials: int, seed: int, first_trial: int) -> "Trials":
        """Each array of the state is for all the trials at once, or has an entry for each."""
        tiles = checking.start(self.kernel, state if self.compiled else {}, trials, seed, first_trial)
        if self.observer is not None:
            return ObservedTrials(self, tiles, checking.start(self.observer, state, trials), trials)
        return tiles if self.compiled else NumPyTrials(self.dynamics, state, trials, tiles)


@lru_cache
def _variates_kernel(variates: Variates | None, layout: Layout) -> Kernel:
    return Kernel(Routine({}, lambda state, given, draw: ({}, {"variates": draw()}), None, variates), layout)


class ObservedTrials:
    """Trials that one kernel moves and the observer measures. What is read is as of the last observation."""

    def __init__(self, executable: Executable, moving: Tiles, observing: Tiles, trials: int) -> None:
        self._moving, self._observing, kernel = moving, observing, executable.kernel
        following = executable.dynamics.over_steps if kernel.recorded else []
        self._copied = set(kernel.routine.state).difference(*(each.start(np.empty(0)) for each in following))
        self._at_once = -(-_FOLLOWED_AT_ONCE // (kernel.layout.dimension * trials if following else 1))

    def __getitem__(self, name: str) -> np.ndarray:
        return self._observing[name]

    def advance(self, given: np.ndarray, script: None = None, *, observe: bool = False) -> Arrays:
        for first in range(0, len(given), self._at_once):
            part, last = given[first : first + self._at_once], observe and first + self._at_once >= len(given)
            path = self._moving.advance(part).get("x")
            for name in self._copied if last else ():
                self._observing[name] = self._moving[name]
            if last or path is not None:
                self._observing.advance(part, path, observe=last)
        return {}


class NumPyTrials:
    """Trials in NumPy, with the methods of `Tiles` and the same random numbers."""

    def __init__(self, dynamics: Dynamics, state: Arrays, trials: int, source: Tiles) -> None:
        self._dynamics, self._shape = dynamics, (dynamics.problem.dimension, trials)
        self._state = {name: array + np.zeros(self._shape[-array.ndim :]) for name, array in state.items()}
        steps = np.empty((max(1, min(256, _DRAWN_AT_ONCE // math.prod(self._shape))), 0))
        drawn = chain.from_iterable(source.advance(steps)["variates"] for _ in repeat(None))
        self._drawn = repeat(None) if dynamics.noise.variates(self._shape[0]) is None else drawn

    def __getitem__(self, name: str) -> np.ndarray:
        return self._state[name].copy()

    def _store(self, changes: Arrays) -> None:
        for name, change in changes.items():
            shape = self._state[name].shape
            self._state[name] = change if getattr(change, "shape", ()) == shape else change + np.zeros(shape)

    @np.errstate(all="ignore")
    def advance(
        self, given: np.ndarray, script: np.ndarray | None = None, *, observe: bool = False
    ) -> Arrays:
        dynamics = self._dynamics
        records = {name: np.empty((len(given), *self._shape)) for name in dynamics.records}
        for index, numbers in enumerate(given):
            drawn = self._drawn if script is None else repeat(script[index])
            changes, seen = dynamics.step(self._state, list(numbers), drawn.__next__)
            self._store(changes)
            for name, array in seen.items():
                records[name][index] = array
        if observe:
            self._store(dynamics.observe(self._state, list(given[-1]), None)[0])
        return records


Trials = Tiles | ObservedTrials | NumPyTrials
