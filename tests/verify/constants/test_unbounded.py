"""Constants that need no bounded set, and f* without one, against brute force and SciPy."""

from itertools import combinations, product

import numpy as np
import pytest
import sympy
from scipy.optimize import brentq, linprog, minimize, nnls

import sgdbounds as sb
from sgdbounds_bounds.claims.setting import Constant

NAMES = ("L", "kink", "mu", "sigma", "sigma_max", "sigma4", "sigma_star", "L_noise", "R_y", "excess", "osc")
GENERATOR = np.random.default_rng(2)
X = GENERATOR.normal(size=(14, 3)) * [1, 3, 0.5] + 0.4
Y = np.where(GENERATOR.random(14) < 0.5, -1.0, 1.0)
LOSSES = {  # The value and the slope at a prediction.
    "squared": lambda p, y: ((p - y) ** 2 / 2, p - y),
    "absolute": lambda p, y: (abs(p - y), np.sign(p - y)),
    "huber": lambda p, y: (
        np.where(abs(p - y) < 0.6, (p - y) ** 2 / 2, 0.6 * abs(p - y) - 0.18),
        np.clip(p - y, -0.6, 0.6),
    ),
    "quantile": lambda p, y: (np.maximum(0.8 * (y - p), -0.2 * (y - p)), np.where(y > p, -0.8, 0.2)),
    "logistic": lambda p, y: (np.logaddexp(0, -p * y), -y * (1 - np.tanh(p * y / 2)) / 2),
    "hinge": lambda p, y: (np.maximum(1 - p * y, 0), -y * (p * y < 1)),
}
OPTIONS = {"huber": {"threshold": 0.6}, "quantile": {"quantile": 0.8}}
ORTHANT = sb.Box(0, np.inf)


def typed(**values):
    return {name: Constant(sympy.Rational(str(value))) for name, value in values.items()}


def constants(problem, **values):
    setting = problem.setting("mirror-descent", typed(**values), NAMES)
    return {name: float(constant.value) for name, constant in setting.given.items()}


def fitted(loss, rows=X, y=Y, **options):
    return sb.Problem.from_data(rows, y, loss=loss, **OPTIONS.get(loss, {}), **options)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("domain", [None, ORTHANT, sb.Ball(2, 0.3), sb.Simplex(0.4)], ids=str)
@pytest.mark.parametrize("ridge", [0, 0.7])
def test_no_batch_and_no_pair_of_points_beats_the_constants(loss, domain, ridge):
    problem, generator = fitted(loss, set=domain, ridge=ridge, batch=2), np.random.default_rng(0)
    c, optimum = constants(problem), problem.optimum
    assert optimum.high - optimum.low < 1e-5
    assert ("G" in c) == (problem.set.bounded or not (ridge or loss == "squared"))
    assert ("sigma_star" in c) == (loss in ("squared", "huber", "logistic"))

    def f(x):
        return LOSSES[loss](X @ x, Y)[0].mean() + ridge * x @ x / 2

    assert optimum.low <= f(optimum.point) <= optimum.high and f(problem.start) - optimum.low <= c["osc"]
    offsets = generator.normal(size=(3, 60)) * 10 ** generator.uniform(-3, 2, 60)
    points = problem.set.project(optimum.point[:, None] + offsets).T
    for x, y in zip(points, points[::-1], strict=True):
        rows = LOSSES[loss](X @ x, Y)[1][:, None] * X + ridge * x
        gradient, batches = rows.mean(axis=0), ((rows[:, None] + rows) / 2).reshape(-1, 3)
        noise, distance, rise = (
            batches - gradient,
            np.linalg.norm(y - x),
            f(y) - f(x) - rows.mean(axis=0) @ (y - x),
        )
        squares = (noise**2).sum(axis=1)
        assert optimum.low <= f(x) and problem.objective.tangent(x)[1] == pytest.approx(gradient)
        assert (
            c["mu"] * distance**2 / 2 - 1e-9 <= rise <= c["L"] * distance**2 / 2 + c["kink"] * distance + 1e-9
        )
        reached = {
            "G": np.linalg.norm(gradient),
            "H": np.linalg.norm(batches, axis=1).max(),
            "nu": np.mean((batches**2).sum(axis=1)) ** 0.5,
            "sigma": squares.mean() ** 0.5,
            "sigma4": np.mean(squares**2) ** 0.25,
            "sigma_max": np.linalg.norm(noise, 2) / len(noise) ** 0.5,
        }
        assert all(size <= c.get(name, np.inf) for name, size in reached.items())
        if "sigma_star" in c:
            assert reached["sigma"] <= c["sigma_star"] + np.sqrt(
                2 * c["L_noise"] * max(f(x) - optimum.high, 0)
            )


