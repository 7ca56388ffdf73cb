import io
import json

import numpy as np
import pandas as pd
import pytest

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.files.log_options import LogOptions
from sgdbounds_verify.files.logs import as_list, read_logs

FIRST, SECOND = ([10, 20, 30], [0.9, 0.5, 0.25]), ([10, 30], [0.8, 0.2])
LONG = (
    "run,tag,step,value\na,loss,10,0.9\nb,loss,10,0.8\na,acc,10,7\n"
    "a,loss,20,0.5\na,loss,30,0.25\nb,loss,30,0.2\n"
)
WIDE = (
    '"global_step","a - _step","a - loss","a - loss__MIN","a - loss__MAX","b - c - loss","b - c - _step__MIN"\n'
    '"10","1","0.9","0.9","0.9","0.8","1"\n"20","2","0.5","0.5","0.5","",""\n"30","3","0.25","0.25","0.25","0.2","3"\n'
)
LIGHTNING = "epoch,step,train_loss,val_loss\n0,10,0.9,\n0,10,,0.8\n1,20,0.5,\n1,30,0.25,\n1,30,,0.2\n"
SHAPES = {
    "tensorboard": ("Wall time,Step,Value\n1.7e9,10,0.9\n1.7e9,20,0.5\n1.7e9,30,0.25\n", None, [FIRST]),
    "long": (LONG, "loss", [FIRST, SECOND]),
    "mlflow": (LONG.replace("run,tag", "run_id,key"), "loss", [FIRST, SECOND]),
    "accents": (LONG.replace("b,", "\u00e9,", 1).replace("b,", "e\u0301,"), "loss", [FIRST, SECOND]),
    "long with seeds": ("seed,k,gap\n1,10,.9\n2,10,.8\n1,20,.5\n1,30,.25\n2,30,.2\n", None, [FIRST, SECOND]),
    "wide": (WIDE, None, [FIRST, SECOND]),
    "wide, by metric": (WIDE, "Loss", [FIRST, SECOND]),
    "wide, one run": (WIDE, "b - c - loss", [SECOND]),
    "numbered runs": ("step,seed_0,seed_1\n10,0.9,0.8\n20,0.5,\n30,0.25,0.2\n", None, [FIRST, SECOND]),
    "from R": ("step,seed_0,seed_1\n10,0.9,0.8\n20,0.5,NA\n30,0.25,0.2\n", None, [FIRST, SECOND]),
    "api": (",_step,_timestamp,train/global_step,loss\n0,0,1e9,10,0.8\n1,1,1e9,30,0.2\n", None, [SECOND]),
    "a step for each run": (
        "Step,a - trainer/global_step,a - gap,b - trainer/global_step,b - gap\n"
        "0,9,.9,9,.8\n1,19,.5,29,.2\n2,29,.25,,\n",
        None,
        [FIRST, SECOND],
    ),
    "lightning, from 0": ("epoch,loss,step\n0,0.9,9\n0,0.5,19\n1,0.25,29\n", None, [FIRST]),
    "lightning, every step": ("epoch,loss,step\n0,0.9,0\n0,0.5,1\n", None, [([1, 2], [0.9, 0.5])]),
    "own loop, every step": ("epoch,loss,step\n0,0.9,1\n0,0.5,2\n", None, [([1, 2], [0.9, 0.5])]),
    "tensors": ("step,loss\n10,tensor(0.8000)\n30,\"tensor(2.0e-01, device='cuda:0')\"\n", None, [SECOND]),
    "lightning, training": (LIGHTNING, "train_loss", [FIRST]),
    "lightning, validation": (LIGHTNING, "val loss", [SECOND]),
}


@pytest.fixture
def read(tmp_path):
    def reader(text, **options):
        (tmp_path / "log.csv").write_text(text, "utf-8")
        return read_logs([tmp_path / "log.csv"], LogOptions.read(options))

    return reader


def contents(logs):
    return [(run.steps.tolist(), run.values.tolist()) for run in logs.runs]


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_as_a_file_and_as_a_frame(read, name):
    text, column, expected = SHAPES[name]
    assert contents(read(text, value_column=column)) == expected
    german = "My runs\n\n" + text.replace(",", ";").replace(".", ",")
    assert name == "tensors" or contents(read(german, value_column=column)) == expected
    frames = as_list(pd.read_csv(io.StringIO(text)))
    assert contents(read_logs(frames, LogOptions(value_column=column))) == expected


