"""A study's own inequality between one iterate and the next, checked on each step of recorded runs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.claims.claim import Case, Claim
from sgdbounds_bounds.claims.setting import weakest
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.engine.run import Run
from sgdbounds_verify.engine.stepper import Stepper
from sgdbounds_verify.judging.checks import PathCheck
from sgdbounds_verify.judging.judgement import Assertion, Judgement
from sgdbounds_verify.judging.rounding import UNIT, rounding_error
from sgdbounds_verify.judging.runs import Runner
from sgdbounds_verify.judging.values import Valuation
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.results import Finding, Verdict

_MOST_TRIALS = 32
_CHUNK_NUMBERS = 2**18
_WORK = 2**23
"""About how many numbers are examined in all. Longer runs are checked on their first steps only."""


def judge_steps(claim: Claim, runner: Runner, run: Run) -> Finding:
    """The finding on an inequality that a study claims for every step."""
    case = claim.form().cases[0]
    assertion = Assertion(claim, claim.form(), case)
    if lacking := sorted(name for name in case.names if runner.setting.value(name) is None):
        return assertion.finding(Judgement(Verdict.INAPPLICABLE, f"it needs {lacking[0]}"))
    size = runner.problem.dimension + runner.problem.objective.cost // 10**4 * _uses(case, "f", "f_next")
    run = replace(run, trials=min(run.trials, _MOST_TRIALS))
    steps = int(min(run.N, max(_WORK // (size * run.trials), 100)))
    judgements = []
    for values in _chunks(case, runner, run, steps):
        runner.check_time()
        judgements.append(_judge(assertion, runner.problem, values))
        if judgements[-1].verdict is Verdict.REFUTED:
            break
    worst = max(judgements, key=lambda each: (each.gravity, -(each.margin or 0)))
    if worst.verdict is Verdict.CONSISTENT:
        which = "all" if steps == run.N else "the first"
        worst = replace(worst, reason=f"it holds on {which} {steps:,} steps of {run.trials} runs")
    optimum = [runner.problem.optimum.origin] if _uses(case, "f_star", "x_star") else []
    origin = weakest([runner.setting.origin(case), *optimum])
    details = {"trials": run.trials, "quantity": "left side at one step", "origin": origin}
    return assertion.finding(assertion.blamed(worst, origin), **details)


def _uses(case: Case, *names: str) -> bool:
    return any(symbol.name in names for symbol in case.statement.atoms(sympy.Symbol))


def _chunks(case: Case, runner: Runner, run: Run, steps: int) -> Iterator[dict[Any, Any]]:
    problem = runner.problem
    options: dict[str, Any] = {"method": run.method, "constants": runner.constants}
    stepper = Stepper(problem, run.trials, seed=run.seed, first_trial=run.first_trial, **options)
    length = max(1, _CHUNK_NUMBERS // (problem.dimension * run.trials))
    for first in range(1, steps + 1, length):
        count = min(length, steps + 1 - first)
        sizes, added = Schedule(run.step, problem.bias).floats(first, count, run.N)
        path = stepper.advance(sizes, added, N=run.N)
        recorded = {"x": path.x, "g": path.oracle, "gradient": path.gradient, "noise": path.noise}
        recorded["x_next"] = np.concatenate([path.x[1:], stepper.x[None]])
        # Each step of each trial becomes one column.
        values: dict[Any, Any] = {
            name: np.concatenate(list(array), axis=1) for name, array in recorded.items()
        }
        biases = Schedule(run.step, runner.setting.bias).floats(first, count, run.N)[1]
        for name, each_step in (("k", np.arange(first, first + count)), ("step", sizes), ("bias", biases)):
            values[name] = np.repeat(each_step, run.trials).astype(float)
        values |= {name: float(runner.setting.constants[name].value) for name in case.names}
        for name, point in (("f", "x"), ("f_next", "x_next")):
            if _uses(case, name):
                values[name] = problem.objective.value(values[point])
        if _uses(case, "f_star", "x_star"):
            values |= {"f_star": problem.optimum.low, "x_star": problem.optimum.point[:, None]}
        yield values


def _judge(assertion: Assertion, problem: Problem, values: dict[Any, Any]) -> Judgement:
    """The error in f* counts against either verdict, and that in x* against a refutation."""
    case, shift = assertion.case, partial(Valuation(values).shift, assertion.statement)
    error = shift({"f_star": problem.optimum.high}) if _uses(case, "f_star") else 0.0
    errors = _input_errors(case, problem, values)
    allowance = sum(rounding_error(side, values, errors) for side in case.statement.args)
    # Where rounding hides what a step does, it can excuse nothing.
    blurred = values["k"][0] == 1 and _blurred(case, values, errors)
    error = error + allowance * blurred
    paths = PathCheck(values, error=error, allowance=allowance * (not blurred))
    judgement = paths.judge(assertion)
    if judgement.verdict is not Verdict.REFUTED or not _uses(case, "x_star"):
        return judgement
    moved = (shift({"x_star": point}) for point in _other_minimisers(problem, values))
    judgement = replace(paths, error=error + sum(moved)).judge(assertion)
    if judgement.verdict is Verdict.REFUTED:
        return judgement
    return replace(judgement, reason="it fails, but by no more than the error in x_star could explain")


def _input_errors(case: Case, problem: Problem, values: dict[Any, Any]) -> dict[str, Any]:
    """The rounding errors of a step's values that are small differences of larger numbers."""
    x, after, move = values["x"], values["x_next"], values["step"] * np.abs(values["g"]).max(axis=0)
    size = np.abs(x).max(axis=0) + move + np.abs(problem.set.centre_point(problem.dimension)).max()
    # The entropy map multiplies, so it keeps even a tiny coordinate to a relative error.
    relative = 64 * (1 + move) * after if problem.mirror.name == "entropy" else size
    errors = {"x": UNIT * np.minimum(relative, size), "x_next": UNIT * relative}
    errors["noise"] = UNIT * (np.abs(values["g"]) + np.abs(values["gradient"]))
    if _uses(case, "f", "f_next"):  # Its terms may cancel here, but hardly at half and twice the point too.
        around = problem.objective.value(
            problem.set.project(np.hstack([x[:, :1] / 2, 2 * x[:, :1], after[:, -1:] / 2]))
        )
        slope = size * np.abs(values["gradient"]).sum(axis=0)
        errors["f"] = errors["f_next"] = UNIT * (np.abs(around[np.isfinite(around)]).max(initial=0) + slope)
    return errors


