"""GridKit's grids, stepped through GridKit's own neighbours."""

import numpy as np
from gridkit import BoundedHexGrid, BoundedRectGrid


def make_grid(kind, cells, shift=0, **options):
    """`shift` moves its bounds by whole cells, which swaps the rows that are offset."""
    if kind == "rect":
        return BoundedRectGrid(cells, **options)
    plain = BoundedHexGrid(cells, shape=kind)
    bounds = tuple(np.add(plain.bounds, shift * np.array([plain.dx, plain.dy] * 2)))
    return BoundedHexGrid(cells, shape=kind, bounds=bounds, **options)


def through_neighbours(grid, birth, survival, states=2):
    """Generations as `grid.neighbours` gives them, with dead cells outside."""
    ids = grid.indices.ravel()
    own = np.array(grid.grid_id_to_numpy_id(ids))
    assert np.array_equal(
        np.unique(np.ravel_multi_index(own, grid.data.shape)), np.arange(grid.data.size)
    )
    around = grid.neighbours(ids, connect_corners=True).ravel()
    rows, columns = (1 + ids.reshape(own.shape[1], -1) for ids in grid.grid_id_to_numpy_id(around))
    data = grid.data.copy()
    while True:
        count, now = (np.pad(data, 1)[rows, columns] == 1).sum(axis=1), data[tuple(own)]
        older = np.where((now == 1) & np.isin(count, survival), 1, (now + 1) % states)
        data[tuple(own)] = np.where(now == 0, np.isin(count, birth), older)
        yield data.copy()
