"""Edges: Golly's bounded grids, written after the rule as in B3/S23:T30,20.

The cells of a board that stay dead for ever, as outside a coastline.

They are 0 in the true cells and in the picture alike, so whatever counts, draws or saves cells need
not know of them. Only stepping, editing and a B0 rule's complement must leave them out.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells, cells_from_states
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.ribbon import is_thin
from lifescope.engine.system.errors import RuleError, quoted

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Mask:
    cells: Blocks
    """1 where the board is masked."""

    @classmethod
    def of(cls, masked: Flags | None) -> "Mask | None":
        """For a board of that shape. None if no cell is masked."""
        if masked is None or not masked.any():
            return None
        board = Rect.centred(masked.shape[1], masked.shape[0])
        return cls(cells_from_states(masked.astype(np.uint8), board.x, board.y))

    def read(self, rect: Rect) -> Flags:
        """As `[row, column]`. Nothing beyond the board is masked."""
        if not (rect.width and rect.height):
            return np.zeros((rect.height, rect.width), bool)
        return self.cells.states(rect).view(bool)

    def cleared(self, cells: Cells) -> Cells:
        """Those of these cells that are not masked."""
        return algebra.erased(cells, self.cells.cropped(cells.bounds)) if cells.bounds else cells

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Mask) and algebra.same(self.cells, other.cells))

    def __hash__(self) -> int:
        return hash((self.cells.population, self.cells.bounds))


Coordinates = NDArray[np.int64]

PARITIES = ("even", "odd")

SIDE_DIGITS = 30

_SIDE = rf"(\d{{1,{SIDE_DIGITS}}})(\*)?([+-]\d{{1,{SIDE_DIGITS}}})?"
_GRID = re.compile(rf"([PDTKCS])(?:{_SIDE}(?:,{_SIDE})?)?", re.IGNORECASE)


class Surface(Enum):
    PLANE = "P"
    TORUS = "T"
    KLEIN = "K"
    CROSS = "C"
    SPHERE = "S"


@dataclass(frozen=True)
class Topology:
    """A side of 0 is endless, so the default is the unbounded plane.

    `shift_x` and `flip_x` say what happens to x on crossing the top or bottom edge, and the
    other two what happens to y on crossing the left or right one.
    """

    surface: Surface = Surface.PLANE
    width: int = 0
    height: int = 0
    shift_x: int = 0
    shift_y: int = 0
    flip_x: bool = False
    flip_y: bool = False
    truly_dead: bool = False
    """The outside stays dead even while a B0 rule's background is alive, and is spelled `:D`.
    Otherwise it follows the background, as Golly's `:P` does."""
    offset_rows: int | None = None
    """On GridKit's hexagons, the parity of the rows that sit half a cell to the right, counting
    from 0 at the top. It is spelled `@odd` or `@even`. Golly's hexagons are sheared instead."""
    mask: Mask | None = None
    """Only a finite grid has one, and no text spells it."""

    @classmethod
    def with_dead_edges(cls, width: int, height: int) -> "Topology":
        """Along an endless side the background cannot be held, so the outside must follow it."""
        return cls(Surface.PLANE, width, height, truly_dead=bool(width and height))

    def resized(self, width: int, height: int) -> "Topology":
        # Parsing brings a shift within the new size.
        return _parse_grid(str(replace(self, width=width, height=height)).removeprefix(":"))

    @property
    def is_open(self) -> bool:
        return not self.width and not self.height

    @property
    def rect(self) -> Rect | None:
        """The whole grid, if it is finite."""
        return Rect.centred(self.width, self.height) if self.width and self.height else None

    @property
    def cell_count(self) -> int:
        """Of a finite grid, without those that are masked."""
        return self.width * self.height - (self.mask.cells.population if self.mask else 0)

    def unmasked(self, cells: Cells) -> Cells:
        return self.mask.cleared(cells) if self.mask else cells

    @property
    def is_twisted(self) -> bool:
        """Whether the edges do anything but kill or wrap straight round."""
        plain = self.surface in (Surface.PLANE, Surface.TORUS)
        return not plain or bool(self.shift_x or self.shift_y)

    @property
    def is_thin(self) -> bool:
        """Whether the grid is so long and narrow that 64×64 blocks would be mostly empty."""
        return is_thin(self.width, self.height)

    def span(self, rect: Rect) -> Rect:
        """The grid, cut down to `rect` along each endless side."""
        grid = Rect.centred(self.width, self.height)
        across = grid if self.width else rect
        down = grid if self.height else rect
        return Rect(across.x, down.y, across.width, down.height)

    def extent(self, bounds: Rect | None) -> Rect | None:
        """What there is to see of cells with these bounds: a board, or their span."""
        rect = self.rect or bounds
        return rect and self.span(rect)

    def holds(self, rect: Rect | None) -> bool:
        return rect is None or self.span(rect).contains(rect)

    def source_of(self, x: Coordinates, y: Coordinates) -> tuple[Coordinates, Coordinates]:
        """Return the cells of a joined grid that show at these places, however far outside.

        Both count from the grid's corner.
        """
        width, height = self.width, self.height
        if self.surface is Surface.SPHERE:
            return _onto_sphere(x, y, width)
        # These count the seams that lie between the grid and each place.
        over_x = x // width if width else 0 * x
        over_y = y // height if height else 0 * y
        to_x, to_y = x + self.shift_x * over_y, y + self.shift_y * over_x
        if self.flip_x:
            to_x = np.where(over_y % 2, width - 1 - self.shift_x - x, x)
        if self.flip_y:
            to_y = np.where(over_x % 2, height - 1 - self.shift_y - y, y)
        return to_x % width if width else to_x, to_y % height if height else to_y

    def __str__(self) -> str:
        """The suffix of a rule, with its colon."""
        if self.is_open:
            return ""
        if self.surface is Surface.SPHERE:
            return f":S{self.width}"

        def side(length: int, flip: bool, shift: int) -> str:
            star = "*" if flip and self.surface is Surface.KLEIN else ""
            return f"{length}{star}{f'{shift:+}' if shift else ''}"

        across = side(self.width, self.flip_x, self.shift_x)
        letter = "D" if self.truly_dead else self.surface.value
        return f":{letter}{across},{side(self.height, self.flip_y, self.shift_y)}"


