"""An author's theorem, from the study to its verdict: any quantity, with values and hypotheses."""

import math
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgdbounds as sb
from sgdbounds_bounds.claims.claim import at_most
from sgdbounds_bounds.papers import catalog
from sgdbounds_verify.engine.run import Execution
from sgdbounds_verify.judging.statistics import bootstrap_upper
from sgdbounds_verify.workflows.search import search_problems
from sgdbounds_verify.workflows.search.targets import LemmaTarget

EXAMPLES = Path(sb.__file__).parent / "examples"
DISTANCE = "norm(x - x_star)^2"


def bowl(objective="norm(x - 0.3)^2/2", noise=1, **options):
    options = {"start": [1] * 10, "noise": sb.Gaussian(noise) if noise else None} | options
    return sb.Problem.from_formula(objective, dimension=10, **options)


def study(*claims, problem=None):
    tables = [{"statement": each} if isinstance(each, str) else each for each in claims]
    return sb.Study(
        problem=problem or bowl(), claims=[{"id": f"own.{i}", **each} for i, each in enumerate(tables)]
    )


def judged(*claims, problem=None, **values):
    values = {"step": "1/k", "N": 200, "trials": 400} | values
    return sorted(
        sb.verify(study(*claims, problem=problem), claim="own", **values).findings, key=lambda f: f.claim
    )


def verdicts(expected, **values):
    found = judged(*expected, **values)
    assert dict(zip(expected, (each.verdict for each in found), strict=True)) == expected
    return found


@pytest.mark.parametrize(("c", "verdict"), [(4, "consistent"), (1, "consistent"), (0.8, "refuted")])
def test_the_one_over_n_theorem_holds_down_to_its_exact_constant(c, verdict):
    (found,) = sb.verify(EXAMPLES / "strongly-convex.toml", claim="thm1", c=c).findings
    assert (found.verdict, found.approximate, found.crossing) == (verdict, verdict == "consistent", None)
    # The iterate is minus the mean of the noise, whose variance is 20, and nu^2 is 1 + 20.
    assert found.observed == pytest.approx(20 / found.steps, rel=0.05)
    assert float(found.bound) == pytest.approx(21 * c / found.steps)


def test_the_search_refutes_adam_where_amsgrad_converges():
    # The seed fixes the problems tried, and a refutation ends the search long before its time.
    (found,) = sb.audit("rate", search=True, study=EXAMPLES / "adam.toml", seconds=3000, seed=4).findings
    assert found.verdict == "refuted"
    typed = (word.split("=", 1) for word in shlex.split(found.replay) if "=" in word)
    keys = {name: None if value == "none" else value for name, value in typed} | {"trials": 32}
    assert float(keys["beta1"]) < math.sqrt(float(keys["beta2"]))
    assert keys["step"] == "0.3/sqrt(k)"
    adam, amsgrad = (
        sb.simulate(EXAMPLES / "adam.toml", measures=["gap"], checkpoints=[100], method=name, **keys)
        .measures["gap"]
        .mean
        for name in ("adam", "amsgrad")
    )
    assert adam[-1] > adam[0] / 2
    assert amsgrad[-1] < amsgrad[0] / 30


def test_the_momentum_theorem_goes_from_its_study_to_a_page(tmp_path):
    results = sb.verify(EXAMPLES / "momentum.toml", claim="heavy-ball", trials=200)
    theorem, lemma = results.findings
    assert (theorem.verdict, lemma.verdict) == ("consistent", "consistent")
    assert float(theorem.bound) == pytest.approx(0.1 * 2 / 20 + 0.9 * 0.9 / 1000 + 0.002 * 4 / 0.2, rel=1e-4)
    too_long = sb.verify(EXAMPLES / "momentum.toml", claim="heavy-ball", alpha=0.2, N=10, trials=8).findings
    assert {each.verdict for each in too_long} == {"inapplicable"}
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    results.model_copy(update={"findings": [theorem]}).write(tmp_path / "momentum-report", ["tex"])
    command = ["pdflatex", "-interaction=nonstopmode", str(EXAMPLES / "momentum.tex")]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert ("(1 page" in log, "Overfull" in log) == (True, False)


