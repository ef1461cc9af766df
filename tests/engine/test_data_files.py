"""Files of data open as pictures and films, with the values that their own libraries read."""

import sys
from struct import pack

import dask.array as da
import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rasterio.transform import Affine

import lifescope as ls
from lifescope.engine.data_files.opening import open_data, open_world_or_data
from lifescope.engine.models.recording import Recording
from lifescope.engine.system import notices
from lifescope.engine.system.errors import ChoiceError

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

FILM = np.arange(6 * 20 * 30, dtype=np.float32).reshape(6, 20, 30) / 4
FRAME = FILM[0]
RGB = np.stack([FRAME, 200 - FRAME, FRAME * 0]).astype(np.uint8)
NORTH_UP = Affine(10, 0, 1000, 0, -10, 5200)
BOUNDS = 1000, 5000, 1300, 5200
HEAT = xr.DataArray(
    FILM,
    {
        "time": xr.date_range("2001-02-27", periods=6),
        "lat": np.arange(59.5, 40, -1),
        "lon": np.arange(0.5, 30),
    },
    name="heat",
    attrs={"units": "K"},
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def geotiff(values, transform=NORTH_UP, colours=None, details=(), **options):
    """Write a.tif. `details` holds attributes of rasterio's dataset, such as `scales`."""
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    crs = transform and "EPSG:32633"
    with rasterio.open(
        "a.tif", "w", "GTiff", width, height, count, crs, transform, bands.dtype, **options
    ) as file:
        file.write(bands)
        for name, value in dict(details).items():
            setattr(file, name, value)
        if colours:
            file.write_colormap(1, colours)
    return "a.tif"


def npy(values):
    np.save("a.npy", values)
    return "a.npy"


def netcdf(data, **options):
    data.to_netcdf("a.nc", **options)
    return "a.nc"


def image(values, name="a.png"):
    Image.fromarray(values).save(name)
    return name


def fields(name, layer=0):
    """Open a file as the command line does, and return one layer's `Field` in each frame."""
    recording = open_world_or_data(name)
    found = []
    for _ in range(recording.length):
        found.append(recording.fields()[layer])
        recording.step()
    return found


def frames(name, layer=0):
    return np.ma.stack([field.values for field in fields(name, layer)])


# GeoTIFF.


@pytest.mark.parametrize(
    "options",
    [{}, {"endianness": "big"}, {"bigtiff": "yes", "endianness": "big"}, {"nbits": 16}],
    ids=str,
)
def test_a_float_geotiff_keeps_its_values_its_map_its_units_and_its_gaps(options):
    details = {"units": ["m"], "descriptions": ["height"]}
    [field] = fields(geotiff(FRAME, nodata=2.5, details=details, **options))
    assert np.array_equal(field.values.data, FRAME)
    assert np.array_equal(field.is_background(field.values), FRAME == 2.5)
    assert (field.name, field.units, field.georeference.bounds) == ("height", "m", BOUNDS)
    assert field.georeference.crs.to_epsg() == 32633


def test_a_geotiff_has_north_at_the_top_and_east_at_the_right_however_it_is_stored():
    [field] = fields(geotiff(FRAME[::-1, ::-1], Affine(-10, 0, 1300, 0, 10, 5000)))
    assert np.array_equal(field.values, FRAME) and field.georeference.bounds == BOUNDS


def test_a_rotated_geotiff_is_shown_as_stored_with_a_notice_and_no_coordinates():
    told = []
    with notices.redirected_to(told.append):
        [field] = fields(geotiff(FRAME, Affine(8, 6, 1000, 6, -8, 5200)))
    assert np.array_equal(field.values, FRAME) and not field.georeference.bounds
    assert told == ["a.tif is rotated, so it is shown without map coordinates"]


def test_bands_play_as_a_film_each_with_its_own_scale_offset_and_description():
    stored = (FILM[:3] * 4).astype(np.int16)
    details = {"scales": [0.5, 1, 2], "offsets": [0, -7, 0], "descriptions": ["May", "June", ""]}
    name = geotiff(stored, nodata=600, details=details)
    assert np.array_equal(frames(name).mask, stored == 600)
    expected = np.ma.array([stored[0] / 2, stored[1] - 7, stored[2] * 2], mask=stored == 600)
    assert np.ma.allequal(frames(name), expected)
    assert [field.date for field in fields(name)] == ["May", "June", "band 3"]


def test_a_colour_table_gives_the_classes_that_occur_and_tags_or_a_sidecar_name_them(folder):
    table = {2: (0, 128, 0), 3: (255, 0, 0), 4: (0, 0, 255), 9: (1, 1, 1)}
    name = geotiff(np.array([[2, 3, 4]], np.uint8), colours=table, nodata=4)
    names = "".join(f"<Category>{one}</Category>" for one in ("", "ice", "wood", "town"))
    (folder / "a.tif.aux.xml").write_text(
        f'<PAMDataset><PAMRasterBand band="1"><CategoryNames>{names}</CategoryNames>'
        "</PAMRasterBand></PAMDataset>"
    )
    assert open_world_or_data(name).view.layers[0].labels == {2: "wood", 3: "town"}
    with rasterio.open(name, "r+") as file:
        file.update_tags(1, CLASS_3="fire")
    [layer] = open_world_or_data(name).view.layers
    assert layer.colors == {2: "#008000ff", 3: "#ff0000ff"}
    assert layer.labels == {2: "wood", 3: "fire"}


def test_a_pixel_of_an_rgb_geotiff_is_missing_only_if_all_its_bands_are():
    colours = RGB.copy()
    colours[:, 5, 5] = 0
    [field] = fields(geotiff(colours, nodata=0))
    assert np.array_equal(field.values.data, np.moveaxis(colours, 0, -1))
    assert np.argwhere(field.is_background(field.values)).tolist() == [[5, 5]]


@pytest.mark.parametrize("values", [FILM[:1], FILM[:1].astype(float), FILM])
def test_a_tiff_of_floats_with_no_map_is_not_turned_over_or_taken_for_a_pattern(values):
    assert np.array_equal(frames(geotiff(values / 1000, None)), values / 1000)


# numpy and images.


@given(
    st.sampled_from(["<f2", ">f4", ">f8", ">i2", "<u8"]),
    st.sampled_from("CF"),
    st.sampled_from([(5, 7), (1, 5, 7), (2, 5, 7), (5, 7, 3), (2, 5, 7, 4)]),
)
def test_a_npy_file_is_shown_as_its_array_would_be(dtype, order, shape):
    values = (np.arange(np.prod(shape)) + 300).reshape(shape).astype(dtype, order)
    shown = Recording(values, None)
    for field in fields(npy(values)):
        assert np.array_equal(field.values, shown.fields()[0].values)
        shown.step()
    assert shown.generation == shown.length
    assert open_world_or_data("a.npy").view.names == shown.view.names


def test_an_image_keeps_its_colours_and_a_grey_one_its_numbers():
    colours, greys = np.moveaxis(RGB, 0, -1), (FRAME * 400).astype(np.uint16)
    assert np.array_equal(frames(image(colours)), [colours])
    assert np.array_equal(frames(image(greys)), [greys])


def test_the_pages_of_a_tiff_play_as_a_film_without_its_thumbnail():
    first, *others = map(Image.fromarray, [*FILM, FRAME[:2, :3]])
    first.save("a.tif", save_all=True, append_images=others)
    assert np.array_equal(frames("a.tif"), FILM)


# NetCDF.

PACKED = {"heat": {"dtype": "i2", "scale_factor": 0.25, "add_offset": 5, "_FillValue": -999}}


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (HEAT, {}),
        (HEAT, {"format": "NETCDF3_CLASSIC", "encoding": PACKED}),
        (HEAT, {"group": "runs/first"}),
        (HEAT.sortby("lat"), {}),
        (HEAT.transpose("lon", "lat", "time"), {}),
        (HEAT.rename(time="valid_time").expand_dims(member=[0]), {}),
    ],
)
def test_a_netcdf_variable_plays_north_up_with_its_dates_units_and_map(data, options):
    name = netcdf(data, **options)
    assert np.array_equal(frames(name), FILM)
    field = fields(name)[2]
    assert (field.name, field.units, field.date) == ("heat", "K", "2001-03-01")
    assert field.georeference.bounds == (0, 40, 30, 60)


