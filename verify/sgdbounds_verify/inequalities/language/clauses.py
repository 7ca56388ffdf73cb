"""From the parse tree of a domain to clauses that each say one thing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from inspect import signature
from itertools import pairwise, product, takewhile
from math import prod
from typing import Any

from lark import Token, Tree

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.grammar import plain_name
from sgdbounds_verify.inequalities.language.syntax import (
    Clause,
    Comparison,
    Declaration,
    Distribution,
    FunctionClass,
    Membership,
    Term,
    names,
    nodes,
)
from sgdbounds_verify.inequalities.language.terms import INFINITY, TermBuilder, inside, items_of, number
from sgdbounds_verify.inequalities.probability.distributions import LAWS

MAX_CASES = 64

_SIGNS = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<="}
_SPACES = {"R": None, "Z": None, "N": (">=", 1), "N_0": (">=", 0), "R_+": (">=", 0), "R_++": (">", 0)}
_LAW_NAMES = {name.lower(): name for name in LAWS} | {"gaussian": "Normal", "u": "Uniform", "unif": "Uniform"}
_LAW_NAMES |= {"bern": "Bernoulli", "chi2": "ChiSquare", "exp": "Exponential", "t": "StudentT"}
_FACTS = ("chain", "member", "drawn", "phrase", "either", "both")
_TWO_WAYS = "it can be read in two ways; separate conditions with ';'"
_MINUS_INFINITY = Term("neg", (INFINITY,))


@dataclass(frozen=True)
class DomainEntry:
    """A clause with the text it came from, and what a `for` says of its indices."""

    clause: Clause
    text: str
    indices: tuple[str, ...] = ()
    limits: tuple[Comparison, ...] = ()
    alternative: bool = False  # whether it is one side of an `or`


@contextmanager
def blamed(what: str, text: str) -> Iterator[None]:
    """Errors in this block start by quoting the text."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what} {quote(text)}: {error}") from None


def declared_functions(tree: Any) -> frozenset[str]:
    """The abstract functions of a domain, which must be known before its formulas can be read."""
    found = set()
    for items in map(items_of, (x for x in tree.iter_subtrees() if x.data in ("listing", "phrase"))):
        for i, item in enumerate(items):
            if item.data == "phrase" and _is_function(item):
                others = takewhile(lambda x: x.data in ("name", "call"), reversed(items[:i]))
                found |= {_subject(x) for x in (item.children[0], *others) if isinstance(x, Tree)}
    return frozenset(found - {""})


def _subject(tree: Any) -> str:
    if tree.data == "call" and tree.children[0].endswith("_"):  # f_{i}
        return plain_name(tree.children[0] + "".join(items_of(tree.children[1])[0].scan_values(bool)))
    return plain_name(tree.children[0]) if tree.data == "name" else ""


def _listed(tree: Any) -> list[Any]:
    """The items between commas and the word `and`."""
    return [item for part in (tree.children if tree.data == "both" else [tree]) for item in items_of(part)]


def _mentions(tree: Any, letters: list[str]) -> bool:
    """Whether one of the letters stands in it, alone or as a subscript."""
    words = [plain_name(token) for token in tree.scan_values(bool)]
    return any(word in letters or word.rpartition("_")[2] in letters for word in words if word[-1] != "_")


def _is_function(phrase: Tree) -> bool:
    words = [word for word in phrase.children if isinstance(word, Token)]
    first_is_constant = isinstance(phrase.children[0], Tree) and words[0].startswith("-")
    described = any(word.startswith("-") or word == "convex" for word in words)
    return described and not first_is_constant and not {"set", "sets"} & set(words)


