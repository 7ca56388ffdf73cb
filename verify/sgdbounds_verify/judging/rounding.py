"""A running bound on the rounding error of a formula in floats, which scales with its numbers."""

from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import Approximation, tracking
from sgdbounds_bounds.arithmetic.program import program
from sgdbounds_bounds.formulas.expressions import Reduction
from sgdbounds_verify.judging.values import Values, key_of
from sgdbounds_verify.problems.objectives.formula import OVER_ELEMENTS

UNIT = 2.0**-48
"""The relative error allowed to each input and each operation: 16 units in the last place."""

_WITH_ERRORS = tracking(UNIT, sides=(1, -1))


def rounding_error(expression: sympy.Expr, values: Values, errors: Values) -> Any:
    """The most that rounding moves the expression. `errors` are what some of its inputs already carry."""

    def leaf(node: sympy.Expr) -> Approximation:
        if isinstance(node, Reduction):
            over, (value, error) = OVER_ELEMENTS[type(node)], program(node.args[0])(leaf, _WITH_ERRORS)[0]
            return Approximation(over(value), over(error + UNIT * np.abs(value)))
        key = key_of(node, values)
        return Approximation(values[key], UNIT * np.abs(values[key]) + errors.get(key, 0.0))

    with np.errstate(all="ignore"):
        return np.nan_to_num(program(expression)(leaf, _WITH_ERRORS)[0][1], posinf=0.0)
