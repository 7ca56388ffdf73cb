import math
import random
import runpy
import shlex
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy
from flint import ctx

from random_formulas import mangled
from random_inequalities import RandomInequality
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.inequalities import Step, check, read_steps

SUITE = list(
    runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "inequalities.py"))["read_suite"]()
)
QUICK = {
    "exponential below a parabola", "logarithm near 1", "Bernoulli", "Jordan", "Schur", "Nesbitt", "descent step",
    "solving a quadratic bound", "harmonic sum", "Cauchy and Schwarz", "three points", "Gibbs", "Pinsker", "Mills",
    "strong monotonicity gives a contraction", "chi-square moment generating function", "Khintchine",
    "Fenchel and Young for the entropy", "variance of Student's t", "hyperbolic cosine", "Chebyshev's sum",
}  # fmt: skip


def numbers(result):
    return {name: float(Fraction(value)) for name, value in result.witness.items()}


@pytest.mark.parametrize("case", [c for c in SUITE if not c.true], ids=lambda case: case.name)
def test_every_false_twin_is_refuted_and_its_replay_too(case):
    result = check(case.inequality, case.where, work=30_000)
    assert result.verdict == "refuted"
    _, _, inequality, _, where = shlex.split(result.replay)
    assert check(inequality, where, work=30_000).witness == result.witness


@pytest.mark.parametrize("case", [c for c in SUITE if c.true and c.name in QUICK], ids=lambda case: case.name)
def test_textbook_inequalities_are_proved(case):
    assert check(case.inequality, case.where, work=30_000).verdict == "proved"


def test_lemma_3_8_is_refuted_however_large_its_constant():
    where = "z ~ Normal(0, 1); nu >= 1000; a >= 4; abs(lambda) <= 1/a"
    at = numbers(check("E[exp(lambda*z^2)] <= exp(nu^2*lambda^2/2)", where))
    assert -math.log1p(-2 * at["lambda"]) > (at["nu"] * at["lambda"]) ** 2


def test_the_moment_bound_of_lemma_11_fails_from_dimension_3():
    claim = "E[exp(lambda*norm(z)^2)] <= exp(n*lambda*s^2 + 4*lambda^2*s^4)"
    where = "z ~ Normal(0, s)^n; 0 < lambda <= 1/(4*s^2)"
    assert check(claim, where + "; n <= 2", work=30_000).verdict == "proved"
    for limit in ("", "; n = 3"):
        at = numbers(check(claim, where + limit))
        n, u = at["n"], at["lambda"] * at["s"] ** 2
        assert n >= 3
        assert -n / 2 * math.log1p(-2 * u) > n * u + 4 * u**2


def test_equation_42_is_refuted():
    claim = "P[norm(z)^2 >= (4*epsilon + 1 + n)*s^2] <= exp(-epsilon)"
    at = numbers(check(claim, "z ~ Normal(0, s)^n; epsilon > 0"))
    level = (4 * at["epsilon"] + 1 + at["n"]) / 2
    assert mpmath.gammainc(at["n"] / 2, level, regularized=True) > math.exp(-at["epsilon"])


