"""Means and probabilities as exact sums: the stepper follows every outcome of a finite noise."""

from dataclasses import replace
from functools import partial

import numpy as np

from sgdbounds_verify.engine.stepper import Scripted, Stepper
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.mirror_descent import scenarios as s
from sgdbounds_verify.experiments.mirror_descent.laws import COIN, SPIKE, FiniteLaw
from sgdbounds_verify.experiments.mirror_descent.observations import last, observed
from sgdbounds_verify.experiments.scenario import Scenario
from sgdbounds_verify.judging.checks import PathCheck
from sgdbounds_verify.problems.noise import Rademacher
from sgdbounds_verify.problems.sets import Box, Simplex

_FROZEN_STATES = 200


def _whole_runs(
    _: AuditContext, scenario: Scenario, law: FiniteLaw, direction: tuple[float, ...]
) -> PathCheck:
    """Every run, as [lambda, epsilon, outcome]. Each step draws `law` along `direction`, at the noise's scale."""
    draws, weights = law.independent(scenario.N)
    script = scenario.constants["nu1"] * draws[:, None] * np.array(direction)[:, None]
    values = last(observed(scenario, Stepper(scenario.problem, weights.size, noise=Scripted()), script))
    spread = np.sqrt(weights @ values["martingale"][0] ** 2) or 1.0
    values["lambda"] = np.array([0.3, 1, 3])[:, None, None] / spread
    values["epsilon"] = np.geomspace(1e-3, 100, 250)[:, None]
    return PathCheck(values, schedule=scenario.schedule, weights=weights)


def _every_run(
    claims: str, scenario: Scenario, law: FiniteLaw, *direction: float, N: int = 10
) -> list[Experiment]:
    noise = f", over every outcome of {law.words} for {N} steps" if any(direction) else ""
    return tried(claims, scenario.description + noise, _whole_runs, replace(scenario, N=N), law, direction)


def _one_step(context: AuditContext, scenario: Scenario, law: FiniteLaw, step: str) -> PathCheck:
    """One step from states that are drawn over the whole set, as [state, outcome]."""
    problem, trials = scenario.problem, context.trials(_FROZEN_STATES, scenario.description)
    random, count = np.random.default_rng(trials.seed), trials.count
    if isinstance(problem.set, Simplex):  # The entropy map needs positive weights.
        states = random.dirichlet(np.ones(problem.dimension), count).T
    else:
        states = problem.set.project(random.normal(0, 0.7, (problem.dimension, count)))
    draws, weights = law.independent(problem.dimension)
    stepper = Stepper(problem, np.repeat(states, weights.size, axis=1), noise=Scripted())
    script = scenario.constants["nu1"] * np.tile(draws, count)[None]
    seen = observed(replace(scenario, step=step, N=1), stepper, script)
    values = {name: value.reshape(count, -1) if np.size(value) > 1 else value for name, value in seen.items()}
    # The least nu that is true at each state makes the check as tight as it can be.
    values["nu"] = np.sqrt(values["answer_norm"] ** 2 @ weights)[:, None]
    values |= {name: values[name][:, :1] for name in ("divergence", "excess")}
    return PathCheck(values, scale=1e-3, weights=weights)


_FAR = s.MirrorScenario(
    s.ramp("f = x/100 on [0, 1], from the far end", "x1/100", 1, noise=Rademacher(1)), "0.01"
)
_LONG_STEPS = replace(_FAR, label="f = x/100 on [0, 1], with steps of 2", step="2")
_valley = partial(s.formula, objective="abs(x1)/100", minimiser=0, set=Box(-10, 10))
_LOW = _valley("f = |x|/100 on [-10, 10], from the minimiser, with a bias", bias="0.1/k")
_HIGH = _valley(
    "f = |x|/100 on [-10, 10], from 1, with a bias that pushes it further away", start=[1], bias=1
)
_ADRIFT = s.MirrorScenario(_LOW, "0.5/sqrt(k)", noise=Rademacher(1), typed={"R_1": 0})
_PUSHED = s.MirrorScenario(_HIGH, "0.1", typed={"R_1": "1/2"})
_FROZEN = {
    s.BALL: "an l1 distance on a ball and a bias",
    s.ENTROPY: "the entropy map and a bias",
    s.STALLED: "f = x and a bias that cancels its gradient",
    _FAR: "f = x/100 on [0, 1]",
}
_ANY_NOISE = "smd.eq8 smd.eq9 smd.eq10 smd.eq12 smd.sharp.step.distance"
_COIN_NOISE = f"{_ANY_NOISE} smd.eq13 smd.eq14"

EXPERIMENTS = (
    *(one for each in (_FAR, _LONG_STEPS, _ADRIFT) for one in _every_run(_COIN_NOISE, each, COIN, 1)),
    *_every_run(_COIN_NOISE, s.ENTROPY, COIN, 1, -1, -1),
    *_every_run(_ANY_NOISE, _FAR, SPIKE, 1, N=2),
    *_every_run(_ANY_NOISE, s.WORST_CASE, COIN, 0, N=5),
    *_every_run("smd.sharp.step.distance", _PUSHED, COIN, 0),
    *(
        Experiment(
            claim,
            f"one step of {step} from frozen states, for {words}, with {law.words} as noise",
            _one_step,
            (each, law, step),
        )
        for claim in ("smd.eq4", "smd.sharp.step.drift")
        for each, words in _FROZEN.items()
        for law in (COIN, SPIKE)
        for step in ("0.01", "0.5")
    ),
)
