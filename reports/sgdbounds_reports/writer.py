"""Write a result with its report, and read a stored one back."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pydantic

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_reports import DEFAULT_BOUNDS, DEFAULT_FORMATS, destination, figures, pdf
from sgdbounds_reports.figures.data import to_csv
from sgdbounds_reports.markup import latex
from sgdbounds_reports.rendering import Renderer, check_overrides
from sgdbounds_reports.view.document import document
from sgdbounds_reports.view.fragments import for_a_paper
from sgdbounds_reports.view.model import Document
from sgdbounds_verify.results import FORMAT, Results

FORMATS = ("md", "tex", "html", "pdf")

_LARGEST_MEGABYTES = 200


def check_destination(out: Path, formats: Sequence[str], templates: Path | None = None) -> None:
    """Raise before a long run what `write` would raise after it, as far as that can be known."""
    reports = [f"report.{extension}" for extension in _chosen(formats)]
    check_overrides(templates)
    destination.check(out, [destination.RESULTS, *reports])


def write(
    results: Results,
    out: Path,
    formats: Sequence[str] = DEFAULT_FORMATS,
    templates: Path | None = None,
    bounds: int = DEFAULT_BOUNDS,
) -> list[Path]:
    """Write results.json, the reports, figures/ and fragments/, and give their paths in that order.

    If drawing fails, it writes results.json alone and raises an InputError.
    Asked for a PDF without pdflatex, it writes everything else and then raises an InputError.
    """
    chosen = _chosen(formats)
    check_overrides(templates)
    stored = {destination.RESULTS: _stored(results, out / destination.RESULTS)}
    try:
        files = stored | _drawn(results, chosen, templates, bounds)
        if "pdf" in chosen and pdf.is_available():
            files["report.pdf"] = pdf.compile_report(files)
    except InputError as error:
        destination.replace(out, stored)
        raise InputError(f"{error}. results.json was written, and `sgdbounds report` draws it") from None
    destination.replace(out, files)
    if "pdf" in chosen and "report.pdf" not in files:
        raise InputError(pdf.MISSING)
    return [out / name for name in sorted(files, key=lambda name: "/" in name)]


def read(path: Path) -> Results:
    """A stored result, from its file or from the folder that holds it."""
    path = path / destination.RESULTS if path.is_dir() else path
    stored = _load(path)
    version = stored.get("format") if isinstance(stored, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{quote(path)} has no format number; name a results.json that sgdbounds wrote")
    if version > FORMAT:
        raise InputError(
            f"{quote(path)} is in format {version}, and this release reads up to {FORMAT}; upgrade sgdbounds"
        )
    try:
        results = Results.model_validate(stored)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{quote(path)} is damaged at {quote(place)}: {first['msg']}; run the command that wrote it again"
        ) from None
    if version == 1:
        from sgdbounds_verify.migration import from_format_1  # it loads the catalogue, and so SymPy

        return from_format_1(results)
    return results


def _load(path: Path) -> object:
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            content = file.read(_LARGEST_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise InputError(f"cannot read {quote(path)}: {error.strerror}; name a results.json") from None
    if len(content) > _LARGEST_MEGABYTES * 10**6:
        raise InputError(f"{quote(path)} is past the limit of {_LARGEST_MEGABYTES} MB for a stored result")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{quote(path)} is not JSON ({quote(error)}); name a results.json that sgdbounds wrote"
        ) from None


def _chosen(formats: Sequence[str]) -> list[str]:
    for name in formats or [""]:
        if name not in FORMATS:
            raise InputError(f"{quote(name)} is not a report format; {suggest(name, FORMATS)}")
    return [name for name in FORMATS if name in formats or (name == "tex" and "pdf" in formats)]


def _stored(results: Results, path: Path) -> bytes:
    """The bytes of results.json. A file that already says the same is left as it is, whoever wrote it."""
    try:
        if read(path).model_dump(mode="json") == results.model_dump(mode="json"):
            return path.read_bytes()
    except (InputError, OSError):
        pass  # Whether it may be replaced is for `destination` to say.
    return results.model_dump_json(indent=1).encode() + b"\n"


def _drawn(results: Results, formats: list[str], templates: Path | None, bounds: int) -> dict[str, bytes]:
    view = document(results, bounds)
    extensions = sorted({"svg" if name in ("md", "html") else "pdf" for name in formats})
    texts = {f"figures/{figure.name}.csv": to_csv(figure) for figure in view.figures}
    with ThreadPoolExecutor(1) as pool:
        # The figures are set meanwhile. Only the HTML page holds them, so it comes last.
        drawing = pool.submit(figures.pictures, view.figures, extensions)
        for language in (name for name in formats if name != "pdf"):
            renderer, pictures = Renderer(language, templates), drawing.result() if language == "html" else {}
            texts[f"report.{language}"] = renderer.render(
                f"report.{language}.j2", document=view, results=results, pictures=pictures
            )
            if language == "tex":
                texts |= _fragments(view, renderer)
    return {name: text.encode(errors="replace") for name, text in texts.items()} | drawing.result()


def _fragments(view: Document, renderer: Renderer) -> dict[str, str]:
    tables = {
        f"table-{each.name}.tex": renderer.render(
            "table.tex.j2", table=each, wide=not latex.fits_a_column(each)
        )
        for each in map(for_a_paper, view.tables)
        if each.name
    }
    floats = {
        f"figure-{each.name}.tex": renderer.render("figure.tex.j2", figure=each) for each in view.figures
    }
    others = {
        "macros.tex": renderer.render("macros.tex.j2", macros=view.macros),
        "references.bib": renderer.render("references.bib.j2", papers=view.papers),
    }
    return {f"fragments/{name}": text for name, text in (tables | floats | others).items()}
