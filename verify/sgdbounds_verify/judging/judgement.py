"""The interface of a check: it takes an `Assertion`, and returns a `Judgement`."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

import sympy

from sgdbounds_bounds.claims.claim import Case, Claim, Form, at_most
from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_bounds.formulas.expressions import Probability
from sgdbounds_verify.judging import statements
from sgdbounds_verify.results import Finding, Verdict

BROKEN = (Verdict.EXCEEDED, Verdict.REFUTED)
"""The verdicts that say that the runs lie above the bound."""


@dataclass(frozen=True)
class Judgement:
    """A verdict with its evidence. `point` is the row of a sample that decided; the rest are `Finding`'s."""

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
    approximate: bool = False
    point: int = 0

    @property
    def gravity(self) -> tuple[int, float]:
        """Its rank among statements that must all hold: the gravest decides, and of those the tightest."""
        return self.verdict.gravity, 0 if self.verdict is Verdict.REFUTED else self.tightness or 0

    @property
    def weight(self) -> tuple[int, float]:
        """Its rank among checks of one statement: any doubt decides, and otherwise the best confirmation."""
        gravity, tightness = self.gravity
        return gravity if gravity >= Verdict.INCONCLUSIVE.gravity else -gravity, tightness


OUTSIDE = Judgement(Verdict.INAPPLICABLE, "the instance does not meet the claim's conditions")


@dataclass(frozen=True)
class Assertion:
    """The statement to judge: one case of one form of a claim, with its bound divided by `shrink`."""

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
            return at_most(Probability(self._shrunk(statement.lhs.args[0])), statement.rhs)
        return self._shrunk(statement)

    def _shrunk(self, relation: sympy.Rel) -> sympy.Rel:
        # A negative bound is made stricter by multiplying it.
        bound = sympy.Min(relation.rhs / self.shrink, relation.rhs * self.shrink, evaluate=False)
        return relation.func(relation.lhs, bound, evaluate=False)

    def blamed(self, judgement: Judgement, origin: Origin, *, repeatable: bool = True) -> Judgement:
        """The judgement, with a violation laid on what may have caused it. Logs are not `repeatable`.

        What a user gives is part of an unproved claim, and no part of a theorem.
        """
        own, reason = self.form.standing == "unproved", judgement.reason
        if judgement.verdict is not Verdict.REFUTED or (repeatable and origin is Origin.PROVED):
            return judgement
        if repeatable and own and origin is Origin.GIVEN:
            return replace(judgement, reason=f"{reason}, with the values that you gave")
        reason += f", so {'the claim, ' * own}a given constant or a hypothesis does not hold for these runs"
        return replace(judgement, verdict=Verdict.EXCEEDED, reason=reason)

    def finding(self, judgement: Judgement, **details: object) -> Finding:
        """The judgement as a result stores it. `details` are further fields of `Finding`."""
        fields: dict[str, Any] = asdict(judgement) | details
        del fields["point"]
        return statements.finding(self.claim, self.form, self.case, **fields)


class Check(Protocol):
    """A test of a statement, which holds values for the statement's names."""

    def judge(self, assertion: Assertion) -> Judgement: ...
