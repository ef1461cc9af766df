"""GridKit's grids, with its own neighbours as the reference, and the files that hold arrays."""

import sys

import numpy as np
import pytest
import rasterio
from gridkit import BoundedRectGrid
from helpers.gridkit_reference import make_grid, through_neighbours

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.system import extras
from lifescope.engine.world import automaton_of
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.workspace import status_text


def test_the_example_pulsar(engine):
    cells = np.zeros((17, 17), np.uint8)
    cells[np.ix_([2, 7, 9, 14], [4, 5, 6, 10, 11, 12])] = 1
    cells |= cells.T.copy()
    world, expected = (
        ls.load("pulsar", size=(17, 17), engine=engine),
        through_neighbours(BoundedRectGrid(cells), [3], [2, 3]),
    )
    assert np.array_equal(world.to_array(), cells)
    for population in (56, 72, 48, 56, 72, 48):
        assert np.array_equal(world.step().to_array(), next(expected))
        assert world.population == population


@pytest.mark.parametrize("shape", [(7, 9), (8, 64), (33, 66), (150, 65)])
@pytest.mark.parametrize(
    ("kind", "shift"), [("rect", 0), ("flat", 0), ("pointy", 0), ("pointy", 1)]
)
@pytest.mark.parametrize("states", [2, 4])
def test_twenty_generations_equal_those_from_the_grids_own_neighbours(
    board_engine, kind, shift, shape, states
):
    grid = make_grid(kind, np.random.default_rng(shape).integers(0, states, shape), shift)
    world = ls.from_grid(grid, rule="B2/S34" if states == 2 else "34/2/4", engine=board_engine)
    expected = through_neighbours(grid, [2], [3, 4], states)
    for generations in (1, 2, 17):
        *_, last = (next(expected) for _ in range(generations))
        assert np.array_equal(world.step(generations).to_grid().data, last)


@pytest.mark.parametrize("kind", ["flat", "pointy"])
def test_hexagons_wrap_with_an_even_number_of_rows_only(board_engine, kind):
    cells = np.random.default_rng(1).integers(0, 2, (6, 9))
    small = ls.from_grid(make_grid(kind, cells), rule="B2/S34H", edges="wrap", engine=board_engine)
    tiled = ls.from_grid(make_grid(kind, np.tile(cells, (5, 5))), rule="B2/S34")
    assert np.array_equal(small.step(11).to_array(), tiled.step(11).to_array()[12:18, 18:27])
    with pytest.raises(ls.OptionError, match="cannot wrap"):
        ls.from_grid(make_grid(kind, cells[:5]), rule="B2/S34", edges="wrap")


@pytest.mark.parametrize("kind", ["rect", "flat", "pointy"])
@pytest.mark.parametrize(
    ("dtype", "nodata"), [(bool, None), (np.int16, -1), (np.float32, np.nan), (np.uint8, 0)]
)
def test_a_grid_comes_back_as_it_went_in(kind, dtype, nodata):
    grid = make_grid(kind, np.eye(5, 8).astype(dtype), 1, crs=28992, nodata_value=nodata)
    back = ls.from_grid(grid, rule="B2/S34").copy().to_grid()
    assert type(back) is type(grid) and np.array_equal(back.data, grid.data)
    assert (back.dtype, back.bounds, back.crs) == (grid.dtype, grid.bounds, grid.crs)
    assert repr(back.nodata_value) == repr(nodata) and getattr(back, "shape", 0) == getattr(
        grid, "shape", 0
    )


@pytest.mark.parametrize("shape", [(5, 8), (6, 7)])
@pytest.mark.parametrize(
    ("kind", "shift"), [("rect", 0), ("flat", 0), ("pointy", 0), ("pointy", 1)]
)
def test_cells_are_placed_and_drawn_where_the_grid_has_them(kind, shift, shape):
    grid = make_grid(kind, np.zeros(shape, int), shift)
    world, ids = ls.from_grid(grid, rule="B2/S34"), grid.indices.ravel()
    places = list(zip(*(index.tolist() for index in grid.grid_id_to_numpy_id(ids)), strict=True))
    centroids = grid.centroid(ids)
    assert np.allclose(
        [automaton_of(world).georeference.middle_of(*georeference) for georeference in places],
        centroids,
    )
    lattice, (left, top, _, _) = Lattice.of(automaton_of(world)), automaton_of(world).extent
    drawn = np.array([lattice.middle_of(left + column, top + row) for row, column in places], float)
    size = grid.dx if kind != "flat" else grid.dy
    assert np.allclose((drawn - drawn[0]) * (size, -size), centroids - centroids[0], atol=0.02)


