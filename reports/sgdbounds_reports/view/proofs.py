"""A checked proof: the verdict on each step, with its certificate or its counterexample."""

from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import (
    Bullets,
    Card,
    Entry,
    Formula,
    Headline,
    Listing,
    Note,
    Pairs,
    Paragraph,
    Section,
    filled,
)
from sgdbounds_reports.view.spans import Code, Math, Text
from sgdbounds_reports.view.tables import VERDICT, Column, Row, Table
from sgdbounds_verify.results import CheckRecord, LinkRecord, ProofLineRecord


def sections(check: CheckRecord) -> list[Section]:
    broken = [each.name for each in check.links if each.verdict == "refuted" and not check.best]
    steps = f"Of {wording.plural(len(check.links), 'step')}"
    steps += f", {broken[0]} is the first to fail." if broken and len(check.links) > 1 else "."
    cards = [Card("Verdict", check.verdict.value, steps, wording.badge(check.verdict).tone)]
    if best := check.best:
        beyond = ("Refuted at ", Code(best.refuted), ".") if best.refuted else "No value is refuted."
        value = Code(f"{best.name} = {best.proved}") if best.proved else "none proved"
        cards.append(Card("Best constant", value, beyond))
    table = Table.of("steps", "The steps and their verdicts.", {"": list(map(_row, check.links))})
    return [
        Section(
            "answer", "The answer", filled(Headline(cards), Paragraph(wording.prose(check.reading)), table)
        ),
        Section("steps", "The steps", [_step(each) for each in check.links]),
    ]


def _row(link: LinkRecord) -> Row:
    step, statement = Column("Step", "name"), Column("Statement", "prose")
    return {step: link.name, VERDICT: wording.badge(link.verdict), statement: Code(link.statement)}


def _step(link: LinkRecord) -> Entry:
    said = {"Read as": Code(link.reading) if link.reading else "", "Check": wording.prose(link.method)}
    if example := link.counterexample:
        said["Fails at"] = wording.assignments(example.values)
        said["With"] = wording.prose(example.description)
        said["Sides"] = example.left and wording.assignments({"left": example.left, "right": example.right})
    notes = [("" if i else "Notes", note) for i, note in enumerate(link.notes)]
    proof = list(map(_line, link.certificate.lines if link.certificate else ()))
    blocks = filled(
        Formula("Claim", [link.latex]) if link.latex else Listing(link.statement),
        Pairs([*Pairs.of(said).items, *notes]),
        Note("The proof: these add up to the claim." if proof else ""),
        Bullets(proof),
        *wording.replay(link.replay),
    )
    return Entry(link.name or "The inequality", "", wording.badge(link.verdict), blocks)


def _line(line: ProofLineRecord) -> Text:
    factor = Math(line.multiplier_latex) if line.multiplier_latex else Code(line.multiplier)
    times = (factor, " times ") if line.multiplier else ""
    said = Math(line.latex) if line.latex else Code(line.text) if line.multiplier else line.text
    return (times, said, f" ({line.reason})" if line.reason else "")
