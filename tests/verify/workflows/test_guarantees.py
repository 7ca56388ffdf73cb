"""Verdicts on whole runs: true bounds pass, and bounds made false are caught."""

from dataclasses import replace

import numpy as np
import pytest
import sympy

import sgdbounds as sb
from sgdbounds.api.question import ask
from sgdbounds_bounds import planning
from sgdbounds_bounds.claims.claim import Shape, accuracy_bound, mean_bound
from sgdbounds_bounds.claims.facts import L2_NORM
from sgdbounds_bounds.claims.measure import AVERAGE_GAP
from sgdbounds_bounds.claims.method import MIRROR_STEP
from sgdbounds_bounds.papers import catalog
from sgdbounds_bounds.planning.inputs import typed_setting
from sgdbounds_verify.engine.run import Execution, Run
from sgdbounds_verify.judging.guarantees import shown_values
from sgdbounds_verify.judging.runs import OutOfTime, Runner
from sgdbounds_verify.workflows.verify import verify_claims

SMD, PSGD = "mirror-descent", "projected-sgd"


def shrunk(claim_id, factor):
    claim = catalog.find(claim_id)
    case = next(case for case in claim.form().cases if L2_NORM not in case.facts)
    build = mean_bound if case.shape is Shape.MEAN else accuracy_bound
    case = replace(case, statement=build(case.measure, case.bound / factor))
    return replace(claim, id="shrunk", forms=(replace(claim.form(), cases=(case,)),))


def findings(problem, algorithm, *claims, **values):
    question = ask(sb.Study(algorithm, problem), values)
    runner, run = Runner(problem, question.setting, Execution()), question.run(question.setting.step)
    verified = verify_claims(runner, run, [*question.claims, *claims], "trials" not in values)
    return {finding.claim: finding for finding in verified.findings}


def entropy_instance(noise=None):
    return sb.Problem.from_formula(
        "dot(c, x)",
        dimension=10,
        values={"c": [-1] + [1] * 9},
        set=sb.Simplex(),
        mirror="entropy",
        noise=noise,
    )


def slide(noise):
    return sb.Problem.from_formula("x1", dimension=1, set=sb.Box(0, 1), start=[1], noise=noise)


def test_the_tight_entropy_instance_comes_within_one_percent_of_its_bound():
    finding = findings(entropy_instance(), SMD, step=0.01, N=500, trials=1)["smd.sharp.mean"]
    # The first weight at step k is e^(0.02(k-1)) / (e^(0.02(k-1)) + 9), and the gap is twice the rest.
    gap = sum(2 * 9 / (2.718281828459045 ** (0.02 * k) + 9) for k in range(500)) / 500
    assert (finding.verdict, finding.observed) == ("consistent", pytest.approx(gap, rel=1e-6))
    assert 0.99 < finding.tightness <= 1


@pytest.mark.parametrize("claim_id", ["smd.sharp.mean", "smd.sharp.subgaussian"])
def test_a_mirror_descent_bound_ten_times_too_small_is_refuted(claim_id):
    found = findings(entropy_instance(sb.Gaussian(0.05)), SMD, shrunk(claim_id, 10), step=0.01, N=500)
    assert found["shrunk"].verdict == "refuted"
    assert "fresh trials" in found["shrunk"].reason
    assert found[claim_id].verdict in ("consistent", "inconclusive")


@pytest.mark.parametrize("claim_id", ["psgd.sharp.mean", "psgd.sharp.tail"])
def test_a_projected_sgd_bound_ten_times_too_small_is_refuted(claim_id):
    values = {"step": "2^-14", "N": 2**15, "radius": "2^-5", "trials": 400}
    found = findings(slide(sb.Rademacher(1)), PSGD, shrunk(claim_id, 10), **values)
    assert found["shrunk"].verdict == "refuted"
    assert found[claim_id].verdict in ("consistent", "inconclusive")
    assert 0.9 < found[claim_id].tightness < 1
    assert found["psgd.cor7.mean"].verdict == "vacuous"


def test_a_false_given_constant_is_blamed_and_the_theorem_is_not():
    results = sb.verify(
        entropy_instance(), algorithm="mirror-descent", step=0.01, N=500, R_1=0.01, epsilon=0.1
    )
    verdicts = {finding.claim: finding.verdict for finding in results.findings}
    assert verdicts["smd.sharp.mean"] == "exceeded"
    assert "refuted" not in verdicts.values()
    assert not any(candidate.guarantee for candidate in results.plan.candidates)


def test_a_contradicted_constant_gives_no_guarantee():
    answer = sb.plan(entropy_instance(), algorithm="mirror-descent", step="auto", epsilon=0.1, G=0.1)
    assert not answer.best.guarantee
    assert any("G" in note for note in answer.results.notes)


def test_a_given_optimum_that_is_too_low_refutes_nothing():
    problem = sb.Problem.from_formula("x1^2", dimension=1, set=sb.Ball(1), optimum=-1)
    assert findings(problem, SMD, step="1/k^0.6", N=1000)["smd.sharp.mean"].verdict == "exceeded"


