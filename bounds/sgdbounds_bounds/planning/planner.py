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
from sgdbounds_bounds.planning.applicability import Obstacle, missing_input, sort_out
from sgdbounds_bounds.planning.counting import RANKING, Attempt, best_attempt
from sgdbounds_bounds.planning.explanation import explain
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
    forms = {claim: claim.form(as_printed) for claim in claims}
    found = {
        claim: _without_markov(form, setting) or sort_out(form, setting, _targets)
        for claim, form in forms.items()
    }
    lacking = {claim.id: each for claim, each in found.items() if isinstance(each, Obstacle) and each.missing}
    if lacking and all(isinstance(each, Obstacle) for each in found.values()):
        raise missing_input(lacking, setting)

    candidates, attempts = [], {}
    for claim, each in found.items():
        blank = Candidate(claim.id, forms[claim].name, "inapplicable", label=claim.label)
        if isinstance(each, Obstacle):
            candidates.append(replace(blank, reason=each.reason))
        else:
            attempts[claim.id] = best_attempt(each, markov="delta" in setting.given)
            candidates.append(_filled(blank, forms[claim], attempts[claim.id], setting))
    candidates.sort(key=lambda each: (RANKING.index(each.status), not each.guarantee, each.iterations or 0))
    on_target = {
        claim.id: form for claim, form in forms.items() if claim.measure == setting.algorithm.measure
    }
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


def _filled(blank: Candidate, form: Form, attempt: Attempt, setting: Setting) -> Candidate:
    bound_case, steps, target = attempt.bound_case, attempt.iterations, setting.algorithm.measure
    if steps is None:
        return replace(blank, status=attempt.status, reason=attempt.reason)
    case, origin = bound_case.case, setting.origin(bound_case.case)
    form = form.part_with(case)
    notes, vacuity = remarks.notes(form, bound_case, steps, origin), remarks.vacuity(bound_case, steps)
    if case.shape is Shape.MEAN and "delta" in setting.given:
        notes.append("a bound on the mean, turned into one on the tail by Markov's inequality")
    if case.measure and case.measure != target:
        notes.append(f"this count is for the {case.measure.label}, and not the {target.label}")
    return replace(
        blank,
        form=form.name,
        status="ok",
        iterations=steps,
        least=attempt.least,
        notes=tuple(filter(None, [*notes, vacuity])),
        credit=remarks.credit(form),
        doubts=remarks.doubts(form, origin),
        vacuity=vacuity,
        **remarks.particulars(form, bound_case, steps, origin),
    )


def _question(setting: Setting) -> str:
    values = {name: constant.value for name, constant in setting.given.items()}
    measure = setting.algorithm.measure
    words = measure.label[0].upper() + measure.label[1:]
    if measure.has_radius:
        words += " at " + (
            f"radius {decimal(values['radius'])}" if "radius" in values else "each claim's own radius"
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
