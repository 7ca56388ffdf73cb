"""The search loop: it maximises observed/bound over problems, and confirms the best on fresh seeds."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.judging import statements
from sgdbounds_verify.judging.judgement import BROKEN
from sgdbounds_verify.judging.runs import OutOfTime
from sgdbounds_verify.results import Finding, Verdict
from sgdbounds_verify.workflows.outcome import Outcome
from sgdbounds_verify.workflows.search.targets import LemmaTarget, OwnStudy, RunTarget, SearchTarget

_OPENING_TRIES = 30

_Leaders = dict[object, tuple[float, dict[str, Any]]]


def _climb(target: SearchTarget, report: Callable[[], None]) -> Finding:
    generator, seconds = np.random.default_rng(target.seed), target.deadline - time.monotonic()
    leaders: _Leaders = {}
    refusal = ""
    tries, confirmed_up_to, highest, reserve = 0, 1.0, -1.0, 0.0
    reason = "the time ran out before it could be judged on fresh seeds; give more seconds"
    finding = statements.finding(target.claim, target.form, None, Verdict.INCONCLUSIVE, reason=reason)
    with suppress(OutOfTime):
        while (began := time.monotonic()) < target.deadline - reserve or not tries:
            report()
            point, strain, tries = _next(target, leaders, tries, generator), -1.0, tries + 1
            try:
                strain = target.strain(point)
            except InputError as error:  # The method, the bound or a lemma's windows are undefined there.
                refusal = f", or can be run: {error}"
            if strain > leaders.get(target.niche(point), (-1.0, point))[0]:
                leaders[target.niche(point)] = (strain, point)
            if strain > highest:  # Time is kept back to run it again, on more trials.
                highest, hardest = strain, point
                reserve = float(np.clip(10 * (time.monotonic() - began), seconds / 10, seconds / 2))
            if strain > confirmed_up_to * 1.02 or strain == np.inf:
                confirmed_up_to, finding = strain, target.confirm(point)
                if finding.verdict in BROKEN:
                    return _after(finding, tries)
        if not leaders:
            reason = f"none of the {tries:,} problems tried meets its hypotheses{refusal}"
            return statements.finding(target.claim, target.form, None, Verdict.INAPPLICABLE, reason=reason)
        finding = target.confirm(hardest)
    return _after(finding, tries)


def _next(
    target: SearchTarget, leaders: _Leaders, tries: int, generator: np.random.Generator
) -> dict[str, Any]:
    if tries < _OPENING_TRIES or not leaders or generator.random() < 0.15:
        return target.space.draw(generator)
    ranked = sorted(leaders.values(), key=lambda leader: -leader[0])
    return target.space.vary(ranked[min(generator.geometric(0.25), len(ranked)) - 1][1], generator)


def _after(finding: Finding, tries: int) -> Finding:
    # A search may miss a counterexample that exists, so only a refutation can be a surprise.
    surprise = finding.verdict in BROKEN and finding.standing != "refuted"
    reason = f"on the hardest of {tries:,} problems tried, {finding.reason}"
    return finding.model_copy(update={"reason": reason, "unexpected": surprise, "rates": []})


def search_problems(
    claim: Claim,
    algorithm: Algorithm,
    seconds: float,
    seed: int,
    execution: Execution,
    study: OwnStudy | None = None,
) -> Outcome:
    """Search against each form of the claim, for `seconds` in all. A refutation ends that form's search."""
    began, total = time.monotonic(), round(10 * seconds)

    def report() -> None:
        if execution.progress is not None:
            execution.progress(min(round(10 * (time.monotonic() - began)), total), total)

    kind = RunTarget if study or claim.kind is Kind.GUARANTEE else LemmaTarget
    quiet, share = replace(execution, progress=None), seconds / len(claim.forms)
    targets = (
        kind(claim, form, algorithm, study, seed, quiet, began + share * turn)
        for turn, form in enumerate(claim.forms, 1)
    )
    return Outcome([_climb(each, report) for each in targets])
