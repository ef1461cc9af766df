"""Stepping through gridkit's own neighbours gives our cells."""

import numpy as np
import pytest
from gridkit import BoundedRectGrid

import lifescope as ls


def gridkit_generations(cells):
    """With a dead outer ring, so that no index leaves the array."""
    grid = BoundedRectGrid(np.pad(cells, 1))
    inner = np.pad(np.ones(cells.shape, bool), 1)
    own = grid.grid_id_to_numpy_id(grid.indices.ravel())
    chosen = inner[own]
    around = grid.neighbours(grid.indices, connect_corners=True)
    rows, columns = (ids.reshape(-1, 8)[chosen] for ids in grid.grid_id_to_numpy_id(around.ravel()))
    own, data = tuple(ids[chosen] for ids in own), grid.data.copy()
    while True:
        count = data[rows, columns].sum(axis=1)
        data[own] = (count == 3) | (count == 2) & (data[own] == 1)
        yield data[1:-1, 1:-1].copy()


def test_the_example_pulsar(engine):
    cells = np.zeros((17, 17), np.uint8)
    cells[np.ix_([2, 7, 9, 14], [4, 5, 6, 10, 11, 12])] = 1
    cells |= cells.T.copy()
    world, expected = ls.load("pulsar", size=(17, 17), engine=engine), gridkit_generations(cells)
    assert np.array_equal(world.to_array(), cells)
    for population in (56, 72, 48, 56, 72, 48):
        assert np.array_equal(world.step().to_array(), next(expected))
        assert world.population == population


@pytest.mark.parametrize("shape", [(1, 9), (20, 63), (33, 64), (64, 65)])
def test_random_data_with_dead_cells_outside(engine, shape):
    cells = np.random.default_rng(shape).integers(0, 2, shape, np.uint8)
    world, expected = ls.from_array(cells, engine=engine), gridkit_generations(cells)
    for _ in range(20):
        assert np.array_equal(world.step().to_array(), next(expected))
