"""Arrays as modellers have them are drawn in the right colours, the right way up and whole."""

import dask.array as da
import matplotlib
import numpy as np
import pytest
import xarray as xr
from gridkit import BoundedRectGrid
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lifescope as ls
from lifescope.viewer.workspace import status_text

RAMP = np.arange(10).reshape(2, 5)
CLASSES = ["blue", "red", "lime", "black"]
BLUE, RED, LIME, BLACK, WHITE = [0, 0, 255], [255, 0, 0], [0, 255, 0], [0, 0, 0], [255, 255, 255]


def drawn(thing, **options):
    return ls.render(thing, cell_size=1, **options).astype(int)


def viridis(shares):
    return np.round(matplotlib.colormaps["viridis"](np.asarray(shares, float))[..., :3] * 255)


def assert_close(picture, expected):
    assert picture.shape == np.shape(expected) and np.abs(picture - expected).max() <= 2


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8", "u1"])
def test_whole_numbers_take_one_colour_each_whatever_the_dtype(dtype):
    assert drawn(np.array([[0, 1, 2]], dtype), colors=CLASSES).tolist() == [[BLUE, RED, LIME]]


def test_classes_keep_their_colours_as_more_appear_until_a_fraction_does(drive):
    film = drawn(np.array([[0.0, 1, np.nan]]), step=lambda a: a + 1, frames=3, colors=CLASSES)
    assert film[:, 0].tolist() == [[BLUE, RED, WHITE], [RED, LIME, WHITE], [LIME, BLACK, WHITE]]
    assert_close(drawn([[0, 0.5, 1]], colors=CLASSES)[0, ::2], [BLUE, BLACK])
    assert_close(drawn(np.array([[0.0, 1, 2]])), viridis([[0, 0.5, 1]]))
    driver = drive(ls.Simulation(np.array([[0.0, 1, 2]]), lambda a: a * [1, 0.5, 1]))
    assert driver.workspace.report.layers[0].seen.is_whole
    driver.press("Space", "R")
    assert not driver.workspace.report.layers[0].seen.is_whole


@pytest.mark.parametrize("colours", [None, CLASSES])
@pytest.mark.parametrize(("first", "then"), [(bool, int), (int, bool), (bool, float)])
def test_a_step_that_changes_the_dtype_does_not_change_the_colours(first, then, colours):
    cells = np.array([[0, 1]], first)
    film = drawn(cells, step=lambda a: a.astype(then), frames=2, colors=colours)
    assert film.tolist() == [drawn(cells, colors=colours).tolist()] * 2


def test_bools_that_become_counts_have_one_scale_in_a_film():
    later = np.array([[0, 1, 2, 3, 4]])
    film = drawn(later > 0, step=lambda _: later, frames=2)
    assert_close(film, viridis([(later > 0) / 4, later / 4]))


@pytest.mark.parametrize("base", [1_700_000_000_000_000_000, -(2**63), 2**64 - 10])
def test_large_integers_with_a_small_range_are_told_apart(base):
    values = np.array(RAMP.astype(object) + base, np.uint64 if base > 2**63 else np.int64)
    assert_close(drawn(values), viridis(RAMP / 9))


def test_masks_are_kept_however_the_frames_come():
    frame = np.ma.masked_equal(np.where(RAMP == 1, -9999, RAMP), -9999)
    expected = np.where((RAMP == 1)[..., None], 255, viridis(RAMP / 9))
    grid = BoundedRectGrid(frame.data, nodata_value=-9999)
    lazy = da.ma.masked_equal(da.from_array(frame.data, chunks=2), -9999)
    for film in ([frame] * 2, (list(frame),) * 2, [lazy] * 2, da.stack([lazy] * 2), [grid] * 2):
        assert_close(drawn(film, frames=2), [expected] * 2)
    assert_close(drawn(lazy), expected)
    for cells in (lazy % 2, list(frame % 2)):
        assert np.array_equal(ls.from_array(cells).mask, RAMP == 1)


def test_a_nodata_value_of_another_precision_still_matches():
    cells = np.where(RAMP == 1, -9999.9, RAMP % 2).astype(np.float32)
    grid = BoundedRectGrid(cells, nodata_value=np.float64(-9999.9))
    assert drawn(grid)[0, 1].tolist() == WHITE
    assert np.array_equal(ls.from_grid(grid).mask, RAMP == 1)


