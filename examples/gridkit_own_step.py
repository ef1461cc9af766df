"""GridKit's matplotlib animation of Life, ported to lifescope. Needs the extra `gridkit`.

docs/simulations.md compares it with the original, line by line.
"""

import numpy as np
from gridkit import BoundedRectGrid

import lifescope as ls

data = np.zeros((17, 17))
data[np.ix_([2, 7, 9, 14], [4, 5, 6, 10, 11, 12])] = 1
data[:] = np.maximum(data, data.T)

grid = BoundedRectGrid(data)
around = grid.neighbours(grid.indices, connect_corners=True).ravel()
rows, columns = (ids.reshape(17, 17, 8)[1:-1, 1:-1] for ids in grid.grid_id_to_numpy_id(around))


# lifescope passes the state, where FuncAnimation passed the number of the frame.
def update(cells):
    count = cells[rows, columns].sum(axis=-1)
    cells[1:-1, 1:-1] = (count == 3) | (count == 2) & (cells[1:-1, 1:-1] == 1)


# This line replaces subplots, imshow, FuncAnimation and plt.show.
ls.show(data, step=update, cmap="gray_r", speed=3)
