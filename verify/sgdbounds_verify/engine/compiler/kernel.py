"""A step function compiled for a layout, and the tiles of trials that it advances."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdbounds_verify.engine.compiler import driver, variates
from sgdbounds_verify.engine.compiler.lanes import Lanes
from sgdbounds_verify.engine.compiler.linker import compiled
from sgdbounds_verify.engine.compiler.trace import REAL, SPARE_ROWS, Layout, Trace, Value
from sgdbounds_verify.problems.noise import Variates

Arrays = dict[str, Any]
Step = Callable[[Arrays, list[Any], Any], tuple[Arrays, Arrays]]
"""(state, the step's given numbers, its variates) -> (what changes in the state, fields to record)."""

GIVEN = 3
"""How many numbers each step is given."""

_POINTERS = (*driver.SHARED, "state", "given", "variates", "records")


def _function(name: str, pointers: tuple[str, ...], sizes: tuple[str, ...], body: str) -> str:
    """A function of pointers that never overlap, and sizes."""
    arguments = [*(f"ptr noalias %{pointer}" for pointer in pointers), *(f"i64 %{size}" for size in sizes)]
    return f"define internal void @{name}({', '.join(arguments)}) alwaysinline {{\n{body}\nret void\n}}"


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape))
    padded = np.zeros(size + 8)
    start = -padded.ctypes.data % 64 // 8
    return padded[start : start + size].reshape(shape)


@dataclass(frozen=True)
class Routine:
    """What to compile. `state` gives each array's number of axes; `observe` updates it between chunks.

    Without `variates`, a step's variates are the script that it is given. `table` is what `rows` reads.
    """

    state: Mapping[str, int]
    step: Step
    observe: Step | None = None
    variates: Variates | None = None
    table: np.ndarray | None = None


