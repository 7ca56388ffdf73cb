"""The kernel's elementary functions over the whole range of doubles."""

import mpmath
import numpy as np
import pytest
from scipy.special import erf

from sgdbounds_verify.engine.compiler.checking import start
from sgdbounds_verify.engine.compiler.elementary import logistic_tail
from sgdbounds_verify.engine.compiler.kernel import Kernel, Routine
from sgdbounds_verify.engine.compiler.values import Layout

SOURCE = np.random.default_rng(0)
EDGES = [
    0,
    5e-324,
    2.2e-308,
    2.3e-308,
    1e-20,
    1,
    20,
    708.4,
    709.78,
    709.79,
    710.4,
    710.5,
    745.1,
    745.2,
    1e6,
    1e22,
]
SPECIAL = np.array([*EDGES, np.finfo(float).max, np.inf, np.nan])
ARGUMENTS = np.concatenate(
    [
        SOURCE.integers(0, 0x7FF << 52, 30_000).view(float),
        *(SOURCE.uniform(0, top, 20_000) for top in (2, 40, 750, 1.1e6)),
        1 + SOURCE.normal(0, 1e-6, 1000),
        np.pi / 2 * np.arange(1, 640_000, 7),
        SPECIAL,
    ]
)
ARGUMENTS = np.concatenate([ARGUMENTS, -ARGUMENTS])


def compiled(function, *arguments):
    state = {f"argument {index}": argument for index, argument in enumerate(arguments)}
    routine = Routine(
        dict.fromkeys(state, np.ones(1)), lambda s, *_: ({"argument 0": function(*s.values())}, {})
    )
    tiles = start(Kernel(routine, Layout(1, 8)), state, len(arguments[0]))
    tiles.advance(np.zeros((1, 0)))
    return tiles["argument 0"]


def assert_within(found, expected, places, floor=5e-324):
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    spacing = np.maximum(np.abs(expected[finite]) * 2.0**-52, floor)
    assert np.max(np.abs(found[finite] - expected[finite]) / spacing) <= places


@pytest.mark.parametrize(
    "function", [np.exp, np.log, np.sin, np.cos, np.tanh, np.sinh, np.cosh, np.arctan, erf, np.sign, np.floor]
)
def test_a_function_matches_numpy_on_every_kind_of_double(function):
    floor = 2e-20 if function in (np.sin, np.cos) else 5e-324
    with np.errstate(all="ignore"):
        assert_within(compiled(function, ARGUMENTS), function(ARGUMENTS), 5, floor)


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "tanh"])
def test_a_function_is_within_three_units_in_the_last_place_of_mpmath(name):
    points = np.geomspace(1e-5, 700, 1000)
    with mpmath.workdps(40):
        exact = np.array([float(getattr(mpmath, name)(point)) for point in points.tolist()])
    assert_within(compiled(getattr(np, name), points), exact, 3)


def test_the_logistic_tail_matches_mpmath_down_to_its_floor():
    def tail(x):
        return 1 / (1 + np.exp(x)) if isinstance(x, np.ndarray) else logistic_tail(x)

    points = np.concatenate([np.geomspace(1e-9, 690, 500), -np.geomspace(1e-9, 1e300, 500), [0, -np.inf]])
    with mpmath.workdps(40):
        exact = np.array([float(1 / (1 + mpmath.exp(point))) for point in points.tolist()])
    assert_within(compiled(tail, points), exact, 3)
    *far, undefined = compiled(tail, np.array([691, 1e300, np.inf, np.nan]))
    assert np.isnan(undefined) and 0 < min(far) <= max(far) < 1e-299


def test_powers_match_numpy_for_every_sign_and_special_value():
    values = np.array([0.3, 1, 2, 2.5, 3, 7, 1e-300, 1e5, 1e300, np.inf, np.nan])
    values = np.concatenate([[0], values, -values, SOURCE.normal(0, 30, 200)])
    bases, exponents = (grid.ravel() for grid in np.meshgrid(values, values))
    with np.errstate(all="ignore"):
        assert_within(compiled(np.power, bases, exponents), bases**exponents, 1000)


@pytest.mark.parametrize("function", [np.maximum, np.minimum, lambda a, b: a**-3 + np.maximum(0.0, b) ** 5])
def test_nan_is_never_dropped(function):
    a, b = (grid.ravel() for grid in np.meshgrid(*[[np.nan, -np.inf, -2, 0.5, np.inf]] * 2))
    np.testing.assert_array_equal(compiled(function, a, b), function(a, b))
