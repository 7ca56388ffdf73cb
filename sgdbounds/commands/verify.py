"""The commands `simulate`, `verify`, `compare` and `report`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sgdbounds
from sgdbounds.commands import options, terminal
from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_reports import DEFAULT_BOUNDS

_Claim = Annotated[str | None, Option(metavar="ID", help="Only this claim, or those under a prefix.")]


def simulate(
    words: options.StudyWords,
    measure: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="objective, gap, goldstein, moreau, gradient-mapping, normal-cone or tangent-cone. Repeatable.",
        ),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    allow_long: options.AllowLong = False,
    as_json: options.Json = False,
) -> None:
    """The Monte Carlo run alone."""
    study, values = options.study_and_values(words)
    with options.execution("Simulating", workers, scheduler) as execution:
        run = sgdbounds.simulate(study, measures=measure or (), allow_long=allow_long, **execution, **values)
    columns = {
        name: {
            part: [value if math.isfinite(value) else None for value in getattr(each, part).tolist()]
            for part in ("mean", "stderr")
        }
        for name, each in run.measures.items()
    }
    if as_json:
        terminal.print_json(vars(run) | {"checkpoints": run.checkpoints.tolist(), "measures": columns})
        return
    print(f"{run.trials:,} trials at step {run.step}, in {run.seconds['run']:.2g} s")
    rows = [["steps", *(heading for name in columns for heading in (name, "stderr"))]]
    for index, steps in enumerate(run.checkpoints):
        figures = (display.measured(part[index], 5) for each in columns.values() for part in each.values())
        rows.append([f"{steps:,}", *figures])
    terminal.table(rows, right=range(len(rows[0])))
    for note in run.notes:
        print(note)


def verify(
    words: options.StudyWords,
    claim: _Claim = None,
    out: options.Out = options.OUT,
    formats: options.Formats = options.FORMATS,
    templates: options.Templates = None,
    bounds: options.Bounds = DEFAULT_BOUNDS,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    allow_long: options.AllowLong = False,
    as_json: options.Json = False,
) -> int:
    """Plan, simulate, judge every claim and write the report."""
    study, values = options.study_and_values(words)
    destination = options.Destination(out, formats, templates, bounds)
    with options.execution("Simulating", workers, scheduler) as execution:
        results = sgdbounds.verify(study, claim=claim, allow_long=allow_long, **execution, **values)
    destination.deliver(results, as_json)
    found = results.findings
    is_broken = any(
        each.verdict == "refuted" or (each.verdict == "exceeded" and each.approximate) for each in found
    )
    return int(is_broken or all(each.verdict == "inapplicable" for each in found))


def compare(
    words: Annotated[
        list[str], Argument(metavar="STUDY LOG... [NAME=VALUE]...", help="A study, and CSV logs of its runs.")
    ],
    claim: _Claim = None,
    out: options.Out = options.OUT,
    formats: options.Formats = options.FORMATS,
    templates: options.Templates = None,
    bounds: options.Bounds = DEFAULT_BOUNDS,
    as_json: options.Json = False,
) -> None:
    """Your training logs against the bounds."""
    files, values = options.split(words)
    if len(files) < 2:
        raise InputError("compare needs a study and at least one log: sgdbounds compare STUDY LOG...")
    destination = options.Destination(out, formats, templates, bounds)
    destination.deliver(sgdbounds.compare(files[0], files[1:], claim=claim, **values), as_json)


def report(
    stored: Annotated[Path, Argument(metavar="RESULTS.json", help="A stored result.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write to. [default: the file's]")
    ] = None,
    formats: options.Formats = options.FORMATS,
    templates: options.Templates = None,
    bounds: options.Bounds = DEFAULT_BOUNDS,
    as_json: options.Json = False,
) -> None:
    """Draw a stored result again."""
    results = sgdbounds.load_results(stored)
    folder = out or (stored if stored.is_dir() else stored.parent)
    beside = folder / "results.json"
    if out is None and beside.exists() and sgdbounds.load_results(beside) != results:
        raise InputError(f"{quote(beside)} holds another result; choose a folder for this one with --out")
    options.Destination(folder, formats, templates, bounds).write(results, quiet=as_json)
    if as_json:
        terminal.print_json(results.model_dump(mode="json"))
