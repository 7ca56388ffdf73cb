"""Prints the tables of docs/performance.md.

Words on the command line keep only the rows that hold them, or the tables that they name: W, losses, passes,
shuffled, methods, matrices, functions, growth, threads and scale.
The tables `formulas` and `drawn` run only when words are given. `--avx2` holds the engines to AVX2,
except for JAX's products of matrices, which go to a library of their own.
"""

import os
import sys

AVX2 = "--avx2" in sys.argv

# One core and one instruction set for every engine, fixed before any library starts.
CORES = os.sched_getaffinity(0)
os.sched_setaffinity(0, {max(CORES)})
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false " + (
    "--xla_cpu_max_isa=AVX2" if AVX2 else "--xla_cpu_prefer_vector_width=512"
)
if AVX2:
    os.environ["SGDBOUNDS_CPU"] = "haswell"
    os.environ["OPENBLAS_CORETYPE"] = "Haswell"
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"

if __name__ == "__main__":
    from benchmarks.simulator.tables import main

    main([word for word in sys.argv[1:] if word != "--avx2"], CORES, avx2=AVX2)
