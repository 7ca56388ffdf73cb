"""What each clause of a step does: it restricts parameters, defines a name, makes a draw, or is a hypothesis."""

from typing import NamedTuple

import sympy

from sgdbounds_verify.inequalities.algebra.nodes import variables
from sgdbounds_verify.inequalities.algebra.region import Span
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.language.printing import clause_text
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    FunctionClass,
    Membership,
    Reading,
    Term,
    names,
    nodes,
)
from sgdbounds_verify.inequalities.language.translation import Translator

_OF_FUNCTIONS = ("value", "grad", "subgrad")


class Definition(NamedTuple):
    """The name, or its mean if it is `drawn`, is the term, or lies in it if that is a subgradient."""

    name: str
    term: Term
    drawn: bool = False


class Outline:
    """Each of `definitions` follows those that it needs. `levels` has the last draw that a name depends on."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.classes = [clause for clause in reading.clauses if isinstance(clause, FunctionClass)]
        others = [clause for clause in reading.clauses if not isinstance(clause, FunctionClass)]
        if reading.sequences or not all(isinstance(clause, Comparison | Membership) for clause in others):
            raise Intractable("it has a named distribution, or a sequence whose length is not a number")
        if any(term.op in ("element", "fold", "values", "P") for term in reading.terms):
            raise Intractable(
                "it has a coordinate, a list, a probability, or a sum whose length is not a number"
            )
        self.abstract = {name for name, variable in reading.variables.items() if variable.kind != "number"}
        self.dimensions = {x.dimension for x in reading.variables.values() if x.dimension is not None}
        if any(x.integer and x.kind == "vector" for x in reading.variables.values()):
            raise Intractable("it has a vector of integers")
        offers = [(clause, _offer(clause)) for clause in others]
        while found := {
            offer.name
            for _, offer in offers
            if offer and offer.name not in self.abstract and not reading.variables[offer.name].integer
            if offer.drawn or not self.is_numeric(offer.term)
        }:
            self.abstract |= found
        self.numeric: list[Clause] = []
        self.hypotheses: list[Clause] = []
        chosen: dict[str, tuple[Definition, Clause]] = {}
        for clause, offer in sorted(offers, key=lambda pair: bool(pair[1] and pair[1].drawn)):
            if offer and offer.name in self.abstract and offer.name not in {*chosen, *mentioned(offer.term)}:
                chosen[offer.name] = (offer, clause)
            else:
                (self.numeric if self.is_numeric(clause) else self.hypotheses).append(clause)
        self.definitions: list[Definition] = []
        self.levels: dict[str, int] = {}
        self.draws = 0
        self._order(
            [chosen[offer.name] for _, offer in offers if offer and chosen.get(offer.name, [0])[0] is offer]
        )

    def is_numeric(self, root: Term | Clause) -> bool:
        return not mentioned(root) & self.abstract

    def parameters(self, budget: Budget) -> Parameters:
        """The numbers that the step speaks of. A dimension that is only said to be 1 or more is not among them."""
        counted = {x.name for x in variables(*self.dimensions)}
        plain = [c for c in self.numeric if clause_text(c) not in {f"{n} >= 1" for n in counted}]
        spoken = names(
            self.reading.claim, *plain, *self.hypotheses, *self.classes, *(d.term for d in self.definitions)
        )
        if len(self.dimensions) > 1:
            raise Intractable("its vectors have different dimensions")
        if any(not dimension.is_Atom for dimension in self.dimensions) or counted & spoken:
            plain, spoken = self.numeric, spoken | counted
        ranges = {
            sympy.Symbol(name): Span(integer=self.reading.variables[name].integer)
            for name in spoken - self.abstract
        }
        translator = Translator(self.reading)
        return Parameters(ranges, [], budget).given(
            *(c for clause in plain for c in translator.conditions(clause))
        )

    def dimension(self, point: Parameters) -> int | None:
        """The dimension of the vectors at a point of the parameters, unless it is free."""
        return next(
            (int(n) for dimension in self.dimensions if (n := dimension.xreplace(point.solved)).is_Integer),
            None,
        )

    def _order(self, pending: list[tuple[Definition, Clause]]) -> None:
        needs = {definition.name: mentioned(definition.term) for definition, _ in pending}
        while pending:
            ready = next((i for i, (d, _) in enumerate(pending) if not needs[d.name] & needs.keys()), None)
            definition, clause = pending.pop(-1 if ready is None else ready)
            del needs[definition.name]
            if ready is None:  # The definitions go in a circle, so this one is an equation.
                self.hypotheses.append(clause)
                if definition.drawn or self.reading.variables[definition.name].kind != "vector":
                    raise Intractable(f"{definition.name} is defined in terms of itself")
                continue
            self.draws += definition.drawn
            level = self.level(definition.term)
            is_chosen = (
                definition.term.op in ("subgrad", "argmin") and level
            )  # It may depend on any draw so far.
            self.levels[definition.name] = self.draws if definition.drawn or is_chosen else level
            self.definitions.append(definition)

    def level(self, term: Term, *, given: bool = False) -> int:
        """The last draw that the term depends on. In a hypothesis, E[...] is `given` the draws before the last."""
        if not self.draws:
            return 0
        inside = max((self.level(argument, given=given) for argument in term.args), default=0)
        if term.op == "E":
            return max(inside - 1, 0) if given and (term.kind == "number" or term.args[0].op == "name") else 0
        return max(inside, self.levels.get(term.name, 0) if term.op in ("name", *_OF_FUNCTIONS) else 0)


def mentioned(root: Term | Clause) -> set[str]:
    return names(root) | {term.name for term in nodes(root) if term.op in _OF_FUNCTIONS}


def _offer(clause: Clause) -> Definition | None:
    """What the clause would define, if nothing else has."""
    if isinstance(clause, Membership):
        pairs = [(clause.element, clause.set)] * (clause.set.op in ("subgrad", "argmin"))
    else:
        equation = isinstance(clause, Comparison) and clause.sign == "="
        pairs = [(clause.left, clause.right), (clause.right, clause.left)] if equation else []
    for left, right in pairs:
        if left.op == "E" and left.args[0].op == "name" and left.kind != "number":
            return Definition(left.args[0].name, right, drawn=True)
    return next((Definition(left.name, right) for left, right in pairs if left.op == "name"), None)
