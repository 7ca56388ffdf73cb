import json
import pickle

import numpy as np
import pytest

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import Gaussian, MiniBatch
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.sets import Ball, Box, Simplex

C = np.array([0.5, -1, 2])
PLAIN = {
    "sum(abs(x - c))": lambda x: np.abs(x - C).sum(),
    "max(x) + norm(x - c)*x1": lambda x: x.max() + np.linalg.norm(x - C) * x[0],
    "sum((x - sum(x)/n)^2) + max(x1, x2, a)": lambda x: 3 * x.var() + max(x[0], x[1], 0.2),
    "sum(x2 + c) + log(sum(exp(x))) + 2^x3": lambda x: 3 * x[1] + 1.5 + np.logaddexp.reduce(x) + 2 ** x[2],
    "sum(min(x, 0.1)) + sum(max(x, 0)^2)": lambda x: np.minimum(x, 0.1).sum() + (x[x > 0] ** 2).sum(),
    "sqrt(x1^2 + x_2^2) - min(x)": lambda x: np.hypot(x[0], x[1]) - x.min(),
}


def differences(function, x):
    return np.array([(function(x + step) - function(x - step)) / 2e-6 for step in 1e-6 * np.eye(len(x))])


@pytest.mark.parametrize("text", PLAIN)
def test_a_formula_has_the_value_and_slope_of_plain_numpy(text):
    objective = FormulaObjective.read(text, 3, {"c": C, "a": 0.2})
    points = np.random.default_rng(0).normal(size=(3, 6))
    assert objective.value(points) == pytest.approx([PLAIN[text](x) for x in points.T])
    expected = np.transpose([differences(PLAIN[text], x) for x in points.T])
    assert objective.gradient(points) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("text", "gradient"),
    [
        ("sum(abs(x))", [0, 0]),
        ("max(x)", [1, 0]),
        ("max(x1, x2)", [1, 0]),
        ("norm(x)", [0, 0]),
        ("sqrt(x1^2 + x2^2)", [0, 0]),
    ],
)
def test_the_subgradient_at_a_kink(text, gradient):
    assert FormulaObjective.read(text, 2).tangent(np.zeros(2))[1].tolist() == gradient


@pytest.mark.parametrize(
    ("loss", "plain"),
    [
        ("absolute", lambda p, y: np.abs(p - y)),
        ("squared", lambda p, y: (p - y) ** 2 / 2),
        ("logistic", lambda p, y: np.logaddexp(0, -p * y)),
        ("hinge", lambda p, y: np.maximum(0, 1 - p * y)),
    ],
)
@pytest.mark.parametrize("scale", [1, 1000])
def test_each_loss_is_the_textbook_one(loss, plain, scale):
    generator = np.random.default_rng(1)
    X, y, x = generator.normal(size=(30, 3)), generator.choice([-1, 1], 30), scale * generator.normal(size=3)
    objective = Problem.from_data(X, y, loss=loss).objective
    slope = differences(lambda point: plain(X @ point, y).mean(), x)
    value, gradient = objective.tangent(x)
    assert value == pytest.approx(plain(X @ x, y).mean()) == objective.value(x[:, None])[0]
    assert gradient == pytest.approx(slope, rel=1e-5, abs=1e-6)
    assert objective.gradient(x[:, None])[:, 0] == pytest.approx(gradient)


def test_data_are_prepared_as_asked_and_kept_apart_from_the_callers():
    X = np.array([[1.0], [3.0]])
    objective = Problem.from_data(X, ["yes", "no"], loss="hinge", standardize=True, intercept=True).objective
    kept = Problem.from_data(X, [10, 9], loss="hinge").objective
    X[:] = 0
    assert objective.rows.tolist() == [[-1, 1], [1, 1]]
    assert objective.responses.tolist() == kept.responses.tolist() == [1, -1]
    assert kept.rows.tolist() == [[1], [3]]


