"""From the parse tree of a formula to a `Term`, whose names and shapes are still to be settled."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from lark import Tree

from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.grammar import GREEK, MAX_DEPTH, plain_name, refuse_ambiguity
from sgdbounds_verify.inequalities.language.grammar import FUNCTIONS
from sgdbounds_verify.inequalities.language.syntax import Term, names, nodes

TYPESET = "typeset"
"""Marks a product or a power that on paper would not act on a vector by element, as in x·y or x^{k}."""

INFINITY = Term("constant", name="inf")
_ARGUMENTS = {"dot": (2,), "binomial": (2,), "norm": (1, 2), "proj": (2,), "prox": (2,), "argmin": (1, 2)}


def number(value: object) -> Term:
    return Term("number", name=str(value))


def items_of(tree: Any) -> list[Any]:
    """The items between the commas of a list, or of a bracket."""
    if tree.data == "bracket":
        if len(tree.children) < 3:
            return []
        tree = tree.children[1]
    return list(tree.children) if tree.data == "listing" else [tree]


def inside(bracket: Any) -> list[Any]:
    """The items of a bracket that is no interval, so that its two ends must match."""
    if bracket.children[0] + bracket.children[-1] not in ("()", "[]", "{}"):
        raise InputError("its brackets do not match")
    return items_of(bracket)


def _only(bracket: Any, what: str) -> Any:
    if len(items := inside(bracket)) != 1:
        raise InputError(f"{what} takes one formula, not {len(items)}; matrices are not supported")
    return items[0]


def links(tree: Any) -> list[tuple[Any, str, Any]]:
    """The comparisons of a chain."""
    signs = ("=" if sign == "==" else str(sign) for sign in tree.children[1::2])
    return [(a, sign, b) for (a, b), sign in zip(pairwise(tree.children[::2]), signs, strict=True)]


def _is_index(letter: str, body: Term) -> bool:
    """Whether it is a subscript or a position in the body, or a letter that always stands for an integer."""
    positions = [x.args for x in nodes(body) if x.op == "element"]
    return letter in {*"ijkmn", *names(positions), *(name.partition("_")[2] for name in names(body))}


class TermBuilder:
    """One method for each rule of the grammar. `functions` are the abstract ones that the domain declares."""

    def __init__(self, functions: frozenset[str], *, latex: bool) -> None:
        self.functions, self.latex = functions, latex
        self.factors: set[str] = set()  # the words that stand in a product without a *
        self._depth = 0

    def __call__(self, tree: Any) -> Term:
        if self._depth > 2 * MAX_DEPTH:
            raise InputError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        if tree.data == "chain":
            raise InputError("a formula holds a comparison; only P[...] may")
        if (rule := getattr(self, f"_{tree.data}", None)) is None:
            raise InputError("a list, a range or a condition stands where a formula belongs")
        refuse_ambiguity(tree)
        self._depth += 1
        try:
            return rule(*tree.children)
        finally:
            self._depth -= 1

    def _sum(self, first: Tree, *rest: Any) -> Term:
        pairs = zip(rest[::2], map(self, rest[1::2]), strict=True)
        return Term("add", (self(first), *(x if sign == "+" else Term("neg", (x,)) for sign, x in pairs)))

    def _product(self, first: Tree, *rest: Any) -> Term:
        pairs = zip(rest[::2], map(self, rest[1::2]), strict=True)
        factors = (self(first), *(Term("inv", (x,)) if sign == "/" else x for sign, x in pairs))
        return Term("mul", factors, TYPESET * (self.latex or not set(rest[::2]) <= {"*", "/"}))

    def _adjacent(self, *trees: Any) -> Term:
        factors = tuple(map(self, trees))
        bases = [x.args[0] if x.op == "pow" else x for x in factors]
        for before, tree, base in zip(trees, trees[1:], bases[1:], strict=False):
            if tree.data == "number" or (before.data == base.op == "number" and tree.data == "raised"):
                raise InputError(f"unexpected {quote(base.name)}; write products with *")
            follows_call = (before.data, tree.data) == ("call", "bracket")
            if follows_call and before.children[1].children[0] == tree.children[0] == "[":
                raise InputError("a[i][j] has two positions, and matrices are not supported")
        if factors[0] in (number(0), number(1)):
            raise InputError(f"a factor follows {factors[0].name}; write *, or separate conditions with ';'")
        for base in bases:
            stem = re.split(r"[_\d]", base.name)[0].lower()
            if base.op == "name" and len(stem) != 1 and stem not in GREEK:
                self.factors.add(base.name)
        return Term("mul", factors, TYPESET * self.latex)

    def _negative(self, _: str, value: Tree) -> Term:
        return Term("neg", (self(value),))

    def _positive(self, _: str, value: Tree) -> Term:
        return self(value)

    def _raised(self, base: Tree, exponent: Tree) -> Term:
        return Term("pow", (self(base), self(exponent)), TYPESET * self.latex)

    def _factorial(self, value: Any) -> Term:
        if value.data == "factorial":
            raise InputError("the double factorial is not supported")
        return Term("call", (self(value),), "factorial")

    def _bars(self, value: Tree) -> Term:
        return Term("call", (self(value),), "bars")

    def _norm(self, *arguments: Tree) -> Term:
        return Term("call", tuple(map(self, arguments)), "norm")

    def _inner(self, *arguments: Tree) -> Term:
        return Term("call", tuple(map(self, arguments)), "dot")

    def _number(self, digits: str) -> Term:
        return number(digits)

    def _name(self, typed: str) -> Term:
        name = plain_name(typed)
        if name in FUNCTIONS - {"Gamma", "Phi", "mean"}:
            raise InputError(f"{name} is a function; write {name}(...)")
        return INFINITY if name.lower() in ("inf", "oo", "infty", "infinity") else Term("name", name=name)

    def _bracket(self, *parts: Any) -> Term:
        return self(_only(Tree("bracket", list(parts)), "a bracket"))

    def _derivative(self, kind: str, function: str, bracket: Tree) -> Term:
        if (name := plain_name(function)) not in self.functions:
            raise InputError(f"{name} is not a declared function; say '{name} L-smooth' or '{name} convex'")
        return Term(str(kind), (self(_only(bracket, name)),), name)

    def _call(self, typed: str, bracket: Any) -> Term:
        name, items = plain_name(typed), inside(bracket)
        if name in self.functions:
            return Term("value", (self(_only(bracket, name)),), name)
        if name.startswith("E_") and name != "E_":
            return replace(self._random("E", _only(bracket, name)), name=name[2:])
        if name in ("E", "P", "Pr"):
            return self._random(name[0], _only(bracket, name))
        if name.endswith("_") or (bracket.children[0] == "[" and name not in FUNCTIONS):
            position = self(_only(bracket, "a position"))
            if name.endswith("_") and position.op in ("name", "number") and position.name.isalnum():
                return Term("name", name=name + position.name)
            return Term("element", (position,), name.removesuffix("_"))
        if name not in FUNCTIONS and name not in _ARGUMENTS:
            factor = len(name.partition("_")[0]) <= 2 or name in GREEK - {"gamma"}
            way_out = f"write {name}*(...) for a product, or declare it, as in '{name} convex'"
            raise InputError(
                f"unknown function {quote(name)}; {way_out if factor else suggest(name, FUNCTIONS)}"
            )
        if name in ("sum", "prod", "max", "min") and len(items) == 2 and items[1].data in ("chain", "member"):
            body, (index, *limits) = self(items[0]), self._limits(items[1])
            if name in ("max", "min") and items[1].children[1] == "<=" and not _is_index(index.name, body):
                raise InputError(
                    f"{name} runs over integers only; if {index.name} is one, write its range with .."
                )
            return Term("fold", (body, index, *limits), name)
        if len(items) not in _ARGUMENTS.get(name, (1,)) and not (items and name in ("max", "min")):
            raise InputError(f"{name} does not take {len(items)} arguments")
        arguments = tuple(map(self, items))
        return Term("call", arguments, name) if name in FUNCTIONS else Term(name, arguments)

    def _random(self, name: str, body: Any) -> Term:
        if (body.data == "chain") != (name == "P"):
            raise InputError("E[...] holds a quantity and P[...] a comparison")
        if name == "E":
            return Term("E", (self(body),))
        return Term("P", tuple(Term("link", (self(a), self(b)), sign) for a, sign, b in links(body)))

    def _limits(self, tree: Any) -> tuple[Term, ...]:
        """The index and the limits of `k=1..n`, `k in 1..n` or `1 <= k <= n`."""
        parts = tree.children if tree.data == "member" else tree.children[::2]
        signs = tree.children[1::2] if tree.data == "chain" else ["="]
        if signs == ["<=", "<="] and parts[1].data == "name":
            return self(parts[1]), self(parts[0]), self(parts[2])
        if signs == ["="] and parts[0].data == "name" and parts[1].data == "range":
            return self(parts[0]), *map(self, parts[1].children)
        raise InputError("write the range of an index as in sum(a[k]^2, k=1..n)")