class DomainBuilder:
    """Reads the clauses of one domain. Each `or` multiplies its cases."""

    def __init__(self, text: str, term: TermBuilder) -> None:
        self.text, self.term = text, term
        self._described: list[Term] = []  # the subjects of the last phrase, for `f is convex and L-smooth`

    def cases(self, tree: Tree) -> list[list[DomainEntry]]:
        options = []
        for clause in tree.children:
            assert isinstance(clause, Tree)
            self._described, self._typed = [], self.text[clause.meta.start_pos : clause.meta.end_pos]
            with blamed("where", self._typed):
                options.append(self._clause(clause))
        return combined(options)

    def _clause(self, tree: Any) -> list[list[DomainEntry]]:
        if tree.data == "opened":
            return self._opened(tree.children[0])
        if tree.data in ("ranged", "led"):
            body, scope = tree.children if tree.data == "ranged" else tree.children[::-1]
            return [[self._scoped(typed, scope) for typed in case] for case in self._clause(body)]
        if tree.data == "bracket" and any(item.data in _FACTS for item in inside(tree)):
            return self._clause(tree.children[1])
        if tree.data == "either":
            if any(x.data == "both" or sum(y.data in _FACTS for y in items_of(x)) > 1 for x in tree.children):
                raise InputError("'or' beside 'and' or a comma can be read in two ways; add brackets")
            cases = (case for part in tree.children for case in self._clause(part))
            return [[replace(typed, alternative=True) for typed in case] for case in cases]
        if tree.data == "both":
            return combined([self._clause(part) for part in tree.children])
        items = tree.children if tree.data == "listing" else [tree]
        return [[DomainEntry(clause, self._typed) for clause in self._listing(_words_last(items))]]

    def _opened(self, tree: Any) -> list[list[DomainEntry]]:
        """`for all x, y > 0` bounds two variables, but `for all y > 0, a <= y` says one thing of every y."""
        items = _listed(tree)
        letters = [_subject(item) for item in takewhile(lambda item: item.data == "name", items)]
        if len(letters) == len(items):
            return [[]]  # `for all x` is what the claim says anyway.
        scope, first = len(letters), items[len(letters)]
        if not _mentions(first, letters):
            letters += [_subject(x) for x in first.children if isinstance(x, Tree)]
            scope += 1
        if not any(_mentions(item, letters) for item in items[scope:]):
            return self._clause(tree)
        return self._clause(Tree("led", [Tree("listing", items[:scope]), Tree("listing", items[scope:])]))

    def _scoped(self, typed: DomainEntry, scope: Any) -> DomainEntry:
        items = _listed(scope)
        indices = [self.term(item).name for item in items if item.data == "name"]
        bare = len(indices) == len(items) or scope.data == "both"
        said = list(self._listing([item for item in items if item.data != "name"] if bare else items))
        indices += [clause.subject.name for clause in said if isinstance(clause, Declaration)]
        if not all(isinstance(x, Comparison) or (isinstance(x, Declaration) and x.integer) for x in said):
            raise InputError(
                "only an index can follow 'for', as in 'for k >= 3'; name the points that you use"
            )
        limits = tuple(clause for clause in said if isinstance(clause, Comparison))
        if limits and isinstance(typed.clause, Declaration) and typed.clause.integer:
            raise InputError("all elements of a sequence are integers, or none is; leave out the 'for'")
        return replace(typed, indices=(*typed.indices, *indices), limits=(*typed.limits, *limits))

    def _listing(self, items: list[Any]) -> Iterator[Clause]:
        """`x > 0, y > 0` is two clauses, but `a, b > 0` and `0 < x, y < 1` each speak of two variables."""
        groups: list[Any] = []  # a chain is a list of rows of sides, with signs between them
        waiting: list[Any] = []
        for item in items:
            if item.data not in _FACTS:
                waiting.append(item)
                continue
            if item.data != "chain" or item.children[-1].data == "range":
                if waiting and groups and isinstance(groups[-1], list) and groups[-1][-1][-1].data == "name":
                    raise InputError(_TWO_WAYS)  # 0 < a, b, n in N
                groups.append((waiting, item))
            else:
                rows = [[x] if isinstance(x, Tree) else x for x in item.children]
                rows[0] = [*waiting, *rows[0]]
                if groups and isinstance(groups[-1], list) and self._share_ends(groups[-1], rows):
                    low, sign, middle = groups.pop()
                    rows[:1] = [low, sign, middle + rows[0]]
                groups.append(rows)
            waiting = []
        if waiting and not (groups and isinstance(groups[-1], list)):
            list(map(self.term, waiting))  # It may have a better complaint.
            raise InputError("it is not a condition; write one such as 0 < x <= 1, n integer or v in R^n")
        if waiting:
            groups[-1][-1] += waiting
        for group in groups:
            yield from self._chain(group) if isinstance(group, list) else self._fact(*group)

    def _share_ends(self, before: list[Any], after: list[Any]) -> bool:
        """Whether `0 < x` and `y < 1` are the two halves of `0 < x, y < 1`."""
        if not (len(before) == len(after) == 3 and before[1][0] == after[1][0] in "<>"):
            return False
        middle = tuple(map(self.term, before[2] + after[0]))
        if len(before[0]) > 1 or not all(term.op in ("name", "element") for term in middle):
            return False
        low, high = self.term(before[0][0]), self.term(after[2][0])
        if names(low) or low == high or {x.name for x in middle} & names(high):
            raise InputError(_TWO_WAYS)
        return True

    def _chain(self, rows: list[Any]) -> Iterator[Clause]:
        subject, value = self.term(rows[0][0]), rows[2][0]
        is_list = rows[1:] == ["=", [value]] and value.data == "bracket" and value.children[0] == "["
        if is_list and len(rows[0]) == 1 and subject.op in ("name", "element"):
            yield Comparison(subject, "=", Term("values", tuple(map(self.term, inside(value))), "", "vector"))
            return
        sides = [list(map(self.term, row)) for row in rows[::2]]
        if any(len(row) > 1 and not all(names(x) or x.op == "element" for x in row) for row in sides):
            raise InputError("it has a comma beside a number; write 1000 or 0.5, or use ';'")
        for (lefts, rights), sign in zip(pairwise(sides), rows[1::2], strict=True):
            for left, right in product(lefts, rights):
                yield from _bounded(left, "=" if sign == "==" else str(sign), right)

    def _fact(self, others: list[Any], tree: Any) -> Iterator[Clause]:
        if tree.data == "phrase":
            yield from self._phrase(others, tree.children)
            return
        for subject in map(self.term, [*others, tree.children[0]]):
            if tree.data == "chain" and tree.children[1:-1] != ["="]:
                raise InputError("write a range as in k = 1..n")
            yield from (self._drawn if tree.data == "drawn" else self._member)(subject, tree.children[-1])

    def _phrase(self, others: list[Any], parts: list[Any]) -> Iterator[Clause]:
        """Words about one subject: `n >= 0 integer`, `real x`, `f is L-smooth`."""
        words: dict[str, Term | None] = {}
        facts = []
        for part, after in pairwise([*parts, ""]):
            if isinstance(part, Token) and not part.startswith("-"):
                words[part.replace("-", "").split()[0].removesuffix("s")] = None
            elif isinstance(after, Token) and after.startswith("-") and isinstance(part, Tree):
                words[after[1:].replace("-", " ").removesuffix("continuous").strip()] = self.term(part)
            elif isinstance(part, Tree):
                facts.append(part)
        if len(facts) > 1 or not (facts or self._described) or not words.keys() - {"i", "are"}:
            raise InputError("it is not a condition; write one such as n integer, x positive or f L-smooth")
        if facts and facts[0].data in _FACTS:
            said = list(self._listing([*others, facts[0]]))
            sides = [x for x in facts[0].children if isinstance(x, Tree) and x.data == "name"]
            if len(sides) > 1 and facts[0].data == "chain" and not {"integers", "reals"} & set(parts):
                raise InputError("it can be read in two ways; give the words a clause of their own")
            facts = sides if facts[0].data == "chain" else sides[:1]
            self._described = list(map(self.term, [*others, *facts]))
            yield from said
        elif facts:
            self._described = list(map(self.term, [*others, *facts]))
        if not self._described:
            raise InputError("it does not say which variable the words describe")
        for subject, (word, constant) in product(self._described, words.items()):
            if word in _SIGNS:
                yield Comparison(subject, _SIGNS[word], number(0))
            elif word in ("integer", "real"):
                yield Declaration(subject, integer=word == "integer")
            elif word == "set" and "convex" in words:
                yield Declaration(subject, "set")
            elif constant or (word == "convex" and "set" not in words):
                if subject.name not in self.term.functions:
                    raise InputError("name the function first, as in 'f L-smooth convex'")
                yield FunctionClass(subject.name, word, constant)  # type: ignore[arg-type]
            elif word == "set":
                raise InputError("only convex sets are supported; write 'C convex set'")

    def _space(self, tree: Any) -> tuple[Any, Term | None]:
        """The base of `R^n`, `[0, 1]^n` or `Normal(0, 1)^n`, and the dimension."""
        if tree.data != "raised":
            return tree, None
        base, exponent = tree.children
        text = self.text[exponent.meta.start_pos : exponent.meta.end_pos]
        if re.search(r"[×,^]|\w\s*x\s*\w", text) or any(
            term.op == "mul" and [bool(names(x)) for x in term.args] != [False, True]
            for term in nodes(self.term(exponent))
        ):
            raise InputError("matrices are not supported; write out their products as sums or inner products")
        return base, self.term(exponent)

    def _member(self, subject: Term, tree: Any) -> Iterator[Clause]:
        base, dimension = self._space(tree)
        space = plain_name(base.children[0]) if base.data == "name" else ""
        items, ends = items_of(base), base.children[0] + base.children[-1] if base.data == "bracket" else ""
        kind = Declaration(subject, "vector" if dimension else "number", dimension)
        if space in _SPACES:
            yield replace(kind, integer=space[0] in "ZN")
            if bound := _SPACES[space]:
                yield Comparison(subject, bound[0], number(bound[1]))
        elif items and items[-1].data == "range" and ends in ("", "{}"):
            *lead, first, last = map(self.term, [*items[:-1], *items[-1].children])
            if "." in first.name + last.name or (lead and not (len(lead) == 1 and _follows(first, lead[0]))):
                raise InputError("a range goes up in steps of 1, as in {1, ..., n}")
            yield replace(kind, integer=True)
            yield from _bounded(subject, ">=", lead[0] if lead else first) + _bounded(subject, "<=", last)
        elif ends == "{}" and items:
            yield from [kind] * bool(dimension)
            yield Membership(subject, Term("values", tuple(map(self.term, items)), kind="set"))
        elif ends:
            if len(items) != 2 or {"{", "}"} & set(ends):
                raise InputError("an interval has two ends, as in [0, 1) or (0, inf)")
            yield from [kind] * bool(dimension)
            yield from _bounded(subject, ">=" if ends[0] == "[" else ">", self.term(items[0]))
            yield from _bounded(subject, "<=" if ends[1] == "]" else "<", self.term(items[1]))
        elif (where := self.term(tree)).op == "argmin":
            yield Comparison(subject, "=", where)
        else:
            yield Membership(subject, where)

    def _drawn(self, subject: Term, tree: Any) -> Iterator[Clause]:
        base, dimension = self._space(tree)
        if base.data == "adjacent" and [x.data for x in base.children] == ["name", "bracket"]:
            base = Tree("call", [base.children[0].children[0], base.children[1]])
        typed = plain_name(base.children[0]) if base.data in ("name", "call") else self._typed
        items = inside(base.children[1]) if base.data == "call" else []
        if (law := "Normal" if typed == "N" else _LAW_NAMES.get(typed.lower())) is None:
            raise InputError(f"unknown distribution; {suggest(typed, LAWS)}")
        wanted = signature(LAWS[law]).parameters
        if law == "Table" or (items and base.children[1].children[0] == "{"):
            if law != "Table" or {item.data for item in items} != {"pair"}:
                raise InputError("for finitely many values, write Table(value: probability, ...)")
            items = [part for item in items for part in item.children]
        elif len(items) != len(wanted):
            raise InputError(f"write {law}({', '.join(wanted)}), and ^n after it for n independent copies")
        parameters = list(map(self.term, items))
        if typed == "N":
            yield from [Declaration(subject, "vector")] * ("I" in names(parameters[1]))
            parameters[1], dimension = _deviation(parameters[1], dimension)
        elif law == "Normal" and _looks_like_variance(parameters[1]):
            raise InputError("Normal takes a standard deviation; for a variance write N(mean, s^2)")
        yield from [Declaration(subject, "vector", dimension)] * bool(dimension)
        yield Distribution(subject, law, tuple(parameters))


