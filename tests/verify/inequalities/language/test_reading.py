"""Names, shapes and indices: a statement is read as it was meant, or refused, and the reading is shown."""

import random
import shlex

import pytest

from random_statements import RandomStatement
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities import Step, check
from sgdbounds_verify.inequalities.language import read
from sgdbounds_verify.inequalities.language.printing import sentence

WORK = 6000


@pytest.mark.parametrize(
    ("true", "false", "where"),
    [
        # Subscripts
        ("sum(b_j, j=1..3)^2 <= 3*sum(b_j^2, j=1..3)", "sum(b_j, j=1..3)^2 >= 3*sum(b_j^2, j=1..3)", ""),
        ("sum(s_t, t=1..T) <= 2*sqrt(T)", "sum(s_t, t=1..T) <= 1.9*sqrt(T)", "s_t = 1/sqrt(t)"),
        ("sum(s_t, t=1..2) = 3*s/2", "sum(s_t, t=1..2) = 2*s", "s_t = s/t"),
        ("u_1 > 0", "u_1 > u_2", "u_k > 0"),
        ("sum(u_k, k=1..2) > u_2", "sum(u_k, k=1..2) > 1", "u > 0"),
        ("u_3 <= u_0/8", "u_3 <= u_0/9", "u_{k+1} <= u_k/2"),
        ("u_{k+2} <= u_k", "u_{k+2} < u_k", "uₖ₊₁ <= uₖ"),
        ("u[2] <= 1", "u[2] <= 0.9", "u[k] <= v[k+1]; v[k] <= 1"),
        # Indices
        ("r[5] <= r[3]", "r[3] <= r[2]", "r in R^5; r[k+1] <= r[k]; k >= 3"),
        ("r[5] <= r[3]", "r[3] <= r[2]", "r in R^5; r[k+1] <= r[k] for k > 2"),
        ("r[3] <= r[1]", "r[4] <= r[3]", "r in R^5; for k = 1, ..., 2: r[k+1] <= r[k]"),
        ("r[k] <= r[1]/3^(k-1)", "r[k] <= r[1]/3^k", "r in R^4; r[k+1] <= r[k]/3"),
        ("r[3] <= 1/3", "r[3] <= 1/4", "r in R^3; r[k] <= 1/k"),
        ("r[3] <= 1/2", "r[1] <= 100", "r in R^3; r[k+1] <= 1/k"),
        ("r[3] <= 1/4", "r[1] <= 100", "r in R^3; r[k+1] <= k^-2"),
        ("r[1] <= r[3]", "r[1] = r[3]", "r in R^3; r[i] <= r[j] for i < j"),
        ("r[1] + r[3] <= 1", "2*r[1] <= 1", "r in R^3; r[i] + r[j] <= 1; i != j"),
        ("r[4] >= 0", "r[3] >= 0", "r in R^4; r[2*k] >= 0"),
        ("r[3] <= 1", "r[3] <= 0", "r in R^3; for all k, r[k] <= 1"),
        ("r[3] <= r[2]", "r[2] <= r[1]", "for all k >= 2, r[k+1] <= r[k]"),
        ("r[3] <= r[0]", "r[3] < r[0]", "r[N+1] <= r[N]"),
        ("1/s[t+1] >= 1/s[t]", "1/s[t+1] > 1/s[t]", "s[t] > 0; s[t+1] <= s[t]"),
        ("r[k+1] <= 1/2", "r[k+1] <= 1/4", "r[k] <= 1/k; r[k+1] <= r[k]/2"),
        ("c_t^3 >= 0", "c_f^3 >= 0", "c_t >= 0"),
        ("r[7] <= r[1]", "r[7] < r[1]", "r in R^7; r[k+6] <= r[k]"),
        ("r[k0+1] <= 1", "r[1] <= 1", "r[k0] <= 1; r[k+1] <= r[k]; k0 = 2"),
        ("s_1 <= s_0/3", "s_1 <= s_0/4", "s_t = s_0/(t + 2); s_0 >= 0"),
        ("r[3] <= r[2] + 1", "r[2] <= r[1] + 9", "r in R^3; r[k+1] <= r[k] + 1/(k - 1)"),
        ("u_1*u_k > 0", "u_1*u_k > 1", "u_k > 0"),
        # Counts
        ("sum(k, k=1..n) >= 1", "sum(k, k=1..n) >= 2", "n <= 3"),
        ("sum(k, k=1..n) >= 0", "sum(k, k=1..n) >= 1", "-2 <= n <= 3"),
        ("sum(1, k=1..n) <= n <= n^2", "sum(1, k=1..n) <= n < n^2", ""),
        # Vectors
        ("norm(v) > 0", "norm(v) < norm(v, 1)", "v in R^3; v != 0"),
        ("norm(v - w) > 0", "abs(v1 - w1) > 0", "v, w in R^2; v != w"),
        ("norm((v + t) - v) = 3*abs(t)", "norm((v + t) - v) <= abs(t)", "v in R^9; t real"),
        ("sum(v/v) = n", "mean(v/v) = n", "v in R^n; v > 0"),
        ("2*(v + w) - w = 2*v + w", "v + w = v", "v, w in R^n"),
        ("<v, w> <= 1", "v^T w < 0", "v, w in R^n; <v, w> <= 0"),
        ("norm(v1 - v) = norm(w)", "norm(v1) = norm(w)", "v, w in R^2; v1 = v + w"),
        ("norm(g[1] + g[2])^2 <= 4", "norm(g[1] + g[2])^2 <= 3", "g[t] in R^d; norm(g[t])^2 <= 1"),
        ("norm(g[1])^2 = 2", "norm(g[1]) <= 1", "g[t] in R^2; g[t] = 1"),
        # Declared names
        ("2*a*b <= e*a^2 + b^2/e", "2*a*b <= e*a^2 + b^2", "a, b, e > 0"),
        ("pi < 1", "pi > 0.5", "0 < pi < 1"),
        ("log(x) <= 1", "log(x) < 1", "0 < x <= e"),
        ("x*y > 0", "x*y > 1", "for all x > 0, y > 0"),
        ("m*n >= 1", "m*n > 1", "integers m, n >= 1"),
        ("(n - m)^2 >= n - m", "n > m", "1 <= m <= n integers"),
        # Cases
        ("x^2 >= 1", "x >= 1", "x <= -1 or x >= 1"),
        ("x*y > 0", "x > 0", "(x > 0 and y > 0) or (x < 0 and y < 0)"),
        ("x > 1", "x > 2", "x > 0; x < -1 or x > 1"),
        ("s^2 = 1", "s^3 = 1", "s in {-1, 1}"),
        ("norm(s)^2 = 2", "sum(s) >= 0", "s in {-1, 1}^2"),
        ("n^2 <= 3*n", "n^2 < 3*n", "n in {1, 2, ..., 3}"),
    ],
)
def test_the_true_one_is_proved_and_its_twin_refuted(true, false, where):
    assert check(true, where, work=WORK).verdict == "proved"
    refuted = check(false, where, work=WORK)
    assert refuted.verdict == "refuted"
    assert check(*shlex.split(refuted.replay)[2::2], work=WORK).verdict == "refuted"


