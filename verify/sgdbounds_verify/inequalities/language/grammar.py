"""The grammar of inequalities and domains: the arithmetic of formulas, with clauses around it.

Some signs mean one of two things. `_sorted_out` decides which before the parser sees them.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import lark
from lark import Token

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import (
    ARITHMETIC,
    MAX_DEPTH,
    MAX_LENGTH,
    plain_name,
    plain_signs,
    syntax_error,
)

_GRAMMAR = r"""
start: clause? (_STOP clause?)*
?clause: either | either _FOR either -> ranged | _FOR either -> opened | _FOR either _COLON either -> led
?either: both (_OR both)*
?both: listing (_AND listing)*
?listing: item (_COMMA item)*
?item: fact | phrase
phrase: fact? (WORD fact?)+
?fact: span | span (RELATION span)+ -> chain | span _IN span -> member | span _DRAWN span -> drawn
    | span _PAIR span -> pair
?span: sum | sum _DOTS sum -> range
?adjacent: leading+
?leading: postfix | postfix _POWER exponent -> raised
?postfix: atom | postfix "!" -> factorial
?atom: NUMBER -> number | NAME -> name | bracket | CALL bracket -> call | GRAD CALL bracket -> derivative
    | _BAR sum _BAR_END -> bars | _NORM sum _NORM_END (_ORDER atom)? -> norm
    | _ANGLE sum _COMMA sum _ANGLE_END -> inner
