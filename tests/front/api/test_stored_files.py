"""Format-1 files that every release must open whole. The files in tests/stored are never edited."""

import json
from pathlib import Path

import pytest

import sgdbounds as sb

STORED = Path(__file__).parents[2] / "stored" / "format-1"


def kept(stored, loaded):
    """Whether everything stored is in what was loaded, which may have gained keys."""
    if isinstance(stored, dict):
        return all(key in loaded and kept(value, loaded[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(loaded) and all(map(kept, stored, loaded))
    return stored == loaded


def test_a_format_1_formula_study_opens_whole():
    study = sb.load_study(STORED / "formula.toml")
    assert study.problem.start.tolist() == [0.5, 0, 0]
    assert [claim.id for claim in study.claims] == ["mine"]
    assert study.logs == {
        "step_column": "Step",
        "value_column": "Value",
        "iterate": "average",
        "value": "gap",
    }
    # The study gives every constant of Theorem 3.6, at values whose count test_reference_values derives.
    assert sb.plan(study, claim="smd.thm3.6").best.iterations == 208227308


def test_a_format_1_data_study_opens_whole():
    run = sb.simulate(STORED / "data.toml", checkpoints=[1])
    assert (run.trials, run.checkpoints[-1], set(run.measures)) == (8, 50, {"objective", "gap", "goldstein"})
    assert sb.load_study(STORED / "data.toml").problem.dimension == 3


def test_format_1_results_open_whole_and_draw(cli):
    stored = json.loads((STORED / "results.json").read_text("utf-8"))
    outcome = cli("report", STORED / "results.json", "--out", "again", "--json")
    assert kept(stored, outcome.json)
    assert not kept(stored | {"seed": -1}, outcome.json)
    report = Path("again/report.md").read_text("utf-8")
    assert all(finding["claim"] in report for finding in stored["findings"])


def test_results_of_a_newer_format_ask_for_an_upgrade(tmp_path):
    stored = json.loads((STORED / "results.json").read_text("utf-8"))
    (tmp_path / "results.json").write_text(json.dumps(stored | {"format": 2}))
    with pytest.raises(sb.InputError, match="upgrade"):
        sb.load_results(tmp_path / "results.json")
