"""A result's provenance: what was asked, of which problem, and the command that repeats it."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from numbers import Number
from typing import TYPE_CHECKING, Any

import sympy

from sgdbounds.api import advice, arguments
from sgdbounds.api.question import Question
from sgdbounds.api.study import Study
from sgdbounds_bounds.claims.facts import UNCONSTRAINED
from sgdbounds_bounds.claims.method import PROJECTED_STEP

if TYPE_CHECKING:
    from sgdbounds.api.results import Results
    from sgdbounds_verify.workflows.outcome import Outcome


def results(question: Question, outcome: "Outcome", lines: Mapping[str, str], **fields: Any) -> "Results":
    """The outcome as the answer to the question. `lines` are added to the problem's description."""
    from sgdbounds.api.results import Results
    from sgdbounds_verify.judging.statements import constant_records, context

    study, problem, method = question.study, question.problem, question.algorithm.method
    source, described = {"format": 1, "algorithm": study.algorithm, **study.source}, {}
    if problem is not None:
        source["fingerprint" if "problem" in source else "problem"] = problem.source()
        described = problem.describe()
        if method.euclidean:
            described.pop("Mirror map", None)
        if method.shuffled:
            described["Noise"] = f"mini-batches of {problem.noise.source()['size']}, in shuffled epochs"
    if method.name == PROJECTED_STEP.name and UNCONSTRAINED in question.setting.facts:
        method = replace(method, title="SGD")  # There is no set to project onto.
    if question.overrides:
        source["overrides"] = arguments.storable(question.overrides)
    return Results(
        algorithm=study.algorithm,
        claim=study.prefix,
        study=source,
        problem=described | dict(lines),
        optimum=advice.optimum_record(problem),
        constants=constant_records(question.setting, outcome.cases),
        findings=outcome.findings,
        charts=outcome.charts,
        notes=[*advice.notes(question), *outcome.notes],
        **context(replace(question.algorithm, method=method), question.claims),
        **fields,
    )


def command(
    name: str, study: Study | None, values: Mapping[str, Any], *words: str, **options: object
) -> str | None:
    """The command that repeats a call. One that was given Python objects has none."""
    is_typed = all(isinstance(value, str | Number | sympy.Expr | None) for value in values.values())
    if not is_typed or (study and study.problem and "problem" not in study.source):
        return None
    typed = (shlex.quote(f"{key}={'none' if value is None else value}") for key, value in values.items())
    file = study.path.name if study and study.path else None
    return " ".join([arguments.command(name, file, *words, **options), *typed])
