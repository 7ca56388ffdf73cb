"""Judges a bound on a measure's mean or tail against runs, whether simulated or logged."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims.claim import Case, Claim, Form, Shape
from sgdbounds_bounds.claims.setting import Origin, Setting, weakest
from sgdbounds_bounds.claims.symbols import N, auto, step
from sgdbounds_bounds.formulas.expressions import Named, named
from sgdbounds_bounds.formulas.printing import latex, number_latex
from sgdbounds_bounds.formulas.values import number
from sgdbounds_verify.judging import rates, statements, tails
from sgdbounds_verify.judging.evidence import FALSE_ALARM, Redraw, Sample, violation, weigh
from sgdbounds_verify.judging.observables import failure_probability, for_levels, observed_for
from sgdbounds_verify.judging.statistics import Floats
from sgdbounds_verify.results import Finding, Verdict


def with_horizon(formula: sympy.Expr, horizon: int) -> sympy.Expr:
    """A step or bias written with N, as it is in a run of this length."""
    # The abbreviation keeps SymPy from factoring the number under a fractional power.
    return formula.xreplace({N: named(str(horizon), sympy.Integer(horizon))})


def for_run(setting: Setting, horizon: int) -> Setting:
    """The setting in which to evaluate bounds along one run, whose schedule is fixed."""
    step = None if setting.step is None else with_horizon(setting.step, horizon)
    return for_levels(replace(setting, step=step, bias=with_horizon(setting.bias, horizon)))


@dataclass(frozen=True)
class Curve:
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
    def own(self) -> bool:
        return self.claim.form(self.as_printed).name == "user"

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


def curve(claim: Claim, setting: Setting, steps: Floats, as_printed: bool = False) -> Curve:
    """`setting` comes from `for_run` or `for_levels`."""
    evaluations = [planning.accuracy(claim, setting.having({"N": int(count)}), as_printed) for count in steps]
    return Curve(claim, as_printed, setting, np.asarray(steps, dtype=float), evaluations)


def along_run(
    claims: Iterable[Claim], setting: Setting, run_step: sympy.Expr | None, steps: Floats, horizon: int
) -> list[Curve]:
    """Each claim's bound at the checkpoints of one run. `run_step` is the setting's, with `auto` filled in.

    Where the schedule is chosen for the horizon, a run's first steps are no shorter run of that schedule. A
    bound that is written with N, or without the steps, then says nothing of them.
    """
    chosen = any(each is not None and each.has(N, auto) for each in (setting.step, setting.bias))
    fixed = for_run(replace(setting, step=run_step), horizon)
    curves = [curve(claim, fixed, steps) for claim in claims]
    reason = f"it speaks only of the end of a run, at N = {horizon:,}"
    for each in curves:
        if chosen and each.own and each.case and not _holds_for_any_steps(each.case.bound):
            early = planning.Evaluation(each.claim.id, "user", "inapplicable", reason=reason)
            each.evaluations[:] = [
                e if n == horizon else early for e, n in zip(each.evaluations, steps, strict=True)
            ]
    return curves


def _holds_for_any_steps(bound: sympy.Expr) -> bool:
    return bool(bound.has(step)) and not bound.replace(sympy.Sum, lambda term, _: term).has(N)


def inapplicable(bound: Curve) -> Finding:
    form = bound.claim.form(bound.as_printed)
    return statements.finding(
        bound.claim, form, None, Verdict.INAPPLICABLE, reason=bound.evaluations[-1].reason
    )


def judge(
    bound: Curve,
    sample: Sample,
    redraw: Redraw | None = None,
    risk: float = FALSE_ALARM,
    source: str = "Monte Carlo",
) -> Finding:
    """The verdict on a curve that has a case. Without `redraw` the runs are the user's, and refute nothing.

    They then exceed a study's own tail bound, at any epsilon or delta, with a false-alarm chance of `risk`.
    """
    case, form, delta = bound.case, bound.claim.form(bound.as_printed), bound.delta
    if case is None:
        return inapplicable(bound)
    seen, origin = observed_for(case), weakest([bound.setting.origin(case), sample.origin])
    if seen.from_above:
        sample = replace(sample, error=np.inf)
    evidence = weigh(sample, bound.levels, delta, redraw, strict=bound.own and _is_strict(case))
    verdict, reason = evidence.verdict, evidence.reason
    if verdict is Verdict.REFUTED:
        verdict, reason = blame(form, origin, reason, repeatable=redraw is not None)
    elif not (bound.own and verdict is Verdict.INCONCLUSIVE) and all(
        each.vacuous for each in bound.evaluations if each.value is not None
    ):
        verdict, reason = Verdict.VACUOUS, "the bound says no more than the trivial one at any checkpoint"
        reason += f", at {100 * (1 - delta):.10g}% confidence" if delta and bound.own else ""
    elif verdict is Verdict.INCONCLUSIVE and seen.from_above:
        reason = "its own radius is not simulated, and radius 0 does not confirm it; give a radius"
    shown = evidence.point if verdict in (Verdict.REFUTED, Verdict.EXCEEDED) else _last_stated(bound)
    observed, upper = sample.summary(delta)
    predicted = planning.asymptotic_rate(case, bound.setting)
    rate = rates.fit("steps", bound.steps, sample.values, bound.levels, delta, predicted)
    found = statements.finding(
        bound.claim,
        form,
        case,
        verdict,
        reason=reason,
        tightness=evidence.tightness,
        origin=origin,
        statement=statements.statement(case, _with_numbers(bound, shown)),
        quantity=f"{statistic_words(delta)} of the {seen.words}",
        steps=int(bound.steps[shown]),
        bound=bound.evaluations[shown].value,
        observed=rates.finite(observed[shown]),
        observed_upper=rates.finite(upper[shown]),
        trials=sample.trials,
        rates=[] if rate is None else [rate],
        method=_method(delta, sample, source),
    )
    if evidence.verdict is Verdict.REFUTED or not (worst := bound.worst_tail(sample.least)):
        return found
    # The bound on the share of runs above a level holds for all levels at once if it holds for each rank.
    shared = risk / sample.values.size
    how = violation(sample, worst.checkpoint, worst.level, worst.probability, redraw, shared)
    where = f"{worst.share:.1%} of the runs pass {worst.level:.4g}, where it allows {worst.probability:.4g}"
    verdict, reason = Verdict.INCONCLUSIVE, f"{where}; more trials may settle it"
    if how:
        verdict, reason = blame(form, origin, f"{where}: {how}", repeatable=redraw is not None)
    details = {
        "quantity": f"chance that the {seen.words} passes {worst.level:.4g}",
        "steps": int(bound.steps[worst.checkpoint]),
        "bound": f"{worst.probability:.12g}",
        "observed": worst.share,
        "observed_upper": None,
        "tightness": rates.finite(worst.share / worst.probability) if worst.probability > 0 else None,
        "statement": statements.statement(case),
    }
    return found.model_copy(update={"verdict": verdict, "reason": reason, **details})


def _is_strict(case: Case) -> bool:
    """Whether a value on the level counts against the bound, as in E[gap] < 1 and P[gap >= 1] <= delta."""
    if case.shape is Shape.MEAN:
        return isinstance(case.statement, sympy.Lt)
    return isinstance(case.statement.lhs.args[0], sympy.Ge)


def blame(form: Form, origin: Origin, reason: str, *, repeatable: bool = True) -> tuple[Verdict, str]:
    """The verdict on a violation. What a user gives is part of their own claim, and no part of a theorem."""
    own = form.name == "user"
    if repeatable and origin is Origin.PROVED:
        return Verdict.REFUTED, reason
    if repeatable and own and origin is Origin.GIVEN:
        return Verdict.REFUTED, f"{reason}, with the values that you gave"
    suspects = ("the claim, " if own else "") + "a given constant or a hypothesis"
    return Verdict.EXCEEDED, f"{reason}, so {suspects} does not hold for these runs"


def statistic_words(delta: float | None) -> str:
    return "mean" if delta is None else f"{100 * (1 - delta):.10g}% quantile"


def _method(delta: float | None, sample: Sample, source: str) -> str:
    if sample.exact:
        return "one run, which has no randomness"
    return f"{source}, with a " + ("betting bound on the mean" if delta is None else "Clopper–Pearson bound")


def _last_stated(bound: Curve) -> int:
    return int(max(np.flatnonzero(~np.isnan(bound.levels)), default=-1))


def _with_numbers(bound: Curve, point: int) -> str | None:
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
    at = rf" \quad (\varepsilon = {number_latex(brief(evaluation.value, 4))})"
    return rf"{_put_in(case.bound, setting)} \approx {value}" + (
        at if case.shape is Shape.PROBABILITY else ""
    )


def _put_in(expression: sympy.Basic, setting: Setting) -> str:
    return latex(expression, shown_values(expression, setting))


def shown_values(expression: sympy.Basic, setting: Setting) -> dict[sympy.Basic, str]:
    """A short decimal for each symbol, abbreviation and sum that the expression is displayed with."""
    values: dict[sympy.Basic, str] = {}
    walk = sympy.preorder_traversal(expression)
    for node in walk:
        if isinstance(node, Named) or (isinstance(node, sympy.Expr) and program(node).leaves == (node,)):
            values[node] = brief(planning.value_of(node, setting), 6)
            walk.skip()
    return values
