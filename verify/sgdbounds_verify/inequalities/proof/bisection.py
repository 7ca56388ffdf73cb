"""Interval branch and bound, and the step that prepares a region for it."""

from functools import partial
from math import log2

import sympy
from flint import arb
from sympy import S

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.interval import EVERYTHING, ONE, ZERO, Interval, between
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.arithmetic.slopes import SLOPES, Sloped
from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, POSITIVE, variables
from sgdbounds_verify.inequalities.algebra.region import Extent
from sgdbounds_verify.inequalities.algebra.values import enclose, signs_of
from sgdbounds_verify.inequalities.budget import Budget
from sgdbounds_verify.inequalities.proof.algebraic_rules import Steps
from sgdbounds_verify.inequalities.proof.goals import Goal

_MAX_HALVINGS = 22
_Box = dict[sympy.Symbol, Interval]


def branch_and_bound(goal: Goal, budget: Budget, most_boxes: int) -> bool:
    """Prove a goal box by box: depth first and worst first, so that it gives up soon where the two sides touch."""
    names = list(goal.region.ranges)
    stack = [(goal.region.enclosures, 0)]
    for _ in range(most_boxes):
        if not stack:
            break
        budget.tick()
        box, depth = stack.pop()
        with precision():
            if _settles(goal, box):
                continue
            if depth >= _MAX_HALVINGS + 6 * len(names):
                return False
            x = max(names, key=lambda x: _spread(box[x], goal.region.enclosures[x]))
            halves = [box | {x: half} for half in _halves(box[x], goal.region.ranges[x].integer)]
            halves.sort(key=lambda half: -float(enclose(goal.expression, half).low))
        stack += [(half, depth + 1) for half in halves]
    return not stack


def _settles(goal: Goal, box: _Box) -> bool:
    """Whether the goal holds in the box, or no point of the box meets the conditions."""
    wanted, value = POSITIVE if goal.strict else NONNEGATIVE, enclose(goal.expression, box)
    if signs_of(value) <= wanted or any(not signs_of(enclose(e, box)) & s for e, s in goal.region.facts):
        return True
    finite = value.finite and all(side.finite for side in box.values())
    return finite and signs_of(_mean_value(goal.expression, box)) <= wanted


def _mean_value(e: sympy.Expr, box: _Box) -> Interval:
    """Expanded about the lower end in each variable in which it is monotone, and otherwise the middle."""

    def leaf(x: sympy.Symbol, node: sympy.Expr) -> Sloped:
        return Sloped(enclose(node, box), ONE if node == x else EVERYTHING if x in variables(node) else ZERO)

    centre, change = dict(box), ZERO
    for x in variables(e):
        slope, (low, high) = program(e)(partial(leaf, x), SLOPES)[0].slope, box[x]
        point = low if slope.low >= 0 else high if slope.high <= 0 else ((low + high) / 2).mid()
        centre[x] = Interval(point, point)
        change += slope * between(low - point, high - point)
    return enclose(e, centre) + change


def _spread(side: Interval, whole: Interval) -> float:
    low, high = float(side.low), float(side.high)
    if high - low == float("inf"):
        return 1 / log2(2 + min(abs(low), abs(high), 1e300)) if low != -high else 2
    return (high - low) / min(float(whole.high - whole.low) or 1, 1 + abs(low) + abs(high))


def _halves(side: Interval, integer: bool) -> list[Interval]:
    low, high = side
    if low < 0 < high and not high - low < 16:
        middle = arb(0)
    elif not high < 16 * (abs(low) + 1):
        middle = (4 * low + 1).mid()
    elif not low > -16 * (abs(high) + 1):
        middle = (4 * high - 1).mid()
    else:
        middle = ((low + high) / 2).mid()
    if integer and low < high and abs(middle) < 2**60:
        return [Interval(low, middle.floor()), Interval(middle.floor() + 1, high)]
    return [Interval(low, middle), Interval(middle, high)]


def by_ends(goal: Goal, budget: Budget) -> Steps:
    """Cut off the ends of a range, for derivatives to settle, from the middle, for intervals."""
    for x, span in goal.region.box if len(goal.region.box) <= 2 else ():
        if span.integer or (not span.low.is_finite and not span.high.is_finite):
            continue
        width = min(span.high - span.low, sympy.Integer(2))
        low = span.low + width / 8 if span.low.is_finite else span.high - 8
        high = span.high - width / 8 if span.high.is_finite else span.low + 8
        pieces = [span.cut(1, low, False), Extent(low, high, False, False), span.cut(-1, high, False)]
        if width > S.One / 16:
            yield [Goal(goal.expression, goal.strict, goal.region.with_range(x, piece)) for piece in pieces]
