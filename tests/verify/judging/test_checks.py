"""Each checker passes a true statement and refutes a false one."""

import numpy as np
import pytest
import sympy
from flint import arb
from sympy import exp

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import (
    Case,
    Claim,
    Condition,
    Kind,
    accuracy_bound,
    at_most,
    mean_bound,
    only,
)
from sgdbounds_bounds.formulas.expressions import Expectation, Largest, Probability, named
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_bounds.schedules import Schedule
from sgdbounds_verify.judging.checks import (
    ExactCheck,
    GuaranteeCheck,
    PathCheck,
    SampleCheck,
    SymbolicCheck,
    TrendCheck,
)
from sgdbounds_verify.judging.evidence import Sample, Trials
from sgdbounds_verify.judging.judgement import Assertion

x, y = sympy.symbols("x y", real=True)
p = sympy.Symbol("p", positive=True)
R = sympy.Rational


def judge(check, statement, *conditions, shrink=1):
    case = Case(statement, conditions=tuple(Condition(each, "") for each in conditions))
    claim = Claim("smd.toy", "", "", Kind.GUARANTEE, only("user", case))
    return check.judge(Assertion(claim, claim.forms[0], case, shrink))


def equal(left, right):
    return sympy.Eq(left, right, evaluate=False)


def tail(quantity, level, bound):
    return at_most(Probability(sympy.Ge(quantity, level, evaluate=False)), bound)


GRID = PathCheck({"x": np.linspace(-2, 2, 41)[:, None], "y": np.linspace(-2, 2, 41)})


def test_paths_pass_an_inequality_that_is_attained():
    found = judge(GRID, at_most(2 * x * y, x**2 + y**2))
    assert (found.verdict, found.tightness) == ("consistent", pytest.approx(1))


def test_paths_give_a_witness_that_breaks_the_statement():
    found = judge(GRID, at_most(R(201, 100) * x * y, x**2 + y**2))
    a, b = float(found.witness["x"]), float(found.witness["y"])
    assert found.verdict == "refuted"
    assert 2.01 * a * b > a**2 + b**2


def test_paths_check_identities_both_ways():
    assert judge(GRID, equal((x + y) ** 2, x**2 + 2 * x * y + y**2)).verdict == "consistent"
    assert judge(GRID, equal(x**2, x**2 + y**2)).verdict == "refuted"


def test_paths_check_only_where_the_conditions_hold():
    assert judge(GRID, at_most(x**2, abs(x))).verdict == "refuted"
    assert judge(GRID, at_most(x**2, abs(x)), at_most(abs(x), 1)).verdict == "consistent"
    assert judge(GRID, at_most(x**2, abs(x)), at_most(3, x)).verdict == "inapplicable"


@pytest.mark.parametrize(
    ("left", "error", "verdict"),
    [
        (1 + 1e-12, 0, "consistent"),
        (1 + 1e-7, 0, "refuted"),
        (0.8, 0.1, "consistent"),
        (0.95, 0.1, "inconclusive"),
        (1.05, 0.1, "inconclusive"),
        (1.2, 0.1, "refuted"),
        (np.nan, 0, "inconclusive"),
        (np.inf, 0, "refuted"),
    ],
)
def test_rounding_is_allowed_and_errors_count_against_either_verdict(left, error, verdict):
    assert judge(PathCheck({"x": left}, error=error), at_most(x, 1)).verdict == verdict


def test_a_negative_bound_gets_stricter_when_shrunk():
    paths = PathCheck({"x": -1.5, "y": -1})
    assert judge(paths, at_most(x, y)).margin == 0.5
    assert judge(paths, at_most(x, y), shrink=2).verdict == "refuted"


def test_weights_make_means_and_probabilities_exact():
    die = PathCheck({"x": np.arange(1, 7)}, weights=np.full(6, 1 / 6))
    assert judge(die, equal(Expectation(x**2), R(91, 6))).verdict == "consistent"
    assert judge(die, tail(x, 5, R(1, 3))).verdict == "consistent"
    assert judge(die, tail(x, 5, R(33, 100))).verdict == "refuted"


def test_sums_come_from_the_schedule_unless_they_are_supplied():
    values = {"N": np.array([1, 4]), "x": np.array([1, 25 / 12])}
    schedule = Schedule(1 / sympy.sqrt(s.k))
    assert (
        judge(PathCheck(values, schedule=schedule), equal(x, s.S * Largest(s.step))).verdict == "consistent"
    )
    assert judge(PathCheck(values | {"S": 1}, schedule=schedule), equal(x, s.S)).verdict == "refuted"


def test_a_value_that_is_not_supplied_is_an_error():
    with pytest.raises(LookupError, match="no value for p"):
        judge(GRID, at_most(x, p))


def uniform(drawn=None, values=None, **options):
    def draw(trials):
        if drawn is not None:
            drawn.append(trials)
        return {"x": np.random.default_rng([trials.seed, trials.first]).random((1, trials.count))}

    return SampleCheck(values or {}, draw, Trials(2000, 5), **options)


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (mean_bound(x**2, R(38, 100)), "consistent"),
        (mean_bound(x**2, R(1, 3)), "inconclusive"),
        (mean_bound(x**2, R(1, 4)), "refuted"),
        (mean_bound(x**2, 1), "vacuous"),
        (tail(x, R(9, 10), R(15, 100)), "consistent"),
        (tail(x, R(9, 10), R(5, 100)), "refuted"),
        (tail(x, R(9, 10), 2), "vacuous"),
    ],
)
def test_samples_of_a_uniform_number(statement, verdict):
    assert judge(uniform(top=1), statement).verdict == verdict