def test_no_claim_applies_to_a_non_convex_objective_under_mirror_descent():
    problem = sb.Problem.from_formula("cos(3*x1)", dimension=1, set=sb.Ball(2), noise=sb.Gaussian(1))
    found = findings(problem, SMD, step=0.01, N=100).values()
    assert {finding.verdict for finding in found} == {"inapplicable"}
    assert all("convex" in finding.reason for finding in found)


def test_a_step_written_with_n_gets_a_run_for_each_horizon():
    rates = findings(entropy_instance(), SMD, step="2/sqrt(N)", N=100_000, trials=1)["smd.sharp.mean"].rates
    along, across = rates
    assert (along.over, across.over, across.exponent) == ("steps", "horizon", "-1/2")
    assert across.bound_slope == pytest.approx(-0.5, abs=1e-3)
    assert across.observed_slope == pytest.approx(-0.5, abs=0.02)
    assert along.observed_slope < -0.8


def test_fresh_trials_share_nothing_with_the_run():
    problem = slide(sb.Gaussian(1))
    runner, run = (
        Runner(problem, problem.setting(SMD), Execution()),
        Run(MIRROR_STEP, sympy.Rational(1, 100), 50, 40),
    )
    first = runner.simulate(run, [AVERAGE_GAP], [20, 50]).values["gap"]
    fresh = runner.redraw(run, AVERAGE_GAP, [20, 50])(0, 60).values
    both = runner.simulate(replace(run, trials=100), [AVERAGE_GAP], [20, 50]).values["gap"]
    assert np.hstack([first[0], fresh[0]]) == pytest.approx(both[0])
    assert np.unique(both[0]).size == 100


def test_a_python_gradient_that_draws_its_own_noise_is_not_judged_on_one_run():
    random = np.random.default_rng(0)
    problem = sb.Problem.from_function(
        lambda x: x[0],
        lambda x: 1 + random.normal(size=1),
        dimension=1,
        set=sb.Box(0, 1),
        convex=True,
        optimum=0,
    )
    finding = findings(problem, SMD, step=0.1, N=20, trials=8)["smd.sharp.mean"]
    assert "Monte Carlo" in finding.method


UNEVEN = {
    SMD: "D=2.3 G=1.2 nu=1.7 nu1=0.3 H=2.1 n=7 R_1=0.6 R_sup=2.9 sigma_R=1.1 bias=0.2/k step=0.4/k^0.6 N=1e7",
    PSGD: "D=2.3 r=0.9 u=1.2 ell=0.7 n=7 sigma_hat=0.3 Psi2=0.9 ell_z=1.3 step=3e-9 N=1e12 radius=1.4 lambda=0.05 "
    "omega=0.01 window=250000",
}


@pytest.mark.parametrize(
    "claim",
    [
        claim
        for claim in catalog.everything()
        if claim.kind == "guarantee" and claim.measure and claim in catalog.algorithm_of(claim.id).guarantees
    ],
    ids=lambda claim: claim.id,
)
def test_the_displayed_formula_evaluates_to_the_displayed_value(claim):
    values = dict(word.split("=") for word in UNEVEN[catalog.algorithm_of(claim.id).name].split())
    if claim.id.split(".")[1] in ("average", "last", "free"):
        values = {"sigma": 0.9, "sigma_max": 0.6, "sigma4": 1.1, "osc": 2.3, "step": "0.3/sqrt(k)", "N": 1e5}
        values |= {"ell": 2} if "free" in claim.id else {"R_y": 1.7, "L": 1.5, "mu": 0.01}
    setting = typed_setting(catalog.algorithm_of(claim.id), {**values, "epsilon": 0.15, "confidence": 0.9})
    evaluation = planning.evaluate(claim, setting)
    bound = evaluation.case.bound
    shown = bound.xreplace({node: sympy.Float(text) for node, text in shown_values(bound, setting).items()})
    expected = 0.1 if evaluation.case.shape is Shape.CONDITIONS else float(evaluation.value)
    assert float(shown) == pytest.approx(expected, rel=1e-3)


def test_a_guaranteed_count_comes_before_a_smaller_one_that_is_none():
    values = {"algorithm": "mirror-descent", "step": "auto", "epsilon": 0.1, "confidence": 0.95}
    answer = sb.plan(slide(sb.Rademacher(1)), nu=0.001, **values)
    unsafe = [each.iterations for each in answer.candidates if each.status == "ok" and not each.guarantee]
    assert answer.best.guarantee
    assert min(unsafe) < answer.best.iterations


def test_a_simulation_is_cut_short_at_its_deadline():
    problem = slide(sb.Gaussian(1))
    runner = Runner(problem, problem.setting(SMD), Execution(), deadline=0)
    with pytest.raises(OutOfTime):
        runner.simulate(Run(MIRROR_STEP, sympy.Rational(1, 100), 10**10, 64), [AVERAGE_GAP])
