"""The `where` language: clauses that declare variables and restrict them, separated by semicolons."""

import re
from dataclasses import dataclass, field
from inspect import signature

import sympy
from sympy import S
from sympy.core.symbol import Str

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.expressions import Vector, is_vector
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import plain_name
from sgdbounds_verify.inequalities.algebra.nodes import Condition, Element, compared, variables
from sgdbounds_verify.inequalities.language.clauses import NAME, NAMES, clauses
from sgdbounds_verify.inequalities.language.sides import RELATION, Reader, split
from sgdbounds_verify.inequalities.probability.distributions import LAWS

_KIND = (
    r"\s+(?:(?:is|are)\s+)?(?:an?\s+)?(?P<sign>positive|nonnegative|negative)?\s*(?P<kind>integer|real)?s?"
)
_MEMBER = r"(?:\s+in\b|\s*∈)\s*"
_WORDS = re.compile(NAMES + _KIND)
_SPACE = re.compile(
    rf"{NAMES}{_MEMBER}(?P<set>[RZNℝℤℕ]|[Rℝ]_\+\+?|[\[(].*[\])])(?:\s*\^\s*(?P<length>.+))?", re.DOTALL
)
_COUNTED = re.compile(rf"{NAMES}{_MEMBER}(?P<first>.+?)\.\.(?P<last>.+)")
_RANDOM = re.compile(rf"{NAMES}\s*[~∼]\s*(?P<law>{NAME})\s*(?P<rest>.*)", re.DOTALL)
_LISTED = re.compile(rf"(?P<names>{NAME})\s*=\s*\[(?P<items>.*)\]", re.DOTALL)
_SIGNS = {"positive": ">", "nonnegative": ">=", "negative": "<"}
_INTERVALS = {"N": "[1, inf)", "R_+": "[0, inf)", "R_++": "(0, inf)"}
_LAW_NAMES = {name.lower(): name for name in LAWS} | {"gaussian": "Normal", "u": "Uniform", "unif": "Uniform"}
_LAW_NAMES |= {"bern": "Bernoulli", "chi2": "ChiSquare", "exp": "Exponential", "t": "StudentT"}
_INFINITY = re.compile(r"[-+−]?\s*(inf|oo|infinity|∞)")


@dataclass
class Domain:
    """`laws` holds each random variable, or each element of a random vector, in terms of an unnamed draw."""

    lengths: dict[Vector, sympy.Expr] = field(default_factory=dict)
    integers: set[sympy.Symbol] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    laws: dict[sympy.Symbol, sympy.Expr] = field(default_factory=dict)
    conditions: list[Condition] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def reader(self) -> Reader:
        return Reader(self.lengths, self.integers, self.names)


def read_domain(text: str) -> Domain:
    domain = Domain()
    # Declarations come first, so that the order of the clauses does not matter.
    restrictions = [later for clause in clauses(text) for later in _declare(domain, clause)]
    reader = domain.reader()
    for restriction in restrictions:
        if match := _RANDOM.fullmatch(restriction):
            _add_law(domain, reader, match)
        elif match := _LISTED.fullmatch(restriction):
            _add_list(domain, reader, match)
        else:
            _add_comparisons(domain, reader, restriction)
    domain.conditions[:0] = reader.guards
    return domain


def _names(match: re.Match[str]) -> list[str]:
    names = [plain_name(name.strip()) for name in match["names"].split(",")]
    for name in names:
        if name in BUILT_IN:
            raise InputError(f"where {quote(match[0])}: {name} is a function; choose another name")
    return names


def _declare(domain: Domain, clause: str) -> list[str]:
    """Note what the clause declares, and return what it leaves to be read as restrictions."""
    length, integer, later = None, False, [clause]
    if (match := _WORDS.fullmatch(clause)) and (match["sign"] or match["kind"]):
        integer = match["kind"] == "integer"
        later = [f"{match['names']} {_SIGNS[match['sign']]} 0"] if match["sign"] else []
    elif match := _COUNTED.fullmatch(clause):
        integer, later = True, _between(match, f"[{match['first']}, {match['last']}]")
    elif match := _SPACE.fullmatch(clause):
        space = plain_name(match["set"][0]) + match["set"][1:]
        length, integer = match["length"], space in ("Z", "N")
        later = [] if space in ("R", "Z") else _between(match, _INTERVALS.get(space, space))
    elif match := _RANDOM.fullmatch(clause):
        length = "".join(split(match["rest"], r"\^")[2:])
    elif match := _LISTED.fullmatch(clause):
        domain.lengths.setdefault(
            Vector(_names(match)[0]), sympy.Integer(len(split(match["items"], ",")[::2]))
        )
        return later
    else:
        return later
    for name in _names(match):
        symbol = Vector(name) if length else sympy.Symbol(name)
        domain.names.add(name)
        domain.integers.update([symbol] * integer)
        if length:
            stated = _length(domain, length)
            if domain.lengths.setdefault(symbol, stated) != stated:
                later.append(f"{length} = {domain.lengths[symbol]}")
            later.append(f"{length} >= 1")
    return later


