"""The quantities of a run that a study's claim may name, and the `Measure` that a formula in them defines."""

import re
import zlib
from dataclasses import replace
from typing import Any

import sympy

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.algorithm import Algorithm
from sgdbounds_bounds.claims.measure import STATIONARITY, MeasureSymbol, Place
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.parameter import Parameter
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import Named, Reduction, Vector, VectorNorm, is_vector, unfold
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import words_in
from sgdbounds_bounds.formulas.letters import Letter, Observable
from sgdbounds_bounds.formulas.printing import latex, text


class RunValue(Observable):
    """A number at one step."""


class RunVector(RunValue, Vector):
    """A vector at one step."""


class OverSteps(RunValue):
    """mean(...) or min(...) of a `quantity` over the steps."""

    at: Place
    quantity: sympy.Expr
    weights: sympy.Expr


_VECTORS = {"x": "x_{k}", "x_next": "x_{k+1}", "x_star": r"x^\star", "g": "g_{k}", "noise": r"\zeta_{k}"}
_VECTORS["gradient"] = r"\nabla f(x_{k})"
_NUMBERS = {"f": "f(x_{k})", "f_next": "f(x_{k+1})", "f_star": r"f^\star"}
_STATIONARITY = {each.name.replace("-", "_"): each for each in STATIONARITY}
_MEASURES = {
    name: RunValue(name, rf"\text{{{name.replace('_', ' ')}}}_{{k}}") for name in ("gap", *_STATIONARITY)
}
_NAMES = {name: RunVector(name, shown) for name, shown in _VECTORS.items()} | _MEASURES
_NAMES |= {name: RunValue(name, shown) for name, shown in _NUMBERS.items()}
F_STAR, F_NEXT = _NAMES["f_star"], _NAMES["f_next"]
_GAP = _NAMES["f"] - F_STAR

_LABELS = {
    "gap": "gap",
    "norm(x - x_star)": "distance to the minimiser",
    "norm(x - x_star)^2": "squared distance to the minimiser",
    "norm(gradient)": "gradient norm",
    "norm(gradient)^2": "squared gradient norm",
}


def letter(name: str) -> str:
    """The LaTeX for a name that a user chose: beta1 is a Greek letter with a subscript, and a word is upright."""
    shown = latex(sympy.Symbol(re.sub("^eps$", "epsilon", name)))
    return re.sub(r"(?<![\\a-zA-Z])[a-zA-Z]{2,}", r"\\mathrm{\g<0>}", shown)


def run_names(method: Method) -> dict[str, sympy.Expr]:
    """The names of one step: the iterate, the oracle's answer, the objective and the method's states."""
    names: dict[str, sympy.Expr] = dict(_NAMES)
    if method.state:
        from sgdbounds_verify.methods.updates import state_symbols

        for name, state in state_symbols(method, words_in(*method.values.values())).items():
            kind = RunVector if is_vector(state) else RunValue
            names.setdefault(name, kind(name, f"{{{letter(name)}}}_{{k}}"))
            names.setdefault(f"{name}_next", kind(f"{name}_next", f"{{{letter(name)}}}_{{k+1}}"))
    return names


def is_drawn(expression: sympy.Basic) -> bool:
    """Whether it depends on what the present step draws."""
    return any(re.fullmatch(r"g|noise|\w+_next", each.name) for each in expression.atoms(RunValue))


def has_measure(expression: sympy.Basic) -> bool:
    """Whether it names something of a whole run."""
    return bool(expression.has(OverSteps, *_MEASURES.values()))


def _over_steps(at: Place, quantity: sympy.Expr, weights: sympy.Expr) -> OverSteps:
    if is_vector(quantity) or quantity.has(OverSteps) or weights.has(RunValue):
        raise InputError("mean(...) and min(...) take one number of each step, and weights in k, N and step")
    quantity = quantity.xreplace({_MEASURES["gap"]: _GAP})
    term, total = quantity * weights, s.N if weights == 1 else s.total(weights)
    shown = rf"\left({latex(term)}\right)" if term.is_Add else latex(term)
    operator = r"\min_{k \le N}" if at == "least" else rf"\frac{{1}}{{{latex(total)}}} \sum_{{k=1}}^{{N}}"
    value = OverSteps(f"{at}({text(quantity)}, {text(weights)})", f"{operator} {shown}")
    value.at, value.quantity, value.weights = at, quantity, weights
    return value


def mean(quantity: sympy.Expr, weights: sympy.Expr = sympy.S.One) -> sympy.Expr:
    return _over_steps("steps", quantity, weights)


def minimum(first: sympy.Expr, *rest: sympy.Expr) -> sympy.Expr:
    return (
        BUILT_IN["min"](first, *rest)
        if rest or is_vector(first)
        else _over_steps("least", first, sympy.S.One)
    )


def measure_of(formula: sympy.Expr, algorithm: Algorithm) -> sympy.Expr:
    """The symbol of the measure that the inside of E[...] or P[...] stands for."""
    if formula.is_Symbol and formula.name in _STATIONARITY:
        return _STATIONARITY[formula.name].symbol
    if isinstance(formula, OverSteps):
        quantity, shown = formula.quantity, formula.latex
        place = replace(algorithm.gap, at=formula.at, weights=text(unfold(formula.weights)))
    else:
        quantity, place = formula.xreplace({_MEASURES["gap"]: _GAP}), algorithm.gap
        if has_measure(quantity) or quantity.has(s.k, s.bias) or not quantity.has(RunValue):
            raise InputError("E[...] and P[...] take a formula in the output x, or one mean(...) or min(...)")
        shown = latex(quantity).replace("x_{k}", "z_N" if place.at == "average" else "x_{N+1}")
        shown = shown.replace("_{k}", "_{N+1}")
        if quantity == _GAP:
            return MeasureSymbol(place, shown)
        quantity = quantity.xreplace({s.N: s.k})  # At a checkpoint of a longer run, k steps have been taken.
    # The method's values keep their names, so that runs with other values share a kernel.
    kept = {x: sympy.Symbol(x.name) for x in quantity.atoms(Named) if x.name in algorithm.method.values}
    typed = "gap" if quantity == _GAP else text(unfold(quantity.xreplace(kept)))
    label = {"least": "least ", "steps": "average "}.get(place.at, "") + _LABELS.get(
        typed, f"value of {typed}"
    )
    name = "-".join(re.findall("[a-z0-9]+", label.lower())[:6])
    if typed not in _LABELS or (place.over_steps and place.weights != "1"):
        name += f"-{zlib.crc32(shown.encode()):x}"
    place = place if typed == "gap" else replace(place, meaning=typed, ceilings=())
    described = replace(place, name=name, label=label, latex=shown, meaning_latex=shown)
    return replace(described, quantity=typed, signed=not never_negative(quantity)).symbol


def never_negative(quantity: sympy.Expr) -> bool:
    """Whether that is plain from its form."""

    def signed(node: Any) -> sympy.Expr:
        if isinstance(node, Reduction):
            plus = isinstance(node, VectorNorm) or never_negative(node.args[0])
            return sympy.Dummy(real=True, nonnegative=plus or None)
        if node in (_NAMES["f"], F_NEXT):
            return F_STAR + sympy.Dummy(nonnegative=True)
        if isinstance(node, Parameter) or node in _MEASURES.values():
            return sympy.Dummy(positive=True)
        return node if isinstance(node, Letter) or not node.args else node.func(*map(signed, node.args))

    plain = signed(unfold(quantity))
    return bool(plain.is_nonnegative or sympy.expand_mul(plain).is_nonnegative)
