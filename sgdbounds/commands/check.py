"""The command `check`, which proves or refutes an inequality."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sgdbounds
from sgdbounds.commands import terminal
from sgdbounds.commands.options import FORMATS, Destination, Formats, Json, Seed, Templates
from sgdbounds_bounds.errors import InputError

if TYPE_CHECKING:
    from sgdbounds_verify.inequalities.records import Link

_LINES_SHOWN = 16


def check(
    inequality: Annotated[
        str | None, Argument(help='Such as "x/(1+x) <= log(1+x) <= x", or a .txt or .tex file of steps.')
    ] = None,
    where: Annotated[list[str] | None, Option(metavar="DOMAIN", help='Such as "x > -1; n integer".')] = None,
    seconds: Annotated[float | None, Option(help="The time budget of each link.")] = None,
    best: Annotated[
        str | None, Option(metavar="NAME", help="Find the tightest value of this constant.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write each step's proof as a report.")] = None,
    formats: Formats = FORMATS,
    templates: Templates = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> int:
    """Prove or break an inequality."""
    if inequality is None:
        raise InputError('the inequality is missing; write sgdbounds check "LEFT <= RIGHT" --where "DOMAIN"')
    path = Path(inequality[:255])
    is_file = not set(inequality) & set("<>=≤≥") and (path.suffix in (".txt", ".tex") or path.is_file())
    destination = out and Destination(out, formats, templates)
    with terminal.progress("Checking") as progress:
        claim = Path(inequality) if is_file else inequality
        result = sgdbounds.check(claim, where, seconds=seconds, best=best, seed=seed, progress=progress)
    if as_json:
        terminal.print_json(asdict(result))
    else:
        several = len(result.links) > 1
        if result.best:
            ends = (("proved", result.best.proved), ("refuted", result.best.refuted))
            print(
                f"best {result.best.name}: "
                + ", ".join(f"{word} at {x or 'no value tried'}" for word, x in ends)
            )
        elif several:
            print(
                result.verdict
                + ("" if result.broken is None else f": the first broken link is {result.broken.name}")
            )
        for link in result.links:
            _print_link(link, f"{link.name}  " if several or best else "")
    if destination:
        destination.write(result.results, quiet=as_json)
    return {"proved": 0, "refuted": 1}.get(result.verdict, 3)


def _print_link(link: "Link", lead: str) -> None:
    print(f"{lead}{link.verdict}: {link.statement}\n  read as: {link.reading}\n  {link.method}")
    if link.point is not None:
        at = ", ".join(f"{name} = {value}" for name, value in link.point.values.items())
        kind = "witness" if link.verdict == "refuted" else "tightest point"
        print(f"  {kind}: {at or 'no variables'}")
        print(f"  left = {link.point.left}, right = {link.point.right}, margin = {link.point.margin}")
    for part in link.certificate:
        print(f"  {f'where {part.case}, ' if part.case else ''}add up:")
        shown = part.lines[:_LINES_SHOWN]
        width = max((len(line.multiplier) for line in shown), default=0)
        for line in shown:
            print(f"    {line.multiplier:>{width}}  times  {line.inequality}  [{line.reason}]")
        rest = len(part.lines) - len(shown)
        for note in (*[f"and {rest} more lines, which --json lists"] * bool(rest), *part.notes):
            print("    " + note)
    for note in filter(None, (*link.notes, link.replay and f"replay: {link.replay}")):
        print("  " + note)
