"""Expressions as LaTeX and as plain text, in the papers' notation."""

from collections.abc import Mapping
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from sgdbounds_bounds.arithmetic.display import number_latex, terminating
from sgdbounds_bounds.formulas.expressions import Largest, Named, WindowMax, WindowSum, is_vector
from sgdbounds_bounds.formulas.letters import Letter

_OPERATORS = {Largest: r"\max_{k \le N}", WindowSum: r"\sum_{i}", WindowMax: r"\max_{i}"}
_BRACKETED = {
    "Expectation": (r"\mathbb{E}", "[", "]"),
    "Probability": (r"\mathbb{P}", "(", ")"),
    "VectorNorm": ("", r"\|", r"\|"),
    "VectorMax": (r"\max", "(", ")"),
}
_SCHEDULES = {"step": r"\alpha", "bias": "B"}


def latex(expression: sympy.Basic, values: Mapping[sympy.Basic, str] | None = None) -> str:
    """`values` puts decimals in the place of symbols and abbreviations, and simplifies nothing."""
    return str(_Latex(values or {}).doprint(expression))


def text(expression: sympy.Basic) -> str:
    """The expression as a user would type it."""
    return str(_Text().doprint(expression)).replace("**", "^")


def _decimal(number: sympy.Rational) -> str | None:
    """The number as the decimal that it was typed as, where that reads better than a fraction."""
    return None if 1 < number.q <= 4 else terminating(int(number.p), int(number.q))


def _opaque(expression: sympy.Expr) -> sympy.Expr:
    return expression.xreplace({node: sympy.Symbol(node.name) for node in expression.atoms(Named)})


