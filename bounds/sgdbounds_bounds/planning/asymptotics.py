"""The rate at which a bound falls: N^p · ln(N)^q."""

import math

import sympy

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.growth import Scale
from sgdbounds_bounds.arithmetic.inverter import crossing
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Case, Shape
from sgdbounds_bounds.claims.setting import Origin, Setting
from sgdbounds_bounds.planning.applicability import bound_case_of
from sgdbounds_bounds.planning.bound_case import BoundCase
from sgdbounds_bounds.planning.margins import requirements
from sgdbounds_bounds.planning.tuning import Tuner

Rate = tuple[sympy.Rational, sympy.Rational]

_REMOTE = 1e8
"""The ln N at which the expression is read: so large that only its leading order is left."""


def asymptotic_rate(case: Case, setting: Setting) -> Rate | None:
    """p and q for the level in the measure's units, with `auto` and the free parameters tuned at each N.

    None where there is no such rate, as for 1/ln(ln N). Where the order of growth cannot be certified
    directly, the expression is read in floats at three remote N.
    """
    delta = setting.value("delta") or sympy.S.Half  # the rate is the same for all
    # A computed excess is only the error of the minimiser, which a longer run would have computed more closely.
    computed = "excess" in setting.given and setting.given["excess"].origin is Origin.PROVED
    values = {"N": None, "epsilon": None, "delta": delta} | ({"excess": 0} if computed else {})
    bound_case = bound_case_of(case, setting.having(values))
    if case.shape in (Shape.MEAN, Shape.ACCURACY) and not (bound_case.is_open or bound_case.has_windows):
        with precision():
            ((coefficient, order, _),) = bound_case.growths(Scale(2**64), case.bound)
        if coefficient.low > 0 and coefficient.finite:
            return sympy.Rational(order[0]), sympy.Rational(order[1])
    first, second, third = (_log_level(bound_case, _REMOTE * 4**j) for j in range(3))
    # log level = p·t + q·ln t + c at t = ln N. The differences remove c, and then p.
    log_power = _simplest((4 * (second - first) - (third - second)) / (3 * math.log(4)), 0.02, 12)
    if log_power is None:
        return None
    power = _simplest((third - second - float(log_power) * math.log(4)) / (12 * _REMOTE), 1e-10, 10**6)
    return None if power is None else (power, log_power)


def _log_level(bound_case: BoundCase, log_steps: float) -> float:
    case = bound_case.case
    if case.shape in (Shape.MEAN, Shape.ACCURACY):
        return Tuner.lowering(bound_case).best(log_steps).excess
    tuner = Tuner.towards(bound_case, requirements(case), s.epsilon)

    def log_epsilon(n: int) -> float:
        return log_steps * math.log(n / 2**64)

    found = crossing(lambda n: tuner.probe(log_steps, epsilon=log_epsilon(n)), 2**64, ceiling=2**70, bits=46)
    return math.inf if found is None else log_epsilon(found)


def _simplest(value: float, tolerance: float, largest: int) -> sympy.Rational | None:
    """The nearest fraction with a denominator up to `largest`, if that is within the tolerance."""
    fraction = sympy.Rational(value).limit_denominator(largest) if math.isfinite(value) else None
    return fraction if fraction is not None and abs(fraction - value) <= tolerance else None
