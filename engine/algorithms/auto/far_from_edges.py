"""Cells that are far from every edge of their grid are stepped as if they were on the plane.

Nothing moves faster than a cell a generation, so the edges cannot matter for as many generations as
there are empty cells in between. That lets HashLife take a gun or a breeder on a vast grid. The
clearance is measured anew after each such leg, and once it is small the cells go back to tiles.

    ┌───────────────────────┐
    │       ↕               │
    │ ←──→ ▪▪▪▪ ←─────────→ │     the least of the four is the clearance
    │       ↕               │
    └───────────────────────┘
"""

from dataclasses import replace

from lifescope.engine.algorithms.auto.density import GridChooser
from lifescope.engine.algorithms.auto.race import PlaneChooser
from lifescope.engine.algorithms.auto.slices import Request, TimeSource
from lifescope.engine.algorithms.factory import UniverseFactory
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import PLANE, Topology
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

_TO_ENTER, _TO_STAY = 512, 64  # The least clearance.


def clearance(topology: Topology, bounds: Rect | None) -> int:
    cells = bounds or Rect(0, 0, 1, 1)
    grid = topology.span(cells)
    across = [cells.x - grid.x, grid.right - cells.right] if topology.width else []
    down = [cells.y - grid.y, grid.bottom - cells.bottom] if topology.height else []
    return min([*across, *down])


class InlandChooser(GridChooser):
    def __init__(self, factory: UniverseFactory, universe: Universe, clock: TimeSource) -> None:
        super().__init__(factory, universe, clock)
        self._plane: PlaneChooser | None = None
        self._leg_ends = 0
        if universe.jumps:
            self._enter()

    @property
    def nbytes(self) -> int:
        rival = self._plane.nbytes - self.lead.universe.nbytes if self._plane else 0
        return super().nbytes + rival

    def allow(self, budget: Budget) -> None:
        super().allow(budget)
        if self._plane:
            self._plane.allow(budget)

    def trim(self) -> None:
        if self._plane:
            self._plane.trim()
        super().trim()

    def toggle(self, change: Cells) -> None:
        super().toggle(change)
        if self._plane:
            self._enter()

    def _skip(self, generations: int) -> None:
        super()._skip(generations)
        if self._plane:
            self._enter()

    def _enter(self) -> None:
        """With no rival, and with the clearance yet to be measured."""
        factory = replace(self.factory, topology=PLANE, is_sparse=False)
        self._plane = PlaneChooser(factory, self.lead.universe, self.clock)
        self._leg_ends = 0

    def _look(self, request: Request) -> None:
        if self._plane:
            return
        started, universe = self.clock(), self.lead.universe
        is_possible = self.factory.is_sparse and self.factory.suits_plane
        if is_possible and universe.engine == "numba" and self._clearance() >= _TO_ENTER:
            self._enter()
        else:
            self._look_seconds += self.clock() - started
            super()._look(request)

    def _clearance(self) -> int:
        return clearance(self.factory.topology, self.lead.universe.bounds())

    def _step(self, request: Request) -> None:
        if self._plane and self.lead.universe.generation >= self._leg_ends:
            self._start_leg()
        plane, universe = self._plane, self.lead.universe
        if plane is None:
            super()._step(request)
            return
        goal = min(request.goal, self._leg_ends)
        if universe.jumps and (due := self._cycles.due) and due > universe.generation:
            goal = min(goal, due)
        before = plane.seconds
        try:
            plane.advance(replace(request, goal=goal))
        except LimitError:
            if not self._escape_to_board():
                raise
        finally:
            self.seconds += plane.seconds - before
            if self._plane:
                self.lead = plane.lead

    def _start_leg(self) -> None:
        started = self.clock()
        room = self._clearance()
        self.seconds += self.clock() - started
        if room < _TO_STAY:
            try:
                self._move(self.factory)
                return
            except LimitError as error:
                if self._escape_to_board():
                    return
                if not room:
                    at_edge = "the pattern has reached an edge, where HashLife cannot step it"
                    raise LimitError(f"{at_edge}: {error.cause}", error.way_out) from None
        # A power of two suits HashLife.
        self._leg_ends = self.lead.universe.generation + (1 << (room.bit_length() - 1))

    def _move(self, factory: UniverseFactory) -> None:
        super()._move(factory)
        self._plane = None
