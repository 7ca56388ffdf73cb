"""Each way in which a kernel reads data, against the loss written out in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from sympy import Integer, Rational

from sgdbounds_bounds.claims.measure import Measure, objective
from sgdbounds_bounds.claims.method import MIRROR_STEP
from sgdbounds_verify.engine import simulation
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.sets import Ball

SHUFFLED = replace(MIRROR_STEP, sampling="shuffle")


def descent(n, rows, trials=5, **options):
    """Three steps whose shuffled batch is all of the data, as simulated and by gradient descent."""
    source = np.random.default_rng(n)
    X, y, x = source.normal(size=(rows, n)) / n**0.5, (-1.0) ** np.arange(rows), source.normal(size=n)
    problem = Problem.from_data(X, y, loss="logistic", ridge=0.1, batch=rows, start=x)
    done = simulation.simulate(
        problem, Run(SHUFFLED, Rational(1, 2), 3, trials), [objective("last")], **options
    )
    for _ in range(3):
        x = x - 0.5 * (X.T @ (-y / (1 + np.exp(y * (X @ x)))) / rows + 0.1 * x)
    (values,) = done.values.values()
    return values[-1], np.log1p(np.exp(-y * (X @ x))).mean() + 0.05 * x @ x


@pytest.mark.parametrize("rows", [3, 8, 19])
@pytest.mark.parametrize("n", [1, 4, 8, 20, 21, 24, 71, 263, 1032])
def test_a_batch_of_any_size_in_any_dimension(n, rows):
    np.testing.assert_allclose(*descent(n, rows), rtol=1e-13)


@pytest.mark.parametrize(("n", "batch"), [(2, 1), (5, 3), (20, 11), (21, 1), (21, 4), (70, 11)])
def test_a_trial_is_the_same_at_any_tile_width_unrolled_or_not_and_whatever_is_measured(
    n, batch, monkeypatch
):
    source = np.random.default_rng(n)
    X, y = source.normal(size=(37, n)) / n**0.5, (-1.0) ** np.arange(37)
    problem = Problem.from_data(X, y, loss="logistic", ridge=0.1, batch=batch, set=Ball(0.5))

    def losses(width, *others):
        run, measures = Run(MIRROR_STEP, Rational(1, 2), 13, 19), [objective("last"), *others]
        done = simulation.simulate(problem, run, measures, execution=Execution(tile_width=width))
        return done.values[measures[0].name]

    usual = losses(8)
    assert np.array_equal(losses(16, Measure("mean", "dot(gradient, x)", "steps")), usual)
    monkeypatch.setattr(simulation, "_WORTH_A_KERNEL", 0)
    assert np.array_equal(losses(1), usual) and np.array_equal(losses(16), usual)


@pytest.mark.parametrize(("rows", "batch"), [(7, 1), (7, 11), (30, 1), (30, 11)])
def test_batches_draw_every_row_equally_often_and_afresh(rows, batch):
    problem = Problem.from_data(np.eye(rows), np.ones(rows), loss="squared", batch=batch)
    counts = -batch * Stepper(problem, 50).advance(np.zeros(400)).oracle  # [step, row, trial]
    np.testing.assert_allclose(counts.sum(axis=1), batch)
    share = batch / rows
    deviations = (counts - share) / (share * (1 - 1 / rows)) ** 0.5
    assert np.abs(deviations.mean(axis=(0, 2))).max() < 4.5 / (50 * 400) ** 0.5
    assert (deviations**2).mean() == pytest.approx(1, abs=0.03)
    for lag in range(1, 10):
        assert abs((deviations[lag:] * deviations[:-lag]).mean()) < 0.015
        assert abs((deviations[..., lag:] * deviations[..., :-lag]).mean()) < 0.015


@pytest.mark.parametrize(
    ("n", "rows", "loss"), [(3, 6000, "squared"), (130, 600, "squared"), (130, 9, "huber")]
)
@pytest.mark.parametrize("quantity", ["dot(gradient, gradient) + f", "f + dot(g, x_next)"])
def test_measures_at_every_step_are_those_of_the_recorded_path(n, rows, loss, quantity):
    source = np.random.default_rng(n)
    X, y = source.normal(size=(rows, n)) / n**0.5, source.normal(size=rows)
    problem = Problem.from_data(X, y, loss=loss, ridge=0.1, batch=2)
    measures = [Measure("mean", quantity, "steps", weights="k"), objective("last")]
    done = simulation.simulate(problem, Run(MIRROR_STEP, Rational(1, 8), 7, 11), measures, checkpoints=[3])
    path = Stepper(problem, 11).advance(np.full(8, 1 / 8))
    f = np.array([problem.objective.value(x) for x in path.x])
    gradients = np.array([problem.objective.gradient(x) for x in path.x[:7]])
    each = f[:7] + (gradients**2 if "gradient" in quantity else path.oracle[:7] * path.x[1:]).sum(axis=1)
    means = [np.average(each[:N], 0, np.arange(1, N + 1)) for N in (3, 7)]
    np.testing.assert_allclose(list(done.values.values()), [means, f[[3, 7]]], rtol=1e-12)


def test_the_summary_of_least_squares_keeps_the_digits_of_a_small_loss():
    source = np.random.default_rng(0)
    X, x, errors = source.normal(size=(500, 4)), np.full(4, 1e4), 1e-5 * source.normal(size=500)
    problem = Problem.from_data(X, X @ x + errors, loss="squared", start=x)
    done = simulation.simulate(problem, Run(MIRROR_STEP, Integer(0), 1, 2), [objective("last")])
    np.testing.assert_allclose(*done.values.values(), (errors**2).mean() / 2, rtol=1e-5)


@pytest.mark.parametrize("quantity", ["normal-cone", "gradient-mapping"])
def test_steps_of_0_do_not_make_a_measure_0(quantity):
    problem = Problem.from_data([[1.0], [3.0]], [2.0, 2.0], loss="squared")
    done = simulation.simulate(
        problem, Run(MIRROR_STEP, Integer(0), 3, 2), [Measure("mean", quantity, "steps")]
    )
    np.testing.assert_allclose(done.values["mean"], 16)
