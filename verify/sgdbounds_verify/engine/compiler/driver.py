"""The loop over tiles and steps that drives a kernel, as LLVM text.

A tile holds its generators, then variates that end where its state begins. A step uses the first of the `left`
rows of variates; when too few are left, they move to the front and fresh groups are drawn behind them.
"""

from sgdbounds_verify.engine.compiler.variates import GROUP, STREAMS, sampled

SHARED = ("numbers", "columns", "matrices", "table", "scratch")
"""The addresses that are the same for every tile and step."""

SIZES = ("rows", "longest", "dimension", "draw_rows")

ARGUMENTS = dict.fromkeys(
    (*SHARED, "tiles", "tiles_end", "given", "script", "records"), "ptr"
) | dict.fromkeys(
    (*SIZES, "tile_rows", "state_row", "step_rows", "unused", "steps", "record_rows", "observing"), "i64"
)
"""The names and types of the arguments of `advance`, in order."""

_LOOP = """
define void @advance({arguments}) alignstack(64) {{
entry:
  br label %tile.start
tile.start:
  %tile = phi ptr [%tiles, %entry], [%tile.next, %tile.end]
  %tile.script = phi ptr [%script, %entry], [%step.script, %tile.end]
  %tile.records = phi ptr [%records, %entry], [%step.records, %tile.end]
  %state = getelementptr {row}, ptr %tile, i64 %state_row
  br label %step.test
step.test:
  %k = phi i64 [0, %tile.start], [%k.next, %step]
  %left = phi i64 [%unused, %tile.start], [%left.next, %step]
  %step.script = phi ptr [%tile.script, %tile.start], [%script.next, %step]
  %step.records = phi ptr [%tile.records, %tile.start], [%records.next, %step]
  %more = icmp slt i64 %k, %steps
  br i1 %more, label %step, label %observe.test
step:
  %ready = call i64 @refill(ptr %numbers, ptr %tile, ptr %state, i64 %left, i64 {draws})
  %back = sub i64 0, %ready
  %drawn = getelementptr {row}, ptr %state, i64 %back
  %step.given = getelementptr [{given} x double], ptr %given, i64 %k
  call void @step({shared}, ptr %state, ptr %step.given, ptr {variates}, ptr %step.records, {sizes})
  %left.next = sub i64 %ready, {draws}
  %script.next = getelementptr {row}, ptr %step.script, i64 %rows
  %records.next = getelementptr {row}, ptr %step.records, i64 %record_rows
  %k.next = add nsw i64 %k, 1
  br label %step.test
observe.test:
  %wanted = icmp ne i64 %observing, 0
  br i1 %wanted, label %observe, label %tile.end
observe:
  %last = sub i64 %steps, 1
  %last.given = getelementptr [{given} x double], ptr %given, i64 %last
  call void @observe({shared}, ptr %state, ptr %last.given, ptr null, ptr null, {sizes})
  br label %tile.end
tile.end:
  %tile.next = getelementptr {row}, ptr %tile, i64 %tile_rows
  %others = icmp ult ptr %tile.next, %tiles_end
  br i1 %others, label %tile.start, label %end
end:
  ret void
}}

define internal i64 @refill(ptr %numbers, ptr %tile, ptr %state, i64 %left, i64 %draws) alwaysinline {{
entry:
  %short = icmp slt i64 %left, %draws
  br i1 %short, label %plan, label %enough
enough:
  ret i64 %left
plan:
  %surplus = sub i64 %left, %draws
  %group.back = and i64 %surplus, -{group} ; minus the fresh rows, in whole groups
  %group.first = getelementptr {row}, ptr %state, i64 %group.back
  %some = icmp ne i64 %left, 0
  br i1 %some, label %move, label %group
move:
  %back = sub i64 0, %left
  %to = getelementptr {row}, ptr %group.first, i64 %back
  %from = getelementptr {row}, ptr %state, i64 %back
  %bytes = mul i64 %left, {row_bytes}
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
  br label %group
group:
  %group.start = phi ptr [%group.first, %plan], [%group.first, %move], [%group.next, %group.end]
  br label %part
part:
  %lane = phi i64 [0, %group], [%lane.next, %part]
  %generators = getelementptr double, ptr %tile, i64 %lane
  %variates = getelementptr double, ptr %group.start, i64 %lane
  call void @sample(ptr %numbers, ptr %generators, ptr %variates)
  %lane.next = add i64 %lane, {sampled}
  %parts = icmp ult i64 %lane.next, {generators}
  br i1 %parts, label %part, label %group.end
group.end:
  %group.next = getelementptr {row}, ptr %group.start, i64 {group}
  %groups = icmp ult ptr %group.next, %state
  br i1 %groups, label %group, label %filled
filled:
  %ready = sub i64 %left, %group.back
  ret i64 %ready
}}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
; Loops marked !0 are not unrolled, which keeps compilation short; branches marked !2 are rare.
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.unroll.disable"}}
!2 = !{{!"branch_weights", i32 1, i32 100000}}
"""


def loop(width: int, given: int, *, random: bool) -> str:
    """The function `advance`, which calls a kernel's `sample`, `step` and `observe`.

    Each step reads `given` numbers. Unless it is `random`, it reads the script in place of variates.
    """
    return _LOOP.format(
        arguments=", ".join(f"{kind} %{name}" for name, kind in ARGUMENTS.items()),
        shared=", ".join(f"ptr %{name}" for name in SHARED),
        sizes=", ".join(f"i64 %{name}" for name in SIZES),
        row=f"[{width} x double]",
        row_bytes=8 * width,
        given=given,
        draws="%step_rows" if random else 0,
        variates="%drawn" if random else "%step.script",
        group=GROUP,
        sampled=sampled(width),
        generators=STREAMS * width,
    )
