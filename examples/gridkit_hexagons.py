"""GridKit's hexagonal automaton: a snowflake from one cell. Needs the extra `gridkit`."""

import numpy as np
from gridkit import BoundedHexGrid

import lifescope as ls

cells = np.zeros((33, 33), dtype=int)
cells[16, 16] = 1
world = ls.from_grid(BoundedHexGrid(cells, shape="flat"), rule="B1/S2")

ahead = world.copy()
print([ahead.population] + [ahead.step().population for _ in range(15)])
ls.show(world, speed=3)
