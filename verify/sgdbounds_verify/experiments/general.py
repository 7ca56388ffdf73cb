"""Experiments for the bounds that need no diameter, and for the one-step inequalities behind them."""

from dataclasses import replace
from typing import Any

import numpy as np

from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.framework import AuditContext, tried
from sgdbounds_verify.experiments.mirror_descent.scenarios import MirrorScenario as Average
from sgdbounds_verify.experiments.mirror_descent.scenarios import formula
from sgdbounds_verify.experiments.scenario import NamedProblem, Scenario, guarantee, on_each
from sgdbounds_verify.judging.checks import PathCheck
from sgdbounds_verify.problems.noise import Rademacher, TableNoise
from sgdbounds_verify.problems.sets import Ball, Box, Simplex


class Last(Average):
    """A scenario of mirror descent, measured at its last iterate."""

    algorithm = catalog.algorithm("mirror-descent", iterate="last")


class Free(Scenario):
    """A scenario of SGD with no constraint."""

    algorithm = catalog.algorithm("projected-sgd")


class _GrowingNoise(Rademacher):
    """A noise of ±(2 + sqrt(6f)) for f = x/10, which grows with f. Only its typed constants are true of it."""

    def sample(self, state: Any, variates: Any) -> Any:
        return variates * (2 + np.sqrt(0.6 * state["x"])), {}


def _on(objective: str, end: float, start: float) -> NamedProblem:
    return formula(f"{objective} on [0, {end}], from {start}", objective, 0, set=Box(0, end), start=[start])


def _spiked(scenario: Scenario) -> Scenario:
    """The noise is -9 with probability 0.1, and the first step is long, so that one draw decides the tail."""
    spike, label = TableNoise([-9, 1], [0.1, 0.9]), f"{scenario.description}, with a rare spike"
    return replace(scenario, trials=40_000, noise=spike, typed={"delta": "0.09"}, label=label)


def _one_step(_: AuditContext, free: bool) -> PathCheck:
    """Random steps on f = x²/4 + max(x, 0)²/2 + kink·|x|/2: on [-1, 1], or with no kink on the whole line."""
    x, z, noise, alpha = np.random.default_rng(0).uniform([-1, -1, -2, 0], [1, 1, 2, 1], (100_000, 4)).T
    kink = 0 if free else 0.4

    def f(at: np.ndarray) -> np.ndarray:
        return at**2 / 4 + np.maximum(at, 0) ** 2 / 2 + kink * np.abs(at) / 2

    g = x / 2 + np.maximum(x, 0) + kink * np.sign(x) / 2
    after = x - alpha * (g + noise) if free else np.clip(x - alpha * (g + noise), -1, 1)
    values = {"mu": 0.5, "L": 1.5, "ell_mean": 1.5, "kink": kink, "sigma_R": 1, "alpha": alpha}
    values |= {"excess_now": f(x) - f(z), "excess_next": f(after) - f(z), "push": noise * (z - x)}
    values |= {"before": (z - x) ** 2 / 2, "after": (z - after) ** 2 / 2, "along": noise * g}
    return PathCheck(values | {"oracle": abs(g + noise), "noise": abs(noise), "gradient": abs(g)}, scale=1)


_MAXIMUM = formula("twice the largest of 100 coordinates", "2*max(x)", np.full(100, -0.3), set=Ball(3))
_NEAREST = {"R_y": "4.5", "excess": 0, "nu": 2, "L": 0, "kink": "sqrt(8)", "osc": "0.6"}
_ENTROPY = formula(
    "a linear objective on a simplex", "2*sum(x) - 4*x1", np.eye(10)[0], set=Simplex(), mirror="entropy"
)
_SQUARE = formula("x1^2 on the whole line, from 5", "x1^2", 0, start=[5])
_DECAY = "max(2 - k, 0.002*(1 - (k - 1)/N))"

_AVERAGES = (
    Average(_on("x1/10", 50, 15), "0.05", 20_000, 8000, Rademacher(2)),
    Average(_on("3*x1", 1, 0.5), "4", 2),
    Average(_ENTROPY, "0.005", 500),
    Average(_MAXIMUM, "0.15", 100, typed=_NEAREST),
    Average(_MAXIMUM, "0.1", 100, typed=_NEAREST, label=f"{_MAXIMUM.name}, with short steps"),
)
_GROWING = Average(
    _on("x1/10", 200, 15), "0.05", 20_000, 2000, _GrowingNoise(2), {"sigma_star": 2, "L_noise": 3}
)
_LASTS = (
    Last(_MAXIMUM, "0.0015*(100 - k)", 99, typed=_NEAREST | {"beta": "0.0015"}),
    Last(_on("2*x1", 9, 6), "0.01", 100, typed={"R_y": 8, "excess": 4, "beta": "0.01"}),
    Last(_on("2*x1", 9, 4), "0.01", 100),
    Last(_on("2*x1 + x1^2/10", 4.5, 4.5), "0.01", 100, typed={"beta": "0.01"}),
)
_FREE = (
    Free(_SQUARE, "0.3", 200),
    # The run stays in [-1, 1], so u bounds its measure, without which no sample can confirm a mean.
    Free(
        formula("x1^2 with noise, from 1", "x1^2", 0, start=[1]),
        "0.3",
        200,
        400_000,
        Rademacher(0.7),
        {"u": 2},
    ),
)

EXPERIMENTS = (
    *on_each("smd.average.mean", _AVERAGES, guarantee),
    *on_each("smd.average.mean", [_GROWING], guarantee, cases=["smooth objective, noise that grows"]),
    *on_each(
        "smd.average.tail", [_spiked(Average(_on("x1/2", 50, 9), "max(2 - k, 0.002)", 20_000))], guarantee
    ),
    *on_each("smd.last.mean", _LASTS, guarantee),
    *on_each("smd.last.tail", [_spiked(Last(_on("x1/2", 50, 9), _DECAY, 20_000)), _LASTS[-1]], guarantee),
    *on_each("psgd.free.mean", _FREE, guarantee),
    *on_each("psgd.free.tail", [_spiked(Free(_SQUARE, "max(0.2 - k/10, 0.001)", 2001))], guarantee),
    *tried("smd.step.lipschitz smd.step.smooth", "random steps on a function with a kink", _one_step, False),
    *tried("psgd.free.step", "random steps on a smooth function", _one_step, True),
)
