"""The functions that statements are built from, and the one way to substitute into them.

Variables carry no SymPy assumptions and the functions here evaluate at rational arguments only, so every
step that depends on a sign is taken by the prover, which knows the domain.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import sympy
from sympy import S

from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Node, named
from sgdbounds_bounds.formulas.functions import BUILT_IN, power
from sgdbounds_verify.inequalities.budget import Intractable

Signs = frozenset[int]
POSITIVE, NEGATIVE, ZERO = frozenset({1}), frozenset({-1}), frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
ANY = NONZERO | ZERO


class SignCondition(NamedTuple):
    """The condition that an expression has one of these signs."""

    expression: sympy.Expr
    signs: Signs

    def at(self, values: Mapping[Any, sympy.Expr]) -> "SignCondition":
        return SignCondition(substitute(self.expression, values), self.signs)


def compared(left: sympy.Expr, sign: str, right: sympy.Expr) -> SignCondition:
    signs = {"<": POSITIVE, ">": POSITIVE, "<=": NONNEGATIVE, ">=": NONNEGATIVE, "!=": NONZERO}
    return SignCondition(left - right if ">" in sign else right - left, signs.get(sign, ZERO))


class Inert(sympy.Function):
    """A function that SymPy does not simplify."""

    is_number = False

    def _eval_evalf(self, prec: int) -> None:
        return None


class Abs(Inert):
    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        if x.is_Rational:
            return abs(x)
        return cls(-x) if x.could_extract_minus_sign() else None


class Max(Inert):
    @classmethod
    def eval(cls, *parts: sympy.Expr) -> sympy.Expr | None:
        if len(set(parts)) == 1:
            return parts[0]
        return max(parts) if all(part.is_Rational for part in parts) else None


class floor(Inert):
    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return sympy.Integer(x.p // x.q) if x.is_Rational else None


class When(Inert):
    """When(test, a, b) is a where test > 0, and b elsewhere."""

    @classmethod
    def eval(cls, test: sympy.Expr, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr | None:
        return (a if test > 0 else b) if test.is_Rational else None


class Improper(Node):
    """The value of an expectation that does not exist. Its argument is a label, so that no two cancel."""


class Infinite(Improper):
    """The value of an expectation that diverges upwards."""


def minimum(*parts: sympy.Expr) -> sympy.Expr:
    return -Max(*(-part for part in parts))


def indicator(condition: SignCondition) -> sympy.Expr:
    x, signs = condition
    if signs in (ZERO, NONZERO):
        return When(Abs(x), int(signs == NONZERO), int(signs == ZERO))
    return When(x, 1, 0) if signs == POSITIVE else When(-x, 0, 1)


class Index(Node):
    """The running index of one `Fold`. The arguments are a serial number and its name."""

    def _sympystr(self, printer: Any) -> str:
        return str(self.args[1])


class Fold(Node):
    """A term combined over index = first..last. The arguments are (term, index, first, last)."""

    operation: Literal["add", "mul", "Max"]

    def _sympystr(self, printer: Any) -> str:
        name = {"add": "sum", "mul": "prod", "Max": "max"}[self.operation]
        return "{}({}, {}={}..{})".format(name, *map(printer._print, self.args))


class Summation(Fold):
    operation = "add"


class Product(Fold):
    operation = "mul"


class Greatest(Fold):
    operation = "Max"


class Each(Node):
    """A condition on a term for each index = first..last. The arguments are a `Fold`'s."""


def every(term: sympy.Expr, index: Index, positions: range, signs: Signs) -> SignCondition:
    """That the term has one of these signs at every position."""
    if signs in (ZERO, NONZERO):
        term, signs = (-Abs(term), NONNEGATIVE) if signs == ZERO else (Abs(term), POSITIVE)
    return SignCondition(-Greatest(-term, index, positions[0], positions[-1]), signs)


class Element(Node):
    """An element of a vector or a sequence. The arguments are its name and the position."""

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}[{printer._print(self.args[1])}]"


_REPLACED: dict[Any, Callable[..., sympy.Expr]] = {
    sympy.Pow: power,
    sympy.exp: BUILT_IN["exp"],
    sympy.Abs: Abs,
}
_NOT_REAL = tuple(map(type, (S.ComplexInfinity, S.NaN, S.ImaginaryUnit)))


