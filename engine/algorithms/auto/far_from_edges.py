"""The policy that steps cells far from every edge of their grid as if they were on the plane.

Nothing moves faster than a cell a generation, so the edges cannot matter for as many generations as
there are empty cells in between. That lets HashLife, which knows no edges, take a gun or a breeder
on a vast grid.

    ┌───────────────────────┐
    │       ↕               │
    │ ←──→ ▪▪▪▪ ←─────────→ │     the least of the four gaps is the clearance
    │       ↕               │
    └───────────────────────┘

The policy sets `Selector.is_on_plane`, which lets `RacePolicy` bring in HashLife. The run then
goes in *legs*, none longer than the clearance at its start. Once the clearance is small, the cells
go back to tiles that have the grid's edges.
"""

from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms.auto.selector import Policy, Selector, Stage
from lifescope.engine.algorithms.auto.slices import Request
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import LimitError

_CLEARANCE_TO_ENTER = 512
_CLEARANCE_TO_STAY = 64


class FarFromEdgesPolicy(Policy):
    def __init__(self, selector: Selector, inner: Stage) -> None:
        super().__init__(selector, inner)
        self._leg_end = 0
        """The generation up to which no live cell can reach an edge of the bounded grid.

        Until then, the grid can be stepped as if it were infinite.
        """

    def advance(self, request: Request) -> None:
        selector = self.selector
        if selector.is_on_plane and selector.lead.universe.generation >= self._leg_end:
            self._start_leg()
        if selector.is_on_plane:
            self.inner.advance(self._within_leg(request))
            return
        self.inner.advance(request)
        if selector.factory.is_sparse and selector.seconds >= selector.checks.next_check:
            self._enter_plane_if_clear()

    def toggle(self, change: Cells) -> None:
        self.inner.toggle(change)
        if self.selector.is_on_plane:
            # The edit may lie near an edge, so the gap must be measured again.
            self.selector.restart(self.selector.lead.universe)

    def reset(self) -> None:
        self._leg_end = 0
        if self.selector.is_on_plane:
            # Only the stepping from here on counts towards the cost of loading HashLife.
            self.selector.busy_seconds = 0.0

    def _within_leg(self, request: Request) -> Request:
        """Return a request to step, shortened to end before the pattern reaches a grid edge."""
        goal = min(request.goal, self._leg_end)
        universe = self.selector.lead.universe
        # HashLife ignores `max_slice`, so only a nearer goal stops it where a policy is due.
        if universe.jumps and (left := self.selector.generations_until_due()):
            goal = min(goal, universe.generation + left)
        return replace(request, goal=goal)

    def _enter_plane_if_clear(self) -> None:
        selector = self.selector
        started, universe = selector.clock(), selector.lead.universe
        if universe.engine == "numba" and self._clearance() >= _CLEARANCE_TO_ENTER:
            selector.is_on_plane = True
            selector.restart(universe)
        else:
            selector.checks.cost += selector.clock() - started

    def _start_leg(self) -> None:
        """Work out for how many generations the bounded grid can be stepped as if infinite.

        That depends on the gap between the pattern and the grid's nearest edge. If the gap is
        small, switch back to an algorithm that takes the edges into account.
        """
        selector = self.selector
        started = selector.clock()
        clearance = self._clearance()
        selector.seconds += selector.clock() - started
        if clearance < _CLEARANCE_TO_STAY:
            try:
                selector.move_on_grid(is_sparse=True)
                return
            except LimitError as error:
                with suppress(LimitError):
                    selector.move_on_grid(is_sparse=False)
                    return
                # Neither tiles nor a board fit, so step without edges until one is reached.
                if not clearance:
                    at_edge = "the pattern has reached an edge, where HashLife cannot step it"
                    raise LimitError(f"{at_edge}: {error.cause}", error.way_out) from None
        # A power of two suits HashLife.
        self._leg_end = selector.lead.universe.generation + (1 << (clearance.bit_length() - 1))

    def _clearance(self) -> int:
        """Return the number of empty cells between the pattern and the grid's nearest edge."""
        topology = self.selector.factory.topology
        cells = self.selector.lead.universe.bounds() or Rect(0, 0, 1, 1)
        grid = topology.span(cells)
        across = [cells.x - grid.x, grid.right - cells.right] if topology.width else []
        down = [cells.y - grid.y, grid.bottom - cells.bottom] if topology.height else []
        return min([*across, *down])
