"""From a link's text and a domain to a `Statement`, refusing what a reader could take in two ways."""

from dataclasses import replace

import sympy
from sympy import S
from sympy.core.symbol import Str

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import Expectation, Probability, Vector, is_vector
from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    Condition,
    Each,
    Element,
    Index,
    floor,
    parts,
    variables,
)
from sgdbounds_verify.inequalities.instances import Statement
from sgdbounds_verify.inequalities.language.domain import Domain
from sgdbounds_verify.inequalities.proof.reductions import without_normal_vectors


def read_statement(left: str, sign: str, right: str, domain: Domain) -> Statement:
    what = f"inequality {quote(f'{left} {sign} {right}')}"
    if sign == "!=":
        raise InputError(f"{what}: != belongs in the domain; compare with <, <=, >, >= or =")
    reader = domain.reader()
    sides = [reader.read(side, "inequality") for side in (left, right)]
    if any(map(is_vector, sides)):
        raise InputError(f"{what} compares vectors; reduce them with sum, max, dot or norm")
    for random in _exposed(
        sympy.Tuple(*sides, *(e for e, _ in domain.conditions), *domain.laws.values()), domain
    ):
        raise InputError(f"{what}: {random} is random, so it belongs inside E[...] or P[...] only")
    if parts(sympy.Tuple(*sides), Expectation, Probability) and not domain.laws:
        raise InputError(f"{what} has no random variable; declare one, as in z ~ Normal(0, 1)")
    for k in reader.counters.intersection(variables(*sides)):
        raise InputError(f"{what}: {k} is both an index and a variable; rename one of them")
    _refuse_run_on_names(variables(*sides), domain, what)
    conditions = [
        _for_every_position(condition, variables(*sides), domain) for condition in domain.conditions
    ]
    statement = Statement(
        sides[0], sign, sides[1], tuple(reader.guards), replace(domain, conditions=conditions)
    )
    return without_normal_vectors(_with_counts(statement))


def _exposed(node: sympy.Basic, domain: Domain) -> list[str]:
    """The random variables that no E or P encloses."""
    if isinstance(node, Expectation | Probability):
        return []
    variable = Vector(str(node.args[0])) if isinstance(node, Element) else node
    return (
        [variable.name]
        if variable in domain.laws
        else [x for part in node.args for x in _exposed(part, domain)]
    )


def _refuse_run_on_names(used: list[sympy.Symbol], domain: Domain, what: str) -> None:
    declared = domain.names | {x.name for x in variables(*(e for e, _ in domain.conditions))}
    known = declared | {x.name for x in used}
    for name in sorted(known - declared):
        for first, second in ((name[:i], name[i:]) for i in range(1, len(name))):
            if first in known and second in known:
                raise InputError(
                    f"{what}: write {first}*{second}, or declare '{name} real' if it is one variable"
                )


def _for_every_position(condition: Condition, used: list[sympy.Symbol], domain: Domain) -> Condition:
    """`a[k+1] <= a[k]` holds for every k at which it makes sense, unless k is a variable of the problem."""
    e = condition.expression
    taken = {*used, *variables(*domain.lengths.values())}
    for element in parts(e, Element):
        for k in set(variables(element.args[1])) - taken:
            if k.name in domain.names:
                raise InputError(
                    f"where: to mean every position {k}, leave {k} undeclared, as in a[k] <= a[k+1]"
                )
            index, length = (
                Index(-1 - len(parts(e, Each)), Str(k.name)),
                domain.lengths[Vector(str(element.args[0]))],
            )
            e = Each(e.xreplace({k: index}), index, -2, length + 2)
            taken.add(k)
    return Condition(e, condition.signs)


def _with_counts(statement: Statement) -> Statement:
    """Limits of sums and positions are integers, from 1 unless the domain says where they start."""
    sizes, domain = statement.sizes, statement.domain
    if random := set(sizes) & set(domain.laws) | {x for x in sizes if isinstance(x, Vector)}:
        raise InputError(f"{min(x.name for x in random)} counts terms, so it must be a plain integer")
    for x in variables(*parts(sympy.Tuple(*statement.counts), floor)):
        if x not in domain.integers:
            raise InputError(f"{x} is rounded in a limit or a position; declare '{x} integer', or use one")
    statement = replace(statement, domain=replace(domain, integers=domain.integers | set(sizes)))
    ranges = statement.region().ranges
    starts = [Condition(n - S.One, NONNEGATIVE) for n in sizes if not ranges[n].low.is_finite]
    return replace(statement, domain=replace(statement.domain, conditions=domain.conditions + starts))
