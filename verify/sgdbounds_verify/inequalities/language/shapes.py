"""The shape of every term: a number, a vector of some dimension, a function or a set."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import sympy

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.inequalities.language.clauses import DomainEntry, blamed
from sgdbounds_verify.inequalities.language.names import numbered, subjects
from sgdbounds_verify.inequalities.language.printing import text
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Declaration,
    Distribution,
    FunctionClass,
    Kind,
    Membership,
    Term,
    Variable,
    names,
    nodes,
    rewritten,
)
from sgdbounds_verify.inequalities.language.terms import INFINITY, TYPESET, number
from sgdbounds_verify.inequalities.language.translation import count

_K, _T = Term("name", name="k"), Term("name", name="T")
_ABSTRACT: dict[str, tuple[tuple[Kind, ...], Kind]] = {
    "value": (("vector",), "number"),
    "grad": (("vector",), "vector"),
    "subgrad": (("vector",), "set"),
    "proj": (("set", "vector"), "vector"),
    "prox": (("function", "vector"), "vector"),
    "argmin": (("function", "set"), "vector"),
}
"""The shapes that each operation takes, and the one that it gives."""


class Shapes:
    """The shapes that a domain declares or implies. `sequences` holds those of undeclared lengths."""

    def __init__(self, claims: list[Comparison], domain: list[DomainEntry]) -> None:
        self.variables: dict[str, Variable] = {}
        self.sequences: dict[str, Variable] = {}
        self.lengths: dict[str, Term] = {}
        self._done: dict[Term, Term] = {}
        clauses = [typed.clause for typed in domain]
        self._mentioned = {x.name for c in clauses for x in subjects(c) if x.op in ("name", "element")}
        for typed in sorted(domain, key=lambda x: not getattr(x.clause, "dimension", None)):
            with blamed("where", typed.text):
                self._declare(typed.clause)
        self._infer(claims, clauses)
        self._done.clear()

    def _declare(self, clause: Clause) -> None:
        if isinstance(clause, Comparison) and clause.right.op == "values":
            if clause.left.op == "name" and clause.left.name not in self.lengths:
                self._declare(Declaration(clause.left, "vector", number(len(clause.right.args))))
        elif isinstance(clause, FunctionClass):
            self._declare(Declaration(Term("name", name=clause.function), "function"))
        elif isinstance(clause, Declaration):
            subject, length = clause.subject, clause.dimension
            every = subject.op == "element" and (subject.args[0].op == "name" or not clause.integer)
            if subject.op != "name" and not every:
                raise InputError(f"only a variable can be declared, and {quote(text(subject))} is none")
            dimension = count(length) if length else None
            if dimension is not None and dimension.is_number and not (dimension.is_Integer and dimension > 0):
                raise InputError("a dimension is a positive whole number")
            new = Variable(clause.kind, dimension, clause.integer)
            own = subject.op == "name" or (not length and subject.name in self.lengths)
            table = self.variables if own else self.sequences
            if new == Variable("vector") and (new := table.get(subject.name, Variable())).kind != "vector":
                raise InputError(f"I has no dimension; write I_d, or declare '{text(subject)} in R^d'")
            old = table.setdefault(subject.name, new)
            by_element = (old.kind, new.kind) == ("vector", "number")
            if (old.kind, old.dimension) != (new.kind, new.dimension) and not by_element:
                raise InputError(f"{subject.name} is declared twice, in two ways")
            table[subject.name] = replace(old, integer=old.integer or new.integer)
            if length and own:
                self.lengths[subject.name] = length

    def _infer(self, claims: list[Comparison], clauses: list[Clause]) -> None:
        """An undeclared name is a vector if a function takes it, a set holds it or it is set equal to one."""
        points = [x.args[-1] for x in nodes(claims, clauses) if x.op in _ABSTRACT and x.op != "argmin"]
        points += [x.element for x in clauses if isinstance(x, Membership) and x.set.op != "values"]
        for point in points:
            self._make_vector(point, None)
        comparisons = [clause for clause in clauses if isinstance(clause, Comparison)]
        for mean in (x for x in comparisons if (x.left.op, x.right.op) == ("E", "name")):
            if self.variables.get(mean.left.args[0].name) == Variable("function"):
                self.variables.setdefault(mean.right.name, Variable("function"))
        equations = [clause for clause in comparisons if clause.sign == "="]
        before = None
        while before != (before := (dict(self.variables), dict(self.sequences))):
            for equation in [*equations, *reversed(equations)]:
                with suppress(InputError):
                    if (value := self.term(equation.right)).kind == "vector":
                        self._make_vector(equation.left, value.dimension)
        spaces = set()
        for point in points:
            with suppress(InputError):
                spaces |= {self.term(point).dimension} - {None}
        if len(spaces) > 1:
            raise InputError("the points of functions and sets differ in dimension; put them in one space")
        for table, space in product((self.variables, self.sequences), spaces):
            table |= {name: Variable("vector", space) for name, x in table.items() if x == Variable("vector")}

    def _make_vector(self, term: Term, dimension: sympy.Expr | None) -> None:
        if term.op == "E":
            self._make_vector(term.args[0], dimension)
        elif term.op in ("name", "element"):
            table = self.variables if term.op == "name" else self.sequences
            if table.setdefault(term.name, Variable("vector")) == Variable("vector"):
                table[term.name] = Variable("vector", dimension)
            self._done.clear()

    def clause(self, clause: Any) -> Any:
        """The clause with shapes on its terms."""
        if isinstance(clause, Comparison) and clause.right.op == "values":
            values = tuple(map(self._number, clause.right.args))
            return Comparison(self._of("vector", clause.left), "=", replace(clause.right, args=values))
        clause = rewritten(clause, self.term)
        if isinstance(clause, Comparison):
            sides = (clause.left, clause.right)
            if not (clause.sign == "=" and {side.kind for side in sides} == {"function"}):
                self._by_element(Term("link", sides, clause.sign))
        elif isinstance(clause, Membership):
            if clause.set.kind != "set":
                raise InputError(f"{quote(text(clause.set))} is no set; write R^n, or say 'C convex set'")
            if clause.set.op != "values":
                self._argument("vector", clause.element)
        elif isinstance(clause, FunctionClass | Distribution):
            parameters = clause.parameters if isinstance(clause, Distribution) else [clause.constant or _K]
            if any(parameter.kind != "number" for parameter in parameters):
                raise InputError("its parameters must be numbers; for n independent copies of a law, add ^n")
        return clause

    def term(self, term: Term) -> Term:
        """The term with its shape, and those of its parts."""
        if term not in self._done:
            shaped = self._shaped(term)
            self._done |= {term: shaped, shaped: shaped}
        return self._done[term]

    def _shaped(self, term: Term) -> Term:
        if term == INFINITY:
            raise InputError("infinity is not a number here; leave that bound out")
        if term.name == "⊤":
            raise InputError("only a vector has a transpose; declare it, as in 'x in R^n', and write x^T y")
        if term.op in ("number", "constant"):
            return term
        if term.op in ("name", "element"):
            return self._variable(term)
        if term.op == "fold":
            return self._fold(term)
        if term.op == "values":
            return replace(term, args=tuple(map(self._number, term.args)))
        if term.op in _ABSTRACT:
            wanted, kind = _ABSTRACT[term.op]
            arguments = tuple(map(self._argument, wanted, term.args))
            dimension = None if kind == "number" else arguments[-1].dimension
            return Term(term.op, arguments, term.name, kind, dimension)
        if term.op == "call":
            return self._call(term)
        arguments = self._transposed(term.args) if term.op == "mul" else tuple(map(self.term, term.args))
        kinds = [argument.kind for argument in arguments]
        if term.op in ("P", "link") and set(kinds) != {"number"}:
            raise InputError("P[...] compares numbers; reduce vectors with sum, max, dot or norm")
        if term.op == "mul" and term.name == TYPESET and kinds.count("vector") > 1:
            raise InputError("a product of two vectors is ambiguous; write <x, y>, or x*y to go by element")
        if term.op == "pow" and kinds[0] == "vector" and (term.name == TYPESET or _is_transpose(term)):
            raise InputError("a vector has a superscript; write x_k for an iterate, and <x, y> for a product")
        term = Term(term.op, arguments, term.name.removesuffix(TYPESET))
        scaled = term.op == "mul" and kinds.count("number") == len(kinds) - 1
        if "function" in kinds and (scaled or (term.op in ("add", "E") and set(kinds) == {"function"})):
            return replace(term, kind="function")
        return self._by_element(term)

    def _variable(self, term: Term) -> Term:
        if term.op == "name":
            if (at := numbered(term.name)) and at.name in self.lengths:
                declared = self.variables.get(term.name)
                if declared is None:
                    return self._variable(at)
                if declared.kind == "number":
                    raise InputError(f"{term.name} is also a coordinate of {at.name}; rename it")
            variable = self.variables.get(term.name, Variable())
            return replace(term, kind=variable.kind, dimension=variable.dimension)
        position = self._number(term.args[0])
        at, whole = count(position), self.variables.get(term.name, Variable())
        if at.as_coeff_Add()[1].is_Atom and not at.as_coeff_Add()[0].is_Integer:
            raise InputError(
                f"the position of {text(term)} is no integer; give that element a name of its own"
            )
        if term.name not in self.sequences and whole.kind != "number":
            if (last := whole.dimension) is None:
                raise InputError(f"{term.name} has no coordinates; declare '{term.name} in R^n'")
            if at.is_nonpositive or (at - last).is_positive:
                raise InputError(f"{text(term)} lies outside {term.name}, which runs from 1 to {last}")
        element = self.sequences.get(term.name, Variable())
        return Term("element", (position,), term.name, element.kind, element.dimension)

    def _of(self, kind: Kind, term: Term) -> Term:
        if (term := self.term(term)).kind != kind:
            raise InputError(f"{quote(text(term))} is a {term.kind}, where a {kind} belongs")
        return term

    def _argument(self, kind: Kind, term: Term) -> Term:
        """Of a function or a set, for which 0 stands for the origin."""
        return term if (kind, term) == ("vector", number(0)) else self._of(kind, term)

    def _number(self, term: Term) -> Term:
        return self._of("number", term)

    def _transposed(self, factors: tuple[Term, ...]) -> tuple[Term, ...]:
        """The factors, with x^T y as an inner product."""
        done: list[Term] = []
        rest = list(factors)
        while rest:
            factor = rest.pop(0)
            if rest and _is_transpose(factor) and self.term(factor.args[0]).kind == "vector":
                factor = Term("call", (factor.args[0], rest.pop(0)), "dot")
            elif rest and factor.args[1:] == (_T,) and _is_transpose(factor) and "T" not in self._mentioned:
                self._refuse_forgotten(self.term(factor.args[0]), self._mentioned)
            done.append(self.term(factor))
        return tuple(done)

    def _by_element(self, term: Term) -> Term:
        """Arithmetic: a number goes with each element of a vector."""
        for x in (x for x in term.args if x.kind in ("function", "set")):
            raise InputError(f"{quote(text(x))} is a {x.kind}, where a number or a vector belongs")
        vectors = [argument for argument in term.args if argument.kind == "vector"]
        if not vectors:
            return term
        known = {x.dimension: x for x in vectors if x.dimension is not None}
        if len(known) > 1:
            first, second, *_ = (quote(text(x)) for x in known.values())
            raise InputError(f"{first} and {second} differ in dimension; declare them in one space")
        for argument in term.args if term.op in ("add", "link") else ():
            self._refuse_forgotten(argument, self._mentioned if term.op == "link" else set())
        return replace(term, kind="vector", dimension=next(iter(known), None))

    def _refuse_forgotten(self, term: Term, mentioned: set[str]) -> None:
        """In norm(x - y), a y that nobody declared is more likely a forgotten vector than a number."""
        while term.op == "neg":
            term = term.args[0]
        if term.op == "add":
            for part in term.args:
                self._refuse_forgotten(part, mentioned)
        factors = [x for x in (term.args if term.op == "mul" else [term]) if x.op in ("name", "element")]
        declared = self.variables.keys() | self.sequences.keys() | mentioned
        unknown = [x for x in factors if x.name not in declared | (self._mentioned if factors[1:] else set())]
        if term.kind == "number" and unknown:
            name = text(unknown[-1])
            raise InputError(f"{name} stands where a vector would; declare '{name} in R^n', or '{name} real'")

    def _call(self, term: Term) -> Term:
        name, first = term.name, self.term(term.args[0])
        rest = tuple(x if (name, x) == ("norm", INFINITY) else self.term(x) for x in term.args[1:])
        whole = self._by_element(Term("call", (first, *rest), name))
        if name == "bars":
            if first.kind == "vector":
                raise InputError(
                    "bars around a vector are ambiguous; write norm(...), or abs(...) by element"
                )
            return replace(whole, name="abs")
        if name == "norm":
            self._refuse_forgotten(first, set())
            for name_of in sorted(names(first)) if first.kind == "number" else ():
                self._refuse_forgotten(Term("name", name=name_of), set())
            if rest and (rest[0].kind != "number" or names(rest) - self._mentioned):
                raise InputError("the order of a norm is a number, inf, or a variable that the domain bounds")
        elif name == "dot":
            for argument in whole.args:
                self._refuse_forgotten(argument, set())
                self._of("vector", argument)
        elif name not in ("sum", "prod", "mean", "max", "min") or rest:
            return whole
        elif first.kind != "vector":
            return self._over_steps(name, first)
        return replace(whole, kind="number", dimension=None)

    def _over_steps(self, name: str, term: Term) -> Term:
        """`sum(1/k)` runs over k = 1..N, and `sum(a[k]/k)` over the elements of a."""
        if name == "mean":
            raise InputError("mean needs a vector; for an expectation write E[...]")
        used = (x.name for x in nodes(term) if x.op == "element" and x.name in self.lengths)
        lasts = {self.lengths[vector] for vector in used} or {Term("name", name="N")}
        if name in ("max", "min") or "k" not in names(term) or len(lasts) > 1:
            raise InputError(f"{name}(...) needs a vector, or a range as in {name}(a[k]^2, k=1..n)")
        return self._fold(Term("fold", (term, _K, number(1), lasts.pop()), name))

    def _fold(self, fold: Term) -> Term:
        term, index, first, last = fold.args
        inner = (x.args[1] for x in nodes(term) if x.op == "fold")
        declared = self.variables.get(index.name, Variable(integer=True)) != Variable(integer=True)
        if index.op != "name" or declared or index in inner or index.name in names(first, last):
            raise InputError(f"the index {text(index)} has another meaning too; give it a name of its own")
        limits = (self._number(first), last if last == INFINITY else self._number(last))
        body = self._by_element(Term("fold", (self.term(term),)))
        return replace(body, args=(*body.args, index, *limits), name=fold.name)


def _is_transpose(term: Term) -> bool:
    return term.op == "pow" and term.args[1].op == "name" and term.args[1].name in ("T", "⊤")
