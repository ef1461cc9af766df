"""The policy that notices when the cells have begun to repeat, and then skips whole periods.

Every so often it notes the cells' fingerprint, a hash of them all. The strides between these checks
are drawn at random, so within a cycle of n generations two checks meet the same cells after about
√n of them. Equal fingerprints only propose a period. To prove it, the cells are copied, stepped
that far, and compared with the copy.

    generation   ──┬───●──┬────┬───●──────────────●
                       └ the same ┘└─ the same ───┘
                       fingerprint    cell for cell

A wrong period is not proposed again: the fingerprint that proposed it is forgotten, so a random
stride comes before the next proposal.

A stride is counted in generations, but is meant as a time. Stepping may slow a thousandfold within
one, as when HashLife hands over to an engine that steps every generation. So a stride or a proof
that is long overdue is dropped.

A ship repeats in another place. Along a side that is endless or wraps straight round, moving the
cells changes nothing in their future. So they are compared from their own top left corner, and if
one period moves them by (dx, dy), n periods move them n times as far. This test is cheap enough to
run while stepping, but misses some repeats, such as those of cells that lie across an edge. The
exact and costlier test that `identify` needs is in the `analysis` package.
"""

import math
import random
from itertools import product
from typing import NamedTuple

from lifescope.engine.algorithms.auto.selector import Policy, Selector, Stage
from lifescope.engine.algorithms.auto.slices import Request
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import MAX_EXTENT, UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells, fingerprint
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.rules.larger_than_life import is_triangular

_Offset = tuple[int, int]
_NO_OFFSET: _Offset = (0, 0)

_LEAST_SECONDS, _SECONDS_PER_BYTE = 1e-4, 3e-10  # A guess at the cost of a check.
# The stepping between two checks, in multiples of a check's cost.
_WORK_PER_CHECK, _WORK_PER_CHECK_IF_FAR = 50, 4
_FAR_GOAL = 100  # A goal is far if it would take this many times as long as the run has taken.
_OVERDUE = 4  # A stride or a proof is dropped after this many times its expected time.
_MOST_FINGERPRINTS = 1 << 14
_MOST_SHIP_BLOCKS = 1024  # More are hardly a ship, and are slow to move.


class _Proposal(NamedTuple):
    """A suspected period of a pattern, with the cells that should recur one period later."""

    period: int
    cells: Cells
    """A copy of the whole pattern, to test whether it recurs after a suspected period.

    The copy is shifted so that the grid position `corner` is at (0, 0).
    """
    corner: _Offset


