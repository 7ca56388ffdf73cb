"""SymPy objects written in the formula grammar, so that they are read, and replayed, like typed text."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import sympy
from sympy.printing.str import StrPrinter

from sgdbounds_bounds.arithmetic.display import terminating
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import unfold

_NAMES = {"Abs": "abs", "Max": "max", "Min": "min", "ceiling": "ceil", "gamma": "Gamma", "Variance": "Var"}
_NAMES |= {"VectorSum": "sum", "VectorMax": "max", "VectorNorm": "norm"}
_ASSUMED = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_UNSUPPORTED = ("even", "odd", "prime", "composite", "irrational", "noninteger", "imaginary")
_LAWS = {"Normal": "Normal", "Uniform": "Uniform", "ChiSquared": "ChiSquare", "StudentT": "StudentT"}
_LAWS |= {"Exponential": "Exponential"}


def _is_plain(node: sympy.Expr) -> bool:
    """Whether its printed form keeps its meaning. That of a matrix or of EulerGamma would be a variable."""
    if isinstance(node, sympy.Symbol):
        return bool(node.is_commutative) and not any(map(node.assumptions0.get, _UNSUPPORTED))
    if node.is_Atom and not node.is_symbol:
        return bool(node.is_Rational or node.is_Float or node in (sympy.pi, sympy.E, sympy.oo, -sympy.oo))
    return not node.is_Matrix


class _Printer(StrPrinter):
    def _print(self, node: Any, **settings: Any) -> str:
        name = type(node).__name__
        if isinstance(node, sympy.Expr) and not _is_plain(node):
            raise InputError(f"{quote(node)} is not supported; use real or integer symbols, and numbers")
        if name in _NAMES:
            return f"{_NAMES[name]}({self.stringify(node.args, ', ')})"
        if name in ("Expectation", "Probability") and len(node.args) == 1:
            return f"{name[0]}[{self._print(node.args[0])}]"
        return super()._print(node, **settings)

    def _print_Dummy(self, symbol: sympy.Dummy) -> str:
        return f"{symbol.name}_{symbol.dummy_index}"

    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number)) if number._prec <= 53 else str(number)

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "exp(1)"

    def _print_Relational(self, relation: sympy.Rel) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"

    def _print_And(self, both: sympy.And) -> str:
        return self.stringify(both.args, "; ")

    def _print_Sum(self, series: sympy.Sum) -> str:
        text = self._print(series.function)
        for limit in series.limits:
            k, first, last = map(self._print, limit)
            text = f"{'sum' if isinstance(series, sympy.Sum) else 'prod'}({text}, {k}={first}..{last})"
        return text

    _print_Product = _print_Sum


def written(expression: sympy.Basic) -> str:
    """A value or a relation as a user would type it."""
    if expression.is_Rational and (decimal := terminating(expression.p, expression.q)):
        return decimal
    return _Printer().doprint(unfold(expression)).replace("**", "^")


def declarations(objects: Iterable[sympy.Basic]) -> list[str]:
    """The clauses that the objects' assumptions and `sympy.stats` distributions amount to."""
    whole = sympy.Tuple(*map(unfold, objects))
    random = {node for node in sympy.preorder_traversal(whole) if type(node).__name__ == "RandomSymbol"}
    free = whole.free_symbols.union(*(z.pspace.distribution.free_symbols for z in random))
    for x in whole.atoms(sympy.Symbol).union(free, (z.symbol for z in random)):
        if isinstance(x, sympy.Symbol) and (not re.fullmatch(r"[^\W\d]\w*", x.name) or x.name in ("e", "pi")):
            raise InputError(f"the symbol {quote(x.name)} needs a plain name other than e or pi")
    symbols = [x for x in free - {z.symbol for z in random} if isinstance(x, sympy.Symbol)]
    for name, count in Counter(map(written, (*symbols, *random))).items():
        if count > 1:
            raise InputError(f"two different symbols are named {name}; give them the same assumptions")
    clauses = [f"{written(z)} ~ {_law(z.pspace.distribution)}" for z in random]
    for x in symbols:
        signs = [f"{sign} 0" for name, sign in _ASSUMED.items() if x.assumptions0.get(name)]
        clauses += [f"{written(x)} {rule}" for rule in signs[:1] + ["integer"] * bool(x.is_integer)]
    return sorted(clauses)


def _law(distribution: Any) -> str:
    name = type(distribution).__name__.removesuffix("Distribution")
    if name == "Normal" and distribution.std.is_Pow:  # A bare square would be refused as a likely variance.
        return f"Normal({written(distribution.mean)}, 1*{written(distribution.std)})"
    if name in _LAWS:
        return f"{_LAWS[name]}({', '.join(map(written, distribution.args))})"
    if not isinstance(getattr(distribution, "dict", None), dict | sympy.Dict):
        raise InputError(f"the law {name} is not supported; use a fixed finite one or {', '.join(_LAWS)}")
    entries = (map(sympy.sympify, entry) for entry in distribution.dict.items())
    return f"Table({', '.join(': '.join(map(written, entry)) for entry in entries)})"
