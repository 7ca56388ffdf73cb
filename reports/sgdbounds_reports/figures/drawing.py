"""A figure as SVG and PDF, at the width of a journal's column and readable without colour."""

import io
import math
import pickle
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ft2font import FT2Font

from sgdbounds_reports.figures.scales import Axis, Places, places
from sgdbounds_reports.view.model import ROW_LETTERS, Figure
from sgdbounds_verify.results import Chart, Series

# Lengths are in inches. The layout is worked out here, since matplotlib's draws every figure twice.
_WIDTH, _PLOT_HEIGHT, _ROW_HEIGHT, _LINE_HEIGHT, _LETTER_WIDTH = 3.4, 2.05, 0.115, 0.135, 0.052
_LEGEND_LETTERS, _LEGEND_ENTRIES = 62, 16
_DECADES_BELOW_THE_RATES = 3

_STYLE = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 8.5,
    "mathtext.fontset": "stix",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.4,
    **{f"{axis}tick.major.{name}": size for axis in "xy" for name, size in (("size", 2.5), ("width", 0.6))},
    "pdf.fonttype": 42,
    "svg.hashsalt": "sgdbounds",
}
# Without a date, the same result gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}

# Each series differs from the others in dashes and marker; colour only repeats that.
_COLOURS = ("#0b5cad", "#c2410c", "#0f7b5f", "#8e3b8e", "#9a6b00", "#3b8fc2", "#b3264f", "#5b6b1f")
_DASHES = ((), (5, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.5, 1.2))
_MARKERS = "os^DvP<X"
_POINT_MARKERS = "oXs^Dv"


def draw_all(figures: Sequence[Figure], formats: Sequence[str]) -> dict[str, bytes]:
    return {
        f"figures/{figure.name}.{extension}": content
        for figure in figures
        for extension, content in draw(figure, formats).items()
    }


def draw(figure: Figure, formats: Sequence[str]) -> dict[str, bytes]:
    """The figure's file in each format, `svg` or `pdf`. The caller's matplotlib settings play no part."""
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    settings: Any = defaults | _STYLE
    files = {}
    with matplotlib.rc_context(settings):
        canvas = _canvas(figure)
        for extension in formats:
            buffer = io.BytesIO()
            canvas.savefig(buffer, format=extension, metadata=_METADATA[extension])
            files[extension] = buffer.getvalue()
    return files


def _canvas(figure: Figure) -> Canvas:
    chart = figure.chart
    canvas = Canvas()
    axes = canvas.add_axes((0, 0, 1, 1))
    across, upward = _extents(chart)
    legend = _plot(axes, figure, upward.low)
    if figure.row_labels:
        across = Axis(min(across.low, -1.05), max(across.high, 0.1), is_log=True)
        left, height = _label_rows(axes, figure.row_labels)
    else:
        left, height = _label_values(axes, upward, chart.y_label), _PLOT_HEIGHT
    ticks = across.ticks(6)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(across.low, across.high)
    x_label = _text(chart.x_label, 55, 2)
    axes.set_xlabel(x_label, parse_math=False, labelpad=2)
    bottom = 0.38 + _LINE_HEIGHT * x_label.count("\n") + _add_legend(canvas, legend)
    total = bottom + height + 0.06
    canvas.set_size_inches(_WIDTH, total)
    axes.set_position((left / _WIDTH, bottom / total, (_WIDTH - left - 0.12) / _WIDTH, height / total))
    return canvas


def _extents(chart: Chart) -> tuple[Axis, Axis]:
    across = [places(series.x, chart.x_scale) for series in chart.series]
    upward = [place for series in chart.series for place in _heights(series, chart.y_scale)]
    rates = [place for series in chart.series if series.role == "rate" for place in _heights(series, "log")]
    if rates and chart.y_scale == "log":
        # A tail bound falls to 1e-300, far below any rate that the runs could show.
        floor = Axis.around(rates, "log").low - _DECADES_BELOW_THE_RATES
        upward = [np.maximum(place, floor) for place in upward]
    return Axis.around(across, chart.x_scale), Axis.around(upward, chart.y_scale)


def _heights(series: Series, scale: str) -> tuple[Places, Places, Places]:
    """The places of y and of the low and high ends of its band."""
    missing = [None] * len(series.y)
    return (
        places(series.y, scale),
        places(series.low or missing, scale),
        places(series.high or missing, scale),
    )


def _plot(axes: Axes, figure: Figure, floor: float) -> dict[str, Artist]:
    """Draw every series, and give the legend's entries."""
    chart, order = figure.chart, {label: index for index, label in enumerate(figure.style_order)}
    legend: dict[str, Artist] = {}
    drawn: Counter[str] = Counter()
    for series in sorted(chart.series, key=lambda each: each.role in ("mean", "quantile")):
        kind = {"curve": "bound", "mean": "observed", "quantile": "observed"}.get(series.role, series.role)
        style = _style(series, kind, order.get(series.label, drawn[kind]))
        x = places(series.x, chart.x_scale)
        y, low, high = _heights(series, chart.y_scale)
        (line,) = axes.plot(x, y, **style)
        if series.high and series.role in ("rate", "points"):
            _intervals(axes, x, (y, low, high), floor, style["color"])
        elif series.high:
            shade = {"color": style["color"], "alpha": 0.14, "linewidth": 0}
            axes.fill_between(x, np.where(np.isnan(low), floor, low), high, **shade)
        if series.label and series.x:
            # Sample paths look alike, so one entry stands for them all.
            legend.setdefault("single runs" if kind == "path" else series.label, line)
        drawn[kind] += 1
    return legend


