"""Judges a bound on a measure's mean or tail against runs, whether simulated or logged."""

from dataclasses import dataclass, replace

import numpy as np
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims.claim import Case, Claim, Form, Shape
from sgdbounds_bounds.claims.intake import number
from sgdbounds_bounds.claims.setting import Origin, Setting, weakest
from sgdbounds_bounds.claims.symbols import N
from sgdbounds_bounds.formulas.expressions import Named, named
from sgdbounds_bounds.formulas.printing import latex, number_latex
from sgdbounds_verify.judging import rates, statements
from sgdbounds_verify.judging.evidence import Redraw, Sample, weigh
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
        """The case that gives the last value, or None if there is no value at all."""
        return next((each.case for each in reversed(self.evaluations) if each.value is not None), None)

    @property
    def delta(self) -> float | None:
        is_mean = self.case is None or self.case.shape is Shape.MEAN
        return None if is_mean else failure_probability(self.setting)


def curve(claim: Claim, setting: Setting, steps: Floats, as_printed: bool = False) -> Curve:
    """`setting` comes from `for_run` or `for_levels`."""
    evaluations = [planning.accuracy(claim, setting.having({"N": int(count)}), as_printed) for count in steps]
    return Curve(claim, as_printed, setting, np.asarray(steps, dtype=float), evaluations)


def inapplicable(bound: Curve) -> Finding:
    form = bound.claim.form(bound.as_printed)
    return statements.finding(
        bound.claim, form, None, Verdict.INAPPLICABLE, reason=bound.evaluations[-1].reason
    )


def judge(bound: Curve, sample: Sample, redraw: Redraw | None = None) -> Finding:
    """The verdict on a curve that has a case. Without `redraw` the runs are the user's, and refute nothing."""
    case, form, delta = bound.case, bound.claim.form(bound.as_printed), bound.delta
    if case is None:
        return inapplicable(bound)
    seen, origin = observed_for(case), weakest([bound.setting.origin(case), sample.origin])
    if seen.from_above:
        sample = replace(sample, error=np.inf)
    evidence = weigh(sample, bound.levels, delta, redraw)
    verdict, reason = evidence.verdict, evidence.reason
    if verdict is Verdict.REFUTED:
        verdict, reason = blame(form, origin, reason, repeatable=redraw is not None)
    elif all(each.vacuous for each in bound.evaluations if each.value is not None):
        verdict, reason = Verdict.VACUOUS, "the bound says no more than the trivial one at any checkpoint"
    elif verdict is Verdict.INCONCLUSIVE and seen.from_above:
        reason = "its own radius is not simulated, and radius 0 does not confirm it; give a radius"
    shown = evidence.point if verdict in (Verdict.REFUTED, Verdict.EXCEEDED) else _last_stated(bound)
    observed, upper = sample.summary(delta)
    predicted = planning.asymptotic_rate(case, bound.setting)
    rate = rates.fit("steps", bound.steps, sample.values, bound.levels, delta, predicted)
    return statements.finding(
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
        method=_method(delta, sample),
    )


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


def _method(delta: float | None, sample: Sample) -> str:
    if sample.exact:
        return "one run, which has no randomness"
    return "Monte Carlo, with a " + (
        "betting bound on the mean" if delta is None else "Clopper–Pearson bound"
    )


def _last_stated(bound: Curve) -> int:
    return int(np.flatnonzero(~np.isnan(bound.levels))[-1])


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
