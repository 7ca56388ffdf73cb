"""A study: an algorithm, a problem or its constants, a run and a target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sgdbounds.api import arguments, methods, problem_keys
from sgdbounds.api.arguments import storable
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.values import canonical
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.judging.user_claims import read_claims

if TYPE_CHECKING:
    from sgdbounds_verify.problem import Problem

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data", ".tab")


@dataclass(frozen=True)
class Study:
    """What a study file says. `values` holds the constants, the method, the run and the target, by name."""

    algorithm: str = catalog.SGD
    problem: "Problem | None" = None
    values: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    claims: Sequence[Claim | Mapping[str, Any]] = ()  # a mapping has the keys of [[claims]]
    logs: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    path: Path | None = None
    source: Mapping[str, Any] = field(default_factory=dict, repr=False)
    prefix: str | None = field(default=None, repr=False)  # of the claims that a call is about


if TYPE_CHECKING:
    Source = Study | Problem | str | PathLike[str]


def load_study(path: str | PathLike[str]) -> Study:
    """Read a study file, with its data. Paths in it are relative to the file."""
    return _read(arguments.path("the study", path), {}, None)


def as_study(source: "Source | None", prefix: str | None, values: Mapping[str, Any]) -> Study:
    """The study that a file, a problem or nothing but typed values stands for, with the typed problem keys."""
    if source is None and prefix is not None:
        catalog.algorithm_of(prefix)  # refuses an unknown one
    paper, changes = catalog.paper_of(prefix or ""), problem_keys.among(values)
    algorithm = None if values.get("algorithm") is None else arguments.text("algorithm", values["algorithm"])
    wanted = algorithm or (paper.algorithm if paper else None)
    if isinstance(source, Study) and source.path is not None and (changes or algorithm):
        source = source.path
    if isinstance(source, str | PathLike):
        study = _read(Path(source), changes, wanted if _is_data(Path(source), changes) else algorithm)
    elif source is None:
        names = [canonical(name) for name in values]
        study = _read(None, changes, wanted) if changes else Study(wanted or catalog.algorithm_using(names))
    elif isinstance(source, Study) or hasattr(source, "setting"):
        study = source if isinstance(source, Study) else Study(wanted or catalog.SGD, source)
        problem = problem_keys.changed(study.problem, changes) if changes else study.problem
        study = replace(study, algorithm=algorithm or study.algorithm, problem=problem)
    else:
        raise InputError(f"{quote(type(source).__name__)} is no study; give a path, a Study or a Problem")
    return replace(_suited(study, prefix, values) if prefix else study, prefix=prefix)


def _suited(study: Study, prefix: str, values: Mapping[str, Any]) -> Study:
    """A claim of the catalogue brings its own iterate, unless the user has chosen one."""
    if (paper := catalog.paper_of(prefix)) is None:
        return study
    iterate = {"iterate": paper.measures[0].at} if paper.measures[0].quantity == "gap" else {}
    for tried in (study, replace(study, values={**iterate, **study.values})):
        asked = methods.algorithm_of(tried, values)
        if paper in asked.papers or any(catalog.is_under(prefix, each) for each in asked.guarantees):
            return tried
    raise InputError(f"the study is of {methods.algorithm_of(study, values).describe()}, and {prefix} is not")


def _is_data(path: Path, changes: Mapping[str, Any]) -> bool:
    return path.suffix.lower() in _DATA_SUFFIXES or (path.suffix.lower() != ".toml" and "response" in changes)


def _read(path: Path | None, changes: Mapping[str, Any], algorithm: str | None) -> Study:
    """The study in a study file, a data file or no file, with these keys of its [problem] and its algorithm."""
    from sgdbounds.api.study_file import parse_study, word
    from sgdbounds_verify.files.log_options import LogOptions
    from sgdbounds_verify.files.text import read_text

    text, folder = "", Path()
    if path is not None and _is_data(path, changes):
        changes = {"data": str(path), **changes}
    elif path is not None:
        text, folder = read_text(path, "study"), path.parent
        if changes.get("data"):  # A typed path starts from here, and not from the study's folder.
            changes = {**changes, "data": str(Path(changes["data"]).resolve())}
    try:
        file = parse_study(text, changes) | ({"algorithm": word(algorithm)} if algorithm else {})
        if "problem" not in file and not file.get("constants"):
            raise InputError("it needs [problem], [constants] or both")
        source, values, logs = storable(file), _values(file), LogOptions.read(file.get("logs", {})).given()
        problem, notes = problem_keys.build(file["problem"], folder) if "problem" in file else (None, ())
        title = file.get("title") or (path.stem if path else "")
        study = Study(
            file.get("algorithm", catalog.SGD), problem, values, title, (), logs, notes, path, source
        )
        return replace(study, claims=read_claims(methods.algorithm_of(study, {}), source.get("claims", ())))
    except InputError as error:
        raise InputError(f"{path}: {error}" if text else str(error)) from None


def _values(file: Mapping[str, Any]) -> dict[str, Any]:
    """A file's constants, run, target and method, by name."""
    constants = {canonical(name): value for name, value in file.get("constants", {}).items()}
    others = file.get("run", {}) | file.get("target", {})
    if twice := sorted(constants.keys() & others.keys()):
        raise InputError(f"{twice[0]} is given in two sections; keep one")
    return {
        **constants,
        **others,
        **({"method": methods.read(storable(file["method"]))} if "method" in file else {}),
    }
