"""The time from a CSV file to a certified count, as whole processes on Unix. The two large files are synthetic."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import csv

import sgdbounds

KEYS = ["response=malignant", "loss=logistic", "ridge=0.01", "standardize=true", "batch=16", "epsilon=0.01"]


def synthetic(path: Path, rows: int, features: int) -> Path:
    generator = np.random.default_rng(0)
    X = generator.normal(size=(features, rows)).round(4)
    y = generator.normal(size=features) @ X / np.sqrt(features) * 2 + generator.logistic(size=rows) > 0
    csv.write_csv(pyarrow.table({f"f{i}": column for i, column in enumerate(X)} | {"malignant": y * 1}), path)
    return path


def timed(name: str, path: Path, confidence: float) -> None:
    command = [
        sys.executable,
        "-m",
        "sgdbounds",
        "plan",
        path,
        *KEYS,
        f"confidence={confidence}",
        "--observe",
    ]
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    best = json.loads(subprocess.check_output([*command, "--json"]))["observed"][-1]
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    count = f"{best['iterations']} steps, {'certified' if best['certified'] else 'NOT CERTIFIED'}"
    used = f"{wall:.1f} s, {cpu:.1f} s of CPU, {after.ru_maxrss / 1e6:.2f} GB"
    print(f"{name}: {count} by {best['trials']:,} runs; {used}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        timed("tumours at 0.95", Path(sgdbounds.__file__).parent / "examples" / "tumours.csv", 0.95)
        timed("1,000 x 20 at 0.9999", synthetic(Path(folder, "small.csv"), 1000, 20), 0.9999)
        timed("1,000,000 x 50 at 0.95", synthetic(Path(folder, "large.csv"), 10**6, 50), 0.95)
