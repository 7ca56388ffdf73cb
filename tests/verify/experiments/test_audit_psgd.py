"""The projected-SGD paper's catalogue and its audit."""

from dataclasses import replace

import mpmath
import pytest
import sympy

from sgdbounds_bounds.claims.claim import Kind, at_most, mean_bound, only
from sgdbounds_bounds.claims.symbols import ell, step
from sgdbounds_bounds.formulas.expressions import Named
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.papers.projected_sgd import observables
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.projected_sgd import EXPERIMENTS, ILLUSTRATIONS, guarantees
from sgdbounds_verify.judging.judgement import Assertion
from sgdbounds_verify.workflows import audit as runner

PAPER = catalog.paper_of("psgd")
CLAIMS = {claim.id.removeprefix("psgd."): claim for claim in (*PAPER.claims, *PAPER.lemmas)}
ERRATA = {"cor7.tail", "eq8", "eq18", "lemma11.moment", "eq41", "eq42"}


@pytest.fixture(scope="module")
def context():
    return AuditContext()


@pytest.fixture(scope="module")
def outcome(context):
    return runner.examine(list(CLAIMS.values()), EXPERIMENTS, context, ILLUSTRATIONS)


@pytest.fixture(scope="module")
def found(outcome):
    return {(each.claim.removeprefix("psgd."), each.form): each for each in outcome.findings}


def test_every_numbered_result_is_in_the_catalogue():
    wanted = [f"eq{number}" for number in range(1, 51)] + [f"lemma{number}" for number in (1, *range(8, 19))]
    wanted += [f"c{number}" for number in range(1, 10)] + [f"assumption{number}" for number in (1, 2, 3)]
    wanted += ["lemma2.mean", "lemma2.tail", "prop3", "thm4.mean", "thm4.tail", "remark5", "cor6", "example1"]
    assert set(wanted) <= set(CLAIMS)
    assert CLAIMS["eq32"].forms == CLAIMS["eq20"].forms
    assert "psgd.cor7.tail" in CLAIMS["eq8"].note


def test_only_definitions_and_algebra_go_unchecked(found):
    unchecked = set(CLAIMS) - {name for name, _ in found}
    assert {CLAIMS[name].kind for name in unchecked} == {Kind.DEFINITION, Kind.ALGEBRA}
    assert {experiment.claim for experiment in EXPERIMENTS} <= {claim.id for claim in catalog.everything()}


def test_the_errata_are_refuted_and_everything_else_holds(outcome, found):
    assert outcome.unexpected == []
    others = {
        key: each.verdict for key, each in found.items() if each.verdict not in ("consistent", "proved")
    }
    assert others == {(name, "printed"): "refuted" for name in ERRATA}


def test_derivations_are_proved_and_simulations_are_not(found):
    proved = {name for (name, _), each in found.items() if each.verdict == "proved"}
    assert proved == {f"c{i}" for i in range(1, 10)} | {
        "cor7.follows",
        "cor7.repair",
        "cor7.rate",
        "cor7.step",
        "eq39",
        "eq40",
    }


def test_only_lemma_12_would_pass_a_bound_ten_times_smaller(found):
    assert {key: each.refuted_when_shrunk for key, each in found.items() if each.weak} == {
        ("lemma12", "printed"): 100
    }


def test_the_witnesses_give_the_figures_of_the_errata(found):
    def sides(name):
        witness = found[name, "printed"].witness
        return float(witness["left side"]), float(witness["right side"])

    tail = float(mpmath.gammainc(50, 113 / 2, mpmath.inf, regularized=True))
    assert sides("eq18") == pytest.approx((10, 5))
    assert sides("eq41") == sides("eq42") == pytest.approx((tail, float(mpmath.exp(-3))))
    assert sides("lemma11.moment") == pytest.approx((float(1.5 * mpmath.log(2)), 1))
    assert sides("cor7.tail") == pytest.approx((1, 0.05))


@pytest.mark.parametrize(
    ("name", "least"),
    [("sharp.mean", 0.96), ("sharp.tail", 0.95), ("sharp.moreau.mean", 0.96), ("sharp.step", 0.9)],
)
def test_the_sharper_bounds_are_nearly_attained(found, name, least):
    assert least < found[name, "sharper"].tightness <= 1


