"""The mean loss of a linear model over rows of data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_verify.problems.objectives.base import Objective, abridged, checked_dimension, finite_array
from sgdbounds_verify.problems.objectives.losses import Loss
from sgdbounds_verify.problems.quantities import norms, number, shown

Names = Sequence[str] | None

MAX_MAGNITUDE = 1e50
_BLOCK_CELLS = 2**18
_ROUNDING = 2.0**-46
"""A column whose values differ by no more than this share of their size differs by rounding alone."""


@dataclass(frozen=True, eq=False)
class DataObjective(Objective):
    """A linear model's mean loss, plus `ridge` times half the squared length of x.

    `rows[row, coordinate]` are the features as the model sees them; `preparation` says what was done to them.
    """

    rows: np.ndarray
    responses: np.ndarray
    loss: Loss
    preparation: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    ridge: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "dimension", checked_dimension(self.rows.shape[1]))

    @classmethod
    def prepare(
        cls, X: Any, y: Any, loss: Loss, ridge: Any, standardize: bool, intercept: bool, names: Names
    ) -> "DataObjective":
        names = getattr(X, "columns", None) if names is None else names
        rows, notes = _features(X, names), []
        if (penalty := number(ridge, "ridge")) < 0:
            raise InputError(f"ridge must be 0 or more, not {quote(ridge)}")
        rows = rows[:, None] if rows.ndim == 1 else rows
        if rows.ndim != 2 or not rows.size:
            raise InputError("X must be a table with a row for each example and a column for each feature")
        responses, preparation = _responses(y, len(rows), loss)
        if max(rows.max(), -rows.min(), np.abs(responses).max()) > MAX_MAGNITUDE:
            raise InputError(f"the data hold a number past the limit of {MAX_MAGNITUDE:g}; change its units")
        if standardize:
            rows, constant = _standardized(rows)
            if constant:
                listed = ", ".join(_feature_name(column, names) for column in constant[:10])
                listed += ", ..." * (len(constant) > 10)
                notes.append(f"Constant features are 0 once standardized: {listed}.")
            preparation.append("features standardized")
        if intercept:
            rows = np.column_stack([rows, np.ones(len(rows))])
            preparation.append("intercept as the last coordinate")
        rows.flags.writeable = False
        return cls(rows, responses, loss, tuple(preparation), tuple(notes), penalty)

    def blocks(self, width: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows and responses, few enough at a time that a table of this width stays in the cache."""
        size = max(_BLOCK_CELLS // max(width, 1), 1)
        for first in range(0, len(self.rows), size):
            yield self.rows[first : first + size], self.responses[first : first + size]

    def value(self, x: np.ndarray) -> np.ndarray:
        parts = (self.loss.values(rows @ x, y[:, None]).sum(axis=0) for rows, y in self.blocks(x.shape[1]))
        return sum(parts, np.zeros(x.shape[1])) / len(self.rows) + self.ridge / 2 * (x * x).sum(axis=0)

    def gradient(self, x: np.ndarray) -> np.ndarray:
        parts = (rows.T @ self.loss.slopes(rows @ x, y[:, None]) for rows, y in self.blocks(x.shape[1]))
        return sum(parts, np.zeros(x.shape)) / len(self.rows) + self.ridge * x

    def tangent(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = 0.0, np.zeros(self.dimension)
        for rows, y in self.blocks(self.dimension):
            predictions = rows @ point
            value += self.loss.values(predictions, y).sum()
            gradient += self.loss.slopes(predictions, y) @ rows
        pull = self.ridge * point
        return float(value / len(self.rows) + pull @ point / 2), gradient / len(self.rows) + pull

    def gram(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The mean of w_i a_i a_i' over the rows. No weight is negative."""
        used = np.arange(len(self.rows)) if weights is None else np.flatnonzero(weights)
        size, total = max(_BLOCK_CELLS // self.dimension, self.dimension), np.zeros((self.dimension,) * 2)
        for part in np.split(used, range(size, len(used), size)):
            block = self.rows[part] if weights is None else self.rows[part] * np.sqrt(weights[part, None])
            total += block.T @ block
        return total / len(self.rows)

    def scales(self) -> np.ndarray:
        prediction = 4.0 if self.loss.labels else norms(self.responses) / np.sqrt(len(self.rows))
        sizes = norms(self.rows) / np.sqrt(len(self.rows))
        scales = (prediction or 1.0) / np.where(sizes > 0, np.maximum(sizes, 1e-200), 1.0)
        if self.ridge:  # Beyond this the penalty alone is more than the loss at 0.
            at_zero = self.loss.values(0 * self.responses, self.responses).mean()
            scales = np.minimum(scales, 2 * np.sqrt(at_zero) / np.sqrt(self.ridge) or 1.0)
        return np.clip(scales, 1e-70, 1e70)

    @property
    def cost(self) -> int:
        return len(self.rows) * (self.dimension + 20)

    def describe(self) -> str:
        what = f"mean {self.loss.name} loss of a linear model over {len(self.rows):,} rows"
        what += "".join(f", with {name} {shown(np.float64(value))}" for name, value in self._options.items())
        return what + (f" ({'; '.join(self.preparation)})" if self.preparation else "")

    @property
    def _options(self) -> dict[str, float]:
        return dict(self.loss.options) | ({"ridge": float(self.ridge)} if self.ridge else {})

    def source(self) -> dict[str, Any]:
        data = {"X": abridged(self.rows), "y": abridged(self.responses[:, None])}
        return {"data": data, "loss": self.loss.name, "preparation": list(self.preparation), **self._options}


def _feature_name(column: int, names: Names) -> str:
    return str(column + 1) if names is None else quote(str(list(names)[column]))


def _features(X: Any, names: Names) -> np.ndarray:
    """The table in floats. An error names the first column at fault."""
    try:
        return finite_array(X, "X")
    except InputError:
        cells = np.array(X, dtype=object)
        for column in range(cells.shape[1] if cells.ndim == 2 else 0):
            what = f"feature {_feature_name(column, names)}"
            if word := next((cell for cell in cells[:, column] if isinstance(cell, str)), None):
                raise InputError(
                    f"{what} holds text, such as {quote(word)}; leave it out, or encode it as numbers "
                    "(pandas.get_dummies does)"
                ) from None
            finite_array(cells[:, column], what)
        raise


def _responses(y: Any, count: int, loss: Loss) -> tuple[np.ndarray, list[str]]:
    given = np.asanyarray(y)
    if given.shape not in ((count,), (count, 1)):
        raise InputError(f"y must hold one response for each of the {count:,} rows of X")
    given = given.ravel()
    if not loss.labels:
        return finite_array(given, "y"), []
    in_words = given.dtype.kind in "US" or all(isinstance(label, str) for label in given)
    labels, position = np.unique(
        given.astype(str) if in_words else finite_array(given, "y"), return_inverse=True
    )
    names = [label if in_words else f"{label:g}" for label in labels[:4]]
    if len(labels) != 2:
        found = f"{len(labels):,} ({', '.join(names)}{', ...' * (len(labels) > 4)})"
        raise InputError(f"the {loss.name} loss needs two labels, and the response has {found}")
    mapping = [] if names == ["-1", "1"] else [f"label {names[0]} as -1 and {names[1]} as +1"]
    return finite_array(2 * position - 1, "y"), mapping


def _standardized(rows: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Columns with mean 0 and variance 1, and the indices of those that are constant, which become 0."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    constant = high - low <= _ROUNDING * np.maximum(-low, high)
    centred = rows - rows.mean(axis=0)
    centred /= np.where(constant, np.inf, norms(centred) / np.sqrt(len(rows)))
    return centred, np.flatnonzero(constant).tolist()
