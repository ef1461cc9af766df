"""The tiles' memory, which the numpy and numba steppers both work on.

A tile holds an even and an odd generation, its two *phases*. A step overwrites the older one, so it
sees which rows differ from two generations ago, and marks the rows around those as dirty. Only
dirty rows are stepped, so blinkers fall asleep as well as still lifes.

Each phase also holds a copy of the row above the tile and of the row below, its *halo*, which the
tiles there keep up to date. So a step reads just three tiles: west, centre and east. Tiles are
known by their numbers. Tile 0 stays empty and stands in for every missing one.

    a plane of a phase    word 0          ABOVE, the last row of the tile to the north
                          words 1 to 64   ROWS
                          word 65         BELOW, the first row of the tile to the south
                          words 66, 67    padding, which vector loads run into

    a tile's record       X, Y            its position, counted in tiles; also called its *key*
                          NORTH to EAST   the numbers of its four neighbours
                          DIRTY, twice    for each phase, a bit for each row to be stepped from it
"""

import math

import numpy as np

from lifescope.engine.grid.bits import Integers, Words, any_plane, distinct_pairs
from lifescope.engine.system.memory import Budget

# The fields of a tile's record. Opposite sides differ only in the lowest bit: `side ^ 1`.
X, Y, NORTH, SOUTH, WEST, EAST, DIRTY = range(7)
RECORD_WORDS = 8
# The words of one plane of one phase.
ABOVE = 0
ROWS = slice(1, 65)
BELOW = 65
TILE_WORDS = 68

WRITE_BATCH_TILES = 8192
"""The most tiles of cells to write at once, to keep temporary arrays small and calls brief."""

_STEPS = {NORTH: (0, -1), SOUTH: (0, 1), WEST: (-1, 0), EAST: (1, 0)}
_MIN_SPARE = 256
# Masks for all of a row's columns, for its first and for its last.
_COLUMNS = np.array([2**64 - 1, 1, 1 << 63], np.uint64)


def row_masks(flags: Words) -> Integers:
    """Return a word for each tile, with bit n set if `flags[tile, n]` is not 0."""
    return np.packbits(flags != 0, bitorder="little").view(np.int64)


