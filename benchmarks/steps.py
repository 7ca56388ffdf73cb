"""`check` on steps about abstract functions, and on the worst cases of three methods beside PEPit.

    python benchmarks/steps.py [--steps 10 20 40] [--longest 80]

The worst case is that of f(x[N]) - f* for a 1-smooth convex function, from within distance 1 of a minimiser. PEPit
is timed from building its problem to its float, with its default solver. `check` is timed from the text on, twice:
to the exact certificate of a bound that is given, and to the bracket of `best`, which finds the bound and adds an
exact counterexample. Times are CPU times on one thread, each the least of a few runs, with imports left out.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import resource
import statistics
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from inequalities import read_suite

from sgdbounds import check

START = "f 1-smooth convex; m = argmin(f); x[0] in R^n; norm(x[0] - m) <= 1"
METHODS = {
    "gradient descent": "x[k+1] = x[k] - grad f(x[k])",
    "heavy ball": "x[1] = x[0] - grad f(x[0])/2; x[k+1] = x[k] - grad f(x[k])/2 + (x[k] - x[k-1])/2",
    "Nesterov": "y[0] = x[0]; x[k+1] = y[k] - grad f(y[k]); y[k+1] = x[k+1] + k/(k + 3)*(x[k+1] - x[k])",
}


def by_check(method: str, steps: int) -> Any:
    return check(f"f(x[{steps}]) - f(m) <= c", f"{START}; {METHODS[method]}", best="c").best


def is_proved(method: str, steps: int, bound: str) -> bool:
    return check(f"f(x[{steps}]) - f(m) <= {bound}", f"{START}; {METHODS[method]}").verdict == "proved"


def by_pepit(method: str, steps: int) -> float:
    from PEPit import PEP
    from PEPit.functions import SmoothConvexFunction

    problem = PEP()
    f = problem.declare_function(SmoothConvexFunction, L=1)
    minimiser, x = f.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - minimiser) ** 2 <= 1)
    before = y = x
    for k in range(steps):
        if method == "heavy ball":
            x, before = x - f.gradient(x) / 2 + (x - before) / 2, x
        else:
            x, before = y - f.gradient(y), x
            y = x + k / (k + 3) * (x - before) if method == "Nesterov" else x
    problem.set_performance_metric(f(x) - f(minimiser))
    return problem.solve(verbose=0)


def timed(job: Callable[[], Any], runs: int = 1) -> tuple[Any, float]:
    seconds = []
    for _ in range(runs):
        start = time.process_time()
        result = job()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def suites() -> None:
    print("| Suite | Pairs | True proved | False refuted | Wrong | Median proof, s | Slowest, s |")
    print("|---|---|---|---|---|---|---|")
    for name in ("steps.txt", "steps-fresh.txt"):
        cases = list(read_suite(Path(__file__).with_name(name)))
        runs = [(case.true, *timed(partial(check, case.inequality, case.where))) for case in cases]
        tally = Counter((true, result.verdict) for true, result, _ in runs)
        proofs = [seconds for _, result, seconds in runs if result.verdict == "proved"]
        counts = (
            tally[True, "proved"],
            tally[False, "refuted"],
            tally[True, "refuted"] + tally[False, "proved"],
        )
        cells = (name, len(cases) // 2, *counts, f"{statistics.median(proofs):.2f}", f"{max(proofs):.1f}")
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def beside_pepit(lengths: list[int]) -> None:
    by_pepit("gradient descent", 2)
    print("| Method | Steps | Refuted | PEPit | Proved | PEPit, s | Certificate, s | Bracket, s | Ratios |")
    print("|---" * 9 + "|")
    for method, steps in product(METHODS, lengths):
        runs = 3 if steps <= 20 else 1
        best, bracket = timed(partial(by_check, method, steps), runs)
        proved, certificate = timed(partial(is_proved, method, steps, best.proved), runs)
        value, theirs = timed(partial(by_pepit, method, steps), runs)
        assert proved and float(best.refuted) <= value <= float(best.proved), (method, steps, best, value)
        times = (f"{seconds:.3f}" for seconds in (theirs, certificate, bracket))
        ratios = f"{theirs / certificate:.1f} and {theirs / bracket:.1f}"
        cells = (method, str(steps), best.refuted, f"{value:.5g}", best.proved, *times, ratios)
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, nargs="*", default=[10, 20, 40])
    parser.add_argument("--longest", type=int, default=80, help="a number of steps for check alone, or 0")
    arguments = parser.parse_args()
    by_check("gradient descent", 9)
    suites()
    for method in METHODS if arguments.longest else []:
        best, seconds = timed(partial(by_check, method, arguments.longest))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{method}, {arguments.longest} steps: {best}, {seconds:.1f} s, {peak:.0f} MB at most so far")
    beside_pepit(arguments.steps)


if __name__ == "__main__":
    main()
