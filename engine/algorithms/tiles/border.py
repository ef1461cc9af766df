"""The edges of a bounded grid that is held in tiles.

The grid's corner is that of tile (0, 0), and coordinates here count from it. Cells outside the
grid are never stepped. Those that touch it are ghosts, and where edges are joined each shows a cell
from another edge. A seam is a straight run of such cells, with the run of ghosts that show them.
On a Klein bottle, one of them is:

      d c b a      ghosts
    ┌─────────┐
    │ . . . . │
    │ A B C D │    cells
    └─────────┘

A grid's mask, looked up by a tile's place. Its blocks lie just where tiles do.
"""

from typing import NamedTuple

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, Words, words_for
from lifescope.engine.grid.blocks import MAX_EXTENT, SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Mask, Surface, Topology

_NONE_MASKED = np.zeros(SIDE, np.uint64)


class TileMasks:
    def __init__(self, mask: Mask, grid: Rect) -> None:
        blocks = mask.cells.rebased(grid.x, grid.y)
        self._words = np.ascontiguousarray(blocks.words[0])
        self._numbers = np.full((words_for(grid.height), words_for(grid.width)), -1)
        """`[row, column]`: the block at each place, or -1."""
        self._numbers[blocks.keys[:, 1], blocks.keys[:, 0]] = np.arange(blocks.block_count)
        in_blocks = self._words.ctypes.data + 8 * SIDE * self._numbers
        self.addresses = np.where(self._numbers < 0, _NONE_MASKED.ctypes.data, in_blocks)
        """For compiled code: where the 64 words of each place are."""

    def at(self, keys: Integers) -> Words:
        """As `[tile, row]`. A tile beyond the grid has no cells to mask, so any answer will do."""
        down, across = self._numbers.shape
        numbers = self._numbers[keys[:, 1].clip(0, down - 1), keys[:, 0].clip(0, across - 1)]
        return np.where(numbers[:, None] < 0, _NONE_MASKED, self._words[numbers])


_ENDLESS = 4 * MAX_EXTENT
_OFFSETS = np.arange(SIDE)
_ONE = np.uint64(1)


class Seam(NamedTuple):
    """Cell `n` of a row or a column, from `first` to before `end`, shows at
    `(x + n * dx, y + n * dy)`."""

    is_row: int
    line: int
    first: int
    end: int
    x: int
    y: int
    dx: int
    dy: int


# The words of `Border.table`. The seams come after them.
LEFT, TOP, RIGHT, BOTTOM, MASKS, SEAM_COUNT, SEAMS = range(7)
SEAM_WORDS = len(Seam._fields)


class Border:
    def __init__(self, topology: Topology) -> None:
        self.is_open = topology.is_open
        self._left, self._right = _ends(topology.width)
        self._top, self._bottom = _ends(topology.height)
        self.seams = _seams(topology)
        limits = self._left, self._top, self._right, self._bottom
        grid = topology.rect
        self.masks = TileMasks(topology.mask, grid) if topology.mask and grid else None
        masks_at = self.masks.addresses.ctypes.data if self.masks else 0
        self.table = np.array([*limits, masks_at, len(self.seams), *np.ravel(self.seams)], np.int64)
        """For compiled code."""

    def inside(self, keys: Integers) -> Words:
        """Of the tiles at these places, as `[tile, row]`, the bits that are cells of the grid."""
        left, top = SIDE * keys.T
        columns = bits.low_bits((self._right - left).clip(0)) * (left >= self._left)
        y = top[:, None] + _OFFSETS
        inside: Words = columns[:, None] * ((y >= self._top) & (y < self._bottom))
        return inside

    def is_touched_by(self, keys: Integers) -> bool:
        """Whether any tile at these places has more than the grid's inner cells."""
        if self.is_open or not len(keys):
            return False
        (west, north), (east, south) = keys.min(0).tolist(), keys.max(0).tolist()
        grid = Rect.between(self._left, self._top, self._right, self._bottom)
        tiles = Rect.between(SIDE * west, SIDE * north, SIDE * (east + 1), SIDE * (south + 1))
        return not grid.contains(tiles.grown(1, 1))

    def ghosts_of(self, keys: Integers, words: Words) -> Blocks:
        """The ghosts that show these cells, which are given as for `Blocks`."""
        positions, values = [np.zeros((0, 2), np.int64)], [np.zeros((len(words), 0), np.uint64)]
        for seam in self.seams:
            along, across = keys.T if seam.is_row else keys.T[::-1]
            key, offset = divmod(seam.line, SIDE)
            if not len(tiles := np.flatnonzero(across == key)):
                continue
            if seam.is_row:
                cells = (words[:, tiles, offset, None] >> _OFFSETS.view(np.uint64)) & _ONE
            else:
                cells = (words[:, tiles] >> np.uint64(offset)) & _ONE
            n = SIDE * along[tiles, None] + _OFFSETS
            on_seam = cells.any(axis=0) & (n >= seam.first) & (n < seam.end)
            positions.append(n[on_seam, None] * (seam.dx, seam.dy) + (seam.x, seam.y))
            values.append(cells[:, on_seam])
        all_keys, within = np.divmod(np.concatenate(positions), SIDE)
        ghost_keys, block = bits.distinct_pairs(all_keys)
        ghosts = np.zeros((len(words), len(ghost_keys), SIDE), np.uint64)
        shifted = np.concatenate(values, axis=1) << within[:, 0].astype(np.uint64)
        for plane, cells in zip(ghosts.reshape(len(words), -1), shifted, strict=True):
            np.bitwise_or.at(plane, SIDE * block + within[:, 1], cells)
        return Blocks(ghost_keys, ghosts)


def _ends(side: int) -> tuple[int, int]:
    return (0, side) if side else (-_ENDLESS, _ENDLESS)


def _seams(topology: Topology) -> list[Seam]:
    width, height = topology.width, topology.height
    if topology.surface is Surface.PLANE:
        return []
    if not width:
        joins = (0, height), (height - 1, -1)
        return [Seam(True, line, *_ends(0), 0, ghost, 1, 0) for line, ghost in joins]
    if not height:
        joins = (0, width), (width - 1, -1)
        return [Seam(False, line, *_ends(0), ghost, 0, 0, 1) for line, ghost in joins]
    runs = [(x, y, 1, 0, 1) for x in (-1, width) for y in (-1, height)]
    runs += [(0, y, 1, 0, width) for y in (-1, height)]
    runs += [(x, 0, 0, 1, height) for x in (-1, width)]
    return [seam for run in runs for seam in _seams_for_run(topology, *run)]


def _seams_for_run(topology: Topology, x: int, y: int, dx: int, dy: int, count: int) -> list[Seam]:
    """Those that a run of ghosts shows. A shift breaks it in two, where its cells wrap round."""
    seams = []
    while count:
        sources = topology.source_of(np.array([x, x + dx]), np.array([y, y + dy]))
        (first_x, next_x), (first_y, next_y) = (pair.tolist() for pair in sources)
        is_row = count == 1 or first_y == next_y
        line, start, following = (
            (first_y, first_x, next_x) if is_row else (first_x, first_y, next_y)
        )
        step = following - start
        if count == 1 or abs(step) != 1:
            step = length = 1
        else:
            side = topology.width if is_row else topology.height
            length = min(count, side - start if step > 0 else start + 1)
        first = start if step > 0 else start + 1 - length
        ghost = x - start * step * dx, y - start * step * dy, step * dx, step * dy
        seams.append(Seam(is_row, line, first, first + length, *ghost))
        x, y, count = x + length * dx, y + length * dy, count - length
    return seams
