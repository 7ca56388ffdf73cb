"""The audit's finding on a form of a claim, from all its cases on all its instances."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy

from sgdbounds_bounds.claims.claim import Claim, Form, Kind
from sgdbounds_verify.experiments.framework import AuditContext, Experiment
from sgdbounds_verify.judging.judgement import Assertion, Judgement
from sgdbounds_verify.results import Finding, Verdict

FACTORS = (2, *(10**power for power in range(1, 7)))
WEAK_ABOVE = 10

_FINITE = (Kind.GUARANTEE, Kind.PATHWISE, Kind.EXPECTATION, Kind.TAIL)


class _Result(NamedTuple):
    """What one experiment says about one case."""

    assertion: Assertion
    experiment: Experiment
    judgement: Judgement


def judge_form(context: AuditContext, claim: Claim, form: Form, experiments: Sequence[Experiment]) -> Finding:
    """The form is no better confirmed than its worst case, and each case by the best of its instances."""
    assertions = [Assertion(claim, form, case) for case in form.cases]
    by_case = [_results(context, each, experiments) for each in assertions]
    results = [result for each in by_case for result in each]
    counts = Counter(result.judgement.verdict for result in results)
    if [] in by_case and not counts[Verdict.REFUTED]:
        return assertions[by_case.index([])].finding(
            Judgement(Verdict.INCONCLUSIVE, "no experiment meets this case")
        )
    deciding = (max(each, key=lambda result: result.judgement.weight) for each in by_case if each)
    assertion, experiment, judgement = max(deciding, key=lambda result: result.judgement.gravity)
    details: dict[str, object] = {
        "instance": experiment.instance,
        "method": experiment.method or judgement.method,
    }
    if judgement.verdict in (Verdict.CONSISTENT, Verdict.PROVED):
        agreeing = (each.judgement for each in results if each.judgement.verdict is Verdict.CONSISTENT)
        details["tightness"] = max((each.tightness or 0 for each in agreeing), default=0) or None
    if judgement.verdict is Verdict.CONSISTENT and claim.kind in _FINITE:
        details |= _sensitivity(context, by_case)
    tally = f"of {len(results)} checks, " + ", ".join(f"{n} {name}" for name, n in counts.items())
    broken = dict.fromkeys(
        each.experiment.instance for each in results if each.judgement.verdict is Verdict.REFUTED
    )
    also = [f"also refuted on {instance}" for instance in broken if instance != experiment.instance]
    remarks = dict.fromkeys(filter(None, (each.experiment.remark() for each in results)))
    reason = "; ".join([judgement.reason, *[tally] * (len(results) > 1), *also, *remarks])
    return assertion.finding(judgement, reason=reason, remark="; ".join(remarks), **details)


def _results(context: AuditContext, assertion: Assertion, experiments: Sequence[Experiment]) -> list[_Result]:
    reaching = (each for each in experiments if each.reaches(assertion.case))
    results = (_Result(assertion, each, each.check(context).judge(assertion)) for each in reaching)
    return [result for result in results if result.judgement.verdict is not Verdict.INAPPLICABLE]


def _sensitivity(context: AuditContext, by_case: list[list[_Result]]) -> dict[str, object]:
    """The first factor by which every case's bound, once shrunk, is refuted by one of its instances."""

    def caught(results: list[_Result], factor: int) -> bool:
        likeliest = sorted(results, key=lambda result: -(result.judgement.tightness or 0))
        shrunk = (
            each.experiment.check(context).judge(replace(each.assertion, shrink=factor)) for each in likeliest
        )
        return any(judgement.verdict is Verdict.REFUTED for judgement in shrunk)

    open_cases = [
        results
        for results in by_case
        if not isinstance(results[0].assertion.case.statement, sympy.Eq)
        and not any(each.judgement.verdict is Verdict.PROVED for each in results)
    ]
    if not open_cases:
        return {}
    for factor in FACTORS:
        if not (open_cases := [results for results in open_cases if not caught(results, factor)]):
            return {"refuted_when_shrunk": factor, "weak": factor > WEAK_ABOVE}
    return {"weak": True}
