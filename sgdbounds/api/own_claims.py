"""The values, measure and step that a study's own claims add to a `Question`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from sgdbounds.api.study import Study
from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.formulas.values import canonical
from sgdbounds_bounds.planning.remarks import to_decimal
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


def aimed(setting: Setting, asked: Sequence[Claim], prefix: str | None) -> Setting:
    """The target is the first measure of the claims asked about, unless the catalogue's compete with them."""
    algorithm, measures = setting.algorithm, [claim.measure for claim in asked if claim.measure is not None]
    cases = (case for claim in algorithm.guarantees if prefix is None for case in claim.form().cases)
    if not measures or any(not (setting.failed_facts(case) or setting.missing(case)) for case in cases):
        return setting
    return replace(setting, algorithm=replace(algorithm, measure=measures[0]))


def with_step(setting: Setting, typed: object, asked: Sequence[Claim]) -> Setting:
    """The setting with a step that is `typed` in its constants, or else with the one that the claims assume."""
    assumed, step = {claim.form().cases[0].step for claim in asked} - {None}, None
    if typed is not None:
        step = parse_step(typed, {name: each.value for name, each in setting.constants.items()})
    elif setting.step is None and len(assumed) == 1:
        step = setting.put_in(assumed.pop())
    if step is None or step.has(sympy.zoo):
        return setting
    factor, shape = (
        step.as_coeff_Mul()
    )  # A long fraction is hard to read, and a shorter step is the safe one.
    return replace(setting, step=rational(to_decimal(factor, up=False)) * shape if factor.q > 10**4 else step)
