"""Reads an xarray DataArray's name, date and geographic position, and orients it for drawing.

North is drawn up, and east to the right.
"""

import sys
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.grid.georeference import Georeference

_X_NAMES = "x", "lon", "long", "longitude", "rlon", "easting"
_Y_NAMES = "y", "lat", "latitude", "rlat", "northing"
_MOST_UNEVENNESS = 0.01  # The share of a cell by which a regular coordinate may be off.


def is_data_array(thing: object) -> bool:
    """Return whether this is a DataArray, without importing xarray to find out."""
    xarray = sys.modules.get("xarray")
    return bool(xarray and isinstance(thing, xarray.DataArray))


def time_dimension(data: Any) -> Any:
    """Return the dimension of a DataArray to play as the frames of an animation, or None.

    It is the dimension named "time". Failing that, in an array with x and y, it is the last
    dimension, unless that is x or y or could be colour channels. A 2-D array has none.
    """
    if data.ndim < 3:
        return None
    if (time := _named(data, ("time",))) is not None:
        return time
    on_map = map_dimensions(data)
    is_last_apart = on_map and data.dims[-1] not in on_map
    return data.dims[-1] if is_last_apart and data.shape[-1] not in (1, 3, 4) else None


def map_dimensions(data: Any) -> tuple[Any, Any] | None:
    """Return a DataArray's dimensions that have names like y and x, or None if it lacks either."""
    found = _named(data, _Y_NAMES), _named(data, _X_NAMES)
    return None if None in found else found


def name_of(data: Any) -> str:
    """Return a DataArray's name for a legend, as its own `plot` method would choose it, or ""."""
    names = data.attrs.get("long_name"), data.attrs.get("standard_name"), data.name
    return next((one for one in names if one and isinstance(one, str)), "")


def units_of(data: Any) -> str:
    return str(data.attrs.get("units") or "")


def date_of(data: Any) -> str:
    """Return the time of one frame of a DataArray as text, or ""."""
    for name, coordinate in data.coords.items():
        if coordinate.size != 1:
            continue
        value = coordinate.to_numpy().ravel()[0]
        if coordinate.dtype.kind == "M" or hasattr(value, "calendar"):
            return _date_text(value)
        if str(name).lower() == "time" and coordinate.dtype.kind in "iuf":
            return f"{name} {value:.10g} {units_of(coordinate)}".strip()
    return ""


def _date_text(date: Any) -> str:
    """Return a numpy or cftime date as text, leaving out zero seconds and a time of midnight."""
    text = str(date).replace("T", " ", str(date) != "NaT")
    text = text.rstrip("0").removesuffix(".") if "." in text else text
    return text.removesuffix(":00").removesuffix(" 00:00")


class Axis(NamedTuple):
    """The coordinate of a DataArray's rows or columns."""

    name: str
    values: Any
    """The coordinate, such as latitude, of each row or column of an array, in drawing order."""

    def text_at(self, index: int) -> str:
        """Return the name and the value of one row's or column's coordinate, as in "lat 52.25"."""
        value = self.values[index]
        if (kind := self.values.dtype.kind) in "fM":
            value = f"{value:.7g}" if kind == "f" else _date_text(value)
        return f"{self.name} {value}"

    def agrees_with(self, other: "Axis") -> bool:
        """Return whether two axes of equal length have the same values, apart from rounding."""
        if not {self.values.dtype.kind, other.values.dtype.kind} <= set("iuf"):
            return bool(np.array_equal(self.values, other.values))
        gaps = np.abs(np.diff(self.values.astype(float)))
        slack = _MOST_UNEVENNESS * gaps.min() if gaps.size else 0
        return bool(np.allclose(self.values, other.values, 1e-7, slack))


