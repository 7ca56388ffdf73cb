"""Checks that the gradient oracles keep their constants, by quadrature in place of random draws."""

from functools import partial

import numpy as np

from sgdbounds_verify.engine import oracle
from sgdbounds_verify.experiments.framework import AuditContext, Experiment
from sgdbounds_verify.experiments.mirror_descent.laws import COIN, NORMAL, FiniteLaw
from sgdbounds_verify.experiments.mirror_descent.scenarios import ENTROPY, MirrorScenario, formula
from sgdbounds_verify.experiments.scenario import Scenario, on_each
from sgdbounds_verify.judging.checks import PathCheck
from sgdbounds_verify.problems.noise import Gaussian, ZerothOrder
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.sets import Ball

_SMOOTHING = 0.5

_GRID_ERROR = 0.02
"""Allowed for the grid at a kink. It misses the mean of |u| by 0.004."""


def _frozen(_: AuditContext, scenario: Scenario, law: FiniteLaw) -> PathCheck:
    """Assumption 1 at the first step, with the constants that the problem derives."""
    problem, (draws, weights) = scenario.problem, law.independent(scenario.problem.dimension)
    x, bias = problem.start[:, None], float(scenario.schedule.floats(1, 1, 1)[1][0])
    answer = oracle.ask(problem.objective, problem.noise, {"x": x + 0 * draws}, _SMOOTHING, draws)[0].estimate
    if problem.bias != 0:
        answer = answer + bias * oracle.bias_direction(problem, x)
    missed = answer @ weights[:, None] - problem.objective.gradient(x)
    norms = {"answer_norm": problem.mirror.dual_norm(answer), "bias_norm": problem.mirror.dual_norm(missed)}
    return PathCheck({**scenario.constants, "bias": bias, **norms}, weights=weights)


def _smoothed(_: AuditContext, text: str, n: int, constant: float, error: float) -> PathCheck:
    """The zeroth-order oracle at the origin. `constant` is L or L_0."""
    objective, (draws, weights) = FormulaObjective.read(text, n, None), NORMAL.independent(n)
    origin = np.zeros((n, 1))
    answer = oracle.ask(objective, ZerothOrder(_SMOOTHING), {"x": 0 * draws}, _SMOOTHING, draws)[0].estimate
    gradient = objective.gradient(origin)[:, 0]
    values = {
        "n": n,
        "mu": _SMOOTHING,
        "L": constant,
        "L_0": constant,
        "G": np.linalg.norm(gradient),
        "answer_norm": np.linalg.norm(answer, axis=0),
        "bias_norm": np.linalg.norm(answer @ weights - gradient),
        "smoothing_error": abs(objective.value(_SMOOTHING * draws) @ weights - objective.value(origin)),
    }
    return PathCheck(values, scale=1e-3, error=error, weights=weights)


def _at_the_origin(
    claim: str, text: str, constant: float, case: str = "", error: float = 0
) -> list[Experiment]:
    where, cases = f"f = {text} at the origin, in dimension", [case] if case else []
    return [Experiment(claim, f"{where} {n}", _smoothed, (text, n, constant, error), cases) for n in (1, 2)]


_on_disc = partial(formula, set=Ball(1))
_BIASED = "a linear objective, with Gaussian noise and a bias"
_LINEAR = _on_disc(_BIASED, "3*x1 + 4*x2", [-0.6, -0.8], noise=Gaussian(2), bias=1, bias_direction=[3, 4])
_WAVY = "sum(x^2) - cos(x1)"
_SMOOTH = _on_disc(f"{_WAVY}, with the zeroth-order oracle", _WAVY, [0, 0], start=[0.6, 0.8])

EXPERIMENTS = (
    *on_each("smd.assumption1", [MirrorScenario(_LINEAR, "1")], _frozen, NORMAL),
    *on_each("smd.assumption1", [ENTROPY], _frozen, COIN),
    *on_each(
        "smd.assumption1", [MirrorScenario(_SMOOTH, "1", noise=ZerothOrder(_SMOOTHING))], _frozen, NORMAL
    ),
    *_at_the_origin("smd.zeroth.smooth", "3*x1", 0),
    *_at_the_origin("smd.zeroth.smooth", "sum(x^2)", 2),
    *_at_the_origin("smd.zeroth.smooth", "x1 + sum(x*abs(x))", 2, error=_GRID_ERROR),
    *_at_the_origin("smd.zeroth.lipschitz", "2*norm(x)", 2, "second moment"),
    *_at_the_origin("smd.zeroth.lipschitz", "2*norm(x)", 2, "smoothing", _GRID_ERROR),
)
