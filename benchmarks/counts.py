"""Guaranteed, certified and observed counts on real data, as the table in docs/counts.md.

The data are the shipped files, and the public sets that scikit-learn and statsmodels bundle. docs/counts.md
credits each.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas
from sklearn import datasets as sklearn
from statsmodels import datasets as statsmodels

import sgdbounds as sb

EXAMPLES = Path(sb.__file__).parent / "examples"
NEWER = ("smd.average", "smd.last")
"""The claims that the first release lacked."""

OBSERVED_TRIALS = 2000


def shipped(name: str, response: str) -> tuple[Any, Any]:
    table = pandas.read_csv(EXAMPLES / f"{name}.csv")
    return table.drop(columns=response).select_dtypes("number"), table[response]


def bundled(name: str) -> tuple[Any, Any]:
    data = getattr(statsmodels, name).load_pandas()
    return data.exog, data.endog


def data_sets() -> Iterator[tuple[str, str, Any, Any]]:
    yield "tumours", "logistic", *shipped("tumours", "malignant")
    yield "penguins", "logistic", *shipped("penguins", "sex")
    yield "Engel", "absolute", *shipped("engel", "food")
    yield "diabetes", "squared", *sklearn.load_diabetes(return_X_y=True)
    for name, load, loss in (("wine", sklearn.load_wine, "hinge"), ("iris", sklearn.load_iris, "logistic")):
        X, y = load(return_X_y=True)
        yield name, loss, X, y == 1
    X, y = sklearn.load_digits(return_X_y=True)
    yield "digits", "logistic", X, y % 2
    X, y = bundled("fair")
    yield "affairs", "logistic", X, y > 0
    yield "RAND health", "huber", *bundled("randhie")
    yield "stack loss", "absolute", *bundled("stackloss")
    yield "state crime", "quantile", *bundled("statecrime")
    yield "credit cards", "squared", *bundled("ccard")


def problem_of(loss: str, X: Any, y: Any) -> sb.Problem:
    """On a ball and with no penalty, as the first release's claims need."""
    classes = loss in ("logistic", "hinge")
    y = np.asarray(y.astype(str)) if classes else (y - y.mean()) / y.std()
    ball = sb.Ball(5 if classes else 2)
    return sb.Problem.from_data(X, y, loss=loss, batch=16, standardize=True, intercept=True, set=ball)


def observed_count(problem: sb.Problem, step: str, certified: int, epsilon: float) -> int:
    """The step from which 95% of other runs meet the target."""
    marks = np.unique(np.linspace(1, certified, 100).round().astype(int))
    run = sb.simulate(
        problem, step=step, N=certified, trials=OBSERVED_TRIALS, seed=1, measures=["gap"], checkpoints=marks
    )
    missed = np.quantile(run.measures["gap"].values, 0.95, axis=1) > epsilon
    assert not missed[-1], "a certified count failed"
    return int(marks[np.flatnonzero(missed).max(initial=-1) + 1])


def main() -> None:
    print("| Data | Loss | Rows × features | First release | Average | Last | Certified | Observed | Step |")
    print("|---|---|" + "---:|" * 7)
    gains, excesses, seconds = [], [], []
    for name, loss, X, y in data_sets():
        problem = problem_of(loss, X, y)
        epsilon = float(f"{problem.starting_gap / 20:.2g}")
        target = {"epsilon": epsilon, "confidence": 0.95}
        plans = []
        for iterate in ("average", "last"):
            unanalysed, began = problem_of(loss, X, y), time.process_time()
            plans.append(sb.plan(unanalysed, iterate=iterate, **target))
            seconds.append(time.process_time() - began)
        first = next(each for each in plans[0].candidates if not each.claim.startswith(NEWER)).iterations
        average, last = (each.best.iterations for each in plans)
        found = sb.plan(problem, observe=True, **target).observed[-1]
        assert found.certified
        certified = int(found.iterations)
        observed = observed_count(problem, found.step, certified, epsilon)
        gains.append((first / average, first / last))
        excesses.append(certified / observed)
        counts = " | ".join(f"{count:,}" for count in (first, average, last, certified, observed))
        print(f"| {name} | {loss} | {len(X):,} × {X.shape[1]} | {counts} | {found.step} |", flush=True)
    at_average, at_last = map(geometric_mean, zip(*gains, strict=True))
    print(f"\nGain in geometric mean: {at_average:.1f} at the average, {at_last:.1f} at the last iterate")
    print(
        f"Certified over observed: {geometric_mean(excesses):.2f} in geometric mean, {max(excesses):.2f} at most"
    )
    print(
        f"CPU seconds for a plan with its analysis: median {np.median(seconds):.2f}, most {max(seconds):.2f}"
    )


if __name__ == "__main__":
    main()
