"""Python functions that take many points at once."""

import numpy as np
import pytest

import sgdbounds as sb

C = np.array([0.5, -1.0, 2.0])
OPTIONS = {"dimension": 3, "set": sb.Ball(1), "noise": sb.Gaussian(1)}


def value(x):
    return ((x - C[:, None]) ** 2).sum(axis=0) / 2


def gradient(x):
    x -= C[:, None]  # Writing to the argument does no harm.
    return x


def test_it_takes_the_steps_of_a_function_of_one_point_in_one_call_each():
    shapes = []

    def counted(x):
        shapes.append(x.shape)
        return gradient(x)

    many = sb.Problem.from_function(value, counted, vectorized=True, **OPTIONS)
    one = sb.Problem.from_function(lambda x: (x - C) @ (x - C) / 2, lambda x: x - C, **OPTIONS)
    found, expected = (
        sb.simulate(each, measures=["objective"], step=0.1, N=30, trials=100).measures["objective"].values
        for each in (many, one)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    assert shapes[-30:] == [(3, 100)] * 30


@pytest.mark.parametrize(
    ("n", "options", "run"),
    [
        (3, {"set": sb.Ball(1)}, {"measures": ["objective", "normal-cone"]}),
        (131, {"set": sb.Box(-0.1, 0.1)}, {"method": "adam"}),
        (3, {"set": sb.Simplex(), "mirror": "entropy"}, {"algorithm": "mirror-descent"}),
        (3, {}, {"method": "nesterov"}),
        (3, {"noise": sb.ZerothOrder(0.1)}, {}),
    ],
    ids=["sgd", "adam", "entropy", "a gradient away from x", "values alone"],
)
def test_a_long_run_takes_the_steps_of_the_same_formula(n, options, run):
    options = {"dimension": n, "noise": sb.Gaussian(1)} | options
    coded = sb.Problem.from_function(
        lambda x: (x**2 + np.sin(x)).sum(axis=0), lambda x: 2 * x + np.cos(x), vectorized=True, **options
    )
    run = {"measures": ["objective"], "step": "0.05/sqrt(k)", "N": 300, "trials": 45} | run
    found, expected = (
        [each.values for each in sb.simulate(problem, **run).measures.values()]
        for problem in (coded, sb.Problem.from_formula("sum(x^2 + sin(x))", **options))
    )
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ((lambda x: value(x).sum(), gradient), r"value function must return numbers of shape \(8,\)"),
        ((value, lambda x: gradient(x).T), r"shape \(3, 8\), not float64 of shape \(8, 3\)"),
        ((value, lambda x: x - C), "gradient function fails with .*a point in each column"),
        ((value, lambda x: x / np.linalg.norm(x)), "gradient function mixes its points"),
        ((value, lambda x: x * 1j), "not complex128"),
    ],
)
def test_another_convention_is_refused(functions, message):
    with pytest.raises(sb.InputError, match=message):
        sb.Problem.from_function(*functions, vectorized=True, **OPTIONS)
