"""Painting values into a model, and picking them from it."""

import numpy as np
import pytest
from gridkit import BoundedRectGrid

import lifescope as ls
from lifescope.engine.models.recording import Recording
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.workspace import edit_commands, status_text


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


def wildfire():
    state = {"fire": np.zeros((9, 9), np.uint8), "fuel": np.full((9, 9), 0.5)}
    labels = {1: "burning", 2: "burnt"}
    view = [
        ls.Layer(np.arange(81.0).reshape(9, 9), name="height"),
        ls.Layer("fuel"),
        ls.Layer("fire", colors={1: "red", 2: "black"}, labels=labels),
        ls.Layer(lambda state: state["fuel"] > 0.7, name="dense"),
    ]
    return ls.Simulation(state, lambda _: None, view=view)


def test_the_pen_paints_the_chosen_layer_of_the_state_with_that_layers_own_value(drive):
    driver = drive(simulation := wildfire())
    painter, layers, state = (
        driver.workspace.tools,
        driver.workspace.report.layers,
        simulation.state,
    )
    assert [layers[number].name for number in painter.paintable] == ["fire", "fuel"]
    assert status_text.describe_pen(painter, layers) == "fire: burning"
    driver.drag((0, 0))
    painter.layer, painter.pen = 1, 0.75
    driver.workspace.active.array_view.set_visible(False, 1)
    driver.drag((1, 0))
    assert driver.workspace.report.layers[1].is_visible
    assert state["fire"][4, 4:6].tolist() == [1, 0] and state["fuel"][4, 4:6].tolist() == [
        0.5,
        0.75,
    ]
    painter.layer = 2
    assert painter.pen == 1
    driver.press("Ctrl+Z")
    assert (state["fuel"] == 0.5).all() and state["fire"].sum() == 1


@pytest.mark.parametrize(("width", "cells"), [(1, 1), (3, 5), (5, 21), (101, 81)])
def test_the_brush_is_a_disc_of_the_chosen_width(drive, width, cells):
    driver = drive(ls.Simulation(array := np.zeros((9, 9), int), lambda _: None))
    driver.workspace.tools.brush_width = width
    driver.drag((0, 0))
    assert array.sum() == cells and array[4].sum() == array[:, 4].sum() == min(width, 9)


def test_the_pen_paints_the_panel_that_is_clicked(drive):
    state = np.zeros((9, 9)), np.zeros((9, 9))
    driver = drive(ls.Simulation(state, lambda _: None, view={"u": ls.Layer(0), "v": ls.Layer(1)}))
    driver.workspace.pointed_panel = 1
    edit_commands.press(driver.workspace, Tool.DRAW, has_shift=False)
    driver.wait(0)
    assert [one.sum() for one in state] == [0, 1]
