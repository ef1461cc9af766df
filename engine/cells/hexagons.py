"""Turning hexagonal patterns, and moving them between sheared rows and offset ones.

In Golly's sheared rows each row lies half a cell to the left of the one above, so a turn about
(0, 0) is a matrix of whole numbers. A sixth of a turn takes each neighbour to the next:

       (-1, -1)   (0, -1)
    (-1, 0)   (0, 0)   (1, 0)
         (0, 1)   (1, 1)
"""

import numpy as np

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.support.memory import Budget

Cell = tuple[int, int]
Axes = tuple[Cell, Cell]
"""Where a turn takes (1, 0) and (0, 1)."""

RIGHT: Axes = (1, 1), (-1, 0)
LEFT: Axes = (0, -1), (1, 1)
MIRROR_ROWS: Axes = (-1, 0), (1, 1)
REVERSE_ROWS: Axes = (1, 0), (-1, -1)


def turned(cells: Blocks, axes: Axes, pivot: Cell, budget: Budget) -> Blocks:
    if (bounds := cells.bounds) is None:
        return cells
    (east_x, east_y), (south_x, south_y) = axes
    builder = BlocksBuilder(budget)
    for runs in runs_of(cells, whole_rows=False):
        # Turned, a run is no longer along a row, so it is split into its cells.
        run = np.repeat(np.arange(len(runs.x)), runs.length)
        along = np.arange(len(run)) - (np.cumsum(runs.length) - runs.length)[run]
        x, y = runs.x[run] + along, runs.y[run]
        new_x, new_y = x * east_x + y * south_x, x * east_y + y * south_y
        builder.add(Runs(new_x, new_y, np.ones_like(x), runs.state[run]))
    left, top = bounds.x - pivot[0], bounds.y - pivot[1]
    return builder.finish().moved(
        pivot[0] + left * east_x + top * south_x, pivot[1] + left * east_y + top * south_y
    )


def shear_at(y: int, shifted: int | None) -> int:
    """What a row's x gains from offset rows to sheared ones.

    `shifted` is the parity of y in the offset rows that sit half a cell to the right, or None if
    the rows are not offset.
    """
    return 0 if shifted is None else (y + shifted) // 2


def sheared(cells: Blocks, shifted: int | None, budget: Budget, sign: int = 1) -> Blocks:
    """From offset rows to sheared ones, or back for a sign of -1."""
    if shifted is None or (bounds := cells.bounds) is None:
        return cells
    builder, odd_start = BlocksBuilder(budget), (bounds.y + shifted) % 2
    for runs in runs_of(cells):
        builder.add(runs._replace(x=runs.x + sign * ((runs.y + odd_start) // 2)))
    return builder.finish().moved(bounds.x + sign * shear_at(bounds.y, shifted), bounds.y)
