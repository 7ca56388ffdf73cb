"""What every workflow returns."""

from dataclasses import dataclass, field

from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.plans import ObservedCount
from sgdbounds_verify.results import Chart, Finding


@dataclass
class Outcome:
    """What runs, logs or experiments showed about some claims. `cases` are those that gave a bound."""

    findings: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    observed: list[ObservedCount] = field(default_factory=list)
    trials: int = 0

    @property
    def unexpected(self) -> list[str]:
        """A line for each finding that contradicts its form's standing."""
        return [
            f"{each.claim} ({each.form}) is recorded as {each.standing}, but came out {each.verdict}"
            for each in self.findings
            if each.unexpected
        ]
