"""Painting values into a model, and picking them from it."""

import numpy as np
from gridkit import BoundedRectGrid

import lifescope as ls
from lifescope.engine.models.recording import Recording
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.workspace import status_text


def test_the_pen_paints_picks_and_is_undone(drive):
    cells = np.zeros((9, 9), int)
    cells[0, :2] = 7, -1
    grid = BoundedRectGrid(cells, bounds=(0, 0, 90, 90), nodata_value=-1)
    driver = drive(ls.Simulation(grid, lambda _: None))
    driver.drag((-4, -3), (-4, -4), (40, -4))
    assert grid.data[:2].tolist() == [[7, -1, *[7] * 7], [7, *[0] * 8]]
    painted = grid.data.copy()
    driver.press("Ctrl+Z")
    assert np.array_equal(grid.data, cells)
    driver.press("Ctrl+Y", "Space", "B")
    assert np.array_equal(grid.data, painted)
    driver.press("Space")
    driver.drag((4, 4))
    driver.press("R", "R")
    assert np.array_equal(grid.data, painted)
    driver.workspace.tools.pen = 2.6
    driver.drag((0, 0))
    driver.drag((-4, -4), tool=Tool.PICK)
    driver.drag((1, 0))
    assert grid.data[4, 4:6].tolist() == [3, 7]

    driver.workspace.pointer = 640, 344
    driver.wait(0)
    fields = status_text.status_fields(driver.workspace)
    assert (fields["Cell"], fields["Map"]) == ("row 4, column 4: 3", "45, 45")


def test_the_pen_erases_to_the_least_value(drive):
    driver = drive(ls.Simulation(spins := 2 * np.eye(9, dtype=int) - 1, lambda _: None))
    driver.drag((0, 0), (1, 0))
    assert (spins[4] == -1).all()


def test_the_pen_is_refused_where_it_would_change_nothing_or_the_users_data(drive):
    array = np.eye(9)
    for subject in (Recording(array, None), ls.Simulation(array, abs, view=lambda a: 2 * a)):
        driver = drive(subject)
        driver.drag((1, 0))
        assert driver.workspace.notices.failure and np.array_equal(array, np.eye(9))
