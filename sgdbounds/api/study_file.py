"""The layout of a study file, and errors that name the key at fault."""

import tomllib
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StrictBool,
    ValidationError,
    create_model,
    model_validator,
)

from sgdbounds.api import problem_keys
from sgdbounds.api.problem_keys import Word
from sgdbounds_bounds.errors import InputError, quote, suggest

FORMAT = 1
MAX_CHARACTERS = 2_000_000


def word(value: Any) -> Any:
    return value.strip().lower().replace("_", "-").replace(" ", "-") if isinstance(value, str) else value


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        """Keys match in any letter case."""
        if not isinstance(table, dict):
            return table
        known = {name.lower(): name for name in cls.model_fields}
        for key in table:
            if key.lower() not in known:
                raise ValueError(f"unknown key {quote(key)}; {suggest(key, cls.model_fields)}")
        matched = {known[key.lower()]: value for key, value in table.items()}
        if len(matched) < len(table):
            raise ValueError("a key is given twice, in different letter case")
        return matched


def _section(*required: str, **keys: Any) -> Any:
    """A table with keys of these types."""
    checked = {bool: StrictBool, Word: Annotated[str, BeforeValidator(word)]}
    fields: Any = {
        key: (checked.get(kind, kind), ... if key in required else None) for key, kind in keys.items()
    }
    return create_model("table", __base__=_Section, **fields)


_CLAIM = _section("id", "statement", id=str, statement=str, title=str, values=dict[str, Any], where=str)
_STUDY = _section(
    format=Literal[1],
    title=str,
    algorithm=Word,
    problem=_section(**problem_keys.KEYS, bias=Any),
    constants=dict[str, Any],
    method=_section(name=str, update=str, state=dict[str, Any], values=dict[str, Any]),
    run=_section(step=Any, bias=Any, N=Any, epochs=Any, iterate=Any, sampling=Word, trials=Any, seed=Any),
    target=_section(epsilon=Any, confidence=Any, radius=Any),
    claims=list[_CLAIM],  # type: ignore[valid-type]
    logs=dict[str, Any],
)


def parse_study(text: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The file's tables, with each key as it is spelt above. `changes` replace or remove keys of [problem]."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
    try:
        table = tomllib.loads(text, parse_float=Decimal)
    except RecursionError:
        raise InputError("its lists or tables are nested too deeply") from None
    except InvalidOperation:
        raise InputError("a number in it is past the limit of 1e±2000") from None
    except ValueError as error:
        raise InputError(f"it is not valid TOML: {error}") from None
    stated = table.get("format")
    if isinstance(stated, int) and stated > FORMAT:
        raise InputError(f"it has format {stated}, and this release reads up to {FORMAT}; upgrade sgdbounds")
    if changes:
        name = next((key for key in table if key.lower() == "problem"), "problem")
        if isinstance(section := table.get(name, {}), dict):
            kept = {key: value for key, value in section.items() if key.lower() not in changes}
            table[name] = kept | {key: value for key, value in changes.items() if value is not None}
    try:
        return dict(_STUDY.model_validate(table).model_dump(exclude_unset=True))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part) for part in first["loc"])
        message = "it is missing; add it" if first["type"] == "missing" else first["msg"]
        raise InputError(f"{where}{': ' if where else ''}{message.removeprefix('Value error, ')}") from None
