"""Stored results of format 1, brought up to the present format.

Format 2 only adds keys, so every stored value stays where it was. Format 1 held some facts only in the words
of a sentence; those sentences can no longer change, and this is the one place that reads them.
"""

from dataclasses import replace

from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.plans import Candidate, Plan
from sgdbounds_verify.judging import statements
from sgdbounds_verify.results import Chart, ConstantRecord, Finding, Results


def from_format_1(old: Results) -> Results:
    candidates = old.plan.candidates if old.plan else ()
    named = {each.claim for each in old.findings} | {each.claim for each in candidates}
    claims = {claim.id: claim for claim in catalog.everything() if claim.id in named}
    findings = [_finding(each, claims.get(each.claim), old.unexpected) for each in old.findings]
    labels = {each.id: each.label for each in claims.values()}
    labels |= {each.claim: each.label for each in findings}
    algorithm = catalog.algorithm(old.algorithm) if old.algorithm in catalog.algorithms() else None
    added = {
        "format": 2,
        "search": old.kind == "audit" and "--search" in (old.command or ""),
        "constants": list(map(_constant, old.constants)),
        "plan": old.plan and _plan(old.plan, labels),
        "findings": findings,
        "charts": [_chart(each, named) for each in old.charts],
    }
    return old.model_copy(update=added | statements.context(algorithm, list(claims.values())))


def _constant(old: ConstantRecord) -> ConstantRecord:
    rounds = "down" if old.name in ("r", "sigma_R") else "up"
    return old.model_copy(update={"rounds": rounds, "default": old.how == "the default"})


def _finding(old: Finding, claim: Claim | None, unexpected: list[str]) -> Finding:
    own = {"label": old.claim if old.title in ("", "Your claim") else old.title}
    added = {
        "unexpected": any(line.startswith(f"{old.claim} ({old.form})") for line in unexpected),
        "remark": old.reason.rpartition("; ")[2] if old.erratum and old.verdict == "consistent" else "",
    }
    return old.model_copy(update=added | (statements.names(claim) if claim else own))


def _plan(old: Plan, labels: dict[str, str]) -> Plan:
    def candidate(each: Candidate) -> Candidate:
        credit = next((note for note in each.notes if note.endswith(("peer reviewed", "is unproved"))), "")
        return replace(
            each,
            label=labels.get(each.claim, each.claim),
            credit=credit,
            doubts=tuple(note for note in each.notes if note.startswith("no guarantee") and note != credit),
            vacuity=next((note for note in each.notes if note.startswith("vacuous")), ""),
        )

    rows = tuple(
        replace(row, best=row.best and candidate(row.best)) for row in (old.sweep.rows if old.sweep else ())
    )
    return replace(
        old,
        best=old.best and candidate(old.best),
        candidates=tuple(map(candidate, old.candidates)),
        sweep=old.sweep and replace(old.sweep, rows=rows),
    )


def _chart(old: Chart, claims: set[str]) -> Chart:
    series = [
        each.model_copy(update={"claim": each.label})
        if each.role == "bound" and each.label in claims
        else each
        for each in old.series
    ]
    return old.model_copy(update={"series": series})
