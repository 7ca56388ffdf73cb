"""The arguments and options that commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sgdbounds.api import arguments
from sgdbounds.commands import terminal
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_reports import DEFAULT_BOUNDS, DEFAULT_FORMATS

if TYPE_CHECKING:
    from sgdbounds.api.results import Results

Words = Annotated[
    list[str] | None,
    Argument(
        metavar="[STUDY] [NAME=VALUE]...", help="A study or a data file, and values such as epsilon=0.1."
    ),
]
StudyWords = Annotated[
    list[str],
    Argument(metavar="STUDY [NAME=VALUE]...", help="A study or a data file, and further values."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
AsPrinted = Annotated[bool, Option("--as-printed", help="Use a refuted claim's printed form. No guarantee.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Formats = Annotated[str, Option("--format", metavar="LIST", help="Any of md, html, tex and pdf.")]
Templates = Annotated[
    Path | None, Option(metavar="DIR", help="Templates that replace those of the same name.")
]
Bounds = Annotated[int, Option(metavar="N", min=1, help="The most bounds that a figure draws.")]
Workers = Annotated[int | None, Option(metavar="N", help="Threads. [default: the cores available]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run the trials on.")]
Seed = Annotated[int, Option(min=0, help="The seed of every random draw.")]
AllowLong = Annotated[bool, Option("--allow-long", help="Start a run even if it would take days.")]

OUT = Path("report")
FORMATS = ",".join(DEFAULT_FORMATS)
# These are the API's options. Typed as NAME=VALUE they would slip past the check of names.
_RESERVED = ("study", "id", "claim", "bound", "as_printed", "sweep", "observe", "seconds", "title", "logs")
_EXECUTION = ("workers", "scheduler", "progress", "measures", "checkpoints", "allow_long")


def split(words: Sequence[str] | None) -> tuple[list[str], dict[str, Any]]:
    """The files and the NAME=VALUE pairs among the arguments."""
    files: list[str] = []
    values: dict[str, Any] = {}
    for word in words or ():
        name, sign, value = (part.strip() for part in word.partition("="))
        if not sign or Path(word[:255]).is_file():
            files.append(word)
        elif not name or not value:
            raise InputError(f"{quote(word)} is incomplete; write NAME=VALUE with no spaces around the =")
        elif name in values:
            raise InputError(f"{quote(name)} is given twice; keep one")
        elif name in _RESERVED + _EXECUTION:
            raise InputError(f"{quote(name)} is no constant; for the options, see sgdbounds --help")
        else:
            values[name] = None if value.lower() == "none" else value
    return files, values


def study_and_values(words: Sequence[str] | None) -> tuple[str | None, dict[str, Any]]:
    files, values = split(words)
    if len(files) > 1:
        raise InputError(
            f"{quote(files[1])} is neither NAME=VALUE nor the one study; quote a formula with spaces"
        )
    return next(iter(files), None), values


@contextmanager
def execution(doing: str, workers: int | None, scheduler: str | None) -> Iterator[dict[str, Any]]:
    """The keywords that say where trials run, with a progress bar."""
    with terminal.progress(doing) as progress:
        yield {"workers": workers, "scheduler": scheduler, "progress": progress}


@dataclass(frozen=True)
class Destination:
    """Where a command writes its report, and in which formats."""

    out: Path
    formats: str
    templates: Path | None
    bounds: int = DEFAULT_BOUNDS

    def __post_init__(self) -> None:
        """Fails now if writing would fail after the run."""
        from sgdbounds_reports.writer import check_destination

        check_destination(self.out, arguments.names("a format", self.formats), self.templates)

    def deliver(self, results: "Results", as_json: bool) -> None:
        """Print the answer, then write the report."""
        from sgdbounds.commands.summaries import print_answer

        if as_json:
            terminal.print_json(results.model_dump(mode="json"))
        else:
            print(results.title + "\n")
            print_answer(results)
        self.write(results, quiet=as_json)

    def write(self, results: "Results", quiet: bool) -> None:
        paths = results.write(self.out, self.formats, self.templates, self.bounds)
        if not quiet:
            print("Wrote " + ", ".join(str(path) for path in paths if path.parent == paths[0].parent))
