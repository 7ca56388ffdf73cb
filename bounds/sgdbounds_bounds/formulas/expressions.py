"""The nodes that this project adds to SymPy. None of them evaluates itself."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.symbol import Str


class Node(sympy.Expr):
    """A real number that SymPy carries along without looking inside."""

    is_commutative = True
    is_real = True
    is_number = False

    def __new__(cls, *args: Any) -> "Node":
        return super().__new__(cls, *(sympy.sympify(arg, strict=True) for arg in args))


class Named(Node):
    """An abbreviation such as tau or c_8: shown by its label, computed by its definition."""

    @property
    def name(self) -> str:
        return str(self.args[0])

    @property
    def latex(self) -> str:
        return str(self.args[1])

    @property
    def definition(self) -> sympy.Expr:
        return self.args[2]

    def sort_key(self, order: Any = None) -> Any:
        return sympy.Symbol(self.name).sort_key(order)

    def _sympystr(self, printer: Any) -> str:
        return self.name

    def _latex(self, printer: Any) -> str:
        return self.latex


def named(name: str, definition: sympy.Expr, latex: str | None = None) -> Named:
    return Named(Str(name), Str(latex or name), definition)


@lru_cache(maxsize=16384)
def has(expression: sympy.Basic, *parts: Any) -> bool:
    """SymPy's `has`, remembered, since a search asks the same of one expression at every N."""
    return bool(expression.has(*parts))


@lru_cache(maxsize=4096)
def symbols_in(*expressions: sympy.Basic) -> frozenset[sympy.Symbol]:
    return frozenset().union(*(each.atoms(sympy.Symbol) for each in expressions))


def unfold(expression: sympy.Basic) -> sympy.Basic:
    """The expression with every abbreviation written out."""
    return expression.replace(lambda node: isinstance(node, Named), lambda node: node.definition)


def abbreviations(*expressions: sympy.Basic) -> list[Named]:
    """The abbreviations used, outermost first."""
    nodes = (node for expression in expressions for node in sympy.preorder_traversal(expression))
    return list(dict.fromkeys(node for node in nodes if isinstance(node, Named)))


class Vector(sympy.Symbol):
    """A vector. Arithmetic on it is by element, until a `Reduction` makes a number of it."""


class Reduction(Node):
    """A number made from the elements of its one argument."""


class VectorSum(Reduction):
    """The sum of the elements."""


class VectorMax(Reduction):
    """The largest element."""


class VectorNorm(Reduction):
    """The Euclidean norm. Other norms are written with `VectorSum` and `VectorMax`."""


def open_vectors(expression: sympy.Basic) -> Iterator[Vector]:
    """The vectors that no reduction encloses; an expression without any is a number."""
    if isinstance(expression, Vector):
        yield expression
    elif not isinstance(expression, Reduction):
        for argument in expression.args:
            yield from open_vectors(argument)


def is_vector(expression: sympy.Basic) -> bool:
    return any(True for _ in open_vectors(expression))


class Expectation(Node):
    """E[argument]."""


class Probability(Node):
    """P[argument], where the argument is a relation."""


class Largest(Node):
    """The largest value of its argument, a term in k, over k = 1..N."""


class Rises(Node):
    """The number of stretches of k = 1..N on which its argument grows, or is not proved not to."""

    def _latex(self, printer: Any) -> str:
        return rf"\#\{{\text{{rises of }} {printer._print(self.args[0])}\}}"


class Remaining(Node):
    """Inside a sum over k, (exp(mu·r) - 1)/mu for the sum r of the steps after k; r itself if mu is 0.

    Its argument is mu. The sum's term must be step²/(a·Remaining + b), or the square of that, where b is a
    constant or a·step.
    """

    def _sympystr(self, printer: Any) -> str:
        mu = printer._print(self.args[0])
        return "remaining" if self.args[0] == 0 else f"((exp({mu}*remaining) - 1)/{mu})"

    def _latex(self, printer: Any) -> str:
        mu, rest = printer._print(self.args[0]), r"\sum_{j>k} \alpha_j"
        return rest if self.args[0] == 0 else rf"\left(e^{{{mu} {rest}}} - 1\right)/{mu}"


class WindowCount(Node):
    """The number of windows in N steps.

    The last argument of each window node is the number of steps in a window, or 0 for the projected-SGD
    paper's partition, whose windows are the longest runs of steps that sum to at most 1.
    """


class WindowSum(Node):
    """The sum over the windows of a term in `window_time`, `window_squares` and `window_step`."""


class WindowMax(Node):
    """The largest value over the windows of such a term."""


WINDOW_NODES = (WindowCount, WindowMax, WindowSum)
