"""From terms to SymPy, keeping the conditions under which each is defined.

SymPy cancels x/x and sqrt(x)^2 as it builds them, so these guards are noted on the way.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import count as serial_numbers

import sympy
from sympy import S
from sympy.core.symbol import Str

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import (
    Expectation,
    Probability,
    Vector,
    VectorMax,
    VectorSum,
    is_vector,
    open_vectors,
)
from sgdbounds_bounds.formulas.functions import BUILT_IN, checked, multiply, power
from sgdbounds_verify.inequalities.algebra.nodes import (
    ANY,
    NONZERO,
    POSITIVE,
    ZERO,
    Abs,
    Each,
    Element,
    Fold,
    Greatest,
    Index,
    Max,
    Product,
    SignCondition,
    Signs,
    Summation,
    When,
    compared,
    floor,
    minimum,
    parts,
    power_guards,
)
from sgdbounds_verify.inequalities.algebra.special import Gamma, NormalTail
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    ForEach,
    Membership,
    Reading,
    Term,
)

_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "inf": S.Infinity}
_FOLDS: dict[str, type[Fold]] = {"sum": Summation, "prod": Product, "max": Greatest, "min": Greatest}
_POSITION = sympy.Symbol("the position")

_Range = tuple[sympy.Symbol, sympy.Expr, sympy.Expr]
"""An index, its first value and its last."""


@lru_cache(maxsize=4096)
def count(term: Term) -> sympy.Expr:
    """A dimension, a position or a limit of a sum, in SymPy."""
    return Translator(Reading(Comparison(term, "=", term), (), {})).expression(term)


class Translator:
    """Writes the terms of one reading in SymPy. `guards` grows with each."""

    def __init__(self, reading: Reading) -> None:
        vectors = {name: x.dimension for name, x in reading.variables.items() if x.kind == "vector"}
        self.ends = {name: (S.One, dimension) for name, dimension in vectors.items()}
        self.ends |= {name: (x.first, x.last) for name, x in reading.sequences.items()}
        self.guards: list[SignCondition] = []
        self._whole = {sympy.Symbol(name) for name, x in reading.variables.items() if x.integer}
        self._serial = serial_numbers()

    def expression(self, term: Term) -> sympy.Expr:
        if term.op in ("number", "constant"):
            return rational(term.name) if term.op == "number" else _CONSTANTS[term.name]
        if term.op == "name":
            return Vector(term.name) if term.kind == "vector" else sympy.Symbol(term.name)
        if term.op == "fold":
            self._whole.add(sympy.Symbol(term.args[1].name))
        before = len(self.guards)
        arguments = list(map(self.expression, term.args))
        result = self._combined(term, arguments, before)
        if term.op in ("link", "P"):
            return result
        if len(arguments) > 1 and not isinstance(result, VectorSum | VectorMax | Fold):
            self._require_cancelled(result, arguments)
        return checked(result)

    def _combined(self, term: Term, arguments: list[sympy.Expr], before: int) -> sympy.Expr:
        match term.op, arguments:
            case "add", _:
                return sympy.Add(*arguments)
            case "mul", _:
                return multiply(*arguments)
            case "neg", [x]:
                return -x
            case "inv", [x]:
                return 1 / self._require(x, NONZERO)
            case "pow", [base, exponent]:
                return self._power(base, exponent)
            case "element", [position]:
                return Element((Vector if term.kind == "vector" else Str)(term.name), position)
            case "fold", [x, index, first, last]:
                sign = -1 if term.name == "min" else 1
                return sign * self._fold(_FOLDS[term.name], sign * x, (index, first, last), before)
            case "E", [x]:
                return Expectation(x)
            case "P", _:
                return Probability(sympy.And(*arguments, evaluate=False))
            case "link", [left, right]:
                return sympy.Rel(left, right, "==" if term.name == "=" else term.name, evaluate=False)
            case "call", _ if (term.args[0].kind, term.kind) == ("vector", "number"):
                return self._reduced(term.name, term.args[0].dimension, *arguments)
            case "call", _:
                return self._functions().get(term.name, BUILT_IN.get(term.name))(*arguments)  # type: ignore[misc]
        raise InputError("an abstract function or set stands where only numbers and vectors can")

    def _require_cancelled(self, result: sympy.Expr, arguments: list[sympy.Expr]) -> None:
        """An element that cancels must still exist, and an expectation that may cancel be finite."""
        found = [part for x in arguments for part in parts(x, Element, Expectation)]
        kept, in_sum = parts(result, Element, Expectation), parts(result, VectorSum, VectorMax, Fold)
        for part in dict.fromkeys(found):
            if isinstance(part, Expectation) and (part not in kept or found.count(part) > 1):
                self.guards.append(SignCondition(1 / (1 + Abs(part)), POSITIVE))
            elif part not in kept and not (in_sum or parts(part, Index)):
                self.guards.append(SignCondition(part, ANY))

    def _functions(self) -> dict[str, Callable[..., sympy.Expr]]:
        log = lambda x: sympy.log(self._require(x, POSITIVE))  # noqa: E731
        gamma = lambda x: Gamma(self._require(x, POSITIVE))  # noqa: E731
        return {
            "log": log,
            "ln": log,
            "log2": lambda x: log(x) / sympy.log(2),
            "log10": lambda x: log(x) / sympy.log(10),
            "sqrt": lambda x: self._power(x, S.Half),
            "tan": lambda x: sympy.sin(x) / self._require(sympy.cos(x), NONZERO),
            "abs": Abs,
            "norm": lambda x, order=2: Abs(x),
            "sign": lambda x: When(x, 1, When(-x, -1, 0)),
            "floor": floor,
            "ceil": lambda x: -floor(-x),
            "Gamma": gamma,
            "factorial": lambda n: gamma(n + 1),
            "binomial": lambda n, k: gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)),
            "Phi": lambda x: 1 - NormalTail(x),
            "Var": lambda x: Expectation(x**2) - Expectation(x) ** 2,
            "max": Max,
            "min": minimum,
        }

    def _require(self, value: sympy.Expr, signs: Signs) -> sympy.Expr:
        if not value.is_Rational or sympy.sign(value) not in signs:
            self.guards.append(SignCondition(value, signs))
        return value

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        if base != sympy.E or exponent.is_Rational:
            for guard in power_guards(base, exponent, self._whole.__contains__):
                self._require(*guard)
        return power(base, exponent)

    def _reduced(
        self, name: str, length: sympy.Expr, x: sympy.Expr, other: sympy.Expr = S.One * 2
    ) -> sympy.Expr:
        """A number made from a vector. If its vectors have cancelled, x is the value of every element."""

        def total(term: sympy.Expr) -> sympy.Expr:
            return VectorSum(term) if is_vector(term) else length * term

        def largest(term: sympy.Expr) -> sympy.Expr:
            return VectorMax(term) if is_vector(term) else term

        if name == "norm":
            if other in (2, S.Infinity):
                return sympy.sqrt(total(x**2)) if other == 2 else largest(Abs(x))
            return power(total(power(Abs(x), self._require(other, POSITIVE))), 1 / other)
        if name == "prod":
            whole = {part: part for part in parts(x, VectorSum, VectorMax)}
            elements = {vector: Element(Str(vector.name), _POSITION) for vector in open_vectors(x)}
            return self._ranged(Product, x.xreplace(whole | elements), (_POSITION, S.One, length))
        if name in ("max", "min"):
            return largest(x) if name == "max" else -largest(-x)
        return total(x * other if name == "dot" else x) / (length if name == "mean" else 1)

    def _fold(self, kind: type[Fold], term: sympy.Expr, over: _Range, before: int) -> sympy.Expr:
        """The guards from number `before` on are those of the term, and so hold for each value of the index."""
        k, *limits = over
        if any(limit.is_number and not (limit.is_Integer or limit == S.Infinity) for limit in limits):
            raise InputError(f"the index {k} needs whole numbers for its limits")
        self.guards[before:] = [
            self._each(x, over) if x.expression.has(k) else x for x in self.guards[before:]
        ]
        if kind is not Product and (whole := self._as_vector(term, over)) is not None:
            return (VectorSum if kind is Summation else VectorMax)(whole)
        return self._ranged(kind, term, over)

    def _each(self, condition: SignCondition, over: _Range) -> SignCondition:
        e, signs = condition
        whole = self._as_vector(e, over)
        return SignCondition(self._ranged(Each, e, over) if whole is None else whole, signs)

    def _ranged(self, kind: type[Fold | Each], term: sympy.Expr, over: _Range) -> sympy.Expr:
        k, first, last = over
        index = Index(next(self._serial), Str(k.name))
        return kind(term.xreplace({k: index}), index, first, last)

    def _as_vector(self, term: sympy.Expr, over: _Range) -> sympy.Expr | None:
        """The term with a for a[k], if k runs over whole vectors and does nothing else."""
        k, first, last = over
        vectors = {e: Vector(str(e.args[0])) for e in parts(term, Element) if e.args[1] == k}
        whole = term.xreplace(vectors)
        fits = vectors and all(self.ends.get(v.name) == (first, last) for v in vectors.values())
        nested = parts(term, Vector, Fold, Each)
        return whole if fits and not nested and k not in parts(whole, sympy.Symbol) else None

    def conditions(self, clause: Clause) -> list[SignCondition]:
        """What a clause about numbers and vectors says, after the conditions under which it is defined."""
        if isinstance(clause, ForEach):
            self._whole.add(k := sympy.Symbol(clause.index))
            return [self._each(c, (k, clause.first, clause.last)) for c in self.conditions(clause.clause)]
        before = len(self.guards)
        said = self._said(clause)
        guards, self.guards = self.guards[before:], self.guards[:before]
        return guards + said

    def _said(self, clause: Clause) -> list[SignCondition]:
        if isinstance(clause, Membership):
            x, *values = map(self.expression, (clause.element, *clause.set.args))
            return [SignCondition(sympy.Mul(*(x - value for value in values)), ZERO)]
        assert isinstance(clause, Comparison)
        if clause.right.op == "values":
            values = list(map(self.expression, clause.right.args))
            elements = (Element(Str(clause.left.name), i + 1) for i in range(len(values)))
            length = compared(clause.left.dimension, "=", sympy.Integer(len(values)))
            return [length, *(compared(x, "=", value) for x, value in zip(elements, values, strict=True))]
        if clause.sign == "!=":
            return [compared(*self.sides(clause))]
        return [compared(self.expression(clause.left), clause.sign, self.expression(clause.right))]

    def sides(self, comparison: Comparison) -> tuple[sympy.Expr, str, sympy.Expr]:
        """A comparison of numbers. Two vectors are equal where the square of their distance is 0."""
        left, right = self.expression(comparison.left), self.expression(comparison.right)
        for side in (comparison.left, comparison.right):
            if side.kind == "vector":
                square = self._reduced("sum", side.dimension, (left - right) ** 2)
                return square, comparison.sign.replace("!=", ">"), S.Zero
        return left, comparison.sign, right
