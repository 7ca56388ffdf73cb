"""Means and probabilities as exact sums: the stepper follows every outcome of a finite noise."""

from dataclasses import dataclass, replace

import numpy as np

from sgdbounds_bounds.schedules import Schedule, parse_step
from sgdbounds_verify.engine.stepper import Scripted, Stepper
from sgdbounds_verify.experiments.mirror_descent.instances import BALL, ENTROPY, STALLED, WORST_CASE, Instance
from sgdbounds_verify.experiments.mirror_descent.laws import COIN, SPIKE, Law
from sgdbounds_verify.experiments.mirror_descent.measuring import last, measure
from sgdbounds_verify.judging.experiment import Experiment, Lab, once
from sgdbounds_verify.judging.pathwise import Paths
from sgdbounds_verify.problems.noise import Rademacher
from sgdbounds_verify.problems.sets import Box, Simplex

_FROZEN_STATES = 200


@dataclass(frozen=True, eq=False)
class _Tree:
    """Each step's noise is a draw of `law` times `direction`."""

    instance: Instance
    law: Law
    direction: tuple[float, ...]
    steps: int = 10

    @property
    def words(self) -> str:
        noise = f", over every outcome of {self.law.words} for {self.steps} steps"
        return self.instance.words + (noise if any(self.direction) else "")


def _whole_runs(lab: Lab, tree: _Tree) -> Paths:
    """Values as [lambda, epsilon, outcome]."""
    prepared = tree.instance.prepared(lab)
    draws, weights = tree.law.independent(tree.steps)
    script = draws[:, None] * np.array(tree.direction)[:, None]
    stepper = Stepper(prepared.problem, weights.size, noise=Scripted())
    values = last(measure(prepared, stepper, tree.steps, script))
    spread = np.sqrt(weights @ values["martingale"][0] ** 2) or 1.0
    values["lambda"] = np.array([0.3, 1, 3])[:, None, None] / spread
    values["epsilon"] = np.geomspace(1e-3, 100, 250)[:, None]
    return Paths(values, schedule=prepared.schedule, weights=weights)


def _one_step(lab: Lab, instance: Instance, law: Law, step: str) -> Paths:
    """Values as [frozen state, outcome]. The states are drawn over the whole set."""
    prepared = instance.prepared(lab)
    prepared = replace(prepared, schedule=Schedule(parse_step(step), prepared.schedule.bias))
    problem, count = prepared.problem, lab.trials(_FROZEN_STATES)
    random = np.random.default_rng(lab.seed_for(instance.words))
    if isinstance(problem.set, Simplex):  # The entropy map needs positive weights.
        states = random.dirichlet(np.ones(problem.dimension), count).T
    else:
        states = problem.set.project(random.normal(0, 0.7, (problem.dimension, count)))
    draws, weights = law.independent(problem.dimension)
    stepper = Stepper(problem, np.repeat(states, weights.size, axis=1), noise=Scripted())
    script = prepared.numbers["nu1"] * np.tile(draws, count)[None]
    values = {
        name: value.reshape(count, -1) if np.size(value) > 1 else value
        for name, value in measure(prepared, stepper, 1, script).items()
    }
    # The least nu that is true at each state makes the check as tight as it can be.
    values["nu"] = np.sqrt(values["answer_norm"] ** 2 @ weights)[:, None]
    values |= {name: values[name][:, :1] for name in ("divergence", "excess")}
    return Paths(values, scale=1e-3, weights=weights)


_FAR = Instance(
    "f = x/100 on [0, 1], from the far end",
    "x1/100",
    0,
    "0.01",
    {"set": Box(0, 1), "start": [1], "noise": Rademacher(1)},
)
_LONG_STEPS = replace(_FAR, words="f = x/100 on [0, 1], with steps of 2", step="2")
_ADRIFT = Instance(
    "f = |x|/100 on [-10, 10], from the minimiser, with a bias",
    "abs(x1)/100",
    0,
    "0.5/sqrt(k)",
    {"set": Box(-10, 10), "noise": Rademacher(1), "bias": "0.1/k"},
    {"R_1": 0},
)
_PUSHED = Instance(
    "f = |x|/100 on [-10, 10], from 1, with a bias that pushes it further away",
    "abs(x1)/100",
    0,
    "0.1",
    {"set": Box(-10, 10), "start": [1], "bias": 1},
    {"R_1": "1/2"},
)
_COIN_TREES = (
    _Tree(_FAR, COIN, (1,)),
    _Tree(_LONG_STEPS, COIN, (1,)),
    _Tree(_ADRIFT, COIN, (1,)),
    _Tree(ENTROPY, COIN, (0.3, -0.3, -0.3)),
)
_TREES = (*_COIN_TREES, _Tree(_FAR, SPIKE, (1,), 2), _Tree(WORST_CASE, COIN, (0,) * 5, 5))
_FROZEN = (
    (BALL, "an l1 distance on a ball and a bias"),
    (ENTROPY, "the entropy map and a bias"),
    (STALLED, "f = x and a bias that cancels its gradient"),
    (_FAR, "f = x/100 on [0, 1]"),
)

EXPERIMENTS = (
    *(
        Experiment(claim, tree.words, once(_whole_runs, tree))
        for claims, trees in (
            (("smd.eq8", "smd.eq9", "smd.eq10", "smd.eq12", "smd.sharp.step.distance"), _TREES),
            (("smd.eq13", "smd.eq14"), _COIN_TREES),
            (("smd.sharp.step.distance",), [_Tree(_PUSHED, COIN, (0,))]),
        )
        for claim in claims
        for tree in trees
    ),
    *(
        Experiment(
            claim,
            f"one step of {step} from frozen states, for {words}, with {law.words} as noise",
            once(_one_step, instance, law, step),
        )
        for claim in ("smd.eq4", "smd.sharp.step.drift")
        for instance, words in _FROZEN
        for law in (COIN, SPIKE)
        for step in ("0.01", "0.5")
    ),
)
