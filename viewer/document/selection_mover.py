"""The `SelectionMover`, which moves, turns and steps the selected cells on a worker thread.

The cells of a moved selection are in the world at every moment, but the mover remembers what
putting them down changed. The next move first takes that back, so whatever they covered reappears:

    [oo]x.        .[oo].        ..[oo]        ..x[oo]

Each such *placement* belongs to one moment of the timeline. Undoing a move therefore finds the
placement from before that move, and the selection goes back with its cells. After any other edit
there is no placement, so all that lies in the selection is picked up afresh.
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

_SELECT_LESS = "select a smaller area"


@dataclass(frozen=True)
class _Placement:
    """A record of where moved or pasted cells were put in the world.

    The next move uses the record to remove those cells and restore whatever they covered.
    """

    piece: FloatingCells
    mode: PasteMode
    change: Cells
    """The XOR of the world's cells before and after a moved or pasted selection was put down."""
    selection: Rect
    """The selected area, as the same `Rect` object that the `Editor` holds.

    It is compared by identity, so selecting the same area again counts as a new selection.
    """


class SelectionMover:
    """Moves, turns and steps a world's selected cells.

    The methods that do so are passed the selection's rectangle, and return its new rectangle.
    """

    def __init__(self, automaton: Automaton, timeline: WorldTimeline) -> None:
        self._automaton, self._timeline = automaton, timeline
        self._placements: WeakKeyDictionary[Change, dict[int, _Placement]] = WeakKeyDictionary()
        """Where moved or pasted cells were put down, at each point in the world's history.

        It is indexed `[edit][generation]`: the last edit that the world had received at that point,
        and the generation that the world was at.
        """

    @property
    def selection(self) -> Rect | None:
        """The rectangle round the cells that were just moved or pasted, or None if none were.

        After an undo or a redo, it is the rectangle that went with the restored state of the world.
        """
        return self._placement.selection if self._placement else None

    @property
    def _placement(self) -> _Placement | None:
        return self._placements.get(self._timeline.applied, {}).get(self._automaton.generation)

    def move(self, selection: Rect, dx: int, dy: int) -> Rect:
        return self._transform(selection, lambda piece: piece.moved(dx, dy, self._automaton.budget))

    def clamp_move(self, selection: Rect, dx: int, dy: int) -> tuple[int, int]:
        """Return the offset (dx, dy), reduced if needed to keep the selected cells on the board."""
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
        return self._transform(
            selection, lambda piece: piece.turned(turn, is_hexagonal, automaton.budget)
        )

    def advance(self, selection: Rect, stop: Stop) -> Rect:
        """Step only the selected cells, as if the rest of the world's grid were empty."""
        rule, topology = self._automaton.rule, self._automaton.topology

        def advanced(piece: FloatingCells) -> FloatingCells:
            cells = self._advanced(piece.cells, stop).blocks(self._automaton.budget, _SELECT_LESS)
            if rule.fills_empty_space or rule.steps_true_cells(topology):
                # Even an empty board comes to life, far from these cells.
                reach = rule.reach * editing.smallest_step(rule)
                cells = cells.cropped(piece.frame.grown(reach, reach))
            return FloatingCells.of(cells, cells.bounds or piece.frame, piece.shifted)

        return self._transform(selection, advanced)

    def advance_outside(self, selection: Rect, stop: Stop) -> Rect:
        """Step the rest of the world as if the selected cells were not there."""
        placement = self._pick_up(selection)
        rest = algebra.xor(self._automaton.snapshot().cells, placement.change)
        moved_on = algebra.xor(rest, self._advanced(rest, stop))
        return self.put_down(
            placement.piece, placement.mode, algebra.xor(placement.change, moved_on)
        )

    def put_down(self, piece: FloatingCells, mode: PasteMode, first: Cells | None = None) -> Rect:
        """Paste the cells of `piece` into the world, and return the area that they cover.

        Any cells in `first` are XORed into the world beforehand, as part of the same edit.
        """
        automaton, first = self._automaton, first or Blocks.empty()
        shown = automaton.topology.span(piece.frame).overlap(piece.frame)
        if shown is None:
            raise OptionError(
                "that is off the board; choose a place on it, or use the unbounded plane"
            )
        under = algebra.xor(automaton.cells_in(shown), algebra.cropped(first, shown))
        change = piece.change_to(under, mode)
        automaton.apply(algebra.xor(first, change))
        return self._remember(_Placement(piece, mode, change, shown)).selection

    def _transform(self, selection: Rect, how: Callable[[FloatingCells], FloatingCells]) -> Rect:
        placement, topology = self._pick_up(selection), self._automaton.topology
        piece = how(placement.piece)
        if not topology.holds(piece.cells.bounds):
            raise OptionError("the selection was not moved, because it would leave the board")
        if topology.mask and topology.unmasked(piece.cells).population < piece.cells.population:
            raise OptionError(
                "the selection was not moved, because it would lose cells under the mask"
            )
        return self.put_down(piece, placement.mode, placement.change)

    def _pick_up(self, selection: Rect) -> _Placement:
        """Return a `_Placement`, which records the selected cells and where they lie.

        If these cells were just moved or pasted, the `_Placement` made then is reused. Otherwise
        the cells are read from the world.
        """
        automaton = self._automaton
        if self._placement and self._placement.selection is selection:
            return self._placement
        cells = automaton.cells_in(selection).blocks(automaton.budget, _SELECT_LESS)
        piece = FloatingCells.of(cells, selection, Lattice.of(automaton).shifted)
        return self._remember(_Placement(piece, PasteMode.ADD, cells, selection))

    def _remember(self, placement: _Placement) -> _Placement:
        self._placements.setdefault(self._timeline.applied, {})[self._automaton.generation] = (
            placement
        )
        return placement

    def _advanced(self, cells: Cells, stop: Stop) -> Cells:
        automaton = self._automaton
        pattern = PatternData(cells, automaton.rule, automaton.topology, automaton.generation)
        return editing.advanced(pattern, automaton.budget, stop)
