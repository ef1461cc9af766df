"""The edges of a bounded grid stored as 64×64 tiles, and its mask of cells that must stay dead.

The grid's corner is that of tile (0, 0), and coordinates here count from it. Cells outside the grid
are never stepped. Those that touch it are *ghosts*, and where edges are joined, each ghost is a
copy of a cell from another edge. A *seam* is a straight run of such cells, together with the run of
ghosts that copy them. This is one seam of a Klein bottle:

      d c b a      ghosts
    ┌─────────┐
    │ . . . . │
    │ A B C D │    cells
    └─────────┘
"""

from typing import NamedTuple

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, Words, words_for
from lifescope.engine.grid.blocks import MAX_EXTENT, SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Mask, Surface, Topology

_ENDLESS = 4 * MAX_EXTENT
_OFFSETS = np.arange(SIDE)
_ONE = np.uint64(1)
_NONE_MASKED = np.zeros(SIDE, np.uint64)


class TileMasks:
    """A grid's mask of cells that must stay dead, cut into the same 64×64 squares as the grid."""

    def __init__(self, mask: Mask, grid: Rect) -> None:
        blocks = mask.cells.rebased(grid.x, grid.y)
        self._words = np.ascontiguousarray(blocks.words[0])
        self._numbers = np.full((words_for(grid.height), words_for(grid.width)), -1)
        """The index in `_words` of each 64×64 tile's mask, by the tile's `[row, column]`.

        A mask marks the cells that must stay dead. The index is -1 for a tile with no such cells.
        """
        self._numbers[blocks.keys[:, 1], blocks.keys[:, 0]] = np.arange(blocks.block_count)
        in_blocks = self._words.ctypes.data + 8 * SIDE * self._numbers
        self.addresses = np.where(self._numbers < 0, _NONE_MASKED.ctypes.data, in_blocks)
        """The address of each 64×64 tile's mask, by the tile's `[row, column]`, for compiled code.

        A mask is 64 words, with a bit set for each cell that the user has excluded from the grid,
        so that it always stays dead.
        """

    def at(self, keys: Integers) -> Words:
        """Return bit masks of the always-dead cells in the 64×64 tiles at these positions.

        The result is indexed `[tile, row]`. A tile beyond the grid needs no mask, so it simply gets
        that of the nearest tile inside.
        """
        down, across = self._numbers.shape
        numbers = self._numbers[keys[:, 1].clip(0, down - 1), keys[:, 0].clip(0, across - 1)]
        return np.where(numbers[:, None] < 0, _NONE_MASKED, self._words[numbers])


class Seam(NamedTuple):
    """A straight run of cells on a grid's edge, and where their copies (ghost cells) are kept.

    The cells lie in row number `line`, or in that column if `is_row` is false. Their coordinate `n`
    along that line goes from `first` to `end - 1`. The copy of the cell at `n` lies just outside
    the grid, at `(x + n * dx, y + n * dy)`.
    """

    is_row: int
    line: int
    first: int
    end: int
    x: int
    y: int
    dx: int
    dy: int


# The words of `Border.table`. MASKS is the address of `TileMasks.addresses`, or 0. The seams'
# fields start at SEAMS.
LEFT, TOP, RIGHT, BOTTOM, MASKS, SEAM_COUNT, SEAMS = range(7)
SEAM_WORDS = len(Seam._fields)


class Border:
    """A description of a grid's edges, for the engine that steps cells in 64×64 tiles.

    It holds the grid's bounds, a list of the edge cells to copy to another edge (as on a torus),
    and any mask of cells that must stay dead. The infinite grid has bounds too far off to reach.
    """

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
        """One array that describes the grid's limits to compiled code.

        It has the bounds, the address of the mask of cells that must stay dead, and each run of
        edge cells (`Seam`) that is copied beyond a joined edge.
        """

    def inside(self, keys: Integers) -> Words:
        """Return a mask of the cells within the grid, for the 64×64 tiles at positions `keys`.

        It is indexed `[tile, row]`, with a bit for each of a row's 64 cells.
        """
        left, top = SIDE * keys.T
        columns = bits.low_bits((self._right - left).clip(0)) * (left >= self._left)
        y = top[:, None] + _OFFSETS
        inside: Words = columns[:, None] * ((y >= self._top) & (y < self._bottom))
        return inside

    def is_touched_by(self, keys: Integers) -> bool:
        """Return whether the 64×64 tiles at positions `keys` reach the grid's edge, or pass it.

        Only the tiles' bounding box is tested.
        """
        if self.is_open or not len(keys):
            return False
        (west, north), (east, south) = keys.min(0).tolist(), keys.max(0).tolist()
        grid = Rect.between(self._left, self._top, self._right, self._bottom)
        tiles = Rect.between(SIDE * west, SIDE * north, SIDE * (east + 1), SIDE * (south + 1))
        return not grid.contains(tiles.grown(1, 1))

    def ghosts_of(self, keys: Integers, words: Words) -> Blocks:
        """Return the ghost cells for the given cells: their copies just beyond the grid's edges.

        Only a cell on an edge that is joined to another, as on a torus, has such a copy. The given
        cells are in 64×64 blocks, whose positions are `keys` and whose bits are `words`.
        """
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
    """Return the start and the end of an axis of this length, where 0 means an endless axis."""
    return (0, side) if side else (-_ENDLESS, _ENDLESS)


def _seams(topology: Topology) -> list[Seam]:
    """Return each `Seam`: a run of a grid's edge cells that is copied beyond a joined edge.

    The copy beyond each of the grid's four corners is a separate `Seam`, one cell long.
    """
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
    """Return the straight runs of edge cells (`Seam`) to copy to a line just outside the grid.

    The line has `count` cells, from (x, y) in steps of (dx, dy). An edge that is joined with a
    shift needs two runs, since its cells wrap round part of the way along.
    """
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
