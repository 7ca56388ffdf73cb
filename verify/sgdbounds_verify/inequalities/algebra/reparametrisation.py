"""Turn conditions into ranges by changing variables: 0 < x <= y becomes x = t*y with t in (0, 1].

The boundary of a condition is then a face of the box, where a proof can start and a search can land. Every
point that meets the conditions is the image of some point of the new region.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import sympy
from sympy import S

from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Abs,
    Max,
    SignCondition,
    is_whole,
    parts,
    size,
    substitute,
    variables,
)
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients, expanded, factorise
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.budget import Budget, Intractable

_MAX_SIZE = 1500
_MAX_NESTED = 8  # Solving for one variable after another doubles the size of the formulas each time.


@dataclass(frozen=True)
class Reparametrisation:
    """A change of variables. `values` gives the old ones in terms of the new, which keep their names."""

    region: Region
    values: dict[sympy.Symbol, sympy.Expr]
    empty: bool = False


class _Change(NamedTuple):
    variable: sympy.Symbol
    value: sympy.Expr
    span: Extent | None  # of the variable afterwards; None if it is gone
    conditions: list[SignCondition]


def reparametrised(
    ranges: Mapping[sympy.Symbol, Extent],
    conditions: Iterable[SignCondition],
    budget: Budget,
    *,
    roots: bool = False,
    goal: sympy.Basic = S.Zero,
) -> Reparametrisation:
    """With `roots`, x^2 <= y is solved for x too, which suits a search better than a proof.

    For a `goal` with exp or log in it, x = t*y is preferred to y = x + t, since it leaves exp(x/y) one variable.
    """
    ranges, pending, scaled = dict(ranges), list(conditions), bool(parts(goal, sympy.exp, sympy.log))
    values: dict[sympy.Symbol, sympy.Expr] = {}
    for rounds_left in reversed(range(min(4 * len(ranges) + 4, 40, 1500 // (len(pending) + 1) + 2))):
        budget.tick()
        pending = _tighten(ranges, _tighten(ranges, pending))
        box = Region.of(ranges)
        if any(span.empty for span in ranges.values()) or any(not box.signs(e) & s for e, s in pending):
            return Reparametrisation(Region(), {}, empty=True)
        used, changes = _next_changes(box, pending, roots, scaled)
        step = {change.variable: change.value for change in changes}
        too_large = max([sum(map(size, values.values())), *map(size, step.values())]) > _MAX_SIZE
        if not changes or not rounds_left or too_large:
            break
        try:
            kept = [other.at(step) for other in pending if other != used]
            values = step | {x: substitute(value, step) for x, value in values.items()}
        except Intractable:
            break
        pending = kept + [condition for change in changes for condition in change.conditions]
        ranges = {x: span for x, span in ranges.items() if x not in step}
        ranges |= {change.variable: change.span for change in changes if change.span}
    return Reparametrisation(Region.of(ranges, pending), values)


def enclosing(ranges: Mapping[sympy.Symbol, Extent], conditions: list[SignCondition]) -> Region:
    """A region in the same variables that holds every point which meets the conditions."""
    ranges = dict(ranges)
    facts = _tighten(ranges, _tighten(ranges, conditions))
    return Region.of(ranges, facts)


def _tighten(ranges: dict[sympy.Symbol, Extent], conditions: list[SignCondition]) -> list[SignCondition]:
    """Move bounds on single variables into the ranges, and return the conditions that still say more."""
    remaining = []
    box = Region.of(ranges)
    for condition in conditions:
        for e, signs in _plain(condition, box):
            names = variables(e)
            line = coefficients(e, names[0]) if len(names) == 1 else ()
            if len(line) == 2 and line[1] != 0 and all(c.is_Rational for c in line):
                x, root = names[0], -line[0] / line[1]
                if signs == NONZERO:
                    sides = [side for side in (-1, 1) if ranges[x].end(side)[0] == root]
                else:
                    sides = [-1, 1] if signs == ZERO else [-1 if line[1] > 0 else 1]
                for side in sides:
                    ranges[x] = ranges[x].cut(side, root, 0 not in signs)
                if sides:
                    continue
            if not box.signs(e) <= signs:
                remaining.append(SignCondition(e, signs))
    return remaining


def _plain(condition: SignCondition, box: Region) -> Iterator[SignCondition]:
    """Equivalent conditions, without factors of known sign and with |u| <= c and its like unwrapped."""
    e, signs = condition
    if not variables(e) or not 1 < size(e) <= _MAX_SIZE or box.signs(e) <= signs:
        yield condition
        return
    with suppress(Intractable):
        coefficient, powers = factorise(e)
        known = {factor: box.direction(factor, strict=n > 0) for factor, n in powers}
        sided = signs not in (ZERO, NONZERO)  # Otherwise a denominator's sign does not matter.
        kept = [(known[factor] or factor) ** (n if n > 0 else -n % 2 * sided) for factor, n in powers]
        e = expanded(sympy.Mul(sympy.sign(coefficient), *kept))
    for term in sympy.Add.make_args(e):
        scale, inner = term.as_coeff_Mul()
        if not (inner.is_Pow or isinstance(inner, Abs | Max)):
            continue
        level = (e - term) / -scale
        bounded = scale < 0 and signs in (POSITIVE, NONNEGATIVE)
        if isinstance(inner, Abs | Max) and bounded and len(parts(level, Abs, Max)) <= 2:
            for piece in (inner.args[0], -inner.args[0]) if isinstance(inner, Abs) else inner.args:
                yield from _plain(SignCondition(level - piece, signs), box)
            return
        if inner.is_Pow and inner.exp == S.Half and box.signs(level) <= NONNEGATIVE and _no_roots(level):
            yield from _plain(SignCondition(scale * (inner.base - level**2), signs), box)
            yield SignCondition(inner.base, NONNEGATIVE)
            return
    yield SignCondition(e, signs)


def _no_roots(expression: sympy.Expr) -> bool:
    return all(power.exp.is_Integer for power in expression.atoms(sympy.Pow))


def _next_changes(
    box: Region, conditions: list[SignCondition], roots: bool, scaled: bool
) -> tuple[SignCondition | None, list[_Change]]:
    """The changes to make next, and the condition that they absorb."""
    if pinned := [_Change(x, span.low, None, []) for x, span in box.box if span.low == span.high]:
        return None, pinned
    for condition in sorted(conditions, key=lambda c: c.signs != ZERO):
        names = variables(condition.expression)
        crowded = len(names) > _MAX_NESTED or size(condition.expression) > _MAX_SIZE
        if condition.signs == NONZERO or (condition.signs != ZERO and crowded):
            continue
        options = (_solved(box, x, condition, roots) for x in names[:_MAX_NESTED])
        if found := [option for option in options if option]:
            return condition, [min(found, key=lambda x: (size(x.value), scaled and x.value.is_Add))]
    return None, []


def _solved(box: Region, x: sympy.Symbol, condition: SignCondition, roots: bool) -> _Change | None:
    polynomial = coefficients(condition.expression, x)
    slope = box.direction(polynomial[-1]) if len(polynomial) > 1 else 0
    if slope and len(polynomial) == 2:
        return _linear(box, x, -polynomial[0] / polynomial[1], -slope, condition)
    if slope and len(polynomial) == 3 and polynomial[1] == 0:
        square = -polynomial[0] / polynomial[2]
        wanted = roots or condition.signs == ZERO or not variables(square)
        return _quadratic(box, x, square, -slope, condition) if wanted else None
    return _inverted(box, x, condition.expression) if roots and condition.signs == ZERO else None


def _inverted(box: Region, x: sympy.Symbol, zero: sympy.Expr) -> _Change | None:
    """Solve an equation that holds x only as exp(x), as log(x), or as one power of x >= 0."""
    span = box.ranges[x]
    for function in parts(zero, sympy.exp, sympy.log, sympy.Pow):
        line = coefficients(zero, function) if function.args[0] == x and not span.integer else ()
        if len(line) != 2 or x in variables(*line) or not box.direction(line[1]):
            continue
        level = -line[0] / line[1]
        if isinstance(function, sympy.log):
            value, needs = sympy.exp(level), []
        elif isinstance(function, sympy.exp):
            value, needs = sympy.log(level), [SignCondition(level, POSITIVE)]
        elif span.low >= 0 and function.exp.is_Rational and function.exp > 0:
            value, needs = level ** (1 / function.exp), [SignCondition(level, NONNEGATIVE)]
        else:
            continue
        return _Change(x, value, None, needs + span.conditions(value))
    return None


def _linear(
    box: Region, x: sympy.Symbol, bound: sympy.Expr, side: int, condition: SignCondition
) -> _Change | None:
    """The condition makes `bound` the lower (-1) or upper (+1) end for x, or its value."""
    span, is_open = box.ranges[x], condition.signs == POSITIVE
    if span.integer and not is_whole(bound, lambda y: y.is_Symbol and box.ranges[y].integer):
        return None
    if condition.signs == ZERO:
        return _Change(x, bound, None, span.conditions(bound))
    (near, near_open), (far, far_open) = span.end(side), span.end(-side)
    needed = POSITIVE if near_open and not is_open else NONNEGATIVE
    if near.is_finite and not box.signs(side * (near - bound)) <= needed:
        return None
    if not far.is_finite:
        return _Change(x, bound - side * x, Extent(integer=span.integer).cut(-1, S.Zero, is_open), [])
    if span.integer:
        return None
    room = SignCondition(side * (bound - far), POSITIVE if is_open or far_open else NONNEGATIVE)
    return _Change(x, far + x * (bound - far), Extent(S.Zero, S.One, far_open, is_open), [room])


def _quadratic(
    box: Region, x: sympy.Symbol, square: sympy.Expr, side: int, condition: SignCondition
) -> _Change | None:
    """The condition bounds x^2 by `square` from below (-1) or above (+1), or makes them equal."""
    span, is_open = box.ranges[x], condition.signs == POSITIVE
    if span.integer or (variables(square) == [] and not box.signs(square) <= NONNEGATIVE):
        return None
    root, real = sympy.sqrt(square), SignCondition(square, POSITIVE if is_open else NONNEGATIVE)
    if condition.signs == ZERO:
        value = (2 * x - 1) * root
        return _Change(x, value, Extent(S.Zero, S.One, False, False, True), [real, *span.conditions(value)])
    if span.low >= 0 and box.signs(square) <= NONNEGATIVE:
        return _linear(box, x, root, side, condition)
    if side > 0 and span.low in (0, -S.Infinity) and span.high == S.Infinity:
        low = (S.Zero, span.low_open) if span.low == 0 else (-S.One, is_open)
        room = SignCondition(square, POSITIVE if low[1] or is_open else NONNEGATIVE)
        return _Change(x, x * root, Extent(low[0], S.One, low[1], is_open), [room])
    return None
