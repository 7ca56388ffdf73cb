import json

import numpy as np
import pandas as pd
import pytest

import sgdbounds as sb

STUDY = """
algorithm = "mirror-descent"
[problem]
dimension = 1
objective = "abs(x1 - 0.5) + 3"
set = { kind = "box", low = -1, high = 1 }
noise = { kind = "rademacher", scale = 1 }
[run]
step = "0.5/sqrt(k)"
[logs]
iterate = "average"
value = "objective"
"""
STEPS = np.array([100, 300, 1000, 3000])
CONSTANTS = {"D": 2, "nu": 1.5, "R_1": 0.5, "step": "0.5/sqrt(k)", "iterate": "average", "value": "gap"}
CONSTANTS["algorithm"] = "mirror-descent"


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


@pytest.fixture(scope="module")
def honest():
    """The study's own runs, by a plain loop."""
    generator, x, total, weight, rows = np.random.default_rng(0), np.zeros(400), 0, 0, []
    for k in range(1, STEPS[-1] + 1):
        step = 0.5 / k**0.5
        total, weight = total + step * x, weight + step
        x = np.clip(x - step * (np.sign(x - 0.5) + generator.choice([-1, 1], 400)), -1, 1)
        if k in STEPS:
            rows.append(
                pd.DataFrame({"run": range(400), "step": k, "loss": np.abs(total / weight - 0.5) + 3})
            )
    return pd.concat(rows, ignore_index=True)


def mean_bound(t):
    steps = 0.5 / np.sqrt(np.arange(1, t + 1))
    return (0.5 + 1.5**2 * (steps @ steps) / 2) / steps.sum()


def finding(results, claim="smd.sharp.mean"):
    return next(each for each in results.findings if each.claim == claim)


def test_honest_runs_are_consistent_and_reported(cli, study, honest, tmp_path):
    honest.to_csv(tmp_path / "runs.csv")
    outcome = cli("compare", "study.toml", "runs.csv", "--json", "--format", "md")
    found = {each["claim"]: each for each in outcome.json["findings"]}
    assert outcome.status == 0
    assert outcome.json == json.loads((tmp_path / "report/results.json").read_text())
    assert {found[f"smd.sharp.{name}"]["verdict"] for name in ("mean", "tail", "bounded")} == {"consistent"}
    gap = honest.loss[honest.step == 3000].mean() - 3
    assert found["smd.sharp.mean"]["observed"] == pytest.approx(gap, rel=1e-5)
    assert outcome.json["command"] == "sgdbounds compare study.toml runs.csv"


@pytest.mark.parametrize(
    ("runs", "factor", "verdict"),
    [(30, 2, "exceeded"), (1, 50, "exceeded"), (1, 2, "inconclusive"), (10, 0.5, "inconclusive")],
)
def test_runs_above_a_bound_exceed_it_once_chance_is_ruled_out(runs, factor, verdict):
    log = {"step": STEPS, "gap": [factor * mean_bound(t) for t in STEPS]}
    results = sb.compare(None, [log] * runs, **CONSTANTS)
    assert (finding(results).verdict, finding(results).tightness) == (verdict, pytest.approx(factor))
    assert "refuted" not in {each.verdict for each in results.findings}


def test_one_run_far_above_a_tail_bound_exceeds_it(study):
    results = sb.compare(study, {"step": [10**5, 10**6], "loss": [3.5, 3.5]})
    assert finding(results, "smd.sharp.bounded").verdict == "exceeded"
    assert [each.label for each in results.charts[0].series if each.role != "bound"] == ["logged run"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"value": "batch-loss"}, "a mini-batch loss is not the objective"),
        ({"iterate": "k"}, "the log is of the gap at the average of the iterates with weights k"),
        ({"iterate": None}, "what was logged is not stated"),
        ({"value": "objective"}, "the gap needs f*"),
        ({"step": "auto"}, "without auto"),
        ({"step": "1/sqrt(N)"}, "give the N"),
    ],
)
def test_another_quantity_is_drawn_but_not_judged(changes, reason):
    results = sb.compare(None, {"step": STEPS, "loss": 1e6 / STEPS}, **CONSTANTS | changes)
    assert all(each.verdict == "inapplicable" and reason in each.reason for each in results.findings)
    assert results.charts[0].series[0].y == pytest.approx(1e6 / STEPS)


def test_projected_sgd_bounds_nothing_that_a_log_holds():
    log = {"step": STEPS, "gap": 1 / STEPS}
    results = sb.compare(None, log, u=1, ell=1, D=2, sigma=1, step=0.1, iterate="last", value="gap")
    assert all(each.verdict == "inapplicable" and "Goldstein" in each.reason for each in results.findings)


def test_a_value_below_the_optimum_is_not_the_objective(study):
    reason = finding(sb.compare(study, {"step": [10, 20], "loss": [3.2, 2.9]})).reason
    assert "2.9 at step 20, below the least possible value 3" in reason


