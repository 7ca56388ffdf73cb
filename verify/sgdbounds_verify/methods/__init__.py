"""The `Method` and `Measure` records made ready to run, as NumPy functions that the engine compiles."""
