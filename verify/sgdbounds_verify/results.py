"""The stored result, `results.json`. A report is drawn from this record alone.

Certified numbers are decimal strings, since they can pass the range of a double. Simulated ones are floats,
with None where there is no finite value. Fields named `latex` hold mathematics that this package printed;
every other string is plain text, which whoever shows it must escape.
"""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_serializer, model_validator

from sgdbounds_bounds.plans import Plan, as_json
from sgdbounds_verify.verdicts import Verdict

FORMAT = 2
"""A release may add optional keys to a format. Any other change takes a new number and a step in `migration`."""


class Record(BaseModel):
    """A part of a stored result."""

    # A later release of the same format may add keys, and they survive being read and written here.
    # With `defer_build`, threads that first use a record together can lose its fields.
    model_config = ConfigDict(frozen=True, extra="allow")


class ConstantRecord(Record):
    """A constant of the problem. Rounded to the side `rounds`, it keeps every bound true."""

    name: str
    latex: str
    value: str
    origin: str
    meaning: str = ""
    how: str = ""
    rounds: Literal["up", "down"] = "up"
    default: bool = False  # neither given nor derived from the problem


class Statement(Record):
    """A claim's mathematics, all in LaTeX but for `facts`."""

    latex: str
    definitions_latex: list[str] = []
    conditions_latex: list[str] = []
    facts: list[str] = []
    numbers_latex: str | None = None  # the bound with the numbers put in


class Rate(Record):
    """Slopes in log-log axes, along one run (`steps`) or across runs of different lengths (`horizon`)."""

    over: Literal["steps", "horizon"]
    window: tuple[int, int]
    exponent: str | None = None  # derived from the bound's expression, such as "-2/5"
    log_power: str | None = None  # the power of log N beside it, if any
    bound_slope: float | None = None
    observed_slope: float | None = None
    interval: tuple[float, float] | None = None  # 95% bootstrap interval of the observed slope
    slack: float | None = None  # bound / observed at the window's end
    crossing: float | None = None  # the N at which the last decade's slopes would close it


class Finding(Record):
    """The verdict on one form of one claim, with its evidence."""

    claim: str
    form: str
    verdict: Verdict
    tightness: float | None = None  # the largest observed / bound
    margin: float | None = None  # the least bound - observed, where the sides have no sign
    reason: str = ""
    missing: list[str] = []  # the constants that nobody gave, where `reason` says no more
    label: str = ""  # the claim as a reader calls it, such as "Theorem 3.6"
    paper: str = ""  # the `subject` of its paper
    title: str = ""
    source: str = ""
    standing: str = ""
    case: str = ""
    origin: str | None = None
    statement: Statement | None = None
    measure: str = ""  # the `name` of one of the result's measures
    quantity: str = ""  # what `bound` and `observed` are, such as "95% quantile of the gap"
    steps: int | None = None  # the N at which they are given
    bound: str | None = None
    observed: float | None = None
    observed_upper: float | None = None  # its one-sided 95% confidence bound
    trials: int | None = None
    approximate: bool = False  # the verdict rests on a bootstrap interval
    rates: list[Rate] = []
    crossing: str | None = None  # the N at which the observed slope would meet the bound
    method: str = ""  # how it was checked
    instance: str = ""  # on what, in an audit
    remark: str = ""  # the experiment's own comment, with which `reason` ends
    unexpected: bool = False  # the verdict contradicts the form's standing
    erratum: str | None = None
    refuted_when_shrunk: int | None = None  # the first of 2, 10, 100, ... that the check catches
    weak: bool | None = None
    witness: dict[str, str] | None = None
    replay: str | None = None


class Series(Record):
    """One line of a chart. `low` and `high` are a band or an interval around `y`. `points` are drawn unjoined."""

    label: str
    role: Literal["bound", "mean", "quantile", "rate", "path", "curve", "points"]
    x: list[float]
    y: list[float | None]
    low: list[float | None] | None = None
    high: list[float | None] | None = None
    claim: str | None = None  # the id of the claim whose bound this is

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if any(part is not None and len(part) != len(self.x) for part in (self.y, self.low, self.high)):
            raise ValueError("x, y, low and high must have one length")
        return self


