"""Certified sums of the last iterate's weights, each of which holds the steps that remain after it.

Step k has the weight w = α²/(own·α + β + Λ(r)), where r is the sum of the later steps and
Λ(r) = (exp(μr) - 1)/μ, which is r at μ = 0. A short run is summed step by step. A long one is cut into blocks
that shrink towards both ends, and w is bounded on each: it rises with α, and is falling and convex in r.
The work is done on arrays of doubles, widened by more than their rounding errors.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb

from sgdbounds_bounds.arithmetic.enclosure import BALLS, precision
from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval, around, between, span
from sgdbounds_bounds.arithmetic.logarithmic import log_sum
from sgdbounds_bounds.arithmetic.program import compute, program
from sgdbounds_bounds.arithmetic.slopes import Sloped
from sgdbounds_bounds.arithmetic.spans import SPANS, TINY, Span, widened
from sgdbounds_bounds.claims.symbols import N, k
from sgdbounds_bounds.schedules.closed_forms import closed_form
from sgdbounds_bounds.schedules.kinks import JUMPS, period
from sgdbounds_bounds.schedules.monotone import ball_at
from sgdbounds_bounds.schedules.summation import certified_sum
from sgdbounds_bounds.schedules.totals import ScheduleLeaf

SHORT = 5000
"""A run of up to this many steps is summed step by step."""
LONGEST = 10**150
"""Past this, 1/N is out of the range of `SPANS`, and the sum is not bounded."""

_VARIATION = 0.002  # blocks are cut until the step varies by this share within each,
_MOST_BLOCKS = 60_000  # or until there are about this many
_END = 1e-8  # in this last share of a run, it is rounding that makes a step vary
_ANCHORS = 64
_ROUNDING = 1e-11  # logarithms below 5,000 are good to 1e-12, and fewer than ten operations follow


def log_weight(step: Any, rest: Any, mu: Any, beta: Any, own: int) -> Any:
    """The logarithm of w, from those of α, r, μ and β."""
    if np.any(mu > -np.inf):
        rate = np.exp(np.clip(mu + rest, -600, 600))
        rest = rest + rate + np.log(-np.expm1(-rate) / rate)
    offset = np.logaddexp(step, beta) if own else beta
    # The logarithm of offset + rest, in a third of the time that logaddexp takes.
    divisor = np.maximum(offset, rest) + np.log1p(np.exp(np.fmax(-np.abs(offset - rest), -50)))
    return np.where(step > -np.inf, 2 * step - divisor, -np.inf)


class RemainingTotal(ScheduleLeaf):
    """The sum of w^power over k = 1..N. Its arguments are (shape, N, factor, mu, beta, own, power).

    The step is factor·shape, and `own` is 0 or 1.
    """

    def ball(self, steps: int) -> arb:
        if steps > LONGEST:
            return arb.nan()
        own, power = map(int, self.args[5:])
        with precision(128 + 2 * steps.bit_length()):
            sizes = program(*self.args[2:5])(lambda x: arb(steps) if x == N else x.ball(steps), BALLS)
            ends = [tuple(_log(end) for end in around(size)) for size in sizes]
            low, high = _log_sums(self.shape, steps, *ends, own)[power - 1]
            return arb(low - _ROUNDING).exp().union(arb(high + _ROUNDING).exp()).nonnegative_part()

    def over(self, low: int, high: int | None) -> Sloped:
        if any(each.has(k, N) for each in (self.shape, *self.args[2:])):
            return super().over(low, high)
        # With a constant step, one more step adds one more weight, the least of them all.
        first = self.ball(min(low, LONGEST))
        top = arb.pos_inf() if high is None else self.ball(high)
        return Sloped(between(first, top), span(0, first.upper() / min(low, LONGEST)))


def _log(size: arb) -> float:
    return -math.inf if size <= 0 else float(size.log())


class _Blocks(NamedTuple):
    """From the last step to the first: how many steps each holds, and the ranges of its shape and of r."""

    counts: np.ndarray
    shape: Span
    rest: Span


@lru_cache(maxsize=1024)
def _log_sums(
    shape: sympy.Expr, steps: int, factor: tuple, mu: tuple, beta: tuple, own: int
) -> list[tuple[float, float]]:
    """The logarithms of both ends of Σw and of Σw², from those of both ends of each size."""
    for anchored in (False, True):
        with np.errstate(all="ignore"):
            counts, (low, high), rest = _blocks(shape, steps, anchored)
            lowest, highest, sizes = np.log(low) + factor[0], np.log(high) + factor[1], np.log(counts)
            # Where μ times the offset passes 2, w is not convex in r, and only its fall can be used.
            along = (counts - 1) * (mu[1] + np.logaddexp(highest, beta[1]) < math.log(2) - _ROUNDING)
            first, last = (
                log_weight(highest, np.log(r) + factor[0], mu[0], beta[0], own)
                for r in (rest.low, rest.low + along * low)
            )
            middle = rest.high + (counts - 1 - along / 2) * high
            bottom = log_weight(lowest, np.log(middle) + factor[1], mu[1], beta[1], own)
            # A block whose steps may be 0 is bounded by an integral: Σw <= α·g·(1 + ln(g·count)).
            log_g = 0 if own else np.logaddexp(0, highest - beta[0])
            most = highest + log_g + np.log1p(log_g + sizes)
            sums = []
            for p in (1, 2):
                top = np.minimum(sizes + np.logaddexp(p * first, p * last) - math.log(2), p * most)
                sums.append((log_sum(sizes + p * bottom).item(), log_sum(top).item()))
        # exp(μr) magnifies the error in r, which exact sums of the steps remove.
        if sums[0][1] - sums[0][0] < 0.01 or mu[1] == -math.inf or shape.has(N) or not closed_form(shape):
            break
    return sums


@lru_cache(maxsize=8)
def _blocks(shape: sympy.Expr, steps: int, anchored: bool) -> _Blocks:
    """If `anchored`, r is taken afresh from an exact sum at some of the blocks."""
    late, early = _edges(shape, steps)
    values, counts = _ranges(shape, steps, late, early), np.append(np.diff(late), np.diff(early)[::-1])
    slack, rest = _ROUNDING + len(counts) * 2.0**-52, Span(0 * counts, 0 * counts)

    def last_step(block: int) -> int:
        return steps - int(late[block]) if block < len(late) else int(early[len(counts) - block])

    # Doubles cannot place the jump of a floor, or the end of a cosine, so Arb takes those steps again.
    allowed = values.high * (_ROUNDING if steps <= SHORT else _VARIATION)
    doubtful = np.flatnonzero((counts == 1) & ~(values.high - values.low <= allowed))
    for block in doubtful[: SHORT if steps <= SHORT or shape.has(*JUMPS) else 1].tolist():
        values.low[block], values.high[block] = _as_span(around(ball_at(shape, last_step(block), steps)))
    if (near := slice(1, int(np.searchsorted(late, _END * steps)) - 1)).stop > 1:
        ranges = {k: span(last_step(near.stop), steps - 1), N: span(steps, steps)}
        known = _as_span(compute(shape, ranges, INTERVALS))
        values.low[near] = np.fmax(values.low[near], known.low)
        values.high[near] = np.fmin(values.high[near], known.high)
    anchors = range(0, len(counts), 1 + len(counts) // (_ANCHORS if anchored else 1))
    for first, last in pairwise([*anchors, len(counts)]):
        known = _as_span(around(certified_sum(shape, last_step(first) + 1, steps, steps)))
        for side, ends, start, scale in zip(rest, values, known, (1 - slack, 1 + slack), strict=True):
            side[first:last] = scale * np.cumsum(np.append(start, (counts * ends)[first : last - 1]))
    if cycle := period(shape):  # A block may span many cycles, and then its least step says little.
        cycles = np.floor((np.cumsum(counts) - counts) * (1 - slack) / cycle)
        rest.low[:] = np.fmax(rest.low, cycles * _as_span(around(certified_sum(shape, 1, cycle, steps))).low)
    return _Blocks(counts, values, rest)


def _as_span(size: Interval) -> Span:
    return widened(max(float(size.low), 0.0), max(float(size.high), TINY * (size.high > 0)))


def _edges(shape: sympy.Expr, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The blocks' edges: in the late half of the run, counted from its end, and in the early half."""
    lengths = (steps // 2, steps - steps // 2)
    if steps <= SHORT:
        return np.arange(lengths[0] + 1.0), np.arange(lengths[1] + 1.0)
    # On a block whose length is 1/24 of the way to the end, convexity bounds Σw to 0.03%.
    count = int(max(24 * math.log(steps), 0 if shape.has(k) else SHORT))
    late, early = (np.unique(np.append(0, np.geomspace(1, float(each), count).round())) for each in lengths)
    low, high = _ranges(shape, steps, late, early)
    variation, half = np.fmin(np.log(high / low), 1) * (high > 1 / LONGEST), len(late) - 1
    variation[:half] *= late[1:] > _END * steps
    pieces = np.ceil(variation / max(_VARIATION, variation.sum() / _MOST_BLOCKS))
    return _divided(late, pieces[:half]), _divided(early, pieces[half:][::-1])


def _divided(edges: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Each block cut evenly into about this many, at whole numbers."""
    places = np.append(0, np.cumsum(np.maximum(pieces, 1)))
    return np.unique(np.interp(np.arange(places[-1] + 1), places, edges).round())


def _ranges(shape: sympy.Expr, steps: int, late: np.ndarray, early: np.ndarray) -> Span:
    end, error = np.float64(steps), 0 if steps < 2**53 else 2.0**-50
    first, last = np.append(end - late[1:], early[-2::-1]) + 1, np.append(end - late[:-1], early[:0:-1])
    values = compute(shape, {k: widened(first, last, error), N: widened(end, end, error)}, SPANS)
    return Span(*(np.maximum(side, 0 * first) for side in values))  # no valid step is negative
