"""Sparse cells in 64×64 blocks, so that memory follows the cells and never the bounding box.

For each bit of the cells' states, a block has 64 words of 64 bits, one to a row. A block's key is
its column and row, counted in blocks from (x, y). Blocks with no cells are left out, and the rest
are in no particular order.

    (x, y) ┌──────┐      ┌──────┐
           │ 0, 0 │      │ 2, 0 │
           └──────┼──────┼──────┘
                  │ 1, 1 │
                  └──────┘
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import Advice, LimitError, WayOut
from lifescope.engine.system.memory import Budget

SIDE = 64
# The furthest that cells may lie from their blocks' origin, which itself is any Python integer.
MAX_EXTENT = 1 << 60

# To find a few rows of blocks among many blocks, bisection is faster than testing every key.
_FEW_ROWS, _MANY_BLOCKS = 16, 4096

UNLIMITED = Budget(1 << 62)
"""A memory budget without a limit, for cells known to fit, such as those already in memory."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """An immutable pattern, stored as the 64×64 squares of cells ("blocks") that are not empty.

    Block n has its corner at `(x, y) + 64 * keys[n]`, where the fields `x` and `y` are an origin.
    """

    keys: Integers
    """The position of each 64×64 block of cells, counted in blocks, as `[block, (column, row)]`."""
    words: Words
    """The cells of each 64×64 block, as `[bit of the state, block, row]`.

    Each item is a 64-bit word, with one bit for each cell of the row.
    """
    x: int = 0
    y: int = 0

    is_compressed: ClassVar[bool] = False
    """Whether repeated parts of the pattern are stored only once, as they are in a `Quadtree`."""

    @classmethod
    def pruned(cls, keys: Integers, words: Words, x: int = 0, y: int = 0) -> "Blocks":
        """Make `Blocks` from a copy of the given 64×64 squares of cells, omitting empty ones."""
        filled = bits.any_plane(words).any(axis=1)
        return cls(keys[filled], words[:, filled], x, y)

    @classmethod
    def from_bands(cls, rect: Rect, planes: int, band: Callable[[slice], Words]) -> "Blocks":
        """Store the cells of `rect` as 64×64 blocks, reading them a few rows at a time.

        `band(rows)` gives the cells of a range of rows, packed as `[bit of the state, row, word]`.
        It is called for each range, from the top down.
        """
        columns = bits.words_for(rect.width)
        strips = bits.words_for(rect.height)
        # Room is reserved for every block, but pages that are never written take no memory.
        keys = np.empty((strips * columns, 2), np.int64)
        words = np.empty((planes, strips * columns, SIDE), np.uint64)
        used = 0
        for rows in bits.pieces(rect.height, columns, SIDE):
            dense = band(rows)
            if short := -dense.shape[1] % SIDE:
                dense = np.pad(dense, ((0, 0), (0, short), (0, 0)))
            grid = dense.reshape(planes, -1, SIDE, columns)
            strip, column = np.nonzero(np.bitwise_or.reduce(bits.any_plane(grid), axis=1))
            new = slice(used, used + len(strip))
            keys[new, 0] = column
            keys[new, 1] = strip + rows.start // SIDE
            words[:, new] = grid.transpose(0, 1, 3, 2)[:, strip, column]
            used = new.stop
        return cls(keys[:used], words[:, :used], rect.x, rect.y)

    @classmethod
    def empty(cls) -> "Blocks":
        return cls(np.zeros((0, 2), np.int64), np.zeros((1, 0, SIDE), np.uint64))

    @classmethod
    def from_states(cls, states: States, x: int = 0, y: int = 0) -> "Blocks":
        """Store a 2D array of cell states as 64×64 blocks, with its top left cell at (x, y)."""
        planes = max(1, int(states.max(initial=0)).bit_length())
        rect = Rect(x, y, states.shape[1], states.shape[0])
        return cls.from_bands(rect, planes, lambda rows: bits.pack(states[rows], planes))

    @property
    def planes(self) -> int:
        return len(self.words)

    @property
    def block_count(self) -> int:
        return len(self.keys)

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.words.nbytes

    def moved(self, dx: int, dy: int) -> "Blocks":
        return replace(self, x=self.x + dx, y=self.y + dy)

    @cached_property
    def population(self) -> int:
        return bits.population(self.words)

    @cached_property
    def bounds(self) -> Rect | None:
        """The smallest rectangle that holds every cell, or None if there are no cells."""
        if not self.block_count:
            return None

        def outermost(axis: int, key: int) -> Words:
            return bits.any_plane(self.words[:, self.keys[:, axis] == key])

        def columns_of(key: int) -> tuple[int, int]:
            return bits.bit_range(np.bitwise_or.reduce(outermost(0, key), axis=None).reshape(1))

        def rows_of(key: int) -> list[int]:
            return [int(row) for row in np.flatnonzero(outermost(1, key).any(axis=0))]

        west, north = self.keys.min(0).tolist()
        east, south = self.keys.max(0).tolist()
        return Rect.between(
            SIDE * west + columns_of(west)[0],
            SIDE * north + rows_of(north)[0],
            SIDE * east + columns_of(east)[1],
            SIDE * south + rows_of(south)[-1] + 1,
        ).moved(self.x, self.y)

    def highest_state(self) -> int:
        return bits.highest(self.words)

    def blocks(self, budget: Budget, way_out: WayOut = "") -> "Blocks":
        """Return `self`, so that callers can ask any container of cells for its `Blocks`."""
        return self

    def plain_blocks(self, budget: Budget, way_out: WayOut = Advice.MORE_MEMORY) -> "Blocks":
        """Return the cells as 64×64 blocks, whose arrays `keys` and `words` cost nothing to read.

        That is `self`, except in `Ribbon`, the subclass for long, thin patterns, which stores its
        cells in another form and has to convert them.
        """
        return self

    def in_reading_order(self) -> Iterator["Blocks"]:
        """Yield the pattern in parts, from top to bottom and left to right.

        The only part is the whole pattern, except in `Ribbon`, the subclass for long, thin ones.
        """
        return iter([self])

    def rebased(self, x: int, y: int) -> "Blocks":
        """Return this pattern unmoved, but stored in a grid of 64×64 squares with origin (x, y)."""
        cells = self.aligned(x, y)
        if not cells.block_count:
            return replace(cells, x=x, y=y)
        assert cells.bounds
        if not Rect(x, y, 0, 0).grown(2 * MAX_EXTENT, 2 * MAX_EXTENT).contains(cells.bounds):
            raise LimitError(
                "that place is more than 2^60 cells from the pattern", Advice.USE_HASHLIFE
            )
        shift = np.array([(cells.x - x) // SIDE, (cells.y - y) // SIDE])
        return Blocks(cells.keys + shift, cells.words, x, y)

    def aligned(self, x: int, y: int) -> "Blocks":
        """Return the same cells, in 64×64 blocks whose boundaries line up with `(x, y)`."""
        right = (self.x - x) % SIDE
        down = (self.y - y) % SIDE
        if not (right or down):
            return self
        # Each block is split among the two or four new ones that it overlaps.
        steps = np.array(list(np.ndindex(2 if right else 1, 2 if down else 1)))
        keys, number = bits.distinct_pairs((steps[:, None] + self.keys).reshape(-1, 2))
        words = np.zeros((self.planes, len(keys), SIDE), np.uint64)
        for (east, south), targets in zip(steps, number.reshape(len(steps), -1), strict=True):
            part = self.words[..., SIDE - down :] if south else self.words[..., : SIDE - down]
            part = part >> np.uint64(SIDE - right) if east else part << np.uint64(right)
            rows = slice(None, down) if south else slice(down, None)
            words[:, targets, rows] |= part
        return Blocks.pruned(keys, words, self.x - right, self.y - down)

    def within(self, area: Rect) -> Integers:
        """Return the indices into `keys` of the stored 64×64 squares of cells that lie in `area`.

        `area` is measured in those squares, not in cells.
        """
        if area.height <= _FEW_ROWS and self.block_count > _MANY_BLOCKS:
            return self._search(area)
        column, row = self.keys.T
        across = (column >= area.x) & (column < area.right)
        return np.flatnonzero(across & (row >= area.y) & (row < area.bottom))

    def _search(self, area: Rect) -> Integers:
        """Find by bisection the stored blocks of 64×64 cells in `area`, and return their indices.

        `area` is measured in blocks, not in cells.
        """
        numbers, columns, rows = self._sorted_keys
        found = [numbers[:0]]
        for row in range(area.y, area.bottom):
            in_row = bisect_left(rows, row), bisect_left(rows, row + 1)
            first, end = (bisect_left(columns, x, *in_row) for x in (area.x, area.right))
            found.append(numbers[first:end])
        return np.concatenate(found)

    @cached_property
    def _sorted_keys(self) -> tuple[Integers, Integers, Integers]:
        """Three parallel arrays that list a pattern's 64×64 blocks of cells in reading order.

        They give each block's index in `keys`, its column and its row.
        """
        numbers = np.lexsort(self.keys.T)
        return numbers, self.keys[numbers, 0], self.keys[numbers, 1]

    def cropped(self, rect: Rect) -> "Blocks":
        """Return only the cells that lie within `rect`."""
        reach = self.bounds and self.bounds.overlap(rect)
        local = reach.moved(-self.x, -self.y) if reach else Rect(0, 0, 0, 0)
        near = self.within(local.coarsened(6))
        left, top = SIDE * self.keys[near].T
        before_right = bits.low_bits((local.right - left).clip(0))
        before_left = bits.low_bits((local.x - left).clip(0))
        columns = before_right & ~before_left
        y = top[:, None] + np.arange(SIDE)
        inside = columns[:, None] * ((y >= local.y) & (y < local.bottom))
        return Blocks.pruned(self.keys[near], self.words[:, near] & inside, self.x, self.y)

    def dense(self, rect: Rect) -> Words:
        """Return the bit planes of the pattern's cells in `rect`, as `[plane, row, word]`."""
        local = rect.moved(-self.x, -self.y)
        area = local.coarsened(6)
        grid = np.zeros((len(self.words), area.height, SIDE, area.width), np.uint64)
        if len(chosen := self.within(area)):
            column, row = (self.keys[chosen] - (area.x, area.y)).T
            grid.transpose(0, 1, 3, 2)[:, row, column] = self.words[:, chosen]
        top = local.y % SIDE
        rows = grid.reshape(len(grid), -1, area.width)[:, top : top + rect.height]
        return bits.crop(rows, local.x % SIDE, rect.width)

    def states(self, rect: Rect) -> States:
        """Return the states of the pattern's cells in `rect`, as `[row, column]`."""
        return bits.unpack(self.dense(rect), rect.width)

    def state_bands(self, rect: Rect) -> Iterator[tuple[slice, States]]:
        """Yield the cells of a rectangle in bands of a few rows.

        Each item is a Python `slice` that picks the band's rows, and an array of the band's states.
        """
        words = self.dense(rect)
        for rows in bits.pieces(rect.height, bits.words_for(rect.width)):
            yield rows, bits.unpack(words[:, rows], rect.width)

    def dense_bands(self, rect: Rect) -> Iterator[tuple[int, Words]]:
        """Yield (top row, cells) for horizontal bands that together cover the live cells.

        Each band is as wide as `rect`, and is packed as `[bit of the state, row, word]`. Its top
        row is counted from the top of `rect`. The live cells must lie within the rows of `rect`.
        """
        if self.bounds:
            # Each band searches all the keys, so there must not be many bands.
            height = max(256, self.bounds.height // 256)
            for rows in bits.pieces(self.bounds.height, bits.words_for(rect.width), height):
                top = self.bounds.y + rows.start
                yield (
                    top - rect.y,
                    self.dense(Rect(rect.x, top, rect.width, rows.stop - rows.start)),
                )
