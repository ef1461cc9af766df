"""The policy that stores a bounded grid in whichever of two forms is faster to step.

A *dense board* is one array of all the cells. *Tiles* are just the occupied 64×64 squares.

                 a soup dies down
    dense board ───────────────────► tiles
                ◄───────────────────
                 a seed fills the grid

A board steps every cell, and tiles step only those near a change, but each at a higher cost. Now
and then the policy checks how much is changing: tiles know, and a board is sampled. The cost model
in `algorithms/activity.py` then says which is cheaper. Checks take a small share of the time, and
half as much after each move to the board, so the choice does not flap.

The policy also moves tiles that run out of memory to a board, if one fits.
"""

from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms.activity import Activity, ActivitySample, dense_cost, sparse_cost
from lifescope.engine.algorithms.auto.selector import Policy, Selector, Stage
from lifescope.engine.algorithms.auto.slices import Request
from lifescope.engine.algorithms.dense import Tube
from lifescope.engine.algorithms.factory import BYTES_PER_BLOCK
from lifescope.engine.algorithms.tiles import Tiles
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import LimitError

_CLEARLY_CHEAPER = 0.7  # The other universe must cost less than this share of the present one.
_SAMPLE_COST = 0.005  # The seconds of stepping that repay a first sample.
_SECONDS_PER_BLOCK = 8e-6  # The seconds of stepping that repay moving one block.
_LONG_REQUEST = 1 << 30  # Longer requests count as this many generations, which fits a float.


class DensityPolicy(Policy):
    def __init__(self, selector: Selector, inner: Stage) -> None:
        super().__init__(selector, inner)
        self._sample: ActivitySample | None = None

    def advance(self, request: Request) -> None:
        selector = self.selector
        try:
            self.inner.advance(request)
        except LimitError:
            if not self._escape_to_board():
                raise
        if selector.seconds >= selector.checks.next_check and not selector.is_on_plane:
            self._check(request)

    def toggle(self, change: Cells) -> None:
        self._drop_sample()
        if self._stretches_tube(change):
            with suppress(LimitError):
                self._move_to_other()
        try:
            self.inner.toggle(change)
        except LimitError:
            if not self._escape_to_board():
                raise
            self.inner.toggle(change)

    def fill(self, rect: Rect, states: States) -> None:
        # An array is dense already, and a board takes it far faster than tiles do.
        self._escape_to_board()
        self.inner.fill(rect, states)

    def reset(self) -> None:
        self._drop_sample()

    def _drop_sample(self) -> None:
        self._sample = self.due = None

    def _check(self, request: Request) -> None:
        """Measure how much of the grid is changing, and change its storage if that saves time.

        The choice is between one array of the whole grid and tiles that cover only the live cells.
        """
        selector = self.selector
        started = selector.clock()
        activity = self._measure_activity(request)
        is_other_cheaper = activity is not None and self._is_other_cheaper(activity)
        seconds = selector.clock() - started
        selector.seconds += seconds
        selector.checks.cost += seconds
        if self._sample is None:
            selector.checks.finish_check(selector.seconds)
        if activity and is_other_cheaper and self._is_worth_moving(activity, request):
            with suppress(LimitError):
                self._move_to_other()

    def _measure_activity(self, request: Request) -> Activity | None:
        """Return how many of the grid's 64×64 tiles are occupied and changing, or None if unknown.

        A grid stored as one whole array is measured only if storing it as sparse tiles might be
        faster. This method must then be called twice: first to copy a sample of the cells, and two
        generations later to compare the grid with that sample.
        """
        factory, universe = self.selector.factory, self.selector.lead.universe
        if isinstance(universe, Tiles):
            return Activity(*universe.store.activity(universe.generation & 1))
        if sample := self._sample:
            if universe.generation < sample.due:
                return None
            self._drop_sample()
            return sample.activity(universe)
        # A small board is cheaper even than idle tiles, so it need never be sampled.
        is_worth_it = self.selector.repays(_SAMPLE_COST, request)
        if is_worth_it and self._is_other_cheaper(Activity(0, 0, 0)):
            topology = factory.topology
            area = topology.rect or topology.span(universe.bounds() or Rect(0, 0, 1, 1))
            self._sample = ActivitySample(universe, area, factory.rule.state_bits)
            self.due = self._sample.due
        return None

    def _is_other_cheaper(self, activity: Activity) -> bool:
        factory, universe = self.selector.factory, self.selector.lead.universe
        words = factory.dense_words(factory.topology.rect or universe.bounds())
        dense = dense_cost(words, factory.topology, universe.engine)
        generations = min(self.selector.request_length, _LONG_REQUEST)
        sparse = sparse_cost(activity, universe.engine, generations)
        own, other = (sparse, dense) if factory.is_sparse else (dense, sparse)
        return other < _CLEARLY_CHEAPER * own

    def _is_worth_moving(self, activity: Activity, request: Request) -> bool:
        """Return whether to switch the cells between a whole-grid array and sparse tiles.

        The switch must fit the memory budget, save more time than it takes, and need no wait for
        compiled code to load.
        """
        selector = self.selector
        universe = selector.lead.universe
        other = replace(selector.factory, is_sparse=not selector.factory.is_sparse)
        tile_bytes = activity.held * BYTES_PER_BLOCK * other.rule.planes
        if other.is_sparse and universe.nbytes + tile_bytes > other.budget.limit:
            return False
        if not selector.repays(activity.held * _SECONDS_PER_BLOCK, request):
            return False
        # The other's compiled code is not waited for, as this universe is quick enough meanwhile.
        no_wait = replace(request, blocking=False)
        return universe.engine == "numpy" or selector.load_if_repaid("numba", no_wait, other)

    def _stretches_tube(self, change: Cells) -> bool:
        """Return whether an edit is so far from the pattern that sparse tiles would save memory.

        This applies only to a `Tube`, a grid that is infinite along one axis, which would have to
        store all the empty space between the pattern and the edit.
        """
        factory, universe = self.selector.factory, self.selector.lead.universe
        if not (isinstance(universe, Tube) and change.bounds):
            return False
        words = factory.dense_words(change.bounds.union(universe.bounds() or change.bounds))
        tile_bytes = 2 * universe.nbytes + change.block_count * BYTES_PER_BLOCK
        # A board holds two generations, in words of 8 bytes.
        return 2 * 8 * words * factory.rule.planes > tile_bytes

    def _escape_to_board(self) -> bool:
        """Move the cells from sparse tiles to a whole-grid array, if memory allows.

        Return whether they were moved.
        """
        if self.selector.factory.is_sparse:
            with suppress(LimitError):
                self._move_to_other()
                return True
        return False

    def _move_to_other(self) -> None:
        """Switch the cells' storage from a whole-grid array to sparse tiles, or the reverse.

        Raise `LimitError` if the new storage would exceed the memory budget.
        """
        selector = self.selector
        selector.move_on_grid(is_sparse=not selector.factory.is_sparse)
        if not selector.factory.is_sparse:
            selector.checks.work_per_check *= 2
