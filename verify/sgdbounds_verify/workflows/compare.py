"""A user's training logs against the bounds. A verdict is given only on the quantity that a claim bounds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
import sympy

from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.claims.symbols import auto
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.files.logs import LoggedRun, LogOptions, Logs
from sgdbounds_verify.judging import charts, guarantees, statements
from sgdbounds_verify.judging.evidence import Sample
from sgdbounds_verify.judging.guarantees import BoundCurve
from sgdbounds_verify.judging.measures import failure_probability, trivial_bound, uses_horizon
from sgdbounds_verify.judging.statistics import Floats
from sgdbounds_verify.judging.user_claims import read_claims
from sgdbounds_verify.results import Chart, Finding, Verdict
from sgdbounds_verify.workflows.outcome import Outcome

if TYPE_CHECKING:
    from sgdbounds_verify.problem import Problem

RISK = 0.05
"""The most chance that runs which keep a claim's hypotheses are said to exceed it."""

_CHECKPOINTS = 30
_DRAWN_RUNS, _DRAWN_POINTS, _MOST_NOTES = 5, 200, 30
_LOGGED_DIGITS = 1e-5
"""Logs are often in single precision, or printed to six digits."""

_NEARBY = 1.1
"""A run may stand for a checkpoint at a step up to this many times as large."""


class _NoVerdict(Exception):
    """The logs are not of what the claims bound. The message says why."""


def compare_logs(
    logs: Logs, options: LogOptions, claims: Sequence[Claim], setting: Setting, problem: "Problem | None"
) -> Outcome:
    """Each claim's finding, with charts and notes. Logs can exceed a bound, but never refute it."""
    hidden = len(logs.notes) - _MOST_NOTES
    result = Outcome(notes=logs.notes[:_MOST_NOTES] + [f"{hidden:,} more notes like these."] * (hidden > 0))
    try:
        measure = _logged_measure(options, setting)
        low, high, origin = _optimum(problem) if options.value == "objective" else (0.0, 0.0, Origin.PROVED)
        runs = _within_horizon(logs.runs, setting, measure, result.notes)
        runs = runs if measure.signed else [_as_gaps(run, low, high) for run in runs]
        steps, latest, gaps = _aligned(runs, result.notes)
    except _NoVerdict as why:
        result.findings = [_without_verdict(claim, str(why)) for claim in claims]
        result.charts = [_as_logged(logs)]
        return result
    error = high - low + _LOGGED_DIGITS * (abs(low) + np.abs(gaps).max(axis=1))
    top = trivial_bound(measure, setting) + high - low
    exact = problem is not None and problem.noise.kind == "none" and len(runs) == 1
    sample = Sample(
        gaps, top if gaps.max() <= top else np.inf, error, exact, origin, "logged runs", measure.signed
    )
    horizon, bounds = (
        int(setting.value("N") or steps[-1]),
        [each for each in claims if each.measure == measure],
    )
    curves = [guarantees.along_run(claim, setting, setting.step, steps, horizon) for claim in bounds]
    judged = {each.claim.id: _judge(each, sample, top, logs) for each in curves}
    # A run logged after a checkpoint must also lie below the bound at its own, later step.
    for claim in bounds if (latest > steps).any() else ():
        if judged[claim.id].verdict is Verdict.CONSISTENT:
            later = guarantees.along_run(claim, setting, setting.step, latest, horizon)
            judged[claim.id] = _judge(later, sample, top, logs)
    result.findings = [
        judged.get(claim.id) or _without_verdict(claim, _mismatch(claim, measure)) for claim in claims
    ]
    drawn = [each for each in curves if each.case is not None]
    result.cases = [each.case for each in drawn if each.case is not None]
    result.charts = [_beside_bounds(measure, steps, sample, drawn, setting)] * bool(bounds) + [
        _as_logged(logs)
    ]
    return result


def _without_verdict(claim: Claim, reason: str) -> Finding:
    if claim.measure is None:
        reason = "it speaks of single steps, which a log does not show"
    return statements.finding(claim, claim.form(), None, Verdict.INAPPLICABLE, reason=reason)


def _mismatch(claim: Claim, logged: Measure) -> str:
    bounded, seen = (f"the {each.label} at {each.place}" for each in (claim.measure or logged, logged))
    return f"it bounds {bounded}, and the log is of {seen}"