def test_the_constants_of_data_are_the_stated_formulas():
    lengths, M = np.linalg.norm(X, axis=1), X.T @ X / 14
    top = np.linalg.eigvalsh(M)[-1]
    G, square = min(lengths.mean(), top**0.5), np.mean(lengths**2)
    fourth = np.mean((lengths + G) ** 4) / 64 + 0.75 * (square**2 + 2 * np.sum(M**2)) / 16
    expected = {
        "L": 0.1,
        "mu": 0.1,
        "kink": 2 * G,
        "sigma": (square / 4) ** 0.5,
        "sigma_max": (top / 4) ** 0.5,
    }
    expected |= {"sigma4": fourth**0.25, "G": G + 0.3, "nu": np.sqrt((G + 0.3) ** 2 + (square - G**2) / 4)}
    found = constants(fitted("absolute", ridge=0.1, batch=4, set=sb.Ball(3)))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8)
    found = constants(fitted("squared", ridge=0.1, batch=4))
    growth = (
        np.linalg.eigvals(np.linalg.solve(M + 0.1 * np.eye(3), (X.T * lengths**2) @ X / 14)).real.max() / 4
    )
    assert found["mu"] <= np.linalg.eigvalsh(M)[0] + 0.1 < found["mu"] * (1 + 1e-8)
    assert growth <= found["L_noise"] <= 1.002 * growth


WIDE = GENERATOR.normal(size=(90, 3)) * [1e3, 1e-2, 1] + [5e3, 0, 0]
RESPONSE = WIDE @ [1e-3, -50, 1] + GENERATOR.normal(size=90) + 1e4
GROUPS = np.eye(3)[np.arange(90) % 3]


def assert_encloses(problem, least, width=1e-6):
    assert (
        least - width <= problem.optimum.low <= least + 1e-9 <= problem.optimum.high + 2e-9 <= least + width
    )


@pytest.mark.parametrize(
    "rows", [WIDE, np.hstack([WIDE, GROUPS, 0 * WIDE])], ids=["badly scaled", "dependent"]
)
def test_the_least_value_without_a_set_agrees_with_scipy(rows):
    basis = np.linalg.qr(np.column_stack([rows[:, :5], np.ones(90)]))[0]
    residual = RESPONSE - basis @ (basis.T @ RESPONSE)
    assert_encloses(fitted("squared", rows, RESPONSE, intercept=True), np.mean(residual**2) / 2, 1e-4)
    # The dual of quantile regression.
    dual = linprog(-residual / 90, A_eq=basis.T, b_eq=np.zeros(len(basis.T)), bounds=(-0.2, 0.8))
    assert_encloses(fitted("quantile", rows, RESPONSE, intercept=True), -dual.fun, 1e-3)
    labels = np.sign(RESPONSE - np.median(RESPONSE))
    found = minimize(lambda z: np.logaddexp(0, -labels * (10 * basis @ z)).mean(), 0 * basis[0], tol=1e-10)
    problem = fitted("logistic", rows, labels, intercept=True)
    assert_encloses(problem, found.fun)
    assert problem.optimum.attained and not problem.constraint_active and not problem.notes


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_features_that_only_seem_dependent_prove_no_least_value(loss):
    rows = np.column_stack([X[:, 0], X[:, 0] + 1e-12 * Y])
    problem = fitted(loss, rows, Y)
    # Their difference predicts the response.
    assert LOSSES[loss](rows @ [-1e12, 1e12], Y)[0].mean() < 1e-3 < problem.optimum.low
    assert problem.optimum.origin == "estimated" and "dependent but for rounding" in problem.notes[0]
    assert problem.setting("sgd").given["excess"].origin == "estimated"


@pytest.mark.parametrize("standardize", [False, True])
def test_features_that_are_exactly_dependent_have_a_proved_least_value(standardize):
    rows = np.hstack([WIDE, WIDE[:, :1], GROUPS, np.eye(4)[np.arange(90) ** 2 % 7 % 4]])
    problem = fitted("huber", rows, RESPONSE, standardize=standardize, intercept=True)
    assert problem.optimum.origin == "proved" and problem.optimum.high - problem.optimum.low < 1e-4


