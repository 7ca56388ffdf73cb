"""The runs behind errata E2 and E3. They are ordinary experiments, which every form of a claim meets."""

from functools import partial

import numpy as np

from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.dynamics import Watch
from sgdbounds_verify.engine.stepper import Scripted, Stepper
from sgdbounds_verify.experiments.mirror_descent.guarantees import SUB_GAUSSIAN, Trials
from sgdbounds_verify.experiments.mirror_descent.instances import Instance
from sgdbounds_verify.experiments.mirror_descent.measuring import excess
from sgdbounds_verify.experiments.runs import Request, Runs
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.experiment import Described, Experiment, Lab
from sgdbounds_verify.problems.noise import Gaussian
from sgdbounds_verify.problems.sets import Ball, Box

# nu2 is the root of the noise's fourth moment, as in the paper's proof, and a is that of the repaired lemma.
GAUSSIAN = Instance(
    "f = x1 on the unit ball in 200 dimensions, with standard normal noise",
    "x1",
    -np.eye(200)[0],
    "0.01*(1 + k/1e5)^-0.6",
    {"set": Ball(1), "noise": Gaussian(1)},
    {"nu2": "sqrt(200*202)", "a": "2.02", "epsilon": "0.3"},
)
GAUSSIAN_RESCALED = Instance(
    "f = x1/100 on the unit ball in 200 dimensions, with normal noise of deviation 1/100",
    "x1/100",
    GAUSSIAN.minimiser,
    "(1 + k/1e5)^-0.6",
    {"set": Ball(1), "noise": Gaussian(0.01)},
    {"nu2": "sqrt(200*202)/1e4", "a": "2.02e-4", "epsilon": "0.003", "confidence": "0.99999"},
)

_SIDEWAYS_SIZE, _SIDEWAYS_STEPS = 0.16, 5000
# The script replaces this noise, and has the same sub-Gaussian constant: its radius over sqrt(100).
SIDEWAYS = Instance(
    "f = 0.015*x1 on a ball in 102 dimensions, with noise of fixed length at right angles to the iterate",
    "0.015*x1",
    -1.25 * np.eye(102)[0],
    f"min(1, {_SIDEWAYS_STEPS}/k)",
    {"set": Ball(1.25), "start": 1.25 * np.eye(102)[0], "noise": Gaussian(0.016)},
    {"nu2": "0.16^2", "a": "2*0.016^2*104/102", "epsilon": "0.0057"},
)

# Conditions t_0 and t_1 of Corollary 2 are both just met.
_BARELY = Instance(
    "f = x on [0, 2], where the corollary's conditions are just met",
    "x1",
    0,
    "0.001",
    {"set": Box(0, 2), "start": [2]},
    {"epsilon": "0.061"},
)
_BARELY_STEPS = 100_000


def _sideways_noise(random: np.random.Generator, _: int, x: np.ndarray) -> np.ndarray:
    """Uniform on a sphere orthogonal to the first axis and to x."""
    noise = np.zeros_like(x)
    noise[1:], rest = random.standard_normal(x[1:].shape), x[1:]
    squares = np.einsum("it,it->t", rest, rest)
    noise[1:] -= rest * (np.einsum("it,it->t", noise[1:], rest) / np.where(squares > 0, squares, 1))
    return noise * (_SIDEWAYS_SIZE / np.sqrt(np.einsum("it,it->t", noise, noise)))


def _sideways_gaps(lab: Lab, trials: int, seed: int) -> Sample:
    prepared = SIDEWAYS.prepared(lab)
    stepper = Stepper(prepared.problem, trials, noise=Scripted(), watch=Watch(average=True))
    steps = prepared.schedule.floats(1, _SIDEWAYS_STEPS, _SIDEWAYS_STEPS)[0]
    stepper.advance(steps, script=partial(_sideways_noise, np.random.default_rng(seed)))
    return Sample(excess(prepared, stepper.average)[None], prepared.numbers["G"] * prepared.numbers["D"])


def _sideways(at_epsilon: bool, lab: Lab) -> Runs:
    """At the witness's epsilon the repairs promise nothing, so they are also tried at their own accuracy."""
    setting = SIDEWAYS.prepared(lab).setting

    def draw(request: Request) -> Sample:
        return lab.shared(_sideways_gaps, request.trials, request.seed)

    chosen = setting if at_epsilon else setting.having({"epsilon": None})
    return Runs(chosen, (_SIDEWAYS_STEPS,), draw, lab.trials(64), lab.seed_for(SIDEWAYS.words))


def _not_derived(lab: Lab) -> Described:
    runs = Trials(_BARELY, (_BARELY_STEPS,))(lab)
    theorem = planning.evaluate(catalog.find("smd.thm3.6"), runs.setting.having({"N": _BARELY_STEPS}))
    delta = float(runs.setting.constants["delta"].value)
    if theorem.value is None or float(theorem.value) <= delta:
        return Described(runs)
    remark = (
        f"true, but does not follow from Theorem 3.6, which gives {brief(theorem.value)} where the corollary "
        f"gives {delta:g}, on {_BARELY.words}"
    )
    return Described(runs, remark=remark)


EXPERIMENTS = (
    *Trials(GAUSSIAN, (30_000,), 8).experiments(["smd.thm3.10", "smd.eq11"]),
    *Trials(GAUSSIAN_RESCALED, (30_000,), 8).experiments(["smd.cor3"]),
    *(
        Experiment(claim, SIDEWAYS.words, partial(_sideways, at_epsilon))
        for claim in SUB_GAUSSIAN
        for at_epsilon in (True, False)
    ),
    Experiment("smd.cor2", _BARELY.words, _not_derived),
)
