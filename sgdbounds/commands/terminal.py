"""Output to the terminal: tables, JSON and progress."""

import io
import json
import os
import select
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            while (written := super().write(data)) is None:  # the pipe is full, and set not to block
                select.select([], [self], [])
            return written
        except BrokenPipeError:
            return len(data)


def forgiving(stream: TextIO) -> TextIO:
    """The stream, such that no run is lost to a character it cannot encode or to a reader that has left."""
    is_console = os.name == "nt" and stream.isatty()
    # One write may take only a part of the data. The buffer writes the rest.
    sink = stream.buffer if is_console else io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(sink, stream.encoding, errors="backslashreplace", line_buffering=True)


def table(rows: Sequence[Sequence[str]], *, right: Sequence[int] = (), indent: str = "  ") -> None:
    """Aligned columns, never cut or folded, so that output can be searched. A plain string is a heading."""
    widths = [
        max(map(len, column))
        for column in zip(*(row for row in rows if not isinstance(row, str)), strict=True)
    ]
    for row in rows:
        cells = (
            c.rjust(w) if i in right else c.ljust(w) for i, (c, w) in enumerate(zip(row, widths, strict=True))
        )
        print(row if isinstance(row, str) else (indent + "  ".join(cells)).rstrip())


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


@contextmanager
def progress(description: str) -> Iterator[Callable[[Any, Any], None] | None]:
    """A bar with the time left, on standard error and on a terminal only."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
