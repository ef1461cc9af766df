"""The memory for a grid's tiles (64×64 squares of cells), used by the numpy and numba steppers.

A tile holds an even and an odd generation, its two *phases*. A step overwrites the older one, so it
sees which rows differ from two generations ago, and marks the rows around those as dirty. Only
dirty rows are stepped, so blinkers fall asleep as well as still lifes.

Each phase also holds a copy of the row above the tile and of the row below, its *halo*, which the
tiles there keep up to date. So a step reads just three tiles: west, centre and east. Tiles are
known by their numbers. Tile 0 stays empty and stands in for every missing one. A phase has a *bit
plane* for each bit of a cell's encoded state.

    one bit plane         word 0          ABOVE, the last row of the tile to the north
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
"""The most 64×64 tiles of cells to pass to `TileStore.write_and_wake` at once.

The limit keeps that method's temporary arrays small and its running time short.
"""

_STEPS = {NORTH: (0, -1), SOUTH: (0, 1), WEST: (-1, 0), EAST: (1, 0)}
_MIN_SPARE = 256
# Masks for all of a row's columns, for its first and for its last.
_COLUMNS = np.array([2**64 - 1, 1, 1 << 63], np.uint64)


def row_masks(flags: Words) -> Integers:
    """Pack each row of 64 `flags` into a 64-bit integer, with bit n set if item n is not 0."""
    return np.packbits(flags != 0, bitorder="little").view(np.int64)


def _aligned_zeros(shape: tuple[int, ...]) -> Integers:
    """Return an int64 array of zeros that starts on a cache line, so eight items fill one line."""
    words = np.zeros(math.prod(shape) + RECORD_WORDS, np.int64)
    return words[-words.ctypes.data // 8 % RECORD_WORDS :][: math.prod(shape)].reshape(shape)


class TileStore:
    """The 64×64 tiles of cells, each with its position and the indices of its four neighbours.

    They are held in arrays that grow as needed, within the memory budget.
    """

    def __init__(self, planes: int, budget: Budget) -> None:
        self.budget = budget
        self.cells = np.zeros((1, 2, planes, TILE_WORDS), np.uint64)
        """The cells of all 64×64 tiles, indexed `[tile, generation's parity, bit plane, row]`.

        Each element is a 64-bit word with a bit for each cell of a row. Besides its own 64 rows, a
        tile stores a copy of the nearest row of the tile above and of the tile below.
        """
        self.records = np.zeros((1, RECORD_WORDS), np.int64)
        """Each 64×64 tile's position, its neighbours' indices, and masks of its rows to step.

        The array is indexed `[tile, field]`, where a field is a constant such as `X` or `NORTH`.
        """
        self.used = 1
        """The number of 64×64 tiles of cells in use, counting tile 0, which is always empty.

        They come first in the arrays `cells` and `records`.
        """
        # The compiled stepper adds up to six words a tile, for its queues and its hash table.
        self._tile_bytes = self.cells.nbytes + 8 * (RECORD_WORDS + 6)

    @property
    def nbytes(self) -> int:
        return len(self.records) * self._tile_bytes

    @property
    def spare(self) -> int:
        """The number of 64×64 tiles of cells that can be added before more memory is needed."""
        return len(self.records) - self.used

    def activity(self, phase: int) -> tuple[int, int, int]:
        """Return three counts: 64×64 tiles in use, tiles that may change, and rows that may.

        `phase` is the parity of the generation to step from.
        """
        dirty = self.records[: self.used, DIRTY + phase].view(np.uint64)
        return self.used, int(np.count_nonzero(dirty)), int(np.bitwise_count(dirty).sum())

    def words(self, tiles: Integers | slice, phase: int) -> Words:
        """Return the cells of these 64×64 tiles, indexed `[bit of the state, tile, row]`.

        Each tile holds an even and an odd generation, and `phase` (0 or 1) says which to read.
        """
        return self.cells[tiles, phase, :, ROWS].transpose(1, 0, 2)

    def add(self, keys: Integers) -> Integers:
        """Add an empty 64×64 tile at each position in `keys`, and return the new tiles' indices.

        No tile may be at those positions yet. Existing tiles keep their indices.
        """
        if len(keys) > self.spare:
            self._reallocate(np.arange(self.used), self._capacity_for(self.used + len(keys)))
        new = np.arange(self.used, self.used + len(keys))
        self.records[new, X : Y + 1] = keys
        self.used += len(keys)
        self._link()
        return new

    def find_or_add(self, keys: Integers) -> Integers:
        """Return the index of the 64×64 tile at each position in `keys`, adding missing tiles.

        The positions must be distinct.
        """
        known = self.records[1 : self.used, X : Y + 1]
        distinct, number = distinct_pairs(np.concatenate([known, keys]))
        tile_at = np.zeros(len(distinct), np.int64)
        tile_at[number[: len(known)]] = np.arange(1, self.used)
        tiles = tile_at[number[len(known) :]]
        if (missing := tiles == 0).any():
            tiles[missing] = self.add(keys[missing])
        return tiles

    def sweep(self, spare: int = 0) -> None:
        """Free the 64×64 tiles whose cells are all dead and cannot change in the next step.

        Leave room for `spare` new tiles. The remaining tiles get new indices.
        """
        kept = self._needed()
        self._reallocate(kept, self._capacity_for(len(kept) + spare))
        self._link()

    def trim(self) -> None:
        """Shrink the arrays that hold a grid's 64×64 tiles of cells, leaving no unused slots.

        A tile is dropped if its cells are all dead and cannot change in the next step.
        """
        kept = self._needed()
        self._reallocate(kept, len(kept))
        self._link()

    def write_and_wake(self, tiles: Integers, phase: int, words: Words) -> None:
        """Write cells into 64×64 tiles, and mark every row that this affects as needing a step.

        `words` holds the cells, 64 to an integer, indexed `[bit of the state, tile, row]`. `phase`
        is the parity of their generation. The tiles above and below keep copies of these tiles'
        edge rows, which are updated too. The cells are written last, so if memory runs out, a
        second attempt still sees the whole change.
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
        """Mark rows of cells as needing a step, in the 64×64 squares `tiles` and those beside them.

        `rows` has three bit masks of rows for each square: for itself, and for its western and
        eastern neighbours in that order.
        """
        self.records[tiles, DIRTY + phase] |= rows[0]
        for side, masks in ((WEST, rows[1]), (EAST, rows[2])):
            if len(touching := np.flatnonzero(masks)):
                others = self._neighbours(tiles[touching], side)
                self.records[others, DIRTY + phase] |= masks[touching]

    def _neighbours(self, tiles: Integers, side: int) -> Integers:
        """Return the index of the 64×64 tile of cells next to each of `tiles`, adding any missing.

        `side` is `NORTH`, `SOUTH`, `WEST` or `EAST`.
        """
        missing = tiles[self.records[tiles, side] == 0]
        if len(missing):
            self.add(self.records[missing, X : Y + 1] + _STEPS[side])
        return self.records[:, side][tiles]

    def _needed(self) -> Integers:
        """Return the indices of the 64×64 tiles to keep when a grid's storage is compacted.

        A tile is kept if it has live cells, or if its cells may change in the next step. Tile 0,
        which stands in for every missing tile, comes first. The rest are sorted by y and then x, so
        that neighbouring tiles, which one thread usually steps, lie together in memory.
        """
        needed = np.asarray(self.cells[: self.used].any(axis=(1, 2, 3)))
        needed |= self.records[: self.used, DIRTY:].any(axis=1)
        needed[0] = True
        tiles = np.flatnonzero(needed)
        tiles[1:] = tiles[1:][np.lexsort(self.records[tiles[1:], X : Y + 1].T)]
        return tiles

    def _capacity_for(self, tiles: int) -> int:
        """Return how many 64×64 tiles to allocate, so as to hold `tiles` and some spare ones.

        There are fewer spare tiles if the memory budget requires it. Raise `LimitError` if even
        `tiles` would exceed that budget, unless that many are already allocated.
        """
        if tiles > len(self.records):
            self.budget.check(tiles * self._tile_bytes, "the pattern has grown so far that it")
        affordable = self.budget.limit // self._tile_bytes
        return max(tiles, min(tiles + max(_MIN_SPARE, tiles), affordable))

    def _reallocate(self, kept: Integers, capacity: int) -> None:
        """Copy the 64×64 tiles of cells numbered in `kept` to the front of new arrays.

        The new arrays have room for `capacity` tiles.
        """
        cells = _aligned_zeros((capacity, *self.cells.shape[1:])).view(np.uint64)
        records = _aligned_zeros((capacity, RECORD_WORDS))
        self.cells.take(kept, axis=0, out=cells[: len(kept)], mode="clip")
        records[: len(kept)] = self.records[kept]
        self.cells = cells
        self.records = records
        self.used = len(kept)

    def _link(self) -> None:
        """Rebuild the links from each 64×64 tile of cells to its four neighbours.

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
