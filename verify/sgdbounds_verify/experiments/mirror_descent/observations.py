"""The quantities that the proofs speak of, computed along simulated steps."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sgdbounds_verify.engine.stepper import Path, Stepper
from sgdbounds_verify.experiments.scenario import Scenario

Arrays = dict[str, Any]

# Each mirror map's gradient, up to a constant that the proofs' differences cancel.
_MIRROR_GRADIENTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"euclidean": np.array, "entropy": np.log}


def excess(scenario: Scenario, x: np.ndarray) -> np.ndarray:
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
    slopes = np.diff(_MIRROR_GRADIENTS[mirror.name](iterates), axis=1)
    return {
        "divergence": mirror.divergence(point, x),
        "next_divergence": mirror.divergence(point, following),
        "step_divergence": mirror.divergence(following, x),
        "distance": mirror.primal_norm(point - x),
        "step_length": mirror.primal_norm(following - x),
        "excess": excess(scenario, x),
        "answer_norm": mirror.dual_norm(answer),
        "push": (answer * (point - x)).sum(0),
        "next_push": (answer * (point - following)).sum(0),
        "mirror_push": (slopes * (point - following)).sum(0),
        "noise_push": (noise * (point - x)).sum(0),
    }


def _sums(scenario: Scenario, values: Arrays, x: np.ndarray) -> Arrays:
    step, bias, convexity = values["step"], values["bias"], values["sigma_R"]
    discount = np.cumprod(1 / (1 + 2 * step * bias / convexity), axis=0)
    increments = discount * step * values["noise_push"]
    return {
        "discount": discount,
        "first_divergence": values["divergence"][:1],
        "martingale": increments.cumsum(0),
        "earlier_martingale": increments.cumsum(0) - increments,
        "noise_sum": (step * values["noise_push"]).cumsum(0),
        "bias_sum": (step * bias * values["distance"]).cumsum(0),
        "excess_sum": (step * values["excess"]).cumsum(0),
        "squares_sum": (step**2 * values["answer_norm"] ** 2 / (2 * convexity)).cumsum(0),
        "gap": excess(scenario, (step * x).cumsum(1) / step.cumsum(0)),
    }


def last(values: Arrays) -> Arrays:
    """The values at the last step, as rows over the trials."""
    return {name: value[-1:] if np.ndim(value) else value for name, value in values.items()}
