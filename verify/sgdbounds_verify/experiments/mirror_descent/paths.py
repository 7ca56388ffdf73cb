"""The steps of the proofs, on the quantities that they speak of, computed along runs.

Pathwise inequalities and limits meet simulated runs. Means and probabilities are exact sums: the stepper follows
every outcome of a finite noise.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sgdbounds_verify.engine.stepper import Path, Scripted, Stepper
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, tried
from sgdbounds_verify.experiments.mirror_descent import scenarios as s
from sgdbounds_verify.experiments.mirror_descent.laws import COIN, SPIKE, FiniteLaw
from sgdbounds_verify.experiments.scenario import Scenario, on_each
from sgdbounds_verify.judging.checks import PathCheck, SeriesCheck, TrendCheck
from sgdbounds_verify.problems.noise import Rademacher
from sgdbounds_verify.problems.sets import Box, Simplex

Arrays = dict[str, Any]

_FROZEN_STATES = 200


def _excess(scenario: Scenario, x: np.ndarray) -> np.ndarray:
    """f(x) - f* for x[coordinate, ...]."""
    values = scenario.problem.objective.value(x.reshape(len(x), -1))
    return values.reshape(x.shape[1:]) - scenario.problem.optimum.low


def observed(
    scenario: Scenario, stepper: Stepper, script: np.ndarray | None = None, *, anywhere: bool = False
) -> Arrays:
    """Take the scenario's steps, and give the constants with each observable as [step, trial].

    The records' x* is the minimiser or, with `anywhere`, the iterate of another trial and step.
    """
    steps, biases = scenario.schedule.floats(1, scenario.N, scenario.N)
    added = scenario.problem.bias != 0  # A zeroth-order oracle makes its own bias.
    path = stepper.advance(steps, biases * added, script)
    x = np.moveaxis(np.concatenate([path.x, stepper.x[None]]), 1, 0)
    point = np.roll(x[:, :0:-1], 1, axis=2) if anywhere else scenario.base.point[:, None]
    values: Arrays = {**scenario.constants, "N": np.arange(1, scenario.N + 1)[:, None]}
    values |= {"step": steps[:, None], "bias": biases[:, None]} | _each_step(scenario, path, x, point)
    return values | _sums(scenario, values, x[:, :-1])


def _each_step(scenario: Scenario, path: Path, iterates: np.ndarray, point: np.ndarray) -> Arrays:
    mirror, x, following = scenario.problem.mirror, iterates[:, :-1], iterates[:, 1:]
    answer, noise = np.moveaxis(path.oracle, 1, 0), np.moveaxis(path.noise, 1, 0)
    return {
        "divergence": mirror.divergence(point, x),
        "next_divergence": mirror.divergence(point, following),
        "step_divergence": mirror.divergence(following, x),
        "distance": mirror.primal_norm(point - x),
        "step_length": mirror.primal_norm(following - x),
        "excess": _excess(scenario, x),
        "answer_norm": mirror.dual_norm(answer),
        "push": (answer * (point - x)).sum(0),
        "next_push": (answer * (point - following)).sum(0),
        "mirror_push": (mirror.divergence_gradient(following, x) * (point - following)).sum(0),
        "noise_push": (noise * (point - x)).sum(0),
    }


def _sums(scenario: Scenario, values: Arrays, x: np.ndarray) -> Arrays:
    step, bias, convexity = values["step"], values["bias"], values["sigma_R"]
    discount = np.cumprod(1 / (1 + 2 * step * bias / convexity), axis=0)
    increments, average = discount * step * values["noise_push"], (step * x).cumsum(1) / step.cumsum(0)
    return {
        "discount": discount,
        "first_divergence": values["divergence"][:1],
        "martingale": increments.cumsum(0),
        "earlier_martingale": increments.cumsum(0) - increments,
        "noise_sum": (step * values["noise_push"]).cumsum(0),
        "bias_sum": (step * bias * values["distance"]).cumsum(0),
        "excess_sum": (step * values["excess"]).cumsum(0),
        "squares_sum": (step**2 * values["answer_norm"] ** 2 / (2 * convexity)).cumsum(0),
        "gap": _excess(scenario, average),
        "average_distance": scenario.problem.mirror.primal_norm(average - scenario.base.point[:, None]),
    }


def _whole_runs(
    _: AuditContext, scenario: Scenario, law: FiniteLaw, direction: tuple[float, ...]
) -> PathCheck:
    """Every run, as [lambda, epsilon, outcome]. Each step draws `law` along `direction`, at the noise's scale."""
    draws, weights = law.independent(scenario.N)
    script = scenario.constants["nu1"] * draws[:, None] * np.array(direction)[:, None]
    seen = observed(scenario, Stepper(scenario.problem, weights.size, noise=Scripted()), script)
    values = {name: value[-1:] if np.ndim(value) else value for name, value in seen.items()}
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


def _paths(context: AuditContext, scenario: Scenario, anywhere: bool) -> PathCheck:
    values = observed(scenario, scenario.stepper(scenario.trials_in(context)), anywhere=anywhere)
    # Divergences and excesses are differences of numbers of about 1.
    return PathCheck(values, 1e-3, schedule=scenario.schedule)


def _series(_: AuditContext, scenario: Scenario) -> SeriesCheck:
    return SeriesCheck(scenario.schedule)


def _trend(context: AuditContext, scenario: Scenario) -> TrendCheck:
    """The quantities that have limits, after the first hundredth of the steps and after the last."""
    seen = observed(scenario, scenario.stepper(scenario.trials_in(context)))
    ends = [scenario.N // 100 - 1, scenario.N - 1]
    values = {name: seen[name][ends] for name in ("N", "excess_sum", "average_distance", "gap")}
    swing = np.array([np.ptp(seen["divergence"][end // 2 : end + 1], axis=0) for end in ends])
    return TrendCheck(values | {"swing": swing, "last_distance": seen["distance"][ends]}, scenario.schedule)


_SHORT = [replace(each, N=200, trials=25) for each in (*s.TYPICAL, s.WORST_CASE, s.STALLED)]
_LONG = [replace(each, trials=50) for each in s.TYPICAL]
_SCHEDULES = [replace(each, label=f"the schedule of {each.description}") for each in s.TYPICAL]
_SUPPORTS = ("smd.assumption1", "smd.assumption2", "smd.assumption3", "smd.eq4")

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
    *on_each("smd.eq2 smd.eq3", _SHORT, _paths, True),
    *on_each("smd.eq5 smd.eq6 smd.eq7 smd.sharp.step.sum smd.sharp.step.increment", _SHORT, _paths, False),
    *on_each("smd.assumption2 smd.assumption3", _SCHEDULES, _series),
    *on_each("smd.thm1 smd.thm2 smd.cor1 smd.thm3.4", _LONG, _trend, rests_on=_SUPPORTS),
)
