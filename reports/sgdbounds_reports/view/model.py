"""The view model: a document made of a few kinds of block, whose text is made of a few kinds of span.

A plain `str` is always text, which each format escapes. Templates tell blocks apart by their class's name.
"""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal, TypeAlias

from sgdbounds_verify.results import Chart, PaperRecord

Tone = Literal["good", "bad", "caution", "neutral"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Math:
    latex: str


@dataclass(frozen=True)
class Number:
    """A number from `display`, to be set with a true minus sign and a power of ten."""

    text: str


@dataclass(frozen=True)
class Mark:
    """A footnote's sign."""

    sign: str


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone


Span: TypeAlias = Code | Math | Number | Mark | Badge
Text: TypeAlias = "str | Span | tuple[Text, ...]"


def joined(parts: list[Text], separator: str = ", ") -> Text:
    """The parts that are not empty, with the separator between them."""
    return tuple(each for part in parts if part for each in (separator, part))[1:]


def plain(text: Text) -> str:
    """The characters of a text, without its markup."""
    match text:
        case str():
            return text
        case tuple():
            return "".join(map(plain, text))
        case Math():
            return text.latex
        case Mark():
            return text.sign
    return text.text


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Note:
    """Small print."""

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
    label: str
    value: Text
    detail: Text
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Headline:
    """The answer at a glance."""

    cards: list[Card]


@dataclass(frozen=True)
class Column:
    """A column of ids is for looking claims up, and is left out of a table for a paper."""

    heading: str
    holds: Literal["name", "id", "number", "prose"] = "number"


@dataclass(frozen=True)
class Rows:
    """A table's rows, under a heading that spans the columns unless it is empty."""

    heading: Text
    rows: list[list[Text]]


@dataclass(frozen=True)
class Table:
    """A table, whose `key` explains its columns. One with a `name` is also written as a fragment."""

    name: str
    caption: Text
    columns: list[Column]
    groups: list[Rows]
    footnotes: tuple[Text, ...] = ()
    key: Text = ""

    @property
    def rows(self) -> list[list[Text]]:
        return [row for group in self.groups for row in group.rows]

    @property
    def notes(self) -> tuple[Text, ...]:
        return tuple(filter(None, (self.key, *self.footnotes)))

    def keeping(self, kept: list[bool]) -> "Table":
        """The table with only some of its columns."""
        groups = [
            Rows(each.heading, [list(compress(row, kept)) for row in each.rows]) for each in self.groups
        ]
        return replace(self, columns=list(compress(self.columns, kept)), groups=groups)

    def without_empty_columns(self) -> "Table":
        return self.keeping([any(map(plain, cells)) for cells in zip(*self.rows, strict=True)])


@dataclass(frozen=True)
class Figure:
    """With `row_labels`, the chart's y values are the numbers of those rows, from the top.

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


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    blocks: list[Block]


@dataclass(frozen=True)
class Macro:
    """A headline number, for an author's own sentences."""

    name: str
    meaning: str
    value: Text


@dataclass(frozen=True)
class Document:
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
