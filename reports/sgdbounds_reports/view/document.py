"""The outline of each kind of report."""

from dataclasses import replace

from sgdbounds_reports.view import audit, charts, findings, macros, plans, setup, wording
from sgdbounds_reports.view.model import Block, Bullets, Card, Document, Figure, Headline, Paragraph, Section
from sgdbounds_verify.results import Results, Verdict

_KINDS = {
    "verify": "Verification report",
    "audit": "Audit report",
    "compare": "Training logs against the bounds",
    "plan": "Iteration plan",
    "check": "Check of a proof",
}


def document(results: Results) -> Document:
    body = _audit(results) if results.kind == "audit" else _study(results)
    cited = [setup.citation(paper) for paper in results.papers if paper.cited]
    sections = [
        *body,
        Section("reproduce", "How to reproduce it", setup.reproduction(results)),
        Section("references", "References", [Bullets([*cited])] if cited else []),
    ]
    return Document(
        results.title,
        " · ".join(filter(None, (_KINDS[results.kind], results.method.title if results.method else None))),
        _with_distinct_figures([section for section in sections if section.blocks]),
        macros.headline_numbers(results),
        results.papers,
    )


def _study(results: Results) -> list[Section]:
    found, plan = results.findings, results.plan
    rates = findings.rates(found)
    stated = [each for each in found if each.verdict is not Verdict.INAPPLICABLE]
    sweep: list[Block] = []
    if plan and plan.sweep:
        sweep = [plans.sweep_table(plan.sweep), *charts.sweep_figures(plan.sweep)]
    return [
        Section("answer", "The answer", _answer(results)),
        Section(
            "rates", "Predicted against observed" if found else "Figures", [*rates, *charts.stored(results)]
        ),
        Section(
            "iterations",
            "Iterations needed",
            [*plans.counts(plan, found), *plans.explanation(plan)] if plan else [],
        ),
        Section("sweep", "Sweep", sweep),
        Section("problem", "The problem", setup.problem(results)),
        Section("claims", "The claims", [findings.entry(each, found) for each in stated]),
    ]


def _answer(results: Results) -> list[Block]:
    blocks: list[Block] = [Paragraph(wording.question(results.plan))] if results.plan else []
    if cards := _cards(results):
        blocks.append(Headline(cards))
    if results.plan:
        blocks += plans.best_in_full(results.plan)
    return [*blocks, *findings.verdicts(results.findings), *_notes(results)]


def _cards(results: Results) -> list[Card]:
    """What is guaranteed, what was observed, and the verdicts."""
    plan = results.plan
    closest = findings.leading(results)
    levels = list(findings.level_cards(closest)) if closest else []
    guaranteed = [plans.best_card(plan)] if plan else levels[:1]
    observed = [plans.observed_card(each) for each in plan.observed] if plan and plan.observed else levels[1:]
    return [*guaranteed, *observed, *([findings.verdicts_card(results.findings)] if results.findings else [])]


def _audit(results: Results) -> list[Section]:
    found, unexpected = results.findings, [each for each in results.findings if each.unexpected]
    return [
        Section(
            "summary", "Summary", [*(audit.summary(found, unexpected) if found else []), *_notes(results)]
        ),
        Section("surprises", "Unexpected findings", audit.in_full(unexpected, found)),
        Section("errata", "Errata", audit.errata(found, results.errata)),
        Section(
            "strength", "Strength of the checks", [*audit.strength(found), *charts.tightness_figures(found)]
        ),
        Section("figures", "Figures", [*charts.stored(results)]),
        Section("findings", "Every finding", audit.every_finding(found)),
        Section("claims", "The other claims in full", audit.remaining_claims(found, unexpected)),
        Section("problem", "The problem", setup.problem(results)),
    ]


def _notes(results: Results) -> list[Block]:
    return [Bullets([wording.prose(note) for note in results.notes])] if results.notes else []


def _with_distinct_figures(sections: list[Section]) -> list[Section]:
    """A figure's name is its file's, so no two may share one."""
    taken: set[str] = set()

    def renamed(block: Block) -> Block:
        return charts.with_distinct_name(block, taken) if isinstance(block, Figure) else block

    return [replace(section, blocks=list(map(renamed, section.blocks))) for section in sections]
