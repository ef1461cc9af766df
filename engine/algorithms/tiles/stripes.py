"""How threads share the work of stepping a pattern that is stored as tiles of 64×64 cells.

Each thread steps one *stripe*, a range of tile rows or of tile columns.

    ┌──────────────────────┐
    │ thread 0's tiles   ──┼──► outbox ─┐    A thread never marks another thread's tile as dirty.
    ├──────────────────────┤            │    It puts a message in its outbox, which the others
    │ thread 1's tiles   ◄─┼────────────┘    read once all have finished the generation.
    └──────────────────────┘

A thread has one outbox for odd generations and one for even, so that one can be filled while the
other is being read. The outboxes are part of the *thread state*, a private array of words that only
its own thread writes during a step. The constants below give its layout. In compiled code, a
thread's own state is called `local`.
"""

import numpy as np

from lifescope.engine.algorithms.tiles.memo import memo_words
from lifescope.engine.algorithms.tiles.store import DIRTY, TILE_WORDS, X, Y
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import MAX_EXTENT
from lifescope.engine.rules.circuit import Circuit

# Other threads read these: the number of generations finished, and each outbox's length in words.
FINISHED, OUTBOX_LENGTH = 0, 1
# The stripe is the tiles whose coordinate along AXIS (X or Y) is from FIRST to before END.
AXIS, FIRST, END = range(16, 19)
STEPPED = 19
"""The index, in a stepping thread's private array, of a count of that thread's work so far.

The count goes up by one for each 64×64 tile of cells stepped, and for each generation finished.
"""
CHANGES = 20
"""The index, in a thread's private array, of the first of three consecutive bit masks.

Each mask has a bit for each row of the 64×64 tile just stepped. They say which rows changed in any
cell, which in their leftmost cell, and which in their rightmost cell.
"""
COUNTS = 23
"""The index, in a thread's private state array, of a pointer to its population changes.

Each thread steps its own part of the grid. For each generation g, it records that part's population
at g minus its population at g - 2. The pointer is 0 if cells are not being counted.
"""
OUTBOXES = 24
"""The index, in a thread's private array, of the first of two buffers of outgoing messages.

A message asks another thread to step some rows of a 64×64 tile of cells.
"""
OUTBOX_WORDS = 1 << 15
"""The size in words of one buffer of messages from a thread to the other threads.

A message is two words: the index of a 64×64 tile of cells, and a mask of its rows to be stepped.
"""
SCRATCH = OUTBOXES + 2 * OUTBOX_WORDS
"""The index, in a thread's private array, of scratch space for the cells of one 64×64 tile.

The next generation of a tile on the grid's edge is written to this space first, so that only the
cells within the grid are copied back.
"""

_TILE_ROWS = 8  # What a tile costs apart from its rows, counted in rows.

SINGLE_STRIPE = Y, [-4 * MAX_EXTENT, 4 * MAX_EXTENT]
"""The division of a grid into just one stripe, for when one thread steps the whole grid.

Like any result of `cut_into_stripes`, it gives the axis along which the grid is divided, and the
coordinates at which stripes start and end. Here those lie beyond every cell.
"""


def thread_state_words(circuit: Circuit) -> int:
    """Return the length, in 64-bit words, of the private array of a thread that steps cells.

    The array holds the thread's bookkeeping, its scratch space, and then its memo (see `memo.py`).
    The length includes a gap at the end, so that no two threads share a cache line.
    """
    return SCRATCH + circuit.planes * TILE_WORDS + memo_words(circuit) + 16


def cut_into_stripes(records: Integers, threads: int) -> tuple[int, list[int]]:
    """Cut the grid into one stripe of 64×64 tiles for each thread, with about equal work in each.

    Return an axis, `X` or `Y`, and `threads + 1` coordinates along it. Stripe n runs from
    coordinate n to before coordinate n + 1. The axis is `Y` unless the tiles that need stepping are
    spread more than twice as far across as down.
    """
    dirty = records[:, DIRTY] | records[:, DIRTY + 1]
    awake = np.flatnonzero(dirty)
    positions = records[awake, X : Y + 1]
    _, (first, end) = SINGLE_STRIPE
    if not len(awake):
        return Y, [first, *[end] * threads]
    width, height = positions.std(axis=0)
    # A step reads the tiles to either side, so cuts between rows of tiles share less memory.
    axis = X if width > 2 * height else Y
    order = np.argsort(positions[:, axis])
    work = np.cumsum(_TILE_ROWS + np.bitwise_count(dirty[awake[order]].view(np.uint64)))
    lines, starts = np.unique(positions[order, axis], return_index=True)
    shares = work[-1] * np.arange(1, threads) / threads
    nearest = np.abs(work[starts] - shares[:, None]).argmin(axis=1)
    return axis, [first, *lines[nearest].tolist(), end]
