"""Moving, turning and advancing a selection, on a worker.

A selection that has been picked up is a *load*. It remembers what putting it down changed, so the
next move first takes that back, and whatever it covered is there again:

    [oo]x.        .[oo].        ..[oo]        ..x[oo]

A load belongs to one moment of the timeline. So undo finds the earlier one, and the selection goes
back with its cells. After any other edit, all that lies in the selection is picked up afresh.
"""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from lifescope.engine import editing
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.automaton import Automaton
from lifescope.engine.editing import FloatingCells, PasteMode, Transform
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import OptionError
from lifescope.viewer.document.edit_log import Change
from lifescope.viewer.document.world_timeline import WorldTimeline
from lifescope.viewer.view.lattice import Lattice

_SELECT_LESS = "select less"


@dataclass(frozen=True)
class _Floating:
    piece: FloatingCells
    mode: PasteMode
    change: Cells
    """What putting it down did to the world, as an XOR."""
    selection: Rect
    """The very one that the window has. Selecting the same cells again makes another."""


class SelectionMover:
    """Each move takes the selection, and gives the new one."""

    def __init__(self, automaton: Automaton, timeline: WorldTimeline) -> None:
        self._automaton, self._timeline = automaton, timeline
        self._loads: WeakKeyDictionary[Change, dict[int, _Floating]] = WeakKeyDictionary()
        """By the last edit that the world had met, and then by generation."""

    @property
    def selection(self) -> Rect | None:
        """Of whatever was being carried at this moment of the timeline."""
        return self._load.selection if self._load else None

    @property
    def _load(self) -> _Floating | None:
        return self._loads.get(self._timeline.applied, {}).get(self._automaton.generation)

    def move(self, selection: Rect, dx: int, dy: int) -> Rect:
        return self._rework(selection, lambda piece: piece.moved(dx, dy, self._automaton.budget))

    def room(self, selection: Rect, dx: int, dy: int) -> tuple[int, int]:
        """As much of a move as keeps the cells on the board."""
        if (bounds := self._pick_up(selection).piece.cells.bounds) is None:
            bounds = selection
        grid = self._automaton.topology.span(bounds.moved(dx, dy))
        return (
            max(grid.x - bounds.x, min(dx, grid.right - bounds.right)),
            max(grid.y - bounds.y, min(dy, grid.bottom - bounds.bottom)),
        )

    def turn(self, selection: Rect, turn: Transform) -> Rect:
        automaton = self._automaton
        is_hexagonal = Lattice.of(automaton).hexagonal
        return self._rework(
            selection, lambda piece: piece.turned(turn, is_hexagonal, automaton.budget)
        )

    def advance(self, selection: Rect, stop: Stop) -> Rect:
        """The cells run alone on the world's grid."""
        rule, topology = self._automaton.rule, self._automaton.topology

        def advanced(piece: FloatingCells) -> FloatingCells:
            cells = self._advanced(piece.cells, stop).blocks(self._automaton.budget, _SELECT_LESS)
            if rule.fills_empty_space or rule.steps_true_cells(topology):
                # Even an empty board comes to life, far from these cells.
                reach = rule.reach * editing.smallest_step(rule)
                cells = cells.cropped(piece.frame.grown(reach, reach))
            return FloatingCells.of(cells, cells.bounds or piece.frame, piece.shifted)

        return self._rework(selection, advanced)

    def advance_outside(self, selection: Rect, stop: Stop) -> Rect:
        """The rest run as if the selected cells were not there."""
        load = self._pick_up(selection)
        rest = algebra.xor(self._automaton.snapshot().cells, load.change)
        moved_on = algebra.xor(rest, self._advanced(rest, stop))
        return self.put_down(load.piece, load.mode, algebra.xor(load.change, moved_on))

    def put_down(self, piece: FloatingCells, mode: PasteMode, first: Cells | None = None) -> Rect:
        """`first` is a change to make before, as part of the same edit."""
        automaton, first = self._automaton, first or Blocks.empty()
        shown = automaton.topology.span(piece.frame).overlap(piece.frame)
        if shown is None:
            raise OptionError("that is off the board; keep to the board, or use the open plane")
        under = algebra.xor(automaton.cells_in(shown), algebra.cropped(first, shown))
        change = piece.change_to(under, mode)
        automaton.apply(algebra.xor(first, change))
        return self._hold(_Floating(piece, mode, change, shown)).selection

    def _rework(self, selection: Rect, how: Callable[[FloatingCells], FloatingCells]) -> Rect:
        load, topology = self._pick_up(selection), self._automaton.topology
        piece = how(load.piece)
        if not topology.holds(piece.cells.bounds):
            raise OptionError("the selection stays, as it would leave the board")
        if topology.mask and topology.unmasked(piece.cells).population < piece.cells.population:
            raise OptionError("the selection stays, as it would lose cells under the mask")
        return self.put_down(piece, load.mode, load.change)

    def _pick_up(self, selection: Rect) -> _Floating:
        automaton = self._automaton
        if self._load and self._load.selection is selection:
            return self._load
        cells = automaton.cells_in(selection).blocks(automaton.budget, _SELECT_LESS)
        piece = FloatingCells.of(cells, selection, Lattice.of(automaton).shifted)
        return self._hold(_Floating(piece, PasteMode.ADD, cells, selection))

    def _hold(self, load: _Floating) -> _Floating:
        self._loads.setdefault(self._timeline.applied, {})[self._automaton.generation] = load
        return load

    def _advanced(self, cells: Cells, stop: Stop) -> Cells:
        automaton = self._automaton
        pattern = PatternData(cells, automaton.rule, automaton.topology, automaton.generation)
        return editing.advanced(pattern, automaton.budget, stop)
