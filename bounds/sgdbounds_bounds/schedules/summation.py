"""Certified sums of any term in k, over ranges of any length.

A range is cut into pieces, the most uncertain first. Each piece gets the best of: a closed form, adding term
by term, a Taylor polynomial with its remainder, and the bounds of the term's order of growth.
"""

import heapq
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import sympy
from flint import arb, ctx

from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.arithmetic.growth import Growth, Scale
from sgdbounds_bounds.arithmetic.interval import INTERVALS, POINTS, around, span
from sgdbounds_bounds.arithmetic.inverter import CEILING, round_cut
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_bounds.formulas.exact import EXACT, InexactError, is_defined
from sgdbounds_bounds.formulas.expressions import has
from sgdbounds_bounds.schedules.closed_forms import closed_form
from sgdbounds_bounds.schedules.kinks import (
    JUMPS,
    Staircase,
    kinks_of,
    period,
    piece_of,
    staircase,
    switch,
)
from sgdbounds_bounds.schedules.taylor import taylor_sum

ROUGH = 80
"""The least precision to sum at. It gives 32 bits, in a third of the time that 64 take."""

_GUARD_BITS = 48
_ADDED_DIRECTLY = 32
_MAX_CUTS = 1024
_CHECKS = (32, 64, 128, 256, 512)  # after so many cuts, the error must have fallen since the last check
_LEAST_GAIN = 1.3


class _Piece(NamedTuple):
    """The sum over a part of the range."""

    total: arb
    final: bool  # whether cutting it would gain nothing


def point_value(term: sympy.Expr, values: Mapping[Any, arb]) -> arb:
    """As `enclose`, but exact where a ball is not enough: at the jump of a floor, or at the root of 0."""
    ball = enclose(term, values)
    if ball.is_finite() and not (has(term, *JUMPS) and ball.rel_accuracy_bits() < 48):
        return ball
    if all(value.is_integer() for value in values.values()):
        with suppress(InexactError):
            number = compute(term, {leaf: sympy.S(int(x.unique_fmpz())) for leaf, x in values.items()}, EXACT)
            return enclose(number) if is_defined(number) else ball
    if ball.is_finite():
        return ball
    return compute(term, {symbol: around(value) for symbol, value in values.items()}, POINTS).ball


