"""One-sided confidence bounds that hold at every sample size. `risk` is the chance that one is wrong.

A mean with no proved range has none, so two approximate ones stand in for it.
"""

from bisect import bisect
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, stdtrit

Floats = NDArray[np.float64]

# Staking everything is best when the samples barely vary, which is the usual case; the rest serve the others.
_STAKES = np.array([1.0, *(1 - 0.5 ** np.arange(2, 8, 2)), *(0.5 ** np.arange(1, 10))])
_LOG_WEIGHTS = np.log([0.5, *np.full(_STAKES.size - 1, 0.5 / (_STAKES.size - 1))])
_GROUPS = 2048
_RESAMPLES = 400
_MOST_RESAMPLED = 2000  # more trials would cost more time than they gain in precision

FEWEST_FOR_BOOTSTRAP = 20


def finite(value: float | Floats) -> float | None:
    """A float that JSON can hold."""
    return float(value) if np.isfinite(value) else None


def statistic(values: Floats, delta: float | None) -> Floats:
    """The mean over the last axis, or the 1 − delta quantile."""
    if delta is None:
        return values.mean(-1)
    return np.quantile(values, 1 - delta, axis=-1, method="inverted_cdf")


def probability_upper(hits: ArrayLike, trials: int, risk: float = 0.05) -> Floats:
    """The Clopper–Pearson bound on a probability, from above."""
    return 1 - probability_lower(trials - np.asarray(hits), trials, risk)


def probability_lower(hits: ArrayLike, trials: int, risk: float = 0.05) -> Floats:
    counts = np.asarray(hits, dtype=float)
    return np.where(counts > 0, betaincinv(np.maximum(counts, 1), trials - counts + 1, risk), 0.0)


def tolerated_hits(trials: int, probability: float, risk: float = 0.05) -> int:
    """The most hits that still confirm a probability of at most this; -1 if even none would not."""
    return bisect(range(trials), probability, key=lambda n: float(probability_upper(n, trials, risk))) - 1


def quantile_upper(samples: Floats, probability: float, risk: float = 0.05) -> Floats:
    """For each row, a level that is passed with at most this probability; infinite for too few trials."""
    trials = samples.shape[-1]
    rank = trials - 1 - tolerated_hits(trials, probability, risk)
    if rank == trials:
        return np.full(samples.shape[:-1], np.inf)
    return np.partition(samples, rank, axis=-1)[..., rank]


def mean_lower(samples: Floats, risk: float = 0.05) -> Floats:
    """A betting bound for the mean of each row of non-negative samples, which need no upper limit.

    Were the mean at most m, the wealth Π(1 − c + c·X/m) would have a mean of at most 1 for any stake c,
    and so would a mixture over stakes. By Markov's inequality it then reaches 1/risk with probability at most
    `risk`.
    """
    values, counts = _grouped(np.maximum(samples, 0.0))
    low, high = np.zeros(values.shape[:-1]), values @ counts / counts.sum()
    factors = np.empty((*low.shape, _STAKES.size, counts.size))
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(34):
            middle = (low + high) / 2
            np.multiply(_STAKES[:, None], (values / middle[..., None])[..., None, :], out=factors)
            factors += 1 - _STAKES[:, None]
            wealth = np.logaddexp.reduce(np.log(factors, out=factors) @ counts + _LOG_WEIGHTS, axis=-1)
            rejected = wealth >= -np.log(risk)
            low, high = np.where(rejected, middle, low), np.where(rejected, high, middle)
    return low


def mean_upper(samples: Floats, top: float | Floats, risk: float = 0.05) -> Floats:
    """The same from above. `top` is a proved limit on the samples, never their observed maximum."""
    limit = np.broadcast_to(top, samples.shape[:-1])
    upper, known = np.full(limit.shape, np.inf), np.isfinite(limit)
    upper[known] = limit[known] - mean_lower(limit[known, None] - samples[known], risk)
    return upper


def bootstrap_upper(samples: Floats, risk: float = 0.05) -> Floats:
    """An approximate bound on each row's mean, by the studentised bootstrap, which allows for skew."""
    mean, trials = samples.mean(-1), samples.shape[-1]
    if trials < FEWEST_FOR_BOOTSTRAP:
        return np.full(len(samples), np.inf)
    starts = np.linspace(0, trials, min(trials, _GROUPS), endpoint=False).astype(int)
    scale = np.maximum(np.abs(samples).max(-1, keepdims=True), 1e-300)
    sums = np.add.reduceat((samples - mean[:, None]) / scale, starts, axis=-1)
    means, squares = (each @ _shares(len(starts)) for each in (sums, sums**2))
    spreads = np.sqrt(np.maximum(squares - means**2, 1e-30))
    error = sums.std(-1) * scale[:, 0] * len(starts) / trials
    return mean - np.quantile(means / spreads, risk, axis=-1) * error


@lru_cache(maxsize=2)
def _shares(values: int) -> Floats:
    """The share of each of so many values in each bootstrap resample, as [value, resample]."""
    return np.random.default_rng(0).multinomial(values, np.full(values, 1 / values), _RESAMPLES).T / values


def resampled(samples: Floats, delta: float | None) -> Floats:
    """The mean or quantile of each row in bootstrap resamples of the trials, as [resample, row]."""
    trials = min(samples.shape[1], _MOST_RESAMPLED)
    picks = np.random.default_rng(0).integers(trials, size=(_RESAMPLES // 2, trials))
    if delta is None:
        return np.stack([row[picks].mean(-1) for row in samples], axis=-1)
    # Selecting one rank is far quicker than np.quantile.
    rank = int(statistic(np.arange(float(trials)), delta))
    return np.stack([np.partition(row[picks], rank)[:, rank] for row in samples], axis=-1)


def student_lower(samples: Floats, risk: float) -> Floats:
    """An approximate bound from below on each row's mean, for values of either sign."""
    trials = samples.shape[-1]
    if trials < FEWEST_FOR_BOOTSTRAP:
        return np.full(len(samples), -np.inf)
    return samples.mean(-1) + stdtrit(trials - 1, risk) * samples.std(-1, ddof=1) / np.sqrt(trials)


def _grouped(samples: Floats) -> tuple[Floats, Floats]:
    """Many samples as a few values with counts. Each is rounded down, which only lowers the wealth."""
    trials = samples.shape[-1]
    if trials <= _GROUPS:
        return samples, np.ones(trials)
    # The groups are finest in both tails, where the values spread most.
    starts = np.unique(np.floor(trials * np.sin(np.linspace(0, np.pi / 2, _GROUPS, endpoint=False)) ** 2))
    return np.sort(samples, axis=-1)[..., starts.astype(int)], np.diff(starts, append=trials)
