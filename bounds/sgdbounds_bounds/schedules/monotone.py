"""Where a term in k rises and falls, which gives its extremes, its sign and its exact sums."""

from collections import deque
from functools import lru_cache, reduce
from typing import NamedTuple

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.growth import Growth, Scale
from sgdbounds_bounds.arithmetic.interval import INTERVALS, ONE, Interval, span
from sgdbounds_bounds.arithmetic.inverter import Probe, crossing, middle, round_cut
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.arithmetic.slopes import SLOPES, Sloped
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_bounds.formulas.exact import EXACT, InexactError, is_defined, sign
from sgdbounds_bounds.formulas.expressions import has
from sgdbounds_bounds.schedules.closed_forms import separate
from sgdbounds_bounds.schedules.kinks import kinks_of, period, piece_of, switch
from sgdbounds_bounds.schedules.summation import point_value

_MAX_RANGES = 400
_MAX_CYCLES = 32  # a term that repeats more often than this would take more ranges
_MAX_EXACT_TERMS = 600
_MAX_IRRATIONAL_TERMS = 12


class MonotoneStretch(NamedTuple):
    """A range of k on which a term is monotone, unless neither flag is set. Neighbours share an end."""

    first: int
    last: int | None
    never_rises: bool
    never_falls: bool

    @property
    def known(self) -> bool:
        """Whether the term's extremes over the stretch lie at its ends."""
        return self.never_rises or self.never_falls or self.last == self.first + 1


def ball_at(term: sympy.Expr, index: int, steps: int) -> arb:
    return point_value(term, {k: arb(index), N: arb(steps)})


def exact_at(term: sympy.Expr, index: int, steps: int) -> sympy.Expr:
    return compute(term, {k: sympy.Integer(index), N: sympy.Integer(steps)}, EXACT)


@lru_cache(maxsize=256)
def _derivative(term: sympy.Expr) -> sympy.Expr:
    return term.diff(k)


@lru_cache(maxsize=256)
def _divisors(term: sympy.Expr) -> tuple[sympy.Expr, ...]:
    divisors = [power.base for power in term.atoms(sympy.Pow) if not power.exp.is_nonnegative]
    divisors += [logarithm.args[0] for logarithm in term.atoms(sympy.log)]
    return tuple(each for each in divisors if each.has(k) and not each.is_positive)


def _ends_on_pole(term: sympy.Expr, first: int, last: int | None, steps: int) -> bool:
    """Whether it holds 1/0 or log(0) at an end, which an interval takes for a limit, although k gets there."""
    ends = {first, last or first}
    return any(ball_at(base, end, steps).is_zero() for base in _divisors(term) for end in ends)


def _stretch(term: sympy.Expr, first: int, last: int | None, steps: int) -> MonotoneStretch:
    if last == first + 1:
        rise = ball_at(term, last, steps) - ball_at(term, first, steps)
        if rise < 0 or rise > 0 or rise.is_zero():
            return MonotoneStretch(first, last, bool(rise <= 0), bool(rise >= 0))
    horizon = span(steps, steps)
    value, slope = compute(term, {k: Sloped(span(first, last), ONE), N: Sloped(horizon)}, SLOPES)
    if not value.defined or _ends_on_pole(term, first, last, steps):
        return MonotoneStretch(first, last, False, False)
    if not (slope.high <= 0 or slope.low >= 0) and first > 1 and (last is None or last > 4 * first):
        # Over a wide range, intervals cannot weigh a power against a logarithm.
        piece, values = piece_of(term, {N: arb(steps)}, first, last)
        if not kinks_of(piece) and len(values) == 1 and not _derivative(piece).has(sympy.Derivative, sympy.I):
            scale = Scale(first, last)
            leaves = {k: scale.variable, N: Growth(horizon)}
            slope = compute(_derivative(piece), leaves, scale.arithmetic).coefficient
    return MonotoneStretch(first, last, bool(slope.high <= 0), bool(slope.low >= 0))


@lru_cache(maxsize=1024)
def _stretches(term: sympy.Expr, last: int | None) -> tuple[MonotoneStretch, ...]:
    if (cycle := period(term)) and (last is None or last > _MAX_RANGES + _MAX_CYCLES * cycle):
        return (MonotoneStretch(1, last, False, False),)
    found: list[MonotoneStretch] = []
    waiting = deque([(1, last)])
    with precision(128 + (last or 0).bit_length()):
        while waiting:
            low, high = waiting.popleft()
            stretch = _stretch(term, low, high, last or 1)
            spent = 2 * (len(found) + len(waiting)) > _MAX_RANGES or (
                high is None and low.bit_length() > 2**12
            )
            if stretch.known or low == high or spent:
                found.append(stretch)
            else:
                # A cosine is flat at both ends of the run, and a warm-up turns where its min changes sides.
                turn = switch(term, {N: arb(last or 1)}, low, high)
                places = {*((turn, turn + 1) if turn else ()), *((2, last - 1) if last else ())}
                cuts = sorted(each for each in places if high and low < each < high)
                cuts = cuts or [middle(low, high) if high else round_cut(low, high)]
                waiting += zip([low, *cuts], [*cuts, high], strict=True)
    merged: list[MonotoneStretch] = []
    for stretch in sorted(found, key=lambda each: each.first):
        before = merged[-1] if merged else MonotoneStretch(0, 0, False, False)
        flags = (before.never_rises and stretch.never_rises, before.never_falls and stretch.never_falls)
        if any(flags):
            merged[-1] = MonotoneStretch(before.first, stretch.last, *flags)
        else:
            merged.append(stretch)
    return tuple(merged)