class Kernel:
    """A routine as LLVM text and the data that it reads. The text does not depend on the dimension."""

    def __init__(self, routine: Routine, layout: Layout) -> None:
        self.layout, self.rows = layout, layout.rows(layout.dimension)
        self.table = np.empty(0) if routine.table is None else routine.table
        self.per_trial = [name for name, axes in routine.state.items() if axes == 1]
        self.fields = [name for name, axes in routine.state.items() if axes == 2]
        self.recorded: list[str] = []
        drawn = routine.variates
        self.draws = layout.rows(drawn.count) if drawn else 0
        numbers: list[float] = [drawn.shape if drawn else 0.0]
        columns: list[np.ndarray] = []
        body, declarations = variates.sampler(drawn and drawn.law, layout.width)
        parts = [_function("sample", ("numbers", "generators", "variates"), (), body)]
        parts.append(driver.loop(layout.width, GIVEN, random=drawn is not None))
        self.scratch_fields = 0
        for name, function in (("step", routine.step), ("observe", routine.observe)):
            trace = Trace(layout, numbers, columns)
            # The two functions keep separate scratch fields, since some rely on their zeros.
            trace.scratch_fields = self.scratch_fields
            if function is not None:
                self._follow(trace, function)
            parts.append(_function(name, _POINTERS, driver.SIZES, trace.text()))
            declarations = declarations | trace.declarations
            self.scratch_fields = trace.scratch_fields
        self.source = "\n".join([*parts, *declarations])
        self.numbers = np.array(numbers)
        self.columns = aligned(len(columns), self.rows * (layout.width // layout.trials))
        self.columns[:, : layout.dimension] = np.reshape(columns, (-1, layout.dimension))

    def _follow(self, trace: Trace, function: Step) -> None:
        places = {
            name: trace.offset("%state", slot, vectors=True) for slot, name in enumerate(self.per_trial)
        }
        state = {name: Lanes(trace, Value(REAL, trace.load(place))) for name, place in places.items()}
        first = trace.at_entry(f"getelementptr double, ptr %state, i64 {len(places) * self.layout.width}")
        for slot, name in enumerate(self.fields):
            places[name] = trace.field_place(first, slot)
            state[name] = Lanes(trace, Value(REAL, is_field=True, place=places[name]))
        given = [Lanes(trace, Value(REAL, trace.load_number("%given", slot))) for slot in range(GIVEN)]
        drawn = Lanes(trace, Value(REAL, is_field=True, place="%variates"))
        changes, records = function(state, given, drawn)
        self.recorded += records
        for slot, record in enumerate(records.values()):
            trace.store_field(drawn.lift(record).value, trace.field_place("%records", slot), early=True)
        for name, change in changes.items():
            if name in self.fields:
                trace.store_field(drawn.lift(change).value, places[name], early=True)
            else:
                trace.store(trace.operands(drawn.lift(change).value)[0][0], places[name])

    def load(self) -> Callable[..., None]:
        return compiled(self.source)

    @property
    def state_row(self) -> int:
        """The row of a tile at which its state begins, after the generators and their variates."""
        if not self.draws:
            return 0
        return variates.WORDS * variates.STREAMS + (-(-self.draws // variates.GROUP) + 1) * variates.GROUP

    @property
    def tile_rows(self) -> int:
        return self.state_row + len(self.per_trial) + len(self.fields) * self.rows


class Tiles:
    """Trials of a kernel, packed in lanes. Arrays pass in and out as `[coordinate, trial]` or `[trial]`."""

    def __init__(self, kernel: Kernel, state: Arrays, trials: int, seed: int, first_trial: int) -> None:
        self._kernel, self._layout, self._trials = kernel, kernel.layout, trials
        self._advance, self._taken = kernel.load(), 0
        count, width = -(-trials // self._layout.trials), self._layout.width
        self._tiles = aligned(count, kernel.tile_rows, width)
        self._scratch = aligned(kernel.scratch_fields, kernel.rows + SPARE_ROWS, width)
        if kernel.draws:
            words = variates.seeded(seed, first_trial, count, self._layout).reshape(count, -1, width)
            self._tiles.view(np.uint64)[:, : words.shape[1]] = words
        for name, array in state.items():
            self._part(name)[...] = self._packed(array if array.ndim == 2 else array[None], array.ndim == 2)
        held = (kernel.numbers, kernel.columns, kernel.table, self._scratch)
        self._arguments = {
            name: array.ctypes.data for name, array in zip(driver.SHARED, held, strict=True)
        } | {
            "tiles": self._tiles.ctypes.data,
            "tiles_end": self._tiles.ctypes.data + self._tiles.nbytes,
            "rows": kernel.rows,
            "dimension": self._layout.dimension,
            "tile_rows": kernel.tile_rows,
            "state_row": kernel.state_row,
            "draws": kernel.draws,
            "record_rows": len(kernel.recorded) * kernel.rows,
        }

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

    def _unpacked(self, packed: np.ndarray) -> np.ndarray:
        """[tile, ..., row, lane] to a new [..., coordinate, trial]."""
        if self._layout.across:
            flat = packed.reshape(*packed.shape[:-2], packed.shape[-2] * packed.shape[-1])
            return np.moveaxis(flat[..., : self._layout.dimension], 0, -1).copy()
        lanes = np.moveaxis(packed, 0, -2).copy()
        return lanes.reshape(*lanes.shape[:-2], len(packed) * self._layout.width)[..., : self._trials]

    def __getitem__(self, name: str) -> np.ndarray:
        part = self._part(name)
        if name in self._kernel.fields:
            return self._unpacked(part)
        return part[:, 0, : self._layout.trials].flatten()[: self._trials]

    def advance(
        self, given: np.ndarray, script: np.ndarray | None = None, *, observe: bool = False
    ) -> Arrays:
        """Take a step for each row of `given`. Scripts and records are [step, coordinate, trial]."""
        kernel, steps = self._kernel, len(given)
        given = np.ascontiguousarray(given, dtype=float).reshape(steps, GIVEN)
        shape = (kernel.rows, self._layout.width)
        if script is not None:
            script = np.ascontiguousarray(
                np.broadcast_to(self._packed(script), (len(self._tiles), steps, *shape))
            )
        records = np.empty((len(self._tiles), steps, len(kernel.recorded), *shape))
        arguments = self._arguments | {
            "unused": -self._taken * kernel.draws % variates.GROUP,
            "given": given.ctypes.data,
            "steps": steps,
            "script": 0 if script is None else script.ctypes.data,
            "records": records.ctypes.data,
            "observing": observe,
        }
        self._advance(*map(arguments.get, driver.ARGUMENTS))
        self._taken += steps
        return {name: self._unpacked(records[:, :, slot]) for slot, name in enumerate(kernel.recorded)}
