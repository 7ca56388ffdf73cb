"""Times the planner, beside the obvious script: doubling and bisection in mpmath.

    python benchmarks/planning.py

Times are CPU time, the median of five questions. Each has a step that no earlier one had, so nothing is
answered from a cache. The peer has enough digits for its count, but proves nothing, and assumes that the
bound is monotone.
"""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import mpmath

import sgdbounds as sb

MIRROR = {"D": 2, "G": 1, "R_1": 0.5, "R_sup": 2, "nu": 1.5, "nu1": 0.3, "n": 10, "H": 2, "confidence": 0.95}
PROJECTED = {"D": 2, "r": 1, "u": 1, "ell": 1, "n": 10, "sigma_hat": 0.3, "Psi2": 1, "ell_z": 1}
PROJECTED |= {"radius": 0.05, "confidence": 0.95}
LAST = {"R_y": 0.5, "G": 1, "nu": 1.5, "L": 1, "mu": 0.1, "sigma": 1, "sigma_max": 0.3, "sigma4": 1.1}
LAST |= {"confidence": 0.95}
AVERAGE = MIRROR | LAST | {"osc": 1, "sigma_star": 0.5, "L_noise": 0.5}
REPEATS = 5


def timed(job: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return job(*arguments, **options), 1000 * (time.process_time() - start)


def bisection(claim: str, power: str, target: str) -> int:
    """The count for step 0.5/k^power and the constants of MIRROR."""
    p, epsilon, delta = mpmath.mpf(power), mpmath.mpf(target), mpmath.mpf("0.05")
    whole = {order: mpmath.zeta(order * p) for order in (1, 2)}

    def holds(steps: int) -> bool:
        A, S = ((whole[order] - mpmath.zeta(order * p, steps + 1)) / 2**order for order in (1, 2))
        if claim == "smd.sharp.tail":
            return 0.5 + 1.125 * S + 3 * mpmath.sqrt(S * (1 - delta) / delta) <= epsilon * A
        tau = epsilon * A / 3
        return tau >= 0.5 and 1.125 * S / tau + 39 * S / tau**2 <= delta

    high = 1
    while not holds(high):
        high *= 2
    low = high // 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def single_counts(powers: Iterator[str]) -> None:
    print(f"{'one count, with its explanation':34}{'N':>7}{'sgdbounds':>12}{'mpmath':>12}")
    for claim in ("smd.sharp.tail", "smd.thm3.6", "smd.thm3.10", "smd.sharp.subgaussian"):
        for epsilon in ("0.1", "1e-10", "1e-38", "1e-400"):
            compared = claim in ("smd.sharp.tail", "smd.thm3.6") and epsilon != "1e-400"
            ours, theirs = [], []
            for _, power in zip(range(REPEATS), powers, strict=False):
                plan, spent = timed(sb.plan, claim=claim, step=f"0.5/k^{power}", epsilon=epsilon, **MIRROR)
                ours.append(spent)
                digits = len(str(plan.best.iterations))
                if compared:
                    with mpmath.workdps(digits + 15):
                        found, spent = timed(bisection, claim, power, epsilon)
                    assert found == plan.best.iterations and plan.best.least
                    theirs.append(spent)
            peer = f"{statistics.median(theirs):9.1f} ms" if compared else ""
            print(f"{claim:34}{f'1e{digits - 1}':>7}{statistics.median(ours):9.1f} ms{peer}", flush=True)


def last_iterate_counts(numbers: Iterator[int]) -> None:
    print(f"\n{'one count for the last iterate':34}{'N':>7}{'sgdbounds':>12}")
    for step, mu in (("{e}/{n}", 0), ("{e}/{n}", 0.1), ("0.1/sqrt(k+{n})", 0.1), ("{e}/{n}*(1-k/N)", 0.1)):
        for e in ("1e-4", "1e-47"):
            values = LAST | {"nu": None, "mu": mu, "epsilon": 200 * float(e)}
            steps = [step.format(e=e, n=n) for _, n in zip(range(REPEATS), numbers, strict=False)]
            plans, times = zip(
                *(timed(sb.plan, claim="smd.last.tail", step=s, **values) for s in steps), strict=True
            )
            digits = len(str(plans[0].best.iterations))
            name = f"{step.format(e=e, n='c')}, mu = {mu}"
            print(f"{name:34}{f'1e{digits - 1}':>7}{statistics.median(times):9.1f} ms", flush=True)


def whole_plans(numbers: Iterator[int]) -> None:
    print(f"\n{'a whole plan':42}{'average':>11}{'psgd':>12}{'last':>12}{'last, 1e100':>12}")
    shapes: tuple[str, ...] = (
        "auto",
        "auto/(k+{})^0.5",
        "auto/log(k+{})",
        "auto*min(k/{}, 1)",
        "auto*(1+cos(pi*k/(N+{})))",
    )
    shapes += ("auto*min(k/{}, 1)*(1+cos(pi*k/N))", "auto*min({}*k/N, 1+cos(pi*k/N))")
    shapes += ("auto*(1+cos(pi*k/N))/sqrt(k+{})", "auto*(1-k/N)^0.9{}", "auto*0.5^floor(3.{}*k/N)")
    asked = (
        ("smd", AVERAGE, 0.1),
        ("psgd", PROJECTED, 0.01),
        ("smd.last", LAST, 0.01),
        ("smd.last", LAST, 1e-97),
    )
    for shape in shapes:
        medians = []
        for claim, constants, epsilon in asked:
            questions = [
                (shape.format(n), epsilon * (1 + n / 1e4))
                for _, n in zip(range(REPEATS), numbers, strict=False)
            ]
            times = [
                timed(sb.plan, claim=claim, step=step, epsilon=e, **constants)[1] for step, e in questions
            ]
            medians.append(f"{statistics.median(times):9.0f} ms")
        print(f"{shape.format('c'):41}{''.join(medians)}", flush=True)


def whole_process() -> None:
    values = [f"{name}={value}" for name, value in MIRROR.items()]
    command = [Path(sys.executable).with_name("sgdbounds"), "plan", "--claim", "smd", *values]
    times = []
    for _ in range(REPEATS):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*command, "step=0.5/k^0.6", "epsilon=0.1"], check=True, capture_output=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    print(
        f"\n`sgdbounds plan` as a whole process, the claims on the average: {statistics.median(times):.2f} s"
    )


if __name__ == "__main__":
    sb.plan(claim="smd", step="auto", epsilon=0.1, **MIRROR)  # imports and the grammar are not timed
    single_counts(f"0.6{n:04}" for n in count(1))
    last_iterate_counts(count(60))
    whole_plans(count(10))
    whole_process()
