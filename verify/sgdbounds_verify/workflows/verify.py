"""One simulation of a problem, with every claim judged against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sgdbounds_bounds.claims.claim import Case, Claim, Kind
from sgdbounds_bounds.claims.measure import Measure, objective
from sgdbounds_bounds.claims.symbols import N, auto
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.planning import Evaluation
from sgdbounds_bounds.plans import ObservedCount
from sgdbounds_verify.engine.run import Measurements, Run
from sgdbounds_verify.engine.simulation import default_checkpoints
from sgdbounds_verify.judging import charts, guarantees
from sgdbounds_verify.judging.horizons import over_horizons
from sgdbounds_verify.judging.observables import failure_probability, main_measure, observed_for
from sgdbounds_verify.judging.one_step import judge_steps
from sgdbounds_verify.judging.quantities import words_in
from sgdbounds_verify.judging.runs import Runner, finished
from sgdbounds_verify.results import Chart, Finding, Verdict
from sgdbounds_verify.workflows.effort import SECOND, trials_needed, work
from sgdbounds_verify.workflows.observe import at_the_runs_step

_RUNNING_ON = 4 * SECOND
_DIVERGING = 1e6
"""A measure that grows by this factor after a run's first quarter grows faster than any usual power of k."""


@dataclass
class Verification:
    """What runs or logs showed about a study's claims. `cases` are those that gave a bound."""

    findings: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    observed: list[ObservedCount] = field(default_factory=list)
    trials: int = 0


def verify_claims(
    runner: Runner, run: Run, claims: Sequence[Claim], choose_trials: bool = False
) -> Verification:
    """Simulate, and judge each claim. `run.step` is the step of `runner.setting`, with `auto` filled in."""
    setting = runner.setting
    checkpoints = default_checkpoints(run.N)
    bounds = [claim for claim in claims if claim.kind is Kind.GUARANTEE]
    curves = [guarantees.along_run(claim, setting, run.step, checkpoints, run.N) for claim in bounds]
    curves = [_observable(each, runner) for each in curves]
    measured = {each.claim.id: observed_for(each.case).measure for each in curves if each.case is not None}
    measures = list(dict.fromkeys(measured.values())) or [_fallback_measure(runner)]
    run = replace(run, trials=trials_needed(runner, run, curves)) if choose_trials else run
    moved = [other for each in measures for other in runner.shifted(each)]
    simulation = runner.simulate(run, [*measures, *moved], checkpoints)
    result = Verification(
        notes=shortfalls(simulation, run, report=True), cases=[c.case for c in curves if c.case]
    )
    result.trials = run.trials
    result.findings = [guarantees.judge_run(each, runner, run, simulation) for each in curves]
    for claim in () if simulation.interrupted else (each for each in claims if each not in bounds):
        result.findings.append(judge_steps(claim, runner, run))
        result.cases += claim.form().cases
    if simulation.diverged:
        return result
    for measure in measures:
        drawn, sample = (
            [each for each in curves if measured.get(each.claim.id) == measure],
            runner.sample(simulation, measure),
        )
        result.charts += charts.of_run(measure, checkpoints, sample, drawn, failure_probability(setting))
    result.observed = [] if simulation.interrupted else at_the_runs_step(runner, run)
    if setting.step is not None and setting.step.has(N, auto) and not simulation.interrupted:
        _add_horizons(result, runner, run, [each.claim for each in curves if each.case is not None])
    for index, bound in enumerate(() if simulation.interrupted else curves):
        result.findings[index] = _followed(result.findings[index], bound.claim, runner, run, result.charts)
    return result


def _observable(bound: guarantees.BoundCurve, runner: Runner) -> guarantees.BoundCurve:
    """The bound, or none if its measure needs an optimum that is not known."""
    if bound.case is None or not (
        reason := runner.lacks(words_in(observed_for(bound.case).measure.quantity))
    ):
        return bound
    return replace(
        bound, evaluations=[Evaluation(bound.claim.id, bound.form.name, "inapplicable", reason=reason)]
    )


def _fallback_measure(runner: Runner) -> Measure:
    """What to show when no claim applies. The optimum may then be unknown, as for a non-convex objective."""
    measure = main_measure(runner.setting).measure
    return (
        objective(runner.setting.algorithm.iterate) if runner.lacks(words_in(measure.quantity)) else measure
    )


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
    simulation = finished(runner.simulate(longer, [measure, *runner.shifted(measure)], bound.steps))
    further = guarantees.judge_run(bound, runner, longer, simulation)
    if further.verdict.gravity <= Verdict.INCONCLUSIVE.gravity:
        crossing = further.rates[-1].crossing if further.rates else None
        reason = (
            f"{found.reason}; run on to {longer.N:,} steps, where the slopes pointed, it is {further.verdict}"
        )
        return found.model_copy(update={"reason": reason, "crossing": crossing and f"{crossing:.0f}"})
    chart = charts.over_steps(
        measure, bound.steps, runner.sample(simulation, measure), [bound], failure_probability(runner.setting)
    )
    drawn.append(chart.model_copy(update={"name": f"{chart.name}-longer-{len(drawn)}"}))
    reason = f"it was heading for the bound, so the runs went on to {longer.N:,} steps; {further.reason}"
    return further.model_copy(update={"reason": reason, "crossing": found.crossing})


def shortfalls(simulation: Measurements, run: Run, *, report: bool = False) -> list[str]:
    """What a reader must know about trials that are missing, or that are diverging.

    With no trial left there is nothing to return, but a `report` can still say so.
    """
    if simulation.interrupted and not simulation.trials:
        raise KeyboardInterrupt
    if not (simulation.trials or report):
        raise InputError(
            f"{run.method.title} diverged: every trial reached a value that is not finite; "
            "try a smaller step, and look for a division by 0"
        )
    notes = []
    if simulation.interrupted:
        notes.append(f"The run was interrupted: {simulation.trials:,} of {run.trials:,} trials finished.")
    if simulation.diverged:
        notes.append(
            f"{simulation.diverged:,} of {run.trials:,} trials diverged to a value that is not finite."
        )
    for name, values in simulation.values.items() if simulation.trials else ():
        early, last = (
            np.abs(values[simulation.checkpoints <= run.N / 4]).max(initial=0),
            np.abs(values[-1]).max(),
        )
        if last > _DIVERGING * early > 0:
            notes.append(f"The method is diverging: the {name} grew from {early:.3g} to {last:.3g} in size.")
            break
    return notes


def _add_horizons(result: Verification, runner: Runner, run: Run, claims: Sequence[Claim]) -> None:
    found, drawn = over_horizons(runner, runner.setting, run, claims)
    result.charts += drawn
    result.findings = [
        each.model_copy(update={"rates": [*each.rates, found[each.claim]]}) if each.claim in found else each
        for each in result.findings
    ]
