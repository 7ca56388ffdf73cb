"""`check`: read the links of an inequality, judge each, and name the first that is broken."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

import sympy

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.grammar import plain_name
from sgdbounds_verify.inequalities import functions
from sgdbounds_verify.inequalities.best import Bisection, with_value
from sgdbounds_verify.inequalities.budget import STEPS_PER_SECOND, Budget, Clock, Intractable, Progress
from sgdbounds_verify.inequalities.decision import estimates, judge_cases
from sgdbounds_verify.inequalities.language.clauses import blamed
from sgdbounds_verify.inequalities.language.from_sympy import declarations, written
from sgdbounds_verify.inequalities.language.indices import may_be_induction_hypothesis, positions
from sgdbounds_verify.inequalities.language.printing import clause_text, sentence
from sgdbounds_verify.inequalities.language.reader import Context, Inequality
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    ForEach,
    Reading,
    Term,
    names,
    nodes,
)
from sgdbounds_verify.inequalities.language.typesetting import latex
from sgdbounds_verify.inequalities.records import Best, CheckResult, Conclusion, Link, Step
from sgdbounds_verify.verdicts import Verdict

MAX_LINKS = 200
SCALAR_SECONDS = 2.5
VECTOR_SECONDS = 6.0
BEST_SECONDS = 15.0

Where: TypeAlias = str | sympy.Basic | Sequence[str | sympy.Basic] | None


class _Task(NamedTuple):
    """One link, with a reading for each case of its domain. `narrow` and `wide` are others that it may have."""

    name: str
    text: str
    where: str
    cases: list[Reading]
    narrow: list[Reading]
    wide: list[Reading]
    doubt: str = ""  # what else than a claim it may be, such as "a definition"


def check(
    inequality: str | sympy.Basic | Sequence[Step],
    where: Where = None,
    *,
    seconds: float | None = None,
    work: int | None = None,
    best: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> CheckResult:
    """Prove or refute an inequality, a chain or named steps, for all values that `where` allows."""
    if seconds is not None and not (isinstance(seconds, int | float) and 0 < seconds <= 86_400):
        raise InputError(f"seconds {quote(seconds)} must be a positive number, at most 86400")
    if work is not None and not (seconds is None and isinstance(work, int) and 0 < work <= 10**8):
        raise InputError(f"work {quote(work)} must be a whole number from 1 to 1e8, in place of seconds")
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed {quote(seed)} must be a whole number, 0 or more")
    tasks = _tasks(*_as_text(inequality, where))
    if best is not None and (len(tasks) > 1 or not isinstance(best, str)):
        raise InputError("best takes one constant's name and one comparison; check the links one by one")
    defaults = [max(_default_seconds(task.cases[0]), BEST_SECONDS * bool(best)) for task in tasks]
    allowed = [work / STEPS_PER_SECOND if work else seconds or default for default in defaults]
    links: list[Link] = []

    def report(spent: float) -> None:
        if progress:
            progress(min(sum(allowed[: len(links)]) + spent, sum(allowed[: len(links) + 1])), sum(allowed))

    for task, limit in zip(tasks, allowed, strict=True):
        with _named(task.name if len(tasks) > 1 else "", task.text), blamed("inequality", task.text):
            budget = Budget(limit, Clock(counting=bool(work), report=report))
            if best is not None:
                return _tightest(task, plain_name(best), seed, budget)
            links.append(_judged(task, seed, budget))
    report(0)
    return _summary(links)


def _default_seconds(reading: Reading) -> float:
    plain = all(term.kind == "number" and term.op not in ("fold", "element") for term in reading.terms)
    spans = [x.last - x.first for x in reading.sequences.values() if x.element.kind == "vector"]
    steps = max((min(int(span), 120) for span in spans if span.is_Integer), default=0)
    return SCALAR_SECONDS if plain else VECTOR_SECONDS + steps**2 / 300


def _as_text(inequality: object, where: Where) -> tuple[Sequence[Step], list[str]]:
    """The steps, and the clauses that they share."""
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


@contextmanager
def _named(name: str, inequality: str) -> Iterator[None]:
    """Errors in this block name the step."""
    try:
        yield
    except (InputError, Intractable) as error:
        cause = str(error) or f"inequality {quote(inequality)} is undefined or too large; simplify it"
        raise InputError(f"step {quote(name)}: {cause}" if name else cause) from None


def _tasks(steps: Sequence[Step], shared: list[str]) -> list[_Task]:
    parsed: list[tuple[Step, Inequality]] = []
    for step in steps:
        with _named(step.name, step.inequality):
            parsed.append((step, Inequality(step.inequality, [*shared, step.where])))
        if sum(len(inequality.links) for _, inequality in parsed) > MAX_LINKS:
            raise InputError(f"there are more comparisons than the limit of {MAX_LINKS}; check them in parts")
    context, tasks = Context.of([inequality for _, inequality in parsed]), []
    for step, inequality in parsed:
        for i, text in enumerate(inequality.links):
            numbered = f"{step.name}, link {i + 1}" if step.name else f"link {i + 1}"
            with _named(step.name, step.inequality):
                cases = inequality.readings(i, context)
                ranged = any(isinstance(clause, ForEach) for case in cases for clause in case.clauses)
                narrow = inequality.readings(i, context, "narrow") if ranged else []
            wide = []
            with suppress(InputError, Intractable):
                wide = inequality.readings(i, context, "wide") if _may_mean_more(cases[0]) else []
            narrow = [x for x in narrow if x not in cases]
            wide = wide if _added(wide, cases) else []
            typed = clause_text(cases[0].claim) if inequality.typeset else text
            name = step.name if step.name and len(inequality.links) == 1 else numbered
            defines = bool(step.name) and inequality.typeset and _looks_like_definition(cases[0])
            doubt = "a definition" if defines else "an assumption" * step.assumed
            tasks.append(_Task(name, typed, inequality.where, cases, narrow, wide, doubt))
    return tasks


def _may_mean_more(reading: Reading) -> bool:
    """Whether a witness may fail with a wider reach. A method goes on, unless an inequality limits each step."""
    if not functions.applies(reading):
        return bool(reading.sequences)
    rules = (x.clause for x in reading.clauses if isinstance(x, ForEach))
    limited = any(isinstance(x, Comparison) and x.sign != "=" for x in rules)
    return limited and all(term.op != "E" for term in reading.terms)


def _added(wide: list[Reading], cases: list[Reading]) -> list[Clause]:
    """The clauses that only the wide readings have, apart from those that speak of each position alone."""
    new = (x for case in wide for x in case.clauses if all(x not in other.clauses for other in cases))
    return [x for x in new if not isinstance(x, ForEach) or len({at for _, at in positions(x)}) > 1]


def _judged(task: _Task, seed: int, budget: Budget, known: Conclusion | None = None) -> Link:
    """`known` is the verdict on the first case."""
    known, seconds = known if len(task.cases) == 1 else None, budget.left
    outcome = known or judge_cases(task.cases, seed, budget.share(0.7 if task.narrow else 1))
    narrow = [] if outcome.verdict is Verdict.REFUTED else task.narrow
    narrowly = judge_cases(narrow, seed, budget, may_be_empty=True)
    if narrowly.verdict is Verdict.REFUTED:
        doubtful = next(x for x in task.cases[0].clauses if x not in narrow[0].clauses)
        raise InputError(
            f"the verdict depends on whether {clause_text(doubtful)} is meant; "
            "give that clause a range with 'for', or call a single position k0"
        )
    if outcome.verdict is Verdict.REFUTED and task.wide:  # The witness may be a run that cannot go on.
        with suppress(InputError, Intractable):
            widely = judge_cases(task.wide, seed, Budget(seconds, budget.clock))
            if widely.verdict in (Verdict.PROVED, Verdict.CONSISTENT):
                more = clause_text(_added(task.wide, task.cases)[0])
                method = f"a violation was found, but none with {more}; say in where how far the index runs"
                outcome = Conclusion(Verdict.INCONCLUSIVE, method)
    circular = any(may_be_induction_hypothesis(x, case.claim) for case in narrow for x in case.clauses)
    if circular and narrowly.verdict is not Verdict.PROVED:
        outcome = Conclusion(narrowly.verdict, "no proof was found that does not assume the claim itself")
    if outcome.verdict is Verdict.REFUTED and task.doubt:
        raise InputError(
            f"it fails as a claim, but looks like {task.doubt}; if so, state it after 'where' too"
        )
    replay = None
    if outcome.verdict is Verdict.REFUTED and outcome.point:
        values = outcome.point.values if outcome.fixed is None else outcome.fixed
        fixed = (f"{x} = {value}" for x, value in values.items())
        where = "; ".join(dict.fromkeys(filter(None, [*task.where.split("; "), *fixed])))
        replay = f"sgdbounds check {_quoted(task.text)}" + f" --where {_quoted(where)}" * bool(where)
    reading = "; and ".join(map(sentence, task.cases))
    found = (outcome.verdict, outcome.method, outcome.point, replay, outcome.notes, outcome.certificate)
    claim = task.cases[0].claim
    typeset = latex(Term("link", (claim.left, claim.right), claim.sign))
    return Link(task.name, task.text, reading, *found, typeset if typeset.isascii() else "")


def _looks_like_definition(reading: Reading) -> bool:
    """Whether the claim gives a formula for a lone symbol, for which the domain gives none."""
    symbol, clauses = reading.claim.left, (x.clause if isinstance(x, ForEach) else x for x in reading.clauses)
    defined = (x.left for x in clauses if isinstance(x, Comparison) and x.sign == "=" and names(x.left))
    is_new = symbol not in nodes(reading.claim.right) and all(x.name != symbol.name for x in defined)
    return reading.claim.sign == "=" and symbol.op in ("name", "element") and is_new


def _tightest(task: _Task, name: str, seed: int, budget: Budget) -> CheckResult:
    def judged(value: Decimal, share: Budget, known: Conclusion | None) -> Link:
        parts, fixed = (task.cases, task.narrow, task.wide), f"{name} = {value:f}"
        cases, narrow, wide = ([with_value(x, name, value) for x in part] for part in parts)
        return _judged(
            _Task(fixed, task.text, f"{task.where}; {fixed}", cases, narrow, wide), seed, share, known
        )

    search = Bisection(judged, budget)
    ends = search.bracket(estimates(task.cases[0], name, budget.share(0.4)))
    if not search.links:
        raise InputError(f"no value of {name} that was tried meets the conditions in where")
    links = [search.links[x] for x in ends if x is not None] or list(search.links.values())[:1]
    best = Best(name, *(None if x is None else f"{x:f}" for x in ends))
    return replace(_summary(links[:1]), links=tuple(links), best=best)


def _quoted(text: str) -> str:
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _summary(links: list[Link]) -> CheckResult:
    worst = max(links, key=lambda link: link.verdict.gravity)
    certificate = tuple(part for link in links for part in link.certificate)
    result = CheckResult(
        worst.verdict, None, tuple(links), None, worst.point, worst.method, None, worst.reading, certificate
    )
    if worst.verdict is Verdict.REFUTED:
        witness = worst.point.values if worst.point else None
        return replace(result, witness=witness, broken=worst, tightest=None, replay=worst.replay)
    if worst.verdict is Verdict.PROVED and len(links) > 1:
        return replace(result, method="every link is proved", reading="; and ".join(x.reading for x in links))
    return result
