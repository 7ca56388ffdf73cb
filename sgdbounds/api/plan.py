"""`plan`: the number of steps that each claim needs to reach a target."""

import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sgdbounds.api import advice, arguments, problem_keys, provenance
from sgdbounds.api.question import Question, put_to
from sgdbounds.api.study import Study, as_study
from sgdbounds_bounds import planning, plans
from sgdbounds_bounds.arithmetic.display import brief
from sgdbounds_bounds.claims.claim import Kind
from sgdbounds_bounds.claims.symbols import auto
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_bounds.formulas.printing import text
from sgdbounds_bounds.formulas.values import canonical, number
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.applicability import MissingInput
from sgdbounds_bounds.plans import Sweep, SweepRow
from sgdbounds_bounds.schedules import parse_step

if TYPE_CHECKING:
    import pandas

    from sgdbounds.api.results import Results
    from sgdbounds.api.study import Source

MAX_SWEEP = 200


@dataclass(frozen=True, repr=False)
class Plan(plans.Plan):
    """The iterations that each claim needs, best first. `best` is None if no claim reaches the target."""

    asked: Question | None = None
    command: str | None = None

    @property
    def record(self) -> plans.Plan:
        """The plan alone, as a result stores it."""
        return plans.Plan(**{each.name: getattr(self, each.name) for each in fields(plans.Plan)})

    @property
    def results(self) -> "Results":
        from sgdbounds.api.results import Results
        from sgdbounds_verify.workflows.outcome import Outcome

        stored: dict[str, Any] = {"kind": "plan", "plan": self.record, "command": self.command}
        if self.asked is None:
            return Results(title=self.question, **stored)
        answered = {candidate.claim for candidate in self.candidates if candidate.status == "ok"}
        setting, claims = self.asked.setting, [each for each in self.asked.claims if each.id in answered]
        cases = [case for each in claims for case in each.form().cases if not setting.failed_facts(case)]
        title = self.asked.study.title or self.question
        return provenance.results(self.asked, Outcome(cases=cases), {}, title=title, **stored)

    def write(self, out: str | PathLike[str], *formats: Any, **options: Any) -> list[Path]:
        """Write the plan as a report, as `Results.write` does."""
        return self.results.write(out, *formats, **options)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each claim and each simulated count. A sweep gives those of each of its values instead."""
        from sgdbounds.api import frames

        return frames.of_plan(self)

    def _repr_html_(self) -> str:
        from sgdbounds_reports import notebook

        return notebook.plan_html(self.record)

    def __repr__(self) -> str:
        best = self.best
        if best is None:
            return f"<Plan for {self.question!r}: no count>"
        step, doubt = f" at step {best.step}" if best.step else "", "" if best.guarantee else ", no guarantee"
        return f"<Plan for {self.question!r}: {best.iterations} iterations{step} by {best.claim}{doubt}>"


def plan(
    study: "Source | None" = None,
    *,
    claim: str | None = None,
    bound: str | None = None,
    as_printed: bool = False,
    sweep: Mapping[str, str | Iterable[Any]] | None = None,
    observe: bool = False,
    seconds: float = 20,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **values: Any,
) -> Plan:
    """The iterations that each claim needs for the target, best first.

    `bound` inverts a formula of your own instead. `sweep` maps one name to its values. `observe` adds counts
    that are certified by simulation, and spends about `seconds` on them.
    """
    claim = arguments.prefix(claim)
    name, points = ("", []) if sweep is None else _swept(sweep)
    budget, first = float(number("seconds", seconds, "positive")), {name: points[0]} if points else {}
    if bound is not None and (claim is not None or observe):
        raise InputError("--bound inverts your own formula, so it goes with neither --claim nor --observe")
    read = None if bound is not None and study is None else as_study(study, claim, first | values)
    values = values if read and name in read.values else first | values

    def answer(typed: Mapping[str, Any]) -> Plan:
        changes_study = name in (*problem_keys.KEYS, "algorithm") and typed is not values
        asked = as_study(study, claim, typed) if read and changes_study else read
        if bound is not None or asked is None:
            return _plan_bound(arguments.text("bound", bound), asked, typed)
        return plan_for(put_to(asked, typed, as_printed))

    answers = [answer(values), *(answer(values | {name: point}) for point in points)]
    if observe:
        simulated = slice(1 if points else 0, None)  # in a sweep, its rows alone
        answers[simulated] = _observed(answers[simulated], name, budget, workers, scheduler, progress)
    result, *others = (advice.added(each, each.asked, observe) if each.asked else each for each in answers)
    shown = ["none" if point is None else str(point) for point in points]
    rows = [SweepRow(at, each.best, each.observed) for at, each in zip(shown, others, strict=True)]
    options = {"claim": claim, "bound": bound, "seconds": observe and f"{budget:g}"}
    options["sweep"] = f"{name}={','.join(shown)}" if name else None
    command = provenance.command("plan", read, values, **options, as_printed=as_printed, observe=observe)
    return replace(result, sweep=Sweep(name, tuple(rows)) if rows else None, command=command)


def plan_for(question: Question) -> Plan:
    if "N" in question.overrides and "epsilon" not in question.setting.given:
        raise InputError(
            "plan finds N from epsilon; for the accuracy at a given N, use sgdbounds eval ID N=..."
        )
    prefix, every = question.study.prefix, (*question.algorithm.guarantees, *question.own)
    asked = (each for each in every if prefix is None or catalog.is_under(prefix, each))
    bounds = [each for each in asked if each.kind is Kind.GUARANTEE]
    if prefix is not None and not bounds:
        catalog.select(prefix, [*catalog.everything(), *question.own])
        raise InputError(
            f"{quote(prefix)} is no bound at N, so it gives no count; see sgdbounds eval or show"
        )
    try:
        answer = planning.plan(bounds, question.setting, question.as_printed)
        answer = answer if bounds else replace(answer, explanation=(question.uncovered,))
    except MissingInput as lack:
        if question.problem is None or prefix:
            raise
        # A problem that lacks a constant is no mistake of the user's, and can still be simulated.
        answer = replace(planning.plan([], question.setting), explanation=(f"{lack}.",))
    return Plan(**vars(answer), asked=question)


def _plan_bound(bound: str, study: Study | None, values: Mapping[str, Any]) -> Plan:
    """A study lends its value to each name that the formula uses."""
    lent: dict[str, Any] = {}
    if study is not None:
        setting = put_to(study, {}).setting
        known = {name: constant.value for name, constant in setting.constants.items()}
        known |= {"step": study.values.get("step"), "bias": text(setting.bias)}
        used = {"epsilon", *map(canonical, words_in(bound))}
        lent = {name: value for name, value in known.items() if name in used}
        values = {name: values[name] for name in values if name in used or name not in problem_keys.KEYS}
    return Plan(**vars(planning.plan_bound(bound, lent | dict(values))))


def _swept(sweep: Mapping[str, str | Iterable[Any]]) -> tuple[str, list[Any]]:
    if not isinstance(sweep, Mapping) or len(sweep) != 1:
        raise InputError("a sweep varies one name; write sweep={'epsilon': [0.1, 0.01]}")
    ((name, given),) = sweep.items()
    name = canonical(arguments.text("the swept name", name))
    if name in ("N", "trials", "seed"):
        raise InputError(f"a plan does not depend on {name}; sweep a constant, the step or the target")
    points = _points(name, given) if isinstance(given, str) else arguments.as_items(given)
    if not 1 <= len(points) <= MAX_SWEEP:
        raise InputError(f"a sweep takes from 1 to {MAX_SWEEP} values, not {len(points)}")
    return name, [None if str(point).lower() == "none" else point for point in points]


def _points(name: str, typed: str) -> list[str]:
    """'0.1,0.01' lists the values; '0.001:0.1:5' spaces five of them evenly on a log scale."""
    if ":" not in typed:
        return [part.strip() for part in re.split(r",(?![^([{]*[])}])", typed)]
    ends = typed.split(":")
    if len(ends) not in (2, 3):
        raise InputError(f"the sweep {quote(typed)} is neither A,B,C nor FIRST:LAST:COUNT")
    first, last = (number(name, end, "positive").evalf(20) for end in ends[:2])
    count = int(number("the sweep's count", ends[2] if len(ends) == 3 else 7, "count"))
    if not 2 <= count <= MAX_SWEEP:
        raise InputError(f"a sweep from FIRST to LAST takes from 2 to {MAX_SWEEP} values, not {count}")
    spaced = (first * (last / first) ** (index / (count - 1)) for index in range(1, count - 1))
    inner = (str(round(value)) if name == "batch" else brief(str(value.evalf(3))) for value in spaced)
    return list(dict.fromkeys([ends[0], *inner, ends[1]]))


def _observed(answers: Sequence[Plan], swept: str, seconds: float, *execution: Any) -> list[Plan]:
    """The plans with their simulated counts, which share the time and the risk."""
    from sgdbounds_verify.engine.run import Run
    from sgdbounds_verify.workflows.observe import RISK, observe

    done: list[Plan] = []
    for each in answers:
        assert each.asked is not None
        question, began, own = each.asked, time.monotonic(), None
        step = auto if question.setting.step is None else question.setting.step
        if not step.has(auto):
            own = ("at the given step", step)
        elif each.best is not None and each.best.step is not None:
            own = ("at the guaranteed step", parse_step(each.best.step))
        runner = question.runner(*execution)
        run = Run(question.algorithm.method, step, 1, 1, question.seed)
        share = seconds / (len(answers) - len(done))
        counts = observe(runner, run, own if swept in ("", "step") else None, share, RISK / len(answers))
        done.append(replace(each, observed=tuple(counts)))
        seconds -= min(time.monotonic() - began, share)
    return done
