"""Files that every release must open whole. The files in tests/stored are never edited."""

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


@pytest.mark.parametrize(
    "path", sorted(STORED.parent.glob("*/*.json")), ids=lambda path: path.parent.name + path.stem
)
def test_stored_results_open_whole_and_draw(cli, path):
    stored = json.loads(path.read_text("utf-8"))
    outcome = cli("report", path, "--out", "again", "--format", "md", "--json")
    assert kept(stored | {"format": 2}, outcome.json)
    assert not kept(stored | {"format": 2, "seed": -1}, outcome.json)
    assert json.loads(Path("again/results.json").read_text("utf-8")) == outcome.json
    report = Path("again/report.md").read_text("utf-8")
    assert all(finding["claim"] in report for finding in stored["findings"])


def test_what_format_1_said_in_sentences_becomes_fields(tmp_path):
    stored = json.loads((STORED / "results.json").read_text("utf-8"))
    stored["plan"]["best"]["notes"] += [
        "no guarantee: the runs lie above a proved bound",
        "vacuous: so it is",
    ]
    stored |= {
        "kind": "audit",
        "command": "sgdbounds audit --search",
        "unexpected": ["mine (user) is refuted"],
    }
    (tmp_path / "results.json").write_text(json.dumps(stored))
    results = sb.load_results(tmp_path)
    best = results.plan.best
    assert (best.credit, *best.doubts, best.vacuity) == best.notes
    assert results.search
    assert [each.claim for each in results.findings if each.unexpected] == ["mine"]
    assert (results.findings[0].label, results.findings[0].paper) == ("Theorem 3.6", "Mirror descent")
    assert [each.name for each in results.constants if each.rounds == "down"] == ["sigma_R"]
    assert [each.name for each in results.constants if each.default] == ["kappa1"]
    assert [each.claim for each in results.charts[0].series][-3:] == ["mine", None, None]
    assert [paper.key for paper in results.papers if paper.cited] == ["paul2024mirror"]
    results.write(tmp_path, formats=["md"])
    assert json.loads((tmp_path / "results.json").read_text()) == stored


def test_results_of_a_newer_format_ask_for_an_upgrade(tmp_path):
    stored = json.loads((STORED / "results.json").read_text("utf-8"))
    (tmp_path / "results.json").write_text(json.dumps(stored | {"format": 3}))
    with pytest.raises(sb.InputError, match="upgrade"):
        sb.load_results(tmp_path / "results.json")
