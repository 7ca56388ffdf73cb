"""Each way in which a kernel reads data, against the loss written out in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from sympy import Rational

from sgdbounds_bounds.claims.measure import objective
from sgdbounds_bounds.claims.method import MIRROR_STEP
from sgdbounds_verify.engine import simulation
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.problem import Problem

SHUFFLED = replace(MIRROR_STEP, sampling="shuffle")


def descent(n, rows, trials=5):
    """Three steps whose shuffled batch is all of the data, as simulated and by gradient descent."""
    source = np.random.default_rng(n)
    X, y, x = source.normal(size=(rows, n)) / n**0.5, (-1.0) ** np.arange(rows), source.normal(size=n)
    problem = Problem.from_data(X, y, loss="logistic", ridge=0.1, batch=rows, start=x)
    done = simulation.simulate(problem, Run(SHUFFLED, Rational(1, 2), 3, trials), [objective("last")])
    for _ in range(3):
        x = x - 0.5 * (X.T @ (-y / (1 + np.exp(y * (X @ x)))) / rows + 0.1 * x)
    (values,) = done.values.values()
    return values[-1], np.log1p(np.exp(-y * (X @ x))).mean() + 0.05 * x @ x


@pytest.mark.parametrize("rows", [3, 8, 19])
@pytest.mark.parametrize("n", [1, 4, 8, 12, 13, 16, 23, 127, 128, 135, 136])
def test_a_batch_of_any_size_in_any_dimension(n, rows):
    np.testing.assert_allclose(*descent(n, rows), rtol=1e-13)


def test_long_rows_give_the_same_trial_at_any_tile_width(monkeypatch):
    results = []
    for width in (4, 8, 16):
        monkeypatch.setattr(simulation, "_width", lambda *_, width=width: width)
        results.append(descent(21, 11, trials=19)[0])
    assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])
