"""A plan: its headline, the counts of every claim, the observed counts and a sweep."""

from collections.abc import Sequence
from string import ascii_lowercase
from textwrap import wrap

from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.plans import Candidate, ObservedCount, Plan, Sweep
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import Block, Bullets, Card, Listing, Pairs, Paragraph, filled
from sgdbounds_reports.view.spans import Code, Number, Text, joined, plain
from sgdbounds_reports.view.tables import CLAIM, ID, Column, Row, Table
from sgdbounds_verify.results import Finding, Verdict

_KIND, _REMARKS = Column("Kind", "name"), Column("Remarks", "prose")


def is_guarantee(candidate: Candidate) -> bool:
    return candidate.guarantee and candidate.status == "ok"


def kind(record: Candidate | ObservedCount) -> str:
    """What a count is worth. Where an author reports on their own claim, its count is a prediction."""
    if isinstance(record, ObservedCount):
        return "Certified" if record.certified else "Observed"
    if is_guarantee(record):
        return "Guaranteed"
    return "No guarantee" if record.doubts or record.form else "Predicted"


def count(record: Candidate | ObservedCount, digits: int = display.FULL_DIGITS) -> Text:
    if isinstance(record, ObservedCount) and not record.reached:
        is_estimate = record.interval is not None and int(record.iterations) > int(record.interval[0])
        return (
            "about " if is_estimate else "not reached in ",
            Number(display.count(record.iterations, up=False)),
        )
    lead = "about " if display.is_rounded(record.iterations, digits) else ""
    return (lead, Number(display.count(record.iterations, digits=digits)))


def _in_words(record: Candidate | ObservedCount) -> Text:
    return (count(record), " iteration" if str(record.iterations) == "1" else " iterations")


def _costs(record: Candidate | ObservedCount, digits: int) -> Row:
    """The step is never rounded, since a count holds for its step as printed."""
    gradients = record.gradient_evaluations
    return {
        "Iterations": count(record, digits),
        "Epochs": wording.count(record.epochs) if record.epochs else "",
        "Gradient evaluations": wording.count(gradients) if gradients else "",
        Column("Step", "name"): Code(record.step) if record.step else "",
    }


def best_card(plan: Plan) -> Card:
    best = plan.best
    if best is None or best.iterations is None:
        return Card("No guarantee", "No count", "No claim reaches this target.", "caution")
    source = ("By ", wording.name_and_id(best), (" at step ", Code(best.step)) if best.step else "", ".")
    proviso = wording.PROVISO if is_guarantee(best) and best.origin == "given" else ""
    detail = joined([source, wording.form_note(best), *map(wording.prose, best.doubts), proviso], " ")
    return Card(kind(best), _in_words(best), detail, "good" if is_guarantee(best) else "caution")


def observed_card(observed: ObservedCount) -> Card:
    detail = (wording.capitalised(observed.label), ", ", Code(observed.step), ". ", _worth(observed))
    return Card(kind(observed), _in_words(observed), detail, "good" if observed.certified else "neutral")


def _worth(observed: ObservedCount) -> Text:
    if observed.certified:
        risk = Number(display.upper_limit(observed.risk))
        return ("For this problem alone, and wrong with probability at most ", risk, ".")
    if observed.interval is None:
        return "Simulated, so no guarantee."
    low, high = observed.interval
    upper = (" to ", wording.count(high)) if high else " or more"
    return ("Simulated, so no guarantee; 95% interval ", Number(display.count(low, up=False)), upper, ".")


def best_in_full(plan: Plan, digits: int = display.FULL_DIGITS) -> list[Block]:
    """Every digit of the best count, where it is shown rounded."""
    if plan.best is None or not display.is_rounded(plan.best.iterations, digits):
        return []
    exact = "\n".join(wrap(str(plan.best.iterations), 60))
    return [Paragraph("The best count is proved only at its exact value:"), Listing(exact)]


