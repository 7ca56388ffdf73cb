"""The commands `plan` and `eval`, which compute counts and bounds."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sgdbounds
from sgdbounds.commands import options, terminal
from sgdbounds_bounds import plans
from sgdbounds_bounds.errors import InputError

_QUANTITIES = {
    None: "",
    "constant": "",
    "mean": "the mean is at most ",
    "accuracy": "at this confidence, the measure is at most ",
    "probability": "the failure probability is at most ",
}


def plan(
    words: options.Words = None,
    claim: Annotated[str | None, Option(metavar="ID", help="One claim, or a prefix such as smd.")] = None,
    bound: Annotated[str | None, Option(metavar="FORMULA", help="Invert your own formula in N.")] = None,
    observe: Annotated[
        bool, Option("--observe", help="Add counts that are certified by simulation.")
    ] = False,
    seconds: Annotated[float, Option(help="The time budget of --observe.")] = 20,
    sweep: Annotated[
        str | None, Option(metavar="NAME=VALUES", help="Plan for A,B,C or FIRST:LAST:COUNT, and plot it.")
    ] = None,
    as_printed: options.AsPrinted = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the plan as a report.")] = None,
    formats: options.Formats = options.FORMATS,
    templates: options.Templates = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> int:
    """The iterations that each claim needs, best first."""
    from sgdbounds.commands.summaries import print_answer

    study, values = options.study_and_values(words)
    name, sign, points = (sweep or "").partition("=")
    if sweep is not None and not sign:
        raise InputError("--sweep needs NAME=VALUES, such as epsilon=0.1,0.01 or epsilon=0.001:0.1:5")
    writes = out or sweep or templates or formats != options.FORMATS
    destination = options.Destination(out or options.OUT, formats, templates) if writes else None
    with options.execution("Planning", workers, scheduler) as execution:
        answer = sgdbounds.plan(
            study,
            claim=claim,
            bound=bound,
            as_printed=as_printed,
            sweep={name: points} if sweep else None,
            observe=observe,
            seconds=seconds,
            **execution,
            **values,
        )
    results = answer.results
    if as_json:
        constants = [constant.model_dump(mode="json") for constant in results.constants]
        optimum = results.optimum and results.optimum.model_dump(mode="json")
        beside = {"constants": constants, "optimum": optimum, "notes": results.notes}
        terminal.print_json(plans.as_json(answer.record) | beside)
    else:
        print_answer(results)
    if destination is not None:
        destination.write(results, quiet=as_json)
    rows: tuple[plans.Plan | plans.SweepRow, ...] = (answer, *(answer.sweep.rows if answer.sweep else ()))
    return int(not any(row.best or any(each.reached for each in row.observed) for row in rows))


def evaluate(
    claim: Annotated[str, Argument(metavar="ID", help="A constant or a bound, from sgdbounds list.")],
    words: options.Words = None,
    as_printed: options.AsPrinted = False,
    as_json: options.Json = False,
) -> int:
    """A constant, a bound at N, or whether an assumption holds."""
    study, values = options.study_and_values(words)
    answer = sgdbounds.evaluate(claim, study, as_printed=as_printed, **values)
    if as_json:
        terminal.print_json(vars(answer) | {"case": answer.case and answer.case.label})
    elif answer.value is None:
        print(f"{answer.claim} is {answer.status}: {answer.reason}")
    else:
        print(f"{answer.claim}: {_QUANTITIES[answer.quantity]}{answer.value}")
        details = {"radius": answer.radius, "step": answer.step, **answer.parameters}
        remarks = (
            "  ".join(f"{name}={value}" for name, value in details.items() if value is not None),
            *answer.notes,
        )
        for remark in filter(None, remarks):
            print("  " + remark)
    return int(answer.value is None)
