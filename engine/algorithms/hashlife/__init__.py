"""The unbounded plane as a memoised quadtree: Gosper's HashLife.

A square of side `2**level` is four quarters of the level below, down to leaves of 16×16 cells.
Equal squares are stored once, so a pattern that repeats itself in space takes little memory.

Nothing travels faster than a cell a generation, so a square alone settles what its middle half
will be for the next `2**(level - 2)` generations. That middle is called its result:

    ┌───────────┐
    │  ┌─────┐  │    up to a quarter of the side     ┌─────┐
    │  │     │  │    ─────── in generations ──────►  │     │
    │  └─────┘  │                                    └─────┘
    └───────────┘

A result is put together from those of thirteen squares of half the size, and is then remembered.
So a pattern that repeats itself in time costs little too, and each level doubles the jump.

    hashlife.py   the universe
    stepper.py    chooses each jump, and makes it in slices
    memo.py       the memory for squares and results, and the collection of its garbage
    pool.py       the arrays for one kind of square
    compiled.py   the recursion, in numba
    leaves.py     its foot, which feeds the kernel, in numba
    small_leaves.py   the same for a rule that is looked up, whose leaves are 8×8 bytes
    tables.py     stores each square once, in numba
    garbage.py    marks and moves what a collection keeps, in numba
    kernel.py     steps the smallest squares, for one rule
    intrinsics.py instructions that numba has no words for

All of it runs on the thread that steps the world.
"""

from lifescope.engine.algorithms.hashlife.universe import BEYOND_REACH, HashLife

__all__ = ["BEYOND_REACH", "HashLife"]
