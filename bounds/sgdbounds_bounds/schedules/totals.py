"""The leaves that a schedule puts into a bound: the sum and the peak of a formula in k and N.

Each gives its value at one N, its range and slope over many, and its order of growth.
"""

from functools import lru_cache, reduce
from itertools import pairwise

import sympy
from flint import arb, ctx

from sgdbounds_bounds.arithmetic.growth import Growth, Scale
from sgdbounds_bounds.arithmetic.interval import EVERYTHING, INTERVALS, Interval, around, hull
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.arithmetic.slopes import MINUS_ONE, ONE, SLOPES, ZERO, Sloped, span
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_bounds.formulas.exact import InexactError
from sgdbounds_bounds.formulas.expressions import Node
from sgdbounds_bounds.schedules import monotone
from sgdbounds_bounds.schedules.kinks import from_step, period, rebuilt
from sgdbounds_bounds.schedules.schedule import converges
from sgdbounds_bounds.schedules.summation import certified_sum, depends_on_horizon

_ON = INTERVALS.operations
_add, _mul = _ON["add"], _ON["mul"]
_FRACTION = sympy.Dummy("fraction", positive=True)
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

    def _terms(self, low: int, high: int | None) -> Sloped:
        return compute(self.shape, {k: Sloped(span(low, high), ONE)}, SLOPES)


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
        return from_step(self.shape, first) if last is None else self.shape

    def over(self, low: int, high: int | None) -> Sloped:
        if depends_on_horizon(self.shape):
            return _rescaled_total(self, low, high, ctx.prec)
        first = around(self.ball(low))
        terms = compute(self._from(low + 1, high), {k: span(low + 1, high)}, INTERVALS)
        if high is not None and (terms.low >= 0 or monotone.doubtful_index(self.shape, high) is None):
            return Sloped(hull(first, around(self.ball(high))), terms)
        if high is None and terms.low >= 0 and converges(self.shape):
            whole = around(certified_sum(self.shape, 1, None))
            if whole.defined:
                return Sloped(hull(first, whole), terms)
        return Sloped(_add(first, _mul(terms, span(0, high and high - low))), terms)

    def growth(self, scale: Scale) -> Growth:
        if not depends_on_horizon(self.shape):
            cycle = period(self.shape)
            if cycle and monotone.doubtful_index(self.shape, cycle) is None:
                cycles = scale.multiply(scale.variable, Growth(around(1 / arb(cycle))))
                return scale.multiply(
                    scale.add(cycles, Growth(span(-1, 1))), Growth(around(self.ball(cycle)))
                )
            term = compute(self._from(scale.low, scale.high), {k: scale.variable}, scale.arithmetic)
            return scale.running_sum(around(self.ball(scale.low)), term)
        count = scale.add(
            scale.multiply(scale.variable, Growth(around(1 / arb(_SLICES)))), Growth(span(-1, 1))
        )
        return reduce(scale.add, (scale.multiply(count, term) for term in _slice_growths(self.shape, scale)))


class Peak(ScheduleLeaf):
    """The largest absolute value over k = 1..N."""

    def ball(self, steps: int) -> arb:
        return _peak(self.shape, steps, ctx.prec)

    def exact(self, steps: int) -> sympy.Expr:
        return monotone.exact_peak(self.shape, steps)

    def over(self, low: int, high: int | None) -> Sloped:
        if depends_on_horizon(self.shape):
            return _rescaled_peak(self.shape, low, high, ctx.prec)
        first, terms = around(self.ball(low)), self._terms(low, high)
        later = _ON["Abs"](terms.value) if high is None else around(self.ball(high))
        settled = _ON["Abs"](terms.value).high <= first.low
        return Sloped(
            hull(first, _ON["Max"](first, later)), ZERO if settled else hull(ZERO, _ON["Abs"](terms.slope))
        )

    def growth(self, scale: Scale) -> Growth:
        if not depends_on_horizon(self.shape):
            return super().growth(scale)
        operations = scale.arithmetic.operations
        sizes = [operations["Abs"](term) for term in _slice_growths(self.shape, scale)]
        return reduce(operations["Max"] if scale.low >= _SLICES else scale.hull, sizes)


@lru_cache(maxsize=1024)
def _peak(shape: sympy.Expr, steps: int, bits: int) -> arb:
    return monotone.peak(shape, 1, steps, steps)


