"""One finding for a form of a claim, from all its cases on all its instances."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy

from sgdbounds_bounds.claims.claim import Claim, Form, Kind
from sgdbounds_verify.judging.experiment import Experiment, Judgement, Observation, Subject
from sgdbounds_verify.judging.statements import finding
from sgdbounds_verify.results import Finding, Verdict

FACTORS = (2, *(10**power for power in range(1, 7)))
WEAK_ABOVE = 10

# Among a case's instances a proof outranks a simulation; a form is no better confirmed than its worst case.
_FOR_A_CASE = (Verdict.VACUOUS, Verdict.CONSISTENT, Verdict.PROVED, Verdict.INCONCLUSIVE, Verdict.REFUTED)
_FOR_A_FORM = (Verdict.PROVED, Verdict.CONSISTENT, Verdict.VACUOUS, Verdict.INCONCLUSIVE, Verdict.REFUTED)
_FINITE = (Kind.GUARANTEE, Kind.PATHWISE, Kind.EXPECTATION, Kind.TAIL)


@dataclass(frozen=True)
class Trial:
    """One case on one instance."""

    subject: Subject
    instance: str
    observation: Observation
    judgement: Judgement


def judge_form(claim: Claim, form: Form, observed: Sequence[tuple[Experiment, Observation]]) -> Finding:
    by_case = [_trials(Subject(claim, form, case), observed) for case in form.cases]
    trials = [trial for each in by_case for trial in each]
    refuted = any(trial.judgement.verdict is Verdict.REFUTED for trial in trials)
    untried = [case for case, each in zip(form.cases, by_case, strict=True) if not each]
    if untried and not refuted:
        return finding(claim, form, untried[0], Verdict.INCONCLUSIVE, reason="no experiment meets this case")
    decisive = _gravest([_gravest(each, _FOR_A_CASE) for each in by_case if each], _FOR_A_FORM)
    if decisive.judgement.verdict in (Verdict.CONSISTENT, Verdict.PROVED):
        agreeing = [trial for trial in trials if trial.judgement.verdict is Verdict.CONSISTENT]
        tightest = max((trial.judgement.tightness or 0 for trial in agreeing), default=0)
        decisive = replace(decisive, judgement=replace(decisive.judgement, tightness=tightest or None))
    details: dict[str, Any] = vars(decisive.judgement) | {
        "instance": decisive.instance,
        "reason": _reason(decisive, trials),
        "remark": "; ".join(_remarks(trials)),
    }
    if decisive.judgement.verdict is Verdict.CONSISTENT and claim.kind in _FINITE:
        details |= _sensitivity(by_case)
    return finding(claim, form, decisive.subject.case, **details)


def _trials(subject: Subject, observed: Sequence[tuple[Experiment, Observation]]) -> list[Trial]:
    trials = (
        Trial(subject, experiment.instance, observation, observation.judge(subject))
        for experiment, observation in observed
        if experiment.reaches(subject.case)
    )
    return [trial for trial in trials if trial.judgement.verdict is not Verdict.INAPPLICABLE]


def _gravest(trials: list[Trial], order: tuple[Verdict, ...]) -> Trial:
    """The tightest of the trials with the gravest verdict, or the first of those that refute."""

    def rank(trial: Trial) -> tuple[int, float]:
        verdict, tightness = trial.judgement.verdict, trial.judgement.tightness
        return order.index(verdict), 0 if verdict is Verdict.REFUTED else tightness or 0

    return max(trials, key=rank)


def _reason(decisive: Trial, trials: list[Trial]) -> str:
    parts = [decisive.judgement.reason]
    if len(trials) > 1:
        counts = Counter(trial.judgement.verdict for trial in trials)
        parts.append(f"of {len(trials)} checks, " + ", ".join(f"{n} {name}" for name, n in counts.items()))
    broken = dict.fromkeys(trial.instance for trial in trials if trial.judgement.verdict is Verdict.REFUTED)
    parts += [f"also refuted on {instance}" for instance in broken if instance != decisive.instance]
    return "; ".join([*parts, *_remarks(trials)])


def _remarks(trials: list[Trial]) -> list[str]:
    return list(dict.fromkeys(trial.judgement.remark for trial in trials if trial.judgement.remark))


def _sensitivity(by_case: list[list[Trial]]) -> dict[str, object]:
    """Each case is caught by the best of its instances, and the form is as weak as its weakest case."""
    open_cases = [
        trials
        for trials in by_case
        if not isinstance(trials[0].subject.case.statement, sympy.Eq)
        and not any(trial.judgement.verdict is Verdict.PROVED for trial in trials)
    ]
    if not open_cases:
        return {}
    for factor in FACTORS:
        open_cases = [trials for trials in open_cases if not _caught(trials, factor)]
        if not open_cases:
            return {"refuted_when_shrunk": factor, "weak": factor > WEAK_ABOVE}
    return {"weak": True}


def _caught(trials: list[Trial], factor: int) -> bool:
    likeliest = sorted(trials, key=lambda trial: -(trial.judgement.tightness or 0))
    judgements = (trial.observation.judge(replace(trial.subject, shrink=factor)) for trial in likeliest)
    return any(judgement.verdict is Verdict.REFUTED for judgement in judgements)
