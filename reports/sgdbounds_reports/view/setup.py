"""What was run: the problem, its constants with their origins, and how to reproduce it."""

import json
import re
import textwrap
from typing import Any

from sgdbounds_bounds.arithmetic import display
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import Block, Listing, Pairs, Paragraph, filled
from sgdbounds_reports.view.spans import Badge, Code, Math, Number, Text, Tone, joined
from sgdbounds_reports.view.tables import Column, Row, Table
from sgdbounds_verify.results import ConstantRecord, OptimumRecord, PaperRecord, Results, Verdict

_ORIGINS: dict[str, tuple[Tone, str]] = {
    "proved": ("good", "Proved: derived from the problem."),
    "given": ("neutral", "Given: assumed."),
    "estimated": ("caution", "Estimated: found by sampling, so that nothing resting on it is a guarantee."),
    "contradicted": ("bad", "Contradicted: given, but false for this problem."),
}
_LONGEST_VALUE = 400


def definitions(results: Results) -> list[Block]:
    """What each measure is, and the iterate that it is taken at."""
    items: list[tuple[str, Text]] = []
    judged = {each.measure for each in results.findings if each.verdict is not Verdict.INAPPLICABLE}
    # The first measure is that of the plan's target.
    planned = results.measures[:1] if results.plan or not any(judged) else []
    for each in (each for each in results.measures if each.name in judged or each in planned):
        meaning = joined([Math(each.latex) if each.latex else "", wording.with_formulas(each.definition)])
        items.append(("Measure", (joined([wording.capitalised(each.label), meaning], ": "), ".")))
        items += [("Iterate", wording.prose(each.iterate))] if each.iterate else []
    return filled(Pairs(items))


def optimum(record: OptimumRecord) -> Text:
    """f*, the gap at the start, and whether the constraint is active."""
    low, high = display.bound(record.low, 6, up=False), display.bound(record.high, 6)
    between = ("f* lies between ", Number(low), " and ", Number(high))
    value = ("f* = ", Number(low)) if low == high else between
    active = record.constraint_active
    parts: list[Text] = [
        (value, "" if record.origin == "proved" else f" ({record.origin})"),
        ("the gap at the start is ", Number(display.bound(record.start_gap))) if record.start_gap else "",
        "" if active is None else f"the constraint is {'active' if active else 'not active'}",
    ]
    return (joined(parts, "; "), ".")


def problem(results: Results) -> list[Block]:
    described = [(name, wording.with_formulas(text)) for name, text in results.problem.items()]
    described += [("Optimum", optimum(results.optimum))] if results.optimum else []
    blocks = filled(Pairs(described))
    if (method := results.method) and method.update:
        values, state = wording.assignments(method.values), wording.assignments(method.state)
        given = Pairs.of({"Method": method.title, "Values": values, "Starting with": state})
        blocks += [given, Listing(method.update.strip())]
    if results.constants:
        rows = list(map(_constant_row, results.constants))
        origins = {constant.origin for constant in results.constants}
        meanings = [meaning for origin, (_, meaning) in _ORIGINS.items() if origin in origins]
        key = " ".join([*meanings, "Values are rounded to the safe side."])
        blocks.append(Table.of("constants", "The constants and their origins.", {"": rows}, key=key))
    return blocks


def _constant_row(constant: ConstantRecord) -> Row:
    return {
        Column("Symbol", "name"): Math(constant.latex),
        Column("Name", "id"): Code(constant.name),
        "Value": wording.constant(constant),
        Column("Origin", "name"): Badge(constant.origin, _ORIGINS.get(constant.origin, _ORIGINS["given"])[0]),
        Column("Meaning", "prose"): joined(
            [wording.prose(constant.meaning), wording.prose(constant.how)], " "
        ),
    }


def citation(paper: PaperRecord) -> str:
    place = f"arXiv:{paper.arxiv}" if paper.arxiv else paper.venue
    return f"{', '.join(paper.authors)}. {paper.title}. {place}, {paper.year}."


def reproduction(results: Results) -> list[Block]:
    seed = "" if results.seed is None else str(results.seed)
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    blocks = filled(Listing(results.command or ""), Pairs.of({"Seed": seed, "Versions": versions}))
    if results.study:
        lead = Paragraph(("The study, which ", Code("results.json"), " holds in full:"))
        blocks += [lead, Listing(_study_text(results.study))]
    return blocks


def _study_text(study: dict[str, Any]) -> str:
    """The study laid out as its file is, with long values cut."""
    tables = [(f"[{name}]", value) for name, value in study.items() if isinstance(value, dict)]
    tables += [("[[claims]]", claim) for claim in study.get("claims") or () if isinstance(claim, dict)]
    top = {name: value for name, value in study.items() if name != "claims" and not isinstance(value, dict)}
    parts = [_lines(top), *(f"{heading}\n{lines}" for heading, table in tables if (lines := _lines(table)))]
    return "\n\n".join(filter(None, parts))


def _lines(table: dict[str, Any]) -> str:
    lines = _entries({name: value for name, value in table.items() if _value(value) not in ("[]", "{  }")})
    return "\n".join(
        line if len(line) <= _LONGEST_VALUE else textwrap.shorten(line, _LONGEST_VALUE, placeholder=" ...")
        for line in lines
    )


def _entries(table: dict[str, Any]) -> list[str]:
    return [
        f"{name if re.fullmatch('[A-Za-z0-9_-]+', name) else _value(name)} = {_value(value)}"
        for name, value in table.items()
        if value is not None
    ]


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_entries(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
