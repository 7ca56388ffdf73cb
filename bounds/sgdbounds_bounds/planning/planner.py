"""The iterations that each claim needs, best first."""

from collections.abc import Iterable
from dataclasses import replace

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Claim, Form, Shape
from sgdbounds_bounds.claims.facts import CONSTANT_STEP, FREE_RADIUS
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.planning import remarks
from sgdbounds_bounds.planning.applicability import Obstacle, missing_input, sort_out, uses_step
from sgdbounds_bounds.planning.counting import Attempt, best_attempt
from sgdbounds_bounds.planning.explanation import explain
from sgdbounds_bounds.planning.records import RANKING
from sgdbounds_bounds.planning.remarks import decimal
from sgdbounds_bounds.plans import Candidate, Plan
from sgdbounds_bounds.schedules import Schedule

_NO_STEP = "No step was given, so each claim has its best constant step (step=auto)."
_TAKEN_AT = {
    "last": " of the last iterate",
    "average": " of the averaged iterate",
    "steps": ", averaged over the iterates,",
    "least": ", at its least over the iterates,",
}


def plan(claims: Iterable[Claim], setting: Setting, as_printed: bool = False) -> Plan:
    """The setting's `N` is ignored, and a missing step is `auto`.

    With `delta`, bounds on the mean compete through Markov's inequality.
    """
    default = (_NO_STEP,) if setting.step is None else ()
    setting = replace(setting.having({"N": None}), step=s.auto if default else setting.step)
    if "epsilon" not in setting.given:
        raise InputError("a plan needs a target; give epsilon=... (the accuracy wanted)")
    require_valid_start(Schedule(setting.step, setting.bias))
    forms = [(claim, claim.form(as_printed)) for claim in claims]
    found = [_without_markov(form, setting) or sort_out(form, setting, _targets) for _, form in forms]
    lacking = {
        c.id: each
        for (c, _), each in zip(forms, found, strict=True)
        if isinstance(each, Obstacle) and each.missing
    }
    if lacking and all(isinstance(each, Obstacle) for each in found):
        raise missing_input(lacking, setting)

    candidates, attempts = [], {}
    for (claim, form), each in zip(forms, found, strict=True):
        if isinstance(each, Obstacle):
            candidates.append(Candidate(claim.id, form.name, "inapplicable", reason=each.reason))
        else:
            attempts[claim.id] = best_attempt(each, markov="delta" in setting.given)
            candidates.append(_candidate(claim, form, attempts[claim.id], setting))
    candidates = [
        replace(each, label=claim.label) for each, (claim, _) in zip(candidates, forms, strict=True)
    ]
    candidates.sort(key=lambda each: (RANKING.index(each.status), not each.guarantee, each.iterations or 0))
    on_target = {claim.id: form for claim, form in forms if claim.measure == setting.algorithm.measure}
    eligible = {name for name, form in on_target.items() if form.standing == "proved"} or set(on_target)
    best = next((each for each in candidates if each.status == "ok" and each.claim in eligible), None)
    epsilon, delta = setting.given["epsilon"].value, setting.value("delta")
    answer = Plan(
        _question(setting),
        best,
        tuple(candidates),
        epsilon=remarks.to_decimal(epsilon),
        confidence=None if delta is None else remarks.to_decimal(1 - delta, up=False),
    )
    if best is None:
        return replace(answer, explanation=default)
    attempt = attempts[best.claim]
    case = attempt.bound_case.case
    vacuous = [f"The best count is {best.vacuity}."] if best.vacuity else []
    explanation = (*vacuous, *default, *explain(attempt, _adjustable(case, setting)))
    return replace(answer, assumptions=_assumptions(case, setting), explanation=explanation)


def require_valid_start(schedule: Schedule) -> None:
    """Refuse a schedule that is wrong from its first steps. A later fault only ends the search."""
    trial = Schedule(schedule.step.xreplace({s.auto: sympy.S.Half}), schedule.bias)
    lengths = (2, 1000, 10**9) if trial.step.has(s.N) or trial.bias.has(s.N) else (2,)
    if all(trial.fault(steps) for steps in lengths):
        trial.require_valid(lengths[-1] if len(lengths) == 1 else 1000)


def _without_markov(form: Form, setting: Setting) -> Obstacle | None:
    case = form.cases[0]
    if "delta" in setting.given and case.shape is Shape.MEAN and case.measure and case.measure.signed:
        return Obstacle(
            "the mean of what may be negative says nothing of its tail; leave out the confidence", 1
        )
    return None


def _targets(case: Case) -> list[str]:
    return [] if case.shape is Shape.MEAN and "delta" not in case.names else ["delta"]


def _candidate(claim: Claim, form: Form, attempt: Attempt, setting: Setting) -> Candidate:
    bound_case, steps = attempt.bound_case, attempt.iterations
    if steps is None:
        return Candidate(claim.id, form.name, attempt.status, reason=attempt.reason)
    origin, radius = setting.origin(bound_case.case), remarks.radius(bound_case, steps)
    notes = remarks.notes(form, bound_case, steps, origin)
    if bound_case.case.shape is Shape.MEAN and "delta" in setting.given:
        notes.append("a bound on the mean, turned into one on the tail by Markov's inequality")
    if claim.measure and claim.measure != setting.algorithm.measure:
        notes.append(
            f"this count is for the {claim.measure.label}, and not the {setting.algorithm.measure.label}"
        )
    vacuity = remarks.vacuity(bound_case, remarks.rounded_up(bound_case, 1, s.epsilon), radius)
    return Candidate(
        claim.id,
        form.name,
        "ok",
        steps,
        attempt.least,
        remarks.step_text(bound_case.schedule.step) if uses_step(bound_case.case) else None,
        guarantee=form.standing == "proved" and origin.trusted,
        origin=origin,
        parameters=remarks.parameters(bound_case),
        radius=radius,
        notes=tuple(filter(None, [*notes, vacuity])),
        credit=remarks.credit(form),
        doubts=remarks.doubts(form, origin),
        vacuity=vacuity,
    )


def _question(setting: Setting) -> str:
    values = {name: constant.value for name, constant in setting.given.items()}
    measure = setting.algorithm.measure
    words = measure.label[0].upper() + measure.label[1:]
    if measure.has_radius:
        words += (
            f" at radius {decimal(values['radius'])}" if "radius" in values else " at each claim's own radius"
        )
    sense = f"with {decimal(100 * (1 - values['delta']))}% confidence" if "delta" in values else "in the mean"
    return f"{words}{_TAKEN_AT[measure.at]} <= {decimal(values['epsilon'])}, {sense}"


def _adjustable(case: Case, setting: Setting) -> list[str]:
    """The targets and constants that bear on the count, but for defaults."""
    names = ["epsilon", "delta", *(each.name for each in setting.algorithm.in_order(case.parameters))]
    constants = setting.constants
    return [name for name in dict.fromkeys(names) if name in constants and not constants[name].default]


def _assumptions(case: Case, setting: Setting) -> tuple[str, ...]:
    """The facts behind the best count that rest on the user's word."""
    settled = (CONSTANT_STEP, FREE_RADIUS)
    return tuple(f.words for f in case.facts if f not in settled and setting.facts[f] is not Origin.PROVED)
