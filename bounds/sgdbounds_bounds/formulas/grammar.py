"""Formulas that users type, parsed by a grammar into SymPy objects. Nothing is ever executed."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from inspect import signature
from itertools import pairwise
from typing import Any

import lark
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.expressions import Expectation, Probability, is_vector
from sgdbounds_bounds.formulas.functions import BUILT_IN, checked, multiply, power

MAX_LENGTH = 10_000
MAX_DEPTH = 40

ARITHMETIC = r"""
?sum: product ((PLUS | MINUS) product)*
?product: signed ((TIMES | OVER) signed)*
?signed: MINUS signed -> negative | PLUS signed -> positive | adjacent
?exponent: MINUS exponent -> negative | PLUS exponent -> positive | leading
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
_POWER: "^" | "**"
"""
"""The rules that formulas share with inequalities."""

_GRAMMAR = r"""
?start: sum | chain
chain: sum (RELATION sum)+
?adjacent: leading following*
?leading: atom | atom _POWER exponent -> raised | bars | bars _POWER exponent -> raised
?following: word | word _POWER exponent -> raised
?atom: NUMBER -> number | word
?word: NAME -> name | "(" sum ")" -> group | CALL start ("," sum)* ")" -> call | INDEX start "]" -> index
    | word ".T" -> transposed
