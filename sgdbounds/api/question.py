"""A study and the user's overrides, resolved into what the bounds and the simulator need."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from numbers import Number
from os import PathLike
from pathlib import Path
from platform import python_version
from typing import TYPE_CHECKING, Any

import sympy

from sgdbounds import __version__
from sgdbounds.api import advice, arguments, methods, own_claims, problem_keys
from sgdbounds.api.study import Study, is_data_file, read_study
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.facts import L1_NORM
from sgdbounds_bounds.claims.paper import Paper
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.values import canonical, number
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.inputs import Typed, read_values, typed_setting
from sgdbounds_bounds.schedules import parse_bias
from sgdbounds_verify.judging.quantities import words_in
from sgdbounds_verify.judging.user_claims import read_claims, with_constants

if TYPE_CHECKING:
    from sgdbounds_verify.engine.run import Run
    from sgdbounds_verify.problem import Problem

    Source = Study | Problem | str | PathLike[str]

DEFAULT_TRIALS = 200
_DRAWS = ("trials", "seed")
_LIBRARIES = ("sympy", "python-flint", "numpy", "llvmlite", "scipy")


@dataclass(frozen=True)
class Question:
    """A study with the user's overrides in place: what one command is asked. `problem` has any typed bias."""

    study: Study
    overrides: Mapping[str, Any]
    setting: Setting
    problem: "Problem | None"
    trials: int
    seed: int
    own: tuple[Claim, ...]  # the study's claims, with the overrides in place
    prefix: str | None = None  # only the claims under it are asked about

    @property
    def algorithm(self) -> Algorithm:
        return self.setting.algorithm

    @property
    def claims(self) -> list[Claim]:
        every = [*self.algorithm.guarantees, *self.own]
        return catalog.select(self.prefix, every) if self.prefix else every

    @property
    def notes(self) -> list[str]:
        """What was left out of the data, and which of the user's statements the problem shows to be false."""
        if self.problem is None:
            return []
        given = self.setting.given
        typed = {name: given[name] for name in {**self.study.values, **self.overrides} if name in given}
        found = [*self.study.notes, *self.problem.notes, *self.problem.contradictions(typed)]
        return [*advice.start_note(self, self.problem), *found]

    @property
    def uncovered(self) -> str:
        """What to say when there is no claim to ask."""
        cure = "State one in the study's [[claims]], or find a count by simulation with plan --observe."
        return f"No claim covers {self.algorithm.describe()}. {cure}"

    def require_problem(self) -> "Problem":
        if self.problem is None:
            raise InputError("constants alone cannot be simulated; give a study with a [problem]")
        return self.problem

    def run(self, step: sympy.Expr) -> "Run":
        from sgdbounds_verify.engine.run import Run

        steps = self.setting.value("N")
        if steps is None:
            raise InputError("N is missing; give the number of steps to simulate, such as N=10000")
        return Run(self.algorithm.method, step, int(steps), self.trials, self.seed)

    def title(self, typed: str | None, default: str) -> str:
        return arguments.text("title", typed or self.study.title or default)

    def provenance(self, command: str, *words: str) -> dict[str, Any]:
        """The fields of a stored result that say what was asked, and how to reproduce it."""
        from sgdbounds_verify.judging.statements import context

        study = self.study
        source = {"format": 1, "algorithm": study.algorithm, **study.source}
        if self.problem is not None:
            source["fingerprint" if "problem" in source else "problem"] = self.problem.source()
        if self.overrides:
            source["overrides"] = arguments.storable(self.overrides)
        described = {} if self.problem is None else self.problem.describe()
        if self.algorithm.method.euclidean:
            described.pop("Mirror map", None)
        if self.algorithm.method.shuffled and self.problem is not None:
            described["Noise"] = f"mini-batches of {self.problem.noise.source()['size']}, in shuffled epochs"
        return {
            "algorithm": study.algorithm,
            "claim": self.prefix,
            "study": source,
            "problem": described,
            "optimum": advice.optimum_record(self.problem),
            **context(self.algorithm, self.claims),
            "versions": versions(),
            "command": command_line(command, study, words, self.overrides),
        }


def command_line(
    command: str, study: Study | None, words: Sequence[str], values: Mapping[str, Any]
) -> str | None:
    """The command that repeats a call. One that was given Python objects has none."""
    if not all(isinstance(value, str | Number | sympy.Expr | None) for value in values.values()):
        return None
    if study is not None and study.problem is not None and "problem" not in study.source:
        return None
    files = [study.path.name] if study and study.path else []
    typed = (f"{name}={'none' if value is None else value}" for name, value in values.items())
    return shlex.join(["sgdbounds", command, *files, *words, *typed])


def versions() -> dict[str, str]:
    return {"sgdbounds": __version__, "python": python_version()} | {
        name: version(name) for name in _LIBRARIES
    }


