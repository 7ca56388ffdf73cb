from dataclasses import replace

import numpy as np
import pytest
import sympy

from sgdbounds_bounds.claims.facts import BIAS_BOUND, CONVEX, SMOOTH, SMOOTHED, SUB_GAUSSIAN
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.claims.setting import Constant
from sgdbounds_bounds.claims.symbols import k
from sgdbounds_bounds.errors import InputError
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.schedules import parse_bias
from sgdbounds_verify.constants.base import Unknown
from sgdbounds_verify.constants.oracle import peak_of
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import AR1, Gaussian, Rademacher, StudentT, Uniform, ZerothOrder
from sgdbounds_verify.problems.sets import Ball, Box, L1Ball, Simplex

SMD, PSGD = "mirror-descent", "projected-sgd"


def bowl(text="sum(x^2)/2", **options):
    return Problem.from_formula(text, **{"dimension": 4, "set": Ball(1)} | options)


def coded(value=lambda x: x @ x / 2, gradient=lambda x: x, **options):
    return Problem.from_function(value, gradient, dimension=4, set=Ball(1), **options)


def typed(**values):
    return {name: Constant(sympy.Rational(str(value))) for name, value in values.items()}


def applicable(setting):
    setting = setting.having({"radius": 1})
    return {
        claim.id
        for claim in setting.algorithm.guarantees
        for case in claim.form().cases
        if not setting.failed_facts(case) and not setting.missing(case)
    }


@pytest.mark.parametrize(
    ("noise", "draw"),
    [
        (Gaussian(0.5), lambda generator, shape: generator.normal(size=shape)),
        (Rademacher(0.5), lambda generator, shape: generator.choice([-1, 1], shape)),
        (Uniform(0.5), lambda generator, shape: generator.uniform(-(3**0.5), 3**0.5, shape)),
        (StudentT(0.5, 8), lambda generator, shape: generator.standard_t(8, shape) * 0.75**0.5),
    ],
    ids=lambda each: getattr(each, "kind", ""),
)
@pytest.mark.parametrize(("mirror", "order"), [("euclidean", 2), ("entropy", np.inf)])
def test_the_oracle_with_the_worst_bias_keeps_within_nu_and_h(noise, draw, mirror, order):
    setting = bowl("sum(x)", set=Simplex(), mirror=mirror, noise=noise, bias="0.6/k").setting(SMD)
    mean = 1 + 0.6 / np.linalg.norm(np.ones(4), order)
    sizes = np.linalg.norm(mean + 0.5 * draw(np.random.default_rng(0), (100_000, 4)), order, axis=1)
    observed = np.mean(sizes**2) ** 0.5
    assert 0.998 * observed <= setting.value("nu") <= (1.002 if order == 2 else 1.3) * observed
    assert (setting.value("H") is None) == (noise.kind in ("gaussian", "student-t"))
    assert sizes.max() <= float(setting.value("H") or np.inf) * (1 + 1e-15)


def test_heavy_tails_keep_only_the_claims_that_need_a_variance():
    problem = bowl(noise=StudentT(1, 3))
    assert applicable(problem.setting(SMD)) == {
        "smd.thm3.6",
        "smd.cor2",
        "smd.sharp.mean",
        "smd.sharp.tail",
        "smd.average.mean",
    }
    assert not any(claim.endswith("tail") for claim in applicable(problem.setting(PSGD, typed(sigma_hat=1))))


def test_correlated_noise_has_only_the_mixing_claims_whatever_is_typed():
    problem = bowl(noise=AR1(0.5, -0.75))
    assert applicable(problem.setting(SMD, typed(nu=9, H=9))) == set()
    assert applicable(problem.setting(PSGD, typed(sigma=9))) == {"psgd.thm4.mean", "psgd.sharp.mixing"}
    assert problem.setting(PSGD).value("Psi2") == 4


@pytest.mark.parametrize("options", [{"bias": "1/k"}, {"noise": ZerothOrder(0.1)}, {"text": "sum(abs(x))"}])
def test_projected_sgd_needs_an_unbiased_lipschitz_gradient(options):
    assert applicable(bowl(**options).setting(PSGD, typed(ell=5, sigma=5))) == set()


