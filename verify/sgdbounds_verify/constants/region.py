"""The ranges that formulas take on cells of a set, or on all of space."""

from collections.abc import Mapping
from functools import cached_property, lru_cache, reduce

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.arithmetic.spans import SPANS, Span, above, meet, widened
from sgdbounds_bounds.formulas.expressions import Vector, VectorMax, VectorSum
from sgdbounds_verify.constants import atoms
from sgdbounds_verify.constants.base import EPSILON
from sgdbounds_verify.constants.cells import Cells
from sgdbounds_verify.constants.ranges import Lengths, LinearMap, Range, Vectors, elements, largest, vectors
from sgdbounds_verify.problems.objectives import derivatives
from sgdbounds_verify.problems.objectives.derivatives import Gradient, Leader, MatVec, X, coordinate_index
from sgdbounds_verify.problems.objectives.formula import FormulaObjective
from sgdbounds_verify.problems.sets import ConvexSet

_OPERATIONS_ON_PIECES = 2**21
_add, _mul, _exp, _log, _ipow = (SPANS.operations[name] for name in ("add", "mul", "exp", "log", "ipow"))

LinearMaps = dict[derivatives.Matrix, LinearMap]


class SetEnclosure:
    """The coordinates that a formula uses, and where they may lie.

    `reach` is the greatest length of a point.
    """

    def __init__(self, objective: FormulaObjective, domain: ConvexSet, maps: LinearMaps) -> None:
        n, symbols = objective.dimension, objective.expression.free_symbols
        self.domain, self.nodes = domain, objective.size + objective.derivative.size
        self.vectors = {v: objective.values[v] for v in symbols if isinstance(v, Vector) and v != X}
        fresh = (each for matrix in objective.matrices for each in (matrix, matrix.T) if each not in maps)
        maps |= {each: LinearMap(objective.values[each]) for each in fresh}
        self.matrices = maps
        self.has_vectors = X in symbols or bool(self.vectors)
        named = sorted(index for index in map(coordinate_index, symbols) if index is not None)
        self.indices = list(range(n)) if self.has_vectors else named or [0]
        self.rows = {index: row for row, index in enumerate(self.indices)}
        self.size = len(self.indices)
        self.algebra = vectors(self.size)
        low, high = domain.bounding_box(n)
        self.whole = Cells(low[self.indices, None], high[self.indices, None])
        self.reach = domain.farthest(np.zeros(n))
        self.lengths = Lengths(_l1_reach(domain, n), above(float(self.reach))) if domain.bounded else None

    def algebra_of(self, expression: sympy.Expr) -> Vectors:
        """The arithmetic for vectors as long as this one."""
        return vectors(derivatives.count_elements(expression, self.size) or self.size)

    @cached_property
    def _whole_ranges(self) -> "Ranges":
        return Ranges(self, self.whole)

    def ranges(self, cells: Cells) -> "Ranges":
        """Those on the whole region are kept, since every search starts from them."""
        return self._whole_ranges if cells is self.whole else Ranges(self, cells)


def _l1_reach(domain: ConvexSet, n: int) -> np.ndarray:
    l1 = np.abs(domain.centre_point(n)).sum() + float(domain.diameter(n, "l1"))
    if (domain.bounding_box(n)[0] >= 0).all():
        l1 = domain.support(np.ones((1, n)))[0]
    return above(l1, (n + 4) * EPSILON)