@pytest.mark.parametrize("ridge", [0, 0.01])
def test_the_least_hinge_loss_without_a_set_agrees_with_its_dual(ridge):
    margins = np.sign(RESPONSE - np.median(RESPONSE))[:, None] * np.hstack([WIDE / [1e3, 1e-2, 1], GROUPS])
    if ridge:
        least = -minimize(
            lambda u: np.sum((u @ margins / 90) ** 2) / (2 * ridge) - u.mean(),
            np.zeros(90),
            method="SLSQP",
            jac=lambda u: (margins @ (u @ margins) / (90 * ridge) - 1) / 90,
            bounds=[(0, 1)] * 90,
            options={"ftol": 1e-16, "maxiter": 1000},
        ).fun
    else:
        least = -linprog(-np.ones(90) / 90, A_eq=margins.T, b_eq=np.zeros(6), bounds=(0, 1)).fun
    signs = (-1) ** np.arange(90)
    assert_encloses(fitted("hinge", margins * signs[:, None], signs, ridge=ridge), least)


def test_the_minimiser_of_a_hinge_loss_that_separates_stays_near():
    problem = fitted("hinge", X, X[:, 0] > 0)
    assert_encloses(problem, 0)
    assert np.linalg.norm(problem.optimum.point) < 1e3


def test_least_squares_on_the_orthant_agrees_with_scipy():
    problem = fitted("squared", X, X @ [1, -1, 2], set=ORTHANT)
    assert_encloses(problem, nnls(X, X @ [1, -1, 2])[1] ** 2 / 28, 1e-5)
    assert (
        problem.constraint_active and not fitted("squared", X, X @ [1, 0, 2], set=ORTHANT).constraint_active
    )


def test_partly_separable_classes_have_a_least_value_but_no_minimiser():
    # The first feature decides six rows. Three of the other four have the same label.
    rows, labels = [[1, 0]] * 6 + [[0, 1]] * 4, [1] * 9 + [0]
    problem = fitted("logistic", rows, labels)
    least = (3 * np.log(4 / 3) + np.log(4)) / 10
    assert_encloses(problem, least)
    assert not problem.optimum.attained and "no minimiser" in problem.notes[0]
    found = constants(problem, epsilon=0.01)
    # Within an excess e the first coordinate must reach this far.
    nearest = -np.log(np.expm1(found["excess"] / 0.6))
    assert found["excess"] < 0.005 and nearest**2 / 2 <= found["R_y"] < 30


@pytest.mark.parametrize(
    ("text", "domain", "n", "least", "expected"),
    [
        ("sum((x - 300)^2)", None, 200, 0, {"L": 2, "mu": 2, "kink": 0, "R_y": 9e6}),
        ("sum(abs(x - 1)) + sum(x^2)", None, 100, 75, {"L": 2, "mu": 2, "kink": 20, "R_y": 12.5}),
        ("x1^2 + x1*x2 + x2^2 - x1", None, 2, -1 / 3, {"L": 3, "mu": 1}),
        ("norm(x - 1) + max(x)/2", None, 2, 0.5, {"L": 0, "mu": 0, "R_y": 1}),
        ("sum(x + exp(-3*x))", ORTHANT, 2, 2 * (1 + np.log(3)) / 3, {"L": 9, "mu": 0}),
        ("x1^2", None, 2, 0, {"mu": 0}),
        ("dot(x, x) - x1", sb.Simplex(0.4), 4, -0.12, {"R_y": 0.015}),
    ],
    ids=str,
)
def test_a_formula_with_known_constants(text, domain, n, least, expected):
    problem = sb.Problem.from_formula(text, dimension=n, set=domain)
    assert_encloses(problem, least, 1e-5)
    assert {name: constants(problem)[name] for name in expected} == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    "text", ["sum(x)", "abs(x1) - x2/1e6", "max(x1, -1e-9*x2) + abs(x1 + 1)/1e12 + x1/1e11"]
)
def test_an_objective_that_falls_for_ever_has_no_proved_least_value(text):
    problem = sb.Problem.from_formula(text, dimension=2)
    assert not problem.has_optimum or problem.optimum.origin == "estimated"
    assert len(problem.notes) == 1


