"""The runs behind errata E2 and E3. They are ordinary experiments, which every form of a claim meets."""

from dataclasses import replace
from functools import partial

import numpy as np

from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.dynamics import Watch
from sgdbounds_verify.engine.stepper import Scripted
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.mirror_descent.guarantees import SUB_GAUSSIAN, gaps
from sgdbounds_verify.experiments.mirror_descent.observations import excess
from sgdbounds_verify.experiments.mirror_descent.scenarios import scenario
from sgdbounds_verify.experiments.scenario import Scenario, on_each
from sgdbounds_verify.judging.checks import GuaranteeCheck
from sgdbounds_verify.judging.evidence import Sample, Trials
from sgdbounds_verify.judging.observables import trivial_bound
from sgdbounds_verify.problems.noise import Gaussian
from sgdbounds_verify.problems.sets import Ball, Box

_on_ball = partial(scenario, minimiser=-np.eye(200)[0], set=Ball(1))

# nu2 is the root of the noise's fourth moment, as in the paper's proof, and a is that of the repaired lemma.
GAUSSIAN = _on_ball(
    "f = x1 on the unit ball in 200 dimensions, with standard normal noise",
    "x1",
    step="0.01*(1 + k/1e5)^-0.6",
    noise=Gaussian(1),
    typed={"nu2": "sqrt(200*202)", "a": "2.02", "epsilon": "0.3"},
)
GAUSSIAN_RESCALED = _on_ball(
    "f = x1/100 on the unit ball in 200 dimensions, with normal noise of deviation 1/100",
    "x1/100",
    step="(1 + k/1e5)^-0.6",
    noise=Gaussian(0.01),
    typed={"nu2": "sqrt(200*202)/1e4", "a": "2.02e-4", "epsilon": "0.003", "delta": "1e-5"},
)

_SIDEWAYS_SIZE, _SIDEWAYS_STEPS = 0.16, 5000
# The script replaces this noise, and has the same sub-Gaussian constant: its radius over sqrt(100).
SIDEWAYS = scenario(
    "f = 0.015*x1 on a ball in 102 dimensions, with noise of fixed length at right angles to the iterate",
    "0.015*x1",
    -1.25 * np.eye(102)[0],
    f"min(1, {_SIDEWAYS_STEPS}/k)",
    {"nu2": "0.16^2", "a": "2*0.016^2*104/102", "epsilon": "0.0057"},
    set=Ball(1.25),
    start=1.25 * np.eye(102)[0],
    noise=Gaussian(0.016),
)
SIDEWAYS = replace(SIDEWAYS, N=_SIDEWAYS_STEPS, trials=64)

# Conditions t_0 and t_1 of Corollary 2 are both just met.
_BARELY = scenario(
    "f = x on [0, 2], where the corollary's conditions are just met",
    "x1",
    0,
    "0.001",
    {"epsilon": "0.061"},
    set=Box(0, 2),
    start=[2],
)
_BARELY_STEPS = 100_000


def _sideways_noise(random: np.random.Generator, _: int, x: np.ndarray) -> np.ndarray:
    """Uniform on a sphere orthogonal to the first axis and to x."""
    noise = np.zeros_like(x)
    noise[1:], rest = random.standard_normal(x[1:].shape), x[1:]
    squares = np.einsum("it,it->t", rest, rest)
    noise[1:] -= rest * (np.einsum("it,it->t", noise[1:], rest) / np.where(squares > 0, squares, 1))
    return noise * (_SIDEWAYS_SIZE / np.sqrt(np.einsum("it,it->t", noise, noise)))


def _sideways_gaps(_: AuditContext, trials: Trials) -> Sample:
    stepper = SIDEWAYS.stepper(trials, noise=Scripted(), watch=Watch(average=True))
    random = np.random.default_rng(np.random.SeedSequence(trials.seed, spawn_key=(trials.first,)))
    stepper.advance(SIDEWAYS.steps, script=partial(_sideways_noise, random))
    return Sample(
        excess(SIDEWAYS, stepper.average)[None], trivial_bound(SIDEWAYS.algorithm.measure, SIDEWAYS.setting)
    )


def _sideways(context: AuditContext, scenario: Scenario, at_epsilon: bool) -> GuaranteeCheck:
    """At the witness's epsilon the repairs promise nothing, so they are also tried at their own accuracy."""

    def draw(quantity: object, radius: str | None, trials: Trials) -> Sample:
        return context.shared(_sideways_gaps, trials)

    setting = scenario.setting if at_epsilon else scenario.setting.having({"epsilon": None})
    return GuaranteeCheck(setting, [scenario.N], draw, scenario.trials_in(context))


def _not_derived() -> str:
    theorem = planning.evaluate(catalog.find("smd.thm3.6"), _BARELY.setting.having({"N": _BARELY_STEPS}))
    delta = _BARELY.constants["delta"]
    if theorem.value is None or float(theorem.value) <= delta:
        return ""
    return (
        f"true, but does not follow from Theorem 3.6, which gives {brief(theorem.value)} where the corollary "
        f"gives {delta:g}, on {_BARELY.description}"
    )


EXPERIMENTS = (
    *on_each("smd.thm3.10 smd.eq11", [GAUSSIAN], gaps, 30_000, 8),
    *on_each("smd.cor3", [GAUSSIAN_RESCALED], gaps, 30_000, 8),
    *on_each(SUB_GAUSSIAN, [SIDEWAYS], _sideways, True),
    *on_each(SUB_GAUSSIAN, [SIDEWAYS], _sideways, False),
    *on_each("smd.cor2", [_BARELY], gaps, _BARELY_STEPS, remark=_not_derived),
)
