"""Inline text, as spans of code, mathematics or numbers. A plain `str` is text, which each format escapes."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Tone = Literal["good", "bad", "caution", "neutral"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Math:
    latex: str


@dataclass(frozen=True)
class Number:
    """A number from `display`, to be set with a true minus sign and a power of ten."""

    text: str


@dataclass(frozen=True)
class Mark:
    """A footnote's sign."""

    sign: str


@dataclass(frozen=True)
class Badge:
    """A verdict or an origin, coloured by its tone."""

    text: str
    tone: Tone


Span: TypeAlias = Code | Math | Number | Mark | Badge
Text: TypeAlias = "str | Span | tuple[Text, ...]"


def joined(parts: list[Text], separator: str = ", ") -> Text:
    """The parts that are not empty, with the separator between them."""
    return tuple(each for part in parts if part for each in (separator, part))[1:]


def plain(text: Text) -> str:
    """The characters of a text, without its markup."""
    match text:
        case str():
            return text
        case tuple():
            return "".join(map(plain, text))
        case Math():
            return text.latex
        case Mark():
            return text.sign
    return text.text
