"""Moving numbers between lanes, which hold one coordinate of many trials, and rows, which hold all of one."""

from sgdbounds_verify.engine.compiler.trace import Trace
from sgdbounds_verify.engine.compiler.values import LINE, REAL, Value

_BLOCK = 4
"""The coordinates that move at once."""


def row_length(trace: Trace) -> str:
    """A row holds the coordinates and at least one more number, in whole cache lines."""
    return trace.whole("add", trace.whole("or", "%dimension", LINE - 1), 1)


def row(trace: Trace, start: str, number: int | str) -> str:
    return trace.offset(start, trace.whole("mul", number, row_length(trace)))


def to_lanes(trace: Trace, rows: list[str]) -> Value:
    """A field from a row for each trial, with one number more. Blocks come several times faster than a gather."""
    if trace.layout.across:
        return Value(REAL, is_field=True, place=rows[0])
    place = trace.scratch()
    with trace.counting(_blocks(trace)) as block:
        first, size = trace.whole("mul", block, _BLOCK), _BLOCK
        with trace.lanes_of(size):
            parts = [trace.load(trace.offset(each, first)) for each in rows]
        while len(parts) > _BLOCK:
            pairs = [(parts[i], parts[i + _BLOCK]) for i in range(len(parts)) if not i & _BLOCK]
            parts, size = [_shuffled(trace, size, a, b, list(range(2 * size))) for a, b in pairs], 2 * size
        for offset, vector in enumerate(_transposed(trace, parts)):
            trace.store(vector, trace.vector(place, trace.whole("add", first, offset)))
    return Value(REAL, is_field=True, place=place)


def to_rows(trace: Trace, value: Value) -> str:
    """The address of a row for each trial, which holds the field and then zeros."""
    trace.store_field(value, field := trace.scratch())
    if trace.layout.across:
        trace.close()
        trace.store("zeroinitializer", trace.offset(field, "%dimension"))
        return field
    rows, width = trace.scratch(), trace.layout.width
    with trace.counting(_blocks(trace)) as block:
        first = trace.whole("mul", block, _BLOCK)
        places = (trace.vector(field, trace.whole("add", first, offset)) for offset in range(_BLOCK))
        vectors = _transposed(trace, [trace.load(place) for place in places])
        with trace.lanes_of(_BLOCK):
            for trial in range(width):
                vector, square = vectors[trial % _BLOCK], trial - trial % _BLOCK
                part = _shuffled(trace, width, vector, vector, list(range(square, square + _BLOCK)))
                trace.store(part, trace.offset(row(trace, rows, trial), first))
    return rows


def sums(trace: Trace, vectors: list[str]) -> str:
    """From a vector for each lane to one vector of their sums."""
    for level in range(trace.layout.width.bit_length() - 1):
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        halves = [_exchanged(trace, a, b, 1 << level) for a, b in pairs]
        vectors = [trace.assign(f"fadd {trace.type(REAL)} {a}, {b}") for a, b in halves]
    return vectors[0]


def _blocks(trace: Trace) -> str:
    return trace.whole("add", trace.whole("udiv", "%dimension", _BLOCK), 1)


def _shuffled(trace: Trace, size: int, a: str, b: str, picks: list[int]) -> str:
    vector = f"<{size} x double>"
    return trace.assign(f"shufflevector {vector} {a}, {vector} {b}, {trace.constants(picks, 'i32')}")


def _exchanged(trace: Trace, a: str, b: str, bit: int) -> list[str]:
    """Two vectors, with this bit of the lane's number swapped for the choice between them."""
    width = trace.layout.width
    picks = [(lane & ~bit) + width * bool(lane & bit) for lane in range(width)]
    return [_shuffled(trace, width, a, b, [pick + side for pick in picks]) for side in (0, bit)]


def _transposed(trace: Trace, vectors: list[str]) -> list[str]:
    """Four vectors, with each square of four lanes transposed."""
    (a, b), (c, d) = (_exchanged(trace, vectors[i], vectors[i + 1], 1) for i in (0, 2))
    (a, c), (b, d) = _exchanged(trace, a, c, 2), _exchanged(trace, b, d, 2)
    return [a, b, c, d]
