"""Typed constants and schedules, checked and turned into a `Setting`."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.facts import EUCLIDEAN, L1_NORM, L2_NORM, UNBIASED
from sgdbounds_bounds.claims.setting import Constant, Origin, Setting
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.values import canonical, number
from sgdbounds_bounds.schedules import parse_bias, parse_step


@dataclass(frozen=True)
class Typed:
    """What a user typed, read. Whatever was left out is None."""

    constants: dict[str, Constant]
    step: sympy.Expr | None
    bias: sympy.Expr | None
    norm: str | None


def read_values(algorithm: Algorithm, values: Mapping[str, object], as_printed: bool = False) -> Typed:
    """Check each name and value. `confidence` becomes `delta`, and None counts as not given."""
    typed = {canonical(name): value for name, value in values.items() if value is not None}
    for name in typed:
        if name not in algorithm.typed_names:
            raise InputError(
                f"no claim of {algorithm.name} uses {quote(name)}; {suggest(name, algorithm.typed_names)}"
            )
    step, bias, norm = typed.pop("step", None), typed.pop("bias", None), typed.pop("norm", None)
    if norm is not None and str(norm) not in ("l1", "l2"):
        raise InputError(f"norm is {quote(norm)}, but must be l2 or l1")
    if str(typed.get("R_sup")).lower() in ("inf", "infinity", "oo", "∞"):
        del typed["R_sup"]
    if "confidence" in typed:
        if "delta" in typed:
            raise InputError("confidence and delta say the same thing; give one of them")
        typed["delta"] = 1 - number("confidence", typed.pop("confidence"), "probability")
    exact = {name: number(name, value, algorithm.parameters[name].range) for name, value in typed.items()}
    if "r" in exact and "D" in exact and 2 * exact["r"] > exact["D"]:
        raise InputError("no set of diameter D holds a ball of radius r above D/2; check r and D")
    for paper in algorithm.papers:
        if paper.refuse_unsafe is not None and not as_printed:
            paper.refuse_unsafe(exact)
    return Typed(
        {name: Constant(value) for name, value in exact.items()},
        None if step is None else parse_step(step),
        None if bias is None else parse_bias(bias),
        None if norm is None else str(norm),
    )


def typed_setting(algorithm: Algorithm, values: Mapping[str, object], as_printed: bool = False) -> Setting:
    """A setting with no problem behind it, in which the constants assert the facts that the papers list."""
    typed = read_values(algorithm, values, as_printed)
    bias = sympy.S.Zero if typed.bias is None else typed.bias
    norm, other_norm = (L1_NORM, L2_NORM) if typed.norm == "l1" else (L2_NORM, L1_NORM)
    denied = {other_norm} if bias == 0 else {other_norm, UNBIASED}
    facts = dict.fromkeys({*algorithm.facts, norm} - denied, Origin.GIVEN)
    given = dict(typed.constants)
    value = {name: constant.value for name, constant in given.items()}
    if algorithm.method.euclidean and value.get("sigma_R", 1) > 1:
        raise InputError("Euclidean steps have sigma_R = 1; leave it out, or give algorithm=mirror-descent")
    if {"mu", "L"} <= value.keys() and value["mu"] > value["L"] and value.get("kink", 0) == 0:
        raise InputError("no smooth objective has mu above L; check mu and L")
    euclidean = algorithm.method.euclidean or (EUCLIDEAN in facts and L2_NORM in facts)
    if euclidean and "D" in given and "R_sup" in algorithm.parameters:
        given.setdefault("R_sup", Constant(given["D"].value ** 2 / 2, how="taken as D^2/2"))
    return Setting(algorithm, given, facts, step=typed.step, bias=bias, bias_origin=Origin.GIVEN)
