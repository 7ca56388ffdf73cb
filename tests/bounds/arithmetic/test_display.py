from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgdbounds_bounds.arithmetic import display


@given(st.integers(1, 10**60), st.integers(-500, 500))
def test_no_bound_or_count_is_shown_below_its_value(digits, power):
    value = Decimal(f"{digits}e{power}")
    assert value <= Decimal(display.bound(str(value))) <= value * Decimal("1.0101")
    assert int(Decimal(display.count(digits).replace(",", ""))) >= digits
    assert int(Decimal(display.count(digits, up=False).replace(",", ""))) <= digits


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (display.count("53393673"), "53,393,673"),
        (display.count("1" + "0" * 4999 + "1"), "1.01e5000"),
        (display.bound("inf"), "inf"),
        (display.bound("1.000001", 5), "1.0001"),
        (display.bound("0.999999", 5, up=False), "0.99999"),
        (display.terminating(-3, 8000), "-0.000375"),
        (display.terminating(12 * 10**9, 1), "1.2e10"),
        (display.terminating(0, 1), "0"),
        (display.terminating(1, 3), None),
        (display.exact("0.012345678900"), "0.0123456789"),
        (display.measured(0.0031749), "0.00317"),
        (display.measured(float("nan")), "–"),
        (display.upper_limit(0.004001), "0.00401"),
        (display.slope(-0.001), "0.00"),
        (display.interval((-0.651, -0.579)), "[-0.66, -0.57]"),
    ],
)
def test_known_numbers(shown, expected):
    assert shown == expected
