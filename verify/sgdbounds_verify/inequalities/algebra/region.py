"""A region: a box of ranges, cut by the conditions that a box cannot express."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import compress
from typing import Any

import sympy
from sympy import S

from sgdbounds_bounds.arithmetic.enclosure import BALLS, precision
from sgdbounds_bounds.arithmetic.interval import Interval, between
from sgdbounds_verify.inequalities.algebra.nodes import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    Abs,
    Max,
    SignCondition,
    Signs,
    variables,
)
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.special import Gamma, NormalTail
from sgdbounds_verify.inequalities.algebra.values import Opaque, enclose, signs_of


@dataclass(frozen=True)
class Extent:
    """The values of one variable: an interval with rational or infinite ends, or the integers in one."""

    low: sympy.Expr = S.NegativeInfinity
    high: sympy.Expr = S.Infinity
    low_open: bool = True
    high_open: bool = True
    integer: bool = False

    @property
    def empty(self) -> bool:
        return bool(self.low > self.high or (self.low == self.high and (self.low_open or self.high_open)))

    def end(self, side: int) -> tuple[sympy.Expr, bool]:
        """The lower (-1) or upper (+1) end, and whether it is open."""
        return (self.high, self.high_open) if side > 0 else (self.low, self.low_open)

    def cut(self, side: int, end: sympy.Rational, is_open: bool) -> "Extent":
        """The part of it inside a new lower (-1) or upper (+1) end."""
        if self.integer:
            inward = side * end
            end, is_open = side * (sympy.ceiling(inward) - 1 if is_open else sympy.floor(inward)), False
        old, was_open = self.end(side)
        if side * end > side * old or (end == old and was_open):
            return self
        if side > 0:
            return replace(self, high=end, high_open=is_open)
        return replace(self, low=end, low_open=is_open)

    def signs(self, origin: sympy.Rational = S.Zero) -> Signs:
        """The signs of x - origin."""
        inside = not self.cut(1, origin, False).cut(-1, origin, False).empty
        return frozenset(compress((-1, 0, 1), (self.low < origin, inside, self.high > origin)))

    def conditions(self, value: sympy.Expr) -> list[SignCondition]:
        """That the value lies in the range."""
        ends = ((side, *self.end(side)) for side in (-1, 1))
        gaps = ((side * (end - value), is_open) for side, end, is_open in ends if end.is_finite)
        return [SignCondition(gap, POSITIVE if is_open else NONNEGATIVE) for gap, is_open in gaps]

    def enclosure(self) -> Interval:
        return between(BALLS.constant(self.low), BALLS.constant(self.high))


class Supported(Opaque):
    """A random variable, which is known only to lie in its support. It has other `signs` with probability 0."""

    support, signs = Extent(), ANY

    def enclose(self, values: Mapping[Any, Interval]) -> Interval:
        return self.support.enclosure()


def times(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


def _plus(a: Signs, b: Signs) -> Signs:
    return frozenset().union(*(ANY if x * y < 0 else {x or y} for x in a for y in b))


@dataclass(frozen=True)
class Region:
    """The points of a box that meet further conditions, its `facts`."""

    box: tuple[tuple[sympy.Symbol, Extent], ...] = ()
    facts: tuple[SignCondition, ...] = ()

    @classmethod
    def of(cls, ranges: Mapping[sympy.Symbol, Extent], facts: Iterable[SignCondition] = ()) -> "Region":
        return cls(tuple(sorted(ranges.items(), key=lambda item: item[0].name)), tuple(dict.fromkeys(facts)))

    @cached_property
    def ranges(self) -> dict[sympy.Symbol, Extent]:
        return dict(self.box)

    @cached_property
    def enclosures(self) -> dict[sympy.Symbol, Interval]:
        with precision():
            return {x: span.enclosure() for x, span in self.box}

    @cached_property
    def _signs(self) -> dict[sympy.Expr, Signs]:
        return {}

    def with_range(self, x: sympy.Symbol, span: Extent) -> "Region":
        return Region.of(self.ranges | {x: span}, self.facts)

    def constrained(self, x: sympy.Symbol) -> bool:
        return x in variables(*(fact.expression for fact in self.facts))

    def around(self, expression: sympy.Expr) -> "Region":
        """The region without the variables and facts that have no bearing on the expression."""
        needed = set(variables(expression))
        for _ in self.facts:
            for fact in self.facts:
                if needed.intersection(names := variables(fact.expression)):
                    needed.update(names)
        facts = tuple(fact for fact in self.facts if needed.intersection(variables(fact.expression)))
        if len(needed) == len(self.box) and facts == self.facts:
            return self
        return Region.of({x: span for x, span in self.box if x in needed}, facts)

    def bounds(self, expression: sympy.Expr) -> Interval:
        with precision():
            return enclose(expression, self.enclosures)

    def signs(self, expression: sympy.Expr) -> Signs:
        """The signs that the expression can have where it is defined, as far as they are evident."""
        if expression not in self._signs:
            found = self._signs_by_form(expression)
            for fact in self.facts:
                for sign in (1, -1):
                    if len(found) > 1 and (excess := expression - sign * fact.expression).is_Rational:
                        found &= _plus(times(fact.signs, frozenset({sign})), self._signs_by_form(excess))
            if len(found) > 1 and not expression.is_Symbol:
                found &= signs_of(self.bounds(expression))
            self._signs[expression] = found
        return self._signs[expression]

    def _signs_by_form(self, node: sympy.Expr) -> Signs:
        """Intervals are closed, so it takes the form of an expression to show that it is never zero."""
        if node.is_Rational:
            return frozenset({(node.p > 0) - (node.p < 0)})
        if node.is_Symbol:
            return self.ranges.get(node, Extent()).signs()
        if isinstance(node, Supported):
            return node.signs
        if node.is_Add and len(names := variables(node)) == 1:
            line = coefficients(node, names[0])
            if len(line) == 2 and all(c.is_Rational for c in line) and line[1]:
                extent = self.ranges.get(names[0], Extent())
                return times(extent.signs(-line[0] / line[1]), self.signs(line[1]))
        if node.is_Add or node.is_Mul:
            return reduce(_plus if node.is_Add else times, map(self.signs, node.args))
        if node.is_Pow:
            return self._signs_of_power(*node.args)
        if isinstance(node, Abs):
            return frozenset(map(abs, self.signs(node.args[0])))
        if isinstance(node, Max):
            return reduce(lambda a, b: frozenset(max(x, y) for x in a for y in b), map(self.signs, node.args))
        if isinstance(node, sympy.log):
            return self.signs(node.args[0] - 1)
        if isinstance(node, sympy.sinh | sympy.tanh | sympy.atan | sympy.erf):
            return self.signs(node.args[0])
        return POSITIVE if isinstance(node, sympy.exp | Gamma | NormalTail) else ANY

    def _signs_of_power(self, base: sympy.Expr, exponent: sympy.Expr) -> Signs:
        signs = self.signs(base)
        if not exponent.is_Rational:
            return POSITIVE if signs == POSITIVE else NONNEGATIVE if signs <= NONNEGATIVE else ANY
        if not exponent.is_Integer:
            signs -= NEGATIVE
        elif exponent.is_even:
            signs = frozenset(map(abs, signs))
        return (signs - {0} if exponent < 0 else signs) or ANY

    def direction(self, expression: sympy.Expr, *, strict: bool = True) -> int:
        """+1 or -1 if the expression evidently has that sign, and otherwise 0."""
        signs = self.signs(expression)
        if signs <= (POSITIVE if strict else NONNEGATIVE):
            return 1
        return -1 if signs <= (NEGATIVE if strict else NONPOSITIVE) else 0
