"""Statistical tests of a sample against a bound on its mean or on its tail."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_verify.judging import statistics
from sgdbounds_verify.judging.judgement import Judgement
from sgdbounds_verify.judging.statistics import Floats, finite, statistic
from sgdbounds_verify.results import Verdict

ROUNDING = 1e-9
"""The relative allowance for floating-point error in a simulated value."""

FALSE_ALARM = 1e-10
"""The chance that one confirmation refutes a true claim: below 1e-6 for a run of up to 10,000 of them."""

_SUSPICION = 0.01
_MOST_FRESH_TRIALS = 2_000_000


@dataclass(frozen=True)
class Trials:
    """Which of a seed's independent trials to run: `count` of them, from number `first` on."""

    count: int
    seed: int
    first: int = 0

    def following(self, count: int) -> "Trials":
        """Fresh trials, which share no randomness with these or with any before them."""
        return Trials(count, self.seed, self.first + self.count)


@dataclass(frozen=True)
class Sample:
    """Independent draws, as values[point, trial], each at most `error` above the true value and never below.

    `top` is a proved limit on the true values, and so is 0 unless they are `signed`.
    `exact` says that the run has no randomness. `origin`
    is that of what the values themselves rest on, such as f*, and `source` names the runs in a finding.
    Runs that `diverged` are left out, so the rest are no fair sample unless there are none.
    """

    values: Floats
    top: float | Floats = math.inf
    error: float | Floats = 0.0
    exact: bool = False
    origin: Origin = Origin.PROVED
    source: str = "Monte Carlo"
    signed: bool = False
    diverged: int = 0
    _cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def trials(self) -> int:
        return int(self.values.shape[1])

    @property
    def least(self) -> Floats:
        """What the true values are at least."""
        return self.values - ROUNDING * np.abs(self.values) - np.reshape(self.error, (-1, 1))

    def at(self, point: int) -> "Sample":
        top, error = (np.broadcast_to(each, len(self.values))[[point]] for each in (self.top, self.error))
        return replace(self, values=self.values[[point]], top=top, error=error)

    def summary(self, delta: float | None, risk: float = 0.05) -> tuple[Floats, Floats]:
        """At each point the mean, or the 1 − delta quantile, and its one-sided confidence bound."""
        if (delta, risk) not in self._cache:
            observed = statistic(self.values, delta)
            if self.exact:
                upper = observed
            elif delta is None:
                upper = np.maximum(statistics.mean_upper(self.values, self.top, risk), observed)
            else:
                upper = statistics.quantile_upper(self.values, delta, risk)
            self._cache[delta, risk] = (observed, upper)
        return self._cache[delta, risk]

    def estimate(self, delta: float | None) -> tuple[Floats, Floats]:
        """As `summary`, with an approximate bound for a mean that has no range."""
        observed, upper = self.summary(delta)
        if delta is None and np.isinf(upper).any():
            upper = np.where(np.isinf(upper), statistics.bootstrap_upper(self.values), upper)
        return observed, upper

    def resampled(self, delta: float | None, first: int = 0) -> Floats:
        """The mean or quantile of bootstrap resamples, as [resample, point], from the `first` point on."""
        if (key := ("resampled", delta, first)) not in self._cache:
            self._cache[key] = statistics.resampled(self.values[first:], delta)
        return self._cache[key]

    def passes(self, levels: Floats, delta: float | None, risk: float) -> np.ndarray:
        """At each point, whether the true mean or quantile lies above the level, at this risk."""
        if self.exact:
            return (self.least[:, 0] > levels) | (delta is not None and delta < 0)
        if delta is None:
            lower = statistics.student_lower if self.signed else statistics.mean_lower
            return lower(self.least, risk) > levels
        return statistics.probability_lower((self.least > levels[:, None]).sum(1), self.trials, risk) > delta


Redraw = Callable[[int, int], Sample]
"""Given a point and a number of trials, a sample of that one point on fresh trials."""