class RiseCount(ScheduleLeaf):
    """The number of stretches of k = 1..N on which the formula is not proved never to rise."""

    def ball(self, steps: int) -> arb:
        return arb(sum(not each.never_rises for each in monotone.stretches(self.shape, 1, steps, steps)))

    def exact(self, steps: int) -> sympy.Expr:
        return sympy.Integer(int(self.ball(steps).unique_fmpz()))


# A formula that holds N, such as a cosine decay, is rescaled with the run. It is bounded slice by slice.


@lru_cache(maxsize=256)
def _by_fraction(shape: sympy.Expr) -> sympy.Expr:
    return rebuilt(shape, {k: _FRACTION * N})


def _slice_growths(shape: sympy.Expr, scale: Scale) -> list[Growth]:
    slices = (Growth(span(arb(j) / _SLICES, arb(j + 1) / _SLICES)) for j in range(_SLICES))
    return [compute(_by_fraction(shape), {_FRACTION: x, N: scale.variable}, scale.arithmetic) for x in slices]


def _edges(high: int | None) -> list[arb]:
    """Fractions of the run that cut it into slices, finer towards the start, where a power of k is steep."""
    shifts = [] if high is None else [4 + (1 << j) for j in range(high.bit_length().bit_length())]
    return [
        arb(0),
        *(arb(2) ** -shift for shift in reversed(shifts)),
        *(arb(j + 1) / _SLICES for j in range(_SLICES)),
    ]


def _slices(shape: sympy.Expr, low: int, high: int | None) -> list[tuple[Interval, Interval]]:
    """For each slice: how many steps it holds, and the range of the formula on it."""
    horizon, found = span(low, high), []
    first_step = _ON["ipow"](horizon, -1).low
    for start, end in pairwise(_edges(high)):
        if end >= first_step:
            count = _ON["Max"](_add(_mul(horizon, around(end - start)), span(-1, 1)), ZERO)
            fractions = span(max(start, first_step), end)
            found.append((count, compute(_by_fraction(shape), {_FRACTION: fractions, N: horizon}, INTERVALS)))
    return found


def _drifts(shape: sympy.Expr, low: int, high: int) -> tuple[list[tuple[Interval, Interval]], Sloped]:
    """As N grows by one: each slice's steps and how far each of them moves, and the term that is added."""
    horizon = Sloped(span(low, high), ONE)
    cuts = sorted({low >> 10, low >> 6, *(low * j // _DRIFT_SLICES for j in range(_DRIFT_SLICES + 1))})
    blocks = [(span(b - a, b - a), span(a + 1, b)) for a, b in pairwise(cuts)]
    blocks.append((span(0, high - low), span(low, high)))
    moves = [(count, compute(shape, {k: Sloped(ks), N: horizon}, SLOPES).slope) for count, ks in blocks]
    return moves, compute(_by_fraction(shape), {_FRACTION: Sloped(ONE), N: horizon}, SLOPES)


@lru_cache(maxsize=256)
def _rescaled_total(total: Total, low: int, high: int | None, bits: int) -> Sloped:
    value = reduce(_add, (_mul(*each) for each in _slices(total.shape, low, high)))
    if high is not None and high <= 2 * low:
        moves, added = _drifts(total.shape, low, high)
        slope = reduce(_add, (_mul(count, move) for count, move in moves), added.value)
        if slope.low.is_finite() and slope.high.is_finite():
            near = _add(around(total.ball(high)), _mul(slope, span(low - high, 0)))
            both = Interval(max(near.low, value.low), min(near.high, value.high))
            return Sloped(both if value.defined else near, slope)
    return Sloped(value, EVERYTHING)


@lru_cache(maxsize=256)
def _rescaled_peak(shape: sympy.Expr, low: int, high: int | None, bits: int) -> Sloped:
    # A slice that may hold no step may also add nothing.
    sizes = (
        _ON["Abs"](values if count.low > 0 else hull(values, ZERO))
        for count, values in _slices(shape, low, high)
    )
    value = reduce(_ON["Max"], sizes)
    if high is None or high > 2 * low:
        return Sloped(value, EVERYTHING)
    moves, added = _drifts(shape, low, high)
    slope = hull(added.slope, *(move for _, move in moves))
    return Sloped(value, hull(slope, _mul(MINUS_ONE, slope)))
