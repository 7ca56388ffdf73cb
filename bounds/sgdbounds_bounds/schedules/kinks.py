"""Terms with min, max, abs, sign, floor or ceil, which are smooth only piece by piece, and repeating terms."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import BALLS
from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval, around, span
from sgdbounds_bounds.arithmetic.inverter import middle
from sgdbounds_bounds.arithmetic.program import compute, program
from sgdbounds_bounds.claims.symbols import k
from sgdbounds_bounds.formulas.expressions import unfold
from sgdbounds_bounds.schedules.closed_forms import linear

JUMPS = (sympy.floor, sympy.ceiling, sympy.sign)
_KINKS = (sympy.Min, sympy.Max, sympy.Abs, *JUMPS)


def rebuilt(expression: sympy.Basic, changes: Mapping[Any, Any]) -> Any:
    """Like `xreplace`, but min and max are left as they are, since SymPy is slow to simplify them."""
    if expression in changes:
        return expression if changes[expression] == expression else changes[expression]
    arguments = tuple(rebuilt(argument, changes) for argument in expression.args)
    if all(new is old for new, old in zip(arguments, expression.args, strict=True)):
        return expression
    if isinstance(expression, sympy.Min | sympy.Max):
        return expression.func(*arguments, evaluate=False)
    return expression.func(*arguments)


@lru_cache(maxsize=1024)
def replaced(term: sympy.Expr, part: sympy.Expr, new: sympy.Expr) -> sympy.Expr:
    return rebuilt(term, {part: new})


@lru_cache(maxsize=1024)
def kinks_of(term: sympy.Expr) -> list[sympy.Expr]:
    """The innermost come first."""
    return [node for node in sympy.postorder_traversal(term) if isinstance(node, _KINKS) and node.has(k)]


def _branch(kink: sympy.Expr, ranges: Mapping[Any, Interval]) -> sympy.Expr | arb | None:
    """What a kink equals throughout the ranges: the level of a jump, or one side of a min, max or abs."""
    if isinstance(kink, JUMPS):
        low, high = compute(kink, ranges, INTERVALS)
        return low if low == high else None
    options = (kink.args[0], -kink.args[0]) if isinstance(kink, sympy.Abs) else kink.args
    sizes = {option: compute(option, ranges, INTERVALS) for option in options}
    for option, size in sizes.items():
        others = [other for rival, other in sizes.items() if rival is not option]
        if all(size.high <= o.low if isinstance(kink, sympy.Min) else size.low >= o.high for o in others):
            return option
    return None


def piece_of(
    term: sympy.Expr, values: Mapping[Any, arb], first: int, last: int | None
) -> tuple[sympy.Expr, dict[Any, arb]]:
    """The term less the kinks that lie outside first <= k <= last, and the values of its symbols.

    On an endless range no symbol is added, so that a step that ends becomes exactly 0.
    """
    for kink in kinks_of(term):
        ranges = {symbol: around(value) for symbol, value in values.items()} | {k: span(first, last)}
        if isinstance(branch := _branch(kink, ranges), arb):
            # A symbol in place of the level lets all the pieces share one expression.
            level = sympy.Symbol(f"level {len(values)}", real=True) if last else int(branch.unique_fmpz())
            values, branch = {**values, level: branch} if last else values, sympy.S(level)
        if branch is not None:
            return piece_of(replaced(term, kink, branch), values, first, last)
    return term, dict(values)


def switch(term: sympy.Expr, values: Mapping[Any, arb], first: int, last: int | None) -> int | None:
    """A k in [first, last) after which the term's min or max changes sides, if its ends are on different ones.

    It is only a good place to cut the range, and proves nothing.
    """
    kink = next(iter(kinks_of(term)), None)
    if last is None or not isinstance(kink, sympy.Min | sympy.Max) or len(kink.args) != 2:
        return None

    def lead(index: int) -> arb:
        one, other = program(*kink.args)({**values, k: arb(index)}.__getitem__, BALLS)
        return (one - other).mid()

    start = lead(first)
    if not start * lead(last) < 0:
        return None
    while last - first > 1:
        half = middle(first, last)
        first, last = (half, last) if start * lead(half) > 0 else (first, half)
    return first


class Staircase(NamedTuple):
    """A term that equals `tread`, taken at floor((k + shift) / width) in place of k."""

    tread: sympy.Expr
    width: int
    shift: int


@lru_cache(maxsize=1024)
def staircase(term: sympy.Expr) -> Staircase | None:
    """The term as a staircase with even treads, such as 0.5^floor(k/100), if it is one."""
    kink = next(iter(kinks_of(term)), None)
    if not isinstance(kink, sympy.floor | sympy.ceiling) or not (line := linear(kink.args[0])):
        return None
    width, offset, level = 1 / line[0], line[1] / line[0], sympy.Dummy(real=True)
    tread = rebuilt(term, {kink: level})
    if tread.has(k) or not (width.is_Integer and width > 0 and offset.is_Rational):
        return None
    shift = sympy.floor(offset) if isinstance(kink, sympy.floor) else sympy.ceiling(offset) + width - 1
    # Treads are counted from 1, like k.
    lowest = (1 + shift) // width
    return Staircase(rebuilt(tread, {level: k + lowest - 1}), int(width), int(shift - (lowest - 1) * width))


@lru_cache(maxsize=1024)
def period(term: sympy.Expr) -> int | None:
    """A whole number of steps after which the term repeats, as a cosine with restarts does."""
    lengths, repeating = [], {}
    for node in term.atoms(sympy.sin, sympy.cos, sympy.floor, sympy.ceiling):
        jumps, line = isinstance(node, JUMPS), linear(node.args[0])
        if line and (length := (1 if jumps else 2 * sympy.pi) / unfold(line[0])).is_Rational:
            lengths.append(int(length.p))
            # A floor is its argument plus something that repeats.
            repeating[node] = sympy.Dummy(real=True) + (node.args[0] if jumps else 0)
    return math.lcm(*lengths) if lengths and not rebuilt(term, repeating).has(k) else None