def weigh(
    sample: Sample,
    levels: Floats,
    delta: float | Floats | None,
    redraw: Redraw | None = None,
    *,
    strict: bool = False,
) -> Judgement:
    """Judge E[value] <= level, or P[value > level] <= delta, at every point whose level is not NaN.

    Each point may have its own delta. A `strict` level must not be reached. A violation counts only once
    `redraw` confirms it. Without `redraw`, as for a log, the sample itself must show it, with the risk shared
    among its points.
    """
    if isinstance(delta, np.ndarray):
        alike = {
            float(each): np.where(delta == each, levels, np.nan)
            for each in delta[(delta < 1) & ~np.isnan(levels)]
        }
        found = (weigh(sample, some, each, redraw, strict=strict) for each, some in alike.items())
        empty = Judgement(Verdict.VACUOUS, "the bound on the probability is 1 or more")
        return max(found, key=lambda each: each.weight, default=empty)
    observed = sample.summary(delta)[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(
            np.isnan(levels), -np.inf, np.where(observed > 0, observed / np.maximum(levels, 0), 0)
        )
    verdict, reason, among = _decide(sample, levels, delta, redraw, strict, ratios)
    point = int(np.argmax(np.where(among, ratios, -np.inf)))
    level, seen = levels[point], observed[point]
    witness = {
        f"observed {'mean' if delta is None else 'quantile'}": f"{seen:.10g}",
        "claimed level": f"{level:.10g}",
    }
    if delta is not None:
        above = (sample.values[point] > level).sum()
        witness |= {"claimed probability": f"{delta:.4g}", "runs above": f"{above} of {sample.trials}"}
    witness = witness if verdict is Verdict.REFUTED else {}
    test = "a betting bound on the mean" if delta is None else "a Clopper–Pearson bound"
    rough = {Verdict.CONSISTENT: np.isinf(sample.top).any(), Verdict.REFUTED: sample.signed}
    if approximate := delta is None and not sample.exact and bool(rough.get(verdict)):
        # Student's t can miss a rare large negative value, and so cannot keep the risk of a refutation.
        verdict = Verdict.EXCEEDED if verdict is Verdict.REFUTED else verdict
        test = "a bootstrap interval" if verdict is Verdict.CONSISTENT else "Student's t"
        reason += "; this is approximate, since the quantity has no proved range"
    return Judgement(
        verdict,
        reason,
        "one run, which has no randomness" if sample.exact else f"{sample.source}, with {test}",
        None if sample.signed else finite(ratios.max()),
        observed=finite(seen),
        bound=f"{level:.12g}",
        trials=sample.trials,
        witness=witness or None,
        approximate=approximate,
        point=point,
    )


def _decide(
    sample: Sample, levels: Floats, delta: float | None, redraw: Redraw | None, strict: bool, ratios: Floats
) -> tuple[Verdict, str, np.ndarray]:
    """The verdict, its reason, and the points that it rests on."""
    (observed, upper), stated, risk = sample.estimate(delta), ~np.isnan(levels), FALSE_ALARM / levels.size
    if (observed > levels).any():
        suspects = sample.passes(levels, delta, _SUSPICION if redraw else risk)
        worst = int(np.argmax(np.where(suspects, ratios, -np.inf)))
        if how := violation(sample, worst, levels[worst], delta, redraw, risk):
            return Verdict.REFUTED, how, suspects
    telling = (levels <= sample.top) if strict else (levels < sample.top)
    if not telling.any():
        return Verdict.VACUOUS, "the bound is nowhere below the trivial one", stated
    unsettled = telling & ~(upper * (1 + ROUNDING) < levels if strict else upper * (1 - ROUNDING) <= levels)
    if unsettled.any():
        return Verdict.INCONCLUSIVE, _remedy(sample, levels, delta, unsettled), unsettled
    how = "the run has no randomness, and its value" if sample.exact else "the 95% confidence bound"
    return Verdict.CONSISTENT, f"{how} lies below the claim's at every point", stated


def violation(
    sample: Sample, point: int, level: float, delta: float | None, redraw: Redraw | None, risk: float
) -> str:
    """How the bound at one point is shown to fail, or "". Without `redraw` the sample must show it at `risk`."""
    row, levels = sample.at(point), np.array([level])
    if redraw is None or sample.exact:
        shown = row.passes(levels, delta, risk)[0]
        return "the observed value lies above the bound, beyond rounding and chance" if shown else ""
    if not row.passes(levels, delta, _SUSPICION)[0]:
        return ""
    # Ten times the evidence takes a suspicion at 1e-2 past 1e-10; a blatant violation needs no more trials.
    blatant = row.passes(levels, delta, FALSE_ALARM)[0]
    trials = int(np.clip(sample.trials * (2 if blatant else 10), 100, _MOST_FRESH_TRIALS))
    confirmed = redraw(point, trials).passes(levels, delta, FALSE_ALARM)[0]
    return (
        f"the observed side lies above the bound, confirmed on {trials:,} fresh trials" if confirmed else ""
    )


def _remedy(sample: Sample, levels: Floats, delta: float | None, open_points: np.ndarray) -> str:
    """Roughly how many trials would confirm the bound, if the sample is typical."""
    if sample.exact:
        return "the run's value and the bound are closer than the error with which they are known"
    values, level = sample.values[open_points], levels[open_points]
    if delta is None:
        spread, room = values.var(1), level - values.mean(1)
        reach = np.broadcast_to(sample.top, levels.shape)[open_points]
        reach = np.where(np.isfinite(reach), reach, 0)
    else:
        rate = (values > level[:, None]).mean(1)
        spread, room, reach = rate * (1 - rate), delta - rate, np.ones_like(rate)
    if (room <= 0).any():
        if np.any(np.asarray(sample.error) > ROUNDING * level.max()):
            return "the observed side is known only from above, and that estimate is not below the bound"
        return (
            f"the observed side is at the bound or just above; {100 * sample.trials:,} trials may settle it"
        )
    room = np.maximum(room - np.sqrt(spread / sample.trials), room / 2)  # the sample may have been lucky
    needed = max(
        np.max(4 * reach / room + 14 * spread / room**2), 2 * sample.trials, statistics.FEWEST_FOR_BOOTSTRAP
    )
    return f"too few trials to confirm it; about {int(float(f'{needed:.2g}')):,} would"
