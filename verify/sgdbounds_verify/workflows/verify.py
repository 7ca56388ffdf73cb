"""One simulation of a problem, with every claim judged against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sgdbounds_bounds.claims.claim import Case, Claim, Kind
from sgdbounds_bounds.claims.measure import Measure, objective
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.claims.symbols import N, auto
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.plans import ObservedCount
from sgdbounds_verify.engine.run import Run, Simulation
from sgdbounds_verify.engine.simulation import default_checkpoints
from sgdbounds_verify.judging import charts, guarantees, statements
from sgdbounds_verify.judging.horizons import over_horizons
from sgdbounds_verify.judging.observables import failure_probability, main_measure, observed_for
from sgdbounds_verify.judging.one_step import judge_steps
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.results import Chart, Finding, Verdict
from sgdbounds_verify.workflows.effort import trials_needed
from sgdbounds_verify.workflows.observe import at_the_runs_step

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
    measured = {each.claim.id: observed_for(each.case).measure for each in curves if each.case is not None}
    measures = list(dict.fromkeys(measured.values())) or [_fallback_measure(setting)]
    run = replace(run, trials=trials_needed(runner, run, curves)) if choose_trials else run
    simulation = runner.simulate(run, measures, checkpoints)
    result = Verification(notes=shortfalls(simulation, run), cases=[c.case for c in curves if c.case])
    result.trials = run.trials
    samples = {measure: runner.sample(simulation, measure) for measure in measures}
    for each in curves:
        if each.case is None:
            result.findings.append(guarantees.inapplicable(each))
        elif simulation.diverged:
            form, reason = each.claim.form(), "some runs diverged, so the rest are no fair sample"
            result.findings.append(
                statements.finding(each.claim, form, each.case, Verdict.INCONCLUSIVE, reason=reason)
            )
        else:
            measure = measured[each.claim.id]
            redraw = None if simulation.interrupted else runner.redraw(run, measure, checkpoints)
            result.findings.append(guarantees.judge(each, samples[measure], redraw))
    if simulation.diverged:
        return result
    if not simulation.interrupted:
        result.findings += [
            judge_steps(claim, runner, run) for claim in claims if claim.kind is Kind.PATHWISE
        ]
    for measure, sample in samples.items():
        drawn = [each for each in curves if measured.get(each.claim.id) == measure]
        result.charts += charts.of_run(measure, checkpoints, sample, drawn, failure_probability(setting))
    result.observed = [] if simulation.interrupted else at_the_runs_step(runner, run)
    if setting.step is not None and setting.step.has(N, auto) and not simulation.interrupted:
        _add_horizons(result, runner, run, [each.claim for each in curves if each.case is not None])
    return result


def _fallback_measure(setting: Setting) -> Measure:
    """What to show when no claim applies. The gap may then be unknown, as for a non-convex objective."""
    measure = main_measure(setting).measure
    return objective(measure.at) if measure.quantity == "gap" else measure


def shortfalls(simulation: Simulation, run: Run) -> list[str]:
    """What a reader must know about trials that are missing, or that are diverging."""
    if simulation.interrupted and not simulation.trials:
        raise KeyboardInterrupt
    if not simulation.trials:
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
    for name, values in simulation.values.items():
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
