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
_NUDGE = 1e-6
"""NumPy also runs from states moved both ways by this share. The second difference shows what rounding can do."""


def load(kernel: Kernel) -> Callable[..., int]:
    """The kernel's machine code, which has passed the check in this process or in the one that cached it."""
    return linker.compiled(kernel.source, partial(_check, kernel))


def start(kernel: Kernel, state: Arrays, trials: int, seed: int = 0, first_trial: int = 0) -> Tiles:
    """Trials of the kernel, from this state."""
    return Tiles(kernel, load(kernel), state, trials, seed, first_trial)


@np.errstate(all="ignore")
def _check(kernel: Kernel, code: Callable[..., int]) -> bool:
    """Whether the kernel agrees so closely that it may be cached. One that disagrees is refused.

    Each step starts from the kernel's own state, so that rounding errors do not build up.
    """
    routine, source = kernel.routine, np.random.default_rng(0)
    tiles = Tiles(kernel, code, routine.state, EXAMPLES, 0, 0)
    # A large constant, such as f* in the gap, can cancel in a way that no nudge shows.
    cancelling, close = 1e-12 * np.abs(kernel.numbers[np.isfinite(kernel.numbers)]).max(), True
    for left in reversed(range(_STEPS)):
        before = {name: tiles[name] for name in routine.state}
        given = source.uniform(0.05, 0.15, routine.given)
        script = source.normal(size=(1, kernel.layout.dimension, EXAMPLES))
        records = tiles.advance(given[None], script, observe=not left)
        found = {name: tiles[name] for name in before} | {
            f"recorded {name}": each[0] for name, each in records.items()
        }
        draws = tiles.drawn() if kernel.step_rows else script.repeat(kernel.draws, axis=0)
        moves = {name: each * source.normal(0, _NUDGE, each.shape) for name, each in before.items()}
        states = ({name: each + side * moves[name] for name, each in before.items()} for side in (0, 1, -1))
        plain = [_plain_step(routine, state, given, draws, not left) for state in states]
        for name, array in found.items():
            excess = _excess(array, *(each[name] + np.zeros(array.shape) for each in plain))
            close = close and excess <= 0
            if not excess <= cancelling:
                raise InputError(
                    f"the compiled step and NumPy disagree on {name!r}, so nothing was run; unless a formula "
                    "turns on rounding errors, this is a fault in sgdbounds: please report it"
                )
    return close


def _plain_step(
    routine: Routine, state: Arrays, given: np.ndarray, draws: np.ndarray, observe: bool
) -> Arrays:
    changes, records = routine.step(state, list(given), iter(draws).__next__) if routine.step else ({}, {})
    after = state | {name: change + np.zeros(state[name].shape) for name, change in changes.items()}
    if observe and routine.observe is not None:
        after |= routine.observe(after, list(given), None)[0]
    return after | {f"recorded {name}": each for name, each in records.items()}


def _excess(found: np.ndarray, expected: np.ndarray, above: np.ndarray, below: np.ndarray) -> float:
    """By how much more than rounding explains they differ. Where NumPy overflows, anything goes."""
    roughness = above + below - 2 * expected
    size, rounding, error = (
        np.abs(each[np.isfinite(roughness)]).max(initial=0)
        for each in (expected, roughness, found - expected)
    )
    return error - (_TOLERANCE * size + 100 * rounding + 1e-14)
