"""Arguments of the public functions: checked, stored, and written as a command line."""

import shlex
from collections.abc import Iterable, Mapping
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from sgdbounds_bounds.errors import InputError, quote

_MOST_NESTING = 6


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} is {quote(value)}, but must be text")
    return value


def claim_id(value: object) -> str:
    """A claim stands for its id."""
    return text("the claim's id", getattr(value, "id", value))


def prefix(value: object) -> str | None:
    """An id, the start of some, or None for all claims."""
    return None if value is None else claim_id(value)


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(f"{name} is {quote(value)}, but must be a path")
    return Path(value)


def as_items(value: object) -> list[Any]:
    """The items of a collection. Anything else stands for a list of itself."""
    if isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0:
        return list(value)
    return [value]


def names(what: str, value: object) -> list[str]:
    """Names given as a list, or as text with commas between them."""
    return [name.strip().lower() for each in as_items(value) for name in text(what, each).split(",")]


def command(*words: object, **options: object) -> str:
    """A command line. An option of True is a flag, and one of None or False is left out."""
    given = {
        f"--{name}".replace("_", "-"): x for name, x in options.items() if x is not None and x is not False
    }
    flags = (word for flag, value in given.items() for word in (flag, value) if word is not True)
    return shlex.join(str(word) for word in ("sgdbounds", *words, *flags) if word is not None)


def storable(value: Any, depth: int = 0) -> Any:
    """The value as JSON holds it. A decimal that no float prints as becomes text, and so stays exact."""
    if depth > _MOST_NESTING:
        raise InputError(f"a list or table is nested deeper than the limit of {_MOST_NESTING} levels")
    if isinstance(value, Mapping):
        return {str(key): storable(each, depth + 1) for key, each in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [storable(each, depth + 1) for each in value]
    if isinstance(value, Decimal) and value.is_finite() and Decimal(repr(float(value))) == value:
        return float(value)
    return value if value is None or isinstance(value, bool | int | float | str) else str(value)
