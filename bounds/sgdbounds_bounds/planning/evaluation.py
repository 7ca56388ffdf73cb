"""A claim's value at a given number of steps: a mean, an accuracy, or a failure probability."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import sympy

from sgdbounds_bounds.arithmetic.decimals import round_up
from sgdbounds_bounds.arithmetic.inverter import CEILING, Probe, crossing
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Claim, Shape
from sgdbounds_bounds.claims.facts import UNSPOKEN
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.planning import remarks
from sgdbounds_bounds.planning.applicability import (
    Obstacle,
    bound_case_of,
    missing_input,
    sort_out,
    uses_step,
)
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.estimate import Estimate
from sgdbounds_bounds.planning.margins import Margin, conditions, requirements
from sgdbounds_bounds.planning.records import Evaluation, Quantity, Status
from sgdbounds_bounds.planning.requirements import Requirements
from sgdbounds_bounds.planning.tuning import SAFETIES, Tuner
from sgdbounds_bounds.schedules.binding import varies

_TOLERANCE = 1e-7
"""How far above its least value a tuned bound may lie, as a share."""


@dataclass(frozen=True)
class _Result:
    """One case's value. It is None where a condition is not proved, and `refuted` if that is proved to fail."""

    bound_case: BoundCase
    quantity: Quantity
    value: str | None
    reason: str = ""
    refuted: bool = True


def evaluate(claim: Claim, setting: Setting, as_printed: bool = False) -> Evaluation:
    """A constant, or the bound at N. A tail claim gives its own side if it can, and otherwise the inverse.

    Raises `InputError` if nothing but missing values stands in the way.
    """
    found = _evaluate(claim, setting, as_printed, level=False)
    if found.quantity != "mean" or found.value is None:
        return found
    return replace(found, notes=(*found.notes, *remarks.by_markov(found.value, setting)))


def accuracy(claim: Claim, setting: Setting, as_printed: bool = False) -> Evaluation:
    """The level in the measure's units: the bound on its mean, or the accuracy at the setting's delta.

    Missing values make the claim inapplicable.
    """
    return _evaluate(claim, setting.having({"epsilon": None}), as_printed, level=True)


def value_of(expression: sympy.Expr, setting: Setting) -> str:
    """Any part of a claim, rounded up. The setting's step is free of `auto`, and it holds every parameter."""
    bound_case = bound_case_of(Case(sympy.Le(expression, sympy.oo, evaluate=False)), setting)
    return remarks.rounded_up(bound_case, int(setting.value("N") or 1), expression)


def _quantity(case: Case, setting: Setting) -> Quantity:
    if case.shape in (Shape.CONSTANT, Shape.MEAN):
        return "constant" if case.shape is Shape.CONSTANT else "mean"
    epsilon, delta = (name in setting.constants for name in ("epsilon", "delta"))
    return "probability" if epsilon and (case.shape is Shape.PROBABILITY or not delta) else "accuracy"


def _targets(case: Case, setting: Setting) -> list[str]:
    quantity = _quantity(case, setting)
    asked = ["N"] if quantity != "constant" or varies(case.bound) else []
    if quantity in ("constant", "mean"):
        return asked + [name for name in ("epsilon", "delta") if name in case.names]
    return [*asked, "delta" if quantity == "accuracy" else "epsilon"]


def _evaluate(claim: Claim, setting: Setting, as_printed: bool, *, level: bool) -> Evaluation:
    form = claim.form(as_printed)
    found = sort_out(form, setting, lambda case: _targets(case, setting))
    if isinstance(found, Obstacle):
        if found.missing and not level:
            raise missing_input({claim.id: found}, setting)
        return Evaluation(claim.id, form.name, "inapplicable", reason=found.reason)
    steps = int(setting.value("N") or 1)
    if not found[0].schedule.step.has(s.auto):
        found[0].schedule.require_valid(steps)
    results = [_solve(bound_case, steps, _quantity(bound_case.case, setting)) for bound_case in found]
    result = min(results, key=lambda each: Decimal(each.value or "inf"))
    bound_case, case = result.bound_case, result.bound_case.case
    if result.value is None:
        status: Status = "inapplicable" if result.refuted else "undecided"
        return Evaluation(claim.id, form.name, status, reason=result.reason, case=case)
    bound_case.schedule.require_valid(steps)
    origin, radius = setting.origin(case), remarks.radius(bound_case, steps)
    vacuous = _vacuity(result, result.value, radius)
    assumed = [
        f"it assumes that {f.words}" for f in case.facts if f in UNSPOKEN and setting.facts[f] is Origin.GIVEN
    ]
    return Evaluation(
        claim.id,
        form.name,
        "ok",
        result.value,
        result.quantity,
        radius,
        case=case,
        step=remarks.step_text(bound_case.schedule.step) if uses_step(case) else None,
        parameters=remarks.parameters(bound_case),
        origin=origin,
        guarantee=form.standing == "proved" and origin.trusted,
        vacuous=bool(vacuous),
        notes=(*remarks.notes(form, bound_case, steps, origin), *assumed, *filter(None, [vacuous])),
    )


