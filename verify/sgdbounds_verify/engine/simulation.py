"""The Monte Carlo run: many trials of a method on a problem, measured at checkpoints."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import lru_cache, partial
from itertools import islice

import numpy as np

from sgdbounds_bounds.claims import symbols as s
from sgdbounds_bounds.claims.measure import Measure
from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine import pools
from sgdbounds_verify.engine.batches import Job, probe
from sgdbounds_verify.engine.compiler.rows import round_size, side_by_side
from sgdbounds_verify.engine.compiler.values import LINE, Layout
from sgdbounds_verify.engine.dynamics import Dynamics
from sgdbounds_verify.engine.executables import (
    NARROW,
    USUAL,
    WIDE,
    Executable,
    coordinates_in_lanes,
    has_matrix,
)
from sgdbounds_verify.engine.run import Execution, Measurements, Run
from sgdbounds_verify.problem import Problem
from sgdbounds_verify.problems.noise import MiniBatch
from sgdbounds_verify.problems.objectives.function import FunctionObjective

CHECKPOINTS = 30
MAX_VALUES = 60_000_000
"""The most numbers that a result holds, which is 480 MB."""

LONG_SECONDS = 24 * 3600
_BATCH_BYTES = 2**23
_WIDE_UP_TO = 8
_WORTH_A_KERNEL = 2_000_000


def default_checkpoints(N: int, count: int = CHECKPOINTS) -> np.ndarray:
    """At most `count` steps that end at N, evenly spaced in the logarithm."""
    return np.unique(np.append(np.geomspace(1, N, count)[:-1].round().astype(np.int64), N))


def simulate(
    problem: Problem,
    run: Run,
    measures: Iterable[Measure],
    *,
    checkpoints: Sequence[int] | np.ndarray | None = None,
    constants: Mapping[str, float] | None = None,
    execution: Execution = Execution(),  # noqa: B008 (it is frozen)
) -> Measurements:
    """Each measure of each trial at the checkpoints. The measures and the method's values may name `constants`.

    The Goldstein and Moreau measures find their radius and lambda there. After Ctrl-C the result holds the trials
    that had finished, which may be none.
    """
    chosen = tuple(dict.fromkeys(measures))
    if len({each.name for each in chosen}) != len(chosen) or not chosen:
        raise InputError("a simulation needs one measure or more, each with a name of its own")
    if run.step.has(s.auto):
        raise InputError("a simulation needs a definite step; replace auto with a number")
    marks = _checkpoints(run, checkpoints, len(chosen))
    began = time.perf_counter()
    width, long_run = _width(problem, run, chosen, execution.workers or pools.available_cores())
    width = execution.tile_width or width
    job = Job(_executable(problem, run.method, chosen, width, long_run, **(constants or {})), run, marks)
    job.start(0, 1)  # This compiles what the trials will need.
    compiled = time.perf_counter()
    address = execution.scheduler
    with pools.cluster(job, address) if address else pools.threads(job, execution.workers) as pool:
        size = _batch_size(job, pool.workers, execution)
        values, finished, finite = _gather(job, pool, size, execution.progress)

    kept = _valid(job, values, finished & finite)
    results = {
        each.name: row if kept.all() else row[:, kept] for each, row in zip(chosen, values, strict=True)
    }
    seconds = (compiled - began, time.perf_counter() - compiled)
    counts = (int(kept.sum()), int((finished & ~kept).sum()))
    return Measurements(marks, results, *seconds, *counts, not finished.all())


def _checkpoints(run: Run, chosen: Sequence[int] | np.ndarray | None, measures: int) -> np.ndarray:
    room = MAX_VALUES // (run.trials * measures)
    if chosen is None:
        marks = default_checkpoints(run.N, max(1, min(CHECKPOINTS, room)))
    else:
        marks = np.unique(np.append(np.asarray(chosen, dtype=np.int64), run.N))
    if marks[0] < 1 or marks[-1] > run.N:
        raise InputError(f"checkpoints must lie between 1 and N = {run.N:,}")
    if len(marks) > room:
        raise InputError(f"the result would pass the limit of {MAX_VALUES:,} numbers; use fewer trials")
    return marks


@lru_cache(maxsize=1)
def _executable(
    problem: Problem,
    method: Method,
    measures: tuple[Measure, ...],
    width: int,
    long_run: bool,
    /,
    **constants: float,
) -> Executable:
    """The last is kept, so that a sweep over steps or seeds is read and traced only once."""
    dynamics = Dynamics(problem, problem.noise, problem.bias != 0, measures, (), method, constants)
    return Executable(dynamics, width, long_run)


def _width(problem: Problem, run: Run, measures: tuple[Measure, ...], workers: int) -> tuple[int, bool]:
    """The trials in a tile, and whether the run is long enough to earn a kernel other than the usual one.

    A step is a chain of operations that wait for each other, and a wide tile runs several chains side by side,
    until its numbers no longer fit in the registers or the first cache.
    """
    n, batch = problem.dimension, problem.noise.size if isinstance(problem.noise, MiniBatch) else 0
    passes = batch > 0 and any(each.over_steps for each in measures)
    slow = passes or isinstance(problem.objective, FunctionObjective)
    if run.trials * run.N * n * max(batch, 64 if slow else 1) < _WORTH_A_KERNEL:
        return USUAL, False
    coordinates = coordinates_in_lanes(problem, problem.noise)
    if has_matrix(problem, problem.noise) or passes:
        widest = side_by_side()  # Each tile reads the whole matrix, or all the rows, at every step.
    elif batch:
        widest = max(1, round_size(Layout(n, 1, coordinates)) // min(batch, LINE))
    else:
        widest = WIDE if n <= _WIDE_UP_TO else USUAL
    widths = [width for width in (1, 2, 4, 8, 16, 32) if NARROW / coordinates <= width <= widest]
    return min(widths, key=lambda width: math.ceil(run.trials / (width * workers)) * (width + USUAL)), True


def _batch_size(job: Job, workers: int, execution: Execution) -> int:
    """The trials in a batch. Work that would take days is refused."""
    executable, run, unit = job.executable, job.run, job.least_batch(workers)
    unit_seconds, units = probe(job, unit), math.ceil(run.trials / unit)
    estimate = unit_seconds * math.ceil(units / workers)
    if estimate > LONG_SECONDS and not execution.allow_long:
        days = estimate / 86400
        span = f"{days / 365:,.0f} years" if days > 1000 else f"{days:.1f} days"
        raise InputError(
            f"{run.trials:,} trials of {run.N:,} steps would take about {span} on {workers} "
            f"worker{'s' * (workers > 1)}; lower N or trials, or pass --allow-long to run it anyway"
        )
    numbers = executable.kernel.tile_size // executable.layout.trials
    unit_bytes = 8 * unit * (numbers + len(executable.dynamics.measures) * len(job.checkpoints))
    most = max(1, min(int(execution.batch_seconds / unit_seconds), _BATCH_BYTES // unit_bytes))
    # NumPy's sums depend on an array's shape, so uncompiled batches are the same for any number of workers.
    size = math.ceil(units / (workers * math.ceil(units / (workers * most)))) if executable.compiled else 1
    return size * unit


def _gather(
    job: Job, pool: pools.Pool, size: int, progress: Callable[[int, int], None] | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """values[measure, checkpoint, trial], and for each trial whether it finished and is finite."""
    trials, N = job.run.trials, job.run.N
    values = np.zeros((len(job.executable.dynamics.measures), len(job.checkpoints), trials))
    finished, finite = np.zeros(trials, bool), np.zeros(trials, bool)
    waiting = ((first, min(size, trials - first)) for first in range(0, trials, size))
    running: dict[Future, tuple[int, int]] = {}
    taken: dict[tuple[int, int], int] = {}
    done = 0
    try:
        while done < trials:
            for span in islice(waiting, 2 * pool.workers - len(running)):
                running[pool.submit(*span, partial(taken.__setitem__, span))] = span
            ready = wait(running, 0.1, FIRST_COMPLETED).done
            if not ready:
                pool.watch()
            for future in ready:
                first, count = running.pop(future)
                part = slice(first, first + count)
                (values[..., part], finite[part]), finished[part] = future.result(), True
                done += count
            if progress is not None:
                under_way = sum(taken.get(span, 0) * span[1] for span in running.values())
                progress(done * N + under_way, trials * N)
    except KeyboardInterrupt:
        pass
    finally:
        for future in running:
            future.cancel()
    return values, finished, finite


def _valid(job: Job, values: np.ndarray, finite: np.ndarray) -> np.ndarray:
    """The trials whose every value is finite."""
    dynamics, each = job.executable.dynamics, [np.isfinite(array).all(axis=0) for array in values]
    for recorder, settled in zip(dynamics.recorders, each, strict=True):
        if "moreau" in recorder.formulas.used() and np.any(finite & ~settled):
            raise InputError(
                f"the moreau measure's search does not settle at lambda = {dynamics.constants['lambda']:g}; "
                "it needs a smooth objective, and lambda below 1/ell"
            )
    return np.logical_and.reduce([finite, *each])
