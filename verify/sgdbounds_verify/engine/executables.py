"""Dynamics made ready to run: the layout of their trials, and the kernels that move and measure them."""

from dataclasses import replace

import numpy as np

from sgdbounds_verify.engine import oracle
from sgdbounds_verify.engine.compiler import checking
from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, Routine
from sgdbounds_verify.engine.compiler.rows import side_by_side
from sgdbounds_verify.engine.compiler.tiles import Tiles
from sgdbounds_verify.engine.compiler.values import LINE, Layout
from sgdbounds_verify.engine.dynamics import HANDED, Dynamics
from sgdbounds_verify.engine.python_functions import HandedTrials, NumPyTrials, handed_kernel, variates_kernel
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import MiniBatch, Noise
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.objectives.function import FunctionObjective

NARROW, USUAL, WIDE = 4, 8, 32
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
    """Dynamics with their kernel. Around a Python function they are not wholly `compiled`.

    `width`, the trials in a tile, changes only the speed, as does the tuned kernel that a `long_run`
    earns. On data an `observer` kernel may take the measures, so that each pass over the rows serves many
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
            self.kernel = variates_kernel(variates, self.layout)
            return
        # Points in general position, since at a kink or a face a rounding error can change the whole step.
        start, offsets = problem.start[:, None], np.random.default_rng(0).normal(size=(n, checking.EXAMPLES))
        state = dynamics.initial((start + problem.set.project(start + offsets)) / 2)
        routine = Routine(state, dynamics.step, dynamics.observe, variates, given=len(dynamics.inputs))
        if not self.compiled:
            self.kernel = handed_kernel(routine, self.layout) or variates_kernel(variates, self.layout)
            return
        if isinstance(objective, DataObjective):
            routine = replace(routine, table=oracle.table(objective), passes=bool(dynamics.over_steps))
            among = len(objective.rows) if isinstance(dynamics.noise, MiniBatch) else 0
            large = long_run or coordinates > 1 or objective.rows.size > _CACHED_NUMBERS
            if large and len(dynamics.over_steps) < len(dynamics.recorders):
                self.observer = Kernel(replace(routine, step=None, variates=None), Layout(n, side_by_side()))
                routine = replace(routine, observe=None)
            routine = replace(routine, among=among, shuffled=among > 0 and dynamics.method.shuffled)
        self.kernel = Kernel(routine, self.layout, tuned=long_run)

    def start(self, state: Arrays, trials: int, seed: int, first_trial: int) -> "Trials":
        """Each array of the state is for all the trials at once, or has an entry for each."""
        tiles = checking.start(self.kernel, state if self.kernel.fields else {}, trials, seed, first_trial)
        if HANDED in self.kernel.fields:
            return HandedTrials(self.dynamics, list(state), trials, tiles)
        if self.observer is not None:
            return ObservedTrials(tiles, checking.start(self.observer, state, trials), list(state))
        return tiles if self.compiled else NumPyTrials(self.dynamics, state, trials, tiles)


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


Trials = Tiles | ObservedTrials | HandedTrials | NumPyTrials
