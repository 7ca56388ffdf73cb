"""Balls, intervals, floats and decimals against mpmath."""

import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx

from sgdbounds_bounds.arithmetic.decimals import rational, round_down, round_up
from sgdbounds_bounds.arithmetic.enclosure import enclose, precision
from sgdbounds_bounds.arithmetic.floats import approximate
from sgdbounds_bounds.arithmetic.interval import INTERVALS, Interval
from sgdbounds_bounds.arithmetic.program import FUNCTIONS, Program, compute
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.formulas.expressions import named

x, y = sympy.symbols("x y")
INF = float("inf")
RENAMED = {"Abs": abs, "ceiling": mpmath.ceil}
CASES = {getattr(sympy, name)(x): RENAMED.get(name) or getattr(mpmath, name) for name in sorted(FUNCTIONS)}
CASES = {expression: lambda a, b, f=function: f(a) for expression, function in CASES.items()} | {
    x + y: lambda a, b: a + b,
    x * y: lambda a, b: a * b,
    x / y: lambda a, b: a / b,
    x**y: lambda a, b: a**b,
    x**2: lambda a, b: a**2,
    x**3: lambda a, b: a**3,
    x**-2: lambda a, b: a**-2,
    x**-3: lambda a, b: a**-3,
    sympy.sqrt(x) ** -3: lambda a, b: a**-1.5,
    sympy.cbrt(x): lambda a, b: a ** (mpmath.mpf(1) / 3),
    sympy.Max(x, y, 1): lambda a, b: max(a, b, 1),
    sympy.Min(x, y): min,
    sympy.pi * x - sympy.E / 3: lambda a, b: mpmath.pi * a - mpmath.e / 3,
}
ENDS = [-INF, -40.0, -7.25, -2.0, -1.0, -1e-9, 0.0, 0.0, 1e-9, 0.5, 1.0, 1.75, 3.0, 5.0, 33.0, INF]


def reference(function, a, b):
    """None where it is undefined."""
    try:
        value = function(mpmath.mpf(a), mpmath.mpf(b))
    except ZeroDivisionError:
        return None
    return None if isinstance(value, mpmath.mpc) or not mpmath.isfinite(value) else value


def exact(end):
    if not end.is_finite():
        return mpmath.inf if end > 0 else -mpmath.inf
    return mpmath.ldexp(*map(int, end.man_exp()))


@pytest.mark.parametrize("expression", CASES, ids=str)
def test_balls_and_floats_agree_with_mpmath(expression):
    generator = random.Random(1)
    with precision(64), mpmath.workprec(300):
        for _ in range(40):
            a, b = (generator.choice([1, 1, -1]) * 10 ** generator.uniform(-3, 1.5) for _ in range(2))
            ball, true = enclose(expression, {x: arb(a), y: arb(b)}), reference(CASES[expression], a, b)
            guess = approximate(expression, {x: a, y: b})
            if true is None:
                assert not ball.is_finite()
                assert np.isnan(guess)
            else:
                assert exact(ball.lower()) <= true <= exact(ball.upper())
                assert float(ball.rad()) <= 1e-15 * (1 + abs(true))
                assert guess == pytest.approx(float(true), rel=1e-12)


@pytest.mark.parametrize("expression", CASES, ids=str)
def test_intervals_hold_every_value(expression):
    generator, checked = random.Random(2), 0
    with precision(53), mpmath.workprec(300):
        for _ in range(120):
            sides = [sorted(generator.sample(ENDS, 2)) for _ in range(2)]
            found = compute(
                expression, {v: Interval(*map(arb, s)) for v, s in zip((x, y), sides, strict=True)}, INTERVALS
            )
            for _ in range(6 * found.defined):
                near = ((max(low, -60), min(high, 60)) for low, high in sides)
                a, b = (generator.choice([*ends, generator.uniform(*ends)]) for ends in near)
                if (true := reference(CASES[expression], a, b)) is None:
                    assert 0 in (a, b)  # Only a pole at the end of a range may be passed over.
                else:
                    checked += 1
                    assert exact(found.low) <= true <= exact(found.high)
    assert checked > 100


@pytest.mark.parametrize(
    ("expression", "ends", "expected"),
    [
        (1 / x, (0, 1), (1, INF)),
        (x**2, (-2, 3), (0, 9)),
        (sympy.exp(-x), (0, INF), (0, 1)),
        (sympy.log(x), (0, 1), (-INF, 0)),
        (sympy.sin(x), (0, 2), (0, 1)),
        (sympy.cos(x), (-1, 4), (-1, 1)),
        (1 / x, (-1, 1), None),
        (1 / x, (0, 0), None),
        (sympy.sqrt(x), (-1e-300, 1), None),
        (sympy.exp(sympy.log(x - 2, evaluate=False) * y), (0, 3), None),
    ],
)
def test_intervals_are_tight_and_know_what_is_undefined(expression, ends, expected):
    with precision():
        found = compute(expression, {x: Interval(*map(arb, ends)), y: Interval(arb(0), arb(0))}, INTERVALS)
    assert (tuple(map(float, found)) if found.defined else None) == expected


def test_a_whole_power_of_a_ball_round_zero_is_defined():
    with precision():
        ball = enclose(x**3, {x: arb(0, 0.5)})
        assert ball.contains(arb(-0.125))
        assert abs(ball) < 0.126
        assert enclose(x**2, {x: arb(0)}).is_zero()
        assert not enclose(x**y, {x: arb(0, 0.5), y: arb(0.5)}).is_finite()


def test_floats_keep_the_parity_of_a_huge_exponent():
    assert approximate(x ** (10**400 + 1), {x: [-1, 0.5, -2]}).tolist() == [-1, 0, -INF]


def test_a_program_sees_through_abbreviations_and_leaves_the_rest_to_the_caller():
    total = sympy.Sum(x, (x, 1, 3))
    assert set(Program(named("a", y**2) + total, y).leaves) == {y, total}


def test_precision_is_restored_and_private_to_its_block():
    def bits_of_pi(bits):
        with precision(bits):
            return min(enclose(sympy.pi + n).rel_accuracy_bits() for n in range(200))

    before, asked = ctx.prec, [64, 2000] * 4
    with ThreadPoolExecutor(4) as pool:
        assert all(abs(got - bits) < 5 for got, bits in zip(pool.map(bits_of_pi, asked), asked, strict=True))
    assert ctx.prec == before


def test_decimals_are_rounded_outwards_by_less_than_a_last_digit():
    generator = random.Random(3)
    for _ in range(300):
        value = Fraction(generator.randint(-(10**20), 10**20), generator.randint(1, 999))
        value *= Fraction(10) ** generator.randint(-450, 450)
        with precision():
            for number in (sympy.Rational(value), enclose(sympy.Rational(value))):
                low, high = Fraction(round_down(number)), Fraction(round_up(number))
                assert low <= value <= high
                assert high - low <= abs(value) * Fraction(2, 10**11)


def test_decimals_past_every_range_stay_on_the_safe_side():
    with precision():
        tiny = arb(-(10**30)).exp()
        assert (round_down(tiny), round_up(-tiny), round_up(arb.nan())) == ("0", "0", "inf")
        assert mpmath.mpf(round_up(tiny)) > 0


def test_a_float_means_the_decimal_that_it_prints_as():
    assert [rational(v) for v in (0.1, np.float64(0.1), "1e-1")] == [sympy.Rational(1, 10)] * 3


@pytest.mark.parametrize("value", ["nan", INF, "1e2001", "one", None, True])
def test_what_is_no_decimal_is_refused(value):
    with pytest.raises(InputError):
        rational(value)