%extend TIMES: "@"
bars: "|" sum "|" -> absolute | "‖" sum "‖" -> length
RELATION: "<=" | ">=" | "<" | ">" | "==" | "="
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
CALL.2: /[^\W\d]\w*\(/
INDEX.2: /[^\W\d]\w*\[/
NAME: /[^\W\d]\w*/
%ignore /\s+/
"""
_SIGNS = str.maketrans({"−": "-", "–": "-", "÷": "/", "≤": "<=", "≥": ">=", "√": " sqrt", "∞": "inf"})
_BRACKETS_AND_DOTS = str.maketrans({"{": "(", "}": ")", "⟨": " dot(", "⟩": ")"} | dict.fromkeys("×·⋅", "*"))
_RAISED = r"[⁰¹²³ⁱ⁴-⁻ⁿʰ-ʸˠ-ˤᴬ-ᵡᶜᶠᶻ]+"
_RELATIONS = {"<=": sympy.Le, ">=": sympy.Ge, "<": sympy.Lt, ">": sympy.Gt, "=": sympy.Eq, "==": sympy.Eq}
_NUMBERS = {"pi": sympy.pi, "e": sympy.E}
_RANDOM = {"E": "E", "P": "P", "Pr": "P"}


@dataclass(frozen=True)
class Scope:
    """What the names in a formula mean.

    `other` gives the meaning of a name outside `names`, or None to refuse it. `functions` adds to or replaces
    the built-in ones, and serves `a[k]` as well as `a(k)`. `random` allows E[…] and P[…]. `on_power`
    is told the base and exponent of each power and division as typed, before SymPy can cancel it.
    """

    names: Mapping[str, sympy.Expr] = field(default_factory=dict)
    other: Callable[[str], sympy.Expr | None] = lambda name: None
    functions: Mapping[str, Callable[..., sympy.Expr]] = field(default_factory=dict)
    random: bool = False
    on_power: Callable[[sympy.Expr, sympy.Expr], None] = lambda base, exponent: None


def plain_name(name: str) -> str:
    """A name with its Greek letters and subscripts spelt out: 'ν₁' is 'nu1'."""

    def spell(letter: str) -> str:
        words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
        if words[:1] != ["GREEK"]:
            return letter
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()

    letters = unicodedata.normalize("NFKC", name.replace("ℓ", "ell"))
    return "".join(map(spell, letters))


GREEK = frozenset({*map(plain_name, "αβγδεζηθικλμνξρστυφχψωℓ"), "eps", "pi"})


def words_in(*texts: object) -> set[str]:
    """The names in some formulas, cut as the grammar cuts them: 2N, 1e3N and N² each hold N."""
    spaced = _with_powers(" ".join(map(str, texts)))
    return {
        plain_name(word) for word in re.findall(r"\d[\d.]*(?:[eE][+-]?\d+)?|([^\W\d]\w*)", spaced) if word
    }


def parse(text: str, scope: Scope | None = None, what: str = "formula") -> sympy.Expr:
    """A formula for one number. `what` names it in errors."""
    result = parse_any(text, scope or Scope(), what)
    if is_vector(result):
        raise InputError(f"{what} {quote(text)} is a vector; reduce it with sum, max, dot or norm")
    return result


def parse_any(text: str, scope: Scope, what: str) -> sympy.Expr:
    """A formula for a number or a vector."""
    result = _read(text, scope, what)
    if isinstance(result, list):
        raise InputError(f"{what} {quote(text)} is a comparison; give a formula without <, > or =")
    return result


def parse_chain(text: str, scope: Scope, what: str = "inequality") -> list[sympy.Rel]:
    """The links of `a <= b <= c`, left unevaluated."""
    result = _read(text, scope, what)
    if not isinstance(result, list):
        raise InputError(f"{what} {quote(text)} compares nothing; write it as LEFT <= RIGHT")
    return result


@cache
def _parser() -> lark.Lark:
    return lark.Lark(ARITHMETIC + _GRAMMAR, parser="lalr")


def _read(text: str, scope: Scope, what: str) -> Any:
    try:
        if len(text) > MAX_LENGTH:
            raise InputError(f"it is longer than the limit of {MAX_LENGTH} characters")
        return _Builder(scope).build(_parser().parse(_ascii(text, scope)), 0)
    except lark.UnexpectedInput as error:
        raise InputError(f"{what} {quote(text)}: {syntax_error(error)}") from None
    except sympy.PrecisionExhausted:
        raise InputError(
            f"{what} {quote(text)}: a number in it cannot be rounded; write it as a decimal"
        ) from None
    except InputError as error:
        raise InputError(f"{what} {quote(text)}: {error}") from None


def syntax_error(error: lark.UnexpectedInput) -> str:
    found = getattr(error, "token", None) or getattr(error, "char", "")
    cause = f"unexpected {quote(found)}" if found else "it ends too early"
    return f"{cause}; check its brackets and operators"


def refuse_ambiguity(tree: Any) -> None:
    """Refuse `1/2k` and `e^-2x`, in which people disagree on how far the / or the ^ reaches."""
    for before, after in pairwise(tree.children):
        if tree.data == "product" and before == "/" and _unsigned(after).data == "adjacent":
            raise InputError("a/b c is ambiguous; write a/(b*c) or (a/b)*c")
        is_divided = tree.data == "product" and after == "/" and _unsigned(before).data == "raised"
        if is_divided and _unsigned(_unsigned(before).children[1]).children == ["1"]:
            raise InputError("a^1/2 is ambiguous; write a^(1/2) or a/2")
        if tree.data == "adjacent" and before.data == "raised":
            base, exponent = before.children
            last, following = _unsigned(exponent), next(after.scan_values(bool))
            if last.data in ("number", "name") and (
                base.children == ["e"]
                or (last.children[0].end_pos == following.start_pos and following[0].isalpha())
            ):
                raise InputError("a^b c is ambiguous here; write a^(b*c) or a^b*c")


def _unsigned(tree: Any) -> Any:
    while tree.data in ("negative", "positive"):
        tree = tree.children[1]
    return tree


def _with_powers(text: str) -> str:
    """The text with a ^ for raised digits and letters, as in x² and qᵏ."""
    return re.sub(_RAISED, lambda raised: f"^({unicodedata.normalize('NFKC', raised[0])})", text)


def plain_signs(text: str) -> str:
    """The text with raised digits, roots, double bars and typeset signs spelt as the grammars have them."""
    text = _with_powers(text)
    if re.search(r"√\s*([\d.]+(?![eE][-+]?\d)[^\W\d]|[^\W\d]\w*[\[{])", text):
        raise InputError("√a b is ambiguous; write √(a*b) or √a*b")
    text = re.sub(r"√\s*([\d.]+[eE][-+]?\d+|[\w.]+)", r"√(\1)", text)
    return re.sub(r"\|\|([^|]+)\|\|", r"‖\1‖", text).translate(_SIGNS)


def _ascii(text: str, scope: Scope) -> str:
    text = re.sub(r"‖([^‖]+)‖_([\w.]+|\{[^{}]+\})", r" norm(\1, \2)", plain_signs(text))
    text = text.translate(_BRACKETS_AND_DOTS)
    # `sqrt (k)` is a call, where `a (k)` is a product.
    callable_names = BUILT_IN.keys() | scope.functions.keys()
    return re.sub(r"\b(\w+)\s+\(", lambda m: f"{m[1]}(" if m[1] in callable_names else m[0], text)


class _Builder:
    """Turns a parse tree into SymPy, one method for each rule of the grammar."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.functions = {**BUILT_IN, **scope.functions}

    def build(self, tree: Any, depth: int) -> Any:
        if isinstance(tree, lark.Token):
            return str(tree)
        if depth > 2 * MAX_DEPTH:
            raise InputError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        refuse_ambiguity(tree)
        result = getattr(self, tree.data)(*(self.build(child, depth + 1) for child in tree.children))
        return result if isinstance(result, list) else checked(result)

    def chain(self, *parts: Any) -> list[sympy.Rel]:
        if any(is_vector(side) for side in parts[::2]):
            raise InputError("it compares vectors; reduce them with sum, max, dot or norm")
        links = zip(parts[:-1:2], parts[1::2], parts[2::2], strict=True)
        return [_RELATIONS[sign](left, right, evaluate=False) for left, sign, right in links]

    def sum(self, first: sympy.Expr, *rest: Any) -> sympy.Expr:
        pairs = zip(rest[::2], rest[1::2], strict=True)
        return sympy.Add(first, *(term if sign == "+" else -term for sign, term in pairs))

    def product(self, first: sympy.Expr, *rest: Any) -> sympy.Expr:
        factors = [first]
        for sign, term in zip(rest[::2], rest[1::2], strict=True):
            if sign == "@":
                factors = [self._of_matrices("@", multiply(*factors), term)]
            else:
                factors.append(term if sign == "*" else self._reciprocal(term))
        return multiply(*factors)

    def transposed(self, value: sympy.Expr) -> sympy.Expr:
        return self._of_matrices(".T", value)

    def _of_matrices(self, operator: str, *operands: sympy.Expr) -> sympy.Expr:
        if operator not in self.functions:
            raise InputError(f"{operator} is for matrices, which only an objective may hold; use * or dot")
        return self.functions[operator](*operands)

    def _reciprocal(self, value: sympy.Expr) -> sympy.Expr:
        self.scope.on_power(value, sympy.S.NegativeOne)
        return checked(1 / value)

    def adjacent(self, *factors: sympy.Expr) -> sympy.Expr:
        return multiply(*factors)

    def negative(self, _: str, value: sympy.Expr) -> sympy.Expr:
        return -value

    def positive(self, _: str, value: sympy.Expr) -> sympy.Expr:
        return value

    def group(self, value: sympy.Expr) -> sympy.Expr:
        return value

    def raised(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        self.scope.on_power(base, exponent)
        return power(base, exponent)

    def absolute(self, value: sympy.Expr) -> sympy.Expr:
        return self.functions["abs"](value)

    def length(self, value: sympy.Expr) -> sympy.Expr:
        return self.functions["norm"](value)

    def number(self, digits: str) -> sympy.Expr:
        return rational(digits)

    def name(self, typed: str) -> sympy.Expr:
        name = plain_name(typed)
        if name in self.scope.names:
            return self.scope.names[name]
        if name in _NUMBERS:
            return _NUMBERS[name]
        if name in BUILT_IN:
            raise InputError(f"{name} is a function; write {name}(...)")
        meaning = self.scope.other(name)
        if meaning is None:
            way_out = suggest(name, self.scope.names) if self.scope.names else "use numbers only"
            raise InputError(f"unknown name {quote(typed)}; {way_out}")
        return meaning

    def call(self, opening: str, *arguments: Any) -> sympy.Expr:
        name = plain_name(opening[:-1])
        if name in _RANDOM and name not in self.functions and self.scope.random and len(arguments) == 1:
            return self.index(opening, *arguments)
        if name not in self.functions:
            factor = name in self.scope.names or len(name) == 1 or name in GREEK - {"gamma"}
            way_out = f"write {name}*(...) for a product" if factor else suggest(name, self.functions)
            raise InputError(f"unknown function {quote(name)}; {way_out}")
        if isinstance(arguments[0], list):
            raise InputError(f"{name}(...) holds a comparison; only P[...] may")
        function = self.functions[name]
        try:
            signature(function).bind(*arguments)
        except TypeError:
            raise InputError(f"{name} does not take {len(arguments)} arguments") from None
        return function(*arguments)

    def index(self, opening: str, inside: Any) -> sympy.Expr:
        name, is_event = plain_name(opening[:-1]), isinstance(inside, list)
        if name not in _RANDOM:
            if name not in self.scope.functions:
                raise InputError(f"{name}[...] has no meaning here; for a coordinate, write x1, x2, ...")
            return self.call(opening, inside)
        if not self.scope.random:
            raise InputError("E[...] and P[...] belong in claims and inequalities only")
        if is_event != (_RANDOM[name] == "P"):
            raise InputError("E[...] holds a quantity and P[...] a comparison")
        return Probability(sympy.And(*inside, evaluate=False)) if is_event else Expectation(inside)