@pytest.mark.parametrize(
    ("inequality", "where", "verdict"),
    [
        ("0.1 + 0.2 <= 0.3", "", "proved"),
        ("0.1 + 0.2 < 0.3", "", "refuted"),
        ("sqrt(3 + 2*sqrt(2)) <= 1 + sqrt(2)", "", "proved"),
        ("exp(pi*sqrt(163)) >= 262537412640768744", "", "refuted"),
        ("(x + 1e30)^2 - 1e60 - 2e30*x >= x^2", "", "proved"),
        ("sin(x)^2 + cos(x)^2 = 1", "", "proved"),
        ("(x - 1/3)^2 > 0", "", "refuted"),
        ("x^2 > 0", "x != 0", "proved"),
        ("exp(x) > 1 + x", "x > 0", "proved"),
        ("n^2 >= n", "n integer", "proved"),
        ("n^2 >= n", "", "refuted"),
        ("2^n >= n^2", "n integer, n >= 4", "proved"),
        ("2^n >= n^2", "n in 1..9", "refuted"),
        ("x^p <= 1", "x in [0, 1]; p >= 0", "proved"),
        ("ceil(x) <= 2*x", "x >= 1", "proved"),
        ("ceil(x) <= 2*x", "x positive", "refuted"),
        ("x*y <= 0.5", "x^2 + y^2 = 1", "proved"),
        ("x*y <= 0.49", "x^2 + y^2 = 1", "refuted"),
        ("x + y <= 1.58", "x^3 + y^3 = 1; x, y >= 0", "refuted"),
        ("x + y <= -1.39", "exp(x) + exp(y) = 1", "refuted"),
        ("sum(p^2) >= 0.0201", "p in R^50; p >= 0; sum(p) = 1", "refuted"),
        ("x*y < 1", "0 < x, y < 1", "proved"),
        ("x*y < 1", "0 < x, y <= 1", "refuted"),
        ("(x - 1.2345678)^2 >= 1e-12", "", "refuted"),
        ("log(x) <= 360*x^0.001", "x > 0", "refuted"),
        ("x <= 1e-402", "0 < x < 1e-401", "inconclusive"),  # No float lies there.
        ("sin(x)^2 <= x^2", "", "proved"),
        ("(a*x + b*y + c*z)^2 <= (a^2 + b^2 + c^2)*(x^2 + y^2 + z^2)", "", "proved"),
        ("(3*x - 1.1)^2 > 0", "", "refuted"),
        ("exp(-1e12*(x - 0.37)^2) <= 0.5", "", "refuted"),
        ("n^2 + n + 41 > 1e-300*n^3", "n in N", "refuted"),
        ("x/(x + 1e-400) >= 0.5", "x > 0", "refuted"),
        ("E[log(1 + exp(z))] <= 0.807", "z ~ Normal(0, 1)", "proved"),
        ("E[log(1 + exp(z))] <= 0.806", "z ~ Normal(0, 1)", "refuted"),
        ("(1 - mu/L)^k <= exp(-k*mu/L)", "0 < mu <= L; k >= 0", "proved"),
        ("n^3 <= 3^n", "n in N", "proved"),
        ("x^6 - 3*x + 3 > 0", "", "proved"),
        ("x^n <= 1e6", "x = 1.000001; n = 1e8", "refuted"),
        ("sum(k, k=1..n) = n*(n + 1)/2", "", "proved"),
        ("sum(1/sqrt(k)) >= sqrt(N)", "", "proved"),
        ("prod(1 + a) <= 1 + sum(a)", "a in R^n; a >= 0", "refuted"),
        ("dot(x, 1/x) = 3", "x in R^3; x > 0", "proved"),
        ("dot(x, y) <= 1", "x, y in R^n; norm(x) <= 1; ||y|| <= 1", "proved"),
        ("x1*x2 <= norm(x)^2/2", "x in R^2", "proved"),
        ("max(a[k], k=2..3) <= a[3]", "a in R^3; a[k] <= a[k+1] for all k", "proved"),
    ],
)
def test_verdicts(inequality, where, verdict):
    assert check(inequality, where, work=30_000).verdict == verdict


@pytest.mark.parametrize(
    ("inequality", "where", "place"),
    [
        ("x/x <= 1", "", "x = 0"),
        ("sqrt(x)^2 <= x", "", "x = -1"),
        ("exp(log(x)) >= x", "x >= 0", "x = 0"),
        ("1/x^2 > 0", "-1 <= x <= 1", "x = 0"),
        ("sum(0*log(x - k), k=1..2) <= 1", "x >= 2", "x = 2"),
    ],
)
def test_a_side_that_is_undefined_somewhere_is_neither_proved_nor_refuted(inequality, where, place):
    result = check(inequality, where, work=1000)
    assert result.verdict == "consistent"
    assert f"undefined at {place}" in result.links[0].notes[0]


def test_what_is_not_proved_comes_with_its_tightest_point():
    result = check("Gamma(x) >= 0.8856*x/(x + 1e-9) - abs(sin(1/y))/1e9", "1 < x < 2; 0 < y < 1", work=400)
    assert (result.verdict, result.witness, result.replay) == ("consistent", None, None)
    assert float(result.tightest.values["x"]) == pytest.approx(1.4616, abs=0.02)


def test_random_inequalities_agree_with_mpmath():
    verdicts = []
    for seed in range(90):
        case = RandomInequality(random.Random(seed))
        try:
            result = check(case.inequality, case.where, work=150)
        except InputError as error:
            assert "no point" not in str(error) or case.failure() is None
            continue
        verdicts.append(result.verdict)
        if result.verdict == "proved":
            assert case.failure() is None, case.inequality
        elif result.verdict == "refuted":
            assert case.could_fail_at(result.witness), case.inequality
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 10


def test_mangled_input_gives_a_verdict_or_one_line_of_error():
    generator, outcomes = random.Random(0), set()
    for case in SUITE[80:] * 3:
        texts, i = [case.inequality, case.where], generator.randrange(2)
        texts[i] = mangled(generator, texts[i])
        try:
            outcomes.add(check(*texts, work=20).verdict)
        except InputError as error:
            outcomes.add(str(error).count("\n"))
    assert {0, "refuted"} <= outcomes <= {0, "refuted", "proved", "consistent", "inconclusive"}


def test_a_chain_names_its_first_broken_link():
    result = check("-x^2 <= 0 <= x <= 1 + x^2 <= 2")
    assert [link.verdict for link in result.links] == ["proved", "refuted", "proved", "refuted"]
    assert (result.broken.name, result.broken.statement, result.witness) == ("link 2", "0 <= x", {"x": "-1"})


