"""An audit: the summary, the errata, the strength of the checks, and every finding."""

from collections.abc import Iterable, Sequence

from sgdbounds_reports.view import findings as finding_views
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import Block, Card, Headline, Paragraph, Topic
from sgdbounds_reports.view.spans import Text, joined
from sgdbounds_reports.view.tables import ID, VERDICT, Column, Row, Table
from sgdbounds_verify.results import Finding, Verdict


def summary(findings: Sequence[Finding], unexpected: Sequence[Finding]) -> list[Block]:
    claims = wording.plural(len({each.claim for each in findings}), "claim")
    refuted = len({each.claim for each in findings if each.verdict is Verdict.REFUTED})
    witnesses = "Each is set out below with its witness." if refuted else "No check found a witness."
    surprises = "Forms recorded as proved that a check refutes, or recorded as refuted that none does."
    cards = [
        Card("Checked", claims, f"In {wording.plural(len(findings), 'check')}."),
        Card("Refuted", wording.plural(refuted, "claim"), witnesses, "caution" if refuted else "neutral"),
        Card(
            "Unexpected",
            wording.plural(len(unexpected), "finding"),
            surprises,
            "bad" if unexpected else "good",
        ),
    ]
    return [Headline(cards), _tally(findings)]


def _tally(findings: Sequence[Finding]) -> Table:
    def row(form: str, alike: list[Finding]) -> Row:
        counts = wording.tally(alike)
        cells: Row = {each.capitalize(): wording.count(counts.get(each)) for each in wording.tally(findings)}
        return {Column("Form", "name"): form, **cells}

    groups = {
        name: [row(*each) for each in wording.grouped(members, lambda each: each.form).items()]
        for name, members in wording.grouped(findings, wording.family).items()
    }
    own = any(each.form in ("repaired", "sharper") for each in findings)
    note = " The repaired and sharper forms are sgdbounds' own, and not peer reviewed." if own else ""
    return Table.of("summary", "The checks, by verdict.", groups, key=wording.verdict_key(findings) + note)


def in_full(chosen: Iterable[Finding], findings: Sequence[Finding]) -> list[Block]:
    return [finding_views.entry(each, findings) for each in chosen]


def errata(findings: Sequence[Finding], texts: dict[str, str]) -> list[Block]:
    """Every finding that concerns an erratum or refutes a claim, with its witness and its replay command."""
    chosen = sorted(
        filter(_is_erratum, findings), key=lambda each: (each.erratum is None, each.erratum or "")
    )
    groups: dict[Text, list[Row]] = {}
    details: list[Block] = []
    for key, members in wording.grouped(chosen, lambda each: each.erratum).items():
        heading = f"Erratum {key}" if key else "Other refutations"
        groups[heading] = [_erratum_row(each, findings) for each in members]
        details += [Topic(heading, wording.prose(texts.get(key or "", ""))), *in_full(members, findings)]
    caption = "The errata: each printed statement and its repair."
    return [Table.of("errata", caption, groups, wording.footnotes(chosen)), *details] if chosen else []


def _erratum_row(finding: Finding, among: Sequence[Finding]) -> Row:
    said: Row = {VERDICT: wording.badge(finding.verdict), Column("Statement", "prose"): finding.title}
    return finding_views.names(finding, among) | said


def remaining_claims(findings: Sequence[Finding], unexpected: Sequence[Finding]) -> list[Block]:
    """The claims that no other section sets out."""
    return in_full([each for each in findings if not _is_erratum(each) and each not in unexpected], findings)


def _is_erratum(finding: Finding) -> bool:
    return bool(finding.erratum) or wording.is_broken(finding)


def strength(findings: Sequence[Finding]) -> list[Block]:
    """How far a bound had to be shrunk before its check refuted it, and which checks are weak."""
    tested = [each for each in findings if each.refuted_when_shrunk is not None or each.weak is not None]
    if not tested:
        return []
    weak = [each for each in tested if each.weak]
    introduction = Paragraph(
        "A check is worth only as much as its power to fail. Each bound was therefore divided by 2, 10, 100 "
        "and so on until its check refuted it, and a check that needs a factor above 10 is called weak. "
        f"Weak checks: {len(weak)} of {len(tested)}."
    )
    if not weak:
        return [introduction]
    rows = [
        finding_views.names(each, findings) | _strength(each) | {Column("Instance", "prose"): each.instance}
        for each in weak
    ]
    caption = "Weak checks, which would miss a constant that is ten times too small."
    return [introduction, Table.of("weak-checks", caption, {"": rows}, wording.footnotes(weak))]


def _strength(finding: Finding, remark: str = "") -> Row:
    shrunk = finding.refuted_when_shrunk
    factor = "none" if finding.weak and shrunk is None else wording.count(shrunk)
    return {"Tightness": wording.measured(finding.tightness), "Shrink factor": (factor, remark)}


def every_finding(findings: Sequence[Finding]) -> list[Block]:
    key = (
        "Tightness: the largest ratio of observed value to bound. "
        "Shrink factor: the first divisor of the bound at which the check refutes it."
    )
    return [
        Table.of("", f"{name}.", {"": [_row(each, alike) for each in alike]}, wording.footnotes(alike), key)
        for name, alike in wording.grouped(findings, wording.family).items()
    ]


def _row(finding: Finding, among: Sequence[Finding]) -> Row:
    title = "" if finding.title == finding.label else wording.with_formulas(finding.title)
    return {
        Column("Claim", "prose"): joined([finding_views.label(finding, among), title], ": "),
        ID: wording.claim_id(finding),
        VERDICT: wording.badge(finding.verdict),
        **_strength(finding, " (weak)" if finding.weak else ""),
    }
