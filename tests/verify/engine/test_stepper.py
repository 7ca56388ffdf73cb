"""The compiled step against a plain NumPy loop that shares none of its code."""

import numpy as np
import pytest

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.stepper import Scripted, Stepper
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AR1, Gaussian, NoNoise, Rademacher, StudentT, Uniform, ZerothOrder
from sgdbounds_verify.problems.sets import Ball, Box, L1Ball, Simplex

STEPS = 0.4 * np.arange(1.0, 41) ** -0.5
DIMENSIONS = [3, 131]  # Lanes hold trials in the first, and coordinates in the second.


def onto_simplex(y, total=1.0):
    ordered = np.sort(y)[::-1]
    return np.maximum(y - np.max((np.cumsum(ordered) - total) / np.arange(1, len(y) + 1)), 0)


def entropic(x, move):
    return x * np.exp(-move) / np.sum(x * np.exp(-move))


def onto_l1_ball(y):
    return y if np.abs(y).sum() <= 1.5 else np.sign(y) * onto_simplex(np.abs(y), 1.5)


GEOMETRIES = {
    "box": (Box(-0.5, 0.25), "euclidean", lambda x, move: np.clip(x - move, -0.5, 0.25)),
    "ball": (Ball(0.7), "euclidean", lambda x, move: (x - move) * min(1, 0.7 / np.linalg.norm(x - move))),
    "shifted ball": (
        Ball(1, 2),
        "euclidean",
        lambda x, m: 2 + (x - m - 2) / max(1, np.linalg.norm(x - m - 2)),
    ),
    "simplex": (Simplex(), "euclidean", lambda x, move: onto_simplex(x - move)),
    "l1-ball": (L1Ball(1.5), "euclidean", lambda x, move: onto_l1_ball(x - move)),
    "entropy": (Simplex(), "entropy", entropic),
}


def wavy(n, **options):
    values = {"c": np.linspace(-1, 1, n)}
    return Problem.from_formula("sum((x - c)^2/2 + cos(3*x)/9)", dimension=n, values=values, **options)


def wavy_value(x):
    return np.sum((x - np.linspace(-1, 1, len(x))) ** 2 / 2 + np.cos(3 * x) / 9)


def wavy_gradient(x):
    return x - np.linspace(-1, 1, len(x)) - np.sin(3 * x) / 3


@pytest.mark.parametrize("n", DIMENSIONS)
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_paths_agree_with_a_plain_loop(geometry, n):
    domain, mirror, move = GEOMETRIES[geometry]
    problem = wavy(n, set=domain, mirror=mirror, noise=Gaussian(0.8))
    stepper = Stepper(problem, 11, seed=3, records=("x", "noise"))
    path = stepper.advance(STEPS)
    for trial in (0, 7, 10):
        x, visited = problem.start, []
        for step, noise in zip(STEPS, path.noise[:, :, trial], strict=True):
            visited.append(x)
            x = move(x, step * (wavy_gradient(x) + noise))
        np.testing.assert_allclose(path.x[:, :, trial], visited, atol=1e-13)
        np.testing.assert_allclose(stepper.x[:, trial], x, atol=1e-13)


@pytest.mark.parametrize("n", DIMENSIONS)
@pytest.mark.parametrize(
    "formula",
    [
        "max(x - c) + norm(x - c) + sum(abs(x))",
        "100*(x2 - x1^2)^2 + (1 - x1)^2 + x3*sum(tanh(x))",
        "log(sum(exp(c*x))) + max(x1, x2, 0.1) + sum((2 + x)^s) + sinh(x1)*atan(x2)",
        " + ".join(f"sin({j}*x1 + x2) + sum((2 + x)^(s/{j}))" for j in range(1, 12)),
        "erf(x1)*x2",
        "x2",
        "s",
    ],
    ids=lambda formula: formula[:20],
)
def test_compiled_gradients_are_those_of_numpy(formula, n):
    values = {"c": np.linspace(-1, 1, n), "s": 1.7}
    problem = Problem.from_formula(formula, dimension=n, values=values, set=Box(-1, 1))
    starts = np.random.default_rng(0).uniform(-1, 1, (n, 10))
    starts[:, 0], starts[:, 1] = 0, values["c"]  # Kinks and ties.
    path = Stepper(problem, starts).advance([0.1, 0.1])
    for x, gradient in zip(path.x, path.gradient, strict=True):
        np.testing.assert_allclose(gradient, problem.objective.gradient(x), rtol=1e-12, atol=1e-13)


