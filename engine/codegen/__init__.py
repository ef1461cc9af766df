"""A circuit as something to call: numpy operations, native vector code, or WGSL.

    arrays.py       runs it on numpy arrays
    native.py       writes it as LLVM vectors, and compiles that
    lookup.py       the native code for a rule that is too large for gates
    wgsl.py         writes it as shader functions
    intrinsics.py   lets numba code call what `native.py` made
    cache.py        compiles that numba code, and keeps it on disk
    layout.py       the sizes that all of them must agree about

numba code is compiled on a loading thread, and a rule's own on the thread that steps the world.
"""

LANES = 4
"""The number of 64-bit words in a vector: one AVX2 register, or two of NEON's or SSE's."""
