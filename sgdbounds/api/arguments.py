"""Arguments of the public functions, checked before they travel deeper."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from sgdbounds_bounds.errors import InputError, quote


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} is {quote(value)}, but must be text")
    return value


def claim_id(value: object) -> str:
    """An id or a prefix. A claim stands for its id."""
    return text("the claim's id", getattr(value, "id", value))


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(f"{name} is {quote(value)}, but must be a path")
    return Path(value)


def listed(value: object) -> list[Any]:
    """The items of a collection. Anything else stands for a list of itself."""
    if isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0:
        return list(value)
    return [value]


def names(what: str, value: object) -> list[str]:
    """Names given as a list, or as text with commas between them."""
    return [name.strip().lower() for each in listed(value) for name in text(what, each).split(",")]