def _vacuity(result: _Result, value: str, radius: str | None) -> str:
    if result.quantity != "probability":
        return remarks.vacuity(result.bound_case, value, radius)
    if Decimal(value) >= 1:
        return "vacuous: no probability is above 1"
    return remarks.vacuity(result.bound_case, remarks.rounded_up(result.bound_case, 1, s.epsilon), radius)


def _solve(bound_case: BoundCase, steps: int, quantity: Quantity) -> _Result:
    case = bound_case.case
    if quantity in ("constant", "mean") or case.shape.value == quantity:
        attempts = (_directly(each, steps, quantity) for each in _tuned_directly(bound_case, steps))
    else:
        unknown = s.epsilon if quantity == "accuracy" else s.delta
        attempts = (_inverted(each, steps, unknown) for each in _tuned_inversely(bound_case, steps, unknown))
    for result in attempts:
        if result.value is not None:
            return result
    if bound_case.is_open:
        return replace(result, reason=f"at the nearest choice found, {result.reason}")
    return result


def _directly(bound_case: BoundCase, steps: int, quantity: Quantity) -> _Result:
    if unmet := Requirements(bound_case, conditions(bound_case.case)).unmet_at(steps):
        return _Result(
            bound_case, quantity, None, remarks.comparison(bound_case, steps, unmet[0]), unmet[1] is False
        )
    value = remarks.rounded_up(bound_case, steps, bound_case.case.bound)
    if value == "inf":
        return _Result(
            bound_case, quantity, None, "the bound has no finite value that can be certified", False
        )
    return _Result(bound_case, quantity, value)


def _tuned_directly(bound_case: BoundCase, steps: int) -> Iterator[BoundCase]:
    if not bound_case.is_open:
        yield bound_case
        return
    estimate = Estimate(bound_case, steps)
    for safety in SAFETIES:
        tuner = Tuner.lowering(bound_case, safety)
        choice = tuner.best(estimate, {}, _TOLERANCE)
        yield bound_case.having(tuner.rounded(estimate, {}, choice, choice.excess + _TOLERANCE))


# An unknown epsilon or delta is sought as a whole number of units of 1/CEILING.


def _search_range(unknown: sympy.Symbol) -> tuple[int, int]:
    """The first guess and the ceiling."""
    return (CEILING, CEILING**2) if unknown == s.epsilon else (CEILING // 20, CEILING - CEILING // 10**12)


def _inverted(bound_case: BoundCase, steps: int, unknown: sympy.Symbol) -> _Result:
    """The least epsilon, or the least delta, at which the case gives the other."""
    quantity: Quantity = "accuracy" if unknown == s.epsilon else "probability"
    margins = requirements(bound_case.case)
    moving = tuple(margin for margin in margins if margin.has(unknown))

    def at(value: sympy.Expr, chosen: tuple[Margin, ...]) -> Requirements:
        return Requirements(bound_case.having({unknown.name: value}), chosen)

    def failed(checked: Requirements, margin: Margin, holds: bool | None) -> _Result:
        return _Result(
            bound_case, quantity, None, remarks.comparison(checked.bound_case, steps, margin), holds is False
        )

    def probe(units: int) -> Probe:
        return at(sympy.Rational(units, CEILING), moving).weigh(steps)

    fixed = Requirements(bound_case, tuple(margin for margin in margins if margin not in moving))
    if unmet := fixed.unmet_at(steps):
        return failed(fixed, *unmet)
    guess, ceiling = _search_range(unknown)
    units = crossing(probe, guess, ceiling=ceiling, bits=44)
    value = round_up(sympy.Rational(units or ceiling, CEILING))
    checked = at(sympy.Rational(*Decimal(value).as_integer_ratio()), moving)
    if unmet := checked.unmet_at(steps):
        if unknown == s.delta and unmet[0].on_target:
            return _Result(checked.bound_case, quantity, round_up(sympy.S.One))
        return failed(checked, *unmet)
    return _Result(checked.bound_case, quantity, value)


def _tuned_inversely(bound_case: BoundCase, steps: int, unknown: sympy.Symbol) -> Iterator[BoundCase]:
    if not bound_case.is_open:
        yield bound_case
        return
    estimate, margins = Estimate(bound_case, steps), requirements(bound_case.case)
    guess, ceiling = _search_range(unknown)

    def fixed(units: int) -> dict[str, float]:
        return {unknown.name: math.log(units) - math.log(CEILING)}

    def probe(tuner: Tuner, units: int) -> Probe:
        return tuner.best(estimate, fixed(units), _TOLERANCE).probe

    for safety in SAFETIES:
        tuner = Tuner.towards(bound_case, margins, safety, unknown)
        units = crossing(partial(probe, tuner), guess, ceiling=ceiling, bits=20)
        point = fixed(units or ceiling)
        choice = tuner.best(estimate, point, _TOLERANCE)
        yield bound_case.having(tuner.rounded(estimate, point, choice, choice.excess + _TOLERANCE))
