"""One layer of a model saved as a GeoTIFF, which rasterio reads back, or as .npy."""

import numpy as np
import pytest
from matplotlib.colors import BoundaryNorm

import lifescope as ls

gridkit, rasterio = map(pytest.importorskip, ("gridkit", "rasterio"))

BOUNDS = 500_000, 4_000_000, 500_090, 4_000_060
FIRE = np.array([[0, 1, 2], [2, 0, 0]])


def over_terrain(values, **style):
    heights = np.array([[1, 2, 3], [4, 5, -9999]], np.int16)
    terrain = gridkit.BoundedRectGrid(heights, bounds=BOUNDS, crs=32631, nodata_value=-9999)
    view = [ls.Layer(terrain, name="height"), ls.Layer("fire", **style)]
    return ls.Simulation({"fire": values}, len, view)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "layer.tif"


def test_classes_get_the_map_of_another_layer_and_a_colour_table(path):
    simulation = over_terrain(FIRE, colors={1: "red", 2: "0.2"}, labels={1: "<burning> é"})
    simulation.save(path, layer="fire")
    with rasterio.open(path) as file:
        assert (tuple(file.bounds), file.crs.to_epsg(), file.nodata) == (BOUNDS, 32631, None)
        assert file.read(1).tolist() == FIRE.tolist() and file.descriptions == ("fire",)
        assert [file.colormap(1)[code] for code in (1, 2)] == [(255, 0, 0, 255), (51, 51, 51, 255)]
        assert file.tags(1) == {"CLASS_1": "<burning> é"}
    simulation.save(path, layer="height")
    with rasterio.open(path) as file:
        assert (file.dtypes, file.nodata) == (("int16",), -9999)
        assert file.read(1, masked=True).tolist() == [[1, 2, 3], [4, 5, None]]


@pytest.mark.parametrize("colors", [None, {1: "red", 255: "blue"}])
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">i4", "i8", "u8", "f2", "f4", "f8"])
def test_masked_cells_become_nodata_and_no_other_cell_does(path, dtype, colors):
    values = np.ma.array(np.array([[0, 1, 255], [63, -128, -9999]]).astype(dtype), mask=FIRE == 1)
    over_terrain(values, colors=colors).save(path, layer="fire")
    with rasterio.open(path) as file:
        expected = values.astype(float).tolist()
        assert file.read(1, masked=True).astype(float).tolist() == expected


def test_a_data_array_is_saved_north_up_with_its_units(path):
    xarray = pytest.importorskip("xarray")
    places = {"x": [10, 20], "y": [1, 3, 5]}
    heat = xarray.DataArray(np.arange(6.0).reshape(2, 3), places, attrs={"units": "K"})
    ls.Simulation(heat, abs).save(path)
    with rasterio.open(path) as file:
        assert file.units == ("K",)
        assert file.read(1)[file.index(20, 1)] == heat.sel(x=20, y=1)


def test_colours_are_saved_as_three_bands(path):
    colours = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    over_terrain(colours).save(path, layer="fire")
    with rasterio.open(path) as file:
        assert np.array_equal(np.moveaxis(file.read(), 0, 2), colours)


def test_npy_holds_the_numbers(tmp_path):
    over_terrain(FIRE).save(tmp_path / "fire.npy", layer="fire")
    assert np.array_equal(np.load(tmp_path / "fire.npy"), FIRE)


@pytest.mark.parametrize(
    ("make", "name", "layer", "message"),
    [
        (lambda: over_terrain(FIRE), "a.tif", None, 'pass layer= as one of "height", "fire"'),
        (lambda: over_terrain(FIRE), "a.tif", "smoke", "there is no layer 'smoke'"),
        (lambda: over_terrain(FIRE), "a.npz", "fire", "end the name in .tif or .npy"),
        (lambda: ls.Simulation(FIRE, abs), "a.CSV", None, r"DataFrame\(simulation.measured\)"),
        (lambda: ls.Simulation(gridkit.BoundedHexGrid(FIRE), abs), "a.tif", None, "hexagons"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(tmp_path, make, name, layer, message):
    with pytest.raises(ls.LifescopeError, match=message):
        make().save(tmp_path / name, layer=layer)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("dtype", ["i1", "f4", "i8"])
@pytest.mark.parametrize(
    "style",
    [
        {"colors": ["red", "green", "blue"], "labels": ["bare", "tree", "fire"]},
        {"cmap": "viridis", "labels": ["bare", "tree", "fire"]},
        {"labels": {0: "bare", 1: "tree", 2: "fire"}},
        {"cmap": "viridis", "norm": BoundaryNorm([-0.5, 0.5, 1.5, 2.5], 256)},
    ],
)
def test_the_colour_table_has_the_colours_that_are_drawn(path, style, dtype):
    simulation = over_terrain(FIRE.astype(dtype), **style)
    simulation.save(path, layer="fire")
    drawn = ls.render(ls.Layer(FIRE, **style), cell_size=1)[0, :, :3]
    with rasterio.open(path) as file:
        assert file.read(1).tolist() == FIRE.tolist()
        assert [list(file.colormap(1)[code][:3]) for code in range(3)] == drawn.tolist()


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_a_plain_array_is_saved_as_a_tiff_with_no_map(path):
    ls.Simulation(FIRE, abs).save(path)
    with rasterio.open(path) as file:
        assert file.read(1).tolist() == FIRE.tolist()
        assert file.crs is None and file.transform.is_identity
