"""Climbs towards the largest observed/bound, and confirms the best on fresh seeds."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import Claim, Form, Kind
from sgdbounds_bounds.claims.measure import objective
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.judging import guarantees, statements
from sgdbounds_verify.judging.observables import observed_for
from sgdbounds_verify.judging.one_step import judge_steps
from sgdbounds_verify.judging.runs import OutOfTime, Runner, finished
from sgdbounds_verify.judging.statistics import statistic
from sgdbounds_verify.results import Finding, Verdict
from sgdbounds_verify.workflows.audit import AuditOutcome
from sgdbounds_verify.workflows.search.space import Design, Space

_SCOUTING_TRIALS = 8
_CONFIRMING_TRIALS = 200
_OPENING_TRIES = 30
_CHECKPOINTS = 3


@dataclass(frozen=True)
class _Hunt:
    """The search against one form of a claim, which ends at the `deadline`."""

    claim: Claim
    form: Form
    algorithm: Algorithm
    space: Space
    seed: int
    execution: Execution
    deadline: float

    def prepare(self, design: Design, trials: int, first_trial: int) -> tuple[Runner, Run]:
        problem, setting = design.build(self.algorithm)
        run = Run(self.algorithm.method, setting.step, design.steps, trials, self.seed, first_trial)
        return Runner(problem, setting.having({"N": design.steps}), self.execution, self.deadline), run

    def curve(self, runner: Runner, run: Run) -> guarantees.BoundCurve:
        steps = np.unique(np.geomspace(max(run.N / 30, 1), run.N, _CHECKPOINTS).round())
        as_printed = self.form is not self.claim.form()
        return guarantees.along_run(self.claim, runner.setting, run.step, steps, run.N, as_printed)

    def strain(self, design: Design) -> float:
        """Observed/bound on a few trials; -1 where the claim does not apply."""
        runner, run = self.prepare(design, _SCOUTING_TRIALS, 0)
        if self.claim.kind is Kind.PATHWISE:
            finding = judge_steps(self.claim, runner, replace(run, N=min(run.N, 300)))
            ends = {Verdict.REFUTED: math.inf, Verdict.INAPPLICABLE: -1.0}
            return ends.get(finding.verdict, finding.tightness or 0.0)
        bound = self.curve(runner, run)
        if bound.case is None:
            return -1.0
        seen = observed_for(bound.case)
        if seen.from_above:
            return -1.0
        # Certifying each try's own optimum would cost more than its simulation.
        measure, least = seen.measure, 0.0
        if measure.quantity == "gap":
            measure, least = objective(measure.at), design.least_value
        simulation = finished(runner.simulate(run, [measure], bound.steps))
        if simulation.diverged:
            return -1.0
        # With so few trials the quantile is their maximum, which would reward luck.
        values = simulation.values[measure.name] - least
        observed = statistic(values, None if bound.delta is None else 0.2)
        ratio = float(np.nan_to_num(observed / np.maximum(bound.levels, 1e-300)).max())
        worst = bound.worst_tail(values)
        return max(ratio, 1 + worst.share - worst.probability) if worst else ratio

    def confirm(self, design: Design) -> Finding:
        runner, run = self.prepare(design, _CONFIRMING_TRIALS, _SCOUTING_TRIALS)
        if self.claim.kind is Kind.PATHWISE:
            finding = judge_steps(self.claim, runner, run)
        else:
            bound = self.curve(runner, run)
            measure = observed_for(bound.case or self.form.cases[0]).measure
            sample = runner.sample(finished(runner.simulate(run, [measure], bound.steps)), measure)
            finding = guarantees.judge(bound, sample, runner.redraw(run, measure, bound.steps))
        witness = (
            design.witness(self.algorithm) | {"N": str(finding.steps or run.N)} | (finding.witness or {})
        )
        instance = "; ".join(f"{name}: {value}" for name, value in witness.items())
        refuted = finding.verdict is Verdict.REFUTED
        return finding.model_copy(
            update={"instance": instance, "witness": witness if refuted else None, "rates": []}
        )

    def search(self, report: Callable[[], None]) -> Finding:
        generator, seconds = np.random.default_rng(self.seed), self.deadline - time.monotonic()
        leaders: dict[tuple[object, ...], tuple[float, Design]] = {}
        tries, confirmed_up_to, highest, reserve = 0, 1.0, -1.0, 0.0
        reason = "the time ran out before it could be judged on fresh seeds; give more seconds"
        finding = statements.finding(self.claim, self.form, None, Verdict.INCONCLUSIVE, reason=reason)
        with suppress(OutOfTime):
            while (began := time.monotonic()) < self.deadline - reserve or not tries:
                report()
                design = self._next(leaders, tries, generator)
                strain, tries = self.strain(design), tries + 1
                if strain > leaders.get(design.niche, (-1.0, design))[0]:
                    leaders[design.niche] = (strain, design)
                if strain > highest:  # Time is kept back to run it again, on more trials.
                    highest, hardest = strain, design
                    reserve = float(np.clip(10 * (time.monotonic() - began), seconds / 10, seconds / 2))
                if strain > confirmed_up_to * 1.02:
                    confirmed_up_to, finding = strain, self.confirm(design)
                    if finding.verdict is Verdict.REFUTED:
                        return _after(finding, tries)
            if not leaders:
                reason = f"none of the {tries:,} problems tried meets its hypotheses"
                return statements.finding(self.claim, self.form, None, Verdict.INAPPLICABLE, reason=reason)
            finding = self.confirm(hardest)
        return _after(finding, tries)

    def _next(self, leaders: dict, tries: int, generator: np.random.Generator) -> Design:
        if tries < _OPENING_TRIES or not leaders or generator.random() < 0.15:
            return self.space.draw(generator)
        ranked = sorted(leaders.values(), key=lambda leader: -leader[0])
        return self.space.vary(ranked[min(generator.geometric(0.25), len(ranked)) - 1][1], generator)


def _after(finding: Finding, tries: int) -> Finding:
    return finding.model_copy(
        update={"reason": f"on the hardest of {tries:,} problems tried, {finding.reason}"}
    )


def search_problems(
    claim: Claim,
    algorithm: Algorithm,
    *,
    seconds: float,
    seed: int,
    execution: Execution,
    study: Setting | None = None,
) -> AuditOutcome:
    """Search against each form of the claim, for `seconds` in all. A refutation ends that form's search.

    `study` is the setting in which a user's claim was made.
    """
    if claim.kind is not Kind.GUARANTEE and claim.form().name != "user":
        raise InputError(f"--search takes a bound on a run, such as smd.thm3.10; audit {claim.id} without it")
    began, total = time.monotonic(), round(10 * seconds)

    def report() -> None:
        if execution.progress is not None:
            execution.progress(min(round(10 * (time.monotonic() - began)), total), total)

    quiet, space = replace(execution, progress=None), Space.of(claim, algorithm, study)
    findings = []
    for turn, form in enumerate(claim.forms, 1):
        deadline = began + seconds * turn / len(claim.forms)
        found = _Hunt(claim, form, algorithm, space, seed, quiet, deadline).search(report)
        # A search may miss a counterexample that exists, so only a refutation can be a surprise.
        surprise = found.verdict is Verdict.REFUTED and found.standing != "refuted"
        findings.append(found.model_copy(update={"unexpected": surprise}))
    return AuditOutcome(findings, [], [])
