"""From plain NumPy functions to machine code in SIMD lanes. Only the engine imports it.

A compiler's own vectoriser gives up silently, and then most of the speed is lost. So the functions are called
once on stand-in arrays (`lanes`), whose `trace` is explicit vector `instructions`. With the loop over tiles
and steps (`driver`) these make a `kernel`. LLVM compiles it (`linker`), it is compared with NumPy (`checking`)
and kept on disk (`cache`), and it then moves trials that are packed in `tiles`.
"""
