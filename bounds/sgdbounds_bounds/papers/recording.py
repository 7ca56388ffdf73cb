"""The notation in which every paper's claims are recorded: a heading, and then what stands under it.

    printed("psgd.eq24", "Mean distance from B to M").states(A2.gives(mean_bound(distance, level)))

`printed` heads what a paper prints, and `ours` a result of this project.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import sympy

from sgdbounds_bounds.claims.claim import OURS, Case, Claim, Condition, Kind, Shape, equal, only, repaired
from sgdbounds_bounds.claims.facts import Fact
from sgdbounds_bounds.claims.symbols import N, k, step
from sgdbounds_bounds.formulas.expressions import Expectation, Probability

_ABBREVIATED = {"thm": "Theorem", "cor": "Corollary", "prop": "Proposition"}
_KINDS = {sympy.Limit: Kind.LIMIT, Probability: Kind.TAIL, Expectation: Kind.EXPECTATION}


@dataclass(frozen=True)
class Heading:
    """A claim's id, title and source. Unless its `kind` is given, that is read from its statements."""

    id: str
    title: str
    source: str
    kind: Kind | None

    def states(self, *cases: Case | sympy.Rel, **details: Any) -> Claim:
        """The claim with these cases. A bare statement has no hypotheses, and `details` are `Claim`'s."""
        whole = [each if isinstance(each, Case) else Case(each) for each in cases]
        forms = only("sharper" if self.source == OURS else "printed", *whole)
        return Claim(self.id, self.title, self.source, self.kind or _kind_of(whole), forms, **details)

    def is_repaired(self, false: Iterable[Case], repair: Iterable[Case], **details: Any) -> Claim:
        """The claim whose printed cases are `false`, with this project's repair."""
        forms = repaired(false, repair)
        return replace(self.states(*forms[0].cases, **details), forms=forms)


def _kind_of(cases: list[Case]) -> Kind:
    if all(case.measure and case.shape is not Shape.OTHER for case in cases):
        return Kind.GUARANTEE
    statements = sympy.Tuple(*(case.statement for case in cases))
    plain = Kind.IDENTITY if all(isinstance(each, sympy.Eq) for each in statements) else Kind.PATHWISE
    return next((kind for node, kind in _KINDS.items() if statements.has(node)), plain)


def printed(id: str, title: str, kind: Kind | None = None, source: str = "") -> Heading:
    """The heading of a paper's claim. Its id gives its source: smd.eq9 is (9), and psgd.lemma2.mean Lemma 2."""
    if not source:
        word, number = re.findall(r"([a-z]+)(\d+(?:\.\d+)?)", id)[0]
        source = f"({number})" if word == "eq" else f"{_ABBREVIATED.get(word, word.title())} {number}"
        kind = Kind.ASSUMPTION if word == "assumption" else kind
    return Heading(id, title, source, kind)


def ours(id: str, title: str, kind: Kind | None = None) -> Heading:
    """The heading of a result that is in no paper."""
    return Heading(id, title, OURS, kind)


def repeated(id: str, claim: Claim, kind: Kind | None = None) -> Claim:
    """A numbered line that is the same statement as another claim."""
    source, note = printed(id, claim.title).source, f"This is {claim.id}."
    return replace(claim, id=id, source=source, kind=kind or claim.kind, note=note, short="")


@dataclass(frozen=True)
class Assumption:
    """Hypotheses that a paper names together. The `label` tells their cases from those of other assumptions."""

    facts: tuple[Fact, ...]
    label: str = ""

    def gives(self, statement: sympy.Rel, *conditions: Condition, label: str = "") -> Case:
        """The statement under this assumption and the conditions."""
        return Case(statement, self.facts, conditions, label or self.label)


def below(left: sympy.Expr | int, right: sympy.Expr | int) -> sympy.Rel:
    return sympy.Lt(left, right, evaluate=False)


def exceeds(quantity: sympy.Expr, level: sympy.Expr) -> Probability:
    """P[quantity > level]."""
    return Probability(sympy.Gt(quantity, level, evaluate=False))


def reaches(quantity: sympy.Expr, level: sympy.Expr) -> Probability:
    """P[quantity >= level]."""
    return Probability(sympy.Ge(quantity, level, evaluate=False))


def limit(quantity: sympy.Expr) -> sympy.Limit:
    """The limit as the run grows longer."""
    return sympy.Limit(quantity, N, sympy.oo)


def series(term: sympy.Expr) -> sympy.Sum:
    """The sum of a term over all steps, without end."""
    return sympy.Sum(term, (k, 1, sympy.oo))


ROBBINS_MONRO = (
    Case(equal(series(step), sympy.oo), label="steps"),
    Case(below(series(step**2), sympy.oo), label="squared steps"),
)
