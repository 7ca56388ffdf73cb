import math

import pytest

from sgdbounds import InputError, check
from sgdbounds_verify.inequalities.functions import deciding

WORK = 100_000
START = "f 1-smooth convex; m = argmin(f); x[0] in R^n; norm(x[0] - m) <= 1; "
HEAVY_BALL = "x[1] = x[0] - grad f(x[0])/2; x[k+1] = x[k] - grad f(x[k])/2 + (x[k] - x[k-1])/2"
PROXIMAL = START.replace("(f)", "(f + h)") + "h convex; x[k+1] = prox(h, x[k] - grad f(x[k]))"
PROJECTED = START.replace("(f)", "(f, C)") + "C convex set; x[k+1] = proj(C, x[k] - grad f(x[k]))"
SUBGRADIENT = START.replace("smooth", "Lipschitz") + "g[k] in subgrad f(x[k]); x[k+1] = x[k] - g[k]/4"
NESTEROV = "y[0] = x[0]; x[k+1] = y[k] - grad f(y[k]); y[k+1] = x[k+1] + k/(k + 3)*(x[k+1] - x[k])"


@pytest.mark.parametrize(
    ("claim", "where", "tightest", "larger_holds"),
    [
        ("exp(x) <= 1 + x + c*x^2", "x <= 1", math.e - 2, True),
        ("x^2 - 3*x >= c", "", -2.25, False),
        ("x*(1 - x) <= c/1000000", "", 250_000, True),
        ("f(x - grad f(x)/L) <= f(x) - c/L*norm(grad f(x))^2", "f L-smooth; x in R^n", 0.5, False),
        ("norm(grad f(y)) <= norm(grad f(x))", "f L-smooth convex; y = x - c*grad f(x)/L", 2, False),
        # Drori and Teboulle (2014): L*R^2/(4*N + 2).
        ("f(x[12]) - f(m) <= 1/c", START + "x[k+1] = x[k] - grad f(x[k])", 50, False),
        # Taylor, Hendrickx and Glineur (2017): L*R^2/(4*N) with a proximal step.
        ("f(x[8]) + h(x[8]) - f(m) - h(m) <= c", PROXIMAL, 1 / 32, True),
        ("f(x[10]) - f(m) <= c", PROJECTED, 1 / 40, True),
        # The gradient's norm is at most L*R/(N + 1), by the same authors.
        ("c*norm(grad f(x[9])) <= 1", START + "x[k+1] = x[k] - grad f(x[k])", 10, False),
        # These values are PEPit's, from benchmarks/steps.py.
        ("f(x[10]) - f(m) <= c", START + HEAVY_BALL, 0.026312, True),
        ("f(x[10]) - f(m) <= c", SUBGRADIENT, 0.45366, True),  # Successive points alone give 0.72.
        ("f(x[20]) - f(m) <= c", START + NESTEROV, 0.0039526, True),
    ],
)
def test_the_tightest_constant_is_bracketed_within_a_thousandth(claim, where, tightest, larger_holds):
    result = check(claim, where, best="c", work=WORK)
    proved, refuted = float(result.best.proved), float(result.best.refuted)
    low, high = (refuted, proved) if larger_holds else (proved, refuted)
    assert low <= tightest <= high <= low + abs(low) / 1000
    assert result.verdict == "proved" and [link.verdict for link in result.links] == ["proved", "refuted"]


@pytest.mark.parametrize("factor", [0.99, 1.01])
def test_a_wrong_worst_case_gives_no_wrong_end(monkeypatch, factor):
    right = deciding.worst_case

    def wrong(*given, **options):
        return (found := right(*given, **options))._replace(value=found.value * factor)

    monkeypatch.setattr(deciding, "worst_case", wrong)
    best = check("f(x[9]) - f(m) <= c", START + "x[k+1] = x[k] - grad f(x[k])", best="c", work=WORK).best
    assert float(best.refuted) < 1 / 38 <= float(best.proved)


def test_values_that_leave_the_domain_empty_widen_the_bracket_and_end_the_search():
    best = check("x <= c", "x <= 1.5; (c - 1.5)^2 >= 0.04", best="c", work=WORK).best
    assert float(best.refuted) <= 1.3 and float(best.proved) >= 1.7


def test_an_end_that_does_not_exist_is_none():
    never, always = (check(claim, best="c", work=WORK) for claim in ("x <= c", "0 <= (x - c)^2"))
    assert (never.verdict, never.best.proved) == ("refuted", None)
    assert (always.verdict, always.best.refuted) == ("proved", None)


@pytest.mark.parametrize(
    ("claim", "name", "cause"),
    [
        ("x <= C", "c", "did you mean 'C'"),
        ("sum(k, k=1..n) <= 9", "n", "real constant"),
        ("0 <= x <= c", "c", "one"),
    ],
)
def test_best_needs_one_comparison_and_a_real_constant(claim, name, cause):
    with pytest.raises(InputError, match=cause):
        check(claim, best=name)
