"""The prover alone. Searches and floats normally keep false goals from it, so here both are taken away."""

import pytest

from sgdbounds_verify.inequalities.budget import Budget, Clock
from sgdbounds_verify.inequalities.judge import Judge
from sgdbounds_verify.inequalities.language import read
from sgdbounds_verify.inequalities.language.proposition import proposition

# Each row differs by one detail, which one rule must not overlook: (inequality, true where, false where).
NEAR_MISSES = [
    ("exp(x) > 1 + x", "x > 0", "x >= 0"),
    ("log(x) < x - 1", "x > 1", "x > 0"),
    ("x*(1 - x) > 0", "0 < x < 1", "0 < x <= 1"),
    ("x*y*(1 - x) + y^2 > 0", "0 <= x <= 1; y > 0", "0 <= x <= 1; y >= 0"),
    ("x^2 + y^2 > 2*x*y", "x > y", "x >= y"),
    ("(x - y)*(exp(x) - exp(y)) > 0", "x < y", ""),
    ("1/x >= 1/y", "0 < x <= y", "x <= y; x != 0; y != 0"),
    ("sqrt(x^2) <= x", "x >= 0", "x >= -1"),
    ("sqrt(x^2 + y^2) <= x + y", "x, y >= 0", "x*y >= 0"),
    ("log(x*y) >= log(x^2)", "0 < x <= y", "x*y > 0; x <= y"),
    ("a*x^2 + 2*x + c >= 0", "a > 0; a*c >= 1", "a*c >= 1"),
    ("x - 1/x >= 0", "x >= 1", "x >= -1; x != 0"),
    ("atan(1/x) <= pi/2 - x/2", "0 < x <= 1", "0 < x <= 3"),
    ("x*log(x) >= -0.37", "x > 0", "x >= 0"),
    ("x^p > 0", "x > 0; p >= 0", "x >= 0; p >= 0"),
    ("(x - 1)*(x - 2) >= 0", "x integer", "x real"),
    ("floor(x) < x", "0 < x < 1", "0 < x <= 1"),
    ("a^3 + b^3 >= a*b*(a + b)", "a, b >= 0", "a >= 0; b >= -1"),
    ("x + y >= 2", "x*y >= 1; x > 0", "x*y >= 1"),
    ("dot(x, y)^2 = norm(x)^2*norm(y)^2", "x, y in R^1", "x, y in R^n"),
    ("E[T^2] - E[T^2]/2 >= 0", "T ~ StudentT(d); d > 2", "T ~ StudentT(d); d >= 2"),
    ("E[T] = 0", "T ~ StudentT(d); d > 1", "T ~ StudentT(d); d >= 1"),
    ("P[X >= t] < 1", "X ~ Rademacher; t > -1", "X ~ Rademacher; t >= -1"),
]


def is_proved(inequality, where, steps):
    """Whether the prover succeeds in so many steps. A false statement gets as many as its true twin."""
    budget = Budget(steps / 1000, Clock(counting=True))
    return Judge(proposition(*read(inequality, where)), 0, budget).proof(budget, guided=False) is not None


@pytest.mark.parametrize(("inequality", "true", "false"), NEAR_MISSES)
def test_one_detail_decides_whether_there_is_a_proof(inequality, true, false):
    assert is_proved(inequality, true, 400)
    assert not is_proved(inequality, false, 400)


@pytest.mark.parametrize("side", ["x^2 + exp(-x)", "x^2 + exp(-x) + (y - sin(x))^2"])
def test_branch_and_bound_finds_the_least_value_to_six_digits(side):
    # The least value is w^2 + 2w = 0.82718403, where w = W(1/2).
    assert is_proved(f"{side} >= 0.827184", "0 <= x, y <= 1", 4000)
    assert not is_proved(f"{side} >= 0.827185", "0 <= x, y <= 1", 4000)
