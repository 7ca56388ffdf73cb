"""Means over the rows of a data set, inside a kernel.

A pass over all rows reads each number once for all the lanes. A batch has other rows in each trial: they are
moved into the lanes if they are few or short, and otherwise the iterates are moved out to meet them.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial, reduce
from operator import add, mul

import numpy as np

from sgdbounds_verify.engine.compiler import transposes
from sgdbounds_verify.engine.compiler.kernel import aligned
from sgdbounds_verify.engine.compiler.lanes import Lanes
from sgdbounds_verify.engine.compiler.trace import LoopVariable, Trace
from sgdbounds_verify.engine.compiler.transposes import row
from sgdbounds_verify.engine.compiler.values import LINE, REAL, WORD, Value
from sgdbounds_verify.problems.kernel_functions import Array, assemble

Term = Callable[[Array, Array], Array]
"""A function of a row's prediction and its response."""

Row = tuple[Lanes, Lanes]
"""Its features and its response."""

Members = list[tuple[str, str]]
"""The numbers of some members of a batch, each with whether it counts."""

_FEW_ROWS, _SHORT_ROW = 4, 12
"""These fix the order of a trial's sums, so they do not depend on the width."""


def table(features: np.ndarray, responses: np.ndarray, summary: np.ndarray) -> np.ndarray:
    """Each row with its response, then a row of zeros, and then the rows of the `summary`."""
    count, n = features.shape
    rows = aligned(count + 1 + len(summary), (n // LINE + 1) * LINE)
    rows[:count, :n], rows[:count, n], rows[count + 1 :, : n + 1] = features, responses, summary
    return rows


def value(loss: Term, factor: Term | None, x: Array, rows: range) -> Array:
    """The mean over these rows of loss + ln(factor). Factors are multiplied first, which saves most logarithms."""
    total = LoopVariable(x.trace, x.lift(0.0).value)
    with _rounds(x.trace, rows, LINE) as members:
        read = [_shared_row(x.trace, member) for member, _ in members]
        pairs = _predicted(x, read, members)
        terms = [_if(counts, loss(*pair), 0.0) for pair, counts in pairs]
        if factor is not None:
            factors: list[Array] = [_if(counts, factor(*pair), 1.0) for pair, counts in pairs]
            terms.append(np.log(reduce(mul, factors)))
        total.set(sum(terms, Lanes(x.trace, total.get())).value)
    return Lanes(x.trace, total.get()) * np.float64(1 / len(rows))


def gradient(slope: Term, x: Array, rows: range, batch: tuple[int, Array] | None) -> Array:
    """The mean gradient over these rows, or a batch of them: its size, and a uniform variate for each member."""
    trace, count = x.trace, batch[0] if batch else len(rows)

    def number(member: str, counts: str) -> Lanes:
        """A uniform variate times a count stays below the count. A member that does not count takes the zeros."""
        assert batch is not None
        size = x.lift(np.float64(len(rows)))
        return _if(counts, Lanes(trace, trace.element(batch[1].value, member)) * size, size)

    def gradients(members: Members) -> list[Lanes]:
        read = [_own_rows(number(*each)) if batch else _shared_row(trace, each[0]) for each in members]
        slopes = [_if(counts, slope(*pair), 0.0) for pair, counts in _predicted(x, read, members)]
        return [each * features for each, (features, _) in zip(slopes, read, strict=True)]

    if batch and count <= _FEW_ROWS:
        return reduce(add, gradients([(str(member), "true") for member in range(count)])) * (1 / count)
    together = math.ceil(count / math.ceil(count / LINE)) if batch else LINE
    rounds = _rounds(trace, range(count) if batch else rows, together)
    if batch and len(x) > _SHORT_ROW:
        return _sum_in_rows(slope, x, rounds, number) * np.float64(1 / count)
    total = LoopVariable(trace, assemble(x, 0.0, {}).value)
    with rounds as members:
        total.set(sum(gradients(members), Lanes(trace, total.get())).value)
    return Lanes(trace, total.get()) * np.float64(1 / count)


def _predicted(x: Lanes, read: list[Row], members: Members) -> list[tuple[tuple[Lanes, Lanes], str]]:
    """Each row's prediction and response, and whether it counts. They share one pass over the coordinates."""
    return [((features.dot(x), y), counts) for (features, y), (_, counts) in zip(read, members, strict=True)]


def _sum_in_rows(slope: Term, x: Lanes, rounds: AbstractContextManager[Members], number: Callable) -> Lanes:
    """The sum of a batch's gradients, with the lanes along each row.

    Predictions, slopes and sums each have a loop of their own, so that no trial waits for the one before it.
    """
    trace, layout, at = x.trace, x.trace.layout, partial(_vector, x.trace)
    points = transposes.to_rows(trace, x.value)
    lines = trace.whole("udiv", trace.whole("add", "%dimension", LINE - 1), LINE)
    totals, picks, predictions, responses, slopes = (trace.scratch() for _ in range(5))
    with rounds as members:
        starts = [trace.vector(picks, index) for index in range(len(members))]
        for start, member in zip(starts, members, strict=True):
            _store_picks(number(*member), start)
        with trace.counting(layout.trials) as trial, trace.lanes_of(LINE):
            places = [_picked_row(trace, start, trial) for start in starts]
            dots = [LoopVariable(trace, trace.literal(0.0, REAL)) for _ in range(LINE)]
            with trace.counting(lines) as line:
                point = at(row(trace, points, trial), line)
                for dot, place in zip(dots, places, strict=False):
                    dot.set((Lanes(trace, dot.get()) + at(place, line) * point).value)
            found = transposes.sums(trace, [dot.get().name for dot in dots])
            trace.store(found, trace.vector(predictions, trial))
            for index, place in enumerate(places):
                y = trace.assign(f"load volatile i64, ptr {trace.offset(place, '%dimension')}")
                trace.write(f"store i64 {y}, ptr {trace.offset(trace.vector(responses, trial), index)}")
        with trace.counting(layout.rows(LINE)) as part:
            found = slope(at(predictions, part), at(responses, part)).value.name
            trace.store(found, trace.vector(slopes, part))
        with trace.counting(layout.trials) as trial, trace.lanes_of(LINE):
            places = [_picked_row(trace, start, trial) for start in starts]
            own, total = trace.vector(slopes, trial), row(trace, totals, trial)
            weights = [Lanes(trace, Value(REAL, trace.load_number(own, i))) for i in range(len(places))]
            with trace.counting(lines) as line:
                before = _if(trace.whole("icmp ne", members[0][0], 0), at(total, line), 0.0)
                parts = (weight * at(place, line) for weight, place in zip(weights, places, strict=True))
                trace.store(sum(parts, before).value.name, trace.vector(total, line))
    gradients = [row(trace, totals, trial) for trial in range(layout.trials)]
    return Lanes(trace, transposes.to_lanes(trace, gradients))


@contextmanager
def _rounds(trace: Trace, numbers: range, together: int) -> Iterator[Members]:
    """A loop over the members, so many together. Past the end, the last is repeated and does not count."""
    whole, first, last = trace.whole, trace.count(numbers[0]), trace.count(numbers[-1])
    with trace.counting(trace.count(math.ceil(len(numbers) / together))) as index:
        start = whole("add", first, whole("mul", index, together))
        members = [whole("add", start, offset) for offset in range(together)]
        inside = {member: whole("icmp sle", member, last) for member in members}
        yield [(trace.assign(f"select i1 {kept}, i64 {i}, i64 {last}"), kept) for i, kept in inside.items()]


def _vector(trace: Trace, place: str, index: str) -> Lanes:
    return Lanes(trace, Value(REAL, trace.load(trace.vector(place, index))))


def _if(condition: str, value: Lanes, otherwise: Array) -> Lanes:
    return value.emit(REAL, f"select i1 {condition}, $T {{}}, $T {{}}", value.lift(otherwise))


def _store_picks(numbers: Lanes, place: str) -> None:
    """Where the rows of these numbers, rounded down, begin. Lanes leave a vector fastest through memory."""
    trace, whole = numbers.trace, numbers.emit("i32", "fptosi $T {} to $R").emit(WORD, "zext $T {} to $R")
    starts = whole.emit(WORD, f"mul $T {{}}, {trace.splat(transposes.row_length(trace), WORD)}")
    trace.store(starts.value.name, place, WORD)


def _picked_row(trace: Trace, picks: str, trial: int | str) -> str:
    return trace.offset("%table", trace.assign(f"load volatile i64, ptr {trace.offset(picks, trial)}"))


def _shared_row(trace: Trace, number: str) -> Row:
    """One row, for all the trials of a tile."""
    place = row(trace, "%table", number)
    response = Value(REAL, trace.load_number(place, "%dimension"))
    return Lanes(trace, Value(REAL, is_field=True, place=place, shared=True)), Lanes(trace, response)


def _own_rows(numbers: Lanes) -> Row:
    """A row for each trial."""
    trace = numbers.trace
    _store_picks(numbers, picks := trace.at_entry(f"alloca {trace.type(WORD)}"))
    field = transposes.to_lanes(
        trace, [_picked_row(trace, picks, each) for each in range(trace.layout.trials)]
    )
    return Lanes(trace, field), Lanes(trace, trace.element(field, "%dimension"))
