"""The reports in the programs that people read them with."""

import re
import shutil

import pytest
from markdown_it import MarkdownIt

from reports import records
from reports.programs import latex_faults, open_in_browser, program, run
from sgdbounds_bounds.errors import InputError
from sgdbounds_reports.markup import latex, mathematics
from sgdbounds_reports.markup.latex_characters import MATH, TEXT
from sgdbounds_reports.view.spans import Code
from sgdbounds_reports.writer import write

SAMPLES = {
    "verify": lambda: records.verification(charts=[records.chart(), records.failure_chart()]),
    "plan": records.swept_plan,
    "audit": lambda: records.audit().model_copy(update={"papers": records.verification().papers}),
    "awkward": records.awkward,
    "catalogue": records.catalogue,
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for name, sample in SAMPLES.items():
        write(sample(), folder / name, ["md", "html", "tex"])
    return folder


@pytest.mark.parametrize("name", SAMPLES)
def test_the_latex_compiles_with_no_overfull_line_or_bitmap_font(written, name):
    assert latex_faults(written / name) == []


def test_an_overfull_line_would_be_noticed(tmp_path):
    (tmp_path / "report.tex").write_text(
        r"\documentclass{article}\begin{document}\rule{90cm}{1pt}\end{document}"
    )
    assert "Overfull" in latex_faults(tmp_path)[0]


@pytest.mark.parametrize(
    ("name", "options"), [("verify", "twocolumn"), ("audit", "12pt"), ("awkward", "twocolumn")]
)
def test_the_fragments_fit_an_authors_paper_untouched(written, tmp_path, name, options):
    shutil.copytree(written / name, tmp_path / "results")
    fragments = sorted(tmp_path.glob("results/fragments/*-*.tex"))
    macros = re.findall(r"\\sgd\w+", (tmp_path / "results/fragments/macros.tex").read_text())
    too_wide = [r"\sgdValues"] * (name == "awkward")  # one fraction, which no line could hold
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}"
        r"\usepackage{amsmath,amssymb,array,booktabs,graphicx}\graphicspath{{results/}}"
        r"\input{results/fragments/macros}\begin{document}\sloppy\cite{paul2024mirror,zheng2025projected}"
        + "".join(rf"\sbox0{{{macro}}}" if macro in too_wide else rf"\par {macro}" for macro in macros)
        + "".join(rf"\input{{results/fragments/{path.stem}}}" for path in fragments)
        + r"\bibliographystyle{plain}\bibliography{results/fragments/references}\end{document}"
    )
    assert len(fragments) >= 5
    assert latex_faults(tmp_path, "paper.tex") == []
    assert "Warning" not in run("bibtex", "paper", folder=tmp_path)
    bibliography = (tmp_path / "paper.bbl").read_text()
    assert "2407.05863" in bibliography
    assert "2510.02735" in bibliography


def test_pdflatex_sets_any_character(tmp_path):
    characters = "".join(
        [*map(chr, [*range(0x250), *range(0x370, 0x460), 0x2028, 0xFFFF, 0x1F600]), *MATH, *TEXT]
    )
    body = "\n\n".join(
        rf"{style}{{{latex.text(span)}}}"
        for span in (characters, Code(characters))
        for style in (r"\textup", r"\emph")
    ).replace(r"\textquotesingle", "")
    assert body.isascii()
    (tmp_path / "report.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb}"
        rf"\begin{{document}}\raggedright {body}\end{{document}}"
    )
    assert latex_faults(tmp_path) == []


def test_the_pdf_shows_the_users_text_in_outline_fonts(tmp_path):
    program("pdflatex")
    paths = write(records.awkward(), tmp_path, ["pdf"])
    assert [path.name for path in paths[:3]] == ["results.json", "report.tex", "report.pdf"]
    assert not list(tmp_path.glob("report.[al]*"))
    assert "Type 3" not in run("pdffonts", "report.pdf", folder=tmp_path)
    text = run("pdftotext", "report.pdf", "-", folder=tmp_path)
    assert r"a_b_c 50% R&D #1 $x^2$ \emph{y} <b>z</b> p|q *w*" in " ".join(text.split())


def test_a_template_that_pdflatex_rejects_leaves_the_old_report(tmp_path):
    program("pdflatex")
    write(records.verification(), tmp_path / "out", ["tex"])
    before = (tmp_path / "out/report.tex").read_bytes()
    (tmp_path / "report.tex.j2").write_text(r"\nonsense")
    with pytest.raises(InputError, match="Undefined control sequence"):
        write(records.verification(), tmp_path / "out", ["pdf"], tmp_path)
    assert (tmp_path / "out/report.tex").read_bytes() == before


def test_the_pages_open_offline_with_their_formulas_typeset(written, tmp_path):
    pages = [f"{name}/report.html" for name in SAMPLES]
    found, asked = open_in_browser(written, pages, tmp_path)
    assert asked == {"/harness.html", *(f"/{page}" for page in pages)}
    assert len(found) == 2 * len(pages)
    for name, page in found.items():
        assert page["requests"] == [], name
        assert all(page["pictures"]), name
        assert all(page["stacked"]), name
        assert not page["page_scrolls"], name
        # A fraction or a root that is too long to shrink scrolls in its own box.
        if not name.startswith("awkward") and name != "catalogue/report.html 360":
            assert page["scrolling"] == [], name
    assert found["awkward/report.html 1000"]["scrolling"]
    assert len(found["verify/report.html 360"]["pictures"]) == 2
    assert len(found["catalogue/report.html 360"]["stacked"]) > 100
    assert found["awkward/report.html 1000"]["title"] == records.AWKWARD


def test_every_formula_of_the_catalogue_is_typeset_and_cut_without_loss():
    for formula in records.catalogue_formulas():
        first, *others = mathematics.pieces(formula)
        assert all(map(mathematics.is_sound, (formula, first, *others))), formula
        whole = first + "".join(piece.removeprefix("{} ") for piece in others)
        assert whole.replace("biggl", "left").replace("biggr", "right") == formula


def markdown_tokens(path):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(path.read_text(encoding="utf-8"))


def test_the_users_text_stays_text_in_markdown(written):
    inlines = [token.children for token in markdown_tokens(written / "awkward/report.md") if token.children]
    assert "".join(child.content for child in inlines[0] if child.type == "text") == records.AWKWARD
    tags = {child.content for children in inlines for child in children if child.type == "html_inline"}
    assert {tag.strip("</>") for tag in tags} == {"span", "code", "sub"}
    links = [child.attrs["href"] for children in inlines for child in children if child.type == "link_open"]
    assert links == ["figures/odd-name.csv"]


@pytest.mark.parametrize("name", SAMPLES)
def test_markdown_tables_keep_their_columns(written, name):
    for table in re.findall(r"(?:^\|.*\n)+", (written / name / "report.md").read_text("utf-8"), re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1, table