def test_any_quantity_of_the_output_or_of_the_steps():
    # With the step 1/k, x - x_star is minus the mean of the noise so far. Its square starts at 4.9.
    expected = {
        f"E[{DISTANCE}] <= 1.2*sigma^2/N": "consistent",
        "E[f] - f_star <= 0.4*sigma^2/N": "refuted",
        f"P[{DISTANCE} > 2*(sigma^2 + 4*log(1/delta))/N] <= delta": "consistent",
        "P[norm(gradient) > sigma/sqrt(N)] <= delta": "refuted",
        "E[mean(norm(gradient)^2)] <= (5 + 1.1*sigma^2*(1 + log(N)))/N": "consistent",
        "E[mean(norm(gradient)^2, k)] <= sigma^2/N": "refuted",
        "E[min(norm(gradient)^2)] <= 5/N^2": "refuted",
    }
    found = verdicts(expected)
    harmonic = sum(1 / k for k in range(1, 200))
    assert found[4].observed == pytest.approx((4.9 + 10 * harmonic) / 200, rel=0.03)


def test_a_mean_of_either_sign_is_not_taken_for_a_positive_one():
    expected = {"E[sum(x - x_star)] <= 0.6/sqrt(N)": "consistent", "E[sum(x)] <= 2.5": "exceeded"}
    assert all(each.approximate for each in verdicts(expected))
    answer = sb.plan(study("E[sum(x - x_star)] <= 1/N"), claim="own", epsilon=0.1, confidence=0.9)
    assert answer.candidates[0].status == "inapplicable"


def test_a_true_mean_that_rests_on_a_rare_negative_value_is_not_refuted():
    # The noise has mean 0, and so has x; but a run without the spike ends above 0.
    noise = sb.TableNoise([-1, 10**9 - 1], [1 - 1e-9, 1e-9])
    problem = sb.Problem.from_formula("x1^2/2", dimension=1, noise=noise)
    verdicts({"E[sum(x)] <= 0.001": "exceeded"}, problem=problem, step=0.1, N=20)


def test_a_false_descent_lemma_is_refuted_from_the_optimum_up():
    (found,) = verdicts({"E[f_next] <= f - step*norm(gradient)^2/2": "refuted"}, step=0.1)
    assert not found.approximate


def test_the_states_and_values_of_a_method():
    expected = {
        "E[norm(m)^2] <= 1.2*sigma^2*(1 - b)/(1 + b)": "consistent",
        "E[norm(m)^2] <= 0.8*sigma^2*(1 - b)/(1 + b)": "refuted",
        "norm(m_next) <= b*norm(m) + (1 - b)*norm(g)": "consistent",
        "norm(m_next) <= norm(m)": "refuted",
    }
    method = sb.Method("m_next = b*m + (1 - b)*g\nx_next = x - step*m_next", {"m": 0}, {"b": 0.5})
    verdicts(expected, problem=bowl(start=[0.3] * 10), method=method, step=1e-4, N=50)


def test_one_step_in_the_mean():
    # It is an identity with 1 in place of 1.1 or 0.9.
    after, before = "E[norm(x_next - x_star)^2]", f"(1 - step)^2*{DISTANCE}"
    expected = {
        f"{after} <= {before} + 1.1*step^2*sigma^2": "consistent",
        f"{after} <= {before} + 0.9*step^2*sigma^2": "refuted",
        "E[f_next] - f <= -step/2*norm(gradient)^2 + 1.1*L*step^2*sigma^2/2": "consistent",
        "E[f_next] <= f": "refuted",
    }
    verdicts(expected, step=0.1)


