"""The windows of Section 3.1: the longest runs of steps that sum to at most 1, or runs of a fixed length.

Windows are listed exactly while they are few. The rest are bounded from above, as `Partition.total` explains;
that needs terms that do not fall as `window_time`, `window_squares`, `window_step` or the count grows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import sympy
from flint import arb, ctx

from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.arithmetic.inverter import Probe, crossing
from sgdbounds_bounds.claims.symbols import N, k, window_squares, window_step, window_time
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.exact import InexactError, sign
from sgdbounds_bounds.formulas.expressions import Named, WindowCount, has
from sgdbounds_bounds.schedules import Schedule, monotone
from sgdbounds_bounds.schedules.closed_forms import separate
from sgdbounds_bounds.schedules.kinks import rebuilt
from sgdbounds_bounds.schedules.summation import Summand, certified_sum

_SETTLED = 0.99
"""Once a window's largest step is this share of the one before, listing more of them gains little."""

_LENGTH, _TOP = sympy.Dummy("length", positive=True), sympy.Dummy("top", positive=True)
_FACTOR = sympy.Dummy("factor", real=True)
STATISTICS = (window_time, window_squares, window_step)


class Window(NamedTuple):
    """A group of `repeats` equal windows, the last of which ends with step number `end`."""

    end: int
    repeats: int
    time: arb
    squares: arb
    step: arb

    @property
    def statistics(self) -> dict[sympy.Expr, arb]:
        return dict(zip(STATISTICS, self[2:], strict=True))


def _power_sum(step: sympy.Expr, power: int, first: int, last: int, steps: int) -> arb:
    factor, shape = separate(step)
    return monotone.ball_at(factor, 1, steps) ** power * certified_sum(shape**power, first, last, steps)


def _overflows(step: sympy.Expr, first: int, last: int, steps: int) -> Probe:
    """Whether the steps first..last sum to more than 1. Ties are common, so they are settled exactly."""
    time = _power_sum(step, 1, first, last, steps)
    if time > 1 or time < 1:
        return Probe(bool(time > 1), -time.mid().log().mid())
    return Probe(sign(monotone.exact_sum(step, first, last, steps) - 1) > 0, arb(0))


def _fitting(step: sympy.Expr, done: int, steps: int, guess: int) -> int:
    """How many steps fit into the window that follows `done` steps."""
    too_many = crossing(
        lambda n: _overflows(step, done + 1, done + n, steps), guess + 1, ceiling=steps - done
    )
    if too_many == 1:
        raise InexactError
    return steps - done if too_many is None else too_many - 1


def _measured(step: sympy.Expr, first: int, last: int, steps: int) -> Window:
    sizes = (
        *(_power_sum(step, power, first, last, steps) for power in (1, 2)),
        monotone.peak(step, first, last, steps),
    )
    # A decay may end at 0, and a ball that reaches below 0 has no root.
    return Window(last, 1, *(size.nonnegative_part() for size in sizes))


@lru_cache(maxsize=64)
def _found(step: sympy.Expr, length: int) -> dict[int, tuple[int | None, Window, int]]:
    """The complete windows found so far, by number, with their size and, if the step holds it, their N."""
    return {}


