"""The tables of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal, TypeAlias

from sgdbounds_reports.view.spans import Text, plain


@dataclass(frozen=True)
class Column:
    """A table's column. One of ids is for looking claims up, and is left out of a table for a paper."""

    heading: str
    holds: Literal["name", "id", "number", "prose"] = "number"


CLAIM, ID, VERDICT = Column("Claim", "name"), Column("Id", "id"), Column("Verdict", "name")

Row: TypeAlias = dict[Column | str, Text]
"""Cells by their columns. A column of numbers may be given by its heading alone."""

Groups: TypeAlias = Mapping[Any, list[Row]]
"""Rows by the text that heads them, which may be empty."""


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

    @classmethod
    def of(
        cls, name: str, caption: Text, groups: Groups, notes: Sequence[Text] = (), key: Text = ""
    ) -> "Table":
        """The table that has the columns of its fullest row."""
        fullest = max((row for rows in groups.values() for row in rows), key=len, default={})
        cells = [
            Rows(heading, [[row.get(column, "") for column in fullest] for row in rows])
            for heading, rows in groups.items()
        ]
        columns = [Column(each) if isinstance(each, str) else each for each in fullest]
        return cls(name, caption, columns, cells, tuple(notes), key)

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
