"""The keys of a study's [logs]."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from sgdbounds_bounds.errors import InputError, quote, suggest

_CHOICES = {
    "iterate": ("average", "last"),
    "value": ("objective", "gap", "batch-loss"),
    "count_from": ("0", "1"),
}


@dataclass(frozen=True)
class LogOptions:
    """What a log cannot tell by itself. `count_from` is the number that it gives its first update or epoch."""

    step_column: str | None = None
    value_column: str | None = None
    iterate: str | None = None
    value: str | None = None
    count_from: int | None = None
    steps_per_epoch: int | None = None

    @classmethod
    def read(cls, typed: Mapping[str, Any]) -> "LogOptions":
        known, options = [each.name for each in fields(cls)], dict[str, Any]()
        for name, value in ((name.lower(), value) for name, value in typed.items() if value is not None):
            if name not in known:
                raise InputError(f"[logs] has no {quote(name)}; {suggest(name, known)}")
            word = str(value).strip().lower().replace("_", "-").replace(" ", "-")
            if name in ("iterate", "value") and not re.fullmatch("[a-z-]{2,}", word):  # a formula
                options[name] = str(value)
                continue
            if name in _CHOICES and word not in _CHOICES[name]:
                raise InputError(f"[logs] {name} is {quote(value)}; {suggest(word, _CHOICES[name])}")
            if name == "steps_per_epoch" and not re.fullmatch("[1-9][0-9]{0,14}", word):
                raise InputError(f"[logs] {name} is {quote(value)}, but must be a whole number from 1")
            options[name] = str(value) if name.endswith("_column") else int(word) if word.isdigit() else word
        return cls(**options)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}
