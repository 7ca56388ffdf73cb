"""Sums, peaks and their enclosures over ranges of N, against mpmath."""

from functools import cache

import mpmath
import numpy as np
import pytest
from flint import arb
from mpmath import cos, exp, floor, log, mpf, pi, sin, sqrt

from sgdbounds_bounds.arithmetic.enclosure import precision
from sgdbounds_bounds.arithmetic.growth import Scale
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.schedules import Schedule, parse_bias, parse_step
from sgdbounds_bounds.schedules.schedule import converges
from sgdbounds_bounds.schedules.summation import ROUGH, certified_sum
from sgdbounds_bounds.schedules.totals import peak_of, total_of

TERMS = {
    "3/(2*k+7)^0.6": lambda k, n: 3 / mpf(2 * k + 7) ** mpf("0.6"),
    "0.01 + 1/k": lambda k, n: mpf("0.01") + 1 / mpf(k),
    "1/(sqrt(k)*log(k+1))": lambda k, n: 1 / (sqrt(k) * log(k + 1)),
    "log(k+1)^2/k": lambda k, n: log(k + 1) ** 2 / k,
    "1/(1+sqrt(k))": lambda k, n: 1 / (1 + sqrt(k)),
    "k*exp(-k/300)": lambda k, n: k * exp(-mpf(k) / 300),
    "0.999^k": lambda k, n: mpf("0.999") ** k,
    "0.5^floor(k/49)": lambda k, n: mpf(2) ** -(k // 49),
    "1/sqrt(ceil((k+3)/10))": lambda k, n: 1 / sqrt(-(-(k + 3) // 10)),
    "0.9^floor(k/100)/sqrt(k)": lambda k, n: mpf("0.9") ** (k // 100) / sqrt(k),
    "min(k/100, 10/sqrt(k))": lambda k, n: min(mpf(k) / 100, 10 / sqrt(k)),
    "max(0.01, 1/k) + abs(k-700)/1e5": lambda k, n: max(mpf("0.01"), 1 / mpf(k)) + abs(k - 700) / mpf(10**5),
    "tanh(k/200)/k^0.75": lambda k, n: mpmath.tanh(mpf(k) / 200) / mpf(k) ** 0.75,
    "1+cos(pi*(k/70-floor(k/70)))": lambda k, n: 1 + cos(pi * (k % 70) / 70),
    "(2+sin(k))/k": lambda k, n: (2 + sin(k)) / k,
    "1+cos(pi*k/N)": lambda k, n: 1 + cos(pi * k / n),
    "min(k/100, 1)*(1+cos(pi*k/N))": lambda k, n: min(mpf(k) / 100, 1) * (1 + cos(pi * k / n)),
    "(1-k/N)^0.9": lambda k, n: (mpf(n - k) / n) ** mpf("0.9"),
    "0.5^floor(3*k/N)": lambda k, n: mpf(2) ** -floor(3 * k // n),
    "(1+cos(pi*k/N))/sqrt(k+3)": lambda k, n: (1 + cos(pi * k / n)) / sqrt(k + 3),
    "1/sqrt(k+N)": lambda k, n: 1 / sqrt(k + n),
}


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(45), precision():
        yield


@cache
def by_hand(formula, n):
    terms = [TERMS[formula](k, n) for k in range(1, n + 1)]
    return arb(str(mpmath.fsum(terms))), arb(str(max(terms)))


def inside(value, interval):
    return not (value < interval.low or value > interval.high) and interval.defined


@pytest.mark.parametrize("formula", TERMS)
def test_sums_and_peaks_are_right_and_tight(formula):
    for n in (2, 33, 900):
        for leaf, expected in zip((total_of, peak_of), by_hand(formula, n), strict=True):
            ball = leaf(parse_step(formula)).ball(n)
            assert ball.overlaps(expected) and ball.rel_accuracy_bits() > 50


@pytest.mark.parametrize("formula", TERMS)
def test_ranges_slopes_and_orders_hold_every_value(formula):
    for index, kind in enumerate((total_of, peak_of)):
        leaf = kind(parse_step(formula))
        value = {n: by_hand(formula, n)[index] for n in (2, 33, 90, 99, 100, 130, 900)}
        for low, high in ((2, 900), (90, 130), (99, 100), (33, None)):
            found = leaf.over(low, high)
            within = [n for n in value if low <= n <= (high or n)]
            assert all(inside(value[n], found.value) for n in within)
            quotients = [(value[b] - value[a]) / (b - a) for a in within for b in within if a < b]
            assert not found.slope.defined or all(inside(each, found.slope) for each in quotients)
        growth = leaf.growth(Scale(33))
        assert all(inside(value[n], Scale(n, n).values(growth)) for n in value if n >= 33)


@pytest.mark.parametrize(
    ("formula", "n", "power", "expected"),
    [
        ("k^-1.2", None, 1, "5.591582441"),
        ("1/sqrt(k)", 10**6, 1, "1998.540145491"),
        ("(1-1e-12)^(k-1)", 1000, 1, "999.9999995005"),
        ("1/sqrt(k)", 4, 1, "2.7844570504"),
        ("1/sqrt(t)", 4, 2, "2.0833333333333333"),
    ],
)
def test_series_that_other_tools_get_wrong(formula, n, power, expected):
    schedule = Schedule(parse_step(formula))
    assert abs(certified_sum(schedule.step**power, 1, n, n) - arb(expected)) < 0.51 * 10 ** -len(
        expected.split(".")[1]
    )
    if n:
        assert (schedule.floats(1, n, n)[0] ** power).sum() == pytest.approx(float(expected), rel=1e-10)


@pytest.mark.parametrize(
    ("formula", "n", "expected"),
    [
        ("log(k)/k^1.2", None, lambda: -mpmath.zeta(mpf("1.2"), derivative=1)),
        ("1/(k*(k+1))", None, lambda: mpf(1)),
        ("k*0.999^k", None, lambda: mpf(999_000)),
        ("0.5^floor(k/100)", None, lambda: mpf(199)),
        ("1/(k*(k+1))", 10**30, lambda: 1 - 1 / mpf(10**30 + 1)),
        ("log(k+1)", 10**100, lambda: mpmath.loggamma(10**100 + 2)),
        ("1+cos(pi*k/N)", 10**15, lambda: mpf(10**15 - 1)),
        ("(1-k/N)/k", 10**90, lambda: mpmath.harmonic(10**90) - 1),
        ("cos(pi*k/N)/k", 10**90, lambda: mpmath.ci(pi) + log(10**90 / pi)),
        ("1+cos(pi*k/500)", 10**40, lambda: mpf(10**40)),
        ("min(1, 5000/k)", 10**300, lambda: 5000 * (1 + mpmath.harmonic(10**300) - mpmath.harmonic(5000))),
    ],
    ids=lambda value: str(value)[:16],
)
def test_long_and_endless_sums(formula, n, expected):
    ball = certified_sum(parse_step(formula), 1, n, n)
    assert ball.overlaps(arb(str(expected())) * arb(1, 1e-42)) and ball.rel_accuracy_bits() > 50


@pytest.mark.parametrize("formula", TERMS)
def test_rough_sums_are_right_too(formula):
    with precision(ROUGH):
        ball = certified_sum(parse_step(formula), 1, 900, 900)
    assert ball.overlaps(by_hand(formula, 900)[0]) and ball.rel_accuracy_bits() > 25


def test_a_divergent_series_has_no_finite_sum():
    assert not certified_sum(parse_step("1/sqrt(k)"), 1, None).is_finite()


def test_a_term_too_wild_to_sum_closely_is_still_enclosed():
    k = np.arange(1.0, 10**6 + 1)
    assert certified_sum(parse_step("(2+sin(k))/sqrt(k)"), 1, 10**6).contains(
        ((2 + np.sin(k)) / np.sqrt(k)).sum()
    )


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("k^-1.0001", True),
        ("1/k", False),
        ("1/sqrt(k)", False),
        ("1/(k*log(k+1))", False),
        ("1/(k*log(k+1)^1.1)", True),
        ("log(k+1)^9/k^1.01", True),
        ("(1-1e-12)^k", True),
        ("1.0001^k", False),
        ("min(1, 1e30/k^2)", True),
        ("max(1e-30, 1/k^2)", False),
        ("sin(k)^2/k", None),
        ("1/N^2", None),
    ],
)
def test_convergence(formula, verdict):
    assert converges(parse_step(formula)) is verdict


@pytest.mark.parametrize(
    "formula", ["0.1*(1+cos(pi*k/N))/2", "0.1*(1-k/N)", "0.1*(1+cos(k))", "1-k/1e15", "(k-1)/k"]
)
def test_steps_may_touch_zero(formula):
    assert Schedule(parse_step(formula)).fault(10**15) is None


@pytest.mark.parametrize(
    ("steps", "bias", "words"),
    [
        ("1-k/1e9", 0, "step .* is negative at k = 1000000001"),
        ("1/(k-500)^2", 0, "undefined at k = 500"),
        ("(k-12345)^2-0.5", 0, "negative at k = 12345"),
        ("max(0, k-1e13)", 0, "0 throughout"),
        ("1/k", "cos(k)", "bias .* negative at k = 2"),
    ],
)
def test_invalid_schedules(steps, bias, words):
    with pytest.raises(InputError, match=words):
        Schedule(parse_step(steps), parse_bias(bias)).require_valid(10**12)


@pytest.mark.parametrize(
    ("parse", "value"), [(parse_step, 0), (parse_step, "x/k"), (parse_bias, -1), (parse_bias, "auto")]
)
def test_bad_formulas(parse, value):
    with pytest.raises(InputError, match=r"step|bias"):
        parse(value)


def test_floats_put_each_jump_where_the_sums_do():
    k = np.arange(1, 5001)
    steps, biases = Schedule(parse_step("1+floor(k/49)"), parse_bias("ceil(k/100)")).floats(1, 5000, 5000)
    assert (steps == 1 + k // 49).all() and (biases == -(-k // 100)).all()
