"""Losses of a linear model. Each is convex in the prediction, so its slope never falls."""

from dataclasses import dataclass

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.floats import approximate
from sgdbounds_bounds.errors import InputError, quote, suggest

PREDICTION = sympy.Symbol("p", real=True)
RESPONSE = sympy.Symbol("y", real=True)


@dataclass(frozen=True)
class Loss:
    """`curvature` bounds the second derivative, where there is one. With `labels`, y is -1 or +1."""

    name: str
    expression: sympy.Expr
    slope: sympy.Expr
    curvature: sympy.Rational | None = None
    labels: bool = False

    def values(self, predictions: np.ndarray, responses: np.ndarray) -> np.ndarray:
        return approximate(self.expression, {PREDICTION: predictions, RESPONSE: responses})

    def slopes(self, predictions: np.ndarray, responses: np.ndarray) -> np.ndarray:
        return approximate(self.slope, {PREDICTION: predictions, RESPONSE: responses})


def _positive_part(value: sympy.Expr) -> sympy.Expr:
    return sympy.Max(value, 0, evaluate=False)


_RESIDUAL, _MARGIN = PREDICTION - RESPONSE, PREDICTION * RESPONSE
LOSSES = {
    loss.name: loss
    for loss in (
        Loss("absolute", sympy.Abs(_RESIDUAL), sympy.sign(_RESIDUAL)),
        Loss("squared", _RESIDUAL**2 / 2, _RESIDUAL, curvature=sympy.S.One),
        Loss(
            "logistic",
            # ln(1 + exp(-margin)), in a form that cannot overflow.
            _positive_part(-_MARGIN) + sympy.log(1 + sympy.exp(-sympy.Abs(_MARGIN))),
            -RESPONSE / (1 + sympy.exp(_MARGIN)),
            curvature=sympy.Rational(1, 4),
            labels=True,
        ),
        Loss(
            "hinge",
            _positive_part(1 - _MARGIN),
            -RESPONSE * _positive_part(sympy.sign(1 - _MARGIN)),
            labels=True,
        ),
    )
}


def find_loss(name: str) -> Loss:
    if not isinstance(name, str) or name not in LOSSES:
        raise InputError(f"unknown loss {quote(name)}; {suggest(str(name), LOSSES)}")
    return LOSSES[name]
