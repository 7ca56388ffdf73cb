"""Trials around a user's Python function, which no kernel can call. They have the methods of `Tiles`.

A step that needs only the gradient at x can be compiled, and handed that. Any other runs in NumPy.
"""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import chain, repeat

import numpy as np

from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, Routine
from sgdbounds_verify.engine.compiler.tiles import Tiles
from sgdbounds_verify.engine.compiler.values import Layout, Unsupported
from sgdbounds_verify.engine.dynamics import HANDED, Dynamics
from sgdbounds_verify.problems.noise import Variates

_DRAWN_AT_ONCE = 2**15


def handed_kernel(routine: Routine, layout: Layout) -> Kernel | None:
    """The kernel of `HandedTrials`, if the step allows one."""
    try:
        return Kernel(
            replace(routine, state=routine.state | {HANDED: routine.state["x"]}, observe=None), layout
        )
    except Unsupported:
        return None


@lru_cache
def variates_kernel(variates: Variates | None, layout: Layout) -> Kernel:
    """The kernel of `NumPyTrials`, which only draws."""
    return Kernel(Routine({}, lambda state, given, draw: ({}, {"variates": draw()}), None, variates), layout)


class NumPyTrials:
    """Trials in NumPy, on the random numbers that compiled ones would have."""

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
