"""The generators, the laws drawn from them, and the constants that each noise claims."""

import mpmath
import numpy as np
import pytest
from scipy.special import ndtr, stdtr

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.compiler import variates
from sgdbounds_verify.engine.compiler.kernel import Kernel, Routine
from sgdbounds_verify.engine.compiler.linker import compiled
from sgdbounds_verify.engine.compiler.tiles import Tiles
from sgdbounds_verify.engine.compiler.values import Layout
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import (
    AR1,
    Gaussian,
    MiniBatch,
    Rademacher,
    StudentT,
    Uniform,
    ZerothOrder,
)
from sgdbounds_verify.problems.sets import Ball


def draws(noise, n=5, trials=200, steps=500, seed=0):
    problem = Problem.from_formula("0", dimension=n, set=Ball(1), noise=noise)
    return Stepper(problem, trials, seed=seed).advance(np.zeros(steps)).noise


def test_the_generators_are_numpys_sfc64():
    found = draws(Uniform(3**-0.5), n=1, trials=3, steps=80, seed=9)[:, 0, 2]
    states = variates.seeded(9, 2, 1, Layout(1, 8))[0, :, :, 0]
    for stream in range(variates.STREAMS):
        generator = np.random.SFC64()
        generator.state = generator.state | {"state": {"state": states[:, stream].copy()}}
        expected = 2 * np.random.Generator(generator).random(20) - 1
        np.testing.assert_allclose(found[stream :: variates.STREAMS], expected, atol=1e-15)


@pytest.mark.parametrize(
    ("noise", "distribution"),
    [
        (Gaussian(2), lambda z: ndtr(z / 2)),
        (Uniform(2), lambda z: z / (4 * 3**0.5) + 0.5),
        (StudentT(2, 3), lambda z: stdtr(3, z / 2 * 3**0.5)),
        (StudentT(2, 1e6), lambda z: ndtr(z / 2)),
    ],
    ids=["gaussian", "uniform", "student-3", "student-1e6"],
)
def test_a_law_is_right_in_the_bulk_and_in_the_tails(noise, distribution):
    levels = np.sort(distribution(draws(noise).ravel()))
    # The Dvoretzky-Kiefer-Wolfowitz bound at a chance of 1e-6.
    assert np.abs(levels - np.linspace(0, 1, len(levels))).max() < np.sqrt(np.log(2e6) / (2 * len(levels)))
    for count in ((levels < 2e-4).sum(), (levels > 1 - 2e-4).sum()):
        assert abs(count - 100) < 45


@pytest.mark.parametrize("n", [5, 131])
@pytest.mark.parametrize("noise", [Gaussian(1), Rademacher(1), StudentT(1, 12)], ids=repr)
def test_steps_coordinates_and_trials_are_independent(noise, n):
    z = draws(noise, n, trials=40, steps=12_000 // n)
    assert abs(z.mean()) < 5 / z.size**0.5
    assert z.var() == pytest.approx(1, abs=0.02)
    for feature in (z, np.abs(z + 0.5)):
        scores = (feature - feature.mean()) / feature.std()
        for axis, lag in [
            (0, 1),
            (0, 8),
            (2, 1),
            (2, 8),
            *((1, lag) for lag in (1, 2, 4, 16, 64) if lag < n),
        ]:
            assert abs((scores * np.roll(scores, lag, axis)).mean()) < 5 / z.size**0.5


def test_seeds_of_any_size_differ():
    assert len({draws(Gaussian(1), 1, 1, 1, seed).item() for seed in (0, 1, 2**64, 2**64 + 1, 10**100)}) == 5


@pytest.mark.parametrize("law", ["normal", "student", "uniform"])
def test_the_extreme_words_give_the_right_finite_variates(law):
    words = np.array([0, 1 << 12, 1 << 63, 2**64 - 2**13, 2**64 - 1], np.uint64)

    def step(state, given, drawn):
        return dict(zip("ab", getattr(variates, law)(state["a"].bits, state["a"].lift(2.5)), strict=True)), {}

    kernel = Kernel(Routine(dict.fromkeys("ab", np.ones(1)), step), Layout(1, 8))
    code = compiled(kernel.source, check=lambda code: False)  # NumPy cannot run these pieces.
    tiles = Tiles(kernel, code, {"a": words.view(float)}, len(words), 0, 0)
    tiles.advance(np.zeros((1, 0)))
    level, a, b = (words >> np.uint64(12)) / 2.0**52, tiles["a"], tiles["b"]
    if law == "uniform":
        assert np.array_equal(a, level + 2.0**-53) and 0 < a.min() < a.max() < 1
    elif law == "normal":
        np.testing.assert_allclose(a**2 + b**2, -2 * np.log1p(-level), rtol=1e-14)
    else:
        angle = (level - 0.5) * np.pi / 2
        share = np.where(words & np.uint64(2), np.cos(angle), np.sin(angle)) ** 2
        np.testing.assert_allclose(a**2, 2.5 * np.expm1(-0.8 * np.log1p(-level)) * share, rtol=1e-13)


def test_correlated_noise_is_stationary_from_the_first_step():
    z = draws(AR1(2, -0.6), n=3, trials=40_000, steps=4).reshape(4, -1)
    lags = np.abs(np.arange(4)[:, None] - np.arange(4))
    np.testing.assert_allclose(np.cov(z), 4 * (-0.6) ** lags, atol=0.08)
    assert float(AR1(2, -0.6).mixing(9)) == pytest.approx(sum(6 * 0.6**lag for lag in range(200)))
    assert AR1(2, -0.6).sub_gaussian() is None


@pytest.mark.parametrize(("norm", "order"), [("l2", 2), ("l1", np.inf)])
@pytest.mark.parametrize("noise", [Gaussian(0.3), Rademacher(0.3), Uniform(0.3), StudentT(0.3, 6)], ids=repr)
def test_moments_and_ranges_bound_what_is_drawn(noise, norm, order):
    sizes = np.linalg.norm(draws(noise, n=7, steps=200), order, axis=1)
    assert 0.4 < (sizes**2).mean() / float(noise.second_moment(7, norm)) < 1.01
    if isinstance(noise, Rademacher | Uniform):
        assert 0.85 < sizes.max() / float(noise.sup(7, norm)) < 1 + 1e-15
    else:
        assert noise.sup(7, norm) is None


@pytest.mark.parametrize("n", [1, 5, 6, 100, 100_000])
def test_the_bound_on_the_largest_normal_square_holds(n):
    exact = mpmath.quad(lambda t: 2 * t * (1 - mpmath.erf(t / mpmath.sqrt(2)) ** n), range(11))
    assert exact <= float(Gaussian(1).second_moment(n, "l1")) + 1e-12 < 2 * exact


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gaussian(-1), "0 or more"),
        (lambda: Gaussian(None), "must be a number"),
        (lambda: StudentT(1, 2), "above 2"),
        (lambda: AR1(1, 1), "between -1 and 1"),
        (lambda: ZerothOrder(0), "positive"),
        (lambda: MiniBatch(0), "whole number"),
        (lambda: MiniBatch(2.5), "whole number"),
    ],
)
def test_bad_noises_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
