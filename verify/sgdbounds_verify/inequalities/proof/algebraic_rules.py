"""Steps of a proof that need no calculus. A rule yields lists of goals; each list implies the goal."""

from collections.abc import Iterator
from itertools import chain, pairwise
from math import prod

import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Abs,
    Fold,
    Max,
    SignCondition,
    When,
    floor,
    parts,
    size,
    substitute,
    variables,
)
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients, expanded, factorise
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.algebra.reparametrisation import reparametrised
from sgdbounds_verify.inequalities.algebra.values import Opaque
from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.proof.goals import Goal, leaning, seems_empty

Steps = Iterator[list[Goal]]


def _piecewise(node: sympy.Expr) -> Iterator[sympy.Expr]:
    """Innermost first, but not within a sum or an integral, nor in a branch, which may be undefined."""
    if parts(node, Abs, Max, When, floor, sympy.Pow) and not isinstance(node, Opaque | Fold):
        for argument in node.args[:1] if isinstance(node, When) else node.args:
            yield from _piecewise(argument)
        if isinstance(node, Abs | Max | When | floor | sympy.Pow):
            yield node


def by_pieces(goal: Goal, budget: Budget) -> Steps:
    """Split on the innermost absolute value, maximum or branch, or on the base of a power being zero."""
    e, region = goal.expression, goal.region
    for node in _piecewise(e):
        x, *rest = node.args
        if isinstance(node, Abs):
            branches = [(x, NONNEGATIVE, x), (-x, NONNEGATIVE, -x)]
        elif isinstance(node, Max):
            branches = [(x - rest[0], NONNEGATIVE, Max(x, *rest[1:])), (rest[0] - x, NONNEGATIVE, Max(*rest))]
        elif isinstance(node, When):
            branches = [(x, POSITIVE, rest[0]), (-x, NONNEGATIVE, rest[1])]
        elif isinstance(node, floor):
            part = sympy.Symbol(f"fraction {len(region.box)} {len(parts(e, floor))}")
            wider = region.with_range(part, Extent(S.Zero, S.One, low_open=False))
            if part not in region.ranges:
                yield [Goal(substitute(e, {node: x - part}), goal.strict, wider)]
            return
        elif not node.exp.is_Rational and region.signs(x) == NONNEGATIVE:
            branches = [(x, POSITIVE, sympy.exp(rest[0] * sympy.log(x))), (x, ZERO, When(rest[0], 0, 1))]
        else:
            continue
        pieces = ((goal.about(substitute(e, {node: value})), test, signs) for test, signs, value in branches)
        yield [case for piece, test, signs in pieces for case in piece.where(test, signs, budget)]
        return


def by_reflection(goal: Goal, budget: Budget) -> Steps:
    """An even function needs checking on one side of 0 only."""
    e, region = goal.expression, goal.region
    for x in variables(e) if parts(e, sympy.Function) else ():
        span = region.ranges[x]
        mirrored = span.low == -span.high and span.low_open == span.high_open and span.low < 0
        if mirrored and not region.constrained(x) and substitute(e, {x: -x}) == e:
            yield goal.where(x, NONNEGATIVE, budget)


def by_factors(goal: Goal, budget: Budget) -> Steps:
    coefficient, powers = factorise(goal.expression)
    if len(powers) == 1 and powers[0][1] == 1:
        return
    needed = [(factor, n) for factor, n in powers if n % 2 or (goal.strict and n > 0)]
    signs = [leaning(factor, goal.region) for factor, _ in needed]
    if mixed := [factor for (factor, _), sign in zip(needed, signs, strict=True) if not sign]:
        test = min(mixed, key=size)
        n, others = dict(powers)[test], sympy.Mul(coefficient, *(f**m for f, m in powers if f != test))
        if not goal.strict or n < 0 or goal.region.signs(test) <= NONZERO:
            below = goal.about((-1) ** abs(n) * others).where(-test, POSITIVE, budget)
            yield goal.about(others).where(test, POSITIVE, budget) + below
    elif coefficient * prod(sign ** abs(n) for sign, (_, n) in zip(signs, needed, strict=True)) > 0:
        yield [goal.about(s * f, goal.strict and n > 0) for s, (f, n) in zip(signs, needed, strict=True)]


def by_squares(goal: Goal, budget: Budget) -> Steps:
    """Complete the square in y = x or x^2: a y^2 + b y + c >= 0 if a, c and 4ac - b^2 are."""
    region = goal.region
    for x in variables(goal.expression):
        polynomial = coefficients(goal.expression, x)
        even = len(polynomial) == 5 and not any(polynomial[1::2])
        if len(polynomial) == 3 or even:
            c, b, a = polynomial[:: 1 + even]
            discriminant = goal.about(4 * a * c - b**2)
            if region.signs(a) == POSITIVE:
                yield [discriminant]
            else:
                yield [goal.about(a, False), goal.about(c, False), discriminant]
            if (even or region.signs(x) <= NONNEGATIVE) and not leaning(b, region):
                # Where b >= 0 it is plain.
                yield [goal.about(a, False), goal.about(c), *discriminant.where(-b, POSITIVE, budget)]


def _family(x: sympy.Expr) -> sympy.Expr | None:
    """What all powers of one exponential, or of one root, have in common."""
    if isinstance(x, sympy.exp):
        return x.exp.as_coeff_Mul()[1]
    return x.base if x.is_Pow and not x.exp.is_Integer else None


