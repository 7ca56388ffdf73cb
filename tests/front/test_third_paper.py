"""A paper with its own method, constant, fact, measure and theorem, defined here and nowhere else.

The method averages two answers of the oracle. On a mu-strongly convex objective, with mu*step <= 1, its squared
distance d to the minimiser keeps E d_next <= (1 - mu*step)*d + step^2*nu^2, and unrolling that gives Theorem 1.
"""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy

import sgdbounds as sb
from sgdbounds import facts
from sgdbounds import symbols as s


def curvature(problem):
    """That of a round bowl, from its gradient at two points."""
    slopes = problem.objective.gradient(np.outer(np.eye(problem.dimension)[0], [0, 1]))
    return slopes[0, 1] - slopes[0, 0]


mu = sb.Parameter("modulus", r"\mu", "strong convexity", "positive", rounds="down", from_problem=curvature)
STRONGLY_CONVEX = sb.Fact("the objective is strongly convex", lambda problem: curvature(problem) > 0)
TWO_DRAWS = sb.Method(
    "x_next = proj(x - step*(g + oracle(x))/2)", name="two-draws", title="SGD with two draws"
)
DISTANCE = sb.Measure(
    "distance", "norm(x - x_star)^2", at="last", label="squared distance", latex="d", ceilings=(s.D**2,)
)


def theorem(name, factor=1, standing="proved"):
    bound = factor * (sympy.exp(-mu * s.A) * s.D**2 + s.alpha_max * s.nu**2 / mu)
    short = sb.Condition(mu * s.alpha_max <= 1, "the step must be at most 1/mu")
    case = sb.Case(sb.mean_bound(DISTANCE, bound), (STRONGLY_CONVEX, facts.UNBIASED), (short,))
    return sb.theorem(f"two.{name}", "Mean squared distance", "Theorem 1", case, standing=standing)


PAPER = sb.Paper(
    algorithm="two-draws",
    title="Two draws",
    prefixes=("two",),
    citation=sb.Citation("example2027", ("A. N. Author",), "Two Draws a Step", 2027, venue="Examples"),
    method=TWO_DRAWS,
    measures=(DISTANCE,),
    parameters=(s.D, s.nu, mu),
    facts=(STRONGLY_CONVEX, facts.UNBIASED),
    claims=(theorem("thm1"),),
)

CURVATURE = "0.6666669"
STUDY = f"""
algorithm = "two-draws"
[problem]
objective = "{CURVATURE}*sum((x - 0.25)^2)/2"
dimension = 2
set = {{ kind = "ball", radius = 1 }}
noise = {{ kind = "rademacher", scale = 1 }}
[run]
step = 0.05
N = 400
trials = 500
[target]
epsilon = 0.5
"""
MIRROR_DESCENT = ["D=2", "G=1", "nu=1.5", "R_1=0.5", "step=0.5/k^0.6", "epsilon=0.1", "confidence=0.95"]


@pytest.fixture
def add():
    added = []
    yield lambda paper=PAPER: (sb.add_paper(paper), added.append(paper))
    for paper in added:
        sb.remove_paper(paper)


def test_it_is_listed_and_shown(cli, add):
    add()
    assert [each["id"] for each in cli("list", "two", "--json").json["claims"]] == ["two.thm1"]
    shown = cli("show", "two.thm1").out
    assert all(words in shown for words in ("E[distance] <=", "Author, Examples 2027", "strong convexity"))


def test_it_is_planned_from_constants(cli, add):
    add()
    plan = cli("plan", "D=2", "nu=1.5", "modulus=0.5", "step=0.01", "epsilon=0.1", "--json").json
    count = math.ceil(math.log(2**2 / (0.1 - 0.01 * 1.5**2 / 0.5)) / (0.5 * 0.01))
    assert (plan["best"]["iterations"], plan["best"]["guarantee"]) == (str(count), True)
    assert plan["question"].startswith("Squared distance of the last iterate")
    assert STRONGLY_CONVEX.words in plan["assumptions"]


