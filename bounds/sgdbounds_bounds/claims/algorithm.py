"""What a question is about: a method, a measure of its runs, and the papers that speak of both."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sgdbounds_bounds.claims import measure as measures
from sgdbounds_bounds.claims.claim import Claim, Kind
from sgdbounds_bounds.claims.facts import BIAS_BOUND, Fact
from sgdbounds_bounds.claims.measure import Measure, Place
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.paper import Paper
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.claims.symbols import N, delta, epsilon
from sgdbounds_bounds.errors import InputError, quote, suggest


@dataclass(frozen=True)
class Algorithm:
    """What a study's `algorithm` stands for: a method, the measure that is the target, and their papers.

    `catalog.algorithm` makes one from a name. Other code asks its method and measure, and never its name.
    """

    name: str
    method: Method
    measure: Measure
    papers: tuple[Paper, ...]

    @property
    def iterate(self) -> Place:
        """The point that a run returns, at which the objective and the gap are taken."""
        return "average" if self.measure.at == "average" else "last"

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """What can be simulated, under the names that users type."""
        common = (measures.objective(self.iterate), measures.gap(self.iterate), *measures.STATIONARITY)
        return {each.name: each for each in (*common, self.measure)}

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
        own = (each for paper in self.papers for each in paper.parameters)
        return {each.name: each for each in (N, epsilon, delta, *own)}

    def in_order(self, parameters: Iterable[Parameter]) -> list[Parameter]:
        """These parameters in the order in which the papers list them."""
        places = {name: place for place, name in enumerate(self.parameters)}
        return sorted(parameters, key=lambda each: (places.get(each.name, len(places)), each.name))

    @cached_property
    def facts(self) -> frozenset[Fact]:
        """The hypotheses that typed constants assert."""
        return frozenset(fact for paper in self.papers for fact in paper.facts)

    @property
    def typed_names(self) -> list[str]:
        """Every name that may be given a value."""
        optional = {"bias": BIAS_BOUND in self.facts, "norm": not self.method.euclidean}
        return [*self.parameters, "step", "confidence", *(name for name, used in optional.items() if used)]