@pytest.mark.parametrize(
    "where", ["n in Z", "n integer", "n >= m - 5; m >= 1", "n^2 <= 50", "n < 1", "n = m - 3"]
)
def test_a_count_starts_at_1_only_if_the_domain_gives_no_other_start(where):
    assert int(check("sum(q^k, k=0..n) > 1", f"q > 0; {where}", work=WORK).witness["n"]) <= 0


@pytest.mark.parametrize(
    ("inequality", "where", "cause"),
    [
        ("norm(A*B - B*A) = 0", "A, B in R^{2×2}", "matrices"),
        ("norm(A) >= 0", "A in R^(m*n)", "matrices"),
        ("norm(A) >= 0", "A in R^(3x3)", "matrices"),
        ("norm(A) >= 0", "A in R^{m x n}", "matrices"),
        ("norm(A) >= 0", "A = [[1, 2], [3, 4]]", "matrices"),
        ("A[1, 2] >= 0", "", "matrices"),
        ("A[1][2] >= 0", "", "matrices"),
        ("x <= 1/0", "", "'x <= 1/0': it divides by zero"),
        ("x <= 1", "x <= log(-1)", "where 'x <= log"),
        ("k^-1/2 <= 1", "k >= 1", "ambiguous"),
        ("log(x + y) >= 1", "e <= x + y", "declare 'e real'"),
        ("Gamma(1 - Gamma) <= 1/4", "0 < Gamma < 1", "both a function and a variable"),
        ("dot(v, w) <= 1", "v, w in R^n; |v| <= 1", r"norm\(...\), or abs"),
        ("e^-3y <= 1", "y > 0", "ambiguous"),
        ("q^2k <= 1", "0 < q < 1", "ambiguous"),
        ("e^2 y <= 1", "y < 0", "ambiguous"),
        ("√2x <= 1", "x < 0", "ambiguous"),
        ("|2|x| - 1| >= 0", "", "two ways"),
        ("norm(v) >= 0", "v, w in R^2; v·w <= 0", "two vectors"),
        ("norm(v - v + w) >= 0", "v in R^2; w in R^3", "differ in dimension"),
        ("sum(v - m) >= 0", "v in R^2", "declare 'm in R"),
        ("v[4] - v[4] = 0", "v in R^3", "outside v"),
        ("v0 >= 0", "v in R^3", "outside v"),
        ("z - z <= 0", "z ~ Normal(0, 1)", "belongs inside"),
        ("E[y] <= y", "z ~ Normal(0, 1)", "no random variable"),
        ("sum(1/k, k=1..n) >= 1", "n real", "must be an integer"),
        ("sum(1/k, k=1..n) <= n - 1", "k >= 2", "both an index and a variable"),
        ("sum(s, t=1..T) <= 2*sqrt(T)", "s = 1/sqrt(t)", "both an index and a variable"),
        ("sum(ak, k=1..3) >= 0", "", r"write a\[k\]"),
        ("sum(sum(a_ij, i=1..2), j=1..2) >= 0", "", "one position"),
        ("y_1 <= y1", "", "two spellings"),
        ("r[k] <= r[1]", "r in R^5; r[k+1] <= r[k]; k >= 3", "depends on whether"),
        ("r[i] = r[j]", "r in R^2; r[i] <= r[j]", "depends on whether"),
        ("r[2] <= 1", "r in R^5; r[k] <= c; c = 1/k", "must be an integer"),
        ("r[1] >= 0", "r in R^2; r[k] <= 0 or r[k] >= 1", "'or' cannot join"),
        ("x > 0", "x > 1 and y > 0 or y < 0", "two ways"),
        pytest.param("x > 0", "(x > 0 and " * 700 + "x > 0" + ")" * 700, "nested deeper", id="deep"),
        ("x > 0", "x > 1 for y > 0", "no index"),
        ("f(x) >= 0", "f convex; f(y) >= 0 for all y", "every y"),
        ("f(x) >= 0", "f convex; for all y in R^n, f(y) >= 0", "only an index"),
        ("a <= 0", "for all c > 0, a <= c", "no index"),
        ("a <= 0", "for all c, a <= c^2", "every c"),
        ("n > 0", "integer n, x > 0", "two ways"),
        ("x^2 = x", "x in 0.0..1.0", "steps of 1"),
        ("s_t <= 1", "s_t = 1/t", "t may be an index"),
        ("x + e >= x", "-d <= e <= d", "declare 'e real'"),
        ("x >= y", "x = y + e", "declare 'e real'"),
        ("max(y*(1 - y), 0 <= y <= 1) <= 0", "", "integers only"),
        ("E[z^2] = 1/2", "z ~ Uniform{0, 1}", "Table"),
        ("r[t + 1/2] >= 1", "r[t] >= 1", "no integer"),
        ("r[k+1] <= 1/(k + 1)", "r[k] <= 1/k; r[k+1] <= r[k]", "depends on whether"),
        ("r[1] <= 1", "r[N] <= 1; r[k+1] <= r[k]", "depends on whether"),
        ("r[1] <= 1", "r[n] <= 1; r[k+1] <= r[k]", "depends on whether"),
        ("f(x) >= 0", "f convex; x real", "where a vector belongs"),
        ("f(x) >= f(y)", "f convex; x in R^2; y in R^3", "differ in dimension"),
        ("r[k+1] <= r[0]/2^(k+1)", "r[k] <= r[0]/2^k; r[k+1] <= r[k]", "depends on whether"),
        ("r[k+2] <= r[k+1]", "r[k+1] <= r[k]; r[k+1] = 1 - r[k]/2", "depends on whether"),
        ("r[k+1] = (k + 1)^2", "r[k] = k^2; r[k+1] >= r[k] + 2*k", "depends on whether"),
        ("r[0] <= 1", "r[k+1] <= 1/(k + 2)", "depends on whether"),
        ("r[2*k] <= 1", "r[k] <= 1; r[2*k] <= 2*r[k]", "depends on whether"),
        ("r[n] <= 1", "r[m] <= 1; m <= n; r[k+1] <= 2*r[k]", "depends on whether"),
        ("r[n] <= 0", "r[1] = 0; r[k+1] <= r[k] - 1/(k - 3)^2", "undefined at k = 3"),
        ("r[1]^2 >= r[1]", "r[k] integer for k >= 2", "or none is"),
        ("r_1 <= 0", "r_k+1 <= r_k/2", r"write x_\{k\+1\}"),
        ("n <= 1", "1 <= n, x <= 1", "two ways"),
        ("b >= 1", "0 < a, b, n in N", "two ways"),
        ("x > y", "x > 1 y > 0", "separate conditions"),
        ("0 <= x\ny <= 1", "", "lines would be multiplied"),
        ("norm(x* - x) >= 0", "x in R^n", "minimiser"),
        ("x^T y <= x^T x", "", "declare 'x in R"),
        ("norm(a*x, 1) <= norm(a*x)", "a > 0; x != 0", "declare"),
        ("logn <= n", "n >= 1", r"write log\(n\)"),
        ("½*x^2 >= 0", "", "slash"),
        ("√a[k] >= 0", "a > 0", "ambiguous"),
        ("ε > 0", "eps > 0", "two spellings"),
        ("E[z^2] <= 1", "z ~ N(0, I)", "no dimension"),
        ("E[z^2] <= s^2/n", "z ~ Normal(0, s^2/n)", "standard deviation"),
        ("E[x*y] <= 0", "x, y ~ Normal(0, 1); E[x*y] = r", "independent"),
        ("E[z | y] >= 0", "z, y ~ Normal(0, 1)", "conditional"),
    ],
)
def test_what_has_no_one_meaning_is_refused(inequality, where, cause):
    with pytest.raises(InputError, match=cause):
        check(inequality, where, work=WORK)


