"""One step of either algorithm, and what is measured on the way. It runs compiled or as it stands."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_verify.engine import oracle
from sgdbounds_verify.engine.run import MEASURES
from sgdbounds_verify.methods import stationarity
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AdditiveNoise, Noise
from sgdbounds_verify.problems.pieces import Array, assemble

State = dict[str, Array]

RECORDS = ("x", "oracle", "gradient", "bias", "noise")
STATIONARITY = MEASURES[2:]
GIVEN = 3


@dataclass(frozen=True)
class Watch:
    """What to keep besides the iterate: its step-weighted `average`, running `measures`, and `records`."""

    records: tuple[str, ...] = ()
    average: bool = False
    measures: tuple[str, ...] = ()
    radius: float | None = None
    moreau_lambda: float | None = None

    def __post_init__(self) -> None:
        for names, known in ((self.records, RECORDS), (self.measures, STATIONARITY)):
            for name in set(names) - set(known):
                raise InputError(f"there is no {quote(name)} to watch; {suggest(name, known)}")
        if "goldstein" in self.measures and not (self.radius is not None and self.radius >= 0):
            raise InputError("the goldstein measure needs a radius; give one, such as radius=0.05")
        if "moreau" in self.measures and not (self.moreau_lambda is not None and self.moreau_lambda > 0):
            raise InputError("the moreau measure needs a positive lambda, below 1/ell; give one")


@dataclass(frozen=True)
class Dynamics:
    """A step is given its size, its bias and its smoothing. With `valued`, `observe` finds the objective."""

    problem: Problem
    noise: Noise
    watch: Watch
    biased: bool
    valued: bool = False

    def initial(self, starts: np.ndarray) -> State:
        state = self.problem.mirror.state(starts) | {"time": np.zeros(1), "answers": np.zeros(1)}
        state |= self.noise.state() if isinstance(self.noise, AdditiveNoise) else {}
        state |= {name: np.zeros(1) for name in self.watch.measures + ("objective",) * self.valued}
        if self.watch.average:
            state["weighted sum"] = np.zeros((1, 1))
        if "moreau" in self.watch.measures:
            state["prox"] = starts
        return state

    def step(self, state: State, given: list[Array], draw: Callable[[], Array]) -> tuple[State, State]:
        problem, watch, x = self.problem, self.watch, state["x"]
        size, bias_size, smoothing = given
        changes = {"time": state["time"] + size}
        if watch.average:
            changes["weighted sum"] = state["weighted sum"] + size * x
        answer, memory = oracle.ask(problem.objective, self.noise, state, smoothing, draw())
        bias = bias_size * oracle.bias_direction(problem, x) if self.biased else 0.0
        estimate = answer.estimate + bias if self.biased else answer.estimate
        # A projection can turn an infinite answer into a finite point, so the answers' sum keeps the trace.
        total = assemble(x, estimate, {}).sum(axis=0)
        changes |= memory | problem.mirror.move(problem.set, state, size, estimate)
        changes["answers"] = state["answers"] + total

        # What follows only watches, so a trial takes the same path whatever is watched.
        gradient = answer.gradient
        if gradient is None and {*watch.measures, *watch.records} - {"moreau", "x", "oracle", "bias"}:
            gradient = oracle.gradient(problem.objective, x)
        for name in watch.measures:
            changes[name] = state[name] + size * self._measure(name, state, gradient, size, changes)
        seen = {"x": x, "oracle": estimate, "gradient": gradient, "bias": bias, "noise": answer.noise}
        if "noise" in watch.records and answer.noise is None:
            seen["noise"] = answer.estimate - gradient
        return changes, {name: assemble(x, seen[name], {}) for name in watch.records}

    def _measure(self, name: str, state: State, gradient: Array, size: Array, changes: State) -> Array:
        domain, objective, x = self.problem.set, self.problem.objective, state["x"]
        if name == "goldstein":
            return stationarity.goldstein(domain, x, gradient, np.float64(self.watch.radius))
        if name == "gradient-mapping":
            return stationarity.gradient_mapping(domain, x, gradient, size)
        if name == "moreau":
            lambda_ = np.float64(self.watch.moreau_lambda)
            nearest = stationarity.prox(
                domain, x, lambda y: oracle.gradient(objective, y), lambda_, state["prox"]
            )
            changes["prox"] = nearest
            return stationarity.moreau(x, nearest, lambda_)
        return stationarity.normal_cone(domain, x, gradient)

    def reported(self, state: Any) -> Array:
        """The point at which the objective is reported: the average if there is one, or else the iterate."""
        if not self.watch.average:
            return state["x"]
        time = state["time"]
        return np.where(time > 0, state["weighted sum"] / np.maximum(time, 1e-300), state["x"])

    def observe(self, state: State, given: list[Array], draw: Callable[[], Array]) -> tuple[State, State]:
        return {"objective": oracle.value(self.problem.objective, self.reported(state))}, {}
