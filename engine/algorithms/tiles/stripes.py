"""A thread's desk: the words that it alone writes while it steps its stripe of the tiles.

A thread never marks another's tile as dirty. It leaves a note of the rows in its outbox, which the
others read once all have finished the generation. Each phase has an outbox, so one can be filled
while the other is being read.

How many threads step the tiles, and where their stripes lie.

Threads meet after every generation, so one that loses its core holds up the rest. A crew therefore
keeps an account of the time that it has saved over one thread. When that is overdrawn the crew is
halved, and grows again only after a pause, which doubles for as long as growing does not pay.
"""

import numpy as np

from lifescope.engine.algorithms.tiles.store import DIRTY, TILE_WORDS, X, Y
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import MAX_EXTENT

# What other threads read: the generations that it has finished, and each outbox's length in words.
FINISHED, OUTBOX_LENGTH = 0, 1
# Its stripe is the tiles whose X, or else Y, is from FIRST to before END.
AXIS, FIRST, END = range(16, 19)
STEPPED = 19
"""How many tiles it stepped."""
CHANGES = 20
"""The kernel's three masks of changed rows."""
COUNTS = 23
"""The address of a word for each generation, which gains the cells that its stripe does; or 0."""
OUTBOXES = 24
OUTBOX_WORDS = 1 << 15
"""Each note is a tile and its rows."""
SCRATCH = OUTBOXES + 2 * OUTBOX_WORDS
"""One phase of a tile."""


def thread_state_words(planes: int) -> int:
    """With a gap, so that no two desks share a cache line."""
    return SCRATCH + planes * TILE_WORDS + 16


_MIN_THREAD_TILES = 40  # In a generation, that repay a thread's meeting with the others.
_MIN_CALL_TILES = 20_000  # In a call, that repay waking threads.
_MOST_THREADS = 16  # Each reads every other's outbox, in every generation.
_MOST_SAVED, _MOST_LOST = 0.02, 0.002
_FIRST_PAUSE, _LONGEST_PAUSE = 0.03, 2.0
_BASELINE_EVERY = 0.25  # Seconds after which one thread's speed is measured again.
_TILE_ROWS = 8  # What a tile costs apart from its rows, counted in rows.

SINGLE_STRIPE = Y, [-4 * MAX_EXTENT, 4 * MAX_EXTENT]
"""One thread's stripe."""


class ThreadTuner:
    def __init__(self, cores: int) -> None:
        self._most = self._allowed = min(cores, _MOST_THREADS)
        self._generation_tiles = 0.0
        self._tile_seconds = 0.0
        self._saved = 0.0
        self._has_grown = True
        self._pause = _FIRST_PAUSE
        # Times count the seconds of stepping.
        self._now = self._next_baseline = self._next_growth = 0.0

    def thread_count(self, generations: int) -> int:
        if (
            self._now >= self._next_baseline
            or generations * self._generation_tiles < _MIN_CALL_TILES
        ):
            return 1
        return max(1, min(self._allowed, int(self._generation_tiles) // _MIN_THREAD_TILES))

    def report(self, threads: int, generations: int, tiles: int, seconds: float) -> None:
        """That so many threads stepped so many tiles."""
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
    """The axis along which the work is spread widest, and the cuts that share it out evenly."""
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
