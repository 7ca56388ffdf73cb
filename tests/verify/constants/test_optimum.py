import numpy as np
import pytest
from scipy.optimize import linprog, lsq_linear, minimize

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.sets import Ball, Box, L1Ball, Simplex

GENERATOR = np.random.default_rng(5)
X = GENERATOR.normal(size=(80, 4)) * [1, 30, 0.2, 4] + 1
Y = X @ [0.3, -0.02, 1, 0.1] + GENERATOR.normal(size=80)
LABELS = np.sign(Y - np.median(Y))


def assert_encloses(problem, least, width=1e-6, slack=1e-9):
    optimum = problem.optimum
    assert optimum.low - slack <= least <= optimum.high + slack
    assert optimum.high - optimum.low < width
    assert problem.set.contains(optimum.point)
    assert problem.objective.tangent(optimum.point)[0] <= optimum.high


@pytest.mark.parametrize("loss", ["absolute", "hinge"])
@pytest.mark.parametrize("domain", [Box(-0.25, 0.25), L1Ball(0.5), Simplex()], ids=str)
def test_a_piecewise_linear_loss_agrees_with_its_linear_programme(loss, domain):
    # The variables are x's positive part, its negative part, and each row's loss.
    split, losses = np.hstack([X, -X]), -np.eye(80)
    if loss == "absolute":
        rows, limits = np.block([[split, losses], [-split, losses]]), np.append(Y, -Y)
    else:
        rows, limits = np.hstack([-LABELS[:, None] * split, losses]), -np.ones(80)
    size = np.append(np.ones(8), np.zeros(80))
    tops = {"box": [0.25] * 8, "l1-ball": [None] * 8, "simplex": [None] * 4 + [0] * 4}[domain.kind]
    if domain.kind == "l1-ball":
        rows, limits = np.vstack([rows, size]), np.append(limits, 0.5)
    equality = ([size], [1]) if domain.kind == "simplex" else (None, None)
    least = linprog((1 - size) / 80, rows, limits, *equality, [(0, top) for top in tops + [None] * 80]).fun
    assert_encloses(Problem.from_data(X, LABELS if loss == "hinge" else Y, loss=loss, set=domain), least)


def test_smooth_losses_agree_with_scipy():
    least = lsq_linear(X, Y, (-0.25, 0.25), method="bvls").cost / 80
    assert_encloses(Problem.from_data(X, Y, loss="squared", set=Box(-0.25, 0.25)), least)
    inside = {"type": "ineq", "fun": lambda x: 0.09 - x @ x}
    found = minimize(
        lambda x: np.logaddexp(0, -LABELS * (X @ x)).mean(), np.zeros(4), constraints=inside, tol=1e-13
    )
    assert_encloses(Problem.from_data(X, LABELS, loss="logistic", set=Ball(0.3)), found.fun)


@pytest.mark.parametrize(
    ("text", "domain", "n", "least"),
    [
        ("max(x)", Ball(1), 25, -0.2),
        ("max(x)", L1Ball(1), 10, -0.1),
        ("max(abs(x)) - sum(x)/5", L1Ball(1), 10, -0.1),
        ("sum(abs(x - 1))", Ball(1), 100, 90),
        ("sum(abs(x - 0.1))", Simplex(), 10, 0),
        ("norm(x - 1) + 5", Box(-1, 0.5), 16, 7),
        ("sum((x - 1)^2)", Ball(50), 10_000, 2500),
        ("log(sum(exp(x)))", Simplex(), 4, np.log(4) + 0.25),
    ],
    ids=str,
)
def test_a_formula_with_a_known_minimum(text, domain, n, least):
    assert_encloses(Problem.from_formula(text, dimension=n, set=domain), least, 1e-7 * (1 + abs(least)), 0)


def test_the_optimum_of_a_function_rests_on_the_users_word():
    problem = Problem.from_function(
        lambda x: abs(x[0] - 2), lambda x: [-1], dimension=1, set=Box(0, 1), convex=True
    )
    assert_encloses(problem, 1)
    assert problem.optimum.origin == "given"


