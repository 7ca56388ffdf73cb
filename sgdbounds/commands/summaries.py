"""Plans and results in a few lines, answer first."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sgdbounds.commands.options import Destination
from sgdbounds.commands.terminal import print_json, table
from sgdbounds_bounds.arithmetic import display

if TYPE_CHECKING:
    from sgdbounds.api.results import Results
    from sgdbounds_bounds.plans import Candidate, Plan
    from sgdbounds_verify.results import Finding

_FORM_REMARKS = {"sharper": "our bound, not peer reviewed", "repaired": "our repair, not peer reviewed"}
_MOST_ROWS = 20
_MOST_DIGITS = 30


def print_plan(plan: "Plan", *, explain: bool = True) -> None:
    print(plan.question)
    rows = [_candidate_row(each) for each in plan.candidates if each.status == "ok"]
    for count in plan.observed:
        iterations = ("" if count.reached else "more than ") + display.count(count.iterations)
        rows.append(["observed", count.label, iterations, count.step, f"no guarantee; {count.note}"])
    if rows:
        table([["", "", "iterations", "step", ""], *rows], right=[2])
    if out := [
        [each.status, each.claim, each.reason or ""] for each in plan.candidates if each.status != "ok"
    ]:
        table(out)
    if plan.sweep is not None:
        print()
        swept = [
            [row.value, "none", "", ""]
            if row.best is None
            else [row.value, _count(row.best), row.best.claim, row.best.step or ""]
            for row in plan.sweep.rows
        ]
        table([[plan.sweep.name, "iterations", "best claim", "step"], *swept], right=[1])
    shown = [*plan.candidates, *(row.best for row in (plan.sweep.rows if plan.sweep else ()) if row.best)]
    if any(display.is_rounded(each.iterations, _MOST_DIGITS) for each in shown):
        print("A count is proved only at its exact value; --json has every digit.")
    if plan.best and display.is_rounded(plan.best.iterations, _MOST_DIGITS):
        print(f"The best count in full: {plan.best.iterations}")
    if explain:
        for note in plan.best.notes if plan.best else ():
            print(f"Best count: {note}.")
        for line in plan.explanation:
            print(line)
        if plan.assumptions:
            print("Assumes: " + "; ".join(plan.assumptions))


def _count(candidate: "Candidate") -> str:
    lead = "about " if display.is_rounded(candidate.iterations, _MOST_DIGITS) else ""
    return lead + display.count(candidate.iterations, digits=_MOST_DIGITS)


def _candidate_row(candidate: "Candidate") -> list[str]:
    remarks = [
        "your claim, unproved" if candidate.form == "user" else _FORM_REMARKS.get(candidate.form),
        None if candidate.least else "sufficient, not proved least",
        None if candidate.origin in (None, "proved", "given") else f"a constant is {candidate.origin}",
        *(f"{name}={value}" for name, value in candidate.parameters.items()),
        None if candidate.radius is None else f"radius {display.bound(candidate.radius)}",
    ]
    label = "guaranteed" if candidate.guarantee else "no guarantee"
    count = _count(candidate)
    return [label, candidate.claim, count, candidate.step or "", "; ".join(filter(None, remarks))]


def print_basis(results: "Results") -> None:
    """The constants by origin, and the notes."""
    constants = [constant for constant in results.constants if not constant.default]
    for origin in dict.fromkeys(constant.origin for constant in constants):
        shown = (
            f"{c.name}={display.bound(c.value, 5, up=c.rounds == 'up')}"
            for c in constants
            if c.origin == origin
        )
        print(f"Constants, {origin}: {'  '.join(shown)}")
    for note in results.notes:
        print(note)


def _finding_row(finding: "Finding") -> list[str]:
    settled = finding.verdict in ("consistent", "proved")
    remark = _FORM_REMARKS.get(finding.form, "") if settled else finding.reason
    if finding.standing == "unproved":
        remark = "your claim, unproved" + ("" if settled else f"; {remark}")
    return [finding.verdict, finding.claim, finding.form, display.measured(finding.tightness), remark]


def print_findings(findings: "Sequence[Finding]") -> None:
    table([["verdict", "claim", "form", "observed/bound", ""], *map(_finding_row, findings)], right=[3])


def print_audit(results: "Results") -> None:
    """The counts of verdicts, and then each finding or, if they are many, those that need attention."""
    findings = results.findings
    counts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(f.verdict for f in findings).most_common())
    print(f"Verdicts: {counts}. Unexpected: {len(results.unexpected) or 'none'}.\n")
    if len(findings) <= _MOST_ROWS:
        print_findings(findings)
        for each in findings:
            _print_instance(each, searched=each.instance != "" and results.search)
        return
    repairs = {each.claim: each.verdict for each in findings if each.form == "repaired"}
    rows = [
        [
            each.verdict,
            each.claim,
            each.form,
            each.erratum or "",
            _audit_remark(each, repairs.get(each.claim)),
        ]
        for each in sorted(findings, key=lambda each: each.verdict != "refuted")
        if each.verdict not in ("consistent", "proved") or each.weak or _has_erratum(each)
    ]
    if rows:
        table([["verdict", "claim", "form", "erratum", ""], *rows])
    print("\nThe report has every finding. For one claim and its witness, run: sgdbounds audit ID")


def _has_erratum(finding: "Finding") -> bool:
    return finding.erratum is not None and finding.form == "printed"


def _audit_remark(finding: "Finding", repair: str | None) -> str:
    if finding.weak:
        return "a weak check, which would pass a bound ten times smaller"
    if finding.verdict == "consistent":
        return finding.remark or finding.reason
    if finding.standing == "refuted" and finding.verdict == "refuted":
        return f"{finding.title}; its repair is {repair}"
    return finding.reason


def _print_instance(finding: "Finding", *, searched: bool) -> None:
    if searched:
        print(f"\nHardest problem for {finding.claim} ({finding.form}): {finding.instance}")
    elif finding.witness:
        print(f"\nWitness against {finding.claim} ({finding.form}): {finding.instance}")
        table(list(finding.witness.items()))
    elif _has_erratum(finding):
        print(f"\n{finding.claim} ({finding.erratum}): {_audit_remark(finding, None)}")


def deliver(results: "Results", destination: Destination, as_json: bool) -> None:
    """Print the answer, then write the report."""
    if as_json:
        print_json(results.model_dump(mode="json"))
    else:
        print(results.title + "\n")
        if results.plan is not None:
            print_plan(results.plan, explain=False)
            print()
        if results.findings:
            if results.kind == "audit":
                print_audit(results)
            else:
                print_findings(results.findings)
            print()
        print_basis(results)
    write(results, destination, as_json)


def write(results: "Results", destination: Destination, quiet: bool) -> None:
    paths = results.write(destination.out, destination.formats, destination.templates)
    if not quiet:
        print("Wrote " + ", ".join(str(path) for path in paths if path.parent == paths[0].parent))
