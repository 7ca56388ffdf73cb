"""The loops and the memory of one compiled function, laid out while a kernel function runs.

A value is either one number for each trial, or a field: one for each coordinate too. Work on fields goes into
the open loop over rows, and work on numbers goes before it. The loop is closed when something needs one of
its reductions. A field that outlives its loop is then given a store there, to scratch memory.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from sgdbounds_verify.engine.compiler.instructions import Instructions
from sgdbounds_verify.engine.compiler.values import (
    LINE,
    MASK,
    REAL,
    WORD,
    KernelData,
    Layout,
    Loop,
    Unsupported,
    Value,
)


def metadata(*, unrolled: bool) -> str:
    """Loops marked !0 are never unrolled, to keep compilation short, and !3 may be; !2 marks a rare branch."""
    return f"""
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.unroll.disable"}}
!2 = !{{!"branch_weights", i32 1, i32 100000}}
!3 = distinct !{{!3, !4}}
!4 = !{{!"llvm.loop.unroll.{"full" if unrolled else "disable"}"}}
"""


class Trace(Instructions):
    """One function as it is written. `data` collects the constants that it reads."""

    def __init__(self, layout: Layout, data: KernelData | None = None) -> None:
        super().__init__(layout)
        self.data = data or KernelData()
        self.outlined: set[str] = set()
        self.functions_used = 0
        self._width = layout.width
        self._loop: Loop | None = None
        self._last_read: dict[str, int] = {}

    def text(self) -> str:
        self.close()
        parts = ([part] if isinstance(part, str) else part for part in self._lines)
        return "\n".join([*self._prologue, *(line for part in parts for line in part)])

    def operands(self, *values: Value) -> tuple[list[str], Loop | None]:
        """The values' names, and the loop in which to use them if any is a field."""
        if any(value.loop is self._loop and value.loop and not value.is_field for value in values):
            self.close()
        lengths = {value.length for value in values if value.is_field}
        if len(lengths) > 1:
            raise Unsupported("combine vectors of different lengths")
        loop = self.open(*lengths) if lengths else None
        return [self._read(value, loop) if loop else value.name for value in values], loop

    def emit(self, kind: str, template: str, *values: Value) -> Value:
        names, loop = self.operands(*values)
        return self.computed(kind, self.assign(template.format(*names), loop), loop)

    def computed(self, kind: str, name: str, loop: Loop | None) -> Value:
        """A field of the loop or, without one, a number."""
        return Value(kind, name, True, loop, length=loop.length) if loop else Value(kind, name)

    def at_hand(self, value: Value) -> bool:
        """Whether using the value costs no store to memory."""
        return not value.is_field or bool(value.place or value.sources) or value.loop is self._loop

    def field_place(self, base: str, slot: int, rows: str = "%rows", lanes: int = 0) -> str:
        """The address of a field, among others that start at `base`."""
        start = self.at_entry(f"mul i64 {rows}, {slot * (lanes or self._width)}")
        return self.at_entry(f"getelementptr inbounds double, ptr {base}, i64 {start}")

    def scratch(self) -> str:
        """The address of a new field. None is ever reused, so what is not written stays 0."""
        self.data.scratch_fields += 1
        return self.field_place(
            "%scratch", self.data.scratch_fields - 1, self.at_entry(f"add i64 %longest, {LINE}")
        )

    def number(self, number: float) -> Value:
        if self.data.tuned and abs(number) == 1:  # LLVM drops a product with it.
            return self.literal(number, REAL)
        self.data.numbers.append(number)
        return Value(REAL, self.load_number("%numbers", len(self.data.numbers) - 1))

    def count(self, number: int) -> str:
        """A whole number, which reaches the kernel as data."""
        first = self.assign(f"extractelement {self.type(REAL)} {self.number(number).name}, i32 0")
        return self.assign(f"fptosi double {first} to i64")

    def length(self, coordinates: int) -> int:
        """The `length` of a field that has so many."""
        if coordinates == self.layout.dimension:
            return 0
        if self.layout.coordinates > 1 or not coordinates:
            raise Unsupported(f"use a vector of {coordinates} numbers in dimension {self.layout.dimension}")
        self.data.longest = max(self.data.longest, coordinates)
        return coordinates

    def column(self, column: np.ndarray) -> Value:
        self.data.columns.append(column)
        place = self.field_place("%columns", len(self.data.columns) - 1, "%longest", self.layout.coordinates)
        return Value(REAL, is_field=True, sources=(place,), length=self.length(len(column)))

    def matrix(self, entries: np.ndarray, rows: int) -> str:
        """The address of a matrix's entries, whose product fills so many rows."""
        start = sum(map(len, self.data.matrices))
        self.data.matrices.append(entries)
        self.data.longest = max(self.data.longest, rows)
        return self.at_entry(f"getelementptr double, ptr %matrices, i64 {start}")

    def _read(self, value: Value, loop: Loop) -> str:
        size = self.layout.coordinates
        if value.loop is loop or value.name.startswith("splat") or (size == 1 and not value.is_field):
            return value.name
        key = value.sources[0] if value.sources else self._kept(value) if value.is_field else value.name
        self._last_read[key] = loop.position
        if key not in loop.loaded:
            if not value.is_field:
                picks = (lane // size for lane in range(self.layout.width))
                name = self.shuffle([value.name], self.layout.trials, picks, value.kind, loop)
            elif value.sources:
                name = self.gather(value.sources, loop.index, size, loop)
            else:
                name = self.load(
                    self.vector(key, loop.index, loop), REAL if value.kind == REAL else WORD, loop
                )
                if value.kind == MASK:
                    name = self.assign(f"icmp slt {self.type(WORD, loop)} {name}, zeroinitializer", loop)
            loop.loaded[key] = name
        return loop.loaded[key]

    def _kept(self, value: Value) -> str:
        if not value.place:
            assert value.loop is not None
            value.place = self.scratch()
            self._store_row(value.name, value.kind, value.place, value.loop)
        return value.place

    def _store_row(self, name: str, kind: str, place: str, loop: Loop) -> None:
        if kind == MASK:
            name = self.assign(f"sext {self.type(MASK, loop)} {name} to {self.type(WORD, loop)}", loop)
            kind = WORD
        self.store(name, self.vector(place, loop.index, loop), kind, loop)

    def spread(self, value: Value) -> Value:
        """The value as a field of the open loop."""
        self.operands(value)
        loop = self.open(value.length)
        return self.computed(value.kind, self._read(value, loop), loop)

    def store_field(self, value: Value, place: str) -> None:
        value = self.spread(value)
        assert value.loop is not None
        self._store_row(value.name, value.kind, place, value.loop)

    def store_all(self, fields: dict[str, Value]) -> None:
        """Store fields in their places as if all at once: each is read before any place is written.

        A field is stored by the loop that computed it, unless its place is read after that.
        """
        fields = {
            place: each if each.is_field and each.loop else self.spread(each)
            for place, each in fields.items()
        }
        for place, value in fields.items():
            assert value.loop is not None
            if value.loop.position >= self._last_read.get(place, 0):
                self._store_row(value.name, value.kind, place, value.loop)
            else:
                self.store_field(value, place)

    def element(self, value: Value, index: int | str) -> Value:
        """One coordinate of a field."""
        if value.sources:
            return Value(REAL, self.gather(value.sources, index))
        if value.loop is not None and value.loop is self._loop:
            self.close()
        place = self._kept(value)
        self._last_read[place] = max(self._last_read.get(place, 0), len(self._lines))
        if self.layout.coordinates == 1:
            return Value(REAL, self.load(self.vector(place, index)))
        return Value(REAL, self.gather(self._coordinate(place, int(index)), 0))

    def sparse(self, entries: dict[int, Value]) -> Value:
        """A field with these coordinates. Scratch memory starts as zeros, so the others are 0."""
        self.close()
        place = self.scratch()
        for index, entry in entries.items():
            if self.layout.coordinates == 1:
                self.store(entry.name, self.vector(place, index))
                continue
            for trial, pointer in enumerate(self._coordinate(place, index)):
                own = self.assign(f"extractelement {self.type(REAL)} {entry.name}, i32 {trial}")
                self.write(f"store double {own}, ptr {pointer}")
        return Value(REAL, is_field=True, place=place)

    def _coordinate(self, place: str, index: int) -> list[str]:
        """Its address in each trial."""
        size, width = self.layout.coordinates, self.layout.width
        return [self.offset(place, index // size * width + lane) for lane in range(index % size, width, size)]

    def open(self, length: int) -> Loop:
        if self._loop is not None and self._loop.length != length:
            self.close()
        if self._loop is None:
            self._loop = Loop(self.name(), 2**62, length)
        return self._loop

    def close(self) -> None:
        loop, self._loop = self._loop, None
        if loop is not None:
            for place, position in self._last_read.items():
                self._last_read[place] = min(position, len(self._lines))
            loop.position = len(self._lines)
            rows = "%rows" if self.layout.coordinates > 1 else "%dimension"
            with self.counting(loop.length or rows, loop.index, mark="!3"):
                self._lines.append(loop.body)
            self._lines.append(loop.after)

    @contextmanager
    def counting(self, stop: int | str, index: str = "", mark: str = "!0") -> Iterator[str]:
        """A loop whose index runs from 0 to below `stop`, which is at least 1."""
        self.close()
        counter, head, end = self.at_entry("alloca i64"), self.name(), self.name()
        self.write(f"store i64 0, ptr {counter}\nbr label {head}\n{head[1:]}:")
        self.write(f"{(index := index or self.name())} = load i64, ptr {counter}")
        yield index
        self.close()
        following = self.assign(f"add nuw nsw i64 {index}, 1")
        self.write(f"store i64 {following}, ptr {counter}")
        more = self.assign(f"icmp slt i64 {following}, {stop}")
        self.write(f"br i1 {more}, label {head}, label {end}, !llvm.loop {mark}\n{end[1:]}:")

    @contextmanager
    def while_any(self, mask: "LoopVariable") -> Iterator[None]:
        self.close()
        head, body, end = self.name(), self.name(), self.name()
        self.write(f"br label {head}\n{head[1:]}:")
        self.write(f"br i1 {self.any(mask.get().name)}, label {body}, label {end}\n{body[1:]}:")
        yield
        self.close()
        self.write(f"br label {head}\n{end[1:]}:")

    def reduce(self, values: list[Value], start: float, fold: Callable, combine: Callable) -> Value:
        """Fold the coordinates of fields.

        `fold` takes a row of each field and the result so far; `combine` takes two such results.
        The last field's padding counts as `start`, and that of the others must be finite.
        """
        names, loop = self.operands(*values)
        assert loop is not None
        real, lanes = self.type(REAL, loop), self.layout.width
        total = self.at_entry(f"alloca {real}")
        self.write(f"store {real} {self.literal(start, REAL).name}, ptr {total}")
        before = self.computed(REAL, self.load(total, REAL, loop), loop)
        if self.layout.coordinates > 1:
            inside, nothing = f"{self.type(MASK, loop)} {self._inside(loop)}", self.literal(start + 0.0, REAL)
            kept = self.assign(f"select {inside}, {real} {names[-1]}, {real} {nothing.name}", loop)
            values = [*values[:-1], self.computed(REAL, kept, loop)]
        self.store(fold(*values, before).name, total, REAL, loop)
        lines, self._lines = self._lines, loop.after  # What follows is written behind the loop.
        result = self.assign(f"load {real}, ptr {total}")
        while lanes > self.layout.trials:
            halves = [Value(REAL, self.shuffle([result], lanes, range(first, lanes, 2))) for first in (0, 1)]
            with self.laid_out(lanes := lanes // 2):
                result = combine(*halves).name
        self._lines = lines
        return Value(REAL, result, loop=loop)

    def _inside(self, loop: Loop) -> str:
        """Which lanes of this row are coordinates; the last row is padded."""
        if "inside" not in loop.loaded:
            size = self.layout.coordinates
            passed = self.assign(f"mul i64 {loop.index}, {size}", loop)
            left = self.splat(self.assign(f"sub i64 %dimension, {passed}", loop), WORD, loop)
            lanes = self.constants([lane % size for lane in range(self.layout.width)], WORD)
            loop.loaded["inside"] = self.assign(f"icmp slt {lanes}, {left}", loop)
        return loop.loaded["inside"]


class LoopVariable:
    """A value that changes from one round of a loop to the next."""

    def __init__(self, trace: Trace, value: Value) -> None:
        self.trace, self.kind, self.is_field, self.length = trace, value.kind, value.is_field, value.length
        self.place = trace.scratch() if value.is_field else trace.at_entry(f"alloca {trace.type(value.kind)}")
        self.set(value)

    def get(self) -> Value:
        if self.is_field:
            return Value(self.kind, is_field=True, place=self.place, length=self.length)
        return Value(self.kind, self.trace.load(self.place, self.kind))

    def set(self, value: Value) -> None:
        if value.length != self.length:
            raise Unsupported("change a vector's length in a loop")
        if self.is_field:
            self.trace.store_field(value, self.place)
        else:
            self.trace.store(self.trace.operands(value)[0][0], self.place, self.kind)