@pytest.mark.parametrize(
    ("attributes", "date"),
    [
        ({"units": "days since 2001-02-27", "calendar": "360_day"}, "2001-02-30"),
        ({"units": "months since 2001-01-01"}, "time 3 months since 2001-01-01"),
    ],
)
def test_other_calendars_are_kept(attributes, date):
    data = HEAT.assign_coords(time=("time", np.arange(6), attributes))
    assert fields(netcdf(data))[3].date == date


def test_variables_on_one_grid_get_a_panel_each_and_one_can_be_named():
    flags = {"flag_values": np.array([0, 1], "i1"), "flag_meanings": "open_sea land"}
    land = xr.DataArray((FRAME > 9).astype("i1"), dims=("lat", "lon"), attrs=flags)
    edges = ("time", "two"), np.zeros((6, 2))
    name = netcdf(xr.Dataset({"land": land, "heat": HEAT, "cold": -HEAT, "edges": edges}))
    view = open_world_or_data(name).view
    assert [panel.title for panel in view.panels] == ["land", "heat", "cold"]
    assert view.fixed == (True, False, False)
    assert view.layers[0].labels == {0: "open sea", 1: "land"}
    assert np.array_equal(frames(name, 2), -FILM) and np.array_equal(frames("a.nc/cold"), -FILM)


