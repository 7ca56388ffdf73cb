"""What the planner answers."""

from dataclasses import dataclass, field
from typing import Literal

from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.claims.setting import Origin

Status = Literal["ok", "unreachable", "inapplicable", "undecided"]
RANKING: tuple[Status, ...] = ("ok", "undecided", "unreachable", "inapplicable")
Quantity = Literal["constant", "mean", "accuracy", "probability"]


@dataclass(frozen=True)
class Evaluation:
    """A claim's value, as a decimal rounded up. It is certified at `step` and `parameters`."""

    claim: str
    form: str
    status: Status
    value: str | None = None
    quantity: Quantity | None = None
    radius: str | None = None
    reason: str | None = None
    case: Case | None = None
    step: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    origin: Origin | None = None
    guarantee: bool = False
    vacuous: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """One claim's count. It holds for `step` and `parameters` exactly as printed.

    `least` says that no smaller count is given by the claim at that step. It is false where a free parameter
    was tuned, since some other value might save a few steps.
    """

    claim: str
    form: str
    status: Status
    iterations: int | None = None
    least: bool | None = None
    step: str | None = None
    reason: str | None = None
    guarantee: bool = False
    origin: Origin | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    radius: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """The guarantees come first, fewest iterations first; then other counts; then claims that give none."""

    question: str
    best: Candidate | None
    candidates: tuple[Candidate, ...]
    assumptions: tuple[str, ...] = ()
    explanation: tuple[str, ...] = ()