def _style(series: Series, kind: str, index: int) -> dict[str, Any]:
    colour = _COLOURS[index % len(_COLOURS)]
    dashes = (0, _DASHES[index % len(_DASHES)])
    if kind == "path":
        return {"color": "0.6", "linewidth": 0.45, "zorder": 1.8}
    if kind == "observed":
        lone = "o" if len(series.x) == 1 else ""
        return {"color": "black", "linewidth": 1.5, "linestyle": dashes, "marker": lone, "zorder": 3}
    if kind in ("rate", "points"):
        return {
            "color": "black" if index == 0 else colour,
            "linestyle": "none",
            "marker": _POINT_MARKERS[index % len(_POINT_MARKERS)],
            "markersize": 3.6 if len(series.x) < 100 else 1.2,
            "markeredgewidth": 0.6,
            "markerfacecolor": "white" if index % 3 == 2 else None,
            "zorder": 3,
        }
    # Markers are staggered, so that two bounds that coincide both stay visible.
    spacing = max(len(series.x) // 6, 1) if len(series.x) > 12 else 1
    return {
        "color": colour,
        "linewidth": 0.95,
        "linestyle": dashes,
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": 3.2,
        "markeredgewidth": 0.7,
        "markerfacecolor": "white",
        "markevery": (index * max(spacing // 4, 1) % spacing, spacing),
    }


def _intervals(
    axes: Axes, x: Places, heights: tuple[Places, Places, Places], floor: float, colour: str
) -> None:
    """A bar around each point. Zero has no place on a log axis, so only its upper limit is marked."""
    y, low, high = heights
    seen = np.isfinite(y)
    axes.vlines(x[seen], np.where(np.isnan(low), floor, low)[seen], high[seen], color=colour, linewidth=0.6)
    axes.plot(
        x[~seen], high[~seen], "v", color=colour, markersize=3, markerfacecolor="white", markeredgewidth=0.6
    )


def _label_values(axes: Axes, axis: Axis, title: str) -> float:
    """Label the upright axis with numbers, and give the margin that they need."""
    ticks = axis.ticks(7)
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set_ylim(axis.low, axis.high)
    label = _text(title, 38, 2)
    axes.set_ylabel(label, parse_math=False, labelpad=3)
    letters = max((sum(each in "0123456789.-−×" for each in tick) for tick in ticks.values()), default=1)
    return 0.3 + 0.06 * letters + _LINE_HEIGHT * label.count("\n")


def _label_rows(axes: Axes, labels: Sequence[str]) -> tuple[float, float]:
    """Label the upright axis with names, and give the margin and the height that they need."""
    names = [_text(label, ROW_LETTERS, 1) for label in labels]
    axes.set_yticks([])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.hlines(range(len(names)), 0, 1, transform=axes.get_yaxis_transform(), color="0.9", lw=0.4, zorder=1)
    axes.axvline(0, color="black", linewidth=0.6)
    place: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center_baseline"}
    for row, name in enumerate(names):
        axes.text(-0.02, row, name, fontsize=7.5, parse_math=False, **place)
    return 0.12 + _LETTER_WIDTH * max(map(len, names)), _ROW_HEIGHT * (len(names) + 1)


def _add_legend(canvas: Canvas, entries: dict[str, Artist]) -> float:
    """Put the legend under the axes, where it hides nothing, and give its height."""
    if not entries:
        return 0
    labels = [_text(label, _LEGEND_LETTERS - 8, 2) for label in entries][:_LEGEND_ENTRIES]
    columns = min(len(labels), max(_LEGEND_LETTERS // (max(map(len, labels)) + 6), 1), 3)
    left_out = len(entries) - len(labels)
    legend = canvas.legend(
        list(entries.values())[: len(labels)],
        ["label"] * len(labels),
        title=f"and {left_out} more series" if left_out else None,
        loc="lower center",
        ncols=columns,
        frameon=False,
        fontsize=7.5,
        handlelength=2.8,
        handletextpad=0.5,
        columnspacing=1,
        labelspacing=0.3,
        borderaxespad=0,
    )
    # Set afterwards, since a legend drops a label that starts with an underscore and parses one with dollars.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
    lines = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in labels) + bool(left_out)
    return 0.08 + _LINE_HEIGHT * lines


def _text(label: str, width: int, lines: int) -> str:
    """A label cut to fit, with its footnote's sign, and the code point of each character that the fonts lack."""
    known = "".join(
        each if each.isascii() and each.isprintable() else _glyph(each) for each in " ".join(label.split())
    )
    signs = "".join(sign for sign in "★†‡" if sign in label)
    return textwrap.fill(known, width, max_lines=lines, placeholder="…" + signs)


def _glyph(character: str) -> str:
    return character if ord(character) in _code_points() else f"[U+{ord(character):04X}]"


@cache
def _code_points() -> frozenset[int]:
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    fonts = (FT2Font(str(folder / name)) for name in ("STIXGeneral.ttf", "DejaVuSans.ttf"))
    return frozenset(point for font in fonts for point in font.get_charmap())


if __name__ == "__main__":
    pickle.dump(draw_all(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
