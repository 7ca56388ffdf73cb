"""The figures of a report: the stored charts, and those derived from a sweep or from an audit's findings."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.plans import Candidate, ObservedCount, Sweep
from sgdbounds_reports.view import findings as finding_views
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import ROW_LETTERS, Figure
from sgdbounds_reports.view.spans import joined, plain
from sgdbounds_verify.results import Chart, Finding, Results, Series

_ROWS_TO_A_FIGURE = 48


def stored(results: Results, bounds: int) -> list[Figure]:
    """The result's own charts, in which a bound keeps its dashes and its marker from one to the next."""
    ranking = _ranking(results)
    figures = [figure(_thinned(chart, ranking, bounds), results.findings) for chart in results.charts]
    labels = (
        each.label for shown in figures for each in shown.chart.series if each.role in ("bound", "curve")
    )
    order = tuple(dict.fromkeys(labels))
    return [replace(each, style_order=order) for each in figures] if results.kind != "audit" else figures


def _ranking(results: Results) -> list[str]:
    """The claims, most telling first: broken ones, the study's own, the plan's best, and each form's tightest."""
    best = results.plan.best.claim if results.plan and results.plan.best else None
    tightest = sorted(results.findings, key=lambda each: -(finding_views.tightness(each) or 0))
    alike = wording.grouped(tightest, lambda each: (each.form, each.quantity)).values()
    ranks = {
        each.claim: (not wording.is_broken(each), each.standing != "unproved", each.claim != best, place)
        for members in alike
        for place, each in enumerate(members)
    }
    return sorted(ranks, key=ranks.__getitem__)


def _thinned(chart: Chart, ranking: list[str], bounds: int) -> Chart:
    """The chart with at most so many claims' bounds."""
    present = {each.claim for each in chart.series}
    ranked = [claim for claim in ranking if claim in present]
    if len(ranked) <= bounds:
        return chart
    series = [each for each in chart.series if each.claim not in ranked[bounds:]]
    caption = f"{chart.caption} The figure shows {bounds} of the {len(ranked)} bounds.".strip()
    return chart.model_copy(update={"series": series, "caption": caption})


def figure(chart: Chart, findings: Sequence[Finding] = ()) -> Figure:
    """A chart with its caption. A figure travels alone, so each claim's line carries that claim's footnotes."""
    known = {each.claim: each for each in findings}
    drawn = [known[each.claim] for each in chart.series if each.claim in known]
    labels = {each.claim: plain(finding_views.label(each, drawn)) for each in drawn}
    series = [
        each.model_copy(update={"label": labels.get(each.claim or "", each.label)}) for each in chart.series
    ]
    limits = chart.y_scale == "log" and any(0 in each.y for each in series if each.role == "rate")
    note = "Where no run failed, a triangle marks the upper confidence limit." if limits else ""
    words = " ".join(wording.sentence(part) for part in (chart.title, chart.caption, note) if part)
    caption = joined([wording.with_formulas(words), *finding_views.footnotes(drawn)], " ")
    return Figure(_file_stem(chart.name), caption, chart.model_copy(update={"series": series}))


def _file_stem(name: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", name.lower()))[:80] or "figure"


def sweep_figures(sweep: Sweep) -> list[Figure]:
    """Counts against the swept value; nothing where fewer than two of them fit a double."""
    points = [
        (float(row.value), float(str(each.iterations)), each)
        for row in sweep.rows
        for each in (row.best, *(count for count in row.observed if count.certified))
        if each and each.iterations and display.is_decimal(row.value)
    ]
    points = sorted((each for each in points if math.isfinite(each[0] + each[1])), key=lambda each: each[0])
    if len(points) < 2:
        return []
    labelled = wording.grouped(points, lambda each: _legend(each[2]))
    chart = Chart(
        name="sweep",
        title=f"The best count against {sweep.name}",
        caption=" ".join(map(plain, wording.footnotes(row.best for row in sweep.rows if row.best))),
        x_label=sweep.name,
        y_label="iterations",
        x_scale="log" if points[0][0] > 0 and points[-1][0] >= 8 * points[0][0] else "linear",
        series=[
            Series(label=label, role="bound", x=[x for x, _, _ in own], y=[y for _, y, _ in own])
            for label, own in labelled.items()
        ],
    )
    return [figure(chart)]


def _legend(count: Candidate | ObservedCount) -> str:
    if isinstance(count, ObservedCount):
        return "certified"
    return plain(wording.claim_name(count)) + " (no guarantee)" * bool(count.doubts)


def tightness_figures(findings: Sequence[Finding]) -> list[Figure]:
    """A row for each claim, at the largest observed / bound of all its checks, tightest first."""
    measured = [each for each in findings if each.tightness and 0 < each.tightness < math.inf]
    figures = []
    for name, members in wording.grouped(measured, wording.family).items():
        forms = wording.grouped(members, lambda each: (each.claim, each.form)).values()
        rows = sorted((max(alike, key=_tightness) for alike in forms), key=_tightness, reverse=True)
        size = math.ceil(len(rows) / math.ceil(len(rows) / _ROWS_TO_A_FIGURE))
        figures += [
            _tightness_figure(name, rows[top : top + size], continued=top > 0)
            for top in range(0, len(rows), size)
        ]
    return figures


def _tightness(finding: Finding) -> float:
    return finding.tightness or 0


def _tightness_figure(name: str, findings: list[Finding], *, continued: bool) -> Figure:
    kinds = wording.grouped(enumerate(findings), lambda row: _kind(row[1]))
    key = "The largest ratio of observed value to bound that each check met; past 1 the bound is broken."
    chart = Chart(
        name=f"tightness-{name}",
        title=f"{name}: how tight the checks are" + (", continued" if continued else ""),
        caption=" ".join([key, *map(plain, wording.footnotes(findings))]),
        x_label="observed / bound",
        y_label="",
        y_scale="linear",
        series=[
            Series(
                label=kind,
                role="points",
                x=[_tightness(each) for _, each in kinds.get(kind, [])],
                y=[row for row, _ in kinds.get(kind, [])],
            )
            # Empty kinds stay, so that each keeps its marker from one figure to the next.
            for kind in ("not refuted", "refuted", "weak check")
        ],
    )
    return replace(figure(chart), row_labels=tuple(_row_label(each, findings) for each in findings))


def _row_label(finding: Finding, among: list[Finding]) -> str:
    """The claim's name, with the end of its id where others share the name. A long name yields to the id."""
    name, part = finding.label, finding.claim.rpartition(".")[2]
    if part.isalpha() and any(other.label == name and other.claim != finding.claim for other in among):
        name += f" ({part})"
    return plain(
        (name if finding.label and len(name) < ROW_LETTERS else finding.claim, wording.sign(finding))
    )


def _kind(finding: Finding) -> str:
    if wording.is_broken(finding):
        return "refuted"
    return "weak check" if finding.weak else "not refuted"