def _length(domain: Domain, text: str) -> sympy.Expr:
    length = Reader({}, set(), set()).read(text, "dimension")
    if not variables(length) and not (length.is_Integer and length > 0):
        raise InputError(f"dimension {quote(text)} is not a positive whole number")
    domain.integers.update(variables(length))
    return length


def _between(match: re.Match[str], interval: str) -> list[str]:
    ends = split(interval[1:-1], ",")[::2]
    if len(ends) != 2:
        raise InputError(f"where {quote(match[0])}: an interval has two ends, as in [0, 1) or (0, inf)")
    signs = (">=" if interval[0] == "[" else ">", "<=" if interval[-1] == "]" else "<")
    pairs = zip(signs, ends, strict=True)
    return [f"{match['names']} {sign} {end}" for sign, end in pairs if not _INFINITY.fullmatch(end)]


def _add_comparisons(domain: Domain, reader: Reader, clause: str) -> None:
    pieces = split(clause, RELATION)
    if len(pieces) == 1:
        raise InputError(
            f"where {quote(clause)} is not a condition; write one such as 0 < x <= 1, n integer, "
            "v in R^n or z ~ Normal(0, 1)"
        )
    groups = [split(piece, ",")[::2] for piece in pieces[::2]]
    sides = [[reader.read(x, "where") for x in group if not _INFINITY.fullmatch(x)] for group in groups]
    if any(len(row) > 1 and any(x.is_Rational for x in row) for row in sides):
        raise InputError(f"where {quote(clause)} has a comma beside a number; write 1000 or 0.5, or use ';'")
    for lefts, sign, rights in zip(sides, pieces[1::2], sides[1:], strict=False):
        domain.conditions += [compared(left, sign, right) for left in lefts for right in rights]
    if any(len(row) == 1 and row[0] == sympy.E for row in sides) and not any(
        variables(*row) for row in sides
    ):
        raise InputError(f"where {quote(clause)}: e is Euler's number; to make it a variable, add 'e real'")


def _add_list(domain: Domain, reader: Reader, match: re.Match[str]) -> None:
    vector = Vector(_names(match)[0])
    items = [reader.read(item, "where") for item in split(match["items"], ",")[::2]]
    domain.conditions.append(compared(domain.lengths[vector], "=", sympy.Integer(len(items))))
    for position, item in enumerate(items, 1):
        domain.conditions.append(compared(Element(Str(vector.name), position), "=", item))


def _add_law(domain: Domain, reader: Reader, match: re.Match[str]) -> None:
    what, listed = f"where {quote(match[0])}", split(match["rest"], r"\^")[0]
    if (name := _LAW_NAMES.get(match["law"].lower())) is None:
        raise InputError(f"{what}: unknown distribution; {suggest(match['law'], LAWS)}")
    pieces = split(listed[1:-1], "[,:]") if listed[1:-1].strip() else []
    separators = [":", ","] * len(pieces) if name == "Table" else [","] * len(pieces)
    arguments = [reader.read(piece, "where") for piece in pieces[::2]]
    if name == "Table":
        usage, fits = "Table(value: probability, ...)", len(arguments) % 2 == 0 and bool(arguments)
    else:
        wanted = signature(LAWS[name]).parameters
        usage, fits = f"{name}({', '.join(wanted)})", len(arguments) == len(wanted)
    bracketed = listed[:1] + listed[-1:] in ("", "()", "[]")
    if not (fits and bracketed and pieces[1::2] == separators[: len(pieces) // 2]) or any(
        map(is_vector, arguments)
    ):
        raise InputError(f"{what}: write {usage} with numbers, and ^n after it for n independent copies")
    if name == "Normal" and re.search(r"(\^2|\*\*2|²)$", pieces[-1]):
        domain.notes.append(f"Normal takes {pieces[-1]} as the standard deviation, not the variance.")
    law = LAWS[name](*arguments)
    if any(e.is_Rational and S(sympy.sign(e)) not in signs for e, signs in law.conditions):
        raise InputError(f"{what}: a scale must be positive, and probabilities must add up to 1")
    domain.conditions += law.conditions
    for variable in _names(match):
        vector = Vector(variable)
        if {vector, sympy.Symbol(variable)} & {*domain.laws, *domain.integers}:
            raise InputError(f"{what}: {variable} is declared twice; give it its distribution only")
        domain.laws[vector if vector in domain.lengths else sympy.Symbol(variable)] = law.value
