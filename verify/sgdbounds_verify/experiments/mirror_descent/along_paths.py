"""The pathwise steps of the proofs, at every step of simulated runs, and the tails of their sums."""

from functools import partial

import numpy as np
import sympy

from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.experiments.mirror_descent.instances import (
    BALL,
    ENTROPY,
    HEAVY_BOX,
    STALLED,
    TYPICAL,
    WORST_CASE,
    Instance,
)
from sgdbounds_verify.experiments.mirror_descent.measuring import Arrays, last, measure
from sgdbounds_verify.judging.experiment import Experiment, Lab, once
from sgdbounds_verify.judging.pathwise import Paths
from sgdbounds_verify.judging.sampled import Samples
from sgdbounds_verify.judging.symbolic import Symbolic

_STEPS, _TRIALS = 200, 25
_TAIL_STEPS, _TAIL_TRIALS = 20, 1000


def _paths(lab: Lab, instance: Instance, anywhere: bool) -> Paths:
    prepared = instance.prepared(lab)
    stepper = Stepper(prepared.problem, lab.trials(_TRIALS), seed=lab.seed_for(instance.words))
    # Divergences and excesses are differences of numbers of about 1.
    return Paths(measure(prepared, stepper, _STEPS, anywhere=anywhere), 1e-3, schedule=prepared.schedule)


def _three_points(_: Lab) -> Symbolic:
    """Any mirror map, known by its values and gradients. The inner products add over the coordinates."""
    places = x, current, following = sympy.symbols("x current following", real=True)
    mirror, slope = sympy.Function("R"), sympy.Function("slope")
    pairs = {"divergence": (x, current), "next_divergence": (x, following), "step_divergence": places[:0:-1]}
    values = {name: mirror(a) - mirror(b) - slope(b) * (a - b) for name, (a, b) in pairs.items()}
    return Symbolic(values | {"mirror_push": (slope(following) - slope(current)) * (x - following)})


def _tails(instance: Instance, sum_name: str, lab: Lab) -> Samples:
    """Thresholds of a few times the sum's natural size, where a sample can confirm the bound."""
    prepared = instance.prepared(lab)
    numbers, steps = prepared.numbers, prepared.schedule.floats(1, _TAIL_STEPS, _TAIL_STEPS)[0]

    def draw(trials: int, seed: int) -> Arrays:
        sums = last(measure(prepared, Stepper(prepared.problem, trials, seed=seed), _TAIL_STEPS))
        return {name: sums[name] for name in ("martingale", "squares_sum")}

    if sum_name == "squares":
        thresholds = numbers["nu"] ** 2 * (steps @ steps) * np.array([1, 5])
    else:
        spread = numbers["D"] * np.linalg.norm(steps)
        thresholds = (
            spread * (5 * numbers["nu"] if sum_name == "chebyshev" else numbers["nu1"]) * np.array([1, 2])
        )
    values = {**numbers, "N": _TAIL_STEPS, "tau": thresholds[:, None], "epsilon": 1}
    trials, seed = lab.trials(_TAIL_TRIALS), lab.seed_for(instance.words)
    return Samples(values, draw, trials, seed, schedule=prepared.schedule)


_ANYWHERE = ("smd.eq2", "smd.eq3")
_AT_THE_MINIMISER = ("smd.eq5", "smd.eq6", "smd.eq7", "smd.sharp.step.sum", "smd.sharp.step.increment")

EXPERIMENTS = (
    Experiment("smd.eq2", "any mirror map", _three_points, cases=("three-point identity",)),
    *(
        Experiment(claim, instance.words, once(_paths, instance, claim in _ANYWHERE))
        for claim in (*_ANYWHERE, *_AT_THE_MINIMISER)
        for instance in (*TYPICAL, WORST_CASE, STALLED)
    ),
    *(
        Experiment(claim, instance.words, partial(_tails, instance, sum_name))
        for claim, sum_name, instances in (
            ("smd.eq9", "squares", (HEAVY_BOX, ENTROPY)),
            ("smd.eq10", "chebyshev", (HEAVY_BOX, ENTROPY)),
            ("smd.eq14", "chernoff", (BALL, ENTROPY)),
        )
        for instance in instances
    ),
)
