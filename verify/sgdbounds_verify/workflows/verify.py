"""One simulation of a problem, with every claim judged against it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.symbols import N, auto
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_bounds.planning import Evaluation
from sgdbounds_verify.engine.run import Measurements, Run
from sgdbounds_verify.engine.simulation import default_checkpoints
from sgdbounds_verify.judging import charts, guarantees
from sgdbounds_verify.judging.guarantees import BoundCurve
from sgdbounds_verify.judging.horizons import over_horizons
from sgdbounds_verify.judging.measures import failure_probability, main_measure
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.results import Chart, Finding, Rate, Verdict
from sgdbounds_verify.workflows.effort import SECOND, trials_needed, work
from sgdbounds_verify.workflows.observe import at_the_runs_step
from sgdbounds_verify.workflows.outcome import Outcome

_RUNNING_ON = 4 * SECOND
_DIVERGING = 1e6
"""A measure that grows by this factor after a run's first quarter grows faster than any usual power of k."""


def verify_claims(runner: Runner, run: Run, claims: Sequence[Claim], choose_trials: bool = False) -> Outcome:
    """Simulate, and judge each claim. `run.step` is the step of `runner.setting`, with `auto` filled in."""
    setting, steps = runner.setting, default_checkpoints(run.N)
    bounds = [claim for claim in claims if claim.kind is Kind.GUARANTEE]
    curves = [
        _observable(guarantees.along_run(each, setting, run.step, steps, run.N), runner) for each in bounds
    ]
    measures = list(dict.fromkeys(each.measure for each in curves if each.measure)) or [_fallback(runner)]
    run = replace(run, trials=trials_needed(runner, run, curves)) if choose_trials else run
    samples, done = replace(runner, keeps_part=True).samples(run, measures, steps)
    result = Outcome(notes=shortfalls(done, run), cases=[c.case for c in curves if c.case], trials=run.trials)
    for each in curves:
        measure = each.measure or measures[0]
        redraw = None if done.interrupted else runner.redraw(run, measure, steps)
        result.findings.append(guarantees.judge(each, samples[measures.index(measure)], redraw))
    for measure, sample in () if done.diverged else zip(measures, samples, strict=True):
        drawn = [each for each in curves if each.measure == measure]
        result.charts += charts.of_run(measure, steps, sample, drawn, failure_probability(setting))
    if done.interrupted:
        return result
    if not done.diverged:
        result.observed = at_the_runs_step(runner, run)
        _add_rates(result, runner, run, curves)
    for claim in (each for each in claims if each.kind is not Kind.GUARANTEE):
        from sgdbounds_verify.judging.one_step import judge_steps  # Few studies need its dozen modules.

        result.findings.append(judge_steps(claim, runner, run))
        result.cases += claim.form().cases
    return result


def _observable(bound: BoundCurve, runner: Runner) -> BoundCurve:
    """The bound, or none if its measure needs an optimum that is not known."""
    reason = runner.lacks(words_in(bound.measure.quantity)) if bound.measure else ""
    unknown = Evaluation(bound.claim.id, bound.form.name, "inapplicable", reason=reason)
    return replace(bound, evaluations=[unknown]) if reason else bound


def _fallback(runner: Runner) -> Measure:
    """What to show when no claim applies. The optimum may then be unknown, as for a non-convex objective."""
    measure, objective = main_measure(runner.setting), runner.setting.algorithm.measures["objective"]
    return objective if runner.lacks(words_in(measure.quantity)) else measure


def _add_rates(result: Outcome, runner: Runner, run: Run, curves: Sequence[BoundCurve]) -> None:
    """What runs of other lengths show: rates where the step is chosen for the horizon, and crossings."""
    rates: dict[str, Rate] = {}
    if runner.setting.step is not None and runner.setting.step.has(N, auto):
        rates, drawn = over_horizons(runner, run, [each.claim for each in curves if each.case])
        result.charts += drawn
    for index, (found, bound) in enumerate(zip(result.findings, curves, strict=True)):
        found = found.model_copy(update={"rates": [*found.rates, *filter(None, [rates.get(found.claim)])]})
        result.findings[index] = _followed(found, bound.claim, runner, run, result.charts)


def _followed(found: Finding, claim: Claim, runner: Runner, run: Run, drawn: list[Chart]) -> Finding:
    """An unproved claim's finding, with the N at which the runs would cross it. If that is near, they go on."""
    settled = found.standing == "proved" or found.verdict.gravity > Verdict.INCONCLUSIVE.gravity
    if settled or not found.rates or not (crossing := found.rates[-1].crossing):
        return found
    found, measure = found.model_copy(update={"crossing": f"{crossing:.0f}"}), claim.measure
    trials = min(run.trials, 8 if runner.noiseless else 400)
    tuned = runner.setting.step is None or runner.setting.step.has(auto)
    if tuned or not measure or trials * work(runner.problem, measure, 4 * crossing, 30) > _RUNNING_ON:
        return found
    longer = replace(run, N=int(4 * crossing), trials=trials)
    bound = guarantees.along_run(claim, runner.setting, run.step, default_checkpoints(longer.N), longer.N)
    further, sample = guarantees.judge_run(bound, runner, longer)
    if further.verdict.gravity <= Verdict.INCONCLUSIVE.gravity:
        crossing = further.rates[-1].crossing if further.rates else None
        reason = (
            f"{found.reason}; run on to {longer.N:,} steps, where the slopes pointed, it is {further.verdict}"
        )
        return found.model_copy(update={"reason": reason, "crossing": crossing and f"{crossing:.0f}"})
    chart = charts.over_steps(measure, bound.steps, sample, [bound], failure_probability(runner.setting))
    drawn.append(chart.model_copy(update={"name": f"{chart.name}-longer-{len(drawn)}"}))
    reason = f"it was heading for the bound, so the runs went on to {longer.N:,} steps; {further.reason}"
    return further.model_copy(update={"reason": reason, "crossing": found.crossing})


def shortfalls(done: Measurements, run: Run) -> list[str]:
    """What a reader must know about trials that are missing, or that are diverging."""
    notes = []
    if done.interrupted:
        notes.append(f"The run was interrupted: {done.trials:,} of {run.trials:,} trials finished.")
    if done.diverged:
        notes.append(f"{done.diverged:,} of {run.trials:,} trials diverged to a value that is not finite.")
    for name, values in done.values.items():
        sizes = np.array([np.abs(row).max(initial=0) for row in values])
        early, last = sizes[done.checkpoints <= run.N / 4].max(initial=0), sizes[-1]
        if last > _DIVERGING * early > 0:
            notes.append(f"The method is diverging: the {name} grew from {early:.3g} to {last:.3g} in size.")
            break
    return notes
