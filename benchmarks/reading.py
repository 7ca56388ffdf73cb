"""Reading a data file and a log, beside pandas.read_csv: python benchmarks/reading.py [--rows 1000000].

Each reader runs in a fresh process. Its CPU time includes its imports, apart from NumPy, and all its threads.
On Linux its peak memory is never less than this process's, so it is an upper bound.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.csv

FEATURES = 50
MEASURE = """
import resource, sys, time, numpy
path, start = sys.argv[1], time.process_time()
{}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
PANDAS = "import pandas; pandas.read_csv(path)"
DATA = "from sgdbounds_verify.files.data import read_data; read_data(path, 'y', labels=False)"
LOG = "from sgdbounds_verify.files import logs; logs.read_logs([path], logs.LogOptions(value_column='gap'))"


def measure(reader: str, path: Path) -> tuple[float, float]:
    """CPU seconds in the fastest of three runs, and its peak memory in GB."""
    command = [sys.executable, "-c", MEASURE.format(reader), str(path)]
    seconds, peak = min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(3))
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e6)


def compare(label: str, reader: str, columns: dict[str, np.ndarray]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pyarrow.csv.write_csv(pyarrow.table(columns), path)
        (ours, memory), (theirs, _) = measure(reader, path), measure(PANDAS, path)
        size = path.stat().st_size / 1e6
    print(f"{label:40} {size:6.0f} MB {ours:6.2f} s {memory:5.2f} GB; pandas {theirs:6.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    rows, generator = parser.parse_args().rows, np.random.default_rng(0)
    steps = np.arange(1_000_000)
    log = {"run": np.strings.add("seed-", (steps % 100).astype(str)), "step": steps // 100 + 1}
    compare("log, 1,000,000 rows of 100 runs", LOG, log | {"gap": generator.random(len(steps))})
    names = [*(f"x{column}" for column in range(FEATURES)), "y"]
    for count, decimals in ((200, 6), (rows, 6), (rows, 17)):
        columns = {name: generator.normal(size=count).round(decimals) for name in names}
        compare(f"data, {count:,} rows, {decimals} decimals", DATA, columns)


if __name__ == "__main__":
    main()
