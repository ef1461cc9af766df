"""Turns hexagonal patterns, and moves them between sheared rows and offset rows."""

import numpy as np

from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.grid.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.system.memory import Budget

Cell = tuple[int, int]


def turned(cells: Blocks, symmetry: Symmetry, pivot: Cell, budget: Budget) -> Blocks:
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
