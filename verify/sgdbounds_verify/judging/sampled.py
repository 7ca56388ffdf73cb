"""Means and tails, judged from samples with confidence bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.judging.evidence import Evidence, Sample, weigh
from sgdbounds_verify.judging.experiment import OUTSIDE, Judgement, Subject
from sgdbounds_verify.judging.rates import finite
from sgdbounds_verify.judging.values import Valuation, Values
from sgdbounds_verify.results import Verdict

FRESH = 1 << 96
"""Added to a seed to confirm a violation on trials that played no part in finding it."""

_GRAVITY = (Verdict.VACUOUS, Verdict.CONSISTENT, Verdict.INCONCLUSIVE, Verdict.REFUTED)


def weigh_points(
    subject: Subject, draw: Callable[[int | None], Sample], levels: np.ndarray, deltas: np.ndarray | None
) -> tuple[Judgement, int]:
    """Judge a mean, or a tail with a probability for each point, and say which point decided.

    `draw(None)` is the sample, and `draw(trials)` a fresh one. A shrunk bound gets no fresh one: the sample
    alone must refute it.
    """
    sample = draw(None)

    def redraw(point: int, trials: int) -> Sample:
        return _rows(draw(trials), [point])

    again = redraw if subject.shrink == 1 else None
    if deltas is None:
        evidence, delta = weigh(sample, levels, None, again), None
    else:
        stated = ~np.isnan(levels) & (deltas < 1)
        if not stated.any():
            return Judgement(Verdict.VACUOUS, "the bound on the probability is 1 or more"), 0
        found = [_weigh_tail(sample, levels, deltas, int(point), again) for point in np.flatnonzero(stated)]
        evidence = max(found, key=lambda each: (_GRAVITY.index(each.verdict), each.tightness or 0))
        delta = float(deltas[evidence.point])
    observed, level = _rows(sample, [evidence.point]).summary(delta)[0][0], levels[evidence.point]
    quantity = "mean" if delta is None else "quantile"
    witness = {f"observed {quantity}": f"{observed:.10g}", "claimed level": f"{level:.10g}"}
    if delta is not None:
        above = int((sample.values[evidence.point] > level).sum())
        witness |= {"claimed probability": f"{delta:.4g}", "runs above": f"{above} of {sample.trials}"}
    method = "a betting bound on the mean" if delta is None else "a Clopper–Pearson bound on the tail"
    judgement = Judgement(
        evidence.verdict,
        evidence.reason,
        "a run without randomness" if sample.exact else f"simulation, with {method}",
        evidence.tightness,
        observed=finite(observed),
        bound=f"{level:.12g}",
        trials=sample.trials,
        witness=witness if evidence.verdict is Verdict.REFUTED else None,
    )
    return judgement, evidence.point


def _weigh_tail(
    sample: Sample,
    levels: np.ndarray,
    deltas: np.ndarray,
    point: int,
    redraw: Callable[[int, int], Sample] | None,
) -> Evidence:
    again = None if redraw is None else lambda _, trials: redraw(point, trials)
    return replace(weigh(_rows(sample, [point]), levels[[point]], float(deltas[point]), again), point=point)


def _rows(sample: Sample, points: list[int]) -> Sample:
    top, error = (np.broadcast_to(each, len(sample.values))[points] for each in (sample.top, sample.error))
    return Sample(sample.values[points], top, error, sample.exact)


@dataclass(frozen=True, eq=False)
class Samples:
    """For E[X] <= bound and P[X >= threshold] <= bound, where X is any expression of the record.

    `draw(trials, seed)` gives random values as [point, trial]; `values` are numbers or columns [point, 1].
    X is at most the proved limit `top`, and for a mean it is never negative.
    Only X is random: a random threshold goes into X, as a ratio or a difference.
    """

    values: Values
    draw: Callable[[int, int], Values]
    trials: int
    seed: int
    top: Any = math.inf
    schedule: Schedule | None = None
    _drawn: dict[int | None, Valuation] = field(default_factory=dict, init=False, repr=False)

    def judge(self, subject: Subject) -> Judgement:
        statement, value = subject.statement, self._valuation(None)
        inner, mean = statement.lhs.args[0], isinstance(statement.lhs, Expectation)
        quantity, level = (inner, statement.rhs) if mean else (inner.gts, inner.lts)
        columns = (value(quantity), value(level), value(statement.rhs), value.admits(subject.case))
        shape = (np.broadcast_shapes((1, 1), *(each.shape for each in columns))[0], 1)
        levels, bounds, admitted = (np.broadcast_to(each, shape)[:, 0] for each in columns[1:])
        if not admitted.any():
            return OUTSIDE

        def draw(trials: int | None) -> Sample:
            values = np.broadcast_to(self._valuation(trials)(quantity), (shape[0], trials or self.trials))
            return Sample(values, np.ravel(self.top))

        judgement, point = weigh_points(
            subject, draw, np.where(admitted, levels, np.nan), None if mean else bounds
        )
        if judgement.witness is None:
            return judgement
        there = Valuation(self.values).at(subject.case.expressions, shape, (point, 0))
        return replace(judgement, witness=there | judgement.witness)

    def _valuation(self, fresh_trials: int | None) -> Valuation:
        if fresh_trials not in self._drawn:
            trials, seed = (
                (self.trials, self.seed) if fresh_trials is None else (fresh_trials, self.seed + FRESH)
            )
            self._drawn[fresh_trials] = Valuation({**self.values, **self.draw(trials, seed)}, self.schedule)
        return self._drawn[fresh_trials]
