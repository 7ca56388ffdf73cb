"""The two ways to run the dynamics: compiled, or in NumPy around a user's Python function."""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import chain, repeat

import numpy as np

from sgdbounds_verify.engine import oracle
from sgdbounds_verify.engine.compiler import checking
from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, Routine
from sgdbounds_verify.engine.compiler.tiles import Tiles
from sgdbounds_verify.engine.compiler.values import LINE, Layout, Unsupported
from sgdbounds_verify.engine.dynamics import HANDED, Dynamics
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import MiniBatch, Noise, Variates
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.function import FunctionObjective

NARROW, USUAL, WIDE = 4, 8, 32
_DRAWN_AT_ONCE = 2**15
_CACHED_NUMBERS = 2**16
_LONG_VECTOR, _LONG_ROW = 128, 21


def has_matrix(problem: Problem, noise: Noise) -> bool:
    """Whether each step reads a whole matrix, or all the data."""
    if isinstance(problem.objective, DataObjective):
        return not isinstance(noise, MiniBatch)
    return isinstance(problem.objective, FormulaObjective) and bool(problem.objective.matrices)


def coordinates_in_lanes(problem: Problem, noise: Noise) -> int:
    """A layout's `coordinates`. They fix a trial's random numbers and its sums, so only the problem sets them.

    With a matrix the lanes hold trials in any dimension, so that it is read once for many of them.
    """
    if isinstance(noise, MiniBatch):
        return LINE if problem.dimension >= _LONG_ROW else 1
    return 2 * LINE if problem.dimension >= _LONG_VECTOR and not has_matrix(problem, noise) else 1


class Executable:
    """Dynamics made ready to run, with their kernel.

    Around a Python function it is not wholly `compiled`. In a long run, a step that needs only a vectorized
    function's gradient at x is handed that. Any other runs in NumPy, with a kernel for its random numbers.

    `width`, the trials in a tile, changes only the speed, as does the unrolled kernel that a `long_run` on short
    rows earns. On data an `observer` kernel may take the measures, so that each pass over the rows serves many
    trials. Its lanes hold only trials. Where the step's do not, it sums in another order, and so is always used.
    """

    def __init__(self, dynamics: Dynamics, width: int = USUAL, long_run: bool = False) -> None:
        problem, objective, n = dynamics.problem, dynamics.problem.objective, dynamics.problem.dimension
        coordinates = coordinates_in_lanes(problem, dynamics.noise)
        self.dynamics, self.layout = dynamics, Layout(n, 1 if coordinates > LINE else width, coordinates)
        self.compiled = not isinstance(objective, FunctionObjective)
        self.observer: Kernel | None = None
        variates = dynamics.noise.variates(n)
        if isinstance(objective, FunctionObjective) and not (long_run and objective.vectorized):
            self.kernel = _variates_kernel(variates, self.layout)
            return
        # Points in general position, since at a kink or a face a rounding error can change the whole step.
        start, offsets = problem.start[:, None], np.random.default_rng(0).normal(size=(n, checking.EXAMPLES))
        state = dynamics.initial((start + problem.set.project(start + offsets)) / 2)
        routine = Routine(state, dynamics.step, dynamics.observe, variates, given=len(dynamics.inputs))
        if not self.compiled:
            try:
                self.kernel = Kernel(
                    replace(routine, state=state | {HANDED: offsets}, observe=None), self.layout
                )
            except Unsupported:
                self.kernel = _variates_kernel(variates, self.layout)
            return
        batched = isinstance(dynamics.noise, MiniBatch)
        unroll = long_run and batched and coordinates == 1 and not dynamics.over_steps
        if isinstance(objective, DataObjective):
            among = len(objective.rows) if batched else 0
            routine = replace(routine, table=oracle.table(objective))
            few = width < (2 * USUAL if objective.rows.size > _CACHED_NUMBERS else USUAL)
            if (few or unroll or coordinates > 1) and len(dynamics.over_steps) < len(dynamics.recorders):
                self.observer = Kernel(replace(routine, step=None, variates=None), Layout(n, 2 * USUAL))
                routine = replace(routine, observe=None)
            routine = replace(routine, among=among, shuffled=bool(among) and dynamics.method.shuffled)
        self.kernel = Kernel(routine, self.layout, unroll=unroll)

    def start(self, state: Arrays, trials: int, seed: int, first_trial: int) -> "Trials":
        """Each array of the state is for all the trials at once, or has an entry for each."""
        tiles = checking.start(self.kernel, state if self.kernel.fields else {}, trials, seed, first_trial)
        if HANDED in self.kernel.fields:
            return HandedTrials(self.dynamics, list(state), trials, tiles)
        if self.observer is not None:
            return ObservedTrials(tiles, checking.start(self.observer, state, trials), list(state))
        return tiles if self.compiled else NumPyTrials(self.dynamics, state, trials, tiles)


@lru_cache
def _variates_kernel(variates: Variates | None, layout: Layout) -> Kernel:
    return Kernel(Routine({}, lambda state, given, draw: ({}, {"variates": draw()}), None, variates), layout)


class ObservedTrials:
    """Trials that one kernel moves and the observer measures. What is read is as of the last observation."""

    def __init__(self, moving: Tiles, observing: Tiles, states: list[str]) -> None:
        self._moving, self._observing, self._states = moving, observing, states

    def __getitem__(self, name: str) -> np.ndarray:
        return self._observing[name]

    def advance(self, given: np.ndarray, script: None = None, *, observe: bool = False) -> Arrays:
        self._moving.advance(given)
        if observe:
            for name in self._states:
                self._observing[name] = self._moving[name]
            self._observing.advance(given[-1:], observe=True)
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


class HandedTrials:
    """Trials whose compiled step is handed a Python function's gradient. They are observed in NumPy."""

    def __init__(self, dynamics: Dynamics, states: list[str], trials: int, tiles: Tiles) -> None:
        self._dynamics, self._states, self._trials, self._tiles = dynamics, states, trials, tiles

    def __getitem__(self, name: str) -> np.ndarray:
        return self._tiles[name]

    @np.errstate(all="ignore")
    def advance(self, given: np.ndarray, script: None = None, *, observe: bool = False) -> Arrays:
        tiles, objective = self._tiles, self._dynamics.problem.objective
        x, handed, padded = tiles.blocks("x"), tiles.blocks(HANDED), np.zeros(tiles.blocks("x").shape)
        plain = padded.reshape(math.prod(x.shape[:2]), -1)[: objective.dimension, : self._trials]
        for _ in tiles.stepping(given):
            padded[...] = x
            plain[...] = objective.gradient(plain)
            handed[...] = padded
        if observe:
            state = {name: tiles[name] for name in self._states}
            for name, values in self._dynamics.observe(state, list(given[-1]), None)[0].items():
                tiles[name] = values
        return {}


Trials = Tiles | ObservedTrials | HandedTrials | NumPyTrials
