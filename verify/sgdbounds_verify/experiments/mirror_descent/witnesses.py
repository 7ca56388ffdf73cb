"""Counterexamples for errata E2 and E3. They are ordinary experiments, so the repairs meet them too."""

from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np

from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.claims.measure import AVERAGE_GAP
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.stepper import Scripted
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.mirror_descent.guarantees import SUB_GAUSSIAN
from sgdbounds_verify.experiments.mirror_descent.observations import excess
from sgdbounds_verify.experiments.mirror_descent.scenarios import MirrorScenario, formula, ramp
from sgdbounds_verify.experiments.scenario import NamedProblem, Scenario, guarantee, on_each
from sgdbounds_verify.judging.evidence import Sample, Trials
from sgdbounds_verify.judging.measures import trivial_bound
from sgdbounds_verify.problems.noise import Gaussian
from sgdbounds_verify.problems.sets import Ball

_SIDEWAYS_SIZE = 0.16


def _sideways_noise(random: np.random.Generator, x: np.ndarray) -> np.ndarray:
    """Uniform on a sphere orthogonal to the first axis and to x."""
    noise = np.zeros_like(x)
    noise[1:], rest = random.standard_normal(x[1:].shape), x[1:]
    squares = np.einsum("it,it->t", rest, rest)
    noise[1:] -= rest * (np.einsum("it,it->t", noise[1:], rest) / np.where(squares > 0, squares, 1))
    return noise * (_SIDEWAYS_SIZE / np.sqrt(np.einsum("it,it->t", noise, noise)))


def _sideways_gaps(_: AuditContext, scenario: Scenario, trials: Trials) -> Sample:
    stepper = scenario.stepper(trials, noise=Scripted(), records=())
    random, average = np.random.default_rng(astuple(trials)), 0 * stepper.x
    for step, share in zip(scenario.steps, scenario.steps / scenario.steps.sum(), strict=True):
        average += share * (x := stepper.x)
        stepper.advance([step], script=_sideways_noise(random, x))
    return Sample(excess(scenario, average)[None], trivial_bound(AVERAGE_GAP, scenario.setting))


class _Sideways(MirrorScenario):
    """A scenario whose noise is replaced by that of `_sideways_noise`."""

    def sample(self, context: AuditContext, bounded: object, radius: str | None, trials: Trials) -> Sample:
        return context.shared(_sideways_gaps, self, trials)


def _on_ball(name: str, objective: str, n: int, radius: float, **options: Any) -> NamedProblem:
    return formula(name, objective, -radius * np.eye(n)[0], set=Ball(radius), **options)


# nu2 is the root of the noise's fourth moment, as in the paper's proof, and a is that of the repaired lemma.
GAUSSIAN = MirrorScenario(
    _on_ball("f = x1 on the unit ball in 200 dimensions, with standard normal noise", "x1", 200, 1),
    "0.01*(1 + k/1e5)^-0.6",
    30_000,
    8,
    Gaussian(1),
    {"nu2": "sqrt(200*202)", "a": "2.02", "epsilon": "0.3"},
)
_SMALL = "f = x1/100 on the unit ball in 200 dimensions, with normal noise of deviation 1/100"
_RESCALED = {"nu2": "sqrt(200*202)/1e4", "a": "2.02e-4", "epsilon": "0.003", "delta": "1e-5"}
GAUSSIAN_RESCALED = MirrorScenario(
    _on_ball(_SMALL, "x1/100", 200, 1), "(1 + k/1e5)^-0.6", 30_000, 8, Gaussian(0.01), _RESCALED
)

# The script replaces this noise, and has the same sub-Gaussian constant: its radius over sqrt(100).
_ACROSS = (
    "f = 0.015*x1 on a ball in 102 dimensions, with noise of fixed length at right angles to the iterate"
)
_TILT = _on_ball(_ACROSS, "0.015*x1", 102, 1.25, start=1.25 * np.eye(102)[0], noise=Gaussian(0.016))
SIDEWAYS = _Sideways(
    _TILT, "min(1, 5000/k)", 5000, 64, typed={"nu2": "0.16^2", "a": "2*0.016^2*104/102", "epsilon": "0.0057"}
)

# Conditions t_0 and t_1 of Corollary 2 are both just met.
_JUST_MET = ramp("f = x on [0, 2], where the corollary's conditions are just met", "x1", 2)
_BARELY = MirrorScenario(_JUST_MET, "0.001", 100_000, typed={"epsilon": "0.061"})


def _not_derived() -> str:
    theorem = planning.evaluate(catalog.find("smd.thm3.6"), _BARELY.setting.having({"N": _BARELY.N}))
    delta = _BARELY.constants["delta"]
    if theorem.value is None or float(theorem.value) <= delta:
        return ""
    return (
        f"true, but does not follow from Theorem 3.6, which gives {brief(theorem.value)} where the corollary "
        f"gives {delta:g}, on {_BARELY.description}"
    )


EXPERIMENTS = (
    *on_each("smd.thm3.10 smd.eq11", [GAUSSIAN], guarantee),
    *on_each("smd.cor3", [GAUSSIAN_RESCALED], guarantee),
    *on_each(SUB_GAUSSIAN, [SIDEWAYS], guarantee),
    # At the witness's epsilon the repairs promise nothing, so they are also tried at their own accuracy.
    *on_each(SUB_GAUSSIAN, [SIDEWAYS], partial(guarantee, epsilon=None)),
    *on_each("smd.cor2", [_BARELY], guarantee, remark=_not_derived),
)
