"""A set or a noise, and the numbers that describe it: checked, and kept as floats and as exact decimals."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Context, Decimal, Inexact, localcontext
from inspect import signature
from typing import Any, ClassVar

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic import display
from sgdbounds_bounds.errors import InputError, quote

LARGEST = 1e100
"""Sizes stay within this factor of 1, so that their squares and products fit in a double."""


class Part(ABC):
    """A set or a noise. A study names it by its `kind`, with its constructor's arguments as keys."""

    kind: ClassVar[str]

    @abstractmethod
    def describe(self) -> str: ...

    def __repr__(self) -> str:
        return f"<{self.describe()}>"

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):  # A problem keeps the constants that it has proved from them.
            raise InputError(f"the {name} of a set or a noise cannot be changed; make a new one")
        super().__setattr__(name, value)

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in signature(type(self)).parameters}

    def source(self) -> dict[str, Any]:
        """As a study file writes it."""
        return {"kind": self.kind} | {name: _as_json(value) for name, value in self.arguments.items()}


def _as_json(value: Any) -> Any:
    """JSON has no infinity and no formula, so those are text."""
    if isinstance(plain := np.asarray(value).tolist(), list):
        return list(map(_as_json, plain))
    return plain if isinstance(plain, int | float) and abs(plain) < np.inf else str(plain)


def numbers(value: object, name: str, *, infinite: bool = False) -> np.ndarray:
    """A number or a list of numbers, as a read-only array of no or one axis."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    if array.ndim > 1 or array.size == 0 or value is None or isinstance(value, bool):
        raise InputError(f"{name} must be a number or a list of numbers, not {quote(value)}")
    if not np.all((np.abs(array) <= LARGEST) | (infinite & np.isinf(array))):
        allowed = "inf, -inf or" if infinite else "finite and"
        raise InputError(f"{name} must be {allowed} at most {LARGEST:g} in size, not {quote(value)}")
    array.flags.writeable = False
    return array


def number(value: object, name: str) -> np.float64:
    array = numbers(value, name)
    if array.ndim:
        raise InputError(f"{name} must be one number, not {quote(value)}")
    return np.float64(array)


def positive(value: object, name: str) -> np.float64:
    result = number(value, name)
    if result < 1 / LARGEST:
        raise InputError(f"{name} must be positive (at least {1 / LARGEST:g}), not {quote(value)}")
    return result


def norms(vectors: np.ndarray) -> np.ndarray:
    """The Euclidean norm along the first axis, also where its square would underflow or overflow."""
    with np.errstate(all="ignore"):
        lengths = np.sqrt(np.einsum("i...,i...->...", vectors, vectors))
    doubtful = ~((lengths > 1e-140) & (lengths < np.inf))
    if not doubtful.any():
        return lengths
    return np.where(doubtful, np.hypot.reduce(vectors, axis=0, initial=0.0), lengths)


@contextmanager
def unrounded() -> Iterator[None]:
    """Decimal arithmetic with room for every digit of a sum of squared doubles."""
    with localcontext(Context(prec=2000, traps=[Inexact])):
        yield


def decimals(array: np.ndarray | np.float64, n: int) -> np.ndarray:
    """The n decimals that a vector prints as, for arithmetic by element under `unrounded`."""
    distinct, places = np.unique(np.broadcast_to(array, n), return_inverse=True)
    return np.array([Decimal(repr(value)) for value in distinct.tolist()], dtype=object)[places]


def exact(value: Decimal) -> sympy.Expr:
    return sympy.oo if value.is_infinite() else sympy.Rational(*value.as_integer_ratio())


def shown(value: np.ndarray | np.float64) -> str:
    """A number, or the start of a vector, for a description."""
    entries = [display.exact(repr(entry)) for entry in np.ravel(value)[:5].tolist()]
    if value.ndim == 0:
        return entries[0]
    return "(" + ", ".join(entries if value.size <= 5 else [*entries[:3], "..."]) + ")"
