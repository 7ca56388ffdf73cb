"""`verify`: a simulation of a study, with each claim judged against it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sgdbounds.api import advice, arguments
from sgdbounds.api.results import Results
from sgdbounds.api.simulate import ask_for_a_run, plan_if_asked, step_to_run
from sgdbounds_bounds import planning, plans
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.judging.statements import constant_records

if TYPE_CHECKING:
    from sgdbounds.api.question import Source
    from sgdbounds_verify.workflows.verify import Verification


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
    claim = None if claim is None else arguments.claim_id(claim)
    question = ask_for_a_run(study, values, claim)
    from sgdbounds_verify.judging.runs import Runner
    from sgdbounds_verify.workflows.verify import verify_claims

    runner = Runner(
        question.require_problem(), question.setting, Execution(workers, scheduler, progress, allow_long)
    )
    title = question.title(title, f"Verification of {question.study.algorithm}")
    plan = plan_if_asked(question)
    run = question.run(step_to_run(question, plan))
    is_open = {**question.study.values, **values}.get("trials") is None
    verified = verify_claims(runner, run, question.claims, choose_trials=is_open)
    provenance = question.provenance("verify", *(["--claim", claim] if claim else []))
    provenance["problem"] |= {
        "Step": planning.step_text(run.step),
        "Run": f"{verified.trials:,} trials of {run.N:,} steps",
    }
    findings = [
        each.model_copy(update={"replay": provenance["command"]}) if each.verdict == "refuted" else each
        for each in verified.findings
    ]
    lacks_count = plan is None and "epsilon" in question.setting.given
    unplanned = [f"{claim} gives no count for this target."] * lacks_count
    unplanned = unplanned if question.claims else [question.uncovered]
    return Results(
        kind="verify",
        title=title,
        seed=run.seed,
        constants=constant_records(question.setting, verified.cases),
        plan=None if plan is None else advice.added(_beside_the_run(plan.record, verified), question),
        findings=findings,
        charts=verified.charts,
        notes=[*question.notes, *verified.notes, *unplanned],
        **provenance,
    )


def _beside_the_run(plan: plans.Plan, verified: "Verification") -> plans.Plan:
    """The plan with its simulated count. A run that passes a proved bound withdraws every guarantee."""
    broken = [each for each in verified.findings if each.verdict in ("refuted", "exceeded")]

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
