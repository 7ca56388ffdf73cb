"""A table of named columns, from a file or a data frame. Whatever is left out of it is said in a note."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_verify.files import numerals

_TOTAL = re.compile(r"(?i)(grand |sub-? ?)?(totals?|sum|summe|gesamt)( ?\(.*\))?\W*")
_STATISTIC = re.compile(r"(?i)(mean|average|avg|median|std?\.? ?dev|std|sd)( ?\(.*\))?\W*")


def key(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(eq=False)
class DataTable:
    """Columns of floats (NaN for a blank) or of stripped text ("" for a blank).

    `rows` has the row numbers that the user sees. `mark` is the decimal mark of a column that shows none
    of its own: "" if the file shows none either, and None if it may well be either.
    """

    source: str
    names: list[str]
    columns: list[np.ndarray]
    rows: np.ndarray
    mark: str | None = "."
    notes: list[str] = field(default_factory=list)

    def error(self, row: int, column: int, problem: str) -> InputError:
        name = quote(self.names[column]) if self.names[column] else column + 1
        return InputError(f"{self.source}, row {self.rows[row]}, column {name}: {problem}")

    def is_unnamed(self, column: int) -> bool:
        return bool(re.fullmatch(r"(Unnamed: \d+)?", self.names[column]))

    def matches(self, name: str) -> list[int]:
        """The columns of this name, or else of one that differs only in case and spacing."""
        exact = [column for column, each in enumerate(self.names) if each == name.strip()]
        return exact or [column for column, each in enumerate(self.names) if key(each) == key(name) != ""]

    def find(self, name: str, what: str) -> int:
        found = self.matches(name)
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {quote(name)}; keep one")
        if not found:
            way_out = suggest(name, (quote(each, 40)[1:-1] for each in self.names if each))
            raise InputError(f"{self.source} has no column {quote(name)} for the {what}; {way_out}")
        return found[0]

    def blank(self, column: int) -> np.ndarray:
        cells = self.columns[column]
        return np.isnan(cells) if cells.dtype.kind == "f" else cells == ""

    def is_numeric(self, column: int) -> bool:
        """Whether most of it looks like numbers. A stray word makes a bad cell, not a column of text."""
        cells = self.columns[column]
        return cells.dtype.kind == "f" or numerals.mostly_numbers(cells)

    def numbers(self, column: int, among: np.ndarray | None = None) -> np.ndarray:
        """The column as floats, with NaN for a blank and for the rows that `among` leaves out."""
        cells = self.columns[column]
        if cells.dtype.kind == "f":
            return cells if among is None else np.where(among, cells, np.nan)
        cells = cells if among is None else np.where(among, cells, "")
        own = next(numerals.decimal_marks(cells), None)
        if self.mark and not own and numerals.holding(cells, ".,".replace(self.mark, "")).size:
            name = quote(self.names[column])
            self.notes.append(f"{self.source}: {name} is read with the file's decimal mark, '{self.mark}'.")
        return numerals.read(cells, own or self.mark, lambda row, problem: self.error(row, column, problem))

    def labels(self, column: int) -> tuple[list[str], np.ndarray]:
        """A column's distinct values as names, and which of them each row has."""
        if (blank := self.blank(column)).any():
            raise self.error(int(blank.argmax()), column, "the cell is empty; fill it in, or remove the row")
        cells = self.columns[column].tolist()
        names = {
            # An accent may be stored with its letter or after it.
            cell: f"{cell:.15g}" if isinstance(cell, float) else unicodedata.normalize("NFKC", cell)
            for cell in dict.fromkeys(cells)
        }
        spellings: dict[str, str] = {}
        for cell, name in names.items():
            if (other := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
                problem = (
                    f"{quote(name)} differs from {quote(other)} only in spelling; make them alike, or not"
                )
                raise self.error(cells.index(cell), column, problem)
        codes = {name: code for code, name in enumerate(dict.fromkeys(names.values()))}
        return list(codes), np.array([codes[names[cell]] for cell in cells])

    def select(self, columns: Sequence[int]) -> "DataTable":
        """A table of these columns, whose notes go to this one."""
        return replace(
            self, names=[self.names[at] for at in columns], columns=[self.columns[at] for at in columns]
        )

    def drop(self, unwanted: np.ndarray, why: str) -> None:
        if unwanted.any():
            self.notes.append(f"{self.source}: {listed_rows(self.rows[unwanted])} left out, as {why}.")
            self.columns, self.rows = [cells[~unwanted] for cells in self.columns], self.rows[~unwanted]
        if not len(self.rows):
            raise InputError(f"{self.source} has no rows to use; give a table with data below its header")

    def refuse_summaries(self, columns: Sequence[np.ndarray]) -> None:
        """Stop at a row of totals or averages of these columns. A mere category named Average is data."""
        data = np.ones(len(self.rows), dtype=bool)
        suspects = [(0, len(data) - 1)]  # Each row comes with the start of its group, or 0 for all.
        for column, cells in enumerate(self.columns):
            for word in () if cells.dtype.kind == "f" else dict.fromkeys(cells.tolist()):
                if (total := _TOTAL.fullmatch(word)) or _STATISTIC.fullmatch(word):
                    rows = np.flatnonzero(cells == word)
                    if self.is_numeric(column) or (total and (total[1] or len(rows) == 1)):
                        raise self.error(rows[0], column, f"{quote(word)} marks a summary; remove the row")
                    data[rows] = False
                    suspects += [(0, rows[-1]), *zip(rows[-2:-1], rows[-1:], strict=False)]
        for first, row in sorted(suspects):
            others = first + np.flatnonzero(data[first : row if first else None])
            others = others[others != row]
            agreeing = sum(_summarises(values[row], values[others], not data[row]) for values in columns)
            if agreeing >= 2 and agreeing > len(columns) / 2:
                raise InputError(f"{self.source}, row {self.rows[row]}: it sums up other rows; remove it")


@np.errstate(all="ignore")
def _summarises(value: float, others: np.ndarray, labelled: bool) -> bool:
    """Whether a value is the sum of the others or, in a labelled row, their mean, median or deviation."""
    others = others[np.isfinite(others)]
    if np.count_nonzero(others) > (1 if labelled else 2) and abs(value - others.sum()) < 1e-3 * abs(value):
        return True
    if not labelled or len(others) < 2:
        return False
    spread = others.std(ddof=1)
    return bool(np.abs(value - np.array([others.mean(), np.median(others), spread])).min() < 0.02 * spread)


def listed(names: Iterable[str]) -> str:
    quoted = [quote(name, 40) for name in names if name]
    return ", ".join(quoted[:20]) + ", ..." * (len(quoted) > 20) or "none"


def listed_rows(rows: Sequence[int] | np.ndarray) -> str:
    shown = ", ".join(map(str, rows[:3])) + ", ..." * (len(rows) > 3)
    return f"row {shown} is" if len(rows) == 1 else f"{len(rows):,} rows ({shown}) are"


def text_column(cells: Iterable[Any], blanks: Collection[str]) -> np.ndarray:
    """`blanks` are the ways to write an empty cell, in lower case."""
    stripped = ("" if cell is None else str(cell).strip() for cell in cells)
    return np.array(["" if cell.lower() in blanks else cell for cell in stripped], dtype=StringDType())


def frame_table(frame: Any, source: str) -> DataTable:
    """A pandas or Polars data frame, or a mapping from names to columns. Rows count from 0."""
    if any(name is not None for name in getattr(getattr(frame, "index", None), "names", ())):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    labels = list(getattr(frame, "columns", frame))
    columns = [np.asarray(frame[label]) for label in labels]
    if not columns or any(cells.ndim != 1 or not 0 < len(cells) == len(columns[0]) for cells in columns):
        raise InputError(f"{source} must have filled columns of one length, each under a name of its own")
    columns = [
        cells.astype(float) if cells.dtype.kind in "iuf" else text_column(cells, ("na", "<na>", "nan"))
        for cells in columns
    ]
    return DataTable(source, [str(label).strip() for label in labels], columns, np.arange(len(columns[0])))
