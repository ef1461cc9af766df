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

from lifescope.engine.algorithms.tiles.store import DIRTY, TILE_WORDS, X, Y
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import MAX_EXTENT

# Other threads read these: the number of generations finished, and each outbox's length in words.
FINISHED, OUTBOX_LENGTH = 0, 1
# The stripe is the tiles whose coordinate along AXIS (X or Y) is from FIRST to before END.
AXIS, FIRST, END = range(16, 19)
STEPPED = 19
"""The index, in a thread's private array, of the count of the work that the thread has done.

The count goes up by one for each tile stepped, and by one for each generation finished.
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
"""The index, in a thread's private array, of the first of two buffers of outgoing messages."""
OUTBOX_WORDS = 1 << 15
"""The size in words of one buffer of messages from a thread to the other threads.

A message is two words: a tile's number, and a mask of that tile's rows that need stepping.
"""
SCRATCH = OUTBOXES + 2 * OUTBOX_WORDS
"""The index, in a thread's private array, of scratch space for the cells of one 64×64 tile.

The next generation of a tile on the grid's edge is written to this space first, so that only the
cells within the grid are copied back.
"""


_MIN_THREAD_TILES = 40  # A thread must step this many tiles a generation to be worth waiting for.
_MIN_CALL_TILES = 20_000  # A call must step this many tiles to be worth waking the threads.
_MOST_THREADS = 16  # Each thread reads every other's outbox, in every generation.
_MOST_SAVED, _MOST_LOST = 0.02, 0.002  # The limits of the balance of time saved, in seconds.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.03, 2.0  # Seconds before more threads are tried again.
_BASELINE_EVERY = 0.25  # Seconds after which one thread's speed is measured again.
_TILE_ROWS = 8  # What a tile costs apart from its rows, counted in rows.

SINGLE_STRIPE = Y, [-4 * MAX_EXTENT, 4 * MAX_EXTENT]
"""The value to use in place of `cut_into_stripes`'s result when one thread steps every tile."""


def thread_state_words(planes: int) -> int:
    """Return the length, in 64-bit words, of the private array of a thread that steps cells.

    The array holds the thread's bookkeeping and scratch space. The length includes a gap at the
    end, so that no two threads share a cache line.
    """
    return SCRATCH + planes * TILE_WORDS + 16


class ThreadTuner:
    """The policy that chooses how many threads step the grid, from their measured speed.

    Threads wait for each other after every generation, so one that loses its core holds up the
    rest. This class therefore keeps a running total of the time saved compared with a single
    thread. When that total shows a loss, the number of threads is halved. More threads are tried
    again only after a pause, which doubles each time that they prove slower.
    """

    def __init__(self, cores: int) -> None:
        self._most = self._allowed = min(cores, _MOST_THREADS)
        self._generation_tiles = 0.0  # Tiles stepped in each recent generation.
        self._tile_seconds = 0.0  # The time that a single thread takes for a tile.
        self._saved = 0.0
        self._has_grown = True
        self._pause = _FIRST_PAUSE
        # These times count only the seconds spent stepping.
        self._now = self._next_baseline = self._next_growth = 0.0

    def thread_count(self, generations: int) -> int:
        """Return how many threads should step the next `generations` generations."""
        if (
            self._now >= self._next_baseline
            or generations * self._generation_tiles < _MIN_CALL_TILES
        ):
            return 1
        return max(1, min(self._allowed, int(self._generation_tiles) // _MIN_THREAD_TILES))

    def report(self, threads: int, generations: int, tiles: int, seconds: float) -> None:
        """Record that `threads` threads took `seconds` to step `generations` generations.

        `tiles` is how many 64×64 tiles of cells they stepped, summed over those generations.
        """
        self._now += seconds
        self._generation_tiles = tiles / max(1, generations)
        if threads == 1 and tiles >= _MIN_CALL_TILES // 2:
            self._tile_seconds = seconds / tiles
            self._next_baseline = self._now + _BASELINE_EVERY
        elif threads > 1:
            self._saved = min(_MOST_SAVED, self._saved + tiles * self._tile_seconds - seconds)
            if self._saved == _MOST_SAVED and self._has_grown:
                self._pause = _FIRST_PAUSE
            elif self._saved < -_MOST_LOST:
                self._saved, self._has_grown = 0.0, False
                self._allowed = threads // 2
                self._next_growth = self._now + self._pause
                self._pause = min(_LONGEST_PAUSE, 2 * self._pause)
        if self._now >= self._next_growth and self._allowed < self._most:
            self._saved, self._has_grown = 0.0, True
            self._allowed = min(self._most, 2 * self._allowed)
            self._next_growth = self._now + self._pause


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
