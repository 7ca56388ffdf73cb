"""The benchmark's Markdown tables."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from benchmarks import startup
from benchmarks.simulator import workloads
from benchmarks.simulator.comparison import Row, compare, ours, size_of, timed

STOCK = ("NumPy", "JAX")
TARGETS = {"formula": 3, "data": 2}


def _line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    _line(*columns)
    _line("---", *["--:"] * (len(columns) - 1))


def _cells(row: Row, *engines: str) -> list[str]:
    size = f"{row.size.trials:,} × {len(row.size.steps):,}"
    times = [f"{1000 * row.seconds[engine]:,.0f}" for engine in ("sgdbounds", *engines)]
    return [row.workload.name, f"{row.workload.study.problem.dimension:,}", size, *times]


def _against_stock(row: Row) -> str:
    ratio = row.against(*STOCK)
    return f"{ratio:.{1 if ratio >= 1 else 2}f}×" + " (missed)" * (ratio < TARGETS.get(row.workload.kind, 0))


def _yardsticks(chosen: list[workloads.Workload], title: str) -> None:
    times = [f"{engine}, ms" for engine in ("sgdbounds", *STOCK, "Tuned JAX")]
    _heading(title, "Workload", "n", "Trials × steps", *times, "Over stock", "Over tuned")
    rows = []
    for workload in chosen:
        rows.append(row := compare(workload, yardstick=True))
        _line(*_cells(row, *STOCK, "tuned JAX"), _against_stock(row), f"{row.against('tuned JAX'):.1f}×")
    means = (geometric_mean(row.against(*peers) for row in rows) for peers in (STOCK, ["tuned JAX"]))
    _line("Geometric mean", *[""] * 6, *(f"{mean:.1f}×" for mean in means))


def _widened(chosen: Iterable[workloads.Workload]) -> None:
    times = [f"{engine}, ms" for engine in ("sgdbounds", *STOCK)]
    _heading("Other workloads", "Workload", "n", "Trials × steps", *times, "Over stock")
    for workload in chosen:
        row = compare(workload)
        _line(*_cells(row, *STOCK), _against_stock(row))


def _threads() -> None:
    _heading("Threads, at ten times the steps", "Workload", "One, ms", "Two, ms", "Gain")
    for workload in workloads.yardsticks():
        workload.study.values["N"] *= 10
        engines = [ours(workload, size_of(workload), workers) for workers in (1, 2)]
        rounds = [[timed(engine, 0, time.perf_counter)[0] for engine in engines] for _ in range(3)]
        one, two = map(min, zip(*rounds, strict=True))
        _line(workload.name, f"{1000 * one:,.0f}", f"{1000 * two:,.0f}", f"{one / two:.2f}×")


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
    for trials, N in [(4, 10**8), (4, 10**9), (10**5, 1000), (10**6, 1000)]:
        wall, seconds, peak = _process(f"trials={trials}", f"N={N}")
        _line(f"{trials:,} × {N:,}", f"{wall:.2f}", f"{seconds['run']:.2f}", f"{peak:.0f}")


def _machine(cores: int) -> str:
    processor = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", processor)
    vectors = "AVX-512" if "avx512f" in processor else "no AVX-512"
    versions = ", ".join(f"{package} {version(package)}" for package in ("llvmlite", "numpy", "jax"))
    return f"{name[1] if name else 'Unnamed processor'}, {cores} cores, {vectors}; {versions}."


def _held_to_avx2(core: int) -> str:
    """W1 to W4 again, in a process of its own. To save time it runs beside the first table, on another core."""
    os.sched_setaffinity(0, {core})
    return subprocess.check_output([sys.executable, "-m", __package__, "--avx2", "W"], text=True)


def main(words: list[str], cores: set[int], *, avx2: bool) -> None:
    def wanted(*names: str) -> bool:
        return not words or any(word in name for word in words for name in names)

    if not avx2:
        print(_machine(len(cores)))
    held = None if words or avx2 else ThreadPoolExecutor(1).submit(_held_to_avx2, min(cores))
    if chosen := [each for each in workloads.yardsticks() if wanted(each.name)]:
        _yardsticks(chosen, "W1 to W4" + ", with every engine held to AVX2" * avx2)
    if held is not None:
        print(held.result(), end="")
    if chosen := [each for each in workloads.widened() if wanted(each.name, each.kind)]:
        _widened(chosen)
    os.sched_setaffinity(0, cores)
    if wanted("threads"):
        _threads()
    if wanted("scale"):
        _scale()
    if wanted("start-up"):
        startup.main()
