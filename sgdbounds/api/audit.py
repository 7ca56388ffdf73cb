"""Auditing the papers' own claims."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

from sgdbounds.api import arguments
from sgdbounds.api.question import as_study, ask, command_line, read_seed, versions
from sgdbounds.api.results import Results
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.run import Execution

if TYPE_CHECKING:
    from sgdbounds.api.question import Source


def audit(
    claim: str | None = None,
    *,
    effort: float = 1,
    search: bool = False,
    study: "Source | None" = None,
    seconds: float = 60,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Test every claim under an id or a prefix, printed and repaired.

    With `search`, look instead for the problem that strains one guarantee most, for `seconds` in all. The
    guarantee may be one of a `study`'s own claims.
    """
    from sgdbounds_verify.judging.statements import context
    from sgdbounds_verify.workflows import audit as runner

    claim, seed = None if claim is None else arguments.claim_id(claim), read_seed(seed)
    execution = Execution(workers, scheduler, progress)
    words = ["sgdbounds", "audit", *filter(None, [claim])]
    if search:
        from sgdbounds_verify.workflows.search import OwnStudy, search_problems

        if claim is None:
            raise InputError("--search needs one claim, such as: sgdbounds audit smd.thm3.10 --search")
        budget = float(number("seconds", seconds, "positive"))
        question = None if study is None else ask(as_study(study, claim, {}), {})
        if question and (chosen := next((each for each in question.own if each.id == claim), None)):
            own, algorithm = question.study, question.algorithm
            # The problem found can take the place of a formula, but not of data or of typed constants.
            replaceable = "objective" in own.source.get("problem", {}) and "constants" not in own.source
            command = command_line("verify", own, ["--claim", claim], {}) if replaceable else None
            made_in = OwnStudy(question.problem, command)
        else:
            chosen, algorithm, made_in = catalog.find(claim), catalog.algorithm_of(claim), None
        outcome = search_problems(
            chosen, algorithm, seconds=budget, seed=seed, execution=execution, study=made_in
        )
        described = context(algorithm if made_in else None, [chosen])
        words += [
            "--search",
            "--seconds",
            f"{budget:g}",
            *(["--study", question.study.path.name] if question and question.study.path else []),
        ]
    elif study is not None:
        raise InputError("--study goes with --search; to test a study's own claims, run sgdbounds verify")
    else:
        scale = float(number("effort", effort, "positive"))
        outcome = runner.audit(claim, effort=scale, seed=seed, execution=execution)
        words += ["--effort", f"{scale:g}"]
        judged = {each.claim for each in outcome.findings}
        described = context(None, [each for each in catalog.everything() if each.id in judged])
    return Results(
        kind="audit",
        title=f"{'Search for a counterexample to' if search else 'Audit of'} {claim or 'both papers'}",
        search=search,
        versions=versions(),
        seed=seed,
        command=shlex.join([*words, "--seed", str(seed)]),
        findings=outcome.findings,
        charts=outcome.charts,
        notes=[*outcome.unexpected, *outcome.notes],
        unexpected=outcome.unexpected,
        **described,
    )