def test_frames_may_be_indexed_by_step_or_be_plain_dictionaries():
    indexed = pd.DataFrame({"step": FIRST[0], "loss": FIRST[1]}).set_index("step")
    assert contents(read_logs([indexed, {"step": SECOND[0], "loss": SECOND[1]}], LogOptions())) == [
        FIRST,
        SECOND,
    ]


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        (
            "10,0.9\n20,7\n30,7\n40,7\n20,0.5\n30,0.25",
            "3 rows (3, 4, 5) are left out, as repeated after a restart",
        ),
        ("10,0.9\n15,nan\n20,0.5\n30,0.25\n40,inf", "2 rows (3, 6) are left out, as not finite"),
        ("0,3\n10,0.9\n20,0.5\n30,0.25", "row 2 is left out, as step 0"),
        ("30,0.25\n10,0.9\n20,0.5", "were sorted"),
    ],
)
def test_what_is_not_data_is_left_out_with_a_note(read, rows, note):
    logs = read("step,loss\n" + rows)
    assert contents(logs) == [FIRST]
    assert [note in each for each in logs.notes] == [True]
    assert logs.runs[0].diverged == ("finite" in note)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LIGHTNING, {}, "value_column to one of 'train_loss', 'val_loss'"),
        (LONG, {}, "value_column to one of 'loss', 'acc'"),
        (LONG, {"value_column": "los"}, "nothing is logged as 'los'"),
        (
            LONG.replace("a,loss,20", "A,loss,20"),
            {"value_column": "loss"},
            "row 5, column 'run': 'A' differs",
        ),
        ("split,step,loss\ntrain,1,2\nval,2,3\n", {}, "value_column to one of 'train', 'val'"),
        ("method,step,loss\na,1,2\na,2,1\nb,1,3\nb,2,2\n", {}, "row 4: the steps start"),
        ("epoch,step,loss\n0,1,4\n0,2,3\n1,1,2\n1,2,1\n", {}, "row 4: the steps start"),
        ("epoch,loss\n1,2\n", {}, "counts epochs.*steps_per_epoch"),
        ("step,iteration,loss\n1,50,2\n", {}, "step_column to one of 'step', 'iteration'"),
        ("_step,loss\n0,2\n1,1\n", {}, "'_step' counts calls"),
        ("Step,a - loss\n0,2\n1,1\n", {}, "'Step' counts calls"),
        ("Step,lr: 1 - f,lr: 1 - f__MIN,lr: 1 - f__MAX\n1,2,1,3\n", {}, "mean of a group"),
        ("step,gap_mean,gap_std\n1,2,1\n", {"value_column": "gap_mean"}, "mean of a group"),
        ("step,loss\n0,3\n0,2\n0,1\n", {}, "every row has the same step"),
        ("step,loss\n0,3\n5,2\nstep,loss\n0,3\n5,1\n", {}, "row 5: the steps start afresh"),
        ("step,loss\n1,3\nstep,acc,loss\n2,1,2\n", {}, "row 2: it holds data above the header in row 3"),
        ("step,acc,loss\n1,1,3\nstep,loss\n2,2\n", {}, "row 3: the table has 3 columns"),
        ("step,loss\n10,0.9\nTotal,0.9\n", {}, "row 3, column 'step': 'Total'"),
        ("step,loss\n1,2\n", {"count_from": 2}, "count_from is"),
        ("epoch,loss\n1,2\n", {"steps_per_epoch": 2.5}, "must be a whole number"),
        ("step,loss\n1,2\n2.5,1\n", {}, "row 3, column 'step': 2.5 is no count of steps"),
        ("step,loss\n1,2\n,2\n", {}, "row 3, column 'step': the step is missing"),
        ("step,loss\n1,3\n2,2\n4,1\n7,6\n", {}, "row 5: it sums up"),
        ("step,loss\n1,nan\n", {}, "no finite value"),
        ("step,loss\n1,2\n", {"iterate": "averaged"}, "did you mean 'average'"),
    ],
)
def test_what_is_unclear_is_refused_with_the_way_out(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "steps"),
    [
        ("epoch,loss\n0,2\n1,1\n", {"steps_per_epoch": 25}, [25, 50]),
        ("epoch,loss\n1,2\n2,1\n", {"steps_per_epoch": 25}, [25, 50]),
        ("epoch,loss\n0,2\n1,1\n", {"steps_per_epoch": 25, "count_from": 1}, [25]),
        ("epoch,loss\n0.5,2\n1,1\n", {"steps_per_epoch": 20}, [10, 20]),
        ("Step,Value\n0,2\n1,1\n", {"steps_per_epoch": 25, "step_column": "Step"}, [25, 50]),
        ("epoch,step,loss\n1,7,2\n2,14,1\n", {"steps_per_epoch": 25}, [7, 14]),
        ("_step,loss\n0,2\n1,1\n", {"step_column": "_step"}, [1, 2]),
        ("_step,loss\n100,2\n200,1\n", {"step_column": "_step"}, [100, 200]),
        ("step,loss\n0,2\n1,1\n", {"count_from": 0}, [1, 2]),
    ],
)
def test_a_counter_is_turned_into_the_optimisers_steps(read, text, options, steps):
    assert read(text, **options).runs[0].steps.tolist() == steps