def test_variables_on_different_grids_are_offered_as_a_choice():
    name = netcdf(xr.Dataset({"u": (("j", "i"), FRAME), "v": (("k", "i"), FRAME[1:])}))
    with pytest.raises(ChoiceError, match=r"a.nc holds 2 variables \(u, v\); open one as a.nc/u"):
        open_world_or_data(name)
    with pytest.raises(ChoiceError, match=r'a.nc has no "w" to draw \(u, v\)'):
        open_world_or_data("a.nc/w")


def test_a_variable_that_repeats_a_dimension_does_not_keep_the_others_from_opening():
    with netCDF4.Dataset(name := netcdf(HEAT), "a") as file:
        file.createVariable("covariance", "f4", ("lat", "lat"))
        file.createVariable("kernel", "f4", ("lat", "lat", "lon"))
    assert np.array_equal(frames(name), FILM)


def test_a_fourth_dimension_is_held_at_its_first_value_with_a_notice():
    told = []
    with notices.redirected_to(told.append):
        assert np.array_equal(frames(netcdf(xr.concat([HEAT, -HEAT], "level"))), FILM)
    assert len(told) == 1 and "the first of its 2 values of level" in told[0]


def test_cells_that_were_never_written_have_no_data():
    with netCDF4.Dataset("a.nc", "w") as file:
        for name, size in zip(("time", "y", "x"), FILM.shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("heat", "f4", ("time", "y", "x"))[:4] = FILM[:4]
    assert np.array_equal(frames("a.nc")[:4], FILM[:4]) and np.isnan(frames("a.nc")[4:]).all()


# Worlds or data, and refusals.

BLINKER = np.pad(np.ones((1, 3), np.uint8), 2)


@pytest.mark.parametrize("write", [npy, geotiff, image])
def test_a_pattern_is_a_world_unless_data_is_asked_for(write):
    name = write(BLINKER)
    assert open_world_or_data(name).population == 3
    assert np.array_equal(open_data(name).fields()[0].values, BLINKER)


@pytest.mark.parametrize(
    ("write", "options", "message"),
    [
        (lambda: npy(BLINKER), {"engine": "steam"}, "steam"),
        (lambda: npy(np.eye(200, dtype=bool)), {"memory": 50_000}, "limit is"),
        (lambda: geotiff(BLINKER, nodata=1), {}, "nodata value is 1"),
        (lambda: image(np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8)), {}, "neither colour"),
    ],
)
def test_a_pattern_that_cannot_be_opened_keeps_its_own_message(write, options, message):
    with pytest.raises(ls.LifescopeError, match=message):
        open_world_or_data(write(), **options)


