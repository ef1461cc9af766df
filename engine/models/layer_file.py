"""Saves one layer of a model as a GeoTIFF or as numpy's `.npy`."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope import hooks
from lifescope.engine.formats import geotiff, npy
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.engine.system import atomic, notices
from lifescope.engine.system.errors import FileError, printable
from lifescope.engine.system.extras import require

Classes = dict[float, tuple[int, int, int, int]]
"""The RGBA colour for each value in an array of categories, such as kinds of land cover."""

SUFFIXES = (*geotiff.SUFFIXES, *npy.SUFFIXES)

_MOST_CODES = 1 << 16  # A TIFF's colour table has at most this many entries.
_WHITE = 255, 255, 255
"""The entry in a TIFF's colour table for an array value that the user gave no colour.

Such a value is transparent on screen, but the table has no transparency.
"""


def save(model: Model, number: int, path: Path) -> None:
    """Save a layer's present values, in the format that the suffix of `path` names."""
    field = model.fields()[number].cropped(slice(None), slice(None))
    if path.suffix.lower() in npy.SUFFIXES:
        _save_npy(np.asanyarray(field.values), path)
    elif path.suffix.lower() not in geotiff.SUFFIXES:
        raise FileError(
            f"{path}: a layer is saved as GeoTIFF or .npy", "end the name in .tif or .npy"
        )
    elif field.georeference.hexagons:
        raise FileError(f"{path}: a GeoTIFF cannot hold hexagons", "save as .npy")
    else:
        classes, labels = hooks.read_classes(model, number)
        _save_geotiff(field, model.view.names[number], classes, labels, path)


def _save_npy(values: NDArray[Any], path: Path) -> None:
    """Save an array as a `.npy` file, with NaN in its masked cells."""
    if np.ma.is_masked(values):
        values = np.where(np.ma.getmask(values), np.nan, np.ma.getdata(values))
    with atomic.replacing(path) as file:
        np.save(file, np.ma.getdata(values))


def _save_geotiff(
    field: Field, name: str, classes: Classes, labels: dict[float, str], path: Path
) -> None:
    rasterio = require("rasterio", "gridkit", "GeoTIFF")
    values, nodata = _with_nodata(field, classes)
    bands = np.moveaxis(np.atleast_3d(values), 2, 0)
    count, height, width = bands.shape
    georeference = field.georeference
    profile = {
        "driver": "GTiff",
        "width": width,
        "height": height,
        "count": count,
        "dtype": bands.dtype,
        "crs": georeference.crs,
        "nodata": nodata,
        "compress": "deflate",
        "bigtiff": "if_safer",
    }
    has_table = bool(classes) and count == 1 and values.dtype in (np.uint8, np.uint16)
    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
        if georeference.bounds:
            profile["transform"] = rasterio.transform.from_bounds(
                *georeference.bounds, width, height
            )
        with memory.open(**profile) as raster:
            if has_table:
                codes = range(np.iinfo(values.dtype).max + 1)
                raster.write_colormap(1, {code: classes.get(code, _WHITE)[:3] for code in codes})
            raster.write(bands)
            raster.descriptions = [printable(name)] * count
            raster.units = [printable(field.units)] * count
            named = {f"CLASS_{code:.15g}": printable(label) for code, label in labels.items()}
            raster.update_tags(1, **named)
        with atomic.replacing(path) as file:
            file.write(memory.getbuffer())
    geotiff.remove_sidecars(path)
    if classes and not has_table:
        notices.tell(
            printable(f"{path.name} has no colours, since its codes are not all from 0 to 65,535")
        )


def _with_nodata(field: Field, classes: Classes) -> tuple[NDArray[Any], float | None]:
    """Return a layer's values in a dtype for a GeoTIFF, and the value that marks missing cells."""
    missing = field.is_background(np.asanyarray(field.values))
    present = np.ma.getdata(field.values)[~missing]
    dtype, nodata = _dtype_for(present, classes), field.georeference.nodata
    # rasterio leaves a file's nodata value in the `fill_value` of a masked array.
    wanted = nodata, None if dtype.kind == "f" else getattr(field.values, "fill_value", None)
    while missing.any():
        fitting = (one for one in (*wanted, *_usual_nodata(dtype)) if _fits(one, dtype))
        unused = (one for one in fitting if one not in classes and not (present == one).any())
        if (nodata := next(unused, None)) is not None:
            break
        dtype = np.dtype(f"{dtype.kind}{2 * dtype.itemsize}" if dtype.itemsize < 8 else float)
    values = np.full(field.values.shape, nodata if missing.any() else 0, dtype)
    values[~missing] = present
    return values, float(nodata) if nodata is not None and _fits(nodata, dtype) else None


def _dtype_for(values: NDArray[Any], classes: Classes) -> np.dtype[Any]:
    """Return a dtype that a GeoTIFF can have, and that holds `values`.

    An array of categories, whose colours are in `classes`, gets unsigned integers if it can, since
    only those may have a colour table.
    """
    if classes:
        codes = np.append(np.unique(values), list(classes))
        if ((codes >= 0) & (codes < _MOST_CODES) & (codes == np.floor(codes))).all():
            return np.min_scalar_type(int(codes.max()))
    if values.dtype.kind == "f":
        return np.dtype(np.float32 if values.itemsize <= 4 else np.float64)
    return np.dtype(np.uint8) if values.dtype.kind == "b" else values.dtype.newbyteorder("=")


def _usual_nodata(dtype: np.dtype[Any]) -> tuple[float, ...]:
    """Return the values that usually mark missing cells in an array of this dtype."""
    return (math.nan,) if dtype.kind == "f" else (-9999, np.iinfo(dtype).min or np.iinfo(dtype).max)


def _fits(value: Any, dtype: np.dtype[Any]) -> bool:
    """Return whether a GeoTIFF of this dtype can have `value` as its nodata value."""
    if value is None or isinstance(value, np.bool_):
        return False
    number = float(value)  # GDAL keeps the value as a float.
    if dtype.kind == "f":
        return not float(np.finfo(dtype).max) < abs(number) < math.inf
    limits = np.iinfo(dtype)
    return number.is_integer() and abs(number) < 2**53 and limits.min <= number <= limits.max
