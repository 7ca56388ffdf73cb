"""Tables from CSV files, and from text with another separator. No row of data is taken for anything else."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from os import PathLike
from typing import NamedTuple, TextIO

import numpy as np

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.files.numerals import decimal_marks, is_number
from sgdbounds_verify.files.table import DataTable, listed_rows, text_column
from sgdbounds_verify.files.text import open_text

MAX_MEGABYTES = 4000

_OPENING_ROWS = 100
"""The first rows, in which the separator, the header and the decimal mark are looked for."""

_LARGE_BYTES = 500_000
"""From this size on, Arrow's parser repays the time that importing it takes."""


class _Row(NamedTuple):
    """A row's cells, and the number of the line that it begins on."""

    number: int
    cells: list[str]


def read_table(
    path: str | PathLike[str],
    what: str,
    expected: Callable[[str], bool],
    blanks: Collection[str],
    header: bool | None = None,
) -> DataTable:
    """The table in a file, which `what` names in errors.

    `expected` knows a name in the header, and `blanks` are the ways to write an empty cell. With `header`
    None, a first row that may be data is refused.
    """
    source = str(path)
    with open_text(path, what, MAX_MEGABYTES) as file:
        lines = [line.strip("\r\n\0") for line in islice(file, _OPENING_ROWS) if line.strip()]
        separator = _separator(lines)
        rows = _rows(file, separator, source)
        opening = list(islice(rows, _OPENING_ROWS))
        if not opening:
            raise InputError(f"the {what} {path} is empty; give a table with a header row")
        if re.fullmatch(r"\S+( \d+:[-+.\de]+)+\s*", lines[-1]):
            raise InputError(f"{path} is in LIBSVM format (index:value); save it as a CSV table")
        if header is False:
            start, names = 0, [str(column + 1) for column in range(len(opening[0].cells))]
        else:
            start = _header(opening, expected, blanks, bool(header), source) + 1
            names = [" ".join(name.split()) for name in opening[start - 1].cells]
            if _has_row_names(opening[start:], len(names), separator != "," or lines[-1].startswith('"')):
                names.insert(0, "")
        sample = islice((cell.strip() for row in opening[start:] for cell in row.cells), 20_000)
        marks = set(decimal_marks(text_column(sample, ())))
        mark = marks.pop() if len(marks) == 1 else None if marks or separator == ";" else ""
        if start == len(opening):
            raise InputError(f"{path} has no rows below its header; give a table with data in it")
        body = _body_by_arrow(file, separator, mark, opening[start].number - 1, len(names), blanks)
        if body is None:
            body = _body(islice(_rows(file, separator, source), start, None), names, blanks, source)
    table = DataTable(source, names, *body, mark)
    if start > 1:
        above = listed_rows([row.number for row in opening[: start - 1]])
        table.notes.append(f"{path}: {above} left out, as the header is row {opening[start - 1].number}.")
    repeats = np.full(len(table.rows), bool(start))
    for cells, name in zip(table.columns, names, strict=True):
        repeats &= cells.dtype.kind != "f" and cells == name
    table.drop(repeats, "a repeat of the header")
    return table


