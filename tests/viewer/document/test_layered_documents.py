"""A model of several layers and panels in a tab: its reports, settings, panes and pointer."""

import time

import numpy as np
import pytest
import xarray as xr

import lifescope as ls
from lifescope.engine.subjects import subject_of
from lifescope.viewer.document.report import Reading
from lifescope.viewer.view import false_colour
from lifescope.viewer.view.colours import Colours

HEIGHT = np.arange(9.0).reshape(3, 3)
LAND = ls.Layer(HEIGHT, name="height", cmap="gray")
FIRE = ls.Layer("fire", colors={1: "red"}, labels={0: "unburnt", 1: "burning"})


def wildfire(view):
    def step(state):
        state["fire"] = np.roll(state["fire"], 1)

    return ls.Simulation({"fire": np.eye(3, dtype=np.uint8)}, step, view)


def point_at_middle(driver, cells_up=0):
    view = driver.workspace.camera.view
    driver.workspace.pointer = view.width / 2, view.height / 2 - cells_up * view.scale
    driver.wait(0)
    return driver.workspace.report.pointed


def test_a_fixed_layer_is_coloured_once_and_its_panel_keeps_one_raster(drive, monkeypatch):
    driver, coloured = drive(wildfire({"fire": [LAND, FIRE], "land": LAND})), []
    raster_of = false_colour.raster_of
    monkeypatch.setattr(
        false_colour, "raster_of", lambda *given: coloured.append(given[0]) or raster_of(*given)
    )
    before = driver.workspace.report.panels
    driver.press("Space", "Space")
    after = driver.workspace.report.panels
    assert [field.values.dtype for field in coloured] == [np.uint8] * 2
    assert after[1].raster is before[1].raster and after[0].raster is not before[0].raster


def test_each_layer_has_its_own_limits_opacity_and_switch(drive):
    driver = drive(wildfire([LAND, FIRE]))
    settings = driver.workspace.active.array_view

    def middle():
        driver.wait(0)
        return driver.workspace.report.raster.texels[1, 1].tolist()

    assert middle() == [255, 0, 0, 255]
    settings.set_opacity(0.25, 1)
    assert middle() == [160, 96, 96, 255]
    settings.set_visible(False, 1)
    settings.set_limits(None, 4, 0)
    assert middle() == [255] * 4
    settings.reset_limits(0)
    assert middle() == [128, 128, 128, 255]
    settings.set_visible(False, 0)
    driver.wait(0)
    assert not driver.workspace.report.raster.texels.size
    assert [one.can_be_painted for one in driver.workspace.report.layers] == [False, True]


def test_the_pointer_reads_every_layer_with_its_class(drive):
    pointed = point_at_middle(drive(wildfire({"a": LAND, "b": FIRE})))
    assert pointed.readings == (Reading(4.0), Reading(1, "burning"))


def test_a_data_array_gives_its_title_date_and_uneven_coordinates(drive):
    coords = {"lat": [10, 20.5, 50], "lon": [1, 2, 3], "time": np.datetime64("2024-03-01")}
    data = xr.DataArray(HEIGHT, coords, ("lat", "lon"), "t2m", {"units": "K"})
    driver = drive(subject_of(ls.Layer(data), None, None))
    pointed, report = point_at_middle(driver, cells_up=1), driver.workspace.report
    assert (pointed.coordinates, pointed.readings[0].value) == ("lon 2, lat 50", 7)
    assert (report.layers[0].legend.title, report.date) == ("t2m (K)", "2024-03-01")


def test_with_a_lower_origin_the_pointer_and_the_pen_count_rows_from_the_bottom(drive):
    state = HEIGHT.copy(), HEIGHT.copy()
    simulation = ls.Simulation(state, lambda _: None, view=lambda state: state[1])
    driver = drive(simulation, colours=Colours.of(origin="lower"))
    pointed = point_at_middle(driver, cells_up=1)
    assert (pointed.row, pointed.column, pointed.readings[0].value) == (2, 1, 7)
    driver.drag((-1, -1))
    assert np.argwhere(state[1] != state[0]).tolist() == [[2, 0]]


def test_panels_get_equal_panes_under_one_camera_also_beside_a_world(drive):
    driver = drive([wildfire({"a": LAND, "b": FIRE}), ls.load("glider")], side_by_side=True)
    layout, (model, world) = driver.workspace.layout, driver.workspace.tabs.open
    layout.resize(1280, 688, 1, beside=100)
    assert [slot[:2] for slot in layout.slots] == [(model, 0), (model, 1), (world, 0)]
    view = driver.workspace.camera.view
    for slot in layout.slots:
        assert slot.rect[2:] == (view.width, view.height) and slot.rect.right <= 1180
        assert layout.slot_at(slot.rect[:2]) == slot
        assert not layout.slot_at((slot.rect.right + 99, slot.rect.y))
    layout.set_side_by_side(False)
    assert len(layout.slots) == 2 and layout.caption_height


def test_large_layers_become_exact_once_they_are_still(drive):
    stripes = np.tile(np.array([[0], [1]], np.uint8), (1024, 2048))
    view = [ls.Layer(stripes, cmap="gray"), ls.Layer(colors={1: "red"})]
    driver = drive(ls.Simulation(stripes.T.copy(), lambda _: None, view))
    deadline = time.monotonic() + 20
    # Half of each texel is red, and the rest is half white.
    while np.abs(driver.workspace.report.raster.texels[9, 9] - [191.5, 64, 64, 255]).max() > 1:
        assert time.monotonic() < deadline
        driver.wait(0)


@pytest.mark.parametrize(("size", "zoom"), [(20, None), (60, 50), (30, 50)])
def test_the_camera_refits_only_if_a_reset_changes_the_grids_size(drive, size, zoom):
    simulation = ls.Simulation(
        setup=lambda size: np.eye(size), step=abs, parameters={"size": (10, 90, 30)}
    )
    driver = drive(simulation)
    camera = driver.workspace.camera
    if zoom:
        camera.zoom_to(zoom)
        camera.advance(9)
    simulation.parameters["size"] = size
    driver.press("R")
    driver.wait(0)
    assert driver.workspace.report.fit_area.width == size
    fitted = camera.view.fitted(driver.workspace.report.fit_area)
    assert camera.view.scale == (zoom if size == 30 else fitted.scale)


@pytest.mark.parametrize(
    ("dtype", "top", "pen"),
    [(int, 2.5, 2), (float, 2.5, 2), (float, 0.5, 0.5), (np.uint8, 999, 255)],
)
def test_the_first_pen_is_a_value_that_the_layer_can_mean(drive, dtype, top, pen):
    driver = drive(ls.Simulation(np.zeros((3, 3), dtype), abs, ls.Layer(vmin=-0.5, vmax=top)))
    assert driver.workspace.active.tools.pen == pen
