"""Findings on one problem: the verdicts, the rates, and each claim in full."""

from collections.abc import Sequence
from itertools import chain

from sgdbounds_bounds.arithmetic import display
from sgdbounds_reports.view import wording
from sgdbounds_reports.view.model import Block, Bullets, Card, Entry, Formula, Note, Pairs, filled
from sgdbounds_reports.view.spans import Math, Number, Text, joined
from sgdbounds_reports.view.tables import CLAIM, ID, VERDICT, Row, Table
from sgdbounds_verify.results import Finding, Rate, Results, Statement, Verdict

SETTLED = (Verdict.PROVED, Verdict.CONSISTENT)


def label(finding: Finding, among: Sequence[Finding]) -> Text:
    """The claim's name, with its case where that tells two findings apart, and any doubt about its bound."""
    cases = {other.case for other in among if (other.claim, other.form) == (finding.claim, finding.form)}
    is_shared = any(other.label == finding.label != "" and other.claim != finding.claim for other in among)
    remarks = [
        finding.claim if is_shared and finding.quantity else "",
        finding.case if len(cases) > 1 else "",
        "as printed" if finding.standing == "refuted" else "",
        finding.origin if finding.origin in wording.DOUBTS else "",
    ]
    remark = ", ".join(filter(None, remarks))
    return (wording.claim_name(finding), f" ({remark})" if remark else "")


def names(finding: Finding, among: Sequence[Finding]) -> Row:
    """The cells that name a finding's claim."""
    return {CLAIM: label(finding, among), ID: wording.claim_id(finding)}


def footnotes(findings: Sequence[Finding]) -> tuple[Text, ...]:
    origins = {finding.origin for finding in findings}
    doubts = [
        f"Marked {origin}: no guarantee. {why}" for origin, why in wording.DOUBTS.items() if origin in origins
    ]
    return (*wording.footnotes(findings), *doubts)


def leading(results: Results) -> Finding | None:
    """The finding to put first: that of the one claim asked for, or else the plan's best or tightest guarantee."""
    asked = [each for each in results.findings if each.claim == results.claim or len(results.findings) == 1]
    if results.claim and asked:
        return asked[0]
    if any(wording.is_broken(each) and each.standing == "proved" for each in results.findings):
        return None  # A constant or a hypothesis fails, and the other bounds rest on it too.
    best = results.plan.best.claim if results.plan and results.plan.best else None
    sure = [
        each
        for each in results.findings
        if wording.is_guarantee(each) and each.verdict is not Verdict.VACUOUS
    ]
    measured = [each for each in sure if None not in (each.bound, each.observed)]
    return max(measured, key=lambda each: (each.claim == best, each.tightness or 0), default=None)


def where(finding: Finding) -> Text:
    """What the finding's numbers are, such as 'Mean gap after 5,000 steps'."""
    if not finding.quantity and finding.bound is None:
        return "At the tightest step"
    after = (" after ", wording.count(finding.steps), " steps") if finding.steps else ""
    return (wording.capitalised(finding.quantity or "the bounded quantity"), after)


def level_cards(finding: Finding) -> list[Card]:
    """A bound and the observed level, where there are both."""
    if finding.bound is None or finding.observed is None:
        return []
    is_sure, bound = wording.is_guarantee(finding), Number(display.bound(finding.bound))
    proviso = wording.PROVISO if is_sure and finding.origin == "given" else ""
    source = (where(finding), ", by ", wording.name_and_id(finding), ".")
    detail = joined([source, wording.form_note(finding), proviso], " ")
    runs = f", over {wording.plural(finding.trials, 'run')}" if finding.trials else ""
    seen = (where(finding), runs, ". Its bound is ", bound, ".")
    return [
        Card(
            "Guaranteed" if is_sure else "Claimed",
            ("at most ", bound),
            detail,
            "good" if is_sure else "neutral",
        ),
        Card("Observed", wording.measured(finding.observed), seen),
    ]


def verdicts_card(findings: Sequence[Finding]) -> Card:
    (verdict, most), *others = wording.tally(findings).items()
    rest = ", ".join(f"{number} {other}" for other, number in others)
    detail = f"Of {wording.plural(len(findings), 'check')}" + (f"; also {rest}." if rest else ".")
    return Card("Verdicts", f"{most} {verdict}", detail, wording.badge(verdict).tone)


def verdicts(findings: Sequence[Finding]) -> list[Block]:
    """A table of the findings that have numbers, and the reason for each verdict that is not plain from it."""
    measured = [each for each in findings if (each.bound, each.observed, each.tightness) != (None,) * 3]
    unexplained = [each for each in findings if each not in measured or each.verdict not in SETTLED]
    if len(lacks := dict.fromkeys(tuple(each.missing) for each in findings if each.missing)) > 1:
        shared = {"reason": f"they need more constants: {', '.join(dict.fromkeys(chain(*lacks)))}"}
        unexplained = [each.model_copy(update=shared) if each.missing else each for each in unexplained]
    meeting = ": at these slopes, the runs would meet the bound near N = "
    return filled(
        *([_levels(measured)] if measured else []),
        wording.by_reason((each, each.verdict) for each in unexplained),
        Bullets(
            [
                (wording.name_and_id(each), meeting, wording.count(each.crossing), ".")
                for each in findings
                if each.crossing
            ]
        ),
    )


