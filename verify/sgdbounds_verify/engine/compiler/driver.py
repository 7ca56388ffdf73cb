"""The loop over tiles and steps that drives a kernel.

A tile holds its generators, then variates that end where its state begins. A step uses the first of the rows of
variates that are left; when too few are, they move to the front and fresh groups are drawn behind them.
"""

from sgdbounds_verify.engine.compiler.trace import Trace
from sgdbounds_verify.engine.compiler.variates import GROUP, STREAMS, sampled

SHARED = ("numbers", "columns", "matrices", "table", "scratch")
"""The addresses that are the same for every tile and step."""

SIZES = ("rows", "longest", "dimension", "draw_rows")
POINTERS = (*SHARED, "tiles", "given", "script", "records")
COUNTS = (
    *SIZES,
    "count",
    "tile_rows",
    "state_row",
    "step_rows",
    "unused",
    "steps",
    "record_rows",
    "observing",
)
"""The arguments of `advance` are the pointers, and then these."""


def advance(trace: Trace, given: int, *, random: bool) -> None:
    """The body of `advance`, which calls a kernel's `sample`, `step` and `observe`.

    Each step reads `given` numbers. Unless it is `random`, it reads the script in place of variates.
    """

    def nth(start: str, index: str, rows: str) -> str:
        return trace.vector(start, trace.whole("mul", index, rows))

    def call(function: str, state: str, k: str, variates: str = "null", records: str = "null") -> None:
        numbers = trace.offset("%given", trace.whole("mul", k, given))
        pointers = (*(f"%{name}" for name in SHARED), state, numbers, variates, records)
        arguments = [*(f"ptr {each}" for each in pointers), *(f"i64 %{name}" for name in SIZES)]
        trace.write(f"call void @{function}({', '.join(arguments)})")

    with trace.counting("%count") as number:
        tile, left = nth("%tiles", number, "%tile_rows"), trace.at_entry("alloca i64")
        state = trace.vector(tile, "%state_row")
        trace.write(f"store i64 %unused, ptr {left}")
        with trace.counting("%steps") as k:
            index = trace.whole("add", trace.whole("mul", number, "%steps"), k)
            variates = _drawn(trace, tile, state, left) if random else nth("%script", index, "%rows")
            call("step", state, k, variates, nth("%records", index, "%record_rows"))
        with trace.when(trace.whole("icmp ne", "%observing", 0)):
            call("observe", state, trace.whole("sub", "%steps", 1))


def _drawn(trace: Trace, tile: str, state: str, left: str) -> str:
    """The address of one step's variates. `left` is that of the count of unused rows."""
    whole, width, unused = trace.whole, trace.layout.width, trace.assign(f"load i64, ptr {left}")
    trace.declarations["declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"] = None
    with trace.when(whole("icmp slt", unused, "%step_rows")):
        back = whole(
            "and", whole("sub", unused, "%step_rows"), -GROUP
        )  # minus the fresh rows, in whole groups
        fresh = trace.vector(state, back)
        with trace.when(whole("icmp ne", unused, 0)):
            to, source = (trace.vector(end, whole("sub", 0, unused)) for end in (fresh, state))
            size = whole("mul", unused, 8 * width)
            trace.write(f"call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {source}, i64 {size}, i1 false)")
        with trace.counting(whole("sdiv exact", back, -GROUP)) as group:
            starts = (tile, trace.vector(fresh, whole("mul", group, GROUP)))
            with trace.counting(STREAMS * width // sampled(width)) as part:
                generators, variates = (
                    trace.offset(each, whole("mul", part, sampled(width))) for each in starts
                )
                trace.write(f"call void @sample(ptr %numbers, ptr {generators}, ptr {variates})")
        trace.write(f"store i64 {whole('sub', unused, back)}, ptr {left}")
    ready = trace.assign(f"load i64, ptr {left}")
    trace.write(f"store i64 {whole('sub', ready, '%step_rows')}, ptr {left}")
    return trace.vector(state, whole("sub", 0, ready))
