"""A plan: its headline, the counts of every claim, the observed counts and a sweep."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase
from textwrap import wrap

from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.plans import Candidate, ObservedCount, Plan, Sweep
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import (
    Block,
    Bullets,
    Card,
    Code,
    Column,
    Listing,
    Number,
    Pairs,
    Paragraph,
    Rows,
    Table,
    Text,
    joined,
)


def is_guarantee(candidate: Candidate) -> bool:
    return candidate.guarantee and candidate.status == "ok"


def best_card(plan: Plan) -> Card:
    best = plan.best
    if best is None or best.iterations is None:
        return Card("No guarantee", "No count", "No claim reaches this target.", "caution")
    value = (count(best), _unit(best.iterations))
    source = ("By ", Code(best.claim), (" at step ", Code(best.step)) if best.step else "", ".")
    if not is_guarantee(best):
        doubts = best.doubts or best.notes
        return Card("No guarantee", value, joined([source, *map(wording.prose, doubts)], " "), "caution")
    proviso = wording.PROVISO if best.origin == "given" else ""
    return Card("Guaranteed", value, joined([source, wording.form_note(best), proviso], " "), "good")


def count(candidate: Candidate) -> Text:
    return ("about " if display.is_rounded(candidate.iterations) else "", wording.count(candidate.iterations))


def best_in_full(plan: Plan) -> list[Block]:
    """Every digit of the best count, where its card rounds it."""
    digits = plan.best and plan.best.iterations
    if not digits or not display.is_rounded(digits):
        return []
    return [
        Paragraph("The count is proved only at its exact value:"),
        Listing("\n".join(wrap(str(digits), 60))),
    ]


def _footnotes(candidates: Sequence[Candidate]) -> tuple[Text, ...]:
    is_needed = any(display.is_rounded(each.iterations) for each in candidates)
    rounded = ("A rounded count is proved only at its exact value, which is in ", Code("results.json"), ".")
    return (*([rounded] if is_needed else []), *wording.footnotes(candidates))


def _unit(iterations: str | int) -> str:
    return " iteration" if str(iterations) == "1" else " iterations"


def observed_card(observed: ObservedCount) -> Card:
    detail = (
        wording.capitalised(observed.label),
        ", with step ",
        Code(observed.step),
        ". Simulated, so no guarantee.",
    )
    return Card("Observed", (observed_count(observed), _unit(observed.iterations)), detail)


def observed_count(observed: ObservedCount) -> Text:
    if observed.reached:
        return wording.count(observed.iterations)
    return ("more than ", Number(display.count(observed.iterations, up=False)))


def blocks(plan: Plan) -> list[Block]:
    """The counts, then why the other claims give none, the explanation and the assumptions."""
    shown: list[Block] = [_counts(plan)]
    if out := [candidate for candidate in plan.candidates if candidate.status != "ok"]:
        shown.append(_without_count(out))
    if plan.explanation:
        shown.append(Bullets([wording.prose(line) for line in plan.explanation]))
    if plan.assumptions:
        shown.append(Pairs([("Assumed", wording.prose("; ".join(plan.assumptions)))]))
    return shown


def _counts(plan: Plan) -> Block:
    answered = [candidate for candidate in plan.candidates if candidate.status == "ok"]
    if not answered and not plan.observed:
        return Paragraph("No claim gives a count.")
    # A note that several claims share is given once, under the table.
    uses = Counter(note for each in answered for note in _notes(each))
    shared = [note for note, times in uses.items() if times > 1]
    keys = {note: f"({letter})" for note, letter in zip(shared, ascii_lowercase, strict=False)}
    sure = [each for each in answered if is_guarantee(each)]
    unsure = [each for each in answered if not is_guarantee(each)]
    groups = [
        Rows("Guaranteed", [_count_row(each, keys) for each in sure]),
        Rows("No guarantee", [_count_row(each, keys) for each in unsure]),
        Rows("Observed in simulation, which is no guarantee", list(map(_observed_row, plan.observed))),
    ]
    return Table(
        "iterations",
        ("Iterations needed. ", wording.question(plan)),
        [Column("Claim", "name"), Column("Iterations"), Column("Step", "name"), Column("Remarks", "prose")],
        [group for group in groups if group.rows],
        (*((key, " ", wording.prose(note)) for note, key in keys.items()), *_footnotes(answered)),
    ).without_empty_columns()


def _notes(candidate: Candidate) -> list[str]:
    sufficient = ["Sufficient, and perhaps not the least."] if candidate.least is False else []
    # The sign after the claim's id already says whose result it is.
    return sufficient + [note for note in candidate.notes if note != candidate.credit]


def _count_row(candidate: Candidate, keys: dict[str, str]) -> list[Text]:
    remarks: list[Text] = [
        ("Radius ", Number(display.bound(candidate.radius)), ".") if candidate.radius else "",
        ("With ", wording.assignments(candidate.parameters), ".") if candidate.parameters else "",
        *(keys.get(note) or wording.prose(note) for note in _notes(candidate)),
    ]
    return [wording.claim_name(candidate), count(candidate), _step(candidate), joined(remarks, " ")]


def _step(candidate: Candidate) -> Text:
    # A count holds for the step exactly as printed, so a step is never rounded.
    return Code(candidate.step) if candidate.step else display.MISSING


def _observed_row(observed: ObservedCount) -> list[Text]:
    remarks = wording.prose(observed.note or f"From {wording.plural(observed.trials, 'run')}")
    return [observed.label, observed_count(observed), Code(observed.step), remarks]


def _without_count(candidates: list[Candidate]) -> Table:
    rows: list[list[Text]] = [
        [wording.claim_name(each), each.status, wording.prose(each.reason or "")] for each in candidates
    ]
    columns = [Column("Claim", "name"), Column("Status", "name"), Column("Why", "prose")]
    return Table("", "Claims that give no count.", columns, [Rows("", rows)], wording.footnotes(candidates))


def sweep_table(sweep: Sweep) -> Table:
    rows: list[list[Text]] = []
    for row in sweep.rows:
        value, best = Number(display.exact(row.value)), row.best
        if best is None:
            rows.append([value, display.MISSING, display.MISSING, "no claim gives a count"])
        else:
            name = (wording.claim_name(best), "" if is_guarantee(best) else " (no guarantee)")
            rows.append([value, count(best), _step(best), name])
    return Table(
        "sweep",
        ("The best count for each value of ", Code(sweep.name), "."),
        [Column(sweep.name, "name"), Column("Iterations"), Column("Step", "name"), Column("Claim", "name")],
        [Rows("", rows)],
        _footnotes([row.best for row in sweep.rows if row.best]),
    )
