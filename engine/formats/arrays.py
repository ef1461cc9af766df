"""Arrays from users, and the files that hold one: `.npy` and GeoTIFF."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.cells.bits import States
from lifescope.engine.errors import FileError, OptionError
from lifescope.engine.pattern import LIFE
from lifescope.engine.space.georeference import Place
from lifescope.engine.support.atomic import replacing
from lifescope.engine.support.extras import require
from lifescope.engine.support.memory import Budget

SUFFIXES = (".npy", ".tif", ".tiff")
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_GEO_TAGS = {33550, 33922, 34264, 34735}
_RULE_TAG = "LIFESCOPE_RULE"


def states_of(cells: ArrayLike) -> States:
    try:
        array = np.asarray(cells)
    except ValueError:
        raise OptionError("the rows of the array differ in length") from None
    if array.dtype.kind not in "biuf":
        raise OptionError(f"the array must hold bools or whole numbers, not {array.dtype}")
    if np.ma.is_masked(cells):
        raise OptionError("the array has masked cells; fill them first, as with .filled(0)")
    with np.errstate(invalid="ignore"):
        states = array.astype(np.uint8, copy=False)
    if array.dtype.char not in "?B" and (wrong := states != array).any():
        at = np.unravel_index(wrong.argmax(), array.shape)
        raise OptionError(
            f"the array holds {array[at]} at {[int(n) for n in at]}, "
            "but a state is a whole number from 0 to 255"
        )
    return states


def read(path: Path, budget: Budget) -> tuple[NDArray[Any], Place, str | None] | None:
    """The cells, their place and any rule, if the file's content is of either kind."""
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"\x93NUMPY"):
        try:
            cells = np.load(path, mmap_mode="r", allow_pickle=False)
        except Exception:  # A damaged header raises whatever numpy's parser meets.
            raise FileError(f"{path}: the array is damaged, cut short, or holds objects") from None
        budget.check(2 * cells.size, str(path))
        return cells, Place(cells.shape, cells.dtype), None
    return _read_geotiff(path, budget) if start.startswith(_TIFF) and _is_geotiff(path) else None


def _is_geotiff(path: Path) -> bool:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        header = file.read(16)
        try:
            tags = ImageFileDirectory_v2(header if b"+" in header[2:4] else header[:8])
            file.seek(tags.next)
            tags.load(file)
        except Exception:  # The picture reader says what is wrong with it.
            return False
    return not _GEO_TAGS.isdisjoint(tags)


def _read_geotiff(path: Path, budget: Budget) -> tuple[NDArray[Any], Place, str | None]:
    rasterio = require("rasterio", "gridkit", "GeoTIFF")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.open(path.absolute(), driver="GTiff") as file,
        ):
            if file.count != 1:
                raise FileError(f"{path} has {file.count} bands; save the one with the cells alone")
            if file.transform.b or file.transform.d:
                raise FileError(f"{path} is rotated; warp it to be north-up first")
            budget.check(file.width * file.height * np.dtype(file.dtypes[0]).itemsize, str(path))
            # A mask band marks missing cells as a nodata value does.
            cells = file.read(1, masked=file.nodata is None)
            place = Place(cells.shape, cells.dtype, tuple(file.bounds), file.crs, file.nodata)
            return cells, place, file.tags().get(_RULE_TAG)
    except rasterio.errors.RasterioError:
        raise FileError(f"{path}: the GeoTIFF is damaged or cut short") from None


def check_writable(path: Path, place: Place | None, rule: str) -> None:
    """Data that came as an array can go back as one, whatever was done with it."""
    if path.suffix.lower() != ".npy":
        if place is None or place.bounds is None:
            raise FileError(f"{path}: this world has no place on a map; save as .rle")
        require("rasterio", "gridkit", "GeoTIFF")
    elif place is None and not re.fullmatch(rf"{LIFE}(:P[1-9]\d*,[1-9]\d*)?", rule):
        raise FileError(f"{path}: an array cannot hold the rule and edges {rule}; save as .rle")


def write(path: Path, states: States, place: Place | None, rule: str) -> None:
    if not states.size:
        raise FileError(f"{path}: there are no cells to make an array of; save as .rle")
    values = place.values(states) if place else states
    with replacing(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, values)
            return
        assert place and place.bounds
        rasterio = require("rasterio", "gridkit", "GeoTIFF")
        height, width = values.shape
        profile = {
            "driver": "GTiff",
            "width": width,
            "height": height,
            "count": 1,
            "dtype": np.uint8 if values.dtype == bool else values.dtype,
            "crs": place.crs,
            "nodata": place.nodata,
            "transform": rasterio.transform.from_bounds(*place.bounds, width, height),
            "compress": "deflate",
        }
        with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
            with memory.open(**profile) as raster:
                raster.write(values.astype(profile["dtype"], copy=False), 1)
                raster.update_tags(**{_RULE_TAG: rule})
            file.write(memory.getbuffer())