def rebuild(node: sympy.Expr, arguments: Iterable[sympy.Expr]) -> sympy.Expr:
    """The node with other arguments. Raises `Intractable` where it leaves the real line."""
    arguments = tuple(arguments)
    try:
        result = _REPLACED.get(node.func, node.func)(*arguments)
    except InputError:  # A power too large to multiply out: hide its base from SymPy.
        if node.is_Pow and arguments[0] == 0:
            raise Intractable from None
        bases = arguments[:1] if node.is_Pow else parts(arguments[0], sympy.log)
        hidden = {base: named("base", base) for base in bases}
        result = node.func(arguments[0].xreplace(hidden), *arguments[1:])
    if parts(result, *_NOT_REAL):
        raise Intractable
    return result


def transform(expression: sympy.Expr, rule: Callable[[sympy.Expr], sympy.Expr | None]) -> sympy.Expr:
    """The expression with each outermost part for which the rule has an answer replaced by it."""
    done: dict[sympy.Expr, sympy.Expr] = {}

    def visit(node: sympy.Expr) -> sympy.Expr:
        if node not in done:
            answer = rule(node)
            done[node] = descend(node) if answer is None else answer
        return done[node]

    def descend(node: sympy.Expr) -> sympy.Expr:
        if isinstance(node, When) and (test := visit(node.args[0])).is_Rational:
            # The branch not taken may be undefined here.
            return visit(node.args[1 if test > 0 else 2])
        arguments = tuple(map(visit, node.args))
        return node if arguments == node.args else rebuild(node, arguments)

    return visit(expression)


def substitute(expression: sympy.Expr, values: Mapping[Any, sympy.Expr]) -> sympy.Expr:
    return transform(expression, values.get) if values else expression


@lru_cache(maxsize=4096)
def parts(expression: sympy.Expr, *kinds: Any) -> tuple[Any, ...]:
    """The distinct subexpressions of these kinds, innermost first."""
    inner = [part for argument in expression.args for part in parts(argument, *kinds)]
    return tuple(dict.fromkeys([*inner, expression] if isinstance(expression, kinds) else inner))


@lru_cache(maxsize=4096)
def size(expression: sympy.Expr) -> int:
    """The number of nodes, were it written out."""
    return 1 + sum(map(size, expression.args))


def variables(*expressions: sympy.Expr) -> list[sympy.Symbol]:
    return sorted({x for e in expressions for x in parts(e, sympy.Symbol)}, key=lambda x: x.name)


@lru_cache(maxsize=4096)
def unknowns(expression: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """Its outermost sums, and then its elements, the latest first."""
    if isinstance(expression, Fold | Element):
        return (expression,)
    ends = {x: x.args[-1].as_coeff_Add() for part in expression.args for x in unknowns(part)}
    return tuple(sorted(ends, key=lambda x: (-len(parts(x, Fold)), ends[x][1] == 0, -ends[x][0])))


def term_at(ranged: sympy.Expr, position: sympy.Expr) -> sympy.Expr:
    """The term of a `Fold` or an `Each` at one value of its index."""
    return substitute(ranged.args[0], {ranged.args[1]: position})


def power_guards(base: sympy.Expr, exponent: sympy.Expr, whole: Callable[..., bool]) -> list[SignCondition]:
    """The conditions under which a power is defined, given which variables are integers."""
    if exponent.is_Rational and exponent < 0:
        return [SignCondition(base, NONZERO if exponent.is_Integer else POSITIVE)]
    guards = [] if is_whole(exponent, whole) else [SignCondition(base, NONNEGATIVE)]
    at_zero = SignCondition(When(Abs(base), 1, exponent), NONNEGATIVE)
    return guards if exponent.is_Rational else [*guards, at_zero]


def is_whole(expression: sympy.Expr, whole: Callable[[sympy.Expr], bool]) -> bool:
    """Whether the form of the expression makes it an integer, given which variables are."""
    if expression.is_Add or expression.is_Mul or isinstance(expression, Abs | Max):
        return all(is_whole(argument, whole) for argument in expression.args)
    if expression.is_Pow:
        return bool(expression.exp.is_Integer and expression.exp > 0 and is_whole(expression.base, whole))
    return expression.is_Integer or isinstance(expression, floor | Index) or whole(expression)
