"""A bound on a measure's mean or tail along a run, and its finding against simulated or logged runs."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims.claim import Case, Claim, Form, Shape
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.claims.setting import Setting, weakest
from sgdbounds_bounds.claims.symbols import N, auto, step
from sgdbounds_bounds.formulas.expressions import Named, named
from sgdbounds_bounds.formulas.printing import latex, number_latex
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.planning.remarks import to_decimal
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.judging import rates, statements, tails
from sgdbounds_verify.judging.evidence import FALSE_ALARM, Redraw, Sample, weigh
from sgdbounds_verify.judging.judgement import BROKEN, Assertion, Judgement
from sgdbounds_verify.judging.measures import failure_probability, for_levels, observed_for, uses_horizon
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.judging.statistics import Floats, finite
from sgdbounds_verify.results import Finding, Rate, Verdict


def with_horizon(formula: sympy.Expr, horizon: int) -> sympy.Expr:
    """A step or bias written with N, as it is in a run of this length."""
    # The abbreviation keeps SymPy from factoring the number under a fractional power.
    return formula.xreplace({N: named(str(horizon), sympy.Integer(horizon))})


@dataclass(frozen=True)
class BoundCurve:
    """A claim's bound after each number of steps, in the measure's units; NaN where it gives none."""

    claim: Claim
    as_printed: bool
    setting: Setting
    steps: Floats
    evaluations: list[planning.Evaluation]

    @property
    def levels(self) -> Floats:
        return np.array([float(each.value or "nan") for each in self.evaluations])

    @property
    def case(self) -> Case | None:
        """The case that gives the last value. A study's own tail bound applies without one, at other deltas."""
        valued = (each.case for each in reversed(self.evaluations) if each.value is not None)
        last = self.evaluations[-1].case
        return next(valued, last if self.own and last and last.shape is not Shape.MEAN else None)

    @property
    def measure(self) -> Measure | None:
        """What is simulated for it, if it applies."""
        return None if self.case is None else observed_for(self.case)

    @property
    def from_above(self) -> bool:
        """Whether what is simulated only bounds the claim's measure, and so refutes nothing."""
        return self.case is not None and self.measure != self.case.measure

    @property
    def form(self) -> Form:
        return self.claim.form(self.as_printed)

    @property
    def own(self) -> bool:
        return self.form.name == "user"

    def worst_tail(self, values: Floats) -> tails.TailPoint | None:
        """For a study's own tail bound, where the runs pass it most clearly at any epsilon or delta."""
        if not self.own or self.case is None:
            return None
        applies = [each.case is not None for each in self.evaluations]
        return tails.worst_point(self.case, self.setting, np.where(applies, self.steps, np.nan), values)

    @property
    def delta(self) -> float | None:
        is_mean = self.case is None or self.case.shape is Shape.MEAN
        return None if is_mean else failure_probability(self.setting)

    def rate(self, over: Literal["steps", "horizon"], sample: Sample) -> Rate | None:
        """The bound's rate beside the sample's."""
        predicted = planning.asymptotic_rate(self.case, self.setting) if self.case else None
        return rates.fit(over, self.steps, sample, self.levels, self.delta, predicted)


def curve(claim: Claim, setting: Setting, steps: Floats, as_printed: bool = False) -> BoundCurve:
    """The claim's bound in runs of these lengths. `setting` comes from `for_levels`."""
    evaluations = [planning.accuracy(claim, setting.having({"N": int(count)}), as_printed) for count in steps]
    return BoundCurve(claim, as_printed, setting, np.asarray(steps, dtype=float), evaluations)


def along_run(
    claim: Claim, setting: Setting, run_step: Any, steps: Floats, horizon: int, as_printed: bool = False
) -> BoundCurve:
    """The claim's bound at the checkpoints of one run. `run_step` is the setting's, with `auto` filled in.

    Where the schedule is chosen for the horizon, a run's first steps are no shorter run of that schedule. A
    study's own bound that is written with N, or without the steps, then says nothing of them.
    """
    fixed = replace(setting, step=with_horizon(run_step, horizon), bias=with_horizon(setting.bias, horizon))
    bound = curve(claim, for_levels(fixed), steps, as_printed)
    if not (bound.own and bound.case and bound.case.measure):
        return bound
    schedules = () if _holds_for_any_steps(bound.case.bound) else (setting.step, setting.bias)
    if not (uses_horizon(setting, bound.case.measure, *schedules) or sympy.Tuple(*schedules).has(auto)):
        return bound
    reason = f"it speaks only of the end of a run, at N = {horizon:,}"
    early = planning.Evaluation(claim.id, "user", "inapplicable", reason=reason)
    at_end = [each if n == horizon else early for each, n in zip(bound.evaluations, steps, strict=True)]
    return replace(bound, evaluations=at_end)


def _holds_for_any_steps(bound: sympy.Expr) -> bool:
    return bool(bound.has(step)) and not bound.replace(sympy.Sum, lambda term, _: term).has(N)


def inapplicable(bound: BoundCurve) -> Finding:
    why = {"reason": bound.evaluations[-1].reason, "missing": bound.evaluations[-1].missing}
    return statements.finding(bound.claim, bound.form, None, Verdict.INAPPLICABLE, **why)


def judge_run(bound: BoundCurve, runner: Runner, run: Run) -> tuple[Finding, Sample]:
    """The finding on a bound from a simulation of its own, and the sample that it rests on."""
    measure = observed_for(bound.case or bound.form.cases[0])
    sample = runner.sample(run, measure, bound.steps)
    return judge(bound, sample, runner.redraw(run, measure, bound.steps)), sample


