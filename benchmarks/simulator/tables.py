"""The benchmark's Markdown tables."""

import json
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean
from timeit import repeat

import numpy as np

from benchmarks.simulator import workloads
from benchmarks.simulator.comparison import Row, compare, ours, size_of, timed


@dataclass(frozen=True)
class Table:
    """Cases beside their `peers`. A case's target is a gain over the fastest of them."""

    title: str
    cases: Callable[[], Iterator[workloads.Case]]
    peers: tuple[str, ...] = ("NumPy", "JAX")


TABLES = {
    "W": Table("W1 to W4", workloads.yardsticks, ("NumPy", "JAX", "tuned JAX")),
    "losses": Table("Steps on data", workloads.losses),
    "drawn": Table("Steps on data, at random sizes", workloads.drawn),
    "passes": Table("Measures that pass over all rows", workloads.passes),
    "shuffled": Table("Shuffled epochs", workloads.shuffled, ("scikit-learn",)),
    "methods": Table("Methods", workloads.methods),
    "matrices": Table("Objectives with a matrix", workloads.matrices),
    "functions": Table("Python functions", workloads.functions, ("NumPy",)),
    "formulas": Table("Other formulas", workloads.formulas),
}


def _line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    _line(*columns)
    _line("---", *["--:"] * (len(columns) - 1))


def _pin(cores: multiprocessing.SimpleQueue) -> None:
    os.sched_setaffinity(0, {cores.get()})


def _measured(word: str, index: int) -> Row:
    table = TABLES[word]
    return compare(list(table.cases())[index], *table.peers)


def _summary(gains: dict[tuple[str, float], list[float]]) -> None:
    """One line for the rows of each table that share a target."""
    _heading("Summary", "Work", "Gain", "Range", "Target", "Rows that meet it")
    for (title, target), each in gains.items():
        met = f"{sum(gain >= target for gain in each)} of {len(each)}"
        span = f"{min(each):.2f}–{max(each):.2f}"
        _line(title, f"{geometric_mean(each):.1f}×", span, f"{target:g}×", met)


def _comparisons(wanted: Callable[..., bool], cores: set[int]) -> bool:
    """Whether every row ran. Each is measured on one core, two at a time where there are two cores."""
    context, used = multiprocessing.get_context("spawn"), sorted(cores)[-2:]
    free = context.SimpleQueue()
    by_target: dict[tuple[str, float], list[float]] = {}
    for core in used:
        free.put(core)
    with ProcessPoolExecutor(len(used), context, _pin, (free,)) as pool:
        started = {
            word: [
                (case, pool.submit(_measured, word, index))
                for index, case in enumerate(table.cases())
                if wanted(word, case.name)
            ]
            for word, table in TABLES.items()
        }
        for word, rows in started.items():
            table, gains = TABLES[word], []
            engines = ("sgdbounds", *table.peers)
            if rows:
                times = (f"{engine}, ms" for engine in engines)
                _heading(table.title, "Workload", "n", "Trials × steps", *times, "Gain", "Target")
            for case, future in rows:
                if error := future.exception():
                    _line(case.name, f"failed: {error!r}")
                    continue
                row = future.result()
                gains.append(gain := row.against(*table.peers))
                if case.target:
                    by_target.setdefault((table.title, case.target), []).append(gain)
                times = (f"{1000 * row.seconds[engine]:,.0f}" for engine in engines)
                target = f"{case.target:g}×{' missed' * (gain < case.target)}" if case.target else ""
                _line(
                    case.name,
                    f"{row.dimension:,}",
                    f"{row.trials:,} × {row.steps:,}",
                    *times,
                    f"{gain:.2f}×",
                    target,
                )
            if len(gains) > 1 and all(case.target for case, _ in rows):
                _line("Geometric mean", *[""] * (2 + len(engines)), f"{geometric_mean(gains):.2f}×", "")
    if by_target:
        _summary(by_target)
    return not any(future.exception() for rows in started.values() for _, future in rows)


def _threads() -> None:
    _heading("Threads, at ten times the steps", "Workload", "One, ms", "Two, ms", "Gain")
    for case in workloads.yardsticks():
        workload = case.build()
        workload.study.values["N"] *= 10
        engines = [ours(workload, size_of(workload), workers) for workers in (1, 2)]
        rounds = [[timed(engine, 0, time.perf_counter)[0] for engine in engines] for _ in range(2)]
        one, two = map(min, zip(*rounds, strict=True))
        _line(case.name, f"{1000 * one:,.0f}", f"{1000 * two:,.0f}", f"{one / two:.2f}×")


def _process(*values: str) -> tuple[float, dict[str, float], float]:
    """The wall seconds, the reported seconds and the peak megabytes of `sgdbounds simulate` on W1."""
    command = [
        sys.executable,
        "-m",
        "sgdbounds",
        "simulate",
        workloads.STUDIES / "w1.toml",
        "--json",
        *values,
    ]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        peak = 0
        # The kernel's own count would include this process, from which the child is forked.
        while child.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            time.sleep(0.01)
        return time.perf_counter() - began, json.loads(child.stdout.read())["seconds"], peak / 1024


def _scale() -> None:
    _heading(
        "`sgdbounds simulate` on W1, as a whole process", "Trials × steps", "Wall, s", "Run, s", "Peak, MB"
    )
    for trials, N in [(4, 10**7), (4, 10**8), (10**5, 1000), (10**6, 1000)]:
        wall, seconds, peak = _process(f"trials={trials}", f"N={N}")
        _line(f"{trials:,} × {N:,}", f"{wall:.2f}", f"{seconds['run']:.2f}", f"{peak:.0f}")


def _growth() -> None:
    title = "Ten times the rows, features or trials: ridge logistic, batch 8, 2,000 steps and 30 checkpoints"
    _heading(title, "Rows", "Features", "Trials", "Problem, CPU s", "Run, CPU s", "Peak, MB")
    for size in [(10**4, 50, 64), (10**5, 50, 64), (10**6, 50, 64), (10**4, 500, 64), (10**4, 50, 640)]:
        command = [sys.executable, "-m", f"{__package__}.growth", *map(str, size)]
        made, run, peak = map(float, subprocess.check_output(command).split())
        _line(*(f"{each:,}" for each in size), f"{made:.2f}", f"{run:.2f}", f"{peak:,.0f}")


def _blas_speed() -> float:
    """Gigaflops in a large product of matrices, which is about the most that one core can do."""
    square = np.ones((1500, 1500))
    return 2e-9 * 1500**3 / min(repeat(lambda: square @ square, number=1, timer=time.process_time))


def _machine(cores: int) -> str:
    processor = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", processor)
    vectors = "AVX-512" if "avx512f" in processor else "no AVX-512"
    versions = ", ".join(
        f"{package} {version(package)}" for package in ("llvmlite", "numpy", "jax", "scikit-learn")
    )
    machine = f"{name[1] if name else 'Unnamed processor'}, {cores} cores, {vectors}"
    return f"{machine}; {versions}. BLAS reaches {_blas_speed():.0f} gigaflops on one core."


def main(words: list[str], cores: set[int], *, avx2: bool) -> None:
    def wanted(*names: str) -> bool:
        return (
            any(word in name for word in words for name in names)
            if words
            else not {"formulas", "drawn"} & {*names}
        )

    print(_machine(len(cores)) + " The engines are held to AVX2." * avx2, flush=True)
    whole = _comparisons(wanted, cores)
    if wanted("growth"):
        _growth()
    os.sched_setaffinity(0, cores)
    if wanted("threads"):
        _threads()
    if wanted("scale"):
        _scale()
    if not whole:
        raise SystemExit("A row failed.")