PLANE = Topology()


def split_rule(text: str) -> tuple[str, int | None, Topology | None]:
    """A rule's own text, the parity of any offset rows, and its grid if it has a colon."""
    own, colon, suffix = text.partition(":")
    grid = _parse_grid("".join(suffix.split())) if colon else None
    rule, at, parity = own.rpartition("@")
    if at and parity.strip() in PARITIES:
        return rule.strip(), PARITIES.index(parity.strip()), grid
    return own.strip(), None, grid


def _parse_grid(text: str) -> Topology:
    def refuse(cause: str) -> NoReturn:
        raise RuleError(f"grid {quoted(':' + text)} {cause}")

    if not text:
        return Topology()
    match = _GRID.fullmatch(text)
    if not match:
        refuse("is malformed; write P, T, K, C or S and the size, like :T30,20")
    letter = match[1].upper()
    truly_dead = letter == "D"
    surface = Surface.PLANE if truly_dead else Surface(letter)
    width, height = int(match[2] or 0), int(match[5] or match[2] or 0)
    flip_x, flip_y = bool(match[3]), bool(match[6])
    shift_x, shift_y = int(match[4] or 0), int(match[7] or 0)

    if (flip_x or flip_y) and (surface is not Surface.KLEIN or flip_x == flip_y):
        refuse("has a stray *; only a Klein bottle takes one, like :K30*,20")
    if not (width and height):
        if letter not in "PT" or shift_x or shift_y:
            refuse("has an endless side, which only P and an unshifted T can have")
        return Topology(surface if width or height else Surface.PLANE, width, height)
    if surface is Surface.KLEIN:
        flip_y = not flip_x
        if shift_y if flip_x else shift_x:
            refuse("shifts the wrong side; put the shift on the side with the *")
        # A flip absorbs every shift but one of a single cell along an even side.
        shift_x, shift_y = int(shift_x and width % 2 == 0), int(shift_y and height % 2 == 0)
    elif surface is Surface.TORUS:
        if shift_x and shift_y:
            refuse("shifts both sides; a torus can shift only one")
        shift_x, shift_y = _remainder(shift_x, width), _remainder(shift_y, height)
    elif shift_x or shift_y:
        refuse("has a shift, which only T and K can have")
    if surface is Surface.SPHERE and width != height:
        refuse("is not square, as a sphere must be; write it like :S30")
    if surface is Surface.CROSS:
        flip_x = flip_y = True
    return Topology(surface, width, height, shift_x, shift_y, flip_x, flip_y, truly_dead)


def _onto_sphere(x: Coordinates, y: Coordinates, side: int) -> tuple[Coordinates, Coordinates]:
    """The top edge is joined to the left one, and the bottom edge to the right one."""
    x, y = x % (2 * side), y % (2 * side)
    is_right, is_below = x >= side, y >= side
    x, y = np.where(is_right, 2 * side - 1 - x, x), np.where(is_below, 2 * side - 1 - y, y)
    is_turned = is_right != is_below
    return np.where(is_turned, y, x), np.where(is_turned, x, y)


def _remainder(shift: int, side: int) -> int:
    """Keeps the sign, as Golly does."""
    return shift % side if shift >= 0 else -(-shift % side)
