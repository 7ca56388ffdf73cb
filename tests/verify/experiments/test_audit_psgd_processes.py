"""The paper's processes and the witnesses' arguments, against plain NumPy and closed forms."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
import sympy

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.claims.measure import GOLDSTEIN, Goldstein
from sgdbounds_bounds.formulas.expressions import Probability
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.projected_sgd import observations, scenarios, witnesses
from sgdbounds_verify.experiments.projected_sgd.lemmas import rows_of, shifted
from sgdbounds_verify.experiments.projected_sgd.processes import Flow, windows
from sgdbounds_verify.judging.checks.exact import BallValuation
from sgdbounds_verify.judging.evidence import Trials
from sgdbounds_verify.problems.sets import Box


def test_the_processes_follow_their_recursions_in_a_later_window():
    scenario = replace(scenarios.SHORT[2], substeps=8)
    window = list(windows(scenario, Trials(5, 1)))[1]

    def gradient(x):
        twist = 0.05 * np.array([np.cos(x[0]) * x[1], np.sin(x[0])])
        return np.array([[-0.25], [0.1]]) * x + [[0.1], [0.5]] + twist

    a = m = b = c = d = window.start
    for index, (step, noise) in enumerate(zip(window.steps, window.algorithm.noise, strict=True)):
        pull, deviation = 0, np.linalg.norm(c - a, axis=0)
        for _ in range(8):
            pull, c = pull - step / 8 * gradient(c), np.clip(c - step / 8 * gradient(c), -1, 1)
            deviation = np.maximum(deviation, np.linalg.norm(c - a, axis=0))
        moved = (a - step * (gradient(a) + noise), m - step * gradient(m), b - step * (gradient(m) + noise))
        a, m, b, d = np.clip([*moved, d + pull], -1, 1)
        assert window.deviation[index] == pytest.approx(deviation)
    ends = [window.algorithm.x, window.mean.x, window.bridge, window.flow.x, window.discrete]
    assert np.array(ends)[:, -1] == pytest.approx(np.array([a, m, b, c, d]))


def _on_the_disc(time):
    return np.stack([np.tanh(4 * time), 1 / np.cosh(4 * time)], axis=1)


def _in_the_box(time):
    free = np.stack([0.3 * np.exp(time), -2 + 2.5 * np.exp(-time / 2)], axis=1)
    return np.clip(free, -1, 1)


QUADRATIC = scenarios.quadratic("", Box(-1, 1), (0.3, 0.5), (0, 1), (-1, 0.5))


@pytest.mark.parametrize(
    ("landscape", "ell", "exact"), [(scenarios.ARC.base, 0, _on_the_disc), (QUADRATIC, 1, _in_the_box)]
)
def test_the_flow_is_within_its_stated_error_which_is_of_first_order(landscape, ell, exact):
    problem, steps, errors = landscape.problem, np.full(8, 0.25), []
    for substeps in (1, 16, 256):
        flow = Flow.along(problem, problem.start[:, None], steps, substeps, ell)
        actual = np.linalg.norm(flow.x[1:, :, 0] - exact(steps.cumsum()), axis=1)
        assert actual.any()
        assert np.all(actual <= flow.error[:, 0])
        errors.append(flow.error.max())
    assert errors[2] < errors[1] / 10


@pytest.mark.parametrize(
    "observation", [observations.flow_steps, observations.flow_totals, observations.whole]
)
@pytest.mark.parametrize(
    "scenario", [*scenarios.SLIDES, scenarios.ARC, scenarios.RELEASE], ids=lambda each: each.base.name
)
def test_the_error_bars_of_a_coarse_flow_meet_those_of_a_fine_one(observation, scenario):
    coarse, fine = (
        rows_of(AuditContext(), replace(scenario, substeps=count), observation, Trials(1, 0), True)
        for count in (4, 4096)
    )
    for name in coarse:
        if name + observations.ERROR in coarse:
            assert np.all(shifted(coarse, -1)[name] <= shifted(fine, 1)[name] + 1e-12), name
            assert np.all(shifted(fine, -1)[name] <= shifted(coarse, 1)[name] + 1e-12), name


def test_coins_give_an_ar1_with_the_stationary_covariances():
    paths = scenarios.tosses(scenarios.TOSSED[1])[:, 0]
    lags = np.abs(np.subtract.outer(*2 * [np.arange(len(paths))]))
    assert paths @ paths.T / paths.shape[1] == pytest.approx(0.25 * 0.5**lags)


def test_the_lagged_processes_run_from_the_algorithm_to_the_noiseless_iteration():
    first, second = windows(scenarios.TOSSED[1], Trials(1, 0))
    for window in (first, second):
        rows, count = observations.lags(window), len(window.steps)
        noise = np.concatenate([window.earlier_noise[None], window.algorithm.noise])
        assert rows["news"][:count] == pytest.approx(np.linalg.norm(noise[1:] - 0.5 * noise[:-1], axis=1))
        # The docs' proof gives (29) with 2 for its 4, on any window.
        assert np.all(np.mean(rows["news"] ** 2, axis=1) <= 2 * rows["psi"][:, 0] ** 2)
    assert not first.earlier_noise.any()
    assert second.earlier_noise == pytest.approx(first.algorithm.noise[-1])


def test_batches_do_not_change_the_trials():
    scenario = scenarios.SHORT[0]
    whole, batched = (
        rows_of(AuditContext(), replace(scenario, trials=size), observations.noise_totals, Trials(20, 3))
        for size in (20, 6)
    )
    assert all(np.array_equal(whole[name], batched[name]) for name in whole)


@pytest.mark.parametrize("reach", [0, 1, 4])
def test_example_1_has_its_stationary_law(reach):
    rho = float(mpmath.findroot(lambda r: r**3 + r**2 + r - 1, 0.5))
    scenario = scenarios.WindowedScenario(scenarios.EXAMPLE_1, "0.01", 50_000, noise=scenarios.EXAMPLE_NOISE)
    values = scenario.sample(
        AuditContext(), GOLDSTEIN.symbol, str(0.01 * (reach + 0.5)), Trials(64, 0)
    ).values
    assert values.mean() == pytest.approx(rho ** (reach + 1), abs=0.002)


def test_the_printed_radius_and_bound_of_erratum_4():
    with mpmath.workdps(40):
        c, e = mpmath.mpf("1e-12"), mpmath.e
        L = mpmath.log(2 * 20_001 / mpmath.mpf("0.05"))
        noise = mpmath.sqrt(e**2 * 4 * c**2 * (2 * mpmath.sqrt(2 * L) + 4 * L + 2))
        q = 3 * c * (noise + 3 * c * e * (c + mpmath.sqrt(12) * c))
        expected = [float(q / 1000 / c**2), float((2 * q / 1000 + (q + 2 * c**2) / 10**4) / c**2)]
    case = catalog.find("psgd.cor7.tail").form(as_printed=True).cases[0]
    with precision():
        point = BallValuation(witnesses.SMALL_EXAMPLE | witnesses.LONG_RUN)
        computed = [float(point(each * 10**24)) for each in (case.radius, case.bound)]
    assert computed == pytest.approx(expected, rel=1e-12)
    assert computed == pytest.approx([0.133, 0.280], abs=0.001)


@pytest.mark.parametrize(("reach", "level", "low", "high"), [(0.5, 0.4, 0.8, 1), (8.5, 0.1, 0, 0.15)])
def test_the_argument_of_erratum_4_holds_a_simulated_probability(reach, level, low, high):
    scenario = scenarios.WindowedScenario(scenarios.EXAMPLE_1, "0.01", 100, noise=scenarios.EXAMPLE_NOISE)
    values = scenario.sample(AuditContext(), GOLDSTEIN.symbol, str(0.01 * reach), Trials(20_000, 0)).values
    event = sympy.Gt(Goldstein(sympy.Rational(str(reach)) / 100), sympy.Rational(str(level)), evaluate=False)
    with precision():
        point = BallValuation({"u": 1, "alpha": 0.01, "N": 100})
        ball = witnesses.failure_in_example(Probability(event), point)
        least, most = float(ball.lower()), float(ball.upper())
    assert low - 1e-6 <= least <= np.mean(values > level) <= most <= high + 1e-6