def _words_last(items: list[Any]) -> list[Any]:
    """`integers m, n >= 1` as `m, integers n >= 1`, so that the words stand with the last of their subjects."""
    items = list(items)
    for i in range(len(items) - 1):
        item, after = items[i : i + 2]
        if item.data == "phrase" and isinstance(item.children[0], Token) and after.data != "phrase":
            *words, subject = item.children
            if isinstance(subject, Tree) and subject.data == "name":
                if after.data in _FACTS and not words[-1].endswith("s"):
                    raise InputError(_TWO_WAYS)
                items[i : i + 2] = subject, Tree("phrase", [*words, after])
    return items


def combined(options: list[list[list[Any]]], times: int = 1) -> list[list[Any]]:
    """Every way to take one list from each of the options, joined. This is done so many `times`."""
    if times * prod(map(len, options)) > MAX_CASES:
        raise InputError(f"the domain has more cases than the limit of {MAX_CASES}; check it in parts")
    return [[clause for part in choice for clause in part] for choice in product(*options)]


def _follows(second: Term, first: Term) -> bool:
    return first.name.isdigit() and second == number(int(first.name) + 1)


def _bounded(left: Term, sign: str, right: Term) -> list[Comparison]:
    """The comparison, unless it only says that a number is finite."""
    low, high = (left, right) if "<" in sign else (right, left)
    endless = {low == _MINUS_INFINITY, high == INFINITY} == {True, False} and sign[0] in "<>"
    return [] if endless and low != INFINITY and high != _MINUS_INFINITY else [Comparison(left, sign, right)]


def _looks_like_variance(scale: Term) -> bool:
    """As s^2, s^2/n and s*I do. A deviation that is a square can be written 1*s^2."""
    factors = scale.args if scale.op == "mul" else (scale,)
    marked = (x.args[1:] == (number(2),) if x.op == "pow" else re.match("I(_|$)", x.name) for x in factors)
    return factors[0] != number(1) and any(marked)


def _deviation(variance: Term, dimension: Term | None) -> tuple[Term, Term | None]:
    """Papers put a variance in N(m, v) and programs a deviation, so only plain cases are taken."""
    factors = list(variance.args) if variance.op == "mul" else [variance]
    if factors[-1].op == "name" and (identity := re.fullmatch(r"I(?:_(\w+))?", factors[-1].name)):
        if size := identity[1]:
            dimension = number(size) if size.isdigit() else Term("name", name=size)
        factors.pop()
    if factors in ([], [number(1)]):
        return number(1), dimension
    if len(factors) == 1 and factors[0].op == "pow" and factors[0].args[1] == number(2):
        return factors[0].args[0], dimension
    raise InputError("write N(mean, s^2), or Normal(mean, standard deviation)")
