"""The formulas of a method or a measure, read into lines that run in NumPy or in the compiler.

They are parsed, never executed. Parts that are the same in every trial, such as 1 - beta^k, are split off and
worked out once for all trials.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import FUNCTIONS, compute
from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.expressions import Reduction, Vector, is_vector
from sgdbounds_bounds.formulas.grammar import Scope, parse_any
from sgdbounds_bounds.schedules.schedule import STEP_FLOATS
from sgdbounds_verify.problems.kernel_functions import Array

Names = dict[str, sympy.Expr]
State = dict[str, Array]


def symbol(name: str, vector: bool = False) -> sympy.Symbol:
    return (Vector if vector else sympy.Symbol)(name, real=True)


K, HORIZON, STEP = symbol("k"), symbol("N"), symbol("step")
STEP_NAMES: Names = {"k": K, "N": HORIZON, "step": STEP}
POINT_NAMES: Names = {name: symbol(name, True) for name in ("x", "gradient", "x_star")}
POINT_NAMES |= {name: symbol(name) for name in ("f", "f_star")}


@dataclass(frozen=True)
class Line:
    """One assignment: `name` takes the formula's value, or that of a `function` of it."""

    name: str
    formula: sympy.Expr
    function: str = ""


class Common:
    """The numbers that are the same in every trial: `fixed` for a whole run, or `varying` with k, N and step."""

    def __init__(self) -> None:
        self.fixed: dict[sympy.Symbol, np.float64] = {}
        self.varying: dict[sympy.Symbol, sympy.Expr] = {}
        self.sources: dict[sympy.Symbol, str] = {}
        self.weights: set[sympy.Symbol] = set()
        self._symbols: dict[sympy.Expr, sympy.Symbol] = {STEP: STEP}

    def holds(self, formula: sympy.Expr) -> bool:
        return formula.free_symbols <= {*STEP_NAMES.values(), *self.fixed, *self.varying}

    def add(self, formula: sympy.Expr, source: str) -> sympy.Symbol:
        """The symbol for a formula that this `holds`. `source` says in errors where it was typed."""
        if formula in self.fixed or formula in self.varying:
            return formula
        if formula not in self._symbols:
            name = self._symbols[formula] = symbol(f"common {len(self._symbols)}")
            if formula.free_symbols <= self.fixed.keys():
                with np.errstate(all="ignore"):
                    self.fixed[name] = np.float64(compute(formula, self.fixed, FLOATS))
                if not np.isfinite(self.fixed[name]):
                    raise InputError(f"{source} is undefined or infinite with these values")
            else:
                self.varying[name], self.sources[name] = formula, source
        return self._symbols[formula]

    def constants(self, numbers: Mapping[str, float]) -> Names:
        names = {name: symbol(f"constant {name}") for name in numbers}
        self.fixed |= {names[name]: np.float64(number) for name, number in numbers.items()}
        return names

    @np.errstate(all="ignore")
    def columns(self, first: int, steps: np.ndarray, N: int) -> list[np.ndarray]:
        """The varying numbers at k = first, first + 1, ..., which have these steps."""
        if not self.varying:
            return []
        known: dict[Any, Any] = {K: first + np.arange(len(steps), dtype=float), HORIZON: np.float64(N)}
        known |= self.fixed | {STEP: steps}
        for name, formula in self.varying.items():
            known[name] = column = np.broadcast_to(compute(formula, known, STEP_FLOATS), len(steps))
            good = np.isfinite(column)
            if name in self.weights:
                good &= column >= 0
            if not good.all():
                fault = "negative" if np.isfinite(column[good.argmin()]) else "undefined or infinite"
                raise InputError(f"{self.sources[name]} is {fault} at k = {first + good.argmin()}")
        return [known[name] for name in self.varying]


@dataclass
class Formulas:
    """Formulas that are evaluated in order. `names` are those that the next one may use.

    `calls` are the functions of a point that it may use, and `label` keeps its lines apart from others'.
    """

    common: Common
    dimension: int
    names: Names
    calls: tuple[str, ...]
    label: str
    lines: list[Line] = field(default_factory=list)

    def read(self, text: str, what: str, functions: Mapping[str, Callable] | None = None) -> sympy.Symbol:
        """The symbol that holds this formula's value."""
        source = f"{what} {quote(text)}"
        calls = {name: partial(self._call, name, source) for name in self.calls} | dict(functions or {})
        scope = Scope({"n": sympy.Integer(self.dimension)} | self.names, self._coordinate, calls)
        formula = parse_any(text, scope, what)
        if any(type(call).__name__ not in FUNCTIONS for call in formula.atoms(sympy.Function)):
            raise InputError(f"{source} may not be a real number; give its inner parts names of their own")
        return self.common.add(formula, source) if self.common.holds(formula) else self._line(formula, source)

    def used(self) -> set[str]:
        return {each.name for line in self.lines for each in line.formula.free_symbols}

    def _coordinate(self, name: str) -> sympy.Expr | None:
        match = re.fullmatch(r"x_?([0-9]{1,9})", name) if "x" in self.names else None
        index = int(match[1]) - 1 if match else -1
        return symbol(f"coordinate {index}") if 0 <= index < self.dimension else None

    def _call(self, function: str, source: str, point: sympy.Expr) -> sympy.Symbol:
        """Each call is a line of its own, so that two draws at one point stay two."""
        if not is_vector(point):
            raise InputError(f"{function}(...) is given a number, but needs a vector")
        return self._line(point, source, function)

    def _line(self, formula: sympy.Expr, source: str, function: str = "") -> sympy.Symbol:
        split = self._split(formula, source)
        name = symbol(f"{self.label} {len(self.lines)}", is_vector(formula) and function != "f")
        self.lines.append(Line(name.name, split, function))
        return name

    def _split(self, node: sympy.Expr, source: str) -> sympy.Expr:
        """The formula with symbols for its common parts, and with numbers combined before they meet a vector."""
        if self.common.holds(node):
            return node if node.is_Number else self.common.add(node, source)
        if not node.args:
            return node
        if isinstance(node, Reduction):
            return node.func(self._split(node.args[0], source))
        parts = list(node.args)
        if node.is_Add or node.is_Mul:
            together = (lambda part: not is_vector(part)) if is_vector(node) else self.common.holds
            if len(numbers := [part for part in parts if together(part)]) > 1:
                parts = [node.func(*numbers), *(part for part in parts if not together(part))]
        parts = [self._split(part, source) for part in parts]
        return node.func(*parts, evaluate=False)
