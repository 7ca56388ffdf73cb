"""A plan: the iterations that each claim needs. The planner, the API and stored results share these records.

Only the standard library is imported, so that a stored plan can be read without SymPy.
"""

from dataclasses import dataclass, field, is_dataclass
from typing import Any, Literal

Status = Literal["ok", "unreachable", "inapplicable", "undecided"]


@dataclass(frozen=True)
class Candidate:
    """One claim's count, which holds for `step` and `parameters` exactly as printed.

    `least` says that no smaller count is given by the claim at that step. It is false where a free parameter
    was tuned, since some other value might save a few steps. `notes` holds every remark on the count, and
    `credit`, `doubts` and `vacuity` single out those that a reader is shown in a place of their own.
    """

    claim: str
    form: str
    status: Status
    iterations: int | None = None
    least: bool | None = None
    step: str | None = None
    reason: str | None = None
    guarantee: bool = False  # false for a refuted or unproved form, and where a constant is estimated
    origin: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    radius: str | None = None
    notes: tuple[str, ...] = ()
    label: str = ""  # the claim as a reader calls it, such as "Theorem 3.6"
    credit: str = ""  # whose result it is, where it is not a paper's
    doubts: tuple[str, ...] = ()  # why a proof would not make the count a guarantee
    vacuity: str = ""  # why the target says nothing that was not plain beforehand
    gradient_evaluations: str | None = None
    epochs: str | None = None


@dataclass(frozen=True)
class ObservedCount:
    """A count from simulation. Unless the runs `reached` the target, it is their length or continues their trend.

    A `certified` count was confirmed by fresh runs, and is wrong with probability at most `risk`. Any other
    is an estimate, with a 95% `interval` whose upper end is None if the runs do not bound it.
    """

    label: str
    step: str
    iterations: str
    reached: bool
    trials: int
    note: str = ""
    certified: bool = False
    risk: float | None = None
    interval: tuple[str, str | None] | None = None
    gradient_evaluations: str | None = None
    epochs: str | None = None


@dataclass(frozen=True)
class SweepRow:
    value: str
    best: Candidate | None
    observed: tuple[ObservedCount, ...] = ()


@dataclass(frozen=True)
class Sweep:
    """The best count for each value of one name."""

    name: str
    rows: tuple[SweepRow, ...]


@dataclass(frozen=True)
class Plan:
    """Every claim's answer to one question: the guarantees, fewest iterations first; other counts; the rest."""

    question: str
    best: Candidate | None
    candidates: tuple[Candidate, ...]
    assumptions: tuple[str, ...] = ()
    explanation: tuple[str, ...] = ()
    epsilon: str | None = None
    confidence: str | None = None
    observed: tuple[ObservedCount, ...] = ()
    sweep: Sweep | None = None


def as_json(part: Any) -> Any:
    """A plan, or a part of one, as JSON holds it. A count is a string there, since it can pass a double."""
    if isinstance(part, tuple | list):
        return list(map(as_json, part))
    if not is_dataclass(part):
        return part
    return {
        name: str(value) if name == "iterations" and value is not None else as_json(value)
        for name, value in vars(part).items()
    }
