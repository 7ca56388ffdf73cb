"""What a question is about: a method, a measure of its runs, and the papers that speak of both."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from sgdbounds_bounds.claims import measure as measures
from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.claims.facts import BIAS_BOUND, Fact
from sgdbounds_bounds.claims.measure import Measure, Place
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.paper import Paper
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.claims.symbols import N, delta, epsilon, lambda_
from sgdbounds_bounds.errors import InputError, quote, suggest


@dataclass(frozen=True)
class Algorithm:
    """What a study's `algorithm` stands for: a method, the measure that is the target, and their papers.

    `catalog.algorithm` makes one from a name. Other code asks its method and measure, and never its name.
    `gap` is the gap at the point that a run returns. The claims of the `papers` apply, and those of the
    `lenders` do not: they only name constants, which a study may then type and use with another method.
    """

    name: str
    method: Method
    measure: Measure
    papers: tuple[Paper, ...]
    gap: Measure
    lenders: tuple[Paper, ...] = ()

    @property
    def iterate(self) -> Place:
        """The point that a run returns, at which the objective and the gap are taken."""
        return self.gap.at

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """What can be simulated, under the names that users type."""
        common = (
            replace(measures.objective(self.iterate), weights=self.gap.weights),
            self.gap,
            *measures.STATIONARITY,
        )
        return {each.name: each for each in (*common, self.measure)}

    def describe(self) -> str:
        shuffled = " in shuffled epochs" * self.method.shuffled
        return f"{self.method.title}{shuffled}, with the {self.measure.label} taken at {self.measure.place}"

    def measure_named(self, name: str) -> Measure:
        if name not in self.measures:
            raise InputError(f"unknown measure {quote(name)}; {suggest(name, self.measures)}")
        return self.measures[name]

    @cached_property
    def guarantees(self) -> list[Claim]:
        """The papers' bounds on the measure. Their hypotheses decide which of them apply."""
        claims = (claim for paper in self.papers for claim in paper.claims if claim.kind is Kind.GUARANTEE)
        return [claim for claim in claims if claim.measure == self.measure]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        own = [each for paper in self.papers for each in paper.parameters]
        lent = [each for paper in self.lenders for each in paper.parameters]
        own += [each for each in lent if each.role != "free" or each == lambda_]  # A measure uses it.
        return {each.name: each for each in (N, epsilon, delta, *own)}

    def in_order(self, parameters: Iterable[Parameter]) -> list[Parameter]:
        """These parameters in the order in which the papers list them."""
        places = {name: place for place, name in enumerate(self.parameters)}
        return sorted(parameters, key=lambda each: (places.get(each.name, len(places)), each.name))

    @cached_property
    def facts(self) -> frozenset[Fact]:
        """The hypotheses that typed constants assert."""
        return frozenset(fact for paper in (*self.papers, *self.lenders) for fact in paper.facts)

    @property
    def typed_names(self) -> list[str]:
        """Every name that may be given a value."""
        optional = {"bias": BIAS_BOUND in self.facts, "norm": not self.method.euclidean}
        return [*self.parameters, "step", "confidence", *(name for name, used in optional.items() if used)]