SLOPES = {
    "absolute": lambda p, y: np.sign(p - y),
    "squared": lambda p, y: p - y,
    "logistic": lambda p, y: -y / (1 + np.exp(y * p)),
    "hinge": lambda p, y: -y * (y * p < 1),
}


@pytest.mark.parametrize(("loss", "n"), [*((loss, 3) for loss in SLOPES), ("logistic", 131)])
def test_a_mini_batch_is_the_mean_of_rows_drawn_evenly_with_replacement(loss, n):
    X, y = np.random.default_rng(1).normal(size=(3, n)), np.array([1.0, -1, 1])
    x = np.full(n, 0.1 / n)
    problem = Problem.from_data(X, y, loss=loss, batch=20, set=Ball(1), start=x)
    path = Stepper(problem, 9).advance(np.zeros(200))
    each_row = X.T * SLOPES[loss](X @ x, y)
    counts = 20 * np.linalg.pinv(each_row) @ path.oracle
    np.testing.assert_allclose(counts, counts.round(), atol=1e-9)
    np.testing.assert_allclose(counts.sum(axis=1), 20)
    np.testing.assert_allclose(counts.mean(axis=(0, 2)), 20 / 3, atol=0.2)
    np.testing.assert_allclose(counts.var(axis=(0, 2)), 20 * 2 / 9, rtol=0.15)
    np.testing.assert_allclose(path.gradient[5, :, 8], each_row.mean(axis=1), atol=1e-15)
    np.testing.assert_allclose(path.oracle, path.gradient + path.noise, atol=1e-15)


@pytest.mark.parametrize("n", DIMENSIONS)
def test_the_zeroth_order_oracle_differences_along_the_trials_normal_draws(n):
    problem = wavy(n, set=Ball(1), noise=ZerothOrder("0.3/k"))
    directions = Stepper(problem, 2, noise=Gaussian(1)).advance(STEPS).noise[:, :, 1]
    stepper = Stepper(problem, 2)
    stepper.advance(STEPS[:5])
    path = stepper.advance(STEPS[5:])
    for k, (x, answer) in enumerate(zip(path.x[:, :, 1], path.oracle[:, :, 1], strict=True), 6):
        u, mu = directions[k - 1], 0.3 / k
        np.testing.assert_allclose(answer, (wavy_value(x + mu * u) - wavy_value(x)) * u / mu, atol=1e-9)


@pytest.mark.parametrize(("mirror", "order"), [("euclidean", 2), ("entropy", np.inf)])
@pytest.mark.parametrize("direction", [None, [3, 0, -4]])
def test_the_bias_has_the_given_dual_norm(mirror, order, direction):
    problem = wavy(3, set=Simplex(), mirror=mirror, bias="1/k", bias_direction=direction, convex=True)
    biases = 1 / np.arange(1.0, 41)
    path = Stepper(problem, 1).advance(STEPS, biases)
    bias = (path.oracle - path.gradient)[:, :, 0]
    np.testing.assert_allclose(np.linalg.norm(bias, order, axis=1), biases)
    if direction is None:
        towards = problem.optimum.point - path.x[:, :, 0]
        primal = np.linalg.norm(towards, 2 if order == 2 else 1, axis=1)
        np.testing.assert_allclose((bias * towards).sum(axis=1), biases * primal)
    else:
        np.testing.assert_allclose(bias[0], np.array(direction) / np.linalg.norm(direction, order))


