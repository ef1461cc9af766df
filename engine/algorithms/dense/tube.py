"""A grid with one endless side, held in a finite array that is rebuilt before cells reach its ends.

Nothing moves faster than a cell a generation, so the array is safe for as many generations as it
has cells of room.

    ┌────────┬───────────┬────────┐
    │  room  │ the cells │  room  │
    └────────┴───────────┴────────┘
"""

from lifescope.engine.algorithms.dense.board import Board
from lifescope.engine.algorithms.dense.thin import make_board
from lifescope.engine.algorithms.universe import Populations, Stop, Universe, count_one
from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import Advice
from lifescope.engine.system.memory import Budget

_MIN_ROOM = 128


def _room_for(bounds: Rect | None, topology: Topology) -> int:
    """Return how many empty cells to store at each end of a pattern, for it to grow into.

    The ends are those along the grid's one infinite axis.
    """
    length = bounds and (bounds.height if topology.width else bounds.width)
    return 2 * _MIN_ROOM + (length or 0) // 8


def rect_for(bounds: Rect | None, topology: Topology) -> Rect:
    """Return the rectangle to keep in memory, of a grid that is infinite along one axis.

    The rectangle spans the whole of the finite axis. Along the infinite one, it covers the
    pattern's `bounds` and leaves room to grow.
    """
    room = _room_for(bounds, topology)
    return topology.span((bounds or Rect(0, 0, 1, 1)).grown(room, room))


class Tube(Universe):
    """The `Universe` for a grid that is finite along one axis and endless along the other."""

    def __init__(
        self, cells: Blocks, rule: Rule, topology: Topology, generation: int, budget: Budget
    ) -> None:
        self._rule = rule
        self._topology = topology
        self._budget = budget
        self.generation = generation
        self.engine = "numpy"
        self._rebuild_board(cells)

    def _rebuild_board(self, cells: Blocks) -> None:
        rect = rect_for(cells.bounds, self._topology)
        Board.check_fits(rect.width, rect.height, self._rule, self._budget, Advice.MORE_MEMORY)
        self._board = make_board(cells, self._rule, self._topology, rect, self.generation)
        if self.engine == "numba":
            self._board.use_numba()
        self._safe_until = self.generation + _room_for(cells.bounds, self._topology)

    def use_numba(self) -> None:
        self._board.use_numba()
        self.engine = "numba"

    def step(self, generations: int, stop: Stop) -> None:
        safe = self._ensure_room()
        self._board.step(min(generations, safe), stop)
        self.generation = self._board.generation

    def step_and_count(self, generations: int, stop: Stop) -> Populations:
        safe = self._ensure_room()
        if not isinstance(self._board, Board):
            return count_one(self, stop)
        counts = self._board.step_and_count(min(generations, safe), stop)
        self.generation = self._board.generation
        return counts

    def _ensure_room(self) -> int:
        """Rebuild the stored section of the grid if live cells are near either end of it.

        The grid is infinite along one axis, so only a section is stored. Return how many
        generations can be stepped before the section's ends must be checked again.
        """
        if self.generation == self._safe_until:
            bounds = self.bounds()
            reach = bounds and self._topology.span(bounds.grown(_MIN_ROOM, _MIN_ROOM))
            if reach is None or self._board.rect.contains(reach):
                self._safe_until += _MIN_ROOM
            else:
                self._rebuild_board(self.snapshot())
        return self._safe_until - self.generation

    @property
    def nbytes(self) -> int:
        return self._board.nbytes

    def skip(self, generations: int) -> None:
        self._board.skip(generations)
        self.generation += generations
        self._safe_until += generations

    def allow(self, budget: Budget) -> None:
        self._budget = budget

    def population(self) -> int:
        return self._board.population()

    def bounds(self) -> Rect | None:
        return self._board.bounds()

    def read(self, rect: Rect) -> States:
        board = self._board
        return board.read(rect) if board.rect.contains(rect) else board.extract(rect).states(rect)

    def raster(self, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        return self._board.raster(view, shift, palette)

    def snapshot(self) -> Blocks:
        return self._board.snapshot()

    def extract(self, rect: Rect) -> Blocks:
        return self._board.extract(rect)

    def toggle(self, change: Cells) -> None:
        self._rebuild_board(algebra.xor(self.snapshot(), change).blocks(self._budget))
