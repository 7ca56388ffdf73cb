"""The workloads: each is a study for sgdbounds, and the same objective written out for the peers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import sgdbounds as sb
from benchmarks.simulator.arrays import Array, Arrays
from benchmarks.simulator.recipes import BIAS, SMOOTHING, Objective, linear_model

STUDIES = Path(__file__).parent / "studies"


@dataclass(frozen=True)
class Workload:
    """`measure` is as in `recipe`; `kind` is "formula", "data", "solver" or "function"."""

    name: str
    study: sb.Study
    objective: Objective
    measure: str
    kind: str = "formula"


def spaced(n: int) -> np.ndarray:
    return np.linspace(-0.4, 0.4, n)


def _offset(a: Arrays, x: Array) -> Array:
    return x - a.vector(spaced(x.shape[a.axis]))


def _length(a: Arrays, x: Array) -> Array:
    return a.xp.sqrt(a.dot(x, x) + 1e-300)


def _softmax(a: Arrays, x: Array) -> Array:
    weights = a.xp.exp(3 * _offset(a, x))
    return weights * (3 / a.total(weights))


def _valley(a: Arrays, x: Array) -> Array:
    u, v = a.split(x)
    return 5 * (v - u * u) ** 2 + (1 - u) ** 2


def _valley_gradient(a: Arrays, x: Array) -> Array:
    u, v = a.split(x)
    bend = 10 * (v - u * u)
    return a.join(2 * (u - 1 - u * bend), bend)


def _ripple(a: Arrays, x: Array) -> Array:
    return a.total(a.xp.tanh(x) ** 2 + a.xp.log(1 + x * x) + (2 + x) ** 1.3)


def _ripple_gradient(a: Arrays, x: Array) -> Array:
    t = a.xp.tanh(x)
    return 2 * t * (1 - t * t) + 2 * x / (1 + x * x) + 1.3 * a.xp.exp(0.3 * a.xp.log(2 + x))


def _peak_gradient(a: Arrays, x: Array) -> Array:
    offset = _offset(a, x)
    return (offset == a.largest(offset)) + x * (1 / _length(a, x))


WELLS, QUADRATIC, MEDIAN = "sum(x^2/2 + cos(3*x)/3)", "sum((x - c)^2)/2", "sum(abs(x - c))"
FORMULAS = {
    WELLS: Objective(lambda a, x: a.total(x * x / 2 + a.xp.cos(3 * x) / 3), lambda a, x: x - a.sin(3 * x)),
    QUADRATIC: Objective(lambda a, x: a.total(_offset(a, x) ** 2) / 2, _offset),
    MEDIAN: Objective(lambda a, x: a.total(abs(_offset(a, x))), lambda a, x: a.xp.sign(_offset(a, x))),
    "log(sum(exp(3*(x - c))))": Objective(
        lambda a, x: a.xp.log(a.total(a.xp.exp(3 * _offset(a, x)))), _softmax
    ),
    "5*(x2 - x1^2)^2 + (1 - x1)^2": Objective(_valley, _valley_gradient),
    "sum(tanh(x)^2 + log(1 + x^2) + (2 + x)^1.3)": Objective(_ripple, _ripple_gradient),
    "max(x - c) + norm(x)": Objective(lambda a, x: a.largest(_offset(a, x)) + _length(a, x), _peak_gradient),
}
SOFTMAX, VALLEY, RIPPLE, PEAK = list(FORMULAS)[3:]
BOX, BALL, SIMPLEX = sb.Box(-1, 1), sb.Ball(1), sb.Simplex()


def _given(c: np.ndarray, *, linear: bool) -> Objective:
    if linear:
        return Objective(lambda a, x: a.total(a.vector(c) * x), lambda a, x: a.vector(c))
    return Objective(lambda a, x: a.total(abs(x - a.vector(c))), lambda a, x: a.xp.sign(x - a.vector(c)))


def vector_of(study: sb.Study) -> np.ndarray | None:
    return next(iter(study.problem.objective.values.values()), None)


def yardsticks() -> Iterator[Workload]:
    for name in ("W1", "W2", "W3", "W4"):
        study = sb.load_study(STUDIES / f"{name.lower()}.toml")
        if (c := vector_of(study)) is None:
            yield Workload(name, study, FORMULAS[WELLS], "last")
        else:
            yield Workload(name, study, _given(c, linear=name == "W3"), "average")


def _study(problem: sb.Problem, measure: str, trials: int, N: int) -> sb.Study:
    algorithm = "mirror-descent" if measure == "average" else "projected-sgd"
    return sb.Study(algorithm, problem, {"step": "0.1/sqrt(k)", "N": N, "trials": trials})


def _formula(
    name: str, text: str, n: int, trials: int, N: int, measure: str = "average", **options: Any
) -> Workload:
    options = {"set": BALL, "noise": sb.Gaussian(1)} | options
    problem = sb.Problem.from_formula(text, dimension=n, values={"c": spaced(n)}, **options)
    kind = "solver" if measure == "moreau" else "formula"
    return Workload(name, _study(problem, measure, trials, N), FORMULAS[text], measure, kind)


def _data(
    loss: str, rows: int, n: int, batch: int, trials: int, N: int, measure: str = "average"
) -> Workload:
    source = np.random.default_rng(0)
    X = source.normal(size=(rows, n)) / n**0.5
    y = X @ source.normal(size=n) + source.normal(size=rows)
    y = np.sign(y) if loss in ("logistic", "hinge") else y
    problem = sb.Problem.from_data(X, y, loss=loss, batch=batch, set=BALL)
    name = f"{loss} loss, {rows:,} rows, batch {batch}" + ", Goldstein" * (measure == "goldstein")
    return Workload(name, _study(problem, measure, trials, N), linear_model(X, y, loss), measure, "data")


def _function() -> Workload:
    c = spaced(10)
    problem = sb.Problem.from_function(
        lambda x: (x - c) @ (x - c) / 2, lambda x: x - c, dimension=10, set=BALL, noise=sb.Gaussian(1)
    )
    study = _study(problem, "average", 200, 1000)
    return Workload("a Python function of one point", study, FORMULAS[QUADRATIC], "average", "function")


def widened() -> Iterator[Workload]:
    yield _formula("interval, Rademacher", QUADRATIC, 1, 1000, 20_000, set=BOX, noise=sb.Rademacher(1))
    yield _formula("simplex, Euclidean", QUADRATIC, 20, 200, 3000, set=SIMPLEX)
    yield _formula("l1-ball", MEDIAN, 30, 200, 2000, set=sb.L1Ball(1))
    yield _formula("entropy, few trials", QUADRATIC, 1000, 8, 2000, set=SIMPLEX, mirror="entropy")
    yield _formula("ball, few trials", WELLS, 10_000, 4, 400, "last")
    yield _formula("box, few trials", MEDIAN, 100, 4, 30_000, set=BOX)
    yield _formula("a million trials", WELLS, 2, 1_000_000, 30, "last", set=BOX)
    yield _formula("uniform noise", MEDIAN, 10, 500, 5000, noise=sb.Uniform(1))
    yield _formula("Student's t noise", MEDIAN, 10, 200, 1500, noise=sb.StudentT(1, 3))
    yield _formula("AR(1) noise", WELLS, 5, 500, 5000, "last", set=BOX, noise=sb.AR1(1, 0.9))
    yield _formula("no noise", WELLS, 50, 100, 4000, "last", noise=None, start=spaced(50) / 2)
    yield _formula("bias", QUADRATIC, 10, 500, 3000, bias=BIAS)
    yield _formula("zeroth order", QUADRATIC, 10, 500, 3000, noise=sb.ZerothOrder(SMOOTHING))
    yield _formula("log-sum-exp", SOFTMAX, 20, 300, 2000)
    yield _formula("Rosenbrock's valley", VALLEY, 2, 1000, 8000, "last", set=BOX)
    yield _formula("tanh, log and a power", RIPPLE, 30, 100, 2000, "last", set=BOX)
    yield _formula("max and norm", PEAK, 10, 500, 3000)
    yield _formula("Goldstein, box", WELLS, 2, 1000, 6000, "goldstein", set=BOX)
    yield _formula("Goldstein, ball", WELLS, 10, 300, 3000, "goldstein")
    yield _formula("Goldstein, simplex", QUADRATIC, 10, 300, 2000, "goldstein", set=SIMPLEX)
    yield _formula("coupled with the flow", WELLS, 2, 500, 2000, "deviation", set=BOX, start=[0.1, -0.2])
    yield _formula("Moreau, ball", WELLS, 5, 200, 1000, "moreau")
    yield _data("absolute", 235, 2, 1, 500, 10_000)
    yield _data("logistic", 1000, 10, 16, 200, 1500)
    yield _data("hinge", 20_000, 50, 8, 100, 1000)
    yield _data("squared", 2000, 500, 16, 16, 1000)
    yield _data("logistic", 300, 5, 4, 100, 500, "goldstein")
    yield _function()
