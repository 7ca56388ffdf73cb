"""The loop over tiles and steps that drives a kernel.

A tile holds its generators, then variates that end where its state begins, and then any deck. A step uses the
first of the rows of variates that are left; when too few are, they move to the front and fresh groups are drawn
behind them.
"""

from sgdbounds_verify.engine.compiler import picks
from sgdbounds_verify.engine.compiler.trace import Trace
from sgdbounds_verify.engine.compiler.values import REAL
from sgdbounds_verify.engine.compiler.variates import GROUP, STREAMS, sampled

SHARED = ("numbers", "columns", "matrices", "table", "scratch")
"""The addresses that are the same for every tile and step."""

SIZES = ("rows", "longest", "dimension", "draw_rows")
TILE = ("tile_size", "state_start", "deck_start", "field_size", "record_size", "step_rows")
ARGUMENTS = dict.fromkeys((*SHARED, "tiles", "script", "records"), "ptr")
ARGUMENTS |= dict.fromkeys((*SIZES, *TILE, "count", "steps", "observing"), "i64")
ARGUMENTS |= {"given": "ptr", "unused": "i64"}
"""Those of `advance`, with their types. It returns the rows of variates that are left `unused`."""


def advance(trace: Trace, given: int, known: dict[str, int], *, random: bool, sampling: str = "") -> None:
    """The body of `advance`, which calls a kernel's `sample`, `step` and `observe`.

    The trace is laid out as the variates. Each step reads `given` numbers. Unless it is `random`, it reads the
    script in place of variates. With a `sampling`, they become picks of the table's rows.
    An unrolled kernel has its `SIZES` `known`, and those of its `state` and `scratch`. These then lie on the
    stack, where LLVM can see all their uses.
    """

    def nth(start: str, index: str, size: str) -> str:
        return trace.offset(start, trace.whole("mul", index, size))

    def call(function: str, state: str, k: str, variates: str = "null", records: str = "null") -> None:
        numbers = trace.offset("%given", trace.whole("mul", k, given))
        pointers = (*(stack.get(name, f"%{name}") for name in SHARED), state, numbers, variates, records)
        sizes = (known.get(name, f"%{name}") for name in SIZES)
        arguments = [*(f"ptr {each}" for each in pointers), *(f"i64 {each}" for each in sizes)]
        trace.write(f"call void @{function}({', '.join(arguments)})")

    left = trace.at_entry("alloca i64")
    names = ("state", "scratch") if known else ()
    stack = {name: trace.at_entry(f"alloca [{known[name]} x double], align 64") for name in names}
    if stack:
        trace.copy(stack["scratch"], "%scratch", known["scratch"])
    with trace.counting("%count") as number:
        tile = nth("%tiles", number, "%tile_size")
        stored = trace.offset(tile, "%state_start")
        if (state := stack.get("state", stored)) != stored:
            trace.copy(state, stored, known["state"])
        trace.write(f"store i64 %unused, ptr {left}")
        with trace.counting("%steps") as k:
            index = trace.whole("add", trace.whole("mul", number, "%steps"), k)
            script = nth("%script", index, "%field_size")
            variates = _drawn(trace, tile, stored, left, sampling) if random else script
            call("step", state, k, variates, nth("%records", index, "%record_size"))
        with trace.when(trace.whole("icmp ne", "%observing", 0)):
            call("observe", state, trace.whole("sub", "%steps", 1))
        if state != stored:
            trace.copy(stored, state, known["state"])
    trace.write(f"ret i64 {trace.assign(f'load i64, ptr {left}')}")


def _drawn(trace: Trace, tile: str, state: str, left: str, sampling: str) -> str:
    """The address of one step's variates. `left` is that of the count of unused rows."""
    whole, width, unused = trace.whole, trace.layout.width, trace.assign(f"load i64, ptr {left}")
    vector = trace.type(REAL, True)
    surplus = whole("sub", unused, whole("add", "%step_rows", picks.AHEAD if sampling else 0))
    with trace.when(whole("icmp slt", surplus, 0)):
        back = whole("and", surplus, -GROUP)  # minus the fresh rows
        fresh = trace.vector(state, back)
        with trace.when(whole("icmp ne", unused, 0)), trace.counting(unused) as row:
            to, source = (trace.vector(end, whole("sub", row, unused)) for end in (fresh, state))
            moved = trace.assign(f"load volatile {vector}, ptr {source}, align 8")  # or it becomes a call
            trace.write(f"store {vector} {moved}, ptr {to}, align 8")
        with trace.counting(whole("sdiv exact", back, -GROUP)) as group:
            starts = (tile, trace.vector(fresh, whole("mul", group, GROUP)))
            with trace.counting(STREAMS * width // sampled(width)) as part:
                generators, variates = (trace.vector(each, part, lanes=sampled(width)) for each in starts)
                trace.write(f"call void @sample(ptr %numbers, ptr {generators}, ptr {variates})")
            if sampling == "replacement":
                picks.with_replacement(trace, starts[1])
        if sampling == "shuffle":
            picks.dealt(trace, fresh, whole("sub", 0, back), trace.offset(tile, "%deck_start"))
        trace.write(f"store i64 {whole('sub', unused, back)}, ptr {left}")
    ready = trace.assign(f"load i64, ptr {left}")
    trace.write(f"store i64 {whole('sub', ready, '%step_rows')}, ptr {left}")
    return trace.vector(state, whole("sub", 0, ready))
