"""The audit of the mirror-descent paper, against figures worked out apart from it."""

import math
from dataclasses import replace

import pytest
import sympy

from sgdbounds_bounds import planning
from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.claim import Form, Kind, equal, mean_bound
from sgdbounds_bounds.claims.facts import SMOOTHED
from sgdbounds_bounds.formulas.expressions import unfold
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.papers.mirror_descent import quantities, sharper_steps
from sgdbounds_bounds.papers.mirror_descent.observables import gap
from sgdbounds_bounds.papers.mirror_descent.parameters import kappa1
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.experiments.framework import AuditContext
from sgdbounds_verify.experiments.mirror_descent import EXPERIMENTS, guarantees, scenarios
from sgdbounds_verify.judging.judgement import Assertion
from sgdbounds_verify.workflows.audit import audit, examine
from sgdbounds_verify.workflows.search import search_problems

CLAIMS = [*catalog.paper_of("smd").claims, *catalog.paper_of("smd").lemmas]
FALSE_AS_PRINTED = {"smd.lemma3.8", "smd.eq15", "smd.thm3.10", "smd.eq11", "smd.cor3", "smd.eq9"}


@pytest.fixture(scope="module")
def context():
    return AuditContext()


@pytest.fixture(scope="module")
def findings(context):
    outcome = examine(CLAIMS, EXPERIMENTS, context)
    assert outcome.unexpected == []
    return {(finding.claim, finding.form): finding for finding in outcome.findings}


def on(context, claim_id, words, as_printed=False):
    """What the experiments on one instance say about the first case that applies to it."""
    claim = catalog.find(claim_id)
    form = claim.form(as_printed)
    own = [each.check(context) for each in EXPERIMENTS if (each.claim, each.instance) == (claim_id, words)]
    judgements = (each.judge(Assertion(claim, form, case)) for each in own for case in form.cases)
    return next(each for each in judgements if each.verdict != "inapplicable")


def test_every_numbered_result_has_a_record_and_every_experiment_a_claim():
    names = ["thm1", "thm2", "thm3.4", "thm3.6", "thm3.10", "lemma3.8", "cor1", "cor2", "cor3"]
    names += [f"eq{number}" for number in range(1, 16)] + [f"assumption{number}" for number in range(1, 5)]
    ids = {claim.id for claim in CLAIMS}
    assert {f"smd.{name}" for name in names} <= ids
    assert {experiment.claim for experiment in EXPERIMENTS} == ids - {"smd.eq1"} | {
        "smd.average.mean",
        "smd.average.tail",
    }


def test_the_errata_are_refuted_and_all_else_passes(findings):
    for (claim, form), finding in findings.items():
        if claim in FALSE_AS_PRINTED and form == "printed":
            assert (finding.verdict, finding.replay) == ("refuted", f"sgdbounds audit {claim}")
            assert finding.witness
        else:
            assert finding.verdict in ("consistent", "proved"), (claim, finding.reason)


def test_every_finite_inequality_is_caught_within_a_factor_of_ten(findings):
    kinds = (Kind.GUARANTEE, Kind.PATHWISE, Kind.EXPECTATION, Kind.TAIL)
    for claim in (claim for claim in CLAIMS if claim.kind in kinds):
        finding = findings[claim.id, claim.form().name]
        assert finding.refuted_when_shrunk in (2, 10), claim.id
        assert finding.weak is False


def test_only_symbolic_checks_prove(findings):
    proved = {claim for (claim, _), finding in findings.items() if finding.verdict == "proved"}
    assert proved == {"smd.rate", *(f"smd.derivation.{name}" for name in ("thm3.6", "thm3.10", "smoothed"))}


def test_auditing_one_claim_replays_its_finding(findings):
    assert audit("smd.eq9").findings == [findings["smd.eq9", "printed"], findings["smd.eq9", "repaired"]]


def test_e1(findings):
    witness = findings["smd.lemma3.8", "printed"].witness
    assert float(witness["left side"]) == pytest.approx(math.exp(0.1))
    assert float(witness["right side"]) == pytest.approx(math.exp(0.005))


def test_e2_with_gaussian_noise(context):
    theorem = on(context, "smd.thm3.10", guarantees.GAUSSIAN.description, as_printed=True)
    assert theorem.verdict == "refuted"
    assert float(theorem.witness["claimed probability"]) == pytest.approx(9.67e-7, rel=1e-3)
    assert theorem.observed == pytest.approx(0.359, abs=0.005)
    assert (
        on(context, "smd.cor3", guarantees.GAUSSIAN_RESCALED.description, as_printed=True).verdict
        == "refuted"
    )


