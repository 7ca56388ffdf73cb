"""The variables that count something: dimensions, limits of sums and positions. They are integers from 1."""

from collections.abc import Iterator

import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.algebra.nodes import compared, floor, parts, variables
from sgdbounds_verify.inequalities.language.clauses import DomainEntry
from sgdbounds_verify.inequalities.language.indices import limit_names, position_names, slope
from sgdbounds_verify.inequalities.language.proposition import is_scalar
from sgdbounds_verify.inequalities.language.shapes import Shapes
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Membership,
    Term,
    Variable,
    names,
    nodes,
)
from sgdbounds_verify.inequalities.language.terms import number
from sgdbounds_verify.inequalities.language.translation import count


class Counts:
    """The counts of one claim and its domain. `variables` holds them, and the other free names."""

    def __init__(
        self,
        claim: Comparison,
        domain: list[DomainEntry],
        dimensions: list[Term],
        shapes: Shapes,
        others: frozenset[str],
    ) -> None:
        """`others` are limits of sums in other steps of the proof."""
        self.claim, self.dimensions, self.shapes = claim, dimensions, shapes
        self.single = [typed.clause for typed in domain if not typed.indices]
        everything, declared = [claim, *(typed.clause for typed in domain)], shapes.variables
        free = names(claim, dimensions).union(*(names(x.clause, x.limits) - set(x.indices) for x in domain))
        for index in sorted({x.args[1].name for x in nodes(claim) if x.op == "fold"} & free):
            raise InputError(f"{index} is both an index and a variable; rename one of them")
        self.limits = (limit_names(everything) | names(dimensions) | (others - declared.keys())) & free
        self.names = self.limits | (position_names(everything) & free)
        self.variables = {x: declared.get(x, Variable(integer=x in self.names)) for x in sorted(free)}
        ranged = {name for x in domain if x.indices for name in names(x.limits) - set(x.indices)}
        for name in sorted(x for x in self.names | ranged if self.variables[x] != Variable(integer=True)):
            raise InputError(f"{name} counts terms or elements, so it must be an integer; say '{name} in N'")
        ends = (end for x in nodes(claim) if x.op in ("fold", "element") for end in x.args[-2:])
        rounded = parts(sympy.Tuple(*map(count, ends)), floor)
        for x in (x for x in variables(*rounded) if x.name in free - declared.keys()):
            raise InputError(f"{x} is rounded in a limit or a position; declare '{x} integer', or use one")

    def defaults(self) -> list[Comparison]:
        """What goes without saying. None of it bounds a count on a side where the domain does."""
        starting = sorted(x for x in self.names - self.shapes.variables.keys() if not self._bounded(x, 1))
        low = [Term("name", name=name) for name in starting]
        high = []
        for dimension in self.dimensions:
            low += [dimension] * (not any(_is_past(dimension, name) for name in starting))
        for element in nodes(self.claim):
            if element.op == "element" and element.kind == "number" and element.name in self.shapes.lengths:
                (position,), length = element.args, self.shapes.lengths[element.name]
                for name in names(position) - self.limits if names(position) <= names(self.claim) else ():
                    side = -1 if (slope(count(position), name) or 1) < 0 else 1
                    past = name in starting and _is_past(position, name)
                    low += [position] * (not self._bounded(name, side) and not past)
                    high += [Comparison(position, "<=", length)] * (not self._bounded(name, -side))
        found = dict.fromkeys([*(Comparison(term, ">=", number(1)) for term in low), *high])
        return [clause for clause in found if clause not in self.single]

    def inside_sums(self) -> Iterator[Comparison]:
        """What p[i] in the claim may mean beside sum(p[k], k=1..n): that i <= n."""
        for fold in (
            x for x in nodes(self.claim, self.single) if x.op == "fold" and names(x.args[3]) <= self.limits
        ):
            summed = {x.name for x in nodes(fold) if x.op == "element"}
            for at in (x.args[0] for x in nodes(self.claim) if x.op == "element" and x.name in summed):
                if at.name in self.names - self.limits and not self._bounded(at.name, -1):
                    yield from [Comparison(at, "<=", fold.args[3])] * (fold.args[3].op != "constant")

    def _bounded(self, name: str, side: int) -> bool:
        """Whether a clause bounds the count from below (+1) or from above (-1)."""
        return any(side in _sides_bounded(clause, name) for clause in self.single)


def _sides_bounded(clause: Clause, name: str) -> set[int]:
    if isinstance(clause, Membership) and clause.element.name == name:
        return {1, -1}
    if not (isinstance(clause, Comparison) and is_scalar(clause)) or clause.sign == "!=":
        return set()
    gap, signs = compared(count(clause.left), clause.sign, count(clause.right))
    rate, alone = slope(gap, name), names(clause) == {name}
    if clause.sign == "=":
        return {1, -1} if alone or clause.left.name == name else set()
    if alone and (rate is None or (rate < 0 and sympy.sign(gap.subs(name, 1)) not in signs)):
        return {1, -1}  # n <= 0 leaves no room to start at 1.
    return {int(sympy.sign(rate))} if rate else set()


def _is_past(term: Term, name: str) -> bool:
    return bool((count(term) - sympy.Symbol(name)).is_nonnegative)
