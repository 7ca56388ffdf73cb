"""Trials of a kernel in memory. A tile is the trials that one vector instruction moves together."""

from collections.abc import Callable
from dataclasses import replace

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

    def _part(self, name: str) -> tuple[np.ndarray, Layout]:
        """A state's [tile, row, lane], and how it lies there."""
        kernel, layout = self._kernel, self._layout
        if name in kernel.per_trial:
            return self._state[:, kernel.per_trial.index(name), None, : layout.trials], Layout(
                1, layout.trials
            )
        start = len(kernel.per_trial) + kernel.fields.index(name) * kernel.rows
        return self._state[:, start : start + kernel.rows], layout

    def _packed(self, array: np.ndarray, layout: Layout) -> np.ndarray:
        """[step, coordinate or 1, trial or 1] to [tile or 1, step, row, lane]. Padding repeats the last entry."""
        count, rows = len(self._tiles) if array.shape[2] > 1 else 1, layout.rows(layout.dimension)
        for axis, size in ((1, rows * layout.coordinates), (2, count * layout.trials)):
            array = array if array.shape[axis] == size else array.take(np.arange(size), axis, mode="clip")
        blocks = array.reshape(len(array), rows, layout.coordinates, count, layout.trials)
        return blocks.transpose(3, 0, 1, 4, 2).reshape(count, len(array), rows, layout.width)

    def _unpacked(self, packed: np.ndarray, layout: Layout) -> np.ndarray:
        """[tile, step, row, lane] to a new [step, coordinate, trial]."""
        count, steps, rows, _ = packed.shape
        blocks = packed.reshape(count, steps, rows, layout.trials, layout.coordinates).transpose(
            1, 2, 4, 0, 3
        )
        padded = blocks.copy().reshape(steps, rows * layout.coordinates, count * layout.trials)
        return padded[:, : layout.dimension, : self._trials]

    def __getitem__(self, name: str) -> np.ndarray:
        part, layout = self._part(name)
        array = self._unpacked(part[:, None], layout)[0]
        return array if name in self._kernel.fields else array[0]

    def __setitem__(self, name: str, array: np.ndarray) -> None:
        part, layout = self._part(name)
        part[...] = self._packed(np.atleast_2d(array)[None], layout)[:, 0]

    def drawn(self) -> np.ndarray:
        """The variates of the last step, as [draw, variate, trial]."""
        kernel, width = self._kernel, self._kernel.drawing.width
        assert kernel.routine.variates is not None
        end = kernel.state_start - self._unused * width
        rows = self._tiles[:, end - kernel.step_rows * width : end].reshape(
            -1, kernel.draws, kernel.draw_rows, width
        )
        found = self._unpacked(rows, replace(kernel.drawing, dimension=kernel.routine.variates.count))
        return found.view(np.int64) if kernel.routine.among else found

    def advance(
        self, given: np.ndarray, script: np.ndarray | None = None, *, observe: bool = False
    ) -> Arrays:
        """Take a step for each row of `given`. Scripts and records are [step, coordinate, trial]."""
        kernel, steps = self._kernel, len(given)
        given = np.ascontiguousarray(given, dtype=float).reshape(steps, kernel.routine.given)
        shape = (kernel.rows, self._layout.width)
        if script is not None:
            script = np.broadcast_to(
                self._packed(script, self._layout), (len(self._tiles), steps, *shape)
            ).copy()
        records = np.empty((len(self._tiles), steps, len(kernel.recorded), *shape))
        arguments = self._arguments | {
            "unused": self._unused,
            "given": given.ctypes.data,
            "steps": steps,
            "script": 0 if script is None else script.ctypes.data,
            "records": records.ctypes.data,
            "observing": observe,
        }
        if steps:
            self._unused = self._code(*map(arguments.get, (*driver.POINTERS, *driver.COUNTS)))
        return {
            name: self._unpacked(records[:, :, slot], self._layout)
            for slot, name in enumerate(kernel.recorded)
        }
