"""Ways to settle a statement in every dimension by one instance."""

from dataclasses import replace

import sympy
from sympy import S

from sgdbounds_bounds.formulas.expressions import Reduction, Vector, VectorSum, is_vector
from sgdbounds_verify.inequalities.algebra.nodes import NONNEGATIVE, SignCondition, parts, variables
from sgdbounds_verify.inequalities.algebra.polynomials import coefficients
from sgdbounds_verify.inequalities.algebra.region import Extent
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.language.proposition import Proposition
from sgdbounds_verify.inequalities.probability.distributions import ChiSquare, StandardNormal
from sgdbounds_verify.inequalities.proof.sized import SizedInequality, instantiate


def without_normal_vectors(statement: Proposition) -> Proposition:
    """A normal vector that is seen only through its sum or its length becomes one normal or chi-square."""
    for z in statement.vectors:
        law, n = statement.domain.laws.get(z, S.Zero), statement.domain.lengths[z]
        for w in parts(law, StandardNormal):
            mean, deviation = coefficients(law, w)
            one = sympy.Symbol(f"{z} reduced")
            options = {VectorSum(z): n * mean + deviation * sympy.sqrt(n) * w}
            if mean == 0:
                options[VectorSum(z**2)] = deviation**2 * ChiSquare(w.args[0], n)
            for total, value in options.items():
                reduced = statement.mapped({total: one})
                if z not in reduced.vectors:
                    laws = {x: law for x, law in statement.domain.laws.items() if x != z} | {one: value}
                    return without_normal_vectors(replace(reduced, domain=replace(reduced.domain, laws=laws)))
    return statement


def _degree(node: sympy.Expr) -> int | None:
    """The degree in the open vectors, if the node is a homogeneous polynomial in them."""
    if not is_vector(node) or isinstance(node, Vector):
        return int(isinstance(node, Vector))
    degrees = [_degree(argument) for argument in node.args]
    known = [degree for degree in degrees if degree is not None]
    if known != degrees:
        return None
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        return known[0] * int(node.exp)
    return sum(known) if node.is_Mul else known[0] if node.is_Add and len(set(known)) == 1 else None


def by_rotation(statement: Proposition, budget: Budget) -> SizedInequality:
    """Only inner products matter, so m vectors can be turned into the rows of a triangular matrix."""
    vectors = statement.vectors
    products = all(
        isinstance(r, VectorSum) and _degree(r.args[0]) == 2 for r in parts(statement.whole, Reduction)
    )
    spaces = {statement.domain.lengths[vector] for vector in vectors}
    by_element = is_vector(statement.whole) or len(statement.counts) > len(vectors)
    if not products or by_element or statement.is_random or len(spaces) != 1 or len(vectors) > 6:
        raise Intractable
    rows = {
        vector: [sympy.Symbol(f"{vector}[{j}]") if j <= i else S.Zero for j in range(len(vectors))]
        for i, vector in enumerate(vectors)
    }
    instance = instantiate(statement, {}, budget, rows)
    ranges = instance.ranges | {x: Extent() for row in rows.values() for x in variables(*row)}
    diagonal = [SignCondition(row[i], NONNEGATIVE) for i, row in enumerate(rows.values())]
    return replace(instance, ranges=ranges, conditions=(*diagonal, *instance.conditions))