@pytest.mark.parametrize("first_nan", [10, 30, 40])
@pytest.mark.parametrize("shape", ["tagged", "long", "wide"])
def test_runs_that_turn_nan_have_diverged_in_a_frame_and_in_its_file(read, shape, first_nan):
    frame = pd.DataFrame([(run, k, (run + 1) / k) for run in range(3) for k in (10, 20, 30, 40)])
    frame = frame.set_axis(["run", "step", "gap"], axis=1)
    frame.loc[(frame.run == 1) & (frame.step >= first_nan), "gap"] = np.nan
    frame = {
        "tagged": frame.rename(columns={"gap": "value"}).assign(tag="gap"),
        "long": frame,
        "wide": frame.pivot(index="step", columns="run", values="gap").add_prefix("seed_").reset_index(),
    }[shape]
    files = (read(frame.to_csv(index=False, na_rep=nan)) for nan in ("", "nan"))
    for logs in (read_logs([frame], LogOptions()), *files):
        assert [name.rstrip("'")[-1] for name in logs.diverged] == ["1"]


def test_a_divergence_that_a_restart_overwrote_still_counts(read):
    assert read("step,loss\n1,3\n2,nan\n2,2\n3,1\n").diverged


def test_hugging_faces_state_and_json_lines(tmp_path):
    history = [{"epoch": k / 20, "loss": value, "step": k} for k, value in zip(*FIRST, strict=True)]
    history.append({"epoch": 1.5, "step": 30, "train_loss": 0.6, "train_runtime": 3.5})
    (tmp_path / "trainer_state.json").write_text(json.dumps({"global_step": 30, "log_history": history}))
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, history)) + "\n")
    for source in (tmp_path / "trainer_state.json", tmp_path / "log.jsonl", pd.DataFrame(history)):
        logs = read_logs([source], LogOptions(value_column="loss"))
        assert (contents(logs), logs.diverged) == ([FIRST], [])
    (tmp_path / "config.json").write_text('{"lr": 0.1}')
    with pytest.raises(InputError, match="no list of JSON records"):
        read_logs([tmp_path / "config.json"], LogOptions())


def test_a_long_log_tells_a_blank_from_a_nan(read):
    text = "step,loss\n" + "".join(f"{k},{1 / k}\n" for k in range(1, 30_000)) + "30000,{}\n30001,1\n"
    assert [bool(read(text.format(cell)).diverged) for cell in ("", "NA", "nan")] == [False, False, True]


def test_runs_of_one_seed_count_once():
    steps = list(range(1, 20))
    run, other = ({"step": steps, "gap": [top / step for step in steps]} for top in (1, 2))
    logs = read_logs([run, other, run], LogOptions())
    assert (len(logs.runs), logs.notes) == (2, ["data frame 3 is left out, as a copy of data frame 1."])


def test_runs_must_be_distinct_and_of_one_quantity():
    with pytest.raises(InputError, match="each only once"):
        read_logs(["log.csv", "./log.csv"], LogOptions())
    with pytest.raises(InputError, match="different quantities"):
        read_logs([{"step": [1], "loss": [1]}, {"step": [1], "accuracy": [1]}], LogOptions())


def test_validation_rows_are_not_taken_for_a_restart_of_training():
    log = {"split": ["train", "train", "val", "train"], "step": [1, 2, 2, 3], "loss": [5, 4, 8, 3]}
    with pytest.raises(InputError, match="each 'split' of 'train', 'val'"):
        read_logs([log | {"accuracy": [1, 2, 1, 3]}], LogOptions(value_column="loss"))
    assert read_logs([log], LogOptions(value_column="train")).runs[0].values.tolist() == [5, 4, 3]
