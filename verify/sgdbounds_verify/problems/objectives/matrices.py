"""Matrices in a formula: `@` and `.T`, reduced to products of one matrix with one vector."""

from functools import lru_cache

import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Node, VectorSum
from sgdbounds_verify.problems.objectives.derivatives import (
    Matrix,
    MatVec,
    by_element,
    count_elements,
    distinct_nodes,
)

_MOST_PARTS = 20_000
_MISUSED = "a matrix can only be scaled, added to another, or multiplied with @, as in dot(x, Q@x)"


class _Chain(Node):
    """The product of two matrices, kept until a vector is given to it."""


def _is_matrix(node: sympy.Basic) -> bool:
    return isinstance(node, Matrix) or (not isinstance(node, MatVec) and any(map(_is_matrix, node.args)))


def matmul(left: sympy.Expr, right: sympy.Expr) -> sympy.Expr:
    """left @ right, as NumPy has it."""
    if not all(_is_matrix(side) or by_element(side) for side in (left, right)):
        raise InputError("@ needs a matrix or a vector on each side; multiply numbers with *")
    if _is_matrix(left):
        return _Chain(left, right) if _is_matrix(right) else _applied(left, right)
    return _applied(transpose(right), left) if _is_matrix(right) else VectorSum(left * right)


def transpose(node: sympy.Expr) -> sympy.Expr:
    if isinstance(node, Matrix):
        return node.T
    if not _is_matrix(node):
        return node
    parts = list(map(transpose, node.args))
    return _Chain(*parts[::-1]) if isinstance(node, _Chain) else node.func(*parts)


def _applied(matrix: sympy.Expr, vector: sympy.Expr) -> sympy.Expr:
    if _count_parts(vector) > _MOST_PARTS:
        raise InputError(
            "its products of matrices are too long to write out; give their result as one matrix"
        )
    if isinstance(matrix, Matrix):
        return MatVec(matrix, vector)
    if isinstance(matrix, _Chain):
        return _applied(matrix.args[0], _applied(matrix.args[1], vector))
    if matrix.is_Add:
        return sympy.Add(*(_applied(term, vector) for term in matrix.args))
    inner, factors = sympy.sift(matrix.args, _is_matrix, binary=True)
    if not matrix.is_Mul or len(inner) != 1 or any(map(by_element, factors)):
        raise InputError(_MISUSED)
    return sympy.Mul(*factors) * _applied(inner[0], vector)


@lru_cache(maxsize=4096)
def _count_parts(node: sympy.Basic) -> int:
    return 1 + sum(map(_count_parts, node.args))


def shape_fault(expression: sympy.Expr, dimension: int) -> str:
    """What does not fit among the formula's matrices and vectors, or "" if all does."""
    if _is_matrix(expression):
        return _MISUSED
    for node in distinct_nodes(expression):
        sizes = sorted({count_elements(part, dimension) for part in node.args} - {0})
        if isinstance(node, MatVec) and sizes != [node.args[0].shape[1]]:
            return "a matrix of {} rows and {} columns meets a vector of {} numbers".format(
                *node.args[0].shape, *sizes
            )
        if len(sizes) > 1:
            return f"a vector of {sizes[0]} numbers meets one of {sizes[1]}; x has {dimension}"
    return ""