def test_a_mean_without_a_proved_range_is_confirmed_only_approximately():
    true, false = (judge(uniform(), mean_bound(x, sympy.Rational(bound, 10))) for bound in (6, 4))
    assert (true.verdict, true.approximate, false.verdict, false.approximate) == (
        "consistent",
        True,
        "refuted",
        False,
    )
    assert not judge(uniform(top=1), mean_bound(x, sympy.Rational(6, 10))).approximate


def test_each_point_has_its_own_threshold_and_probability():
    samples = uniform(values={"p": np.array([[0.5], [0.9]])}, top=1)
    assert judge(samples, tail(x, p, 3 * (1 - p) / 2)).verdict == "consistent"
    assert judge(samples, tail(x, p, 3 * (1 - p) ** 2)).witness["p"] == "0.9"


def test_a_refutation_is_confirmed_on_the_trials_that_follow():
    drawn = []
    assert judge(uniform(drawn, top=1), mean_bound(x, R(1, 4))).verdict == "refuted"
    assert drawn == [Trials(2000, 5), Trials(4000, 5, first=2000)]


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (mean_bound(gap, s.D / s.A), "consistent"),
        (mean_bound(gap, s.D / s.A**2), "refuted"),
        (accuracy_bound(gap, 2 * s.D / s.A), "consistent"),
        (accuracy_bound(gap, s.D / s.A), "refuted"),
        (accuracy_bound(gap, s.G / s.A), "inapplicable"),
    ],
)
def test_runs_take_their_levels_from_the_planner(statement, verdict):
    steps = np.array([10, 100])

    def draw(quantity, radius, trials):
        gaps = (
            1.5
            * np.random.default_rng([trials.seed, trials.first]).random((2, trials.count))
            / steps[:, None]
        )
        return Sample(gaps, 1)

    setting = typed_setting(catalog.algorithm("mirror-descent"), {"D": 1, "step": 1, "confidence": 0.95})
    runs = GuaranteeCheck(setting, steps, draw, Trials(2000, 0))
    assert judge(runs, statement).verdict == verdict


def test_balls_see_what_floats_cannot():
    tiny = ExactCheck([{"x": "1e-20"}])
    assert judge(tiny, at_most(1 + x, exp(x))).verdict == "consistent"
    assert judge(tiny, at_most(exp(x), 1 + x)).verdict == "refuted"


def test_an_exact_tie_meets_only_a_weak_inequality():
    tie = ExactCheck([{"x": sympy.sqrt(2)}])
    assert judge(tie, at_most(x**2, 2)).verdict == "consistent"
    assert judge(tie, sympy.Lt(x**2, 2, evaluate=False)).verdict == "refuted"


@pytest.mark.parametrize(("bound", "verdict"), [(1, "consistent"), (R(1, 2), "inconclusive"), (0, "refuted")])
def test_a_closed_form_may_be_a_wide_ball(bound, verdict):
    assert judge(ExactCheck([{}], lambda node, point: arb(0.5, 0.25)), tail(x, 1, bound)).verdict == verdict


def test_exact_points_outside_the_conditions_are_passed_over():
    points = ExactCheck([{"x": 2}, {"x": "0.5"}])
    assert judge(points, at_most(x**2, x), at_most(x, 1)).verdict == "consistent"


@pytest.mark.parametrize(
    ("check", "statement", "verdict"),
    [
        (SymbolicCheck({"y": x + 1}), equal(named("square", y**2), x**2 + 2 * x + 1), "proved"),
        (SymbolicCheck({"y": x + 1}, general=False), equal(y, x + 1), "consistent"),
        (SymbolicCheck({"y": x + 1}), equal(y**2, x**2 + 1), "refuted"),
        (SymbolicCheck({"y": x + p}), at_most(x, y), "proved"),
        (SymbolicCheck({"y": x + p}), at_most(y, x), "refuted"),
        (SymbolicCheck(), at_most(p, 100), "inconclusive"),
    ],
)
def test_symbolic_checks(check, statement, verdict):
    assert judge(check, statement).verdict == verdict


def test_a_symbolic_check_refutes_nothing_outside_the_conditions():
    assert judge(SymbolicCheck(), at_most(100, p), at_most(200, p)).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("power", "to_zero", "bounded"),
    [(0, "consistent", "consistent"), (R(1, 2), "inconclusive", "consistent"), (1, *["inconclusive"] * 2)],
)
def test_a_trend_supports_only_the_limits_that_it_shows(power, to_zero, bounded):
    steps = np.array([[10], [100], [10_000]])
    trend = TrendCheck({"N": steps, "x": np.linspace(1, 2, 20) / np.sqrt(steps)})
    limit = sympy.Limit(x * s.N**power, s.N, sympy.oo)
    assert judge(trend, equal(limit, 0)).verdict == to_zero
    assert judge(trend, sympy.Lt(limit, sympy.oo, evaluate=False)).verdict == bounded
