"""Converts between the cells of a world's grid, such as a torus, and points on an endless plane.

A census works on those points when it splits a pattern into separate objects.

The plane's origin is the top left corner of the world's grid. A hexagonal grid with offset rows is
sheared, so that its points follow Golly's convention for hexagons.

A *seam* is where two edges of a grid are joined, as on a torus. An object that lies across a seam
is *unfolded* into one piece, part of which is then beyond the edge. *Folding* is the reverse:

    │O......O│          │........│
    │O......O│   ◄──►   │.......O│O     unfolded
                        │.......O│O
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.analysis import points
from lifescope.engine.analysis.points import REACH, ROW, Points
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.runs import BlocksBuilder, Runs
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

Flags = NDArray[np.bool_]


class Unfolding:
    """A converter between the cells of a grid that may wrap and positions on an infinite grid.

    The positions are `Points`: each (x, y) is packed into one integer.
    """

    def __init__(self, topology: Topology, bounds: Rect | None) -> None:
        """Set up a conversion from world coordinates to ones that count from the grid's top left.

        Along an unbounded axis they count instead from the corner of `bounds`, the pattern's
        bounding box.
        """
        self.topology = topology
        self.is_joined = topology.surface is not Surface.PLANE
        frame = topology.span(bounds or Rect(0, 0, 1, 1))
        if max(frame.width, frame.height) > REACH // 2:
            raise _too_wide()
        self.x, self.y = frame.x, frame.y

    def points(self, cells: Blocks, near: Points | None = None) -> Points:
        """Return the live cells as `Points`, an array with each (x, y) packed into one integer.

        If `near` is given, only the 64×64 blocks that contain one of its positions are converted.
        """
        left, top = (SIDE * cells.keys + (cells.x - self.x, cells.y - self.y)).T
        words = cells.words[0]
        if near is not None and len(words):
            x, y = self._columns_and_rows(near)
            wanted = ROW * ((y - top[0]) // SIDE) + (x - left[0]) // SIDE
            chosen = np.isin(ROW * ((top - top[0]) // SIDE) + (left - left[0]) // SIDE, wanted)
            left, top, words = left[chosen], top[chosen], words[chosen]
        block, row = words.nonzero()
        if not len(block):
            return points.NOTHING
        if max(abs(left).max(), abs(top).max()) > REACH:
            raise _too_wide()
        is_alive = bits.unpack(words[None, block, row, None]).view(bool)
        word, column = np.divmod(np.flatnonzero(is_alive), SIDE)
        return np.sort(self._points(left[block[word]] + column, top[block[word]] + row[word]))

    def blocks(self, cells: Points, budget: Budget) -> Blocks:
        """Convert a list of live cells to 64×64 blocks of cells, in the world's coordinates.

        Each item of `cells` is an (x, y) packed into one integer. This undoes the method `points`.
        """
        x, y = self._columns_and_rows(cells)
        builder = BlocksBuilder(budget)
        builder.add(Runs(x, y, np.ones_like(x), np.ones(len(x), np.uint8)))
        return builder.finish().plain_blocks(budget).moved(self.x, self.y)

    def point(self, x: int, y: int) -> int:
        """Pack the position (x, y), measured from the grid's corner, into one integer."""
        return int(self._points(np.array(x), np.array(y)))

    def rect(self, cells: Points) -> Rect:
        """Return the bounds of one object, in world coordinates."""
        return self.rects(cells[None])[0]

    def rects(self, copies: Points) -> list[Rect]:
        """Return the bounding boxes, in world coordinates, of several copies of one object.

        Each row of the 2-D array `copies` lists one copy's live cells. The box of a copy that lies
        across a grid's joined edges sticks out beyond the edge.
        """
        x, y = self._columns_and_rows(self.folded(copies))
        if self.is_joined:
            # An object that folding has cut in two is put together again round its first cell.
            whole_x, whole_y = self._columns_and_rows(copies)
            is_apart = np.ptp(x, axis=1) + np.ptp(y, axis=1) > (
                np.ptp(whole_x, axis=1) + np.ptp(whole_y, axis=1)
            )
            x[is_apart] = (whole_x + (x - whole_x)[:, :1])[is_apart]
            y[is_apart] = (whole_y + (y - whole_y)[:, :1])[is_apart]
        sides = np.column_stack([x.min(1), y.min(1), np.ptp(x, axis=1) + 1, np.ptp(y, axis=1) + 1])
        return [Rect(x + self.x, y + self.y, *size) for x, y, *size in sides.tolist()]

    def _shear(self, y: Integers) -> Integers | int:
        offset_rows = self.topology.offset_rows
        return 0 if offset_rows is None else (y + offset_rows) // 2

    def _points(self, x: Integers, y: Integers) -> Points:
        return ROW * y + x + self._shear(y)

    def _columns_and_rows(self, cells: Points) -> tuple[Integers, Integers]:
        x, y = points.split(cells)
        return x - self._shear(y), y

    def is_inside(self, cells: Points) -> Flags:
        """Return whether each position in `cells` is within the grid's edges, wrapping or not."""
        width, height = self.topology.width, self.topology.height
        x, y = self._columns_and_rows(cells)
        return (((x >= 0) & (x < width)) | (not width)) & (((y >= 0) & (y < height)) | (not height))

    def can_live(self, cells: Points) -> Flags:
        """Return whether each cell is on the grid and is not kept dead by the grid's mask."""
        flags = self.is_inside(cells)
        if self.topology.mask:
            x, y = self._columns_and_rows(cells[flags])
            flags[flags] = ~self._masked[y, x]
        return flags

    @cached_property
    def _masked(self) -> Flags:
        assert self.topology.mask and self.topology.rect
        return self.topology.mask.read(self.topology.rect)

    def is_at_boundary(self, cells: Points) -> Flags:
        """Return whether each point is next to the grid's edge or to a cell that is kept dead.

        Edges that wrap count too.
        """
        is_plain = not self.topology.mask and self.topology.offset_rows is None
        moves = (-ROW - 1, ROW + 1) if is_plain else points.square(1).tolist()
        is_clear: Flags = np.all([self.can_live(cells + move) for move in moves], axis=0)
        return ~is_clear

    def folded(self, cells: Points) -> Points:
        """Return the positions `cells`, with any beyond a wrapping edge put back on the grid."""
        if not self.is_joined:
            return cells
        return self._points(*self.topology.source_of(*self._columns_and_rows(cells)))

    def lap_lengths(self) -> tuple[int, int]:
        """Return the distances along x and along y that lead round a wrapping grid to the start.

        A distance is 0 if the edges on that axis are not joined.
        """
        grid = self.topology
        if not self.is_joined:
            return 0, 0
        width, height = grid.width, grid.height
        if grid.surface is not Surface.TORUS:
            return 2 * width, 2 * height
        shift_x = grid.shift_x - (0 if grid.offset_rows is None else height // 2)
        across = width * (height // math.gcd(height, grid.shift_y) if grid.shift_y else 1)
        down = height * (width // math.gcd(width, shift_x) if shift_x else 1)
        return across, down

    def unfolded(self, generations: Sequence[Points], seed: int) -> list[Points]:
        """Put a group of cells that is cut by the grid's joined edges back in one piece.

        Return the group's cells in each of `generations`. Some cells may then lie beyond an edge.
        The cell `seed`, which is alive in one of the generations, keeps its position.
        """
        if not self.is_joined:
            return list(generations)
        envelope = bits.distinct(np.concatenate(generations))
        places = self._unfolded(envelope, np.flatnonzero(envelope == seed))
        return [np.sort(places[envelope.searchsorted(cells)]) for cells in generations]

    def _unfolded(self, cells: Points, seeds: Integers) -> Points:
        """Return positions for `cells` that reunite objects cut apart by a grid's wrapping edges.

        The positions may lie beyond those edges. The cells `cells[seeds]` stay in place.
        """
        places = cells.copy()
        is_placed = np.zeros(len(cells), bool)
        is_placed[seeds] = True

        is_there, index = points.find(self.folded(cells[:, None] + points.square(1)), cells)
        islands = points.components(len(cells), np.array([is_there.nonzero()[0], index[is_there]]))

        def spread(sources: Integers, reach: int, groups: Integers) -> Integers:
            """Take one step of a flood fill that reunites objects cut by a grid's wrapping edges.

            Each cell that has no position yet, and is within `reach` of one of the cells `sources`,
            is given a position beside that cell, perhaps beyond an edge. `groups` gives each cell a
            group number, and one step places at most one cell of each group. Return the indices of
            the cells newly placed.
            """
            beside = (places[sources, None] + points.square(reach)).ravel()
            is_there, index = points.find(self.folded(beside), cells)
            new = np.flatnonzero(is_there & ~is_placed[index])
            new = new[np.unique(groups[index[new]], return_index=True)[1]]
            places[index[new]] = beside[new]
            is_placed[index[new]] = True
            return index[new]

        # Place all the cells that touch before crossing a gap. A cluster that goes right round the
        # grid is then cut at a gap, and not through an object.
        each_alone = np.arange(len(cells))
        while len(seeds):
            rings = [seeds]
            while len(rings[-1]):
                rings.append(spread(rings[-1], 1, each_alone))
            seeds = spread(np.concatenate(rings), 2, islands)
        return places


def _too_wide() -> LimitError:
    return LimitError(
        "a census cannot be taken of a pattern or a grid that is over 2^28 cells across",
        "try an earlier generation, or a smaller grid",
    )
