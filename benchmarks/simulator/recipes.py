"""The peers' steps, assembled from an objective, an oracle, a move and a measure, all written by hand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import sgdbounds as sb
from benchmarks.simulator import arrays
from benchmarks.simulator.arrays import Array, Arrays
from benchmarks.simulator.methods import SGD, Rule
from benchmarks.simulator.peers import Recipe, State

Function = Callable[[Arrays, Array], Array]

RADIUS, LAMBDA, SMOOTHING, BIAS, SUB_STEPS, QUANTILE = 0.05, 0.1, 0.01, 0.1, 4, 0.8

PROJECTIONS = {
    "none": lambda a, y: y,
    "box": arrays.box,
    "ball": arrays.ball,
    "simplex": arrays.simplex,
    "l1-ball": arrays.l1_ball,
}
GOLDSTEIN = {"box": arrays.box_goldstein, "ball": arrays.ball_goldstein, "simplex": arrays.simplex_goldstein}


@dataclass(frozen=True)
class Objective:
    """`estimate` is a mini-batch gradient, from the point and the rows' numbers."""

    value: Function
    gradient: Function
    estimate: Callable[[Arrays, Array, Array], Array] | None = None


def _huber(xp: Any, p: Array, y: Array) -> Array:
    residual = p - y
    slope = residual.clip(-1.0, 1.0)
    return slope * (residual - slope / 2)


def with_ridge(f: Objective, ridge: float) -> Objective:
    return Objective(
        lambda a, x: f.value(a, x) + ridge / 2 * a.dot(x, x).ravel(),
        lambda a, x: f.gradient(a, x) + ridge * x,
        lambda a, x, chosen: f.estimate(a, x, chosen) + ridge * x,
    )


def linear_model(X: np.ndarray, y: np.ndarray, loss: str) -> Objective:
    value, slope = {
        "squared": (lambda xp, p, y: (p - y) ** 2 / 2, lambda xp, p, y: p - y),
        "absolute": (lambda xp, p, y: abs(p - y), lambda xp, p, y: xp.sign(p - y)),
        "logistic": (lambda xp, p, y: xp.log1p(xp.exp(-y * p)), lambda xp, p, y: -y / (1 + xp.exp(y * p))),
        "hinge": (lambda xp, p, y: xp.maximum(1 - y * p, 0), lambda xp, p, y: -y * (y * p < 1)),
        "huber": (_huber, lambda xp, p, y: (p - y).clip(-1.0, 1.0)),
        "quantile": (
            lambda xp, p, y: (p - y) * ((p > y) - QUANTILE),
            lambda xp, p, y: (p > y) - QUANTILE,
        ),
    }[loss]

    def predictions(a: Arrays, x: Array) -> Array:
        return x @ X.T if a.axis else X @ x

    def gradient(a: Arrays, x: Array) -> Array:
        slopes = slope(a.xp, predictions(a, x), a.vector(y))
        return (slopes @ X if a.axis else X.T @ slopes) / len(y)

    def estimate(a: Arrays, x: Array, chosen: Array) -> Array:
        xp, (x, chosen) = a.xp, (x, chosen) if a.axis else (x.T, chosen.T)
        rows, responses = (xp.take(each, chosen, axis=0, mode="clip") for each in (X, y))
        if a.axis:  # The two orders also try the two ways to multiply.
            slopes = slope(xp, (rows @ x[:, :, None])[:, :, 0], responses)
            return (slopes[:, None, :] @ rows)[:, 0] / chosen.shape[1]
        if xp is np:
            slopes = slope(xp, np.einsum("tbn,tn->tb", rows, x), responses)
            return np.einsum("tb,tbn->nt", slopes, rows) / chosen.shape[1]
        return (slope(xp, (rows * x[:, None]).sum(2), responses)[:, :, None] * rows).mean(1).T

    if loss == "squared":
        gram, pull, rest = X.T @ X / len(y), X.T @ y / len(y), y @ y / len(y) / 2

        def by_gram(a: Arrays, x: Array) -> Array:
            return (x @ gram if a.axis else gram @ x) - a.vector(pull)

        return Objective(
            lambda a, x: a.dot(x, by_gram(a, x) - a.vector(pull)).ravel() / 2 + rest, by_gram, estimate
        )
    return Objective(
        lambda a, x: value(a.xp, predictions(a, x), a.vector(y)).mean(a.axis), gradient, estimate
    )


