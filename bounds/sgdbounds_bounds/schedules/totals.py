"""The leaves that a schedule puts into a bound: the sum and the peak of a formula in k and N.

Each gives its value at one N, its range and slope over many, and its order of growth.
"""

from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import pairwise

import sympy
from flint import arb, ctx

from sgdbounds_bounds.arithmetic.growth import Growth, Scale
from sgdbounds_bounds.arithmetic.interval import (
    EVERYTHING,
    INTERVALS,
    ONE,
    ZERO,
    Interval,
    around,
    hull,
    span,
)
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.arithmetic.slopes import SLOPES, Sloped
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_bounds.formulas.exact import InexactError
from sgdbounds_bounds.formulas.expressions import Node
from sgdbounds_bounds.schedules import monotone
from sgdbounds_bounds.schedules.kinks import period, piece_of, replaced
from sgdbounds_bounds.schedules.schedule import converges
from sgdbounds_bounds.schedules.summation import certified_sum

_FRACTION = sympy.Dummy("fraction", positive=True)
_PLACE = _FRACTION * N
_SLICES = 16
_DRIFT_SLICES = 10


class ScheduleLeaf(Node):
    """A number that depends on the whole schedule. Its first arguments are a formula in k, and the last k.

    Only `ball` is required. The other methods start by knowing no more than that it is not negative.
    """

    @property
    def shape(self) -> sympy.Expr:
        return self.args[0]

    def ball(self, steps: int) -> arb:
        raise NotImplementedError

    def exact(self, steps: int) -> sympy.Expr:
        raise InexactError

    def over(self, low: int, high: int | None) -> Sloped:
        """Its range and slope for low <= N <= high, with straight lines between the whole numbers."""
        return Sloped(span(0, None), EVERYTHING)

    def growth(self, scale: Scale) -> Growth:
        return Growth(self.over(scale.low, None).value)


class EndlessTotal(ScheduleLeaf):
    """The sum over all k."""

    def ball(self, steps: int) -> arb:
        return certified_sum(self.shape, 1, None)

    def over(self, low: int, high: int | None) -> Sloped:
        return Sloped(around(self.ball(low)))


class Total(ScheduleLeaf):
    """The sum over k = 1..N."""

    def ball(self, steps: int) -> arb:
        return certified_sum(self.shape, 1, steps, steps)

    def exact(self, steps: int) -> sympy.Expr:
        return monotone.exact_sum(self.shape, 1, steps, steps)

    def _from(self, first: int, last: int | None) -> sympy.Expr:
        """The term, simplified for an endless range, over which no rounding may be left in a 0."""
        return piece_of(self.shape, {}, first, None)[0] if last is None else self.shape

    def over(self, low: int, high: int | None) -> Sloped:
        first = around(self.ball(low))
        terms = compute(self._from(low + 1, high), {k: span(low + 1, high)}, INTERVALS)
        if high is None:
            settles = terms.low >= 0 and converges(self.shape)
            last = certified_sum(self.shape, 1, None) if settles else arb.nan()
        else:
            rises = terms.low >= 0 or monotone.doubtful_index(self.shape, high) is None
            last = self.ball(high) if rises else arb.nan()
        crude = first + terms * span(0, high and high - low)
        return Sloped(crude if last.is_nan() else hull(first, around(last)), terms)

    def growth(self, scale: Scale) -> Growth:
        if (cycle := period(self.shape)) and monotone.doubtful_index(self.shape, cycle) is None:
            return scale.multiply(scale.count(1 / arb(cycle)), Growth(around(self.ball(cycle))))
        term = compute(self._from(scale.low, scale.high), {k: scale.variable}, scale.arithmetic)
        return scale.running_sum(around(self.ball(scale.low)), term)


class Peak(ScheduleLeaf):
    """The largest absolute value over k = 1..N."""

    def ball(self, steps: int) -> arb:
        return _peak(self.shape, steps, ctx.prec)

    def exact(self, steps: int) -> sympy.Expr:
        return monotone.exact_peak(self.shape, steps)

    def over(self, low: int, high: int | None) -> Sloped:
        first = around(self.ball(low))
        sizes, slopes = map(abs, compute(self.shape, {k: Sloped(span(low, high), ONE)}, SLOPES))
        later = sizes if high is None else around(self.ball(high))
        slope = ZERO if sizes.high <= first.low else hull(ZERO, slopes)
        return Sloped(hull(first, first.apply("Max", later)), slope)


