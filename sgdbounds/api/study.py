"""A study: an algorithm, a problem or its constants, a run and a target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sgdbounds.api import arguments, methods, problem_keys
from sgdbounds.api.arguments import storable
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.named_methods import method_named
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.values import canonical
from sgdbounds_bounds.papers.catalog import SGD

if TYPE_CHECKING:
    from sgdbounds.api.study_file import MethodSection
    from sgdbounds_verify.problem import Problem

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data", ".tab")


@dataclass(frozen=True)
class Study:
    """What a study file says. `values` holds the constants, the method, the run and the target, by name."""

    algorithm: str = SGD
    problem: "Problem | None" = None
    values: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    claims: Sequence[Claim | Mapping[str, Any]] = ()  # a mapping has the keys of [[claims]]
    logs: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    path: Path | None = None
    source: Mapping[str, Any] = field(default_factory=dict, repr=False)
    prefix: str | None = field(default=None, repr=False)  # of the claims that a call is about


def load_study(path: str | PathLike[str]) -> Study:
    """Read a study file, with its data. Paths in it are relative to the file."""
    return read_study(arguments.path("the study", path), {}, None)


def is_data_file(path: Path, changes: Mapping[str, Any]) -> bool:
    return path.suffix.lower() in _DATA_SUFFIXES or (path.suffix.lower() != ".toml" and "response" in changes)


def read_study(path: Path | None, changes: Mapping[str, Any], algorithm: str | None) -> Study:
    """The study in a study file, a data file or no file, with these keys of its [problem] and its algorithm."""
    from sgdbounds.api.study_file import parse_study
    from sgdbounds_verify.files.log_options import LogOptions
    from sgdbounds_verify.files.text import read_text
    from sgdbounds_verify.judging.user_claims import read_claims

    text, folder = "", Path()
    if path is not None and is_data_file(path, changes):
        changes = {"data": str(path), **changes}
    elif path is not None:
        text, folder = read_text(path, "study"), path.parent
        changes = {
            **changes,
            **({"data": str(Path(changes["data"]).resolve())} if changes.get("data") else {}),
        }
    try:
        file = parse_study(text, changes, algorithm)
        run, target = (
            {} if section is None else section.model_dump(exclude_none=True)
            for section in (file.run, file.target)
        )
        logs = LogOptions.read(file.logs).given()
        constants = {canonical(name): value for name, value in file.constants.items()}
        if twice := sorted(constants.keys() & (run | target).keys()):
            raise InputError(f"{twice[0]} is given in two sections; keep one")
        source = storable(file.model_dump(exclude_none=True, exclude_defaults=True))
        problem, notes = (None, ()) if file.problem is None else problem_keys.build(file.problem, folder)
        values = constants | run | target | ({} if file.method is None else {"method": _method(file.method)})
        title = file.title or (path.stem if path else "")
        study = Study(file.algorithm, problem, values, title, (), logs, notes, path, source)
        tables = [storable(each.model_dump()) for each in file.claims]
        return replace(study, claims=read_claims(methods.algorithm_of(study, {}), tables))
    except InputError as error:
        raise InputError(f"{path}: {error}" if text else str(error)) from None


def _method(section: "MethodSection") -> Method:
    """With an update, the name only titles it."""
    state, values = storable(section.state), storable(section.values)
    if section.update is None:
        return methods.with_values(method_named(section.name or ""), values)
    return Method(section.update.strip(), state, values, title=section.name or Method.title)