class Orientation(NamedTuple):
    """The transpose and reordering that put an array's rows and columns in drawing order."""

    is_transposed: bool = False
    rows: Any = slice(None)
    columns: Any = slice(None)
    axes: tuple[Axis | None, ...] = None, None
    """A DataArray's row and column coordinates, such as latitude, with None for one it lacks."""

    @classmethod
    def of(cls, data: Any, has_channels: bool) -> "Orientation":
        """Return the orientation in which a DataArray's coordinates rise upwards and rightwards."""
        end = data.ndim - has_channels
        rows, columns = data.dims[end - 2 : end]
        is_x_first = (rows, columns) == (_named(data, _X_NAMES), _named(data, _Y_NAMES))
        if is_transposed := is_x_first and columns in data.coords:
            rows, columns = columns, rows
        orders = _order(data, rows, falling=True), _order(data, columns)
        axes = (
            Axis(str(one), data[one].to_numpy()[order]) if one in data.coords else None
            for one, order in zip((rows, columns), orders, strict=True)
        )
        return cls(is_transposed, *orders, tuple(axes))

    @property
    def is_from_coordinates(self) -> bool:
        """Whether an array has a coordinate, such as latitude, on at least one of its two axes."""
        return any(self.axes)

    @property
    def changes_nothing(self) -> bool:
        """Whether an array can be drawn as it is stored, with no transpose or reordering."""
        orders = self.rows, self.columns
        is_forwards = all(isinstance(one, slice) and one.step != -1 for one in orders)
        return is_forwards and not self.is_transposed

    def coordinates_at(self, row: int, column: int) -> str:
        """Return a cell's coordinates as text, such as "lon 4.5, lat 52.25".

        The text is empty if neither the array's rows nor its columns have coordinates.
        """
        pairs = zip(self.axes[::-1], (column, row), strict=True)
        return ", ".join(axis.text_at(index) for axis, index in pairs if axis)

    def applied_to(self, values: Any) -> Any:
        """Return an array transposed and reordered into drawing order.

        The result is a numpy view, unless the rows or columns are unsorted and have to be copied.
        """
        turned = values.swapaxes(0, 1) if self.is_transposed else values
        return turned[self.rows][:, self.columns]


def _order(data: Any, dimension: Any, falling: bool = False) -> Any:
    """Return the numpy index that sorts a DataArray along a dimension by its coordinate.

    Only a coordinate of numbers or dates is sorted. With any other, the order stays as it is.
    """
    if dimension not in data.coords or data[dimension].dtype.kind not in "iufmM":
        return slice(None)
    values = data[dimension].to_numpy()
    rises, falls = (values[1:] >= values[:-1]).all(), (values[1:] <= values[:-1]).all()
    if rises or falls:
        return slice(None, None, 1 if (falls if falling else rises) else -1)
    return np.argsort(values)[:: -1 if falling else 1]


def georeference_of(data: Any, shape: tuple[int, ...]) -> Georeference:
    """Return a DataArray's `Georeference`, with map bounds if its x and y are evenly spaced."""
    across, down = (_edges(data, _named(data, names)) for names in (_X_NAMES, _Y_NAMES))
    if not (across and down):
        return Georeference(shape, data.dtype)
    # rioxarray, and NetCDF's conventions, keep the CRS in an attribute of a coordinate.
    crs = next(filter(None, (one.attrs.get("crs_wkt") for one in data.coords.values())), None)
    return Georeference(shape, data.dtype, (across[0], down[0], across[1], down[1]), crs)


def _edges(data: Any, dimension: Any) -> tuple[float, float] | None:
    """Return the outer edges of a DataArray's cells along a dimension, in its coordinate.

    Return None unless the coordinate holds evenly spaced numbers.
    """
    if dimension not in data.coords or data[dimension].dtype.kind not in "iuf":
        return None
    middles = np.sort(data[dimension].to_numpy().astype(float))
    step = (middles[-1] - middles[0]) / max(1, len(middles) - 1)
    if not (step > 0 and np.allclose(np.diff(middles), step, _MOST_UNEVENNESS, 0)):
        return None
    return float(middles[0] - step / 2), float(middles[-1] + step / 2)


def _named(data: Any, names: tuple[str, ...]) -> Any:
    """Return a DataArray's first dimension whose lower-cased name is in `names`, or None."""
    return next((one for one in data.dims if str(one).lower() in names), None)
