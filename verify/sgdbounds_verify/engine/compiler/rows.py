"""Means over the rows of a data set, inside a kernel.

Rows are taken a round at a time, and those of the next round are fetched meanwhile. In a pass over all of them the
lanes hold trials, so that each number is read once for a whole tile. A batch has other rows in each trial: long
ones are read as they lie, and short ones are transposed into lanes of trials.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import add, mul

import numpy as np

from sgdbounds_verify.engine.compiler.kernel import aligned
from sgdbounds_verify.engine.compiler.lanes import Lanes
from sgdbounds_verify.engine.compiler.linker import has_room
from sgdbounds_verify.engine.compiler.trace import LoopVariable, Trace
from sgdbounds_verify.engine.compiler.values import LINE, MASK, REAL, WORD, Layout, Value
from sgdbounds_verify.problems.kernel_functions import Array, assemble

Term = Callable[[Array, Array], Array]
"""A function of a row's prediction and its response."""

Row = tuple[Lanes, str]
"""Its features, and the name of its response."""

_BLOCK = 4
"""The coordinates of a short row that are transposed at once."""

_JOINED = 64
"""A term is worked out for so many lanes at once, so that its chains of operations run side by side."""


def table(features: np.ndarray, responses: np.ndarray, summary: np.ndarray) -> np.ndarray:
    """Each row with its response, and then the rows of the `summary`. `LINE` rows of zeros follow each part."""
    count, n = features.shape
    rows = aligned(count + len(summary) + 2 * LINE, (n // LINE + 1) * LINE)
    rows[:count, :n], rows[:count, n], rows[count + LINE : -LINE, : n + 1] = features, responses, summary
    return rows


def side_by_side() -> int:
    """The trials whose sums over `LINE` rows fit in the registers."""
    return 16 if has_room() else 4


def round_size(layout: Layout) -> int:
    """The rows that a tile's batches read together: enough to hide their waits, few enough to stay cached."""
    if layout.coordinates == 1:
        return 64
    return min(side_by_side(), 2 << sum(layout.dimension <= most for most in (64, 256, 1024)))


def value(loss: Term, divisor: Term | None, x: Lanes, rows: range) -> Lanes:
    """The mean over these rows of loss - ln(divisor). Divisors are multiplied first, to save logarithms."""
    trace = x.trace
    with _in_lanes(x) as x:
        total = LoopVariable(trace, x.lift(0.0).value)
        with _pass(trace, rows) as (read, left):
            predictions = [features.dot(x) for features, _ in read]
            terms: list[Array] = _terms(loss, predictions, read, left)
            if divisor is not None:
                terms.append(-np.log(reduce(mul, _terms(divisor, predictions, read, left, 1.0))))
            total.set((reduce(add, terms) + Lanes(trace, total.get())).value)
    return Lanes(trace, total.get()) * np.float64(1 / len(rows))


def gradient(slope: Term, x: Lanes, rows: range) -> Lanes:
    """The mean gradient over these rows."""
    trace, size = x.trace, x.trace.layout.coordinates
    with _in_lanes(x) as x:
        total = LoopVariable(trace, assemble(x, 0.0, {}).value)
        with _pass(trace, rows) as (read, left):
            total.set(sum(_gradients(slope, x, read, left), Lanes(trace, total.get())).value)
    return _transposed(Lanes(trace, total.get()), size, back=True) * np.float64(1 / len(rows))


def batch_gradient(slope: Term, x: Lanes, size: int, picks: Lanes) -> Lanes:
    """The mean gradient over the picked rows. They are summed in order, however many a round has."""
    trace, layout, trials = x.trace, x.trace.layout, x.trace.layout.trials
    most = max(1, min(LINE, round_size(layout) // trials))
    together = math.ceil(size / math.ceil(size / most))

    def picked(first: int | str) -> list[str]:
        """The addresses of a round's rows, by member and then by trial."""
        start = trace.vector(picks.value.place, first, lanes=trials)
        places = (trace.offset(start, index) for index in range(together * trials))
        return [_place(trace, trace.assign(f"load i64, ptr {each}")) for each in places]

    def gradients(first: int | str, following: int | str, left: str = "") -> list[Lanes]:
        places, ahead = picked(first), picked(following) if layout.coordinates > 1 else []
        read = [_own_rows(trace, tuple(places[i : i + trials])) for i in range(0, len(places), trials)]
        if layout.dimension % LINE == 0:  # A response then has a line to itself.
            for place in ahead:
                trace.prefetch(trace.offset(place, "%dimension"))
        # Most are fetched beside the sums, since the predictions wait for rows themselves.
        for place in ahead[: len(ahead) // 4]:
            trace.prefetch(place, trace.open(0))
        parts = _gradients(slope, x, read, left)
        for place in ahead[len(ahead) // 4 :]:
            trace.prefetch(place, trace.open(0))
        return parts

    if size == together:
        summed = reduce(add, gradients(0, size))
    else:
        total, count = LoopVariable(trace, assemble(x, 0.0, {}).value), trace.count(size)
        with trace.counting(trace.count(math.ceil(size / together))) as index:
            first = trace.whole("mul", index, together)
            left, following = trace.whole("sub", count, first), trace.whole("add", first, together)
            more = trace.whole("icmp slt", following, count)
            following = trace.assign(f"select i1 {more}, i64 {following}, i64 {count}")
            parts = gradients(first, following, left if size % together else "")
            total.set(sum(parts, Lanes(trace, total.get())).value)
        summed = Lanes(trace, total.get())
    # It forgets its factors, so that what follows is fused in the same way after one round or many.
    return Lanes(trace, (summed * np.float64(1 / size) if size > 1 else summed).value)


def _gradients(slope: Term, x: Lanes, read: list[Row], left: str) -> list[Lanes]:
    slopes = _terms(slope, [features.dot(x) for features, _ in read], read, left)
    return [each * features for each, (features, _) in zip(slopes, read, strict=True)]


def _terms(
    term: Term, predictions: list[Lanes], read: list[Row], left: str, otherwise: float = 0.0
) -> list[Lanes]:
    """The term of each row. If only so many are `left`, the rest give `otherwise`."""
    trace, results = predictions[0].trace, []
    trials, names = trace.layout.trials, trace.operands(*(each.value for each in predictions))[0]
    for first in range(0, len(read), size := max(1, _JOINED // trials)):
        parts = names[first : first + size], [response for _, response in read[first : first + size]]
        lanes = range(len(parts[0]) * trials)
        with trace.laid_out(len(lanes)):
            found = term(*(Lanes(trace, Value(REAL, trace.shuffle(each, trials, lanes))) for each in parts))
            if left:
                members = trace.constants([first + lane // trials for lane in lanes], WORD)
                counts = Value(MASK, trace.assign(f"icmp slt {members}, {trace.splat(left, WORD)}"))
                found = np.where(Lanes(trace, counts), found, otherwise)
        for start in lanes[::trials]:
            results.append(trace.shuffle([found.value.name], len(lanes), lanes[start : start + trials]))
    return [Lanes(trace, Value(REAL, name)) for name in results]


@contextmanager
def _pass(trace: Trace, rows: range) -> Iterator[tuple[list[Row], str]]:
    """A loop over rounds of these rows, with how many are left. It is "" if every round is whole."""
    start, count = trace.count(rows.start), trace.count(len(rows))
    with trace.counting(trace.count(math.ceil(len(rows) / LINE))) as index:
        done = trace.whole("mul", index, LINE)
        first = trace.whole("add", start, done)
        *places, following = (_place(trace, trace.whole("add", first, i)) for i in range(LINE + 1))
        read = [_row(trace, (each,)) for each in places]
        trace.prefetch(following, trace.open(0))
        yield read, trace.whole("sub", count, done) if len(rows) % LINE else ""


def _place(trace: Trace, number: str) -> str:
    """The address of a row. It holds the coordinates and at least one more number, in whole cache lines."""
    length = trace.whole("add", trace.whole("or", "%dimension", LINE - 1), 1)
    return trace.offset("%table", trace.whole("mul", number, length))


def _row(trace: Trace, places: tuple[str, ...]) -> Row:
    return Lanes(trace, Value(REAL, is_field=True, sources=places)), trace.gather(places, "%dimension")


def _own_rows(trace: Trace, places: tuple[str, ...]) -> Row:
    """A row for each trial."""
    layout = trace.layout
    if layout.coordinates > 1:
        return _row(trace, places)
    trace.close()
    with trace.laid_out(layout.trials, _BLOCK):
        blocks = Value(REAL, is_field=True, sources=places, length=layout.dimension // _BLOCK + 1)
        field = _stored(_transposed(Lanes(trace, blocks), _BLOCK))
    return field, trace.element(field.value, "%dimension").name


@contextmanager
def _in_lanes(x: Lanes) -> Iterator[Lanes]:
    """A stretch of code whose lanes hold trials, and x as it lies there."""
    trace, layout = x.trace, x.trace.layout
    x = _stored(_transposed(x, layout.coordinates)) if layout.coordinates > 1 else x
    with trace.laid_out(layout.trials):
        yield x


def _transposed(field: Lanes, size: int, *, back: bool = False) -> Lanes:
    """Each row from [trial, coordinate] to [coordinate, trial], for so many coordinates.

    Whole blocks move first. Each later round swaps a bit of the coordinate with one of the trial, which is cheap.
    """
    lanes, side = np.arange(field.trace.layout.width), min(size, field.trace.layout.trials)
    if side < size:
        rounds: list[np.ndarray] = [lanes.reshape(side, size).T]
    else:
        rounds = [lanes.reshape(-1, size, size).swapaxes(0, 1)]
        bits = (1 << level for level in range(size.bit_length() - 1))
        rounds += [lanes.reshape(size // bit // 2, 2, -1, 2, bit).swapaxes(1, 3) for bit in bits]
    for picks in [np.argsort(each, axis=None) for each in rounds[::-1]] if back else rounds:
        constants = field.trace.constants(picks.ravel().tolist(), "i32")
        field = field.emit(REAL, f"shufflevector $T {{}}, $T poison, {constants}")
    return field


def _stored(field: Lanes) -> Lanes:
    trace = field.trace
    trace.store_field(field.value, place := trace.scratch())
    trace.close()
    return Lanes(trace, Value(REAL, is_field=True, place=place))