@pytest.mark.parametrize(
    ("inequality", "where"),
    [
        ("E[T] - E[T] = 0", "T ~ StudentT(1)"),
        ("E[T] - E[T] >= 1", "T ~ StudentT(1)"),
        ("0*E[T^2] = 0", "T ~ StudentT(2)"),
        ("2*E[T^2] - E[T^2] <= 1", "T ~ StudentT(2)"),
        ("sum(v[k+2] - v[k+2], k=1..2) = 0", "v in R^2"),
    ],
)
def test_what_does_not_exist_decides_nothing_by_cancelling(inequality, where):
    assert check(inequality, where, work=300).verdict == "inconclusive"


def test_nothing_is_proved_without_a_point_that_meets_the_conditions():
    with pytest.raises(InputError, match="no point meets"):
        check("x <= 0", "x, y > 0; x*y > 1; x + y < 1", work=WORK)
    assert check("x <= 1", "x*exp(x) = 1", work=500).verdict == "inconclusive"
    assert check("u[n] <= 2", "n >= 300; u[1] <= 1; u[k+1] <= u[k]/2 + 1", work=WORK).verdict == "proved"


def test_nested_sums_and_inner_products_are_read_in_little_time():
    sums = "sum(" * 30 + "a[k0]" + "".join(f", k{i}=1..1)" for i in range(30))
    products = "dot(x, x*" * 30 + "1" + ")" * 30
    assert check(f"{sums}^2 + {products} >= -1", "x in R^1", work=500).verdict == "proved"


