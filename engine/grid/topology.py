"""The shape of a grid: its size, how its edges join, and any cells that a mask keeps dead.

These are Golly's bounded grids, which are written after the rule, as in B3/S23:T30,20. A *board* is
finite, a *tube* is infinite in width or in height, and *the plane* is infinite in both.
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
"""An array with a boolean for each cell."""


@dataclass(frozen=True, eq=False)
class Mask:
    """The cells of a finite grid that stay dead for ever, such as the sea on a map of an island.

    They are always stored as 0, even in generations when a B0 rule stores the rest of the grid
    inverted (live as 0, dead as 1). So code that counts, draws or saves cells need not know of
    them. Only code that steps, edits or inverts the grid must skip them.
    """

    cells: Blocks
    """A pattern that is 1 in each masked cell, which is a cell that stays dead for ever."""

    @classmethod
    def of(cls, masked: Flags | None) -> "Mask | None":
        """Make a `Mask` of the cells that stay dead, from an array with a boolean for each cell.

        The array covers the whole of a finite grid. Return None if it has no True value.
        """
        if masked is None or not masked.any():
            return None
        board = Rect.centred(masked.shape[1], masked.shape[0])
        return cls(cells_from_states(masked.astype(np.uint8), board.x, board.y))

    def read(self, rect: Rect) -> Flags:
        """Return whether each cell of `rect` is masked (kept dead), as `[row, column]`.

        Cells outside the grid are False.
        """
        if not (rect.width and rect.height):
            return np.zeros((rect.height, rect.width), bool)
        return self.cells.states(rect).view(bool)

    def cleared(self, cells: Cells) -> Cells:
        """Return the pattern with 0 in every cell that this `Mask` keeps dead for ever."""
        return algebra.erased(cells, self.cells.cropped(cells.bounds)) if cells.bounds else cells

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Mask) and algebra.same(self.cells, other.cells))

    def __hash__(self) -> int:
        return hash((self.cells.population, self.cells.bounds))


Coordinates = NDArray[np.int64]

PARITIES = ("even", "odd")
"""The words that say, in a rule's text, which rows of hexagons sit half a cell to the right.

They are indexed by `Topology.offset_rows`, which is 0 or 1.
"""

SIDE_DIGITS = 30
"""The most digits in a grid's width or height, or in the offset between its joined edges."""

_SIDE = rf"(\d{{1,{SIDE_DIGITS}}})(\*)?([+-]\d{{1,{SIDE_DIGITS}}})?"
_GRID = re.compile(rf"([PDTKCS])(?:{_SIDE}(?:,{_SIDE})?)?", re.IGNORECASE)


class Surface(Enum):
    """The way that a grid's edges join, by Golly's letter. On `PLANE` they do not."""

    PLANE = "P"
    TORUS = "T"
    KLEIN = "K"
    CROSS = "C"
    SPHERE = "S"


