"""Jobs for a tab's background thread: edit cells with the pen, copy a selection, follow a ship."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from lifescope.engine import editing
from lifescope.engine.analysis.census import live_pattern
from lifescope.engine.automaton import Automaton
from lifescope.engine.formats import rle
from lifescope.engine.grid import orientations
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.runs import BlocksBuilder, Runs
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules.conversion import live_cells
from lifescope.engine.system.errors import OptionError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World
from lifescope.viewer.document.tools import Cell
from lifescope.viewer.view.camera import ShipTrack
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.viewport import middle_of

_LONGEST_LINE = 1 << 22
_CLIPBOARD_BUDGET = Budget(64 << 20)
_LONGEST_FOLLOWED_PERIOD = 1000
_LARGEST_FRAME = 10**9  # A wider or taller selection is copied without its margin.


class Stroke:
    """One mouse drag that draws cells in the state `pen`, or erases if it starts on such a cell."""

    def __init__(self, pen: int) -> None:
        self._state = pen
        self._last: Cell | None = None

    def extend(self, automaton: Automaton, to: Cell) -> None:
        """Draw a line of cells from the mouse drag's previous position to the cell `to`."""
        if self._last is None:
            pen = min(self._state, automaton.rule.states - 1)
            self._state = 0 if state_at(automaton, to) == pen else pen
        start, self._last = self._last or to, to
        _draw_line(automaton, start, to, self._state)


def state_at(automaton: Automaton, cell: Cell) -> int:
    return automaton.cells_in(Rect(*cell, 1, 1)).highest_state()


def _draw_line(automaton: Automaton, start: Cell, end: Cell, state: int) -> None:
    dx, dy = end[0] - start[0], end[1] - start[1]
    steps = max(abs(dx), abs(dy), 1)
    if steps > _LONGEST_LINE:
        raise OptionError("that stroke is millions of cells long; zoom in to draw")
    # Round each point to the nearest cell, with integer arithmetic.
    x, y = ((2 * delta * np.arange(steps + 1) + steps) // (2 * steps) for delta in (dx, dy))
    if automaton.rule.is_hexagonal:
        # Not every diagonal step joins two hexagons, so go round each corner.
        x, y = np.concatenate([x, x[1:]]), np.concatenate([y, y[:-1]])
    builder = BlocksBuilder(automaton.budget)
    builder.add(Runs(x, y, np.ones_like(x), np.full(len(x), max(state, 1), np.uint8)))
    (editing.add if state else editing.erase)(automaton, builder.finish().moved(*start))


def selection_as_rle(automaton: Automaton, rect: Rect) -> str:
    """Return the cells in `rect` as RLE text for the clipboard.

    Where possible, the text keeps the empty space between the live cells and the edges of `rect`.
    The world's name, author and comments are included only if `rect` holds all of its cells.
    """
    cells = _sheared_cells_in(automaton, rect)
    is_whole = cells.population == automaton.stored_population
    pattern = PatternData(cells, automaton.rule, notes=automaton.notes if is_whole else Notes())
    # A rectangle of staggered hexagons is not a rectangle in Golly's layout.
    has_frame = Lattice.of(automaton).shifted is None and max(rect[2:]) <= _LARGEST_FRAME
    text = b"".join(rle.write(pattern, automaton.budget, rect if has_frame else None))
    # The first line is the position, which a paste does not want.
    return text.decode(errors="replace").partition("\n")[2]


def identify_ship(automaton: Automaton, rect: Rect) -> ShipTrack:
    """Return the path of the spaceship in `rect`, for the view to follow.

    The selected cells run alone, so that no neighbour can lead the view astray.
    """
    rule, lattice, generation = automaton.rule, Lattice.of(automaton), automaton.generation
    if rule.fills_empty_space:
        raise OptionError(f"cannot follow a ship in {rule.name}, which brings empty space to life")
    alone = PatternData(_sheared_cells_in(automaton, rect), rule, rule.grid_for(PLANE), generation)
    pattern = live_pattern(alone, automaton.budget, limit=_LONGEST_FOLLOWED_PERIOD)
    found = World(pattern, "", "auto", automaton.budget).identify(_LONGEST_FOLLOWED_PERIOD)
    if not (found.period and found.displacement and any(found.displacement)):
        raise OptionError("the selection is not a spaceship; select just one ship or flotilla")
    # The displacement is in sheared rows, whatever the world's are.
    sheared = replace(lattice, shifted=None)
    (from_x, from_y), (to_x, to_y) = sheared.middle_of(0, 0), sheared.middle_of(*found.displacement)
    velocity = Fraction(to_x - from_x, found.period), Fraction(to_y - from_y, found.period)
    ship = live_cells(automaton.cells_in(rect), rule)
    middle = middle_of(lattice.layout_rect(ship.bounds or rect))
    return ShipTrack(generation, middle, velocity, lattice, automaton.topology)


def _sheared_cells_in(automaton: Automaton, rect: Rect) -> Blocks:
    """Return the cells in `rect`, converted to Golly's layout if they are staggered hexagons.

    A staggered grid shifts every other row by half a cell; Golly shifts each row by half a cell
    more than the last.
    """
    cells = automaton.cells_in(rect).blocks(_CLIPBOARD_BUDGET, editing.SELECT_LESS)
    return orientations.sheared(cells, Lattice.of(automaton).shifted, automaton.budget)