def test_a_geotiff_that_names_a_broken_rule_is_not_shown_as_data():
    with rasterio.open(geotiff(BLINKER * 2), "r+") as file:
        file.update_tags(LIFESCOPE_RULE="B9/S23")
    with pytest.raises(ls.LifescopeError, match="9 neighbours"):
        open_world_or_data("a.tif")


@pytest.mark.parametrize(
    "write",
    [
        lambda: npy(FILM),
        lambda: geotiff(FILM, interleave="band"),
        lambda: netcdf(HEAT),
        lambda: netcdf(HEAT, format="NETCDF3_CLASSIC"),
        lambda: image(np.moveaxis(RGB, 0, -1)),
    ],
)
def test_a_truncated_file_is_refused(write, folder):
    path = folder / write()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(ls.FileError, match="cut short"):
        frames(path)


def test_a_netcdf_header_on_which_the_library_loops_for_ever_is_refused(folder):
    path = folder / netcdf(HEAT)
    # HDF5 never gets past an object of no size in its global heap.
    before, heap, after = path.read_bytes().partition(b"GCOL")
    path.write_bytes(before + heap + after[:12] + bytes(16) + after[28:])
    with pytest.raises(ls.FileError, match="its header cannot be read"):
        frames(path)


def test_a_netcdf_header_that_claims_gigabytes_is_refused(folder):
    path = folder / netcdf(HEAT, format="NETCDF3_CLASSIC")
    doubles = b"_FillValue\0\0" + pack(">i", 6)
    data = path.read_bytes().replace(doubles + pack(">i", 1), doubles + pack(">i", 1 << 28), 1)
    path.write_bytes(data)
    with pytest.raises(ls.FileError, match="its header cannot be read"):
        frames(path)


def test_a_geotiff_with_a_damaged_key_is_refused(folder):
    path = folder / geotiff(np.arange(6, dtype=np.float32).reshape(2, 3))
    # This puts GeoTIFF's key 1025 in a field that does not exist, and hides the size of a pixel.
    data = path.read_bytes().replace(pack("<3H", 1025, 0, 1), pack("<3H", 1025, 7, 9))
    path.write_bytes(data.replace(pack("<2H", 33550, 12), pack("<2H", 33551, 12)))
    with pytest.raises(ls.FileError, match="damaged"):
        frames(path)


def test_an_animation_that_is_cut_anywhere_opens_or_is_refused(folder):
    first, second = (Image.fromarray(np.eye(4, dtype=np.uint8) * grey) for grey in (90, 200))
    first.save(path := folder / "film.gif", save_all=True, append_images=[second])
    whole, refusals = path.read_bytes(), 0
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        try:
            frames(path)
        except ls.FileError:
            refusals += 1
    assert refusals > len(whole) // 2


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: npy(FRAME * 1j), "a.npy holds complex numbers"),
        (lambda: geotiff(FRAME * 1j), "a.tif holds complex numbers"),
        (lambda: npy(FRAME[0]), r"a.npy: the array's shape is \(30,\)"),
        (lambda: netcdf(HEAT[:, 0, 0]), "a.nc has no variable of numbers with rows and columns"),
    ],
)
def test_data_that_cannot_be_drawn_are_refused_with_the_cause(write, message):
    with pytest.raises(ls.FileError, match=message):
        open_world_or_data(write())