@dataclass(frozen=True)
class Topology:
    """A grid's size and edges. A side of 0 is endless, so the default is the unbounded plane.

    `shift_x` and `flip_x` say what happens to x on crossing the top or bottom edge. `shift_y` and
    `flip_y` say what happens to y on crossing the left or right one.
    """

    surface: Surface = Surface.PLANE
    width: int = 0
    height: int = 0
    shift_x: int = 0
    shift_y: int = 0
    flip_x: bool = False
    flip_y: bool = False
    truly_dead: bool = False
    """Whether the cells outside the grid stay dead even while a B0 rule's background is alive.

    Such a grid is spelled `:D`. Otherwise they match the background, as on Golly's `:P` grids.
    """
    offset_rows: int | None = None
    """The parity of the rows that sit half a cell to the right, on a hexagonal grid.

    Rows are numbered from 0 at the top, and the parity is written `@even` or `@odd` after the rule.
    The GridKit library lays hexagons out this way. The value is None for square cells, and for
    Golly's hexagons, whose rows are sheared instead.
    """
    mask: Mask | None = None
    """The cells that stay dead for ever, which only a finite grid can have.

    The grid's text notation, such as `:T30,20`, does not record them.
    """

    @classmethod
    def with_dead_edges(cls, width: int, height: int) -> "Topology":
        """Make a grid whose edges are not joined, with dead cells beyond them.

        Under a B0 rule the outside cells stay dead (`truly_dead`) only if the grid is finite. An
        endless strip of live background could not be stored, so outside an infinite grid the cells
        must match the background.
        """
        return cls(Surface.PLANE, width, height, truly_dead=bool(width and height))

    def resized(self, width: int, height: int) -> "Topology":
        """Return a grid of a new size, whose edges join in the same way as this grid's.

        The new grid's `mask` and `offset_rows` are None.
        """
        # Parsing brings a shift within the new size.
        return _parse_grid(str(replace(self, width=width, height=height)).removeprefix(":"))

    @property
    def is_open(self) -> bool:
        """Whether this is the unbounded plane."""
        return not self.width and not self.height

    @property
    def rect(self) -> Rect | None:
        """The rectangle of the whole grid, or None if a side is endless."""
        return Rect.centred(self.width, self.height) if self.width and self.height else None

    @property
    def cell_count(self) -> int:
        """The number of cells in a finite grid, not counting any that its `mask` keeps dead."""
        return self.width * self.height - (self.mask.cells.population if self.mask else 0)

    def unmasked(self, cells: Cells) -> Cells:
        """Return `cells`, with 0 wherever this grid's `mask` keeps a cell permanently dead."""
        return self.mask.cleared(cells) if self.mask else cells

    @property
    def is_twisted(self) -> bool:
        """Whether any edges are joined with a shift, a flip or a turn."""
        plain = self.surface in (Surface.PLANE, Surface.TORUS)
        return not plain or bool(self.shift_x or self.shift_y)

    @property
    def is_thin(self) -> bool:
        """Whether the grid is so long and narrow that 64×64 tiles of cells are mostly empty."""
        return is_thin(self.width, self.height)

    def span(self, rect: Rect) -> Rect:
        """Return the grid's rectangle, using the extent of `rect` along any infinite axis."""
        grid = Rect.centred(self.width, self.height)
        across = grid if self.width else rect
        down = grid if self.height else rect
        return Rect(across.x, down.y, across.width, down.height)

    def extent(self, bounds: Rect | None) -> Rect | None:
        """Return the area in which to show a pattern that has these bounds on this grid.

        It covers the whole grid along each finite axis, and the pattern along each infinite axis.
        It is None for an empty pattern if either axis is infinite.
        """
        rect = self.rect or bounds
        return rect and self.span(rect)

    def holds(self, rect: Rect | None) -> bool:
        """Return whether `rect` lies within the grid, or True if `rect` is None (no cells)."""
        return rect is None or self.span(rect).contains(rect)

    def source_of(self, x: Coordinates, y: Coordinates) -> tuple[Coordinates, Coordinates]:
        """Map positions, which may lie beyond a grid's joined edges, to the cells they wrap onto.

        The arguments and the result both count from the grid's top left corner.
        """
        width, height = self.width, self.height
        if self.surface is Surface.SPHERE:
            return _onto_sphere(x, y, width)
        # These count the edges that are crossed between the grid and each position.
        over_x = x // width if width else 0 * x
        over_y = y // height if height else 0 * y
        to_x, to_y = x + self.shift_x * over_y, y + self.shift_y * over_x
        if self.flip_x:
            to_x = np.where(over_y % 2, width - 1 - self.shift_x - x, x)
        if self.flip_y:
            to_y = np.where(over_x % 2, height - 1 - self.shift_y - y, y)
        return to_x % width if width else to_x, to_y % height if height else to_y

    def __str__(self) -> str:
        """Return the grid as a rule's suffix, such as ":T30,20", or "" for the plane."""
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
    """Split text such as `B2/S34@odd:T30,20` into the rule's text, a row parity and the grid.

    The parity, from `@even` or `@odd`, says which rows of hexagons sit half a cell to the right.
    The parity or the grid is None if the text does not give it.
    """
    own, colon, suffix = text.partition(":")
    grid = _parse_grid("".join(suffix.split())) if colon else None
    rule, at, parity = own.rpartition("@")
    if at and parity.strip() in PARITIES:
        return rule.strip(), PARITIES.index(parity.strip()), grid
    return own.strip(), None, grid


def _parse_grid(text: str) -> Topology:
    """Parse a grid's notation, such as the `T30,20` of `B3/S23:T30,20`, or raise `RuleError`."""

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
            refuse(
                "has an endless side (a size of 0), which only a plane (P) or a torus (T) with no "
                "shift can have"
            )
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
        refuse("has a shift, which only a torus (T) or a Klein bottle (K) can have")
    if surface is Surface.SPHERE and width != height:
        refuse("is not square, as a sphere must be; write it like :S30")
    if surface is Surface.CROSS:
        flip_x = flip_y = True
    return Topology(surface, width, height, shift_x, shift_y, flip_x, flip_y, truly_dead)


def _onto_sphere(x: Coordinates, y: Coordinates, side: int) -> tuple[Coordinates, Coordinates]:
    """Wrap positions onto a sphere, whose top edge joins its left, and its bottom its right."""
    x, y = x % (2 * side), y % (2 * side)
    is_right, is_below = x >= side, y >= side
    x, y = np.where(is_right, 2 * side - 1 - x, x), np.where(is_below, 2 * side - 1 - y, y)
    is_turned = is_right != is_below
    return np.where(is_turned, y, x), np.where(is_turned, x, y)


def _remainder(shift: int, side: int) -> int:
    """Reduce the shift between a grid's joined edges modulo their length.

    The shift keeps its sign, as it does in Golly.
    """
    return shift % side if shift >= 0 else -(-shift % side)
