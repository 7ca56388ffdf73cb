"""Trials of a kernel in memory. A tile is the trials that one vector instruction moves together."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sgdbounds_verify.engine.compiler import driver, variates
from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, aligned
from sgdbounds_verify.engine.compiler.values import Layout


class Tiles:
    """Trials packed in lanes. Arrays pass in and out as `[coordinate, trial]` or `[trial]`.

    `code` is the kernel's machine code.
    """

    def __init__(
        self, kernel: Kernel, code: Callable, state: Arrays, trials: int, seed: int, first_trial: int
    ) -> None:
        self._kernel, self._layout, self._trials = kernel, kernel.layout, trials
        self._code, self._unused = code, 0
        count, width = -(-trials // self._layout.trials), self._layout.width
        self._tiles = aligned(count, kernel.tile_size)
        self._state = self._tiles[:, kernel.state_start : kernel.deck_start].reshape(count, -1, width)
        self._scratch = aligned(kernel.scratch_size)
        if kernel.step_rows:
            words = variates.seeded(seed, first_trial, count, kernel.drawing).reshape(count, -1)
            self._tiles.view(np.uint64)[:, : words.shape[1]] = words
        for name, array in state.items():
            self[name] = array
        held = (kernel.numbers, kernel.columns, kernel.matrices, kernel.table, self._scratch)
        self._arguments = {name: array.ctypes.data for name, array in zip(driver.SHARED, held, strict=True)}
        sizes = ("rows", "longest", "draw_rows", *driver.TILE)
        self._arguments |= {name: getattr(kernel, name) for name in sizes} | {"count": count}
        self._arguments |= {"tiles": self._tiles.ctypes.data, "dimension": self._layout.dimension}

    def blocks(self, name: str) -> np.ndarray:
        """A view of a state as [row, coordinate in the row, tile, trial in the tile], with its padding."""
        kernel, layout = self._kernel, self._layout
        if name in kernel.per_trial:
            return self._state[None, None, :, kernel.per_trial.index(name), : layout.trials]
        start = len(kernel.per_trial) + kernel.fields.index(name) * kernel.rows
        return _blocks(self._state[:, start : start + kernel.rows], layout)

    def _fill(self, blocks: np.ndarray, array: np.ndarray) -> None:
        """From [..., coordinate or 1, trial or 1]. Padding repeats the last entry."""
        rows, coordinates, count, trials = blocks.shape[-4:]
        tiles = (count, trials) if array.shape[-1] > 1 else (1, 1)
        for axis, size in ((-2, rows * coordinates), (-1, math.prod(tiles))):
            array = array if array.shape[axis] == size else array.take(np.arange(size), axis, mode="clip")
        blocks[...] = array.reshape(*array.shape[:-2], rows, coordinates, *tiles)

    def _read(self, blocks: np.ndarray, length: int) -> np.ndarray:
        """To a new [..., coordinate, trial]."""
        *steps, rows, coordinates, count, trials = blocks.shape
        return blocks.copy().reshape(*steps, rows * coordinates, count * trials)[..., :length, : self._trials]

    def __getitem__(self, name: str) -> np.ndarray:
        array = self._read(self.blocks(name), self._layout.dimension)
        return array if name in self._kernel.fields else array[0]

    def __setitem__(self, name: str, array: np.ndarray) -> None:
        self._fill(self.blocks(name), np.atleast_2d(array))

    def drawn(self) -> np.ndarray:
        """The variates of the last step, as [draw, variate, trial]."""
        kernel, width = self._kernel, self._kernel.drawing.width
        assert kernel.routine.variates is not None
        end = kernel.state_start - self._unused * width
        last = self._tiles[:, end - kernel.step_rows * width : end]
        blocks = _blocks(last.reshape(-1, kernel.draws, kernel.draw_rows, width), kernel.drawing)
        found = self._read(blocks, kernel.routine.variates.count)
        return found.view(np.int64) if kernel.routine.among else found

    def advance(
        self, given: np.ndarray, script: np.ndarray | None = None, *, observe: bool = False
    ) -> Arrays:
        """Take a step for each row of `given`. Scripts and records are [step, coordinate, trial]."""
        kernel, steps = self._kernel, len(given)
        given = np.ascontiguousarray(given, dtype=float).reshape(steps, kernel.routine.given)
        leading, shape = (len(self._tiles), steps), (kernel.rows, self._layout.width)
        scripted = np.empty(0 if script is None else (*leading, *shape))
        if script is not None:
            self._fill(_blocks(scripted, self._layout), script)
        records = np.empty((*leading, len(kernel.recorded), *shape))
        if steps:
            arguments = self._listed(steps, observe, scripted.ctypes.data, records.ctypes.data)
            self._unused = self._code(*arguments, given.ctypes.data, self._unused)
        return {
            name: self._read(_blocks(records[:, :, slot], self._layout), self._layout.dimension)
            for slot, name in enumerate(kernel.recorded)
        }

    def stepping(self, given: np.ndarray) -> Iterator[None]:
        """`advance` with nothing recorded, which pauses before each step."""
        given = np.ascontiguousarray(given, dtype=float)
        step, first = partial(self._code, *self._listed(1, False, 0, 0)), given.ctypes.data
        for numbers in range(first, first + given.nbytes, given[:1].nbytes):
            yield
            self._unused = step(numbers, self._unused)

    def _listed(self, steps: int, observe: bool, script: int, records: int) -> list[int]:
        """The arguments of the machine code, but for the last two."""
        known = self._arguments | {"steps": steps, "observing": observe, "script": script, "records": records}
        return [known[name] for name in list(driver.ARGUMENTS)[:-2]]


def _blocks(packed: np.ndarray, layout: Layout) -> np.ndarray:
    """A view of [tile, ..., row, lane] as [..., row, coordinate in the row, tile, trial in the tile]."""
    split = packed.reshape(*packed.shape[:-1], layout.trials, layout.coordinates)
    return split.transpose(*range(1, split.ndim - 2), -1, 0, -2)
