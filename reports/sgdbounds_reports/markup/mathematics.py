"""LaTeX formulas for every format: which are safe to typeset, and where a long one may break."""

import re
from functools import lru_cache
from itertools import accumulate
from xml.etree.ElementTree import Element

from latex2mathml import exceptions
from latex2mathml.converter import convert_to_element

# The converter's errors have no common base.
_SYNTAX_ERRORS: tuple[type[Exception], ...] = (
    *(
        error
        for error in vars(exceptions).values()
        if isinstance(error, type) and issubclass(error, Exception)
    ),
    StopIteration,
    IndexError,
    RecursionError,
)
# Known to the converter, but they define, link or style, and no formula of ours needs that.
_NOT_MATHEMATICS = re.compile(r"\\(def|let|newcommand|newenvironment|href|url|style|class|verb)\b|\^\^|`")
_UNKNOWN_ARG = re.compile(r"\\arg(?![A-Za-z])")  # the one operator name that the converter lacks
_TOKEN = re.compile(r"\\(?:left|right)(?![A-Za-z])\s*(?:\\[A-Za-z]+|\\.|.)|\\[A-Za-z]+|\\.|.", re.DOTALL)
_OPENING = re.compile(r"\{|\\(left|begin)(?![A-Za-z])")
_CLOSING = re.compile(r"\}|\\(right|end)(?![A-Za-z])")
_RELATIONS = frozenset({"=", "<", ">", r"\le", r"\leq", r"\ge", r"\geq", r"\approx", r"\quad", r"\qquad"})
_SIGNS = frozenset("+-")
_LONG_BRACKET = 150
_LINE = 90  # characters of LaTeX that fit a phone's screen once set


@lru_cache(maxsize=4096)
def mathml(latex: str) -> Element | None:
    """The formula as MathML, or None unless it is made of known mathematical commands alone.

    A stored result may come from anyone, so every format shows any other formula as its source text.
    """
    if _NOT_MATHEMATICS.search(latex) or not _is_balanced(latex):
        return None
    try:
        element = convert_to_element(_UNKNOWN_ARG.sub(r"\\mathrm{arg}", latex), display="block")
    except _SYNTAX_ERRORS:
        return None
    return None if any(re.search(r"\\[A-Za-z]", text) for text in element.itertext()) else element


def is_sound(latex: str) -> bool:
    return mathml(latex) is not None


def pieces(latex: str) -> list[str]:
    """A long formula cut before each outermost relation and sign, where a line may break."""
    if len(latex) <= _LINE:
        return [latex]
    cut: list[str] = [""]
    depth = 0
    previous = "="
    for token in _with_long_brackets_opened(_TOKEN.findall(latex)):
        is_binary = token in _SIGNS and previous not in _RELATIONS and previous[-1] not in "^_(["
        if depth == 0 and cut[-1].strip() and (token in _RELATIONS or is_binary):
            cut.append("{} ")  # The empty group keeps the space around the operator.
        cut[-1] += token
        depth += _opens(token)
        previous = token.strip() or previous
    return cut


def _with_long_brackets_opened(tokens: list[str]) -> list[str]:
    """The tokens with long outermost brackets at a fixed size: no line can break between \\left and \\right."""
    opened: list[str] = []
    start = depth = 0
    for end, token in enumerate(tokens):
        depth += _opens(token)
        if depth == 0:
            first, inside = tokens[start], tokens[start + 1 : end]
            if first in (r"\left(", r"\left[") and sum(map(len, inside)) > _LONG_BRACKET:
                inside = _with_long_brackets_opened(inside)
                opened += [first.replace("left", "biggl"), *inside, token.replace("right", "biggr", 1)]
            else:
                opened += tokens[start : end + 1]
            start = end + 1
    return opened + tokens[start:]


def _is_balanced(latex: str) -> bool:
    depths = list(accumulate(map(_opens, _TOKEN.findall(latex)), initial=0))
    return min(depths) == depths[-1] == 0


def _opens(token: str) -> int:
    """1 for a token that opens a group, and -1 for one that closes it."""
    return bool(_OPENING.match(token)) - bool(_CLOSING.match(token))
