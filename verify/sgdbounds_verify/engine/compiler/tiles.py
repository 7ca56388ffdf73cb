"""Trials of a kernel in memory. A tile is the trials that one vector instruction moves together."""

from collections.abc import Callable

import numpy as np

from sgdbounds_verify.engine.compiler import driver, variates
from sgdbounds_verify.engine.compiler.kernel import Arrays, Kernel, aligned
from sgdbounds_verify.engine.compiler.values import LINE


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
        self._tiles = aligned(count, kernel.tile_rows, width)
        self._scratch = aligned(kernel.scratch_fields, kernel.longest + LINE, width)
        if kernel.step_rows:
            words = variates.seeded(seed, first_trial, count, self._layout).reshape(count, -1, width)
            self._tiles.view(np.uint64)[:, : words.shape[1]] = words
        for name, array in state.items():
            self[name] = array
        held = (kernel.numbers, kernel.columns, kernel.matrices, kernel.table, self._scratch)
        self._arguments = {name: array.ctypes.data for name, array in zip(driver.SHARED, held, strict=True)}
        sizes = ("rows", "longest", "draw_rows", "step_rows", "tile_rows", "state_row")
        self._arguments |= {name: getattr(kernel, name) for name in sizes} | {"count": count}
        self._arguments |= {"tiles": self._tiles.ctypes.data, "dimension": self._layout.dimension}

    def _part(self, name: str) -> np.ndarray:
        kernel = self._kernel
        if name in kernel.per_trial:
            start = kernel.state_row + kernel.per_trial.index(name)
            return self._tiles[:, start : start + 1]
        start = kernel.state_row + len(kernel.per_trial) + kernel.fields.index(name) * kernel.rows
        return self._tiles[:, start : start + kernel.rows]

    def _packed(self, array: np.ndarray, is_field: bool = True) -> np.ndarray:
        """[..., coordinate, trial or 1] to [tile or 1, ..., row, lane]. Padding repeats the last entry."""
        width, count = self._layout.width, len(self._tiles)
        if self._layout.across:
            array = np.moveaxis(array, -1, 0)
            if not is_field:
                return array[..., None]
            padded = array.take(np.arange(self._kernel.rows * width), axis=-1, mode="clip")
            return padded.reshape(*array.shape[:-1], -1, width)
        if array.shape[-1] == 1:
            return array[None]
        padded = array.take(np.arange(count * width), axis=-1, mode="clip")
        return np.moveaxis(padded.reshape(*array.shape[:-1], count, width), -2, 0)

    def _unpacked(self, packed: np.ndarray, length: int) -> np.ndarray:
        """[tile, ..., row, lane] to a new [..., coordinate, trial]."""
        if self._layout.across:
            flat = packed.reshape(*packed.shape[:-2], packed.shape[-2] * packed.shape[-1])
            return np.moveaxis(flat[..., :length], 0, -1).copy()
        lanes = np.moveaxis(packed, 0, -2).copy()
        return lanes.reshape(*lanes.shape[:-2], len(packed) * self._layout.width)[..., : self._trials]

    def __getitem__(self, name: str) -> np.ndarray:
        part = self._part(name)
        if name in self._kernel.fields:
            return self._unpacked(part, self._layout.dimension)
        return part[:, 0, : self._layout.trials].flatten()[: self._trials]

    def __setitem__(self, name: str, array: np.ndarray) -> None:
        self._part(name)[...] = self._packed(np.atleast_2d(array), array.ndim == 2)

    def drawn(self) -> np.ndarray:
        """The variates of the last step, as [draw, variate, trial]."""
        kernel, end = self._kernel, self._kernel.state_row - self._unused
        assert kernel.routine.variates is not None
        shape = (len(self._tiles), kernel.draws, kernel.draw_rows, self._layout.width)
        rows = self._tiles[:, end - kernel.step_rows : end].reshape(shape)
        return self._unpacked(rows, kernel.routine.variates.count)

    def advance(
        self, given: np.ndarray, script: np.ndarray | None = None, *, observe: bool = False
    ) -> Arrays:
        """Take a step for each row of `given`. Scripts and records are [step, coordinate, trial]."""
        kernel, steps = self._kernel, len(given)
        given = np.ascontiguousarray(given, dtype=float).reshape(steps, kernel.routine.given)
        shape = (kernel.rows, self._layout.width)
        if script is not None:
            script = np.broadcast_to(self._packed(script), (len(self._tiles), steps, *shape)).copy()
        records = np.empty((len(self._tiles), steps, len(kernel.recorded), *shape))
        arguments = self._arguments | {
            "unused": self._unused,
            "given": given.ctypes.data,
            "steps": steps,
            "script": 0 if script is None else script.ctypes.data,
            "records": records.ctypes.data,
            "observing": observe,
            "record_rows": len(kernel.recorded) * kernel.rows,
        }
        if steps:
            self._code(*map(arguments.get, (*driver.POINTERS, *driver.COUNTS)))
        self._unused = (self._unused - steps * kernel.step_rows) % variates.GROUP
        return {
            name: self._unpacked(records[:, :, slot], self._layout.dimension)
            for slot, name in enumerate(kernel.recorded)
        }
