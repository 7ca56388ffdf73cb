"""The layout of a study file, and errors that name the key at fault."""

import tomllib
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictBool, ValidationError, model_validator

from sgdbounds.api.arguments import storable
from sgdbounds.api.methods import with_values
from sgdbounds.api.problem_keys import DATA, FORMULA, LOSS
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.named_methods import method_named
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.values import canonical
from sgdbounds_bounds.papers.catalog import SGD

FORMAT = 1
MAX_CHARACTERS = 2_000_000


def _word(value: Any) -> Any:
    return value.strip().lower().replace("_", "-").replace(" ", "-") if isinstance(value, str) else value


Word = Annotated[str, BeforeValidator(_word)]
Typed = Any
"""A number or a formula. Whoever knows its meaning checks it."""


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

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


class ProblemSection(_Section):
    set: Typed = None
    dimension: Typed = None
    objective: str | None = None
    values: dict[str, Typed] | None = None
    noise: Typed = None
    data: str | None = None
    response: str | None = None
    features: list[str] | None = None
    header: StrictBool | None = None
    missing: Annotated[Literal["refuse", "drop"] | None, BeforeValidator(_word)] = None
    loss: Word | None = None
    ridge: Typed = None
    threshold: Typed = None
    quantile: Typed = None
    batch: Typed = None
    standardize: StrictBool | None = None
    intercept: StrictBool | None = None
    mirror: Word = "euclidean"
    start: Typed = None
    bias: Typed = 0
    bias_direction: Typed = None
    convex: StrictBool | None = None
    optimum: Typed = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        needed, foreign = (FORMULA[:2], DATA + LOSS) if self.data is None else (DATA[:3], FORMULA)
        for key in needed:
            if getattr(self, key) is None:
                raise ValueError(
                    f"{key} is missing; give objective and dimension, or data, response and loss"
                )
        for key in foreign:
            if getattr(self, key) is not None:
                raise ValueError(f"{key} does not go with {needed[0]}; remove one of them")
        return self


class MethodSection(_Section):
    name: str | None = None
    update: str | None = None
    state: dict[str, Typed] = {}
    values: dict[str, Typed] = {}

    def read(self) -> Method:
        """With an update, the name only titles it."""
        state, values = storable(self.state), storable(self.values)
        if self.update is not None:
            return Method(self.update.strip(), state, values, title=self.name or Method.title)
        if self.name is None or state:
            raise InputError("method: update is missing; give it, or a shipped method's name with no state")
        return with_values(method_named(self.name), values)


class RunSection(_Section):
    step: Typed = None
    bias: Typed = None
    N: Typed = None
    epochs: Typed = None
    iterate: Typed = None
    sampling: Word | None = None
    trials: Typed = None
    seed: Typed = None


class TargetSection(_Section):
    epsilon: Typed = None
    confidence: Typed = None
    radius: Typed = None


class ClaimSection(_Section):
    id: str
    statement: str
    title: str = ""
    values: dict[str, Typed] = {}
    where: str = ""


class StudyFile(_Section):
    format: Literal[1] = 1
    title: str = ""
    algorithm: Word = SGD
    problem: ProblemSection | None = None
    constants: dict[str, Typed] = {}
    method: MethodSection | None = None
    run: RunSection | None = None
    target: TargetSection | None = None
    claims: list[ClaimSection] = []
    logs: dict[str, Typed] = {}

    def values(self) -> dict[str, Any]:
        """The constants, the method, the run and the target, by name."""
        if self.problem is None and not self.constants:
            raise InputError("it needs [problem], [constants] or both")
        constants = {canonical(name): value for name, value in self.constants.items()}
        typed = {name: x for part in (self.run, self.target) for name, x in part or () if x is not None}
        if twice := sorted(constants.keys() & typed.keys()):
            raise InputError(f"{twice[0]} is given in two sections; keep one")
        return constants | typed | ({"method": self.method.read()} if self.method else {})


def parse_study(text: str, changes: Mapping[str, Any], algorithm: str | None) -> StudyFile:
    """`changes` replace keys of [problem], and remove those that are None."""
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
        file = StudyFile.model_validate(table)
        return file.model_copy(update={"algorithm": _word(algorithm)} if algorithm else {})
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part) for part in first["loc"])
        message = "it is missing; add it" if first["type"] == "missing" else first["msg"]
        raise InputError(f"{where}{': ' if where else ''}{message.removeprefix('Value error, ')}") from None
