"""A matplotlib animation of Life on GridKit's neighbours, moved over. Needs the extra `gridkit`.

The model is as an animation has it: a global array, and a function that changes it in place.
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


def update_frame(frame):
    count = data[rows, columns].sum(axis=-1)
    data[1:-1, 1:-1] = (count == 3) | (count == 2) & (data[1:-1, 1:-1] == 1)


# In place of subplots, imshow, FuncAnimation and plt.show:
ls.show(data, step=update_frame, cmap="gray_r", speed=3)
