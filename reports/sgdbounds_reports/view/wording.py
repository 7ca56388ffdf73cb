"""The words that every report and the terminal share: claims' names, whose they are, and what is guaranteed."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.plans import Candidate, Plan
from sgdbounds_reports.view.model import Block, Bullets, Listing, Note
from sgdbounds_reports.view.spans import Badge, Code, Mark, Number, Text, Tone, joined
from sgdbounds_verify.results import ConstantRecord, Finding, Verdict

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# For each form that is not a paper's: its footnote's sign, and what the footnote says.
_FORMS = {
    "sharper": ("★", "Derived for sgdbounds, and not peer reviewed."),
    "repaired": ("†", "sgdbounds' repair of the printed statement, not peer reviewed."),
    "user": ("‡", "A claim that is unproved here, so no guarantee."),
}

# The origins of a constant on which no guarantee can rest.
DOUBTS = {
    "estimated": "It rests on an estimated constant.",
    "contradicted": "It rests on a given constant that the problem contradicts.",
}
PROVISO = "It holds if the given constants and hypotheses do."

# Names of quantities that could pass for words.
_GREEK = ("nu", "mu", "sigma", "lambda", "omega", "epsilon", "delta", "alpha")
_NAMES = {*"bcdefghijklmnopqrstuvwxyz", *_GREEK, "ell", "osc"}
# Words joined by spaced operators, without the punctuation that ends them.
_PHRASE = re.compile(r"((?:\S+ (?:[-+*/=<>]|[<>]=) )*\S*[^\s.,;:])")

# Worst first, which is the order in which they are counted.
VERDICTS: dict[Verdict, tuple[Tone, str]] = {
    Verdict.REFUTED: ("bad", "a witness breaks it"),
    Verdict.EXCEEDED: ("bad", "the runs lie above it, so a constant or a hypothesis does not hold for them"),
    Verdict.PROVED: ("good", "shown symbolically, or by intervals over the whole domain"),
    Verdict.CONSISTENT: ("good", "the evidence lies within the bound, which is no proof"),
    Verdict.INCONCLUSIVE: ("caution", "the evidence cannot tell"),
    Verdict.VACUOUS: ("caution", "it says no more than the trivial bound"),
    Verdict.INAPPLICABLE: ("neutral", "a hypothesis fails"),
}


def badge(verdict: Verdict) -> Badge:
    return Badge(verdict.value, VERDICTS[verdict][0])


def is_broken(finding: Finding) -> bool:
    return finding.verdict in (Verdict.REFUTED, Verdict.EXCEEDED)


def stands(finding: Finding) -> bool:
    """Whether nothing speaks against its bound: it applies, is not broken, and rests on no estimate."""
    applies = finding.verdict is not Verdict.INAPPLICABLE and not is_broken(finding)
    return applies and finding.standing != "refuted" and finding.origin not in DOUBTS


def is_guarantee(finding: Finding) -> bool:
    return stands(finding) and finding.standing == "proved"


def claim_name(record: Finding | Candidate) -> Text:
    """The claim as a reader calls it, with the sign of its form."""
    return (record.label or Code(record.claim), sign(record))


def sign(record: Finding | Candidate) -> Text:
    return Mark(_FORMS[record.form][0]) if record.form in _FORMS else ""


def claim_id(record: Finding | Candidate) -> Text:
    """The id, unless it is the claim's name as well."""
    return "" if record.label in ("", record.claim) else Code(record.claim)


def name_and_id(record: Finding | Candidate) -> Text:
    """The claim in a sentence, where no footnote follows."""
    return (record.label, " (", claim_id(record), ")") if claim_id(record) else Code(record.claim)


def by_reason(outcomes: Iterable[tuple[Finding | Candidate, str]]) -> Bullets:
    """Why each claim has its verdict or its status, with one line for all that share a reason."""
    shared = grouped(outcomes, lambda pair: (pair[1], pair[0].reason or ""))
    lines: list[Text] = [
        (joined([name_and_id(record) for record, _ in alike]), f": {outcome}; ", with_formulas(reason), ".")
        for (outcome, reason), alike in shared.items()
    ]
    return Bullets(lines)


def form_note(record: Finding | Candidate) -> str:
    return _FORMS[record.form][1] if record.form in _FORMS else ""


def footnotes(records: Iterable[Finding | Candidate]) -> tuple[Text, ...]:
    """The meaning of each sign that `claim_name` gives these records."""
    forms = {record.form for record in records}
    return tuple((Mark(sign), " ", note) for form, (sign, note) in _FORMS.items() if form in forms)


def family(finding: Finding) -> str:
    return finding.paper or "Other claims"


def tally(findings: Sequence[Finding]) -> dict[Verdict, int]:
    """How many findings have each verdict that occurs, the worst first."""
    counts = Counter(finding.verdict for finding in findings)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def verdict_key(findings: Sequence[Finding]) -> str:
    """The meaning of each verdict that occurs."""
    return " ".join(sentence(f"{verdict}: {VERDICTS[verdict][1]}") for verdict in tally(findings))


def replay(command: str | None) -> list[Block]:
    return [Note("To replay it:"), Listing(command)] if command else []


def assignments(values: dict[str, str]) -> Text:
    return joined([Code(f"{name}={value}") for name, value in values.items()])


def count(value: str | int | None) -> Number:
    return Number(display.count(value))


def constant(record: ConstantRecord) -> Number:
    """A constant to five digits, rounded to the side on which every bound stays true."""
    return Number(display.bound(record.value, 5, up=record.rounds == "up"))


def measured(value: float | None) -> Number:
    text = display.measured(value)
    return count(text) if text.isdecimal() else Number(text)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def capitalised(text: str) -> str:
    """The text with a capital, unless it starts with a name such as `nu` or `smd.cor2`."""
    first = re.match(r"[a-z]+(?:[-'][A-Za-z]+)*(?=[:,]? (?![-+*/=<>])|$)", text)
    return text[0].upper() + text[1:] if first and first[0] not in _NAMES else text


def sentence(text: str) -> str:
    return capitalised(text) + ("" if not text or text.endswith((".", "?", "!")) else ".")


def with_formulas(text: str) -> Text:
    """The same characters, with each typed formula among them marked as code."""
    parts = _PHRASE.split(text)
    return tuple(
        Code(part) if re.search("[*^_]|[<>]=", part) and index % 2 else part
        for index, part in enumerate(parts)
        if part
    )


def prose(text: str) -> Text:
    return with_formulas(sentence(text))


def question(plan: Plan) -> Text:
    return prose(plan.question.replace(" <= ", " ≤ "))


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by key, in the order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
