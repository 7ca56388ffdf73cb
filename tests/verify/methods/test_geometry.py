"""Sets, mirror maps and stationarity measures against brute force."""

import itertools

import numpy as np
import pytest
import sympy
from scipy.optimize import minimize, nnls

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.methods import stationarity
from sgdbounds_verify.problems.mirrors import MIRRORS
from sgdbounds_verify.problems.sets import Ball, Box, L1Ball, Simplex

ANGLES = np.linspace(0, 2 * np.pi, 4000, endpoint=False)
CIRCLE = np.array([np.cos(ANGLES), np.sin(ANGLES)])
BOX, DISC, CENTRE = Box([-1, 0, 2], [1, 0.5, 5]), Ball(2, [1, -3]), np.array([[1.0], [-3.0]])
EXTREME_POINTS = {
    BOX: np.array(list(itertools.product([-1, 1], [0, 0.5], [2, 5]))).T,
    DISC: CENTRE + 2 * CIRCLE,
    Simplex(): np.eye(4),
    L1Ball(1.5): 1.5 * np.hstack([np.eye(3), -np.eye(3)]),
}
each_set = pytest.mark.parametrize(
    ("domain", "corners"), EXTREME_POINTS.items(), ids=map(repr, EXTREME_POINTS)
)


def scattered(domain, n, count, spread=1.0):
    return domain.centre_point(n)[:, None] + spread * np.random.default_rng(0).normal(size=(n, count))


@each_set
def test_a_projection_is_in_the_set_and_no_point_of_the_set_is_nearer(domain, corners):
    points = scattered(domain, len(corners), 300)
    nearest = domain.project(points)
    assert domain.contains(nearest).all()
    assert np.array_equal(domain.contains(points), np.abs(points - nearest).max(axis=0) < 1e-13)
    for away, y in zip((points - nearest).T, nearest.T, strict=True):
        assert (away @ (corners - y[:, None])).max() < 1e-13


@each_set
def test_sizes_are_those_of_the_extreme_points(domain, corners):
    n, point = len(corners), domain.project(scattered(domain, len(corners), 1, 0.2))[:, 0]
    differences = corners[:, :, None] - corners[:, None, :: 500 if domain is DISC else 1]
    for norm, order in (("l2", 2), ("l1", 1)):
        assert float(domain.diameter(n, norm)) == pytest.approx(np.linalg.norm(differences, order, 0).max())
    assert float(domain.farthest(point)) == pytest.approx(np.linalg.norm(corners.T - point, axis=1).max())
    np.testing.assert_allclose(domain.bounding_box(n), [corners.min(axis=1), corners.max(axis=1)])
    directions = np.random.default_rng(1).normal(size=(20, n))
    np.testing.assert_allclose(domain.support(directions), (directions @ corners).max(axis=1), atol=1e-5)


@each_set
def test_the_inscribed_ball_fits_and_touches(domain, corners):
    n = len(corners)
    directions = domain.in_plane(np.random.default_rng(2).normal(size=(n, 20_000)))
    reach = float(domain.inradius(n)) * directions / np.linalg.norm(directions, axis=0)
    assert domain.contains(domain.centre_point(n)[:, None] + reach).all()
    assert not domain.contains(domain.centre_point(n)[:, None] + 1.01 * reach).all()


def test_constants_are_exact_in_the_decimals_that_were_typed():
    assert Box(0.1, 0.4).diameter(4) == sympy.Rational(3, 5)
    euclidean = MIRRORS["euclidean"].constants(Ball(0.3), 2, np.array([0.06, 0.08]))
    assert [euclidean[name].value * 100 for name in ("sigma_R", "R_1", "R_sup")] == [100, 8, 18]
    entropy = MIRRORS["entropy"].constants(Simplex(), 3, np.full(3, 1 / 3))
    assert {name: constant.value for name, constant in entropy.items()} == {"sigma_R": 1, "R_1": sympy.log(3)}


@pytest.mark.parametrize("mirror", MIRRORS.values(), ids=MIRRORS)
def test_a_divergence_lies_between_strong_convexity_and_its_constant(mirror):
    start = np.array([0.1, 0.2, 0.7])
    points = np.hstack([np.eye(3), np.random.default_rng(0).dirichlet(np.ones(3), 500).T])
    divergence = mirror.divergence(points, start[:, None])
    assert np.all(divergence >= mirror.primal_norm(points - start[:, None]) ** 2 / 2 - 1e-15)
    assert divergence.max() == pytest.approx(float(mirror.constants(Simplex(), 3, start)["R_1"].value))