def _split(expression: sympy.Expr, kind: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """The terms that have a factor of this kind, and the others."""
    terms = sympy.Add.make_args(expression)
    chosen = sympy.Add(*(term for term in terms if _family(kind) in map(_family, sympy.Mul.make_args(term))))
    return chosen, expression - chosen


def _factors(expression: sympy.Expr) -> list[sympy.Expr]:
    return list(dict.fromkeys(chain(*map(sympy.Mul.make_args, sympy.Add.make_args(expression)))))


def by_powers(goal: Goal, budget: Budget) -> Steps:
    """Move a root to one side, and raise both sides to a power."""
    roots = [x for x in _factors(goal.expression) if x.is_Pow and x.exp.is_Rational and 1 < x.exp.q <= 8]
    for root in sorted(roots, key=size, reverse=True)[:4]:
        sides, q = _split(goal.expression, root), root.exp.q
        for larger, smaller in (sides, sides[::-1]):
            if leaning(larger, goal.region) > 0:
                needs = [goal.about(larger, False), goal.about(larger**q - (-smaller) ** q)]
                yield needs
                if not leaning(smaller, goal.region):
                    opposed = (need.where(-smaller, POSITIVE, budget) for need in needs)
                    yield list(chain(goal.about(larger).where(smaller, NONNEGATIVE, budget), *opposed))


def by_logarithms(goal: Goal, budget: Budget) -> Steps:
    """Compare the logarithms of two positive sides."""
    e = goal.expression
    exponentials = sorted((x for x in _factors(e) if isinstance(x, sympy.exp)), key=size, reverse=True)
    if not exponentials:
        return
    positive = sympy.Add(*(term for term in sympy.Add.make_args(e) if leaning(term, goal.region) > 0))
    sides = [side for x in exponentials[:2] for side in _split(e, x)]
    simple = [positive] if not (positive.is_Add and (positive - e).is_Add) else []
    for larger in dict.fromkeys([*sides[:2], *simple, *sides[2:]]):
        smaller = larger - e
        if all(side != 0 and leaning(side, goal.region) > 0 for side in (larger, smaller)):
            difference = sympy.log(larger) - sympy.log(smaller)
            yield [goal.about(larger, True), goal.about(smaller, True), goal.about(difference)]


def by_order(goal: Goal, budget: Budget) -> Steps:
    """Sort variables in which the goal is symmetric."""
    e, region = goal.expression, goal.region
    free = [x for x in variables(e) if not region.constrained(x)]
    for x in free[:-1]:
        same = [y for y in free if y == x or (region.ranges[y] == region.ranges[x] and _symmetric(e, x, y))]
        if len(same) > 1:
            yield goal.given([SignCondition(b - a, NONNEGATIVE) for a, b in pairwise(same)], budget)
            return


def _symmetric(e: sympy.Expr, x: sympy.Symbol, y: sympy.Symbol) -> bool:
    return expanded(e - substitute(e, {x: y, y: x})) == 0


def by_facts(goal: Goal, budget: Budget) -> Steps:
    """Use a side condition: solve it for a variable, or subtract a multiple of it."""
    e, region = goal.expression, goal.region
    if region.facts and (solved := reparametrised(region.ranges, region.facts, budget, roots=True)).values:
        yield [Goal(substitute(e, solved.values), goal.strict, solved.region)]
    for fact in region.facts[:6]:
        h = fact.expression
        without = Region(region.box, tuple(other for other in region.facts if other != fact))
        if fact.signs == NONZERO:
            yield Goal(e, goal.strict, without).cases(h, budget, POSITIVE)
            continue
        if seems_empty(region):
            yield from ([Goal(sign * h, 0 in fact.signs, without)] for sign in {-1, 1} - fact.signs)
        yield [Goal(e, goal.strict, without)]
        for multiple in _multipliers(e, h, region):
            if fact.signs == ZERO or region.signs(multiple) <= NONNEGATIVE:
                gains = fact.signs == POSITIVE and region.signs(multiple) == POSITIVE
                yield [Goal(e - multiple * h, goal.strict and not gains, without)]


def _multipliers(e: sympy.Expr, h: sympy.Expr, region: Region) -> Iterator[sympy.Expr]:
    """Multiples of h that cancel a term of e, or half of one, and that are defined throughout the region."""
    pairs = ((a, b) for a in sympy.Add.make_args(e)[:12] for b in sympy.Add.make_args(h)[:12])
    for multiple in sorted({a / b for a, b in pairs}, key=sympy.default_sort_key):
        powers = parts(multiple, sympy.Pow)
        if all(p.exp.is_Rational and (p.exp > 0 or region.direction(p.base)) for p in powers):
            yield from (multiple, multiple / 2) if multiple.is_Rational else (multiple,)


def by_integers(goal: Goal, budget: Budget) -> Steps:
    """Take the first values of an integer one by one."""
    for x, span in ((x, span) for x, span in goal.region.box if span.integer):
        start = span.low if span.low.is_finite else span.high - 3 if span.high.is_finite else S.NegativeOne
        stop = span.high if span.high - span.low < 40 else start + 3
        tests = [SignCondition(x - k, ZERO) for k in range(start, stop + 1)]
        tests += [SignCondition(start - x, POSITIVE), SignCondition(x - stop, POSITIVE)]
        yield [case for test in tests for case in goal.given([test], budget)]


def by_signs(goal: Goal, budget: Budget) -> Steps:
    """Split on the sign of a variable."""
    for x in [x for x in variables(goal.expression) if not leaning(x, goal.region)][:1]:
        yield goal.cases(x, budget)
