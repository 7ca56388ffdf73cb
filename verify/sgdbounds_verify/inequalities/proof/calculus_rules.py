"""Steps that follow a derivative from the end of a range, which is where the two sides usually touch."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import ZERO, parts, size, substitute, variables
from sgdbounds_verify.inequalities.algebra.normal_form import Normaliser
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients, factorise
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.algebra.special import ChiSquareTail, Tail
from sgdbounds_verify.inequalities.algebra.values import estimate
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.proof.algebraic_rules import Steps
from sgdbounds_verify.inequalities.proof.goals import Goal, leaning, samples
from sgdbounds_verify.inequalities.proof.limits import SMOOTH, Limit

_Normalisers = Callable[[Region], Normaliser]


def _smoothness(node: sympy.Expr, x: sympy.Symbol) -> list[tuple[sympy.Expr, bool]]:
    """What must not be zero for the node to be smooth in x, each with whether it must be positive too."""
    if node == x or x not in parts(node, sympy.Symbol):
        return []
    if node.is_Mul and len(node.args) > 24:  # Its derivative would be too long.
        raise Intractable
    inner = [need for argument in node.args for need in _smoothness(argument, x)]
    if node.is_Add or node.is_Mul or isinstance(node, SMOOTH):
        return inner
    if node.is_Pow and node.exp.is_Integer:
        return inner if node.exp > 0 else [*inner, (node.base, False)]
    if isinstance(node, Tail) and x not in variables(*node.args[1:]):
        return [*inner, (node.args[0], True)] if isinstance(node, ChiSquareTail) else inner
    if (node.is_Pow and node.exp.is_Rational) or isinstance(node, sympy.log):
        return [*inner, (node.args[0], True)]
    raise Intractable


def _quotients(e: sympy.Expr, x: sympy.Symbol) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    """Ways to write e as f * divisor. With a logarithm or the like standing alone, f' is algebraic."""
    for function in parts(e, sympy.log, sympy.atan, sympy.erf, Tail)[::-1]:
        line = coefficients(e, function) if x in variables(function) else ()
        if len(line) == 2 and x in variables(line[1]):
            yield line[0] / line[1] + function, line[1]
            break
    yield e, S.One


def by_derivative(normaliser: _Normalisers, goal: Goal, budget: Budget) -> Steps:
    """Prove a goal by the sign of its derivative in one variable, and its value at an end."""
    e = goal.expression
    for x in sorted(variables(e), key=lambda x: not coefficients(e, x), reverse=True)[:5]:
        for f, divisor in _quotients(e, x):
            with suppress(Intractable):
                yield from _along(normaliser, goal, x, f, divisor, budget)


def _along(
    normaliser: _Normalisers, goal: Goal, x: sympy.Symbol, f: sympy.Expr, divisor: sympy.Expr, budget: Budget
) -> Steps:
    span, facts = goal.region.ranges[x], goal.region.facts
    others = (fact for fact in facts if x not in variables(fact.expression))
    inside = Region.of(goal.region.ranges | {x: Extent(span.low, span.high)}, others)
    sign = leaning(divisor, inside)
    if not sign or span.low == span.high:
        return
    f = sign * f
    needs = dict.fromkeys([*_smoothness(goal.expression, x), (sign * divisor, True)])
    common = [Goal((1 if positive else leaning(u, inside)) * u, True, inside) for u, positive in needs]
    is_open = {side: span.end(side)[1] for side in (-1, 1)}
    if not goal.region.direction(divisor):  # Then f says nothing at the ends themselves.
        ends = [span.end(side)[0] for side in (-1, 1) if not is_open[side]]
        common += [case for end in ends for case in goal.where(x - end, ZERO, budget)]
        is_open = dict.fromkeys(is_open, True)
    slope = f.diff(x)
    # A monotone function is least at one end, and a concave one at either.
    rising = leaning(slope, inside)
    shape, sides = (rising * slope, [-rising]) if rising else (-slope.diff(x), [-1, 1])
    if rising or leaning(-shape, inside) < 0:
        ends = [_at_end(normaliser, f, x, side, inside, budget) for side in sides]
        yield [*common, *(Goal(end, goal.strict, inside) for end in ends), Goal(shape, False, inside)]
        if goal.strict and all(is_open[side] for side in sides):
            yield [*common, *(Goal(end, False, inside) for end in ends), Goal(shape, True, inside)]
    for test in () if rising else _turning_points(normaliser(inside), slope, x, inside):
        cases = goal.cases(test, budget)
        if all(len(case.region.facts) <= len(facts) for case in cases):
            yield cases


def _at_end(
    normaliser: _Normalisers, f: sympy.Expr, x: sympy.Symbol, side: int, inside: Region, budget: Budget
) -> sympy.Expr:
    """The limit of f at an end of x's range, or a number of its sign if that is infinite."""
    span = inside.ranges[x]
    end, other = span.end(side)[0], span.end(-side)[0]
    if end.is_finite:
        near, width = end - side * x, span.high - span.low
    else:
        near, width = side / x, 1 / (side * other) if side * other > 0 else S.Infinity
    normal = normaliser(inside.with_range(x, Extent(S.Zero, width)))
    limit = Limit(x, normal, budget)(substitute(f, {x: near}))
    return sympy.sign(limit) if limit in (S.Infinity, S.NegativeInfinity) else limit


def _turning_points(
    normal: Normaliser, slope: sympy.Expr, x: sympy.Symbol, inside: Region
) -> list[sympy.Expr]:
    """Simple expressions that seem to vanish where the slope changes sign."""
    points, found = samples(inside), []
    others = [y for y in variables(slope) if y != x]
    for guess in [S.Zero, S.One, S.NegativeOne, S.Half, *others[:4], *(-y for y in others[:2])]:
        if not leaning(x - guess, inside):
            value, error = estimate(slope, points | {x: estimate(guess, points).value + 0 * points[x]})
            if np.mean(abs(value) / 100 > error) < 0.02:
                found.append(x - guess)
    for factor, _ in factorise(normal(slope)).powers:
        linear = any(len(coefficients(factor, y)) == 2 for y in variables(factor))
        if linear and size(factor) < 40 and not leaning(factor, inside) and -factor not in found:
            found.append(factor)
    return list(dict.fromkeys(found))[:2]
