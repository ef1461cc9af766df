"""Where cells are drawn. The viewport looks at a picture, whose unit is the width of a cell.

squares       sheared (Golly's H)     offset (GridKit)
a b c             a b c                 a b c
d e f            d e f                   d e f
g h i           g h i                   g h i
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from lifescope.engine.automaton import Automaton
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.topology import Topology

Point = tuple[Fraction, Fraction]

_HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Lattice:
    """Squares, or hexagons whose rows are sheared as in Golly or offset as in GridKit."""

    hexagonal: bool = False
    shifted: int | None = None
    """The parity of y in the offset rows that sit half a cell to the right."""
    transposed: bool = False
    """Rows run down the picture, which makes the hexagons flat-topped."""

    @classmethod
    def of(cls, automaton: Automaton) -> "Lattice":
        if automaton.topology.offset_rows is None:
            return cls(automaton.rule.is_hexagonal)
        return cls.of_board(automaton.topology, automaton.place)

    @classmethod
    def of_board(cls, topology: Topology, place: Place | None) -> "Lattice":
        """Squares, or GridKit's hexagons."""
        if topology.offset_rows is None:
            return cls()
        # The grid counts its rows from the top, where y is -(height // 2).
        shifted = (topology.offset_rows + topology.height // 2) % 2
        return cls(True, shifted, bool(place and place.hexagons == "flat"))

    @property
    def row_height(self) -> Fraction:
        """For hexagons, √3/2 to within a thousandth."""
        return Fraction(13, 15) if self.hexagonal else Fraction(1)

    def indent(self, y: int) -> Fraction:
        if self.shifted is not None:
            return _HALF * (y % 2 == self.shifted)
        return -y * _HALF * self.hexagonal

    def middle_of(self, x: int, y: int) -> Point:
        return self._turned(x + _HALF + self.indent(y), (y + _HALF) * self.row_height)

    def cell_at(self, point: Point) -> tuple[int, int]:
        along, down = self._turned(*point)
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
        """Clockwise or not, the four corners round these cells."""
        top, bottom = self.indent(cells.y), self.indent(cells.bottom - 1)
        if self.shifted is not None and cells.height > 1:
            top = bottom = _HALF / 2
        corners = [
            (cells.x + top, cells.y),
            (cells.right + top, cells.y),
            (cells.right + bottom, cells.bottom),
            (cells.x + bottom, cells.bottom),
        ]
        return [self._turned(along, row * self.row_height) for along, row in corners]

    def picture_of(self, cells: Rect) -> Rect:
        if not self.hexagonal:
            return cells
        xs, ys = zip(*self.outline(cells), strict=True)
        left, top = math.floor(min(xs) - _HALF / 2), math.floor(min(ys) - _HALF / 2)
        return Rect.between(
            left, top, math.ceil(max(xs) + _HALF / 2), math.ceil(max(ys) + _HALF / 2)
        )

    def cells_under(self, picture: Rect) -> Rect:
        if not self.hexagonal:
            return picture
        sides = picture.x, picture.right
        corners = [
            self.cell_at((Fraction(x), Fraction(y)))
            for x in sides
            for y in (picture.y, picture.bottom)
        ]
        xs, ys = zip(*corners, strict=True)
        return Rect.between(min(xs) - 1, min(ys) - 1, max(xs) + 2, max(ys) + 2)

    def _turned(self, first: Fraction, second: Fraction) -> Point:
        return (second, first) if self.transposed else (first, second)