def test_a_problem_without_a_least_value_is_still_simulated():
    problem = sb.Problem.from_formula("sum(x)", dimension=2)
    simulation = sb.simulate(
        problem, algorithm="projected-sgd", measures=["objective"], step=0.5, N=10, trials=2
    )
    assert simulation.measures["objective"].mean[-1] == pytest.approx(-10)


@pytest.mark.parametrize(
    ("text", "G", "ell"), [("sum(x^2/(1 + x^2))", 0.6495, 2), ("sum(log(3 + 2*(x - 5)^2))", 0.8164, 4 / 3)]
)
def test_a_ratio_keeps_its_bounds_on_all_of_space(text, G, ell):
    given = sb.Problem.from_formula(text, dimension=1).setting("projected-sgd").given
    assert G <= given["u"].value <= 7 * G and ell <= given["ell"].value <= 10 * ell


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ({"L": 2, "kink": 4}, {"L": 1.9, "kink": 4}),
        ({"kink": 4}, {"kink": 0}),
        ({"mu": 2}, {"mu": 2.1}),
        ({"R_y": 0.5}, {"R_y": 0.48}),
        ({"R_y": 0.125, "excess": 0.25}, {"R_y": 0.12, "excess": 0.25}),
        ({"sigma4": 24**0.25, "sigma_max": 1, "sigma_star": 2}, {"sigma4": 2.2}),
        ({}, {"G": 1000}),
        ({}, {"D": 1e9}),
    ],
    ids=str,
)
def test_typed_constants_are_tested(true, false):
    problem = sb.Problem.from_formula("sum(abs(x - 1) + x^2)", dimension=4, noise=sb.Gaussian(1))
    assert problem.contradictions(typed(**true)) == []
    assert problem.contradictions(typed(**false))[0].startswith(next(iter(false)))


@pytest.mark.parametrize("mirror", ["euclidean", "entropy"])
def test_the_moments_of_table_noise_against_all_its_outcomes(mirror):
    values, chances = [-9, 0, 3], [0.1, 0.6, 0.3]
    problem = sb.Problem.from_formula(
        "sum(x^2)", dimension=3, set="simplex", mirror=mirror, noise=sb.TableNoise(values, chances)
    )
    outcomes, weights = np.array([*product(values, repeat=3)]), np.prod([*product(chances, repeat=3)], axis=1)
    c, order = constants(problem), np.inf if mirror == "entropy" else 2
    assert c["sigma4"] ** 4 == pytest.approx(weights @ (outcomes**2).sum(axis=1) ** 2)
    assert c["sigma_max"] ** 2 == pytest.approx(10.8)
    answers = np.linalg.norm(outcomes + np.array([2, 0, 0]), order, axis=1)
    assert answers.max() <= c["H"] and weights @ answers**2 <= c["nu"] ** 2
    assert all(
        np.exp(t * np.array(values)) @ chances <= np.exp((t * c["nu1"]) ** 2 / 2) for t in (-1, -0.3, 0.3)
    )


@pytest.mark.parametrize(("n", "cap"), [(4, 0.3), (4, 0.5), (5, 0.21), (3, 0.9)])
def test_a_capped_simplex_against_its_vertices(n, cap):
    full = int(1 / cap)
    corners = product((0, cap, 1 - full * cap), repeat=n)
    vertices = np.array([corner for corner in corners if abs(sum(corner) - 1) < 1e-9])
    domain, points = sb.Simplex(cap), GENERATOR.normal(size=(n, 200)) * 10 ** GENERATOR.uniform(-2, 9, 200)
    points[0, :20] = points[1, :20]
    nearest = domain.project(points)
    assert domain.contains(nearest).all()
    # No vertex lies beyond the plane through the projection.
    normals = (points - nearest) / np.abs(points).max(axis=0)
    assert (vertices @ normals <= (nearest * normals).sum(axis=0) + 1e-12).all()
    assert domain.support(points.T) == pytest.approx((vertices @ points).max(axis=0))
    for norm, order in (("l2", 2), ("l1", 1)):
        widest = max(np.linalg.norm(a - b, order) for a, b in combinations(vertices, 2))
        assert float(domain.diameter(n, norm)) == pytest.approx(widest)
    assert float(domain.farthest(nearest[:, 0])) == pytest.approx(
        np.linalg.norm(vertices - nearest[:, 0], axis=1).max()
    )


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: sb.TableNoise([1, 2]), "mean is 1.5"),
        (lambda: sb.TableNoise([-1, 1], [0.5, 0.6]), "sum to 1.1"),
        (lambda: sb.TableNoise([-1, 1], [1]), "needs 2 probabilities"),
        (lambda: fitted("squared", set=sb.Simplex(0.3)), "above 1/3"),
        (lambda: fitted("squared", ridge=-1), "ridge must be 0 or more"),
        (lambda: fitted("squared", threshold=2), "has no threshold"),
        (lambda: sb.Problem.from_data(X, Y, loss="quantile", quantile=1), "between 0 and 1"),
        (lambda: sb.Box(np.inf, np.inf), "must be below"),
    ],
)
def test_bad_options_are_named(build, cause):
    with pytest.raises(sb.InputError, match=cause):
        build()


