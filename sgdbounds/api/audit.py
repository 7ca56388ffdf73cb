"""`audit`: numerical tests of the catalogue's own claims."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sgdbounds.api import arguments, provenance
from sgdbounds.api.question import ask, read_seed
from sgdbounds.api.results import Results
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.judging.statements import context
from sgdbounds_verify.workflows import audit as auditing

if TYPE_CHECKING:
    from sgdbounds.api.study import Source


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
    claim, seed, execution = (
        arguments.prefix(claim),
        read_seed(seed),
        Execution(workers, scheduler, progress),
    )
    if search:
        from sgdbounds_verify.workflows.search import OwnStudy, search_problems

        if claim is None:
            raise InputError("--search needs one claim, such as: sgdbounds audit smd.thm3.10 --search")
        budget = float(number("seconds", seconds, "positive"))
        question = None if study is None else ask(study, {}, claim)
        chosen, made_in = question.claim(claim) if question else catalog.find(claim), None
        if question and chosen in question.own:
            # The problem found can take the place of a formula, but not of data or of typed constants.
            source, command = (
                question.study.source,
                provenance.command("verify", question.study, {}, claim=claim),
            )
            replaceable = "objective" in source.get("problem", {}) and "constants" not in source
            made_in = OwnStudy(question.problem, command if replaceable else None)
        algorithm = question.algorithm if question and made_in else catalog.algorithm_of(claim)
        outcome = search_problems(chosen, algorithm, budget, seed, execution, made_in)
        described = context(algorithm if made_in else None, [chosen])
        file = question.study.path.name if question and question.study.path else None
        options = {"search": True, "seconds": f"{budget:g}", "study": file}
    elif study is not None:
        raise InputError("--study goes with --search; to test a study's own claims, run sgdbounds verify")
    else:
        scale = float(number("effort", effort, "positive"))
        outcome = auditing.audit(claim, effort=scale, seed=seed, execution=execution)
        judged = {each.claim for each in outcome.findings}
        described = context(None, [each for each in catalog.everything() if each.id in judged])
        options = {"effort": f"{scale:g}"}
    return Results(
        kind="audit",
        title=f"{'Search for a counterexample to' if search else 'Audit of'} {claim or 'both papers'}",
        search=search,
        seed=seed,
        command=arguments.command("audit", claim, **options, seed=seed),
        findings=outcome.findings,
        charts=outcome.charts,
        notes=[*outcome.unexpected, *outcome.notes],
        unexpected=outcome.unexpected,
        **described,
    )
