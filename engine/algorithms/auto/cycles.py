"""Notices that a grid has begun to repeat, so that whole periods can be skipped.

Every so often the cells' fingerprint is noted. The strides between these looks are drawn at random,
so within a cycle of n generations two looks meet the same cells after about √n of them. Equal
fingerprints only propose a period: the cells are copied, stepped that far, and compared.

    generation   ──┬───●──┬────┬───●──────────────●
                       └ the same ┘└─ the same ───┘
                       fingerprint    cell for cell

A wrong period is not proposed again: the fingerprint that proposed it is forgotten, so a random
stride comes before the next proposal.

Cells that may be a ship are compared from their own corner; see `drift.py`.

A stride is counted in generations, but is meant as a time. Stepping may slow a thousandfold within
one, as when HashLife hands over to tiles. So a stride or a proof that is long overdue is dropped.
"""

import math
import random

from lifescope.engine.algorithms.auto import drift
from lifescope.engine.algorithms.auto.runner import Clock, Request, Runner
from lifescope.engine.grid import algebra
from lifescope.engine.grid.cells import Cells, fingerprint
from lifescope.engine.grid.topology import Topology
from lifescope.engine.system.memory import Budget

_SECONDS_PER_BYTE, _LEAST_SECONDS = 3e-10, 1e-4  # A guess at the cost of a look.
# Stepping between looks, in multiples of a look's cost.
_THRIFT, _THRIFT_IF_HOPELESS = 50, 4
_HOPELESS = 100  # Times as long as the run has taken so far.
_OVERDUE = 4  # Times as long as a stride or a proof was expected to take.
_MOST_LOOKS = 1 << 14


class CycleFinder:
    """For cells that nothing edits. It outlasts their moves between universes."""

    def __init__(self, topology: Topology, clock: Clock, may_move: bool = True) -> None:
        self.period: int | None = None
        """A multiple of the true one. It is even, as B0 rules and tiles have two phases."""
        self.move = drift.STILL
        """How far the cells go in a period."""
        self.due: int | None = None
        """The generation at which it must next be shown the cells."""
        self._topology = topology
        self._may_move = may_move
        self._clock = clock
        self._seen: dict[int, tuple[int, float]] = {}
        """The generation of each fingerprint, and the seconds of stepping by then."""
        self._copy: Cells | None = None
        self._copy_corner = drift.STILL
        self._proposed = 0
        self._stepped = 0.0
        self._deadline = 0.0
        """The seconds of stepping after which `due` is given up."""
        self._draw: random.Random | None = None

    @property
    def nbytes(self) -> int:
        return self._copy.nbytes if self._copy else 0

    def trim(self) -> None:
        self._copy = self.due = None

    def observe(self, lead: Runner, seconds: float, request: Request, budget: Budget) -> None:
        """After a slice of stepping that took that long."""
        universe = lead.universe
        generation = universe.generation
        self._stepped += seconds
        if self._copy and generation == self.due:
            cells, (x, y) = self._cells_of(lead)
            if algebra.same(cells, self._copy):
                self.period = self._proposed
                self.move = x - self._copy_corner[0], y - self._copy_corner[1]
        # A move to another universe may have gone past it.
        if generation >= (self.due or 0) or (generation == request.goal and not self._copy):
            self.trim()
        if self._stepped > self._deadline:
            self.trim()
        if self.period or self.due:
            return

        outlook = lead.outlook(request.goal)
        # A window that runs flat out has no end in sight either, but is in no need of one.
        is_hopeless = request.patient and outlook > _HOPELESS * self._stepped
        thrift = _THRIFT_IF_HOPELESS if is_hopeless else _THRIFT
        cost = _LEAST_SECONDS + _SECONDS_PER_BYTE * universe.nbytes
        # The copy and the cells to compare it with are each up to half of the universe.
        if min(self._stepped, outlook) < thrift * cost or 2 * universe.nbytes > budget.limit:
            return
        if generation % 2:
            self.due, self._deadline = generation + 1, math.inf
        else:
            self._look(lead, thrift)

    def _cells_of(self, lead: Runner) -> tuple[Cells, drift.Move]:
        """As seen from their corner, and that corner."""
        cells = lead.universe.snapshot()
        corner = drift.corner_of(cells, self._topology) if self._may_move else drift.STILL
        return drift.seen_from(cells, corner), corner

    def _look(self, lead: Runner, thrift: int) -> None:
        started, generation = self._clock(), lead.universe.generation
        cells, corner = self._cells_of(lead)
        key = fingerprint(cells)
        seconds = thrift * (_LEAST_SECONDS + self._clock() - started)
        earlier, stepped_then = self._seen.pop(key, (generation, 0.0))
        if earlier < generation:
            self._copy, self._copy_corner = cells, corner
            self._proposed = generation - earlier
            self.due = generation + self._proposed
            seconds += self._stepped - stepped_then
        else:
            pairs = 1 + int(lead.rate * seconds / 2)
            self._draw = self._draw or random.Random(0)
            self.due = generation + 2 * self._draw.randint(1 + pairs // 2, 2 * pairs)
            if len(self._seen) == _MOST_LOOKS:
                self._seen.clear()
            self._seen[key] = generation, self._stepped
        self._deadline = self._stepped + _OVERDUE * seconds
