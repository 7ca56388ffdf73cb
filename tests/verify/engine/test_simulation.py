"""Whole Monte Carlo runs: their values, their independence of how they are run, and their limits."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from sgdbounds_bounds.claims.measure import objective
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.engine import simulation
from sgdbounds_verify.engine.dynamics import Dynamics
from sgdbounds_verify.engine.executables import NARROW, USUAL, WIDE, Executable
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.methods import stationarity
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Gaussian, Rademacher, ZerothOrder
from sgdbounds_verify.problems.sets import Ball, Box, L1Ball, Simplex

MIRROR, PROJECTED = catalog.algorithm("mirror-descent"), catalog.algorithm("projected-sgd")
MEASURES = tuple(MIRROR.measures)


def simulate(problem, run, names, radius=None, moreau_lambda=None, **options):
    """A run, with its measures as its algorithm names them."""
    algorithm = MIRROR if run.method == MIRROR.method else PROJECTED
    constants = {name: each for name, each in (("radius", radius), ("lambda", moreau_lambda)) if each}
    return simulation.simulate(
        problem, run, map(algorithm.measure_named, names), constants=constants, **options
    )


def bowl(n=3, **options):
    options = {"set": Ball(1), "noise": Gaussian(1), "convex": True} | options
    return Problem.from_formula(
        "sum((x - c)^2)/2", dimension=n, values={"c": np.linspace(-1, 2, n)}, **options
    )


def fit(n):
    X = np.random.default_rng(0).normal(size=(30, n)) / n**0.5
    return Problem.from_data(X, np.sign(X[:, 0]), loss="logistic", batch=3, set=Ball(0.3))


def coded(n=3):
    c = np.linspace(-1, 2, n)
    options = {"dimension": n, "set": Ball(1), "noise": Gaussian(1), "convex": True}
    return Problem.from_function(lambda x: (x - c) @ (x - c) / 2, lambda x: x - c, **options)


def run(N=50, trials=10, algorithm=PROJECTED, step="0.5/sqrt(k)", **options):
    return Run(algorithm.method, parse_step(step), N, trials, **options)


@pytest.mark.parametrize("algorithm", [MIRROR, PROJECTED])
def test_means_agree_with_a_numpy_loop_that_has_its_own_noise(algorithm):
    source, c, steps = np.random.default_rng(0), np.linspace(-1, 2, 3), 0.5 / np.sqrt(np.arange(1, 31))
    x, total = np.zeros((20_000, 3)), 0
    for step in steps:
        total = total + step * x
        x = x - step * (x - c + source.normal(size=x.shape))
        x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1)
    point = total / steps.sum() if algorithm is MIRROR else x
    gaps = (((point - c) ** 2).sum(axis=1) - (np.linalg.norm(c) - 1) ** 2) / 2
    found = simulate(bowl(), run(30, 20_000, algorithm), ["gap"]).values["gap"][-1]
    assert found.mean() == pytest.approx(gaps.mean(), abs=5 * gaps.std() / 100)
    assert found.std() == pytest.approx(gaps.std(), rel=0.05)


@pytest.mark.parametrize(
    "make",
    [
        bowl,
        lambda: bowl(set=Box(-1, 1)),
        lambda: bowl(131, set=Simplex()),
        lambda: fit(3),
        lambda: fit(131),
        coded,
    ],
    ids=["ball", "box", "wide simplex", "data", "wide data", "function"],
)
def test_every_measure_is_that_of_the_recorded_path(make):
    problem, steps = make(), 0.5 / np.sqrt(np.arange(1, 21))
    done = simulate(problem, run(20, 3, MIRROR), MEASURES, checkpoints=[1, 7], radius=0.1, moreau_lambda=0.4)
    path, domain, function = Stepper(problem, 3).advance(steps), problem.set, problem.objective
    x, times, at = path.x[:, :, 2].T, steps.cumsum(), [0, 6, 19]
    gradient = function.gradient(x)
    squares = {
        "goldstein": stationarity.goldstein(domain, x, gradient, 0.1),
        "moreau": ((x - stationarity.prox(domain, x, function.gradient, 0.4)) ** 2).sum(axis=0) / 0.4**2,
        "gradient-mapping": ((x - domain.project(x - steps * gradient)) ** 2).sum(axis=0) / steps**2,
        "normal-cone": stationarity.normal_cone(domain, x, gradient),
        "tangent-cone": stationarity.normal_cone(domain, x, gradient),
    }
    expected = {name: (steps * each).cumsum() / times for name, each in squares.items()}
    expected["objective"] = function.value((steps * x).cumsum(axis=1) / times)
    expected["gap"] = expected["objective"] - problem.optimum.low
    assert done.checkpoints.tolist() == [1, 7, 20]
    for name in MEASURES:
        np.testing.assert_allclose(done.values[name][:, 2], expected[name][at], rtol=1e-7, err_msg=name)


def test_example_one_follows_its_stationary_law():
    problem = Problem.from_formula("-x1", dimension=1, set=Box(-1, 1), start=[1], noise=Rademacher(2))
    done = simulate(problem, run(100_000, 16, step="0.01"), ["goldstein", "normal-cone"], radius=0.035)
    assert done.values["goldstein"][-1].mean() == pytest.approx(0.543689**4, rel=0.03)
    assert done.values["normal-cone"][-1].mean() == pytest.approx(0.543689, rel=0.01)


@pytest.mark.parametrize(
    "make", [bowl, lambda: bowl(131), lambda: fit(3), lambda: fit(131), coded], ids=lambda _: ""
)
def test_a_trial_is_the_same_for_any_workers_checkpoints_and_number_of_trials(make):
    problem, whole = make(), run(40, 201, MIRROR, seed=7)
    first = simulate(problem, whole, ["objective"], execution=Execution(1)).values["objective"]
    again = simulate(problem, whole, ["objective"], execution=Execution(5)).values["objective"]
    few = simulate(problem, replace(whole, trials=3, first_trial=150), ["objective"], checkpoints=[40])
    assert np.array_equal(first, again)
    assert np.array_equal(few.values["objective"][-1], first[-1, 150:153])
    assert len(set(first[-1])) == 201


@pytest.mark.parametrize("make", [lambda: bowl(set=Simplex()), lambda: fit(3)], ids=["simplex", "data"])
def test_a_trial_is_the_same_at_any_tile_width(make):
    results = []
    for width in (NARROW, USUAL, WIDE):
        execution = Execution(tile_width=width)
        done = simulate(make(), run(40, 37), ["objective", "moreau"], moreau_lambda=0.4, execution=execution)
        results.append(np.array(list(done.values.values())))
    assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])


def test_one_kernel_serves_every_size_and_value_and_holds_no_name():
    def source(n, radius, name):
        values = {name: np.arange(n), "scale": radius}
        problem = Problem.from_formula(
            f"scale*sum(abs(x - {name}))",
            dimension=n,
            values=values,
            set=Ball(radius),
            noise=Gaussian(radius),
        )
        return Executable(
            Dynamics(problem, problem.noise, biased=False, measures=(objective("last"),))
        ).kernel.source

    assert source(2, 1, "c") == source(100, 3.5, "anchor")
    assert source(200, 1, "c") == source(100_000, 3.5, "anchor")
    assert "anchor" not in source(2, 1, "anchor")


def test_memory_does_not_grow_with_the_steps():
    def peak(N):
        tracemalloc.start()
        simulate(bowl(), run(N, 1), ["objective"])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1_000_000)  # Compilation is not counted.
    assert peak(5_000_000) < peak(1_000_000) + 1e6


@pytest.mark.parametrize(
    ("formula", "n", "smoothing"),
    [("sqrt(x1)", 1, 0.5), ("max(sqrt(x))", 3, 0.45), ("max(sqrt(x))", 131, 0.3), ("exp(-x1^21)", 1, 1.2)],
)
def test_trials_that_diverge_are_counted_and_left_out(formula, n, smoothing):
    # A query that leaves the set on the left meets NaN, or else an infinity that the box would clip away.
    problem = Problem.from_formula(formula, dimension=n, set=Box(1, 2), noise=ZerothOrder(smoothing))
    done = simulate(problem, run(30, 100), ["objective"])
    assert 0 < done.diverged < 100
    assert done.values["objective"].shape[1] == done.trials == 100 - done.diverged
    assert np.isfinite(done.values["objective"]).all()
    assert not done.interrupted


def test_a_step_of_zero_is_harmless():
    done = simulate(bowl(), run(5, 2, MIRROR, "(k - 1)/10"), MEASURES, radius=0.1, moreau_lambda=0.4)
    assert done.diverged == 0
    assert done.values["objective"][0].tolist() == [2.625, 2.625]


def test_progress_rises_to_the_whole_run():
    seen = []
    simulate(
        bowl(), run(1000, 50), ["objective"], execution=Execution(2, progress=lambda *pair: seen.append(pair))
    )
    assert seen == sorted(seen)
    assert seen[-1] == (50_000, 50_000)


def interrupt(done, total):
    raise KeyboardInterrupt


def test_ctrl_c_keeps_the_trials_that_finished():
    def after_some(done, total):
        if done > total / 10:
            raise KeyboardInterrupt

    execution = Execution(1, progress=after_some, batch_seconds=0)
    stopped = simulate(bowl(), run(20_000, 1000), ["objective"], execution=execution)
    assert stopped.interrupted and 0 < stopped.trials < 1000 and stopped.diverged == 0
    same = simulate(bowl(), run(20_000, 1), ["objective"])
    assert np.array_equal(stopped.values["objective"][:, :1], same.values["objective"])


def test_work_that_would_take_days_is_refused_unless_allowed():
    endless = run(10**14, 8)
    with pytest.raises(InputError, match=r"would take about [\d.,]+ (days|years).*--allow-long"):
        simulate(bowl(), endless, ["objective"])
    stopped = simulate(
        bowl(), endless, ["objective"], execution=Execution(progress=interrupt, allow_long=True)
    )
    assert stopped.interrupted and stopped.trials == 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: simulate(bowl(), run(), ["goldstien"]), "did you mean 'goldstein'"),
        (lambda: simulate(bowl(), run(), ["goldstein"]), "needs a radius"),
        (lambda: simulate(bowl(), run(), ["moreau"]), "needs a lambda"),
        (lambda: simulate(bowl(set=Box(-9, 9)), run(), ["moreau"], moreau_lambda=3), "does not settle"),
        (lambda: simulate(bowl(set=L1Ball(1)), run(), ["normal-cone"]), "l1-ball"),
        (lambda: simulate(bowl(set=Simplex(), mirror="entropy"), run(), ["objective"]), "no entropy map"),
        (lambda: simulate(bowl(), run(step="1 - k/10"), ["objective"]), "at k = 11"),
        (lambda: simulate(bowl(), run(step="auto"), ["objective"]), "definite step"),
        (lambda: simulate(bowl(), run(), ["objective"], checkpoints=[51]), "between 1 and N"),
        (lambda: simulate(bowl(), run(trials=10**7), ["objective"], checkpoints=range(1, 50)), "limit"),
        (lambda: run(trials=0), "trials must be"),
        (lambda: run(N=10**20), "N must be"),
        (lambda: run(seed=-1), "seed must be"),
        (lambda: Execution(workers=0), "workers must be"),
    ],
)
def test_bad_requests_are_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
