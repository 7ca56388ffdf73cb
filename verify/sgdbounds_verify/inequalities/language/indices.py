"""Whole numbers in a statement: which variables count something, and over what range each index runs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Literal

import sympy
from sympy import S

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.inequalities.algebra.nodes import Max, floor, minimum, variables
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.region import Region
from sgdbounds_verify.inequalities.language.clauses import DomainEntry, blamed
from sgdbounds_verify.inequalities.language.proposition import is_scalar
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Distribution,
    ForEach,
    Sequence,
    Term,
    Variable,
    names,
    nodes,
    outermost,
    renamed,
    rewritten,
)
from sgdbounds_verify.inequalities.language.terms import number
from sgdbounds_verify.inequalities.language.translation import count

_TRIED = 8  # How many values of an index are searched for one at which a clause is undefined.

Position = tuple[str, sympy.Expr]
"""The name of a vector or a sequence, and a position in it."""

Reach = Literal["narrow", "usual", "wide"]
"""How far a clause that has no `for` is taken to hold.

Narrow: `r[k+1] <= 1` speaks of r[2] onwards if r starts at 1, and `with_indices` leaves some letters fixed.
Wide: `r[k] <= r[k-1]` holds at k = 1 too, each sequence goes on for one more step, and `inside_sums` holds.
"""


def positions(root: object, *, lowest: bool = False) -> Iterator[Position]:
    """The elements that are named, with the index of each sum at either of its limits, or at the `lowest`."""
    for term in outermost(root):
        if term.op == "fold":
            inner, ends = (
                positions(term.args[0], lowest=lowest),
                zip((-1, 1), map(count, term.args[2:]), strict=True),
            )
            yield from _at_ends(inner, term.args[1].name, ends, lowest)
            continue
        if term.op == "element":
            yield term.name, count(term.args[0])
        yield from positions(term.args, lowest=lowest)


def _at_ends(
    used: Iterable[Position], index: str, ends: Iterable[tuple[int, sympy.Expr]], lowest: bool
) -> Iterator[Position]:
    """A range may be empty, so its upper end is never the `lowest`: a[k] for k = 1..n-1 names no a[0]."""
    for (name, at), (side, end) in product(dict.fromkeys(used), ends):
        if not lowest or side * (slope(at, index) or 0) <= 0:
            yield name, at.xreplace({sympy.Symbol(index): end})


def limit_names(*roots: object) -> set[str]:
    """The variables in the limits of sums."""
    return names([x.args[2:] for x in nodes(*roots) if x.op == "fold"]) & names(*roots)


def position_names(*roots: object) -> set[str]:
    """The variables in the positions of elements."""
    return names([x.args for x in nodes(*roots) if x.op == "element"]) & names(*roots)


def slope(expression: sympy.Expr, name: str) -> sympy.Expr | None:
    """The rational coefficient of the variable, or None unless the expression is linear in it."""
    line = coefficients(expression, sympy.Symbol(name))
    return S.Zero if len(line) == 1 else line[1] if len(line) == 2 and line[1].is_Rational else None


def with_indices(
    claim: Comparison, domain: list[DomainEntry], fixed: set[str], *, narrow: bool
) -> list[DomainEntry]:
    """The clauses, each with the indices for which it holds and the comparisons that limit them.

    A position that is not `fixed`, as a dimension is, stands for every position. Where the claim uses the same
    letter, a clause may instead mean that one value, or the claim's range for it. `narrow` takes it so.
    """
    own, clauses = names(claim), [typed.clause for typed in domain]
    fixed = fixed | {name for name in own if name.isupper()}
    fixed |= {name for name in names(clauses) if name.endswith(("0", "_star"))}
    fixed = fixed.union(*(limit_names(x.clause) - position_names(x.clause) - set(x.indices) for x in domain))
    running = position_names(clauses) - fixed
    usual = {*"ijkt", *(x.args[1].name for x in nodes(claim, clauses) if x.op == "fold")}
    unusual = {x for x in running - usual if x.isupper() or len(running) > 1}  # as the m of r[m] <= 1
    doubtful = unusual | (own if running - own else limit_names(claim))
    found = []
    for typed in domain:
        letters = position_names(typed.clause) - fixed
        if narrow and not (typed.limits or typed.indices):
            letters -= own if len(letters) > 1 else {x for x in doubtful if not _is_rule(typed.clause, x)}
            letters -= own if may_be_induction_hypothesis(typed.clause, claim) else set()
        letters |= set(typed.indices) & names(typed.clause)
        found.append(replace(typed, indices=tuple(sorted(letters))))
    for typed in found:
        if typed.limits and not any(other.indices for other in found if other.text == typed.text):
            raise InputError(f"where {quote(typed.text)}: its 'for' has no index; use ';' for a condition")
    found = _with_ranges(found, [bool(typed.limits or typed.indices) for typed in domain], own, narrow)
    # An index that shares its letter with a variable takes another.
    taken = {term.name for term in nodes(claim, clauses)} | fixed
    spare = [Term("name", name=x) for x in (*"jilmts", "index", "other") if x not in taken]
    for i, typed in enumerate(found):
        new = dict(zip(sorted(set(typed.indices) & (own | fixed)), spare, strict=False))
        clause, limits = renamed((typed.clause, typed.limits), new)
        indices = tuple(new[name].name if name in new else name for name in typed.indices)
        found[i] = replace(typed, clause=clause, limits=limits, indices=indices)
    return found


def _with_ranges(
    domain: list[DomainEntry], stated: list[bool], own: set[str], narrow: bool
) -> list[DomainEntry]:
    """A clause on an index alone, such as `k >= 3`, limits it in the clauses that hold for every k."""
    indices = {name for typed in domain for name in typed.indices} - (set() if narrow else own)
    ranges = [x for x in domain if names(x.clause) & indices and not (x.indices or position_names(x.clause))]
    for limit in ranges:
        needed = names(limit.clause) & indices
        limited = [i for i, typed in enumerate(domain) if needed <= set(typed.indices)]
        if needed <= own:
            usable = not limit.alternative and _is_linear(limit.clause, needed)
            limited = [i for i in limited if usable and not stated[i]]
        elif not limited or not is_scalar(limit.clause) or limit.alternative:
            raise InputError(f"where {quote(limit.text)}: {min(needed)} is an index; limit it with 'for'")
        for i in limited:
            domain[i] = replace(domain[i], limits=(*domain[i].limits, limit.clause))  # type: ignore[arg-type]
    return [typed for typed in domain if typed not in ranges or names(typed.clause) & indices <= own]


def _is_linear(clause: Clause, letters: set[str]) -> bool:
    if not (isinstance(clause, Comparison) and is_scalar(clause) and names(clause) == letters):
        return False
    return clause.sign != "=" and all(slope(count(clause.left) - count(clause.right), x) for x in letters)


def _is_rule(clause: Clause, name: str) -> bool:
    """Whether the clause is a recursion or a formula in the position, which no one means for a single one."""
    elements = {x for x in nodes(clause) if x.op == "element" and name in names(x)}
    outside = names(rewritten(clause, lambda x: Term("number") if x in elements else None))
    return len({x.name for x in elements}) < len(elements) or name in outside


def may_be_induction_hypothesis(clause: Clause, claim: Comparison) -> bool:
    """Whether it says at k, as `r[k] <= q^k*r[0]` does, the kind of thing that the claim says further on."""
    said, claimed = ({p for p in positions(x) if variables(p[1])} for x in (clause, claim))
    if not isinstance(clause, Comparison) or not said or clause.sign == "=" != claim.sign:
        return False
    for k in variables(*(at for _, at in said)):
        later = [{(name, at.xreplace({k: x})) for name, at in said} for x in (k + 1, k + 2, 2 * k)]
        if claimed in later:
            return True
    at_one_position = clause.sign != "=" and len({at for _, at in said}) == 1
    return at_one_position and any((x, at + 1) in claimed and (x, at) not in claimed for x, at in said)


def _bounds(gap: sympy.Expr, sign: str, index: str) -> Iterator[tuple[int, sympy.Expr]]:
    """The lowest (-1) or the highest (+1) whole index with `gap sign 0`."""
    if (rate := slope(gap, index)) is None:
        raise InputError(f"the range of {index} cannot be worked out; give it as in 'for {index} = 1..n'")
    root = sympy.expand(sympy.Symbol(index) - gap / rate)
    whole = all(x.is_Integer for x in root.as_coefficients_dict().values())
    for side in (-1, 1) if sign == "=" else (1 if ("<" in sign) == bool(rate > 0) else -1,):
        down = (lambda x: x) if whole else floor
        yield side, side * (down(side * root) if "=" in sign else -down(-side * root) - 1)


def _extreme(side: int, values: Iterable[sympy.Expr], region: Region) -> sympy.Expr:
    """The least (-1) or the greatest (+1) of the values, without those that evidently are not."""
    kept: list[sympy.Expr] = []
    for value in values:
        if value.is_infinite and side * value > 0:
            return value
        if not any(region.direction(side * (other - value), strict=False) > 0 for other in kept):
            kept = [x for x in kept if region.direction(side * (value - x), strict=False) <= 0] + [value]
    return (Max if side > 0 else minimum)(*kept)


def _is_void(clause: Clause, index: str, value: sympy.Expr) -> bool:
    """Whether the clause is undefined at that value of its index, as `r[k] <= 1/log(k)` is at 1."""
    partial = (x for x in nodes(clause) if x.op in ("inv", "pow", "call"))
    formulas = [x for x in partial if index in names(x) and is_scalar(Comparison(x, "=", x))]
    try:
        for formula in formulas:
            count(renamed(formula, {index: number(value)}))
    except InputError:
        return True
    return False


def _is_about_start(clause: Clause, index: str, value: sympy.Expr) -> bool:
    """Whether it compares elements with the one at that position, as `a[k] = a[0]/(k + 2)` does with 0."""
    named = set(positions(clause))
    return len(named) > 1 == len({(name, at.xreplace({sympy.Symbol(index): value})) for name, at in named})


class IndexRanges:
    """The positions of every sequence, and from them the range of every index."""

    def __init__(self, lengths: dict[str, Term], region: Region, reach: Reach) -> None:
        self.region, self.reach = region, reach
        self.ends = {name: (S.One, count(length)) for name, length in lengths.items()}

    def sequences(
        self, claim: Comparison, domain: list[DomainEntry], elements: dict[str, Variable]
    ) -> dict[str, Sequence]:
        """Each runs from 1, or a lower position that is named, to the highest position that is named."""
        rules = [(x, [p for p in positions(x.clause) if p[0] in elements]) for x in domain if x.indices]
        low, beyond = self._named(claim, domain, lowest=True), 0
        for typed, used in rules if self.reach == "wide" else ():
            start = dict.fromkeys(map(sympy.Symbol, typed.indices), S.One)
            opening = [(name, at.xreplace(start)) for name, at in used]
            low += opening * (not typed.limits)
            beyond = max([beyond, 1, *(at - 1 for _, at in opening if at.is_Integer and at < _TRIED)])
        high = (at for name, at in self._named(claim, domain, lowest=False) if name in elements)
        last = _extreme(1, [*high, S.One], self.region) + beyond
        ending = {name for name, at in positions(claim) if at + beyond == last}
        firsts = {x: min([S.One, *(self._lowest(at) for name, at in low if name == x)]) for x in elements}
        for _, used in rules * len(rules):  # Sequences that a clause links start together.
            firsts |= dict.fromkeys(dict(used), min((firsts[name] for name, _ in used), default=S.One))
        self.ends |= {name: (firsts[name], last) for name in elements}
        for _, used in rules:  # In r[k] <= s[k+1], s reaches one further than r.
            for name, at in used:
                ahead = [at - other for x, other in used if x != name]
                if ahead and all(x.is_Integer and x > 0 for x in ahead) and name not in ending:
                    further = _extreme(1, [self.ends[name][1], last + min(ahead)], self.region)
                    self.ends[name] = firsts[name], further
        return {name: Sequence(element, *self.ends[name]) for name, element in elements.items()}

    def _named(self, claim: Comparison, domain: list[DomainEntry], *, lowest: bool) -> list[Position]:
        """The positions that stand in the statement, or at the ends of a range that a `for` gives."""
        named = list(positions([claim, *(x.clause for x in domain)], lowest=lowest))
        for typed in (x for x in domain if x.indices):
            with blamed("where", typed.text):
                used = positions(typed.clause, lowest=lowest)
                named += _at_ends(used, typed.indices[-1], self._stated(typed, -1), lowest)
        indices = {sympy.Symbol(name) for typed in domain for name in typed.indices}
        return [(name, at) for name, at in named if indices.isdisjoint(variables(at))]

    def _lowest(self, position: sympy.Expr) -> sympy.Expr:
        """Its value with every count at its start."""
        value = position.xreplace({x: span.low for x, span in self.region.box})
        return value if value.is_Integer else S.One

    def _stated(self, typed: DomainEntry, place: int) -> Iterator[tuple[int, sympy.Expr]]:
        """The bounds that a `for` puts on the index at that place, in terms of the indices before it."""
        index, *later = typed.indices[place:]
        for limit in typed.limits:
            if index in names(limit) and names(limit).isdisjoint(later) and limit.sign != "!=":
                yield from _bounds(count(limit.left) - count(limit.right), limit.sign, index)

    def clauses(self, typed: DomainEntry) -> list[Clause]:
        """The clause for each value of its indices at which its elements exist."""
        for i, limit in enumerate(typed.limits if typed.indices else ()):
            if limit.sign == "!=":
                sides = ((*typed.limits[:i], replace(limit, sign=x), *typed.limits[i + 1 :]) for x in "<>")
                return [clause for limits in sides for clause in self.clauses(replace(typed, limits=limits))]
            if not names(limit) & set(typed.indices):
                raise InputError("what follows 'for' does not limit its index; separate conditions with ';'")
        if typed.indices and typed.alternative:
            raise InputError("'or' cannot join conditions on every position; try a[k] in {0, 1}")
        clause = typed.clause
        if isinstance(clause, Distribution) and typed.indices:
            varies = typed.limits or names(clause.parameters) & set(typed.indices)
            if varies or clause.variable.args[0].op != "name":
                raise InputError("the elements of a random sequence share one distribution; write z[k] ~ ...")
            return [clause]
        for i, index in reversed(list(enumerate(typed.indices))):
            ends = list(self._stated(typed, i))
            inner = set(map(sympy.Symbol, typed.indices[i + 1 :]))
            # A sum in the clause may be empty at the start, if a `for` puts the start there.
            may_be_empty = self.reach == "wide" or any(side < 0 for side, _ in ends)
            starting = {*positions(typed.clause, lowest=may_be_empty)}
            for name, at in positions(typed.clause):
                if sympy.Symbol(index) in variables(at) and inner.isdisjoint(variables(at)):
                    first, last = self.ends[name]
                    ends += _bounds(at - (first if (name, at) in starting else first - 1), ">=", index)
                    ends += [(-1, first)] * (self.reach == "narrow" and not typed.limits)
                    ends += _bounds(at - last, "<=", index) if last != S.Infinity else [(1, last)]
            if {side for side, _ in ends} != {-1, 1}:
                raise InputError(f"a condition cannot hold for every {index}, unless that is an index")
            first = _extreme(1, (x for side, x in ends if side < 0), self.region)
            last = _extreme(-1, (x for side, x in ends if side > 0), self.region)
            if first.is_Integer:
                if first < 1 and not typed.limits and _is_about_start(typed.clause, index, first):
                    first += 1
                tried = range(first, min(first + _TRIED, last + 1) if last.is_Integer else first + _TRIED)
                void = [k for k in tried if _is_void(typed.clause, index, S(k))]
                if void != list(tried[: len(void)]) or len(void) == _TRIED:
                    raise InputError(f"it is undefined at {index} = {void[-1]}; give its range with 'for'")
                first += len(void)  # r[k+1] <= 1/k says nothing of r[1].
            clause = ForEach(index, first, last, clause)
        return [clause]
