"""Reads the variables of a NetCDF file that have rows and columns, through xarray.

xarray applies scales and fill values and decodes dates. Each frame stays a DataArray, so it keeps
its coordinates, its date and its units. Of a variable's dimensions:

    two are drawn        those with names like x and y or lon and lat, or else the last two
    one plays as a film  the one that holds dates or is named time, or else the first that is left
    any others           are held at their first value, with a notice
"""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lifescope.engine.data_files.netcdf_check import checking_header
from lifescope.engine.data_files.quantity import Quantity
from lifescope.engine.formats.reading import NETCDF_MAGIC
from lifescope.engine.grid.arrays import NUMBER_KINDS
from lifescope.engine.models import data_arrays
from lifescope.engine.models.frame_series import FrameSeries
from lifescope.engine.models.layer import Layer
from lifescope.engine.system import notices
from lifescope.engine.system.errors import ChoiceError, FileError, printable, quoted
from lifescope.engine.system.extras import require
from lifescope.engine.system.memory import Budget

_MOST_PANELS = 9
_NEVER_WRITTEN = 9.969209968386869e36  # NetCDF fills unwritten floats with this by default.

_library_lock = threading.Lock()
"""The lock held for each use of the NetCDF library, which two threads must not enter at once."""


def recognises(path: Path) -> bool:
    # A pipe can be read only once, so it is never examined.
    if os.path.isfile(path):  # noqa: PTH113 (never raises)
        with suppress(OSError), path.open("rb") as file:
            return file.read(4) in NETCDF_MAGIC
    return False


def read(path: Path, wanted: str | None, budget: Budget) -> dict[str, Quantity]:
    """Return the NetCDF variable called `wanted`, or all that can be drawn if it is None.

    Raise `ChoiceError` if the file lacks `wanted`, or if its variables cannot share one picture
    because they are too many or have different dimensions.
    """
    with checking_header(path):
        xarray = require("xarray", "netcdf", "NetCDF")
    if not any(one.guess_can_open(path) for one in xarray.backends.list_engines().values()):
        require("netCDF4", "netcdf", "NetCDF")
    with _reading(path):
        try:
            arrays = _drawable(_open(xarray, path, decodes_times=True))
        except (ValueError, OverflowError):  # Times such as "months since 1990" stay as numbers.
            arrays = _drawable(_open(xarray, path, decodes_times=False))
    if not arrays:
        raise FileError(f"{path} has no variable of numbers with rows and columns to draw")
    if wanted in arrays:
        arrays = {wanted: arrays[wanted]}
    elif wanted or len(arrays) > _MOST_PANELS or not _share_dimensions(arrays):
        cause = f"has no {quoted(wanted)} to draw" if wanted else f"holds {len(arrays)} variables"
        raise ChoiceError.among(str(path), cause, list(arrays))
    return {name: _quantity_of(array, path, budget) for name, array in arrays.items()}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Hold the NetCDF library's lock, and turn any error in reading `path` into `FileError`."""
    try:
        with _library_lock, warnings.catch_warnings(action="ignore"):
            yield
    except MemoryError:
        raise
    except Exception as error:  # Each back end raises whatever its parser meets.
        reason = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise FileError(
            f"{path}: the NetCDF file is damaged, cut short or still being written "
            f"({quoted(reason, 80)})"
        ) from None


def _open(xarray: Any, path: Path, decodes_times: bool) -> dict[str, Any]:
    """Return a NetCDF file's variables by name, without reading their values.

    A variable inside a group is named `group/variable`.
    """
    with path.open("rb") as file:
        is_classic = file.read(3) == b"CDF"
    options = {"cache": False, "decode_coords": "all", "decode_timedelta": False}
    options["decode_times"] = decodes_times
    if is_classic:
        groups = {"/": xarray.open_dataset(path.absolute(), **options)}
        # The library makes up zeros for whatever is missing from a file in the classic format.
        if sum(map(_stored_bytes, groups["/"].variables.values())) > path.stat().st_size:
            raise EOFError("its variables need more bytes than it has")
    else:
        groups = xarray.open_groups(path.absolute(), **options)
    return {
        f"{group}/{name}".lstrip("/"): array
        for group, dataset in groups.items()
        for name, array in dataset.data_vars.items()
    }


