"""Numbers as spreadsheets write them: 1234.5, 1234,5, 1,234.5 and 1.234,5. Nothing ambiguous is guessed."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from sgdbounds_bounds.errors import quote

BadCell = Callable[[int, str], Exception]
"""Makes the error for a cell, from its index and what is wrong with it."""

_SAMPLE = 200
_WORDS = {"": np.nan, "true": 1.0, "false": 0.0}
_SPACES = " \u00a0\u202f\u2009'’"
_NUMBER = re.compile(
    rf"[-+−–]?(?:(?:\d[\d.,{_SPACES}]*|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity|nan)|true|false", re.I
)
_TENSOR = re.compile(r"(?:tensor|tf\.Tensor|[aA]rray|np\.float\d+)\(\[?([^],)]+)]?(?:\)|, \w+=.*)")
_WITH_UNIT = re.compile(r"[-+−–(]?[$€£¥]?\s?-?\d[\d.,]*\s?(?:[%$€£¥)]|°?[^\W\d]{1,4})?")
_DATE = re.compile(r"\d{1,4}\.\d\d?\.\d")
_EITHER = re.compile(r"[-+−–]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+−–]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def is_number(cell: str) -> bool:
    """Whether a cell is a number, True or False, or a printed tensor of one number."""
    return bool(_NUMBER.fullmatch(cell) or _TENSOR.fullmatch(cell))


def mostly_numbers(cells: np.ndarray) -> bool:
    """Whether a column is one of numbers. Those with units count, so that they are refused, not passed over."""
    filled = cells[cells != ""]
    sample = [cell for cell in filled[:: len(filled) // _SAMPLE + 1] if cell != "-"]
    numeric = (is_number(cell) or _WITH_UNIT.fullmatch(cell) for cell in sample if not _DATE.match(cell))
    return 2 * sum(map(bool, numeric)) >= len(sample)


def holding(cells: np.ndarray, signs: str) -> np.ndarray:
    """The indices of the cells that hold any of these signs."""
    return np.flatnonzero(np.any([np.strings.find(cells, sign) >= 0 for sign in signs], axis=0))


def decimal_marks(cells: np.ndarray) -> Iterator[str]:
    """The mark of each cell that can be read in one way only."""
    for cell in cells[holding(cells, ".,")]:
        marks = [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(cell)]
        if len(marks) == 1:
            yield marks[0]


def read(cells: np.ndarray, mark: str | None, bad: BadCell) -> np.ndarray:
    """The cells as floats, with NaN for a blank. With no `mark` 1,234 is refused, and with None 1.234 too."""
    for index in () if mark else holding(cells, ".," if mark is None else ","):
        if _EITHER.fullmatch(cell := cells[index]):
            readings = f"{re.sub('[.,]', '', cell)} or {cell.replace(',', '.')}0"
            raise bad(index, f"{quote(cell)} may mean {readings}; write it in one of those ways")
    if mark != "," and not holding(cells, "_").size:  # Python would read 1_2 as 12.
        with suppress(ValueError), np.errstate(over="ignore"):
            return np.where(cells == "", "nan", cells).astype(float)
    return np.array([_value(index, cell, mark or ".", bad) for index, cell in enumerate(cells.tolist())])


def _value(index: int, cell: str, mark: str, bad: BadCell) -> float:
    if cell.lower() in _WORDS:
        return _WORDS[cell.lower()]
    text = re.sub("[−–]", "-", cell)
    if tensor := _TENSOR.fullmatch(cell):
        text, mark = tensor[1], "."
    if _WRITTEN_WITH[mark].fullmatch(text):
        text = re.sub(f"[{'.,'.replace(mark, '')}{_SPACES}]", "", text).replace(mark, ".")
    elif is_number(text) and re.search("[.,]", text):
        raise bad(index, f"{quote(cell)} does not fit the decimal mark '{mark}' of the others; use one")
    with suppress(ValueError):
        if is_number(text):
            return float(text)
    raise bad(index, f"{quote(cell)} is not a number; correct it, or remove the row")