def as_study(source: "Source | None", prefix: str | None, values: Mapping[str, Any]) -> Study:
    """The study that a file, a problem or nothing but typed values stands for, with the typed problem keys."""
    paper, changes = catalog.paper_of(prefix or ""), problem_keys.among(values)
    algorithm = None if values.get("algorithm") is None else arguments.text("algorithm", values["algorithm"])
    wanted = algorithm or (paper.algorithm if paper else None)
    if isinstance(source, Study) and source.path is not None and (changes or algorithm):
        source = source.path
    if isinstance(source, str | PathLike):
        path = Path(source)
        study = read_study(path, changes, wanted if is_data_file(path, changes) else algorithm)
    elif source is None and changes:
        study = read_study(None, changes, wanted)
    elif source is None:
        study = Study(wanted or catalog.algorithm_using([canonical(name) for name in values]))
    elif isinstance(source, Study) or hasattr(source, "setting"):
        study = source if isinstance(source, Study) else Study(wanted or catalog.SGD, source)
        if changes and study.problem is None:
            raise InputError(f"{next(iter(changes))} is part of a problem, and this study has none")
        problem = problem_keys.changed(study.problem, changes) if changes and study.problem else study.problem
        study = replace(study, algorithm=algorithm or study.algorithm, problem=problem)
    else:
        raise InputError(f"{quote(type(source).__name__)} is no study; give a path, a Study or a Problem")
    if paper is not None and not _covers(asked := methods.algorithm_of(study, values), paper, prefix or ""):
        # A claim brings its own iterate, unless the user has chosen one.
        own = {"iterate": paper.measures[0].at} if paper.measures[0].quantity == "gap" else {}
        study = replace(study, values={**own, **study.values})
        if not _covers(methods.algorithm_of(study, values), paper, prefix or ""):
            raise InputError(f"the study is of {asked.describe()}, and {prefix} is not")
    return replace(study, prefix=prefix)


def _covers(asked: Algorithm, paper: Paper, prefix: str) -> bool:
    return paper in asked.papers or any(catalog.is_under(prefix, each) for each in asked.guarantees)


def ask(study: Study, overrides: Mapping[str, Any], as_printed: bool = False) -> Question:
    """An override of None removes the study's value. `as_study` has applied those of the problem."""
    overrides = {canonical(name): value for name, value in overrides.items()}
    values = {**study.values, **{n: value for n, value in overrides.items() if n not in problem_keys.KEYS}}
    if "delta" in overrides and "confidence" not in overrides:
        values.pop("confidence", None)
    for typed, other in (("N", "epochs"), ("epochs", "N")):
        if overrides.get(typed) is not None and other not in overrides:
            values.pop(other, None)
    if (epochs := values.get("epochs")) is not None and values.get("N") is not None:
        raise InputError("N and epochs say the same thing; give one of them")
    problem, algorithm = study.problem, methods.algorithm_of(study, overrides)
    for name in methods.own_values(algorithm.method, overrides):
        values[name] = study.values.get(name)
    tables = own_claims.tables(study, overrides)
    own = read_claims(algorithm, tables)
    asked = [each for each in own if study.prefix is None or catalog.is_under(study.prefix, each)]
    algorithm = with_constants(algorithm, own, values.get("step"))
    aside = {*methods.KEYS, *(name for table in tables for name in table["values"] if name in overrides)}
    values = {name: value for name, value in values.items() if name not in aside}
    in_constants = words_in(values.get("step")) & algorithm.parameters.keys() - {"N"}
    step = values.pop("step") if in_constants else None
    trials, seed = (values.pop(name, None) for name in _DRAWS)
    trials = DEFAULT_TRIALS if trials is None else int(number("trials", trials, "count"))
    known = (*algorithm.typed_names, *algorithm.method.values, *methods.KEYS, *problem_keys.KEYS, *_DRAWS)
    for name in sorted({name for name in values if values[name] is not None} - {"bias", *known}):
        raise InputError(f"no claim of {algorithm.name} uses {quote(name)}; {suggest(name, known)}")
    if problem is None:
        setting = typed_setting(algorithm, values, as_printed)
    else:
        if (bias := values.pop("bias", None)) is not None:
            problem = replace(problem, bias=parse_bias(bias))
        setting = _setting_of(problem, algorithm, read_values(algorithm, values, as_printed))
    setting = own_claims.aimed(own_claims.with_step(setting, step, asked), asked, study.prefix)
    calls = 1 if problem is None else methods.oracle_calls(setting, problem)
    if epochs is not None:
        setting = setting.having({"N": methods.steps_in(epochs, problem, calls)})
    shown = {
        name: "none" if value is None else value
        for name, value in overrides.items()
        if value is not None or name in study.values or name in problem_keys.KEYS
    }
    return Question(study, shown, setting, problem, trials, 0 if seed is None else read_seed(seed), own)


def read_seed(value: Any) -> int:
    seed = number("seed", value, "nonnegative")
    if not seed.is_Integer:
        raise InputError(f"seed is {quote(value)}, but must be a whole number, 0 or more")
    return int(seed)


def _setting_of(problem: "Problem", algorithm: Algorithm, typed: Typed) -> Setting:
    constants = dict(typed.constants)
    dimension = constants.pop("n", None)
    setting = problem.setting(algorithm, constants)
    if dimension is not None and dimension.value not in (problem.dimension, setting.value("n")):
        raise InputError(f"n is {dimension.value}, but the problem has {problem.dimension}; leave n out")
    norm = "l1" if L1_NORM in setting.facts else "l2"
    if typed.norm not in (None, norm):
        raise InputError(f"norm is {typed.norm}, but the problem's mirror map has {norm}; leave norm out")
    return replace(setting, step=typed.step)