class PeriodPolicy(Policy):
    """A `Policy` that notices when the pattern repeats, and then skips whole periods.

    A period that it has found stays valid when the engine changes, but not after an edit.
    """

    def __init__(self, selector: Selector, inner: Stage) -> None:
        super().__init__(selector, inner)
        self._start_search()

    def _start_search(self) -> None:
        self.period: int | None = None
        """A proven multiple of the pattern's period, or None if none has been found.

        It is even, because B0 rules and the tile engine treat odd and even generations differently.
        """
        self.due = None
        self._displacement = _NO_OFFSET
        """The (dx, dy), in cells, by which a repeating pattern moves in `period` generations."""
        self._seen: dict[int, tuple[int, float]] = {}
        """The hashes of a pattern's earlier generations. A hash that recurs suggests a period.

        Each hash maps to a pair: the generation that had it, and the seconds that had then been
        spent stepping since the search for a period began.
        """
        self._proposal: _Proposal | None = None
        self._stepped = 0.0
        """The seconds spent stepping since the search for a period began."""
        self._deadline = 0.0
        """The time at which to cancel the planned check on whether a pattern repeats.

        The check is planned for a certain generation, and is cancelled if stepping has not got
        there by this time. The time is in seconds of stepping since the search for a period began.
        """
        self._random: random.Random | None = None

    def advance(self, request: Request) -> None:
        if self.period and self._skip_periods(self.period, request):
            return
        selector = self.selector
        before = selector.seconds
        self.inner.advance(request)
        if selector.lead.universe.generation < request.goal or self.due:
            started = selector.clock()
            self._stepped += selector.seconds - before
            self._search(request)
            selector.seconds += selector.clock() - started

    def toggle(self, change: Cells) -> None:
        self._start_search()
        self.inner.toggle(change)

    @property
    def nbytes(self) -> int:
        return self._proposal.cells.nbytes if self._proposal else 0

    def trim(self) -> None:
        self._proposal = self.due = None

    def _skip_periods(self, period: int, request: Request) -> bool:
        """Advance a repeating pattern by whole periods, without computing the generations.

        Advance by as many periods as fit before generation `request.goal`, and return whether there
        were any.
        """
        selector = self.selector
        universe = selector.lead.universe
        wanted = request.goal - universe.generation
        if request.record:
            generations = request.record.repeat(period, wanted)
        else:
            generations = wanted - wanted % period
        if not generations:
            return False
        if self._displacement != _NO_OFFSET:
            dx, dy = (generations // period * distance for distance in self._displacement)
            cells = _moved_round(selector.factory.topology, universe.snapshot(), dx, dy)
            engine = selector.cpu_engine_for(selector.factory)
            universe = selector.copy(universe, engine, cells=cells).universe
        universe.skip(generations)
        selector.restart(universe)
        return True

    def _search(self, request: Request) -> None:
        """Carry on the search for the pattern's period, between two calls that step it.

        If a suspected period has just elapsed, test it by comparing the cells with an earlier copy.
        Then decide whether to hash the cells, since a hash that recurs suggests a period.
        """
        generation = self.selector.lead.universe.generation
        if self._proposal and generation == self.due:
            self._finish_proof(self._proposal)
        # A move to another universe may have gone past the generation that was due.
        is_over = generation >= (self.due or 0) or self._stepped > self._deadline
        if is_over or (generation == request.goal and not self._proposal):
            self._proposal = self.due = None
        if not (self.period or self.due):
            self._check_if_worth_it(request)

    def _finish_proof(self, proposal: _Proposal) -> None:
        cells, (x, y) = self._cells_from_corner()
        if algebra.same(cells, proposal.cells):
            self.period = proposal.period
            self._displacement = x - proposal.corner[0], y - proposal.corner[1]

    def _check_if_worth_it(self, request: Request) -> None:
        """Check whether the cells have repeated, if that is cheap compared with the stepping.

        Both the time already stepped and the time still to go must be many times the check's cost.
        """
        lead = self.selector.lead
        universe = lead.universe
        seconds_left = lead.seconds_to(request.goal)
        # Search harder only if the caller waits for a far generation; a running window does not.
        is_far = request.blocking and seconds_left > _FAR_GOAL * self._stepped
        work_per_check = _WORK_PER_CHECK_IF_FAR if is_far else _WORK_PER_CHECK
        cost = _LEAST_SECONDS + _SECONDS_PER_BYTE * universe.nbytes
        if min(self._stepped, seconds_left) < work_per_check * cost:
            return
        # A proof's copy and the cells to compare it with are each up to half of the universe.
        if 2 * universe.nbytes > self.selector.factory.budget.limit:
            return
        if universe.generation % 2:
            self.due, self._deadline = universe.generation + 1, math.inf
        else:
            self._check(work_per_check)

    def _check(self, work_per_check: int) -> None:
        """Hash the cells to find a repeat, and set the generation of the next check.

        If the same hash was seen n generations ago, the period may be n, so the next check is an
        exact comparison n generations from now. If the hash is new, the next check comes after a
        random number of generations.
        """
        clock, lead = self.selector.clock, self.selector.lead
        started, generation = clock(), lead.universe.generation
        cells, corner = self._cells_from_corner()
        key = fingerprint(cells)
        seconds = work_per_check * (_LEAST_SECONDS + clock() - started)
        earlier, stepped_then = self._seen.pop(key, (generation, 0.0))
        if earlier < generation:
            self._proposal = _Proposal(generation - earlier, cells, corner)
            self.due = generation + self._proposal.period
            seconds += self._stepped - stepped_then
        else:
            pairs = 1 + int(lead.rate * seconds / 2)
            self._random = self._random or random.Random(0)
            self.due = generation + 2 * self._random.randint(1 + pairs // 2, 2 * pairs)
            if len(self._seen) == _MOST_FINGERPRINTS:
                self._seen.clear()
            self._seen[key] = generation, self._stepped
        self._deadline = self._stepped + _OVERDUE * seconds

    def _cells_from_corner(self) -> tuple[Cells, _Offset]:
        """Shift a copy of the pattern so that its top left corner is at (0, 0).

        Return the copy, and where that corner was. A spaceship then looks the same wherever it has
        got to. `_corner_of` says when an axis is left unshifted.
        """
        factory = self.selector.factory
        cells = self.selector.lead.universe.snapshot()
        # A move may turn triangular cells the other way up, which changes their future.
        corner = _NO_OFFSET if is_triangular(factory.rule) else _corner_of(cells, factory.topology)
        if corner != _NO_OFFSET:
            cells = _moved(cells, -corner[0], -corner[1]).rebased(0, 0)
        return cells, corner


def _corner_of(cells: Cells, topology: Topology) -> _Offset:
    """Return the top left corner of the pattern's bounding box, to track a spaceship by.

    A coordinate is 0 if the grid would stop or alter a spaceship that travels along that axis, as a
    dead edge does. It is also 0 if the pattern spreads over much of the grid, since its bounding
    box then shows no movement.
    """
    is_uniform = not (topology.is_twisted or topology.mask) and topology.offset_rows is None
    wraps = topology.surface is Surface.TORUS
    if not is_uniform or (topology.rect and not wraps) or cells.block_count > _MOST_SHIP_BLOCKS:
        return _NO_OFFSET
    bounds = cells.bounds
    if bounds is None or max(bounds.width, bounds.height) > MAX_EXTENT // 2:
        return _NO_OFFSET

    def along(start: int, length: int, side: int) -> int:
        return start if not side or (wraps and 2 * length <= side) else 0

    return (
        along(bounds.x, bounds.width, topology.width),
        along(bounds.y, bounds.height, topology.height),
    )


def _moved(cells: Cells, dx: int, dy: int) -> Blocks:
    return cells.plain_blocks(UNLIMITED).moved(dx, dy)


def _moved_round(topology: Topology, cells: Cells, dx: int, dy: int) -> Cells:
    """Return the cells moved by (dx, dy). Those that cross an edge come in at the opposite one."""
    width, height = topology.width, topology.height
    cells = _moved(cells, dx % width if width else dx, dy % height if height else dy)
    whole: Cells = Blocks.empty()
    for back in product({0, -width}, {0, -height}):
        part = _moved(cells, *back)
        if part.bounds:
            whole = algebra.xor(whole, algebra.cropped(part, topology.span(part.bounds)))
    return whole
