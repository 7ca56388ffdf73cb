"""A study: an algorithm, a problem or its constants, a run and a target."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sgdbounds.api import arguments, methods
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.named_methods import method_named
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.values import canonical, number

if TYPE_CHECKING:
    from sgdbounds.api.study_file import MethodSection, ProblemSection
    from sgdbounds_verify.problem import Problem

_MOST_NESTING = 4


@dataclass(frozen=True)
class Study:
    """What a study file says. `values` holds the constants, the method, the run and the target, by name."""

    algorithm: str
    problem: "Problem | None" = None
    values: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    claims: tuple[Claim, ...] = ()
    logs: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    path: Path | None = None
    source: Mapping[str, Any] = field(default_factory=dict, repr=False)


def load_study(path: str | PathLike[str]) -> Study:
    """Read a study file, with its data. Paths in it are relative to the file."""
    from sgdbounds.api.study_file import parse_study
    from sgdbounds_verify.files.log_options import LogOptions
    from sgdbounds_verify.files.text import read_text
    from sgdbounds_verify.judging.user_claims import read_claims

    path = arguments.path("the study", path)
    text = read_text(path, "study")
    try:
        file = parse_study(text)
        run, target = (
            {} if section is None else section.model_dump(exclude_none=True)
            for section in (file.run, file.target)
        )
        logs = LogOptions.read(file.logs).given()
        constants = {canonical(name): value for name, value in file.constants.items()}
        if twice := sorted(constants.keys() & (run | target).keys()):
            raise InputError(f"{twice[0]} is given in two sections; keep one")
        source = storable(file.model_dump(exclude_none=True, exclude_defaults=True))
        problem, notes = (None, ()) if file.problem is None else _problem(file.problem, path.parent)
        values = constants | run | target | ({} if file.method is None else {"method": _method(file.method)})
        study = Study(file.algorithm, problem, values, file.title or path.stem, (), logs, notes, path, source)
        entries = [(each.id, each.statement, each.title) for each in file.claims]
        return replace(study, claims=read_claims(methods.algorithm_of(study, {}), entries))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _method(section: "MethodSection") -> Method:
    """With an update, the name only titles it."""
    state, values = storable(section.state), storable(section.values)
    if section.update is None:
        return methods.with_values(method_named(section.name or ""), values)
    return Method(section.update.strip(), state, values, title=section.name or Method.title)


def _problem(section: "ProblemSection", folder: Path) -> "tuple[Problem, tuple[str, ...]]":
    from sgdbounds_verify.problem import Problem
    from sgdbounds_verify.problems.noise import NOISES
    from sgdbounds_verify.problems.sets import SETS

    shared = ("mirror", "start", "bias", "bias_direction", "convex", "optimum")
    options = {name: storable(getattr(section, name)) for name in shared}
    options["set"] = _part("set", section.set, SETS)
    if section.data is None:
        noise = None if section.noise is None else _part("noise", section.noise, NOISES)
        dimension = int(number("dimension", section.dimension, "count"))
        values = storable(section.values)
        objective = section.objective or ""
        return Problem.from_formula(objective, dimension=dimension, values=values, noise=noise, **options), ()

    from sgdbounds_verify.files.data import read_data
    from sgdbounds_verify.problems.objectives.losses import find_loss

    loss = find_loss(section.loss or "")
    data = read_data(
        folder / section.data,
        section.response or "",
        section.features,
        labels=loss.labels,
        header=section.header,
        drop_missing=section.missing == "drop",
    )
    problem = Problem.from_data(
        data.X,
        data.y,
        loss=loss.name,
        batch=int(number("batch", 1 if section.batch is None else section.batch, "count")),
        standardize=bool(section.standardize),
        intercept=bool(section.intercept),
        **options,
    )
    return problem, tuple(data.notes)


def _part(what: str, table: Mapping[str, Any], kinds: Mapping[str, type]) -> Any:
    """A set or a noise, from its kind and its constructor's arguments."""
    given = {key.lower(): storable(value) for key, value in table.items()}
    if "kind" not in given:
        raise InputError(f"{what} has no kind; {suggest('', kinds)}")
    kind = str(given.pop("kind")).strip().lower()
    if kind not in kinds:
        raise InputError(f"unknown {what} {quote(kind)}; {suggest(kind, kinds)}")
    parameters = signature(kinds[kind]).parameters
    for key in given:
        if key not in parameters:
            way_out = suggest(key, parameters) if parameters else "remove it"
            raise InputError(f"the {what} '{kind}' has no {quote(key)}; {way_out}")
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in given:
            raise InputError(f"the {what} '{kind}' needs {name}; add {name} = ...")
    return kinds[kind](**given)


def storable(value: Any, depth: int = 0) -> Any:
    """The value as JSON holds it. A decimal that no float prints as becomes text, and so stays exact."""
    if depth > _MOST_NESTING:
        raise InputError(f"a list or table is nested deeper than the limit of {_MOST_NESTING} levels")
    if isinstance(value, Mapping):
        return {str(key): storable(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [storable(each, depth + 1) for each in value]
    if isinstance(value, Decimal) and value.is_finite() and Decimal(repr(float(value))) == value:
        return float(value)
    return value if value is None or isinstance(value, bool | int | float | str) else str(value)
