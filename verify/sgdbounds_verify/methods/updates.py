"""A `Method` made ready to run: its first state, and a step that may call the oracle any number of times."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import sympy

from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_bounds.formulas.expressions import is_vector
from sgdbounds_bounds.formulas.functions import BUILT_IN
from sgdbounds_bounds.formulas.grammar import MAX_LENGTH, plain_name
from sgdbounds_verify.methods.formulas import POINT_NAMES, STEP_NAMES, Common, Formulas, Names, State, symbol
from sgdbounds_verify.methods.measures import QUANTITIES, Iterate
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import MiniBatch

MAX_NAMES = 100
MAX_CALLS = 24

_CALLS = ("oracle", "proj", "gradient", "f")
_TAKEN = {*STEP_NAMES, *POINT_NAMES, *QUANTITIES, *_CALLS, *BUILT_IN}
_X, _G = POINT_NAMES["x"], symbol("g", True)


def _shape_of(name: str, *arguments: sympy.Expr) -> sympy.Symbol:
    by_element = name in ("max", "min") and len(arguments) > 1 and any(map(is_vector, arguments))
    return symbol(f"{name} of {hash(arguments)}", by_element or name in ("oracle", "proj", "gradient"))


_SHAPE_ONLY = {name: partial(_shape_of, name) for name in ("dot", "sum", "max", "min", *_CALLS)}
"""Until the states' shapes are settled, a function of vectors must take one that still counts as a number."""


class MirrorUpdate:
    """The mirror map's step against the oracle's answer at x. With the Euclidean map it is projected SGD.

    It has these `states`, makes so many `calls` of the oracle in a step, and always `stays_in_set`.
    `names` are what a measure may use at any iterate, and `step_names` what it may use during a step.
    """

    states = ("x",)
    calls = 1
    stays_in_set = True

    def __init__(self, problem: Problem) -> None:
        self._mirror, self._set = problem.mirror, problem.set
        self.names: Names = {}
        self.step_names: Names = {"g": _G, "x_next": symbol("x_next", True)}

    def start(self, at: Iterate) -> State:
        return self._mirror.state(at["x"])

    def step(self, at: Iterate) -> State:
        return self._mirror.move(self._set, at, at["step"], at["g"])


class FormulaUpdate:
    """A method's own formulas, with the attributes of `MirrorUpdate`. Its values may use the `constants`."""

    def __init__(self, method: Method, dimension: int, common: Common, constants: Names) -> None:
        if len(method.update) > MAX_LENGTH or len(method.values) + len(method.state) > MAX_NAMES:
            raise InputError(
                f"the method is past the limit of {MAX_LENGTH:,} characters or {MAX_NAMES} names"
            )
        self._values = _values(method, dimension, common, constants)
        fixed = {name: value for name, value in self._values.items() if value in common.fixed}
        self._first = Formulas(common, dimension, POINT_NAMES | fixed, _CALLS[1:], "start")
        self._starts = {"x": _X}
        for typed, text in method.state.items():
            name = _new_name(typed, "state", self._values | self._starts)
            self._starts[name] = self._first.read(_text(text, f"state {name}"), f"the start of {name}")
        self._assignments = list(_assignments(method.update))
        self.states = self._shapes(dimension)
        self._formulas = self._read(self.states, common, dimension, {})
        self._uses_g = "g" in self._formulas.used()
        self.calls = self._uses_g + sum(line.function == "oracle" for line in self._formulas.lines)
        if self.calls > MAX_CALLS:
            raise InputError(
                f"the update calls the oracle more often than the limit of {MAX_CALLS} times a step"
            )
        self.names = self._values | self.states
        self.step_names = dict(self._formulas.names)
        if self.step_names["g"] == _G and not self._uses_g:
            del self.step_names["g"]
        for name, state in self.states.items():
            if is_vector(state) and not is_vector(self.step_names[f"{name}_next"]):
                raise InputError(f"the update gives {name}_next a number, but {name} is a vector")
        lines = {line.name: line for line in self._formulas.lines}
        moved = lines.get(getattr(lines[self.step_names["x_next"].name].formula, "name", ""))
        self.stays_in_set = moved is not None and moved.function == "proj"

    def _shapes(self, dimension: int) -> Names:
        """The states' symbols. One that starts as a number is a vector if a vector is assigned to it."""
        states = {name: symbol(name, is_vector(start)) for name, start in self._starts.items()}
        while True:
            after = self._read(states, Common(), dimension, _SHAPE_ONLY).names
            wider = {
                name: symbol(name, is_vector(old) or is_vector(after[f"{name}_next"]))
                for name, old in states.items()
            }
            if wider == states:
                return states
            states = wider

    def _read(
        self, states: Names, common: Common, dimension: int, functions: Mapping[str, Callable]
    ) -> Formulas:
        given = STEP_NAMES | POINT_NAMES | self._values | states
        formulas = Formulas(common, dimension, given | {"g": _G}, _CALLS, "update")
        for name, text in self._assignments:
            stem = name.removesuffix("_next")
            if name in states:
                raise InputError(f"the update assigns to the state {name}; write {name}_next = ...")
            if stem != name and stem not in states:
                raise InputError(
                    f"the update assigns {name}, but there is no state {quote(stem)}; "
                    f"give it a start in state, or {suggest(stem, states)}"
                )
            if stem == name and name != "g":
                _new_name(name, "temporary", self._values)
            formulas.names[name] = formulas.read(text, f"the update's {name} =", functions)
        for name in states:
            if f"{name}_next" not in formulas.names:
                raise InputError(f"the update never assigns the state {name}; add a line {name}_next = ...")
        return formulas

    def start(self, at: Iterate) -> State:
        at.run(self._first.lines)
        zero = 0 * at["x"][0]
        return {
            name: at.vector(at[start.name]) if is_vector(self.states[name]) else at[start.name] + zero
            for name, start in self._starts.items()
        }

    def step(self, at: Iterate) -> State:
        if self._uses_g:
            at["g"]  # It takes the step's first draw, wherever it is written.
        at.run(self._formulas.lines)
        return {name: at[self.step_names[f"{name}_next"].name] for name in self.states}


