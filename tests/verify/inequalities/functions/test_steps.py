import re
import runpy
import shlex
from collections import defaultdict
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from random_steps import RandomStep
from sgdbounds import InputError, check

BENCHMARKS = Path(__file__).parents[4] / "benchmarks"
SUITE = list(runpy.run_path(str(BENCHMARKS / "inequalities.py"))["read_suite"](BENCHMARKS / "steps.txt"))
WORK = 50_000
NOISY = "f L-smooth; x in R^n; E[g] = grad f(x)"


@pytest.mark.parametrize("case", [c for c in SUITE if c.true], ids=lambda case: case.name)
def test_true_steps_are_proved_with_a_certificate(case):
    result = check(case.inequality, case.where, work=WORK)
    assert result.verdict == "proved" and result.certificate


@pytest.mark.parametrize("case", [c for c in SUITE if not c.true], ids=lambda case: case.name)
def test_false_twins_are_refuted_and_their_replays_too(case):
    result = check(case.inequality, case.where, work=WORK)
    assert result.verdict == "refuted"
    _, _, inequality, _, where = shlex.split(result.replay)
    assert check(inequality, where, work=WORK).verdict == "refuted"


@pytest.mark.parametrize("seed", range(16))
def test_random_steps_agree_with_real_functions(seed):
    step = RandomStep(seed)
    seen = step.largest_ratio(100)
    below, above = f"{seen - 0.01:.3f}", f"{seen + 0.02 + abs(seen) / 8:.3f}"
    links = [check(step.claim(c), step.where, work=WORK).links[0] for c in (below, above)]
    assert links[0].verdict == "refuted" and step.is_counterexample(links[0], below)
    assert links[1].verdict == "proved" or step.is_counterexample(links[1], above)


def slack(inequality, names):
    """By how much a printed inequality holds, at these numbers and vectors."""
    text = re.sub(r"<([^<>=]*)>", r"dot(\1)", inequality.replace("grad f", "df").replace("^", "**"))
    left, sign, right = re.split(" ([<>])= ", text)
    return (eval(right, names) - eval(left, names)) * (1 if sign == "<" else -1)


@pytest.mark.parametrize(
    "claim",
    [
        "norm(y - m)^2 <= (1 - a*mu)^2*norm(x - m)^2",
        "f(y) - f(m) <= (1 - a*mu)^2*(f(x) - f(m))",
        "f(y) <= f(x) - a/2*norm(grad f(x))^2",
    ],
)
def test_the_printed_lines_add_up_to_the_claim_whatever_the_values(claim):
    where = "0 < mu < L; 0 < a <= 1/L; f L-smooth mu-strongly convex; m = argmin(f); y = x - a*grad f(x)"
    (certificate,) = check(claim, where, work=WORK).certificate
    random = np.random.default_rng(0)
    values, gradients = defaultdict(random.normal), defaultdict(lambda: random.normal(size=3))
    names = {"L": 1.7, "mu": 0.3, "a": 0.41, "x": random.normal(size=3), "m": random.normal(size=3)}
    names |= {"f": lambda u: values[tuple(u)], "df": lambda u: gradients[tuple(u)]}
    names |= {"dot": np.dot, "norm": np.linalg.norm, "y": names["x"] - 0.41 * gradients[tuple(names["x"])]}
    gradients[tuple(names["m"])] = np.zeros(3)
    weights = [eval(line.multiplier.replace("^", "**"), names) for line in certificate.lines]
    assert min(weights) > 0
    slacks = [slack(line.inequality, names) for line in certificate.lines]
    assert np.dot(weights, slacks) == pytest.approx(slack(claim, names))


def test_a_pole_of_the_multipliers_gets_a_case_of_its_own():
    where = (
        "0 < mu <= L; 0 < a <= 2/(L + mu); f L-smooth mu-strongly convex; m = argmin(f); y = x - a*grad f(x)"
    )
    result = check("norm(y - m) <= (1 - a*mu)*norm(x - m)", where, work=WORK)
    assert [part.case for part in result.certificate] == ["", "L - mu = 0"]