def _walk(step: sympy.Expr, steps: int, length: int) -> Iterator[Window]:
    """The windows in order. It stops early at a break that cannot be placed for certain."""
    found, horizon = _found(step, length), steps if has(step, N) else None
    done, size, index = 0, 1, 0
    while done < steps:
        # A window of a run with another N only says where to look.
        its_horizon, window, size = found.get(index, (0, None, size))
        if window is None or its_horizon != horizon or window.end > steps:
            with precision(128 + 64 * (done.bit_length() // 32)):
                try:
                    size = min(length, steps - done) or _fitting(step, done, steps, size)
                except InexactError:
                    return
                window = _measured(step, done + 1, done + size, steps)
            if window.end < steps:
                found[index] = horizon, window, size
        yield window
        done, index = window.end, index + 1


def _equal_windows(step: sympy.Expr, steps: int, length: int) -> tuple[Window, ...]:
    size = monotone.ball_at(step, 1, steps)
    if not length and size > 0:
        with precision(ctx.prec + steps.bit_length()):
            fitting = (1 / monotone.ball_at(step, 1, steps)).min(arb(2 * steps + 1) / 2).floor()
        # A ball cannot tell how many steps of 0.01 fit into 1.
        length = int(fitting.unique_fmpz() if fitting.is_exact() else 1 // monotone.exact_at(step, 1, steps))
    if length < 1:
        return ()
    full, rest = divmod(steps, length)
    groups = ((full * length, full, length), (steps, 1, rest))
    return tuple(
        Window(end, count, m * size, m * size * size, size) for end, count, m in groups if count and m
    )


@lru_cache(maxsize=256)
def hoisted(windowed: sympy.Expr) -> tuple[sympy.Expr, dict[sympy.Symbol, sympy.Expr]]:
    """A window node's term with a symbol for each part that is the same in all windows, and those parts."""
    parts: dict[sympy.Expr, sympy.Symbol] = {}

    def hoist(node: sympy.Expr) -> sympy.Expr:
        if not node.has(*STATISTICS):
            return node if node.is_Number else parts.setdefault(node, sympy.Dummy(real=True))
        if isinstance(node, Named):
            return hoist(node.definition)
        return node.func(*map(hoist, node.args)) if node.args else node

    term = sympy.S.One if isinstance(windowed, WindowCount) else windowed.args[0]
    return hoist(term), {symbol: part for part, symbol in parts.items()}


def at_even_steps(term: sympy.Expr, step: sympy.Expr, length: sympy.Expr | None) -> sympy.Expr:
    """The term for a full window of equal steps. No window whose steps are at most `step` gives more."""
    time = sympy.S.One if length is None else length * step
    return rebuilt(term, {window_time: time, window_squares: time * step, window_step: step})


@lru_cache(maxsize=256)
def _shares(term: sympy.Expr, shape: sympy.Expr, fixed: bool, falling: bool) -> tuple[sympy.Expr, sympy.Expr]:
    """Each step's share of a neighbouring window's term, and the most that any window gives."""
    step = _FACTOR * shape
    weight = 1 / _LENGTH if fixed else step / (1 - (step if falling else _TOP))
    length = _LENGTH if fixed else None
    return weight * at_even_steps(term, step, length), at_even_steps(term, _TOP, length)


@dataclass(frozen=True)
class Partition:
    """A run cut into windows of `length` steps or, if that is 0, into the paper's windows."""

    step: sympy.Expr
    steps: int
    length: int
    listed: tuple[Window, ...]

    @property
    def covered(self) -> int:
        return self.listed[-1].end if self.listed else 0

    @property
    def exact(self) -> bool:
        """If not, `total` and `largest` give only upper bounds."""
        return self.covered == self.steps

    def total(self, skeleton: sympy.Expr, values: dict[Any, arb]) -> arb:
        """The sum over the windows of a `hoisted` term, given the values of its parts.

        Where the steps fall, no step of a window is above any step of the one before it. So its term is at
        most the step-weighted mean, over that earlier window, of the term at even steps; and the earlier
        window's steps sum to more than 1 less any one of them. Where the steps rise, the window after it
        serves. Up to three windows of each monotone stretch have no such neighbour.
        """
        total = sum(
            (each.repeats * enclose(skeleton, values | each.statistics) for each in self.listed), arb(0)
        )
        if self.exact:
            return total
        stretches = monotone.stretches(self.step, self.covered + 1, self.steps, self.steps)
        falling = len(stretches) == 1 and stretches[0].never_rises
        share, most = _shares(skeleton, separate(self.step)[1], self.length > 0, falling)
        values = values | self._remainder()
        if all(stretch.known for stretch in stretches):
            # The last step, which may be 0, is in no window's neighbour.
            shared = Summand(share, values, bits=20).total(self.covered + 1, self.steps - 1)
            return (total + shared + (1 if falling else 3 * len(stretches)) * enclose(most, values)).upper()
        time = _power_sum(self.step, 1, self.covered + 1, self.steps, self.steps)
        count = arb(self.steps - self.covered) / self.length if self.length else time / (1 - values[_TOP])
        return (total + (count + 1) * enclose(most, values)).upper()

    def largest(self, skeleton: sympy.Expr, values: dict[Any, arb]) -> arb:
        """The largest value over the windows of a `hoisted` term that is never negative."""
        top = reduce(arb.max, (enclose(skeleton, values | each.statistics) for each in self.listed), arb(0))
        if self.exact:
            return top
        most = _shares(skeleton, separate(self.step)[1], self.length > 0, True)[1]
        return top.max(enclose(most, values | self._remainder())).upper()

    def _remainder(self) -> dict[Any, arb]:
        top = monotone.peak(self.step, self.covered + 1, self.steps, self.steps).upper()
        return {
            N: arb(self.steps),
            _FACTOR: monotone.ball_at(separate(self.step)[0], 1, self.steps),
            _LENGTH: arb(self.length),
            _TOP: top if self.length or top < 1 else arb.nan(),
        }


@lru_cache(maxsize=256)
def partition(step: sympy.Expr, steps: int, length: int, bits: int) -> Partition:
    """The windows of a run. `bits` is the current precision, which the cache must tell apart."""
    if not step.has(k):
        return Partition(step, steps, length, _equal_windows(step, steps, length))
    about = arb(steps) / length if length else _power_sum(step, 1, 1, steps, steps)
    # A run with more windows has only its first ones listed. Long windows are bounded closely anyway.
    limit = 1200 if steps <= 10**7 else 64 if has(step, N) else 256
    few = about < limit
    listed: list[Window] = []
    for window in _walk(step, steps, length):
        settled = len(listed) > 0 and not window.step < _SETTLED * listed[-1].step
        listed.append(window)
        if len(listed) >= 2 * limit or (not few and (settled or len(listed) >= limit // 10)):
            break
    return Partition(step, steps, length, tuple(listed))


def break_points(schedule: Schedule, N: int, length: int = 0) -> list[int]:
    """The paper's 𝒦: 0, and the number of steps done at the end of each window."""
    if length:
        return [*range(0, N, length), N]
    with precision():
        equal = () if schedule.step.has(k) else _equal_windows(schedule.step, N, 0)
    if equal:
        return break_points(schedule, N, equal[0].end // equal[0].repeats)
    points = [0, *(window.end for window in _walk(schedule.step, N, 0))]
    if points[-1] != N:
        raise InputError(
            f"the window from step {points[-1] + 1} on cannot be placed; use steps of at most 1/2"
        )
    return points
