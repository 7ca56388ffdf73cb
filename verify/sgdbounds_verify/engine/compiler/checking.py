"""The check of a new kernel against the same functions in plain NumPy, before it is used or cached."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sgdbounds_bounds.errors import InputError
from sgdbounds_verify.engine.compiler import linker
from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, Routine
from sgdbounds_verify.engine.compiler.tiles import Tiles

EXAMPLES = 8
"""The trials that are checked. A routine's example state has this many, or one for all."""

_STEPS = 3
_TOLERANCE = 1e-7
_NUDGE = 1e-14
"""NumPy also runs from a state moved by this share, to show how much rounding can change the step."""


def load(kernel: Kernel) -> Callable[..., None]:
    """The kernel's machine code, which has passed the check in this process or in the one that cached it."""
    return linker.compiled(kernel.source, partial(_check, kernel))


def start(kernel: Kernel, state: Arrays, trials: int, seed: int = 0, first_trial: int = 0) -> Tiles:
    """Trials of the kernel, from this state."""
    return Tiles(kernel, load(kernel), state, trials, seed, first_trial)


@np.errstate(all="ignore")
def _check(kernel: Kernel, code: Callable[..., None]) -> None:
    """Each step starts from the kernel's own state, so that rounding errors do not build up."""
    routine, source = kernel.routine, np.random.default_rng(0)
    tiles = Tiles(kernel, code, routine.state, EXAMPLES, 0, 0)
    for left in reversed(range(_STEPS)):
        before = {name: tiles[name] for name in routine.state}
        given = source.uniform(0.05, 0.15, routine.given)
        script = source.normal(size=(1, kernel.layout.dimension, EXAMPLES))
        records = tiles.advance(given[None], script, observe=not left)
        found = {name: tiles[name] for name in before} | {
            f"recorded {name}": each[0] for name, each in records.items()
        }
        draws = tiles.drawn() if kernel.step_rows else script.repeat(kernel.draws, axis=0)
        nudged = {name: each * source.normal(1, _NUDGE, each.shape) for name, each in before.items()}
        expected, nearby = (_plain_step(routine, state, given, draws, not left) for state in (before, nudged))
        for name, array in found.items():
            if _differs(array, expected[name], nearby[name]):
                raise InputError(
                    f"the compiled step and NumPy disagree on {name!r}, so nothing was run; unless a formula "
                    "turns on rounding errors, this is a fault in sgdbounds: please report it"
                )


def _plain_step(
    routine: Routine, state: Arrays, given: np.ndarray, draws: np.ndarray, observe: bool
) -> Arrays:
    changes, records = routine.step(state, list(given), iter(draws).__next__)
    after = state | {name: change + np.zeros(state[name].shape) for name, change in changes.items()}
    if observe and routine.observe is not None:
        after |= routine.observe(after, list(given), None)[0]
    return after | {f"recorded {name}": each for name, each in records.items()}


def _differs(found: np.ndarray, expected: np.ndarray, nearby: np.ndarray) -> bool:
    """Whether they differ by more than rounding explains. Where NumPy overflows, anything goes."""
    expected, nearby = (np.broadcast_to(np.asarray(each, float), found.shape) for each in (expected, nearby))
    settled = np.isfinite(expected) & np.isfinite(nearby)
    size, rounding = (np.abs(each[settled]).max(initial=0) for each in (expected, nearby - expected))
    allowed = _TOLERANCE * size + 100 * rounding + _NUDGE
    return not np.all(np.abs(found - expected)[settled] <= allowed)