def test_rounding_suggests_no_violation():
    where = "u, v, p, q in R^2; <u - p, q - p> <= 0; <v - q, p - q> <= 0"
    assert check("norm(p - q) <= norm(u - v)", where, work=600).verdict in ("consistent", "proved")


def test_the_reading_shows_every_variable_and_every_clause(cli):
    claim, where = "sum(a_k, k=1..n) <= e*n", "a in R^n; a_{k+1} <= a_k for k >= 2; 0 < e < 1"
    reading = (
        "for every integer n >= 1, real e and a in R^n with a[k + 1] <= a[k] for k = 2..n - 1; 0 < e < 1: "
        "sum(a[k], k=1..n) <= e*n"
    )
    assert f"read as: {reading}\n" in cli("check", claim, "--where", where).out
    document = cli("check", claim, "--where", where, "--json").json
    assert document["reading"] == document["links"][0]["reading"] == reading


def test_a_range_is_shown_without_the_position_at_which_its_clause_is_undefined():
    assert "for k = 1..2:" in check("r[3] <= 1", "r in R^3; r[k+1] <= 1/k", work=WORK).reading


def test_the_steps_of_a_proof_agree_on_what_is_a_count():
    steps = [Step("sum", "sum(1, k=1..T) <= T"), Step("square", "T <= T^2")]
    assert check(steps, work=WORK).verdict == "proved"
    assert check(steps[1:], work=WORK).verdict == "refuted"


