"""A study and the user's overrides, resolved into what the bounds and the simulator need."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import sympy

from sgdbounds.api import methods, own_claims, problem_keys
from sgdbounds.api.study import Study, as_study
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.facts import L1_NORM
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_bounds.formulas.values import canonical, number
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.inputs import Typed, read_values, typed_setting
from sgdbounds_bounds.schedules import parse_bias
from sgdbounds_verify.judging.user_claims import read_claims, with_constants

if TYPE_CHECKING:
    from sgdbounds.api.study import Source
    from sgdbounds_verify.engine.run import Run
    from sgdbounds_verify.judging.runs import Runner
    from sgdbounds_verify.problem import Problem

DEFAULT_TRIALS = 200
_RUN_KEYS = (*methods.KEYS, "trials", "seed")
_REPLACES = {"delta": "confidence", "N": "epochs", "epochs": "N"}


@dataclass(frozen=True)
class Question:
    """A study with the user's overrides in place: what one command is asked. `problem` has any typed bias."""

    study: Study
    overrides: Mapping[str, Any]
    setting: Setting
    problem: "Problem | None"
    trials: int | None
    seed: int
    own: tuple[Claim, ...]  # the study's claims, with the overrides in place
    as_printed: bool

    @property
    def algorithm(self) -> Algorithm:
        return self.setting.algorithm

    @property
    def claims(self) -> list[Claim]:
        """Those that are asked about."""
        every = [*self.algorithm.guarantees, *self.own]
        return catalog.select(self.study.prefix, every) if self.study.prefix else every

    @property
    def uncovered(self) -> str:
        """What to say when there is no claim to ask."""
        return f"No claim covers {self.algorithm.describe()}. State one in the study's [[claims]]."

    def claim(self, id: str) -> Claim:
        """The study's own claim with this id, or else the catalogue's."""
        return next((each for each in self.own if each.id == id), None) or catalog.find(id)

    def runner(self, *execution: Any) -> "Runner":
        """The problem, ready to be run. `execution` holds the fields of `Execution`."""
        from sgdbounds_verify.engine.run import Execution
        from sgdbounds_verify.judging.runs import Runner

        if self.problem is None:
            raise InputError("constants alone cannot be simulated; give a study, a data file or a Problem")
        return Runner(self.problem, self.setting, Execution(*execution))

    def run(self, step: sympy.Expr | None) -> "Run":
        from sgdbounds_verify.engine.run import Run

        if step is None:
            raise InputError("step is missing; give one, such as step=0.5/sqrt(k) or step=auto")
        if (steps := self.setting.value("N")) is None:
            raise InputError("N is missing; give the number of steps to simulate, such as N=10000")
        return Run(self.algorithm.method, step, int(steps), self.trials or DEFAULT_TRIALS, self.seed)


def ask(
    source: "Source | None", values: Mapping[str, Any], prefix: str | None = None, as_printed: bool = False
) -> Question:
    """The question about the claims under `prefix`. A value of None removes the study's."""
    return put_to(as_study(source, prefix, values), values, as_printed)


def put_to(study: Study, typed: Mapping[str, Any], as_printed: bool = False) -> Question:
    """The same, for a study that already has the typed algorithm and keys of the problem."""
    overrides = {canonical(name): value for name, value in typed.items()}
    algorithm, tables = methods.algorithm_of(study, overrides), own_claims.tables(study, overrides)
    own = read_claims(algorithm, tables)
    used = {*problem_keys.KEYS, *methods.own_values(algorithm.method, overrides)}
    used |= {name for table in tables for name in table["values"]}
    values = _merged(study.values, {name: overrides[name] for name in overrides if name not in used})
    algorithm = with_constants(algorithm, own, values.get("step"))
    known = (*algorithm.typed_names, *algorithm.method.values, *_RUN_KEYS, *problem_keys.KEYS)
    for name in sorted(values.keys() - {"bias", *known}):
        raise InputError(f"no claim of {algorithm.name} uses {quote(name)}; {suggest(name, known)}")

    run = {name: values.pop(name) for name in _RUN_KEYS if name in values}
    names_constants = words_in(values.get("step")) & algorithm.parameters.keys() - {"N"}
    step, problem = values.pop("step") if names_constants else None, study.problem
    if problem is None:
        setting = typed_setting(algorithm, values, as_printed)
    else:
        problem = replace(problem, bias=parse_bias(values.pop("bias"))) if "bias" in values else problem
        setting = _setting_of(problem, algorithm, read_values(algorithm, values, as_printed))
    asked = [each for each in own if study.prefix is None or catalog.is_under(study.prefix, each)]
    setting = own_claims.aimed(own_claims.with_step(setting, step, asked), asked, study.prefix)
    calls = 1 if problem is None else methods.oracle_calls(setting, problem)
    if "epochs" in run:
        setting = setting.having({"N": methods.steps_in(run["epochs"], problem, calls)})

    trials = int(number("trials", run["trials"], "count")) if "trials" in run else None
    shown = {
        name: "none" if value is None else value
        for name, value in overrides.items()
        if value is not None or name in study.values or name in problem_keys.KEYS
    }
    return Question(study, shown, setting, problem, trials, read_seed(run.get("seed", 0)), own, as_printed)


def _merged(own: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The study's values with the overrides. One replaces the study's other way of saying the same thing."""
    replaced = {_REPLACES[name]: None for name in _REPLACES if overrides.get(name) is not None}
    values = {name: value for name, value in {**own, **replaced, **overrides}.items() if value is not None}
    if {"N", "epochs"} <= values.keys():
        raise InputError("N and epochs say the same thing; give one of them")
    return values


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