def _logged_measure(options: LogOptions, setting: Setting) -> Measure:
    """What the logs show, once f* is taken from an objective. The setting is that of their iterate."""
    if options.value == "batch-loss":
        raise _NoVerdict("a mini-batch loss is not the objective: it can lie below f* and above a true bound")
    formula = "gap" if options.value in (None, "objective") else options.value
    (logged,) = read_claims(setting.algorithm, [{"id": "[logs] value", "statement": f"E[{formula}] <= 1"}])
    if logged.measure is None:
        raise InputError(f"[logs] value {quote(formula)} speaks of one step; write it in the output x")
    if options.value is None or (options.iterate is None and not logged.measure.over_steps):
        raise _NoVerdict(
            "what was logged is not stated; set [logs] value to objective, gap, batch-loss or a formula, "
            "and iterate to average or last"
        )
    if setting.step is None or setting.step.has(auto):
        raise _NoVerdict("the bound depends on the step that the runs took; give it, without auto")
    if uses_horizon(setting, logged.measure, setting.step, setting.bias) and setting.value("N") is None:
        raise _NoVerdict("the schedule is written with N; give the N that the runs were planned for")
    return logged.measure


def _optimum(problem: "Problem | None") -> tuple[float, float, Origin]:
    if problem is None or not problem.has_optimum:
        raise _NoVerdict(
            "the gap needs f*, which is never guessed from a log; log the gap, or give a [problem] that is "
            "convex or has an optimum"
        )
    return problem.optimum.low, problem.optimum.high, problem.optimum.origin


def _within_horizon(
    runs: list[LoggedRun], setting: Setting, measure: Measure, notes: list[str]
) -> list[LoggedRun]:
    if not uses_horizon(setting, measure, setting.step, setting.bias):
        return runs
    last = float(setting.given["N"].value)
    if any(run.steps[-1] > last for run in runs):
        notes.append(f"Steps after N = {last:,.0f} are left out, since the schedule ends there.")
    return [
        replace(run, steps=run.steps[run.steps <= last], values=run.values[run.steps <= last]) for run in runs
    ]


def _as_gaps(run: LoggedRun, low: float, high: float) -> LoggedRun:
    gaps = run.values - low
    slack = _LOGGED_DIGITS * max(abs(high), float(np.median(np.abs(gaps))) if gaps.size else 0, 1e-3)
    if gaps.size and gaps.min() < -slack:
        raise _NoVerdict(
            f"{run.name} is {run.values.min():.6g} at step {run.steps[gaps.argmin()]:,.0f}, below the least "
            f"possible value {low:.6g}; it may be a mini-batch loss, or of another problem"
        )
    return replace(run, values=np.maximum(gaps, 0))


def _spread(steps: Floats, count: int) -> np.ndarray:
    """The indices of at most this many steps, evenly spaced in their logarithm."""
    return np.unique(
        np.searchsorted(steps, np.geomspace(steps[0], steps[-1], count)).clip(max=len(steps) - 1)
    )


def _aligned(runs: list[LoggedRun], notes: list[str]) -> tuple[Floats, Floats, Floats]:
    """Checkpoints (chosen without looking at the values), the latest step taken for each, and the values."""
    steps = reduce(lambda a, b: np.intersect1d(a, b, assume_unique=True), (run.steps for run in runs))
    if len(steps) < min(_CHECKPOINTS, *(len(run.steps) for run in runs)):
        steps = runs[0].steps
        for run in runs:
            following = np.append(run.steps, np.inf)[np.searchsorted(run.steps, steps)]
            steps = steps[following <= _NEARBY * steps]
        notes.append(
            "The runs were logged at different steps. Each is taken at its first step from a checkpoint on, "
            f"at most {_NEARBY - 1:.0%} later."
        )
    if not len(steps):
        raise _NoVerdict("the runs have no logged step in common; compare them one at a time")
    if steps[-1] < max(run.steps[-1] for run in runs):
        notes.append(f"The runs are judged up to step {steps[-1]:,.0f}, the last that all of them reach.")
    steps = steps[_spread(steps, _CHECKPOINTS)]
    latest = np.max([run.steps[np.searchsorted(run.steps, steps)] for run in runs], axis=0)
    return steps, latest, np.column_stack([run.values[np.searchsorted(run.steps, steps)] for run in runs])