@pytest.mark.parametrize("missing", ["xarray", "netCDF4", "rasterio"])
def test_a_missing_extra_is_named_with_its_command(missing, monkeypatch):
    name, extra = (geotiff(FRAME), "gridkit") if missing == "rasterio" else (netcdf(HEAT), "netcdf")
    monkeypatch.setitem(sys.modules, missing, None)
    monkeypatch.setattr(xr.backends, "list_engines", dict)
    with pytest.raises(ls.OptionError, match=rf'run: pip install ".\[{extra}\]"'):
        open_world_or_data(name)


# Series that are larger than memory.


@pytest.mark.parametrize("write", [npy, geotiff, lambda _: netcdf(HEAT)])
def test_only_a_frame_need_fit_in_memory(write):
    name = write(FILM)
    recording = open_world_or_data(name, memory=FILM.nbytes // 2)
    recording.generation = 5
    assert np.array_equal(recording.fields()[0].values, FILM[5])
    assert not recording.sample_fields(32)
    with pytest.raises(ls.LimitError, match=f"a (frame|band) of {name} needs"):
        open_world_or_data(name, memory=FRAME.nbytes // 2)


def test_a_film_whose_file_is_overwritten_says_so():
    recording = open_world_or_data(npy(FILM))
    npy(FILM[:2])
    recording.generation = 5
    with pytest.raises(ls.FileError, match="has been changed or removed on disk; open it again"):
        recording.fields()


@pytest.mark.parametrize("wrap", [lambda one: one, xr.DataArray])
@pytest.mark.parametrize(("per_chunk", "most_chunks"), [(1, 5), (3, 1)])
def test_a_huge_dask_array_is_computed_only_where_it_is_looked_at(wrap, per_chunk, most_chunks):
    computed = []

    def chunk(block_id):
        computed.append(block_id[0])
        return np.broadcast_to(float(block_id[0]), (per_chunk, 2048, 2048))

    chunks = (per_chunk,) * 3000, (2048,), (2048,)
    recording = Recording(wrap(da.map_blocks(chunk, chunks=chunks, meta=np.empty((0,) * 3))), None)
    recording.fields()
    recording.sample_fields(32)
    assert len(computed) <= most_chunks
    recording.generation = 1234 * per_chunk
    assert recording.fields()[0].values[0, 0] == 1234 and computed[-1] == 1234


@pytest.mark.parametrize(("order", "sampled"), [("C", 2), ("F", 0)])
def test_few_frames_of_a_large_memmap_are_sampled_for_its_limits(order, sampled):
    film = np.memmap("sparse", np.float32, "w+", shape=(8, 4096, 4096), order=order)
    assert len(Recording(film, None).sample_fields(32)) == sampled


def test_a_data_array_that_is_still_in_its_file_is_not_loaded_whole(monkeypatch):
    sizes, read = [], xr.backends.netCDF4_.NetCDF4ArrayWrapper._getitem

    def counted(*arguments):
        sizes.append(np.size(values := read(*arguments)))
        return values

    monkeypatch.setattr(xr.backends.netCDF4_.NetCDF4ArrayWrapper, "_getitem", counted)
    with xr.open_dataarray(netcdf(HEAT)) as lazy:
        recording = Recording(lazy, None)
        recording.generation = 4
        assert np.array_equal(recording.fields()[0].values, FILM[4])
    assert max(sizes) == FRAME.size


@pytest.mark.parametrize(("dtype", "code"), [(np.int16, -3), (np.float32, 0.1)])
def test_tags_name_classes_without_a_colour_table_and_no_code_is_hidden(folder, dtype, code):
    name = geotiff(np.array([[code, 2, 7]], dtype), nodata=7)
    with rasterio.open(name, "r+") as file:
        file.update_tags(1, **{f"CLASS_{code}": "sea", "CLASS_7": "none", "CLASS_x": "?"})
    assert open_world_or_data(name).view.layers[0].labels == {code: "sea", 2: "2"}