def test_a_problem_survives_pickling_and_its_source_is_short_json():
    problem = Problem.from_formula("dot(c, x)", dimension=500, values={"c": np.arange(500)}, set=Simplex())
    assert pickle.loads(pickle.dumps(problem)).optimum.high == pytest.approx(0, abs=1e-6)
    assert len(json.dumps(problem.source())) < 600


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"objective": "sum(x - d)"}, "unknown name 'd'"),
        ({"objective": "x3"}, "x1 to x2"),
        ({"objective": "x^2"}, "is a vector"),
        ({"objective": "log(x1)"}, "undefined or overflows at x ="),
        ({"objective": "sqrt(0.9 - x1)"}, "undefined or overflows at x ="),
        ({"values": {"c": [1, 2, 3]}}, "list of 2 numbers"),
        ({"values": {"x1": 1}}, "needs another name"),
        ({"values": {"c": [1, np.nan]}}, r"missing or infinite value at index \[1\]"),
        ({"values": {"c": np.ma.masked_equal([1, -999], -999)}}, r"missing or infinite value at index \[1\]"),
        ({"values": {"c": np.array(["2020", "NaT"], "datetime64")}}, "real numbers only"),
        ({"dimension": 10**9}, "must lie between"),
        ({"start": [2, 0]}, "outside the ball"),
        ({"mirror": "entropic"}, "did you mean 'entropy'"),
        ({"set": "ball"}, "needs radius"),
        ({"noise": MiniBatch(2)}, "need a problem from data"),
        ({"bias_direction": [0, 0]}, "points nowhere"),
        ({"optimum": [0, 0]}, "one number"),
        ({"strat": [0, 0]}, "did you mean 'start'"),
    ],
)
def test_a_bad_formula_problem_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        Problem.from_formula(**{"objective": "sum(x^2)", "dimension": 2, "set": Ball(1)} | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": [1, 2]}, "one response for each of the 3 rows"),
        ({"y": [1, 2, 3], "loss": "hinge"}, "two labels, and the response has 3"),
        ({"X": [[1], [np.inf], [0]]}, r"feature 1 .* index \[1\]"),
        ({"X": [["a"], ["b"], ["c"]]}, "feature 1 holds text"),
        ({"loss": "square"}, "did you mean 'squared'"),
        ({"noise": Gaussian(1)}, "give batch instead"),
    ],
)
def test_bad_data_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        Problem.from_data(
            **{"X": [[1], [2], [4]], "y": [0, 1, 1], "loss": "squared", "set": Box(0, 1)} | changes
        )


def test_a_function_of_the_wrong_shape_is_named():
    with pytest.raises(InputError, match="gradient function must return 2 numbers"):
        Problem.from_function(np.sum, np.sum, dimension=2, set=Ball(1)).setting("mirror-descent")


def test_a_norm_within_a_root_has_the_gradient_0_at_0():
    objective = Problem.from_formula("sqrt(x2^2 + 2*norm(x)^2)", dimension=3, set=Ball(1)).objective
    assert objective.tangent(np.zeros(3))[1].tolist() == [0, 0, 0]


def test_a_column_that_is_constant_but_for_rounding_is_standardized_to_zero():
    X = [[1e-200, 0.3, 7, 1e9], [2e-200, 0.1 + 0.2, 7, 1e9 + 1], [3e-200, 0.3, 7, 1e9 + 2]]
    problem = Problem.from_data(X, [1, 2, 3], loss="squared", set=Ball(1), standardize=True, names="abcd")
    assert problem.objective.rows == pytest.approx(np.outer([-1, 0, 1], [1, 0, 0, 1]) * 1.5**0.5)
    assert problem.notes == ("Constant features are 0 once standardized: 'b', 'c'.",)


@pytest.mark.parametrize(
    ("cells", "cause"), [(["red", "blue"], "holds text"), ([1.0, None], "has a missing")]
)
def test_a_frames_column_at_fault_is_named(cells, cause):
    frame = pytest.importorskip("pandas").DataFrame({"size": [1, 2], "colour": cells})
    with pytest.raises(InputError, match=f"feature 'colour' {cause}"):
        Problem.from_data(frame, [0, 1], loss="squared", set=Ball(1))
