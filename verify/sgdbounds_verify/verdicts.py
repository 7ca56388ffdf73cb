"""The verdicts. They stand apart from the stored records, which are slow to import."""

from enum import StrEnum


class Verdict(StrEnum):
    """What a check says of a claim, from the best to the gravest."""

    PROVED = "proved"
    CONSISTENT = "consistent"
    VACUOUS = "vacuous"
    INAPPLICABLE = "inapplicable"
    INCONCLUSIVE = "inconclusive"
    EXCEEDED = "exceeded"
    REFUTED = "refuted"

    @property
    def gravity(self) -> int:
        """Its place in that order. Statements that must all hold get the gravest of their verdicts."""
        return list(Verdict).index(self)
