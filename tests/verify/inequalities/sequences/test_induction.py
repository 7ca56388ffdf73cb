"""Induction with no search before it, on near misses and on generated statements that fractions can judge."""

import random
from fractions import Fraction

import pytest

import sgdbounds as sb
from sgdbounds_verify.inequalities.budget import Budget, Clock
from sgdbounds_verify.inequalities.language import read
from sgdbounds_verify.inequalities.language.proposition import proposition
from sgdbounds_verify.inequalities.sequences.induction import Induction

# (inequality, true where, false where). Each pair differs by one detail of a range, a sign or a definition.
NEAR_MISSES = [
    ("u[n] <= 1", "u[1] <= 1; u[k+1] <= u[k]", "u[1] <= 1; u[k+1] <= u[k] for k >= 2"),
    ("u[n] <= 1", "u[1] <= 1; u[k+1] <= u[k] for k = 1..n-1", "u[1] <= 1; u[k+1] <= u[k] for k = 1..n-2"),
    ("u[n] <= 1", "u[1] <= 1; u[k+1] <= u[k] for k <= 30; n <= 31", "u[1] <= 1; u[k+1] <= u[k] for k <= 30"),
    ("u[n] <= 1", "u[1] <= 1; u[k+1] <= c*u[k]; 0 <= c <= 1", "u[1] <= 1; u[k+1] <= c*u[k]; -1 <= c <= 1"),
    ("u[n] < 1", "u[1] < 1; u[k+1] <= u[k]", "u[1] <= 1; u[k+1] <= u[k]"),
    ("u[n] = u[1] + n - 1", "u[k+1] = u[k] + 1", "u[k+1] <= u[k] + 1"),
    ("u[n] <= u[1]", "u[k+1] <= u[k]", "u[k+1] <= u[k]; u[0] = 0; n >= 0"),
    ("sum(u[k], k=2..n) > 0", "u[k] > 0; n >= 2", "u[k] > 0; n >= 1"),
    ("sum(1, k=3..n) = n - 2", "n >= 2", "n >= 1"),
    ("sum(u[k]/u[k], k=1..n) <= n", "u[k] > 0", "u[k] >= 0"),
    ("sum(u[k], k=1..n)/sum(u[k], k=1..n) <= 1 + u[n]", "u[k] > 0", "u[k] >= 0"),
    ("sum(1/(k - c)^2, k=1..n) >= 0", "c < 1", "c < 1 or c = 7"),
    ("sum(c^k, k=1..n) <= c/(1 - c)", "0 < c < 1", "-1 < c < 1"),
    ("sum(x^2) >= sum(x)", "x in R^n; x >= 1", "x in R^n; sum(x) >= 1"),
    ("sum(1/k, k=1..n) <= n - 1/2", "n >= 2", "n >= 1"),
    ("sum(norm(v[k])^2, k=1..n) <= n", "v[k] in R^d; norm(v[k])^2 <= 1", "v[k] in R^d; 0 <= v[k] <= 1"),
]


def is_proved(inequality, where, steps=100):
    budget = Budget(steps / 1000, Clock(counting=True))
    return all(Induction(proposition(case), budget).proof() for case in read(inequality, where))


@pytest.mark.parametrize(("inequality", "true", "false"), NEAR_MISSES)
def test_one_detail_decides_whether_there_is_a_proof(inequality, true, false):
    assert is_proved(inequality, true, 1000)
    assert not is_proved(inequality, false)


DESCENT = "gap[k+1] <= gap[k] - h*g[k] + h^2 for k = 1..n; gap[k] >= 0; h > 0"

