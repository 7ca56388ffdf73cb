"""LaTeX as tokens, with a manuscript's own macros and those that only change the layout replaced."""

import re
from typing import TypeAlias

from sgdbounds_bounds.errors import InputError

MAX_EXPANSIONS = 5000

Macros: TypeAlias = dict[str, tuple[int, str]]
"""The number of arguments and the body of each macro."""

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|#\d|\s+|.", re.DOTALL)
_SIZED = re.compile(
    r"\\(?:(left|[bB]igg?l)|(right|[bB]igg?r)|[bB]igg?m?|middle)(?![a-zA-Z])\s*(\\\||[|<>.]?)"
)
_SIDED = {"|": (r"\lvert", r"\rvert"), r"\|": (r"\lVert", r"\rVert"), ".": ("", "")}
_SIDED |= dict.fromkeys("<>", (r"\langle", r"\rangle"))
_LAYOUT: Macros = {
    "\\" + name: meaning
    for names, meaning in {
        ", ; : ! limits nolimits displaystyle textstyle nonumber notag qedhere bf rm allowbreak": (0, " "),
        "label tag hspace vspace color phantom hphantom vphantom": (1, " "),
        "mathbf boldsymbol bm boxed mathop mathrel smash ensuremath lefteqn": (1, "{#1}"),
        "overset underset stackrel textcolor": (2, "{#2}"),
        "norm": (1, r"\lVert #1\rVert"),
        "abs": (1, r"\lvert #1\rvert"),
    }.items()
    for name in names.split()
}


class Tokens:
    """The tokens of a text that are still to be read."""

    def __init__(self, text: str) -> None:
        self.rest: list[str] = []
        self.push(text)

    def push(self, text: str) -> None:
        self.rest += reversed(_TOKEN.findall(text))

    def peek(self) -> str:
        """The next token that is no space, or '' at the end."""
        while self.rest and self.rest[-1].isspace():
            self.rest.pop()
        return self.rest[-1] if self.rest else ""

    def take(self, *wanted: str) -> str:
        """The next token, if it is one of those wanted or none is named."""
        return self.rest.pop() if self.peek() and (not wanted or self.peek() in wanted) else ""

    def argument(self, opening: str = "{", closing: str = "}") -> str:
        """What stands in the next pair of braces, or else the next token."""
        if not self.take(opening):
            return self.take() if opening == "{" else ""
        inside, depth = [], 1
        while self.rest:
            depth += (self.rest[-1] == opening) - (self.rest[-1] == closing)
            inside.append(self.rest.pop())
            if not depth:
                return "".join(inside[:-1])
        raise InputError(f"a {opening} is not closed")


def expanded(text: str, macros: Macros | None = None, layout: Macros = _LAYOUT) -> str:
    """The text with these macros replaced, and without those that only change the layout."""
    macros, tokens, done, count = layout | (macros or {}), Tokens(text), [], 0
    while tokens.rest:
        token = tokens.rest.pop()
        if token in macros:
            if macros[token][0]:
                tokens.take("*")
            arguments = [tokens.argument() for _ in range(macros[token][0])]
            if token in (r"\mathbf", r"\boldsymbol", r"\bm") and arguments[0].strip() == "1":
                raise InputError("a vector of ones needs a name; declare one, as in 'u in R^n; u = 1'")
            body = _TOKEN.findall(macros[token][1])
            if (count := count + 1) > MAX_EXPANSIONS or len(tokens.rest) > 10**6:
                raise InputError(f"the macro {token} does not stop expanding")
            given = {f"#{i}": f" {argument} " for i, argument in enumerate(arguments, 1)}
            tokens.push("".join(given.get(x, x) for x in body) + " ")
        else:
            done.append(token)
    return _SIZED.sub(
        lambda m: f"{_SIDED[m[3]][bool(m[2])]} " if m[3] and (m[1] or m[2]) else m[3], "".join(done)
    )


def definitions(text: str) -> tuple[Macros, str]:
    """The macros that a manuscript defines, and its text without those definitions."""
    macros: Macros = {}
    tokens, done = Tokens(text), []
    while tokens.rest:
        token = tokens.rest.pop()
        if not re.fullmatch(
            r"\\((new|renew|provide)command|def|Declare(MathOperator|PairedDelimiter))", token
        ):
            done.append(token)
            continue
        tokens.take("*")
        name, count = tokens.argument().strip(), tokens.argument("[", "]").strip() or "0"
        while tokens.peek().startswith("#"):
            count = tokens.take()[1:]
        optional, body = tokens.peek() == "[" and [tokens.argument("[", "]")], tokens.argument()
        if name in macros and (token == r"\providecommand" or {"$", r"\[", r"\begin"} & set(done)):
            if token != r"\providecommand":
                raise InputError(f"{name} changes its meaning in the document; check each part alone")
        elif token.endswith("Delimiter"):
            macros[name] = 1, rf"\left{body} #1\right{tokens.argument()}"
        elif count in tuple("0123456789") and not optional:
            macros[name] = int(count), rf"\operatorname{{{body}}}" if token.endswith("Operator") else body
        elif name in _LAYOUT and optional not in ([""], ["2"]):
            raise InputError(f"{name} has an optional argument, which is not supported")
        done.append("\n" * body.count("\n"))
    return macros, "".join(done)
