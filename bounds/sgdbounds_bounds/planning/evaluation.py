"""A claim's value at a given number of steps: a mean, an accuracy, or a failure probability."""

import math
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal, NamedTuple

import sympy

from sgdbounds_bounds.arithmetic.decimals import round_up
from sgdbounds_bounds.arithmetic.inverter import CEILING, CEILING_EXPONENT, crossing
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Claim, Shape
from sgdbounds_bounds.claims.facts import UNSPOKEN
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.planning import remarks
from sgdbounds_bounds.planning.applicability import Obstacle, bound_case_of, missing_input, sort_out
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.margins import Margin, conditions, requirements
from sgdbounds_bounds.planning.requirements import Requirements
from sgdbounds_bounds.planning.tuning import SAFETIES, Tuner
from sgdbounds_bounds.plans import Status
from sgdbounds_bounds.schedules.binding import varies

_TOLERANCE = 1e-7
"""How far above its least value a tuned bound may lie, as a share."""


# An unknown epsilon or delta is sought as a whole number of units of 1/CEILING: the first guess, and the most.
_SEARCHES = {s.epsilon: (CEILING, CEILING**2), s.delta: (CEILING // 20, CEILING - CEILING // 10**12)}

Quantity = Literal["constant", "mean", "accuracy", "probability"]


@dataclass(frozen=True)
class Evaluation:
    """A claim's value, as a decimal rounded up. It is certified at `step` and `parameters`."""

    claim: str
    form: str
    status: Status
    value: str | None = None
    quantity: Quantity | None = None
    radius: str | None = None
    reason: str | None = None
    case: Case | None = None
    step: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    origin: Origin | None = None
    guarantee: bool = False
    vacuous: bool = False
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # the constants that nobody gave, where `reason` says no more


class _Result(NamedTuple):
    """One case's value, or why it has none."""

    bound_case: BoundCase
    status: Status
    value: str | None = None
    reason: str | None = None


def evaluate(claim: Claim, setting: Setting, as_printed: bool = False) -> Evaluation:
    """A constant, or the bound at N. A tail claim gives its own side if it can, and otherwise the inverse.

    Raises `InputError` if nothing but missing values stands in the way.
    """
    found = _evaluate(claim, setting, as_printed, level=False)
    if found.quantity != "mean" or found.value is None or (claim.measure and claim.measure.signed):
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
        missing = () if setting.reasons.keys() & found.missing else found.missing
        return Evaluation(claim.id, form.name, "inapplicable", reason=found.reason, missing=missing)
    steps = int(setting.value("N") or 1)
    if not found[0].schedule.step.has(s.auto):
        found[0].schedule.require_valid(steps)
    results = (_solve(bound_case, steps, _quantity(bound_case.case, setting)) for bound_case in found)
    bound_case, status, value, reason = min(results, key=lambda each: Decimal(each.value or "inf"))
    case, quantity = bound_case.case, _quantity(bound_case.case, setting)
    form = form.part_with(case)
    answer = Evaluation(claim.id, form.name, status, value, reason=reason, case=case)
    if value is None:
        return answer
    bound_case.schedule.require_valid(steps)
    vacuous = remarks.vacuity(bound_case, steps, None if quantity == "probability" else value)
    if quantity == "probability" and Decimal(value) >= 1:
        vacuous = "vacuous: no probability is above 1"
    origin = setting.origin(case)
    unspoken = (f for f in case.facts if f in UNSPOKEN and setting.facts[f] is Origin.GIVEN)
    notes = [
        *remarks.notes(form, bound_case, steps, origin),
        *(f"it assumes that {f.words}" for f in unspoken),
    ]
    answer = replace(answer, **remarks.particulars(form, bound_case, steps, origin))
    return replace(
        answer, quantity=quantity, vacuous=bool(vacuous), notes=tuple(filter(None, [*notes, vacuous]))
    )


def _solve(bound_case: BoundCase, steps: int, quantity: Quantity) -> _Result:
    inverted = bound_case.case.shape.value != quantity
    unknown = {"accuracy": s.epsilon, "probability": s.delta}[quantity] if inverted else None
    for safety in SAFETIES:
        chosen = _tuned(bound_case, steps, unknown, safety) if bound_case.is_open else bound_case
        result = _directly(chosen, steps) if unknown is None else _inverted(chosen, steps, unknown)
        if result.value is not None or not bound_case.is_open:
            return result
    return result._replace(reason=f"at the nearest choice found, {result.reason}")


def _tuned(bound_case: BoundCase, steps: int, unknown: sympy.Symbol | None, safety: float) -> BoundCase:
    """The case with the step and the free parameters that make the bound, or else the unknown, least."""
    if unknown is None:
        tuner = Tuner.lowering(bound_case, safety=safety, resolution=_TOLERANCE)
        choice = tuner.best(steps)
    else:
        tuner = Tuner.towards(
            bound_case, requirements(bound_case.case), unknown, safety=safety, resolution=_TOLERANCE
        )
        guess, ceiling = _SEARCHES[unknown]

        def fixed(units: int) -> dict[str, float]:
            return {unknown.name: math.log(units) - math.log(CEILING)}

        units = crossing(lambda n: tuner.probe(steps, **fixed(n)), guess, ceiling=ceiling, bits=20)
        choice = tuner.best(steps, **fixed(units or ceiling))
    return tuner.rounded(choice, choice.excess + _TOLERANCE)


def _failure(bound_case: BoundCase, steps: int, margin: Margin, holds: bool | None) -> _Result:
    status: Status = "undecided" if holds is None else "inapplicable"
    return _Result(bound_case, status, reason=remarks.comparison(bound_case, steps, margin))


def _directly(bound_case: BoundCase, steps: int) -> _Result:
    if unmet := Requirements(bound_case, conditions(bound_case.case)).unmet_at(steps):
        return _failure(bound_case, steps, *unmet)
    if (value := remarks.rounded_up(bound_case, steps, bound_case.case.bound)) == "inf":
        return _Result(bound_case, "undecided", reason="the bound has no finite value that can be certified")
    return _Result(bound_case, "ok", value)


def _in_units(n: int) -> sympy.Rational:
    """n/CEILING, rounded up to some 30 digits, since reducing the whole fraction costs more than a probe."""
    shift = max(3 * n.bit_length() // 10 - 30, 0)
    return -(-n // 10**shift) * sympy.Integer(10) ** (shift - CEILING_EXPONENT)


def _inverted(bound_case: BoundCase, steps: int, unknown: sympy.Symbol) -> _Result:
    """The least epsilon, or the least delta, at which the case gives the other."""
    moving, fixed = sympy.sift(requirements(bound_case.case), lambda margin: margin.has(unknown), binary=True)
    if unmet := Requirements(bound_case, fixed).unmet_at(steps):
        return _failure(bound_case, steps, *unmet)

    def at(value: sympy.Expr) -> Requirements:
        return Requirements(bound_case.having({unknown.name: value}), moving)

    guess, ceiling = _SEARCHES[unknown]
    units = crossing(lambda n: at(_in_units(n)).weigh(steps), guess, ceiling=ceiling, bits=44)
    value = round_up(_in_units(units or ceiling))
    checked = at(sympy.Rational(*Decimal(value).as_integer_ratio()))
    if unmet := checked.unmet_at(steps):
        if not (unknown == s.delta and unmet[0].on_target):
            return _failure(checked.bound_case, steps, *unmet)
        value = round_up(sympy.S.One)
    return _Result(checked.bound_case, "ok", value)
