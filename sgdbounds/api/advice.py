"""Advice beside a plan's counts: f*, the start, the cost in epochs, and how to lower a huge count."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from sgdbounds.api import methods
from sgdbounds.api.question import Question
from sgdbounds_bounds.arithmetic.decimals import rational, round_down, round_up
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.claims.symbols import auto, k
from sgdbounds_bounds.plans import Candidate, ObservedCount, Plan

if TYPE_CHECKING:
    from sgdbounds_verify.problem import Problem
    from sgdbounds_verify.results import OptimumRecord

Count = TypeVar("Count", Candidate, ObservedCount)
AnyPlan = TypeVar("AnyPlan", bound=Plan)

_ABSURD = 10**8


def optimum_record(problem: "Problem | None") -> "OptimumRecord | None":
    from sgdbounds_verify.results import OptimumRecord

    if problem is None or not problem.has_optimum:
        return None
    optimum = problem.optimum
    return OptimumRecord(
        low=round_down(rational(optimum.low)),
        high=round_up(rational(optimum.high)),
        origin=optimum.origin,
        start_gap=round_up(rational(_starting_gap(problem))),
        constraint_active=None if problem.set.everything else problem.constraint_active,
    )


def _starting_gap(problem: "Problem") -> float:
    return float(problem.starting_gap + problem.optimum.high - problem.optimum.low)


def notes(question: Question) -> list[str]:
    """Whether the start will do, what was left out of the data, and which typed values the problem belies."""
    if (problem := question.problem) is None:
        return []
    study, given = question.study, question.setting.given
    typed = {name: given[name] for name in {**study.values, **question.overrides} if name in given}
    return [*_start_note(question, problem), *study.notes, *problem.notes, *problem.contradictions(typed)]


def _start_note(question: Question, problem: "Problem") -> list[str]:
    epsilon, measure = question.setting.value("epsilon"), question.algorithm.measure
    level = _starting_gap(problem) if measure.quantity == "gap" and problem.has_optimum else math.inf
    if measure.has_radius:
        level = float((problem.objective.tangent(problem.start)[1] ** 2).sum())
    is_met = epsilon is not None and bool(level <= epsilon)
    return ["The start already meets the target; to ask for more, lower epsilon."] * is_met


def added(plan: AnyPlan, question: Question, is_simulated: bool) -> AnyPlan:
    """The plan with its costs, and with cures if it needs any."""
    cures, said = _cures(plan, question, is_simulated), plan.explanation
    return replace(_with_costs(plan, question), explanation=cures + said if plan.best else said + cures)


def _with_costs(plan: AnyPlan, question: Question) -> AnyPlan:
    """Each count with the rows that it draws from a data set, as gradient evaluations and as epochs."""
    problem = question.problem
    sizes = problem and methods.rows_and_batch(problem)
    if problem is None or not sizes:
        return plan
    rows, each_step = sizes[0], sizes[1] * methods.oracle_calls(question.setting, problem)

    def costed(count: Count) -> Count:
        if count.iterations is None:
            return count
        drawn = int(count.iterations) * each_step
        epochs = str(-(-drawn // rows)) if drawn > 100 * rows else brief(str(drawn / rows))
        return replace(count, gradient_evaluations=str(drawn), epochs=epochs)

    candidates, observed = tuple(map(costed, plan.candidates)), tuple(map(costed, plan.observed))
    return replace(plan, best=plan.best and costed(plan.best), candidates=candidates, observed=observed)


def _cures(plan: Plan, question: Question, is_simulated: bool) -> tuple[str, ...]:
    """The changes that are likely to help where there is no count, or one that nobody could run."""
    if plan.best and int(plan.best.iterations or 0) < _ABSURD:
        return ()
    step, measure, problem = question.setting.step, question.algorithm.measure, question.problem
    is_last = measure.quantity == "gap" and measure.at == "last"
    applies = any(each.status != "inapplicable" for each in plan.candidates)
    likely: dict[str, object] = (
        {
            **({} if problem is None else _cures_of_the_problem(problem, measure.has_radius, applies)),
            "step=auto, which tunes the step": applies and step is not None and not step.has(auto),
            "the decaying schedule 'step=auto*(1-(k-1)/N)'": applies
            and is_last
            and not (step and step.has(k)),
            "iterate=average": is_last,
            "a larger epsilon": applies and problem is None,
        }
        if question.claims
        else {}
    )
    likely["--observe, which certifies a count for this problem"] = problem and not is_simulated
    found = "; ".join(cure for cure, helps in likely.items() if helps)
    return (f"For a {'smaller ' * bool(plan.best)}count, try: {found}.",) * bool(found)


def _cures_of_the_problem(problem: "Problem", is_stationarity: bool, applies: bool) -> dict[str, bool]:
    data: Any = problem.objective if methods.rows_and_batch(problem) else None
    scales = [1, *filter(None, (data.rows[:5000] ** 2).mean(axis=0) ** 0.5)] if data else [1]
    return {
        "standardize=true, as the features' scales differ widely": max(scales) > 10 * min(scales),
        "algorithm=sgd, for the gap of this convex objective": is_stationarity and methods.is_convex(problem),
        "ridge=0.01": applies and data and not (problem.set.bounded or data.ridge),
        """a bound such as 'set={kind="ball",radius=10}'""": not (applies or problem.set.bounded),
    }
