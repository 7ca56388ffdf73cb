"""What is known of an objective on a set. Each answer is a constant, or the reason why there is none."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy

from sgdbounds_bounds.arithmetic.decimals import rational, round_down, round_up
from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.claims.setting import Constant, Origin, weakest
from sgdbounds_verify.problems.objectives.base import Objective
from sgdbounds_verify.problems.sets import ConvexSet

DIGITS = 11
EPSILON = 2.0**-52


@dataclass(frozen=True)
class Unknown:
    """The absence of a constant or a fact, with the reason for it."""

    reason: str


Bound = Constant | Unknown


def proved(value: sympy.Expr | int, how: str = "") -> Constant:
    return Constant(sympy.sympify(value, strict=True), Origin.PROVED, how)


def is_proved(bound: Bound) -> bool:
    return isinstance(bound, Constant) and bound.origin is Origin.PROVED


def measured(value: float, how: str, origin: Origin = Origin.PROVED) -> Bound:
    """A float that already allows for its own errors, rounded up to a short decimal."""
    if not math.isfinite(value):
        return Unknown("it is past the range of a double; change the problem's units")
    return Constant(rational(round_up(sympy.Rational(float(value)), DIGITS)), origin, how)


def measured_below(value: Any, how: str) -> Constant:
    """A proved lower bound, a float or a fraction, exact if it is short and otherwise rounded down."""
    exact = sympy.Rational(value)
    return proved(exact if is_short(exact) else rational(round_down(exact, DIGITS)), how)


def derived(how: str, formula: Callable[..., sympy.Expr], *sources: Bound) -> Bound:
    """A formula that grows with each source, exact or rounded up. It is as weak as the weakest of them."""
    known = [source for source in sources if isinstance(source, Constant)]
    if len(known) < len(sources):
        return next(source for source in sources if isinstance(source, Unknown))
    value = formula(*(source.value for source in known))
    if not (is_short(value) or is_short(value**2)):
        with precision():
            value = sympy.Rational(round_up(value if value.is_Rational else enclose(value), DIGITS))
    return Constant(value, weakest(source.origin for source in known), how)


def is_short(number: sympy.Expr) -> bool:
    """Whether it is a fraction that is worth keeping exact."""
    return bool(number.is_Rational and max(abs(number.p), number.q) < 10**DIGITS)


def least(*bounds: Bound) -> Bound:
    """The least of those that are known, or else the first one's reason."""
    known = [bound for bound in bounds if isinstance(bound, Constant)]
    return min(known, key=lambda bound: bound.value) if known else bounds[0]


class Analysis(ABC):
    """Bounds on an objective over a set. The defaults are for a Python function, of which nothing is known."""

    objective: Objective
    domain: ConvexSet

    @property
    @abstractmethod
    def smoothness(self) -> Bound:
        """The Lipschitz constant of the gradient."""

    @property
    @abstractmethod
    def upper_model(self) -> tuple[Bound, Bound]:
        """L and K such that f rises above its tangents by at most L d^2/2 + K d at the Euclidean distance d."""

    @property
    def strong_convexity(self) -> Constant:
        """A modulus of strong convexity, which is 0 if none is proved. It means nothing without convexity."""
        return proved(0, "none can be proved of a Python function")

    @property
    def convexity(self) -> Origin | Unknown:
        return Unknown("a Python function cannot be proved convex; pass convex=True if it is")

    @property
    def floor(self) -> float:
        """A number that the objective never falls below."""
        return -math.inf

    def on(self: Any, domain: ConvexSet) -> "Analysis":
        """The analysis of the same objective on another set. Every analysis is a dataclass."""
        return replace(self, domain=domain)

    @abstractmethod
    def gradient_bound(self, norm: str) -> Bound:
        """The `norm` is the primal one, so "l1" measures a gradient by its largest coordinate."""

    def rounding(self, points: np.ndarray) -> np.ndarray:
        """Two errors for each point: that of the value computed there, and that of its tangent over the set."""
        return np.zeros((2, points.shape[1]))


def point_text(point: Any) -> str:
    """A point, short enough for a message."""
    return "x = (" + ", ".join(f"{value + 0.0:.4g}" for value in point[:4]) + ", ..." * (len(point) > 4) + ")"
