"""What a referee types is read as it is meant, or refused. It is never read as something else."""

import shlex

import pytest
import sympy
from sympy import stats

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities import check


@pytest.mark.parametrize(
    ("true", "false", "where"),
    [
        ("log(x) <= x - 1", "log(x) < x - 1", "for all x > 0."),
        ("n^2 >= n", "n^2 > n", "n >= 0 integer"),
        ("n^2 >= n", "n >= 0", "integer n"),
        ("n^2 >= n >= 1", "n > 1", "n ∈ ℕ"),
        ("x >= 0", "x > 0", "x in R_+"),
        ("x > 0", "x > 1e-9", "x in R_++"),
        ("n! = 24", "n! = 4", "n = 4"),
        ("||x||_inf <= ||x||_2", "||x||_1 <= ||x||_2", "x in R^2"),
        ("‖x‖_2^2 <= ‖x‖_1*‖x‖_∞", "‖x‖_2^2 <= ‖x‖_∞^2", "x in R^2"),
        ("2<x, y> <= ||x||^2 + ||y||^2", "⟨x, y⟩ >= 0", "x, y in R^d"),
        ("x < max(x + 1, y) > y - 1", "x < max(x, y) > y - 1", ""),
        ("𝔼[z^2] = σ²", "E(z^2) = σ^4", "z ~ N(0, σ²)"),
        ("E[norm(z)^2] = d*s^2", "E[norm(z)^2] = s^2", "z ~ N(0, s^2 I_d)"),
        ("P(z > 0) = 1/2", "Pr(z > 1) > 0.16", "z ~ N(0,1)"),
        ("P[X > 1] = exp(-2)", "P[X > 1] = exp(-1/2)", "X ~ Exp(2)"),
        ("E[X*Y] = 1/4", "E[X*Y] = 1/3", "X, Y iid ~ U[0, 1]"),
        ("2ⁿ >= n + 1", "2ⁿ <= 2*n", "n in N"),
        ("xᵀx >= 0", "xᵀy >= 0", "x, y in R^2"),
        ("sum(2^(-k), k=1..infty) <= 1", "sum(2^(-k), k=1..infty) <= 0.9", ""),
        ("2 lambda x_k <= lambda^2 + x_k^2", "2 eps L <= eps^2", ""),
    ],
)
def test_common_notation(true, false, where):
    assert check(true, where, work=30_000).verdict == "proved"
    refuted = check(false, where, work=30_000)
    assert refuted.verdict == "refuted"
    assert check(*shlex.split(refuted.replay)[2::2]).witness == refuted.witness


@pytest.mark.parametrize(
    ("inequality", "where", "cause"),
    [
        ("log(x) <= x - 1 for x > 0", "", "belong in the domain"),
        ("tan x >= x", "0 < x < 1", "tan is a function"),
        ("sum_k a_k <= 1", "", "'sum_k' is not understood"),
        ("|x|_1 >= 0", "", "'_1' is not understood"),
        ("x*(1 - x) >= x(1 - x)", "", r"write x\*\("),
        ("abs(x < 1) >= 0", "", "holds a comparison"),
        (stats.Expectation(stats.Binomial("b", sympy.Symbol("n"), 0.5)) <= 1, "", "not supported"),
        ("x <= inf", "", "infinity is not a number"),
        ("x <= 2", "x <= 1,000", "comma beside a number"),
        ("L <= 1", "0 < L, s <= 1/L", "two ways"),
        ("sum(1, k=1..floor(x)) >= x", "1 < x < 3", "x is rounded"),
        ("norm(x - y) >= 0", "x in R^3", "declare 'y in R"),
        ("E[z^2] = s^2", "z ~ Normal(0, s^2)", "standard deviation"),
        ("E[z^2] = 4", "z ~ N(0, 4)", "standard deviation"),
        (sympy.Symbol("n", odd=True) ** 2 >= sympy.Symbol("n") / 2, "", "not supported"),
        (sympy.Symbol("x") >= 0, sympy.Symbol("x", positive=True) <= 5, "two different symbols"),
        (sympy.Symbol("x") >= sympy.EulerGamma, "x > 1", "not supported"),
        (sympy.Eq(*sympy.symbols("A B", commutative=False)), "", "not supported"),
    ],
    ids=str,
)
def test_what_would_be_misread_is_refused(inequality, where, cause):
    with pytest.raises(InputError, match=cause):
        check(inequality, where)


def test_the_command_prints_the_margin_and_joins_domains(cli):
    done = cli("check", "x + y <= 2 - 1e-20", "--where", "x <= 1", "--where", "y <= 1")
    assert done.status == 1
    assert "x = 1, y = 1\n  left = 2, right = 2, margin = -1e-20" in done.out


def test_a_replay_that_starts_with_a_minus_sign_runs(cli):
    replay = check("-h*x <= -w").replay
    assert cli(*shlex.split(replay)[1:], "--json").json["replay"] == replay


def test_a_missing_file_of_steps_is_not_taken_for_a_formula(cli):
    done = cli("check", "proof.txt")
    assert done.status == 2
    assert "compares nothing" not in done.err