def _judge(bound: BoundCurve, sample: Sample, top: float, logs: Logs) -> Finding:
    # A study's own tail bound spends half the risk on its other values of epsilon or delta.
    risk = RISK / 2 if bound.own and bound.delta else RISK
    found = guarantees.judge(bound, sample, risk=risk)
    verdict, reason = found.verdict, found.reason
    if verdict is Verdict.INCONCLUSIVE and (excess := _excess(bound, sample, top, risk)):
        culprit = "the claim, a constant" if found.form == "user" else "a constant"
        verdict, reason = Verdict.EXCEEDED, f"{excess}, so {culprit} or a hypothesis does not hold for them"
    elif verdict is Verdict.INCONCLUSIVE and (found.tightness or 0) > 1:
        worst = bound.steps[np.nanargmax(sample.estimate(bound.delta)[0] / np.maximum(bound.levels, 1e-100))]
        reason = f"at step {worst:,.0f} the runs lie above the bound, but that may be chance; log more runs"
    elif verdict is Verdict.CONSISTENT and logs.diverged:
        verdict = Verdict.INCONCLUSIVE
        reason = f"{logs.diverged[0]} has values that are not finite, so the rest are no fair sample"
    return found.model_copy(update={"verdict": verdict, "reason": reason})


def _excess(bound: BoundCurve, sample: Sample, top: float, total_risk: float) -> str:
    """How the runs are too high for chance, if they are. Logs are few, so one run must be able to tell.

    Half the risk goes to the runs together at each checkpoint, and half to the test that suits a single run.
    """
    least, levels = sample.values - np.reshape(sample.error, (-1, 1)), bound.levels
    highest, risk = least.max(axis=1), total_risk / 2 / len(levels)
    if not (highest > levels).any():
        return ""
    tests = {
        "the runs lie above the bound, beyond chance": sample.passes(levels, bound.delta, risk),
        "the runs pass the bound and the trivial one, which no gap can": highest > np.maximum(levels, top),
    }
    if bound.delta is None:
        # By Markov's inequality, for the ratio to the bound averaged over the checkpoints.
        ratios = np.nan_to_num(least.mean(axis=1) / np.maximum(levels, 1e-100))
        blatant = (ratios == ratios.max()) & (ratios.mean() > 2 / total_risk and not sample.signed)
    else:
        rare = sympy.Rational(1, int(np.ceil(sample.trials / risk)))
        blatant = (
            highest > guarantees.curve(bound.claim, bound.setting.having({"delta": rare}), bound.steps).levels
        )
    tests["the runs lie too far above the bound for chance"] = blatant
    found = (
        f"at step {bound.steps[where.argmax()]:,.0f} {how}" for how, where in tests.items() if where.any()
    )
    return next(found, "")


def _beside_bounds(
    measure: Measure, steps: Floats, sample: Sample, curves: Sequence[BoundCurve], setting: Setting
) -> Chart:
    delta = failure_probability(setting)
    chart = charts.over_steps(measure, steps, sample, curves, delta)
    if sample.trials > 1:
        return chart
    bounds = [each for each in chart.series if each.role == "bound"]
    run = charts.line_of("logged run", "mean", steps, sample.values[:, 0])
    caption = f"One run. Tail bounds are the levels that they give with {100 * (1 - delta):.10g}% confidence."
    return chart.model_copy(update={"series": [*bounds, run], "caption": caption})


def _as_logged(logs: Logs) -> Chart:
    shown = [(run, _spread(run.steps, _DRAWN_POINTS)) for run in logs.runs[:_DRAWN_RUNS]]
    some = f"The first {len(shown)} of {len(logs.runs):,} runs. " if len(shown) < len(logs.runs) else ""
    return Chart(
        name="logged",
        title="The runs as logged",
        caption=f"{some}Each is drawn at up to {_DRAWN_POINTS} of its steps.",
        x_label="steps",
        y_label=logs.metric,
        y_scale="log" if all(run.values.min() > 0 for run, _ in shown) else "linear",
        series=[charts.line_of("logged run", "path", run.steps[at], run.values[at]) for run, at in shown],
    )