@pytest.mark.parametrize("name", ["lemma2.mean", "lemma8", "eq17", "thm4.mean", "cor7.mean", "lemma10"])
def test_each_set_and_kind_of_noise_confirms_the_main_bounds(outcome, context, name):
    claim = CLAIMS[name]
    confirming = [
        experiment.instance
        for experiment in EXPERIMENTS
        for case in claim.form().cases
        if experiment.claim == claim.id
        and experiment.check(context).judge(Assertion(claim, claim.form(), case)).verdict == "consistent"
    ]
    for domain in ("square", "disc", "simplex"):
        for noise in ("Gaussian", "Student", "AR(1)"):
            assert any(domain in each and noise in each for each in confirming), (domain, noise)


def test_the_figures_are_drawn(outcome):
    charts = {chart.name: {series.label: series for series in chart.series} for chart in outcome.charts}
    assert charts["psgd-figure-2-constant"]["break points"].y == [0, 2, 4, 6, 8, 9]
    assert charts["psgd-figure-2-diminishing"]["break points"].y == [0, 2, 8, 20]
    assert (
        charts["psgd-figure-1-left"]["run 1"].y[-1] > 0.5 > -0.5 > charts["psgd-figure-1-left"]["run 2"].y[-1]
    )
    assert min(charts["psgd-figure-1-right"]["run 1"].y[-100:]) > 0.995
    example = charts["psgd-example-1"]
    assert example.pop("Goldstein").y[-1] < 0.03
    assert example.pop("Moreau envelope").y[-1] < 0.03
    assert all(min(series.y) >= 0.5 for series in example.values())


def _doubled(statement):
    return sympy.Eq(statement.lhs, 2 * statement.rhs + sympy.Rational(1, 100), evaluate=False)


def _without(name):
    def drop(statement):
        nodes = [node for node in statement.rhs.atoms(Named) if node.name == name]
        return at_most(statement.lhs, statement.rhs.xreplace(dict.fromkeys(nodes, sympy.S.Zero)))

    return drop


def _with_zero(symbol):
    return lambda statement: at_most(statement.lhs, statement.rhs.xreplace({symbol: sympy.S.Zero}))


@pytest.mark.parametrize(
    ("name", "falsify"),
    [
        *((name, _doubled) for name in ("c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8", "c9", "cor7.step")),
        *((name, _doubled) for name in ("lemma16", "lemma17", "lemma18", "remark5", "eq9", "eq14", "eq15")),
        ("cor7.rate", _doubled),
        ("eq40", _doubled),
        ("lemma2.mean", _without("c1")),
        ("lemma2.mean", _without("c2")),
        ("lemma9", _with_zero(ell)),
        ("eq48", _with_zero(observables.flow_to_d_integral)),
        ("lemma14", lambda statement: at_most(statement.lhs, step**2)),
        ("cor7.follows", lambda statement: at_most(statement.lhs, statement.rhs / 2)),
    ],
)
def test_a_false_version_of_a_claim_is_refuted(outcome, context, name, falsify):
    case = CLAIMS[name].form().cases[0]
    false = replace(CLAIMS[name], forms=only("printed", replace(case, statement=falsify(case.statement))))
    result = runner.examine([false], EXPERIMENTS, context)
    assert [each.verdict for each in result.findings] == ["refuted"]
    assert len(result.unexpected) == 1


def test_a_quantity_that_does_not_vanish_is_not_called_a_limit(outcome, context):
    case = CLAIMS["prop3"].form().cases[1]
    statement = case.statement.xreplace({observables.window_deviation: observables.window_deviation + 1})
    false = replace(CLAIMS["prop3"], forms=only("printed", replace(case, statement=statement)))
    assert runner.examine([false], EXPERIMENTS, context).findings[0].verdict == "inconclusive"


def test_the_printed_corollary_7_fails_the_change_of_units(context):
    claim = CLAIMS["sharp.units"]
    radius = Assertion(claim, claim.form(), claim.form().cases[1])
    assert guarantees.rescaled(context, as_printed=True).judge(radius).verdict == "refuted"


@pytest.mark.parametrize(("factor", "verdict"), [(2, "consistent"), (sympy.Rational(9, 10), "refuted")])
def test_a_new_guarantee_needs_only_its_record(context, factor, verdict):
    case = CLAIMS["sharp.mean"].form().cases[0]
    case = replace(case, statement=mean_bound(case.quantity, factor * case.bound))
    new = replace(CLAIMS["sharp.mean"], id="psgd.new", forms=only("sharper", case))
    assert runner.examine([new], guarantees.general(new.id), context).findings[0].verdict == verdict
    listed = {(each.claim, each.instance) for each in EXPERIMENTS}
    wanted = guarantees.general(
        " ".join(claim.id for claim in CLAIMS.values() if claim.kind is Kind.GUARANTEE)
    )
    assert {(each.claim, each.instance) for each in wanted} <= listed
