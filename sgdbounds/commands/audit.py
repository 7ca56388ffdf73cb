"""The command `audit`, which tests the catalogue's claims."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sgdbounds
from sgdbounds.commands import options


def audit(
    claim: Annotated[str | None, Argument(metavar="[ID]", help="One claim, or a prefix such as smd.")] = None,
    effort: Annotated[float, Option(help="Scales the number of trials.")] = 1.0,
    search: Annotated[
        bool, Option("--search", help="Look for the problem that strains the claim most.")
    ] = False,
    study: Annotated[
        Path | None, Option(metavar="FILE", help="With --search: the study that holds your claim.")
    ] = None,
    seconds: Annotated[float, Option(help="The time budget of --search.")] = 60,
    seed: options.Seed = 0,
    out: options.Out = options.OUT,
    formats: options.Formats = options.FORMATS,
    templates: options.Templates = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> int:
    """Check the papers' own claims, printed and repaired."""
    destination = options.Destination(out, formats, templates)
    with options.execution("Auditing", workers, scheduler) as execution:
        results = sgdbounds.audit(
            claim, effort=effort, search=search, study=study, seconds=seconds, seed=seed, **execution
        )
    destination.deliver(results, as_json)
    return int(bool(results.unexpected))