@pytest.mark.parametrize(
    ("where", "objective", "reason"),
    [
        ("step = 1/(2*mu*k)", "norm(x)^2/2", "the step is"),
        ("step <= 1/(2*L)", "norm(x)^2/2", "it assumes step <= 1/(2*L)"),
        ("step <= 1/(L*k^2)", "norm(x)^2/2", "it assumes"),
        ("mu > 0", "x1^2", "it assumes mu > 0"),
        ("convex", "sum(cos(x))", "convex"),
        ("L < 5", "sum(abs(x))", "Lipschitz"),
        ("", "sum(cos(x))", "it needs the optimum"),
        ("convex, smooth and step <= 1/(L*sqrt(k)); step = 1/(mu*k)", "norm(x)^2/2", "confidence bound"),
    ],
)
def test_hypotheses_are_checked(where, objective, reason):
    (found,) = judged({"statement": f"E[{DISTANCE}] <= 20/N", "where": where}, problem=bowl(objective))
    assert reason in found.reason
    assert (found.verdict == "inapplicable") == (reason != "confidence bound")


def test_a_bound_keeps_the_conditions_of_what_cancels():
    assert (
        sb.plan(study("E[gap] <= 1/N + sqrt(N - 50)^2 - N + 50"), claim="own", epsilon=1).best.iterations
        == 50
    )


def test_a_tail_bound_is_tried_only_where_its_hypotheses_hold():
    claim = {"statement": f"P[{DISTANCE} > 10*log(1/delta)/N] <= delta"}
    assert judged(claim | {"where": "N > 1000"})[0].verdict == "inapplicable"
    assert [each.verdict for each in judged(claim, claim | {"where": "delta < 0.1"})] == [
        "refuted",
        "consistent",
    ]


def test_a_theorem_is_inverted_at_its_own_step_and_for_its_own_measure():
    answer = sb.plan(EXAMPLES / "strongly-convex.toml", claim="thm1", epsilon=0.01, mu=0.5)
    assert (answer.best.iterations, answer.best.step) == (4 * 21 * 4 * 100, "2/k")
    assert answer.question.startswith("Squared distance to the minimiser")
    assert sb.simulate(study(), step="1/(2*mu*k)", N=2).step == "0.5/k"


def test_a_theorem_is_the_target_where_the_catalogue_lacks_its_constants():
    claims = sb.load_study(EXAMPLES / "strongly-convex.toml").claims
    answer = sb.plan(sb.Study(values={"mu": 0.1, "nu": 2}, claims=claims), epsilon=0.01)
    assert (answer.best.claim, answer.best.iterations, answer.best.guarantee) == ("thm1", 160_000, False)


def test_the_error_in_the_optimum_refutes_no_true_rate():
    problem = bowl("sum(cosh(x - 0.3))", noise=0)
    expected = {f"E[{DISTANCE}] <= 5*0.3^N": "inconclusive", f"E[{DISTANCE}] <= 0.01^N": "refuted"}
    verdicts(expected | {"E[(f - f_star)^2] <= 9*0.3^N": "inconclusive"}, problem=problem, step=0.5)


def test_runs_that_head_for_the_bound_go_on_to_the_crossing():
    near, far = judged(f"E[{DISTANCE}] <= 1000/N^1.5", f"E[{DISTANCE}] <= 10^8/N^1.5")
    # 10/N meets them at 10^4 and 10^14.
    assert (near.verdict, near.steps > 10**4, far.verdict) == ("refuted", True, "consistent")
    assert [math.log10(float(each.crossing)) for each in (near, far)] == pytest.approx([4, 14], rel=0.1)


def test_a_method_that_diverges_is_reported():
    results = sb.verify(study(f"E[{DISTANCE}] <= 1/N"), claim="own", step=50, N=1000, trials=8)
    assert (results.findings[0].verdict, "diverged" in results.findings[0].reason) == ("inconclusive", True)