def endless_stretches(term: sympy.Expr) -> tuple[MonotoneStretch, ...] | None:
    """The stretches over all k, if the term is free of N and they are all proved."""
    found = () if has(term, N) else _stretches(term, None)
    return found if found and all(stretch.known for stretch in found) else None


def stretches(term: sympy.Expr, first: int, last: int, steps: int) -> list[MonotoneStretch]:
    """Stretches that cover k = first..last, in a run of `steps` steps."""
    # Stretches that are free of N are found up to a round number, so that they serve many N.
    bits = (steps - 1).bit_length()
    if bits > 16 and term.has(sympy.sin, sympy.cos):  # these may turn too often to follow anyway
        bits = 1 << (bits - 1).bit_length()
    end = steps if has(term, N) else 1 << bits
    found = endless_stretches(term) or _stretches(term, end)
    cut = (each._replace(first=max(each.first, first), last=min(each.last or last, last)) for each in found)
    return [each for each in cut if each.first < (each.last or 0)] or [
        MonotoneStretch(first, first, True, True)
    ]


def _values(term: sympy.Expr, stretch: MonotoneStretch, steps: int) -> Interval:
    return compute(term, {k: span(stretch.first, stretch.last), N: span(steps, steps)}, INTERVALS)


def _one_cycle(term: sympy.Expr, steps: int) -> int:
    """How many steps show all the values of a run: fewer, if the term repeats and is free of N."""
    return steps if has(term, N) else min(steps, period(term) or steps)


def peak(term: sympy.Expr, first: int, last: int, steps: int) -> arb:
    """The largest absolute value of the term over k = first..last."""
    if (cycle := _one_cycle(term, steps)) <= last - first:
        first, last, steps = 1, cycle, cycle
    found = stretches(term, first, last, steps)
    top = reduce(arb.max, (abs(ball_at(term, end, steps)) for end in {*(each.first for each in found), last}))
    unknown = (abs(_values(term, each, steps).ball).upper() for each in found if not each.known)
    return top.union(reduce(arb.max, unknown, top))


def exact_peak(term: sympy.Expr, steps: int) -> sympy.Expr:
    steps = _one_cycle(term, steps)
    found = stretches(term, 1, steps, steps)
    if not all(stretch.known for stretch in found):
        raise InexactError
    ends = (exact_at(term, end, steps) for end in {*(each.first for each in found), steps})
    return reduce(EXACT.operations["Max"], map(EXACT.operations["Abs"], ends))


def exact_sum(term: sympy.Expr, first: int, last: int, steps: int) -> sympy.Expr:
    """The sum over k = first..last, if it is short but for stretches on which the term is constant."""
    if last - first > _MAX_EXACT_TERMS and term.has(k) and not kinks_of(term):
        raise InexactError
    parts: list[tuple[int, int]] = []
    waiting = [(first, last)]
    while waiting:
        low, high = waiting.pop()
        if len(parts) > _MAX_EXACT_TERMS:
            raise InexactError
        if low == high or all(_stretch(term, low, high, steps)[2:]):
            parts.append((low, high - low + 1))
        else:
            waiting += [(low, (low + high) // 2), ((low + high) // 2 + 1, high)]
    total = sympy.S.Zero
    for index, count in parts:
        total += count * exact_at(term, index, steps)
        if len(total.args) > _MAX_IRRATIONAL_TERMS:
            raise InexactError
    return total


def _is_size_at(term: sympy.Expr, index: int, steps: int) -> bool:
    ball = ball_at(term, index, steps)
    if ball.is_finite() and (ball >= 0 or ball < 0):
        return bool(ball >= 0)
    try:
        value = exact_at(term, index, steps)
        return is_defined(value) and sign(value) >= 0
    except InexactError:
        return False


def doubtful_index(term: sympy.Expr, steps: int) -> int | None:
    """A k <= steps from which on the term is not proved finite and at least 0, if there is one."""

    def plainly_valid(stretch: MonotoneStretch) -> bool:
        # With the common factor outside, rounding cannot push 0.1 + 0.1·cos(k) below 0.
        factor, shape = (_values(part, stretch, steps) for part in separate(term))
        values = factor * shape
        pole = _ends_on_pole(term, stretch.first, stretch.last, steps)
        return bool(values.low >= 0 and values.high.is_finite()) and not pole

    def wrong(index: int) -> Probe:
        return Probe(not _is_size_at(term, index, steps), arb.nan())

    steps = _one_cycle(term, steps)
    if plainly_valid(MonotoneStretch(1, steps, False, False)):
        return None
    for stretch in stretches(term, 1, steps, steps):
        last = stretch.last or steps
        if plainly_valid(stretch):
            continue
        if wrong(stretch.first).holds:
            return stretch.first
        if wrong(last).holds:
            return crossing(wrong, stretch.first + 1, low=stretch.first, ceiling=last, bits=64) or last
        if not stretch.known:
            return stretch.first
    return None