@pytest.mark.parametrize(("claim", "probability"), [("smd.thm3.10", 0.0197), ("smd.cor3", 0.05)])
def test_e2_with_noise_at_right_angles(context, claim, probability):
    # The noise has a fixed length and is orthogonal to the iterate, so two lengths make the whole state.
    along, across, total = 1.25, 0.0, 0.0
    for _ in range(5000):
        total += along
        along, across = along - 0.015, math.hypot(across, 0.16)
        back = min(1, 1.25 / math.hypot(along, across))
        along, across = along * back, across * back
    found = on(context, claim, guarantees.SIDEWAYS.description, as_printed=True)
    assert (found.verdict, found.witness["runs above"]) == ("refuted", "64 of 64")
    assert found.observed == pytest.approx(0.015 * (total / 5000 + 1.25), rel=1e-9)
    assert float(found.witness["claimed probability"]) == pytest.approx(probability, abs=1e-4)


def test_e3(findings):
    tau = 0.061 * 100 / 3
    theorem = 0.1 / (2 * tau) + 3 * 4 * 0.2 / tau**2
    finding = findings["smd.cor2", "printed"]
    assert finding.verdict == "consistent"
    assert (
        f"does not follow from Theorem 3.6, which gives {math.ceil(1000 * theorem) / 1000}" in finding.reason
    )


@pytest.mark.parametrize(
    ("instance", "claims", "ratio"),
    [
        (scenarios.WORST_CASE, ["mean"], 1),
        (scenarios.STALLED, ["mean", "tail", "bounded"], 1 / 1.005),
        (
            guarantees.STEEP_SIMPLEX,
            ["mean", "bounded", "subgaussian"],
            0.4622351 * 5 / (math.log(10) + 0.025),
        ),
    ],
)
def test_tight_instances_without_noise(context, instance, claims, ratio):
    for name in claims:
        assert on(context, f"smd.sharp.{name}", instance.description).tightness == pytest.approx(
            ratio, rel=1e-5
        )


@pytest.mark.parametrize(
    ("name", "ratio"), [("mean", 0.94), ("tail", 0.81), ("bounded", 0.87), ("subgaussian", 0.87)]
)
def test_the_random_walk_is_nearly_tight(context, name, ratio):
    assert on(context, f"smd.sharp.{name}", guarantees.WALK.description).tightness == pytest.approx(
        ratio, abs=0.02
    )


def rewritten(claim_id, change):
    """The claim's last form with `change` applied to each case's statement, and no claim to be true."""
    claim = catalog.find(claim_id)
    cases = tuple(replace(case, statement=change(case.statement)) for case in claim.form().cases)
    assert cases != claim.form().cases
    return replace(claim, forms=(Form("user", "unproved", cases),))


def judged(context, claim):
    return examine([claim], EXPERIMENTS, context).findings[0].verdict


@pytest.mark.parametrize(
    ("claim_id", "symbol", "factor"),
    [
        ("smd.assumption1", s.nu, "0.95"),
        ("smd.assumption1", s.bias, "0.95"),
        ("smd.assumption4", s.nu1, "0.99"),
        ("smd.eq3", s.sigma_R, "1.01"),
        ("smd.eq4", s.nu, "0.99"),
        ("smd.eq4", s.bias, "0.4"),
        ("smd.eq5", s.sigma_R, "1.01"),
        ("smd.eq5", s.bias, "0.4"),
        ("smd.eq6", s.sigma_R, "1.1"),
        ("smd.eq9", s.nu, "0.95"),
        ("smd.eq10", kappa1, "0.25"),
        ("smd.eq13", s.nu1, "0.95"),
        ("smd.eq14", s.D, "0.7"),
        ("smd.lemma3.8", s.nu1, "0.99"),
        ("smd.eq15", kappa1, "0.3"),
        ("smd.sharp.mean", s.R_1, "0.99"),
        ("smd.sharp.mean", s.nu, "0.99"),
        ("smd.sharp.tail", s.D, "0.99"),
        ("smd.sharp.bounded", s.H, "0.99"),
        ("smd.sharp.bounded", s.nu1, "0.1"),
        ("smd.sharp.subgaussian", s.D, "0.9"),
        ("smd.sharp.subgaussian", s.nu1, "0.85"),
        ("smd.sharp.step.drift", s.D, "0.9"),
        ("smd.sharp.step.moment", s.n, "0.99"),
        ("smd.zeroth.smooth", sharper_steps.L, "0.99"),
        ("smd.zeroth.smooth", s.G, "0.99"),
        ("smd.zeroth.lipschitz", sharper_steps.L_0, "0.99"),
        ("smd.units", sharper_steps.c, "1.001"),
    ],
)
def test_one_wrong_constant_is_refuted(context, claim_id, symbol, factor):
    wrong = rewritten(
        claim_id, lambda statement: statement.xreplace({symbol: symbol * sympy.Rational(factor)})
    )
    assert judged(context, wrong) == "refuted"