class _PositiveFirst(Printer):
    """Writes b - a where SymPy would write -a + b."""

    def _as_ordered_terms(self, expr: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        terms = super()._as_ordered_terms(expr, order)
        return sorted(terms, key=lambda term: bool(term.as_coeff_Mul()[0] < 0))


class _Latex(_PositiveFirst, LatexPrinter):
    def __init__(self, values: Mapping[sympy.Basic, str]) -> None:
        super().__init__({"ln_notation": True, "mul_symbol": "dot" if values else None})
        self.values = values

    def _print(self, expr: Any, **options: Any) -> str:
        if not isinstance(expr, sympy.Basic):
            return str(super()._print(expr, **options))
        if expr in self.values:
            shown = number_latex(self.values[expr])
            shown = rf"\left({shown}\right)" if "times" in shown or shown.startswith("-") else shown
        elif isinstance(expr, Letter):
            shown = expr.latex
        else:
            return str(super()._print(expr, **options))
        return f"{shown}^{{{options['exp']}}}" if "exp" in options else shown

    def _needs_mul_brackets(self, expr: sympy.Expr, first: bool = False, last: bool = False) -> bool:
        if type(expr) in _OPERATORS:
            return not last
        # SymPy would look for sums inside the abbreviations.
        return bool(super()._needs_mul_brackets(_opaque(expr), first, last))

    def _print_Pow(self, expr: sympy.Pow) -> str:
        if type(expr.base) in _OPERATORS and expr.base not in self.values and expr.exp != sympy.S.Half:
            return rf"\left({self._print(expr.base)}\right)^{{{self._print(expr.exp)}}}"
        return str(super()._print_Pow(expr))

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        name = symbol.name
        if name in ("+", "-") or (
            name.isascii() and name.replace("_", "", 1).isalnum() and not name.endswith("_")
        ):
            return str(super()._print_Symbol(symbol, style))
        kept = "".join(letter if letter.isascii() and letter.isalnum() else r"\_" for letter in name)
        return rf"\mathit{{{kept}}}"

    def _print_Rational(self, number: sympy.Rational) -> str:
        decimal = _decimal(number)
        return str(super()._print_Rational(number)) if decimal is None else number_latex(decimal)

    def _print_Function(self, expr: sympy.Function, exp: str | None = None) -> str:
        letter = _SCHEDULES.get(expr.func.__name__)
        if letter is None:
            return str(super()._print_Function(expr, exp))
        index = self._print(expr.args[0])
        return (f"{letter}_k" if index == "k" else f"{letter}_{{{index}}}") + (f"^{{{exp}}}" if exp else "")

    def _print_ExpBase(self, expr: sympy.exp, exp: str | None = None) -> str:
        if sympy.count_ops(_opaque(expr.args[0])) < 3:
            return str(super()._print_ExpBase(expr, exp))
        return str(self._do_exponent(self._call(expr, r"\exp"), exp))

    def _call(self, node: sympy.Basic, name: str, left: str = "(", right: str = ")") -> str:
        return rf"{name}\left{left}{self._print(node.args[0])}\right{right}"

    def _print_Node(self, node: sympy.Basic) -> str:
        if type(node) in _OPERATORS:
            return (
                f"{_OPERATORS[type(node)]} {self.parenthesize(node.args[0], PRECEDENCE['Mul'], strict=True)}"
            )
        brackets = _BRACKETED.get(type(node).__name__)
        return self._call(node, *brackets) if brackets else str(self._print_Basic(node))

    _print_Expectation = _print_Probability = _print_Node  # SymPy has its own of these names

    def _print_VectorSum(self, node: sympy.Basic) -> str:
        """An inner product is held as the sum of a product of two vectors."""
        factors = sympy.Mul.make_args(node.args[0])
        vectors = sorted(filter(is_vector, factors), key=sympy.count_ops)
        if len(vectors) == 1 and vectors[0].is_Pow and vectors[0].exp == 2:
            vectors = [vectors[0].base] * 2
        if len(vectors) != 2:
            return self._call(node, r"\mathrm{sum}")
        left = sympy.Mul(*(each for each in factors if not is_vector(each)), vectors[0])
        return rf"\left\langle {self._print(left)}, {self._print(vectors[1])}\right\rangle"

    def _print_WindowCount(self, node: sympy.Basic) -> str:
        return r"\left(\chi + 1\right)"


_CALLED = {
    "Abs": "abs",
    "ceiling": "ceil",
    "VectorSum": "sum",
    "VectorMax": "max",
    "VectorNorm": "norm",
    "Largest": "max_k",
    "Rises": "rises",
    "WindowSum": "sum_windows",
    "WindowMax": "max_windows",
}


class _Text(_PositiveFirst, StrPrinter):
    def _print(self, expr: Any, **options: Any) -> str:
        name = type(expr).__name__
        if name in _CALLED:
            return f"{_CALLED[name]}({self._print(expr.args[0])})"
        if name in ("Expectation", "Probability"):
            return f"{name[0]}[{self._print(expr.args[0])}]"
        if name in ("Min", "Max"):
            return f"{name.lower()}({self.stringify(expr.args, ', ')})"
        return str(super()._print(expr, **options))

    def _print_Rational(self, number: sympy.Rational) -> str:
        return _decimal(number) or str(super()._print_Rational(number))

    _print_Integer = _print_Rational

    def _print_Pow(self, power: sympy.Pow, rational: bool = False) -> str:
        # SymPy brackets every fraction, but a decimal needs none.
        plain = (
            sympy.Symbol(decimal)
            if part.is_Rational and 1e-4 < part < 1e6 and (decimal := _decimal(part))
            else part
            for part in power.args
        )
        return str(super()._print_Pow(sympy.Pow(*plain, evaluate=False), rational))

    def _print_Exp1(self, _: sympy.Basic) -> str:
        return "e"

    def _print_Function(self, expr: sympy.Function) -> str:
        if expr.func.__name__ in _SCHEDULES and str(expr.args[0]) == "k":
            return str(expr.func.__name__)
        return str(super()._print_Function(expr))

    def _print_Sum(self, expr: sympy.Sum) -> str:
        return f"{'sum_forever' if expr.limits[0][2] is sympy.oo else 'sum'}({self._print(expr.function)})"

    def _print_WindowCount(self, _: sympy.Basic) -> str:
        return "windows"

    def _print_Relational(self, relation: sympy.Rel) -> str:
        sign = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"
