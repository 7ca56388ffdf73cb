"""Checks of limits: a series by its terms, and a run by its trend, which can refute nothing."""

from dataclasses import dataclass, replace

import numpy as np
import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_bounds.schedules.schedule import converges
from sgdbounds_verify.judging.judgement import Assertion, Judgement
from sgdbounds_verify.judging.values import Valuation, Values
from sgdbounds_verify.results import Verdict

FALL = 0.5
"""What tends to 0 must fall to this share over the last two decades of steps."""

RISE = 1.5
"""What stays bounded may rise by this factor over them, since it may still be settling."""


@dataclass(frozen=True, eq=False)
class TrendCheck:
    """A check of Limit(X, N, oo) = 0 and Limit(X, N, oo) < oo.

    `values` are [checkpoint, trial], and "N" is a rising column that spans at least two decades. The trend is
    that of the 90% quantile of |X| over the trials.
    """

    values: Values
    schedule: Schedule | None = None

    def judge(self, assertion: Assertion) -> Judgement:
        statement, steps = assertion.statement, np.ravel(self.values["N"])
        sizes = np.abs(Valuation(self.values, self.schedule)(statement.lhs.args[0]))
        first = int(np.flatnonzero(steps * 100 <= steps[-1])[-1])
        early, late = np.quantile(sizes[[first, -1]], 0.9, axis=1)
        bounded = statement.rhs is sympy.oo
        agrees = late <= (RISE if bounded else FALL) * early
        course = f"its 90% quantile goes from {early:.3g} at step {steps[first]:,} to {late:.3g}"
        doubt = "" if agrees else f", which does not look {'bounded' if bounded else 'like a limit of 0'}"
        verdict = Verdict.CONSISTENT if agrees else Verdict.INCONCLUSIVE
        found = Judgement(verdict, course + doubt, "the trend of simulated runs")
        return replace(found, observed=float(late), steps=int(steps[-1]), trials=sizes.shape[1])


@dataclass(frozen=True)
class SeriesCheck:
    """A check, for one schedule, of a statement that a sum over all steps is infinite or is finite."""

    schedule: Schedule

    def judge(self, assertion: Assertion) -> Judgement:
        statement = assertion.statement
        term = statement.lhs.function.xreplace({s.step: self.schedule.step, s.bias: self.schedule.bias})
        finite, method = converges(term), "the order of growth of the terms"
        if finite is None:
            return Judgement(Verdict.INCONCLUSIVE, f"the sum of {text(term)} is undecided", method)
        reason = f"the sum of {text(term)} is {'finite' if finite else 'infinite'}"
        if finite == isinstance(statement, sympy.Lt):
            return Judgement(Verdict.CONSISTENT, reason, method)
        return Judgement(Verdict.REFUTED, reason, method, witness={"term": text(term)})