def _blurred(case: Case, values: dict[Any, Any], errors: dict[str, Any]) -> bool:
    """Whether the steps change the iterate or the objective by hardly more than its rounding error."""
    move = values["step"] * np.abs(values["g"])
    changes = {"x_next": move, "f_next": (move * np.abs(values["gradient"])).sum(axis=0)}
    used = [name for name in changes if _uses(case, name) and changes[name].any()]
    return any((changes[name] < 1000 * errors[name]).all() for name in used)


def _other_minimisers(problem: Problem, values: dict[Any, Any]) -> Iterator[np.ndarray]:
    """x* moved along each vector of a step, by a generous estimate of its distance from a true minimiser."""
    optimum, value, point = problem.optimum, problem.objective.value, values["x_star"]
    directions = np.random.default_rng(0).normal(size=(problem.dimension, 16))
    directions *= problem.size / np.linalg.norm(directions, axis=0)
    level, reach = value(point)[0] + optimum.high - optimum.low, 0.0
    # Past a hundredth of the set the objective is flat, and x* is as good as any other minimiser.
    for share in np.geomspace(1e-14, 1e-2, 13):
        others = problem.set.project(point + share * directions)
        distances = np.linalg.norm(others - point, axis=0)
        reach = max(reach, 10 * distances[value(others) <= level].max(initial=0))
    for vector in (values["x"] - point, values["x_next"] - values["x"], values["g"], values["gradient"]):
        yield point + reach * vector / np.maximum(np.linalg.norm(vector, axis=0), 1e-300)
