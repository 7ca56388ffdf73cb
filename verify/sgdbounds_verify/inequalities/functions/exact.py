"""The exact checks that decide every verdict on a model. Nothing here searches, and no search code is used.

A certificate is an identity: goal = sum of multiplier*constraint + sum of weight*norm(vector)^2.
A counterexample is a list of coordinates that meet every constraint and break the goal.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import mul
from typing import NamedTuple

import sympy
from flint import fmpq, fmpq_mat

from sgdbounds_verify.inequalities.algebra.nodes import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    SignCondition,
    Signs,
)
from sgdbounds_verify.inequalities.functions.forms import Constraint, Gram, SymVec
from sgdbounds_verify.inequalities.functions.model import Model
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.functions.ratios import Number, Quotient, factors, length, ratio
from sgdbounds_verify.inequalities.proof.witness import signs_at

Matrix = dict[tuple[int, int], Number]
ALLOWED = {">=": NONNEGATIVE, ">": POSITIVE, "=": ZERO}


class Identity(NamedTuple):
    """`multipliers` are by position among the constraints. Without `squares`, a semidefinite form is left."""

    multipliers: dict[int, Number]
    squares: list[tuple[Number, SymVec]] | None = None


def poles(
    goal: Constraint, constraints: Sequence[Constraint], identity: Identity, parameters: Parameters
) -> list[sympy.Expr] | None:
    """None if the identity does not prove the goal. Otherwise it does, except where one of these is 0."""
    used = [(weight, constraints[i]) for i, weight in identity.multipliers.items()]
    terms = [(fmpq(1), goal.form), *((-weight, c.form) for weight, c in used)]
    terms += [(-weight, Gram(((fmpq(1), v, v),))) for weight, v in identity.squares or []]
    matrix, values = _expanded(terms, parameters)
    constant = matrix.pop((0, 0), fmpq(0))
    if values or not (_is_semidefinite(matrix, parameters) if identity.squares is None else not matrix):
        return None
    if not all(map(parameters.nonnegative, [constant, *signed_weights(constraints, identity)])):
        return None
    strict = [constant, *(weight for weight, c in used if c.sign == ">")]
    strict += [weight * v.terms[0] for weight, v in identity.squares or [] if v.terms.keys() == {0}]
    if goal.sign == ">" and not any(map(parameters.nonzero, strict)):
        return None
    denominators = {str(x.denominator): x.denominator for x in _numbers(terms) if isinstance(x, Quotient)}
    divisors = {str(f): ratio(f) for denominator in denominators.values() for f, _ in denominator.factor()[1]}
    found, rest = [], parameters
    for divisor in map(parameters.expression, sorted(divisors.values(), key=length)):
        if not rest.proves(elsewhere := SignCondition(divisor, NONZERO)):
            found.append(divisor)
            rest = rest.given(elsewhere)
    return found


def signed_weights(constraints: Sequence[Constraint], identity: Identity) -> list[Number]:
    """The numbers of the identity that may not be negative."""
    multipliers = [weight for i, weight in identity.multipliers.items() if constraints[i].sign != "="]
    return multipliers + [weight for weight, _ in identity.squares or []]


def _expanded(
    terms: Iterable[tuple[Number, Gram]], parameters: Parameters
) -> tuple[Matrix, dict[int, Number]]:
    """The coefficients, where not 0, of <e_i, e_j> for i <= j and of the function values."""
    matrix: Matrix = defaultdict(fmpq)
    values: dict[int, Number] = defaultdict(fmpq)
    for factor, form in terms:
        parameters.budget.tick()
        for index, weight in form.values.terms.items():
            values[index] += factor * weight
        for weight, u, v in form.products:
            for i, x in u.terms.items():
                scaled = factor * weight * x
                for j, y in v.terms.items():
                    matrix[(i, j) if i <= j else (j, i)] += scaled * y
    return {key: x for key, x in matrix.items() if x}, {key: x for key, x in values.items() if x}


def _numbers(terms: Iterable[tuple[Number, Gram]]) -> Iterable[Number]:
    for factor, form in terms:
        yield from (factor, *form.values.terms.values())
        for weight, u, v in form.products:
            yield from (weight, *u.terms.values(), *v.terms.values())


def _is_semidefinite(matrix: Matrix, parameters: Parameters) -> bool:
    """Parameters may scale the rows and columns: entry ij is c_ij*m_ij, with m_ij = sqrt(m_ii*m_jj) > 0."""
    places = {i: place for place, i in enumerate(i for i, j in matrix if i == j)}
    constants = fmpq_mat(len(places), len(places))
    scales = {key: x * (1 / factors(x)[0]) for key, x in matrix.items()}
    for (i, j), x in matrix.items():
        if i not in places or j not in places or scales[i, j] ** 2 - scales[i, i] * scales[j, j]:
            return False
        constants[places[i], places[j]] = constants[places[j], places[i]] = x / scales[i, j] / (1 + (i != j))
    if not all(map(parameters.nonnegative, {str(scale): scale for scale in scales.values()}.values())):
        return False
    # det(t + C) has no negative coefficient exactly if no eigenvalue of C is negative.
    return all(coefficient >= 0 for coefficient in (-constants.numer_denom()[0]).charpoly().coeffs())


class Assignment:
    """Rational coordinates for the basis vectors, and the function values. What is left out is 0."""

    def __init__(
        self, model: Model, dimension: int, vectors: Mapping[int, Sequence[fmpq]], values: Mapping[int, fmpq]
    ) -> None:
        self.model, self.dimension, self.vectors, self.values = model, dimension, vectors, values
        self._known: dict[int, tuple[SymVec, list[Number]]] = {}  # by identity, so the vector is kept alive

    def coordinates(self, vector: SymVec) -> list[Number]:
        if id(vector) not in self._known:
            found = [fmpq(0)] * self.dimension
            for i, weight in vector.terms.items():
                for axis, x in enumerate(self.vectors.get(i, ())):
                    found[axis] += weight * x
            self._known[id(vector)] = vector, found
        return self._known[id(vector)][1]

    def value(self, form: Gram) -> Number | sympy.Expr:
        """It is a SymPy number only if a root occurs."""
        plain = sum((weight * self.values.get(i, 0) for i, weight in form.values.terms.items()), fmpq(0))
        rooted = []
        for weight, u, v in form.products:
            if type(u) is SymVec:
                plain += weight * sum(map(mul, self.coordinates(u), self.coordinates(v)))
            elif u.terms.keys() | v.terms.keys() == {0}:
                plain += weight * u.terms[0] * v.terms[0]
            else:
                rooted.append(self.exact(weight) * self._length(u) * self._length(v))
        return sympy.Add(self.exact(plain), *rooted) if rooted else plain

    def _length(self, length: SymVec) -> sympy.Expr:
        roots = {i: sympy.sqrt(self.exact(self.value(self.model.roots[i].square))) for i in length.terms if i}
        return sympy.Add(*(self.exact(weight) * roots.get(i, 1) for i, weight in length.terms.items()))

    def exact(self, value: Number | sympy.Expr) -> sympy.Expr:
        return value if isinstance(value, sympy.Expr) else self.model.parameters.expression(value)

    def _signs(self, form: Gram) -> Signs:
        if isinstance(value := self.value(form), fmpq):
            return frozenset({(value > 0) - (value < 0)})
        return signs_at(self.exact(value), {})

    def breaks(self, goal: Constraint) -> bool:
        """Whether it is a counterexample. The model must be one with a law, at one point of the parameters."""
        model, roots = self.model, self.model.roots.values()
        if model.undefined or not all(self._signs(root.square) <= NONNEGATIVE for root in roots):
            return False
        is_broken = self._signs(goal.form) <= ANY - ALLOWED[goal.sign]
        return is_broken and all(self._signs(c.form) <= ALLOWED[c.sign] for c in model.rows(goal)[1:])
