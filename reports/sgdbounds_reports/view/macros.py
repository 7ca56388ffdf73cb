"""LaTeX macros for a report's main numbers. Only a guarantee gets a name that says so."""

from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.plans import Candidate, Plan
from sgdbounds_reports.view import findings, plans, wording
from sgdbounds_reports.view.model import Macro
from sgdbounds_reports.view.spans import Code, Math, Number, Text
from sgdbounds_verify.results import Finding, Results


def headline_numbers(results: Results) -> list[Macro]:
    macros = _of_plan(results.plan) if results.plan else []
    leading = None if results.kind == "audit" else findings.leading(results)
    if leading:
        macros += _of_finding(leading)
    if measure := next((each for each in results.measures if leading and each.name == leading.measure), None):
        macros.append(Macro("Measure", "what is measured", measure.label))
        macros.append(Macro("Iterate", "where", measure.iterate))
    if results.findings:
        counts = wording.tally(results.findings)
        macros.append(Macro("Checks", "the number of checks", wording.count(len(results.findings))))
        for each in wording.VERDICTS:
            macros.append(
                Macro(each.capitalize(), f"how many are {each}", wording.count(counts.get(each, 0)))
            )
    return macros


def _of_plan(plan: Plan) -> list[Macro]:
    target = (("Epsilon", "accuracy", plan.epsilon), ("Confidence", "confidence", plan.confidence))
    macros = [
        Macro(name, f"the target's {meaning}", Number(display.exact(value)))
        for name, meaning, value in target
        if value is not None
    ]
    if plan.best and plans.is_guarantee(plan.best):
        best = plan.best
        macros += [
            Macro("GuaranteedIterations", "the least guaranteed count", plans.count(best)),
            Macro("ExactIterations", "that count with every digit", str(best.iterations)),
            Macro("GuaranteedClaim", f"its claim. {wording.form_note(best)}", _name(best)),
            Macro("GuaranteedStep", "its step", Code(best.step or display.MISSING)),
        ]
    if plan.best and plans.kind(plan.best) != "No guarantee":
        macros.append(Macro("Iterations", "the count that the best claim needs", plans.count(plan.best)))
    if certified := next((each for each in plan.observed if each.certified), None):
        macros.append(
            Macro("CertifiedIterations", f"for this problem, {certified.label}", plans.count(certified))
        )
    if plan.observed:
        first = plan.observed[0]
        macros.append(Macro("ObservedIterations", f"simulated, {first.label}", plans.count(first)))
    return macros


def _name(record: Finding | Candidate) -> Text:
    return record.label or Code(record.claim)


def _of_finding(finding: Finding) -> list[Macro]:
    macros = [
        Macro("Claim", f"the report's leading claim. {wording.form_note(finding)}", _name(finding)),
        Macro("Verdict", "its verdict", finding.verdict.value),
        Macro("Quantity", "what it bounds", finding.quantity),
        Macro("Steps", "after how many steps", wording.count(finding.steps)),
        Macro("Trials", "the number of runs", wording.count(finding.trials)),
        Macro("Observed", "the observed value", wording.measured(finding.observed)),
        Macro("Tightness", "observed over bound", wording.measured(findings.tightness(finding))),
    ]
    if stated := finding.statement:
        parts = {
            "Statement": [stated.latex],
            "Conditions": stated.conditions_latex,
            "Values": stated.definitions_latex,
        }
        for name, formulas in parts.items():
            spans = [span for each in formulas for span in (" and ", Math(each))][1:]
            macros.append(Macro(name, f"its {name.lower()}", tuple(spans)))
    if finding.bound is not None and wording.stands(finding):
        macros.append(Macro("Bound", "its value", Number(display.bound(finding.bound))))
    for rate in finding.rates[:1]:
        macros += [
            Macro("Exponent", f"its asymptotic exponent over the {rate.over}", findings.exponent(rate)),
            Macro("BoundSlope", "its slope on the window", Number(display.slope(rate.bound_slope))),
            Macro("ObservedSlope", "the observed slope", Number(display.slope(rate.observed_slope))),
            Macro("SlopeInterval", "its 95% bootstrap interval", Number(display.interval(rate.interval))),
        ]
    return macros
