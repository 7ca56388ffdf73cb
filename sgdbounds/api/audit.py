"""Auditing the papers' own claims."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

from sgdbounds.api import arguments
from sgdbounds.api.methods import algorithm_of
from sgdbounds.api.question import as_study, ask, read_seed, versions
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
        from sgdbounds_verify.workflows.search import search_problems

        if claim is None:
            raise InputError("--search needs one claim, such as: sgdbounds audit smd.thm3.10 --search")
        own = None if study is None else as_study(study, None, None, {})
        mine = [each for each in (own.claims if own else ()) if each.id == claim]
        chosen = mine[0] if mine else catalog.find(claim)
        budget = float(number("seconds", seconds, "positive"))
        algorithm = algorithm_of(own, {}) if own and mine else catalog.algorithm_of(claim)
        made_in = ask(own, {}).setting if own and mine else None
        outcome = search_problems(
            chosen, algorithm, seconds=budget, seed=seed, execution=execution, study=made_in
        )
        words += [
            "--search",
            "--seconds",
            f"{budget:g}",
            *(["--study", own.path.name] if own and own.path else []),
        ]
    elif study is not None:
        raise InputError("--study goes with --search; to test a study's own claims, run sgdbounds verify")
    else:
        scale = float(number("effort", effort, "positive"))
        outcome = runner.audit(claim, effort=scale, seed=seed, execution=execution)
        words += ["--effort", f"{scale:g}"]
    judged = {each.claim for each in outcome.findings}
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
        **context(None, [each for each in catalog.everything() if each.id in judged]),
    )
