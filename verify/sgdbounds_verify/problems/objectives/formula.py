"""An objective typed as a formula in the vector x and its coordinates x1, x2, ..."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.definedness import Definedness
from sgdbounds_bounds.formulas.expressions import Vector, VectorMax, VectorNorm, VectorSum, is_vector
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import Scope, parse, plain_name
from sgdbounds_verify.problems.objectives import derivatives
from sgdbounds_verify.problems.objectives.base import Objective, abridged, checked_dimension, finite_array
from sgdbounds_verify.problems.objectives.derivatives import Gradient, Leader, Matrix, MatVec, X, by_element
from sgdbounds_verify.problems.objectives.matrices import matmul, shape_fault, transpose

MAX_OPERATIONS = 4_000_000
MAX_ENTRIES = 4_000_000

_COORDINATE = re.compile(r"x_?([0-9]{1,9})")
OVER_ELEMENTS = {
    VectorSum: lambda elements: elements.sum(axis=0),
    VectorMax: lambda elements: elements.max(axis=0),
    VectorNorm: lambda elements: np.linalg.norm(elements, axis=0),
    Leader: lambda elements: 1.0 * (np.arange(len(elements))[:, None] == elements.argmax(axis=0)),
}


@dataclass(frozen=True, eq=False)
class FormulaObjective(Objective):
    """An objective given as a formula.

    The user's values stand under generated symbols, s0, v1, ...; `names` has what the user calls them.
    """

    expression: sympy.Expr
    dimension: int
    values: dict[sympy.Symbol, Any] = field(default_factory=dict)
    text: str = ""
    names: dict[sympy.Symbol, str] = field(default_factory=dict)
    cancelled: tuple[sympy.Rel, ...] = ()

    @classmethod
    def read(cls, text: str, dimension: int, values: Mapping[str, Any] | None = None) -> "FormulaObjective":
        dimension = checked_dimension(dimension)
        if not isinstance(text, str):
            raise InputError('objective must be a formula, such as "sum(x^2)"; for code, use from_function')
        numbers: dict[sympy.Symbol, Any] = {}
        names: dict[sympy.Symbol, str] = {}
        values = {name: finite_array(value, f"value {quote(name)}") for name, value in (values or {}).items()}
        sides = {dimension}.union(*(array.shape for array in values.values() if array.ndim == 2))
        for index, (name, array) in enumerate(values.items()):
            symbol = _symbol(name, index, array, dimension, sides)
            names[symbol] = _checked_name(name, list(names.values()))
            numbers[symbol] = array if array.ndim else float(array)
            if isinstance(symbol, Matrix):
                numbers[symbol.T] = array.T
        known = {"x": X, "n": sympy.Integer(dimension)} | {name: symbol for symbol, name in names.items()}
        operators: dict[str, Any] = {"@": matmul, ".T": transpose}
        needs = Definedness(Scope(known, lambda name: _coordinate_named(name, dimension, known), operators))
        expression = parse(text, needs.scope, "objective")
        if fault := shape_fault(expression, dimension):
            raise InputError(f"objective {quote(text)}: {fault}")
        objective = cls(expression, dimension, numbers, text, names, tuple(needs.cancelled(expression)))
        if objective.expression.atoms(Vector) and objective.size * objective.longest > MAX_OPERATIONS:
            raise InputError(
                f"objective {quote(text)} takes more than the limit of {MAX_OPERATIONS:,} operations; "
                "shorten it, or lower the dimension"
            )
        return objective

    def cancelled_parts(self) -> Iterator[tuple["FormulaObjective", bool]]:
        """What must be at least 0, or strictly above it, for the formula as typed to be defined."""
        for condition in self.cancelled:
            least = BUILT_IN["min"](condition.rhs) if is_vector(condition.rhs) else condition.rhs
            yield replace(self, expression=least, cancelled=()), isinstance(condition, sympy.Lt)

    @cached_property
    def derivative(self) -> Gradient:
        """A symmetric matrix stands for its transpose too, so that a quadratic form needs one product."""
        found = derivatives.differentiate(self.expression, self.dimension)
        same = {
            each.T: each for each in self.matrices if np.array_equal(self.values[each], self.values[each.T])
        }
        return replace(found, vector=found.vector.xreplace(same)) if same else found

    @cached_property
    def size(self) -> int:
        return derivatives.count_nodes(self.expression)

    @cached_property
    def matrices(self) -> list[Matrix]:
        return [symbol for symbol in self.expression.free_symbols if isinstance(symbol, Matrix)]

    @property
    def longest(self) -> int:
        """The length of the longest vector that it computes."""
        return max([self.dimension, *(max(matrix.shape) for matrix in self.matrices)])

    @property
    def cost(self) -> int:
        products = sum(2 * self.values[matrix].size for matrix in self.matrices)
        return self.size * (3000 + (self.longest if self.expression.has(X) else 0)) + products

    def value(self, x: np.ndarray) -> np.ndarray:
        return self.evaluate(x, self.expression)[0] + np.zeros(x.shape[1])

    def gradient(self, x: np.ndarray) -> np.ndarray:
        partials = self.derivative.coordinates
        vector, *rest = self.evaluate(x, self.derivative.vector, *partials.values())
        result = vector + np.zeros(x.shape)
        for index, partial in zip(partials, rest, strict=True):
            result[index] += partial
        return result

    def describe(self) -> str:
        return self.text or str(self.expression)

    def source(self) -> dict[str, Any]:
        values = {name: abridged(np.asarray(self.values[symbol])) for symbol, name in self.names.items()}
        return {"dimension": self.dimension, "objective": self.describe(), "values": values}

    def evaluate(self, x: Any, *expressions: sympy.Expr) -> list[Any]:
        known: dict[sympy.Basic, Any] = {X: x}
        for symbol, value in self.values.items():
            if not isinstance(symbol, Matrix):
                known[symbol] = value[:, None] if isinstance(symbol, Vector) else np.float64(value)

        def leaf(node: sympy.Basic) -> Any:
            if node not in known and node.is_Symbol:
                known[node] = x[derivatives.coordinate_index(node)]
            elif node not in known and isinstance(node, MatVec):
                matrix, vector = self.values[node.args[0]], program(node.args[1])(leaf, FLOATS)[0]
                known[node] = (
                    matrix @ vector if by_element(node.args[1]) else matrix.sum(axis=1)[:, None] * vector
                )
            elif node not in known:
                known[node] = OVER_ELEMENTS[type(node)](program(node.args[0])(leaf, FLOATS)[0])
            return known[node]

        with np.errstate(all="ignore"):
            return program(*expressions)(leaf, FLOATS)


def _symbol(name: str, index: int, array: np.ndarray, dimension: int, sides: set[int]) -> sympy.Symbol:
    """The symbol for one of the user's values. `sides` are the lengths that a vector may have."""
    if array.ndim == 0:
        return sympy.Symbol(f"s{index}", real=True)
    if array.ndim == 2 and 0 < array.size <= MAX_ENTRIES:
        return Matrix("m{}_{}_{}".format(index, *array.shape), real=True)
    if array.ndim > 1:
        raise InputError(
            f"value {quote(name)} must be a number, a vector or a matrix of 1 to {MAX_ENTRIES:,} entries"
        )
    if len(array) not in sides:
        lengths = " or ".join(map(str, sorted(sides)))
        raise InputError(f"value {quote(name)} must be a list of {lengths} numbers, not {len(array)}")
    return Vector(f"v{index}" if len(array) == dimension else f"v{index}_{len(array)}", real=True)


def _checked_name(typed: str, taken: list[str]) -> str:
    name = plain_name(str(typed))
    if not name.isidentifier() or name in ("x", *BUILT_IN, *taken) or _COORDINATE.fullmatch(name):
        raise InputError(f"value {quote(typed)} needs another name: a word that no formula already uses")
    return name


def _coordinate_named(name: str, dimension: int, known: Mapping[str, sympy.Expr]) -> sympy.Symbol:
    match = _COORDINATE.fullmatch(name)
    if match is None:
        raise InputError(f"unknown name {quote(name)}; give it in values, or {suggest(name, [*known, 'x1'])}")
    if not 1 <= int(match[1]) <= dimension:
        raise InputError(f"there is no coordinate {name}; they run from x1 to x{dimension}")
    return derivatives.coordinate(int(match[1]) - 1)