def test_colours_on_any_usual_scale_are_drawn_as_they_are():
    rgb = np.random.default_rng(1).integers(256, size=(5, 6, 3))
    deep = (rgb * 257).astype(np.uint16)
    for picture in (
        deep,
        deep * 1.0,
        rgb * 1.0,
        rgb.astype("u2"),
        Image.fromarray(rgb.astype("u1")),
    ):
        assert_close(drawn(picture), rgb)
    assert_close(drawn(rgb / 200), (rgb * 255 / 200).clip(0, 255))
    glinting = np.where(np.eye(5, 6)[..., None], 40, rgb / 255)
    assert_close(drawn(glinting), 255 * glinting.clip(0, 1))
    assert_close(drawn(rgb * np.eye(5, 6)[..., None]), rgb * np.eye(5, 6)[..., None])
    fading = drawn(np.ones((1, 1, 3)), step=lambda a: a * 200, frames=2)
    assert_close(fading, [[[[1] * 3]], [[[200] * 3]]])


@given(st.permutations(["time", "y", "x"]), st.permutations(range(3)), st.booleans())
def test_an_xarray_is_drawn_north_up_and_plays_along_time(dims, rows, flips_x):
    north_up = np.random.default_rng(1).random((3, 3, 4))
    coordinates = {"y": [30, 20, 10], "x": [1, 2, 3, 4]}
    cube = xr.DataArray(north_up, dims=("time", "y", "x"), coords=coordinates)
    cube = cube.isel(y=rows, x=slice(None, None, -1 if flips_x else 1)).transpose(*dims)
    limits = {"vmin": 0, "vmax": 1}
    assert_close(drawn(cube, frames=3, **limits), viridis(north_up))
    assert_close(drawn(cube.isel(time=1), **limits), viridis(north_up[1]))


@pytest.mark.parametrize("dims", [("y", "x"), ("x", "y")])
def test_an_xarray_stays_upright_when_its_step_returns_a_plain_array(dims):
    rising = xr.DataArray(RAMP, {"y": [0, 1], "x": range(5)}).transpose(*dims)
    film = drawn(rising, step=lambda a: np.asarray(a) + 0, frames=2)
    assert_close(film, [viridis(RAMP[::-1] / 9)] * 2)


def test_a_last_dimension_that_is_not_on_the_map_plays_whatever_its_name():
    months = np.random.default_rng(1).random((12, 2, 5))
    cube = xr.DataArray(months, dims=("month", "lat", "lon")).transpose(..., "month")
    assert_close(drawn(cube, frames=12, vmin=0, vmax=1), viridis(months))


def test_an_xarray_with_no_coordinates_keeps_row_0_at_the_top():
    assert_close(drawn(xr.DataArray(RAMP, dims=("lat", "lon"))), viridis(RAMP / 9))


def test_the_pen_and_the_pointer_follow_a_flipped_and_stretched_map(drive):
    coordinates = {"lat": [0, 3, 6], "lon": range(9)}
    rising = xr.DataArray(np.zeros((3, 9)), dims=("lat", "lon"), coords=coordinates)
    driver = drive(ls.Simulation(rising, lambda a: a))
    workspace = driver.workspace
    workspace.pointer = 640, 344 - 4 * workspace.camera.view.scale
    driver.drag(workspace.cell)
    assert rising.sel(lat=6, lon=4) == rising.sum() == 1
    assert status_text.status_fields(workspace)["Map"] == "4.0, 6.0"


@pytest.mark.parametrize(("width", "height"), [(1, 3), (3, 1), (2, 3)])
def test_cells_that_are_not_square_keep_their_shape(width, height):
    cells = np.arange(20).reshape(4, 5) % 3 == 0
    grid = BoundedRectGrid(cells * 1, bounds=(0, 0, 5 * width, 4 * height))
    middles = {"y": height * np.arange(4)[::-1], "x": width * np.arange(5)}
    options = {"pixels": (60 * width, 48 * height), "colors": ["white", "black"], "grid": False}
    expected = np.kron(~cells, np.ones((12 * height, 12 * width))) * 255
    for thing in (grid, xr.DataArray(cells, middles), ls.from_grid(grid)):
        picture = ls.render(thing, **options)[..., 0].astype(int)
        assert_close(picture, expected)
        assert drawn(thing).shape == (4, 5, 3)
