import numpy as np
import pytest

from sgdbounds_bounds.claims.facts import ADDITIVE
from sgdbounds_verify.constants.sampling import probes
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.sets import Ball, Box, L1Ball, Simplex

GENERATOR = np.random.default_rng(3)
X = GENERATOR.normal(size=(12, 3)) * [1, 3, 0.5] + 0.4
Y = np.where(GENERATOR.random(12) < 0.5, -1.0, 1.0)
SLOPES = {
    "absolute": lambda p, y: np.sign(p - y),
    "squared": lambda p, y: p - y,
    "logistic": lambda p, y: -y / (1 + np.exp(p * y)),
    "hinge": lambda p, y: -y * (p * y < 1),
}
GEOMETRIES = [
    (Ball(1.5, [0.2, 0, -1]), "euclidean"),
    (Box([-1, 0, 0], [1, 2, 0.1]), "euclidean"),
    (L1Ball(2), "euclidean"),
    (Simplex(), "euclidean"),
    (Simplex(), "entropy"),
]


def floats(setting):
    return {name: float(constant.value) for name, constant in setting.constants.items()}


def row_gradients(loss, x):
    return SLOPES[loss](X @ x, Y)[:, None] * X


@pytest.mark.parametrize("loss", SLOPES)
@pytest.mark.parametrize(("domain", "mirror"), GEOMETRIES, ids=str)
@pytest.mark.parametrize("bias", [0, 0.7])
def test_no_batch_beats_the_constants_of_mirror_descent(loss, domain, mirror, bias):
    problem = Problem.from_data(X, Y, loss=loss, set=domain, mirror=mirror, batch=2, bias=f"{bias}/k")
    setting = problem.setting("mirror-descent")
    proved, order = floats(setting), np.inf if mirror == "entropy" else 2
    assert {constant.origin for constant in setting.constants.values()} == {"proved"}
    for x in probes(domain, 3, 60).T:
        rows = row_gradients(loss, x)
        mean = rows.mean(axis=0)
        batches = ((rows[:, None] + rows) / 2).reshape(-1, 3)
        worst_bias = bias * (np.sign(mean) if mirror == "entropy" else mean / np.linalg.norm(mean))
        sizes = np.linalg.norm(batches + worst_bias, order, axis=1)
        assert np.linalg.norm(mean, order) <= proved["G"]
        assert sizes.max() <= proved["H"]
        assert np.mean(sizes**2) <= proved["nu"] ** 2
        assert np.exp((batches - mean) / proved["nu1"]).mean(axis=0).max() <= np.exp(0.5)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("domain", [Ball(1), Box(-1, 2), Simplex()], ids=str)
def test_no_batch_beats_the_constants_of_projected_sgd(loss, domain):
    problem = Problem.from_data(X, Y, loss=loss, set=domain, batch=3)
    proved, points = floats(problem.setting("projected-sgd")), probes(domain, 3, 60).T
    assert problem.objective.tangent(problem.start)[0] - problem.optimum.high <= proved["osc"]
    for x, other in zip(points, points[::-1], strict=True):
        rows, distance = row_gradients(loss, x), np.linalg.norm(x - other)
        change = rows - row_gradients(loss, other)
        assert np.linalg.norm(rows.mean(axis=0)) <= proved["u"]
        assert rows.var(axis=0).sum() / 3 <= proved["sigma"] ** 2
        assert np.linalg.norm(change, axis=1).max() <= proved["ell"] * distance
        assert np.linalg.norm(change.mean(axis=0)) <= proved["ell_mean"] * distance


def assert_just_above(setting, **expected):
    for name, value in expected.items():
        assert value <= floats(setting)[name] <= value * (1 + 1e-4), name


def test_the_constants_on_a_ball_are_the_stated_formulas():
    lengths, spectral = np.linalg.norm(X, axis=1), np.linalg.norm(X, 2)
    slopes = 1 / (1 + np.exp(-2 * lengths))
    h = slopes * lengths
    G = min(h.mean(), spectral * np.linalg.norm(slopes) / 12)
    problem = Problem.from_data(X, Y, loss="logistic", set=Ball(2), batch=4)
    nu = np.sqrt(0.75 * G**2 + np.mean(h**2) / 4)
    assert_just_above(problem.setting("mirror-descent"), G=G, nu=nu, H=h.max(), nu1=h.max() / 2, D=4, R_1=2)
    setting = problem.setting("projected-sgd")
    assert_just_above(setting, u=G, ell=lengths.max() ** 2 / 4, ell_mean=spectral**2 / 48)
    assert_just_above(setting, sigma=np.sqrt(np.mean(h**2) / 4), sigma_hat=h.max() / 2)
    assert ADDITIVE not in setting.facts


def test_the_constants_for_entropy_are_the_stated_formulas():
    slopes = np.abs(X - Y[:, None]).max(axis=1)
    h = slopes * np.abs(X).max(axis=1)
    setting = Problem.from_data(X, Y, loss="squared", set=Simplex(), mirror="entropy", batch=4).setting(
        "mirror-descent"
    )
    nu = np.sqrt(0.75 * h.mean() ** 2 + np.mean(h**2) / 4)
    assert_just_above(setting, G=(slopes @ np.abs(X)).max() / 12, nu=nu, H=h.max(), D=2)
    assert "unbounded" in setting.reasons["R_sup"]
