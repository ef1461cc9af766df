"""Reads a GeoTIFF as data, with north at the top.

What the file says of its bands decides how they are shown:

    red, green and blue    a picture in those colours
    a colour table         classes, named by tags such as CLASS_1, or by GDAL's a.tif.aux.xml
    such names, no table   classes, in default colours
    anything else          numbers, after each band's scale and offset. Several bands make a film
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from lifescope.engine.data_files import images
from lifescope.engine.data_files.quantity import Quantity, check_real, is_dead_or_alive
from lifescope.engine.formats import geotiff
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.models.field import Field
from lifescope.engine.models.frame_series import FrameSeries
from lifescope.engine.models.layer import Layer
from lifescope.engine.system import notices
from lifescope.engine.system.errors import printable, reporting_damage
from lifescope.engine.system.extras import require
from lifescope.engine.system.memory import Budget

_RGB = ["red", "green", "blue"]
_CACHE_BYTES = 64 << 20  # By default GDAL fills 5% of RAM with the bands that it has read.
# These TIFF fields give a band's bits, the bands' meaning, their count, and their type of number.
_BITS, _PHOTOMETRIC, _BANDS, _NUMBER_TYPE = 258, 262, 277, 339
_GREY, _FLOAT = 1, 3
_MOST_UNNAMED = 20  # A raster with more unnamed values than this holds measurements, not classes.
_GDAL_FIELDS = {42112, 42113}  # These TIFF fields hold GDAL's tags and its nodata value.


def recognises(path: Path) -> bool:
    """Return whether a file is a TIFF with map coordinates, or one that Pillow cannot read."""
    if not (fields := geotiff.first_directory(path)):
        return False
    with warnings.catch_warnings(action="ignore"):
        is_stack = fields.get(_PHOTOMETRIC) == _GREY and fields.get(_BANDS, 1) != 1
        is_float = _FLOAT in np.ravel(fields.get(_NUMBER_TYPE, 1))
        is_odd_float = is_float and fields.get(_BITS) != (32,)
    is_beyond_pillow = is_stack or is_odd_float or not images.recognises(path)
    return is_beyond_pillow or not _GDAL_FIELDS.isdisjoint(fields) or geotiff.recognises(path)


def read(path: Path, budget: Budget) -> Quantity:
    with _reading(path) as rasterio:
        file = rasterio.open(path.absolute(), driver="GTiff")
        # numpy has no type for GDAL's complex integers.
        dtype = np.dtype(complex if file.dtypes[0].startswith("complex") else file.dtypes[0])
        check_real(dtype, str(path))
        meanings = [one.name for one in file.colorinterp]
        is_colour = meanings in (_RGB, [*_RGB, "alpha"])
        bands = [band for band, meaning in enumerate(meanings) if meaning != "alpha"] or [0]
        is_film = len(bands) > 1 and not is_colour
        scales, offsets, descriptions = file.scales, file.offsets, file.descriptions
        is_scaled = not is_colour and (set(scales) != {1} or set(offsets) != {0})
        cell_bytes = dtype.itemsize * (file.count if is_colour else 1)
        frame_bytes = file.width * file.height * (8 if is_scaled else cell_bytes)
        budget.check(frame_bytes, f"a band of {path}" if is_film else str(path))
        bounds, rows, columns = _placement(file)
        crs = file.crs if bounds else None
        # Where the bands are interleaved, GDAL decodes all of them to read one, and caches them.
        is_interleaved = file.count > 1 and file.profile.get("interleave") == "pixel"
        settings = {} if is_interleaved else {"GDAL_CACHEMAX": _CACHE_BYTES}
        name = "" if is_film or is_colour else descriptions[0] or ""
        units = (file.units[0] or "") if len({file.units[band] for band in bands}) == 1 else ""
        captions = [descriptions[band] or f"band {band + 1}" for band in bands] if is_film else [""]

    def read_frame(number: int) -> Field:
        band = bands[number]
        with _reading(path, **settings):
            values = _colours_in(file) if is_colour else file.read(band + 1, masked=True)
        if is_scaled:
            values = values.astype(float) * scales[band] + offsets[band]
        values = (values if np.ma.is_masked(values) else np.ma.getdata(values))[rows, columns]
        georeference = Georeference(values.shape[:2], values.dtype, bounds, crs)
        return Field(values, georeference, name=name, units=units, date=captions[number])

    names_a_rule = geotiff.RULE_TAG in file.tags()
    if is_film:
        together = file.count if is_interleaved else 1
        frames = FrameSeries(len(bands), read_frame, frame_bytes * together)
        return Quantity(frames, is_pattern=names_a_rule)
    with file:
        field = read_frame(0)
        has_classes = meanings[0] == "palette" and not is_scaled
        colours = _class_colours(file, field) if has_classes else None
        names = {} if is_scaled or is_colour else _class_names(path, file.tags(1))
    if colours:
        labels = {code: name for code, name in names.items() if code in colours}
    else:
        labels = _label_every_code(field, names) if names else {}
    layer = Layer(colors=colours, labels=labels or None)
    return Quantity(FrameSeries.of([field]), layer, names_a_rule or is_dead_or_alive(field.values))


@contextmanager
def _reading(path: Path, **settings: int) -> Iterator[Any]:
    """Yield the module rasterio with GDAL's `settings`, and turn its errors into `FileError`."""
    rasterio = require("rasterio", "gridkit", "GeoTIFF")
    with (
        reporting_damage(path, "GeoTIFF"),
        warnings.catch_warnings(action="ignore"),
        rasterio.Env(**settings),
    ):
        yield rasterio


