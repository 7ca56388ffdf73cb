"""Bounds on the eigenvalues of a formula's Hessian."""

from functools import cached_property

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.spans import Span, above, meet, widened
from sgdbounds_bounds.formulas.expressions import Reduction, Vector, VectorSum
from sgdbounds_verify.constants.base import EPSILON
from sgdbounds_verify.constants.cells import Cells
from sgdbounds_verify.constants.exact import exact_norm
from sgdbounds_verify.constants.ranges import Lengths, Range, elements
from sgdbounds_verify.constants.region import Ranges, SetEnclosure
from sgdbounds_verify.problems.objectives import derivatives
from sgdbounds_verify.problems.objectives.derivatives import Gradient, differentiate, distinct_nodes, has_x

_W = Vector("w", real=True)
_LARGEST_MATRIX = {True: 64, False: 1500}
"""The most rows of a Hessian that is written out, for formulas of vectors alone, and for the others."""


def has_jump(expression: sympy.Expr) -> bool:
    return any(map(has_x, expression.atoms(*derivatives.JUMPS)))


class Curvature:
    """A formula's Hessian, held as its product with a direction w, which does not grow with n."""

    def __init__(self, expression: sympy.Expr, region: SetEnclosure) -> None:
        self.region, self.jumps = region, has_jump(expression)
        first = differentiate(expression, region.size)
        self.slopes = [_absorb_signs(slope) for slope in (first.vector, *first.coordinates.values())]
        self.parts = {index: sympy.Symbol(f"w{index}", real=True) for index in first.coordinates}

    @cached_property
    def continuous(self) -> bool:
        """Whether the gradient is proved to have no jump."""
        nodes = list(filter(has_x, distinct_nodes(*self.slopes)))
        if self.jumps or any(isinstance(node, derivatives.Leader) for node in nodes):
            return False
        ranges = self.region.ranges(self.region.whole)
        spans = (ranges.of(node.args[0]).span for node in nodes if isinstance(node, sympy.sign))
        return all(np.all((span.low > 0) | (span.high < 0)) for span in spans)

    @cached_property
    def available(self) -> bool:
        """Whether the Hessian tells how the gradient changes, and is short enough to write out."""
        try:
            return self.continuous and self.cost > 0
        except derivatives.TooInvolved:
            return False

    @cached_property
    def _product(self) -> Gradient:
        named = (slope * part for slope, part in zip(self.slopes[1:], self.parts.values(), strict=True))
        return differentiate(sympy.Add(VectorSum(self.slopes[0] * _W), *named), self.region.size)

    @property
    def cost(self) -> int:
        """The work on one cell, in operations on a vector."""
        return self._product.size * (2 + self.region.size * self.region.has_vectors)

    @cached_property
    def _diagonal_and_rest(self) -> tuple[sympy.Expr, Gradient]:
        vector, zero = self._product.vector, sympy.S.Zero
        mixing = vector.atoms(Reduction, derivatives.MatVec)
        mixed = [node for node in mixing if node.has(_W, *self.parts.values())]
        diagonal = vector.xreplace(dict.fromkeys([*mixed, *self.parts.values()], zero) | {_W: sympy.S.One})
        rest = vector.xreplace({node: node for node in mixed} | {_W: zero})
        return diagonal, Gradient(rest, self._product.coordinates)

    def eigenvalues(self, cells: Cells) -> Span:
        """An interval for each cell, which holds every eigenvalue at every point of it."""
        return self._whole_eigenvalues if cells is self.region.whole else self._eigenvalues(cells)

    @cached_property
    def _whole_eigenvalues(self) -> Span:
        return self._eigenvalues(self.region.whole)

    def exact_size(self) -> sympy.Expr:
        """The greatest sum of sizes along a row, which no eigenvalue of a symmetric matrix passes."""
        return exact_norm(self._product, self.region, "l1", [_W, *self.parts.values()])

    def exact_least(self) -> sympy.Expr | None:
        """The least eigenvalue, if the Hessian is diagonal and its entries are fractions."""
        vector, named = self._product.vector, self._product.coordinates
        if vector != 0 and not named:
            entries = [vector / _W]
        elif vector == 0 and len(named) == self.region.size:
            entries = [entry / self.parts.get(index, _W) for index, entry in named.items()]
        else:
            return None
        return min(entries) if all(entry.is_Rational for entry in entries) else None

    def _eigenvalues(self, cells: Cells) -> Span:
        region, span = self.region, Span(-np.inf, np.inf)
        written_out = region.size <= _LARGEST_MATRIX[region.has_vectors and not region.matrices]
        if written_out:
            span = meet(span, self._from_entries(cells))
        if region.has_vectors or not written_out:
            span = meet(span, self._from_structure(cells))
        return span

    def _from_structure(self, cells: Cells) -> Span:
        """Weyl's inequality: the rest moves the diagonal's eigenvalues by no more than its norm."""
        diagonal, rest = self._diagonal_and_rest
        unit = Span(np.float64(-1), np.float64(1))
        directions = {_W: Range(unit, Lengths(np.inf, 1.0))} | dict.fromkeys(self.parts.values(), Range(unit))
        ranges = Ranges(self.region, cells, directions, nodes=self._product.size)
        low, high = elements(ranges.of(diagonal).span)
        spill = self.region.algebra.lengths(ranges.of_gradient(rest)).l2.ravel()
        ends = widened(low.min(axis=1).ravel() - spill, high.max(axis=1).ravel() + spill)
        return Span(*(np.broadcast_to(end, cells.low.shape[1]) for end in ends))

    def _from_entries(self, cells: Cells) -> Span:
        m, count = cells.low.shape
        axes = np.eye(m)[None, :, :, None]
        directions = {_W: Range(Span(axes, axes))}
        for index, part in self.parts.items():
            directions[part] = Range(Span(*[axes[:, [self.region.rows[index]]]] * 2))
        entries = Ranges(self.region, cells, directions, in_pieces=False).of_gradient(self._product).span
        low, high = (np.broadcast_to(end[0], (m, m, count)).transpose(2, 0, 1) for end in elements(entries))
        low, high = np.maximum(low, low.mT), np.minimum(high, high.mT)
        return Span(-_top_eigenvalue(-high, -low), _top_eigenvalue(low, high))