@pytest.mark.parametrize("radius", [0.5, 50])
def test_a_ball_holds_the_least_squares_solution_back_only_if_it_is_small(radius):
    inside = {"type": "ineq", "fun": lambda x: radius**2 - x @ x}
    found = minimize(lambda x: np.mean((X @ x - Y) ** 2) / 2, np.zeros(4), constraints=inside, tol=1e-13)
    problem = Problem.from_data(X, Y, loss="squared", set=Ball(radius))
    assert_encloses(problem, found.fun)
    assert problem.constraint_active == (radius < 1)


def test_no_optimum_is_guessed_without_convexity():
    problem = Problem.from_formula("sum(x^4 - x^2)", dimension=2, set=Box(-1, 1))
    assert not problem.has_optimum
    with pytest.raises(InputError, match="give the least value as optimum"):
        problem.optimum  # noqa: B018


@pytest.mark.parametrize(("given", "complaint"), [(-0.5, None), (-0.4, "too large"), (-0.6, "too small")])
def test_a_given_optimum_is_used_and_checked(given, complaint):
    problem = Problem.from_formula("sum(x^4 - x^2)", dimension=2, set=Box(0.1, 1), optimum=given)
    assert (problem.optimum.low, problem.optimum.origin) == (given, "contradicted" if complaint else "given")
    assert [complaint in line for line in problem.contradictions({})] == [True] * bool(complaint)


def test_a_point_on_a_kink_costs_its_value_no_accuracy():
    generator = np.random.default_rng(0)
    A, b = generator.normal(size=(9, 4)), generator.normal(size=9)
    # At the start every residual is 0 but for rounding, so no interval can tell its sign.
    values, start = {"A": A, "b": A @ b[:4]}, b[:4]
    problem = Problem.from_formula("sum(abs(A@x - b))", dimension=4, values=values, set=Ball(9), start=start)
    assert problem.setting("mirror-descent", also=["osc"]).value("osc") < 1e-9
    assert_encloses(Problem.from_formula("max(0, 1 - x1/2 + x2/2) + sum(x^2)/10", dimension=2), 0.2)


def test_many_badly_scaled_rows_in_a_wide_ball_have_the_least_squares_value():
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(30_000, 20)) * np.geomspace(1e-3, 1e3, 20) + np.geomspace(1e-2, 1e4, 20)
    y = rows @ np.geomspace(10, 1e-4, 20) + generator.normal(size=30_000)
    least = np.linalg.lstsq(rows, y)[1][0] / 60_000
    assert_encloses(Problem.from_data(rows, y, loss="squared", set=Ball(1000)), least)


@pytest.mark.parametrize("seed", [3, 25])
def test_a_face_that_is_only_rounding_does_not_stall_the_search(seed):
    generator = np.random.default_rng(seed)
    n = generator.integers(3, 9)
    rows = generator.normal(size=(80, n)) * 10 ** generator.uniform(-1, 2, n) + 1
    y = rows @ (generator.normal(size=n) / rows.std(axis=0)) + generator.normal(size=80)
    domain = Simplex() if seed == 3 else L1Ball(0.2)
    optimum = Problem.from_data(rows, y - np.median(y), loss="absolute", set=domain).optimum
    assert optimum.high - optimum.low < 1e-7


def test_a_ball_that_leaves_out_the_minimiser_of_a_kinked_loss_is_active():
    generator = np.random.default_rng(0)
    for _ in range(5):
        rows = generator.normal(size=(30, 4)) * [1, 100, 1, 0.1]
        y = rows @ [1, 0.01, 1, 1] + generator.normal(size=30)
        reach = np.linalg.norm(Problem.from_data(rows, y, loss="absolute").optimum.point)
        assert Problem.from_data(rows, y, loss="absolute", set=Ball(0.6 * reach)).constraint_active


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_a_nearly_exact_fit_is_enclosed_closely_in_a_wide_box(noise):
    y = X @ [0.3, -0.02, 1, 0.1] + noise * Y
    least = np.mean((X @ np.linalg.lstsq(X, y)[0] - y) ** 2) / 2
    assert_encloses(Problem.from_data(X, y, loss="squared", set=Box(-1e5, 1e5)), least, 1e-9, 1e-15)
