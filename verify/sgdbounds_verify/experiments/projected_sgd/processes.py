"""The auxiliary processes of the paper's proofs: the method run with other noise, steps or starts.

Arrays are [step, coordinate, trial]. A process has one more row than it has steps: where the last one ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sgdbounds_bounds.schedules.windows import break_points
from sgdbounds_verify.engine.stepper import Scripted, Stepper
from sgdbounds_verify.experiments.projected_sgd.scenarios import WindowedScenario
from sgdbounds_verify.judging.evidence import Trials
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.objectives.formula import FormulaObjective

_RECORDS = ("x", "gradient", "noise")


def size(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(inner(vectors, vectors))


def inner(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...ct,...ct->...t", first, second)


class Walk(NamedTuple):
    """The iterates of a process. On a simplex, the gradient and the noise are their parts in its plane."""

    x: np.ndarray
    gradient: np.ndarray
    noise: np.ndarray


def _advance(problem: Problem, stepper: Stepper, steps: np.ndarray, script: Any) -> Walk:
    path = stepper.advance(steps, script=script)
    gradient, noise = (
        problem.set.in_plane(v.swapaxes(0, 1)).swapaxes(0, 1) for v in (path.gradient, path.noise)
    )
    return Walk(np.concatenate([path.x, stepper.x[None]]), gradient, noise)


def walk(problem: Problem, starts: np.ndarray, steps: np.ndarray, noise: Any = 0.0) -> Walk:
    return _advance(problem, Stepper(problem, starts, noise=Scripted(), records=_RECORDS), steps, noise)


@cache
def _flat(dimension: int) -> FormulaObjective:
    return FormulaObjective.read("0", dimension)


def skorokhod(problem: Problem, starts: np.ndarray, increments: np.ndarray) -> np.ndarray:
    """The Skorokhod map of a path that jumps by these increments: each is added, and the sum projected."""
    flat = replace(problem, objective=_flat(problem.dimension))
    return walk(flat, starts, np.ones(len(increments)), -increments).x


@dataclass(frozen=True, eq=False)
class Flow:
    """The projected gradient flow, as a polygon of short steps without noise.

    `nodes` is [step, substep, coordinate, trial] and holds both ends of each step; `gradient` is taken where
    each substep starts. `ell` is the gradient's Lipschitz constant.
    """

    nodes: np.ndarray
    gradient: np.ndarray
    substep: np.ndarray
    ell: float

    @classmethod
    def along(
        cls, problem: Problem, starts: np.ndarray, steps: np.ndarray, substeps: int, ell: float
    ) -> "Flow":
        x, gradient, _ = walk(problem, starts, np.repeat(steps / substeps, substeps))
        shape = (len(steps), substeps, *starts.shape)
        nodes = np.concatenate([x[:-1].reshape(shape), x[substeps::substeps, None]], axis=1)
        return cls(nodes, gradient.reshape(shape), steps[:, None] / substeps, ell)

    @cached_property
    def x(self) -> np.ndarray:
        return np.concatenate([self.nodes[:1, 0], self.nodes[:, -1]])

    @cached_property
    def moves(self) -> np.ndarray:
        return np.diff(self.nodes, axis=1)

    @cached_property
    def pulls(self) -> np.ndarray:
        """The increments of (13), the path without reflection."""
        return -self.substep[:, :, None, None] * self.gradient

    def integral(self, values: np.ndarray) -> np.ndarray:
        """Over each step, of values[step, substep, trial]."""
        return self.substep * values.sum(axis=1)

    @cached_property
    def error(self) -> np.ndarray:
        """A bound on the distance from the true flow up to each step's end, proved in the docs."""
        lag = self.integral(size(self.moves)).cumsum(axis=0)
        corners = np.abs(inner(self.moves, self.pulls - self.moves)).sum(axis=1).cumsum(axis=0)
        time = (self.substep * self.moves.shape[1]).cumsum(axis=0)
        return np.exp(self.ell * time) * (self.ell * lag / 2 + np.sqrt(corners))

    @cached_property
    def reach(self) -> np.ndarray:
        """A bound on the distance from either end of each substep to the true flow during it."""
        return self.error[:, None] + size(self.moves)

    @cached_property
    def pull_error(self) -> np.ndarray:
        """A bound on the total error of `pulls` up to each step's end."""
        return self.ell * self.integral(self.reach).cumsum(axis=0)

    @property
    def exact(self) -> np.ndarray:
        """Where the polygon is the flow itself, with one velocity and one tangent cone in each substep."""
        return (self.error == 0) & (self.ell == 0)


@dataclass(frozen=True, eq=False)
class RunWindow:
    """A window of the algorithm's run, and the processes that start with it.

    `earlier_noise` is that of the step before the window, and 0 for the first.
    """

    scenario: WindowedScenario
    steps: np.ndarray
    algorithm: Walk
    earlier_noise: np.ndarray

    @property
    def start(self) -> np.ndarray:
        return self.algorithm.x[0]

    def driven(self, directions: np.ndarray) -> np.ndarray:
        """The process that steps against these directions, wherever it is itself."""
        return skorokhod(self.scenario.problem, self.start, -self.steps[:, None, None] * directions)

    def with_noise(self, noise: Any) -> Walk:
        return walk(self.scenario.problem, self.start, self.steps, noise)

    @cached_property
    def mean(self) -> Walk:
        """M, of (10)."""
        return self.with_noise(0.0)

    @cached_property
    def bridge(self) -> np.ndarray:
        """B, of (19)."""
        return self.driven(self.mean.gradient + self.algorithm.noise)

    @cached_property
    def flow(self) -> Flow:
        """C, of (4). The flows of a run's windows, one after another, are the paper's J."""
        scenario = self.scenario
        return Flow.along(
            scenario.problem, self.start, self.steps, scenario.substeps, scenario.constants["ell_mean"]
        )

    @cached_property
    def discrete(self) -> np.ndarray:
        """D, of (14)."""
        return skorokhod(self.scenario.problem, self.start, self.flow.pulls.sum(axis=1))

    def farthest(self, process: np.ndarray) -> np.ndarray:
        """The greatest distance, during each step, from the computed flow to where the process starts it."""
        return size(self.flow.nodes - process[:-1, None]).max(axis=1)

    @cached_property
    def deviation(self) -> np.ndarray:
        """b_k."""
        return self.farthest(self.algorithm.x)


def windows(scenario: WindowedScenario, trials: Trials) -> Iterator[RunWindow]:
    """The windows of a run in turn. A scripted scenario has as many trials as its script has paths."""
    problem, script = scenario.problem, None if scenario.script is None else scenario.script(scenario)
    if script is None:
        stepper = scenario.stepper(trials, records=_RECORDS)
    else:
        stepper = Stepper(problem, script.shape[-1], noise=Scripted(), records=_RECORDS)
    steps, earlier = scenario.steps, np.zeros_like(stepper.x)
    for first, last in pairwise(break_points(scenario.schedule, scenario.N, scenario.window)):
        taken = _advance(problem, stepper, steps[first:last], None if script is None else script[first:last])
        yield RunWindow(scenario, steps[first:last], taken, earlier)
        earlier = taken.noise[-1]
