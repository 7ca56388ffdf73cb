"""Run the experiments for the claims that are asked for."""

import math
import pkgutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from numbers import Integral, Real
from typing import Any

from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.experiments import FOLDERS
from sgdbounds_verify.experiments.judging import judge_form
from sgdbounds_verify.judging.experiment import Experiment, Figure, Lab
from sgdbounds_verify.results import Chart, Finding, Verdict

MAX_EFFORT = 100

_UNCHECKED = {
    Kind.CONSTANT: "Constants",
    Kind.DEFINITION: "Definitions",
    Kind.ALGEBRA: "Steps of plain algebra",
}


@dataclass(frozen=True)
class AuditOutcome:
    """What an audit or a search found."""

    findings: list[Finding]
    charts: list[Chart]
    notes: list[str]

    @property
    def unexpected(self) -> list[str]:
        """A line for each finding that contradicts its form's standing."""
        return [
            f"{each.claim} ({each.form}) is recorded as {each.standing}, but came out {each.verdict}"
            for each in self.findings
            if each.unexpected
        ]


def audit(
    prefix: str | None = None, *, effort: float = 1.0, seed: int = 0, execution: Execution | None = None
) -> AuditOutcome:
    """`effort` multiplies the numbers of trials. `execution.progress` counts claims."""
    if not isinstance(effort, Real) or not 0 < effort <= MAX_EFFORT:
        raise InputError(f"effort must be a number above 0 and at most {MAX_EFFORT}, not {quote(effort)}")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {quote(seed)}")
    claims = catalog.select(prefix, catalog.everything())
    papers = [prefix for prefix in FOLDERS if any(catalog.is_under(prefix, claim) for claim in claims)]
    lab = Lab(float(effort), int(seed), execution or Execution())
    return examine(claims, _listed(papers, "EXPERIMENTS"), lab, _listed(papers, "FIGURES"))


def _listed(papers: Iterable[str], name: str) -> list[Any]:
    packages = [import_module(f"sgdbounds_verify.experiments.{FOLDERS[paper]}") for paper in papers]
    modules = (
        import_module(f"{package.__name__}.{module.name}")
        for package in packages
        for module in pkgutil.iter_modules(package.__path__)
    )
    return [item for module in modules for item in getattr(module, name, ())]


def examine(
    claims: Sequence[Claim], experiments: Sequence[Experiment], lab: Lab, figures: Sequence[Figure] = ()
) -> AuditOutcome:
    """Audit these claims with those of the experiments and figures that name them."""
    report = lab.execution.progress or (lambda done, total: None)
    examiner = _Examiner(claims, experiments, replace(lab, execution=replace(lab.execution, progress=None)))
    tried = {experiment.claim for experiment in experiments}
    unchecked = [claim for claim in claims if claim.kind in _UNCHECKED and claim.id not in tried]
    findings, charts = [], []
    for done, claim in enumerate(claims):
        report(done, len(claims))
        if claim not in unchecked:
            findings += examiner.findings(claim)
        charts += [figure.draw(examiner.lab) for figure in figures if figure.claim == claim.id]
    report(len(claims), len(claims))
    findings = [each.model_copy(update={"unexpected": _is_unexpected(each)}) for each in findings]
    return AuditOutcome(findings, charts, _notes(unchecked))


class _Examiner:
    def __init__(self, claims: Sequence[Claim], experiments: Sequence[Experiment], lab: Lab) -> None:
        self.claims, self.experiments, self.lab = {claim.id: claim for claim in claims}, experiments, lab
        self.found: dict[str, list[Finding]] = {}

    def findings(self, claim: Claim) -> list[Finding]:
        if claim.id not in self.found:
            own = [experiment for experiment in self.experiments if experiment.claim == claim.id]
            observed = [(experiment, experiment.observe(self.lab)) for experiment in own]
            supports = list(dict.fromkeys(name for experiment in own for name in experiment.rests_on))
            judged = (judge_form(claim, form, observed) for form in claim.forms)
            self.found[claim.id] = [self._replayable(self._supported(each, supports)) for each in judged]
        return self.found[claim.id]

    def _supported(self, finding: Finding, supports: list[str]) -> Finding:
        if not supports or finding.verdict is not Verdict.CONSISTENT:
            return finding
        for name in supports:
            # A claim's last form is its repair, where it has one.
            verdict = self.findings(self.claims.get(name) or catalog.find(name))[-1].verdict
            if verdict not in (Verdict.PROVED, Verdict.CONSISTENT):
                reason = f"it rests on {name}, which is {verdict}"
                return finding.model_copy(update={"verdict": Verdict.INCONCLUSIVE, "reason": reason})
        reason = f"{finding.reason}; it rests on {', '.join(supports)}, which passed"
        return finding.model_copy(update={"reason": reason})

    def _replayable(self, finding: Finding) -> Finding:
        if finding.verdict is not Verdict.REFUTED:
            return finding
        options = f" --seed {self.lab.seed}" if self.lab.seed else ""
        options += "" if math.isclose(self.lab.effort, 1) else f" --effort {self.lab.effort!r}"
        return finding.model_copy(update={"replay": f"sgdbounds audit {finding.claim}{options}"})


def _notes(unchecked: list[Claim]) -> list[str]:
    return [
        f"{title}, which assert nothing to check: {', '.join(ids)}."
        for kind, title in _UNCHECKED.items()
        if (ids := [claim.id for claim in unchecked if claim.kind is kind])
    ]


def _is_unexpected(finding: Finding) -> bool:
    is_refuted = finding.verdict is Verdict.REFUTED
    return finding.standing != "unproved" and (finding.standing == "refuted") != is_refuted
