"""Where random variables and expectations may stand."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.language.indices import Position, positions
from sgdbounds_verify.inequalities.language.latex import ITERATES
from sgdbounds_verify.inequalities.language.printing import text
from sgdbounds_verify.inequalities.language.syntax import (
    Comparison,
    Distribution,
    ForEach,
    Reading,
    Term,
    names,
    nodes,
    outermost,
    rewritten,
)


def with_plain_expectations(reading: Reading) -> Reading:
    """E_k[...] is E[...] where there is one draw in each step, and the claim speaks of step k alone."""
    steps = {term.name for term in reading.terms if term.op == "E" and term.name}
    if not steps:
        _refuse_unclear_past(reading)
        return reading
    averaged = (x.args[0] for x in nodes(reading.clauses) if x.op == "E")
    one_draw = len({x.name for x in averaged if x.op in ("name", "element")}) == 1
    one_step = all(at - sympy.Symbol(min(steps)) in (0, 1) for _, at in positions(reading.claim))
    mixed = len({x.name for x in nodes(reading.claim) if x.op == "E"}) > 1
    if mixed or not (one_draw and one_step) or any(isinstance(x, Distribution) for x in reading.clauses):
        raise InputError(f"E_{min(steps)}[...] is read only for a single draw in a single step; write E[...]")
    _refuse_known_draws(reading, sympy.Symbol(min(steps)))

    def plain(term: Term) -> Term | None:
        return replace(term, name="", args=rewritten(term.args, plain)) if term.op == "E" else None

    return replace(reading, claim=rewritten(reading.claim, plain), clauses=rewritten(reading.clauses, plain))


def _refuse_known_draws(reading: Reading, k: sympy.Symbol) -> None:
    """Given x[k] = x[k-1] + g[k], the draw g[k] is known, and what is said of its mean does not help."""

    def elements(root: object) -> list[Position]:
        plain = [x.name for x in nodes(root) if x.op == "name" and x.name.endswith(f"_{k}")]
        return [(name.removesuffix(f"_{k}"), k) for name in plain] + list(positions(root))

    clauses = [x.clause if isinstance(x, ForEach) else x for x in reading.clauses]
    equations = (x for x in clauses if isinstance(x, Comparison) and x.sign == "=")
    rules = [named for x in equations if (named := elements(x))]
    random = {name for x in nodes(clauses) if x.op == "E" for name, _ in elements(x)}
    for (name, _), *used in rules * len(rules):
        random |= {name} if random & dict(used).keys() else set()
    moves = [(*new, rule) for rule in rules if (new := _iterate(rule))]
    draws = random - {name for name, _, _ in moves}
    for name, at, rule in moves:
        for other, place in elements(reading.claim):
            gaps = (source - at - (place - k) for x, source in rule if x in draws)
            if other in draws and any(gap.is_nonnegative for gap in gaps):
                raise InputError(
                    f"{name}[{k}] may depend on {other}[{place}], so E_{k}[...] is unclear; write E[...]"
                )


def _iterate(rule: list[Position]) -> Position | None:
    """The element that an equation moves on to, if it is a recursion or a formula for what may be given."""
    for name, at in rule:
        gaps = [at - place for other, place in rule if other == name]
        if all(gap.is_nonnegative for gap in gaps) and (
            any(gaps) or ((name, at) == rule[0] and name in ITERATES)
        ):
            return name, at
    return None


def _refuse_unclear_past(reading: Reading) -> None:
    """A claim on step k that is linear in its means holds in total if it holds given the past. Others need not."""
    terms = list(nodes(reading.claim))
    one_step = any(names(x) for x in terms if x.op == "element") and all(x.op != "fold" for x in terms)
    if one_step and not any(isinstance(x, Distribution) for x in reading.clauses):
        for term in (x for x in terms if x.op not in ("add", "neg", "mul")):
            if any(x.op == "E" for x in nodes(term.args)):
                raise InputError(
                    f"{text(term)} depends on whether the past is given; if it is, write E_k[...]"
                )


def check_random(reading: Reading) -> None:
    """A variable with a distribution stands only inside E or P, and each of these holds such a variable."""
    laws = [clause for clause in reading.clauses if isinstance(clause, Distribution)]
    random = [law.variable.name for law in laws]
    for z in (law.variable for law in laws):
        every_element = (
            z.op == "element" and z.args[0].op == "name" and z.args[0].name not in reading.declared
        )
        if z.op != "name" and not every_element:
            raise InputError("a distribution belongs to a whole variable, as in z ~ Normal(0, 1)^n")
        if random.count(z.name) > 1 or reading.declared[z.name].integer:
            raise InputError(f"{z.name} is declared twice; give it its distribution only")
    rest = [x.parameters if isinstance(x, Distribution) else x for x in (reading.claim, *reading.clauses)]
    for name in _exposed(rest, random):
        raise InputError(f"{name} is random, so it belongs inside E[...] or P[...] only")
    for mean in (x for x in nodes(reading.clauses) if x.op == "E" and x.args[0].op == "mul"):
        if len({factor.name for factor in mean.args[0].args} & set(random)) > 1:
            raise InputError(f"{text(mean)} is not free: variables with a distribution are independent")
    by_moments = not laws and any(term.op == "E" for term in nodes(reading.clauses))
    for term in () if by_moments else filter(_is_average, nodes(rest)):
        if not any(x.name in random for x in nodes(term.args)):
            raise InputError(f"{text(term)} has no random variable; declare one, as in z ~ Normal(0, 1)")


def _is_average(term: Term) -> bool:
    return term.op in ("E", "P") or (term.op, term.name) == ("call", "Var")


def _exposed(root: object, random: list[str]) -> Iterator[str]:
    for term in outermost(root):
        if term.op in ("name", "element") and term.name in random:
            yield term.name
        elif not _is_average(term):
            yield from _exposed(term.args, random)
