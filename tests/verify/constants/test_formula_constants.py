import random

import numpy as np
import pytest

from sgdbounds_bounds.claims.setting import Constant
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.constants.base import Unknown
from sgdbounds_verify.constants.sampling import probes
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.sets import Ball, Box, L1Ball, Simplex, WholeSpace


def analysis(text, domain, n=2):
    return Problem.from_formula(text, dimension=n, values={"c": np.full(n, 2 / n**0.5)}, set=domain).analysis


@pytest.mark.parametrize(
    ("text", "domain", "n", "G", "ell"),
    [
        ("sum(abs(x - c))", Ball(1), 10_000, 100, None),
        ("sum((x - c)^2)/2", Ball(1), 10_000, 3, 1),
        ("norm(x - c)^2", Ball(0.5, 0.2), 100, 1, 2),
        ("(dot(c, x) - 1)^2", Ball(1), 100, 12, 8),
        ("max(x)", Box(-1, 1), 10_000, 1, None),
        ("max(x1, x2, 0.5*x3, 0)", Box(-1, 1), 3, 1, None),
        ("norm(x)", Box(-1, 1), 100, 1, None),
        ("sum(x^4)", Ball(1), 10_000, 4, 12),
        ("sum(x^4 - x^2)", Ball(1), 100, 2, 10),
        ("sum(x^2/(1 + x^2))", Box(-3, 3), 100, 10 * 3 * 3**0.5 / 8, 2),
        ("sum(abs(x)^3)", Box(-1, 1), 100, 30, 6),
        ("sum(max(x, 0)^2)", L1Ball(2), 100, 4, 2),
        ("x1*x2", Ball(1), 2, 1, 1),
        ("x1^2 + x1*x7 + x7^2", Box(-1, 1), 10_000, 18**0.5, 3),
        ("100*(x2 - x1^2)^2 + (1 - x1)^2", Box(-1, 1), 2, np.hypot(804, 400), 901 + np.hypot(701, 400)),
        ("log(x1 + x2 + 1.5)", Ball(1), 2, 2**0.5 / (1.5 - 2**0.5), 2 / (1.5 - 2**0.5) ** 2),
    ],
    ids=str,
)
def test_a_bound_is_the_true_constant_or_just_above(text, domain, n, G, ell):
    found = analysis(text, domain, n)
    assert G <= found.gradient_bound("l2").value <= 1.02 * G
    if ell is None:
        assert isinstance(found.smoothness, Unknown)
    else:
        assert ell <= found.smoothness.value <= 1.02 * ell


def test_a_log_sum_exp_is_not_overstated_on_a_wide_set():
    found = analysis("log(sum(exp(x)))", Box(-50, 50), 1000)
    assert found.gradient_bound("l2").value < 1.001
    assert 0.5 <= found.smoothness.value < 2.001


@pytest.mark.parametrize(
    "text", ["sqrt(abs(x1))", "1/(x1 - 0.3)", "floor(3*x1)", "-log(1 - cos(x1 - 0.25))", "sqrt(1 + x1)"]
)
def test_a_formula_that_is_not_lipschitz_gets_no_constant_and_no_convexity(text):
    found = analysis(text, Box(-1, 1))
    assert all(isinstance(each, Unknown) for each in (found.gradient_bound("l2"), found.smoothness))
    assert isinstance(found.convexity, Unknown)


def test_a_root_of_roots_keeps_every_constant_under_it():
    found = analysis("sqrt(4 + sqrt(1 + norm(x)^2)*sqrt(1 + sum(x^2)))", Ball(1))
    assert found.floor == pytest.approx(5**0.5, rel=1e-3)


def test_a_formula_too_long_for_its_dimension_is_refused():
    with pytest.raises(InputError, match="limit of 4,000,000 operations"):
        analysis("+".join(f"sum(sin({index}*x - c)^2)" for index in range(1, 40)), Ball(1), 100_000)


def test_a_hole_too_small_to_sample_is_located():
    reason = analysis("sqrt((x1 - 0.3)^2 + (x2 - 0.6)^2 - 1e-8)", Box(-1, 1)).gradient_bound("l2").reason
    assert "undefined or unbounded near x = (0.3" in reason or "near x = (0.2999" in reason


