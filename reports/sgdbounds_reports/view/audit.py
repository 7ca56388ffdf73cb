"""An audit: the summary, the errata, the strength of the checks, and every finding."""

from collections.abc import Sequence

from sgdbounds_bounds.arithmetic import display
from sgdbounds_reports.view import findings as finding_views
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import (
    Block,
    Card,
    Column,
    Headline,
    Paragraph,
    Rows,
    Table,
    Text,
    Topic,
    joined,
)
from sgdbounds_verify.results import Finding, Verdict


def summary(findings: Sequence[Finding], unexpected: Sequence[Finding]) -> list[Block]:
    claims = {each.claim for each in findings}
    refuted = {each.claim for each in findings if each.verdict is Verdict.REFUTED}
    cards = [
        Card(
            "Checked", wording.plural(len(claims), "claim"), f"In {wording.plural(len(findings), 'check')}."
        ),
        Card(
            "Refuted",
            wording.plural(len(refuted), "claim"),
            "Each is set out below with its witness." if refuted else "No check found a witness.",
            "caution" if refuted else "neutral",
        ),
        Card(
            "Unexpected",
            wording.plural(len(unexpected), "finding"),
            "Forms recorded as proved that a check refutes, or recorded as refuted that none does.",
            "bad" if unexpected else "good",
        ),
    ]
    return [Headline(cards), _tally(findings)]


def _tally(findings: Sequence[Finding]) -> Table:
    verdicts = [verdict for verdict, _ in wording.tally(findings)]
    groups = []
    for name, members in wording.grouped(findings, wording.family).items():
        rows: list[list[Text]] = []
        for form, alike in wording.grouped(members, lambda each: each.form).items():
            counts = dict(wording.tally(alike))
            rows.append([form, *(wording.count(counts.get(verdict)) for verdict in verdicts)])
        groups.append(Rows(name, rows))
    own = any(each.form in ("repaired", "sharper") for each in findings)
    note = " The repaired and sharper forms are sgdbounds' own, and not peer reviewed." if own else ""
    columns = [Column("Form", "name"), *(Column(verdict.value.capitalize()) for verdict in verdicts)]
    return Table(
        "summary", "The checks, by verdict.", columns, groups, key=wording.verdict_key(findings) + note
    )


def in_full(chosen: Sequence[Finding], findings: Sequence[Finding]) -> list[Block]:
    return [finding_views.entry(each, findings) for each in chosen]


def errata(findings: Sequence[Finding], texts: dict[str, str]) -> list[Block]:
    """Every finding that concerns an erratum or refutes a claim, with its witness and its replay command."""
    chosen = sorted(
        filter(_is_erratum, findings),
        key=lambda each: (each.erratum is None, each.erratum or ""),
    )
    if not chosen:
        return []
    groups = []
    details: list[Block] = []
    for key, members in wording.grouped(chosen, lambda each: each.erratum).items():
        heading = f"Erratum {key}" if key else "Other refutations"
        groups.append(Rows(heading, [_erratum_row(each, findings) for each in members]))
        details += [Topic(heading, wording.prose(texts.get(key or "", ""))), *in_full(members, findings)]
    columns = [*wording.CLAIM_COLUMNS, Column("Verdict", "name"), Column("Statement", "prose")]
    caption = "The errata: each printed statement and its repair."
    return [Table("errata", caption, columns, groups, wording.footnotes(chosen)), *details]


def _erratum_row(finding: Finding, among: Sequence[Finding]) -> list[Text]:
    return [*finding_views.names(finding, among), wording.badge(finding.verdict), finding.title]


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
        [*finding_views.names(each, findings), wording.measured(each.tightness), _factor(each), each.instance]
        for each in weak
    ]
    columns = [
        *wording.CLAIM_COLUMNS,
        Column("Tightness"),
        Column("Shrink factor"),
        Column("Instance", "prose"),
    ]
    caption = "Weak checks, which would miss a constant that is ten times too small."
    return [introduction, Table("weak-checks", caption, columns, [Rows("", rows)], wording.footnotes(weak))]


def _factor(finding: Finding) -> Text:
    if finding.refuted_when_shrunk is None:
        return "none" if finding.weak else display.MISSING
    return wording.count(finding.refuted_when_shrunk)


def every_finding(findings: Sequence[Finding]) -> list[Block]:
    columns = [
        Column("Claim", "prose"),
        Column("Id", "id"),
        Column("Verdict", "name"),
        Column("Tightness"),
        Column("Shrink factor"),
    ]
    key = (
        "Tightness: the largest ratio of observed value to bound. "
        "Shrink factor: the first divisor of the bound at which the check refutes it."
    )
    return [
        Table(
            "",
            f"{name}.",
            columns,
            [Rows("", [_finding_row(each, members) for each in members])],
            wording.footnotes(members),
            key,
        )
        for name, members in wording.grouped(findings, wording.family).items()
    ]


def _finding_row(finding: Finding, among: Sequence[Finding]) -> list[Text]:
    name, claim_id = finding_views.names(finding, among)
    title = "" if finding.title == finding.label else wording.with_formulas(finding.title)
    return [
        joined([name, title], ": "),
        claim_id,
        wording.badge(finding.verdict),
        wording.measured(finding.tightness),
        (_factor(finding), " (weak)" if finding.weak else ""),
    ]
