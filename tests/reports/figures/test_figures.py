import csv
import io
import math
from concurrent.futures import ThreadPoolExecutor, wait

import matplotlib
import pytest

from reports import records
from sgdbounds_reports.figures import pictures
from sgdbounds_reports.figures.data import to_csv
from sgdbounds_reports.figures.drawing import draw
from sgdbounds_reports.figures.scales import Axis, places
from sgdbounds_reports.view.charts import figure, tightness_figures
from sgdbounds_verify.results import Finding, Series


def test_a_figure_is_vector_at_column_width_without_type_3_fonts():
    files = draw(figure(records.chart()), ["svg", "pdf"])
    assert b'width="244.8pt"' in files["svg"]
    assert b"<image" not in files["svg"]
    assert b"/Type3" not in files["pdf"]
    assert b"/FontFile2" in files["pdf"]


def test_a_thread_that_plots_meanwhile_neither_sees_nor_changes_the_settings():
    shown = figure(records.failure_chart())
    expected, seen = draw(shown, ["svg"])["svg"], set()
    with matplotlib.rc_context({"font.size": 30, "pdf.fonttype": 3}), ThreadPoolExecutor(1) as pool:
        assert draw(shown, ["svg"])["svg"] == expected
        drawing = pool.submit(pictures, [shown], ["svg"])
        while not wait([drawing], 0.005).done:
            seen.add(matplotlib.rcParams["font.size"])
            matplotlib.rcParams["axes.facecolor"] = "red"
        assert (seen, matplotlib.rcParams["axes.facecolor"]) == ({30}, "red")
    assert drawing.result() == {"figures/failures.svg": expected}


@pytest.mark.parametrize("name", ["Theorem 1", "observed", "a very long name " * 12 + "indeed"])
def test_an_unproved_claim_is_marked_whatever_its_id(name):
    findings = [records.finding("Theorem"), records.finding(name, form="user", standing="unproved")]
    shown = figure(records.chart(label=name), findings)
    assert ["‡" in series.label for series in shown.chart.series] == [True, False, False, False]
    assert "‡ -->" in draw(shown, ["svg"])["svg"].decode()


def test_labels_stay_text():
    svg = draw(figure(records.chart(label=r"_run $\nonsense$", x_label="中")), ["svg"])["svg"].decode()
    # The SVG names each text that it draws in a comment.
    assert r"<!-- _run $\nonsense$ -->" in svg
    assert "<!-- [U+4E2D] -->" in svg


@pytest.mark.parametrize("scale", ["log", "linear"])
@pytest.mark.parametrize("y", [[], [2.0], [0.0, None, -1.0], [1e-320, 1.7e308, math.inf], [1.6e308, 1.7e308]])
def test_degenerate_series_are_drawn_without_a_warning(scale, y):
    series = [Series(label="odd", role="mean", x=[1, 2, 3][: len(y)], y=y, low=y, high=y)]
    assert b"</svg>" in draw(figure(records.chart(series=series, y_scale=scale)), ["svg"])["svg"]


@pytest.mark.parametrize(
    ("values", "scale", "labels"),
    [
        ([0.01, 10], "log", {-2: "$10^{-2}$", -1: "$10^{-1}$", 0: "$10^{0}$", 1: "$10^{1}$"}),
        ([20, 500], "log", {math.log10(value): str(value) for value in (20, 50, 100, 200, 500)}),
        ([-1, 1], "linear", {-1: "−1", -0.5: "−0.5", 0: "0", 0.5: "0.5", 1: "1"}),
    ],
)
def test_each_tick_is_labelled_with_its_value(values, scale, labels):
    ticks = Axis.around([places(values, scale)], scale).ticks(6)
    assert list(ticks.values()) == list(labels.values())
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
