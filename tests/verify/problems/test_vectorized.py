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
