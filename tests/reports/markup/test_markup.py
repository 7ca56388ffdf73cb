import pytest
from markdown_it import MarkdownIt

from reports import records
from sgdbounds_reports.markup import html, latex, markdown, mathematics
from sgdbounds_reports.view.spans import Math, Number


def test_markdown_keeps_subscripts_and_an_absolute_value_in_one_cell():
    cell = markdown.text(Math(r"\left|x_1 - x_2\right| < \|y\|"))
    page = MarkdownIt("commonmark").enable("table").render(f"| a | b |\n|--|--|\n| {cell} | last |")
    assert "<em>" not in page
    assert r"<td>$<code>\left\vert x_1 - x_2\right\vert  \lt  \Vert y\Vert </code>$</td>" in page
    assert "<td>last</td>" in page


@pytest.mark.parametrize(
    "line", ["# a", "- a", "+ a", "1. a", "2024) a", "> a", "    a", "---", "a\n\n# b", "[a]: b"]
)
def test_text_starts_no_markdown_block(line):
    tokens = MarkdownIt("commonmark").parse(markdown.text(line))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert "".join(child.content for child in tokens[1].children) == " ".join(line.split())


def test_a_listing_holds_its_own_fence():
    (token,) = MarkdownIt("commonmark").parse(markdown.listing("a\n```\nb"))
    assert token.content == "a\n```\nb\n"


def test_a_power_of_ten_is_set_as_one():
    number = Number("-1.3e-6")
    assert markdown.text(number) == "−1.3×10⁻⁶"
    assert "−1.3×10<sup>−6</sup>" in html.text(number)
    assert latex.text(number) == r"\ensuremath{-1.3\times10^{-6}}"


def test_text_inside_a_formula_is_escaped_in_html():
    assert "<b>" not in html.formula(r"x < \text{<b>}")
    assert "&lt;b&gt;" in html.formula(r"x < \text{<b>}")


@pytest.mark.parametrize(
    "formula",
    [r"\input{notes}", r"\text{\input{notes}}", r"\href{notes}{x}", r"\def\x{y}", r"\frac{1", "x}", "x^2^3"],
)
def test_what_is_not_mathematics_is_shown_as_its_source(formula):
    assert html.formula(formula).startswith("<code>")
    assert latex.formula(formula).startswith(r"\texttt{")
    assert markdown.formula(formula).startswith("```text")


def test_a_long_formula_breaks_only_between_its_outermost_terms():
    root = rf"\sqrt{{{records.LONG_SUM}}}"
    pieces = mathematics.pieces(rf"x \leq - {root} + \left(a - b\right)^{{-3}}")
    assert pieces == ["x ", rf"{{}} \leq - {root} ", r"{} + \left(a - b\right)^{-3}"]


def test_a_long_bracket_is_opened_to_line_breaks():
    pieces = mathematics.pieces(rf"\exp\left(- {records.LONG_SUM}\right)^{{2}}")
    assert len(pieces) == 30
    assert pieces[0].startswith(r"\exp\biggl(- \frac")
    assert pieces[-1].endswith(r"\biggr)^{2}")
