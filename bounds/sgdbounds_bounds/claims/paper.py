"""Papers: a set of claims, with the method, measures and constants that they speak of."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module

import sympy

from sgdbounds_bounds.claims.claim import Claim
from sgdbounds_bounds.claims.facts import Fact
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.parameter import Parameter


@dataclass(frozen=True)
class Citation:
    """Where a paper is published. `key` is its BibTeX key."""

    key: str
    authors: tuple[str, ...]
    title: str
    year: int
    arxiv: str = ""
    venue: str = ""

    def __str__(self) -> str:
        *others, last = (author.split()[-1] for author in self.authors)
        where = f"arXiv:{self.arxiv}" if self.arxiv else f"{self.venue} {self.year}".strip()
        return f"{', '.join(others)} and {last}, {where}" if others else f"{last}, {where}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Paper:
    """An entry of the catalogue.

    `algorithm` is the name under which a study asks for its `method` and the first of its `measures`, and
    `title` heads its claims in a report. Each claim's id starts with one of the `prefixes`. `facts` are the
    hypotheses that typed constants assert where no problem stands behind them. `claims` are the constants and
    guarantees, written in `parameters`; `lemmas` are all the others, which only `list`, `show` and `audit` load.
    """

    algorithm: str
    title: str
    prefixes: tuple[str, ...]
    method: Method
    measures: tuple[Measure, ...]
    parameters: tuple[Parameter, ...]
    claims: Iterable[Claim]
    facts: tuple[Fact, ...] = ()
    citation: Citation | None = None
    lemmas: Iterable[Claim] = ()
    errata: Mapping[str, str] = field(default_factory=dict)
    # Raises `InputError` for typed values that only a refuted form admits.
    refuse_unsafe: Callable[[Mapping[str, sympy.Expr]], None] | None = None
    # What the search for a counterexample gives the constants that only refuted forms use.
    printed_values: Mapping[Parameter, sympy.Expr] = field(default_factory=dict)


class Modules:
    """The `CLAIMS` of some modules of a package, which are imported when they are first read."""

    def __init__(self, package: str, *modules: str) -> None:
        self.names = [f"{package}.{module}" for module in modules]

    def __iter__(self) -> Iterator[Claim]:
        return (claim for name in self.names for claim in import_module(name).CLAIMS)
