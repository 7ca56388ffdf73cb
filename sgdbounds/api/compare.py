"""Setting a user's training logs against the bounds."""

from dataclasses import fields
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from sgdbounds.api.question import as_study, ask
from sgdbounds.api.results import Results
from sgdbounds_bounds.planning import step_text
from sgdbounds_verify.files.log_options import LogOptions
from sgdbounds_verify.files.logs import as_list, read_logs
from sgdbounds_verify.judging.statements import constant_records, context
from sgdbounds_verify.problems.noise.estimators import MiniBatch
from sgdbounds_verify.problems.objectives.data import DataObjective
from sgdbounds_verify.workflows.compare import compare_logs

if TYPE_CHECKING:
    from sgdbounds.api.question import Source
    from sgdbounds_verify.problem import Problem


def compare(
    study: "Source | None",
    logs: Any,
    *,
    title: str | None = None,
    **values: Any,
) -> Results:
    """Judge every claim against logs: a file or a data frame, or a list of them.

    `values` override the study's keys, those of [logs] too. With no study, they give the constants.
    """
    typed = {each.name: values.pop(each.name) for each in fields(LogOptions) if each.name in values}
    question = ask(as_study(study, None, values), values)
    options = LogOptions.read({**question.study.logs, **typed})
    sources = as_list(logs)
    found = read_logs(sources, options, _epoch_length(question.problem))
    claims, setting = question.claims, question.setting
    if options.iterate and question.algorithm.gap.at_iterate(options.iterate) != question.algorithm.gap:
        setting = ask(question.study, {**values, "iterate": options.iterate}).setting
        claims = list(dict.fromkeys([*setting.algorithm.guarantees, *claims]))
    compared = compare_logs(found, options, claims, setting, question.problem)
    paths = [fspath(source) for source in sources if isinstance(source, str | PathLike)]
    provenance = question.provenance("compare", *paths, *(f"{name}={value}" for name, value in typed.items()))
    if len(paths) < len(sources) or question.study.path is None:
        provenance["command"] = None
    provenance |= context(question.algorithm, claims)
    provenance["study"]["logs"] = options.given()
    if question.setting.step is not None:
        provenance["problem"]["Step"] = step_text(question.setting.step)
    provenance["problem"]["Logs"] = found.describe()
    return Results(
        kind="compare",
        title=question.title(title, "Training logs against the bounds"),
        constants=constant_records(setting, compared.cases),
        findings=compared.findings,
        charts=compared.charts,
        notes=[*question.notes, *compared.notes],
        **provenance,
    )


def _epoch_length(problem: "Problem | None") -> int | None:
    """The mini-batches in one pass over the problem's data, a short last one included."""
    if problem and isinstance(problem.objective, DataObjective) and isinstance(problem.noise, MiniBatch):
        return -(-len(problem.objective.rows) // problem.noise.size)
    return None
