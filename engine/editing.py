"""The edits that the window makes to a world: drawing, erasing, pasting and turning cells.

Each edit works out the XOR of the cells before and after it, and gives that to `Automaton.apply`.
`FloatingCells` are cells that have been copied or lifted out of a world, and can be moved, turned
or advanced before they are put down.
"""

import secrets
from dataclasses import dataclass, replace
from enum import Enum

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.dense import Board
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.automaton import Automaton
from lifescope.engine.grid import algebra, bits, orientations
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Position
from lifescope.engine.grid.soup import Soup
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.system.errors import OptionError
from lifescope.engine.system.memory import Budget

SELECT_LESS = "select a smaller area, or save as .mc"


def add(automaton: Automaton, cells: Blocks) -> None:
    """Write the non-zero `cells` over a world's own, leaving out any beyond the world's grid."""
    if (state := cells.highest_state()) >= automaton.rule.states:
        raise OptionError(
            f"there are cells in state {state}, but this rule's last state is "
            f"{automaton.rule.states - 1}"
        )
    if cells.bounds:
        old = automaton.cells_in(cells.bounds)
        automaton.apply(algebra.xor(old, algebra.overlaid(old, cells)))


def erase(automaton: Automaton, where: Blocks) -> None:
    """Set a world's cells to 0 at every position where the argument `where` has a live cell."""
    if where.bounds:
        old = automaton.cells_in(where.bounds)
        automaton.apply(algebra.xor(old, algebra.erased(old, where)))


def clear(automaton: Automaton, rect: Rect) -> None:
    automaton.apply(automaton.cells_in(rect))


def clear_outside(automaton: Automaton, rect: Rect) -> None:
    automaton.apply(algebra.xor(automaton.snapshot().cells, automaton.cells_in(rect)))


def fill_at_random(automaton: Automaton, rect: Rect, density: float) -> None:
    Board.check_fits(rect.width, rect.height, LIFE, automaton.budget, "select a smaller area")
    soup = Soup(rect.width, rect.height, density, secrets.randbits(64)).cells()
    automaton.apply(
        algebra.xor(automaton.cells_in(rect), soup.moved(rect.x - soup.x, rect.y - soup.y))
    )


class Transform(Enum):
    """A command to rotate or flip cells. Its effect differs on square and hexagonal grids."""

    RIGHT = "right"
    LEFT = "left"
    FLIP_X = "left and right"
    FLIP_Y = "top and bottom"


_SQUARE_SYMMETRIES = {
    Transform.RIGHT: orientations.QUARTER_RIGHT,
    Transform.LEFT: orientations.QUARTER_LEFT,
    Transform.FLIP_X: orientations.FLIP_X,
    Transform.FLIP_Y: orientations.FLIP_Y,
}
_HEXAGON_SYMMETRIES = {
    Transform.RIGHT: orientations.SIXTH_RIGHT,
    Transform.LEFT: orientations.SIXTH_LEFT,
    Transform.FLIP_X: orientations.HEXAGONAL_FLIP_X,
    Transform.FLIP_Y: orientations.HEXAGONAL_FLIP_Y,
}


class PasteMode(Enum):
    """How pasted cells combine with the cells under them."""

    ADD = "add"
    """The paste mode in which pasted cells that are not 0 replace the cells under them."""
    COPY = "copy"
    """The paste mode in which every cell in the pasted rectangle is replaced, by 0 too."""
    XOR = "XOR"
    """The paste mode in which cells are added, except that two in the same state cancel out."""


