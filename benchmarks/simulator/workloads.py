"""The workloads: each is a study for sgdbounds, and the same objective written out for the peers."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sgdbounds as sb
from benchmarks.simulator.arrays import Array, Arrays
from benchmarks.simulator.methods import OWN, RULES, SGD, SIGNUM, Rule
from benchmarks.simulator.recipes import BIAS, QUANTILE, SMOOTHING, Objective, linear_model, with_ridge

STUDIES = Path(__file__).parent / "studies"


@dataclass(frozen=True)
class Workload:
    """`measure` is as in `recipe`, and is taken at so many `checkpoints`."""

    study: sb.Study
    objective: Objective
    measure: str
    rule: Rule = SGD
    checkpoints: int = 20


@dataclass(frozen=True)
class Case:
    """A row of a table. `build` makes its workload, and `target` is the least gain over the peers, if any."""

    name: str
    build: Callable[[], Workload]
    target: float = 0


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


def _yardstick(name: str) -> Workload:
    study = sb.load_study(STUDIES / f"{name.lower()}.toml")
    if (c := vector_of(study)) is None:
        return Workload(study, FORMULAS[WELLS], "last")
    return Workload(study, _given(c, linear=name == "W3"), "average")


def yardsticks() -> Iterator[Case]:
    return (Case(name, partial(_yardstick, name), 2) for name in ("W1", "W2", "W3", "W4"))


def _workload(
    problem: sb.Problem,
    objective: Objective,
    trials: int,
    N: int,
    measure: str = "average",
    method: str = "",
    checkpoints: int = 20,
    **values: Any,
) -> Workload:
    algorithm = "mirror-descent" if measure == "average" else "projected-sgd"
    values |= {"step": "0.1/sqrt(k)", "N": N, "trials": trials}
    values |= {"method": SIGNUM if method == OWN else method} if method else {}
    study = sb.Study(algorithm, problem, values)
    return Workload(study, objective, measure, RULES.get(method, SGD), checkpoints)


def _formula(
    name: str,
    text: str,
    n: int,
    trials: int,
    N: int,
    measure: str = "average",
    method: str = "",
    target: float = 3,
    **options: Any,
) -> Case:
    def build() -> Workload:
        chosen = {"set": BALL, "noise": sb.Gaussian(1)} | options
        problem = sb.Problem.from_formula(text, dimension=n, values={"c": spaced(n)}, **chosen)
        return _workload(problem, FORMULAS[text], trials, N, measure, method)

    return Case(name, build, target)


def data(
    loss: str,
    rows: int,
    n: int,
    batch: int,
    trials: int,
    N: int,
    measure: str = "last",
    *,
    ridge: float = 0,
    set: Any = None,
    target: float = 3,
    checkpoints: int = 1,
    **run: Any,
) -> Case:
    """A linear model on made-up rows. With one checkpoint, nearly all the time goes to the steps."""

    def build() -> Workload:
        source = np.random.default_rng(0)
        X = source.normal(size=(rows, n)) / n**0.5
        y = X @ source.normal(size=n) + source.normal(size=rows)
        y = np.sign(y) if loss in ("logistic", "hinge") else y
        options = {"quantile": QUANTILE} if loss == "quantile" else {}
        problem = sb.Problem.from_data(X, y, loss=loss, batch=batch, set=set, ridge=ridge, **options)
        objective = with_ridge(linear_model(X, y, loss), ridge) if ridge else linear_model(X, y, loss)
        return _workload(problem, objective, trials, N, measure, checkpoints=checkpoints, **run)

    words = [run.get("method"), loss + " with ridge" * bool(ridge), f"{rows:,} rows", f"batch {batch}"]
    words += ["Goldstein" * (measure == "goldstein"), f"{checkpoints} checkpoints" * (checkpoints > 1)]
    return Case(", ".join(filter(None, words)), build, target)


def formulas() -> Iterator[Case]:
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
    yield _formula("Moreau, ball", WELLS, 5, 200, 1000, "moreau", target=0)


def losses() -> Iterator[Case]:
    yield data("absolute", 235, 2, 1, 500, 40_000, "average", set=BALL)
    yield data("squared", 1000, 2, 256, 96, 1000, ridge=0.01)
    yield data("quantile", 5000, 5, 4, 200, 15_000)
    yield data("logistic", 1000, 10, 16, 200, 5000, "average", set=BALL)
    yield data("logistic", 1000, 20, 1, 500, 10_000, ridge=0.01)
    yield data("huber", 3000, 30, 64, 100, 1500, ridge=0.01)
    yield data("hinge", 20_000, 50, 8, 100, 6000, "average", set=BALL)
    yield data("absolute", 2000, 100, 256, 32, 500, ridge=0.01)
    yield data("quantile", 2000, 100, 1, 100, 15_000, ridge=0.01)
    yield data("huber", 4000, 200, 32, 32, 2000)
    yield data("squared", 2000, 500, 16, 16, 3000, "average", set=BALL)
    yield data("hinge", 1000, 500, 1, 32, 12_000, ridge=0.01)


def drawn() -> Iterator[Case]:
    """Steps on data, at sizes that are drawn at random, and to which nothing is tuned."""
    source = random.Random(2)
    for loss in 4 * ["absolute", "squared", "huber", "quantile", "logistic", "hinge"]:
        n, rows, trials = (
            int(low * span ** source.random()) for low, span in ((2, 250), (200, 200), (4, 250))
        )
        batch = source.choice([1, int(257 ** source.random()), int(257 ** source.random())])
        N, ridge = max(50, 250_000_000 // (trials * batch * (n + 12))), source.choice([0, 0.01])
        measure, domain = source.choice([("last", None), ("average", BALL)])
        yield data(loss, rows, n, batch, trials, N, measure, ridge=ridge, set=domain)


def passes() -> Iterator[Case]:
    each = partial(data, set=BALL, target=2, checkpoints=20)
    yield each("logistic", 300, 5, 4, 100, 2000, "goldstein")
    yield each("squared", 2000, 30, 4, 64, 6000, "goldstein")
    yield each("huber", 2000, 30, 4, 64, 300, "goldstein")
    yield each("huber", 1000, 200, 4, 32, 100, "goldstein")
    yield each("logistic", 10_000, 10, 1, 300, 100, ridge=0.01)
    yield each("hinge", 20_000, 50, 8, 100, 1000, "average")
    yield each("absolute", 4000, 500, 1, 64, 100)


def methods() -> Iterator[Case]:
    for method in RULES:
        yield data("logistic", 1000, 20, 8, 200, 6000, ridge=0.01, method=method)
        yield _formula(f"{method}, a formula", WELLS, 10, 200, 6000, "last", method, 6, set=BOX)


def _matrix(n: int, trials: int, N: int, rows: int = 0) -> Case:
    """A quadratic form or, with `rows`, least squares."""

    def build() -> Workload:
        A = np.random.default_rng(0).normal(size=(rows or n, n)) / (rows or n) ** 0.5
        c, Q = spaced(rows or n), A.T @ A

        def times(matrix: np.ndarray, a: Arrays, x: Array) -> Array:
            return x @ matrix.T if a.axis else matrix @ x

        if rows:
            text, values = "sum((A@x - c)^2)/2", {"A": A, "c": c}
            objective = Objective(
                lambda a, x: a.total((times(A, a, x) - a.vector(c)) ** 2) / 2,
                lambda a, x: times(A.T, a, times(A, a, x) - a.vector(c)),
            )
        else:
            text, values = "dot(x, Q@x)/2 - dot(c, x)", {"Q": Q, "c": c}
            objective = Objective(
                lambda a, x: a.dot(x, times(Q, a, x) / 2 - a.vector(c)),
                lambda a, x: times(Q, a, x) - a.vector(c),
            )
        problem = sb.Problem.from_formula(text, dimension=n, values=values, set=BOX, noise=sb.Gaussian(1))
        return _workload(problem, objective, trials, N, "last")

    return Case(f"least squares, a matrix of {rows} rows" if rows else "a quadratic form", build, 2)


def matrices() -> Iterator[Case]:
    yield _matrix(10, 200, 5000)
    yield _matrix(50, 100, 1000, rows=80)
    yield _matrix(100, 100, 600)
    yield _matrix(300, 96, 120)
    yield _matrix(1000, 64, 30)


def _function(name: str, n: int, trials: int, N: int, target: float, *, vectorized: bool = True) -> Case:
    """The peers run the same arithmetic, in a loop of their own."""

    def build() -> Workload:
        c = spaced(n)[:, None] if vectorized else spaced(n)
        problem = sb.Problem.from_function(
            lambda x: ((x - c) ** 2).sum(axis=0) / 2,
            lambda x: x - c,
            dimension=n,
            set=BALL,
            noise=sb.Gaussian(1),
            **({"vectorized": True} if vectorized else {}),
        )
        return _workload(problem, FORMULAS[QUADRATIC], trials, N)

    return Case(name, build, target)


def functions() -> Iterator[Case]:
    yield _function("vectorized", 2, 20, 4000, 1)
    yield _function("vectorized", 10, 200, 2000, 1)
    yield _function("vectorized", 100, 1000, 100, 1)
    yield _function("one point at a time", 10, 200, 500, 0, vectorized=False)


def shuffled() -> Iterator[Case]:
    each = partial(data, batch=1, trials=32, target=5, sampling="shuffle")
    yield each("squared", 1000, 5, N=100_000)
    yield each("logistic", 5000, 20, N=50_000, ridge=0.01)
    yield each("hinge", 10_000, 100, N=30_000, ridge=0.01)
