"""The product of a constant matrix and a vector, inside a kernel whose lanes hold trials.

Each entry of the matrix is read once for all the lanes, and a block of the result's coordinates is summed side
by side. Every sum runs in the order of the coordinates, so the result is the same at any width.
"""

import numpy as np

from sgdbounds_verify.engine.compiler.trace import LoopVariable, Trace
from sgdbounds_verify.engine.compiler.values import REAL, Unsupported, Value
from sgdbounds_verify.problems.kernel_functions import Array

_SUMS = 64
"""The partial sums that fit in a processor's vector registers, with room to spare."""


def product(matrix: np.ndarray, vector: Array) -> Array:
    """`matrix @ vector`. The kernel's text depends on the matrix's shape."""
    trace, lanes = vector.trace, type(vector)
    if matrix.ndim != 2 or vector.ndim != 2 or matrix.shape[1] != len(vector) or trace.layout.across:
        raise Unsupported(f"multiply this value by a matrix of shape {matrix.shape}")
    (m, n), size = matrix.shape, min(8, _SUMS // trace.layout.width)
    padded = np.pad(matrix.astype(float), ((0, -m % size), (0, 0)))
    entries = trace.matrix(padded.reshape(-1, size, n).transpose(0, 2, 1).ravel(), len(padded))
    value = vector.numeric().value
    value = trace.spread(value) if value.shared else value
    result, block, index = trace.scratch(), trace.name(), trace.name()
    with trace.counting(str(len(padded) // size), block):
        totals = [LoopVariable(trace, trace.literal(0.0, REAL)) for _ in range(size)]
        with trace.counting(str(n), index):
            factor = lanes(trace, trace.element(value, index))
            first = _place(trace, _place(trace, entries, block, n * size), index, size)
            for offset, total in enumerate(totals):
                entry = lanes(trace, Value(REAL, trace.load_number(first, offset)))
                total.set(entry.call("fmuladd", factor, lanes(trace, total.get())).value)
        first = _place(trace, result, block, size * trace.layout.width)
        for offset, total in enumerate(totals):
            trace.store(total.get().name, trace.offset(first, offset, vectors=True))
    return lanes(trace, Value(REAL, is_field=True, place=result, length=trace.length(m)))


def _place(trace: Trace, start: str, index: str, stride: int) -> str:
    return trace.offset(start, trace.assign(f"mul i64 {index}, {stride}"))
