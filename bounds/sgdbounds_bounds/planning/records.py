"""The value of a claim. A count of iterations is recorded in `sgdbounds_bounds.plans`."""

from dataclasses import dataclass, field
from typing import Literal

from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.claims.setting import Origin
from sgdbounds_bounds.plans import Status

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
