"""Problems on which a careless analysis proves a constant that is false."""

import numpy as np
import pytest
import sympy

import sgdbounds as sb
from sgdbounds_bounds.claims.setting import Constant

SMD = "mirror-descent"


def typed(**values):
    return {name: Constant(sympy.Rational(str(value))) for name, value in values.items()}


@pytest.mark.parametrize(
    "text",
    ["sum(max(min(7/x, 1), -1))", "max(min(9/x1, 2), -2)", "sum(tanh(1/x))", "sum(min(max(5/x^3, 0), 1))"],
)
@pytest.mark.parametrize("domain", [sb.Box(-1, 1), sb.Box(-1, 0), sb.Ball(1)], ids=str)
def test_a_jump_at_a_pole_has_no_gradient_bound_wherever_the_cuts_fall(text, domain):
    problem = sb.Problem.from_formula(text, dimension=2, set=domain, start=[-0.5, -0.5])
    assert problem.setting(SMD).value("G") is None
    assert not problem.has_optimum


def test_a_root_stays_convex_up_to_its_pole():
    assert sb.Problem.from_formula("sum(x^1.5 - sqrt(x))", dimension=2, set=sb.Box(0, 1)).has_optimum


@pytest.mark.parametrize("pole", ["1/(k - 16)", "1/(1 - k)", "9/(k - 2)^3"])
def test_a_step_with_a_pole_on_a_cut_is_refused(pole):
    with pytest.raises(sb.InputError, match="undefined at k = "):
        sb.evaluate(
            "smd.sharp.mean",
            D=2,
            nu=1.5,
            R_1=0.5,
            N=100,
            step=f"0.1 + 0.05*max(min({pole}, 1), -1)",
        )


@pytest.mark.parametrize(("radius", "centre"), [(1e-7, 1e10), (1e-30, 1), (1e-100, 1e100), (0.3, 1e15)])
def test_a_small_ball_far_away_is_not_taken_for_a_point(radius, centre):
    problem = sb.Problem.from_formula(f"(x1 - {centre})^2", dimension=1, set=sb.Ball(radius, centre))
    assert problem.setting(SMD).value("G") >= 2 * sympy.Rational(str(radius))


@pytest.mark.parametrize(
    ("size", "radius", "y"), [("1e-160", "1", 1), ("1e-170", "1e100", 0), ("1e-320", "1", 1)]
)
def test_tiny_rows_do_not_underflow_to_no_noise(size, radius, y):
    problem = sb.Problem.from_data([[float(size)]] * 2, [y, -y], loss="squared", set=sb.Ball(float(radius)))
    a = sympy.Rational(float(size))
    gradient = (a * sympy.Rational(radius) + y) * a
    given = {**problem.setting(SMD).given, **problem.setting("projected-sgd").given}
    assert all(given[name].value >= gradient * 0.7 for name in ("nu", "H", "nu1", "sigma"))
    assert given["ell"].value >= a**2 and given["ell_mean"].value >= a**2


def test_a_typed_divergence_is_held_against_the_minimiser():
    X = np.random.default_rng(0).normal(size=(60, 2))
    problem = sb.Problem.from_data(X, X[:, 0] > 0, loss="logistic", set=sb.Ball(3))
    # The data are separable, so the minimiser lies on the sphere: R_1 = 9/2.
    assert problem.contradictions(typed(R_1=4.5)) == []
    for false in (0.01, 0.1, 4.4):
        assert "is at least 4.4" in problem.contradictions(typed(R_1=false))[0].replace("4.5", "4.4")
        assert problem.setting(SMD, typed(R_1=false)).given["R_1"].origin == "contradicted"


@pytest.mark.parametrize(
    ("text", "options", "true"),
    [
        ("max(1 - x1, 0)", {"set": sb.Box(-5, 5)}, 0.5),
        ("(x1 + x2 - 2)^2", {"set": sb.Box(-4, 9), "start": [0, 0]}, 1),
        ("(x1 - 0.9)^2", {"set": sb.Simplex(), "mirror": "entropy"}, 0.9 * np.log(1.8) + 0.1 * np.log(0.2)),
    ],
    ids=str,
)
def test_any_one_minimiser_may_be_the_near_one(text, options, true):
    problem = sb.Problem.from_formula(text, dimension=2, **options)
    assert problem.contradictions(typed(R_1=true)) == []
    assert len(problem.contradictions(typed(R_1=0.98 * true))) == 1


def test_a_typed_starting_gap_is_held_against_the_minimiser():
    problem = sb.Problem.from_formula("sum((x - 0.1)^2)", dimension=50, set=sb.Box(-1, 1))
    assert problem.contradictions(typed(osc=0.5)) == []
    assert len(problem.contradictions(typed(osc=0.45))) == 1


def huber(x):
    return np.where(abs(x) < 0.5, x * x / 2, abs(x) / 2 - 0.125).sum()


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (lambda x: x @ x, lambda x: 2 * x, lambda x: -2 * x),
        (lambda x: x @ x + 1e6, lambda x: 2 * x, lambda x: 2.01 * x),
        (lambda x: np.abs(x).sum(), np.sign, lambda x: np.sign(x) * [1, 1, 0]),
        (huber, lambda x: np.clip(x, -0.5, 0.5), lambda x: x),
        (lambda x: np.float32(x @ x + 9), lambda x: 2 * x, lambda x: x),
        (lambda x: np.sin(40 * x).sum(), lambda x: 40 * np.cos(40 * x), lambda x: np.cos(40 * x)),
        (max, lambda x: x == x.max(), lambda x: x == x.min()),
    ],
)
def test_a_gradient_must_be_that_of_its_function(value, right, wrong):
    sb.Problem.from_function(value, right, dimension=3, set=sb.Ball(1))
    with pytest.raises(sb.InputError, match="gradient is not that of the value"):
        sb.Problem.from_function(value, wrong, dimension=3, set=sb.Ball(1))


@pytest.mark.parametrize(
    "text",
    [
        "a^x1",
        "0^x1",
        "sum(c^x)",
        "x1*min(1/a, 1)",
        "x1/(b - 0.1 - d)",
        "sqrt(x1 - 2)^2",
        "(x1 - 1.5)/(x1 - 1.5)",
    ],
)
def test_an_objective_without_a_meaning_gets_one_line(text):
    values = {"a": 0, "b": 0.3, "d": 0.2, "c": [0, 2]}
    with pytest.raises(sb.InputError):
        sb.Problem.from_formula(text, dimension=2, values=values, set=sb.Box(1, 2)).setting(SMD)


def test_a_part_that_cancels_is_fine_where_it_is_defined():
    problem = sb.Problem.from_formula("sum(sqrt(x)^2) + x1/x1", dimension=2, set=sb.Box(1, 2))
    assert problem.optimum.low == pytest.approx(3)
