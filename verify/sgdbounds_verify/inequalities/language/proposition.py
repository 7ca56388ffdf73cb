"""A reading in SymPy, as the search and the prover take it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import sympy

from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Vector
from sgdbounds_verify.inequalities.algebra.nodes import (
    Each,
    Element,
    Fold,
    SignCondition,
    parts,
    substitute,
    variables,
)
from sgdbounds_verify.inequalities.algebra.region import Region, Span
from sgdbounds_verify.inequalities.algebra.reparametrisation import enclosing
from sgdbounds_verify.inequalities.language.syntax import Comparison, Distribution, Reading, nodes
from sgdbounds_verify.inequalities.language.translation import Translator
from sgdbounds_verify.inequalities.probability.distributions import LAWS


@dataclass(frozen=True)
class Domain:
    """The values that a statement's variables may take.

    A sequence of numbers is a vector with its first position in `starts`; other vectors start at 1. `laws` holds
    each random variable, or each element of a random vector, in terms of an unnamed draw.
    """

    lengths: dict[Vector, sympy.Expr]
    starts: dict[Vector, sympy.Expr]
    integers: set[sympy.Symbol]
    laws: dict[sympy.Symbol, sympy.Expr] = field(default_factory=dict)
    conditions: list[SignCondition] = field(default_factory=list)


@dataclass(frozen=True)
class Proposition:
    """The inequality `left sign right` on a domain. Under the `guards`, both sides are defined."""

    left: sympy.Expr
    sign: str
    right: sympy.Expr
    guards: tuple[SignCondition, ...]
    domain: Domain

    @property
    def whole(self) -> sympy.Tuple:
        """Everything that it mentions."""
        conditions = (e for e, _ in (*self.guards, *self.domain.conditions))
        return sympy.Tuple(self.left, self.right, *conditions, *self.domain.laws.values())

    @property
    def vectors(self) -> list[Vector]:
        indexed = (Vector(str(element.args[0])) for element in parts(self.whole, Element))
        return sorted({*parts(self.whole, Vector), *indexed}, key=lambda vector: vector.name)

    @property
    def is_random(self) -> bool:
        return bool(self.domain.laws)

    @property
    def counts(self) -> list[sympy.Expr]:
        """The limits of sums, the positions and the dimensions."""
        limits = [limit for fold in parts(self.whole, Fold, Each) for limit in fold.args[2:]]
        positions = [element.args[1] for element in parts(self.whole, Element)]
        return [*limits, *positions, *(self.domain.lengths[vector] for vector in self.vectors)]

    @property
    def sizes(self) -> list[sympy.Symbol]:
        return variables(*self.counts)

    def region(self) -> Region:
        """A box that holds the scalar variables' values."""
        scalars = [x for x in variables(self.whole, *self.sizes) if not isinstance(x, Vector)]
        ranges = {x: Span(integer=x in self.domain.integers) for x in scalars if x not in self.domain.laws}
        plain = [c for c in self.domain.conditions if not parts(c.expression, Vector, Element, Fold, Each)]
        return enclosing(ranges, [c for c in plain if set(variables(c.expression)) <= set(ranges)])

    def mapped(self, values: Mapping[sympy.Expr, sympy.Expr]) -> "Proposition":
        conditions = [condition.at(values) for condition in self.domain.conditions]
        guards = tuple(guard.at(values) for guard in self.guards)
        left, right = substitute(self.left, values), substitute(self.right, values)
        return Proposition(left, self.sign, right, guards, replace(self.domain, conditions=conditions))


def proposition(reading: Reading) -> Proposition:
    """The proposition of a reading about numbers, vectors and sequences of numbers."""
    translator = Translator(reading)
    left, sign, right = translator.sides(reading.claim)
    guards = tuple(dict.fromkeys(translator.guards))
    lengths = {Vector(name): last - first + 1 for name, (first, last) in translator.ends.items()}
    starts = {Vector(name): sequence.first for name, sequence in reading.sequences.items()}
    integers = {
        (Vector if x.kind == "vector" else sympy.Symbol)(name)
        for name, x in reading.variables.items()
        if x.integer
    }
    integers |= {Vector(name) for name, sequence in reading.sequences.items() if sequence.element.integer}
    domain = Domain(lengths, starts, integers)
    for clause in reading.clauses:
        if isinstance(clause, Distribution):
            translator.guards.clear()
            law, z = LAWS[clause.law](*map(translator.expression, clause.parameters)), clause.variable
            if any(e.is_Rational and sympy.sign(e) not in signs for e, signs in law.conditions):
                raise InputError(
                    f"the law of {z.name}: a scale must be positive, and probabilities must add up to 1"
                )
            domain.laws[sympy.Symbol(z.name) if (z.op, z.kind) == ("name", "number") else Vector(z.name)] = (
                law.value
            )
            domain.conditions.extend([*translator.guards, *law.conditions])
        else:
            domain.conditions.extend(translator.conditions(clause))
    return Proposition(left, sign, right, guards, domain)


def scalar_region(reading: Reading) -> Region:
    """A box that holds the values of the numbers, as far as the conditions on numbers alone say."""
    translator = Translator(reading)
    numbers = {name: x for name, x in reading.variables.items() if x.kind == "number"}
    plain = (clause for clause in reading.clauses if is_scalar(clause))
    ranges = {sympy.Symbol(name): Span(integer=x.integer) for name, x in numbers.items()}
    return enclosing(ranges, [condition for clause in plain for condition in translator.conditions(clause)])


def is_scalar(clause: object) -> bool:
    """Whether it compares formulas in plain numbers."""
    plain = (x.kind == "number" and x.op not in ("element", "fold", "E", "P") for x in nodes(clause))
    return isinstance(clause, Comparison) and all(plain)
