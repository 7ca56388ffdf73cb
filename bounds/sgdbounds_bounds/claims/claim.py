"""Claims: statements with their hypotheses. The number, the LaTeX and the check all come from the statement."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

import sympy

from sgdbounds_bounds.claims.facts import Fact
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.claims.symbols import delta, epsilon, step
from sgdbounds_bounds.formulas.expressions import Expectation, Probability, abbreviations, unfold
from sgdbounds_bounds.formulas.printing import latex


@dataclass(frozen=True)
class Condition:
    """A hypothesis that is an inequality. It may involve N and the target."""

    relation: sympy.Rel
    words: str


@dataclass(frozen=True)
class Tunable:
    """A free parameter with the range in which to look for its best value. The conditions still decide."""

    symbol: Parameter
    low: sympy.Expr
    high: sympy.Expr


class Shape(StrEnum):
    """What a statement says, read from its form."""

    CONSTANT = "constant"  # name = bound
    MEAN = "mean"  # E[measure] <= bound
    ACCURACY = "accuracy"  # P[measure > bound] <= delta
    PROBABILITY = "probability"  # P[measure >= epsilon] <= bound
    CONDITIONS = "conditions"  # P[measure >= epsilon] <= delta, once the conditions hold
    OTHER = "other"


@dataclass(frozen=True)
class Case:
    """A statement under one set of hypotheses. Where several cases hold, the least bound stands.

    `radius` is the Goldstein radius at which the statement holds or, where that radius is random, a bound on
    its mean. `step` is the schedule that it is stated for, if there is just one. `ours` marks a case that
    this project adds to those of a paper.
    """

    statement: sympy.Basic
    facts: tuple[Fact, ...] = ()
    conditions: tuple[Condition, ...] = ()
    label: str = ""
    radius: sympy.Expr | None = None
    tunables: tuple[Tunable, ...] = ()
    step: sympy.Expr | None = None
    ours: bool = False

    @cached_property
    def shape(self) -> Shape:
        statement = self.statement
        if isinstance(statement, sympy.Eq):
            return Shape.CONSTANT if statement.lhs.is_Symbol else Shape.OTHER
        if not isinstance(statement, sympy.Le | sympy.Lt):
            return Shape.OTHER
        if isinstance(statement.lhs, Expectation):
            return Shape.MEAN
        if isinstance(statement.lhs, Probability) and isinstance(self._event, sympy.Gt | sympy.Ge):
            if self._event.rhs == epsilon:
                return Shape.CONDITIONS if statement.rhs == delta else Shape.PROBABILITY
            if statement.rhs == delta:
                return Shape.ACCURACY
        return Shape.OTHER

    @property
    def _event(self) -> sympy.Basic:
        return self.statement.lhs.args[0]

    @property
    def quantity(self) -> sympy.Expr:
        """The expression that the statement bounds."""
        if self.shape in (Shape.CONSTANT, Shape.OTHER):
            return self.statement.lhs
        return self._event if self.shape is Shape.MEAN else self._event.lhs

    @property
    def measure(self) -> Measure | None:
        """The measure that the statement bounds. A lemma about anything else has none."""
        return getattr(self.quantity, "measure", None)

    @property
    def bound(self) -> sympy.Expr:
        """The side that is computed, with its abbreviations in place."""
        return self._event.rhs if self.shape is Shape.ACCURACY else self.statement.rhs

    @cached_property
    def expressions(self) -> tuple[sympy.Basic, ...]:
        radius = () if self.radius is None else (self.radius,)
        return (self.statement, *self.relations, *radius)

    @property
    def relations(self) -> list[sympy.Rel]:
        """The hypotheses that are formulas."""
        schedule = [] if self.step is None else [equal(step, self.step)]
        return [*schedule, *(condition.relation for condition in self.conditions)]

    @property
    def definitions_latex(self) -> list[str]:
        return [f"{node.latex} = {latex(node.definition)}" for node in abbreviations(*self.expressions)]

    @property
    def latex(self) -> str:
        """The statement with its conditions and abbreviations, as one display."""
        lines = [latex(self.statement)]
        for lead, formulas in (("if", map(latex, self.relations)), ("where", self.definitions_latex)):
            lines += [rf"\text{{{'and' if index else lead} }} {each}" for index, each in enumerate(formulas)]
        return "\\begin{align*}\n& " + " \\\\\n& ".join(lines) + "\n\\end{align*}"

    @cached_property
    def parameters(self) -> frozenset[Parameter]:
        """The parameters that the case mentions."""
        return frozenset().union(*(expression.atoms(Parameter) for expression in self.expressions))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(parameter.name for parameter in self.parameters)


OURS = "this project (not peer reviewed)"
"""The source of a claim that is in no published paper."""

UNTITLED = "Your claim"

FormName = Literal["printed", "repaired", "sharper", "user"]
Standing = Literal["proved", "refuted", "unproved"]


@dataclass(frozen=True)
class Form:
    """One version of a claim. The standing is what we record; no verdict is ever read from it."""

    name: FormName
    standing: Standing
    cases: tuple[Case, ...]

    def part_with(self, case: Case) -> "Form":
        """The cases that have the same author as this one. Those added to a paper's are not called printed."""
        if self.name != "printed":
            return self
        cases = tuple(each for each in self.cases if each.ours == case.ours)
        return Form("sharper" if case.ours else self.name, self.standing, cases)


