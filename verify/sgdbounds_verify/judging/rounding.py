"""A running bound on the rounding error of a formula in floats, which scales with its numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import FLOATS
from sgdbounds_bounds.arithmetic.program import Arithmetic, program
from sgdbounds_bounds.formulas.expressions import Reduction
from sgdbounds_verify.judging.values import Values, key_of
from sgdbounds_verify.problems.objectives.formula import OVER_ELEMENTS

UNIT = 2.0**-48
"""The relative error allowed to each input and each operation: 16 units in the last place."""


def _tracked(operation: Callable[..., Any]) -> Callable[..., Any]:
    """The operation on pairs of a value and its error. Each argument is moved by its error in turn."""

    def apply(*arguments: Any) -> tuple[Any, Any]:
        pairs = [each if isinstance(each, tuple) else (each, None) for each in arguments]
        values = [value for value, _ in pairs]
        result = operation(*values)
        total = UNIT * np.abs(result) + np.finfo(float).tiny
        for index, (value, error) in enumerate(pairs):
            if error is not None:
                moved = (operation(*values[:index], value + e, *values[index + 1 :]) for e in (error, -error))
                total = total + np.fmax(*(np.abs(each - result) for each in moved))
        return result, total

    return apply


_WITH_ERRORS = Arithmetic(
    lambda number: (np.float64(number), 0.0),
    {name: _tracked(operation) for name, operation in FLOATS.operations.items()},
)


def rounding_error(expression: sympy.Expr, values: Values, errors: Values) -> Any:
    """The most that rounding moves the expression. `errors` are what some of its inputs already carry."""

    def leaf(node: sympy.Expr) -> tuple[Any, Any]:
        if isinstance(node, Reduction):
            over, (value, error) = OVER_ELEMENTS[type(node)], program(node.args[0])(leaf, _WITH_ERRORS)[0]
            return over(value), over(error + UNIT * np.abs(value))
        key = key_of(node, values)
        return values[key], UNIT * np.abs(values[key]) + errors.get(key, 0.0)

    with np.errstate(all="ignore"):
        return np.nan_to_num(program(expression)(leaf, _WITH_ERRORS)[0][1], posinf=0.0)
