"""The keys of a study's [problem], which also work as NAME=VALUE, and the problem that they describe."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sgdbounds.api import arguments
from sgdbounds.api.arguments import storable
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.values import number

if TYPE_CHECKING:
    from sgdbounds.api.study_file import ProblemSection
    from sgdbounds_verify.problem import Problem

# The keys that must be given come first.
FORMULA = ("objective", "dimension", "values", "noise")
DATA = ("data", "response", "loss", "features", "header", "missing", "batch", "standardize", "intercept")
LOSS = ("ridge", "threshold", "quantile")
SHARED = ("set", "mirror", "start", "bias_direction", "convex", "optimum")
KEYS = (*FORMULA, *DATA, *LOSS, *SHARED)


def among(values: Mapping[str, Any]) -> dict[str, Any]:
    """The problem's keys among typed values, as a study file would hold them."""
    return {name: _read(name, value) for name, value in values.items() if name in KEYS}


def _read(name: str, value: Any) -> Any:
    if value is None or name in ("objective", "data", "response"):
        return value and str(value)
    if name == "features" and not (isinstance(value, str) and value.startswith("[")):
        listed = value.split(",") if isinstance(value, str) else arguments.listed(value)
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


def build(section: "ProblemSection", folder: Path) -> "tuple[Problem, tuple[str, ...]]":
    """The problem, and what was left out of its data."""
    from sgdbounds_verify.problem import Problem

    options = {name: _given(getattr(section, name)) for name in (*SHARED, "bias")}
    if section.data is None:
        dimension = int(number("dimension", section.dimension, "count"))
        options |= {"values": storable(section.values), "noise": _given(section.noise)}
        return Problem.from_formula(section.objective or "", dimension=dimension, **options), ()

    from sgdbounds_verify.files.data import read_data
    from sgdbounds_verify.problems.objectives.losses import find_loss

    loss = find_loss(section.loss or "")
    batch = int(number("batch", 1 if section.batch is None else section.batch, "count"))
    options |= {
        name: float(number(name, value)) for name in LOSS if (value := getattr(section, name)) is not None
    }
    data = read_data(
        folder / section.data,
        section.response or "",
        section.features,
        labels=loss.labels,
        header=section.header,
        drop_missing=section.missing == "drop",
    )
    options |= {"standardize": bool(section.standardize), "intercept": bool(section.intercept)}
    problem = Problem.from_data(data.X, data.y, loss=loss.name, batch=batch, names=data.features, **options)
    return problem, tuple(data.notes)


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