def test_a_file_of_steps(tmp_path):
    path = tmp_path / "proof.txt"
    lines = [
        "# Lemma 2",
        "where a, b > 0",
        "expand: (a + b)^2 = a^2 + 2*a*b + b^2",
        "Young: <= 2*a^2 + 2*b^2",
    ]
    path.write_text("\n".join([*lines, "", "(7): ≤ 3*a^2 where b <= a  # too hasty"]), encoding="utf-16")
    steps = read_steps(path)
    assert steps[2] == Step("(7)", "2*a^2 + 2*b^2 ≤ 3*a^2", "a, b > 0; b <= a")
    result = check(steps)
    assert ([link.verdict for link in result.links[:2]], result.broken.name) == (["proved"] * 2, "(7)")
    path.write_text("where x > 0\nfirst: x + 1")
    with pytest.raises(InputError, match="line 2"):
        read_steps(path)


def test_sympy_objects_bring_their_assumptions():
    x, y = sympy.Symbol("x", positive=True), sympy.Symbol("lambda")
    n, k = sympy.symbols("n k", integer=True, positive=True)
    assert check(sympy.log(x) <= x - 1).verdict == "proved"
    assert check(sympy.Sum(1 / k**2, (k, 1, n)) <= 2 - 1 / n).verdict == "proved"
    assert check(sympy.Max(x, abs(y)) <= sympy.E, [(y > -1) & (y < 1), "x < 2.7"]).verdict == "proved"
    assert check(y * 0.1 <= sympy.Rational(3, 10), y <= 3).verdict == "proved"
    assert check(x**2 > x, x >= 1).replay == 'sgdbounds check "x^2 > x" --where "x > 0; x >= 1; x = 1"'


def test_sympy_random_variables():
    from sympy import stats

    t, z, die = sympy.Symbol("t", positive=True), stats.Normal("z", 0, 2), stats.Die("d")
    assert check(stats.Expectation(sympy.exp(t * z)) <= sympy.exp(2 * t**2)).verdict == "proved"
    assert check(stats.Probability(die > 4) <= 0.3).broken.point.left == "0.333333"


@pytest.mark.parametrize(
    ("inequality", "where", "cause"),
    [
        ("x + 1", "", "compares nothing"),
        ("x <=", "", "compares nothing"),
        ("x != 1", "", "belongs in the domain"),
        ("2*xy <= x^2 + y^2", "", r"write x\*y"),
        ("x <= 1", "x > 2; x < 1", "no point meets"),
        ("x <= 1", "a < x, y < b", "two ways"),
        ("x <= 1", "x is small", "not a condition"),
        ("z <= 1", "z ~ Normal(0, 1)", "belongs inside"),
        ("E[z] <= 1", "", "no random variable"),
        ("E[z] <= 1", "z ~ Normal(0)", r"Normal\(mean, deviation\)"),
        ("E[z] <= 1", "z ~ Normall(0, 1)", "did you mean 'Normal'"),
        ("E[z] <= 1", "z ~ Table(1: 0.5, 2: 0.4)", "add up to 1"),
        ("E[z] <= 1", "z ~ Rademacher; z ~ Uniform(0, 1)", "declared twice"),
        ("norm(x + y) <= norm(x) + norm(y)", "", "declare 'x in R"),
        ("x <= y", "x, y in R^2", "compares vectors"),
        ("norm(x + y) >= 1", "x in R^2; y in R^3", "differ in dimension"),
        ("norm(x) >= 0", "x in R^1e9", "limit of 200"),
        ("sum(1/k, k=1..1e9) <= 9", "", "limit of 10000"),
        ("log(k) <= sum(1/k, k=1..n)", "", "both an index and a variable"),
        ("<=".join("x" * 300), "", "limit of 200"),
        ("x <= 1", "x > 0;" * 2000, "limit of 10000"),
        (sympy.Symbol("x", positive=True) > 0, "", "evaluate=False"),
        (3, "", "must be text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_the_cause(inequality, where, cause):
    with pytest.raises(InputError, match=cause):
        check(inequality, where)


def test_the_search_reports_progress_and_a_spent_budget_gives_no_verdict():
    calls = []
    claim = ("sum(a[k]/sqrt(sum(a[j], j=1..k)), k=1..n) <= 2*sqrt(sum(a))", "a in R^n; a > 0")
    assert check(*claim, work=400, progress=lambda *pair: calls.append(pair)).verdict == "consistent"
    assert len(calls) > 2
    assert calls == sorted(calls)
    assert calls[-1] == (0.4, 0.4)
    assert check(*claim, work=1).verdict == "inconclusive"


def test_threads_get_the_same_answers_and_no_global_state_changes(capsys):
    cases = [case for case in SUITE if case.name in ("Jordan", "Nesbitt", "Mills")]
    before = ctx.prec, mpmath.mp.prec, np.geterr(), np.random.get_state()[1].tolist()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda case: check(case.inequality, case.where, work=30_000), cases))
    assert [result.verdict for result in results] == ["proved", "refuted"] * 3
    assert (ctx.prec, mpmath.mp.prec, np.geterr(), np.random.get_state()[1].tolist()) == before
    assert capsys.readouterr() == ("", "")


def test_a_ratio_in_an_exponent_is_proved_in_few_steps():
    assert check("b*exp(-a/b) >= b - a", "0 < a <= b", work=150).verdict == "proved"
