"""Runs a model's compiled step function on the CPU's vector units and cores.

A *plan* is the list of passes over the grid that compute a generation. Read `back_end.py` first.
Kernels are built and cached by `engine/codegen`, as those of rules are.

    back_end.py    runs a plan's passes on threads, and reuses their arrays
    kernels.py     writes the LLVM code for one loop
    vectors.py     writes a kernel's loads, stores and casts
    arithmetic.py  writes a kernel's ufuncs
    pcg64.py       writes the code that makes numpy's random numbers in a kernel
"""