bracket: OPEN either? CLOSE
RELATION: "<=" | ">=" | "==" | "!=" | "<" | ">" | "="
OPEN: /[(\[{]/
CLOSE: /[)\]}]/
NAME: /[Rℝ]_\+\+?|[^\W\d]\w*|⊤/
NUMBER: /([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?/
WORD.2: /-\s*(smooth|(strongly|weakly)[ -]convex|Lipschitz(\s+continuous)?|PL)\b/
    | /(is|are)(\s+an?(?=\s+\w))?\b|an(?=\s+int)/
    | /(positive|negative|non-?negative|non-?positive|integers?|reals?|convex|closed|sets?)\b/
_STOP.2: /[;\n]|where\b|\.(?=\s*(;|$))/
_FOR.2: /for(\s+(all|each|every|any))?\b|∀/
_AND.2: /(and|with|such that)\b/
_OR.2: /or\b/
_IN.2: /in\b|∈/
_DOTS.3: /,\s*(\.\.\.|…)\s*,|\.\.\.?/
_DRAWN: /[~∼]/
_COMMA: ","
_COLON: ":"
_BAR: "|"
_NORM: "‖"
_ANGLE: "⟨"
_ANGLE_END: "⟩"
%override TIMES: /[*×·⋅]/
%declare CALL GRAD _PAIR _BAR_END _NORM_END _ORDER
_IID.2: /i\.?i\.?d\b\.?/
%ignore _IID
%ignore /[^\S\n]+/
"""
FUNCTIONS = frozenset({*BUILT_IN, "tan", "Gamma", "factorial", "binomial", "Phi", "Var", "prod", "mean"})
"""The built-in functions of an inequality."""

_ENDS = {"NUMBER", "NAME", "CLOSE", "BANG", "_BAR_END", "_NORM_END", "_ANGLE_END"}
_SEPARATORS = {"_STOP", "_COMMA", "_AND", "_OR", "_FOR"}
_MISLEADING = {
    r"(?<=[^\W\d])(?<![_^])\*\s*[-+]": "x* before a sign is ambiguous; write x^* for a minimiser, or x*(-y)",
    r"\w_[a-z][-+]1(\s+[-+]|\s*[<>=≤≥])": "x_k+1 is ambiguous; write x_{k+1}, or x_k + 1",
    r"[¼-¾⅐-⅞]": "write a fraction with a slash, as in (1/2)",
}


def refuse_misleading(text: str, patterns: dict[str, str]) -> None:
    """Refuse a text that is too long, or that would be read as something other than what it shows."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than the limit of {MAX_LENGTH} characters")
    for pattern, cause in patterns.items():
        if re.search(pattern, text):
            raise InputError(cause)


def plain(text: str) -> str:
    """The text with its signs, raised digits and lowered letters spelt as the grammar has them."""
    refuse_misleading(text, _MISLEADING)
    text = re.sub(r"[ₐ-ₜᵢⱼ][₀-₉₊₋ₐ-ₜᵢⱼ]*", lambda m: f"_{{{unicodedata.normalize('NFKC', m[0])}}}", text)
    text = re.sub(r"(?<=\w)[_^](\*|\{\*\})", "_star", text)
    return plain_signs(text).replace("≠", "!=").replace("∇", " grad ").replace("∂", " subgrad ")


@cache
def _parser() -> lark.Lark:
    return lark.Lark(ARITHMETIC + _GRAMMAR, parser="lalr", lexer="basic", propagate_positions=True)


@lru_cache(maxsize=256)
def parse(text: str, functions: frozenset[str] = frozenset()) -> lark.Tree:
    """The tree of a `plain` text. After the name of one of the `functions`, a bracket is a call."""
    try:
        parser = _parser().parse_interactive(text)
        for token in _sorted_out(_with_angles(list(parser.lexer_thread.lex(None))), FUNCTIONS | functions):
            parser.feed_token(token)
        return parser.feed_token(Token("$END", ""))
    except lark.UnexpectedInput as error:
        raise InputError(syntax_error(error)) from None


def _as(kind: str, token: Token, value: str | None = None) -> Token:
    return Token.new_borrow_pos(kind, token.value if value is None else value, token)


def _touch(first: Token, second: Token) -> bool:
    return first.end_pos == second.start_pos


def _with_angles(tokens: list[Token]) -> list[Token]:
    """`<x, y>` is an inner product, but `0 < x, y > 1` is two comparisons."""
    for i, token in enumerate(tokens):
        if token != "<" or (j := _closing_angle(tokens, i)) is None:
            continue
        goes_on = j + 1 < len(tokens) and tokens[j + 1].type in ("NUMBER", "NAME")
        if not i or tokens[i - 1].type not in _ENDS or (_touch(token, tokens[i + 1]) and not goes_on):
            tokens[i], tokens[j] = _as("_ANGLE", token), _as("_ANGLE_END", tokens[j])
    return tokens


def _closing_angle(tokens: list[Token], start: int) -> int | None:
    depth = commas = 0
    for j in range(start + 1, len(tokens)):
        kind = tokens[j].type
        depth += (kind == "OPEN") - (kind == "CLOSE")
        if not depth and kind == "_COMMA":
            commas += 1
        elif depth < 0 or (not depth and kind in {"RELATION", *_SEPARATORS}):
            return j if tokens[j] == ">" and commas == 1 else None
    return None


def _sorted_out(tokens: list[Token], functions: frozenset[str]) -> Iterator[Token]:
    """The tokens, with calls told from products and closing bars from opening ones."""
    waiting: list[str] = []  # the brackets and bars that are open
    before, end = Token("_STOP", ""), Token("_STOP", "")
    for i, token in enumerate(tokens):
        kind, after = token.type, tokens[i + 1] if i + 1 < len(tokens) else end
        if kind == "_COMMA" and after.type in _SEPARATORS:
            continue
        if kind in ("_BAR", "_NORM") and before.type in _ENDS and waiting[-1:] == [kind]:
            token = _as(waiting.pop() + "_END", token)
        elif kind in ("_BAR", "_NORM", "OPEN"):
            if kind != "OPEN" and before.type in _ENDS and after.type in ("PLUS", "MINUS"):
                raise InputError("its bars can be paired in two ways; write abs(...)")
            if len(waiting) == MAX_DEPTH:
                raise InputError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
            waiting.append(kind)
        elif kind == "CLOSE":
            if waiting[-1:] == ["_BAR"]:
                raise InputError("a bar is not closed; conditional expectations are not supported")
            del waiting[-1:]
        elif (kind == "_COLON" and waiting) or (kind == "_AND" and after.type == "_FOR"):
            token = _as("_PAIR" if kind == "_COLON" else "_STOP", token)
        elif kind == "NAME" and token.startswith("_"):
            if before.type != "_NORM_END":
                raise InputError(f"{quote(token)} is not understood here; a subscript follows a name or ‖x‖")
            yield _as("_ORDER", token)
            if token == "_":
                continue
            token = _as("NUMBER" if token[1:].isdigit() else "NAME", token, token[1:])
        elif kind == "NAME" and before.type in _SEPARATORS and _is_described(tokens[i + 1 : i + 40]):
            yield token
            token = _as("WORD", token, "is")
        elif token in ("grad", "subgrad") and after.type == "NAME":
            token = _as("GRAD", token)
        elif kind == "NAME" and after.type == "OPEN":
            known = before.type == "GRAD" or plain_name(token) in functions or token in ("E", "P")
            token = _as("CALL", token) if known or _touch(token, after) else token
        yield (before := token)


def _is_described(rest: list[Token]) -> bool:
    """Whether a constant and a class follow, as they do the `f` of `f L-smooth`."""
    word = next((token for token in rest if token.type in {"WORD", *_SEPARATORS}), "")
    return word.startswith("-") and rest[0].type in ("NAME", "NUMBER", "OPEN")