def _aligned_zeros(shape: tuple[int, ...]) -> Integers:
    """Return zeros that start on a cache line, so that each tile's record fills one line."""
    words = np.zeros(math.prod(shape) + RECORD_WORDS, np.int64)
    return words[-words.ctypes.data // 8 % RECORD_WORDS :][: math.prod(shape)].reshape(shape)


class TileStore:
    """The 64×64 tiles of cells, with their positions and links, in arrays that grow as needed.

    The arrays stay within the memory budget.
    """

    def __init__(self, planes: int, budget: Budget) -> None:
        self.budget = budget
        self.cells = np.zeros((1, 2, planes, TILE_WORDS), np.uint64)
        """The cells of all the tiles, indexed `[tile, generation's parity, bit plane, word]`.

        A word is one row. Each tile also has a copy of the row above it and of the row below.
        """
        self.records = np.zeros((1, RECORD_WORDS), np.int64)
        """Each tile's position, its neighbours' numbers, and masks of its rows that need stepping.

        The array is indexed `[tile, field]`, where a field is a constant such as `X` or `NORTH`.
        """
        self.used = 1
        """The number of tiles in use, which come first in the arrays. The empty tile 0 counts."""
        # The compiled stepper adds up to six words a tile, for its queues and its hash table.
        self._tile_bytes = self.cells.nbytes + 8 * (RECORD_WORDS + 6)

    @property
    def nbytes(self) -> int:
        return len(self.records) * self._tile_bytes

    @property
    def spare(self) -> int:
        """The number of tiles that can be added before the arrays must grow."""
        return len(self.records) - self.used

    def activity(self, phase: int) -> tuple[int, int, int]:
        """Return the numbers of tiles in use, of tiles with rows to step, and of those rows.

        `phase` is the parity of the generation to step from.
        """
        dirty = self.records[: self.used, DIRTY + phase].view(np.uint64)
        return self.used, int(np.count_nonzero(dirty)), int(np.bitwise_count(dirty).sum())

    def words(self, tiles: Integers | slice, phase: int) -> Words:
        """Return the tiles' cells, indexed `[plane, tile, row]`.

        Each tile holds an even and an odd generation, and `phase` (0 or 1) says which to read.
        """
        return self.cells[tiles, phase, :, ROWS].transpose(1, 0, 2)

    def add(self, keys: Integers) -> Integers:
        """Make empty tiles at positions that have none, and return their numbers.

        Existing tiles keep their numbers.
        """
        if len(keys) > self.spare:
            self._reallocate(np.arange(self.used), self._capacity_for(self.used + len(keys)))
        new = np.arange(self.used, self.used + len(keys))
        self.records[new, X : Y + 1] = keys
        self.used += len(keys)
        self._link()
        return new

    def find_or_add(self, keys: Integers) -> Integers:
        """Return the tiles' numbers at these distinct positions, making any that are missing."""
        known = self.records[1 : self.used, X : Y + 1]
        distinct, number = distinct_pairs(np.concatenate([known, keys]))
        tile_at = np.zeros(len(distinct), np.int64)
        tile_at[number[: len(known)]] = np.arange(1, self.used)
        tiles = tile_at[number[len(known) :]]
        if (missing := tiles == 0).any():
            tiles[missing] = self.add(keys[missing])
        return tiles

    def sweep(self, spare: int = 0) -> None:
        """Free the tiles that are empty and have no rows to step, leaving room for `spare` more.

        The remaining tiles get new numbers.
        """
        kept = self._needed()
        self._reallocate(kept, self._capacity_for(len(kept) + spare))
        self._link()

    def trim(self) -> None:
        """Free the tiles that are empty and have no rows to step, and all the room for new ones."""
        kept = self._needed()
        self._reallocate(kept, len(kept))
        self._link()

    def write_and_wake(self, tiles: Integers, phase: int, words: Words) -> None:
        """Write `words` into the tiles, and mark every row that this affects as needing a step.

        `words` is indexed `[plane, tile, row]`, and `phase` is the parity of its generation. The
        tiles above and below keep copies of these tiles' edge rows, which are updated too. The
        cells are written last, so if memory runs out, a second attempt still sees the whole change.
        """
        differs = any_plane(words ^ self.words(tiles, phase))
        changed = row_masks(differs[None] & _COLUMNS[:, None, None]).reshape(3, -1)
        self._wake(tiles, phase, changed | (changed << 1) | (changed >> 1))
        halos = []
        for side, row, halo, facing_row in ((NORTH, 0, BELOW, 63), (SOUTH, 63, ABOVE, 0)):
            if len(touching := np.flatnonzero(differs[:, row])):
                others = self._neighbours(tiles[touching], side)
                self._wake(others, phase, ((changed[:, touching] >> row) & 1) << facing_row)
                halos.append((others, halo, words[:, touching, row].T))
        for others, halo, edge_rows in halos:
            self.cells[others, phase, :, halo] = edge_rows
        self.cells[tiles, phase, :, ROWS] = words.transpose(1, 0, 2)

    def _wake(self, tiles: Integers, phase: int, rows: Integers) -> None:
        """Mark rows as needing a step, in these tiles and in the tiles beside them.

        `rows` has three masks of rows for each tile: for itself, and for its western and eastern
        neighbours in that order.
        """
        self.records[tiles, DIRTY + phase] |= rows[0]
        for side, masks in ((WEST, rows[1]), (EAST, rows[2])):
            if len(touching := np.flatnonzero(masks)):
                others = self._neighbours(tiles[touching], side)
                self.records[others, DIRTY + phase] |= masks[touching]

    def _neighbours(self, tiles: Integers, side: int) -> Integers:
        """Return the number of each tile's neighbour on one `side`, making any that are missing."""
        missing = tiles[self.records[tiles, side] == 0]
        if len(missing):
            self.add(self.records[missing, X : Y + 1] + _STEPS[side])
        return self.records[:, side][tiles]

    def _needed(self) -> Integers:
        """Return the numbers of the tiles to keep: those that hold a cell or have rows to step.

        Tile 0, which stands in for every missing tile, comes first. The rest are sorted by y and
        then x. That keeps neighbours together in memory, and each thread's tiles too.
        """
        needed = np.asarray(self.cells[: self.used].any(axis=(1, 2, 3)))
        needed |= self.records[: self.used, DIRTY:].any(axis=1)
        needed[0] = True
        tiles = np.flatnonzero(needed)
        tiles[1:] = tiles[1:][np.lexsort(self.records[tiles[1:], X : Y + 1].T)]
        return tiles

    def _capacity_for(self, tiles: int) -> int:
        """Return how many tiles to allocate, so as to hold `tiles` and leave room to grow.

        The room is cut short to fit the memory budget. Raise `LimitError` if even `tiles` would
        exceed that budget, unless the arrays already hold that many.
        """
        if tiles > len(self.records):
            self.budget.check(tiles * self._tile_bytes, "the pattern has grown so far that it")
        affordable = self.budget.limit // self._tile_bytes
        return max(tiles, min(tiles + max(_MIN_SPARE, tiles), affordable))

    def _reallocate(self, kept: Integers, capacity: int) -> None:
        """Copy the tiles numbered in `kept` to the front of new arrays with room for `capacity`."""
        cells = _aligned_zeros((capacity, *self.cells.shape[1:])).view(np.uint64)
        records = _aligned_zeros((capacity, RECORD_WORDS))
        self.cells.take(kept, axis=0, out=cells[: len(kept)], mode="clip")
        records[: len(kept)] = self.records[kept]
        self.cells = cells
        self.records = records
        self.used = len(kept)

    def _link(self) -> None:
        """Rebuild every tile's links to its four neighbours.

        Tiles that touch along an axis are next to each other when they are sorted along it.
        """
        records = self.records
        records[: self.used, NORTH : EAST + 1] = 0
        for along, across, back in ((X, Y, WEST), (Y, X, NORTH)):
            order = 1 + np.lexsort(records[1 : self.used, [along, across]].T)
            touch = (np.diff(records[order, along]) == 1) & (np.diff(records[order, across]) == 0)
            before = order[:-1][touch]
            after = order[1:][touch]
            records[after, back] = before
            records[before, back ^ 1] = after  # The opposite side.