@dataclass(frozen=True)
class FloatingCells:
    """Cells that are held apart from any world, such as a paste that follows the pointer."""

    cells: Blocks
    frame: Rect
    """A rectangle round the cells to be pasted. Its middle is the pivot for 90° rotations."""
    pivot: Position
    """The cell that a hexagonal pattern rotates about, so that six 60° turns change nothing."""
    shifted: int | None = None
    """Which rows of a hexagonal grid sit half a cell to the right: 0 for even, or 1 for odd.

    None means that no rows are offset.
    """

    @classmethod
    def of(cls, cells: Blocks, frame: Rect, shifted: int | None = None) -> "FloatingCells":
        middle = frame.x + frame.width // 2, frame.y + frame.height // 2
        return cls(cells, frame, middle, shifted)

    def moved(self, dx: int, dy: int, budget: Budget) -> "FloatingCells":
        """Return this pending paste moved by (dx, dy).

        On a hexagonal grid whose alternate rows are offset, only the `pivot` cell moves by exactly
        that much. The others move so that the pattern keeps its shape.
        """
        frame, pivot = self.frame.moved(dx, dy), (self.pivot[0] + dx, self.pivot[1] + dy)
        if self.shifted is None or dy % 2 == 0:
            return replace(self, cells=self.cells.moved(dx, dy), frame=frame, pivot=pivot)
        cells = self._about_origin(budget).put_at(pivot, self.shifted, budget).cells
        return replace(self, cells=cells, frame=frame.union(cells.bounds or frame), pivot=pivot)

    def turned(self, turn: Transform, is_hexagonal: bool, budget: Budget) -> "FloatingCells":
        if not is_hexagonal:
            return FloatingCells.of(
                *algebra.turned(self.cells, self.frame, _SQUARE_SYMMETRIES[turn])
            )
        flat = self._about_origin(budget)
        cells = orientations.turned_hexagons(flat.cells, _HEXAGON_SYMMETRIES[turn], (0, 0), budget)
        flat = replace(flat, cells=cells, frame=cells.bounds or flat.frame)
        return flat.put_at(self.pivot, self.shifted, budget)

    def put_at(self, cell: Position, shifted: int | None, budget: Budget) -> "FloatingCells":
        """Return this pending paste moved so that its cell (0, 0) lands on `cell`.

        The destination may be a hexagonal grid whose alternate rows sit half a cell to the right.
        `shifted` is the parity of those rows, or None if no rows are offset. The paste's own rows
        must not be offset.
        """
        x, y = cell
        cells = self.cells.moved(x + orientations.shear_at(y, shifted), y)
        cells = orientations.sheared(cells, shifted, budget, -1)
        frame = self.frame.moved(x, y)
        if shifted is None:
            return FloatingCells(cells, frame, (self.pivot[0] + x, self.pivot[1] + y))
        return FloatingCells(cells, cells.bounds or frame, cell, shifted)

    def _about_origin(self, budget: Budget) -> "FloatingCells":
        """Return this pending paste moved so that its `pivot` cell is at (0, 0).

        A hexagonal pattern whose alternate rows are offset by half a cell is also converted to
        axial coordinates, in which all rows are alike.
        """
        x, y = self.pivot
        cells = orientations.sheared(self.cells, self.shifted, budget)
        cells = cells.moved(-x - orientations.shear_at(y, self.shifted), -y)
        return FloatingCells(cells, self.frame.moved(-x, -y), (0, 0))

    def change_to(self, under: Cells, mode: PasteMode) -> Cells:
        """Return the cells to XOR into a world in order to paste `self.cells` there.

        `under` is what the world now holds in the rectangle that the paste covers.
        """
        if mode is PasteMode.COPY:
            return algebra.xor(under, self.cells)
        return algebra.combine(under, self.cells, _adding if mode is PasteMode.ADD else _cancelling)


def _adding(under: Words, over: Words) -> Words:
    """Return the bits to flip in the cells `under`, to paste the non-zero cells of `over`."""
    return (under & bits.any_plane(over)) ^ over


def _cancelling(under: Words, over: Words) -> Words:
    """Return the bits to flip in the cells `under`, to paste `over` onto them in XOR mode.

    Non-zero cells of `over` replace those under them, except that two in the same state give 0.
    """
    is_same = ~bits.any_plane(under ^ over)
    return _adding(under, over) | (over & is_same)


def smallest_step(rule: Rule) -> int:
    """Return the fewest generations by which selected cells can be stepped while the rest wait.

    That is 1, or 2 under a B0 rule whose cells are stored inverted in every other generation: a
    selection that was one generation ahead would be inverted against its surroundings.
    """
    return 2 if rule.alternates else 1


def advanced(pattern: PatternData, budget: Budget, stop: Stop) -> Cells:
    """Step a pattern by one generation, and return the new cells.

    A B0 rule may need two generations instead (see `smallest_step`). If `stop` interrupts the
    stepping, return the original cells.
    """
    alone = Automaton(pattern, "", "auto", budget)
    goal = pattern.generation + smallest_step(pattern.rule)
    alone.step_towards(Request(goal, stop, blocking=False))
    return alone.snapshot().cells if alone.generation == goal else pattern.cells