def _placement(file: Any) -> tuple[tuple[float, float, float, float] | None, slice, slice]:
    """Return a raster's bounds on its map, and the row and column slices that put north up.

    The bounds are None if the raster has no map, or is rotated on its map.
    """
    transform = file.transform
    if transform.b or transform.d:
        name = Path(file.name).name
        notices.tell(printable(f"{name} is rotated, so it is shown without map coordinates"))
    if transform.b or transform.d or transform.is_identity or transform.is_degenerate:
        return None, slice(None), slice(None)
    left, right = sorted((transform.c, transform.c + transform.a * file.width))
    bottom, top = sorted((transform.f, transform.f + transform.e * file.height))
    rows = slice(None, None, -1 if transform.e > 0 else 1)
    columns = slice(None, None, -1 if transform.a < 0 else 1)
    return (left, bottom, right, top), rows, columns


def _colours_in(file: Any) -> Any:
    """Return an RGB raster as `[row, column, channel]`, masked where no band has data."""
    values = np.ascontiguousarray(np.moveaxis(file.read(), 0, -1))
    is_missing = (file.read_masks() == 0)[:3].all(axis=0)
    return np.ma.array(values, mask=np.repeat(is_missing[..., None], file.count, axis=2))


def _class_colours(file: Any, field: Field) -> dict[int, str] | None:
    """Return the colour of each cell value that occurs in a GeoTIFF with a colour table.

    Other values are left out, because GDAL pads a colour table with unused entries.
    """
    table = file.colormap(1)
    codes = np.unique(np.ma.compressed(field.values)).tolist()
    return {code: "#" + bytes(table[code]).hex() for code in codes if code in table} or None


def _class_names(path: Path, tags: dict[str, str]) -> dict[float, str]:
    """Return the category name, such as "forest", that a GeoTIFF gives each cell value.

    The names come from a band's tags, or else from the .aux.xml file beside the GeoTIFF.
    """
    names: dict[float, str] = {}
    with suppress(OSError, ElementTree.ParseError, LookupError, ValueError):
        sidecar = ElementTree.parse(path.with_name(path.name + ".aux.xml"))
        categories = sidecar.findall("PAMRasterBand[@band='1']/CategoryNames/Category")
        names = {code: one.text for code, one in enumerate(categories) if one.text}
    for tag, name in tags.items():
        if name and tag.startswith("CLASS_"):
            with suppress(ValueError):
                names[float(tag.removeprefix("CLASS_"))] = name
    return names


def _label_every_code(field: Field, names: dict[float, str]) -> dict[float, str]:
    """Return a legend label for each cell value in a raster of categories, such as land uses.

    A value that is not in `names` is labelled with its number, since it would otherwise not be
    drawn. The result is empty if the raster seems to hold measurements instead.
    """
    found = np.unique(np.ma.compressed(field.values))
    found = found[np.isfinite(found)]
    if len(found) > len(names) + _MOST_UNNAMED:
        return {}
    # The float32 nearest to 0.1 is the code 0.1, which its shortest text gives.
    codes = [float(str(one)) for one in found] if found.dtype.kind == "f" else found.tolist()
    labels = {code: names.get(code, f"{code:.15g}") for code in codes}
    return labels if names.keys() & labels.keys() else {}
