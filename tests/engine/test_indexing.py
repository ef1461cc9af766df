"""Reading and writing cells with `world[...]`."""

import numpy as np
import pytest
from helpers import reference
from helpers.reference import cells_of, random_cells, world_of
from hypothesis import given
from hypothesis import strategies as st

import lifescope as ls

ends = st.none() | st.integers(-90, 90)


keys = st.integers(-60, 59) | st.builds(slice, ends, ends, st.sampled_from([None, 2, -1, -3]))


@given(keys, keys)
def test_a_board_reads_and_writes_as_its_array_does(board_engine, rows, columns):
    expected = np.random.default_rng(1).integers(0, 4, (60, 131), np.uint8)
    world = ls.from_array(expected, rule="345/2/4", engine=board_engine)
    assert np.array_equal(world[rows, columns], expected[rows, columns])
    world[rows, columns] = expected[rows, columns] = 3 - expected[rows, columns]
    assert np.array_equal(np.asarray(world), expected)


def test_a_board_takes_masks_and_refuses_what_is_no_state():
    world = ls.from_array(np.eye(3, dtype=bool))
    world[np.asarray(world) == 0] = True
    assert world.population == 9 and world[1].tolist() == [1, 1, 1]
    for cells in (2, 0.5, -1, np.ones((2, 2))):
        with pytest.raises(ls.OptionError):
            world[:, :] = cells
    with pytest.raises(IndexError):
        world[3, 0]


def test_the_plane_is_indexed_by_y_and_x(plane_engine):
    world = ls.parse("bo$2bo$3o!", engine=plane_engine).step(4)
    assert world[-1:3, 2:5].tolist() == [[0, 0, 0], [0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert (world[3, 1], world[10**9, -5]) == (1, 0)
    assert np.array_equal(world[:, :], world.to_array())
    world[:, :] = 0
    world[-(2**40), -3:0] = 1
    assert cells_of(world.step()) == {(-2, y - 2**40): 1 for y in (-1, 0, 1)}


@pytest.mark.parametrize("grid", ["", ":T31,20", ":P0,20"])
def test_a_rect_indexes_any_world_by_x_and_y(grid):
    cells = random_cells(1, -9, -4, 12, 7)
    world = world_of(cells, f"B3/S23{grid}")
    assert world.shape == world.to_array().shape
    assert reference.from_array(world[world.bounds], -9, -4) == cells
    world[world.bounds] = 0
    world[ls.Rect(-15, 8, 3, 2)] = [[1, 0, 0], [0, 0, 1]]
    assert cells_of(world) == {(-15, 8): 1, (-13, 9): 1}


def test_a_rect_must_lie_on_the_board():
    with pytest.raises(IndexError, match=r"keep within \(-4, -4, 8, 8\)"):
        ls.soup(8)[ls.Rect(0, 0, 8, 8)]


def test_an_empty_plane_has_no_rows_or_columns():
    world = ls.parse("o!").step()
    assert world.shape == world[world.bounds].shape == (0, 0)
