"""Read the sides of an inequality, keeping the conditions under which each is defined.

SymPy cancels x/x and sqrt(x)^2 as it builds them, so these guards are noted while the text is parsed.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import count

import sympy
from sympy import S
from sympy.core.symbol import Str

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import (
    Expectation,
    Vector,
    VectorMax,
    VectorSum,
    is_vector,
    open_vectors,
)
from sgdbounds_bounds.formulas.functions import BUILT_IN, power
from sgdbounds_bounds.formulas.grammar import Scope, parse_any, plain_name
from sgdbounds_verify.inequalities.algebra.nodes import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Abs,
    Condition,
    Each,
    Element,
    Fold,
    Greatest,
    Index,
    Max,
    Product,
    Signs,
    Total,
    When,
    floor,
    is_whole,
    least,
    parts,
    variables,
)
from sgdbounds_verify.inequalities.algebra.special import Gamma, NormalTail

RELATION = r"<=|>=|==|!=|[<>=≤≥≠]"
_SPELLING = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
_RANGE = re.compile(r",\s*([^\W\d]\w*)\s*(?:=|\sin\s)([^=;,]*?)\.\.")
_FACTORIAL = re.compile(r"(?<![\w.])([^\W\d]\w*|\d+|\([^()]*\))!(?!=)")
_K, _N, _INFINITY, _POSITION = map(sympy.Symbol, ("k", "N", "inf", "the position"))


def split(text: str, pattern: str) -> list[str]:
    """Like `re.split` with the separators kept, but only outside brackets."""
    pieces, depth, start = [], 0, 0
    for match in re.finditer(rf"[(\[{{]|[)\]}}]|({pattern})", text):
        if match[1] is None:
            depth += 1 if match[0] in "([{" else -1
        elif depth == 0:
            pieces += [text[start : match.start()].strip(), _SPELLING.get(match[0], match[0])]
            start = match.end()
    return [*pieces, text[start:].strip()]


def sides_and_signs(chain: str) -> list[str]:
    """The sides of a chain with its signs between them. `<x, y>` is an inner product."""

    def inner_product(match: re.Match[str]) -> str:
        return f" dot({match[1].strip()})" if len(split(match[1], ",")) == 3 else match[0]

    return split(re.sub(r"<([^<>=≤≥]+)>", inner_product, chain), RELATION)


def _rewritten(text: str) -> str:
    return _FACTORIAL.sub(r"factorial(\1)", _RANGE.sub(r", over(\1), \2, ", text))


class _Over(sympy.Function):
    """The `k=` of `sum(term, k=1..n)`."""

    is_number = False


class Reader:
    """Parses formulas in a domain's names. `guards` and `counters`, the indices of sums, grow with each."""

    def __init__(
        self, lengths: dict[Vector, sympy.Expr], integers: set[sympy.Symbol], names: set[str]
    ) -> None:
        self.lengths, self.integers, self.names = lengths, integers, names
        self.guards: list[Condition] = []
        self.counters: set[sympy.Symbol] = set()
        self._indices = count()

    def read(self, text: str, what: str) -> sympy.Expr:
        self.counters |= {sympy.Symbol(plain_name(match[1])) for match in _RANGE.finditer(text)}
        vectors = {vector.name: vector for vector in self.lengths}
        functions = self._functions() | {name: partial(self._element, v) for name, v in vectors.items()}
        names = {name: sympy.Symbol(name) for name in self.names} | vectors
        scope = Scope(names, self._other, functions, random=True, free=True, on_power=self._on_power)
        result = parse_any(text, scope, what, rewrite=_rewritten)
        if _INFINITY in variables(result, *(e for e, _ in self.guards)):
            raise InputError(f"{what} {quote(text)}: infinity is not a number here; leave that bound out")
        if parts(result, _Over):
            raise InputError(f"{what} {quote(text)}: a range such as k=1..n belongs in sum, prod, max or min")
        return result

    def _other(self, name: str) -> sympy.Expr:
        match = re.fullmatch(r"(.+?)_?(\d{1,6}|_[a-zA-Z])", name)
        if match and (vector := Vector(match[1])) in self.lengths:
            return self._element(
                vector, sympy.Integer(match[2]) if match[2].isdigit() else sympy.Symbol(match[2][1])
            )
        return _INFINITY if name in ("inf", "oo", "infinity") else sympy.Symbol(name)

    def _functions(self) -> dict[str, Callable[..., sympy.Expr]]:
        log = lambda x: sympy.log(self._require(x, POSITIVE))  # noqa: E731
        gamma = lambda x: Gamma(self._require(x, POSITIVE))  # noqa: E731
        return {
            "over": lambda k: _Over(k),
            "log": log,
            "ln": log,
            "log2": lambda x: log(x) / sympy.log(2),
            "log10": lambda x: log(x) / sympy.log(10),
            "sqrt": lambda x: power(self._require(x, NONNEGATIVE), S.Half),
            "tan": lambda x: sympy.sin(x) / self._require(sympy.cos(x), NONZERO),
            "abs": lambda x: Abs(x),
            "sign": lambda x: When(x, 1, When(-x, -1, 0)),
            "floor": lambda x: floor(x),
            "ceil": lambda x: -floor(-x),
            "Gamma": gamma,
            "factorial": lambda n: gamma(n + 1),
            "binomial": lambda n, k: gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)),
            "Phi": lambda x: 1 - NormalTail(x),
            "Var": lambda x: Expectation(x**2) - Expectation(x) ** 2,
            "max": partial(self._extreme, 1),
            "min": partial(self._extreme, -1),
            "sum": partial(self._series, Total),
            "prod": partial(self._series, Product),
            "mean": self._mean,
            "norm": self._norm,
            "dot": self._dot,
        }

    def _require(self, value: sympy.Expr, signs: Signs) -> sympy.Expr:
        if not value.is_Rational or sympy.sign(value) not in signs:
            self.guards.append(Condition(value, signs))
        return value

    def _on_power(self, base: sympy.Expr, exponent: sympy.Expr) -> None:
        if exponent.is_Rational:
            if exponent < 0 or not exponent.is_Integer:
                self._require(
                    base, NONZERO if exponent.is_Integer else POSITIVE if exponent < 0 else NONNEGATIVE
                )
        elif base != sympy.E:
            if not is_whole(exponent, lambda x: x in self.integers or x in self.counters):
                self._require(base, NONNEGATIVE)
            self._require(When(Abs(base), 1, exponent), NONNEGATIVE)

    def _length(self, x: sympy.Expr) -> sympy.Expr:
        return self.lengths[next(open_vectors(x))]

    def _element(self, vector: Vector, position: sympy.Expr) -> sympy.Expr:
        if is_vector(position):
            raise InputError(f"{vector}[...] takes a position; for a product write {vector}*(...)")
        return Element(Str(vector.name), position)

    def _mean(self, x: sympy.Expr) -> sympy.Expr:
        if not is_vector(x):
            raise InputError("mean needs a vector; for an expectation write E[...]")
        return VectorSum(x) / self._length(x)

    def _declared(self, x: sympy.Expr) -> sympy.Expr:
        """In norm(x - y), a y that nobody declared is more likely a forgotten vector than a number."""
        for term in sympy.Add.make_args(x) if is_vector(x) else [x]:
            names = {y.name for y in variables(term)}
            if names and not names & self.names and not parts(term, Vector, Element):
                name = min(names)
                raise InputError(f"norm and dot need vectors; declare '{name} in R^n', or '{name} real'")
        return x

    def _dot(self, x: sympy.Expr, y: sympy.Expr) -> sympy.Expr:
        total = BUILT_IN["dot"](self._declared(x), self._declared(y))
        return total if is_vector(x * y) else x * y * self._length(x)

    def _norm(self, x: sympy.Expr, order: sympy.Expr = S.One * 2) -> sympy.Expr:
        if not is_vector(self._declared(x)):
            return Abs(x)
        if order == _INFINITY:
            return VectorMax(Abs(x))
        if order == 2:
            return sympy.sqrt(VectorSum(x**2))
        return power(VectorSum(power(Abs(x), self._require(order, POSITIVE))), 1 / order)

    def _extreme(self, sign: int, first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
        if rest and isinstance(rest[0], _Over):
            return sign * self._series(Greatest, sign * first, *rest)
        if not rest and not is_vector(first):
            raise InputError("max and min of one argument need a vector, or a range such as k=1..n")
        return (Max if sign > 0 else least)(first, *rest) if rest else sign * VectorMax(sign * first)

    def _series(self, kind: type[Fold], term: sympy.Expr, *limits: sympy.Expr) -> sympy.Expr:
        if not limits and is_vector(term):
            if kind is Total:
                return VectorSum(term)
            elements = {vector: self._element(vector, _POSITION) for vector in open_vectors(term)}
            return self._fold(kind, _outside_reductions(term, elements), _POSITION, S.One, self._length(term))
        if not limits and _K in parts(term, sympy.Symbol):
            lengths = [self.lengths[Vector(str(element.args[0]))] for element in parts(term, Element)]
            return self._fold(kind, term, _K, S.One, lengths[0] if lengths else _N)
        if len(limits) != 3 or not isinstance(limits[0], _Over) or is_vector(sympy.Tuple(term, *limits)):
            raise InputError("sum and prod take a vector, or a number and a range, as in sum(a[k]^2, k=1..n)")
        return self._fold(kind, term, limits[0].args[0], *limits[1:])

    def _fold(
        self, kind: type[Fold], term: sympy.Expr, k: sympy.Expr, first: sympy.Expr, last: sympy.Expr
    ) -> sympy.Expr:
        reused = k != _POSITION and any(inner.args[1] == Str(str(k)) for inner in parts(term, Index))
        if type(k) is not sympy.Symbol or k.name in self.names or reused or k in variables(first, last):
            raise InputError(f"the index {quote(k)} has another meaning too; give it a name of its own")
        if any(limit.is_number and not limit.is_Integer for limit in (first, last)):
            raise InputError(f"the index {k} needs whole numbers for its limits")
        self.counters.add(k)
        whole = self._as_vector(term, k, first, last)
        index = Index(next(self._indices), Str(k.name))
        for i, (value, signs) in enumerate(self.guards):
            if k in variables(value):
                if (each := self._as_vector(value, k, first, last)) is not None:
                    self.guards[i] = Condition(each, signs)
                else:
                    self.guards[i] = Condition(Each(value.xreplace({k: index}), index, first, last), signs)
        if whole is not None and kind is not Product:
            return (VectorSum if kind is Total else VectorMax)(whole)
        return kind(term.xreplace({k: index}), index, first, last)

    def _as_vector(
        self, term: sympy.Expr, k: sympy.Expr, first: sympy.Expr, last: sympy.Expr
    ) -> sympy.Expr | None:
        """The term with a for a[k], if k runs over whole vectors and does nothing else."""
        vectors = {e: Vector(str(e.args[0])) for e in parts(term, Element) if e.args[1] == k}
        whole = term.xreplace(vectors)
        fits = first == 1 and vectors and all(self.lengths[v] == last for v in vectors.values())
        nested = parts(term, VectorSum, VectorMax, Fold, Each)
        return whole if fits and not nested and k not in parts(whole, sympy.Symbol) else None


def _outside_reductions(term: sympy.Expr, elements: dict[Vector, sympy.Expr]) -> sympy.Expr:
    return term.xreplace({part: part for part in parts(term, VectorSum, VectorMax)} | elements)
