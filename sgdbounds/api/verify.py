"""`verify`: a simulation of a study, with each claim judged against it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sgdbounds.api import advice, arguments, provenance
from sgdbounds.api.question import ask
from sgdbounds.api.results import Results
from sgdbounds.api.simulate import plan_if_asked, with_auto_filled
from sgdbounds_bounds import planning, plans
from sgdbounds_verify.judging.judgement import BROKEN
from sgdbounds_verify.workflows.outcome import Outcome
from sgdbounds_verify.workflows.verify import verify_claims

if TYPE_CHECKING:
    from sgdbounds.api.study import Source


def verify(
    study: "Source | None" = None,
    *,
    claim: str | None = None,
    title: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    allow_long: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **values: Any,
) -> Results:
    """Plan, simulate, and judge every claim that applies, or only those under the id or prefix `claim`."""
    claim = arguments.prefix(claim)
    question = ask(study, values, claim)
    runner, run = (
        question.runner(workers, scheduler, progress, allow_long),
        question.run(question.setting.step),
    )
    read, plan = question.study, plan_if_asked(question)
    title = arguments.text("title", title or read.title or f"Verification of {read.algorithm}")
    run = with_auto_filled(run, question, plan)
    verified = verify_claims(runner, run, question.claims, choose_trials=question.trials is None)
    command = provenance.command("verify", read, question.overrides, claim=claim)
    verified.findings = [
        each.model_copy(update={"replay": command}) if each.verdict == "refuted" else each
        for each in verified.findings
    ]
    if plan is None and not question.claims:
        verified.notes.append(question.uncovered)
    elif plan is None and "epsilon" in question.setting.given:
        verified.notes.append(f"{claim} gives no count for this target.")
    lines = {"Step": planning.step_text(run.step), "Run": f"{verified.trials:,} trials of {run.N:,} steps"}
    counts = plan and advice.added(_beside_the_run(plan.record, verified), question, bool(verified.observed))
    return provenance.results(
        question, verified, lines, kind="verify", title=title, seed=run.seed, plan=counts, command=command
    )


def _beside_the_run(plan: plans.Plan, verified: Outcome) -> plans.Plan:
    """The plan with its simulated count. A run that passes a proved bound withdraws every guarantee."""
    broken = [each for each in verified.findings if each.verdict in BROKEN]

    def judged(candidate: plans.Candidate) -> plans.Candidate:
        if candidate.guarantee and any(each.standing == "proved" for each in broken):
            doubt = "no guarantee: the runs lie above a proved bound"
        elif any(each.claim == candidate.claim for each in broken):
            doubt = "the runs lie above this claim's bound"
        else:
            return candidate
        return replace(
            candidate, guarantee=False, notes=(*candidate.notes, doubt), doubts=(*candidate.doubts, doubt)
        )

    candidates, best = tuple(map(judged, plan.candidates)), plan.best and judged(plan.best)
    return replace(plan, candidates=candidates, best=best, observed=tuple(verified.observed))