def test_it_is_verified_and_reported(cli, add):
    add()
    Path("study.toml").write_text(STUDY)
    results = cli("verify", "study.toml", "--format", "md,tex", "--json").json
    (finding,) = results["findings"]
    assert (finding["claim"], finding["verdict"]) == ("two.thm1", "consistent")
    # Far from the boundary the iteration is linear. Its noise has variance 1/2 in each of two coordinates.
    settled = 0.05**2 / (1 - (1 - 0.05 * float(CURVATURE)) ** 2)
    assert finding["observed"] == pytest.approx(settled, rel=0.15)

    sb.remove_paper(PAPER)  # A stored result needs no catalogue.
    assert cli("report", "report/results.json", "--out", "again").status == 0
    page = Path("again/report.md").read_text("utf-8")
    assert all(words in page for words in ("Theorem 1", "squared distance", "Two Draws a Step"))
    assert "0.66666 " in page  # Rounded up, or to the nearest, it would be 0.66667.


def test_a_false_theorem_of_it_is_caught(cli, add):
    add(replace(PAPER, claims=(theorem("false", sympy.Rational(1, 100), "unproved"),)))
    Path("study.toml").write_text(STUDY)
    (finding,) = sb.verify("study.toml").findings
    assert finding.verdict == "refuted"


def test_a_theorem_is_no_guarantee_unless_it_is_recorded_as_proved(add):
    add(replace(PAPER, claims=(sb.theorem("two.new", "", "", *theorem("new").form().cases),)))
    best = sb.plan(D=2, nu=1.5, modulus=0.5, step=0.01, epsilon=0.1).best
    assert not best.guarantee
    assert "no guarantee: this form is unproved" in best.notes


def test_a_fact_that_the_paper_does_not_list_is_not_assumed(add):
    add(replace(PAPER, facts=(facts.UNBIASED,)))
    (candidate,) = sb.plan(D=2, nu=1.5, modulus=0.5, step=0.01, epsilon=0.1).candidates
    assert candidate.status == "inapplicable"
    assert "strongly convex" in candidate.reason


def test_it_leaves_the_other_papers_alone_and_they_leave_it(cli, add):
    before = cli("plan", *MIRROR_DESCENT, "--json").json["candidates"]
    add()
    assert cli("plan", *MIRROR_DESCENT, "--json").json["candidates"] == before
    problem = sb.Problem.from_formula("sum(x^2)", dimension=2, set=sb.Ball(1))
    with pytest.raises(sb.InputError, match="the study is of SGD with two draws"):
        sb.evaluate("smd.sharp.mean", problem, algorithm="two-draws", step=0.1, N=10)


def test_claims_of_two_papers_compete_where_method_and_measure_match(cli, add):
    first = theorem("thm1")
    sharper = sb.theorem(
        "more.half", "", "Theorem 2", *theorem("", sympy.S.Half).form().cases, standing="proved"
    )
    add()
    add(replace(PAPER, prefixes=("more",), claims=(sharper,)))
    other = replace(TWO_DRAWS, update="x_next = proj(x - step*g/2)")
    add(replace(PAPER, prefixes=("other",), method=other, claims=(replace(first, id="other.thm1"),)))
    plan = sb.plan(D=2, nu=1.5, modulus=0.5, step=0.01, epsilon=0.1)
    assert [each.claim for each in plan.candidates] == ["more.half", "two.thm1"]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"parameters": (s.D, s.nu)}, "uses modulus"),
        ({"prefixes": ("smd",)}, "prefixes"),
        ({"prefixes": ("smd",), "claims": (replace(theorem(""), id="smd.thm3.6"),)}, "taken"),
        ({"measures": (replace(DISTANCE, at="average"),)}, "measures"),
        ({"parameters": (s.D, s.nu, mu, sb.Parameter("G", "G", "gravity"))}, "another constant"),
    ],
)
def test_a_paper_that_contradicts_itself_or_the_catalogue_is_refused(changes, complaint):
    with pytest.raises(sb.InputError, match=complaint):
        sb.add_paper(replace(PAPER, **changes))
