"""The one inverter: the least whole number at which something holds."""

import math
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.time_limit import OutOfTimeError

CEILING_EXPONENT = 2000
CEILING = 10**CEILING_EXPONENT
"""The search for a count ends here."""

# These only share out the work. No result rests on them.
_SCOUTING = 15  # where no proof of leastness is in sight, 1/15 of the effort still looks for an early success
_UNDECIDED_COST = 100  # an n that cannot be decided ends all hope of that proof, so it counts as many ranges


class Probe(NamedTuple):
    """The test of one n. `holds` is None unless proved. `excess`, about log(bound/target), only steers."""

    holds: bool | None
    excess: arb


def middle(low: int, high: int) -> int:
    """A number in [low, high) that halves the range, on a log scale while the range is wide."""
    return math.isqrt(low * high) if high > 4 * low > 0 else (low + high) // 2


def _roundest(low: int, high: int) -> int:
    """The number in [low, high] that ends in the most binary zeros."""
    shift = ((low - 1) ^ high).bit_length() - 1
    return high >> shift << shift


def round_cut(low: int, high: int | None) -> int:
    """The roundest number in [low, high), so that searches and sums over different ranges share their pieces.

    An endless range is cut near the square of its start, which reaches the ceiling in a dozen cuts.
    """
    if high is None:
        return 1 << (1 << max(3, low.bit_length().bit_length()))
    least_bits, most_bits = low.bit_length(), (high - 1).bit_length() - 1
    return 1 << _roundest(least_bits, most_bits) if most_bits > least_bits else _roundest(low, high - 1)


class _Secant:
    """Aims at the crossing through the last two probes, in log-log axes, where power laws are straight."""

    def __init__(self, bits: int | None) -> None:
        self.bits = bits
        self.points: list[tuple[int, arb]] = []
        self.falling = True

    def aim(self, n: int, excess: arb, reach: int) -> int | None:
        """None where the secant has stopped gaining, or would move by a factor above 2^reach."""
        with precision(128 + (self.bits or n.bit_length())):
            # Aiming just past a blurred crossing lands where the answer can be proved.
            self.points.append((n, (excess.mid() + 2 * excess.rad()).mid() if excess.is_finite() else excess))
            height = move = self.points[-1][1]
            self.falling = len(self.points) == 1
            if len(self.points) > 1 and self.points[-2][1].is_finite():
                before, height_before = self.points[-2]
                fall = (height_before - height) / (arb(n - before) / before).log1p()
                move, self.falling = height / fall if fall > 0 else arb.nan(), bool(fall > 0.01)
            if len(self.points) > 2 and abs(height) > abs(self.points[-3][1]) / 2:
                return None
            if not abs(move) < reach * math.log(2):
                return None
            mantissa, exponent = (n * move.mid().expm1()).mid().man_exp()
            return n + (
                int(mantissa) << int(exponent) if exponent >= 0 else -(-int(mantissa) >> -int(exponent))
            )


def crossing(
    probe: Callable[[int], Probe],
    guess: int = 1,
    *,
    low: int = 0,
    ceiling: int = CEILING,
    bits: int | None = None,
    hopeless: Callable[[int], bool] = lambda n: False,
) -> int | None:
    """An n in (low, ceiling] that is proved to hold while n - 1 is not, or None if the search meets none.

    With `bits`, or where the probes are blurred, n - 1 becomes a number that is as close as can be told.
    `hopeless(n)` may end the search by showing that nothing from n on holds.
    """
    # Where the secant is of no use, n moves by a factor 2^reach, and the reach doubles.
    secant, reach, high, n = _Secant(bits), 4, None, min(guess, ceiling)
    while True:
        holds, excess = probe(n)
        low, high = (low, n) if holds else (n, high)
        unit = 1 if bits is None else max(1, n >> bits)
        with precision():
            if holds and excess.is_finite() and abs(excess.mid()) < 4 * excess.rad():
                return n
        if high is not None and high - low <= unit:
            return high
        if low >= ceiling:
            return None
        aim = secant.aim(n, excess, 64 * reach)
        if aim is None or aim < low or (high is not None and aim > high + unit):
            if high is None and not secant.falling and hopeless(n):
                return None
            aim = n << reach if high is None else middle(low, high) if low else n >> reach
            reach = min(2 * reach, ceiling.bit_length())
        elif holds and bits and len(secant.points) > 1 and n - aim <= unit:
            return n
        n = max(low + 1, min(max(aim, low + min(unit, low)), ceiling if high is None else high - unit))


class CountKind(Enum):
    """What a search has proved."""

    LEAST = "least"  # it holds at n, and fails below
    SUFFICIENT = "sufficient"  # it holds at n
    NEVER = "never"  # it fails for every n
    BEYOND = "beyond"  # it fails up to the ceiling
    UNDECIDED = "undecided"


class Count(NamedTuple):
    """The result of a search for the least n."""

    kind: CountKind
    n: int | None = None


def least(
    test: Callable[[int], Probe], fails_on: Callable[..., bool], guess: int = 1, effort: int = 600
) -> Count:
    """The least n that holds. The test need not be monotone: all below a crossing is ruled out, or searched.

    `fails_on(low, high)` says whether every n of a range is proved to fail, where None is infinity.
    After `effort` ranges, or at the caller's `time_limit`, the best n so far is sufficient.
    """
    held: list[int] = []

    def probe(n: int) -> Probe:
        if (found := test(n)).holds:
            held.append(n)
        return found

    try:
        return _least(probe, fails_on, guess, effort)
    except OutOfTimeError:
        if not held:
            raise
        return Count(CountKind.SUFFICIENT, min(held))


def _least(probe: Callable[[int], Probe], fails_on: Callable[..., bool], guess: int, effort: int) -> Count:
    best = crossing(probe, guess, hopeless=lambda n: fails_on(n, None))
    if effort and best is not None and best > 2 * effort and not fails_on(best - effort - 3, best - effort):
        effort //= _SCOUTING
    kind = CountKind.NEVER
    ranges = _below(1, best)
    while ranges and effort > 0:
        low, high = ranges.pop()
        effort -= 1
        if low == high:
            holds = probe(low).holds
            if holds:
                best, ranges = low, []
            elif holds is None:
                kind = CountKind.UNDECIDED
        elif fails_on(low, high):
            continue
        elif low > CEILING:
            kind = CountKind.BEYOND if kind is CountKind.NEVER else kind
        else:
            cut = round_cut(low, high) if high else min(round_cut(low, high), CEILING)
            if probe(cut).holds:
                best = crossing(probe, cut, low=low - 1, ceiling=cut)
                ranges = _below(low, best)
            else:
                ranges += [(cut + 1, high), (low, cut)]
                effort -= _UNDECIDED_COST if probe(cut).holds is None else 0
    proved = not ranges and kind is not CountKind.UNDECIDED
    if best is None:
        return Count(kind if proved else CountKind.UNDECIDED)
    return Count(CountKind.LEAST if proved else CountKind.SUFFICIENT, best)


def _below(low: int, n: int | None) -> list[tuple[int, int | None]]:
    """Ranges that cover [low, n), the lowest last. They narrow towards n, where proof is hardest."""
    if n is None:
        return [(low, None)]
    octave = 1 << (n.bit_length() - 1)
    cuts = sorted({low, n, *(max(low, min(n, (octave >> shift) + 1)) for shift in (0, 4, 16))})
    return [(cuts[i - 1], cuts[i] - 1) for i in range(len(cuts) - 1, 0, -1)]
