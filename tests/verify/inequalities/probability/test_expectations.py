"""Closed forms, quadrature and cells against mpmath's quadrature and brute force."""

import math
from itertools import product

import mpmath
import pytest
from mpmath import exp, inf, log, mpf

from sgdbounds_verify.inequalities import check


def student(x):
    return 8 / (3 * mpmath.pi * mpmath.sqrt(5)) * (1 + x**2 / 5) ** -3


LAWS = {
    "Normal(0, 2)": (lambda x: mpmath.npdf(x, 0, 2), -inf, inf),
    "Normal(1, 0.5)": (lambda x: mpmath.npdf(x, 1, 0.5), -inf, inf),
    "Uniform(-2, 2)": (lambda x: 0.25, -2, 2),
    "Uniform(0, 3)": (lambda x: 1 / mpf(3), 0, 3),
    "ChiSquare(3)": (lambda x: mpmath.sqrt(x / (2 * mpmath.pi)) * exp(-x / 2), 0, inf),
    "Exponential(2)": (lambda x: 2 * exp(-2 * x), 0, inf),
    "StudentT(5)": (student, -inf, inf),
}
QUANTITIES = {
    "E[(z + t)^4]": lambda z: (z + 0.25) ** 4,
    "E[abs(z)^(1 + t)]": lambda z: abs(z) ** 1.25,
    "E[z^2*exp(-t*z^2)]": lambda z: z**2 * exp(-(z**2) / 4),
    "E[max(z - 1, t)]": lambda z: max(z - 1, 0.25),
    "E[log(1 + z^2)]": lambda z: log(1 + z**2),
    "P[abs(z - 1) >= t]": lambda z: abs(z - 1) >= 0.25,
    "P[t < z^2 <= 1]": lambda z: 0.25 < z**2 <= 1,
    "P[abs(abs(z) - 1) < t]": lambda z: abs(abs(z) - 1) < 0.25,
    "P[z^3 > z]": lambda z: z**3 > z,
}
LIGHT = {
    "E[z^3*exp(t*z)]": lambda z: z**3 * exp(z / 4),
    "E[cosh(t*abs(z - 1))]": lambda z: mpmath.cosh((z - 1) / 4),
}


def value(quantity, where):
    """What `check` certifies, read from its refutation of a claim that is plainly false."""
    return check(f"{quantity} <= -1e9", where, work=30_000).broken.point.left


@pytest.mark.parametrize(
    ("law", "quantity"),
    [*product(LAWS, QUANTITIES), *product([law for law in LAWS if "T" not in law], LIGHT)],
)
def test_one_draw(law, quantity):
    (density, low, high), function = LAWS[law], (QUANTITIES | LIGHT)[quantity]
    kinks = [x for x in (-1.25, -1, -0.75, -0.5, 0, 0.5, 0.75, 1, 1.25) if low < x < high]
    expected = mpmath.quad(lambda z: function(z) * density(z), [low, *kinks, high], maxdegree=4)
    assert float(value(quantity, f"z ~ {law}; t = 1/4")) == pytest.approx(float(expected), rel=2e-5)


@pytest.mark.parametrize(
    ("quantity", "where", "expected"),
    [
        ("E[norm(z)]", "z ~ Normal(0, 2)^3", 4 * math.sqrt(2 / math.pi)),
        ("E[max(z)]", "z ~ Normal(0, 1)^3", 1.5 / math.sqrt(math.pi)),
        ("E[min(z)^2]", "z ~ Uniform(0, 1)^4", 1 / 15),
        ("E[log(z)]", "z ~ Uniform(0, 1)", -1),
        ("E[(x - 2*y)^2*x^2]", "x, y ~ Normal(0, 1)", 7),
        ("E[abs(x + s)]", "x ~ Uniform(-2, 2); s ~ Rademacher", 1.25),
        ("Var(z)", "z ~ Table(0: 1/2, 1: 1/4, 4: 1/4)", 4.25 - 1.25**2),
        ("P[-5 < 3*x + 4*y < 5]", "x, y ~ Normal(0, 1)", math.erf(0.5**0.5)),
        ("P[max(abs(z)) > 1]", "z ~ Normal(0, 1)^5", 1 - math.erf(0.5**0.5) ** 5),
        ("P[sum(s) >= 4]", "s ~ Rademacher^8", sum(sum(s) >= 4 for s in product((-1, 1), repeat=8)) / 256),
        (
            "P[mean(s) > 0.4]",
            "s ~ Bernoulli(0.3)^50",
            float(mpmath.betainc(21, 30, 0, 0.3, regularized=True)),
        ),
        ("P[0 != z < 1]", "z ~ Uniform(-2, 2)", 0.75),
        ("P[s = 1]", "s ~ Bernoulli(0.3)", 0.3),
    ],
)
def test_vectors_and_tables(quantity, where, expected):
    assert float(value(quantity, where)) == pytest.approx(expected, rel=1e-5)


def test_several_draws_without_a_closed_form_are_bracketed():
    _, low, _, high = value("P[x + y > 1.5]", "x, y ~ Uniform(0, 1)").split()
    assert 0.12 < float(low) <= 0.125 <= float(high) < 0.13


@pytest.mark.parametrize(
    ("quantity", "law"),
    [
        ("E[z^2]", "StudentT(2)"),
        ("E[(z + 1)^2]", "StudentT(1)"),
        ("E[exp(z/1000)]", "StudentT(30)"),
        ("E[exp(z^2/2)]", "Normal(0, 1)"),
        ("E[exp(z^4/1000)]", "Normal(0, 1)"),
        ("E[1/z^2]", "Normal(0, 1)"),
        ("E[exp(z/2)]", "ChiSquare(1)"),
        ("E[1/z]", "Uniform(0, 1)"),
    ],
)
def test_a_divergent_expectation_is_infinite(quantity, law):
    result = check(f"{quantity} <= 1e100", f"z ~ {law}", work=2500)
    assert (result.verdict, result.broken.point.left) == ("refuted", "inf")


@pytest.mark.parametrize("inequality", ["E[z] = 0", "E[z] >= 1", "E[z^4 - z^2] <= 1 + E[z^2]"])
def test_an_expectation_that_does_not_exist_decides_nothing(inequality):
    assert check(inequality, "z ~ StudentT(1)", work=500).verdict == "inconclusive"


@pytest.mark.parametrize("inequality", ["E[T^4]/E[T^2]^2 >= 1", "2*E[T^2] <= E[T^2]"])
def test_two_infinities_refute_nothing(inequality):
    result = check(inequality, "T ~ StudentT(2)", work=500)
    assert result.verdict in ("consistent", "inconclusive")
    assert "divergent" in result.links[0].notes[0]


def test_sampling_never_refutes():
    result = check("E[abs(x*y + w*v)] <= 0.5", "x, y, w, v ~ Normal(0, 1)", work=500)
    assert result.verdict == "inconclusive"
    assert "suggest a violation" in result.method


def test_a_factor_of_0_may_leave_an_integral_without_a_draw():
    assert check("E[exp(t*X^3)] <= 1/2", "X ~ Normal(0, 1); t = 0", work=500).verdict == "refuted"
