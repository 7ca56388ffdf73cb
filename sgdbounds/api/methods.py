"""The keys that say what is run: `algorithm`, `method` with its values, `sampling`, `iterate` and `epochs`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy

from sgdbounds.api import arguments
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.measure import GOLDSTEIN, LAST_GAP
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.named_methods import method_named
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.values import canonical, number
from sgdbounds_bounds.papers import catalog

if TYPE_CHECKING:
    from sgdbounds.api.study import Study
    from sgdbounds_verify.problem import Problem

KEYS = ("algorithm", "method", "sampling", "iterate", "epochs")


def read(section: Mapping[str, Any]) -> Method:
    """The method of a study's [method]. With an update, the name only titles it."""
    name, state, values = section.get("name"), section.get("state", {}), section.get("values", {})
    if "update" in section:
        return Method(section["update"].strip(), state, values, title=name or Method.title)
    if name is None or state:
        raise InputError("method: update is missing; give it, or a shipped method's name with no state")
    return with_values(method_named(name), values)


def with_values(method: Method, values: Mapping[str, Any]) -> Method:
    """The method with some of its values changed."""
    names = {canonical(name): name for name in method.values}
    for typed in values:
        if canonical(typed) not in names:
            way_out = suggest(typed, names) if names else "leave it out"
            raise InputError(f"{method.title} has no value {quote(typed)}; {way_out}")
    return replace(method, values={**method.values, **{names[canonical(n)]: v for n, v in values.items()}})


def own_values(method: Method, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The overrides that are values of the method."""
    names = {canonical(name) for name in method.values}
    return {
        name: value for name, value in overrides.items() if canonical(name) in names and value is not None
    }


def algorithm_of(study: "Study", overrides: Mapping[str, Any]) -> Algorithm:
    """The study's algorithm, with the method, sampling and iterate that it or the overrides choose."""
    values = {**study.values, **overrides}
    method = values.get("method")
    if not isinstance(method, Method):
        method = (
            catalog.algorithm(study.algorithm).method
            if method is None
            else method_named(arguments.text("method", method))
        )
    method = with_values(method, own_values(method, overrides))
    if values.get("sampling") is not None:
        method = replace(method, sampling=arguments.text("sampling", values["sampling"]).strip().lower())
    iterate = values.get("iterate")
    measure = None
    if study.algorithm == catalog.SGD:
        given = [name for name, value in values.items() if value is not None]
        convex = is_convex(study.problem) if study.problem else catalog.suggest_convexity(given)
        measure = LAST_GAP if convex else GOLDSTEIN
    algorithm = catalog.algorithm(study.algorithm, method, measure, None if iterate is None else str(iterate))
    for name in own_values(method, overrides):
        if canonical(name) in (*algorithm.typed_names, *KEYS, "trials", "seed"):
            raise InputError(f"{name} is both a value of the method and a key of the study; rename the value")
    return algorithm


def is_convex(problem: "Problem") -> bool:
    return isinstance(problem.convexity, Origin)


def oracle_calls(setting: Setting, problem: "Problem") -> int:
    """The calls of the oracle in one step. A method that is broken, or does not suit the problem, is refused."""
    method = setting.algorithm.method
    if method.is_mirror_step and not method.shuffled:
        return 1
    from sgdbounds_verify.methods.formulas import Common
    from sgdbounds_verify.methods.updates import prepared

    common = Common()
    return prepared(method, problem, common, common.constants(setting.floats)).calls


def rows_and_batch(problem: "Problem") -> tuple[int, int] | None:
    """The rows in a problem's data and in one mini-batch, if it draws any."""
    from sgdbounds_verify.problems.noise import MiniBatch
    from sgdbounds_verify.problems.objectives.data import DataObjective

    if isinstance(problem.objective, DataObjective) and isinstance(problem.noise, MiniBatch):
        return len(problem.objective.rows), problem.noise.size
    return None


def steps_in(epochs: Any, problem: "Problem | None", calls: int) -> sympy.Expr:
    """The fewest steps that draw so many times the data's rows."""
    sizes = problem and rows_and_batch(problem)
    if not (sizes and calls):
        raise InputError("epochs need a problem from data, and a method that draws its rows; give N instead")
    return sympy.ceiling(number("epochs", epochs, "positive") * sizes[0] / (sizes[1] * calls))
