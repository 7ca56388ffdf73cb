"""The view model: a document made of a few kinds of block, which templates tell apart by their class's name.

Their text is made of the spans of `spans.py`, and tables are in `tables.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from sgdbounds_reports.view.spans import Badge, Text, Tone
from sgdbounds_reports.view.tables import Table
from sgdbounds_verify.results import Chart, PaperRecord


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Note:
    """A remark in small print."""

    text: Text


@dataclass(frozen=True)
class Topic:
    """A heading within a section, with its opening words."""

    heading: str
    text: Text


@dataclass(frozen=True)
class Bullets:
    items: list[Text]


@dataclass(frozen=True)
class Pairs:
    """Labelled values."""

    items: list[tuple[str, Text]]

    @classmethod
    def of(cls, values: Mapping[str, Text]) -> "Pairs":
        """Those of the values that are not empty."""
        return cls([(label, text) for label, text in values.items() if text])


@dataclass(frozen=True)
class Formula:
    """Displayed formulas under one label."""

    label: str
    latex: list[str]


@dataclass(frozen=True)
class Listing:
    """A command or a file, shown letter for letter."""

    text: str


@dataclass(frozen=True)
class Card:
    """One number of a headline, such as the guaranteed count."""

    label: str
    value: Text
    detail: Text
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Headline:
    """The row of cards that opens a report with its main numbers."""

    cards: list[Card]


ROW_LETTERS = 30
"""The longest of a figure's `row_labels` that is drawn whole."""


@dataclass(frozen=True)
class Figure:
    """A chart with its caption.

    With `row_labels`, its y values are the numbers of those rows, from the top.
    A line whose label is in `style_order` takes the style of that place.
    """

    name: str
    caption: Text
    chart: Chart
    row_labels: tuple[str, ...] = ()
    style_order: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """One claim in full, under its own heading."""

    name: Text
    title: str
    badge: Badge
    blocks: list["Block"]


Block: TypeAlias = (
    Paragraph | Note | Topic | Bullets | Pairs | Formula | Listing | Headline | Table | Figure | Entry
)


def filled(*blocks: Block) -> list[Block]:
    """The blocks that have something to show."""
    return [each for each in blocks if isinstance(each, Table | Figure | Entry) or all(vars(each).values())]


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    blocks: list[Block]


@dataclass(frozen=True)
class Macro:
    """A LaTeX macro that holds one of the main numbers, for an author's own sentences."""

    name: str
    meaning: str
    value: Text


@dataclass(frozen=True)
class Document:
    """A whole report, with the macros and the references that go with it."""

    title: str
    subtitle: str
    sections: list[Section]
    macros: list[Macro]
    papers: list[PaperRecord]

    @property
    def figures(self) -> list[Figure]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]

    @property
    def tables(self) -> list[Table]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Table)]