@lru_cache(maxsize=1024)
def _peak(shape: sympy.Expr, steps: int, bits: int) -> arb:
    return monotone.peak(shape, 1, steps, steps)


class RiseCount(ScheduleLeaf):
    """The number of stretches of k = 1..N on which the formula is not proved never to rise."""

    def ball(self, steps: int) -> arb:
        return arb(sum(not each.never_rises for each in monotone.stretches(self.shape, 1, steps, steps)))

    def exact(self, steps: int) -> sympy.Expr:
        return sympy.Integer(int(self.ball(steps).unique_fmpz()))


# A formula that holds N, such as a cosine decay, is stretched with the run. It is bounded slice by slice.


class StretchedTotal(Total):
    """The sum of a formula that holds N."""

    def over(self, low: int, high: int | None) -> Sloped:
        value, moves, added = _drifts(self, low, high, ctx.prec)
        slope = sum((count * move for count, move in moves), added.value)
        if high is None or not slope.finite:
            return Sloped(value, EVERYTHING)
        near = around(self.ball(high)) + slope * span(low - high, 0)
        both = Interval(max(near.low, value.low), min(near.high, value.high))
        return Sloped(both if value.defined else near, slope)

    def growth(self, scale: Scale) -> Growth:
        return reduce(scale.add, (scale.multiply(*each) for each in _slices(self.shape, scale)))


class StretchedPeak(Peak):
    """The largest absolute value of a formula that holds N."""

    def over(self, low: int, high: int | None) -> Sloped:
        value, moves, added = _drifts(self, low, high, ctx.prec)
        slope = hull(added.slope, *(move for _, move in moves))
        return Sloped(value, hull(slope, -slope))

    def growth(self, scale: Scale) -> Growth:
        # A slice that may hold no step may also add nothing.
        sizes = (
            Growth(abs(size if count.coefficient.low > 0 else hull(size, ZERO)), order)
            for count, (size, order, _) in _slices(self.shape, scale)
        )
        return reduce(scale.arithmetic.operations["Max"], sizes)


def total_of(shape: sympy.Expr) -> Total:
    return (StretchedTotal if shape.has(N) else Total)(shape, N)


def peak_of(shape: sympy.Expr) -> Peak:
    return (StretchedPeak if shape.has(N) else Peak)(shape, N)


def _slices(shape: sympy.Expr, scale: Scale) -> Iterator[tuple[Growth, Growth]]:
    """Each slice's number of steps, and the formula on it. They are finer at the start, where k^-p is steep."""
    bits = (scale.high or 0).bit_length().bit_length()
    edges = [arb(0), *(arb(2) ** -(4 + 2**j) for j in reversed(range(bits)))]
    first_step = (span(scale.low, scale.high) ** -1).low
    for start, end in pairwise([*edges, *(arb(j + 1) / _SLICES for j in range(_SLICES))]):
        if end >= first_step:
            leaves = {_FRACTION: Growth(span(max(start, first_step), end)), N: scale.variable}
            yield scale.count(end - start), compute(replaced(shape, k, _PLACE), leaves, scale.arithmetic)


@lru_cache(maxsize=256)
def _drifts(
    leaf: ScheduleLeaf, low: int, high: int | None, bits: int
) -> tuple[Interval, list[tuple[Interval, Interval]], Sloped]:
    """The leaf's range; and as N grows by one, each slice's steps and how far each moves, and the added term."""
    value = (scale := Scale(low, high)).values(leaf.growth(scale)) if low > 1 else EVERYTHING
    if high is None or high > 2 * low:
        return value, [], Sloped(EVERYTHING, EVERYTHING)
    shape, horizon = leaf.shape, Sloped(span(low, high), ONE)
    cuts = sorted({low >> 10, low >> 6, *(low * j // _DRIFT_SLICES for j in range(_DRIFT_SLICES + 1))})
    blocks = [(span(b - a, b - a), span(a + 1, b)) for a, b in pairwise(cuts)]
    blocks.append((span(0, high - low), span(low, high)))
    moves = [(count, compute(shape, {k: Sloped(ks), N: horizon}, SLOPES).slope) for count, ks in blocks]
    return value, moves, compute(replaced(shape, k, _PLACE), {_FRACTION: Sloped(ONE), N: horizon}, SLOPES)
