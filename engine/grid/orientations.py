"""The rotations and reflections of a grid of squares or of hexagons, and the shearing of hexagons.

Each symmetry is a matrix of whole numbers that acts on a cell's x and y. That holds for hexagons
too, as long as their rows are *sheared* as in Golly, where each row lies half a cell to the left of
the row above. A sixth of a turn then takes each of these neighbours to the next:

       (-1, -1)   (0, -1)
    (-1, 0)   (0, 0)   (1, 0)
         (0, 1)   (1, 1)

GridKit's hexagons have *offset* rows instead, where every other row lies half a cell to the right.
`sheared` converts between the two.
"""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.system.memory import Budget

Coordinate = TypeVar("Coordinate", int, Integers)


@dataclass(frozen=True)
class Symmetry:
    """A rotation or a reflection that leaves the cell (0, 0) in place."""

    east: tuple[int, int]
    """The position to which this rotation or reflection takes the cell (1, 0)."""
    south: tuple[int, int]
    """The position to which this rotation or reflection takes the cell (0, 1)."""

    def map(self, x: Coordinate, y: Coordinate) -> tuple[Coordinate, Coordinate]:
        """Return the coordinates to which this rotation or reflection takes the cells at (x, y)."""
        return x * self.east[0] + y * self.south[0], x * self.east[1] + y * self.south[1]

    def then(self, other: "Symmetry") -> "Symmetry":
        """Return the symmetry that applies this one and then `other`."""
        return Symmetry(other.map(*self.east), other.map(*self.south))

    def map_array(self, array: NDArray[Any]) -> NDArray[Any]:
        """Turn or mirror the first two axes of an array, which are its rows and columns.

        The result is a view if the symmetry is one of the square's. The hexagon's other symmetries
        shear the array, so their result is a copy, cropped to the cells that are not 0.
        """
        if 0 in self.east and 0 in self.south:
            across, down = self.map(1, 1)
            return (array if self.east[0] else array.swapaxes(0, 1))[::down, ::across]
        rows, columns = array.nonzero()
        x, y = self.map(columns, rows)
        x, y = x - x.min(), y - y.min()
        image = np.zeros((y.max() + 1, x.max() + 1), array.dtype)
        image[y, x] = array[rows, columns]
        return image


IDENTITY = Symmetry((1, 0), (0, 1))
HALF_TURN = Symmetry((-1, 0), (0, -1))
TRANSPOSE = Symmetry((0, 1), (1, 0))

QUARTER_RIGHT = Symmetry((0, 1), (-1, 0))
QUARTER_LEFT = Symmetry((0, -1), (1, 0))
FLIP_X = Symmetry((-1, 0), (0, 1))
FLIP_Y = Symmetry((1, 0), (0, -1))

SIXTH_RIGHT = Symmetry((1, 1), (-1, 0))
SIXTH_LEFT = Symmetry((0, -1), (1, 1))
HEXAGONAL_FLIP_X = Symmetry((-1, 0), (1, 1))
HEXAGONAL_FLIP_Y = Symmetry((1, 0), (-1, -1))


def _group(rotation: Symmetry) -> tuple[Symmetry, ...]:
    """Return every rotation made by repeating `rotation`, and the mirror image of each."""
    rotations = [IDENTITY]
    while (following := rotations[-1].then(rotation)) != IDENTITY:
        rotations.append(following)
    return *rotations, *(one.then(TRANSPOSE) for one in rotations)


OF_SQUARES = _group(QUARTER_RIGHT)
OF_HEXAGONS = _group(SIXTH_RIGHT)


Position = tuple[int, int]


def turned_hexagons(cells: Blocks, symmetry: Symmetry, pivot: Position, budget: Budget) -> Blocks:
    """Rotate or reflect a pattern of hexagonal cells about the cell `pivot`.

    The cells are in Golly's coordinates, which shear the hexagonal grid into a square one.
    """
    if (bounds := cells.bounds) is None:
        return cells
    builder = BlocksBuilder(budget)
    for runs in runs_of(cells, whole_rows=False):
        # Turned, a run is no longer along a row, so it is split into its cells.
        run = np.repeat(np.arange(len(runs.x)), runs.length)
        along = np.arange(len(run)) - (np.cumsum(runs.length) - runs.length)[run]
        x, y = symmetry.map(runs.x[run] + along, runs.y[run])
        builder.add(Runs(x, y, np.ones_like(x), runs.state[run]))
    left, top = symmetry.map(bounds.x - pivot[0], bounds.y - pivot[1])
    return builder.finish().moved(pivot[0] + left, pivot[1] + top)


def shear_at(y: int, shifted: int | None) -> int:
    """Return the number to add to x in row y, to convert a hexagonal grid to Golly's coordinates.

    The conversion is from a layout in which every other row sits half a cell to the right.
    `shifted` is `y % 2` for those rows, or None if there is nothing to convert.
    """
    return 0 if shifted is None else (y + shifted) // 2


def sheared(cells: Blocks, shifted: int | None, budget: Budget, sign: int = 1) -> Blocks:
    """Convert hexagonal cells from offset rows to Golly's sheared rows, or back if `sign` is -1.

    With offset rows, each row where `y % 2 == shifted` sits half a cell to the right. If `shifted`
    is None, the cells are returned unchanged.
    """
    if shifted is None or (bounds := cells.bounds) is None:
        return cells
    builder, odd_start = BlocksBuilder(budget), (bounds.y + shifted) % 2
    for runs in runs_of(cells):
        builder.add(runs._replace(x=runs.x + sign * ((runs.y + odd_start) // 2)))
    return builder.finish().moved(bounds.x + sign * shear_at(bounds.y, shifted), bounds.y)
