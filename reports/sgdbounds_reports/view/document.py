"""The outline of each kind of report."""

from dataclasses import replace
from itertools import chain, count

from sgdbounds_reports import DEFAULT_BOUNDS
from sgdbounds_reports.view import audit, charts, findings, macros, plans, proofs, setup, wording
from sgdbounds_reports.view.model import (
    Block,
    Bullets,
    Card,
    Document,
    Figure,
    Headline,
    Paragraph,
    Section,
    filled,
)
from sgdbounds_verify.results import Results, Verdict

_KINDS = {
    "verify": "Verification report",
    "audit": "Audit report",
    "compare": "Training logs against the bounds",
    "plan": "Iteration plan",
    "check": "Check of a proof",
}


def document(results: Results, bounds: int = DEFAULT_BOUNDS) -> Document:
    """The report of a result. A figure draws at most `bounds` claims."""
    results = _for_its_author(results)
    figures: list[Block] = [*charts.stored(results, bounds)]
    if results.check:
        body = proofs.sections(results.check)
    else:
        body = (_audit if results.kind == "audit" else _study)(results, figures)
    cited = [setup.citation(paper) for paper in results.papers if paper.cited]
    sections = [
        *body,
        Section("reproduce", "How to reproduce it", setup.reproduction(results)),
        Section("references", "References", filled(Bullets([*cited]))),
    ]
    return Document(
        results.title,
        " · ".join(filter(None, (_KINDS[results.kind], results.method.title if results.method else None))),
        _with_distinct_figures([section for section in sections if section.blocks]),
        macros.headline_numbers(results),
        [paper for paper in results.papers if paper.cited or results.claim is None],
    )


def _for_its_author(results: Results) -> Results:
    """A report on a study's own claim alone is for its author's paper. One note stands for all the footnotes."""
    plan = results.plan
    forms = {each.form for each in results.findings} | {
        each.form for each in (plan.candidates if plan else ())
    }
    if results.claim is None or forms != {"user"}:
        return results
    if plan:
        candidates = tuple(replace(each, form="") for each in plan.candidates)
        plan = replace(plan, candidates=candidates, best=plan.best and replace(plan.best, form=""))
    found = [each.model_copy(update={"form": ""}) for each in results.findings]
    notes = [*results.notes, "Simulation can refute a claim, but does not prove it."]
    return results.model_copy(update={"plan": plan, "findings": found, "notes": notes})


def _study(results: Results, figures: list[Block]) -> list[Section]:
    found, plan = results.findings, results.plan
    rates = findings.rates(found)
    stated = [each for each in found if each.verdict is not Verdict.INAPPLICABLE]
    counts = [*plans.counts(plan, found), *plans.explanation(plan)] if plan else []
    sweep: list[Block] = []
    if plan and plan.sweep:
        sweep = [plans.sweep_table(plan.sweep), *charts.sweep_figures(plan.sweep)]
    return [
        Section("answer", "The answer", _answer(results)),
        Section("rates", "Predicted against observed" if found else "Figures", [*rates, *figures]),
        Section("iterations", "Iterations needed", counts),
        Section("sweep", "Sweep", sweep),
        Section("problem", "The problem", setup.problem(results)),
        Section("claims", "The claims", [findings.entry(each, found) for each in stated]),
    ]


def _answer(results: Results) -> list[Block]:
    return filled(
        Paragraph(wording.question(results.plan) if results.plan else ""),
        Headline(_cards(results)),
        *(plans.best_in_full(results.plan) if results.plan else []),
        *setup.definitions(results),
        *findings.verdicts(results.findings),
        _notes(results),
    )


def _cards(results: Results) -> list[Card]:
    """What is guaranteed, what was observed, and the verdicts."""
    plan = results.plan
    closest = findings.leading(results)
    levels = findings.level_cards(closest) if closest else []
    guaranteed = [plans.best_card(plan)] if plan else levels[:1]
    observed = [plans.observed_card(each) for each in plan.observed] if plan and plan.observed else levels[1:]
    return [*guaranteed, *observed, *([findings.verdicts_card(results.findings)] if results.findings else [])]


def _audit(results: Results, figures: list[Block]) -> list[Section]:
    found, unexpected = results.findings, [each for each in results.findings if each.unexpected]
    summary = audit.summary(found, unexpected) if found else []
    strength = [*audit.strength(found), *charts.tightness_figures(found)]
    return [
        Section("summary", "Summary", filled(*summary, _notes(results))),
        Section("surprises", "Unexpected findings", audit.in_full(unexpected, found)),
        Section("errata", "Errata", audit.errata(found, results.errata)),
        Section("strength", "Strength of the checks", strength),
        Section("figures", "Figures", figures),
        Section("findings", "Every finding", audit.every_finding(found)),
        Section("claims", "The other claims in full", audit.remaining_claims(found, unexpected)),
        Section("measures", "What is measured", setup.definitions(results)),
    ]


def _notes(results: Results) -> Bullets:
    return Bullets([wording.prose(note) for note in results.notes])


def _with_distinct_figures(sections: list[Section]) -> list[Section]:
    """A figure's name is its file's, so no two may share one."""
    taken: set[str] = set()

    def renamed(block: Block) -> Block:
        if not isinstance(block, Figure):
            return block
        names = chain([block.name], (f"{block.name}-{copy}" for copy in count(2)))
        taken.add(name := next(each for each in names if each not in taken))
        return replace(block, name=name)

    return [replace(section, blocks=list(map(renamed, section.blocks))) for section in sections]