def test_a_loss_with_a_kink_is_not_smooth_whatever_is_typed():
    problem = Problem.from_data([[1], [2]], [0, 1], loss="hinge", set=Ball(1))
    assert "kink" in problem.setting(PSGD, typed(ell=1)).reasons[SMOOTH]


def test_projected_sgd_sees_the_simplex_in_its_plane():
    setting = bowl(set=Simplex(), noise=Gaussian(2)).setting(PSGD)
    squares = [setting.value(name) ** 2 for name in ("n", "D", "r", "sigma")]
    assert squares == [9, 2, sympy.Rational(1, 12), 12]


@pytest.mark.parametrize("options", [{"set": L1Ball(1)}, {"set": Simplex(), "mirror": "entropy"}])
def test_projected_sgd_refuses_what_only_mirror_descent_has(options):
    with pytest.raises(InputError, match="use algorithm 'mirror-descent'"):
        bowl(**options).setting(PSGD)


@pytest.mark.parametrize(
    ("text", "fact", "bias", "nu"),
    [
        ("sum(x^2)/2", BIAS_BOUND, 0.5 * 2, 6**0.5 + 0.25 * (4 * 6 * 8) ** 0.5),
        ("sum(abs(x))", SMOOTHED, 0.5 * 2 * 2, 2 * 24**0.5),
    ],
)
def test_the_zeroth_order_constants(text, fact, bias, nu):
    problem = bowl(text, noise=ZerothOrder("0.5/k"))
    setting = problem.setting(SMD)
    assert setting.facts.keys() & {BIAS_BOUND, SMOOTHED, SUB_GAUSSIAN} == {fact}
    assert bias <= setting.bias * k <= 1.0001 * bias
    assert nu <= setting.value("nu") <= 1.0001 * nu
    x, u = np.full((4, 1), 0.5), np.random.default_rng(0).normal(size=(4, 20_000))
    estimates = (problem.objective.value(x + 0.5 * u) - problem.objective.value(x)) * u / 0.5
    assert (estimates**2).sum(axis=0).mean() <= nu**2


@pytest.mark.parametrize("text", ["sum(x^4)", "sum(abs(x)) - 0.1*sum(max(x - 2, 0))"])
def test_the_zeroth_order_oracle_needs_more_than_the_set_shows(text):
    setting = bowl(text, noise=ZerothOrder(0.1)).setting(SMD)
    assert applicable(setting) == set()
    assert "outside the set" in setting.reasons[SMOOTHED]


def test_a_negative_bias_does_not_cancel_that_of_the_smoothing():
    setting = bowl(noise=ZerothOrder("0.5/k"), bias="-1/k").setting(SMD)
    assert setting.bias == 2 / k


def test_convexity_stated_of_the_set_does_not_cover_the_queries_outside_it():
    problem = bowl("sum(min(abs(x), 1.1))", noise=ZerothOrder(0.5), convex=True)
    assert CONVEX in problem.setting(SMD).facts
    assert applicable(problem.setting(SMD)) == set()


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("abs(x1)", {}, {"G": 1, "nu": 1, "H": 1, "D": 2, "R_1": "1/2"}),
        ("0.1*x1", {"set": Box(0, 1)}, {"G": "1/10", "u": "1/10", "ell": 0}),
        ("sum(x^2)/4", {"noise": Gaussian(1)}, {"G": "1/2", "ell": "1/2", "nu": "sqrt(17)/2"}),
        ("x1^2 + 3*x2^2", {"set": Box(-1, 1)}, {"G": "sqrt(40)", "ell": 6}),
        ("sum(abs(x - 0.3))", {"dimension": 3}, {"G": "sqrt(3)"}),
        ("max(x)", {"noise": Rademacher(1), "bias": "0.2/k"}, {"G": 1, "H": "16/5"}),
        ("dot(c, x)", {"values": {"c": [0.1, -0.2, 0.2, 0]}}, {"G": "3/10"}),
    ],
    ids=str,
)
def test_a_constant_is_exact_where_the_mathematics_is(text, options, expected):
    problem = bowl(text, **options)
    found = {**problem.setting(PSGD).given, **problem.setting(SMD).given}
    assert {name: found[name].value for name in expected} == sympy.sympify(expected)


