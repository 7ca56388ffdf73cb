"""The product of a constant matrix and a vector, inside a kernel whose lanes hold trials.

Each entry of the matrix is read once for all the lanes, and a block of the result's coordinates is summed side
by side. Every sum runs in the order of the coordinates, so the result is the same at any width.
"""

import numpy as np

from sgdbounds_verify.engine.compiler.trace import LoopVariable
from sgdbounds_verify.engine.compiler.values import LINE, REAL, Unsupported, Value
from sgdbounds_verify.problems.kernel_functions import Array

_SUMS = 128
"""The partial sums that fit in a processor's vector registers, with room to spare."""


def product(matrix: np.ndarray, vector: Array) -> Array:
    """`matrix @ vector`. The kernel's text depends on the matrix's shape."""
    trace, lanes = vector.trace, type(vector)
    if matrix.ndim != 2 or vector.ndim != 2 or matrix.shape[1] != len(vector) or trace.layout.coordinates > 1:
        raise Unsupported(f"multiply this value by a matrix of shape {matrix.shape}")
    (m, n), size = matrix.shape, min(LINE, _SUMS // trace.layout.width)
    padded = np.pad(matrix.astype(float), ((0, -m % size), (0, 0)))
    entries = trace.matrix(padded.reshape(-1, size, n).transpose(0, 2, 1).ravel(), len(padded))
    value, result = vector.numeric().value, trace.scratch()
    with trace.counting(len(padded) // size) as block:
        totals = [LoopVariable(trace, trace.literal(0.0, REAL)) for _ in range(size)]
        first = trace.whole("mul", block, size)
        with trace.counting(n) as index:
            factor = lanes(trace, trace.element(value, index))
            start = trace.whole("add", trace.whole("mul", first, n), trace.whole("mul", index, size))
            for offset, total in enumerate(totals):
                entry = lanes(trace, Value(REAL, trace.load_number(trace.offset(entries, start), offset)))
                total.set(entry.call("fmuladd", factor, lanes(trace, total.get())).value)
        for offset, total in enumerate(totals):
            trace.store(total.get().name, trace.vector(result, trace.whole("add", first, offset)))
    return lanes(trace, Value(REAL, is_field=True, place=result, length=trace.length(m)))
