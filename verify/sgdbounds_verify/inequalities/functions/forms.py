"""Vectors as combinations of basis vectors, and quantities that are linear in their inner products.

No vector has coordinates here, so what is proved holds in every dimension. The number 1 and each plain norm
are basis vectors too, of dimension one, so that a constant or a product of norms is also an inner product.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import add, sub
from typing import Literal, NamedTuple, Self, TypeAlias

from flint import fmpq

from sgdbounds_verify.inequalities.functions.ratios import Number, value_at

Sign: TypeAlias = Literal[">=", ">", "="]
_ZERO = fmpq(0)


@dataclass(slots=True)
class SymVec:
    """A symbolic vector. `terms` holds its coefficients that are not zero, by position in the basis."""

    terms: dict[int, Number] = field(default_factory=dict)

    @classmethod
    def unit(cls, index: int) -> Self:
        return cls({index: fmpq(1)})

    def __add__(self, other: Self) -> Self:
        return self._merged(other, add)

    def __sub__(self, other: Self) -> Self:
        return self._merged(other, sub)

    def _merged(self, other: Self, operation: Callable[[Number, Number], Number]) -> Self:
        if not other.terms:
            return self
        terms = dict(self.terms)
        for index, weight in other.terms.items():
            if total := operation(terms.pop(index, _ZERO), weight):
                terms[index] = total
        return type(self)(terms)

    def __mul__(self, factor: Number) -> Self:
        return type(self)({index: weight * factor for index, weight in self.terms.items()} if factor else {})

    def __bool__(self) -> bool:
        return bool(self.terms)

    def at(self, point: Sequence[fmpq]) -> Self:
        return type(self)({index: value_at(weight, point) for index, weight in self.terms.items()})


class Length(SymVec):
    """A number that is linear in plain norms, such as 2*norm(x) + 1."""


ONE = Length.unit(0)


@dataclass(slots=True)
class Gram:
    """A linear form in the Gram matrix: the sum of weight*<u, v> over `products`, plus function values."""

    products: tuple[tuple[Number, SymVec, SymVec], ...] = ()
    values: SymVec = field(default_factory=SymVec)

    def __add__(self, other: "Gram") -> "Gram":
        return Gram(self.products + other.products, self.values + other.values)

    def __sub__(self, other: "Gram") -> "Gram":
        return self + other * -1

    def __mul__(self, factor: Number) -> "Gram":
        products = tuple((weight * factor, u, v) for weight, u, v in self.products if factor)
        return Gram(products, self.values * factor)

    def __bool__(self) -> bool:
        return bool(self.products or self.values)

    def mapped(self, change: Callable[[SymVec], SymVec]) -> "Gram":
        changed = (inner(change(u), change(v), weight) for weight, u, v in self.products)
        return sum(changed, Gram((), self.values))

    def at(self, point: Sequence[fmpq]) -> "Gram":
        """With the parameters, if there are any, at these values."""
        if not point:
            return self
        products = ((value_at(weight, point), u.at(point), v.at(point)) for weight, u, v in self.products)
        return Gram(tuple(products), self.values.at(point))

    @property
    def vectors(self) -> list[SymVec]:
        return [vector for _, *pair in self.products for vector in pair]


def inner(u: SymVec, v: SymVec, weight: Number = ONE.terms[0]) -> Gram:
    return Gram(((weight, u, v),) if weight and u and v else ())


def square(v: SymVec, weight: Number = ONE.terms[0]) -> Gram:
    return inner(v, v, weight)


def used(forms: Iterable[Gram]) -> set[int]:
    """The basis vectors that occur."""
    return {index for form in forms for vector in form.vectors for index in vector.terms}


class Constraint(NamedTuple):
    """That the form is >= 0, > 0 or = 0. `text` says so in the user's names, and `reason` says why."""

    form: Gram
    sign: Sign
    text: str
    reason: str = ""
    redundant: bool = False  # it follows from the others, but may make a proof simpler


@dataclass
class Basis:
    """The basis vectors' names and levels. A level is the last draw that a vector may depend on, or 0."""

    names: list[str] = field(default_factory=lambda: ["1"])
    levels: list[int] = field(default_factory=lambda: [0])
    noises: dict[int, SymVec] = field(default_factory=dict)  # those with mean 0 given the lower levels
    values: int = 0  # how many function values there are

    def vector(self, name: str, level: int = 0) -> SymVec:
        self.names.append(name)
        self.levels.append(level)
        return SymVec.unit(len(self.names) - 1)

    def noise(self, name: str, level: int) -> SymVec:
        self.noises[len(self.names) - 1] = noise = self.vector(name, level)
        return noise

    def value(self) -> Gram:
        self.values += 1
        return Gram((), SymVec.unit(self.values - 1))

    def level(self, vector: SymVec) -> int:
        return max((self.levels[index] for index in vector.terms), default=0)

    def below(self, vector: SymVec, level: int) -> SymVec:
        """The part of the vector that is known before this draw."""
        return SymVec({index: weight for index, weight in vector.terms.items() if self.levels[index] < level})


@lru_cache(maxsize=1024)
def enclosed(text: str) -> str:
    """A formula, in brackets unless it can stand as a factor."""
    depth = 0
    for i, letter in enumerate(text):
        depth += (letter in "([<") - (letter in ")]>")
        if not depth and (letter in "+/" or letter == "-" or (letter == "*" and i)):
            return f"({text})"
    return text
