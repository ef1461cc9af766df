"""Defines `Field`: a model's array of numbers or colours to draw, with any geographic position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.arrays import NUMBER_KINDS, is_grid, to_numpy
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import PARITIES, Topology
from lifescope.engine.models import data_arrays
from lifescope.engine.models.data_arrays import Orientation
from lifescope.engine.models.device_cells import DeviceCells, is_on_device
from lifescope.engine.system.errors import OptionError, describe_value, quoted

CHANNELS = 3, 4
"""The lengths of a last axis that is taken as colour: RGB and RGBA."""

Values = NDArray[Any] | DeviceCells
"""An array in the host's memory or a device's. `np.asarray` copies a device's array whole."""

_UNCHANGED = Orientation()
_MOST_SHIFT = 0.01  # The edges of two layers may differ by this fraction of a cell.


class FieldLayout(NamedTuple):
    """The shape, geographic position, orientation, name and units of a model's displayed array.

    These are fixed for the whole run.
    """

    georeference: Georeference
    orientation: Orientation = _UNCHANGED
    name: str = ""
    units: str = ""

    @property
    def has_coordinates(self) -> bool:
        """Whether geographic bounds or a DataArray's coordinates say which way up an array is."""
        return bool(self.georeference.bounds) or self.orientation.is_from_coordinates

    def describe(self) -> tuple[Any, ...]:
        """Return an array's geographic position, orientation, name and units as data to pickle."""
        *order, axes = self.orientation
        coordinates = [one and tuple(one) for one in axes]
        return dict(vars(self.georeference)), order, coordinates, self.name, self.units

    @classmethod
    def from_description(cls, described: tuple[Any, ...]) -> "FieldLayout":
        georeference, (is_transposed, rows, columns), coordinates, name, units = described
        axes = tuple(data_arrays.Axis(*one) if one else None for one in coordinates)
        orientation = Orientation(is_transposed, rows, columns, axes)
        return cls(Georeference(**georeference), orientation, name, units)

    def oriented_like(self, others: Sequence["FieldLayout"]) -> "FieldLayout":
        """Return this array's `FieldLayout`, changed to transpose and flip it like another array.

        That is the first of `others` whose shape fits. If this array has coordinates of its own,
        such as latitude, nothing is changed.
        """
        for other in () if self.has_coordinates else others:
            shape = other.georeference.shape
            if self.georeference.shape == shape[:: -1 if other.orientation.is_transposed else 1]:
                georeference = replace(self.georeference, shape=shape)
                return self._replace(georeference=georeference, orientation=other.orientation)
        return self

    def placed_like(self, others: Sequence["FieldLayout"]) -> "FieldLayout":
        """Return this array's `FieldLayout`, with a geographic position taken from another array.

        That is the first of `others` that has a position and the same shape. If this array has a
        position of its own, nothing is changed.
        """
        own = self.georeference
        for other in (one.georeference for one in others):
            if other.bounds and not own.bounds and other.shape == own.shape:
                placed = replace(other, dtype=own.dtype, nodata=own.nodata)
                return self._replace(georeference=placed)
        return self

    def difference_from(self, other: "FieldLayout") -> str:
        """Return how two layers' grids differ, such as "shapes, 2×3 and 3×2", or else ""."""
        ours, theirs = both = self.georeference, other.georeference
        if ours.shape != theirs.shape:
            return "shapes, " + " and ".join("{}×{}".format(*one.shape) for one in both)
        if not (ours.bounds and theirs.bounds) or ours.bounds == theirs.bounds:
            pairs = zip(self.orientation.axes, other.orientation.axes, strict=True)
            unlike = (one for one, its in pairs if one and its and not one.agrees_with(its))
            if axis := next(unlike, None):
                return f"coordinates along {quoted(axis.name)}"
        if not (ours.bounds and theirs.bounds):
            return ""
        cells = [
            f"{one.hexagons} hexagons with {one.shifted_rows} rows shifted"
            if one.hexagons
            else "rectangles"
            for one in both
        ]
        if cells[0] != cells[1]:
            return "cells, " + " and ".join(cells)
        # Different strings can name the same CRS, so at least one must be a CRS object.
        names = [getattr(one.crs, "name", "another") for one in both]
        if ours.crs and theirs.crs and names != ["another"] * 2 and ours.crs != theirs.crs:
            return "coordinate systems, " + " and ".join(names)
        left, bottom, right, top = ours.bounds
        cell = min(abs(right - left), abs(top - bottom)) / max(ours.shape)
        if np.allclose(ours.bounds, theirs.bounds, 0, _MOST_SHIFT * cell):
            return ""
        edges = (", ".join(f"{edge:.10g}" for edge in one) for one in (ours.bounds, theirs.bounds))
        return "bounds, ({}) and ({})".format(*edges)


