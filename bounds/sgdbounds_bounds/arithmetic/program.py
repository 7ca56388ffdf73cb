"""The one walk of an expression tree. An `Arithmetic` decides what kind of number comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy

from sgdbounds_bounds.arithmetic.time_limit import check_time

FUNCTIONS = frozenset(
    {"exp", "log", "sin", "cos", "tanh", "sinh", "cosh", "atan", "erf", "Abs", "sign", "floor", "ceiling"}
)
_FOLDS = {"Add": "add", "Mul": "mul", "Min": "Min", "Max": "Max"}


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """A kind of number.

    `constant` converts a rational, pi, e or an infinity. `operations` holds the names in `FUNCTIONS`,
    `sqrt`, the binary `add`, `mul`, `Min`, `Max` and `pow`, and `ipow`, whose exponent is a Python int.
    """

    constant: Callable[[sympy.Expr], Any]
    operations: Mapping[str, Callable[..., Any]]


class Program:
    """Expressions flattened to a list of operations, with shared parts computed once.

    Whatever is not arithmetic (a symbol, a sum over steps, a reduction) is a leaf, which the caller values.
    """

    def __init__(self, *expressions: sympy.Expr) -> None:
        self._slots: dict[sympy.Basic, int] = {}
        self._steps: list[tuple[str, Any, Any]] = []
        self._outputs = [self._add(expression) for expression in expressions]
        self.leaves: tuple[sympy.Expr, ...] = tuple(a for name, a, _ in self._steps if name == "leaf")

    def __call__(self, leaf: Callable[[sympy.Expr], Any], arithmetic: Arithmetic) -> list[Any]:
        """The value of each expression."""
        check_time()
        values: list[Any] = []
        operations = arithmetic.operations
        for name, a, b in self._steps:
            if name == "leaf":
                values.append(leaf(a))
            elif name == "constant":
                values.append(arithmetic.constant(a))
            elif name == "ipow":
                values.append(operations[name](values[a], b))
            elif b is None:
                values.append(operations[name](values[a]))
            else:
                values.append(operations[name](values[a], values[b]))
        return [values[slot] for slot in self._outputs]

    def _emit(self, name: str, a: Any, b: Any = None) -> int:
        self._steps.append((name, a, b))
        return len(self._steps) - 1

    def _add(self, node: sympy.Expr) -> int:
        if node not in self._slots:
            self._slots[node] = self._translate(node)
        return self._slots[node]

    def _translate(self, node: sympy.Expr) -> int:
        if hasattr(node, "definition"):  # an abbreviation
            return self._add(node.definition)
        if node.is_Number or node.is_NumberSymbol:
            return self._emit("constant", node)
        if node.func.__name__ in _FOLDS:
            slot = self._add(node.args[0])
            for argument in node.args[1:]:
                slot = self._emit(_FOLDS[node.func.__name__], slot, self._add(argument))
            return slot
        if node.is_Pow:
            base, exponent = self._add(node.base), node.exp
            if exponent.is_Integer:
                return self._emit("ipow", base, int(exponent))
            if exponent.is_Rational and exponent.q == 2:
                root = self._emit("sqrt", base)
                return root if exponent.p == 1 else self._emit("ipow", root, int(exponent.p))
            return self._emit("pow", base, self._add(exponent))
        if node.func.__name__ in FUNCTIONS:
            return self._emit(node.func.__name__, self._add(node.args[0]))
        return self._emit("leaf", node)


@lru_cache(maxsize=4096)
def program(*expressions: sympy.Expr) -> Program:
    return Program(*expressions)


def compute(expression: sympy.Expr, values: Mapping[Any, Any], arithmetic: Arithmetic) -> Any:
    """One expression's value, given the value of each of its leaves."""
    return program(expression)(values.__getitem__, arithmetic)[0]
