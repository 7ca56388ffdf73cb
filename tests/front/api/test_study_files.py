import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sgdbounds as sb

STUDY = """format = 1
title = "Médiane à l'été"
algorithm = "mirror-descent"

[problem]
dimension = 3
objective = "sum(abs(x - c))"
values = { c = [0.5, -1, 2] }
set = { kind = "ball", radius = 1 }
start = [0, 0, 0]
noise = { kind = "gaussian", scale = 1 }
bias = "0.2/k"

[constants]
G = 2

[run]
step = "0.5*k^-0.6"
N = 5000
trials = 200
seed = 0

[target]
epsilon = 0.1
confidence = 0.95
"""
TYPED = {"claim": "smd", "step": "0.5*k^-0.6", "epsilon": 0.1}


@pytest.fixture
def write(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_bytes(text.encode(encoding))
        return tmp_path / "study.toml"

    return save


def test_a_study_of_constants_plans_as_typed_constants_do(write):
    text = 'algorithm = "mirror-descent"\n[constants]\nD = 2\nnu = 1.6\nR_1 = 0.5\nbias = "0.2/k"\n'
    count = sb.plan(write(text), **TYPED).best.iterations
    assert count == sb.plan(D=2, nu=1.6, R_1=0.5, bias="0.2/k", **TYPED).best.iterations == 1755


def test_typed_values_override_the_study_for_bounds_and_simulation_alike(write):
    path = write(STUDY)
    assert sb.plan(path, bias=0).best.iterations < sb.plan(path).best.iterations
    means = [sb.simulate(path, N=50, bias=bias).measures["gap"].mean[-1] for bias in (0, 1.5)]
    assert means[0] < means[1]


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: text, "utf-8-sig"),
        (lambda text: text, "utf-16"),
        (lambda text: text, "cp1252"),
        (lambda text: text.replace("\n", "\r\n"), "utf-8"),
        (lambda text: text.replace("[problem]", "[Problem]").replace('"ball"', '"Ball"'), "utf-8"),
        (
            lambda text: text.replace("mirror-descent", "Mirror Descent").replace("N = 5000", "N = 5e3"),
            "utf-8",
        ),
    ],
)
def test_a_study_as_people_save_it_reads_as_the_clean_one(write, change, encoding):
    clean = sb.plan(write(STUDY)).best
    study = sb.load_study(write(change(STUDY), encoding))
    assert (study.title, sb.plan(study).best) == ("Médiane à l'été", clean)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("format = 1", "format = 2", "upgrade"),
        ("trials", "trails", "did you mean 'trials'"),
        ("[target]", "[targets]", "did you mean 'target'"),
        ("G = 2", "Gee = 2", "'Gee'"),
        ("G = 2", "G = -2", "G is '-2'"),
        ("G = 2", "G = true", "G"),
        ("G = 2", "G = nan", "G"),
        ("G = 2", "n = 4", "n is 4"),
        ("G = 2", 'norm = "l1"', "norm is l1"),
        ("G = 2", "epsilon = 1", "two sections"),
        ("[0, 0, 0]", "[2, 0, 0]", "outside"),
        ("[0, 0, 0]", "[0, 0]", "start"),
        ("[0, 0, 0]", "[" * 30 + "]" * 30, "nested"),
        ("[0, 0, 0]", "[" * 5000 + "]" * 5000, "nested"),
        ('"ball"', '"bal"', "did you mean 'ball'"),
        ("radius = 1", "radios = 1", "did you mean 'radius'"),
        (", scale = 1", "", "needs scale"),
        ("dimension = 3", "", "dimension is missing"),
        ("dimension = 3", "dimension = 1e30", "dimension"),
        ("dimension = 3", 'dimension = 3\nloss = "hinge"', "loss does not go with"),
        ("x - c", "x - d", "'d'"),
        ("N = 5000", "N = 50.5", "whole number"),
        ("N = 5000", "N = ", "line 19"),
        ('"mirror-descent"', '"mirror"', "unknown algorithm"),
    ],
)
def test_a_broken_study_is_named_and_nothing_is_written(cli, write, old, new, named):
    outcome = cli("verify", write(STUDY.replace(old, new)))
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert named in outcome.err
    assert not Path("report").exists()


ODD = st.sampled_from(
    [
        "0",
        "-1",
        "1e400",
        "1e-400",
        "1e99999",
        "inf",
        "nan",
        "true",
        '""',
        '"x"',
        '"9^9^9"',
        '"auto"',
        '"N"',
        "[]",
        "[[1]]",
        '[1, "a"]',
        "{}",
        "{ kind = 3 }",
        "1979-05-27",
        '"é\\u0000"',
        "99999999999999999999",
        "[1e400, 0, 0]",
        "0.5",
    ]
)
PLACES = [match.span(1) for match in re.finditer(r'= ("[^"]*"|\[.*?\]|[\d.]+)', STUDY)]


@settings(derandomize=True, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(PLACES), ODD)
def test_no_odd_value_gets_past_the_loader_as_a_traceback(write, place, value):
    try:
        answer = sb.plan(write(STUDY[: place[0]] + value + STUDY[place[1] :]), claim="smd.sharp.tail")
    except sb.InputError as error:
        assert "\n" not in str(error)
    else:
        assert len(answer.candidates) == 1


def test_a_data_file_may_have_no_header_missing_cells_and_categories(tmp_path):
    (tmp_path / "data.csv").write_text("1,red,5\n2,,6\n3,blue,7\n")
    (tmp_path / "study.toml").write_text(
        'algorithm = "mirror-descent"\n[problem]\ndata = "data.csv"\nresponse = "3"\nfeatures = ["1", "2"]\n'
        'header = false\nmissing = "drop"\nloss = "squared"\nset = { kind = "ball", radius = 1 }\n'
    )
    study = sb.load_study(tmp_path / "study.toml")
    assert study.problem.objective.rows.tolist() == [[1, 0, 1], [3, 1, 0]]
    assert "row 2 is left out, as a cell is missing" in study.notes[0]
