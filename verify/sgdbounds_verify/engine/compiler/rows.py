"""Means over the rows of a data set, inside a kernel."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sgdbounds_verify.engine.compiler.kernel import aligned
from sgdbounds_verify.engine.compiler.lanes import Lanes
from sgdbounds_verify.engine.compiler.trace import LoopVariable, Trace
from sgdbounds_verify.engine.compiler.values import (
    ACROSS_FROM,
    ACROSS_WIDTH,
    REAL,
    SPARE_ROWS,
    WORD,
    Layout,
    Value,
)
from sgdbounds_verify.problems.kernel_functions import Array, assemble

Row = tuple[Array, Array]
"""Its features and its response."""

Term = Callable[[Array, Array], Array]
"""A function of a row's prediction and its response."""

_TOGETHER = 4
"""Rows that share one pass over the coordinates, so that their sums do not wait for each other."""

_BLOCK = SPARE_ROWS
"""The coordinates that are read from a row at once when each lane has a row of its own."""


def _padding(layout: Layout) -> int:
    """A row's length is a multiple of this, so that no load straddles two cache lines or leaves the row."""
    return ACROSS_WIDTH if layout.dimension >= ACROSS_FROM else _BLOCK


def table(features: np.ndarray, responses: np.ndarray, layout: Layout) -> np.ndarray:
    """Each row, followed by its response."""
    count, n = features.shape
    rows = aligned(count, (n // _padding(layout) + 1) * _padding(layout))
    rows[:, :n], rows[:, n] = features, responses
    return rows


def _whole(number: Lanes) -> Callable[[int], str]:
    """Each lane, rounded down. A uniform variate times a count stays below the count."""
    trace, words = number.trace, number.emit(WORD, "fptosi $T {} to $R").value.name
    return lambda lane: trace.assign(f"extractelement {trace.type(WORD)} {words}, i32 {lane}")


def _address(trace: Trace, number: str) -> str:
    last = trace.assign(f"or i64 %dimension, {_padding(trace.layout) - 1}")
    return trace.offset("%table", trace.assign(f"mul i64 {number}, {trace.assign(f'add i64 {last}, 1')}"))


def _same_row(trace: Trace, number: str) -> Row:
    place = _address(trace, number)
    response = Value(REAL, trace.load_number(place, "%dimension"))
    return Lanes(trace, Value(REAL, is_field=True, place=place, shared=True)), Lanes(trace, response)


def _shuffled(trace: Trace, size: int, a: str, b: str, picks: list[int]) -> str:
    vector = f"<{size} x double>"
    return trace.assign(f"shufflevector {vector} {a}, {vector} {b}, {trace.constants(picks, 'i32')}")


def _transposed(trace: Trace, blocks: list[str]) -> list[str]:
    """From a block of four coordinates for each lane to a vector of lanes for each coordinate."""
    width, vectors = trace.layout.width, []
    for first in range(_BLOCK):
        parts, size = blocks[first::_BLOCK], _BLOCK
        while size < width:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts, size = [_shuffled(trace, size, a, b, list(range(2 * size))) for a, b in pairs], 2 * size
        vectors += parts
    # Each round swaps one bit of the vector's number with that bit of the lane's.
    for bit in (1, 2):
        mix = partial(_shuffled, trace, width)
        picks = [(lane & ~bit) + width * bool(lane & bit) for lane in range(width)]
        vectors = [
            mix(vectors[index & ~bit], vectors[index | bit], [pick + (index & bit) for pick in picks])
            for index in range(_BLOCK)
        ]
    return vectors


def _row_for_each_lane(trace: Trace, number: Callable[[int], str]) -> Row:
    """Whole blocks, transposed, come several times faster than a gather instruction brings them."""
    rows = [_address(trace, number(lane)) for lane in range(trace.layout.width)]
    place, block = trace.scratch(), trace.name()
    with trace.counting(trace.assign(f"add i64 {trace.assign(f'udiv i64 %dimension, {_BLOCK}')}, 1"), block):
        first = trace.assign(f"mul i64 {block}, {_BLOCK}")
        blocks = [
            trace.assign(f"load <{_BLOCK} x double>, ptr {trace.offset(row, first)}, align 8") for row in rows
        ]
        for offset, vector in enumerate(_transposed(trace, blocks)):
            trace.store(vector, trace.offset(trace.offset(place, first, vectors=True), offset, vectors=True))
    features = Lanes(trace, Value(REAL, is_field=True, place=place))
    return features, Lanes(trace, trace.element(features.value, "%dimension"))


def _member(trace: Trace, index: str, rows: int, variates: Array) -> Row:
    if variates is None:
        return _same_row(trace, index)
    number = _whole(Lanes(trace, trace.element(variates.value, index)) * np.float64(rows))
    return _same_row(trace, number(0)) if trace.layout.across else _row_for_each_lane(trace, number)


def mean(
    term: Term, x: Array, rows: int, batch: tuple[int, Array] | None = None, *, along: bool = False
) -> Array:
    """The term's mean over all rows, or over a batch: its size, and a uniform variate for each member.

    With `along`, each term multiplies its row's features, as in a gradient.
    """
    trace, (count, variates) = x.trace, batch or (rows, None)
    together = 2 * _TOGETHER if batch is None else _TOGETHER if count >= _TOGETHER else 1
    total, index = LoopVariable(trace, (assemble(x, 0.0, {}) if along else x.lift(0.0)).value), trace.name()
    rounds, last = (_whole(x.lift(np.float64(number)))(0) for number in (-(-count // together), count - 1))
    with trace.counting(rounds, index):
        # The last round may run past the end. It then repeats the last member, with no weight.
        first = trace.assign(f"mul i64 {index}, {together}")
        numbers = [trace.assign(f"add i64 {first}, {offset}") for offset in range(together)]
        inside = [trace.assign(f"icmp sle i64 {number}, {last}") for number in numbers]
        members = [
            _member(trace, trace.assign(f"select i1 {kept}, i64 {number}, i64 {last}"), rows, variates)
            for kept, number in zip(inside, numbers, strict=True)
        ]
        predictions = [features.dot(x) for features, _ in members]
        terms = [
            term(prediction, response).emit(REAL, f"select i1 {kept}, $T {{}}, $T zeroinitializer")
            for prediction, (_, response), kept in zip(predictions, members, inside, strict=True)
        ]
        running = Lanes(trace, total.get())
        for each, (features, _) in zip(terms, members, strict=True):
            running = running + (each * features if along else each)
        total.set(running.value)
    return Lanes(trace, total.get()) * np.float64(1 / count)
