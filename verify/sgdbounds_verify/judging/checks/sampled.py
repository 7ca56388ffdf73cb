"""Checks of means and tails on samples."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.claim import Case, Shape
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.formulas.expressions import Expectation
from sgdbounds_verify.judging.evidence import Sample, Trials, weigh
from sgdbounds_verify.judging.judgement import OUTSIDE, Assertion, Judgement
from sgdbounds_verify.judging.values import Valuation, Values


def _weighed(
    assertion: Assertion, draw: Callable[[Trials], Sample], trials: Trials, levels: Any, deltas: Any
) -> Judgement:
    def redraw(point: int, count: int) -> Sample:
        return draw(trials.following(count)).at(point)

    # A shrunk bound is only a test of the check, so it gets no fresh trials.
    return weigh(draw(trials), levels, deltas, redraw if assertion.shrink == 1 else None)


@dataclass(frozen=True, eq=False)
class SampleCheck:
    """A check of E[X] <= bound or P[X >= threshold] <= bound, where X is any expression.

    `draw` gives random values as [point, trial]; `values` are numbers or columns [point, 1]. X is at most the
    proved limit `top`, and for a mean it is never negative. Only X is random: a random threshold goes into X,
    as a ratio or a difference.
    """

    values: Values
    draw: Callable[[Trials], Values]
    trials: Trials
    top: Any = math.inf
    _drawn: dict[Trials, Valuation] = field(default_factory=dict, init=False, repr=False)

    def judge(self, assertion: Assertion) -> Judgement:
        statement, value = assertion.statement, self._valuation(self.trials)
        inner, mean = statement.lhs.args[0], isinstance(statement.lhs, Expectation)
        quantity, level = (inner, statement.rhs) if mean else (inner.gts, inner.lts)
        columns = (value(quantity), value(level), value(statement.rhs), value.admits(assertion.case))
        shape = (np.broadcast_shapes((1, 1), *(each.shape for each in columns))[0], 1)
        levels, bounds, admitted = (np.broadcast_to(each, shape)[:, 0] for each in columns[1:])
        if not admitted.any():
            return OUTSIDE

        def draw(trials: Trials) -> Sample:
            values = np.broadcast_to(self._valuation(trials)(quantity), (shape[0], trials.count))
            return Sample(values, np.ravel(self.top))

        levels = np.where(admitted, levels, np.nan)
        found = _weighed(assertion, draw, self.trials, levels, None if mean else bounds)
        if not found.witness:
            return found
        there = Valuation(self.values).at(assertion.case.expressions, shape, (found.point, 0))
        return replace(found, witness=there | found.witness)

    def _valuation(self, trials: Trials) -> Valuation:
        if trials not in self._drawn:
            self._drawn[trials] = Valuation({**self.values, **self.draw(trials)})
        return self._drawn[trials]


@dataclass(frozen=True, eq=False)
class GuaranteeCheck:
    """A check of one case of a guarantee, as the planner computes it.

    `draw(quantity, radius, trials)` gives the bounded quantity at each checkpoint. The bound is the planner's
    level at the setting's delta, or at its epsilon if it has one and the claim is stated in terms of that.
    """

    setting: Setting
    checkpoints: Sequence[int]
    draw: Callable[[sympy.Expr, str | None, Trials], Sample]
    trials: Trials
    _bounds: dict[Case, list[planning.Evaluation]] = field(default_factory=dict, init=False, repr=False)

    def judge(self, assertion: Assertion) -> Judgement:
        case = assertion.case
        epsilon, delta = (float(self.setting.value(name) or "nan") for name in ("epsilon", "delta"))
        at_epsilon = epsilon > 0 and case.shape is Shape.PROBABILITY
        if case not in self._bounds:
            alone = replace(assertion.claim, forms=(replace(assertion.form, cases=(case,)),))
            compute = planning.evaluate if at_epsilon else planning.accuracy
            self._bounds[case] = [
                compute(alone, self.setting.having({"N": int(N)}), True) for N in self.checkpoints
            ]
        bounds = self._bounds[case]
        levels = np.array([float(each.value or "nan") for each in bounds])
        deltas = levels if at_epsilon else None if case.shape is Shape.MEAN else delta
        if at_epsilon or (epsilon > 0 and case.shape is Shape.CONDITIONS):
            levels = np.where(levels <= (np.inf if at_epsilon else epsilon), epsilon, np.nan)
        if np.isnan(levels).all():
            return replace(OUTSIDE, reason=bounds[-1].reason or OUTSIDE.reason)
        draw = partial(self.draw, case.quantity, bounds[-1].radius)
        found = _weighed(assertion, draw, self.trials, levels / assertion.shrink, deltas)
        steps = int(self.checkpoints[found.point])
        return replace(found, steps=steps, witness=found.witness and {"N": str(steps)} | found.witness)
