"""The largest value of a bias or a smoothing over all steps of all runs."""

import heapq

import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.decimals import round_up
from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval
from sgdbounds_bounds.arithmetic.program import compute
from sgdbounds_bounds.claims.setting import Constant, Origin
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_verify.constants.base import DIGITS, Bound, Unknown

_LAST_BIT = 2**15
"""Runs have fewer steps than 2 to this power, about 1e9864, which is past every count that can be asked."""

_SPLITS = 300
_STRETCH = sympy.Symbol("N_over_k", positive=True)


def peak(size: sympy.Expr, what: str) -> Bound:
    if not size.free_symbols:
        return Constant(size, Origin.PROVED)
    size = size.xreplace({N: k * _STRETCH})

    def top(first: int, last: int) -> arb:
        ranges = {k: Interval(arb(first), arb(last)), _STRETCH: Interval(arb(1), arb.pos_inf())}
        image = compute(size, ranges, INTERVALS)
        return image.high if image.defined else arb.pos_inf()

    with precision():
        opening = size.xreplace({k: 1})
        if opening.is_Rational and top(2, 2**_LAST_BIT) < enclose(opening):
            return Constant(opening, Origin.PROVED)
        seen = top(1, 1)
        pieces: list[tuple[float, int, int]] = [(-float("inf"), 1, 2**_LAST_BIT)]
        for _ in range(_SPLITS):
            _, first, last = pieces[0]
            if first == last or top(first, last) <= seen * (1 + 1e-10):
                break
            heapq.heappop(pieces)
            bits = (first.bit_length() + last.bit_length()) // 2
            middle = (first + last) // 2 if last < 8 * first else 2 ** (bits - 1)
            seen = max(seen, top(middle, middle))
            for low, high in ((first, middle), (middle + 1, last)):
                heapq.heappush(pieces, (-float(top(low, high)), low, high))
        highest = max(top(first, last) for _, first, last in pieces)
        if not highest < 1e100 or top(2**_LAST_BIT, 2**_LAST_BIT) > 2 * abs(top(2**64, 2**64)):
            return Unknown(f"the {what} is not proved to stay bounded, as a second moment needs")
        return Constant(sympy.Rational(round_up(highest, DIGITS)), Origin.PROVED)