def _stored_bytes(variable: Any) -> int:
    return int(variable.size * np.dtype(variable.encoding.get("dtype", "u1")).itemsize)


def _drawable(arrays: dict[str, Any]) -> dict[str, Any]:
    """Return the NetCDF variables that hold numbers and have at least two dimensions.

    If any of them has dimensions named like x and y, only such variables are returned. One that
    repeats a dimension, as a covariance matrix does, is left out, since xarray cannot index it.
    """
    grids = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind in NUMBER_KINDS
        and array.size
        and 1 < array.ndim == len(set(array.dims))
    }
    maps = {name: one for name, one in grids.items() if data_arrays.map_dimensions(one)}
    return maps or grids


def _split_dimensions(array: Any) -> tuple[list[Any], list[Any]]:
    """Return the two dimensions of a NetCDF variable that are drawn, and a list of the others.

    The first of the others, if there are any, is the one that plays as a film.
    """
    by_role = sorted(array.dims, key=lambda one: not _is_time(array, one))
    on_map = data_arrays.map_dimensions(array) or by_role[-2:]
    others = [one for one in by_role if one not in on_map]
    others.sort(key=lambda one: array.sizes[one] == 1)
    return [one for one in array.dims if one in on_map], others


def _is_time(array: Any, dimension: Any) -> bool:
    # xarray moves the units of the dates that it decodes to `encoding`.
    units = (array[dimension].attrs | array[dimension].encoding).get("units")
    return " since " in str(units) or str(dimension).lower() == "time"


def _share_dimensions(arrays: dict[str, Any]) -> bool:
    """Return whether NetCDF variables all have one grid, and at most one time axis among them."""
    grids: set[tuple[Any, ...]] = set()
    time_axes: set[Any] = set()
    for name, array in arrays.items():
        on_map, others = _split_dimensions(array)
        grids.add((name.rpartition("/")[0], *on_map))
        time_axes.update(one for one in others[:1] if array.sizes[one] > 1)
    return len(grids) == 1 and len(time_axes) <= 1


def _quantity_of(array: Any, path: Path, budget: Budget) -> Quantity:
    on_map, others = _split_dimensions(array)
    for held in others[1:]:
        if array.sizes[held] > 1:
            notices.tell(
                printable(
                    f"{path.name}: {array.name} is shown at the first of its {array.sizes[held]} "
                    f"values of {held}; to see another, select it with xarray and call ls.show"
                )
            )
    array = array.isel(dict.fromkeys(others[1:], 0))
    length = array.sizes[others[0]] if others else 1
    budget.check(array.nbytes // length, f"a frame of {path}")
    series = FrameSeries.of(array.transpose(others[0], *on_map) if others else [array])

    def read_frame(number: int) -> Any:
        with _reading(path):
            frame = series.read(number).compute()
        is_unwritten = frame.dtype.kind == "f" and frame.to_numpy() == _NEVER_WRITTEN
        if np.any(is_unwritten):
            return frame.copy(data=np.where(is_unwritten, np.nan, frame))
        return frame

    layer = Layer(name=data_arrays.name_of(array), labels=_class_names(array))
    return Quantity(replace(series, read=read_frame), layer)


def _class_names(array: Any) -> dict[int, str] | None:
    """Return the category name of each value of a NetCDF variable, or None if it names none.

    The names come from the attributes `flag_values` and `flag_meanings`.
    """
    codes = np.ravel(array.attrs.get("flag_values", []))
    names = str(array.attrs.get("flag_meanings", "")).split()
    if codes.dtype.kind not in "iu" or len(codes) != len(names) or "flag_masks" in array.attrs:
        return None
    return {int(code): name.replace("_", " ") for code, name in zip(codes, names, strict=True)}