def _draws(problem: sb.Problem) -> tuple[str, int, float]:
    noise, n = problem.noise.source(), problem.dimension
    if noise["kind"] == "mini-batch":
        return "row", noise["size"], len(problem.objective.rows)
    laws = {"none": "none", "rademacher": "sign", "uniform": "uniform", "student-t": "student"}
    return laws.get(noise["kind"], "normal"), n, noise.get("df", 0)


def _ask(
    noise: dict[str, Any], f: Objective, a: Arrays, state: State, x: Array, drawn: Array
) -> tuple[Array, Array]:
    """The estimate, and the gradient if it came free. Every additive noise here has scale 1."""
    kind = noise["kind"]
    if f.estimate is not None:
        return f.estimate(a, x, drawn), None
    if kind == "zeroth-order":
        return (f.value(a, x + SMOOTHING * drawn) - f.value(a, x)) / SMOOTHING * drawn, None
    gradient = f.gradient(a, x)
    if kind == "ar1":
        kept = state["kept"]
        drawn = state["noise"] = kept * state["noise"] + a.xp.sqrt(1 - kept * kept) * drawn
        state["kept"] = a.xp.float64(noise["correlation"])
    elif kind in ("uniform", "student-t"):
        drawn = drawn * (3 if kind == "uniform" else 1 - 2 / noise["df"]) ** 0.5
    return gradient if kind == "none" else gradient + drawn, gradient


def _prox(a: Arrays, f: Objective, project: Function, x: Array, guess: Array) -> Array:
    def improve(y: Array) -> tuple[Array, Array]:
        better = project(a, x - LAMBDA * f.gradient(a, y))
        moved, offset = better - y, better - x
        return better, a.dot(moved, moved) > 1e-18 * a.dot(offset, offset) + 1e-28

    return a.settle(improve, guess)


def recipe(problem: sb.Problem, f: Objective, measure: str, rule: Rule = SGD) -> Recipe:
    """`measure` is "last" or "average" for the objective, "goldstein", "moreau" or "deviation"."""
    noise, project = problem.noise.source(), PROJECTIONS[problem.set.kind]

    def extras(a: Arrays, x: Array) -> State:
        state = {"total": 0 * (x if measure == "average" else a.total(x))} if measure != "last" else {}
        state |= rule.start(a, x)
        state |= {"other": x} if measure in ("moreau", "deviation") else {}
        return state | ({"noise": 0 * x, "kept": a.xp.float64(0)} if noise["kind"] == "ar1" else {})

    def watch(a: Arrays, state: State, size: Array, gradient: Array) -> None:
        x = state["x"]
        if measure == "average":
            state["total"] = state["total"] + size * x
        elif measure == "goldstein":
            g = -(f.gradient(a, x) if gradient is None else gradient)
            state["total"] = state["total"] + size * GOLDSTEIN[problem.set.kind](a, x, g, RADIUS)
        elif measure == "moreau":
            state["other"] = _prox(a, f, project, x, state["other"])
            offset = x - state["other"]
            state["total"] = state["total"] + size / LAMBDA**2 * a.dot(offset, offset)
        elif measure == "deviation":
            flow = state["other"]
            state["total"] = a.xp.maximum(state["total"], a.dot(x - flow, x - flow))
            for _ in range(SUB_STEPS):
                flow = project(a, flow - size / SUB_STEPS * f.gradient(a, flow))
            state["other"] = flow

    def step(a: Arrays, state: State, size: Array, drawn: Array) -> State:
        state = dict(state)

        def ask(x: Array) -> Array:
            estimate, gradient = _ask(noise, f, a, state, x, drawn)
            watch(a, state, size, gradient)
            if problem.bias == 0:
                return estimate
            towards = a.vector(problem.optimum.point) - x
            return estimate + towards * (BIAS / a.xp.sqrt(a.dot(towards, towards) + 1e-300))

        if problem.mirror.name == "euclidean":
            moved = rule.move(a, state, size, ask)
            return state | moved | {"x": project(a, moved["x"])}
        weights = state["x"] * a.xp.exp(-size * ask(state["x"]))
        return state | {"x": weights * (1 / a.total(weights))}

    def report(a: Arrays, state: State, time: Array) -> Array:
        if measure in ("last", "average"):
            return f.value(a, state["x"] if measure == "last" else state["total"] / time)
        return state["total"] if measure == "deviation" else state["total"] / time

    return Recipe(problem.start, extras, step, report, _draws(problem))
