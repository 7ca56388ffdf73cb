"""The vector instructions of one function, as LLVM text, written while a kernel function runs.

A value is either one number for each trial, or a field: one for each coordinate too. Work on fields goes into
the open loop over rows, and work on numbers goes before it. The loop is closed when something needs one of
its reductions. A field that outlives its loop is then given a store there, to scratch memory.
"""

import itertools
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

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

METADATA = """
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"branch_weights", i32 1, i32 100000}
"""
"""Loops marked !0 are not unrolled, which keeps compilation short; branches marked !2 are rare."""


class Trace:
    """One function as it is written. `data` collects the constants that it reads."""

    def __init__(self, layout: Layout, data: KernelData | None = None) -> None:
        self.layout, self.data = layout, data or KernelData()
        self.declarations: dict[str, None] = {}
        self.outlined: set[str] = set()
        self.functions_used = 0
        self._prologue: list[str] = []
        self._lines: list[str | list[str]] = []
        self._loop: Loop | None = None
        self._names = itertools.count()
        self._last_read: dict[str, int] = {}

    def type(self, kind: str) -> str:
        return f"<{self.layout.width} x {kind}>"

    def name(self) -> str:
        return f"%v{next(self._names)}"

    def text(self) -> str:
        self.close()
        parts = ([part] if isinstance(part, str) else part for part in self._lines)
        return "\n".join([*self._prologue, *(line for part in parts for line in part)])

    # Single instructions.

    def write(self, line: str, loop: Loop | None = None) -> None:
        (self._lines if loop is None else loop.body).append(line)

    def assign(self, instruction: str, loop: Loop | None = None) -> str:
        name = self.name()
        self.write(f"{name} = {instruction}", loop)
        return name

    def whole(self, operation: str, a: int | str, b: int | str) -> str:
        """An instruction on two whole numbers that are the same in every lane, such as indices."""
        return self.assign(f"{operation} i64 {a}, {b}")

    def at_entry(self, instruction: str) -> str:
        self._prologue.append(f"{(name := self.name())} = {instruction}")
        return name

    def operands(self, *values: Value) -> tuple[list[str], Loop | None]:
        """The values' names, and the loop in which to use them if any is a field."""
        if any(value.loop is self._loop and value.loop and not value.is_field for value in values):
            self.close()
        lengths = {value.length for value in values if value.is_field}
        if len(lengths) > 1:
            raise Unsupported("combine vectors of different lengths")
        loop = self.open(*lengths) if lengths else None
        return [self._read(value, loop) if loop and value.is_field else value.name for value in values], loop

    def emit(self, kind: str, template: str, *values: Value) -> Value:
        names, loop = self.operands(*values)
        return self.computed(kind, self.assign(template.format(*names), loop), loop)

    def computed(self, kind: str, name: str, loop: Loop | None) -> Value:
        """A field of the loop or, without one, a number."""
        return Value(kind, name, True, loop, length=loop.length) if loop else Value(kind, name)

    def at_hand(self, value: Value) -> bool:
        """Whether using the value costs no store to memory."""
        return not value.is_field or bool(value.place) or value.loop is self._loop

    def literal(self, number: float | int | bool, kind: str) -> Value:
        if kind == REAL:
            return Value(kind, f"splat (double 0x{struct.pack('>d', number).hex().upper()})")
        return Value(kind, f"splat ({kind} {str(bool(number)).lower() if kind == MASK else int(number)})")

    def splat(self, scalar: str, kind: str = REAL, loop: Loop | None = None) -> str:
        vector = self.type(kind)
        first = self.assign(f"insertelement {vector} poison, {kind} {scalar}, i32 0", loop)
        return self.assign(
            f"shufflevector {vector} {first}, {vector} poison, {self.type('i32')} zeroinitializer", loop
        )

    def any(self, mask: str, loop: Loop | None = None) -> str:
        packed = self.assign(f"bitcast {self.type(MASK)} {mask} to i{self.layout.width}", loop)
        return self.assign(f"icmp ne i{self.layout.width} {packed}, 0", loop)

    # Memory.

    def offset(self, pointer: str, index: int | str, loop: Loop | None = None) -> str:
        return self.assign(f"getelementptr inbounds double, ptr {pointer}, i64 {index}", loop)

    def vector(self, pointer: str, index: int | str, loop: Loop | None = None) -> str:
        """The address of one among vectors that start at `pointer`."""
        return self.assign(
            f"getelementptr inbounds [{self.layout.width} x double], ptr {pointer}, i64 {index}", loop
        )

    def load(self, pointer: str, kind: str = REAL, loop: Loop | None = None) -> str:
        return self.assign(f"load {self.type(kind)}, ptr {pointer}, align 8", loop)

    def store(self, name: str, pointer: str, kind: str = REAL, loop: Loop | None = None) -> None:
        self.write(f"store {self.type(kind)} {name}, ptr {pointer}, align 8", loop)

    def load_number(self, pointer: str, index: int | str, loop: Loop | None = None) -> str:
        """One double from memory, in every lane."""
        return self.splat(
            self.assign(f"load double, ptr {self.offset(pointer, index, loop)}", loop), REAL, loop
        )

    def field_place(self, base: str, slot: int, rows: str = "%rows", *, shared: bool = False) -> str:
        """The address of a field, among others that start at `base`."""
        lanes = 1 if shared and not self.layout.across else self.layout.width
        start = self.at_entry(f"mul i64 {rows}, {slot * lanes}")
        return self.at_entry(f"getelementptr inbounds double, ptr {base}, i64 {start}")

    def scratch(self) -> str:
        """The address of a new field. None is ever reused, so what is not written stays 0."""
        self.data.scratch_fields += 1
        return self.field_place(
            "%scratch", self.data.scratch_fields - 1, self.at_entry(f"add i64 %longest, {LINE}")
        )

    def number(self, number: float) -> Value:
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
        if self.layout.across or not coordinates:
            raise Unsupported(f"use a vector of {coordinates} numbers in dimension {self.layout.dimension}")
        self.data.longest = max(self.data.longest, coordinates)
        return coordinates

    def column(self, column: np.ndarray) -> Value:
        self.data.columns.append(column)
        place = self.field_place("%columns", len(self.data.columns) - 1, "%longest", shared=True)
        return Value(REAL, is_field=True, place=place, shared=True, length=self.length(len(column)))

    def matrix(self, entries: np.ndarray, rows: int) -> str:
        """The address of a matrix's entries, whose product fills so many rows."""
        start = sum(map(len, self.data.matrices))
        self.data.matrices.append(entries)
        self.data.longest = max(self.data.longest, rows)
        return self.at_entry(f"getelementptr double, ptr %matrices, i64 {start}")

    def _read(self, value: Value, loop: Loop) -> str:
        if value.loop is loop:
            return value.name
        place = self._kept(value)
        self._last_read[place] = loop.position
        if place not in loop.loaded:
            if value.shared and not self.layout.across:
                name = self.load_number(place, loop.index, loop)
            else:
                pointer = self.vector(place, loop.index, loop)
                name = self.load(pointer, REAL if value.kind == REAL else WORD, loop)
            if value.kind == MASK:
                name = self.assign(f"icmp slt {self.type(WORD)} {name}, zeroinitializer", loop)
            loop.loaded[place] = name
        return loop.loaded[place]

    def _kept(self, value: Value) -> str:
        if not value.place:
            assert value.loop is not None
            value.place = self.scratch()
            self._store_row(value.name, value.kind, value.place, value.loop)
        return value.place

    def _store_row(self, name: str, kind: str, place: str, loop: Loop) -> None:
        if kind == MASK:
            name, kind = self.assign(f"sext {self.type(MASK)} {name} to {self.type(WORD)}", loop), WORD
        self.store(name, self.vector(place, loop.index, loop), kind, loop)

    def spread(self, value: Value) -> Value:
        """The value as a field of the open loop."""
        (name,), _ = self.operands(value)
        return self.computed(value.kind, name, self.open(value.length))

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
        if value.shared:
            value = self.spread(value)
        if value.loop is not None and value.loop is self._loop:
            self.close()
        place = self._kept(value)
        self._last_read[place] = max(self._last_read.get(place, 0), len(self._lines))
        if self.layout.across:
            return Value(REAL, self.load_number(place, index))
        return Value(REAL, self.load(self.vector(place, index)))

    def sparse(self, entries: dict[int, Value]) -> Value:
        """A field with these coordinates. Scratch memory starts as zeros, so the others are 0."""
        self.close()
        place = self.scratch()
        for index, entry in entries.items():
            if self.layout.across:
                first = self.assign(f"extractelement {self.type(REAL)} {entry.name}, i32 0")
                self.write(f"store double {first}, ptr {self.offset(place, index)}")
            else:
                self.store(entry.name, self.vector(place, index))
        return Value(REAL, is_field=True, place=place)

    # Loops.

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
            with self.counting(loop.length or "%rows", loop.index):
                self._lines.append(loop.body)
            self._lines.append(loop.after)

    @contextmanager
    def counting(self, stop: int | str, index: str = "") -> Iterator[str]:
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
        self.write(f"br i1 {more}, label {head}, label {end}, !llvm.loop !0\n{end[1:]}:")

    @contextmanager
    def when(self, condition: str, loop: Loop | None = None, *, rare: bool = False) -> Iterator[None]:
        body, end = self.name(), self.name()
        self.write(f"br i1 {condition}, label {body}, label {end}{', !prof !2' * rare}\n{body[1:]}:", loop)
        yield
        self.write(f"br label {end}\n{end[1:]}:", loop)

    @contextmanager
    def lanes_of(self, width: int) -> Iterator[None]:
        """A stretch of code whose vectors have this width."""
        layout, self.layout = self.layout, replace(self.layout, width=width)
        yield
        self.layout = layout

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
        """
        _, loop = self.operands(*values)
        assert loop is not None
        real, total = self.type(REAL), self.at_entry(f"alloca {self.type(REAL)}")
        self.store(self.literal(start, REAL).name, total)
        before = self.computed(REAL, self.load(total, REAL, loop), loop)
        after = fold(*values, before).name
        if self.layout.across:
            inside = f"{self.type(MASK)} {self._inside(loop)}"
            after = self.assign(f"select {inside}, {real} {after}, {real} {before.name}", loop)
        self.store(after, total, REAL, loop)
        lines, self._lines = self._lines, loop.after  # What follows is written behind the loop.
        result = Value(REAL, self.load(total))
        for level in range(self.layout.width.bit_length() - 1 if self.layout.across else 0):
            partners = self.constants([lane ^ (1 << level) for lane in range(self.layout.width)], "i32")
            other = self.emit(REAL, f"shufflevector {real} {{}}, {real} poison, {partners}", result)
            result = combine(result, other)
        self._lines = lines
        return Value(REAL, result.name, loop=loop)

    def constants(self, numbers: list[int], kind: str) -> str:
        return f"<{len(numbers)} x {kind}> <" + ", ".join(f"{kind} {number}" for number in numbers) + ">"

    def _inside(self, loop: Loop) -> str:
        """Which lanes of this row are coordinates; the last row is padded."""
        if "inside" not in loop.loaded:
            passed = self.assign(f"mul i64 {loop.index}, {self.layout.width}", loop)
            left = self.splat(self.assign(f"sub i64 %dimension, {passed}", loop), WORD, loop)
            lanes = self.constants(list(range(self.layout.width)), WORD)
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