@pytest.mark.parametrize(
    ("bias", "largest"),
    [("0.2/k", 0.2), ("log(k)/k", np.log(3) / 3), ("k*0.9^k", 9 * 0.9**9), ("k/N", 1), ("log(k)", None)],
)
def test_the_largest_bias_over_every_run(bias, largest):
    found = peak_of(parse_bias(bias), "bias")
    assert (
        isinstance(found, Unknown) if largest is None else largest <= float(found.value) <= 1.0001 * largest
    )


def test_the_papers_theorems_keep_to_a_compact_set_even_without_noise():
    setting = bowl("sum(abs(x - 1))", set=None).setting(SMD, typed(R_1=2))
    assert applicable(setting) == {"smd.average.mean", "smd.average.tail"}


def test_convexity_is_never_assumed():
    assert CONVEX not in coded().setting(SMD).facts
    assert CONVEX not in bowl(convex=False).setting(SMD).facts
    assert coded(convex=True).setting(SMD).facts[CONVEX] == "given"
    assert bowl(convex=True).setting(SMD).facts[CONVEX] == "proved"
    false = bowl("-sum(x^2)", convex=True)
    assert false.setting(SMD).facts[CONVEX] == "contradicted"
    assert "above a chord" in false.contradictions({})[0]


def test_a_functions_constants_are_estimates_until_they_are_given():
    problem = coded(noise=Rademacher(1))
    assert {problem.setting(SMD).given[name].origin for name in ("G", "nu", "H")} == {"estimated"}
    assert problem.setting(PSGD).facts[SMOOTH] == "estimated"
    assert float(problem.setting(PSGD).value("ell")) == pytest.approx(1, rel=1e-4)
    given = problem.setting(SMD, typed(G=1.5)).given
    assert [(given[name].value, given[name].origin) for name in ("nu", "H")] == [
        (sympy.Rational(5, 2), "given"),
        (sympy.Rational(7, 2), "given"),
    ]
    setting = problem.setting(PSGD, typed(u=3, ell=2))
    assert (setting.value("osc"), setting.facts[SMOOTH]) == (3, "given")
    kinked = coded(lambda x: np.abs(x).sum(), np.sign)
    assert "jumps" in kinked.setting(PSGD).reasons[SMOOTH]


def test_what_follows_from_a_false_constant_is_marked():
    given = bowl().setting(SMD, typed(G=0.5)).given
    assert (given["G"].origin, given["nu"].origin, given["D"].origin) == (
        "contradicted",
        "contradicted",
        "proved",
    )


@pytest.mark.parametrize(
    ("algorithm", "true"),
    [
        (SMD, {"D": 2, "G": 1, "nu": 5**0.5, "nu1": 1, "H": 3, "R_sup": 2}),
        (PSGD, {"u": 1, "ell": 1, "ell_mean": 1, "sigma": 2, "sigma_hat": 1, "Psi2": 2, "osc": 0.5}),
    ],
)
def test_true_constants_pass_and_smaller_ones_are_contradicted(algorithm, true):
    problem = bowl(noise=Rademacher(1), start=[1, 0, 0, 0])
    assert problem.contradictions(typed(**true, R_1=0.5, r=1)) == []
    false = {name: 0.7 * value for name, value in true.items()} | {"R_1": 0.1, "r": 1.1}
    assert {line.split()[0] for line in problem.contradictions(typed(**false))} == set(false)


def test_a_mini_batchs_false_moments_are_contradicted_and_its_proved_ones_are_not():
    problem = Problem.from_data([[1, 0], [0, 2]], [1, -1], loss="squared", set=Box(-1, 1), batch=2)
    for algorithm in (SMD, PSGD):
        assert problem.contradictions(problem.setting(algorithm).given) == []
    assert len(problem.contradictions(typed(sigma=0.5, sigma_hat=0.3))) == 2


def test_the_numbers_behind_a_kept_setting_cannot_be_changed():
    problem = bowl(set=Box(-1, [1, 1, 1, 1]), noise=Gaussian(1))
    with pytest.raises(InputError, match="make a new one"):
        problem.noise.scale = 3
    with pytest.raises(ValueError, match="read-only"):
        problem.set.high[0] = 3


def test_a_kept_setting_takes_the_title_of_the_method_that_is_asked_about():
    problem = bowl()
    for title in ("first", "second"):
        algorithm = replace(catalog.algorithm(SMD), method=Method("x_next = proj(x - step*g/2)", title=title))
        assert problem.setting(algorithm).algorithm.method.title == title
