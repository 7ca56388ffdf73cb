"""Plans and results on the terminal: the report's own tables and sentences, answer first."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sgdbounds.commands.terminal import table
from sgdbounds_reports.view import findings, plans, setup, wording
from sgdbounds_reports.view.model import Block, Bullets, Listing, Pairs, Paragraph
from sgdbounds_reports.view.spans import Text, plain
from sgdbounds_reports.view.tables import Table
from sgdbounds_verify.results import Finding, Verdict

if TYPE_CHECKING:
    from sgdbounds.api.results import Results

_MOST_ROWS = 20
_MOST_DIGITS = 30


def _text(text: Text) -> str:
    return plain(text).replace("★", "*")  # Windows' code pages have the other signs, but no star.


def _print(blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case Table():
                _print_table(block)
            case Bullets():
                print("\n".join(map(_text, block.items)))
            case Pairs():
                print("\n".join(f"{label}: {_text(text)}" for label, text in block.items))
            case Listing():
                print(block.text.replace("\n", ""))
            case Paragraph():
                print(_text(block.text))


def _print_table(shown: Table) -> None:
    """The kind of each count starts its row. Any other heading of a group has a line of its own."""
    inline = shown.name == "iterations"
    rows: list[list[str] | str] = [[""] * inline + [each.heading.lower() for each in shown.columns]]
    for group in shown.groups:
        heading = _text(group.heading)
        rows += [heading] if heading and not inline else []
        rows += [[heading.lower()] * inline + list(map(_text, row)) for row in group.rows]
    table(rows, right=[index + inline for index, each in enumerate(shown.columns) if each.holds == "number"])
    for note in shown.footnotes:
        print("  " + _text(note))


def print_answer(results: "Results") -> None:
    """The counts, the verdicts, and what they rest on."""
    if plan := results.plan:
        print(plan.question)
        _print([*plans.counts(plan, results.findings, _MOST_DIGITS), *plans.best_in_full(plan, _MOST_DIGITS)])
        print()
        if plan.sweep:
            _print([plans.sweep_table(plan.sweep, _MOST_DIGITS), Paragraph("")])
        if not results.findings:
            _print(plans.explanation(plan))
    if results.findings:
        if results.kind == "audit":
            print_audit(results)
        else:
            _print(findings.verdicts(results.findings))
        print()
    if results.optimum:
        print(_text(setup.optimum(results.optimum)))
    constants = (each for each in results.constants if not each.default)
    for origin, alike in wording.grouped(constants, lambda each: each.origin).items():
        print(
            f"Constants, {origin}: "
            + "  ".join(f"{each.name}={wording.constant(each).text}" for each in alike)
        )
    for note in results.notes:
        print(note)


def print_audit(results: "Results") -> None:
    """The counts of verdicts, and then each finding or, if they are many, those that need attention."""
    found = results.findings
    counts = ", ".join(
        f"{number} {verdict}"
        for verdict, number in sorted(wording.tally(found).items(), key=lambda pair: -pair[1])
    )
    print(f"Verdicts: {counts}. Unexpected: {len(results.unexpected) or 'none'}.\n")
    are_many = len(found) > _MOST_ROWS
    shown = [each for each in found if not are_many or _remark(each)]
    rows = [
        [
            each.verdict,
            *map(_text, findings.names(each, found).values()),
            each.form,
            each.erratum or "",
            wording.measured(each.tightness).text,
            _remark(each),
        ]
        for each in sorted(shown, key=lambda each: are_many and each.verdict is not Verdict.REFUTED)
    ]
    table([["verdict", "claim", "id", "form", "erratum", "tightness", ""], *rows], right=[5])
    _print(map(Paragraph, wording.footnotes(shown)))
    if are_many:
        print("\nThe report has every finding. For one claim and its witness, run: sgdbounds audit ID")
        return
    for each in found:
        if results.search and each.instance:
            print(f"\nHardest problem for {each.claim} ({each.form}): {each.instance}")
        elif each.witness:
            print(f"\nWitness against {each.claim} ({each.form}): {each.instance}")
            table(list(each.witness.items()))


def _remark(finding: Finding) -> str:
    """What needs attention, if anything."""
    if finding.weak:
        return "a weak check, which would pass a bound ten times smaller"
    if finding.verdict not in findings.SETTLED:
        return finding.reason or finding.verdict
    return (finding.remark or finding.reason) if finding.erratum and finding.form == "printed" else ""
