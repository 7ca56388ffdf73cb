"""Times a problem's constants, its least value f*, and the comparison of a long log.

    python benchmarks/constants.py [--rows 1000000]

Seconds are CPU time, summed over threads. The peer for the constants is the same formulas in plain NumPy,
with no checks of the input and no allowance for rounding.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sympy import Rational

import sgdbounds as sb
from sgdbounds_bounds.claims.setting import Constant

FEATURES = 50
EVERY = ("u", "L", "mu", "sigma", "sigma_max", "sigma4", "sigma_star", "L_noise", "R_y", "osc")
FORMULAS = ("sum(abs(x - c))", "log(sum(exp(x - c)))", "sum(x^4 - x^2)", "(dot(c, x) - 1)^2 + norm(x)")


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return job(*arguments), time.process_time() - start


def plain_constants(X: np.ndarray, y: np.ndarray) -> float:
    """G for the squared loss on the unit ball."""
    lengths = np.linalg.norm(X, axis=1)
    slopes = lengths + np.abs(y)
    return min((slopes * lengths).mean(), np.linalg.norm(X, 2) * np.linalg.norm(slopes) / len(X))


def report(name: str, build: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    """On the unit ball and with no set: the seconds for f*, and then for every constant."""
    for where, domain in (("ball", sb.Ball(1)), ("no set", None)):
        problem, building = timed(lambda domain=domain: build(*arguments, set=domain, **options))
        optimum, searching = timed(lambda problem=problem: problem.search)
        _, proving = timed(problem.setting, "mirror-descent", {"epsilon": Constant(Rational(1, 100))}, EVERY)
        within = f"within {optimum.high - optimum.low:.0e}" if problem.has_optimum else "not found"
        print(
            f"{name:48} {where:7} constants {building + proving:5.2f} s   f* {searching:5.2f} s, {within}",
            flush=True,
        )


def data(rows: int) -> None:
    generator = np.random.default_rng(0)
    X = generator.standard_normal((rows, FEATURES))
    y = X @ generator.standard_normal(FEATURES) / 10 + generator.standard_normal(rows)
    for loss in ("absolute", "squared", "huber", "quantile", "logistic", "hinge"):
        responses = y > 0 if loss in ("logistic", "hinge") else y
        report(f"{loss} loss, {rows:,} x {FEATURES}", sb.Problem.from_data, X, responses, loss=loss, batch=16)
    G, seconds = timed(plain_constants, X, y)
    print(f"{'squared loss, plain NumPy, G alone':56} constants {seconds:5.2f} s   G = {G:g}")


def formulas(dimension: int) -> None:
    options = {"dimension": dimension, "values": {"c": np.linspace(-3, 3, dimension) / dimension**0.5}}
    for formula in FORMULAS:
        name = f"{formula}, n = {dimension:,}"
        report(name, sb.Problem.from_formula, formula, **options)


def matrices(dimension: int) -> None:
    A = np.random.default_rng(0).standard_normal((2 * dimension, dimension))
    options = {"dimension": dimension, "values": {"A": A, "b": A.sum(axis=1) + 1}}
    report(f"norm(A@x - b)^2, n = {dimension:,}", sb.Problem.from_formula, "norm(A@x - b)^2", **options)


def log(rows: int) -> None:
    steps = np.arange(1, rows + 1)
    constants = {"D": 2, "G": 1, "nu": 1.5, "nu1": 0.3, "H": 2, "n": 10, "R_sup": 2, "step": "0.5/k^0.6"}
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder, "log.csv"), np.column_stack([1.7e9 + steps / 7, steps, steps**-0.5])
        np.savetxt(path, table, ("%.6f", "%d", "%.9g"), ",", header="Wall time,Step,Value", comments="")
        _, seconds = timed(lambda: sb.compare(None, path, value="gap", iterate="average", **constants))
    print(f"{f'compare, a log of {rows:,} rows':44} {seconds:15.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    for size in (rows // 10, rows):
        data(size)
        log(size)
    for dimension in (100, 10_000):
        formulas(dimension)
    for dimension in (100, 1000):
        matrices(dimension)


if __name__ == "__main__":
    main()
