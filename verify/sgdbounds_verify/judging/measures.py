"""The measure that is simulated for a claim, with its trivial bound and the target's confidence."""

import math

import sympy

from sgdbounds_bounds.claims.claim import Case
from sgdbounds_bounds.claims.facts import L1_NORM
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.setting import Setting
from sgdbounds_bounds.claims.symbols import N
from sgdbounds_bounds.formulas.grammar import words_in


def observed_for(case: Case) -> Measure:
    """What is simulated for a case that bounds a measure.

    Where the proof chooses the radius, radius 0 stands in, since the measure only falls as the radius grows.
    """
    assert case.measure is not None
    return case.measure if case.quantity == case.measure.symbol else case.measure.at_radius_0 or case.measure


def main_measure(setting: Setting) -> Measure:
    """What is simulated for the question's target."""
    measure = setting.algorithm.measure
    return measure if "radius" in setting.given else measure.at_radius_0 or measure


def uses_horizon(setting: Setting, measure: Measure, *schedules: sympy.Expr) -> bool:
    """Whether the method, the measure or a schedule holds N, so that a run's first steps are no shorter run."""
    method = setting.algorithm.method
    typed = words_in(method.update, *method.values.values(), measure.quantity, measure.weights)
    return "N" in typed or sympy.Tuple(*schedules).has(N)


def trivial_bound(measure: Measure, setting: Setting) -> float:
    """The least of the measure's ceilings that the trusted constants give."""
    known = {name: constant.value for name, constant in setting.constants.items() if constant.origin.trusted}
    ceilings = measure.ceilings + (() if L1_NORM in setting.facts else measure.euclidean_ceilings)
    values = (each.xreplace({x: known.get(x.name, x) for x in each.free_symbols}) for each in ceilings)
    return min((float(value) for value in values if value.is_number), default=math.inf)


def with_delta(setting: Setting) -> Setting:
    """The setting with a delta at which to judge tails, which is 5% unless it has its own."""
    return setting.having({"delta": setting.value("delta") or sympy.Rational(1, 20)})


def failure_probability(setting: Setting) -> float:
    return float(with_delta(setting).given["delta"].value)


def for_levels(setting: Setting) -> Setting:
    """The setting in which each claim gives a level of its measure: no accuracy, and a delta for the tails."""
    return with_delta(setting).having({"epsilon": None})
