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
    broken = [each.name for each in check.links if each.verdict == "refuted" and not check.best]
    steps = f"Of {wording.plural(len(check.links), 'step')}"
    steps += f", {broken[0]} is the first to fail." if broken and len(check.links) > 1 else "."
    cards = [Card("Verdict", check.verdict.value, steps, wording.badge(check.verdict).tone)]
    if best := check.best:
        beyond = ("Refuted at ", Code(best.refuted), ".") if best.refuted else "No value is refuted."
        cards.append(
            Card(
                "Best constant",
                Code(f"{best.name} = {best.proved}") if best.proved else "none proved",
                beyond,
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
        ("Read as", Code(link.reading) if link.reading else ""),
        ("Check", wording.prose(link.method)),
    ]
    if example := link.counterexample:
        sides = {"left": example.left, "right": example.right} if example.left else {}
        items += [
            ("Fails at", wording.assignments(example.values)),
            ("With", wording.prose(example.description)),
            ("Sides", wording.assignments(sides)),
        ]
    items += [("" if i else "Notes", note) for i, note in enumerate(link.notes)]
    blocks: list[Block] = [Formula("Claim", [link.latex]) if link.latex else Listing(link.statement)]
    if said := [item for item in items if item[1]]:
        blocks.append(Pairs(said))
    if link.certificate and link.certificate.lines:
        blocks += [
            Note("The proof: these add up to the claim."),
            Bullets(list(map(_line, link.certificate.lines))),
        ]
    if link.replay:
        blocks += [Note("To replay it:"), Listing(link.replay)]
    return Entry(link.name or "The inequality", "", wording.badge(link.verdict), blocks)


def _line(line: ProofLine) -> Text:
    factor = Math(line.multiplier_latex) if line.multiplier_latex else Code(line.multiplier)
    times = (factor, " times ") if line.multiplier else ""
    said = Math(line.latex) if line.latex else Code(line.text) if line.multiplier else line.text
    return (times, said, f" ({line.reason})" if line.reason else "")
