"""Text and formulas in LaTeX: pure ASCII that needs only amsmath and amssymb, in any font encoding.

Nothing here reaches for the T1 or TS1 fonts, which a small TeX installation has only as Type 3 bitmaps.
"""

import re
import unicodedata
from collections.abc import Iterable

from markupsafe import Markup

from sgdbounds_bounds.arithmetic import display
from sgdbounds_reports.markup import mathematics
from sgdbounds_reports.markup.latex_characters import ACCENTS, MATH, TEXT
from sgdbounds_reports.view.spans import Badge, Code, Mark, Math, Number, Text, plain
from sgdbounds_reports.view.tables import Table

_BREAK = r"\allowbreak{}"
_LONGEST_WORD = 14
_PAGE_EMS, _COLUMN_EMS = 50.5, 30


def text(span: Text) -> str:
    match span:
        case str():
            return _words(span)
        case Code():
            return rf"\texttt{{{_words(span.text, typewriter=True)}}}"
        case Math():
            return rf"\ensuremath{{{_math(span.latex)}}}"
        case Number():
            return _number(span.text)
        case Mark():
            return rf"\ensuremath{{^{{{MATH[span.sign]}}}}}"
        case Badge():
            return rf"\textbf{{{text(span.text)}}}" if span.tone == "bad" else text(span.text)
    return "".join(map(text, span))


def _words(source: str, *, typewriter: bool = False) -> str:
    words = re.split(r"\s+", unicodedata.normalize("NFC", source))
    return " ".join(_word(word, typewriter=typewriter) for word in words)


def _word(word: str, *, typewriter: bool) -> str:
    """A word that TeX could not hyphenate may break after punctuation, or else every few letters."""
    parts = []
    unbroken = 0
    for position, character in enumerate(word, 1):
        part = _typed(character) if typewriter else _character(character)
        if character in "-,`'!?" and word[position : position + 1] in ("-", ",", "`", "'"):
            part += "{}"  # Two of these would join into one sign.
        unbroken += len(part) if part.startswith("{[}U+") else 1
        is_long = len(word) > _LONGEST_WORD and character in "/._=,*+-)\\"
        if position < len(word) and (is_long or unbroken > _LONGEST_WORD):
            part, unbroken = part + _BREAK, 0
        parts.append(part)
    return "".join(parts)


def _typed(character: str) -> str:
    if character == "'":
        return r"\textquotesingle{}"
    return rf"\symbol{{{ord(character)}}}" if character in '\\{}$&#^_%~<>|"`' else _character(character)


def _character(character: str) -> str:
    if character in TEXT:
        return TEXT[character]
    if character in MATH:
        return rf"\ensuremath{{{MATH[character]}}}"
    if character.isascii() and character.isprintable():
        return character
    decomposed = unicodedata.normalize("NFD", character)
    letter, accents = decomposed[0], decomposed[1:]
    if accents and all(accent in ACCENTS for accent in accents) and (letter.isascii() or letter in MATH):
        accented = _character(letter)
        for accent in accents if letter.isascii() else ():
            accented = rf"\{ACCENTS[accent]}{{{accented}}}"
        return accented
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _number(number: str) -> str:
    mantissa, power = display.mantissa_and_power(number)
    if not re.fullmatch(r"[-0-9.,/\[\] ]+", mantissa):
        return text(number)
    digits = re.sub(",(?! )", "{,}", mantissa)
    return rf"\ensuremath{{{digits}}}" if power is None else rf"\ensuremath{{{digits}\times10^{{{power}}}}}"


def _math(latex: str) -> str:
    if not mathematics.is_sound(latex):
        return text(Code(latex))
    line = re.sub(r"(?<!\\)[%#$]", r"\\\g<0>", " ".join(latex.split()))
    return "".join(each if each.isascii() else rf"\text{{{_character(each)}}}" for each in line)


def formula(latex: str) -> Markup:
    """A displayed formula, in pieces between which TeX may break the line. The template defines \\piece."""
    if not mathematics.is_sound(latex):
        return Markup(text(Code(latex)))
    return Markup("%\n".join(rf"\piece{{{_math(part)}}}" for part in mathematics.pieces(latex)))


def listing(source: str) -> Markup:
    return Markup("\\par\n".join(text(Code(line)) if line else r"\smallskip" for line in source.splitlines()))


def cells(row: Iterable[Text]) -> Markup:
    return Markup(" & ".join(map(text, row)))


def is_long(table: Table) -> bool:
    """Whether the table may need to break across pages."""
    return len(table.rows) > 18 or sum(len(plain(tuple(row))) for row in table.rows) > 2500


def fits_a_column(table: Table) -> bool:
    """Whether the table stays legible in one column of a two-column page."""
    headings = (0.45 * len(plain(group.heading)) for group in table.groups)
    return max(sum(width + 0.9 for width in column_widths(table)), *headings, 0) <= _COLUMN_EMS


def column_widths(table: Table) -> list[float]:
    """Each column's width in ems: what its cells need, with the rest of a page shared among the prose.

    In a long table every cell may wrap, so a column of numbers needs only its longest word.
    """
    needed = []
    wraps = is_long(table)
    for index, column in enumerate(table.columns):
        texts = [plain(row[index]) for row in table.rows]
        if wraps and column.holds == "number":
            texts = " ".join(texts).split()
        longest = max(map(len, [*texts, *column.heading.split(), " "]))
        needed.append(min(0.53 * longest + 0.3, _PAGE_EMS if column.holds == "prose" else 13))
    prose = [index for index, column in enumerate(table.columns) if column.holds == "prose"]
    spare = _PAGE_EMS - sum(width + 1.3 for index, width in enumerate(needed) if index not in prose)
    for index in prose:
        needed[index] = min(needed[index], max(spare / len(prose), 14))
    return needed
