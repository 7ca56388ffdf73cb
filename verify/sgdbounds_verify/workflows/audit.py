"""The audit: the catalogue's claims, each against its experiments."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import ModuleType

from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.experiments import PACKAGES
from sgdbounds_verify.experiments.findings import judge_form
from sgdbounds_verify.experiments.framework import AuditContext, Experiment, Illustration
from sgdbounds_verify.results import Finding, Verdict
from sgdbounds_verify.workflows.outcome import Outcome

MAX_EFFORT = 100

_UNCHECKED = {
    Kind.CONSTANT: "Constants",
    Kind.DEFINITION: "Definitions",
    Kind.ALGEBRA: "Steps of plain algebra",
}


def audit(
    prefix: str | None = None, *, effort: float = 1.0, seed: int = 0, execution: Execution | None = None
) -> Outcome:
    """Audit the claims under an id or a prefix. `effort` multiplies the trials, and progress counts claims."""
    if not 0 < effort <= MAX_EFFORT:
        raise InputError(f"effort must be a number above 0 and at most {MAX_EFFORT}, not {quote(effort)}")
    claims = catalog.select(prefix, catalog.everything())
    papers = packages_of(claims)
    experiments = [each for paper in papers for each in paper.EXPERIMENTS]
    illustrations = [each for paper in papers for each in getattr(paper, "ILLUSTRATIONS", ())]
    return examine(claims, experiments, AuditContext(effort, seed, execution or Execution()), illustrations)


def packages_of(claims: Sequence[Claim]) -> list[ModuleType]:
    """The modules that may list experiments on these claims."""
    return [
        import_module(f"sgdbounds_verify.experiments.{name}")
        for name, prefixes in PACKAGES.items()
        if any(catalog.is_under(start, each) for each in claims for start in prefixes)
    ]


def examine(
    claims: Sequence[Claim],
    experiments: Sequence[Experiment],
    context: AuditContext,
    illustrations: Sequence[Illustration] = (),
) -> Outcome:
    """Audit these claims with those of the experiments and illustrations that name them."""
    report = context.execution.progress or (lambda done, total: None)
    context = replace(context, execution=replace(context.execution, progress=None))
    by_id = {each.id: each for each in claims}

    @cache
    def findings_of(claim_id: str) -> list[Finding]:
        claim = by_id.get(claim_id) or catalog.find(claim_id)
        own = [each for each in experiments if each.claim == claim_id]
        forms = dict.fromkeys(form.part_with(case) for form in claim.forms for case in form.cases)
        # A claim's last form is its repair, where it has one.
        supports = {name: findings_of(name)[-1].verdict for each in own for name in each.rests_on}
        return [_concluded(judge_form(context, claim, form, own), supports, context) for form in forms]

    tried = {experiment.claim for experiment in experiments}
    unchecked = [claim for claim in claims if claim.kind in _UNCHECKED and claim.id not in tried]
    findings, charts = [], []
    for done, claim in enumerate(claims):
        report(done, len(claims))
        findings += [] if claim in unchecked else findings_of(claim.id)
        charts += [each.draw(context) for each in illustrations if each.claim == claim.id]
    report(len(claims), len(claims))
    return Outcome(findings, charts, _notes(unchecked))


def _concluded(finding: Finding, supports: dict[str, Verdict], context: AuditContext) -> Finding:
    """The finding, no better than the claims that it rests on, and with the command that replays a refutation."""
    refuted = finding.verdict is Verdict.REFUTED
    changes: dict[str, object] = {"unexpected": finding.standing == ("proved" if refuted else "refuted")}
    if refuted:
        options = f" --seed {context.seed}" if context.seed else ""
        options += "" if math.isclose(context.effort, 1) else f" --effort {context.effort!r}"
        changes["replay"] = f"sgdbounds audit {finding.claim}{options}"
    elif supports and finding.verdict is Verdict.CONSISTENT:
        name, verdict = max(supports.items(), key=lambda support: support[1].gravity)
        changes["reason"] = f"{finding.reason}; it rests on {', '.join(supports)}, which passed"
        if verdict.gravity > Verdict.CONSISTENT.gravity:
            changes |= {"verdict": Verdict.INCONCLUSIVE, "reason": f"it rests on {name}, which is {verdict}"}
    return finding.model_copy(update=changes)


def _notes(unchecked: list[Claim]) -> list[str]:
    return [
        f"{title}, which assert nothing to check: {', '.join(ids)}."
        for kind, title in _UNCHECKED.items()
        if (ids := [claim.id for claim in unchecked if claim.kind is kind])
    ]
