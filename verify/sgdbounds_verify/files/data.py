"""A data set from a file: features, and a response to predict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.files.delimited import read_table
from sgdbounds_verify.files.table import DataTable, key, listed

MAX_CATEGORIES = 1000

_MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "?")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|index|row)|.*[a-z]I[dD]")


@dataclass(frozen=True, eq=False)
class Data:
    """The features X[row, feature] and the response y. `notes` says what was chosen and what was left out."""

    X: np.ndarray
    y: np.ndarray
    features: list[str]
    notes: list[str]


def read_data(
    path: str | PathLike[str],
    response: str,
    features: Sequence[str] | None = None,
    *,
    labels: bool,
    header: bool | None = None,
    drop_missing: bool = False,
) -> Data:
    """The data set in a file. `features` defaults to the other numeric columns; `labels` asks for two classes."""
    table = read_table(path, "data file", lambda name: key(name) == key(response), _MISSING, header)
    target = table.find(response, "response")
    named = [table.find(each, "features") for each in features or ()]
    chosen = _numeric_columns(table, target) if features is None else named
    if not chosen:
        raise InputError(f"{path} has no numeric feature beside {quote(response)}; name some in features")
    if target in chosen or len(set(chosen)) < len(chosen):
        raise InputError("features holds the response, or a column twice; name each feature once")
    blanks = np.array([table.blank(column) for column in (*chosen, target)])
    if blanks.any() and not drop_missing:
        row, place = np.argwhere(blanks.T)[0]
        way_out = 'fill it in, list the other features, or set missing = "drop"'
        raise table.error(row, (*chosen, target)[place], f"the cell is empty or marked as missing; {way_out}")
    table.drop(np.logical_or.reduce(blanks), "a cell is missing")
    numeric = [each for each in chosen if table.is_numeric(each)]
    numeric += [target] if table.is_numeric(target) or not labels else []
    numbers = {column: _finite(table, column) for column in numeric}
    table.refuse_summaries(list(numbers.values()))
    encoded = []
    for column in chosen:
        encoded += [(table.names[column], numbers[column])] if column in numbers else _one_hot(table, column)
    y = _two_classes(table, target, numbers.get(target)) if labels else numbers[target]
    X = np.empty((len(y), len(encoded)))
    for start in range(0, len(y), 2000):  # Blocks that fit the cache are stacked faster.
        X[start : start + 2000] = np.array([values[start : start + 2000] for _, values in encoded]).T
    return Data(X, y, [name for name, _ in encoded], table.notes)


def _numeric_columns(table: DataTable, target: int) -> list[int]:
    """The default features."""
    chosen, others = [], []
    for column, name in enumerate(table.names):
        empty = table.blank(column).all()
        if column == target or (empty and not name):
            continue
        index = _IDENTIFIER.fullmatch(name) and len(np.unique(table.columns[column])) == len(table.rows)
        if index or (table.is_unnamed(column) and column == 0):
            which = quote(name) if index else "the unnamed first column"
            table.notes.append(f"{table.source}: {which} is left out, as an index.")
        elif empty or not table.is_numeric(column):
            others.append(name)
        elif table.is_unnamed(column):
            raise InputError(
                f"{table.source}: column {column + 1} has no name; name it, or list the features"
            )
        else:
            chosen.append(column)
    if len(chosen) > 1:
        names = listed(table.names[column] for column in chosen)
        table.notes.append(
            f"{table.source}: the features are all {len(chosen)} other numeric columns ({names})."
        )
    if others:
        table.notes.append(f"{table.source}: columns that are not numeric are left out: {listed(others)}.")
    return chosen


def _finite(table: DataTable, column: int) -> np.ndarray:
    values = table.numbers(column)
    if not (finite := np.isfinite(values)).all():
        raise table.error(
            int(finite.argmin()), column, "the number is not finite; correct it, or remove the row"
        )
    return values


def _one_hot(table: DataTable, column: int) -> list[tuple[str, np.ndarray]]:
    """A feature of 0 and 1 for each value of a text column, in sorted order."""
    name, (values, codes) = table.names[column], table.labels(column)
    if len(values) > MAX_CATEGORIES:
        raise InputError(
            f"{table.source}: {quote(name)} has more categories than the limit of {MAX_CATEGORIES:,}"
        )
    table.notes.append(f"{table.source}: {quote(name)} is one-hot encoded, as {listed(sorted(values))}.")
    return [(f"{name}={value}", codes == values.index(value)) for value in sorted(values)]


def _two_classes(table: DataTable, column: int, numbers: np.ndarray | None) -> np.ndarray:
    """The labels, as numbers if they are such and otherwise as words."""
    if numbers is not None:
        table.columns[column] = numbers + 0.0  # This makes -0 into 0.
    names, codes = table.labels(column)
    if len(names) > 2:
        common = np.argsort(-np.bincount(codes), kind="stable")[:3]
        first, second, third = (quote(names[code], 30) for code in common)
        problem = f"{third} is a third label beside {first} and {second}; this loss needs exactly two"
        raise table.error(int(np.argmax(codes == common[2])), column, problem)
    return np.array(names, dtype=object)[codes] if numbers is None else numbers
