"""Tail bounds that are stated for every epsilon or for every delta, tried at many values of it."""

from dataclasses import dataclass, replace

import numpy as np
import sympy
from scipy.special import expit, rel_entr

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Shape
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.planning.margins import conditions
from sgdbounds_verify.judging.evidence import Redraw, Sample, violation
from sgdbounds_verify.judging.judgement import Judgement
from sgdbounds_verify.judging.statistics import Floats, finite
from sgdbounds_verify.results import Verdict

_PROBABILITIES = expit([-28, -21, -14, -10, *np.arange(-8, 8, 0.5), 10, 21])
"""From 1e-12 to 1 − 1e-9, most densely where a sample can tell."""

_BEYOND = np.array([2, 1e2, 1e6, 1e12])


@dataclass(frozen=True)
class TailPoint:
    """The claim P[value > level] <= probability at one checkpoint, and the share of runs that were above."""

    checkpoint: int
    level: float
    probability: float
    share: float

    def judged(self, found: Judgement, sample: Sample, redraw: Redraw | None, risk: float) -> Judgement:
        """What becomes of the judgement that was `found` at the study's own confidence."""
        # The bound on the share of runs above a level holds for all levels at once if it holds for each rank.
        how = violation(
            sample, self.checkpoint, self.level, self.probability, redraw, risk / sample.values.size
        )
        where = f"{self.share:.1%} of the runs pass {self.level:.4g}, where it allows {self.probability:.4g}"
        return replace(
            found,
            verdict=Verdict.REFUTED if how else Verdict.INCONCLUSIVE,
            reason=f"{where}: {how or 'more trials may settle it'}",
            tightness=finite(self.share / self.probability) if self.probability > 0 else None,
            observed=self.share,
            bound=f"{self.probability:.12g}",
        )


def worst_point(case: Case, setting: Setting, steps: Floats, values: Floats) -> TailPoint | None:
    """Where values[checkpoint, run] pass the bound by the most evidence, if they pass it anywhere.

    A delta that stands on one side alone is the study's own, so that claim has no other values to try.
    """
    if case.shape is Shape.MEAN or (case.shape is Shape.ACCURACY and not case.bound.has(s.delta)):
        return None
    passed = []
    for checkpoint in np.flatnonzero(~np.isnan(steps)):
        row, there = values[checkpoint], setting.having({"N": int(steps[checkpoint])})
        for level, probability in zip(*_stated(case, there, row), strict=True) if meets(case, there) else ():
            if isinstance(case.statement, sympy.Lt) and probability == 0:
                probability = -np.finfo(float).tiny
            # Where the claim expects less than one of the runs below a level, finding none is no evidence.
            can_tell = (1 - probability) * len(row) >= 1 or not np.ptp(row)
            if can_tell and (share := float(np.mean(row > level))) > probability:
                passed.append(TailPoint(int(checkpoint), level, probability, share))
    return max(passed, key=_evidence, default=None)


def _stated(case: Case, setting: Setting, values: Floats) -> tuple[Floats, Floats]:
    """Levels, and the probability that the claim allows for passing each."""

    def bounds(name: str, points: Floats) -> Floats:
        settings = (setting.having({name: sympy.Rational(point)}) for point in points)
        stated = (each if meets(case, each, on_target=True) else None for each in settings)
        return np.array([float(planning.value_of(case.bound, each)) if each else np.inf for each in stated])

    if case.shape is Shape.ACCURACY:
        return bounds("delta", _PROBABILITIES), _PROBABILITIES
    # The observed tail is highest just below each observed value.
    seen = np.unique(np.quantile(values, _PROBABILITIES, method="inverted_cdf")) * (1 - 1e-12)
    seen = seen[seen > 0] if seen[-1] > 0 else np.ones(1)
    levels = np.concatenate([seen[0] / _BEYOND, seen, seen[-1] * _BEYOND])
    return levels, bounds("epsilon", levels)


def meets(case: Case, setting: Setting, *, on_target: bool = False) -> bool:
    """Whether the hypotheses hold that are free of epsilon and delta, or else those that are `on_target`."""
    margins = (each for each in conditions(case) if each.has(s.epsilon, s.delta) == on_target)
    excesses = ((float(planning.value_of(each.left - each.right, setting)), each.strict) for each in margins)
    return all(excess < 0 if strict else excess <= 0 for excess, strict in excesses)


def _evidence(point: TailPoint) -> float:
    """The exponent, for each run, of the chance of so large a share if the claim held."""
    return float(rel_entr(point.share, point.probability) + rel_entr(1 - point.share, 1 - point.probability))
