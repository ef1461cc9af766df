"""GridKit's Game of Life example: a pulsar on a bounded grid. Needs the extra `gridkit`."""

import numpy as np
from gridkit import BoundedRectGrid

import lifescope as ls

cells = np.zeros((17, 17), dtype=int)
cells[np.ix_([2, 7, 9, 14], [4, 5, 6, 10, 11, 12])] = 1
world = ls.from_grid(BoundedRectGrid(cells | cells.T))
ls.show(world, speed=3)
print(world.to_grid().data)
