"""Which cases of a claim apply in a setting, and why the others do not."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import sympy

from sgdbounds_bounds.claims.claim import Case, Form, Shape
from sgdbounds_bounds.claims.facts import CONSTANT_STEP
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import symbols_in
from sgdbounds_bounds.planning.bound_case import BoundCase, uses_step
from sgdbounds_bounds.planning.margins import conditions
from sgdbounds_bounds.planning.remarks import comparison, listed
from sgdbounds_bounds.planning.requirements import Requirements
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_bounds.schedules.binding import varies


@dataclass(frozen=True)
class Obstacle:
    """What keeps a case out: `failures` hypotheses that fail, or else values that nobody gave."""

    reason: str
    failures: int = 0
    missing: tuple[str, ...] = ()

    @property
    def distance(self) -> tuple[int, int]:
        return self.failures, len(self.missing)


def bound_case_of(case: Case, setting: Setting) -> BoundCase:
    values = {name: constant.value for name, constant in setting.constants.items()}
    step = setting.step if setting.step is not None and uses_step(case) else sympy.S.One
    return BoundCase(case, Schedule(step, setting.bias), values)


def _failure(case: Case, setting: Setting) -> Obstacle | None:
    """A hypothesis that no further value would mend."""
    if case.shape is Shape.OTHER:
        return Obstacle("it bounds neither a mean nor a tail", 1)
    facts = [f for f in setting.failed_facts(case) if setting.step is not None or f is not CONSTANT_STEP]
    if facts:
        denials = (f"{name} is given" for name in facts[0].denied_by if name in setting.given)
        reason = setting.reasons.get(facts[0]) or next(denials, "")
        return Obstacle(f"it applies only if {facts[0].words}" + (reason and f", but {reason}"), len(facts))
    settled = tuple(
        margin
        for margin in conditions(case)
        if not (margin.on_target or varies(margin.left) or varies(margin.right))
        and all(symbol.name in setting.constants for symbol in symbols_in(margin.left, margin.right))
    )
    bound_case = bound_case_of(case, setting)
    unmet = Requirements(bound_case, settled).unmet_at()
    return unmet and Obstacle(comparison(bound_case, 1, unmet[0]), 1)


def _lack(case: Case, setting: Setting, targets: Iterable[str]) -> Obstacle | None:
    asked = [*targets, *(["radius"] if "radius" in case.names else [])]
    names = setting.missing(case) + [name for name in asked if name not in setting.constants]
    names += ["step"] if setting.step is None and uses_step(case) else []
    if not names:
        return None
    missing = tuple("confidence" if name == "delta" else name for name in names)
    # The first constant that the problem cannot give is reason enough, and many claims then share it.
    because = (f"{name}: {setting.reasons[name]}" for name in names if name in setting.reasons)
    return Obstacle(f"it needs {next(because, listed(missing))}", 0, missing)


def sort_out(
    form: Form, setting: Setting, targets: Callable[[Case], Iterable[str]]
) -> list[BoundCase] | Obstacle:
    """The cases that apply, or else the obstacle of the one that came closest."""
    obstacles = [_failure(case, setting) or _lack(case, setting, targets(case)) for case in form.cases]
    bound_cases = [
        bound_case_of(case, setting) for case, out in zip(form.cases, obstacles, strict=True) if not out
    ]
    return bound_cases or min(filter(None, obstacles), key=lambda each: each.distance)


class MissingInput(InputError):
    """No claim can be computed, for want of values that nobody gave."""


def missing_input(obstacles: dict[str, Obstacle], setting: Setting) -> MissingInput:
    """The error for when values that nobody gave leave no claim. It asks for as few as it can."""
    claim, obstacle = min(obstacles.items(), key=lambda item: item[1].distance)
    meanings = {"step": "a number, a formula in k, or auto", "confidence": "such as 0.95"}
    meanings |= {name: parameter.meaning for name, parameter in setting.algorithm.parameters.items()}
    wanted = listed([f"{name}=... ({meanings[name]})" for name in obstacle.missing])
    start = f"no claim can be computed; the nearest is {claim}"
    start = start if len(obstacles) > 1 else f"{claim} cannot be computed"
    return MissingInput(f"{start}: {obstacle.reason}; give {wanted}")