def _top_eigenvalue(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For each symmetric interval matrix, the better of Gershgorin's bound and its middle's, widened."""
    m = low.shape[1]
    diagonal, error = np.eye(m, dtype=bool), 8 * (m + 2) * EPSILON
    finite = np.isfinite(high - low).all(axis=(1, 2))
    low, high = (np.where(finite[:, None, None], end, 0.0) for end in (low, high))
    sizes = np.maximum(-low, high)
    discs = high.diagonal(axis1=1, axis2=2) + above(np.where(diagonal, 0.0, sizes).sum(axis=2), error)
    middle = np.where(diagonal, high, (low + high) / 2)
    spread = (np.where(diagonal, 0.0, (high - low) / 2) + m * error * sizes).sum(axis=2).max(axis=1)
    top = np.minimum(discs.max(axis=1), np.linalg.eigvalsh(middle)[:, -1] + spread)
    return np.where(finite, above(top), np.nan)


def _absorb_signs(expression: sympy.Expr) -> sympy.Expr:
    """u sign(u) is |u|, which does not jump: so |x|^3 is seen to be smooth."""

    def absorbed(product: sympy.Mul) -> sympy.Expr:
        powers = product.as_powers_dict()
        for node in product.args:
            if isinstance(node, sympy.sign) and sympy.sympify(powers[node.args[0]]).is_positive:
                return product / node / node.args[0] * sympy.Abs(node.args[0])
        return product

    if all(absorbed(node) is node for node in distinct_nodes(expression) if node.is_Mul):
        return expression
    return expression.replace(lambda node: node.is_Mul, absorbed)
