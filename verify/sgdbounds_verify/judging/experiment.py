"""What an experiment is. It supplies values by name; the claim's record supplies both sides."""

import math
import zlib
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import sympy

from sgdbounds_bounds.claims.claim import Case, Claim, Form, at_most
from sgdbounds_bounds.claims.facts import Fact
from sgdbounds_bounds.formulas.expressions import Probability
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.results import Chart, Verdict

Made = TypeVar("Made")

FEWEST_TRIALS = 64
"""A low effort cuts no sample below this, since confirming a 5% tail takes 59 trials."""


@dataclass(frozen=True)
class Lab:
    """What the experiments of one audit have in common."""

    effort: float = 1.0
    seed: int = 0
    execution: Execution = field(default_factory=Execution)
    _made: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    def trials(self, usual: int) -> int:
        return max(min(usual, FEWEST_TRIALS), math.ceil(usual * self.effort))

    def seed_for(self, name: str) -> int:
        """A seed that depends on nothing that ran before, so that auditing one claim replays its part."""
        return (self.seed << 32) + zlib.crc32(name.encode())

    def shared(self, make: Callable[..., Made], *arguments: Hashable) -> Made:
        """`make(lab, *arguments)`, computed once in an audit."""
        key = (make, *arguments)
        if key not in self._made:
            self._made[key] = make(self, *arguments)
        return self._made[key]


def once(make: Callable[..., Made], *arguments: Hashable) -> Callable[[Lab], Made]:
    """An experiment's observation, made once for all the claims that meet it."""
    return lambda lab: lab.shared(make, *arguments)


@dataclass(frozen=True)
class Subject:
    """One case of one form, with its bound divided by `shrink`."""

    claim: Claim
    form: Form
    case: Case
    shrink: int = 1

    @property
    def statement(self) -> sympy.Rel:
        """A bound is shrunk in the units of what it bounds: for a tail, that is the event's threshold."""
        statement = self.case.statement
        if self.shrink == 1:
            return statement
        if isinstance(statement.lhs, Probability):
            event = statement.lhs.args[0]
            smaller = event.func(event.lhs, self._shrunk(event.rhs), evaluate=False)
            return at_most(Probability(smaller), statement.rhs)
        return statement.func(statement.lhs, self._shrunk(statement.rhs), evaluate=False)

    def _shrunk(self, bound: sympy.Expr) -> sympy.Expr:
        # A negative bound is made stricter by multiplying it.
        return sympy.Min(bound / self.shrink, bound * self.shrink, evaluate=False)


@dataclass(frozen=True)
class Judgement:
    """What one instance says about one case. A `remark` is shown whichever instance decides."""

    verdict: Verdict
    reason: str
    method: str = ""
    tightness: float | None = None
    margin: float | None = None
    observed: float | None = None
    bound: str | None = None
    steps: int | None = None
    trials: int | None = None
    witness: dict[str, str] | None = None
    remark: str = ""


OUTSIDE = Judgement(Verdict.INAPPLICABLE, "the instance does not meet the claim's conditions")


class Observation(Protocol):
    """What was measured on an instance, and the kind of check that goes with it."""

    def judge(self, subject: Subject) -> Judgement: ...


@dataclass(frozen=True, eq=False)
class Described:
    """An observation with its own account of the method, or with a remark."""

    observation: Observation
    method: str = ""
    remark: str = ""

    def judge(self, subject: Subject) -> Judgement:
        judgement = self.observation.judge(subject)
        return replace(judgement, method=self.method or judgement.method, remark=self.remark)


@dataclass(frozen=True)
class Experiment:
    """An instance on which every form of a claim is tried. A paper's modules list theirs in `EXPERIMENTS`.

    A case is passed over if it needs one of the facts in `lacks`, or if `cases` names labels and not its own.
    `rests_on` names the finite inequalities that imply a limit: it is no better confirmed than they are.
    """

    claim: str
    instance: str
    observe: Callable[[Lab], Observation]
    cases: Collection[str] = ()
    lacks: Collection[Fact] = ()
    rests_on: Collection[str] = ()

    def reaches(self, case: Case) -> bool:
        return (not self.cases or case.label in self.cases) and not set(case.facts) & set(self.lacks)


@dataclass(frozen=True)
class Figure:
    """A chart that is drawn when its claim is audited. A paper's modules list theirs in `FIGURES`."""

    claim: str
    draw: Callable[[Lab], Chart]
