"""A data file in place of a study, the problem's keys as NAME=VALUE, and what a plan says beside its counts."""

import json
from pathlib import Path

import numpy as np
import pytest

import sgdbounds as sb

ROWS = np.random.default_rng(0).normal(size=(40, 2)).round(3)
Y = (ROWS @ [1, -2] + np.random.default_rng(1).normal(size=40)).round(3)
KEYS = ["response=y", "loss=absolute", "batch=4", 'set={kind="ball", radius=3}', "iterate=average"]


@pytest.fixture
def data(cli):
    lines = ["a,b,wide,y", *(f"{a},{b},{1000 * a + b},{y}" for (a, b), y in zip(ROWS, Y, strict=True))]
    Path("data.csv").write_text("\n".join(lines))
    return "data.csv"


def planned(cli, *words):
    outcome = cli("plan", *words, "--json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def test_a_data_file_a_study_and_python_give_one_answer(cli, data):
    typed = planned(cli, data, *KEYS, "features=a,b", "epsilon=0.1")
    Path("s.toml").write_text('[problem]\ndata = "data.csv"\nresponse = "y"\nloss = "squared"\nridge = 1')
    assert planned(cli, "s.toml", *KEYS[1:], 'features=["a","b"]', "ridge=none", "epsilon=0.1") == typed
    keys = {"set": sb.Ball(3), "batch": 4, "iterate": "average", "epsilon": 0.1}
    from_file = sb.plan(data, response="y", loss="absolute", features=["a", "b"], **keys)
    from_arrays = sb.plan(sb.Problem.from_data(ROWS, Y, loss="absolute"), **keys)
    assert from_file.best.iterations == from_arrays.best.iterations == int(typed["best"]["iterations"])


def test_a_plan_shows_the_optimum_and_the_start(cli, data):
    keys = [data, "response=y", "loss=squared", "features=a,b", "iterate=average", "epsilon=50"]
    least = np.linalg.lstsq(ROWS, Y)[1][0] / 80
    inside, held = (planned(cli, *keys, f'set={{kind="ball",radius={radius}}}') for radius in (9, 1))
    assert float(inside["optimum"]["low"]) <= least <= float(inside["optimum"]["high"])
    assert float(inside["optimum"]["start_gap"]) == pytest.approx(Y @ Y / 80 - least)
    assert [each["optimum"]["constraint_active"] for each in (inside, held)] == [False, True]
    assert any("start already meets" in note for note in inside["notes"])


def test_a_sweep_of_the_batch_counts_epochs_and_shares_the_risk(cli, data):
    keys = [data, *KEYS[:2], *KEYS[3:], "features=a,b", "epsilon=0.1", "confidence=0.9", "--format", "md"]
    plan = planned(cli, *keys, "--sweep", "batch=1:16:3", "--observe", "--seconds=300")
    rows = plan["sweep"]["rows"]
    assert [row["value"] for row in rows] == ["1", "4", "16"]
    for row in rows:
        for count in (row["best"], *row["observed"]):
            drawn = int(count["iterations"]) * int(row["value"])
            assert int(count["gradient_evaluations"]) == drawn
            assert float(count["epochs"]) == pytest.approx(drawn / 40, rel=0.011)
    assert int(rows[0]["observed"][0]["iterations"]) > int(rows[2]["observed"][0]["iterations"])
    assert sum(each["risk"] for row in rows for each in row["observed"]) < 1e-9


def test_an_absurd_count_names_its_cure(cli, data):
    assert "standardize=true" in cli("plan", data, *KEYS, "epsilon=0.01").out
    assert "try:" not in cli("plan", data, *KEYS, "epsilon=0.1", "standardize=True").out
    smooth = [data, "response=y", "loss=squared", "features=a,b", KEYS[3], "epsilon=1e-5", "radius=0.01"]
    assert "algorithm=sgd" in cli("plan", *smooth, "algorithm=projected-sgd", "--claim", "psgd.sharp").out


def test_the_default_target_is_the_gap_only_if_the_objective_is_convex(cli):
    keys = ["dimension=1", "start=[1]", 'noise={kind="gaussian",scale=0.1}', "step=0.1", "N=200", "--json"]
    for objective, measure in (("(x1-2)^2", "gap"), ("cos(x1)", "goldstein")):
        box = 'set={kind="box",low=0,high=4}'
        radius = ["radius=0.1"] * (measure != "gap")
        plan = planned(
            cli,
            f"objective={objective}",
            box,
            *keys[:-1],
            "epsilon=0.1",
            *radius,
            "--observe",
            "--seconds=300",
        )
        assert measure in plan["question"].lower()
        assert plan["observed"][0]["reached"]


def test_verify_repeats_its_command_on_a_data_file(cli, data):
    cli("verify", data, *KEYS, "features=a,b", "step=0.05", "epochs=30", "epsilon=0.1", "--format", "md")
    stored = sb.load_results("report")
    assert stored.problem["Run"].endswith("of 300 steps")
    assert stored.plan.observed[0].step == "0.05"
    assert stored.command.startswith("sgdbounds verify data.csv response=y loss=absolute batch=4 'set={kind")


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["loss=absolute"], "response is missing"),
        (["response=z", "loss=absolute"], "'z'"),
        ([*KEYS, "standardise=true"], "did you mean 'standardize'"),
        ([*KEYS, "standardize=maybe"], "standardize"),
        ([*KEYS, "ridge=-1"], "ridge"),
        ([*KEYS, "start=[1,"], "as in a study file"),
        ([*KEYS, "dimension=3"], "does not go with data"),
        ([*KEYS, "batch_size=3"], "batch=16"),
    ],
)
def test_a_bad_key_gets_one_line(cli, data, words, named):
    outcome = cli("plan", data, *words, "epsilon=0.1")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert named in outcome.err
