"""The inverse of a user's own formula in N."""

from collections.abc import Mapping
from dataclasses import replace

import sympy

from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Condition, mean_bound
from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.definedness import Definedness, refuse_cancelled
from sgdbounds_bounds.formulas.grammar import Scope, parse
from sgdbounds_bounds.formulas.printing import text as printed
from sgdbounds_bounds.formulas.values import canonical, number
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.counting import best_attempt
from sgdbounds_bounds.planning.explanation import explain
from sgdbounds_bounds.planning.margins import terms
from sgdbounds_bounds.planning.planner import require_valid_start
from sgdbounds_bounds.planning.remarks import decimal, step_text
from sgdbounds_bounds.plans import Candidate, Plan
from sgdbounds_bounds.schedules import Schedule, parse_bias, parse_step

_NOTE = "the count is proved for the formula; that the formula bounds anything is your word"
_RESERVED = {"N": s.N, "k": s.k, "step": s.step, "bias": s.bias, "epsilon": s.epsilon}


def plan_bound(text: str, values: Mapping[str, object]) -> Plan:
    """The least N at which the formula is at most `values["epsilon"]`. Its other names are the user's own.

    `step` and `bias`, as typed, may also be among the values. `confidence` gives a formula its `delta`.
    """
    typed = {canonical(name): value for name, value in values.items() if value is not None}
    step, bias = typed.pop("step", None), typed.pop("bias", None)
    typed.pop("N", None)
    bound, conditions = _parse(text, typed)
    if bound.has(s.step.func) != (step is not None):
        way_out = "give step=... as well" if step is None else "leave the step out"
        raise InputError(f"bound {quote(text)} and the values disagree on whether there is a step; {way_out}")
    if bias is not None and not bound.has(s.bias.func):
        raise InputError(f"bound {quote(text)} does not use 'bias'; leave it out")
    schedule = Schedule(parse_step(1 if step is None else step), parse_bias(0 if bias is None else bias))
    require_valid_start(schedule)
    numbers = _numbers(text, sympy.Tuple(bound, *(each.relation for each in conditions)), typed)
    case = Case(mean_bound(sympy.Symbol("measure", real=True), bound), conditions=conditions)
    bound_case = BoundCase(case, schedule, numbers)
    if s.k in program(bound_case.bind(bound)).leaves:
        raise InputError(
            f"bound {quote(text)} changes with k outside any sum; write N for the number of steps"
        )
    attempt = best_attempt([bound_case], markov=False)
    question = f"{printed(bound)} <= {decimal(numbers['epsilon'])}"
    blank = Candidate("bound", "user", attempt.status, attempt.iterations, reason=attempt.reason)
    if attempt.iterations is None:
        return Plan(question, None, (blank,))
    chosen = None if step is None else step_text(attempt.bound_case.schedule.step)
    best = replace(blank, least=attempt.least, step=chosen, origin=Origin.GIVEN, notes=(_NOTE,))
    return Plan(question, best, (best,), explanation=tuple(explain(attempt, list(numbers))))


def _parse(text: str, typed: Mapping[str, object]) -> tuple[sympy.Expr, tuple[Condition, ...]]:
    """The bound, and the conditions that its cancelled parts need."""

    def own(name: str) -> sympy.Expr:
        if name == "auto":
            raise InputError("auto belongs in the step; write step here, and give step=auto")
        return sympy.Symbol(name, real=True)

    # A value named e or pi is the user's own.
    names = {name: own(name) for name in typed if name in ("e", "pi")} | _RESERVED
    as_typed = Definedness(Scope(names, own, {"sum": lambda term: s.total(term)}))
    bound = parse(text, as_typed.scope, "bound")
    cancelled = as_typed.cancelled(sympy.Add(*terms(bound)))  # The search multiplies it out.
    refuse_cancelled([each for each in cancelled if s.k in each.free_symbols], "bound", text)
    if not bound.has(s.N):
        raise InputError(f"bound {quote(text)} does not depend on N; write N for the number of steps")
    return bound, tuple(Condition(each, f"the formula is defined: {printed(each)}") for each in cancelled)


def _numbers(text: str, bound: sympy.Basic, typed: dict[str, object]) -> dict[str, sympy.Expr]:
    names = ["epsilon", *sorted(symbol.name for symbol in bound.free_symbols - {s.N, s.k, s.epsilon})]
    if "confidence" in typed and "confidence" not in names and "delta" in names and "delta" not in typed:
        typed["delta"] = 1 - number("confidence", typed.pop("confidence"), "probability")
    for name in typed:
        if name not in names:
            raise InputError(f"bound {quote(text)} does not use {quote(name)}; {suggest(name, names)}")
    for name in names:
        if name not in typed:
            raise InputError(f"bound {quote(text)} needs a value for {name}; give {name}=...")
    return {name: number(name, typed[name], "positive" if name == "epsilon" else None) for name in names}
