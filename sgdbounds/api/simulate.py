"""`simulate`: many runs of a study's method on its problem, measured at checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sgdbounds.api import arguments
from sgdbounds.api.plan import Plan, plan_for
from sgdbounds.api.question import Question, ask
from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.claim import Kind, Shape
from sgdbounds_bounds.claims.symbols import auto
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.values import number
from sgdbounds_bounds.planning.applicability import MissingInput
from sgdbounds_bounds.schedules import parse_step
from sgdbounds_verify.engine.run import Run

if TYPE_CHECKING:
    from sgdbounds.api.study import Source


@dataclass(frozen=True)
class MeasureValues:
    """One measure's `values[checkpoint, trial]`, with the mean and its standard error at each checkpoint."""

    values: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.values.mean(axis=1)

    @property
    def stderr(self) -> np.ndarray:
        """NaN for a single trial."""
        trials = self.values.shape[1]
        if trials < 2:
            return np.full(len(self.values), np.nan)
        return np.array([row.std(ddof=1) for row in self.values]) / np.sqrt(trials)


@dataclass(frozen=True)
class Simulation:
    """The measures of many runs. `trials` counts those that finished, and `notes` tells of the rest."""

    checkpoints: np.ndarray
    measures: dict[str, MeasureValues]
    seconds: dict[str, float]
    step: str
    trials: int
    diverged: int
    interrupted: bool
    notes: list[str]


def simulate(
    study: "Source | None" = None,
    *,
    measures: Sequence[str] = (),
    checkpoints: Sequence[int] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    allow_long: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **values: Any,
) -> Simulation:
    """The Monte Carlo run alone."""
    from sgdbounds_verify.workflows.verify import shortfalls

    question = ask(study, values)
    runner, run = (
        question.runner(workers, scheduler, progress, allow_long),
        question.run(question.setting.step),
    )
    run = with_auto_filled(run, question, plan_if_asked(question) if run.step.has(auto) else None)
    names = arguments.names("a measure", measures) or _default_measures(question, runner.problem.has_optimum)
    chosen = [question.algorithm.measure_named(name) for name in names]
    marks = None if checkpoints is None else _checkpoints(checkpoints, run.N)
    done = replace(runner, keeps_part=True).simulate(run, chosen, marks)
    if not done.trials:
        raise InputError(
            f"{run.method.title} diverged: every trial reached a value that is not finite; "
            "try a smaller step, and look for a division by 0"
        )
    return Simulation(
        done.checkpoints,
        {name: MeasureValues(rows) for name, rows in done.values.items()},
        {"compile": done.compile_seconds, "run": done.run_seconds},
        planning.step_text(run.step),
        done.trials,
        done.diverged,
        done.interrupted,
        shortfalls(done, run),
    )


def _checkpoints(given: object, steps: int) -> list[int]:
    marks = [int(number("a checkpoint", each, "count")) for each in arguments.as_items(given)]
    if max(marks, default=0) > steps:
        raise InputError(f"checkpoints must lie between 1 and N = {steps:,}")
    return marks


def _default_measures(question: Question, has_optimum: bool) -> list[str]:
    target = question.algorithm.measure
    shows_target = target.quantity != "gap" and ("radius" in question.setting.given or not target.has_radius)
    return ["objective", *["gap"] * has_optimum, *[target.name] * shows_target]


def plan_if_asked(question: Question) -> Plan | None:
    """The plan, where there is a target, unless the one claim asked about gives no count."""
    is_bound = (each.kind is Kind.GUARANTEE for each in question.claims)
    if "epsilon" not in question.setting.given or (question.study.prefix and not any(is_bound)):
        return None
    try:
        return plan_for(question)
    except MissingInput:
        return None  # A tail bound is judged even where the target names no confidence.


def with_auto_filled(run: Run, question: Question, plan: Plan | None) -> Run:
    """The run with `auto` filled in: as by the plan's best claim, or else by the least bound at N."""
    if not run.step.has(auto):
        return run
    if plan is not None and plan.best is not None and plan.best.step is not None:
        return replace(run, step=parse_step(plan.best.step))
    claims = question.claims if question.study.prefix else question.algorithm.guarantees
    evaluations = [
        planning.accuracy(each, question.setting) for each in claims if each.kind is Kind.GUARANTEE
    ]
    bounds = [each for each in evaluations if each.value is not None and each.step is not None]
    tails = [each for each in bounds if each.case is not None and each.case.shape is not Shape.MEAN]
    if not bounds:
        raise InputError(
            "no claim that depends on the step applies here, so there is no best step; give a step without auto"
        )
    return replace(
        run, step=parse_step(min(tails or bounds, key=lambda each: float(each.value or "inf")).step)
    )