def tightness(finding: Finding) -> float | None:
    """Observed over bound where the finding gives the two, so that the three numbers agree side by side."""
    if finding.bound is None or finding.observed is None:
        return finding.tightness
    return finding.observed / float(finding.bound) if float(finding.bound) > 0 else None


def _levels(findings: Sequence[Finding]) -> Table:
    groups = {
        heading: [_level_row(each, members) for each in members]
        for heading, members in wording.grouped(findings, where).items()
    }
    key = "Upper limit: one-sided 95% confidence limit of the observed value. Tightness: observed over bound."
    rough = ["Approximate: the mean has no proved range, so the verdict can miss rare large values."]
    notes = (*(rough if any(each.approximate for each in findings) else []), *footnotes(findings))
    caption, key = "Each bound against what was observed.", f"{key} {wording.verdict_key(findings)}"
    return Table.of("verdicts", caption, groups, notes, key).without_empty_columns()


def _level_row(finding: Finding, among: Sequence[Finding]) -> Row:
    return names(finding, among) | {
        VERDICT: (wording.badge(finding.verdict), " (approximate)" if finding.approximate else ""),
        "Bound": Number(display.bound(finding.bound)),
        "Observed": wording.measured(finding.observed),
        "Upper limit": Number(display.upper_limit(finding.observed_upper)),
        "Tightness": wording.measured(tightness(finding)),
    }


def rates(findings: Sequence[Finding]) -> list[Block]:
    """Predicted against observed rates, grouped by what was fitted and over which window."""
    rated = [finding for finding in findings if finding.rates]
    pairs = [(finding, rate) for finding in rated for rate in finding.rates]
    groups = {
        heading: [_rate_row(finding, rate, rated) for finding, rate in members]
        for heading, members in wording.grouped(pairs, lambda pair: _fitted(*pair)).items()
    }
    key = (
        "Slopes are fitted on log-log axes over these steps, and the interval is a bootstrap over the runs. "
        "The exponent is derived from the bound's formula. A bound may hold while the slopes differ."
    )
    caption = "Predicted against observed rates."
    return [Table.of("rates", caption, groups, footnotes(rated), key)] if rated else []


def _fitted(finding: Finding, rate: Rate) -> Text:
    first, last = map(wording.count, rate.window)
    quantity = wording.capitalised(finding.quantity or "the bounded quantity")
    if rate.over == "steps":
        return (quantity, ", along steps ", first, " to ", last)
    return (quantity, ", across runs of ", first, " to ", last, " steps")


def exponent(rate: Rate) -> Text:
    if rate.exponent is None:
        return display.MISSING
    if rate.log_power in (None, "0"):
        return Number(rate.exponent)
    power = "" if rate.log_power == "1" else f"^{{{rate.log_power}}}"
    return (Number(rate.exponent), ", with ", Math(rf"\log{power} N"))


def _rate_row(finding: Finding, rate: Rate, among: Sequence[Finding]) -> Row:
    return {
        CLAIM: label(finding, among),
        "Asymptotic exponent": exponent(rate),
        "Bound's slope": Number(display.slope(rate.bound_slope)),
        "Observed slope": Number(display.slope(rate.observed_slope)),
        "95% interval": Number(display.interval(rate.interval)),
    }


def entry(finding: Finding, among: Sequence[Finding]) -> Entry:
    """One claim in full: where it is from, its formula, the numbers put in, and the evidence."""
    is_cited = finding.form in ("printed", "repaired") and finding.source not in finding.label
    source, case = is_cited and f"Source: {finding.source}", finding.case and f"Case: {finding.case}"
    stated = finding.statement or Statement(latex="")
    blocks = filled(
        Note(" ".join(wording.sentence(part) for part in (source, case, wording.form_note(finding)) if part)),
        Formula("Claim", [stated.latex] if stated.latex else []),
        Formula("where", stated.definitions_latex),
        Formula("provided", stated.conditions_latex),
        Formula("In numbers", [stated.numbers_latex] if stated.numbers_latex else []),
        Pairs.of(_evidence(finding, stated.facts)),
        *wording.replay(finding.replay),
    )
    name = joined([label(finding, among), wording.claim_id(finding)], " · ")
    title = "" if finding.title == finding.label else finding.title
    return Entry(name, title, wording.badge(finding.verdict), blocks)


def _evidence(finding: Finding, facts: list[str]) -> dict[str, Text]:
    tightest = ("Observed over bound reaches ", wording.measured(finding.tightness), ".")
    return {
        "Hypotheses": wording.prose("; ".join(facts)),
        "Instance": wording.prose(finding.instance),
        "Check": wording.prose(finding.method),
        "Result": wording.prose(finding.reason),
        "Tightest": tightest if finding.tightness else "",
        "Margin": wording.measured(finding.margin) if finding.margin is not None else "",
        "Witness": wording.assignments(finding.witness or {}),
    }