class Summand:
    """A term in k, with balls for its other symbols. It remembers its pieces, so it serves one precision.

    Where no closed form applies, sums are good to about `bits` bits.
    """

    def __init__(self, term: sympy.Expr, values: Mapping[Any, arb], bits: int = 64) -> None:
        self.term, self.values, self.bits = term, values, bits
        self._piece = lru_cache(maxsize=20 * _MAX_CUTS)(self._best_piece)
        self._stairs = staircase(term)
        self._treads = Summand(self._stairs.tread, values, bits) if self._stairs else self

    def at(self, index: int) -> arb:
        return point_value(self.term, {**self.values, k: arb(index)})

    def total(self, first: int, last: int | None) -> arb:
        """The sum over k = first..last, where None is infinity. It is not finite where that is unproved."""
        if last is not None and last < first:
            return arb(0)
        if (cycle := period(self.term)) and last is not None and last - first >= cycle:
            repeats, rest = divmod(last - first + 1, cycle)
            start = (first - 1) % cycle + 1
            return repeats * self._adaptively(1, cycle) + self.total(start, start + rest - 1)
        return self._adaptively(first, last)

    def _adaptively(self, first: int, last: int | None) -> arb:
        total, size, checked = arb(0), arb(0), arb.pos_inf()
        uncertain: list[tuple[arb, int, int | None, arb]] = []
        ranges = [(first, last)]
        for cuts in range(_MAX_CUTS + 1):
            for low, high in ranges:
                part, final = self._piece(low, high)
                size = max(size, part.abs_lower()) if part.is_finite() else size
                if final:
                    total += part
                else:
                    error = -part.rad() if part.is_finite() else arb.neg_inf()
                    heapq.heappush(uncertain, (error, low, high, part))
            if not uncertain or not total.is_finite() or cuts == _MAX_CUTS:
                break
            error, low, high, _ = uncertain[0]
            if -error <= total.rad().max(size * arb(2) ** (_GUARD_BITS - ctx.prec)):
                break
            if cuts in _CHECKS and (last is None or last - first > _ADDED_DIRECTLY * _MAX_CUTS // 2):
                # Cutting gains nothing on a term such as sin(k), short of adding it all up.
                before, checked = checked, -sum(each[0] for each in uncertain)
                if before < _LEAST_GAIN * checked:
                    break
            heapq.heappop(uncertain)
            cut = switch(self.term, self.values, low, high) or round_cut(low, high)
            if cuts == 0 and high is not None and closed_form(self.term):
                cut = high - 1  # a closed form fails where a decay ends at 0
            ranges = [(low, cut), (cut + 1, high)]
        return sum((part for *_, part in uncertain), total)

    def _best_piece(self, first: int, last: int | None) -> _Piece:
        length = None if last is None else last - first + 1
        if length == 1:
            return _Piece(self.at(first), True)
        if self._stairs:
            return _Piece(self._climb(self._stairs, first, last), True)
        piece, values = piece_of(self.term, self.values, first, last)
        sums = [each.total(values, first, last) for each in closed_form(piece)]
        if sums and (total := sum(sums, arb(0))).is_finite():
            return _Piece(total, True)
        if length is not None and length <= _ADDED_DIRECTLY:
            return _Piece(sum((self.at(first + j) for j in range(length)), arb(0)), True)
        with precision(128):
            if last is not None and not kinks_of(piece):
                total = taylor_sum(piece, values, first, last, min(self.bits, 32))
                if total.is_finite() and total.rel_accuracy_bits() >= 8:
                    return _Piece(total, total.rel_accuracy_bits() >= self.bits)
            total = self._roughly(first, last)
        remote = last is None and first > CEILING
        return _Piece(total, remote or (total.is_finite() and total.rel_accuracy_bits() >= self.bits))

    def _climb(self, stairs: Staircase, first: int, last: int | None) -> arb:
        """The sum of a staircase: its partial treads at both ends, and the whole ones between."""
        (_, width, shift), treads = stairs, self._treads
        bottom, skipped = divmod(first + shift, width)
        if last is None:
            return width * treads.total(bottom + 1, None) + (width - skipped) * treads.at(bottom)
        top, reached = divmod(last + shift, width)
        if top == bottom:
            return (last - first + 1) * treads.at(top)
        ends = (width - skipped) * treads.at(bottom) + (reached + 1) * treads.at(top)
        return ends + width * treads.total(bottom + 1, top - 1)

    def _roughly(self, first: int, last: int | None) -> arb:
        ranges = {symbol: around(value) for symbol, value in self.values.items()}
        plain, stretched = _apart(self.term)
        if last is not None and stretched != 1 and plain.is_positive and plain.free_symbols == {k}:
            # Early in a long run a decay has hardly begun, and the sum of the other factors serves every N.
            decay = compute(stretched, ranges | {k: span(first, last)}, INTERVALS).ball
            if decay.rel_accuracy_bits() > 2:
                return decay * certified_sum(plain, first, last)
        if last is not None and (first == 1 or last <= 2 * first):
            terms = compute(self.term, ranges | {k: span(first, last)}, INTERVALS)
            return terms.ball * (last - first + 1)
        if first == 1:
            return arb.nan()
        scale = Scale(first, last)
        leaves = {symbol: Growth(value) for symbol, value in ranges.items()} | {k: scale.variable}
        return scale.block_sum(compute(self.term, leaves, scale.arithmetic)).ball


@lru_cache(maxsize=256)
def _apart(term: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    return term.as_independent(N, as_Add=False)


@lru_cache(maxsize=256)
def _summand(term: sympy.Expr, steps: int | None, bits: int) -> Summand:
    return Summand(term, {} if steps is None else {N: arb(steps)}, min(bits - _GUARD_BITS, 64))


@lru_cache(maxsize=4096)
def _total(term: sympy.Expr, first: int, last: int | None, steps: int | None, bits: int) -> arb:
    if bits > 128 and not closed_form(term):
        with precision(128):
            total = _total(term, first, last, steps, 128)
        if total.rel_accuracy_bits() < 72:  # it is not rounding that limits this sum
            return total
    return _summand(term, steps, bits).total(first, last)


def certified_sum(term: sympy.Expr, first: int, last: int | None, steps: int | None = None) -> arb:
    """A ball around the sum over k = first..last of a term in k and N, in a run of `steps` steps."""
    return _total(term, first, last, steps if has(term, N) else None, ctx.prec)