def test_the_compiled_oracle_has_the_ridge():
    # With one row every batch is the full gradient, so the run is gradient descent.
    problem, x = fitted("huber", X[:1], Y[:1], ridge=0.5, set=sb.Simplex(0.4), batch=3), np.full(3, 1 / 3)
    for _ in range(5):
        x = problem.set.project(x - 0.02 * (LOSSES["huber"](X[0] @ x, Y[0])[1] * X[0] + 0.5 * x))
    run = sb.simulate(
        problem, algorithm="mirror-descent", iterate="last", measures=["objective"], step=0.02, N=5
    )
    assert run.measures["objective"].mean[-1] == pytest.approx(LOSSES["huber"](X[0] @ x, Y[0])[0] + x @ x / 4)


def test_table_noise_is_drawn_with_its_probabilities():
    # One step of size 1 from 0 gives minus the noise, and the objective is its square.
    noise = {"kind": "table", "values": [-9, 0, 3], "probabilities": [0.1, 0.6, 0.3]}
    problem = sb.Problem.from_formula("x1^2", dimension=1, noise=noise)
    run = sb.simulate(problem, algorithm="projected-sgd", measures=["objective"], step=1, N=1, trials=40_000)
    assert run.measures["objective"].mean[-1] == pytest.approx(10.8, abs=0.6)


def test_typed_noise_that_grows_is_tested_and_the_proved_one_passes():
    problem = fitted("squared", X, X @ [1, -1, 2], ridge=0.1)
    assert problem.contradictions(problem.setting("mirror-descent", also=NAMES).given) == []
    assert (
        len(problem.contradictions(typed(L_noise=0.5)))
        == len(problem.contradictions(typed(sigma_star=0)))
        == 1
    )


def test_a_typed_curvature_is_read_in_the_mirror_maps_norm():
    problem = sb.Problem.from_formula("sum(x^2)", dimension=9, set="simplex", mirror="entropy")
    assert problem.contradictions(typed(L=1)) == [] and problem.contradictions(typed(L=0.2))


def test_entropic_steps_on_a_capped_simplex_scale_the_weights_and_cut_them():
    c, x = np.array([0, 0.2, 1, 3, 3.5]), np.full(5, 0.2)
    options = {"values": {"c": c}, "set": sb.Simplex(0.3), "mirror": "entropy"}
    problem = sb.Problem.from_formula("dot(c, x) + 4*x1^2", dimension=5, **options)
    for _ in range(6):
        w = x * np.exp(-0.7 * (c + 8 * x * [1, 0, 0, 0, 0]))
        x = np.minimum(0.3, w * brentq(lambda t, w=w: np.minimum(0.3, t * w).sum() - 1, 0, 1e6))
    run = sb.simulate(
        problem, algorithm="mirror-descent", iterate="last", measures=["objective"], step=0.7, N=6
    )
    assert run.measures["objective"].mean[-1] == pytest.approx(c @ x + 4 * x[0] ** 2)
    assert 0.9 * np.log(1.5) + 0.1 * np.log(0.5) <= constants(problem)["R_1"] == pytest.approx(np.log(1.5))


def test_the_units_of_the_features_do_not_change_the_least_value_on_the_orthant():
    y = X @ [1, -1, 2]
    assert_encloses(fitted("squared", X * [1e-5, 1, 1e4], y, set=ORTHANT), nnls(X, y)[1] ** 2 / 28, 1e-5)