def _footnotes(candidates: Sequence[Candidate], digits: int) -> tuple[Text, ...]:
    is_needed = any(display.is_rounded(each.iterations, digits) for each in candidates)
    rounded = "A rounded count is proved only at its exact value, which the JSON has."
    return (*([rounded] if is_needed else []), *wording.footnotes(candidates))


def counts(plan: Plan, findings: Sequence[Finding] = (), digits: int = display.FULL_DIGITS) -> list[Block]:
    """Every count, and why the other claims give none, unless a finding already says that they do not apply."""
    explained = {each.claim for each in findings if each.verdict is Verdict.INAPPLICABLE}
    answered = [each for each in plan.candidates if each.status == "ok"]
    out = wording.by_reason(
        (each, each.status)
        for each in plan.candidates
        if each.status != "ok" and not (each.status == "inapplicable" and each.claim in explained)
    )
    if not answered and not plan.observed:
        return filled(Paragraph("No claim gives a count."), out)
    records: list[Candidate | ObservedCount] = [*answered, *plan.observed]
    # Notes stand once each, under the table, which keeps its rows short enough for a terminal.
    sentences = {plain(note): note for each in records for note in _notes(each)}
    keys = {words: f"({letter})" for words, letter in zip(sentences, ascii_lowercase, strict=False)}
    groups = {
        heading: [_names(each) | _costs(each, digits) | {_REMARKS: _remarks(each, keys)} for each in alike]
        for heading, alike in wording.grouped(records, kind).items()
    }
    notes = (*((key, " ", sentences[words]) for words, key in keys.items()), *_footnotes(answered, digits))
    table = Table.of("iterations", ("Iterations needed. ", wording.question(plan)), groups, notes)
    return filled(table.without_empty_columns(), out)


def explanation(plan: Plan) -> list[Block]:
    """What the best count depends on, and what it assumes."""
    assumed = Pairs.of({"Assumed": wording.prose("; ".join(plan.assumptions))})
    return filled(Bullets(list(map(wording.prose, plan.explanation))), assumed)


def _names(record: Candidate | ObservedCount) -> Row:
    if isinstance(record, ObservedCount):
        return {CLAIM: record.label, ID: ""}
    return {CLAIM: wording.claim_name(record), ID: wording.claim_id(record)}


def _notes(record: Candidate | ObservedCount) -> list[Text]:
    if isinstance(record, ObservedCount):
        runs = f"from {wording.plural(record.trials, 'run')}"
        return [(wording.prose(record.note or runs), " ", _worth(record))]
    sufficient = ["sufficient, and perhaps not the least"] if record.least is False else []
    # The sign after the claim's name already says whose result it is.
    return [wording.prose(note) for note in (*sufficient, *record.notes) if note != record.credit]


def _remarks(record: Candidate | ObservedCount, keys: dict[str, str]) -> Text:
    values: list[Text] = []
    if isinstance(record, Candidate):
        values = [
            ("Radius ", Number(display.bound(record.radius)), ".") if record.radius else "",
            ("With ", wording.assignments(record.parameters), ".") if record.parameters else "",
        ]
    return joined([*values, *(keys.get(plain(note), note) for note in _notes(record))], " ")


def sweep_table(sweep: Sweep, digits: int = display.FULL_DIGITS) -> Table:
    rows: list[Row] = []
    for row in sweep.rows:
        value: Row = {Column(sweep.name, "name"): Number(display.exact(row.value))}
        if row.best is None:
            rows.append(value | {"Iterations": display.MISSING, CLAIM: "no claim gives a count"})
        records: list[Candidate | ObservedCount] = [*filter(None, [row.best]), *row.observed]
        for each in records:
            rows.append(value | {_KIND: kind(each).lower()} | _costs(each, digits) | _names(each))
    caption = ("The best count for each value of ", Code(sweep.name), ".")
    notes = _footnotes([row.best for row in sweep.rows if row.best], digits)
    return Table.of("sweep", caption, {"": rows}, notes).without_empty_columns()