@dataclass(frozen=True, eq=False)
class Field:
    """The 2-D array that one layer of a model shows.

    It may share memory with the model's state, so a step may change it.
    """

    values: Values
    """The model's cells as `[row, column]` or `[row, column, channel]`, perhaps a masked array."""
    georeference: Georeference
    orientation: Orientation = _UNCHANGED
    name: str = ""
    """The name of the xarray DataArray that this displayed array came from, or ""."""
    units: str = ""
    date: str = ""
    """The date of a displayed array's data as text, or a caption such as "band 1", or else ""."""

    @classmethod
    def of(cls, view: Any, earlier: FieldLayout | None = None) -> "Field":
        """Make a `Field` from `view`, the array to draw for one frame of a simulation.

        If `earlier` is given, the new frame reuses the geographic position, orientation, name and
        units in it. `view` may be a `Field` already, as it is when a data file gives the position.
        """
        if isinstance(view, Field):
            check_shape(view.georeference.shape, (earlier or view).georeference.shape)
            return replace(view, georeference=(earlier or view).georeference)
        georeference, orientation, name, units = earlier or (None, _UNCHANGED, "", "")
        date = ""
        values = array_of(view)
        if values.ndim == 3 and 1 in (values.shape[0], values.shape[2]) and not is_colour(values):
            values = values[0] if values.shape[0] == 1 else values[:, :, 0]
        if not (values.size and (values.ndim == 2 or is_colour(values))):
            raise OptionError(
                "an array to draw needs rows and columns, and perhaps 3 or 4 colours, but its "
                f"shape is {values.shape}; use Simulation with a view= that returns such an array"
            )
        if data_arrays.is_data_array(view):
            has_channels = view.ndim == 3 and view.shape[2] in (1, *CHANNELS)
            own = Orientation.of(view, has_channels)
            orientation = own if own.is_from_coordinates else orientation
            name, units = name or data_arrays.name_of(view), units or data_arrays.units_of(view)
            date = data_arrays.date_of(view)
        if orientation is not _UNCHANGED:
            values = orientation.applied_to(values)
        if georeference is None and is_grid(view):
            georeference = Georeference.of_grid(view)
        elif georeference is None and data_arrays.is_data_array(view):
            georeference = data_arrays.georeference_of(view, values.shape[:2])
        elif georeference is None:
            georeference = Georeference(values.shape[:2], values.dtype)
        check_shape(values.shape[:2], georeference.shape)
        return cls(values, georeference, orientation, name, units, date)

    def copy(self) -> "Field":
        return replace(self, values=np.asanyarray(self.values).copy())

    def cropped(self, rows: slice, columns: slice) -> "Field":
        """Return this displayed array cut down to `[rows, columns]`, in the host's memory.

        Values on a device are copied in one read. The georeference is still the whole array's.
        """
        return replace(self, values=np.asanyarray(self.values[rows, columns]))

    @property
    def is_on_device(self) -> bool:
        return isinstance(self.values, DeviceCells)

    @property
    def layout(self) -> FieldLayout:
        return FieldLayout(self.georeference, self.orientation, self.name, self.units)

    @property
    def is_colour(self) -> bool:
        return self.values.ndim == 3

    @property
    def board(self) -> Rect:
        """The rectangle of cells that a model's displayed array covers, centred on (0, 0)."""
        height, width = self.georeference.shape
        return Rect.centred(width, height)

    @property
    def topology(self) -> Topology:
        height, width = self.georeference.shape
        shifted = (
            PARITIES.index(self.georeference.shifted_rows) if self.georeference.hexagons else None
        )
        return Topology(width=width, height=height, offset_rows=shifted)

    def part(self, rows: slice, columns: slice) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
        """Return the slice `[rows, columns]` of a model's array, and a mask of cells with no data.

        The mask is None if every cell has data.
        """
        part = np.asanyarray(self.values[rows, columns])
        # Strided values are gathered once, and not again by every pass over them.
        part = part if part.strides[1] == part[:1, :1].nbytes else part.copy()
        is_plain = not (np.ma.isMaskedArray(part) or self.georeference.nodata is not None)
        if is_plain and part.dtype.kind != "f":
            return part, None
        missing = self.is_background(part)
        return np.ma.getdata(part), missing if missing.any() else None

    def is_background(self, part: NDArray[Any]) -> NDArray[np.bool_]:
        """Return which cells in a piece of a model's array are NaN, masked or nodata."""
        values = np.ma.getdata(part)
        missing: NDArray[np.bool_] = np.isnan(values)
        if np.ma.is_masked(part):
            missing |= np.ma.getmask(part)
        if self.georeference.nodata is not None:
            missing |= values == self.georeference.nodata
        return np.asarray(missing.any(axis=2)) if self.is_colour else missing


def has_layout(thing: object) -> bool:
    """Return whether this is a GridKit grid, DataArray or `Field`, which can hold coordinates."""
    return isinstance(thing, Field) or is_grid(thing) or data_arrays.is_data_array(thing)


def is_colour(values: Values) -> bool:
    return values.ndim == 3 and values.shape[2] in CHANNELS


def array_of(thing: Any) -> Values:
    """Convert an array-like to an array of bools or reals to draw, avoiding a copy."""
    array: Values = DeviceCells.of(thing) if is_on_device(thing) else thing
    if not isinstance(array, DeviceCells):
        array = to_numpy(thing, "the array to draw", keeps_mask=True)
    if array.dtype.kind not in NUMBER_KINDS:
        what = "complex numbers" if array.dtype.kind == "c" else describe_value(thing)
        raise OptionError(
            f"only an array of bools or real numbers can be drawn, not {what}; "
            "use Simulation with a view= that makes such an array from the state"
        )
    return array


def check_shape(shape: tuple[int, ...], before: tuple[int, ...]) -> None:
    if shape != before:
        raise OptionError(
            f"the array's shape has changed from {before} to {shape}; it must stay the same"
        )