class Chart(Record):
    """The data of one figure. `name` is a file name's stem, made of lower-case letters, digits and hyphens."""

    name: str
    title: str
    caption: str = ""
    x_label: str
    y_label: str
    x_scale: Literal["log", "linear"] = "log"
    y_scale: Literal["log", "linear"] = "log"
    series: list[Series]


class PaperRecord(Record):
    """A paper of the catalogue. `key` is its name in BibTeX, and `cited` says that a claim here is from it."""

    subject: str
    key: str = Field(pattern=r"^[\w:.-]+$")
    authors: list[str]
    title: str
    year: int
    arxiv: str = ""
    venue: str = ""
    cited: bool = True


class MethodRecord(Record):
    """The update rule that was run, with its formulas as a study file writes them."""

    title: str
    name: str = ""
    update: str = ""
    values: dict[str, str] = {}
    state: dict[str, str] = {}


class MeasureRecord(Record):
    """A bounded quantity, such as the `label` "gap at the last iterate", defined for a reader."""

    name: str
    label: str
    definition: str = ""
    latex: str = ""
    iterate: str = ""  # the point or the steps that it is taken at, in words


class OptimumRecord(Record):
    """The least value f*, which lies between `low` and `high`. `start_gap` is f - f* at the start, rounded up."""

    low: str
    high: str
    origin: str
    start_gap: str | None = None
    constraint_active: bool | None = None  # None where there is no constraint, or it is not known


class ProofLineRecord(Record):
    """One line of a proof as a person would write it: an inequality that is used, or the square left over."""

    text: str
    latex: str = ""
    multiplier: str = ""
    multiplier_latex: str = ""
    reason: str = ""  # why it holds


class CertificateRecord(Record):
    """A proof, as `lines` for a reader and as `data` for the exact checker."""

    lines: list[ProofLineRecord] = []
    data: dict[str, Any] = {}


class Counterexample(Record):
    """Values at which a comparison fails, with its two sides. `description` gives any function or noise."""

    values: dict[str, str]
    left: str = ""
    right: str = ""
    description: str = ""


class LinkRecord(Record):
    """One comparison in a checked chain. `reading` is the statement as it was understood, in words."""

    name: str
    statement: str
    verdict: Verdict
    latex: str = ""
    reading: str = ""
    method: str = ""
    notes: list[str] = []
    certificate: CertificateRecord | None = None
    counterexample: Counterexample | None = None
    replay: str | None = None


class BestConstant(Record):
    """The tightest value of a constant lies between one that is proved and one that is refuted."""

    name: str
    proved: str | None = None
    refuted: str | None = None


class CheckRecord(Record):
    """What `check` found about an inequality or a chain of them."""

    verdict: Verdict
    links: list[LinkRecord]
    reading: str = ""
    best: BestConstant | None = None


class Results(Record):
    """Everything that one command found, and what is needed to repeat it."""

    format: int = FORMAT
    kind: Literal["verify", "audit", "compare", "plan", "check"]
    title: str
    algorithm: str | None = None
    claim: str | None = None  # the id or prefix that alone was asked for
    search: bool = False  # an audit that looked for the hardest problem
    study: dict[str, Any] | None = None  # as given, with fingerprints for arrays and Python functions
    problem: dict[str, str] = {}  # the problem and the run in words, such as {"Set": "ball of radius 1"}
    method: MethodRecord | None = None
    measures: list[MeasureRecord] = []
    optimum: OptimumRecord | None = None
    versions: dict[str, str] = {}
    seed: int | None = None
    command: str | None = None  # reproduces the result
    constants: list[ConstantRecord] = []
    plan: Plan | None = None
    findings: list[Finding] = []
    check: CheckRecord | None = None
    charts: list[Chart] = []
    notes: list[str] = []
    unexpected: list[str] = []  # in an audit: a line for each finding that is `unexpected`
    papers: list[PaperRecord] = []
    errata: dict[str, str] = {}  # the text of each finding's `erratum`

    @field_serializer("plan")
    def _plan_as_json(self, plan: Plan | None) -> Any:
        return as_json(plan)
