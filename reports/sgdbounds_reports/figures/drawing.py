"""A figure's marks and words, for a journal's column and readable without colour. `figure.typ` sets them."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np

from sgdbounds_reports.figures.scales import Axis, Places, places
from sgdbounds_reports.view.model import ROW_LETTERS, Figure
from sgdbounds_verify.results import Chart, Series

_PLOT_HEIGHT, _ROW_HEIGHT = 148, 8.3  # in points
_LEGEND_LETTERS, _LEGEND_ENTRIES = 62, 16
_DECADES_BELOW_THE_RATES = 3

# Each series differs from the others in dashes and marker; colour only repeats that.
_COLOURS = ("#0b5cad", "#c2410c", "#0f7b5f", "#8e3b8e", "#9a6b00", "#3b8fc2", "#b3264f", "#5b6b1f")
_DASHES = ((), (5, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.5, 1.2))
_MARKERS = ("circle", "square", "up", "diamond", "down", "plus", "left", "cross")
_POINT_MARKERS = ("circle", "cross", "square", "up", "diamond", "down")

NOT_IN_THE_FONTS = re.compile("[^ -~¡-¬®-\u04ffא-ת\u1e00-\u1fff‐-‧‰-⁞⁰-⅑←-⌋■-☆⟦-⟿𝐀-𝟿]")
"""All but the Latin, Greek, Cyrillic and Hebrew letters, punctuation, and the signs of mathematics."""

Points = list[list[float]]


@dataclass(frozen=True)
class _Style:
    """A line's width and a marker's size are in points, and dashes in widths of the line."""

    colour: str = "#000000"
    width: float = 0.6
    dashes: tuple[float, ...] = ()
    marker: str = "circle"
    size: float = 3.2
    hollow: bool = False


@dataclass(frozen=True)
class _Layer:
    """What is drawn in one style: lines, shaded bands and markers."""

    style: _Style
    lines: list[Points] = field(default_factory=list)
    bands: list[Points] = field(default_factory=list)
    markers: Points = field(default_factory=list)


def layout(figure: Figure) -> dict[str, Any]:
    """The figure's marks and words, as `figure.typ` reads them."""
    chart, rows = figure.chart, figure.row_labels
    across, upward = _extents(chart)
    y_ticks, layers = upward.ticks(7), []
    if rows:
        across = Axis(min(across.low, -1.05), max(across.high, 0.1), is_log=True)
        upward = Axis(len(rows) - 0.4, -0.6, is_log=False)
        y_ticks = {row: (_text(name, ROW_LETTERS, 1), "") for row, name in enumerate(rows)}
        layers.append(_Layer(_Style(), [[[across.share(0), 0], [across.share(0), 1]]]))
    legend = _plot(figure, across, upward, layers)
    labels = [_text(label, _LEGEND_LETTERS - 8, 2) for label in list(legend)[:_LEGEND_ENTRIES]]
    return {
        "height": _ROW_HEIGHT * (len(rows) + 1) if rows else _PLOT_HEIGHT,
        "has_rows": bool(rows),
        "x_label": _text(chart.x_label, 55, 2),
        "y_label": _text(chart.y_label, 38, 2),
        "x_ticks": [(across.share(place), label) for place, label in across.ticks(6).items()],
        "y_ticks": [(1 - upward.share(place), label) for place, label in y_ticks.items()],
        "layers": layers,
        "legend": list(zip(labels, legend.values(), strict=False)),
        "legend_columns": np.clip(_LEGEND_LETTERS // (max(map(len, labels), default=0) + 6), 1, 3).item(),
        "legend_note": f"and {len(legend) - len(labels)} more series" * (len(legend) > len(labels)),
    }


def _extents(chart: Chart) -> tuple[Axis, Axis]:
    across = [places(series.x, chart.x_scale) for series in chart.series]
    upward = [place for series in chart.series for place in _heights(series, chart.y_scale)]
    rates = [place for series in chart.series if series.role == "rate" for place in _heights(series, "log")]
    if rates and chart.y_scale == "log":
        # A tail bound falls to 1e-300, far below any rate that the runs could show.
        floor = Axis.around(rates, "log").low - _DECADES_BELOW_THE_RATES
        upward = [np.maximum(place, floor) for place in upward]
    return Axis.around(across, chart.x_scale), Axis.around(upward, chart.y_scale)


def _heights(series: Series, scale: str) -> list[Places]:
    """The places of y and of the low and high ends of its band."""
    return [places(part or [None] * len(series.y), scale) for part in (series.y, series.low, series.high)]


def _plot(figure: Figure, across: Axis, upward: Axis, layers: list[_Layer]) -> dict[str, _Layer]:
    """Add every series to the layers, with what was observed on top, and give the legend's entries."""
    chart, order = figure.chart, {label: index for index, label in enumerate(figure.style_order)}
    legend: dict[str, _Layer] = {}
    drawn: Counter[str] = Counter()
    for series in sorted(chart.series, key=lambda each: each.role in ("mean", "quantile")):
        kind = {"curve": "bound", "mean": "observed", "quantile": "observed"}.get(series.role, series.role)
        style, marked = _style(kind, order.get(series.label, drawn[kind]), len(series.x))
        x = across.share(places(series.x, chart.x_scale))
        y, low, high = (1 - upward.share(part) for part in _heights(series, chart.y_scale))
        low = np.nan_to_num(low, nan=1)  # Zero has no place on a log axis, so such a band reaches the floor.
        markers, is_joined = _points(x[marked], y[marked]), kind not in ("rate", "points")
        if is_joined:
            bands = [_points(*edge[:2]) + _points(*edge[::2])[::-1] for edge in _unbroken(x, high, low)]
            layers.insert(0, _Layer(style, bands=bands))
            layers.append(_Layer(style, [_points(*part) for part in _unbroken(x, y)], markers=markers))
        else:  # A bar around each point. Where the point has no place, only its upper limit is marked.
            bars = [[[at, top], [at, bottom]] for at, top, bottom, _ in _points(x, high, low, y)]
            limits = _points(x[np.isnan(y)], high[np.isnan(y)])
            layers.append(_Layer(style, bars, markers=markers))
            layers.append(_Layer(replace(style, marker="down", size=3, hollow=True), markers=limits))
        if series.label and series.x:
            line, centre = [[0, 0.5], [1, 0.5]], [0.5, 0.5]
            sample = _Layer(style, [line] * is_joined, markers=[centre] * bool(x[marked].size))
            # Sample paths look alike, so one entry stands for them all.
            legend.setdefault("single runs" if kind == "path" else series.label, sample)
        drawn[kind] += 1
    return legend


def _points(*columns: Places) -> Points:
    """The rows of these columns that have a place in each."""
    rows = np.column_stack(columns)
    return rows[np.isfinite(rows).all(axis=1)].round(5).tolist()


def _unbroken(*columns: Places) -> list[np.ndarray]:
    """The columns, cut wherever one of them has no place."""
    parts = groupby(np.column_stack(columns), key=lambda row: np.isfinite(row).all())
    return [np.transpose(list(rows)) for has_place, rows in parts if has_place]


def _style(kind: str, index: int, points: int) -> tuple[_Style, slice]:
    """The style of the series that has this index among its kind, and which of its points get a marker."""
    colour, dashes = _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
    if kind == "path":
        return _Style("#999999", 0.45), slice(0)
    if kind == "observed":
        return _Style(width=1.5, dashes=dashes, size=5), slice(points == 1)
    if kind in ("rate", "points"):
        marker, size = _POINT_MARKERS[index % len(_POINT_MARKERS)], 3.6 if points < 100 else 1.2
        return _Style(colour if index else "#000000", 0.6, (), marker, size, index % 3 == 2), slice(None)
    # Markers are staggered, so that two bounds that coincide both stay visible.
    spacing = points // 6 if points > 12 else 1
    marked = slice(index * max(spacing // 4, 1) % spacing, None, spacing)
    return _Style(colour, 0.95, dashes, _MARKERS[index % len(_MARKERS)], hollow=True), marked


def _text(label: str, width: int, lines: int) -> str:
    """A label cut to fit, with its footnote's sign, and the code point of each character that the fonts lack."""
    known = NOT_IN_THE_FONTS.sub(lambda found: f"[U+{ord(found[0]):04X}]", " ".join(label.split()))
    signs = "".join(sign for sign in "★†‡" if sign in label)
    kept = textwrap.wrap(known, width)
    if len(kept) > lines:  # textwrap's own cut leaves nothing of one long word.
        kept[lines - 1 :] = [kept[lines - 1][: width - len(signs) - 1] + "…" + signs]
    return "\n".join(kept)
