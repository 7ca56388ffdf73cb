"""Formulas with matrices, against the same functions in NumPy."""

from itertools import cycle

import numpy as np
import pytest
from scipy.special import logsumexp

import sgdbounds as sb

GENERATOR = np.random.default_rng(1)
A, B, b, c = (GENERATOR.normal(size=shape) for shape in ((7, 3), (3, 3), 7, 3))
Q = B.T @ B + 0.1 * np.eye(3)
VALUES = {"A": A, "B": B, "Q": Q, "b": b, "c": c}
FORMULAS = {
    "dot(x, Q@x)/2 - c@x": lambda x: x @ Q @ x / 2 - c @ x,
    "norm(A@x - b)^2": lambda x: np.sum((A @ x - b) ** 2),
    "x.T@(A.T@A + 2*B)@x": lambda x: x @ (A.T @ A + 2 * B) @ x,
    "sum(abs(A@x - b)) + sum(x^2)": lambda x: np.abs(A @ x - b).sum() + x @ x,
    "sum(log(1 + exp(-b*(A@x))))/7 + norm(x)^2/20": lambda x: (
        np.logaddexp(0, -b * (A @ x)).mean() + x @ x / 20
    ),
    "log(sum(exp(A@x - b)))": lambda x: logsumexp(A @ x - b),
    "max(A@B@x + b) + norm(x - c)": lambda x: np.max(A @ B @ x + b) + np.linalg.norm(x - c),
    "sum((A@x + x1)^2 + x2^2) + sum(A@x)": lambda x: np.sum((A @ x + x[0]) ** 2 + x[1] ** 2) + np.sum(A @ x),
    "sum(A@tanh(B@x))*x1": lambda x: np.sum(A @ np.tanh(B @ x)) * x[0],
    "sum(log(1 + (A@x - b)^2))": lambda x: np.log1p((A @ x - b) ** 2).sum(),
}


def problem(text, **options):
    return sb.Problem.from_formula(text, dimension=3, values=VALUES, **options)


def constants(found):
    setting = found.setting("mirror-descent", also=("L", "kink", "mu"))
    return {name: float(constant.value) for name, constant in setting.given.items()}


@pytest.mark.parametrize(
    ("text", "domain"), [*zip(FORMULAS, cycle([None, sb.Ball(1, 0.3), sb.Box(0, np.inf)]))], ids=str
)
def test_no_pair_of_points_beats_the_constants(text, domain):
    found, f = problem(text, set=domain), FORMULAS[text]
    proved, generator = constants(found), np.random.default_rng(0)
    points = found.set.project(generator.normal(size=(3, 120)) * 10 ** generator.uniform(-1, 1, 120))
    assert found.objective.value(points) == pytest.approx([f(x) for x in points.T])
    for x, other, gradient in zip(points.T, points.T[::-1], found.objective.gradient(points).T, strict=True):
        y = x + (other - x) * 10 ** generator.uniform(-2, 0)
        rise, distance = f(y) - f(x) - gradient @ (y - x), np.linalg.norm(y - x)
        assert np.linalg.norm(gradient) <= proved.get("G", np.inf)
        if "L" in proved:
            assert rise <= proved["L"] * distance**2 / 2 + proved["kink"] * distance + 1e-9
        if found.convexity == "proved":
            assert rise >= proved["mu"] * distance**2 / 2 - 1e-9
            assert found.search.low <= f(x)


@pytest.mark.parametrize("text", FORMULAS)
def test_the_gradient_is_that_of_the_same_function_in_numpy(text):
    x, f = np.array([0.3, -0.7, 0.2]), FORMULAS[text]
    differences = [(f(x + h) - f(x - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    assert problem(text).objective.tangent(x)[1] == pytest.approx(differences, rel=1e-6)


@pytest.mark.parametrize("n", [3, 80])
def test_least_squares_has_its_eigenvalues_and_its_least_value(n):
    M, y = (np.random.default_rng(n).normal(size=shape) for shape in ((2 * n, n), 2 * n))
    found = sb.Problem.from_formula("norm(A@x - b)^2/2", dimension=n, values={"A": M, "b": y})
    eigenvalues, least = np.linalg.eigvalsh(M.T @ M), np.linalg.lstsq(M, y)[1][0] / 2
    assert (1 - 1e-5) * eigenvalues[0] <= constants(found)["mu"] <= eigenvalues[0]
    assert eigenvalues[-1] <= constants(found)["L"] <= (1 + 1e-5) * eigenvalues[-1]
    assert least - 1e-3 <= found.optimum.low <= least <= found.optimum.high


@pytest.mark.parametrize(
    ("matrix", "convex"),
    [
        ([[2, 3], [-3, 1]], True),
        ([[1, 1], [1, 1]], True),
        ([[1, 1], [1, 0.999999]], False),
        ([[1, 5], [0, 1]], False),
    ],
)
def test_a_quadratic_form_is_convex_when_its_symmetric_part_is_semidefinite(matrix, convex):
    found = sb.Problem.from_formula("dot(x, Q@x)", dimension=2, values={"Q": matrix}, set=sb.Ball(1))
    assert found.has_optimum is convex


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sum(Q*x)", "multiplied with @"),
        ("sum((Q + 1)@x)", "multiplied with @"),
        ("sum((Q*B)@x)", "multiplied with @"),
        ("sum((c*Q)@x)", "multiplied with @"),
        ("sum(A.T@x)", "3 rows and 7 columns meets a vector of 3"),
        ("sum(A@x - x)", "a vector of 3 numbers meets one of 7"),
        ("dot(b, x)", "a vector of 3 numbers meets one of 7"),
        ("Q@x", "is a vector"),
        ("sum(2@x)", "multiply numbers with"),
        ("x@(" + "(Q + B)@" * 30 + "x)", "too long"),
    ],
    ids=lambda each: each[:20],
)
def test_a_matrix_that_does_not_fit_is_named(text, cause):
    with pytest.raises(sb.InputError, match=cause):
        problem(text)


def test_a_portfolios_log_return_has_a_gradient_bound_on_the_simplex():
    returns = 1 + np.random.default_rng(0).normal(size=(30, 12)) / 10
    options = {"values": {"A": returns}, "set": "simplex", "mirror": "entropy"}
    found = sb.Problem.from_formula("-sum(log(A@x))/30", dimension=12, **options)
    # Each partial derivative is convex, and so steepest at a vertex.
    steepest = (returns.T @ (1 / returns)).max() / 30
    assert steepest <= constants(found)["G"] <= 1.25 * steepest
