"""Losses of a linear model. Each is convex in the prediction, so its slope never falls."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational
from sgdbounds_bounds.arithmetic.floats import approximate
from sgdbounds_bounds.errors import InputError, quote, suggest
from sgdbounds_verify.problems.quantities import number, positive

PREDICTION = sympy.Symbol("p", real=True)
RESPONSE = sympy.Symbol("y", real=True)


@dataclass(frozen=True)
class Loss:
    """A loss, as a formula in the prediction and the response. It is never negative.

    Its second derivative lies between `least_curvature` and `curvature`, but for one kink at which its slope
    rises by `jump`. With `labels`, y is -1 or +1. `options` are those that it was built with.
    """

    name: str
    expression: sympy.Expr
    slope: sympy.Expr
    curvature: float = 0
    least_curvature: float = 0
    jump: float = 0
    labels: bool = False
    options: tuple[tuple[str, float], ...] = ()

    def values(self, predictions: np.ndarray, responses: np.ndarray) -> np.ndarray:
        return approximate(self.expression, {PREDICTION: predictions, RESPONSE: responses})

    def slopes(self, predictions: np.ndarray, responses: np.ndarray) -> np.ndarray:
        return approximate(self.slope, {PREDICTION: predictions, RESPONSE: responses})


def _positive_part(value: sympy.Expr) -> sympy.Expr:
    return sympy.Max(value, 0, evaluate=False)


_RESIDUAL, _MARGIN = PREDICTION - RESPONSE, PREDICTION * RESPONSE


def _huber(threshold: Any = 1) -> Loss:
    t = rational(positive(threshold, "threshold"))
    slope = sympy.Min(sympy.Max(_RESIDUAL, -t, evaluate=False), t, evaluate=False)
    return Loss("huber", slope * (_RESIDUAL - slope / 2), slope, 1, options=(("threshold", float(t)),))


def _quantile(quantile: Any = 0.5) -> Loss:
    """The best constant prediction has this share of the responses below it."""
    share = rational(number(quantile, "quantile"))
    if not 0 < share < 1:
        raise InputError(f"quantile must lie strictly between 0 and 1, not {quote(quantile)}")
    slope = (1 - share) * _positive_part(sympy.sign(_RESIDUAL)) - share * _positive_part(
        -sympy.sign(_RESIDUAL)
    )
    return Loss("quantile", slope * _RESIDUAL, slope, jump=1, options=(("quantile", float(share)),))


LOSSES: dict[str, Callable[..., Loss]] = {
    "absolute": lambda: Loss("absolute", sympy.Abs(_RESIDUAL), sympy.sign(_RESIDUAL), jump=2),
    "squared": lambda: Loss("squared", _RESIDUAL**2 / 2, _RESIDUAL, curvature=1, least_curvature=1),
    "huber": _huber,
    "quantile": _quantile,
    "logistic": lambda: Loss(
        "logistic",
        # ln(1 + exp(-margin)), in a form that cannot overflow.
        _positive_part(-_MARGIN) + sympy.log(1 + sympy.exp(-sympy.Abs(_MARGIN))),
        -RESPONSE / (1 + sympy.exp(_MARGIN)),
        curvature=0.25,
        labels=True,
    ),
    "hinge": lambda: Loss(
        "hinge",
        _positive_part(1 - _MARGIN),
        -RESPONSE * _positive_part(sympy.sign(1 - _MARGIN)),
        jump=1,
        labels=True,
    ),
}


def find_loss(name: str, **options: Any) -> Loss:
    """The loss of this name. An option that is None is not given."""
    if not isinstance(name, str) or name not in LOSSES:
        raise InputError(f"unknown loss {quote(name)}; {suggest(str(name), LOSSES)}")
    given = {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - signature(LOSSES[name]).parameters:
        raise InputError(f"the {name} loss has no {option}; remove it, or choose the loss that has")
    return LOSSES[name](**given)
