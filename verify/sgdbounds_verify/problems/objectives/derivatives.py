"""The gradient of a formula, as formulas whose size does not grow with the dimension."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Node, Reduction, Vector, VectorMax, VectorNorm, VectorSum

X = Vector("x", real=True)
JUMPS = (sympy.sign, sympy.floor, sympy.ceiling)

MAX_FACTORS = 50_000

_TINY = sympy.Rational(1, 2**501)
"""Small enough that intervals take it for 0, and large enough that dividing by it twice does not overflow."""

_ARGUMENT = sympy.Dummy("t", real=True)


class TooInvolved(InputError):
    """A derivative would be too long to write out."""


class Leader(Node):
    """The vector that is 1 at the lowest index of its argument's largest element, and 0 elsewhere."""


class Differentiable(Node):
    """A node that brings its own rule of differentiation."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        """The weight of one argument, given the node's own."""
        raise NotImplementedError


class Matrix(sympy.Symbol):
    """A matrix among the user's values. Its name holds its shape: m3_20_5 has the transpose t3_5_20."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(int, self.name.split("_")[1:]))

    @property
    def T(self) -> "Matrix":
        stem, rows, columns = self.name.split("_")
        return Matrix(f"{'t' if stem[0] == 'm' else 'm'}{stem[1:]}_{columns}_{rows}", real=True)


class MatVec(Differentiable):
    """A `Matrix` times a vector, or times the vector that repeats a number."""

    def pulled_back(self, index: int, weight: sympy.Expr) -> sympy.Expr:
        factor, vector = weight.as_coeff_Mul()
        return factor * MatVec(self.args[0].T, vector)


@dataclass(frozen=True)
class Gradient:
    """Element i is that of `vector`, which may be one number for all, plus any `coordinates[i]`."""

    vector: sympy.Expr
    coordinates: dict[int, sympy.Expr]

    @property
    def size(self) -> int:
        return count_nodes(self.vector, *self.coordinates.values())


def distinct_nodes(*expressions: sympy.Expr) -> set[sympy.Basic]:
    """SymPy's own walks visit a shared part as often as it is used, which in a derivative is very often."""
    seen, waiting = set(), list(expressions)
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            waiting += node.args
    return seen


def count_nodes(*expressions: sympy.Expr) -> int:
    """Roughly how many operations they take."""
    return sum(max(len(node.args) - 1, 1) for node in distinct_nodes(*expressions))


def coordinate(index: int) -> sympy.Symbol:
    """The symbol of the coordinate at this index, counted from 0."""
    return sympy.Symbol(f"x{index + 1}", real=True)


def coordinate_index(node: sympy.Basic) -> int | None:
    is_coordinate = node.is_Symbol and node.name.startswith("x") and node != X
    return int(node.name[1:]) - 1 if is_coordinate else None


@lru_cache(maxsize=2**14)
def has_x(node: sympy.Basic) -> bool:
    """Whether it depends on the point."""
    return node.name.startswith("x") if node.is_Symbol else any(map(has_x, node.args))


def by_element(node: sympy.Basic) -> bool:
    """Whether it is a vector."""
    return bool(count_elements(node, 1))


@lru_cache(maxsize=2**14)
def count_elements(node: sympy.Basic, dimension: int) -> int:
    """A vector's length, or 0 for a number. A vector such as v2_30 has its own length in its name."""
    if isinstance(node, Vector):
        return int(node.name.partition("_")[2] or dimension)
    if isinstance(node, MatVec):
        return node.args[0].shape[0]
    inner = () if isinstance(node, Reduction) else node.args
    return max((count_elements(part, dimension) for part in inner), default=0)


