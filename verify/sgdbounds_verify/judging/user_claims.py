"""A user's own claims, read into the same records as the catalogue's. They are unproved, and stay so."""

from collections.abc import Iterable
from dataclasses import replace

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.claim import UNTITLED, Case, Claim, Form, Kind, Shape
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.definedness import Definedness, refuse_cancelled
from sgdbounds_bounds.formulas.expressions import Expectation, Largest, Probability, Vector, is_vector
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import Scope, parse_chain
from sgdbounds_bounds.formulas.letters import Letter, Observable
from sgdbounds_bounds.papers import catalog

MAX_CLAIMS = 100


class _VectorLetter(Letter, Vector):
    """A vector with its own LaTeX."""


_VECTOR_LATEX = {
    "x": "x",
    "x_next": "x_+",
    "x_star": r"x_\star",
    "g": r"\tilde{g}",
    "gradient": r"\nabla f",
    "noise": r"\zeta",
}
VECTORS = {name: _VectorLetter(name, latex, real=True) for name, latex in _VECTOR_LATEX.items()}
"""At one step: the iterate, the next, a minimiser, the oracle's answer, the true subgradient and the noise."""

VALUES = {
    name: Observable(name, latex) for name, latex in (("f", "f"), ("f_next", "f_+"), ("f_star", r"f_\star"))
}

_FORMS = (
    "E[gap] <= BOUND, P[gap > BOUND] <= delta, P[gap >= epsilon] <= BOUND, or an inequality in x and x_next"
)


def read_claims(algorithm: Algorithm, entries: Iterable[tuple[str, str, str]]) -> tuple[Claim, ...]:
    """Claims from their ids, statements and titles."""
    claims: dict[str, Claim] = {}
    for claim_id, statement, title in entries:
        if len(claims) == MAX_CLAIMS:
            raise InputError(f"there are more claims than the limit of {MAX_CLAIMS}")
        if claim_id in claims or not claim_id.strip() or catalog.papers_under(claim_id):
            raise InputError(
                f"the claim id {quote(claim_id)} is empty, repeated or the catalogue's; rename it"
            )
        kind, case = _case(algorithm, statement, f"claim {quote(claim_id)}")
        form = Form("user", "unproved", (case,))
        claims[claim_id] = Claim(claim_id, title or UNTITLED, "your study", kind, (form,))
    return tuple(claims.values())


def _measures(algorithm: Algorithm) -> dict[str, sympy.Expr]:
    """The measures that a claim may bound, under the names that a formula has for them."""
    bounded = (each for each in algorithm.measures.values() if each.quantity != "objective")
    return {each.name.replace("-", "_"): each.symbol for each in bounded}


def _scope(algorithm: Algorithm) -> Scope:
    def total(term: sympy.Expr) -> sympy.Expr:
        return BUILT_IN["sum"](term) if is_vector(term) else s.total(term)

    def largest(first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
        if rest or is_vector(first):
            return BUILT_IN["max"](first, *rest)
        if first.has(sympy.Sum, Largest):
            raise InputError("a max over k cannot hold a sum or another max; move that outside")
        return Largest(first)

    names = algorithm.parameters | _measures(algorithm)
    names |= {"k": s.k, "step": s.step, "bias": s.bias, "confidence": 1 - s.delta}
    return Scope(names | VECTORS | VALUES, functions={"sum": total, "max": largest}, random=True)


def _case(algorithm: Algorithm, statement: str, what: str) -> tuple[Kind, Case]:
    as_typed = Definedness(_scope(algorithm))
    links = parse_chain(statement, as_typed.scope, what)
    refuse_cancelled(as_typed.cancelled(links[0]), what, statement)
    if len(links) > 1 or isinstance(links[0], sympy.Eq):
        raise InputError(f"{what} must be one inequality; write {_FORMS}")
    order = sympy.Le if links[0].rel_op.endswith("=") else sympy.Lt
    relation = order(links[0].lts, links[0].gts, evaluate=False)
    measures = tuple(_measures(algorithm).values())
    if not relation.has(Expectation, Probability, *measures):
        if relation.has(sympy.Sum, Largest) or not relation.has(*VECTORS.values(), *VALUES.values()):
            raise InputError(f"{what} is about no measure and no single step; write {_FORMS}")
        return Kind.PATHWISE, Case(relation)
    case = Case(_measure_first(relation))
    per_step = (*VECTORS.values(), *VALUES.values())
    if case.shape is Shape.OTHER or case.quantity not in measures:
        raise InputError(f"{what} has a form that cannot be checked; write {_FORMS}")
    if case.bound.has(Expectation, Probability, *measures, *per_step) or _loose_k(case.bound):
        raise InputError(f"the bound of {what} must be a formula in the constants, N and sum(...) over k")
    if case.bound.has(s.epsilon) != (case.shape is Shape.PROBABILITY) or case.shape is Shape.CONDITIONS:
        raise InputError(
            f"{what} must hold for every epsilon, which belongs only on both sides of P[gap >= epsilon] <= BOUND; "
            "for one accuracy, write its number, as in P[gap > 0.1] <= delta"
        )
    return Kind.GUARANTEE, replace(case, radius=s.radius if case.quantity.has(s.radius) else None)


def _measure_first(relation: sympy.Rel) -> sympy.Rel:
    """P[bound < gap] as P[gap > bound]."""
    left = relation.lhs
    if isinstance(left, Probability) and isinstance(event := left.args[0], sympy.Lt | sympy.Le):
        turned = event.reversed.func(event.rhs, event.lhs, evaluate=False)
        return relation.func(Probability(turned), relation.rhs, evaluate=False)
    return relation


def _loose_k(expression: sympy.Expr) -> bool:
    if isinstance(expression, sympy.Sum | Largest):
        return False
    return expression == s.k or any(_loose_k(argument) for argument in expression.args)