def test_a_verdict_is_no_stronger_than_the_optimum_that_it_rests_on(study, honest):
    study.write_text(STUDY.replace("[run]", "optimum = 2\n[run]"))
    found = finding(sb.compare(study, honest))
    assert (found.verdict, found.origin) == ("exceeded", "contradicted")


def test_a_run_that_diverged_is_not_dropped_in_the_bounds_favour(study, honest):
    broken = honest.copy()
    broken.loc[len(broken) - 1, "loss"] = np.inf
    results = sb.compare(study, broken)
    assert finding(results).verdict == "inconclusive"
    assert "not finite" in finding(results).reason
    assert any("up to step 1,000" in note for note in results.notes)


def test_runs_logged_at_different_steps_are_judged_together(study, honest):
    results = sb.compare(study, honest.assign(step=honest.step + honest.run % 7))
    assert (finding(results).verdict, finding(results).trials) == ("consistent", 400)
    assert any("different steps" in note for note in results.notes)


def test_an_epoch_has_as_many_steps_as_the_data_have_batches():
    X = np.arange(1.0, 11)[:, None]
    problem = sb.Problem.from_data(X, X[:, 0], loss="squared", set=sb.Ball(2), batch=4)
    results = sb.compare(problem, {"epoch": [0, 1], "loss": [2, 1]}, algorithm="mirror-descent")
    assert list(results.charts[0].series[0].x) == [3, 6]


def test_an_unclear_log_is_bad_input_and_writes_nothing(cli, study, tmp_path):
    (tmp_path / "log.csv").write_text("step,train,test\n1,4,5\n")
    outcome = cli("compare", "study.toml", "log.csv")
    assert (outcome.status, (tmp_path / "report").exists()) == (2, False)
    assert "'train', 'test'" in outcome.err


def test_a_run_logged_after_a_checkpoint_is_held_to_the_bound_at_its_own_step():
    def verdict(factor):
        early = {"step": [1000], "gap": [factor * mean_bound(1000)]}
        logs = [early, {**early, "step": [1100]}]
        rows = pd.concat(map(pd.DataFrame, logs)).iloc[[0] + [1] * 1500].reset_index(drop=True)
        return finding(sb.compare(None, rows.assign(run=rows.index), G=0.07, **CONSTANTS)).verdict

    assert mean_bound(1100) < 0.985 * mean_bound(1000)
    assert (verdict(0.9), verdict(0.985) == "consistent") == ("consistent", False)


def test_one_claim_is_judged_alone(cli, study, honest, tmp_path):
    honest.to_csv(tmp_path / "runs.csv")
    found = cli(
        "compare", "study.toml", "runs.csv", "--claim", "smd.sharp.mean", "--json", "--format", "md"
    ).json
    assert [(each["claim"], each["verdict"]) for each in found["findings"]] == [
        ("smd.sharp.mean", "consistent")
    ]
    assert found["command"] == "sgdbounds compare study.toml runs.csv --claim smd.sharp.mean"
    with pytest.raises(sb.InputError, match="nonsense"):
        sb.compare(study, honest, claim="nonsense")


@pytest.mark.parametrize("algorithm", ["sgd", "mirror-descent"])
@pytest.mark.parametrize("iterate", ["last", "average"])
@pytest.mark.parametrize("claim", ["smd.last.mean", "smd.sharp.mean"])
def test_a_claim_alone_is_judged_only_at_its_own_iterate(algorithm, iterate, claim):
    keys = CONSTANTS | {"algorithm": algorithm, "iterate": iterate}
    (alone,) = sb.compare(None, {"step": STEPS, "gap": [1e-3] * 4}, claim=claim, **keys).findings
    assert ("the log is of" in alone.reason) == ((iterate == "last") != (claim == "smd.last.mean"))


def test_a_run_above_the_bound_at_an_earlier_step_names_that_step():
    gaps = [factor * mean_bound(t) for factor, t in zip((0.9, 1.5, 1.1, 0.5), STEPS, strict=True)]
    found = finding(sb.compare(None, {"step": STEPS, "gap": gaps}, **CONSTANTS))
    assert (found.steps, found.observed < float(found.bound)) == (3000, True)
    assert found.reason.startswith("at step 300 the runs lie above the bound")


def test_claims_that_lack_constants_share_a_line(cli, tmp_path):
    (tmp_path / "s.toml").write_text(
        'algorithm = "mirror-descent"\n[constants]\nD = 2\nG = 1\nnu = 2\nR_1 = 1'
    )
    (tmp_path / "run.csv").write_text("step,gap\n100,0.01\n")
    out = cli(
        "compare", "s.toml", "run.csv", "step=0.1", "value=gap", "iterate=average", "--format", "md"
    ).out
    (line,) = (each for each in out.splitlines() if "need" in each)
    assert all(word in line for word in ("smd.cor2", "smd.thm3.10", "need more constants", "R_sup", "nu1"))
    stored = sb.load_results(tmp_path / "report")
    assert finding(stored, "smd.cor2").missing == ["R_sup"]
