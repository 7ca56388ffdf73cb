"""The almost sure limits: their assumptions decided, their trends simulated, and the rate derived."""

from functools import partial

import numpy as np
import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.papers.mirror_descent.limits import power
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.engine.dynamics import Watch
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.experiments.mirror_descent.instances import TYPICAL, Instance
from sgdbounds_verify.experiments.mirror_descent.measuring import excess
from sgdbounds_verify.judging.experiment import Experiment, Lab, once
from sgdbounds_verify.judging.symbolic import Symbolic
from sgdbounds_verify.judging.trend import Series, Trend

_CHECKPOINTS = np.array([100, 10_000])
_CHUNK, _TRIALS = 100, 50


def _series(instance: Instance, lab: Lab) -> Series:
    return Series(instance.prepared(lab).schedule)


def _trend(lab: Lab, instance: Instance) -> Trend:
    prepared, count = instance.prepared(lab), int(_CHECKPOINTS[-1])
    problem, mirror, minimiser = prepared.problem, prepared.problem.mirror, prepared.minimiser
    steps, biases = Schedule(prepared.schedule.step, problem.bias).floats(1, count, count)
    watch = Watch(records=("x",), average=True)
    stepper = Stepper(problem, lab.trials(_TRIALS), seed=lab.seed_for(instance.words), watch=watch)
    rows, divergences, excess_sum = [], [], np.zeros(stepper.trials)
    for end in range(_CHUNK, count + 1, _CHUNK):
        chunk = slice(end - _CHUNK, end)
        x = np.moveaxis(stepper.advance(steps[chunk], biases[chunk]).x, 1, 0)
        divergences.append(mirror.divergence(minimiser[:, None], x))
        excess_sum = excess_sum + steps[chunk] @ excess(prepared, x)
        if end in _CHECKPOINTS:
            row = {
                "swing": np.ptp(np.concatenate(divergences)[end // 2 - 1 :], axis=0),
                "excess_sum": excess_sum,
                "last_distance": mirror.primal_norm(x[:, -1] - minimiser),
                "average_distance": mirror.primal_norm(stepper.average - minimiser),
                "gap": excess(prepared, stepper.average),
            }
            rows.append(row)
    values = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
    return Trend(values | {"N": _CHECKPOINTS[:, None]}, prepared.schedule)


def _rate(_: Lab) -> Symbolic:
    """Every p in (0, 1) is 1/(1 + q). A sum of falling terms is their integral, plus at most the first."""
    q, remainder = sympy.symbols("q remainder", positive=True)
    integral = (s.N ** (q / (1 + q)) - 1) * (1 + q) / q
    return Symbolic({1 - power: q / (1 + q), s.total(s.k**-power): integral + remainder})


_SUPPORTS = ("smd.assumption1", "smd.assumption2", "smd.assumption3", "smd.eq4")

EXPERIMENTS = (
    *(
        Experiment(claim, f"the schedule of {instance.words}", partial(_series, instance))
        for claim in ("smd.assumption2", "smd.assumption3")
        for instance in TYPICAL
    ),
    *(
        Experiment(claim, instance.words, once(_trend, instance), rests_on=_SUPPORTS)
        for claim in ("smd.thm1", "smd.thm2", "smd.cor1", "smd.thm3.4")
        for instance in TYPICAL
    ),
    Experiment("smd.rate", "every p between 0 and 1", _rate),
)