def test_logs_of_any_quantity_and_of_the_last_iterate(tmp_path):
    noise = np.random.default_rng(0).normal(size=(60, 100, 10))
    squares = ((noise.cumsum(1) / np.arange(1, 101)[:, None]) ** 2).sum(-1)
    rows = [f"{run},{k + 1},{value}" for (run, k), value in np.ndenumerate(squares)]
    (log := tmp_path / "runs.csv").write_text("\n".join(["run,step,distance", *rows]))
    own = study(f"E[{DISTANCE}] <= 15/N", f"E[{DISTANCE}] <= 5/N", "E[gap] <= 10/N")

    def compared(chosen=own, **keys):
        return {
            each.claim: each.verdict for each in sb.compare(chosen, log, **{"step": "1/k"} | keys).findings
        }

    found = compared(value=DISTANCE, iterate="last")
    assert [found[f"own.{i}"] for i in range(3)] == ["consistent", "exceeded", "inapplicable"]
    assert compared(value=DISTANCE, iterate="average")["own.0"] == "inapplicable"
    found = compared(replace(own, algorithm="mirror-descent"), value="gap", iterate="last", step="0.3/k")
    assert {verdict for name, verdict in found.items() if ".last" in name} - {"inapplicable"}
    assert found["own.2"] == "inapplicable"


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ({"statement": "E[x] <= 1"}, "vector"),
        ({"statement": "E[norm(m)] <= 1"}, "unknown name 'm'"),
        ({"statement": f"E[{DISTANCE}] <= {DISTANCE}"}, "outside E"),
        ({"statement": "E[f_next] <= f_next + 1"}, "inside E"),
        ({"statement": "E[gap]^2 <= 1"}, "only be added"),
        ({"statement": "E[gap] <= 1", "where": "convx"}, "convex"),
        ({"statement": "E[gap] <= 1", "where": "norm(x) < 1"}, "iterates"),
        ({"statement": "E[gap] <= 1", "values": {"step": 1}}, "another name"),
    ],
)
def test_a_claim_that_cannot_be_read_is_refused(claim, cause):
    with pytest.raises(sb.InputError, match=cause):
        judged(claim)


def test_the_search_breaks_a_lemma_that_is_made_false():
    claim = catalog.find("psgd.lemma13")
    case = claim.form().cases[0]
    false = replace(case, statement=at_most(case.statement.lhs, case.statement.rhs / 2))
    claim = replace(claim, forms=(replace(claim.form(), cases=(false,)),))
    outcome = search_problems(
        claim, catalog.algorithm_of(claim.id), seconds=3000, seed=0, execution=Execution()
    )
    assert outcome.findings[0].verdict == "refuted"


@pytest.mark.parametrize("name", ["smd.eq9", "smd.eq13", "psgd.eq23"])
def test_a_varied_instance_keeps_a_lemmas_hypotheses(name):
    claim, generator = catalog.find(name), np.random.default_rng(0)
    target = LemmaTarget(claim, claim.form(), catalog.algorithm_of(name), None, 0, Execution(), math.inf)
    assert 0 < max(target.strain(target.space.draw(generator)) for _ in range(4)) <= 1


def test_the_bootstrap_covers_a_skewed_mean():
    covered = bootstrap_upper(np.random.default_rng(1).chisquare(1, size=(2000, 100))) >= 1
    assert 0.92 < covered.mean() < 0.97


def test_a_tail_bound_is_not_doubted_where_it_lets_nearly_every_run_pass():
    # After N steps, 2*N*gap is chi-squared with 2 degrees of freedom, whose quantile is 2*log(1/delta).
    problem = sb.Problem.from_formula("sum(x^2)/2", dimension=2, start=[1, 1], noise=sb.Gaussian(1))
    expected = {
        "P[gap > 9*log(1/delta)/N] <= delta": "consistent",
        "P[gap > log(1/delta)/(2*N)] <= delta": "refuted",
    }
    verdicts(expected, problem=problem)
