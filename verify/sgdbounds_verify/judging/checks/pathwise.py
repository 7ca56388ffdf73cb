"""Inequalities and identities that hold on every step of every path, checked in floats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.judging.evidence import ROUNDING
from sgdbounds_verify.judging.judgement import OUTSIDE, Assertion, Judgement
from sgdbounds_verify.judging.values import Valuation, Values
from sgdbounds_verify.results import Verdict


@dataclass(frozen=True, eq=False)
class PathCheck:
    """A check in floats, at every place of the broadcast `values` where the case's conditions hold.

    The `allowance` for rounding excuses a weak inequality, and counts against a strict one. By default it is
    ROUNDING times the size of the sides' terms plus `scale`, the size of any numbers whose difference was
    supplied. `error` bounds a further error in left minus right, such as that of a computed flow, and counts
    against either verdict. `schedule` and `weights` are `Valuation`'s.
    """

    values: Values
    scale: Any = 0.0
    error: Any = 0.0
    schedule: Schedule | None = None
    weights: Any = None
    allowance: Any = None

    def judge(self, assertion: Assertion) -> Judgement:
        statement, value = assertion.statement, Valuation(self.values, self.schedule, self.weights)
        identity = isinstance(statement, sympy.Eq)
        sides = (statement.lhs, statement.rhs) if identity else (statement.lts, statement.gts)
        size = sum(np.abs(value(term)) for side in sides for term in sympy.Add.make_args(side))
        usual = ROUNDING * (np.where(np.isfinite(size), size, 0.0) + self.scale)
        allowance = np.atleast_1d(usual if self.allowance is None else self.allowance)
        left, right, allowance, admitted = np.broadcast_arrays(
            *map(value, sides), allowance, value.admits(assertion.case)
        )
        if not admitted.any():
            return OUTSIDE
        with np.errstate(all="ignore"):
            excess = np.where(admitted, np.abs(left - right) if identity else left - right, -np.inf)
            ratios = np.where(admitted & (right > 1000 * allowance), left / right, -np.inf)
        verdict, reason = self._decide(excess - allowance, int(admitted.sum()))
        touches = statement.rel_op in ("<", ">") and (excess >= -allowance - self.error).any()
        if touches and verdict is Verdict.CONSISTENT:
            verdict, reason = Verdict.INCONCLUSIVE, "it is strict, and the sides meet to within rounding"
        signed = identity or bool((admitted & (right < -allowance)).any()) or not np.isfinite(ratios.max())
        broken = verdict is Verdict.REFUTED
        ranking = np.nan_to_num(excess - allowance - self.error, nan=-np.inf) if broken or signed else ratios
        place = np.unravel_index(np.argmax(ranking), left.shape)
        margin = 0 - float(excess.max())
        if verdict is Verdict.CONSISTENT:  # What is left below 0 is rounding.
            margin = max(margin, 0.0)
        sides_there = {"left side": f"{left[place]:.10g}", "right side": f"{right[place]:.10g}"}
        return Judgement(
            verdict,
            reason,
            self._method,
            tightness=None if signed else float(ratios.max()),
            margin=margin if signed and np.isfinite(margin) else None,
            observed=float(left[place]) if np.isfinite(left[place]) else None,
            bound=f"{right[place]:.12g}",
            witness=value.at(assertion.case.expressions, left.shape, place) | sides_there if broken else None,
        )

    @property
    def _method(self) -> str:
        how = "pathwise" if self.weights is None else "summed over the noise's law"
        if self.allowance is not None:
            return f"{how}, allowing for the rounding error of each operation"
        return f"{how}, with a relative rounding allowance of {ROUNDING:g}"

    def _decide(self, excess: np.ndarray, places: int) -> tuple[Verdict, str]:
        if broken := int((excess > self.error).sum()):
            return Verdict.REFUTED, f"it fails at {broken:,} of {places:,} places, beyond rounding"
        if np.isnan(excess).any():
            return Verdict.INCONCLUSIVE, "a side is undefined at some places"
        if (excess > -np.asarray(self.error)).any():
            return Verdict.INCONCLUSIVE, "the sides are closer than the error with which they are known"
        return Verdict.CONSISTENT, f"it holds at each place checked, {places:,} in all"