def test_generated_statements_agree_with_brute_force():
    verdicts = []
    for seed in range(120):
        case = RandomStatement(random.Random(seed))
        shown = (case.inequality, case.where)
        try:
            result = check(case.inequality, case.where, work=150)
        except InputError as error:
            assert "no point meets" in str(error), shown
            assert not any(map(case.allows, case.points())), shown
            continue
        verdicts.append(result.verdict)
        if result.verdict == "refuted":
            assert case.fails_at(case.point(result.witness)), shown
        elif result.verdict == "proved":
            assert not any(map(case.fails_at, case.points())), shown
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 15


def test_an_induction_step_is_not_proved_by_assuming_its_claim():
    # It fails at r[k] = -sqrt(2) alone, which no search finds.
    assert check("r[k+1] < 1", "r[k] < 1; r[k+1] <= 1 - (r[k]^2 - 2)^2", work=600).verdict == "consistent"
    assert check("r[k+1] <= 1", "r[k] <= 1; r[k+1] <= 1 - (r[k]^2 - 2)^2", work=600).verdict == "proved"


@pytest.mark.parametrize(
    ("inequality", "where", "implied"),
    [
        ("E[<g, h>] = 0", "g, h in R^n; E[g] = 0; E[h] = 0", "given the earlier ones"),
        ("E[<g, y>] = 0", "g, y in R^n; E[g] = 0", "fixed before the draws"),
        ("E[X*Y] = 0", "X, Y ~ Rademacher", "(all drawn independently)"),
        ("E[X^2] > 0", "X ~ Normal(0, s); s >= 0", "(s > 0)"),
        ("L*f(x) <= L*f(y)", "f L-smooth; f(x) <= f(y)", "(L > 0)"),
        ("g = grad f(x)", "f convex; g in subgrad f(x)", "(f differentiable)"),
    ],
)
def test_the_reading_shows_what_a_proof_takes_for_granted(inequality, where, implied):
    assert implied in sentence(*read(inequality, where))


def test_the_reading_does_not_make_a_constant_positive_that_may_be_0():
    assert "> 0" not in sentence(*read("f(x) <= f(y)", "f mu-strongly convex; mu >= 0"))
