"""`audit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sgdbounds
from sgdbounds.commands import options, terminal
from sgdbounds.commands.options import Destination, Formats, Json, Out, Scheduler, Seed, Templates, Workers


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
    seed: Seed = 0,
    out: Out = options.OUT,
    formats: Formats = options.FORMATS,
    templates: Templates = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> int:
    """Check the papers' own claims, printed and repaired."""
    destination = Destination(out, formats, templates).checked()
    with terminal.progress("Auditing") as progress:
        results = sgdbounds.audit(
            claim,
            effort=effort,
            search=search,
            study=study,
            seconds=seconds,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    destination.deliver(results, as_json)
    return int(bool(results.unexpected))