def judge(
    bound: BoundCurve, sample: Sample, redraw: Redraw | None = None, risk: float = FALSE_ALARM
) -> Finding:
    """The finding on a bound, from a sample at its checkpoints.

    Without `redraw` the runs are the user's, and refute nothing. They then exceed a study's own tail bound, at
    any epsilon or delta, with a false-alarm chance of `risk`.
    """
    case, delta = bound.case, bound.delta
    if case is None:
        return inapplicable(bound)
    assertion, label = Assertion(bound.claim, bound.form, case), observed_for(case).label
    if sample.diverged:
        reason = f"the method diverged in {sample.diverged:,} of {sample.diverged + sample.trials:,} runs"
        return assertion.finding(Judgement(Verdict.INCONCLUSIVE, reason))
    sample = replace(sample, error=np.inf) if bound.from_above else sample
    found = weigh(sample, bound.levels, delta, redraw, strict=bound.own and _is_strict(case))
    broken, unsettled = found.verdict in BROKEN, found.verdict is Verdict.INCONCLUSIVE
    last, end = bound.evaluations[-1], bound.setting.having({"N": int(bound.steps[-1])})
    if bound.own and not broken and last.value is None and not (last.case and tails.meets(case, end)):
        return inapplicable(bound)  # Its hypotheses hold for the first steps alone.
    trivial = all(each.vacuous for each in bound.evaluations if each.value)
    if trivial and not broken and not (bound.own and unsettled):
        at = f", at {100 * (1 - delta):.10g}% confidence" if delta and bound.own else ""
        reason = f"the bound says no more than the trivial one at any checkpoint{at}"
        found = replace(found, verdict=Verdict.VACUOUS, reason=reason)
    elif unsettled and bound.from_above:
        reason = "its own radius is not simulated, and radius 0 does not confirm it; give a radius"
        found = replace(found, reason=reason)
    if not broken and (worst := bound.worst_tail(sample.least)):
        found = worst.judged(found, sample, redraw, risk)
        details = {
            "quantity": f"chance that the {label} passes {worst.level:.4g}",
            "steps": int(bound.steps[worst.checkpoint]),
        }
    else:
        details = _at_checkpoint(bound, case, sample, found.point if broken else _last_stated(bound))
    origin = weakest([bound.setting.origin(case), sample.origin])
    rate = bound.rate("steps", sample)
    found = assertion.blamed(found, origin, repeatable=redraw is not None)
    return assertion.finding(found, origin=origin, rates=[rate] if rate else [], witness=None, **details)


def _at_checkpoint(bound: BoundCurve, case: Case, sample: Sample, point: int) -> dict[str, object]:
    """The fields of a finding that set the bound beside the sample."""
    observed, upper = sample.estimate(bound.delta)
    numbers = {"numbers_latex": _with_numbers(bound, point)}
    return {
        "statement": statements.statement(case).model_copy(update=numbers),
        "quantity": f"{statistic_words(bound.delta)} of the {observed_for(case).label}",
        "steps": int(bound.steps[point]),
        "bound": bound.evaluations[point].value,
        "observed": finite(observed[point]),
        "observed_upper": finite(upper[point]),
    }


def _is_strict(case: Case) -> bool:
    """Whether a value on the level counts against the bound, as in E[gap] < 1 and P[gap >= 1] <= delta."""
    if case.shape is Shape.MEAN:
        return isinstance(case.statement, sympy.Lt)
    return isinstance(case.statement.lhs.args[0], sympy.Ge)


def statistic_words(delta: float | None) -> str:
    return "mean" if delta is None else f"{100 * (1 - delta):.10g}% quantile"


def _last_stated(bound: BoundCurve) -> int:
    return int(max(np.flatnonzero(~np.isnan(bound.levels)), default=-1))


def _with_numbers(bound: BoundCurve, point: int) -> str | None:
    """The bound, or a corollary's conditions, with the numbers of one checkpoint put in."""
    evaluation = bound.evaluations[point]
    case = evaluation.case
    if case is None or evaluation.value is None or not np.isfinite(bound.levels[point]):
        return None
    chosen = {name: number(name, value) for name, value in evaluation.parameters.items()}
    level = number("the bound", evaluation.value)
    setting = bound.setting.having({**chosen, "N": int(bound.steps[point]), "epsilon": level})
    if case.shape is Shape.CONDITIONS:
        return r",\quad ".join(_put_in(condition.relation, setting) for condition in case.conditions)
    value = number_latex(brief(planning.value_of(case.bound, setting), 4))
    at = rf" \quad (\varepsilon = {number_latex(brief(evaluation.value, 4))})" * (
        case.shape is Shape.PROBABILITY
    )
    return rf"{_put_in(case.bound, setting)} \approx {value}{at}"


def _put_in(expression: sympy.Basic, setting: Setting) -> str:
    return latex(expression, shown_values(expression, setting))


def shown_values(expression: sympy.Basic, setting: Setting) -> dict[sympy.Basic, str]:
    """A short decimal for each symbol, abbreviation and sum that the expression is displayed with."""
    values: dict[sympy.Basic, str] = {}
    walk = sympy.preorder_traversal(expression)
    for node in walk:
        if isinstance(node, Named) or (isinstance(node, sympy.Expr) and program(node).leaves == (node,)):
            down = isinstance(node, Parameter) and node.rounds == "down"
            value = (
                to_decimal(setting.value(node.name), up=False) if down else planning.value_of(node, setting)
            )
            values[node] = brief(value, 6, up=not down)
            walk.skip()
    return values
