"""Where a ship is in any generation, for a view that keeps pace with it."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.viewer.view.lattice import Lattice, Point


@dataclass(frozen=True)
class Chase:
    generation: int
    middle: Point
    """In the picture, in that generation."""
    velocity: Point
    """In the picture, a generation."""
    lattice: Lattice
    topology: Topology

    def middle_at(self, generation: int) -> Point:
        elapsed = generation - self.generation
        x, y = (at + speed * elapsed for at, speed in zip(self.middle, self.velocity, strict=True))
        if self.topology.surface is Surface.TORUS:
            return self._wrapped(x, y)
        return x, y

    def _wrapped(self, x: Fraction, y: Fraction) -> Point:
        column, row = self.lattice.cell_at((x, y))
        grid = Rect.centred(self.topology.width, self.topology.height)
        # Python's integers, because a ship may be followed further than 2^63 cells.
        place = np.array([[column - grid.x], [row - grid.y]], object)
        (to_column,), (to_row,) = self.topology.source_of(*place)
        from_x, from_y = self.lattice.middle_of(column, row)
        to_x, to_y = self.lattice.middle_of(to_column + grid.x, to_row + grid.y)
        return x + to_x - from_x, y + to_y - from_y
