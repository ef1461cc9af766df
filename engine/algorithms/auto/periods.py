"""Cells that recur in another place, as a ship's do.

Along a side that is endless or wraps straight round, a move changes nothing in the future of the
cells. So if one period moves them by (dx, dy), n periods move them n times as far.

Notices that a grid has begun to repeat, so that whole periods can be skipped.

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
from itertools import product

from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse, TimeSource
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import MAX_EXTENT, UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells, fingerprint
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.system.memory import Budget

Move = tuple[int, int]
STILL: Move = (0, 0)

_MOST_BLOCKS = 1024  # More are hardly a ship, and are slow to move.


def corner_of(cells: Cells, topology: Topology) -> Move:
    """Where the cells have got to, along each side that they may move along, and 0 along others.

    Cells that are spread over the grid are taken to stand still, as their bounds tell nothing.
    """
    is_uniform = not (topology.is_twisted or topology.mask) and topology.offset_rows is None
    wraps = topology.surface is Surface.TORUS
    if not is_uniform or (topology.rect and not wraps) or cells.block_count > _MOST_BLOCKS:
        return STILL
    bounds = cells.bounds
    if bounds is None or max(bounds.width, bounds.height) > MAX_EXTENT // 2:
        return STILL

    def along(start: int, length: int, side: int) -> int:
        return start if not side or (wraps and 2 * length <= side) else 0

    return (
        along(bounds.x, bounds.width, topology.width),
        along(bounds.y, bounds.height, topology.height),
    )


def seen_from(cells: Cells, corner: Move) -> Cells:
    """With that corner at (0, 0), and laid out alike wherever they were."""
    return cells if corner == STILL else _moved(cells, -corner[0], -corner[1]).rebased(0, 0)


def _moved(cells: Cells, dx: int, dy: int) -> Blocks:
    return cells.plain_blocks(UNLIMITED).moved(dx, dy)


def moved_on(topology: Topology, cells: Cells, dx: int, dy: int) -> Cells:
    """What crosses an edge comes in at the opposite one."""
    width, height = topology.width, topology.height
    cells = _moved(cells, dx % width if width else dx, dy % height if height else dy)
    whole: Cells = Blocks.empty()
    for back in product({0, -width}, {0, -height}):
        part = _moved(cells, *back)
        if part.bounds:
            whole = algebra.xor(whole, algebra.cropped(part, topology.span(part.bounds)))
    return whole


_SECONDS_PER_BYTE, _LEAST_SECONDS = 3e-10, 1e-4  # A guess at the cost of a look.
# Stepping between looks, in multiples of a look's cost.
_THRIFT, _THRIFT_IF_HOPELESS = 50, 4
_HOPELESS = 100  # Times as long as the run has taken so far.
_OVERDUE = 4  # Times as long as a stride or a proof was expected to take.
_MOST_LOOKS = 1 << 14


class CycleFinder:
    """For cells that nothing edits. It outlasts their moves between universes."""

    def __init__(self, topology: Topology, clock: TimeSource, may_move: bool = True) -> None:
        self.period: int | None = None
        """A multiple of the true one. It is even, as B0 rules and tiles have two phases."""
        self.move = STILL
        """How far the cells go in a period."""
        self.due: int | None = None
        """The generation at which it must next be shown the cells."""
        self._topology = topology
        self._may_move = may_move
        self._clock = clock
        self._seen: dict[int, tuple[int, float]] = {}
        """The generation of each fingerprint, and the seconds of stepping by then."""
        self._copy: Cells | None = None
        self._copy_corner = STILL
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

    def observe(
        self, lead: TimedUniverse, seconds: float, request: Request, budget: Budget
    ) -> None:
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

        seconds_to = lead.seconds_to(request.goal)
        # A window that runs flat out has no end in sight either, but is in no need of one.
        is_hopeless = request.blocking and seconds_to > _HOPELESS * self._stepped
        thrift = _THRIFT_IF_HOPELESS if is_hopeless else _THRIFT
        cost = _LEAST_SECONDS + _SECONDS_PER_BYTE * universe.nbytes
        # The copy and the cells to compare it with are each up to half of the universe.
        if min(self._stepped, seconds_to) < thrift * cost or 2 * universe.nbytes > budget.limit:
            return
        if generation % 2:
            self.due, self._deadline = generation + 1, math.inf
        else:
            self._look(lead, thrift)

    def _cells_of(self, lead: TimedUniverse) -> tuple[Cells, Move]:
        """As seen from their corner, and that corner."""
        cells = lead.universe.snapshot()
        corner = corner_of(cells, self._topology) if self._may_move else STILL
        return seen_from(cells, corner), corner

    def _look(self, lead: TimedUniverse, thrift: int) -> None:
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
