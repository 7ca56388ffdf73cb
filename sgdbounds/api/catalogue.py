"""`list` and `show`: the catalogue's claims, as users get them."""

from sgdbounds.api import arguments
from sgdbounds_bounds.claims import claim as records
from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.formulas.expressions import abbreviations
from sgdbounds_bounds.formulas.printing import latex
from sgdbounds_bounds.papers import catalog


def case_latex(case: Case) -> str:
    """A statement with its conditions and abbreviations, as one display."""
    lines = [latex(case.statement)]
    for lead, formulas in (
        ("if", list(map(latex, case.relations))),
        ("where", [f"{node.latex} = {latex(node.definition)}" for node in abbreviations(*case.expressions)]),
    ):
        lines += [rf"\text{{{'and' if index else lead} }} {each}" for index, each in enumerate(formulas)]
    return "\\begin{align*}\n& " + " \\\\\n& ".join(lines) + "\n\\end{align*}"


class Claim(records.Claim):
    """A claim of the catalogue. `bound` is a SymPy expression."""

    def _repr_latex_(self) -> str:
        return case_latex(self.form().cases[0])

    def __repr__(self) -> str:
        return f"<Claim {self.id}: {self.title}>"


def claim(id: str) -> Claim:
    """The catalogue's claim with this id."""
    return Claim(**vars(catalog.find(arguments.claim_id(id))))


def claims(prefix: str | None = None) -> list[Claim]:
    """The catalogue, or the part of it under a prefix such as 'smd.sharp'."""
    return [Claim(**vars(each)) for each in catalog.select(arguments.prefix(prefix), catalog.everything())]