def prepared(
    method: Method, problem: Problem, common: Common, constants: Names
) -> MirrorUpdate | FormulaUpdate:
    if method.euclidean and problem.mirror.name != "euclidean":
        raise InputError(f"{method.title} has no {problem.mirror.name} map; use the algorithm mirror-descent")
    if method.shuffled and not isinstance(problem.noise, MiniBatch):
        raise InputError("sampling 'shuffle' needs a problem from data; leave it out")
    if method.is_mirror_step:
        return MirrorUpdate(problem)
    return FormulaUpdate(method, problem.dimension, common, constants)


class _Unevaluated(Common):
    """Numbers whose values do not matter."""

    def add(self, formula: sympy.Expr, source: str) -> sympy.Symbol:
        return self.constants({str(formula): 1})[str(formula)]


def state_symbols(method: Method, constants: Iterable[str]) -> Names:
    """The method's states, as numbers or vectors, in any dimension and whatever these constants are."""
    common = _Unevaluated()
    return FormulaUpdate(method, 10**9, common, common.constants(dict.fromkeys(constants, 1))).states


def _values(method: Method, dimension: int, common: Common, constants: Names) -> Names:
    """Each may use those before it."""
    values: Names = {}
    for typed, text in method.values.items():
        name = _new_name(typed, "value", values)
        formulas = Formulas(common, dimension, constants | STEP_NAMES | values, (), "value")
        values[name] = formulas.read(_text(text, f"value {name}"), f"the method's value {name} =")
    return values


def _text(value: Any, what: str) -> str:
    if isinstance(value, bool) or (hasattr(value, "__len__") and not isinstance(value, str)):
        raise InputError(f"the method's {what} is {quote(value)}, but must be one number or a formula")
    return str(value)


def _new_name(typed: str, what: str, taken: Mapping[str, Any]) -> str:
    name = plain_name(str(typed))
    if not name.isidentifier() or name in {*_TAKEN, "g", *taken} or re.fullmatch(r"x_?\d+|\w+_next", name):
        raise InputError(
            f"the method's {what} {quote(typed)} needs another name: a word that is not yet in use"
        )
    return name


def _assignments(update: str) -> Iterator[tuple[str, str]]:
    """One to a line, or parted by semicolons. A line runs on while a bracket is open, and # starts a comment."""
    lines = [""]
    for part in re.split(r"[\n;]", re.sub(r"#.*", "", update)):
        runs_on = lines[-1].count("(") > lines[-1].count(")") and "=" not in part
        lines.append(f"{lines.pop()} {part}" if runs_on else part)
    for line in lines:
        name, sign, formula = line.partition("=")
        if line.strip() and not (sign and name.strip().isidentifier()):
            raise InputError(f"the update's line {quote(line)} is no assignment; write NAME = FORMULA")
        if sign:
            yield plain_name(name.strip()), formula.strip()
