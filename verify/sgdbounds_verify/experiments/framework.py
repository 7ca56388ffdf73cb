"""Experiments: the instances on which the audit tries a claim, each with the check that suits it."""

import math
import zlib
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.claims.facts import Fact
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.judging.evidence import Trials
from sgdbounds_verify.judging.judgement import Check
from sgdbounds_verify.results import Chart

Made = TypeVar("Made")

FEWEST_TRIALS = 64
"""A low effort cuts no sample below this, since confirming a 5% tail takes 59 trials."""


@dataclass(frozen=True)
class AuditContext:
    """The options of one audit, and the work that its experiments share."""

    effort: float = 1.0
    seed: int = 0
    execution: Execution = field(default_factory=Execution)
    _made: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    def trials(self, usual: int, name: str) -> Trials:
        """The trials of a named instance. They depend on nothing that ran before, so one claim can be replayed."""
        count = max(min(usual, FEWEST_TRIALS), math.ceil(usual * self.effort))
        return Trials(count, (self.seed << 32) + zlib.crc32(name.encode()))

    def shared(self, make: Callable[..., Made], *arguments: Hashable) -> Made:
        """`make(context, *arguments)`, computed once in an audit."""
        key = (make, *arguments)
        if key not in self._made:
            self._made[key] = make(self, *arguments)
        return self._made[key]


@dataclass(frozen=True)
class Experiment:
    """An instance on which every form of a claim is tried, by the check `build(context, *arguments)`.

    A case is passed over if it needs one of the facts in `lacks`, or if `cases` names labels and not its own.
    `rests_on` names the finite inequalities that imply a limit: it is no better confirmed than they are.
    `method` replaces the check's account of itself, and a `remark` is shown whichever instance decides.
    """

    claim: str
    instance: str
    build: Callable[..., Check]
    arguments: tuple[Hashable, ...] = ()
    cases: Collection[str] = ()
    lacks: Collection[Fact] = ()
    rests_on: Collection[str] = ()
    method: str = ""
    remark: Callable[[], str] = str

    def check(self, context: AuditContext) -> Check:
        return context.shared(self.build, *self.arguments)

    def reaches(self, case: Case) -> bool:
        return (not self.cases or case.label in self.cases) and not set(case.facts) & set(self.lacks)


def tried(
    claims: str, instance: str, build: Callable[..., Check], *arguments: Hashable, **options: Any
) -> list[Experiment]:
    """An experiment for each of the claims, whose ids are separated by spaces."""
    return [Experiment(claim, instance, build, arguments, **options) for claim in claims.split()]


@dataclass(frozen=True)
class Illustration:
    """A chart that is drawn when its claim is audited."""

    claim: str
    draw: Callable[[AuditContext], Chart]