@pytest.mark.parametrize(
    ("value", "nodata", "cause"),
    [
        (np.nan, None, "nan"),
        (-9999, -1, "-9999"),
        (1, 1, "nodata value"),
        (0.5, None, "0.5"),
        (2, None, "state 2"),
    ],
)
def test_what_is_no_state_is_refused(value, nodata, cause):
    with pytest.raises(ls.OptionError, match=cause):
        ls.from_grid(BoundedRectGrid(np.array([[0, value]]), nodata_value=nodata))


def test_what_a_hexagonal_grid_cannot_do_is_refused(tmp_path):
    grid = make_grid("flat", np.eye(4, dtype=int))
    for options in (
        {},
        {"rule": "B7/S2"},
        {"rule": "B2a/S"},
        {"rule": "B2/SV"},
        {"rule": "B2/S", "edges": "open"},
    ):
        with pytest.raises(ls.LifescopeError):
            ls.from_grid(grid, **options)
    for name in ("a.rle", "a.mc", "a.tif", "a.npy"):
        with pytest.raises(ls.FileError, match="to_grid"):
            ls.from_grid(grid, rule="B2/S34").save(tmp_path / name)


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gridkit", None)
    monkeypatch.setattr(extras, "gridkit_has_wheel", lambda: False)
    with pytest.raises(ls.OptionError, match=r"no wheel.*install Rust"):
        ls.load("glider").to_grid()
    monkeypatch.setattr(extras, "gridkit_has_wheel", lambda: True)
    with pytest.raises(ls.OptionError, match=r'pip install "\.\[gridkit\]"'):
        ls.load("glider").to_grid()


@pytest.mark.parametrize(
    ("crs", "dtype", "nodata"), [("EPSG:28992", "int16", -1), (None, "float32", None)]
)
def test_a_geotiff_keeps_its_bounds_and_crs(tmp_path, drive, crs, dtype, nodata):
    cells, (source, result) = np.eye(6, 9, dtype=dtype), (tmp_path / "in.tif", tmp_path / "out.tif")
    transform = rasterio.transform.from_bounds(1000, 2000, 1090, 2120, 9, 6)
    with rasterio.open(source, "w", "GTiff", 9, 6, 1, crs, transform, dtype, nodata) as file:
        file.write(cells, 1)
    assert execute(["run", str(source), "-g", "1", "--rule", "HighLife", "-o", str(result)]) == 0
    with rasterio.open(source) as before, rasterio.open(result) as after:
        assert (after.bounds, after.crs, after.dtypes, after.nodata) == (
            before.bounds,
            before.crs,
            (dtype,),
            nodata,
        )
        assert np.array_equal(after.read(1), ls.from_array(cells).step().to_array())

    workspace = drive(ls.load(result)).workspace
    corner = workspace.camera.view.pixel_of(-4, -3 * 2)  # The cells are twice as high as wide.
    workspace.pointer = tuple(float(at) + 1 for at in corner)
    assert (workspace.report.rule_text, status_text.status_fields(workspace)["Map"]) == (
        "B36/S23:P9,6",
        "1005, 2110",
    )


def test_an_npy_file_keeps_its_dtype_and_a_damaged_one_is_refused(tmp_path):
    np.save(source := tmp_path / "in.npy", np.ones((3, 3), np.int32))
    assert execute(["run", str(source), "-g", "1", "-o", str(tmp_path / "out.npy")]) == 0
    result = np.load(tmp_path / "out.npy")
    assert result.dtype == np.int32 and result.tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
    source.write_bytes(source.read_bytes()[:-5])
    with pytest.raises(ls.FileError, match="cut short"):
        ls.load(source)


@pytest.mark.parametrize("at", [(0, 0), (3, 1), (-2, 6)])
def test_hexagons_keep_their_shape_wherever_they_are_pasted(drive, at):
    cells = np.pad(np.random.default_rng(3).integers(0, 2, (6, 5)), 20)
    world = ls.from_grid(make_grid("flat", cells), rule="B2/S34")
    expected = [later.step().population for later in [world.copy()] for _ in range(6)]
    driver = drive(world)
    driver.press("Ctrl+A", "Ctrl+X", "Ctrl+V")
    driver.place(*at)
    for pasted in (world.copy(), ls.parse(driver.clipboard.text)):
        assert [pasted.step().population for _ in range(6)] == expected
