"""The keys of a study's [problem], which also work as NAME=VALUE, and the problem that they describe."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, NewType

from sgdbounds.api import arguments
from sgdbounds.api.arguments import storable
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.values import number

if TYPE_CHECKING:
    from sgdbounds_verify.problem import Problem

Word = NewType("Word", str)
"""One of a few words, in any letter case."""

Keys = dict[str, Any]
"""The type of each key. That of a number or a formula is `Any`, since whoever knows its meaning checks it."""

FORMULA: Keys = {"objective": str, "dimension": Any, "values": dict[str, Any], "noise": Any}
READING: Keys = {"data": str, "response": str, "features": list[str], "header": bool, "missing": Word}
MODEL: Keys = {"loss": Word, "batch": Any, "standardize": bool, "intercept": bool}
LOSS: Keys = {"ridge": Any, "threshold": Any, "quantile": Any}
SHARED: Keys = {
    "set": Any,
    "mirror": Word,
    "start": Any,
    "bias_direction": Any,
    "convex": bool,
    "optimum": Any,
}
KEYS = FORMULA | READING | MODEL | LOSS | SHARED


def among(values: Mapping[str, Any]) -> dict[str, Any]:
    """The problem's keys among typed values, as a study file would hold them."""
    return {name: _read(name, value) for name, value in values.items() if name in KEYS}


def _read(name: str, value: Any) -> Any:
    if value is None or name in ("objective", "data", "response"):
        return value and str(value)
    if name == "features" and not (isinstance(value, str) and value.startswith("[")):
        listed = value.split(",") if isinstance(value, str) else arguments.as_items(value)
        return [str(each).strip() for each in listed]
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if not (isinstance(value, str) and value.startswith(("[", "{"))):
        return value
    try:
        return tomllib.loads(f"value = {value}", parse_float=Decimal)["value"]
    except (ValueError, ArithmeticError, RecursionError):
        example = """[1, 2] or '{kind="ball", radius=1}'"""
        raise InputError(
            f"{name} is {quote(value)}; write it as in a study file, such as {example}"
        ) from None


def _given(value: Any) -> Any:
    """A set or a noise that was made in Python stays as it is."""
    return value if hasattr(value, "source") else storable(value)


def build(section: Mapping[str, Any], folder: Path) -> "tuple[Problem, tuple[str, ...]]":
    """The problem, and what was left out of its data."""
    from sgdbounds_verify.problem import Problem

    needed = ("data", "response", "loss") if "data" in section else ("objective", "dimension")
    for key in (key for key in needed if key not in section):
        raise InputError(
            f"problem: {key} is missing; give objective and dimension, or data, response and loss"
        )
    for key in sorted(section.keys() & (FORMULA if "data" in section else READING | MODEL | LOSS)):
        raise InputError(f"problem: {key} does not go with {needed[0]}; remove one of them")
    options = {name: _given(value) for name, value in section.items() if name not in READING}
    options |= {
        name: int(number(name, section[name], "count")) for name in section.keys() & {"dimension", "batch"}
    }
    options |= {name: float(number(name, section[name])) for name in section.keys() & LOSS}
    if "data" not in section:
        return Problem.from_formula(**options), ()

    from sgdbounds_verify.files.data import read_data
    from sgdbounds_verify.problems.objectives.losses import find_loss

    if (missing := section.get("missing", "refuse")) not in ("refuse", "drop"):
        raise InputError(f"problem.missing is {quote(missing)}, but must be 'refuse' or 'drop'")
    data = read_data(
        folder / section["data"],
        section["response"],
        section.get("features"),
        labels=find_loss(section["loss"]).labels,
        header=section.get("header"),
        drop_missing=missing == "drop",
    )
    return Problem.from_data(data.X, data.y, names=data.features, **options), tuple(data.notes)


def changed(problem: "Problem | None", changes: Mapping[str, Any]) -> "Problem":
    """A problem that was built in Python, with other values for keys that leave its formula or rows alone."""
    from sgdbounds_verify.problems.noise import MiniBatch
    from sgdbounds_verify.problems.objectives.data import DataObjective

    if problem is None:
        raise InputError(f"{next(iter(changes))} is part of a problem, and this study has none")
    objective, centre = problem.objective, problem.set.centre_point(problem.dimension)
    options = {name: getattr(problem, name) for name in ("set", "noise", "bias", "bias_direction", "convex")}
    options |= {"mirror": problem.mirror.name, "optimum": problem.given_optimum}
    options["start"] = None if (problem.start == centre).all() else problem.start
    for name, value in changes.items():
        if name == "batch":
            options["noise"] = MiniBatch(int(number(name, value, "count")))
        elif name == "ridge" and isinstance(objective, DataObjective):
            objective = replace(objective, ridge=float(number(name, value or 0, "nonnegative")))
        elif name in options:
            options[name] = _given(value)
        else:
            raise InputError(f"this problem is already built; give {name} to the call that builds it")
    return problem.around(objective, **options)