class Ranges:
    """Ranges of formulas on some cells.

    `extra` gives those of any further symbols. `nodes` is the formulas' size, if not the objective's.
    """

    def __init__(
        self,
        region: SetEnclosure,
        cells: Cells,
        extra: Mapping[sympy.Symbol, Range] | None = None,
        *,
        in_pieces: bool = True,
        nodes: int = 0,
    ) -> None:
        self.region, self.algebra = region, region.algebra
        self.span = widened(cells.low[None, :, None, :], cells.high[None, :, None, :], 0)
        self.known: dict[sympy.Basic, Range] = dict(extra or {})
        for symbol, values in region.vectors.items():
            self.known[symbol] = Range(widened(values[None, :, None, None], values[None, :, None, None], 0))
        split = in_pieces and region.has_vectors and cells is region.whole
        span = self._pieces(max(nodes, region.nodes, 8)) if split else self.span
        self.known[X] = Range(span, region.lengths)

    def _pieces(self, nodes: int) -> Span:
        """Every coordinate's interval cut up at once, which costs no more cells in any dimension."""
        low, high = self.span
        if not self.region.vectors and np.all(low == low[:, :1]) and np.all(high == high[:, :1]):
            low, high = low[:, :1], high[:, :1]
        count = int(np.clip(_OPERATIONS_ON_PIECES // (low.size * nodes), 2, 2048)) // 2 * 2
        shares = (np.arange(1, count) / count)[:, None, None, None]
        cuts = np.where(np.isinf(high - low), np.tan(np.pi * (shares - 0.5)), low + shares * (high - low))
        cuts = np.clip(cuts, low, high)
        return Span(np.concatenate([low, cuts]), np.concatenate([cuts, high]))

    def of(self, expression: sympy.Expr) -> Range:
        return self._of_all(self.region.algebra_of(expression), expression)[0]

    def _of_all(self, algebra: Vectors, *expressions: sympy.Expr) -> list[Range]:
        # On a bounded set, cutting it into pieces does as much as the rewriting.
        rewritten = expressions if self.region.domain.bounded else map(atoms.with_bounded_ratios, expressions)
        return program(*rewritten)(self._leaf, algebra.arithmetic)

    def of_gradient(self, gradient: Gradient) -> Range:
        vector = self.of(gradient.vector)
        if not gradient.coordinates:
            return vector
        partials = self._of_all(self.algebra, *gradient.coordinates.values())
        spans = [elements(partial.span) for partial in partials]
        trailing = np.broadcast_shapes(*(end.shape for span in spans for end in span))[2:]
        low, high = np.zeros((2, 1, self.region.size, *trailing))
        for index, span in zip(gradient.coordinates, spans, strict=True):
            row = self.region.rows[index]
            low[:, row], high[:, row] = span.low[:, 0], span.high[:, 0]
        return self.algebra.arithmetic.operations["add"](vector, Range(Span(low, high)))

    def _leaf(self, node: sympy.Expr) -> Range:
        if node not in self.known:
            self.known[node] = self._by_rule(node)
        return self.known[node]

    def _by_rule(self, node: sympy.Expr) -> Range:
        if (index := coordinate_index(node)) is not None:
            return Range(Span(*(end[:, [self.region.rows[index]]] for end in self.span)))
        if isinstance(node, MatVec):
            matrix = self.region.matrices[node.args[0]]
            span, lengths = matrix.times(self.of(node.args[1]))
            plain = node.args[1] == X and self.region.domain.bounded
            return Range(meet(span, self._on_set(matrix.rows, matrix.rows)) if plain else span, lengths)
        (first, *rest), algebra = map(self.of, node.args), self.region.algebra_of(node.args[0])
        match node:
            case VectorSum():
                return Range(meet(algebra.total(first), self._linear(node, algebra)))
            case VectorMax():
                # Elements cannot all be least at once on a ball, and their mean knows it.
                mean = self.of(VectorSum(node.args[0]) / algebra.n).span
                return Range(meet(largest(first), Span(mean.low, np.inf)))
            case Leader():
                low, high = elements(first.span)
                may_lead = ~(high < low.max(axis=1, keepdims=True))
                alone = may_lead.sum(axis=1, keepdims=True) * (algebra.n // may_lead.shape[1]) == 1
                return Range(Span(1.0 * (may_lead & alone), 1.0 * may_lead), Lengths(1.0, 1.0))
            case atoms.Softmax():
                low, high = self.of(atoms.LogSumExp(node.args[0])).span
                shares = _exp(_add(first.span, Span(-high, -low)))
                return Range(meet(shares, Span(0.0, 1.0)), Lengths(1.0, 1.0))
            case atoms.PaddedNorm():
                length = Range(algebra.length(first))
                return length if node.args[1] == 0 else _hypot(length, *rest)
            case atoms.Hypot():
                return _hypot(first, *rest)
            case atoms.Share():
                low, high = SPANS.operations["sign"](first.span)
                ratio = _mul(first.span, _ipow(rest[0].span, -1))
                lengths = Lengths(np.inf, 1.0) if isinstance(node.args[1], atoms.PaddedNorm) else None
                return Range(meet(Span(np.minimum(low, 0), np.maximum(high, 0)), ratio), lengths)
            case atoms.LogSumExp():
                near_top = _add(largest(first), Span(0.0, above(np.log(algebra.n), 1e-14)))
                return Range(meet(near_top, _log(algebra.total(Range(_exp(first.span))))))
            case atoms.LogAddExp():
                near_top = _add(SPANS.operations["Max"](first.span, rest[0].span), Span(0.0, 0.7))
                return Range(meet(near_top, _log(_add(_exp(first.span), _exp(rest[0].span)))))
        raise NotImplementedError(node.func)

    def _linear(self, node: VectorSum, algebra: Vectors) -> Span:
        """The range of a linear function on the set itself, which is known exactly. Of others it says nothing."""
        region, n = self.region, self.region.size
        plain = region.domain.bounded and node.free_symbols <= {X, *region.vectors, *region.matrices}
        if not plain or (slope := _constant_slope(node, n)) is None:
            return Span(-np.inf, np.inf)
        slopes = (np.broadcast_to(end.ravel(), (1, n)) for end in elements(self.of(slope).span))
        return _add(algebra.total(self.of(node.args[0].xreplace({X: sympy.S.Zero}))), self._on_set(*slopes))

    def _on_set(self, low: np.ndarray, high: np.ndarray) -> Span:
        """For each row, the range of its product with x over a bounded set, if it lies between these two."""
        region = self.region
        extent = np.abs(region.whole).max(axis=0)[:, 0]
        error = above((high - low + (region.size + 4) * EPSILON * np.abs(high)) @ extent)
        bottom, top = (region.domain.support(each) + error for each in (-high, high))
        return widened(-bottom[None, :, None, None], top[None, :, None, None])


def _hypot(*parts: Range) -> Range:
    return Range(SPANS.operations["sqrt"](reduce(_add, (_ipow(part.span, 2) for part in parts))))


@lru_cache(maxsize=1024)
def _constant_slope(node: VectorSum, n: int) -> sympy.Expr | None:
    if not node.has(X) or node.has(Leader, *derivatives.JUMPS):
        return None
    gradient = derivatives.differentiate(node, n)
    return None if gradient.coordinates or derivatives.has_x(gradient.vector) else gradient.vector
