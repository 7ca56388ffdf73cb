"""Cut a domain, as people write one, into clauses that each say one thing."""

import re

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.grammar import MAX_LENGTH
from sgdbounds_verify.inequalities.language.sides import RELATION, split

NAME = r"[^\W\d]\w*"
NAMES = rf"(?P<names>{NAME}(?:\s*,\s*{NAME})*)"
_CLAUSE = re.compile(rf"{RELATION}|[~∼∈]|\s(in|integers?|reals?|positive|nonnegative|negative)\b")
_FILLER = re.compile(rf"\bfor (all|each|every|any) {NAMES} ?(?=;|$)|\bi\.?i\.?d\b\.?|(?<!\.)\. ?(?=;|$)")
_OPENING = re.compile(r"^\s*(for( all| each| every| any)?\b|where\b|∀)")
_KIND_LAST = re.compile(rf"(?P<rest>{NAMES} ?(?:{RELATION}).*?),? (?:an? )?(?P<kind>integer|real)s?")
_KIND_FIRST = re.compile(rf"(?P<kind>integer|real)s? (?P<rest>{NAMES}(?: ?(?:{RELATION}).*)?)")
_NORMAL = re.compile(r"(?P<names>[^~∼]*)[~∼] ?[N𝒩] ?\((?P<arguments>.*)\)(?P<copies> ?\^.*)?")
_VARIANCE = re.compile(rf"(?:1|(?P<deviation>{NAME}|[\d.]+)(?:\^2|²))?[ *]*(?:I(?:_(?P<length>\w+))?)?")


def clauses(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"where {quote(text)} is longer than the limit of {MAX_LENGTH} characters")
    text = _FILLER.sub("", " ".join(text.replace("\n", ";").split()))
    pieces = (_OPENING.sub("", piece) for piece in re.split(r";|\b(?:and|with|such that)\b", text))
    return [plain for piece in pieces for clause in _at_commas(piece) if clause for plain in _plain(clause)]


def _at_commas(text: str) -> list[str]:
    """`x > 0, y > 0` is two clauses, but `0 < x, y < 1` bounds both variables on both sides."""
    first, *items = split(text, ",")[::2]
    found, waiting = [first], []
    for item in items:
        waiting.append(item)
        if not _CLAUSE.search(item):
            continue
        before, after = split(found[-1], RELATION), split(item, RELATION)
        paired = len(before) == len(after) == 3 and before[1][0] == after[1][0] in "<>"
        middle = [before[-1], *waiting[:-1], after[0]]
        listed = paired and all(re.fullmatch(NAME, name) for name in middle)
        if listed and (re.fullmatch(NAME, before[0]) or set(middle) & set(re.findall(NAME, after[2]))):
            raise InputError(f"where {quote(text)} can be read in two ways; separate conditions with ';'")
        if listed or not _CLAUSE.search(found[-1]):
            waiting.insert(0, found.pop())
        found, waiting = [*found, ", ".join(waiting)], []
    return [*found[:-1], ", ".join([found[-1], *waiting])]


def _plain(clause: str) -> list[str]:
    if match := _KIND_FIRST.fullmatch(clause) or _KIND_LAST.fullmatch(clause):
        return [f"{match['names']} {match['kind']}", *[match["rest"]] * (match["rest"] != match["names"])]
    if match := _NORMAL.fullmatch(clause):
        return [_normal(match)]
    return [clause]


def _normal(match: re.Match[str]) -> str:
    """Papers put a variance in N(m, v) and programs a deviation, so only plain cases are taken."""
    mean, *spread = split(match["arguments"], ",")[::2]
    variance = _VARIANCE.fullmatch(spread[0]) if len(spread) == 1 and spread[0] else None
    if variance is None:
        raise InputError(f"where {quote(match[0])}: write N(mean, s^2), or Normal(mean, standard deviation)")
    copies = f"^{variance['length']}" if variance["length"] else match["copies"] or ""
    return f"{match['names'].strip()} ~ Normal({mean}, {variance['deviation'] or 1}){copies}"