@pytest.mark.parametrize(
    "noise", [NoNoise(), Rademacher(1), Uniform(1), StudentT(1, 3), AR1(1, 0.8), ZerothOrder(0.1)], ids=repr
)
def test_a_python_function_takes_the_same_path_as_its_formula(noise):
    formula = wavy(3, set=Ball(1), noise=noise)
    function = Problem.from_function(wavy_value, wavy_gradient, dimension=3, set=Ball(1), noise=noise)
    compiled, plain = (Stepper(problem, 10, seed=5).advance(STEPS / 4) for problem in (formula, function))
    for name, array in vars(compiled).items():
        np.testing.assert_allclose(getattr(plain, name), array, atol=1e-10)


@pytest.mark.parametrize("n", DIMENSIONS)
def test_a_path_does_not_depend_on_its_chunks_neighbours_or_what_is_watched(n):
    problem = wavy(n, set=Ball(0.7), noise=Gaussian(0.8))
    whole = Stepper(problem, 20, seed=3, records=("x", "noise"))
    whole.advance(STEPS)
    alone = Stepper(problem, 1, seed=3, first_trial=13, records=())
    for part in np.split(STEPS, [1, 2, 5, 5, 18]):
        alone.advance(part)
    assert np.array_equal(alone.x[:, 0], whole.x[:, 13])


@pytest.mark.parametrize("n", DIMENSIONS)
def test_scripted_noise_is_what_the_steps_meet(n):
    problem = Problem.from_formula("0", dimension=n, set=Box(-99, 99), start=np.ones(n))
    script = np.random.default_rng(0).normal(size=(4, n, 11))
    stepper = Stepper(problem, 11, noise=Scripted())
    assert np.array_equal(stepper.advance(np.ones(4), script=script).noise, script)
    np.testing.assert_allclose(stepper.x, 1 - script.sum(axis=0), atol=1e-14)


def scripted_step(domain, start, gradients, mirror="euclidean"):
    problem = Problem.from_formula("0", dimension=len(start), set=domain, mirror=mirror)
    stepper = Stepper(problem, np.array(start, float)[:, None], noise=Scripted())
    stepper.advance(np.ones(len(gradients)), script=np.array(gradients, float)[:, :, None])
    return stepper.x[:, 0]


@pytest.mark.parametrize(
    ("domain", "point", "nearest"),
    [
        (Simplex(), [0.4, 0.5, 0.6], [7 / 30, 1 / 3, 13 / 30]),
        (Simplex(), [0.2, -0.5], [0.85, 0.15]),
        (Simplex(), [1e17, 1e17, 0], [0.5, 0.5, 0]),
        (L1Ball(3), [3, -1, 0.5], [2.5, -0.5, 0]),
        (Ball(1), [0, 0], [0, 0]),
        (Ball(1), [3e200, 4e200], [0.6, 0.8]),
    ],
)
def test_hard_projections(domain, point, nearest):
    np.testing.assert_allclose(domain.project(np.array(point, float)), nearest, atol=1e-15)
    compiled = scripted_step(domain, np.zeros(len(point)), [-np.array(point)])
    np.testing.assert_allclose(compiled, nearest, atol=1e-15)


def test_an_entropic_step_does_not_overflow():
    moved = scripted_step(Simplex(), [0.5, 0.5], [[1000, 1001]], "entropy")
    np.testing.assert_allclose(moved, [0.7310585786, 0.2689414214], atol=1e-10)


def test_an_entropic_weight_that_underflows_comes_back():
    assert scripted_step(Simplex(), [0.5, 0.5], [[0, 800]], "entropy").tolist() == [1, 0]
    np.testing.assert_allclose(scripted_step(Simplex(), [0.5, 0.5], [[0, 800], [800, 0]], "entropy"), 0.5)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_no_step_turns_an_undefined_gradient_into_a_point(geometry):
    domain, mirror, _ = GEOMETRIES[geometry]
    assert np.isnan(scripted_step(domain, domain.centre_point(3), [[0, np.nan, 1], [1, 0, 0]], mirror)).any()


def test_a_script_or_bias_that_would_be_ignored_is_refused():
    stepper = Stepper(wavy(3, set=Ball(1)), 1)
    with pytest.raises(InputError, match="Scripted"):
        stepper.advance([1], script=np.zeros((1, 3, 1)))
    with pytest.raises(InputError, match="bias"):
        stepper.advance([1], [0.5])
