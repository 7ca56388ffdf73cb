"""One run on made-up data in a process of its own: `python -m benchmarks.simulator.growth ROWS FEATURES TRIALS`.

It prints the CPU seconds to make the problem and to simulate it, and the peak megabytes.
"""

import re
import sys
import time
from pathlib import Path

import numpy as np

import sgdbounds as sb


def seconds(rows: int, n: int, trials: int) -> tuple[float, float]:
    source = np.random.default_rng(0)
    X = source.random((rows, n)) - 0.5
    y = np.sign(X[:, 0] + source.random(rows) - 0.5)
    began = time.process_time()
    problem = sb.Problem.from_data(X, y, loss="logistic", ridge=0.01, batch=8)
    sb.simulate(problem, measures=["objective"], step=0.1, N=1, trials=1, workers=1)
    ready = time.process_time()
    sb.simulate(problem, measures=["objective"], step=0.1, N=2000, trials=trials, workers=1)
    return ready - began, time.process_time() - ready


if __name__ == "__main__":
    rows, n, trials = map(int, sys.argv[1:])
    seconds(100, n, trials)  # Imports and compilation are left out.
    print(
        *seconds(rows, n, trials),
        int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024,
    )
