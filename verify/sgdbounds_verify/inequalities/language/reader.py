"""From the text of an inequality and of its domain to `Reading`s."""

import re
from dataclasses import dataclass, replace
from typing import Any

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.language.clauses import (
    DomainBuilder,
    DomainEntry,
    blamed,
    combined,
    declared_functions,
)
from sgdbounds_verify.inequalities.language.counts import Counts
from sgdbounds_verify.inequalities.language.grammar import parse, plain
from sgdbounds_verify.inequalities.language.indices import (
    IndexRanges,
    Reach,
    limit_names,
    position_names,
    with_indices,
)
from sgdbounds_verify.inequalities.language.latex import from_latex, is_latex
from sgdbounds_verify.inequalities.language.names import resolved
from sgdbounds_verify.inequalities.language.proposition import is_scalar, scalar_region
from sgdbounds_verify.inequalities.language.randomness import check_random, with_plain_expectations
from sgdbounds_verify.inequalities.language.shapes import Shapes
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Declaration,
    Membership,
    Reading,
    Variable,
    names,
    nodes,
)
from sgdbounds_verify.inequalities.language.terms import TermBuilder, links
from sgdbounds_verify.inequalities.language.translation import count


@dataclass(frozen=True)
class Context:
    """The letters that the steps of one proof use as indices and as limits of sums."""

    indices: frozenset[str] = frozenset()
    limits: frozenset[str] = frozenset()

    @classmethod
    def of(cls, steps: list["Inequality"]) -> "Context":
        claims = [step.claims for step in steps]
        indices = {x.args[1].name for x in nodes(claims) if x.op == "fold"} | position_names(claims)
        return cls(frozenset(indices), frozenset(limit_names(claims)))


class Chain:
    """Comparisons in a row. `links` holds the parse trees of the two sides of each, with its sign."""

    def __init__(self, inequality: str, functions: frozenset[str] = frozenset(), known: str = "") -> None:
        inequality = from_latex(inequality, known) if is_latex(inequality) else inequality
        if re.search(r"[\w)\]}] *\r?\n\s*[\w(]", inequality):
            raise InputError("its lines would be multiplied; put several steps in a file or a list")
        self._text = plain(" ".join(inequality.split()))
        clauses: list[Any] = [] if self._text.endswith(("<", "=")) else parse(self._text, functions).children
        if clauses[1:] or any(x.data in ("ranged", "led", "opened", "listing", "both") for x in clauses):
            raise InputError(
                "it holds more than a comparison; conditions belong in the domain, after --where"
            )
        if not clauses or clauses[0].data != "chain":
            raise InputError("it compares nothing; write LEFT <= RIGHT, and check its brackets")
        self.links = links(clauses[0])

    def typed(self, side: Any) -> str:
        return self._text[side.meta.start_pos : side.meta.end_pos]


class Inequality:
    """A chain of comparisons with its domain, parsed. `links` holds the text of each comparison."""

    def __init__(self, inequality: str, where: list[str]) -> None:
        self.where = "; ".join(filter(None, (line.strip() for part in where for line in part.splitlines())))
        pieces = re.split(r"(?<!\\);", self.where)
        known = " ".join(piece for piece in pieces if not is_latex(piece))
        for i, piece in enumerate(pieces):
            with blamed("where", piece):
                pieces[i] = from_latex(piece, known) if is_latex(piece) else piece
        with blamed("where", self.where):
            domain = plain(";".join(pieces))
            functions = declared_functions(parse(domain))
            tree = parse(domain, functions)
        self.typeset = is_latex(inequality)
        of_domain = TermBuilder(functions, latex=is_latex(self.where))
        of_claim = TermBuilder(functions, latex=self.typeset)
        self._cases = DomainBuilder(domain, of_domain).cases(tree)
        with blamed("inequality", inequality):
            chain = Chain(inequality, functions, known)
            self.claims = [Comparison(of_claim(a), sign, of_claim(b)) for a, sign, b in chain.links]
        self.links = [f"{chain.typed(a)} {sign} {chain.typed(b)}" for a, sign, b in chain.links]
        self._factors = of_domain.factors | of_claim.factors

    def readings(self, link: int, context: Context, reach: Reach = "usual") -> list[Reading]:
        """One reading of the link for each case of the domain."""
        found = []
        for case in self._cases:
            with blamed("inequality", self.links[link]):
                claims, domain = resolved(self.claims, case, context.indices, self._factors)
            shapes = Shapes(claims, domain)
            with blamed("inequality", self.links[link]):
                claim = _checked(shapes.clause(claims[link]))
            for i, typed in enumerate(domain):
                with blamed("where", typed.text):
                    domain[i] = replace(typed, clause=(clause := shapes.clause(typed.clause)))
                    if is_scalar(clause):
                        count(clause.left), count(clause.right)  # A part such as 1/0 is refused here.
            reading = _reading(claim, domain, shapes, context, reach)
            with blamed("inequality", self.links[link]):
                reading = with_plain_expectations(reading)
                check_random(reading)
            cases = combined(list(map(_values, reading.clauses)), len(self._cases))
            found += [replace(reading, clauses=tuple(clauses)) for clauses in cases]
        return found


def read(inequality: str, where: str = "") -> list[Reading]:
    """The readings of one comparison: one for each case of its domain."""
    parsed = Inequality(inequality, [where])
    return parsed.readings(0, Context.of([parsed]))


def _checked(claim: Comparison) -> Comparison:
    kinds = {claim.left.kind, claim.right.kind}
    if claim.sign == "!=":
        raise InputError("!= belongs in the domain; compare with <, <=, >, >= or =")
    if kinds != {"number"} and (claim.sign != "=" or "function" in kinds):
        raise InputError(f"it compares {min(kinds - {'number'})}s; reduce them with sum, max, dot or norm")
    return claim


def _reading(
    claim: Comparison, domain: list[DomainEntry], shapes: Shapes, context: Context, reach: Reach
) -> Reading:
    declared = [typed.clause for typed in domain if isinstance(typed.clause, Declaration)]
    dimensions = list(dict.fromkeys(x.dimension for x in declared if x.dimension and names(x.dimension)))
    domain = [typed for typed in domain if not isinstance(typed.clause, Declaration)]
    domain = with_indices(claim, domain, names(dimensions), narrow=reach == "narrow")
    counts = Counts(claim, domain, dimensions, shapes, context.limits)
    elements = sorted({x.name for x in nodes(claim, [typed.clause for typed in domain]) if x.op == "element"})
    open_ended = [name for name in elements if name in shapes.sequences or name not in shapes.lengths]
    variables = counts.variables | {x: shapes.variables[x] for x in elements if x not in open_ended}
    variables |= {name: x for name, x in shapes.variables.items() if x.kind == "function"}
    starts = counts.defaults() + [*counts.inside_sums()] * (reach == "wide")
    region = scalar_region(Reading(claim, (*starts, *counts.single), variables))
    ranges = IndexRanges(shapes.lengths, region, reach)
    sequences = ranges.sequences(claim, domain, {x: shapes.sequences.get(x, Variable()) for x in open_ended})
    clauses: list[Clause] = [*starts]
    for typed in domain:
        with blamed("where", typed.text):
            clauses += ranges.clauses(typed)
    return Reading(claim, tuple(clauses), variables, sequences)


def _values(clause: Clause) -> list[list[Clause]]:
    """The cases of `x in {-1, 1}`."""
    if isinstance(clause, Membership) and clause.set.op == "values" and clause.element.kind == "number":
        return [[Comparison(clause.element, "=", value)] for value in clause.set.args]
    return [[clause]]
