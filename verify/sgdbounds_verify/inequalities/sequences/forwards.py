"""A search among long sequences: recursions are run forwards with equality, and other sequences stay constant."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import sympy
from sympy.core.symbol import Str

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval
from sgdbounds_verify.inequalities.algebra import nodes
from sgdbounds_verify.inequalities.algebra.nodes import Each, Element, substitute, term_at
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.region import Extent
from sgdbounds_verify.inequalities.algebra.reparametrisation import reparametrised
from sgdbounds_verify.inequalities.algebra.sampling import confine, scatter
from sgdbounds_verify.inequalities.algebra.values import MAX_TERMS, enclose, signs_of
from sgdbounds_verify.inequalities.budget import Budget, BudgetSpent, Intractable
from sgdbounds_verify.inequalities.language.from_sympy import written
from sgdbounds_verify.inequalities.language.proposition import Proposition
from sgdbounds_verify.inequalities.records import Conclusion, Point
from sgdbounds_verify.verdicts import Verdict

SHORT_RUNS = {12: 6, 100: 2, 300: 1}
LONG_RUNS = {12: 12, 100: 6, 300: 3, 1000: 1, MAX_TERMS: 1}
"""How many starts are tried at each length."""

_SHORTEST = 8  # Shorter sequences are left to the search that varies every element.


def run_forwards(
    statement: Proposition, runs: dict[int, int], random: np.random.Generator, budget: Budget
) -> Conclusion | None:
    """A counterexample, certified in balls, if one is found."""
    with suppress(Intractable, BudgetSpent, RecursionError), precision(256):
        for length, count in runs.items():
            run = _Run(statement.indexed(), length, budget)
            if not run.sizes and all(len(span) < _SHORTEST for span, _ in run.rules.values()):
                return None
            if point := next(filter(None, map(run.violation, run.starts(count, random))), None):
                return Conclusion(Verdict.REFUTED, "a witness, run forwards in ball arithmetic", point)
    return None


class _Run:
    """Sequences of one length. Each has a rule for its k-th element, and the positions at which that applies."""

    def __init__(self, statement: Proposition, length: int, budget: Budget) -> None:
        spans = ((n, span) for n, span in statement.region().box if n in statement.sizes)
        self.sizes = sizes = {n: sympy.S(min(max(length, span.low), span.high)) for n, span in spans}
        self.statement, self.budget, self.k = statement.mapped(sizes), budget, statement.spare("k")
        self.rules: dict[Str, tuple[range, sympy.Expr]] = {}
        self.conditions = [c for c in self.statement.domain.conditions if not self._take_as_rule(*c)]
        self.free: dict[sympy.Expr, sympy.Symbol] = {}
        for x in statement.vectors:
            name, (first, last) = Str(x.name), (substitute(end, sizes) for end in statement.domain.ends(x))
            if not last.is_Integer or last > 2 * MAX_TERMS or x in statement.domain.integers:
                raise Intractable
            span, _ = self.rules.setdefault(name, (range(first + 1, last + 1), Element(name, self.k - 1)))
            if span.stop != last + 1 or span.start > first + 9:
                raise Intractable
            self.free |= {Element(name, i): sympy.Symbol(f"{x}[{i}]") for i in range(first, span.start)}

    def _take_as_rule(self, rule: sympy.Expr, signs: nodes.Signs) -> bool:
        """Whether it gives the latest element that it names, and so holds with equality by construction."""
        if isinstance(rule, Each) and 0 in signs and all(x.is_Integer for x in rule.args[2:]):
            for x in [x for x in nodes.unknowns(term_at(rule, self.k)) if isinstance(x, Element)][:1]:
                shift, line = x.args[1] - self.k, coefficients(term_at(rule, self.k), x)
                if shift.is_Integer and len(line) == 2 and line[1].is_Rational and line[1]:
                    value = substitute(-line[0] / line[1], {self.k: self.k - shift})
                    found = range(rule.args[2] + shift, rule.args[3] + shift + 1), value
                    linked = signs == nodes.ZERO or value.has(x.args[0])
                    return linked and self.rules.setdefault(x.args[0], found) == found
        return False

    def starts(self, count: int, random: np.random.Generator) -> Iterator[dict[sympy.Expr, sympy.Expr]]:
        """Simple values of the parameters and of the elements that no rule gives."""
        ranges = {x: span for x, span in self.statement.region().box if x not in self.sizes}
        plain = [c for c in (c.at(self.free) for c in self.conditions) if not nodes.parts(c[0], nodes.Node)]
        change = reparametrised(ranges | dict.fromkeys(self.free.values(), Extent()), plain, self.budget)
        points = scatter(change.region, count, 0.5, random)
        points[:, 0] = [0.5 if span.high == 1 else 1 for _, span in change.region.box]
        for column in () if change.empty else confine(change.region, points).T:
            point = {x: sympy.Rational(f"{y:.2g}") for x, y in zip(change.region.ranges, column, strict=True)}
            point |= {x: substitute(y, point) for x, y in change.values.items()}
            yield {x: point[self.free.get(x, x)] for x in (*ranges, *self.free)}

    def violation(self, start: dict[sympy.Expr, sympy.Expr]) -> Point | None:
        statement, k = self.statement, self.k
        self.known: dict[Any, Any] = {x.args or x: enclose(value, {}) for x, value in start.items()}
        for i, _, name in sorted((i, str(x), x) for x, (span, _) in self.rules.items() for i in span):
            self._leaf(Element(name, k), {k: i})
        gap, signs = nodes.compared(statement.left, statement.sign, statement.right)
        needs = (c.at(start) for c in (*self.conditions, *statement.guards))
        if signs_of(self._value(gap, {})) & signs or not all(self._holds(*c, {}) for c in needs):
            return None
        values = {written(x): written(y) for x, y in (self.sizes | start).items()}
        for name, (span, rule) in (x for x in self.rules.items() if x[1][0]):
            values[f"{name}[{k}]"] = f"{written(rule)} for {k} = {span[0]}..{span[-1]}"
        sides = (self._value(x, {}).low.str(6, radius=False) for x in (statement.left, statement.right, gap))
        return Point(values, *(written(sympy.Rational(x)) for x in sides))

    def _holds(self, e: sympy.Expr, signs: nodes.Signs, at: dict[Any, int]) -> bool:
        if not isinstance(e, Each):
            return (value := self._value(e, at)).defined and signs_of(value) <= signs
        span = range(_whole(e.args[2], at), _whole(e.args[3], at) + 1)
        return all(self._holds(e.args[0], signs, at | {e.args[1]: i}) for i in span)

    def _value(self, expression: sympy.Expr, at: dict[Any, int]) -> Interval:
        if sum(at.values()) % 16 == 1:
            self.budget.tick()
        indices = {x: INTERVALS.constant(sympy.Integer(i)) for x, i in at.items()}
        numbers = {x: self.known[x] for x in nodes.parts(expression, sympy.Symbol) if x not in at}
        leaves = {x: self._leaf(x, at) for x in nodes.unknowns(expression)}
        return enclose(expression, indices | numbers | leaves)

    def _leaf(self, node: sympy.Expr, at: dict[Any, int]) -> Interval:
        if isinstance(node, Element):
            name, i = key = node.args[0], _whole(node.args[1], at)
            if key not in self.known and i in self.rules[name][0]:
                self.known[key] = None
                self.known[key] = self._value(self.rules[name][1], {self.k: i})
            if self.known.get(key) is None:  # It lies outside the sequence, or is given in terms of itself.
                raise Intractable
            return self.known[key]
        # Partial sums are kept, so that a sum of them takes linear time.
        (term, j), first, stop = node.args[:2], _whole(node.args[2], at), _whole(node.args[3], at) + 1
        outer = tuple((x, i) for x, i in at.items() if x != j and x in nodes.parts(term, x.func))
        empty = sympy.S({"add": 0, "mul": 1, "Max": -sympy.oo}[node.operation])
        totals = self.known.setdefault((node.func, term, first, outer), [INTERVALS.constant(empty)])
        for i in range(first + len(totals) - 1, stop):
            totals.append(INTERVALS.operations[node.operation](totals[-1], self._value(term, at | {j: i})))
        if stop <= first and empty.is_infinite:
            raise Intractable
        return totals[max(stop - first, 0)]


def _whole(position: sympy.Expr, at: dict[Any, int]) -> int:
    shift, letter = position.as_coeff_Add()
    if not (shift.is_Integer and (letter == 0 or letter in at)):
        raise Intractable
    return int(shift) + at.get(letter, 0)
