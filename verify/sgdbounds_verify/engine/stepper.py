"""Runs that are driven by hand: with any starts, steps and noise and the path recorded, or forked in mid-run."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.method import MIRROR_STEP, Method
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.dynamics import RECORDS, Dynamics
from sgdbounds_verify.engine.executables import Executable
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AdditiveNoise, Noise


class Scripted(AdditiveNoise):
    """Noise that the caller supplies to `Stepper.advance`."""

    kind = "scripted"

    def __init__(self) -> None:
        super().__init__(1)

    def variates(self, n: int) -> None:
        return None

    def describe(self) -> str:
        return "scripted noise"


@dataclass(frozen=True)
class Path:
    """What some steps recorded, as arrays [step, coordinate, trial]. One that was not asked for is empty.

    `x[j]` is where step j starts, and there oracle = gradient + bias + noise. A zeroth-order oracle's
    noise includes the bias of its smoothing.
    """

    x: np.ndarray
    oracle: np.ndarray
    gradient: np.ndarray
    noise: np.ndarray


class Stepper:
    """Trials of a method on a problem, which take the steps that the caller gives.

    With the same seed they are the trials of `simulate`.
    `starts` is x[coordinate, trial], or a number of trials to begin at the problem's start. `noise` replaces
    the problem's own: `NoNoise()` switches it off, and `Scripted()` leaves it to `advance`.
    """

    def __init__(
        self,
        problem: Problem,
        starts: np.ndarray | int,
        *,
        seed: int = 0,
        first_trial: int = 0,
        noise: Noise | None = None,
        records: tuple[str, ...] = RECORDS,
        method: Method = MIRROR_STEP,
        constants: Mapping[str, float] | None = None,
    ) -> None:
        points = np.array(starts, dtype=float) if np.ndim(starts) else problem.start[:, None]
        if points.ndim != 2 or len(points) != problem.dimension:
            raise InputError(f"starts must have {problem.dimension} rows, and a column for each trial")
        self.trials = points.shape[1] if np.ndim(starts) else int(starts)
        self.taken = 0
        biased = problem.bias != 0 or problem.bias_direction is not None
        self._dynamics = Dynamics(
            problem, noise or problem.noise, biased, (), records, method, constants or {}
        )
        self._executable, self._seed, state = Executable(self._dynamics), seed, self._dynamics.initial(points)
        self._tiles, self._names = self._executable.start(state, self.trials, seed, first_trial), list(state)

    def __getitem__(self, name: str) -> np.ndarray:
        """One of the method's states, as [coordinate, trial] or [trial]."""
        return self._tiles[name]

    def fork(self, trial: int, copies: int = 1, first_trial: int = 0) -> "Stepper":
        """Copies of one trial as it stands, which go on with the random numbers of trials `first_trial`, ..."""
        fork, state = copy(self), {name: self[name][..., [trial]] for name in self._names}
        fork.trials, fork._tiles = copies, self._executable.start(state, copies, self._seed, first_trial)
        return fork

    @property
    def x(self) -> np.ndarray:
        """Where the next step starts."""
        return self._tiles["x"]

    def advance(self, steps: Any, biases: Any = 0.0, script: Any = None, *, N: int = 0) -> Path:
        """Take these steps. A `script` is noise as [step, coordinate, trial]; `N` is for formulas that use it."""
        dynamics, count = self._dynamics, len(steps)
        if (script is not None) != isinstance(dynamics.noise, Scripted):
            raise InputError("a stepper takes a script when, and only when, its noise is Scripted()")
        if np.any(biases) and not dynamics.biased:
            raise InputError("biases need a problem that has a bias or a bias_direction")
        given = dynamics.given(self.taken + 1, steps, biases, N or self.taken + count)
        if script is not None:
            shape = (count, dynamics.problem.dimension, self.trials)
            script = np.broadcast_to(np.asarray(script, dtype=float), shape) if count else None
        self.taken += count
        records = self._tiles.advance(given, script)
        return Path(*(records.get(name, np.empty(0)) for name in RECORDS))