def test_a_counterexample_has_simple_numbers_and_fits_the_dimension():
    claim = "<grad f(x), y> <= 0"
    result = check(claim, "f 1-smooth convex; x, y in R^3", work=WORK)
    entries = [Fraction(x) for x in result.witness["y"].strip("[]").split(", ")]
    assert len(entries) == 3 and all(x.denominator <= 10 for x in entries)
    needs_a_plane = "norm(x)*norm(grad f(x)) <= 0", "f convex; <x, grad f(x)> = 0; x in R^"
    assert check(needs_a_plane[0], needs_a_plane[1] + "2", work=WORK).verdict == "refuted"
    assert check(needs_a_plane[0], needs_a_plane[1] + "1", work=3000).verdict == "consistent"


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("f(u) = f(v)", "f L-smooth; u = argmin(f); v = argmin(f)"),
        ("f(u) <= f(x)", "f L-smooth; u = argmin(f); v = argmin(f); x in R^n"),
        (
            "norm(y - m) <= norm(x - m) + a*norm(d)",
            "a > 0; h convex; m = argmin(h); x, d in R^n; y = prox(a*h, x + a*d)",
        ),
        ("f(y) <= f(x)", "a > 0; f convex; x, y in R^n; y = x - a*grad f(y)"),
        ("y = x - (a + b)*grad h(y)", "h convex; a, b > 0; x in R^n; y = prox(a*h + b*h, x)"),
        ("grad f(m) = 0", "f convex; m = argmin(f + f)"),
        ("prox(0*h, x) = x", "h convex; x in R^n"),
        ("E[<g - E[g], x>] = 0", NOISY),
        ("f(0) <= f(x)", "f convex; x in R^n; 0 in subgrad f(0)"),
        ("norm(proj(C, x)) <= norm(x)", "C convex set; 0 in C; x in R^n"),
        ("f(y) < f(x)", "f L-smooth; y = x - a*grad f(x)/L; grad f(x) != 0; 0 < a < 2"),
        ("E[<grad f(x - a*g), g - grad f(x)>] <= 0", f"a > 0; f convex; {NOISY}"),
    ],
)
def test_less_usual_steps_are_proved(claim, where):
    assert check(claim, where, work=WORK).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("f(x)/a <= f(x)/a", "f convex; x in R^n; a >= 0"),
        ("f(x) - f(m) <= 1e400*L*norm(x - m)^2", "f L-smooth convex; m = argmin(f); x in R^n"),
        ("0 <= sqrt(a - 1)*norm(grad f(x))^2", "f convex; x in R^n; a > 0"),
        ("0 <= sqrt(a)*norm(x)^2", "x in R^n; norm(x) <= 1"),
        ("0 <= sqrt(f(x) - f(y))", "f convex; x, y in R^n"),
        ("f(y) >= f(x) + <grad f(x), y - x>", "0 < mu <= L; f L-smooth mu-PL; x, y in R^n"),
    ],
)
def test_what_is_undefined_too_large_for_floats_or_false_only_outside_the_subclass_is_undecided(claim, where):
    assert check(claim, where, work=2000).verdict in ("consistent", "inconclusive")


def test_a_differentiable_function_has_no_slope_at_a_second_minimum():
    where = "f 1-weakly convex; m = argmin(f); x in R^n; f(x) <= f(m)"
    assert check("grad f(x) = 0", where, work=2000).verdict == "consistent"
    assert check("g = 0", f"{where}; g in subgrad f(x)", work=WORK).verdict == "refuted"


def test_nothing_is_proved_from_hypotheses_that_only_more_dimensions_can_meet():
    where = "f convex; x, y in R^1; <x, y> = 0; norm(x) >= 1; norm(y) >= 1"
    assert check("f(x) >= f(y) + <grad f(y), x - y>", where, work=3000).verdict == "inconclusive"


def test_a_claim_that_fails_only_in_a_narrow_window_of_steps_is_refuted_there():
    claim = "f(y) <= f(x) - (a*(1 - a/2) + 1e-4 - (a - 0.37)^2)*norm(grad f(x))^2"
    result = check(claim, "f 1-smooth; y = x - a*grad f(x); 0 < a <= 1", work=WORK)
    assert 0.36 < Fraction(result.witness["a"]) < 0.38


@pytest.mark.parametrize("constant", ["1e-6", "1e7"])
def test_the_scale_of_a_constant_changes_no_verdict(constant):
    where = f"f {constant}-smooth convex; m = argmin(f); y = x - grad f(x)/{constant}"
    found = [check(f"f(y) - f(m) <= {constant}*norm(x - m)^2/{c}", where, work=WORK) for c in (6, 6.1)]
    assert [x.verdict for x in found] == ["proved", "refuted"]


def test_a_counterexample_meets_an_equation_that_no_decimal_does():
    where = "f 1-smooth convex; m = argmin(f); x in R^n; f(x) - f(m) = 1/3"
    assert check("norm(grad f(x))^2 <= 2/3", where, work=WORK).verdict == "proved"
    assert check("norm(grad f(x))^2 <= 0.61", where, work=WORK).verdict == "refuted"


def test_the_origin_is_no_special_point_of_a_function_or_a_set():
    assert check("f(0) <= f(x)", "f convex; x in R^n", work=WORK).verdict == "refuted"
    assert check("norm(proj(C, x)) <= norm(x)", "C convex set; x in R^n", work=WORK).verdict == "refuted"


def test_the_conditions_that_a_class_implies_are_shown():
    (link,) = check("mu*norm(x - y) <= L*norm(x - y)", "f L-smooth mu-strongly convex; x, y in R^n").links
    assert link.verdict == "proved" and "L - mu >= 0" in link.notes[0]


