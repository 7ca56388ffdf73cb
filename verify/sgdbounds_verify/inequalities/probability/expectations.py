"""E[...] and P[...] as ordinary expressions: finite sums and closed forms first, and else an `Integral`."""

from collections import Counter
from contextlib import suppress
from itertools import count
from math import prod

import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Abs,
    Improper,
    Infinite,
    Max,
    SignCondition,
    When,
    indicator,
    minimum,
    parts,
    size,
    substitute,
)
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.region import Region
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.probability.distributions import Continuous, Finite, StudentDraw
from sgdbounds_verify.inequalities.probability.merging import merged
from sgdbounds_verify.inequalities.probability.moments import draws, independent_factors, moment, multiply_out
from sgdbounds_verify.inequalities.probability.quadrature import Integral

_MAX_SIZE = 20_000
_Spans = list[tuple[sympy.Expr, sympy.Expr]]
_LINE: _Spans = [(-S.Infinity, S.Infinity)]


class Averager:
    """Takes expectations over a region. `convergence` collects the conditions that make them all finite."""

    def __init__(self, region: Region, budget: Budget) -> None:
        self.region, self.budget = region, budget
        self.convergence: list[SignCondition] = []
        self._labels = count()
        self._known: dict[object, sympy.Expr] = {}

    def expectation(self, body: sympy.Expr) -> sympy.Expr:
        self.budget.tick()
        if not draws(body):
            return body
        if body not in self._known:
            self._known[body] = _limited(self._expectation(merged(body)))
        return self._known[body]

    def _expectation(self, body: sympy.Expr) -> sympy.Expr:
        finite = parts(body, Finite)
        if finite and (len(finite) == 1 or prod(len(w.outcomes) for w in finite) <= 16):
            return self._enumerated(body)
        try:
            terms = multiply_out(body)
        except Intractable:
            return self._unexpanded(body)
        if len(draws(body)) == 1 and any(random != 1 and moment(random) is None for random in terms):
            return self._unexpanded(body)
        total = sympy.Add(*(coefficient * self._term(random) for random, coefficient in terms.items()))
        # In Student's t, a polynomial of even degree diverges with its leading term, whatever the others.
        w, *others = draws(body)
        line = coefficients(body, w) if isinstance(w, StudentDraw) and not others else ()
        if len(line) % 2 and (sign := self.region.direction(line[-1])):
            return When(w.parameters[0] - (len(line) - 1), total, sign * Infinite(next(self._labels)))
        return total

    def _of_maximum(self, body: sympy.Expr, largest: Max) -> sympy.Expr:
        """E g(max) sums, over its independent terms, E[g(term) P(all the others lie below the term)]."""
        random = [piece for piece in largest.args if draws(piece)]
        fixed, level = set(largest.args) - set(random), sympy.Dummy("level")
        independent = [len(draws(x)) for x in random] == [1] * len(draws(body))
        if draws(substitute(body, {largest: level})) or not independent:
            raise Intractable
        alike = Counter(substitute(x, {w: w.renamed("largest") for w in draws(x)}) for x in random)
        below = {x: self._mass(draws(x)[0], self._below(x, level, draws(x)[0])) for x in alike}
        total = S.Zero
        for piece, copies in alike.items():
            weight = sympy.Mul(*(below[x] ** (n - (x == piece)) for x, n in alike.items()))
            value = substitute(body, {largest: Max(piece, *fixed)}) * substitute(weight, {level: piece})
            total += copies * self.expectation(value)
        return total

    def _enumerated(self, body: sympy.Expr) -> sympy.Expr:
        w = _finite(body)[0]
        given = ((p, substitute(body, {w: value})) for value, p in w.outcomes if p != 0)
        return sympy.Add(*(p * self.expectation(rest) for p, rest in given))

    def _unexpanded(self, body: sympy.Expr) -> sympy.Expr:
        if parts(body, Finite):
            return self._enumerated(body)
        for largest in parts(body, Max) if len(draws(body)) > 1 else ():
            with suppress(Intractable):
                return self._of_maximum(body, largest)
        integral = Integral(body)
        # An integral that is enclosed at all is finite, and the enclosure is far inside this bound.
        self.convergence.append(SignCondition(10**100 - Abs(integral), POSITIVE))
        return integral

    def _term(self, random: sympy.Expr) -> sympy.Expr:
        if random == 1:
            return S.One
        closed, other, needs = S.One, S.One, []
        for factor in independent_factors(random):
            if found := moment(factor):
                closed *= found.value
                needs += [need for need in found.needs if not (need.is_Rational and need > 0)]
            else:
                other *= self._unexpanded(factor)
        if not needs:
            return closed * other
        self.convergence += [SignCondition(need, POSITIVE) for need in needs]
        upwards = other == 1 and Region().signs(random) <= NONNEGATIVE
        return When(minimum(*needs), closed * other, (Infinite if upwards else Improper)(next(self._labels)))

    def probability(self, event: tuple[SignCondition, ...]) -> sympy.Expr:
        """The chance that all the conditions hold."""
        self.budget.tick()
        if event not in self._known:
            self._known[event] = _limited(self._probability(event))
        return self._known[event]

    def _probability(self, event: tuple[SignCondition, ...]) -> sympy.Expr:
        for unequal in (condition for condition in event if condition.signs == NONZERO):
            others = tuple(condition for condition in event if condition != unequal)
            return self.probability(others) - self.probability((*others, unequal._replace(signs=ZERO)))
        together = merged(sympy.Tuple(*(condition.expression for condition in event)))
        event = tuple(SignCondition(e, c.signs) for e, c in zip(together, event, strict=True))
        for w in _finite(together)[:1]:
            given = ((p, tuple(c.at({w: value}) for c in event)) for value, p in w.outcomes if p != 0)
            return sympy.Add(*(p * self.probability(rest) for p, rest in given))
        body = sympy.Mul(*map(indicator, event))
        if len(draws(together)) != 1:
            return self._independent(event, Integral(body)) if draws(together) else body
        (w,), spans = draws(together), _LINE
        try:
            for e, signs in event:
                spans = _common(spans, self._above(e, S.Zero, w) * (signs != ZERO))
        except Intractable:
            return Integral(body)
        return self._mass(w, spans)

    def _independent(self, event: tuple[SignCondition, ...], otherwise: sympy.Expr) -> sympy.Expr:
        """The chance that a maximum of independent terms is below or above a level."""
        (e, signs), *others = event
        for largest in parts(e, Max) if not others and signs != ZERO else ():
            slope = e.as_coefficients_dict().get(largest, S.Zero)
            level = e - slope * largest
            shared = sum(len(draws(piece)) for piece in largest.args) > len(draws(largest))
            if slope and not draws(level) and not shared:
                below = signs if slope < 0 else (NONNEGATIVE if signs == POSITIVE else POSITIVE)
                pieces = (SignCondition(-level / slope - piece, below) for piece in largest.args)
                chance = sympy.Mul(*(self.probability((piece,)) for piece in pieces))
                return chance if slope < 0 else 1 - chance
        return otherwise

    def _mass(self, w: Continuous, spans: _Spans) -> sympy.Expr:
        """The chance that w lies in one of these disjoint intervals, some of which may be empty."""
        total = S.Zero
        for low, high in spans:
            mass = (S.One if low == -S.Infinity else w.tail(low)) - (
                0 if high == S.Infinity else w.tail(high)
            )
            ordered = low == -S.Infinity or high == S.Infinity
            total += mass if ordered or self.region.signs(high - low) <= NONNEGATIVE else Max(0, mass)
        return total

    def _above(self, node: sympy.Expr, level: sympy.Expr, w: Continuous) -> _Spans:
        """Disjoint intervals of w on which node > level; node = level has probability 0."""
        if node == w:
            return [(level, S.Infinity)]
        if node.is_Add or node.is_Mul:
            fixed, random = node.as_independent(w, as_Add=node.is_Add)
            direction = 1 if node.is_Add else self.region.direction(fixed)
            if random.func == node.func or not direction:
                raise Intractable
            level = level - fixed if node.is_Add else level / fixed
            return self._above(random, level, w) if direction > 0 else self._below(random, level, w)
        floor = level if self.region.signs(level) <= NONNEGATIVE else Max(0, level)
        if isinstance(node, Abs):
            return self._above(node.args[0], floor, w) + self._below(node.args[0], -floor, w)
        if node.is_Pow and node.exp.is_Rational and node.exp > 0 and (node.exp.is_even or node.exp.q > 1):
            return self._above(Abs(node.base), floor ** (1 / node.exp), w)
        if isinstance(node, sympy.exp) and self.region.signs(level) == POSITIVE:
            return self._above(node.exp, sympy.log(level), w)
        raise Intractable

    def _below(self, node: sympy.Expr, level: sympy.Expr, w: Continuous) -> _Spans:
        spans = _LINE
        for low, high in self._above(node, level, w):
            gaps = [(a, b) for a, b in ((-S.Infinity, low), (_highest(low, high), S.Infinity)) if a != b]
            spans = _common(spans, gaps)
        if len(spans) > 16:
            raise Intractable
        return spans


def _finite(body: sympy.Expr) -> tuple[Finite, ...]:
    """The finite draws, if they are few enough to go through one by one."""
    if len(found := parts(body, Finite)) > 40:
        raise Intractable
    return found


def _common(spans: _Spans, others: _Spans) -> _Spans:
    return [(_highest(a, c), -_highest(-b, -d)) for a, b in spans for c, d in others]


def _highest(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return max(a, b, key=lambda x: x if x.is_infinite else 0) if a.is_infinite or b.is_infinite else Max(a, b)


def _limited(expression: sympy.Expr) -> sympy.Expr:
    if size(expression) > _MAX_SIZE:
        raise Intractable
    return expression
