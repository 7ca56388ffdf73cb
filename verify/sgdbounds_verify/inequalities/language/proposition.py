"""A reading in SymPy, as the search and the prover take it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count

import sympy
from sympy.core.symbol import Str

from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Vector, VectorMax, VectorSum, open_vectors
from sgdbounds_verify.inequalities.algebra.nodes import (
    Each,
    Element,
    Fold,
    Greatest,
    Index,
    SignCondition,
    Summation,
    parts,
    substitute,
    transform,
    variables,
)
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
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

    def given(self, *conditions: SignCondition) -> "Domain":
        return replace(self, conditions=[*self.conditions, *conditions])

    def ends(self, vector: Vector) -> tuple[sympy.Expr, sympy.Expr]:
        """Its first position and its last."""
        first = self.starts.get(vector, sympy.S.One)
        return first, first + self.lengths[vector] - 1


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
        ranges = {x: Extent(integer=x in self.domain.integers) for x in scalars if x not in self.domain.laws}
        plain = [c for c in self.domain.conditions if not parts(c.expression, Vector, Element, Fold, Each)]
        return enclosing(ranges, [c for c in plain if set(variables(c.expression)) <= set(ranges)])

    def spare(self, letter: str) -> sympy.Symbol:
        """A variable that it does not use: the letter, or the letter with a number."""
        taken = {x.name for x in (*variables(self.whole, *self.sizes), *self.vectors)}
        return sympy.Symbol(next(x for i in count() if (x := f"{letter}{i or ''}") not in taken))

    def indexed(self) -> "Proposition":
        """With a[k] for each vector a that lists numbers, and one index for all sums of one depth."""
        points = {x.args[0] for x in parts(self.whole, Element) if isinstance(x.args[0], Vector)}
        counts, domain = variables(*(self.domain.lengths[x] for x in points)), self.domain
        lists = {x for x, n in domain.lengths.items() if not points or x in domain.starts or n.has(*counts)}

        def over(kind: type[Fold | Each], term: sympy.Expr) -> sympy.Expr | None:
            if not (vectors := list(open_vectors(term))) or not set(parts(term, Vector)) <= lists - points:
                return None
            body = substitute(transform(term, rule), {x: Element(Str(x.name), Index()) for x in vectors})
            return rule(kind(body, Index(), *domain.ends(vectors[0])))

        def rule(node: sympy.Expr) -> sympy.Expr | None:
            if isinstance(node, VectorSum | VectorMax):
                return over(Summation if isinstance(node, VectorSum) else Greatest, node.args[0])
            if not isinstance(node, Fold | Each):
                return None
            term, old, first, last = (transform(x, rule) for x in node.args)
            depth = max((-int(x.args[1].args[0]) for x in parts(term, Fold, Each)), default=0)
            new = Index(-depth - 1, Str(self.spare("ji"[depth] if depth < 2 else "l" * depth).name))
            return node.func(substitute(term, {old: new}), new, first, last)

        def condition(e: sympy.Expr, signs: frozenset[int]) -> SignCondition:
            return SignCondition((e.func is not Each and over(Each, e)) or transform(e, rule), signs)

        left, right = transform(self.left, rule), transform(self.right, rule)
        written = replace(domain, conditions=[condition(*c) for c in domain.conditions])
        return Proposition(left, self.sign, right, tuple(condition(*c) for c in self.guards), written)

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
    symbols = {name: (Vector if name in translator.ends else sympy.Symbol)(name) for name in reading.declared}
    domain = Domain(lengths, starts, {symbols[name] for name, x in reading.declared.items() if x.integer})
    for clause in reading.clauses:
        if isinstance(clause, Distribution):
            translator.guards.clear()
            z, parameters = symbols[clause.variable.name], map(translator.expression, clause.parameters)
            domain.laws[z], needs = LAWS[clause.law](*parameters)
            if any(e.is_Rational and sympy.sign(e) not in signs for e, signs in needs):
                raise InputError(
                    f"the law of {z}: a scale must be positive, and probabilities must add up to 1"
                )
            domain.conditions.extend([*translator.guards, *needs])
        else:
            domain.conditions.extend(translator.conditions(clause))
    return Proposition(left, sign, right, guards, domain)


def scalar_region(reading: Reading) -> Region:
    """A box that holds the values of the numbers, as far as the conditions on numbers alone say."""
    translator = Translator(reading)
    numbers = {name: x for name, x in reading.variables.items() if x.kind == "number"}
    plain = (clause for clause in reading.clauses if is_scalar(clause))
    ranges = {sympy.Symbol(name): Extent(integer=x.integer) for name, x in numbers.items()}
    return enclosing(ranges, [condition for clause in plain for condition in translator.conditions(clause)])


def is_scalar(clause: object) -> bool:
    """Whether it compares formulas in plain numbers."""
    plain = (x.kind == "number" and x.op not in ("element", "fold", "E", "P") for x in nodes(clause))
    return isinstance(clause, Comparison) and all(plain)
