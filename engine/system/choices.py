"""The choices and defaults of options that the command's help and `World`'s signatures show.

This module imports nothing, so showing a value does not load the code that uses it.
"""

ENGINES = ("auto", "numpy", "numba", "gpu", "hashlife")
MODEL_ENGINES = ("numpy", "cpu", "gpu")
EDGES = ("dead", "wrap", "open")

IDENTIFY_GENERATIONS = 10_000
"""The default limit on the generations that `identify` runs to tell what kind a pattern is."""
