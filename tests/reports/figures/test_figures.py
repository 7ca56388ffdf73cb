import csv
import io
import math
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reports import records
from sgdbounds_reports.figures import drawing, pictures
from sgdbounds_reports.figures.data import to_csv
from sgdbounds_reports.figures.drawing import NOT_IN_THE_FONTS, layout
from sgdbounds_reports.figures.scales import Axis, places
from sgdbounds_reports.view.charts import figure, tightness_figures
from sgdbounds_verify.results import Finding, Series


def test_a_figure_is_vector_at_column_width_without_type_3_fonts():
    shown = figure(records.chart())
    files = pictures([shown], ["svg", "pdf"])
    assert ElementTree.fromstring(files["figures/gap.svg"]).get("width") == "244.8pt"
    assert b"<image" not in files["figures/gap.svg"]
    assert b"/Type3" not in files["figures/gap.pdf"]
    assert b"/FontFile" in files["figures/gap.pdf"]
    assert pictures([shown], ["svg", "pdf"]) == files


def test_a_point_lies_at_the_ticks_of_its_values_and_a_missing_one_breaks_the_line():
    series = [Series(label="a", role="bound", x=[1, 10, 100, 1000, 1e4], y=[1, 0.1, None, 0.01, 0.001])]
    drawn = layout(figure(records.chart(series=series)))
    x, y = ({power: share for share, (_, power) in drawn[name]} for name in ("x_ticks", "y_ticks"))
    first, second = drawn["layers"][-1].lines
    assert first[1] == pytest.approx([x["1"], y["−1"]], abs=1e-5)
    assert second[0] == pytest.approx([x["3"], y["−2"]], abs=1e-5)
    assert (x["0"] < x["1"], y["0"] < y["−1"]) == (True, True)  # from the top left corner


def test_a_line_that_leaves_the_plot_starts_at_its_first_point():
    bound = Series(label="", role="bound", x=[1, 2, 3], y=[1, 1e-5, 1e-300])
    shown = figure(records.chart(series=[bound, Series(label="", role="rate", x=[1], y=[0.5])]))
    (svg,) = pictures([shown], ["svg"]).values()
    line = ElementTree.fromstring(svg).find(".//*[@stroke-width='0.95']")
    top = float(re.match(r"M 0 0m \S+ ([\d.]+)", line.get("d"))[1])
    assert 0 < top < 10
    assert line.get("transform") is None


def test_a_name_of_one_long_word_keeps_its_start():
    shown = replace(figure(records.chart()), row_labels=("my_" * 20 + "‡",))
    assert layout(shown)["y_ticks"][0][1][0] == "my_" * 9 + "m…‡"


@pytest.mark.parametrize("name", ["Theorem 1", "observed", "a very long name " * 12 + "indeed"])
def test_an_unproved_claim_is_marked_whatever_its_id(name):
    findings = [records.finding("Theorem"), records.finding(name, form="user", standing="unproved")]
    shown = figure(records.chart(label=name), findings)
    assert ["‡" in series.label for series in shown.chart.series] == [True, False, False, False]
    assert layout(shown)["legend"][0][0].endswith("‡")


def test_labels_stay_text():
    label = r'_run $\nonsense$ #panic("x")'
    shown = figure(records.chart(label=label, x_label="中"))
    assert (layout(shown)["legend"][0][0], layout(shown)["x_label"]) == (label, "[U+4E2D]")
    assert pictures([shown], ["svg"])


@pytest.mark.parametrize(("extra", "status"), [("", 0), ("中", 1)])
def test_the_fonts_have_every_character_that_a_label_keeps(extra, status):
    kept = [
        each for each in map(chr, range(0x20000)) if each.isprintable() and not NOT_IN_THE_FONTS.match(each)
    ]
    page = Path(drawing.__file__).with_name("figure.typ").read_text("utf-8")
    fonts = re.search("^#set text.*", page, re.MULTILINE)[0]
    # The archival kind of PDF allows no missing glyph.
    script = (
        "import sys, typst; text = {'text': sys.stdin.buffer.read().decode()};"
        "typst.compile(sys.argv[1].encode(), sys_inputs=text, ignore_system_fonts=True, pdf_standards='a-2b')"
    )
    command = [sys.executable, "-c", script, fonts + "; #sys.inputs.text"]
    assert subprocess.run(command, input=" ".join([*kept, extra]).encode()).returncode == status


@pytest.mark.parametrize("scale", ["log", "linear"])
def test_degenerate_series_are_drawn_without_a_warning(scale):
    values = [[], [2.0], [0.0, None, -1.0], [1e-320, 1.7e308, math.inf], [1.6e308, 1.7e308], [-1e300, 1e300]]
    series = [
        Series(label="odd", role=role, x=[1, 2, 3][: len(y)], y=y, low=y, high=y)
        for y in values
        for role in ("mean", "rate", "bound")
    ]
    shown = [figure(records.chart(f"odd-{i}", series=[each], y_scale=scale)) for i, each in enumerate(series)]
    assert [b"</svg>" in svg for svg in pictures(shown, ["svg"]).values()] == [True] * len(series)


@pytest.mark.parametrize(
    ("values", "scale", "labels"),
    [
        ([0.01, 10], "log", {-2: "10^−2", -1: "10^−1", 0: "10^0", 1: "10^1"}),
        ([20, 500], "log", {math.log10(value): str(value) for value in (20, 50, 100, 200, 500)}),
        ([1e-9, 3e-9], "linear", {x * 1e-9: f"{x}×10^−9" for x in (1, 1.5, 2, 2.5, 3)}),
        ([4e-9], "linear", {x * 1e-9: f"{x}×10^−9" for x in (2, 3, 4, 5, 6)}),
        ([-1, 1], "linear", {-1: "−1", -0.5: "−0.5", 0: "0", 0.5: "0.5", 1: "1"}),
    ],
)
def test_each_tick_is_labelled_with_its_value(values, scale, labels):
    ticks = Axis.around([places(values, scale)], scale).ticks(6)
    assert ["^".join(filter(None, label)) for label in ticks.values()] == list(labels.values())
    assert list(ticks) == pytest.approx(list(labels))


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\n=1"])
def test_the_csv_holds_the_points_and_starts_no_spreadsheet_formula(label):
    chart = records.chart(label=label)
    rows = list(csv.DictReader(io.StringIO(to_csv(figure(chart)))))
    assert rows[0]["series"] == "'" + label.strip()
    assert [float(row["y"]) for row in rows] == [y for series in chart.series for y in series.y]


def test_the_tightness_figure_names_its_rows_as_a_reader_would():
    rows = {
        ("psgd.lemma11", "printed", "Lemma 11"): "Lemma 11",
        ("psgd.lemma11.moment", "repaired", "Lemma 11"): "Lemma 11 (moment)†",
        ("psgd.cor7.tail", "printed", "Corollary 7 (tail)"): "Corollary 7 (tail)",
        ("psgd.sharp.flow", "sharper", "The flow against the iteration without noise"): "psgd.sharp.flow★",
    }
    findings = [
        Finding(claim=claim, form=form, label=label, verdict="consistent", tightness=0.5)
        for claim, form, label in rows
    ]
    assert tightness_figures(findings)[0].row_labels == tuple(rows.values())
