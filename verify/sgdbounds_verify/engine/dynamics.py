"""One step of a method on a problem, and what is measured on the way. It runs compiled or in NumPy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.method import MIRROR_STEP, Method
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.engine import oracle
from sgdbounds_verify.methods.formulas import Common
from sgdbounds_verify.methods.measures import Iterate, Recorder
from sgdbounds_verify.methods.updates import State, prepared
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.kernel_functions import Array
from sgdbounds_verify.problems.noise import AdditiveNoise, Noise, ZerothOrder

RECORDS = ("x", "oracle", "gradient", "noise")

HANDED = "gradient at x"
"""With this state, a step takes the gradient from it."""

_ANSWERS = "sum of answers"
"""A projection can turn an infinite answer into a finite point, so this state keeps the trace of one."""


@dataclass(eq=False)
class Dynamics:
    """A method on a problem, with its `measures` and its `records` of each step. Formulas may name `constants`.

    A step is given its size, its bias, its smoothing, and the numbers that vary with k in the formulas.
    """

    problem: Problem
    noise: Noise
    biased: bool
    measures: tuple[Measure, ...] = ()
    records: tuple[str, ...] = ()
    method: Method = MIRROR_STEP
    constants: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.common, n = Common(), self.problem.dimension
        constants = self.common.constants(self.constants)
        self.update = prepared(self.method, self.problem, self.common, constants)
        names = constants | self.update.names
        in_step = names | self.update.step_names
        self.recorders = [
            Recorder(measure, index, self.common, n, in_step if measure.over_steps else names)
            for index, measure in enumerate(self.measures)
        ]
        self.over_steps = [each for each in self.recorders if each.measure.over_steps]
        weighted = [(each.weights, each.measure.over_steps) for each in self.recorders if each.weights]
        self._totals = {weights.total: weights.name for weights, _ in weighted}
        self._averages = {weights.iterates: weights.name for weights, running in weighted if not running}
        self._fixed = {name.name: number for name, number in self.common.fixed.items()}
        self.inputs = ["step", "size of bias", "size of smoothing", *map(str, self.common.varying)]

    def given(self, first: int, steps: Any, biases: Any, N: int) -> np.ndarray:
        """A row of numbers for each of the steps k = first, first + 1, ... of a run of N."""
        block = np.empty((len(steps), len(self.inputs)))
        block[:, 0], block[:, 1], block[:, 2] = steps, biases, 0
        if isinstance(self.noise, ZerothOrder):
            block[:, 2] = Schedule(self.noise.smoothing).floats(first, len(steps), N)[0]
        for index, column in enumerate(self.common.columns(first, np.asarray(steps, float), N), 3):
            block[:, index] = column
        return block

    def _point(self, state: State, given: list[Array], calls: oracle.Calls | None = None) -> Iterate:
        numbers, objective = dict(zip(self.inputs, given, strict=False)), (calls or self.problem).objective
        functions: dict[str, Callable] = {"oracle": calls.ask} if calls else {}
        functions |= {"f": partial(oracle.value, objective), "gradient": partial(oracle.gradient, objective)}
        functions["proj"] = self.problem.set.project
        return Iterate(state | self._fixed | numbers, self.problem, functions)

    @np.errstate(all="ignore")
    def initial(self, starts: np.ndarray) -> State:
        state = self.update.start(self._point({"x": starts}, []))
        state |= self.noise.state() if isinstance(self.noise, AdditiveNoise) else {}
        state |= {name: np.zeros(1) for name in (_ANSWERS, *self._totals)}
        state |= {name: np.zeros((1, 1)) for name in self._averages}
        for recorder in self.recorders:
            state |= recorder.start(starts)
        return state

    def step(self, state: State, given: list[Array], draw: Callable[[], Array]) -> tuple[State, State]:
        """The changes to the state, and the records."""
        bias = given[1] if self.biased else None
        objective = oracle.Handed(state["x"], state[HANDED]) if HANDED in state else self.problem.objective
        calls = oracle.Calls(self.problem, objective, self.noise, state, bias, given[2], draw)
        at = self._point(state, given, calls)
        changes = {name: state[name] + at[weight] for name, weight in self._totals.items()}
        changes |= {name: state[name] + at[weight] * state["x"] for name, weight in self._averages.items()}
        moved = self.update.step(at)
        changes |= moved | calls.memory | {_ANSWERS: sum(calls.sums, state[_ANSWERS])}

        # What follows only watches, so a trial takes the same path whatever is watched.
        at["x_next"] = moved["x"]
        first = calls.answers[0] if calls.answers else None
        if "g" in at and first is not None and first.gradient is not None:
            at["gradient"] = first.gradient
        for recorder in self.over_steps:
            changes |= recorder.step(state, at)
        return changes, {name: at.vector(self._record(name, at, first)) for name in self.records}

    def _record(self, name: str, at: Iterate, first: oracle.Answer | None) -> Array:
        if name in ("x", "gradient"):
            return at[name]
        if "g" not in at or first is None:
            raise InputError(f"{self.method.title} does not ask the oracle at x, so it has no g and no noise")
        if name == "oracle":
            return at["g"]
        return first.estimate - at["gradient"] if first.noise is None else first.noise

    def observe(self, state: State, given: list[Array], draw: Any) -> tuple[State, State]:
        """Each measure's value so far."""
        points, outputs = {}, {}
        for recorder in self.recorders:
            if recorder.measure.over_steps:
                outputs[recorder.output] = recorder.so_far(state)
                continue
            weights = recorder.weights
            if (place := weights and weights.name) not in points:
                points[place] = self._point(state | ({"x": weights.average(state)} if weights else {}), given)
            outputs[recorder.output] = recorder.value(points[place])
        return outputs, {}

    def finite(self, state: Any) -> np.ndarray:
        """The trials in which no state of the method, and no answer of the oracle, has overflowed."""
        arrays = (np.atleast_2d(state[name]) for name in (*self.update.states, _ANSWERS))
        return np.logical_and.reduce([np.isfinite(array).all(axis=0) for array in arrays])

    @np.errstate(all="ignore")
    def require_inside(self, x: np.ndarray) -> None:
        """The measures and their proved ranges have no meaning outside the set."""
        if np.any(np.abs(self.problem.set.project(x) - x).max(axis=0) > 1e-9 * (1 + np.abs(x).max(axis=0))):
            raise InputError(f"the update leaves the {self.problem.set.describe()}; write x_next = proj(...)")