@pytest.mark.parametrize(
    ("text", "convex"),
    [
        ("sum(abs(x - c)) + max(x) + norm(x)^3", True),
        ("sum(log(1 + exp(-c*x))) + sqrt(1 + sum(x^2))", True),
        ("max(0, 1 - dot(c, x))^2 - log(3 - sum(x))", True),
        ("sum((x + 2)*log(x + 2))", True),
        ("sum(abs(x) + x^2 + sin(x))", True),
        ("x1^2 + 2*x1*x2 + x2^2", True),
        ("x1^2/(x2 + 2) + x2^2", True),
        ("(x1 - x2)*(x1 - x2 + 1)/3", True),
        ("-x1*x2", False),
        ("-x1^2 - x2^2", False),
        ("sum((x + 1)^3)", True),
        ("x1^2 + 2.000001*x1*x2 + x2^2", False),
        ("sum(x^3)", False),
        ("sum(x^4) - 1e-9*x1^2", False),
        ("sum(x^2) - 1e-9*abs(x1)", False),
        ("abs(x1^2 - 0.5)", False),
        ("min(x)", False),
        ("sum((c - 2)*x^2)", False),
        ("sqrt(9 + sum((c - 2)*x^2))", False),
    ],
)
def test_convexity_is_proved_only_where_it_holds(text, convex):
    assert (analysis(text, Box(-1, 1)).convexity == "proved") is convex


UNARY = [
    *(f"{name}(#)" for name in ("abs", "sin", "exp", "tanh", "atan", "cosh", "-")),
    *("(#)^2", "(#)^3", "sqrt(1 + (#)^2)", "log(1 + exp(#))", "max(#, 0)^2", "min(#, 0.3)", "1/(2 + #)"),
]
BINARY = ["(#) + (#)", "(#) - (#)", "(#)*(#)", "max(#, #)", "sqrt((#)^2 + (#)^2)"]
REDUCTIONS = ["sum(#)", "sum(#)", "max(#)", "norm(#)", "log(sum(exp(#)))", "dot(c, #)"]


def random_formula(chance, depth, vector=False):
    if depth == 0:
        return chance.choice(["x", "x - c", "c*x"] if vector else ["x1", "x2 - 0.3", "x1 + x2"])
    kind = chance.choice([UNARY, BINARY] if vector else [UNARY, BINARY, REDUCTIONS, REDUCTIONS])
    text = chance.choice(kind).replace(
        "#", random_formula(chance, depth - 1, vector or kind is REDUCTIONS), 1
    )
    return text.replace("#", random_formula(chance, depth - 1, vector and chance.random() < 0.5))


def assert_never_beaten(objective, found, x, y):
    values, gradients = objective.value(x), objective.gradient(x)
    for norm, order in (("l2", 2), ("l1", np.inf)):
        if isinstance(bound := found.gradient_bound(norm), Constant):
            assert np.linalg.norm(gradients, order, axis=0).max() <= float(bound.value)
    if isinstance(bound := found.smoothness, Constant):
        change = np.linalg.norm(gradients - objective.gradient(y), axis=0)
        assert (change <= float(bound.value) * np.linalg.norm(x - y, axis=0) + 1e-9).all()
    if found.convexity == "proved":
        assert (objective.value(y) >= values + (gradients * (y - x)).sum(axis=0) - 1e-9).all()
    assert found.floor <= np.nanmin(values)


@pytest.mark.parametrize("seed", range(24))
def test_no_sample_beats_what_is_proved_of_a_random_formula(seed):
    chance, generator = random.Random(seed), np.random.default_rng(seed)
    n = chance.choice([2, 3, 12, 80])
    domain = chance.choice(
        [Box(-1, 1), Ball(1), Ball(0.5, generator.normal(size=n) / 4), Simplex(), L1Ball(1.5)]
    )
    values = {"c": generator.normal(size=n) / 2}
    for _ in range(10):
        try:
            problem = Problem.from_formula(random_formula(chance, 2), dimension=n, values=values, set=domain)
            break
        except InputError:
            continue
    inside, anywhere = probes(domain, n, 600), generator.normal(size=(n, 600)) * 2 / n**0.5
    for found, x in ((problem.analysis, inside), (problem.analysis.on(WholeSpace()), anywhere)):
        y = x + (np.roll(x, 7, axis=1) - x) * 10 ** generator.uniform(-3, 0, 600)
        assert_never_beaten(problem.objective, found, x, y)


def test_a_derivative_too_long_to_write_out_costs_the_constant_and_no_more():
    found = analysis("*".join(f"x{index}" for index in range(1, 51)), Box(-1, 1), 50)
    assert 50**0.5 <= found.gradient_bound("l2").value < 7.1
    assert "too long" in found.smoothness.reason
