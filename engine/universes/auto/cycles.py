"""Notices that a grid has begun to repeat, so that whole periods can be skipped.

The cells are copied, as an anchor, and then compared with it after every stride. A match is cell
for cell, so the generations between the two are a multiple of the period. Failing one, a new anchor
is taken once the run is half as long again. So in the end an anchor lies within the cycle, and is
kept for long enough to come round again.

    generation   ───A──┬──┬─A───┬───┬───┬─A────┬────┬────┬────●
                                          └─── the same cells ┘
"""

import math

from lifescope.engine.cells import algebra
from lifescope.engine.cells.bits import divided_up
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes.auto.runner import Clock, Request, Runner
from lifescope.engine.universes.protocol import Universe

# Each divides the next, and is even, since B0 rules and tiles tell odd generations from even ones.
# Beyond these a stride doubles. They hold the commonest periods, which one stride then spans.
_STRIDES = 2, 4, 12, 60
_SECONDS_PER_BYTE, _LEAST_SECONDS = 3e-10, 1e-4  # A guess at the cost of an anchor.
# Stepping between looks, in multiples of a look's cost.
_THRIFT, _THRIFT_IF_HOPELESS = 50, 4
_HOPELESS = 100  # Times as long as the run has taken so far.


class CycleFinder:
    """For cells that nothing edits. It outlasts their moves between universes."""

    def __init__(self, clock: Clock) -> None:
        self.period: int | None = None
        """A multiple of the true one."""
        self.due: int | None = None
        """The generation at which it must next be shown the cells."""
        self._clock = clock
        self._anchor: Cells | None = None
        self._anchor_generation = self._stride = 0
        self._stepped = self._next_anchor = 0.0

    @property
    def nbytes(self) -> int:
        return self._anchor.nbytes if self._anchor else 0

    def trim(self) -> None:
        self._anchor = self.due = None

    def observe(self, lead: Runner, seconds: float, request: Request, budget: Budget) -> None:
        """After a slice of stepping that took that long."""
        universe = lead.universe
        self._stepped += seconds
        if self._anchor is not None and self.due is not None:
            # A move to another universe may have gone past it.
            self.due += (
                max(0, divided_up(universe.generation - self.due, self._stride)) * self._stride
            )
            if universe.generation < self.due:
                return
            if _holds(universe, self._anchor):
                self.period = universe.generation - self._anchor_generation
                self.trim()
            else:
                self.due += self._stride
        if self.period is None and self._stepped >= self._next_anchor:
            self._take_anchor(lead, request, budget)

    def _take_anchor(self, lead: Runner, request: Request, budget: Budget) -> None:
        self.trim()
        universe = lead.universe
        cost = _LEAST_SECONDS + _SECONDS_PER_BYTE * universe.nbytes
        outlook = lead.outlook(request.goal)
        # A window that runs flat out has no end in sight either, but is in no need of one.
        is_hopeless = request.patient and outlook > _HOPELESS * self._stepped
        thrift = _THRIFT_IF_HOPELESS if is_hopeless else _THRIFT
        self._next_anchor = 1.5 * self._stepped
        # The anchor and the cells to compare it with are each up to half of the universe.
        if min(self._stepped, outlook) < thrift * cost or 2 * universe.nbytes > budget.limit:
            return
        started = self._clock()
        self._anchor = universe.snapshot()
        cost = _LEAST_SECONDS + 2 * (self._clock() - started)
        self._anchor_generation = universe.generation
        self._stride = _stride_near(lead.rate * thrift * cost)
        self.due = universe.generation + self._stride


def _holds(universe: Universe, cells: Cells) -> bool:
    return universe.population() == cells.population and algebra.same(universe.snapshot(), cells)


def _stride_near(generations: float) -> int:
    if generations < _STRIDES[-1]:
        return next(stride for stride in _STRIDES if stride >= generations)
    return _STRIDES[-1] << int(math.log2(generations / _STRIDES[-1]))
