"""Terms in LaTeX, for reports."""

import re
from typing import Any

import sympy

from sgdbounds_bounds.arithmetic.display import number_latex
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities.language.grammar import FUNCTIONS, parse
from sgdbounds_verify.inequalities.language.printing import RANKS
from sgdbounds_verify.inequalities.language.syntax import Term
from sgdbounds_verify.inequalities.language.terms import TermBuilder

_SIGNS = {"<=": r"\le", ">=": r"\ge", "grad": r"\nabla ", "subgrad": r"\partial "}
_FORMS = {
    "abs": r"\left|%s\right|",
    "dot": r"\left\langle %s\right\rangle",
    "sqrt": r"\sqrt{%s}",
    "floor": r"\left\lfloor %s\right\rfloor",
    "ceil": r"\left\lceil %s\right\rceil",
    "E": r"\mathbb{E}\left[%s\right]",
}


def typeset(formula: str) -> str:
    """A formula or a comparison of the checker's own, in LaTeX; or nothing, if the grammar has no form for it."""
    functions = frozenset(re.findall(r"(\w+)\(", formula)) - FUNCTIONS - {"proj", "prox"}
    term = TermBuilder(functions, latex=False)
    try:
        tree: Any = parse(formula, functions).children[0]
        parts = tree.children if tree.data == "chain" else [tree]
        written = " ".join(_SIGNS.get(x, x) if isinstance(x, str) else latex(term(x)) for x in parts)
    except InputError:
        return ""
    return written if written.isascii() else ""


def latex(term: Term, rank: int = 0) -> str:
    """The term, in brackets if it binds less tightly than the rank."""
    is_fraction = term.op == "mul" and term.args[-1].op == "inv"
    if (1 if term.op == "fold" else RANKS.get(term.op, 4)) < rank and not (is_fraction and rank < 4):
        return rf"\left({latex(term)}\right)"
    match term.op, term.args:
        case "number", _:
            digits = number_latex(term.name.lower().replace("e+", "e"))
            return digits if digits == term.name else rf"\left({digits}\right)"
        case "add", (first, *rest):
            return latex(first, 1) + "".join(f" {'+ ' * (x.op != 'neg')}{latex(x, 1)}" for x in rest)
        case "mul", (first, *rest):
            reaches_on = (first.args[0] if first.op == "neg" else first).op == "fold"
            done = latex(first, 0 if rest and rest[0].op == "inv" else 1 + reaches_on)
            for x in rest:
                right = latex(x.args[0]) if x.op == "inv" else latex(x, 2)
                gap = r" \cdot " if right[0].isdigit() or right.startswith(r"\frac") else r"\,"
                done = rf"\frac{{{done}}}{{{right}}}" if x.op == "inv" else done + gap + right
            return done
        case "neg", (x,):
            return f"- {latex(x, 1 if x.op == 'fold' else 2)}"
        case "pow", (base, exponent):
            return f"{{{latex(base, 4)}}}^{{{latex(exponent)}}}"
        case "element", (position,):
            return f"{{{_letter(term.name)}}}_{{{latex(position)}}}"
        case "fold", (body, index, first, last):
            return rf"\{term.name}_{{{latex(index)}={latex(first)}}}^{{{latex(last)}}} {latex(body, 1)}"
        case "link", (left, right):
            return f"{latex(left)} {_SIGNS.get(term.name, term.name)} {latex(right)}"
        case "P", links:
            return r"\mathbb{P}\left[" + r",\ ".join(map(latex, links)) + r"\right]"
        case "call", (x, *order) if term.name == "norm":
            return rf"\left\|{latex(x)}\right\|" + "".join(f"_{{{latex(p)}}}" for p in order)
        case _, ():
            return r"\infty" if (term.op, term.name) == ("constant", "inf") else _letter(term.name)
    listed, name = ", ".join(map(latex, term.args)), term.name or term.op
    if term.op in ("value", "grad", "subgrad"):
        return rf"{_SIGNS.get(term.op, '')}{_letter(name)}\!\left({listed}\right)"
    return _FORMS[name] % listed if name in _FORMS else rf"\operatorname{{{name}}}\!\left({listed}\right)"


def _letter(name: str) -> str:
    stem = name.removesuffix("_star")
    for mark, command in (("_bar", r"\bar"), ("_hat", r"\hat"), ("_tilde", r"\tilde"), ("_cal", r"\mathcal")):
        if stem.endswith(mark):
            return f"{command}{{{_letter(name.replace(mark, ''))}}}"
    return sympy.latex(sympy.Symbol(stem)) if stem == name else f"{{{_letter(stem)}}}^*"
