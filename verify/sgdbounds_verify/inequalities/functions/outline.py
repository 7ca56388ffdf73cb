"""What each clause of a step does: it restricts parameters, defines a name, makes a draw, or is a hypothesis."""

from typing import Any, NamedTuple

import sympy

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.inequalities.algebra.nodes import SignCondition, variables
from sgdbounds_verify.inequalities.algebra.region import Extent
from sgdbounds_verify.inequalities.budget import Budget, Intractable
from sgdbounds_verify.inequalities.functions.parameters import Parameters
from sgdbounds_verify.inequalities.language.printing import clause_text
from sgdbounds_verify.inequalities.language.syntax import (
    Comparison,
    FunctionClass,
    Membership,
    Reading,
    Term,
    nodes,
)
from sgdbounds_verify.inequalities.language.terms import number
from sgdbounds_verify.inequalities.language.translation import Translator

Relation = Comparison | Membership
_NAMING = ("name", "value", "grad", "subgrad")


class Definition(NamedTuple):
    """The name, or its mean if it is `drawn`, is the term, or lies in it if that is a subgradient."""

    name: str
    term: Term
    drawn: bool = False


class Outline:
    """Each of `definitions` follows those that it needs. `levels` has the last draw that a name depends on."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.terms, table = reading, reading.terms, reading.variables
        self._formulas: dict[Term, tuple[sympy.Expr, list[SignCondition]]] = {}
        self._translator = Translator(reading)
        self.classes = [clause for clause in reading.clauses if isinstance(clause, FunctionClass)]
        relations = [clause for clause in reading.clauses if isinstance(clause, Relation)]
        self.dimensions = {x.dimension for x in table.values() if x.dimension is not None}
        if any(term.op in ("element", "fold", "values", "P") for term in self.terms):
            raise Intractable("the step has a coordinate, a list, a probability or a sum of free length")
        if len(self.classes) + len(relations) < len(reading.clauses):
            raise Intractable("the step has both a named distribution and an abstract function or set")
        if len(self.dimensions) > 1 or any(x.integer and x.kind == "vector" for x in table.values()):
            raise Intractable("the vectors are not all in one space R^n")
        self.abstract = {name for name, variable in table.items() if variable.kind != "number"}
        offers = [(clause, _offer(clause)) for clause in relations]
        numbers = [x for _, x in offers if x and x.name not in self.abstract and not table[x.name].integer]
        while found := {x.name for x in numbers if not self.is_numeric(x.term)} - self.abstract:
            self.abstract |= found
        chosen: dict[str, Relation] = {}
        for clause, offer in sorted(offers, key=lambda pair: bool(pair[1] and pair[1].drawn)):
            if offer and offer.name in self.abstract:
                chosen.setdefault(offer.name, clause)
        self.definitions: list[Definition] = []
        self.levels: dict[str, int] = {}
        self.draws = 0
        self._order([offer for clause, offer in offers if offer and chosen.get(offer.name) is clause])
        defining = {id(chosen[name]) for name in self.levels}
        rest = [clause for clause in relations if id(clause) not in defining]
        self.numeric = [clause for clause in rest if self.is_numeric(clause)]
        self.hypotheses = [clause for clause in rest if not self.is_numeric(clause)]
        self.means = {x.name: x.term.name for x in self.definitions if table[x.name].kind == "function"}
        for x in (x for x in self.definitions if x.name in self.means):
            if not x.drawn or x.term.op != "name" or x.term.name in self.means:
                raise Intractable(f"the only equation between functions is a mean, as in E[{x.name}] = f")
        if any(term.op == "E" for term in self.terms):
            self._refuse_hidden_draws()
            self._refuse_random_steps()

    def is_numeric(self, root: Term | Relation) -> bool:
        return not any(x.op == "E" or (x.op in _NAMING and x.name in self.abstract) for x in nodes(root))

    def formula(self, term: Term) -> tuple[sympy.Expr, list[SignCondition]]:
        """A numeric term in SymPy, and the conditions for it to be defined."""
        if term not in self._formulas:
            self._translator.guards = []
            self._formulas[term] = self._translator.expression(term), self._translator.guards
        return self._formulas[term]

    def _order(self, pending: list[Definition]) -> None:
        """Where definitions go in a circle, one of them is left to be an equation."""
        needs = {definition.name: _mentioned(definition.term) for definition in pending}
        while pending:
            ready = next((i for i, x in enumerate(pending) if needs.keys().isdisjoint(needs[x.name])), None)
            name, term, drawn = definition = pending.pop(-1 if ready is None else ready)
            del needs[name]
            if ready is not None:
                self.draws += drawn
                level = self.level(term)
                self.levels[name] = self.draws if drawn or (level and term.op == "subgrad") else level
                self.definitions.append(definition)
            elif drawn or self.reading.variables[name].kind != "vector":
                raise Intractable(f"{name} is defined in terms of itself")

    def _refuse_hidden_draws(self) -> None:
        """A vector with no formula is fixed before the draws, which `norm(d - g) <= r` may not intend."""
        if not self.draws:
            raise Intractable("the step has E[...] but no draw; give a vector a mean, as in E[g] = grad f(x)")
        sources: dict[str, set[str]] = {}

        def free(root: Any) -> set[str]:
            return set().union(*(sources.get(x, {x}) for x in _mentioned(root)))

        for name, term, drawn in self.definitions:
            sources[name] = set() if drawn else free(term)
        means = [x.term for x in self.definitions if x.drawn]
        sampled_at = free([x.args for x in self.terms if x.op != "name" and x.name in self.means])
        for clause in self.hypotheses:
            left, right = sides(clause)
            random = [x.args[0] for x in nodes(clause) if x.op == "E"]
            if any(map(self.is_numeric, random)):
                raise Intractable(f"{quote(clause_text(clause))} averages a number with no distribution")
            defines = left.kind == "vector" and not (left.op == "grad" and right.op == "number")
            is_update = defines and not random and isinstance(clause, Comparison) and clause.sign == "="
            random = random or [left, right] * bool(self.level(left) or self.level(right))
            # What the mean of a later draw is taken at may well depend on the draws in this clause.
            fixed = free(means[: 0 if is_update else max(map(self.level, random), default=0)])
            loose = free(random) - fixed - (set() if defines else sampled_at)
            if found := sorted(x for x in loose if self.reading.variables[x].kind == "vector"):
                cause = f"treats {' or '.join(found)} as random; give it a formula, or a mean"
                raise InputError(f"where {quote(clause_text(clause))} {cause} as in E[{found[-1]}] = 0")

    def _refuse_random_steps(self) -> None:
        """A parameter is fixed before the draws, which `a*norm(g)^2 = f(x) - f(m)` does not intend."""
        averaged = [x for x in nodes(self.reading.claim) if x.op == "E"]
        steps = _mentioned([averaged, *(x.term for x in self.definitions)]) - self.abstract
        for clause in (x for x in self.hypotheses if isinstance(x, Comparison) and x.sign == "="):
            if (self.level(clause.left) or self.level(clause.right)) and (tied := steps & _mentioned(clause)):
                raise Intractable(f"{quote(clause_text(clause))} makes {min(tied)} depend on a draw")

    def level(self, term: Term, *, given: bool = False) -> int:
        """The last draw that the term depends on. In a hypothesis, E[...] is `given` the draws before the last."""
        if not self.draws:
            return 0
        inside = max((self.level(argument, given=given) for argument in term.args), default=0)
        if term.op == "E":
            return max(inside - 1, 0) if given else 0
        return max(inside, self.levels.get(term.name, 0) if term.op in _NAMING else 0)

    def parameters(self, budget: Budget) -> Parameters:
        """The numbers that the step speaks of. A dimension that is only said to be 1 or more is not among them."""
        spoken = [x.name for x in self.terms if x.op == "name" and x.name not in self.abstract]
        idle = {n.name for n in self.dimensions if n.is_Symbol and spoken.count(n.name) <= 1}
        idle = {n for n in idle if Comparison(Term("name", name=n), ">=", number(1)) in self.numeric}
        names = {*spoken, *(n.name for n in variables(*self.dimensions))} - idle
        ranges = {sympy.Symbol(name): Extent(integer=self.reading.variables[name].integer) for name in names}
        translator, clauses = Translator(self.reading), (c for c in self.numeric if not _mentioned(c) & idle)
        return Parameters(ranges, [], budget).given(*(c for x in clauses for c in translator.conditions(x)))

    def dimension(self, point: Parameters) -> int | None:
        """The dimension of the vectors at a point of the parameters, unless it is free."""
        return next((int(n) for x in self.dimensions if (n := x.xreplace(point.solved)).is_Integer), None)


def sides(clause: Relation) -> tuple[Term, Term]:
    return (clause.element, clause.set) if isinstance(clause, Membership) else (clause.left, clause.right)


def _mentioned(root: Any) -> set[str]:
    return {term.name for term in nodes(root) if term.op in _NAMING}


def _offer(clause: Relation) -> Definition | None:
    """What the clause would define, if nothing else has."""
    if isinstance(clause, Membership):
        pairs = [sides(clause)] * (clause.set.op in ("subgrad", "argmin"))
    else:
        pairs = [sides(clause), (clause.right, clause.left)] * (clause.sign == "=")
    for left, right in pairs:
        if left.op == "E" and left.args[0].op == "name" and left.kind != "number":
            return Definition(left.args[0].name, right, drawn=True)
    plain = ((x, y) for x, y in pairs if x.op == "name" and (y.op, y.kind) != ("E", "vector"))
    return next((Definition(x.name, y) for x, y in plain), None)
