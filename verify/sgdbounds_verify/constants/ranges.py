"""Intervals that carry bounds on a vector's length, so that a ball is not mistaken for its bounding box.

Arrays are [piece, element, direction, cell]. An element's range is the union over the pieces, and an axis
of length 1 stands for all of its entries alike; so a number is the vector that repeats it.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sgdbounds_bounds.arithmetic.program import Arithmetic
from sgdbounds_bounds.arithmetic.spans import SPANS, TINY, Span, above, meet, widened
from sgdbounds_verify.constants.base import EPSILON
from sgdbounds_verify.problems.quantities import norms

_SHRINKING = ("Abs", "sin", "tanh", "atan")
"""Functions for which |f(t)| <= |t|."""


class Lengths(NamedTuple):
    """Upper bounds on a vector's norms."""

    l1: Any
    l2: Any


class Range(NamedTuple):
    """An interval for each element of a vector, and bounds on its `lengths` where more is known."""

    span: Span
    lengths: Lengths | None = None


def _full(values: Any) -> np.ndarray:
    return np.reshape(values, (1,) * (4 - np.ndim(values)) + np.shape(values))


def elements(span: Span) -> Span:
    """Each element's interval, over all its pieces."""
    return Span(_full(span.low).min(axis=0, keepdims=True), _full(span.high).max(axis=0, keepdims=True))


def largest(a: Range) -> Span:
    return Span(*(end.max(axis=1, keepdims=True) for end in elements(a.span)))


def sup_norm(a: Range) -> np.ndarray:
    """A bound on every element's size."""
    size = _full(a.span.size).max(axis=(0, 1), keepdims=True)
    return size if a.lengths is None else np.minimum(size, a.lengths.l2)


class LinearMap:
    """A matrix, ready to multiply ranges by."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.rows, self.error = matrix, (sum(matrix.shape) + 8) * EPSILON
        self.weights = np.hstack([np.maximum(matrix, 0), np.maximum(-matrix, 0)])
        self.underflow = TINY * np.any((self.weights > 0) & (self.weights < TINY))
        self.row_lengths = _full(above(norms(matrix.T), self.error)[:, None, None])
        unit = np.abs(matrix).max() or 1.0
        scaled = matrix / unit if len(matrix) >= len(matrix.T) else matrix.T / unit
        gram = scaled.T @ scaled
        self.norm = above(unit * np.sqrt(np.linalg.eigvalsh(gram)[-1] + 8 * self.error * (gram.trace() + 1)))

    def _most(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Each term is raised beforehand by its own share of the sum's rounding."""
        ends = above(np.concatenate([high, -low]), 2 * self.error)
        most = np.tensordot(self.weights, np.where(endless := ends == np.inf, 0.0, ends), 1) + self.underflow
        unbounded = endless.any() and np.tensordot(self.weights, endless, 1) > 0
        return np.where(unbounded, most + np.inf, most)[None]

    def times(self, a: Range) -> Range:
        n = self.rows.shape[1]
        low, high = (
            np.broadcast_to(end[0], (n, *end.shape[2:])) for end in np.broadcast_arrays(*elements(a.span))
        )
        length = vectors(n).lengths(a).l2
        reach = above(self.row_lengths * length)
        span = meet(widened(-self._most(-high, -low), self._most(low, high)), Span(-reach, reach))
        return Range(span, Lengths(np.inf, above(self.norm * length)))


class Vectors:
    """The arithmetic of ranges in one dimension."""

    def __init__(self, n: int) -> None:
        self.n = n
        operations = {name: self._plain(name) for name in SPANS.operations}
        operations |= {name: self._shrinking(name) for name in _SHRINKING}
        operations |= {name: self._subadditive(name) for name in ("add", "Min", "Max")}
        operations |= {"mul": self.multiply, "ipow": self._power}
        self.arithmetic = Arithmetic(lambda number: Range(SPANS.constant(number)), operations)

    def _sum_above(self, terms: np.ndarray) -> np.ndarray:
        terms = np.maximum(terms, -1e290)
        error = (self.n + 2) * EPSILON * np.abs(terms).sum(axis=1, keepdims=True)
        return above((terms.sum(axis=1, keepdims=True) + error) * (self.n // terms.shape[1]))

    def lengths(self, a: Range) -> Lengths:
        sizes = _full(a.span.size).max(axis=0, keepdims=True)
        own = Lengths(self._sum_above(sizes), above(np.sqrt(self._sum_above(sizes * sizes))))
        if a.lengths is None:
            return own
        l2 = np.minimum(own.l2, np.minimum(*a.lengths))
        return Lengths(np.minimum(np.minimum(own.l1, a.lengths.l1), above(l2 * np.sqrt(self.n))), l2)

    def total(self, a: Range) -> Span:
        low, high = elements(a.span)
        l1 = self.lengths(a).l1
        return meet(Span(-self._sum_above(-low), self._sum_above(high)), Span(-l1, l1))

    def length(self, a: Range) -> Span:
        squares = self.total(Range(SPANS.operations["ipow"](a.span, 2)))
        return meet(SPANS.operations["sqrt"](squares), Span(0.0, self.lengths(a).l2))

    def multiply(self, a: Range, b: Range) -> Range:
        span = SPANS.operations["mul"](a.span, b.span)
        if a.lengths is None and b.lengths is None:
            return Range(span)
        # Hölder's inequality, each way round.
        (a1, a2), (b1, b2), a_peak, b_peak = (self.lengths(a), self.lengths(b), sup_norm(a), sup_norm(b))
        l1 = np.fmin(np.fmin(a1 * b_peak, a_peak * b1), a2 * b2)
        return Range(span, Lengths(above(l1), above(np.fmin(a2 * b_peak, a_peak * b2))))

    def _power(self, a: Range, n: int) -> Range:
        span = SPANS.operations["ipow"](a.span, n)
        if a.lengths is None or n < 2:
            return Range(span)
        l2, top = self.lengths(a).l2, sup_norm(a)
        rest = SPANS.operations["ipow"](widened(top, top), n - 2).high
        return Range(span, Lengths(above(above(l2 * l2) * rest), above(above(l2 * top) * rest)))

    @staticmethod
    def _plain(name: str) -> Callable[..., Range]:
        return lambda *parts: Range(SPANS.operations[name](*(part.span for part in parts)))

    @staticmethod
    def _shrinking(name: str) -> Callable[[Range], Range]:
        return lambda a: Range(SPANS.operations[name](a.span), a.lengths)

    def _subadditive(self, name: str) -> Callable[[Range, Range], Range]:
        def operation(a: Range, b: Range) -> Range:
            span = SPANS.operations[name](a.span, b.span)
            if a.lengths is None and b.lengths is None:
                return Range(span)
            pairs = zip(self.lengths(a), self.lengths(b), strict=True)
            return Range(span, Lengths(*(above(first + second) for first, second in pairs)))

        return operation


vectors = lru_cache(maxsize=64)(Vectors)