def _separator(lines: list[str]) -> str:
    """A sign that most of the later lines hold, as the first may be titles. A space stands for any run."""
    later = re.sub(r'"[^"]*"', '""', "\n".join(lines)).split("\n")
    later = later[len(later) // 2 :]
    signs = [sign for sign in ",;\t|" if 2 * sum(sign in line for line in later) >= len(later)]
    if len(signs) < 2:
        return "".join(signs) or " "
    from clevercsv import Detector  # It takes 0.1 s to import.

    dialect = Detector().detect("\n".join(lines)[:50_000], delimiters=signs)
    return dialect.delimiter if dialect is not None and dialect.delimiter else ","


def _unmarked(line: str) -> str:
    """A header without the # that NumPy writes. A row of data that is commented out keeps it, and is refused."""
    return line[2:] if line.startswith("# ") and not any(map(is_number, line.split())) else line


def _rows(file: TextIO, separator: str, source: str) -> Iterator[_Row]:
    """The file's rows that hold anything."""
    file.seek(0)
    lines = (_unmarked(line.expandtabs(1).strip()) for line in file) if separator == " " else file
    reader, row = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            inner = (line.split(separator) for cell in cells for line in cell.splitlines()[1:])
            if reader.line_num > row and any(
                len(each) >= len(cells) and any(map(is_number, each)) for each in inner
            ):
                raise InputError(f"{source}, row {row}: a quotation mark runs on into the next row; close it")
            if "".join(cells).strip():
                yield _Row(row, cells)
            row = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, row {row}: {error}; check its quotation marks") from None


def _header(
    opening: list[_Row], expected: Callable[[str], bool], blanks: Collection[str], stated: bool, source: str
) -> int:
    """Which row is the header. `stated` says that the user vouches for one, though it may look like data."""
    rows = [[cell.strip() for cell in row.cells] for row in opening]
    words = [
        {cell for cell in row if cell and not (is_number(cell) or cell.lower() in blanks)} for row in rows
    ]
    scores = [
        (any(map(expected, row if stated else named)), len(named), any(map(is_number, following)))
        for row, named, following in zip(rows, words, [*rows[1:], []], strict=True)
    ]
    at = scores.index(max(scores))
    names = rows[at]
    below = zip(*(row for row in rows[at + 1 :] if row != names and len(row) >= len(names)), strict=False)
    columns = [(name, cells) for name, cells in zip(names, below, strict=False) if name in words[at]]
    like_data = any(map(is_number, names)) or any(name in cells for name, cells in columns)
    word_over_numbers = any(name not in cells and any(map(is_number, cells)) for name, cells in columns)
    if not stated and like_data and (not word_over_numbers or any(map(expected, filter(is_number, names)))):
        raise InputError(
            f"{source} seems to have no header, as row {opening[at].number} looks like data; add one or, for "
            "a data file, set header = false (the columns are then 1, 2, ...), or header = true if it is one"
        )
    for row, cells in zip(opening, rows[:at], strict=False):
        numbers = sum(map(is_number, cells))
        if 2 * numbers > len(cells) or (numbers and sum(map(bool, cells)) >= sum(map(bool, names))):
            raise InputError(
                f"{source}, row {row.number}: it holds data above the header in row {opening[at].number}; "
                "give all rows the same columns, under one header"
            )
    return at


def _has_row_names(rows: list[_Row], width: int, plausible: bool) -> bool:
    """Whether each row begins with a name that the header has no cell for, as R writes a table."""
    names = {row.cells[0].strip() for row in rows if len(row.cells) == width + 1}
    distinct = len(names) == len(rows) and any(row.cells[-1].strip() for row in rows)
    return distinct and all((plausible and name.isdigit()) or not is_number(name) for name in names)


def _body(
    rows: Iterable[_Row], names: list[str], blanks: Collection[str], source: str
) -> tuple[list[np.ndarray], np.ndarray]:
    """The columns as text, and the rows' numbers."""
    width, named = len(names), max((column for column, name in enumerate(names, 1) if name), default=0)
    numbers = []

    def cells_of(row: _Row) -> list[str]:
        if len(row.cells) < named or "".join(row.cells[width:]).strip():
            raise InputError(
                f"{source}, row {row.number}: the table has {named} columns and this row has {len(row.cells)}; "
                "give all rows the same columns, and quote a cell that holds the separator"
            )
        numbers.append(row.number)
        return (row.cells + [""] * (width - len(row.cells)))[:width]

    cells, blocks = chain.from_iterable(map(cells_of, rows)), [text_column((), ())]
    while len(block := text_column(islice(cells, 200_000), blanks)):
        blocks.append(block)
    return list(np.concatenate(blocks).reshape(-1, width).T), np.array(numbers, dtype=int)


def _may_hold_hexadecimal(data: bytes) -> bool:
    """Whether a cell may begin as 0x1F does, which Arrow takes for a number. A lone x is quick to look for."""
    end = max(data.rfind(b"x"), data.rfind(b"X")) + 1
    return bool(re.compile(rb"0[xX](?<!\w..)").search(data, 0, end))


def _body_by_arrow(
    file: TextIO, separator: str, mark: str | None, skipped: int, width: int, blanks: Collection[str]
) -> tuple[list[np.ndarray], np.ndarray] | None:
    """What `_body` gives, but with plain numbers parsed already. None for a small or an irregular file."""
    data = file.buffer.getvalue()  # type: ignore[attr-defined]
    if len(data) < _LARGE_BYTES or _may_hold_hexadecimal(data):
        return None
    import pyarrow.csv

    spellings = [case(word) for word in ("", *blanks) for case in (str.lower, str.upper)]
    # While the decimal mark is open, only whole numbers are plain.
    point = mark or ("." if separator == "," else "\x01")
    try:
        parsed = pyarrow.csv.read_csv(
            pyarrow.BufferReader(data),
            pyarrow.csv.ReadOptions(
                skip_rows=skipped, column_names=list(map(str, range(width))), encoding=file.encoding
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                null_values=spellings, true_values=[], false_values=[], decimal_point=point
            ),
        )
    except ValueError:
        return None
    columns, filled = [], np.zeros(len(parsed), dtype=bool)
    for column in parsed.columns:
        if column.type in ("int64", "double"):
            values, blank = column.to_numpy().astype(float, copy=False), column.is_null().to_numpy()
            # NaN stands for a blank, so a NaN that was written is a blank only if `blanks` says so.
            if "nan" not in blanks:
                values = np.where(np.isnan(values) & ~blank, np.inf, values)
        else:
            coded = column.combine_chunks().dictionary_encode("encode")
            words, codes = text_column(coded.dictionary.to_pylist(), blanks), coded.indices.to_numpy()
            if np.strings.find(words, "\n").max() >= 0:  # A stray quotation mark may have swallowed rows.
                return None
            values, blank = words[codes], (words == "")[codes]
        columns.append(values)
        filled |= ~blank
    kept = columns if filled.all() else [cells[filled] for cells in columns]
    return kept, skipped + 1 + np.flatnonzero(filled)