def normals_within(domain, x, radius):
    """Generators of the normal cones at all points of the set within the radius."""
    n = len(x)
    if domain is DISC:
        return CIRCLE[:, np.linalg.norm(CENTRE + 2 * CIRCLE - x[:, None], axis=0) <= radius]
    if domain is BOX:
        return np.hstack([np.eye(n)[:, domain.high - x <= radius], -np.eye(n)[:, x - domain.low <= radius]])
    faces = [np.linalg.norm(x - np.insert(domain.project(np.delete(x, i)), i, 0)) <= radius for i in range(n)]
    return np.hstack([-np.eye(n)[:, faces], np.ones((n, 1)), -np.ones((n, 1))])


@pytest.mark.parametrize("radius", [0.1, 0.4, 1.2, 2.4])
@pytest.mark.parametrize(
    ("domain", "n", "error"), [(BOX, 3, 1e-12), (DISC, 2, 6e-3), (Simplex(), 4, 1e-12)], ids=repr
)
def test_the_goldstein_measure_is_the_distance_to_the_cone_of_nearby_normals(domain, n, error, radius):
    points = domain.project(scattered(domain, n, 80, 0.3 if n == 4 else 1.2))
    pulls = np.random.default_rng(5).normal(size=points.shape)
    cones = (np.hstack([normals_within(domain, x, radius), np.zeros((n, 1))]) for x in points.T)
    expected = [nnls(cone, g)[1] for cone, g in zip(cones, pulls.T, strict=True)]
    np.testing.assert_allclose(domain.goldstein_squared(points, pulls, radius) ** 0.5, expected, atol=error)


@pytest.mark.parametrize(
    ("domain", "x", "g", "radius", "expected"),
    [
        (Box(-1, 1), [0.95], [1], 0.05, 0),
        (Box(-1, 1), [0.95], [1], 0.0499, 1),
        (Ball(1), [0.5], [-1], 1.4, 1),
        (Ball(1), [0.5], [-1], 1.5, 0),
        (Ball(1), [0, 0], [3, 4], 0.99, 5),
        (Ball(1), [0, 0], [3, 4], 1, 0),
        (Ball(1), [0.95, 0], [3, 4], 0.05, 4),
    ],
)
def test_a_face_at_exactly_the_radius_counts(domain, x, g, radius, expected):
    found = domain.goldstein_squared(np.array(x, float)[:, None], np.array(g, float)[:, None], radius) ** 0.5
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(("domain", "n"), [(BOX, 3), (DISC, 2), (Ball(0.3), 50), (Simplex(), 4)], ids=repr)
def test_the_cone_measure_is_the_limit_of_the_gradient_mapping(domain, n):
    points = domain.project(scattered(domain, n, 200))
    gradients = np.random.default_rng(5).normal(size=points.shape)
    limit = stationarity.gradient_mapping(domain, points, gradients, 1e-7)
    np.testing.assert_allclose(
        stationarity.normal_cone(domain, points, gradients), limit, rtol=1e-4, atol=1e-6
    )


@pytest.mark.parametrize(
    ("domain", "constraints"),
    [
        (Box(-0.5, 0.5), [("ineq", lambda y: 0.25 - y * y)]),
        (Ball(0.6), [("ineq", lambda y: 0.36 - y @ y)]),
        (Simplex(), [("ineq", lambda y: y), ("eq", lambda y: y.sum() - 1)]),
    ],
    ids=["box", "ball", "simplex"],
)
def test_the_prox_point_is_the_one_that_a_general_solver_finds(domain, constraints):
    points, pull = domain.project(scattered(domain, 3, 6, 0.4)), np.array([1.0, -1.0, 0.0])
    found = stationarity.prox(domain, points, lambda y: -np.sin(3 * y) - pull[:, None], 0.25)
    for x, y in zip(points.T, found.T, strict=True):
        best = minimize(
            lambda y, x=x: np.cos(3 * y).sum() / 3 - pull @ y + 2 * (y - x) @ (y - x),
            x,
            constraints=[{"type": kind, "fun": function} for kind, function in constraints],
            tol=1e-14,
        )
        np.testing.assert_allclose(y, best.x, atol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Box(1, 1), "below its high"),
        (lambda: Box([0, 0], [1, 1, 1]), "2 numbers"),
        (lambda: Box(0, np.nan), "inf, -inf or at most"),
        (lambda: Box("a", 1), "must be a number"),
        (lambda: Ball(-1), "positive"),
        (lambda: Ball(np.nan), "finite"),
        (lambda: L1Ball([1, 2]), "one number"),
        (lambda: Ball(1, [0, 0]).require_dimension(3), "the dimension is 3"),
        (lambda: Simplex().require_dimension(1), "single point"),
        (lambda: MIRRORS["entropy"].require(Ball(1), np.ones(2)), "needs a simplex"),
        (lambda: MIRRORS["entropy"].require(Simplex(), np.array([1, 0])), "zero weight"),
    ],
)
def test_bad_sets_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
