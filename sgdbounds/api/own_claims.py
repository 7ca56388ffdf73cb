"""What a study's own claims bring to a question: their values, their measure and their step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from sgdbounds.api.study import Study
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.formulas.values import canonical
from sgdbounds_bounds.schedules import parse_step


def tables(study: Study, overrides: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The study's claims, with any of their values that the overrides change."""
    changed = {name: value for name, value in overrides.items() if value is not None}
    typed = [each.table if isinstance(each, Claim) else each for each in study.claims]
    return [
        {
            **each,
            "values": {canonical(n): changed.get(canonical(n), x) for n, x in each.get("values", {}).items()},
        }
        for each in typed
    ]


def aimed(algorithm: Algorithm, asked: Sequence[Claim], prefix: str | None) -> Algorithm:
    """The target is the first measure of the claims asked about, unless the catalogue's compete with them."""
    measures = [claim.measure for claim in asked if claim.measure is not None]
    alone = prefix is not None or not algorithm.guarantees
    return replace(algorithm, measure=measures[0]) if measures and alone else algorithm


def with_step(setting: Setting, typed: object, asked: Sequence[Claim]) -> Setting:
    """The setting with a step that is `typed` in its constants, or else with the one that the claims assume."""
    if typed is not None:
        values = {name: each.value for name, each in setting.constants.items()}
        return replace(setting, step=parse_step(typed, values))
    assumed = {claim.form().cases[0].step for claim in asked} - {None}
    step = setting.put_in(assumed.pop()) if setting.step is None and len(assumed) == 1 else None
    return setting if step is None or step.has(sympy.zoo) else replace(setting, step=step)
