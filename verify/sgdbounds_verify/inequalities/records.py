"""What goes into `check`, and what comes out. Certified numbers are decimal strings."""

from dataclasses import dataclass

from sgdbounds_verify.verdicts import Verdict


@dataclass(frozen=True)
class Step:
    """A named inequality or chain. `where` adds to the domain that all steps share.

    `assumed` marks one that its file introduces as an assumption. It is refused if it does not follow.
    """

    name: str
    inequality: str
    where: str = ""
    assumed: bool = False


@dataclass(frozen=True)
class Point:
    """A point of the domain and both sides' values there: decimals, or 'inf' for a divergent expectation."""

    values: dict[str, str]
    left: str
    right: str
    margin: str  # by how much the comparison holds; for an equality, right - left


@dataclass(frozen=True)
class ProofLine:
    """An inequality that a proof uses, why it holds, and what it is multiplied by."""

    multiplier: str
    inequality: str
    reason: str


@dataclass(frozen=True)
class Certificate:
    """The lines, each times its multiplier, add up to the claim. `case` narrows the domain, unless it is empty."""

    claim: str
    case: str
    lines: tuple[ProofLine, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Best:
    """The tightest value of a constant lies between these two decimals. None stands for one that was not found."""

    name: str
    proved: str | None
    refuted: str | None


@dataclass(frozen=True)
class Conclusion:
    """The verdict on one reading, and how it was reached. A replay sets `fixed`, or else the point's values."""

    verdict: Verdict
    method: str
    point: Point | None = None
    notes: tuple[str, ...] = ()
    fixed: dict[str, str] | None = None
    certificate: tuple[Certificate, ...] = ()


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
    certificate: tuple[Certificate, ...] = ()  # one for each case, if the proof is a sum of inequalities
    latex: str = ""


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
    certificate: tuple[Certificate, ...] = ()  # those of all the links
    best: Best | None = None  # if it was asked for; the links are then the claim at its two values
