"""Converts between cells and *layout coordinates*, which say where the cells are drawn.

The layout is a plane whose unit is a square cell's side, a rectangular cell's shorter side, or the
distance between neighbouring hexagons. For square cells the two kinds of coordinates are the same.

    squares       sheared (Golly's H)     offset (GridKit)
    a b c             a b c                 a b c
    d e f            d e f                   d e f
    g h i           g h i                   g h i
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from lifescope.engine.automaton import Automaton
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Topology

Point = tuple[Fraction, Fraction]
"""An exact position `(x, y)` in *layout coordinates*, which say where cells are displayed.

A square cell is 1 by 1 in these coordinates. They differ from a cell's column and row only for
hexagons and oblong cells.
"""

_HALF = Fraction(1, 2)
_MOST_STRETCH = 64  # A more oblong cell means that the map's x and y are in different units.


@dataclass(frozen=True)
class Lattice:
    """The arrangement of cells: rectangles, or hexagons in sheared or offset rows."""

    hexagonal: bool = False
    shifted: int | None = None
    """Which rows of hexagons sit half a cell to the right: 0 for even y, or 1 for odd y.

    It is None unless the rows are staggered in this way.
    """
    transposed: bool = False
    """Whether each row is drawn as a vertical column, which makes the hexagons flat-topped."""
    stretch: Point = Fraction(1), Fraction(1)
    """A cell's drawn width and height, the smaller being 1. A geographic map's may be unequal."""

    @classmethod
    def of(cls, automaton: Automaton) -> "Lattice":
        if automaton.topology.offset_rows is None and automaton.rule.is_hexagonal:
            return cls(hexagonal=True)
        return cls.of_board(automaton.topology, automaton.georeference)

    @classmethod
    def of_board(cls, topology: Topology, georeference: Georeference | None) -> "Lattice":
        """Return a grid's cell layout: squares, hexagons, or a geographic map's rectangles."""
        if topology.offset_rows is None:
            aspect = georeference.cell_aspect if georeference and georeference.fits(topology) else 1
            if not 1 / _MOST_STRETCH < aspect < _MOST_STRETCH:
                return cls()
            width, height = (Fraction(max(1, side)) for side in (1 / aspect, aspect))
            return cls(stretch=(width.limit_denominator(100), height.limit_denominator(100)))
        # The grid counts its rows from the top, where y is -(height // 2).
        shifted = (topology.offset_rows + topology.height // 2) % 2
        return cls(True, shifted, bool(georeference and georeference.hexagons == "flat"))

    @property
    def row_height(self) -> Fraction:
        """The spacing of a grid's rows in cell widths: 1, or for hexagons √3/2 to within 0.001."""
        return Fraction(13, 15) if self.hexagonal else Fraction(1)

    def indent(self, y: int) -> Fraction:
        """Return how many cell widths to the right row `y` is drawn. Only hexagons shift."""
        if self.shifted is not None:
            return _HALF * (y % 2 == self.shifted)
        return -y * _HALF * self.hexagonal

    def middle_of(self, x: int, y: int) -> Point:
        """Return the `Point` at which the centre of cell (x, y) is drawn."""
        return self._to_layout(x + _HALF + self.indent(y), (y + _HALF) * self.row_height)

    def cell_at(self, point: Point) -> tuple[int, int]:
        """Return the x and y of the cell that is drawn at `point`."""
        right, lower = point[0] / self.stretch[0], point[1] / self.stretch[1]
        along, down = (lower, right) if self.transposed else (right, lower)
        y = math.floor(down / self.row_height)
        if not self.hexagonal:
            return math.floor(along), y
        nearby = [(math.floor(along - self.indent(row)), row) for row in (y, y - 1, y + 1)]
        return min(
            nearby,
            key=lambda cell: sum(
                (a - b) ** 2 for a, b in zip(self.middle_of(*cell), point, strict=True)
            ),
        )

    def outline(self, cells: Rect) -> list[Point]:
        """Return the four corners of the outline that is drawn round a rectangle of cells.

        Each is a `Point`, and the list starts at the corner of the rectangle's first cell.
        """
        top, bottom = self.indent(cells.y), self.indent(cells.bottom - 1)
        if self.shifted is not None and cells.height > 1:
            top = bottom = _HALF / 2
        corners = [
            (cells.x + top, cells.y),
            (cells.right + top, cells.y),
            (cells.right + bottom, cells.bottom),
            (cells.x + bottom, cells.bottom),
        ]
        return [self._to_layout(along, row * self.row_height) for along, row in corners]

    def layout_rect(self, cells: Rect) -> Rect:
        """Return a rectangle that encloses `cells` as displayed, in the coordinates of `Point`."""
        if not self.hexagonal:
            return _scaled(cells, *self.stretch)
        xs, ys = zip(*self.outline(cells), strict=True)
        left, top = math.floor(min(xs) - _HALF / 2), math.floor(min(ys) - _HALF / 2)
        return Rect.between(
            left, top, math.ceil(max(xs) + _HALF / 2), math.ceil(max(ys) + _HALF / 2)
        )

    def cells_under(self, area: Rect) -> Rect:
        """Return a rectangle of columns and rows that includes every cell drawn within `area`.

        `area` is in layout coordinates, in which a square cell is 1 by 1. They differ from columns
        and rows only for hexagons and oblong cells.
        """
        if not self.hexagonal:
            return _scaled(area, 1 / self.stretch[0], 1 / self.stretch[1])
        sides = area.x, area.right
        corners = [
            self.cell_at((Fraction(x), Fraction(y))) for x in sides for y in (area.y, area.bottom)
        ]
        xs, ys = zip(*corners, strict=True)
        return Rect.between(min(xs) - 1, min(ys) - 1, max(xs) + 2, max(ys) + 2)

    def _to_layout(self, along: Fraction, down: Fraction) -> Point:
        x, y = (down, along) if self.transposed else (along, down)
        return x * self.stretch[0], y * self.stretch[1]


def _scaled(rect: Rect, across: Fraction, down: Fraction) -> Rect:
    """Scale a rectangle by `across` in x and `down` in y, rounding its edges outwards."""
    left, top = math.floor(rect.x * across), math.floor(rect.y * down)
    return Rect.between(left, top, math.ceil(rect.right * across), math.ceil(rect.bottom * down))