class Kind(StrEnum):
    """What sort of check a claim calls for."""

    CONSTANT = "constant"
    GUARANTEE = "guarantee"  # bounds a run's measure after N steps, so it can be planned with
    ASSUMPTION = "assumption"
    DEFINITION = "definition"
    ALGEBRA = "algebra"
    IDENTITY = "identity"
    PATHWISE = "pathwise"
    EXPECTATION = "expectation"
    TAIL = "tail"
    LIMIT = "limit"


@dataclass(frozen=True)
class Claim:
    """A theorem, lemma, assumption or numbered line, in each form in which it is recorded.

    `source` is its number in the paper, and `erratum` the key of the paper's erratum that concerns it.
    """

    id: str
    title: str
    source: str
    kind: Kind
    forms: tuple[Form, ...]
    note: str = ""
    erratum: str | None = None
    short: str = ""  # a name for tables, where the source or the title would not do
    table: Mapping[str, Any] = field(default_factory=dict, compare=False)  # as a study wrote it

    def __repr__(self) -> str:
        return f"<Claim {self.id}: {self.title}>"

    def _repr_latex_(self) -> str:
        return self.form().cases[0].latex

    @property
    def label(self) -> str:
        """The claim as a reader calls it: by its number in its paper, or else by its title."""
        if self.short:
            return self.short
        if self.form().name == "user":
            return self.id if self.title == UNTITLED else self.title
        if self.source == OURS:
            return self.title
        return f"Equation {self.source}" if self.source.startswith("(") else self.source

    @property
    def measure(self) -> Measure | None:
        return self.form().cases[0].measure

    def form(self, as_printed: bool = False) -> Form:
        """The form that the id alone means, which is never a refuted one, or else the printed one."""
        if as_printed:
            return self.forms[0]
        return next(form for form in reversed(self.forms) if form.standing != "refuted")

    @property
    def bound(self) -> sympy.Expr:
        """The first case's bound, written out in the constants that users type."""
        bound = unfold(self.form().cases[0].bound)
        return bound.xreplace({x: sympy.Symbol(x.name, **x.assumptions0) for x in bound.atoms(Parameter)})


def theorem(id: str, title: str, source: str, *cases: Case, standing: Standing = "unproved") -> Claim:
    """A paper's bound on a measure after N steps. Its counts are guarantees only if its standing is "proved"."""
    return Claim(id, title, source, Kind.GUARANTEE, (Form("printed", standing, cases),))


def only(name: FormName, *cases: Case) -> tuple[Form, ...]:
    """The forms of a claim that needs no repair."""
    return (Form(name, "proved", cases),)


def repaired(printed: Iterable[Case], repair: Iterable[Case]) -> tuple[Form, ...]:
    """The forms of a claim that is false as printed."""
    return (Form("printed", "refuted", tuple(printed)), Form("repaired", "proved", tuple(repair)))


def at_most(left: sympy.Expr, right: sympy.Expr) -> sympy.Rel:
    return sympy.Le(left, right, evaluate=False)


def equal(left: sympy.Expr, right: sympy.Expr | int) -> sympy.Rel:
    return sympy.Eq(left, right, evaluate=False)


def mean_bound(measure: Measure | sympy.Expr, bound: sympy.Expr) -> sympy.Rel:
    """E[measure] <= bound."""
    return at_most(Expectation(measure), bound)


def accuracy_bound(measure: Measure | sympy.Expr, bound: sympy.Expr) -> sympy.Rel:
    """P[measure > bound] <= delta."""
    return at_most(Probability(sympy.Gt(measure, bound, evaluate=False)), delta)


def failure_bound(measure: Measure | sympy.Expr, bound: sympy.Expr) -> sympy.Rel:
    """P[measure >= epsilon] <= bound."""
    return at_most(Probability(sympy.Ge(measure, epsilon, evaluate=False)), bound)
