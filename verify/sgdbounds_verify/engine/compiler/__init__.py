"""From plain NumPy pieces to machine code in SIMD lanes.

A compiler's own vectoriser gives up silently, and then most of the speed is lost. So the pieces are called
once on stand-in arrays (`lanes`), which write explicit vector instructions (`trace`). With the loop over tiles
and steps (`driver`) they make a `kernel`, which LLVM compiles (`linker`) and which is kept on disk (`cache`).
"""
