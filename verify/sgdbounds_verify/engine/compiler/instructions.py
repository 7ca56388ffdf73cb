"""Single vector instructions, as LLVM text."""

import itertools
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sgdbounds_verify.engine.compiler.values import LINE, MASK, REAL, Layout, Loop, Value


class Instructions:
    """The lines of one function. One that is given a `loop` goes into its body, and works on a field's row."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.declarations: dict[str, None] = {}
        self._prologue: list[str] = []
        self._lines: list[str | list[str]] = []
        self._names = itertools.count()

    def lanes(self, field: object = None) -> int:
        """The lanes of a number or, if `field` is true as a loop is, of a field's row."""
        return self.layout.width if field else self.layout.trials

    def type(self, kind: str, field: object = None) -> str:
        return f"<{self.lanes(field)} x {kind}>"

    def name(self) -> str:
        return f"%v{next(self._names)}"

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

    def literal(self, number: float | int | bool, kind: str) -> Value:
        if kind == REAL:
            return Value(kind, f"splat (double 0x{struct.pack('>d', number).hex().upper()})")
        return Value(kind, f"splat ({kind} {str(bool(number)).lower() if kind == MASK else int(number)})")

    def shuffle(
        self, vectors: list[str], lanes: int, picks: Iterable[int], kind: str = REAL, loop: Loop | None = None
    ) -> str:
        """The picked lanes of some vectors, counted through them all. Each has so many `lanes`."""
        while len(vectors) > 2:
            pairs = (vectors[i : i + 2] for i in range(0, len(vectors), 2))
            vectors, lanes = [self.shuffle(p, lanes, range(2 * lanes), kind, loop) for p in pairs], 2 * lanes
        a, b = (f"<{lanes} x {kind}> {each}" for each in (*vectors, "poison")[:2])
        return self.assign(f"shufflevector {a}, {b}, {self.constants(list(picks), 'i32')}", loop)

    def constants(self, numbers: list[int], kind: str) -> str:
        return f"<{len(numbers)} x {kind}> <" + ", ".join(f"{kind} {number}" for number in numbers) + ">"

    def splat(self, scalar: str, kind: str = REAL, loop: Loop | None = None) -> str:
        first = self.assign(f"insertelement <1 x {kind}> poison, {kind} {scalar}, i32 0", loop)
        return self.shuffle([first], 1, [0] * self.lanes(loop), kind, loop)

    def any(self, mask: str, loop: Loop | None = None) -> str:
        packed = self.assign(f"bitcast {self.type(MASK, loop)} {mask} to i{self.lanes(loop)}", loop)
        return self.assign(f"icmp ne i{self.lanes(loop)} {packed}, 0", loop)

    def offset(self, pointer: str, index: int | str, loop: Loop | None = None) -> str:
        return self.assign(f"getelementptr inbounds double, ptr {pointer}, i64 {index}", loop)

    def vector(self, pointer: str, index: int | str, loop: Loop | None = None, lanes: int = 0) -> str:
        """The address of one among rows, or among vectors of so many `lanes`, that start at `pointer`."""
        size = lanes or self.layout.width
        return self.assign(f"getelementptr inbounds [{size} x double], ptr {pointer}, i64 {index}", loop)

    def load(self, pointer: str, kind: str = REAL, loop: Loop | None = None) -> str:
        return self.assign(f"load {self.type(kind, loop)}, ptr {pointer}, align 8", loop)

    def store(self, name: str, pointer: str, kind: str = REAL, loop: Loop | None = None) -> None:
        self.write(f"store {self.type(kind, loop)} {name}, ptr {pointer}, align 8", loop)

    def gather(
        self, pointers: Iterable[str], index: int | str, lanes: int = 1, loop: Loop | None = None
    ) -> str:
        """The vector at this index of each pointer, joined and repeated until all the lanes are filled."""
        places = [self.vector(each, index, loop, lanes) for each in pointers]
        parts = [self.assign(f"load <{lanes} x double>, ptr {each}, align 8", loop) for each in places]
        picks = (lane % (lanes * len(parts)) for lane in range(self.lanes(loop)))
        return self.shuffle(parts, lanes, picks, REAL, loop)

    def load_number(self, pointer: str, index: int | str) -> str:
        """One double from memory, in every lane."""
        return self.splat(self.assign(f"load double, ptr {self.offset(pointer, index)}"))

    def copy(self, to: str, source: str, doubles: int) -> None:
        self.declarations["declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"] = None
        self.write(f"call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {source}, i64 {8 * doubles}, i1 false)")

    def prefetch(self, pointer: str, loop: Loop | None = None) -> None:
        """Ask for the cache line at this address or, in a loop, for the lines from there on."""
        self.declarations["declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"] = None
        line = self.vector(pointer, loop.index, loop, LINE) if loop else pointer
        self.write(f"call void @llvm.prefetch.p0(ptr {line}, i32 0, i32 3, i32 1)", loop)

    @contextmanager
    def when(self, condition: str, loop: Loop | None = None, *, rare: bool = False) -> Iterator[None]:
        body, end = self.name(), self.name()
        self.write(f"br i1 {condition}, label {body}, label {end}{', !prof !2' * rare}\n{body[1:]}:", loop)
        yield
        self.write(f"br label {end}\n{end[1:]}:", loop)

    @contextmanager
    def laid_out(self, trials: int, coordinates: int = 1) -> Iterator[None]:
        """A stretch of code in another layout. No loop may be open at its ends, unless it has only numbers."""
        layout, self.layout = self.layout, Layout(self.layout.dimension, trials, coordinates)
        yield
        self.layout = layout
