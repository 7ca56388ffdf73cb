"""`check` on steps about abstract functions, and on the worst cases of eight methods beside PEPit.

    python benchmarks/steps.py [--steps 10 20 40] [--others 10 20] [--longest 80]

The worst case is that of the gap after N steps, from within distance 1 of a minimiser. `--steps` is for gradient
descent, heavy ball and Nesterov's method on a 1-smooth convex function, and `--others` for the rest. PEPit
is timed from building its problem to its float, with its default solver. `check` is timed from the text on, twice:
to the exact certificate of a bound that is given, and to the bracket of `best`, which finds the bound and adds an
exact counterexample. Times are CPU times on one thread, each the least of a few runs, with imports left out.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import gc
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

SMOOTH, STRONG = "f 1-smooth convex; m = argmin(f)", "f 1-smooth 0.1-strongly convex; m = argmin(f)"
MOMENTUM = "y[0] = x[0]; y[k+1] = x[k+1] + k/(k + 3)*(x[k+1] - x[k])"
HEAVY = "x[1] = x[0] - grad f(x[0])/2; x[k+1] = x[k] - grad f(x[k])/2 + (x[k] - x[k-1])/2"
METHODS = {
    "gradient descent": f"{SMOOTH}; x[k+1] = x[k] - grad f(x[k])",
    "heavy ball": f"{SMOOTH}; {HEAVY}",
    "Nesterov": f"{SMOOTH}; x[k+1] = y[k] - grad f(y[k]); {MOMENTUM}",
}
OTHERS = {
    "gradient descent, strongly convex": f"{STRONG}; x[k+1] = x[k] - grad f(x[k])",
    "heavy ball, strongly convex": f"{STRONG}; {HEAVY}",
    "subgradient": "f convex 1-Lipschitz; m = argmin(f); g[k] in subgrad f(x[k]); x[k+1] = x[k] - g[k]/4",
    "projected": "f 1-smooth convex; C convex set; m = argmin(f, C); x[k+1] = proj(C, x[k] - grad f(x[k]))",
    "FISTA": f"f 1-smooth convex; h convex; m = argmin(f + h); x[k+1] = prox(h, y[k] - grad f(y[k])); {MOMENTUM}",
}


def by_check(method: str, steps: int, bound: str = "c") -> Any:
    gap = f"f(x[{steps}]) - f(m)" + f" + h(x[{steps}]) - h(m)" * (method == "FISTA")
    where = f"x[0] in R^n; norm(x[0] - m) <= 1; {(METHODS | OTHERS)[method]}"
    return check(f"{gap} <= {bound}", where, best="c" if bound == "c" else None)


def by_pepit(method: str, steps: int) -> float:
    from PEPit import PEP, functions
    from PEPit.primitive_steps import proximal_step

    problem = PEP()
    if method == "subgradient":
        f = problem.declare_function(functions.ConvexLipschitzFunction, M=1)
    elif "strongly" in method:
        f = problem.declare_function(functions.SmoothStronglyConvexFunction, L=1, mu=0.1)
    else:
        f = problem.declare_function(functions.SmoothConvexFunction, L=1)
    second = {"projected": functions.ConvexIndicatorFunction, "FISTA": functions.ConvexFunction}.get(method)
    h = problem.declare_function(second) if second else None
    whole = f + h if h else f
    minimiser, x = whole.stationary_point(), problem.set_initial_point()
    problem.set_initial_condition((x - minimiser) ** 2 <= 1)
    before = y = x
    for k in range(steps):
        if "heavy ball" in method:
            x, before = x - f.gradient(x) / 2 + (x - before) / 2, x
            continue
        x, before = y - f.gradient(y) / (4 if method == "subgradient" else 1), x
        x = proximal_step(x, h, 1)[0] if h else x
        y = x + k / (k + 3) * (x - before) if method in ("Nesterov", "FISTA") else x
    problem.set_performance_metric(whole(x) - whole(minimiser))
    return problem.solve(verbose=0)


def timed(job: Callable[[], Any], runs: int = 1) -> tuple[Any, float]:
    seconds = []
    for _ in range(runs):
        gc.collect()  # One side's garbage is not charged to the other.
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


def beside_pepit(runs_wanted: list[tuple[str, int]]) -> None:
    by_pepit("gradient descent", 2)
    print("| Method | Steps | Refuted | PEPit | Proved | PEPit, s | Certificate, s | Bracket, s | Ratios |")
    print("|---" * 9 + "|")
    for method, steps in runs_wanted:
        runs = 3 if steps <= 20 else 1
        found, bracket = timed(partial(by_check, method, steps), runs)
        best = found.best
        given, certificate = timed(partial(by_check, method, steps, best.proved), runs)
        value, theirs = timed(partial(by_pepit, method, steps), runs)
        assert given.verdict == "proved" and float(best.proved) < 1.001 * float(best.refuted), (
            method,
            steps,
            best,
        )
        # PEPit's solver stops at an absolute error, which shows where the gap is small.
        assert float(best.refuted) - 1e-5 <= value <= float(best.proved) + 1e-5, (method, steps, best, value)
        times = (f"{seconds:.3f}" for seconds in (theirs, certificate, bracket))
        ratios = f"{theirs / certificate:.1f} and {theirs / bracket:.1f}"
        cells = (method, str(steps), best.refuted, f"{value:.5g}", best.proved, *times, ratios)
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, nargs="*", default=[10, 20, 40])
    parser.add_argument("--others", type=int, nargs="*", default=[10, 20])
    parser.add_argument("--longest", type=int, default=80, help="a number of steps for check alone, or 0")
    arguments = parser.parse_args()
    by_check("gradient descent", 9)
    suites()
    for method in METHODS if arguments.longest else []:
        found, seconds = timed(partial(by_check, method, arguments.longest))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{method}, {arguments.longest} steps: {found.best}, {seconds:.1f} s, {peak:.0f} MB at most so far"
        )
    beside_pepit([*product(METHODS, arguments.steps), *product(OTHERS, arguments.others)])


if __name__ == "__main__":
    main()
