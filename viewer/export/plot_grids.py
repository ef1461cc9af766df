"""Puts an array of cells on matplotlib's axes, as an image, a set of hexagons or a mesh."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.models.data_arrays import Axis
from lifescope.viewer.view.lattice import Lattice

_MOST_CRISP_CELLS = 400  # An image with a longer side is left to matplotlib to smooth.
_MOST_VECTOR_CELLS = 20_000  # More shapes than this are stored as pixels in a PDF or an SVG.
_MOST_HEXAGONS = 250_000  # More hexagons than this are tiny, and so are drawn as an image.


@dataclass(frozen=True)
class CellGrid:
    """A mapping from the rows and columns of a rectangle of cells to x and y on matplotlib axes."""

    middle_of: Callable[[Any, Any], tuple[Any, Any]]
    """A function from arrays of cells' rows and columns to their centres' x and y in matplotlib."""
    cells: Rect
    is_hexagonal: bool
    is_y_down: bool
    is_map: bool = False

    @classmethod
    def of_map(cls, georeference: Georeference, cells: Rect) -> "CellGrid":
        is_hexagonal = bool(georeference.hexagons)
        return cls(georeference.middle_of, cells, is_hexagonal, is_y_down=False, is_map=True)

    @classmethod
    def of_lattice(cls, lattice: Lattice, cells: Rect, is_origin_lower: bool = False) -> "CellGrid":
        """Return the mapping to matplotlib's x and y for cells that have no geographic position.

        A square cell is centred on x = column, y = row. Hexagons' centres are also one unit apart.
        """

        def middle_of(row: Any, column: Any) -> tuple[Any, Any]:
            if not lattice.hexagonal:
                return column, row
            indent = -row / 2 if lattice.shifted is None else (row % 2 == lattice.shifted) / 2
            along, down = column + indent, row * math.sqrt(3) / 2
            return (down, along) if lattice.transposed else (along, down)

        return cls(middle_of, cells, lattice.hexagonal, not is_origin_lower)

    def draw(self, axes: Axes, values: NDArray[Any], **style: Any) -> Any:
        """Draw a grid's values or colours on matplotlib axes, and return the artist.

        `values` covers the whole rectangle `self.cells`, perhaps at a lower resolution.
        """
        if not self.is_hexagonal:
            artist = self._draw_image(axes, values, style)
            if not self.is_map:
                for axis in axes.xaxis, axes.yaxis:
                    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
            return artist
        cells = self.cells
        if (
            values.shape[:2] == (cells.height, cells.width)
            and math.prod(cells[2:]) <= _MOST_HEXAGONS
        ):
            artist, outline = self._draw_hexagons(axes, values, style)
        else:
            artist, outline = self._draw_sheared_image(axes, values, style)
        (left, low), (right, high) = outline.min(axis=0), outline.max(axis=0)
        axes.set(xlim=(left, right), ylim=(high, low) if self.is_y_down else (low, high), aspect=1)
        return artist

    def _corners(self) -> NDArray[np.floating]:
        """Return the (x, y) of three outer corners of a grid, in matplotlib's data coordinates.

        They are at the start of the first row, the end of that row, and the start of the last row.
        """
        along, down = self._steps()
        start = np.array(self.middle_of(self.cells.y, self.cells.x), float) - (along + down) / 2
        width, height = map(float, self.cells[2:])
        return np.array([start, start + along * width, start + down * height])

    def _steps(self) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        """Return the (x, y) vectors from a cell's centre to the next column and to the next row.

        The second is a mean over two rows, since alternate rows of hexagons may be indented.
        """
        cells = (0, 0), (0, 1), (2, 0)
        here, right, below = (np.array(self.middle_of(*cell), float) for cell in cells)
        return right - here, (below - here) / 2

    def _draw_image(self, axes: Axes, values: NDArray[Any], style: dict[str, Any]) -> Any:
        (left, first), (right, _), (_, last) = self._corners()
        is_lower = last > first and not self.is_y_down
        extent = (left, right, first, last) if is_lower else (left, right, last, first)
        # Without interpolation, a PDF or an SVG stores a pixel for each cell, which stays sharp.
        is_small = max(values.shape[:2]) <= _MOST_CRISP_CELLS
        return axes.imshow(
            values,
            extent=extent,
            origin="lower" if is_lower else "upper",
            interpolation="none" if is_small else "antialiased",
            interpolation_stage="rgba",
            **style,
        )

    def _draw_sheared_image(
        self, axes: Axes, values: NDArray[Any], style: dict[str, Any]
    ) -> tuple[Any, NDArray[np.floating]]:
        start, row_end, column_end = corners = self._corners()
        onto_axes = Affine2D.from_values(*(row_end - start), *(column_end - start), *start)
        image = axes.imshow(
            values, extent=(0, 1, 0, 1), origin="lower", interpolation_stage="rgba", **style
        )
        image.set_transform(onto_axes + axes.transData)
        return image, np.vstack([corners, row_end + column_end - start])

    def _draw_hexagons(
        self, axes: Axes, values: NDArray[Any], style: dict[str, Any]
    ) -> tuple[Any, NDArray[np.floating]]:
        along, down = self._steps()
        across = down - along * (down @ along) / (along @ along)
        shape = np.outer([0, 1, 1, 0, -1, -1], along / 2) + np.outer(
            [2, 1, -1, -2, -1, 1], across / 3
        )
        rows, columns = np.indices(values.shape[:2]).reshape(2, -1)
        middles = np.column_stack(self.middle_of(rows + self.cells.y, columns + self.cells.x))
        corners = middles[:, None] + shape
        # Smoothed edges would let the background show between neighbours.
        hexagons = PolyCollection(corners, linewidths=0, antialiaseds=False, **style)
        if values.ndim == 2:
            hexagons.set_array(values.ravel())
        else:
            white = 255 if values.dtype == np.uint8 else 1
            hexagons.set_facecolor(values.reshape(len(middles), -1) / white)
        hexagons.set_rasterized(len(middles) > _MOST_VECTOR_CELLS)
        axes.add_collection(hexagons, autolim=False)
        return hexagons, corners.reshape(-1, 2)


@dataclass(frozen=True)
class CoordinateMesh:
    """Plots an xarray `DataArray` at its own coordinates, when those are not a regular map's."""

    coordinates: tuple[Axis | None, ...]
    """The row and column coordinates of a plotted xarray `DataArray`, each None if missing."""
    cells: Rect

    def draw(self, axes: Axes, values: NDArray[Any], **style: Any) -> Any:
        """Draw a grid's values or colours on matplotlib axes as a mesh, and return the artist.

        `values` covers the whole rectangle `self.cells`, perhaps at a lower resolution.
        """
        cells = self.cells
        # The values may be only an even sample of the cells.
        spans = zip((cells.y, cells.x), (cells.height, cells.width), values.shape, strict=False)
        indices = [start + np.arange(count) * side // count for start, side, count in spans]
        y, x = (
            one.values[index] if one and one.values.dtype.kind in "iufM" else index
            for one, index in zip(self.coordinates, indices, strict=True)
        )
        is_large = cells.width * cells.height > _MOST_VECTOR_CELLS
        mesh = axes.pcolormesh(x, y, values, shading="nearest", rasterized=is_large, **style)
        axes.yaxis.set_inverted(y is indices[0])
        return mesh