def terms_of_the_sharper_bounds():
    # Without this term rho is still true, by a finer argument than its proof's.
    spare = (quantities.M / s.sigma_R) ** 2
    for name in ("mean", "tail", "bounded", "subgaussian"):
        for case in catalog.find(f"smd.sharp.{name}").form().cases:
            for total in sorted(case.bound.atoms(sympy.Add) - {1 - s.delta}, key=str):
                for term in (term for term in total.args if term != spare):
                    yield pytest.param(name, case, total, term, id=f"{name}, {case.label}: {term} of {total}")


@pytest.mark.parametrize(("name", "bound", "total", "term"), list(terms_of_the_sharper_bounds()))
def test_a_sharper_bound_without_one_of_its_terms_is_refuted(context, name, bound, total, term):
    """By its own check, or by that of a record which is built from the same expression."""

    def without(expression):
        return expression.xreplace({total: total - term})

    def wrong_cases():
        for claim_id in ("smd.sharp.step.distance", "smd.sharp.step.noise", f"smd.sharp.{name}"):
            for case in catalog.find(claim_id).form().cases:
                if case.label == bound.label and case.statement.has(total):
                    yield catalog.find(claim_id), replace(case, statement=without(case.statement))

    def wrong_derivation():
        claim = catalog.find("smd.derivation.smoothed")
        case = next(case for case in claim.form().cases if case.label == name)
        yield claim, replace(case, statement=equal(without(case.statement.lhs), case.statement.rhs))

    assert any(
        each.check(context).judge(Assertion(claim, claim.form(), case)).verdict == "refuted"
        for claim, case in (wrong_derivation() if SMOOTHED in bound.facts else wrong_cases())
        for each in reversed(EXPERIMENTS)
        if each.claim == claim.id and each.reaches(case)
    )


@pytest.mark.parametrize("claim_id", ["smd.derivation.thm3.6", "smd.derivation.thm3.10", "smd.rate"])
def test_a_wrong_derivation_is_not_proved(context, claim_id):
    def change(statement):
        left = (
            unfold(statement.lhs).xreplace({kappa1: kappa1 / 2})
            if "derivation" in claim_id
            else 2 * statement.lhs
        )
        return sympy.Eq(left, statement.rhs, evaluate=False)

    assert judged(context, rewritten(claim_id, change)) in ("refuted", "inconclusive")


def test_a_rate_faster_than_theorem_3_4_is_not_supported(context):
    faster = rewritten("smd.thm3.4", lambda statement: statement.xreplace({s.A: s.A**2}))
    assert judged(context, faster) == "inconclusive"


def test_the_printed_corollary_3_depends_on_the_units():
    def level(c):
        values = {"D": 2, "R_sup": 2, "G": c, "nu1": 0.3 * c, "nu2": c**2, "step": 0.01 / c, "N": 1000}
        setting = typed_setting(
            catalog.algorithm("mirror-descent"), values | {"confidence": 0.95}, as_printed=True
        )
        return float(planning.accuracy(catalog.find("smd.cor3"), setting, as_printed=True).value) / c

    assert level(10) > 2 * level(1)


@pytest.mark.parametrize(("factor", "verdict"), [(2, "consistent"), (sympy.Rational(9, 10), "refuted")])
def test_a_new_guarantee_needs_only_its_record(context, factor, verdict):
    model = catalog.find("smd.sharp.mean")
    case = model.form().cases[0]
    case = replace(case, statement=mean_bound(gap, factor * case.bound))
    new = replace(model, id="smd.new", forms=(Form("sharper", "proved", (case,)),))
    assert examine([new], guarantees.general(new.id), context).findings[0].verdict == verdict
    listed = {(each.claim, each.instance) for each in EXPERIMENTS}
    wanted = guarantees.general(" ".join(claim.id for claim in CLAIMS if claim.kind is Kind.GUARANTEE))
    assert {(each.claim, each.instance) for each in wanted} <= listed


def test_the_search_refutes_the_printed_theorem_3_10_without_its_witness():
    claim = catalog.find("smd.thm3.10")
    printed = replace(claim, forms=(replace(claim.forms[0], standing="unproved"),))
    # The seed fixes the problems tried, and a refutation ends the search long before its time.
    (found,) = search_problems(
        printed, catalog.algorithm("mirror-descent"), seconds=3000, seed=2, execution=Execution()
    ).findings
    assert (found.verdict, "fresh trials" in found.reason) == ("refuted", True)
