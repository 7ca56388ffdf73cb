"""`compare`: a user's training logs, judged against the bounds."""

from dataclasses import fields, replace
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from sgdbounds.api import arguments, methods, provenance
from sgdbounds.api.question import ask, put_to
from sgdbounds.api.results import Results
from sgdbounds_bounds.planning import step_text
from sgdbounds_verify.files.log_options import LogOptions
from sgdbounds_verify.files.logs import as_list, read_logs
from sgdbounds_verify.workflows.compare import compare_logs

if TYPE_CHECKING:
    from sgdbounds.api.study import Source


def compare(
    study: "Source | None", logs: Any, *, claim: str | None = None, title: str | None = None, **values: Any
) -> Results:
    """Judge every claim, or those under the id or prefix `claim`, against logs: files or data frames.

    `values` override the study's keys, those of [logs] too. With no study, they give the constants.
    """
    typed = {each.name: values.pop(each.name) for each in fields(LogOptions) if each.name in values}
    claim = arguments.prefix(claim)
    question, sources = ask(study, values, claim), as_list(logs)
    read, options = question.study, LogOptions.read({**question.study.logs, **typed})
    sizes = question.problem and methods.rows_and_batch(question.problem)
    found = read_logs(sources, options, -(-sizes[0] // sizes[1]) if sizes else None)
    if options.iterate and question.algorithm.gap.at_iterate(options.iterate) != question.algorithm.gap:
        # The claims about the logged iterate join those of the study, which get no verdict.
        logged = put_to(read, {**values, "iterate": options.iterate}).setting
        every = (*question.algorithm.guarantees, *question.own)
        others = tuple(each for each in every if each not in logged.algorithm.guarantees)
        question = replace(question, setting=logged, own=others)
    paths = [fspath(source) for source in sources if isinstance(source, str | PathLike)]
    command = provenance.command("compare", read, {**typed, **question.overrides}, *paths, claim=claim)
    step = {} if question.setting.step is None else {"Step": step_text(question.setting.step)}
    return provenance.results(
        replace(question, study=replace(read, source={**read.source, "logs": options.given()})),
        compare_logs(found, options, question.claims, question.setting, question.problem),
        {**step, "Logs": found.describe()},
        kind="compare",
        title=arguments.text("title", title or read.title or "Training logs against the bounds"),
        command=command if read.path and len(paths) == len(sources) else None,
    )
