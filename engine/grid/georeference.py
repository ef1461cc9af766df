"""A finite grid's position on a geographic map, as GridKit and GeoTIFF files describe it."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.topology import Flags, Topology
from lifescope.engine.system.errors import OptionError
from lifescope.engine.system.extras import require


@dataclass(frozen=True)
class Georeference:
    """The properties of the array or map grid that a world came from, apart from its cells.

    They let the cells be written back with the same dtype, nodata value and position on the map.
    """

    shape: tuple[int, ...]
    """The numbers of rows and columns in the array or geographic raster that a world came from."""
    dtype: np.dtype[Any]
    bounds: tuple[float, float, float, float] | None = None
    """The grid's left, bottom, right and top in geographic coordinates, or None if it has none."""
    crs: Any = None
    """The map's coordinate reference system, if it has one."""
    nodata: float | None = None
    """The value that marks a cell as having no data, if there is one."""
    hexagons: str | None = None
    """The orientation of hexagonal cells, "flat" or "pointy" at the top, or None for rectangles.

    With flat-topped hexagons, each row of the array runs north to south, so the row number grows
    with x.
    """
    shifted_rows: str = "odd"
    """The rows of a hexagonal grid's array that are offset by half a cell: "odd" or "even".

    The offset is towards higher column numbers.
    """
    first_middle: tuple[float, float] | None = None
    """The geographic coordinates of cell [0, 0]'s centre if cells are hexagons, or else None."""

    @classmethod
    def of_grid(cls, grid: Any) -> "Georeference":
        """Return the georeference of one of GridKit's bounded grids."""
        gridkit = require("gridkit", "gridkit", "from_grid")
        if not isinstance(grid, gridkit.BoundedRectGrid | gridkit.BoundedHexGrid):
            raise OptionError(
                "from_grid takes a BoundedRectGrid or a BoundedHexGrid; try from_array"
            )
        # A Python number is compared in the cells' own precision, and a numpy float64 is not.
        nodata = np.asarray(grid.nodata_value).item()
        place = cls(grid.data.shape, grid.dtype, grid.bounds, grid.crs, nodata)
        if not isinstance(grid, gridkit.BoundedHexGrid):
            return place
        # Which rows are shifted depends on the bounds too, so ask about one cell.
        with warnings.catch_warnings(action="ignore"):
            left, bottom, right, top = grid.bounds
            cell = grid.cell_at_point([(left + right) / 2, (bottom + top) / 2]).index
            ids = np.vstack([cell, grid.neighbours(cell).index])
            rows, columns = grid.grid_id_to_numpy_id(ids)
            x, y = np.ravel(grid.centroid(cell))
        row = int(rows[0])
        column = int(columns[0])
        is_shifted = columns[rows != row].max() > column
        parity = "odd" if is_shifted == row % 2 else "even"
        place = replace(place, hexagons=grid.shape, shifted_rows=parity, first_middle=(0, 0))
        dx, dy = place.middle_of(row, column)
        return replace(place, first_middle=(float(x - dx), float(y - dy)))

    def fields(self) -> dict[str, Any]:
        """Describe the georeference as plain data for a file. It may include numpy numbers."""
        # The short text of a CRS may name one that is only similar, but its WKT is exact.
        crs = self.crs.to_wkt() if hasattr(self.crs, "to_wkt") else self.crs
        return vars(self) | {"dtype": self.dtype.str, "crs": crs or None}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Georeference":
        """Make a `Georeference` from the dict that `fields` returns, or from its JSON copy."""
        with_tuples: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in fields.items()
        }
        return replace(cls(**with_tuples), dtype=np.dtype(fields["dtype"]))

    def fits(self, topology: Topology) -> bool:
        """Return whether a world is still the size of the array or GIS raster it was made from."""
        return self.shape == (topology.height, topology.width)

    @property
    def cell_aspect(self) -> float:
        """A cell's height divided by its width, in the units of a geographic map.

        It is 1 for hexagonal cells, and for an array that has no map coordinates.
        """
        if not self.bounds or self.hexagons:
            return 1
        left, bottom, right, top = self.bounds
        return abs((top - bottom) / self.shape[0] / ((right - left) / self.shape[1]))

    def missing(self, cells: NDArray[Any]) -> Flags | None:
        """Return which cells of a GIS raster hold its nodata value, or None if it lacks one.

        A nodata value of 0 is taken to mean dead instead.
        """
        if not self.nodata:
            return None
        missing: Flags = np.isnan(cells) if math.isnan(self.nodata) else cells == self.nodata
        if self.nodata == 1 and missing.any():
            raise OptionError(
                "the grid's nodata value is 1, so no cell would be alive; use another nodata value"
            )
        return missing

    @property
    def can_mark_missing(self) -> bool:
        """Whether the geographic raster has a nodata value that can mark missing cells.

        The value must fit the raster's dtype, and be neither 0 nor 1, which mean dead and alive.
        """
        if self.nodata is None or self.nodata in (0, 1) or self.dtype.kind == "b":
            return False
        if self.dtype.kind == "f":
            return True
        limits = np.iinfo(self.dtype)
        return float(self.nodata).is_integer() and limits.min <= self.nodata <= limits.max

    def with_usable_nodata(self, states: int) -> "Georeference":
        """Return this description of a GIS raster, with a nodata value that can mark missing cells.

        If the present value cannot, a new one is chosen. `states` is the rule's number of states,
        and the raster's dtype is widened if those would use up all its values.
        """
        if self.can_mark_missing:
            return self
        if self.dtype.kind in "fi":
            return replace(self, nodata=math.nan if self.dtype.kind == "f" else -1)
        dtype = np.promote_types(self.dtype, np.min_scalar_type(states))
        return replace(self, dtype=dtype, nodata=np.iinfo(dtype).max)

    def values(self, states: States, masked: Flags | None = None) -> NDArray[Any]:
        """Convert cell states to the dtype of the array or GIS raster that they first came from.

        Cells that are True in `masked` get the value `self.nodata`.
        """
        values = states.astype(self.dtype)
        if not np.array_equal(values, states):
            raise OptionError(
                f"a grid of {self.dtype} cannot hold state {states.max()}; use a uint8 grid"
            )
        if self.nodata and (values == self.nodata).any():
            raise OptionError(
                f"state {self.nodata:g} is also the grid's nodata value; use another nodata value"
            )
        if masked is not None:
            values[masked] = self.nodata
        return values

    def to_grid(self, states: States, masked: Flags | None = None) -> Any:
        """Return an array of cell states as a bounded grid of the GIS library GridKit."""
        gridkit = require("gridkit", "gridkit", "to_grid")
        values = self.values(states, masked)
        options = {
            "bounds": self.bounds or (0, 0, *self.shape[::-1]),
            "crs": self.crs,
            "nodata_value": self.nodata,
        }
        if self.hexagons:
            # gridkit repeats the warnings that the user had on making the grid.
            with warnings.catch_warnings(action="ignore"):
                return gridkit.BoundedHexGrid(values, shape=self.hexagons, **options)
        return gridkit.BoundedRectGrid(values, **options)

    def middle_of(self, row: int, column: int) -> tuple[float, float]:
        """Return the map coordinates of a cell's centre. The grid must have `bounds`."""
        assert self.bounds
        left, bottom, right, top = self.bounds
        rows, columns = self.shape
        if self.first_middle is None:
            x = left + (column + 0.5) * (right - left) / columns
            y = top - (row + 0.5) * (top - bottom) / rows
            return x, y
        x, y = self.first_middle
        along = column + (row % 2) * (0.5 if self.shifted_rows == "odd" else -0.5)
        if self.hexagons == "flat":
            return x + row * (right - left) / rows, y - along * (top - bottom) / columns
        return x + along * (right - left) / columns, y - row * (top - bottom) / rows

    @property
    def decimals(self) -> int:
        """The decimal places needed to tell neighbouring cells' geographic coordinates apart."""
        assert self.bounds
        return max(
            0, 1 - math.floor(math.log10((self.bounds[2] - self.bounds[0]) / max(self.shape)))
        )
