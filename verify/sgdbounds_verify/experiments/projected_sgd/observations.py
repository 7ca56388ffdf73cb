"""What the lemmas measure in one window, as arrays [row, trial] under the observables' names.

An observation's rows are the window's steps, or the iterates that those steps reach, or the window as a whole.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sgdbounds_verify.experiments.projected_sgd.processes import RunWindow, inner, size
from sgdbounds_verify.methods import stationarity
from sgdbounds_verify.problems.sets import Ball, ConvexSet, Simplex

Rows = dict[str, np.ndarray]
Observation = Callable[[RunWindow], Rows]

ERROR = " error"
"""Under a name with this ending stands a bound on the error of that name's values."""


def within(name: str, value: np.ndarray, error: np.ndarray) -> Rows:
    return {name: value, name + ERROR: np.broadcast_to(error, value.shape)}


def _between(name: str, low: np.ndarray, high: np.ndarray) -> Rows:
    return within(name, (low + high) / 2, np.abs(high - low) / 2)


def _before(totals: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros_like(totals[:1]), totals[:-1]])


def _most(values: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(values, axis=0)


def at_points(function: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """A function of x[coordinate, trial], applied to arrays [..., coordinate, trial] of one shape."""
    *rows, coordinates, trials = arrays[0].shape
    result = function(*(np.moveaxis(array, -2, 0).reshape(coordinates, -1) for array in arrays))
    if result.ndim == 1:
        return result.reshape(*rows, trials)
    return np.moveaxis(result.reshape(coordinates, *rows, trials), 0, -2)


def goldstein(domain: ConvexSet, x: np.ndarray, gradient: np.ndarray, radius: Any) -> np.ndarray:
    radii = np.broadcast_to(radius, x[..., 0, :].shape).ravel()
    gradient = np.broadcast_to(gradient, x.shape)
    return at_points(lambda x, g: stationarity.goldstein(domain, x, g, radii), x, gradient)


def after_steps(window: RunWindow) -> Rows:
    """The steps' sums at the iterate that each step reaches."""
    step = window.steps[:, None]
    sums = {"elapsed": step.cumsum(0), "squares": (step**2).cumsum(0), "fourth_powers": (step**4).cumsum(0)}
    return sums | {"step": step, "longest": _most(step)}


def before_steps(window: RunWindow) -> Rows:
    """The steps' sums where each step starts, and those of the whole window."""
    after = after_steps(window)
    whole = {"window_time": "elapsed", "window_squares": "squares", "window_step": "longest"}
    whole["alpha"] = "longest"
    rows = {name: np.full_like(after[source], after[source][-1, 0]) for name, source in whole.items()}
    return rows | after | {name: _before(after[name]) for name in ("elapsed", "squares", "fourth_powers")}


def noise_steps(window: RunWindow) -> Rows:
    """Both ends of each step, for A, B and M."""
    (a, _, noise), b, m = window.algorithm, window.bridge, window.mean.x
    a_to_b, b_to_m = size(a - b), size(b - m)
    return before_steps(window) | {
        "a_to_b": a_to_b[:-1],
        "next_a_to_b": a_to_b[1:],
        "b_to_m": b_to_m[:-1],
        "next_b_to_m": b_to_m[1:],
        "noise_size": size(noise),
        "cross": inner((m - b)[:-1], noise),
    }


def noise_totals(window: RunWindow) -> Rows:
    step = noise_steps(window)
    a_to_m = size(window.algorithm.x - window.mean.x)[1:]
    cross_sum = (2 * step["step"] * step["cross"]).cumsum(0)
    return after_steps(window) | {
        "a_to_m": a_to_m,
        "a_to_b": step["next_a_to_b"],
        "b_to_m": step["next_b_to_m"],
        "most_a_to_m": _most(a_to_m),
        "most_b_to_m": _most(step["next_b_to_m"]),
        "earlier_b_to_m": _most(step["b_to_m"]),
        "cross_sum": cross_sum,
        "most_cross_sum": _most(cross_sum),
        "noise_squares": ((step["step"] * step["noise_size"]) ** 2).cumsum(0),
    }


def frozen(window: RunWindow) -> Rows:
    """Rows are states at the window's last step; across each runs every value of that step's noise."""
    states = np.unique((window.mean.x - window.bridge)[-2], axis=1)
    cross = states.T[:: max(states.shape[1] // 32, 1)] @ window.algorithm.noise[-1]
    return {"cross": cross, "step": np.full((len(cross), 1), window.steps[-1])}


def lags(window: RunWindow) -> Rows:
    """Lemma 10's processes at every lag s, for AR(1) noise: given the past at s steps, z_k is φ^s z_{k-s}.

    On a window after the first, a lag that reaches back past its start sees no noise, as the docs' proof has it.
    """
    scenario, count = window.scenario, len(window.steps)
    known = np.concatenate([window.earlier_noise[None], window.algorithm.noise])
    padded = np.concatenate([np.zeros((count + 1, *known.shape[1:])), known])
    seen = [scenario.correlation**lag * padded[count + 2 - lag :][:count] for lag in range(count + 2)]
    means = [window.with_noise(noise) for noise in seen]
    rows = []
    for lag in range(count + 1):
        bridge = window.driven(means[lag].gradient + seen[lag + 1])
        apart, news = means[lag].x - bridge, seen[lag] - seen[lag + 1]
        psi = abs(scenario.correlation) ** lag * (1 - abs(scenario.correlation)) * scenario.constants["Psi2"]
        rows.append(
            before_steps(window)
            | {"psi": np.full((count, 1), psi), "news": size(news), "news_along": inner(apart[:-1], news)}
            | {"lag_own": size(apart)[:-1], "next_lag_own": size(apart)[1:]}
            | {"lag_across": size(bridge - means[lag + 1].x)[:-1]}
        )
    sums = {f"{name}_sum": sum(row[name] for row in rows) for name in ("lag_own", "lag_across")}
    sums["a_to_m"] = size(window.algorithm.x - window.mean.x)[:-1]
    return {name: np.concatenate([(row | sums)[name] for row in rows]) for name in rows[0] | sums}


def flow_steps(window: RunWindow) -> Rows:
    """During each step, for C, D and M."""
    flow, discrete, mean = window.flow, window.discrete, window.mean
    m_to_d, earlier_error = size(mean.x - discrete), _before(flow.pull_error)
    away = flow.integral(size(flow.nodes[:, :-1] - discrete[:-1, None]))
    apart = size(flow.gradient - mean.gradient[:, None]).max(axis=1)
    return (
        before_steps(window)
        | within("flow_move", window.farthest(flow.x), 2 * flow.error)
        | within("flow_to_m", window.farthest(mean.x), flow.error)
        | within("flow_to_d", window.farthest(discrete), flow.error + earlier_error)
        | within("flow_to_d_integral", away, flow.integral(flow.reach + earlier_error[:, None]))
        | within("gradient_apart", apart, flow.ell * flow.reach.max(axis=1))
        | within("m_to_d", m_to_d[:-1], earlier_error)
        | within("next_m_to_d", m_to_d[1:], flow.pull_error)
    )


def _gauge(domain: ConvexSet, vectors: np.ndarray) -> np.ndarray:
    """The least multiple of the set, about its centre, that holds each vector."""
    n = vectors.shape[-2]
    if isinstance(domain, Ball):
        return size(vectors) / domain.radius
    if isinstance(domain, Simplex):
        return (-n * vectors).max(axis=-2)
    low, high = domain.bounding_box(n)
    return (2 * np.abs(vectors) / (high - low)[:, None]).max(axis=-2)


def flow_totals(window: RunWindow) -> Rows:
    flow, discrete, domain = window.flow, window.discrete, window.scenario.problem.set
    u, D, r = (window.scenario.constants[name] for name in ("u", "D", "r"))
    centre = domain.centre_point(len(window.start))[:, None]
    pressure = inner(flow.nodes[:, 1:] - centre, flow.pulls - flow.moves).sum(axis=1).cumsum(0)
    # (45) writes the pressure without the normals, and in that form it is continuous in the path.
    drift = (u + flow.ell * D) * flow.integral(flow.reach) + (size(flow.moves) ** 2).sum(axis=1) / 2
    reflections = flow.pulls.sum(axis=1) - np.diff(discrete, axis=0)
    return (
        after_steps(window)
        | within("c_to_d", size(flow.x - discrete)[1:], flow.error + flow.pull_error)
        | within("m_to_d", size(window.mean.x - discrete)[1:], flow.pull_error)
        | within("gauge", _most(_gauge(domain, flow.pulls.cumsum(axis=1)).max(axis=1)), flow.pull_error / r)
        | within("pressure", pressure, drift.cumsum(0) + D * flow.error)
        | {"reflection_support": at_points(lambda each: domain.support(each.T), reflections)}
        | {"reflection_along": inner(reflections, discrete[1:])}
    )


def deviations(window: RunWindow) -> Rows:
    deviation, error = window.deviation, window.flow.error
    bounded = within("deviation", deviation, error) | within("most_deviation", _most(deviation), error)
    return before_steps(window) | bounded


def _tangent_integral(window: RunWindow) -> tuple[np.ndarray, np.ndarray]:
    """The left side of (16), from below and above: the tangent cone jumps, so no computed flow gives it."""
    gradient, flow, problem = window.algorithm.gradient[:, None], window.flow, window.scenario.problem
    # The true flow's normal cone holds 0, and lies in the Goldstein cone of any point within reach of it.
    exact = flow.exact[:, None]
    least = goldstein(problem.set, flow.nodes[:, :-1], gradient, np.where(exact, 0, flow.reach))
    most = np.where(exact, least, size(gradient) ** 2)
    # The root of the integrand is within ell*b_k of the flow's speed, whose square (15) integrates.
    first, last = (problem.objective.value(flow.x[end]) for end in (0, -1))
    fall = np.maximum(first - last + window.scenario.constants["u"] * flow.error[-1], 0)
    lag = flow.ell * np.sqrt(window.steps @ (window.deviation + flow.error) ** 2)
    low, high = (flow.integral(each).sum(axis=0) for each in (least, most))
    return low[None], np.where(flow.exact[-1], high, np.minimum(high, (np.sqrt(fall) + lag) ** 2))[None]


def whole(window: RunWindow) -> Rows:
    """One row for the window, with b_k taken at its last step."""
    (x, gradient, _), flow, domain = window.algorithm, window.flow, window.scenario.problem.set
    step, deviation, error = window.steps[:, None], window.deviation, flow.error

    def total(values: np.ndarray) -> np.ndarray:
        return values.sum(axis=0, keepdims=True)

    def cost(radius: Any) -> np.ndarray:
        return total(step * goldstein(domain, x[:-1], gradient, radius))

    distance = flow.integral(size(flow.nodes[:, :-1] - x[:-1, None]))
    return (
        {name: rows[-1:] for name, rows in deviations(window).items()}
        | within("window_deviation", deviation.max(axis=0, keepdims=True), error[-1:])
        | within("end_error", size(x - flow.x)[-1:], error[-1:])
        | within("deviation_sum", total(step * deviation), total(step * error))
        | within("distance_integral", total(distance), total(flow.integral(flow.reach)))
        | _between("tangent_integral", *_tangent_integral(window))
        | _between("cost", cost(deviation + error), cost(np.maximum(deviation - error, 0)))
        | {"fixed_cost": cost(window.scenario.constants["radius"])}
    )


def descent(window: RunWindow) -> Rows:
    """Both sides of (15). The speed jumps where the flow meets the boundary, so only an exact flow gives it."""
    flow, problem = window.flow, window.scenario.problem
    speed = flow.integral(goldstein(problem.set, flow.nodes[:, :-1], flow.gradient, 0)).cumsum(0)
    values = at_points(problem.objective.value, flow.x)
    error = np.where(flow.exact, 0, np.inf)
    return {"flow_descent": values[0] - values[1:]} | within("speed_integral", speed, error)


def envelope(window: RunWindow) -> Rows:
    """The Moreau envelope of the objective on the set, at both ends of each step."""
    x, gradient, noise = window.algorithm
    problem, constants = window.scenario.problem, window.scenario.constants
    objective, lambda_, step = problem.objective, constants["lambda"], window.steps[:, None, None]
    nearest = at_points(lambda x: stationarity.prox(problem.set, x, objective.gradient, lambda_), x)
    offset, nearest_gradient = x - nearest, at_points(objective.gradient, nearest[:-1])
    values = at_points(objective.value, nearest) + size(offset) ** 2 / (2 * lambda_)
    lead = (1 - step / lambda_) * offset[:-1] - step * (gradient - nearest_gradient)
    return {
        "step": step[:, 0],
        "envelope_size": size(offset[:-1]) / lambda_,
        "envelope_rise": np.diff(values, axis=0),
        "envelope_push": inner(lead, noise),
        "noise_size": size(noise),
        "goldstein_at": goldstein(problem.set, x[:-1], gradient, constants["radius"]),
    }


def moreau(window: RunWindow) -> Rows:
    """The Moreau measure of a run that is one window."""
    step, slope = window.steps[:, None], envelope(window)["envelope_size"]
    return {"moreau": np.average(slope**2, axis=0, weights=step[:, 0], keepdims=True)}


def surroundings(window: RunWindow) -> Rows:
    """What the assumptions speak of, between the iterates and the window's start."""
    (x, gradient, noise), objective = window.algorithm, window.scenario.problem.objective
    values, direction = at_points(objective.value, x[:-1]), np.arange(1.0, len(window.start) + 1)[:, None]
    return {
        "gradient_size": size(gradient),
        "gradient_change": size(gradient - gradient[0]),
        "value_change": np.abs(values - values[0]),
        "between": size(x[:-1] - x[0]),
        "noise_size": size(noise),
        "z_along": (direction * noise).sum(axis=1),
        "v_size": np.full((len(noise), 1), np.linalg.norm(direction)),
    }


def classical(window: RunWindow) -> Rows:
    """Section 4's measures at the iterate that each step reaches, for equal steps."""
    x, problem, step = window.algorithm.x, window.scenario.problem, window.steps[0]
    gradient = at_points(problem.objective.gradient, x[1:])
    cone = goldstein(problem.set, x[1:], gradient, 0)
    return {
        "normal_cone_at": cone,
        "tangent_cone_at": cone,
        "gradient_mapping_at": at_points(
            lambda x, g: stationarity.gradient_mapping(problem.set, x, g, step), x[1:], gradient
        ),
        "noisy_mapping_at": size(np.diff(x, axis=0)) / step,
        "below_end": 1.0 * (x[1:, 0] < 1),
    }
