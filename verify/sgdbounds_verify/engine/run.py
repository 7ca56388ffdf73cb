"""What to simulate, how to carry it out, and what comes back. Nothing here loads the compiler."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import sympy

from sgdbounds_bounds.claims.method import Method
from sgdbounds_bounds.errors import InputError, quote

MAX_TRIALS = 20_000_000
MAX_STEPS = 10**15
MAX_WORKERS = 1024


def _require_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):  # type: ignore[operator]
        span = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"to simulate, {name} must be a whole number {span}, not {quote(value)}")


@dataclass(frozen=True)
class Run:
    """A request to simulate N steps of a method in the trials `first_trial`, `first_trial` + 1, ... of a seed.

    A trial is the same in any run that has it.
    """

    method: Method
    step: sympy.Expr
    N: int
    trials: int
    seed: int = 0
    first_trial: int = 0

    def __post_init__(self) -> None:
        _require_whole("N", self.N, 1, MAX_STEPS)
        _require_whole("trials", self.trials, 1, MAX_TRIALS)
        _require_whole("seed", self.seed, 0)
        _require_whole("the first trial", self.first_trial, 0)


@dataclass(frozen=True)
class Execution:
    """Choices that change the time a run takes and never its result.

    `workers` counts threads, by default one for each available core; `scheduler` is a Dask address.
    `progress(done, total)` counts steps over all trials. A batch of trials takes about `batch_seconds`, and
    `tile_width` fixes how many of them a kernel advances side by side.
    """

    workers: int | None = None
    scheduler: str | None = None
    progress: Callable[[int, int], None] | None = None
    allow_long: bool = False
    batch_seconds: float = 0.5
    tile_width: int | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            _require_whole("workers", self.workers, 1, MAX_WORKERS)


@dataclass(frozen=True)
class Measurements:
    """A run's result: `values[measure][checkpoint, trial]`, for the `trials` that finished.

    `diverged` counts the trials that reached a value that is not finite. They are left out of `values` and
    `trials`, so the rest are no fair sample unless it is 0.
    """

    checkpoints: np.ndarray
    values: dict[str, np.ndarray]
    compile_seconds: float
    run_seconds: float
    trials: int
    diverged: int
    interrupted: bool
