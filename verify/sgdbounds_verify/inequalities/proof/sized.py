"""A statement at given dimensions, written out in scalar variables with its expectations taken."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod

import sympy
from sympy.core.symbol import Str

from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import (
    Expectation,
    Probability,
    Vector,
    VectorMax,
    VectorSum,
    open_vectors,
)
from sgdbounds_verify.inequalities.algebra.nodes import (
    Each,
    Element,
    Fold,
    Max,
    SignCondition,
    compared,
    every,
    parts,
    substitute,
    transform,
    variables,
)
from sgdbounds_verify.inequalities.algebra.region import Extent, Region
from sgdbounds_verify.inequalities.algebra.values import MAX_TERMS, signs_of
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.language.proposition import Proposition
from sgdbounds_verify.inequalities.probability.distributions import Draw, Finite
from sgdbounds_verify.inequalities.probability.expectations import Averager

MAX_DIMENSION = 200
_MAX_TRIED = 64
_OFFSETS = (0, 1, 2, 3, 4, 5, 7, 9, 15, 31, 63, 99, 999)
_WRITTEN_OUT = 32

Sizes = dict[sympy.Symbol, sympy.Integer]
"""Values of the integers that fix a dimension, a limit of a sum or a position."""

Elements = dict[Vector, list[sympy.Expr]]
_Known = Mapping[sympy.Expr, sympy.Expr]


class OutOfRange(Intractable):
    """A position lies outside its vector."""


@dataclass(frozen=True)
class SizedInequality:
    """An inequality in numbers alone. Under the conditions in `convergence`, every expectation is finite."""

    left: sympy.Expr
    right: sympy.Expr
    claim: SignCondition
    guards: tuple[SignCondition, ...]
    convergence: tuple[SignCondition, ...]
    ranges: dict[sympy.Symbol, Extent]
    conditions: tuple[SignCondition, ...]
    sizes: Sizes
    elements: Elements


def sizes_to_try(statement: Proposition) -> tuple[list[Sizes], bool]:
    """The sizes to try, smallest first, and whether they are all that the domain allows."""
    region, sizes = statement.region(), statement.sizes
    spans = [region.ranges[n] for n in sizes]
    if any(span.empty for span in spans):
        return [], True
    complete = bool(prod(span.high - span.low + 1 for span in spans) <= _MAX_TRIED)
    most = MAX_DIMENSION if statement.vectors else MAX_TERMS
    options = []
    for n, span in zip(sizes, spans, strict=True):
        if not span.low.is_finite:  # Tried from a little below its end, or below 0.
            span = replace(span, low=min(span.high, sympy.S.Zero) - 2)
        if abs(span.low) > most:
            raise InputError(f"{n} counts elements or terms, of which the limit is {most}; start it lower")
        last = min(span.high, most) - span.low
        offsets = range(last + 1) if complete else {*_OFFSETS, last}
        options.append(sorted(span.low + i for i in offsets if i <= last))
        complete = complete and bool(span.high <= most)
    ranks = sorted(islice(product(*(range(len(option)) for option in options)), 10_000), key=sum)
    tried = ({n: option[i] for n, option, i in zip(sizes, options, rank, strict=True)} for rank in ranks)
    facts = [fact for fact in region.facts if set(variables(fact.expression)) <= set(sizes)]
    allowed = (values for values in tried if not any(_excludes(fact, values) for fact in facts))
    return list(islice(allowed, _MAX_TRIED)), complete


def _excludes(fact: SignCondition, sizes: Sizes) -> bool:
    exact = {n: Extent(value, value, False, False) for n, value in sizes.items()}
    return not signs_of(Region.of(exact).bounds(fact.expression)) & fact.signs


def instantiate(
    statement: Proposition, sizes: Sizes, budget: Budget, elements: Elements | None = None
) -> SizedInequality:
    """`elements` gives vectors coordinates other than one new variable for each."""
    writer, domain = _Writer(statement, sizes, budget, elements or {}), statement.domain
    conditions = tuple(c for condition in domain.conditions for c in writer.each(condition))
    ranges = {x: span for x, span in writer.averager.region.box if x not in sizes}
    fixed = {vector: row for vector, row in writer.elements.items() if vector not in domain.laws}
    for vector, row in fixed.items():
        ranges |= dict.fromkeys(variables(*row), Extent(integer=vector in domain.integers))
    left, right = writer.write(statement.left), writer.write(statement.right)
    claim = compared(left, statement.sign, right)
    guards = tuple(dict.fromkeys(g for guard in statement.guards for g in writer.each(guard)))
    vectors = {vector: row for vector, row in fixed.items() if vector not in domain.starts}
    convergence = tuple(dict.fromkeys(writer.averager.convergence))
    return SizedInequality(left, right, claim, guards, convergence, ranges, conditions, sizes, vectors)


class _Writer:
    def __init__(self, statement: Proposition, sizes: Sizes, budget: Budget, given: Elements) -> None:
        self.domain, self.sizes, self.budget = statement.domain, sizes, budget
        self._terms = 0
        self.averager = Averager(statement.region(), budget)
        self.elements: Elements = {}
        for vector in sorted(statement.vectors, key=lambda vector: vector in self.domain.laws):
            self.elements[vector] = given.get(vector) or self._coordinates(vector)

    def _coordinates(self, vector: Vector) -> list[sympy.Expr]:
        length = substitute(self.domain.lengths[vector], self.sizes)
        if not self.sizes and length > MAX_DIMENSION:
            raise InputError(
                f"{vector} is past the limit of {MAX_DIMENSION} elements; use a smaller dimension"
            )
        if not (length.is_Integer and 0 < length <= MAX_DIMENSION):
            raise Intractable
        start = self.domain.starts.get(vector, 1)
        names = [f"{vector}[{i}]" for i in range(start, start + length)]
        return [self._random(vector, x) if vector in self.domain.laws else sympy.Symbol(x) for x in names]

    def _random(self, variable: sympy.Symbol, name: str) -> sympy.Expr:
        law = self.write(self.domain.laws[variable])
        return substitute(law, {w: w.renamed(name) for w in parts(law, Draw)})

    def write(self, expression: sympy.Expr, given: _Known | None = None) -> sympy.Expr:
        """`given` holds the running indices, and the element that each open vector stands for."""
        self.budget.tick()
        known = {**self.sizes, **(given or {})}

        def rule(node: sympy.Expr) -> sympy.Expr | None:
            if node in known:
                return known[node]
            if node in self.domain.laws:
                return self._random(node, node.name)
            if isinstance(node, VectorSum | VectorMax):
                terms = [self.write(node.args[0], known | row) for row in self._rows(node.args[0])]
                return (sympy.Add if isinstance(node, VectorSum) else Max)(*terms)
            if isinstance(node, Element):
                return self._element(node.args[0], self.write(node.args[1], known))
            if isinstance(node, Fold):
                return self._fold(node, known)
            if isinstance(node, Expectation):
                return self.averager.expectation(self.write(node.args[0], known))
            if isinstance(node, Probability):
                links = sympy.And.make_args(node.args[0])
                sides = ((self.write(r.lhs, known), r.rel_op, self.write(r.rhs, known)) for r in links)
                return self.averager.probability(tuple(compared(*link) for link in sides))
            return None

        return transform(expression, rule)

    def _rows(self, expression: sympy.Expr) -> list[dict[sympy.Expr, sympy.Expr]]:
        vectors = list(dict.fromkeys(open_vectors(expression)))
        rows = zip(*(self.elements[vector] for vector in vectors), strict=True)
        return [dict(zip(vectors, row, strict=True)) for row in rows] or [{}]

    def _element(self, name: Str, position: sympy.Expr) -> sympy.Expr:
        coordinates = self.elements[Vector(str(name))]
        offset = position - self.domain.starts.get(Vector(str(name)), 1)
        if not (offset.is_Integer and 0 <= offset < len(coordinates)):
            raise OutOfRange
        return coordinates[offset]

    def _positions(self, node: Fold | Each, known: _Known) -> range:
        first, last = (self.write(limit, known) for limit in node.args[2:])
        if not (first.is_Integer and last.is_Integer):
            raise Intractable
        if last - first >= MAX_TERMS:
            if self.sizes:
                raise Intractable
            raise InputError(f"a sum is past the limit of {MAX_TERMS} terms; use fewer")
        self._terms += max(last - first, 0)
        if self._terms > 5 * MAX_TERMS:
            raise Intractable
        return range(first, last + 1)

    def _is_long(self, node: Fold | Each, positions: range) -> bool:
        """Whether it is better evaluated in a loop than written out."""
        inner = parts(node.args[0], Element, Vector, Fold, Each, Expectation, Probability)
        return len(positions) > _WRITTEN_OUT and not inner

    def _fold(self, node: Fold, known: _Known) -> sympy.Expr:
        term, index = node.args[:2]
        positions = self._positions(node, known)
        if self._is_long(node, positions):
            return node.func(self.write(term, known), index, positions[0], positions[-1])
        if not positions and node.operation == "Max":
            raise Intractable
        terms = (self.write(term, {**known, index: sympy.Integer(k)}) for k in positions)
        return {"add": sympy.Add, "mul": sympy.Mul, "Max": Max}[node.operation](*terms)

    def each(self, condition: SignCondition, known: _Known | None = None) -> Iterator[SignCondition]:
        """The condition for each element, index and outcome."""
        (e, signs), known = condition, known or {}
        if isinstance(e, Each):
            positions = self._positions(e, known)
            if self._is_long(e, positions):
                yield every(self.write(e.args[0], known), e.args[1], positions, signs)
                return
            for k in positions:
                yield from self.each(SignCondition(e.args[0], signs), {**known, e.args[1]: sympy.Integer(k)})
            return
        for row in self._rows(e):
            yield from _outcomes(SignCondition(self.write(e, {**known, **row}), signs))


def _outcomes(condition: SignCondition) -> list[SignCondition]:
    finite = parts(condition.expression, Finite)
    if not 0 < len(finite) <= 3:
        return [condition]
    return [c for value, _ in finite[0].outcomes for c in _outcomes(condition.at({finite[0]: value}))]
