"""A step function, traced for one layout of trials into LLVM text and the data that it reads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdbounds_verify.engine.compiler import driver, picks, variates
from sgdbounds_verify.engine.compiler.lanes import Lanes
from sgdbounds_verify.engine.compiler.trace import Trace, metadata
from sgdbounds_verify.engine.compiler.values import LINE, REAL, KernelData, Layout, Unsupported, Value
from sgdbounds_verify.problems.noise import Variates

Arrays = dict[str, Any]
Step = Callable[[Arrays, list[Any], Any], tuple[Arrays, Arrays]]
"""(state, the step's given numbers, a function that draws variates) -> (changes to the state, fields to record).

The changes are made all at once, after the step has read the state.
"""

_SHORT_ROW, _MOST_UNROLLED = 12, 3000
"""The most coordinates, and lines of a step, that are unrolled."""

_SAMPLING = dict.fromkeys(("numbers", "generators", "variates"), "ptr")
_STEPPING = dict.fromkeys((*driver.SHARED, "state", "given", "variates", "records"), "ptr")
_STEPPING |= dict.fromkeys(driver.SIZES, "i64")


def _function(name: str, types: dict[str, str], body: str) -> str:
    """A function of pointers that never overlap, and sizes. Only `advance` is called from outside."""
    arguments = [f"{kind}{' noalias' * (kind == 'ptr')} %{each}" for each, kind in types.items()]
    if name == "advance":
        return f"define i64 @advance({', '.join(arguments)}) alignstack(64) {{\n{body}\n}}"
    return f"define internal void @{name}({', '.join(arguments)}) alwaysinline {{\n{body}\nret void\n}}"


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape))
    padded = np.zeros(size + 8)
    start = -padded.ctypes.data % 64 // 8
    return padded[start : start + size].reshape(shape)


@dataclass(frozen=True)
class Routine:
    """What to compile: a `step`, and perhaps `observe`, which updates the state after the last of some steps.

    `state` is an example, on which the kernel is checked. Each of its arrays is `[coordinate, trial]` or
    `[trial]`, and an axis may have length 1. Each step is `given` so many numbers. Each draw brings fresh
    `variates` or, without them, the step's part of a script. `table` is what `rows` reads. The variates may
    pick `among` so many of its rows and, if `shuffled`, pick each of them once in every epoch. A step that
    `passes` may read them all.
    """

    state: Arrays
    step: Step | None
    observe: Step | None = None
    variates: Variates | None = None
    table: np.ndarray | None = None
    given: int = 0
    among: int = 0
    shuffled: bool = False
    passes: bool = False


class Kernel:
    """A routine as LLVM text and the data that it reads.

    One text serves many dimensions and values, unless it is `tuned`, which changes only the speed. Then the
    numbers 1 and -1 are written into it, and a short step on short rows is unrolled, to stay in registers.
    """

    def __init__(self, routine: Routine, layout: Layout, *, tuned: bool = False) -> None:
        self.routine, self.layout, self.rows = routine, layout, layout.rows(layout.dimension)
        self.table = np.empty(0) if routine.table is None else routine.table
        self.per_trial = [name for name, array in routine.state.items() if array.ndim == 1]
        self.fields = [name for name, array in routine.state.items() if array.ndim == 2]
        self.recorded: list[str] = []
        drawn = routine.variates
        self.drawing = Layout(layout.dimension, layout.trials) if routine.among else layout
        self.draw_rows = self.drawing.rows(drawn.count) if drawn else 0
        self.draws = 0
        data = KernelData(
            [routine.among or (drawn.shape if drawn else 0.0)], longest=layout.dimension, tuned=tuned
        )
        body, declarations = variates.sampler(drawn and drawn.law, self.drawing.width)
        parts = [_function("sample", _SAMPLING, body)]
        for name, function in (("step", routine.step), ("observe", routine.observe)):
            trace = Trace(layout, data)
            if function is not None:
                self._follow(trace, function)
            parts.append(_function(name, _STEPPING, trace.text()))
            declarations = declarations | trace.declarations
        self._lay_out(data)

        on_short_rows = routine.among > 0 and layout.dimension <= _SHORT_ROW and not routine.passes
        unrolled = tuned and on_short_rows and parts[1].count("\n") <= _MOST_UNROLLED
        known = {"rows": self.rows, "longest": self.longest, "dimension": layout.dimension}
        known |= {"state": self.deck_start - self.state_start, "scratch": self.scratch_size}
        sampling = "shuffle" if routine.shuffled else "replacement" if routine.among else ""
        outer = Trace(self.drawing)
        driver.advance(outer, routine.given, known if unrolled else {}, random=bool(drawn), sampling=sampling)
        parts.append(_function("advance", driver.ARGUMENTS, outer.text()))
        self.source = "\n".join([*parts, *(declarations | outer.declarations), metadata(unrolled=unrolled)])

    def _lay_out(self, data: KernelData) -> None:
        """The arrays that the traced functions read, and the sizes and starts in a tile, which count doubles."""
        layout, self.step_rows = self.layout, self.draws * self.draw_rows
        groups = math.ceil((self.step_rows + picks.AHEAD) / variates.GROUP) + 1
        drawing = variates.WORDS * variates.STREAMS + groups * variates.GROUP
        self.state_start = drawing * self.drawing.width if self.step_rows else 0
        self.field_size = self.rows * layout.width
        self.record_size = len(self.recorded) * self.field_size
        state_size = len(self.per_trial) * layout.width + len(self.fields) * self.field_size
        self.deck_start = self.state_start + state_size
        deck = 1 + math.ceil(self.routine.among * layout.trials / 2) if self.routine.shuffled else 0
        self.tile_size = math.ceil((self.deck_start + deck) / LINE) * LINE
        self.numbers, self.longest = np.array(data.numbers, float), layout.rows(data.longest)
        self.matrices = np.concatenate([np.empty(0), *data.matrices])
        self.scratch_size = data.scratch_fields * (self.longest + LINE) * layout.width
        self.columns = aligned(len(data.columns), self.longest * layout.coordinates)
        for row, column in zip(self.columns, data.columns, strict=True):
            row[: len(column)] = column

    def _follow(self, trace: Trace, function: Step) -> None:
        def draw() -> Lanes:
            self.draws += 1
            if not self.draw_rows:
                return Lanes(trace, Value(REAL, is_field=True, place="%variates"))
            start = trace.at_entry(f"mul i64 %draw_rows, {(self.draws - 1) * self.drawing.width}")
            place = trace.at_entry(f"getelementptr double, ptr %variates, i64 {start}")
            return Lanes(trace, Value(REAL, is_field=True, place=place))

        places = {name: trace.vector("%state", slot) for slot, name in enumerate(self.per_trial)}
        state = {name: Lanes(trace, Value(REAL, trace.load(place))) for name, place in places.items()}
        first = trace.at_entry(f"getelementptr double, ptr %state, i64 {len(places) * self.layout.width}")
        for slot, name in enumerate(self.fields):
            places[name] = trace.field_place(first, slot)
            state[name] = Lanes(trace, Value(REAL, is_field=True, place=places[name]))
        given = [Lanes(trace, Value(REAL, trace.load_number("%given", i))) for i in range(self.routine.given)]
        changes, records = function(state, given, draw)

        def real(operand: Any) -> Value:
            value = Lanes.of(trace, operand).numeric().value
            if value.length:
                raise Unsupported("store a vector of another length than the iterate's")
            return value

        self.recorded += records
        fields = {
            trace.field_place("%records", slot): real(each) for slot, each in enumerate(records.values())
        }
        for name, change in changes.items():
            value = real(change)
            if name in self.fields:
                fields[places[name]] = value
            elif name not in places or value.is_field:
                raise Unsupported(f"store this in {name!r}, which is no {'vector ' * value.is_field}state")
            else:
                trace.store(trace.operands(value)[0][0], places[name])
        trace.store_all(fields)
