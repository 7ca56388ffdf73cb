"""Shorthand for the records of the paper's lemmas and numbered lines."""

from dataclasses import replace

import sympy

from sgdbounds_bounds.claims.claim import OURS, Case, Claim, Condition, Kind, at_most, only
from sgdbounds_bounds.claims.facts import SMOOTH
from sgdbounds_bounds.formulas.expressions import Probability
from sgdbounds_bounds.papers.projected_sgd.constants import NoiseAssumption
from sgdbounds_bounds.papers.projected_sgd.observables import longest

SHORT_STEPS = Condition(at_most(longest, sympy.Rational(1, 2)), "the step must be at most 1/2")


def printed(name: str, title: str, kind: Kind, *cases: Case | sympy.Basic, note: str = "") -> Claim:
    """A claim that stands as printed. A bare statement needs only a smooth objective."""
    return Claim(f"psgd.{name}", title, source(name), kind, only("printed", *_cases(cases)), note)


def ours(name: str, title: str, kind: Kind, *cases: Case | sympy.Basic, note: str = "") -> Claim:
    return Claim(f"psgd.sharp.{name}", title, OURS, kind, only("sharper", *_cases(cases)), note)


def repeated(number: int, claim: Claim, kind: Kind | None = None) -> Claim:
    """A numbered line that is another claim."""
    note = f"This is {claim.id}."
    return replace(claim, id=f"psgd.eq{number}", source=f"({number})", kind=kind or claim.kind, note=note)


def source(name: str) -> str:
    """Where the paper has it: "eq18" is (18), and "lemma2.mean" is in Lemma 2."""
    first = name.split(".")[0]
    stem = first.rstrip("0123456789")
    number = first.removeprefix(stem)
    words = {"prop": "Proposition", "cor": "Corollary", "section": "Section", "assumption": "Assumption"}
    return f"({number})" if stem == "eq" else f"{words.get(stem, stem.title())} {number}"


def _cases(cases: tuple[Case | sympy.Basic, ...]) -> list[Case]:
    return [case if isinstance(case, Case) else Case(case, (SMOOTH,)) for case in cases]


def under(noise: NoiseAssumption, statement: sympy.Basic, *conditions: Condition) -> Case:
    return Case(statement, noise.facts, conditions, noise.label)


def exceeds(quantity: sympy.Expr, level: sympy.Expr, chance: sympy.Expr) -> sympy.Rel:
    return at_most(Probability(sympy.Gt(quantity, level, evaluate=False)), chance)


def reaches(quantity: sympy.Expr, level: sympy.Expr, chance: sympy.Expr) -> sympy.Rel:
    return at_most(Probability(sympy.Ge(quantity, level, evaluate=False)), chance)