# (true inequality, where, a part of it, what makes it false in that part's place)
PAIRS = [
    ("sum((k + 1)*u[k+1] - k*u[k], k=1..n) >= -u[1]", "u[k] >= 0", "-u[1]", "0"),
    ("sum(g[k], k=1..n)/n <= gap[1]/(h*n) + h", DESCENT, "+ h", "+ h/2"),
    ("min(g[k], k=1..n) <= gap[1]/(h*n) + h", DESCENT, "+ h", "+ h/2"),
    ("u[n] <= c^n*u[0] + sum(c^(n-k)*z[k], k=1..n)", "u[k] <= c*u[k-1] + z[k]; c >= 0", "c^n", "c^(n+1)"),
    ("sum(sum(u[j]/2^(k-j), j=1..k), k=1..n) <= 2*sum(u)", "u in R^n; u >= 0", "2*sum", "1.9*sum"),
    ("u[500] <= 2", "u[1] = 1; u[k+1] = u[k]/2 + 1", "<= 2", "<= 1.999"),
    (
        "x[n] = x[1] - h*sum(v[k], k=1..n-1)",
        "x[k], v[k] in R^d; x[k+1] = x[k] - h*v[k]",
        "- h*sum",
        "+ h*sum",
    ),
    ("sum(p*log(p/q)) >= 0", "p, q in R^n; p, q > 0; sum(p) = 1; sum(q) = 1", ">= 0", ">= 0.01"),
]


@pytest.mark.parametrize(("claim", "where", "right", "wrong"), PAIRS)
def test_a_step_is_proved_and_its_twin_refuted(claim, where, right, wrong):
    assert is_proved(claim, where, 2000)
    assert sb.check(claim.replace(right, wrong), where, work=3000).verdict == "refuted"


def recursion(draw):
    """A rate for u[k+1] <= (1 - a/(k + s))*u[k] + b/(k + s)^2 in [0, top], judged by the largest u[n]."""
    a, s, b, start, c, first = map(draw, ([1, 2, 3, 5], [0, 1, 3], [0, 1, 4], [1, 3], [3, 6, 12], [1, 1, 2]))
    rule = f"u[k+1] <= (1 - {a}/(k + {s}))*u[k] + {b}/(k + {s})^2 for k >= {first}"
    largest, true = Fraction(start), True
    for k in range(1, 200):
        true &= largest <= Fraction(c, k + s)
        step = max((1 - Fraction(a, k + s)) * largest, 0) + Fraction(b, (k + s) ** 2)
        largest = min(step, 9) if k >= first else 9
    return f"u[n] <= {c}/(n + {s})", f"0 <= u[k] <= 9; u[1] <= {start}; {rule}", true


def weighted_differences(draw):
    """A sum that is linear in elements of [0, 1], so that its largest value adds the positive weights."""
    a, b, c, first, slope, level = map(
        draw, ([0, 1], [-1, 0, 1], [-1, 0, 1, 2], [1, 2, 3], [0, 1, 2], [-1, 0, 1])
    )
    weights, true = [0] * 62, True
    for n in range(1, 60):
        if n >= first:
            weights[n], weights[n + 1] = weights[n] + a * n + b, -a * n - c
        true &= sum(max(x, 0) for x in weights) <= slope * n + level
    claim = f"sum(({a}*k + {b})*u[k] - ({a}*k + {c})*u[k+1], k={first}..n) <= {slope}*n + {level}"
    return claim, "u in R^(n+1); 0 <= u <= 1", true


def explicit_sum(draw):
    """A sum of k^p*q^k, which may be empty at first, against a constant."""
    p, q, first, c, sign = map(
        draw, ([-2, 0, 0, 1], ["1/2", "1/2", "-1/2", "1"], [1, 1, 2], [0, 1, 2, 6], ["<=", "<", ">="])
    )
    total, true = 0, True
    for n in range(1, 200):
        total += Fraction(n) ** p * Fraction(q) ** n * (n >= first)
        true &= {"<=": total <= c, "<": total < c, ">=": total >= c}[sign]
    return f"sum(k^({p})*({q})^k, k={first}..n) {sign} {c}", "n >= 1", true


@pytest.mark.parametrize("family", [recursion, weighted_differences, explicit_sum])
def test_no_generated_false_statement_is_proved(family):
    draw = random.Random(1).choice
    outcomes = {
        (true, is_proved(claim, where, 250)) for claim, where, true in (family(draw) for _ in range(8))
    }
    assert (False, True) not in outcomes
    assert {(True, True), (False, False)} <= outcomes