@pytest.mark.parametrize(
    ("claim", "where", "cause"),
    [
        ("f(x) <= 0", "f convex; x in R^n; norm(x)^2 <= -1", "contradictory"),
        ("f(x) <= 0", "f convex; m = argmin(f); x in R^n; f(x) < f(m)", "contradictory"),
        ("f(x) <= 0", "f 1-smooth 2-strongly convex; x in R^n", "no point"),
        ("f(x) <= 0", "f G-Lipschitz mu-strongly convex; x in R^n", "strongly convex and Lipschitz"),
        ("<g - grad f(x), x> <= 0", NOISY, "outside E"),
        ("E[norm(d - grad f(x))^2] <= 1", f"{NOISY}; d in R^n; norm(d - g) <= 1", "treats d as random"),
        ("E[f(y)] <= f(x)", f"{NOISY}; y in R^n; y - x = -g/L", "y as random"),
        ("E[f(y)] <= f(x)", "f, fi convex; E[fi] = f; x, y in R^n; y = x - grad fi(y)", "as random"),
        ("E[f(y)] <= f(x)", f"{NOISY}; a*norm(g)^2 = f(x); y = x - a*g", "makes a depend on a draw"),
        ("E[<h, h>] <= 1", f"{NOISY}; E[h] = g; E[norm(2*h - E[2*h])^2] <= 4", "mean of a vector"),
        ("E[f(prox(E[fi], x))] <= f(x)", "f, fi convex; E[fi] = f; x in R^n", "name of the mean"),
        ("grad f(m) = 0", "f convex; m = argmin(0*f)", "positive"),
        ("E[<g, g>] <= 1", f"{NOISY}; y in R^n; norm(y - x + g) <= 1; E[h] = grad f(y)", "y as random"),
        ("E[<g, g>] <= 1", f"y in R^n; E[h] = grad f(y); {NOISY}; y - x = -g", "y as random"),
        ("E[z^2] <= 0", "E[z] = 0", "no draw"),
        ("E[z^2] <= 0", f"{NOISY}; E[z] = 0", "no distribution"),
        ("f(x)*f(y) <= 1", "f convex; x, y in R^n", "not linear"),
        ("E[norm(g)^4] <= 1", NOISY, "not linear"),
        ("f(prox(a*f, x)) <= f(x)", "f convex; x in R^n", "negative"),
        ("f(x[200]) <= f(x[0])", "f 1-smooth; x[0] in R^n; x[k+1] = x[k] - grad f(x[k])", "limit"),
    ],
)
def test_refusals_name_their_cause(claim, where, cause):
    with pytest.raises(InputError, match=cause):
        check(claim, where, work=WORK)


NOISE = "g[k], x[k], y[k] in R^n; E[g[k]] = 0"


@pytest.mark.parametrize(
    "rule",
    [
        "y[k] = y[k-1]/2 + g[k]",
        "y[k-1] + g[k] = y[k]",
        "x[k+1] = x[k] - g[k]; y[k] = x[k+1] - x[k]",
        "x[k+1] = x[k] - g[k]; x[k+1] = x[k] + y[k]",
        "y[k] = g[1]",
    ],
)
def test_an_element_that_depends_on_the_draw_of_its_step_is_not_taken_as_fixed(rule):
    with suppress(InputError):
        assert check("E[<g[k], y[k]>] = 0", f"{NOISE}; {rule}", work=2000).verdict != "proved"
    assert check("E[<g[k], y[k]>] = 0", f"{NOISE}; y[k+1] = y[k] - g[k]", work=2000).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "where", "cause"),
    [
        ("E[norm(x[k] - E[x[k]])^2] <= 0", f"{NOISE}; x[k+1] = x[k] - g[k]", "whether the past is given"),
        ("E[<g, x>/v] = E[<grad f(x), x>/v]", f"{NOISY}; v > 0; v^2 = 1 + norm(g)^2", "v depend on a draw"),
        ("E[<y, x>] = a*<grad f(x), x>", f"{NOISY}; y = a*g; a > 0; 1/a = norm(g)", "a depend on a draw"),
        ("E[norm(y[3] - y[1])^2] <= 2", "y[k], g in R^n; E[g] = 0; y[k+1] = y[k] - g", "the same draw"),
        ("E[<g, y>] = <grad f(x), y>", f"{NOISY}; y, z in R^n; E[2*y] = z", "treats y as random"),
    ],
)
def test_what_may_be_random_or_fixed_is_refused(claim, where, cause):
    with pytest.raises(InputError, match=cause):
        check(claim, where, work=2000)


@pytest.mark.parametrize(
    ("step", "most", "verdict"), [("a[k]", 2, "proved"), ("a[k]", 3, "refuted"), ("e", 1, "proved")]
)
def test_a_step_size_may_be_an_element_or_be_named_e(step, most, verdict):
    where = f"f L-smooth; {step} > 0; {step}*L <= {most}; x[k+1] = x[k] - {step}*grad f(x[k])"
    assert check("f(x[k+1]) <= f(x[k])", where, work=WORK).verdict == verdict
