"""A result that can be written as a report and shown in a notebook."""

from collections.abc import Sequence
from importlib.metadata import version
from numbers import Integral
from os import PathLike
from pathlib import Path
from platform import python_version
from typing import TYPE_CHECKING

from pydantic import Field

from sgdbounds import __version__
from sgdbounds.api import arguments, frames
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_reports import DEFAULT_BOUNDS, DEFAULT_FORMATS
from sgdbounds_verify import results

if TYPE_CHECKING:
    import pandas

_LIBRARIES = ("sympy", "python-flint", "numpy", "llvmlite", "scipy")


def _versions() -> dict[str, str]:
    return {"sgdbounds": __version__, "python": python_version(), **{x: version(x) for x in _LIBRARIES}}


class Results(results.Results):
    """What `verify`, `audit` and `compare` return. `results.json` holds the same fields."""

    versions: dict[str, str] = Field(default_factory=_versions)

    def write(
        self,
        out: str | PathLike[str],
        formats: Sequence[str] = DEFAULT_FORMATS,
        templates: str | PathLike[str] | None = None,
        bounds: int = DEFAULT_BOUNDS,
    ) -> list[Path]:
        """Write results.json, the reports, their figures and the LaTeX fragments into a folder.

        A figure draws at most `bounds` claims.
        """
        from sgdbounds_reports import writer

        overrides = None if templates is None else arguments.path("templates", templates)
        if not isinstance(bounds, Integral) or bounds < 1:
            raise InputError(f"bounds is {quote(bounds)}, but must be a whole number, 1 or more")
        return writer.write(
            self, arguments.path("out", out), arguments.names("a format", formats), overrides, bounds
        )

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each finding. A plan gives its counts, and a check its steps."""
        return frames.of_results(self)

    def _repr_html_(self) -> str:
        from sgdbounds_reports import notebook

        return notebook.html(self)

    def __repr__(self) -> str:
        verdicts = ", ".join(f"{finding.claim}: {finding.verdict}" for finding in self.findings)
        return f"<Results of {self.kind}, {self.title!r}: {verdicts}>"

    __str__ = __repr__


def load_results(path: str | PathLike[str]) -> Results:
    """Read a stored results.json."""
    from sgdbounds_reports import writer

    return Results(**dict(writer.read(arguments.path("the stored result", path))))
