"""What goes into `check`, and what comes out. Certified numbers are decimal strings."""

from dataclasses import dataclass

from sgdbounds_verify.results import Verdict


@dataclass(frozen=True)
class Step:
    """A named inequality or chain. `where` adds to the domain that all steps share."""

    name: str
    inequality: str
    where: str = ""


@dataclass(frozen=True)
class Point:
    """A point of the domain and both sides' values there: decimals, or 'inf' for a divergent expectation."""

    values: dict[str, str]
    left: str
    right: str
    margin: str  # by how much the comparison holds; for an equality, right - left


@dataclass(frozen=True)
class Conclusion:
    """The verdict on one reading, and how it was reached. A replay fixes the point's values, if they allow one."""

    verdict: Verdict
    method: str
    point: Point | None = None
    notes: tuple[str, ...] = ()
    replayable: bool = True


@dataclass(frozen=True)
class Link:
    """One comparison. `point` is the witness of a refuted link and the tightest point of a consistent one."""

    name: str
    statement: str
    reading: str  # the statement as it was understood, with its whole domain
    verdict: Verdict
    method: str
    point: Point | None = None
    replay: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class CheckResult:
    """The verdict on a whole chain or proof, with that on each link.

    `witness`, `replay`, `method` and `reading` are those of `broken`, the first refuted link, if there is one.
    Otherwise they and `tightest` belong to the first link that is not proved. If all are, `reading` joins theirs.
    """

    verdict: Verdict
    witness: dict[str, str] | None
    links: tuple[Link, ...]
    broken: Link | None
    tightest: Point | None
    method: str
    replay: str | None
    reading: str
