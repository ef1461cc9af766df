"""Gosper's HashLife: the plane as a quadtree that remembers the future of each of its squares.

A square of side `2**level` is four quarters of the level below, down to *leaves* of 16×16 cells. A
square above the leaves is a *node*. Equal squares are stored once, so a pattern that repeats itself
in space takes little memory.

Nothing travels faster than a cell a generation, so a square alone settles what its middle half will
be for the next `2**(level - 2)` generations. That middle is called its *result*:

    ┌───────────┐
    │  ┌─────┐  │    up to a quarter of the side     ┌─────┐
    │  │     │  │    ─────── in generations ──────►  │     │
    │  └─────┘  │                                    └─────┘
    └───────────┘

A result is put together from those of thirteen squares of half the size, and is then remembered in
the *memo*. So a pattern that repeats itself in time costs little too, and each level doubles the
*jump*, the number of generations taken at once.

Read `stepper.py` first, then `hash_tables.py` for how squares are stored, and then `recursion.py`.

    universe.py       `HashLife`, the universe
    stepper.py        chooses each jump, and makes it in slices
    memo.py           owns the memory for squares and results, and grows or collects it
    hash_tables.py    stores each distinct square once
    recursion.py      computes results
    leaves.py         the recursion's base case, which passes squares of four leaves to the kernel
    small_leaves.py   the base case for a rule that is looked up in tables, with 8×8 leaves
    kernel.py         generates the code that steps those squares, for one rule
    garbage.py        marks and compacts what a garbage collection keeps

All but `universe.py` need LLVM, and are imported only when the first step is near. Everything runs
on the thread that steps the world.
"""

from lifescope.engine.algorithms.hashlife.universe import BEYOND_REACH, HashLife

__all__ = ["BEYOND_REACH", "HashLife"]