def differentiate(expression: sympy.Expr, dimension: int) -> Gradient:
    """Reverse-mode differentiation: each node hands its weight in the result down to its arguments."""
    weights: dict[sympy.Symbol, list[sympy.Expr]] = defaultdict(list)

    work = 0

    def hand_down(node: sympy.Expr, weight: sympy.Expr, among: int) -> None:
        nonlocal work
        work += 1 + len(sympy.Mul.make_args(weight))
        if work > MAX_FACTORS:
            raise TooInvolved(
                f"the objective's derivative is past the limit of {MAX_FACTORS:,} factors; write it with vectors"
            )
        if among and not by_element(node):
            weight = VectorSum(weight) if by_element(weight) else among * weight
        if node.is_Symbol:
            weights[node].append(weight)
            return
        # The length of the vectors among which the node's arguments stand.
        if isinstance(node, MatVec):
            among = node.args[0].shape[1]
        elif isinstance(node, Reduction):
            among = count_elements(node.args[0], dimension) or dimension
        else:
            among = count_elements(node, dimension)
        for argument, share in _shares(node, weight):
            hand_down(argument, share, among)

    if has_x(expression):
        hand_down(expression, sympy.S.One, 0)
    vector = sympy.Add(*weights.pop(X, []))
    return Gradient(vector, {int(node.name[1:]) - 1: sympy.Add(*terms) for node, terms in weights.items()})


def _shares(node: sympy.Expr, weight: sympy.Expr) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
    """The parts through which a node depends on the point, each with its weight."""
    if isinstance(node, JUMPS):
        return
    if node.is_Pow and node.exp.is_Rational and node.exp > 1 and _is_ramp(node.base):
        # max(u, 0)^p has no kink, and its gradient should show none.
        yield sympy.Add(*node.base.args), weight * node.exp * node.base ** (node.exp - 1)
        return
    if isinstance(node, sympy.Max | sympy.Min):
        # By halves, so that each weight has few factors. The first half wins a tie.
        half = len(node.args) // 2
        first, second = (node.func(*part, evaluate=False) for part in (node.args[:half], node.args[half:]))
        switch = _if_positive(second - first if node.func is sympy.Max else first - second)
        yield from (
            each for each in ((first, weight * (1 - switch)), (second, weight * switch)) if has_x(each[0])
        )
        return
    for index, argument in enumerate(node.args):
        if has_x(argument) and isinstance(node, Differentiable):
            yield argument, node.pulled_back(index, weight)
        elif has_x(argument):
            yield argument, weight * _partial(node, index)


def _is_ramp(node: sympy.Expr) -> bool:
    return isinstance(node, sympy.Max | sympy.Min) and len(node.args) == 2 and 0 in node.args and has_x(node)


def _partial(node: sympy.Expr, index: int) -> sympy.Expr:
    """The node's derivative in one of its arguments."""
    if node.is_Add or isinstance(node, VectorSum):
        return sympy.S.One
    if node.is_Mul:
        return sympy.Mul(*node.args[:index], *node.args[index + 1 :])
    argument = node.args[index]
    if isinstance(node, VectorMax):
        return Leader(argument)
    if isinstance(node, VectorNorm):
        return argument / _above_zero(node)
    if node.is_Pow and index == 1 and node.base.is_nonpositive:
        raise InputError("the objective has no gradient: in a power such as a^x, a must be above 0")
    if node.is_Pow:
        return _power_partial(node) if index == 0 else node * sympy.log(node.base)
    return node.func(_ARGUMENT).diff(_ARGUMENT).xreplace({_ARGUMENT: argument})


def _power_partial(node: sympy.Pow) -> sympy.Expr:
    base, exponent = node.args
    if exponent.is_Rational and 0 < exponent < 1:
        # A norm written out, such as sqrt(x1^2 + x2^2), has the gradient 0 at 0 like any other.
        return exponent / _above_zero(base ** (1 - exponent))
    return exponent * base ** (exponent - 1)


def _above_zero(size: sympy.Expr) -> sympy.Expr:
    return size if size.is_positive else sympy.Max(size, _TINY, evaluate=False)


def _if_positive(lead: sympy.Expr) -> sympy.Expr:
    return sympy.Max(sympy.sign(lead, evaluate=False), 0, evaluate=False)
