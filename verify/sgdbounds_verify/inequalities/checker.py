"""`check`: read the links of an inequality, judge each, and name the first that is broken."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import islice
from time import thread_time
from typing import Any, NamedTuple, TypeAlias

import sympy

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.grammar import MAX_LENGTH
from sgdbounds_verify.inequalities.budget import Budget, Intractable, Progress
from sgdbounds_verify.inequalities.instances import Statement
from sgdbounds_verify.inequalities.judge import Judge
from sgdbounds_verify.inequalities.language.clauses import clauses
from sgdbounds_verify.inequalities.language.domain import read_domain
from sgdbounds_verify.inequalities.language.sides import sides_and_signs
from sgdbounds_verify.inequalities.language.statement import read_statement
from sgdbounds_verify.inequalities.language.text import declarations, written
from sgdbounds_verify.inequalities.records import CheckResult, Link, Step
from sgdbounds_verify.results import Verdict

SCALAR_SECONDS = 2.5
VECTOR_SECONDS = 6.0
MAX_LINKS = 200

Where: TypeAlias = str | sympy.Basic | Sequence[str | sympy.Basic] | None
_SEVERITY = (Verdict.REFUTED, Verdict.INCONCLUSIVE, Verdict.CONSISTENT, Verdict.PROVED)


class _Task(NamedTuple):
    name: str
    text: str
    where: list[str]
    statement: Statement


def check(
    inequality: str | sympy.Basic | Sequence[Step],
    where: Where = None,
    *,
    seconds: float | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> CheckResult:
    """Prove or refute an inequality, a chain or named steps, for all values that `where` allows.

    `seconds` is the CPU time for each link. `progress(done, total)` is called with seconds.
    """
    if seconds is not None and not (isinstance(seconds, int | float) and 0 < seconds <= 86_400):
        raise InputError(f"seconds {quote(seconds)} must be a positive number, at most 86400")
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed {quote(seed)} must be a whole number, 0 or more")
    tasks = _tasks(*_as_text(inequality, where))
    allowed = [
        seconds or (VECTOR_SECONDS if t.statement.vectors or t.statement.sizes else SCALAR_SECONDS)
        for t in tasks
    ]
    links = []
    for i, task in enumerate(tasks):
        meter = _Meter(progress, sum(allowed[:i]), allowed[i], sum(allowed))
        links.append(_judged(task, seed, Budget(allowed[i], meter.report)))
    if progress:
        progress(sum(allowed), sum(allowed))
    return _summary(links)


class _Meter:
    def __init__(self, progress: Progress | None, before: float, allowed: float, total: float) -> None:
        self.progress, self.before, self.allowed, self.total = progress, before, allowed, total
        self.start, self.due = thread_time(), 0.0

    def report(self) -> None:
        if self.progress and (spent := thread_time() - self.start) >= self.due:
            self.due = spent + 0.1
            self.progress(self.before + min(spent, self.allowed), self.total)


def _as_text(
    inequality: str | sympy.Basic | Sequence[Step], where: Where
) -> tuple[Sequence[Step], list[str]]:
    conditions = [] if where is None else list(where) if isinstance(where, list | tuple) else [where]
    for given in (inequality, *conditions):
        if isinstance(given, bool | sympy.logic.boolalg.BooleanAtom) and (given is inequality or not given):
            raise InputError(f"SymPy has already reduced a relation to {given}; build it with evaluate=False")
    conditions = [c for c in conditions if c is not True and c is not sympy.true]
    if not all(isinstance(condition, str | sympy.Basic) for condition in conditions):
        raise InputError("where must be text, a SymPy relation or a list of them")
    objects = [given for given in (inequality, *conditions) if isinstance(given, sympy.Basic)]
    shared = declarations(objects) + [c if isinstance(c, str) else written(c) for c in conditions]
    if isinstance(inequality, str | sympy.Basic):
        return [Step("", inequality if isinstance(inequality, str) else written(inequality))], shared
    steps: list[Any] = list(inequality) if isinstance(inequality, Sequence) else []
    if not steps or not all(isinstance(step, Step) for step in steps):
        raise InputError("the inequality must be text, a SymPy relation or a list of steps")
    return steps, shared


def _tasks(steps: Sequence[Step], shared: list[str]) -> list[_Task]:
    tasks: list[_Task] = []
    for step in steps:
        try:
            tasks += islice(_links(step, clauses("; ".join([*shared, step.where]))), MAX_LINKS + 1)
        except (InputError, Intractable) as error:
            cause = (
                str(error) or f"inequality {quote(step.inequality)} is undefined or too large; simplify it"
            )
            raise InputError(f"step {quote(step.name)}: {cause}" if step.name else cause) from None
        if len(tasks) > MAX_LINKS:
            raise InputError(f"there are more comparisons than the limit of {MAX_LINKS}; check them in parts")
    return tasks


def _links(step: Step, where: list[str]) -> Iterator[_Task]:
    what = f"inequality {quote(step.inequality)}"
    if len(step.inequality) > MAX_LENGTH:
        raise InputError(f"{what} is longer than the limit of {MAX_LENGTH} characters")
    pieces = sides_and_signs(" ".join(step.inequality.split()))
    chain = list(zip(pieces[:-1:2], pieces[1::2], pieces[2::2], strict=True))
    if not chain or not all(pieces):
        raise InputError(f"{what} compares nothing; write LEFT <= RIGHT, and check its brackets")
    domain = read_domain("; ".join(where))
    for i, link in enumerate(chain, 1):
        numbered = f"{step.name}, link {i}" if step.name else f"link {i}"
        name = step.name if step.name and len(chain) == 1 else numbered
        yield _Task(name, " ".join(link), where, read_statement(*link, domain))


def _judged(task: _Task, seed: int, budget: Budget) -> Link:
    rounds = max(1, int(budget.left / 4))
    verdict, method, point, notes = Judge(task.statement, seed, budget).outcome(rounds)
    replay = None
    if verdict is Verdict.REFUTED and point:
        where = "; ".join(
            dict.fromkeys([*task.where, *(f"{x} = {value}" for x, value in point.values.items())])
        )
        replay = f"sgdbounds check {_quoted(task.text)}"
        replay += f" --where {_quoted(where)}" if where else ""
    return Link(task.name, task.text, verdict, method, point, replay, (*task.statement.domain.notes, *notes))


def _quoted(text: str) -> str:
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _summary(links: list[Link]) -> CheckResult:
    worst = min(links, key=lambda link: _SEVERITY.index(link.verdict))
    if worst.verdict is Verdict.REFUTED and worst.point:
        return CheckResult(
            worst.verdict, worst.point.values, tuple(links), worst, None, worst.method, worst.replay
        )
    method = (
        worst.method if len(links) == 1 or worst.verdict is not Verdict.PROVED else "every link is proved"
    )
    return CheckResult(worst.verdict, None, tuple(links), None, worst.point, method, None)
