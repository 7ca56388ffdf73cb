import mpmath
import numpy as np
import pytest

from sgdbounds_verify.judging import rates, statistics
from sgdbounds_verify.judging.evidence import Sample, weigh


def binomial_cdf(hits, trials, p):
    return sum(mpmath.binomial(trials, j) * p**j * (1 - p) ** (trials - j) for j in range(hits + 1))


@pytest.mark.parametrize(("hits", "trials"), [(0, 59), (3, 100), (40, 41)])
def test_clopper_pearson_inverts_the_binomial_law(hits, trials):
    upper = mpmath.mpf(float(statistics.probability_upper(hits, trials)))
    assert float(binomial_cdf(hits, trials, upper)) == pytest.approx(0.05)


def test_59_clean_trials_are_the_fewest_that_confirm_five_percent():
    assert 0.95**59 < 0.05 < 0.95**58
    assert (statistics.tolerated_hits(58, 0.05), statistics.tolerated_hits(59, 0.05)) == (-1, 0)


@pytest.mark.parametrize("spike", [0.005, 0.05, 0.5])
def test_the_mean_bounds_cover_rare_spikes(spike):
    samples = (np.random.default_rng(1).random((600, 100)) < spike).astype(float)
    assert np.mean(statistics.mean_upper(samples, 1.0) < spike) <= 0.05
    assert np.mean(statistics.mean_lower(samples) > spike) <= 0.05


def test_the_mean_bounds_close_in_on_a_large_sample():
    samples = np.random.default_rng(2).random((1, 200_000))
    lower, upper = statistics.mean_lower(samples)[0], statistics.mean_upper(samples, 1.0)[0]
    assert 0.496 < lower < 0.5 < upper < 0.504


def test_the_quantile_bound_covers():
    samples = np.random.default_rng(3).random((2000, 100))
    assert 0.01 < np.mean(statistics.quantile_upper(samples, 0.05) < 0.95) <= 0.05


def uniform(trials, seed):
    return Sample(np.random.default_rng(seed).random((1, trials)), top=1.0)


@pytest.mark.parametrize(("level", "delta"), [(0.5, None), (0.95, 0.05)])
def test_an_exactly_tight_bound_is_never_refuted(level, delta):
    verdicts = {
        weigh(uniform(100, seed), np.array([level]), delta, lambda _, n, s=seed: uniform(n, 1000 + s)).verdict
        for seed in range(100)
    }
    assert "refuted" not in verdicts


def test_a_violation_that_fresh_seeds_do_not_repeat_is_not_a_refutation():
    unlucky = Sample(np.full((1, 200), 0.9), top=1.0)
    assert weigh(unlucky, np.array([0.6]), None, lambda _, n: uniform(n, 6)).verdict == "inconclusive"


def test_the_error_in_the_values_counts_against_both_verdicts():
    sample = Sample(np.array([[1.0]]), top=5.0, error=0.2, exact=True)
    verdicts = [weigh(sample, np.array([level]), None).verdict for level in (0.7, 0.9, 1.0)]
    assert verdicts == ["refuted", "inconclusive", "consistent"]


def test_the_trials_asked_for_usually_settle_the_question():
    level, settled = np.array([0.55]), []
    for seed in range(20):
        reason = weigh(uniform(50, seed), level, None).reason
        if "about " in reason:
            needed = int(reason.split("about ")[1].split()[0].replace(",", ""))
            settled.append(weigh(uniform(needed, 100 + seed), level, None).verdict == "consistent")
    assert len(settled) >= 10
    assert np.mean(settled) >= 0.8


def test_a_rate_recovers_a_known_slope_and_slack():
    steps = np.geomspace(1, 1e4, 17)
    values = steps[:, None] ** -0.7 * np.random.default_rng(7).exponential(size=(17, 500))
    rate = rates.fit("steps", steps, Sample(values), 3 * steps**-0.5, None, None)
    assert rate.window == (100, 10_000)
    assert rate.interval[0] < -0.7 < rate.interval[1] < -0.65
    assert rate.bound_slope == pytest.approx(-0.5)
    assert rate.slack == pytest.approx(3 * 1e4**0.2, rel=0.15)


def test_a_summary_keeps_to_the_risk_that_it_is_given():
    sample = Sample(np.random.default_rng(8).random((4000, 200)), top=1.0)
    misses = [np.mean(sample.summary(0.05, risk)[1] < 0.95) for risk in (0.05, 0.004)]
    assert 0.004 < misses[0] <= 0.05
    assert misses[1] <= 0.004
