"""A checked proof: the verdict on each step, with its certificate or its counterexample."""

from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import (
    Block,
    Bullets,
    Card,
    Code,
    Column,
    Entry,
    Formula,
    Headline,
    Listing,
    Math,
    Note,
    Pairs,
    Paragraph,
    Rows,
    Section,
    Table,
    Text,
)
from sgdbounds_verify.results import CheckRecord, LinkRecord, ProofLine


def sections(check: CheckRecord) -> list[Section]:
    steps = f"Of {wording.plural(len(check.links), 'step')}."
    cards = [Card("Verdict", check.verdict.value, steps, wording.badge(check.verdict).tone)]
    if best := check.best:
        broken = ("Refuted at ", Code(best.refuted), ".") if best.refuted else "No value is refuted."
        cards.append(
            Card(
                "Best constant",
                Code(f"{best.name} = {best.proved}") if best.proved else "none proved",
                broken,
            )
        )
    rows: list[list[Text]] = [
        [each.name, wording.badge(each.verdict), Code(each.statement)] for each in check.links
    ]
    columns = [Column("Step", "name"), Column("Verdict", "name"), Column("Statement", "prose")]
    table = Table("steps", "The steps and their verdicts.", columns, [Rows("", rows)])
    reading: list[Block] = [Paragraph(wording.prose(check.reading))] if check.reading else []
    return [
        Section("answer", "The answer", [Headline(cards), *reading, table]),
        Section("steps", "The steps", [_step(each) for each in check.links]),
    ]


def _step(link: LinkRecord) -> Entry:
    items: list[tuple[str, Text]] = [
        ("Read as", wording.prose(link.reading)),
        ("Check", wording.prose(link.method)),
    ]
    if example := link.counterexample:
        sides = {"left": example.left, "right": example.right} if example.left else {}
        items += [
            ("Counterexample", wording.assignments(example.values)),
            ("With", wording.prose(example.description)),
            ("Sides", wording.assignments(sides)),
        ]
    items += [("Note", wording.prose(note)) for note in link.notes]
    blocks: list[Block] = [Formula("Claim", [link.latex]) if link.latex else Listing(link.statement)]
    if said := [item for item in items if item[1]]:
        blocks.append(Pairs(said))
    if link.certificate and link.certificate.lines:
        blocks += [Note("The proof:"), Bullets(list(map(_line, link.certificate.lines)))]
    if link.replay:
        blocks += [Note("To replay it:"), Listing(link.replay)]
    return Entry(link.name or "The inequality", "", wording.badge(link.verdict), blocks)


def _line(line: ProofLine) -> Text:
    times = (Code(line.multiplier), " times ") if line.multiplier else ""
    return (times, Math(line.latex) if line.latex else wording.with_formulas(line.text))
