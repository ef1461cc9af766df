"""A small pattern as a sorted list of its cells.

A script may shift, turn and add small patterns a million times. On a list each of those takes a few
calls to numpy, where blocks of bits take dozens.
"""

from typing import NamedTuple

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.analysis.points import ROW, Points
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Symmetry


class CellList(NamedTuple):
    """The cells of a pattern that are not 0, in reading order."""

    bounds: Rect | None
    points: Points
    """The position of each live cell, as one integer, `y * ROW + x`.

    x and y count from the top left corner of the pattern's bounding box.
    """
    states: States

    @classmethod
    def of(cls, x: Integers, y: Integers, states: States, left: int, top: int) -> "CellList":
        """Make a pattern's sorted list of cells, from distinct cells that are given in any order.

        `x` and `y` are relative to the position (left, top).
        """
        packed = ROW * y + x
        order = packed.argsort()
        return cls.of_sorted(packed[order], states[order], left, top)

    @classmethod
    def of_sorted(cls, packed: Points, states: States, left: int, top: int) -> "CellList":
        """Make a pattern's list of cells, from distinct positions that are already sorted.

        Each position is one integer, `y * ROW + x`, with x and y relative to (left, top).
        """
        if not len(packed):
            return EMPTY
        x, y = points.split(packed)
        box = Rect.between(int(x.min()), int(y[0]), int(x.max()) + 1, int(y[-1]) + 1)
        return cls(box.moved(left, top), packed - (ROW * box.y + box.x), states)

    @property
    def population(self) -> int:
        return len(self.points)

    def moved(self, dx: int, dy: int) -> "CellList":
        return CellList(self.bounds and self.bounds.moved(dx, dy), self.points, self.states)

    def turned(self, symmetry: Symmetry) -> "CellList":
        """Return the cells rotated or reflected about the cell (0, 0)."""
        if self.bounds is None:
            return self
        x, y = symmetry.map(*points.split(self.points))
        return CellList.of(x, y, self.states, *symmetry.map(self.bounds.x, self.bounds.y))

    def points_from(self, left: int, top: int) -> Points:
        """Return each live cell's position relative to (left, top), packed as `y * ROW + x`."""
        if self.bounds is None:
            return self.points
        return self.points + (ROW * (self.bounds.y - top) + self.bounds.x - left)


EMPTY = CellList(None, points.NOTHING, np.zeros(0, np.uint8))
