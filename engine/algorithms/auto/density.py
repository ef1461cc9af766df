"""On a bounded grid, "auto" makes the work follow the activity.

                 the soup dies down
    dense board ───────────────────► tiles         and from either, once the cells repeat,
                ◄───────────────────               whole periods are skipped
                 the seed fills the grid

Now and then it looks at how much is changing: tiles know, and a dense board is sampled.
`activity.py` turns that into costs. Looking takes a small share of the time, and a smaller one
after each move back to the board, so the choice does not flap.
"""

from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms.activity import Activity, ActivitySample, dense_cost, sparse_cost
from lifescope.engine.algorithms.auto import periods
from lifescope.engine.algorithms.auto.gpu_trial import BoardChooser
from lifescope.engine.algorithms.auto.periods import CycleFinder
from lifescope.engine.algorithms.auto.selector import LOADING_COST, AutoChooser
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse, TimeSource
from lifescope.engine.algorithms.dense import Tube
from lifescope.engine.algorithms.factory import BYTES_PER_BLOCK, UniverseFactory
from lifescope.engine.algorithms.tiles import Tiles
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules.larger_than_life import is_triangular
from lifescope.engine.system.errors import LimitError

_CLEARLY_CHEAPER = 0.7
_THRIFT = 40  # Stepping between looks, in multiples of a look's cost.
_LEAST_PAUSE = 0.002
_SAMPLE_COST = 0.005  # Seconds of stepping that repay a first sample.
_SECONDS_PER_BLOCK = 8e-6  # Of stepping, that repay moving a block to the tiles.
_LONG_REQUEST = 1 << 30


class GridChooser(BoardChooser):
    def __init__(self, factory: UniverseFactory, universe: Universe, clock: TimeSource) -> None:
        super().__init__(factory, universe, clock)
        self._cycles = self._new_cycle_finder()
        self._sample: ActivitySample | None = None
        self._thrift = _THRIFT
        self._next_look = self._look_seconds = 0.0
        self._goal = self._request_length = 0

    def _new_cycle_finder(self) -> CycleFinder:
        return CycleFinder(self.factory.topology, self.clock, not is_triangular(self.factory.rule))

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._cycles.nbytes

    def trim(self) -> None:
        self._cycles.trim()
        super().trim()

    def toggle(self, change: Cells) -> None:
        self._cycles = self._new_cycle_finder()
        self._sample = None
        if self._stretches_tube(change):
            with suppress(LimitError):
                self._move(self._other_factory)
        try:
            super().toggle(change)
        except LimitError:
            if not self._escape_to_board():
                raise
            super().toggle(change)

    def _stretches_tube(self, change: Cells) -> bool:
        """Return whether an edit lies so far along a dense tube that tiles would hold it better."""
        factory, universe = self.factory, self.lead.universe
        if not (isinstance(universe, Tube) and factory.suits_tiles and change.bounds):
            return False
        words = factory.dense_words(change.bounds.union(universe.bounds() or change.bounds))
        tile_bytes = 2 * universe.nbytes + change.block_count * BYTES_PER_BLOCK
        # A board holds two generations, in words of 8 bytes.
        return 2 * 8 * words * factory.rule.planes > tile_bytes

    def fill(self, rect: Rect, states: States) -> None:
        """An array is dense already, and a board takes it far faster than tiles do."""
        self._escape_to_board()
        super().fill(rect, states)

    def step_at_once(self) -> bool:
        return not (self._cycles.due or self._sample) and super().step_at_once()

    def _advance(self, request: Request) -> None:
        universe = self.lead.universe
        wanted = request.goal - universe.generation
        if request.goal != self._goal:
            self._goal, self._request_length = request.goal, min(wanted, _LONG_REQUEST)
        if skipped := self._whole_periods(wanted, request):
            self._skip(skipped)
            return

        before = self.seconds
        self._step(self._stopping_in_time(request))
        started = self.clock()
        if self.lead.universe.generation < request.goal or self._cycles.due:
            self._cycles.observe(self.lead, self.seconds - before, request, self.factory.budget)
            self.seconds += self.clock() - started
        if self.seconds >= self._next_look and self.factory.suits_tiles:
            self._look(request)

    def _skip(self, generations: int) -> None:
        universe, cycles = self.lead.universe, self._cycles
        if cycles.period and cycles.move != periods.STILL:
            dx, dy = (generations // cycles.period * distance for distance in cycles.move)
            cells = periods.moved_on(self.factory.topology, universe.snapshot(), dx, dy)
            universe = self._copy_to(self._engine_in(self.factory), universe, cells).universe
        universe.skip(generations)
        self.lead = TimedUniverse(universe, self.clock)
        self._sample = None

    def _whole_periods(self, wanted: int, request: Request) -> int:
        """The generations to skip now. Any tally is filled in for them."""
        period = self._cycles.period
        if not period:
            return 0
        return request.record.repeat(period, wanted) if request.record else wanted - wanted % period

    def _stopping_in_time(self, request: Request) -> Request:
        """At the next generation that something is waiting to see."""
        for due in (self._cycles.due, self._sample and self._sample.due):
            if due and (left := due - self.lead.universe.generation) > 0:
                request = replace(request, max_slice=min(left, request.max_slice or left))
        return request

    def _step(self, request: Request) -> None:
        if not self.factory.is_sparse:
            super()._advance(request)
            return
        try:
            AutoChooser._advance(self, request)  # Tiles do not go on the card.
        except LimitError:
            if not self._escape_to_board():
                raise

    def _escape_to_board(self) -> bool:
        """From tiles, if a board fits. Says whether it did."""
        if self.factory.is_sparse:
            with suppress(LimitError):
                self._move(self._other_factory)
                return True
        return False

    def _look(self, request: Request) -> None:
        started = self.clock()
        activity = self._activity(request)
        is_move_due = activity is not None and self._is_other_cheaper(activity)
        seconds = self.clock() - started
        self.seconds += seconds
        self._look_seconds += seconds
        if self._sample is None:
            self._next_look = self.seconds + max(_LEAST_PAUSE, self._thrift * self._look_seconds)
            self._look_seconds = 0.0
        if activity and is_move_due and self._is_worth_moving(activity, request):
            with suppress(LimitError):
                self._move(self._other_factory)

    def _activity(self, request: Request) -> Activity | None:
        """None if it is not known yet, or not worth knowing."""
        universe, sample = self.lead.universe, self._sample
        if isinstance(universe, Tiles):
            return Activity(*universe.store.activity(universe.generation & 1))
        if sample and universe.generation >= sample.due:
            self._sample = None
            return sample.activity(universe)
        is_worth_it = self._repays(_SAMPLE_COST, request)
        if not sample and is_worth_it and self._is_other_cheaper(Activity(0, 0, 0)):
            topology = self.factory.topology
            area = topology.rect or topology.span(universe.bounds() or Rect(0, 0, 1, 1))
            self._sample = ActivitySample(universe, area, self.factory.rule.state_bits)
        return None

    def _is_other_cheaper(self, activity: Activity) -> bool:
        factory, universe = self.factory, self.lead.universe
        words = factory.dense_words(factory.topology.rect or universe.bounds())
        dense = dense_cost(words, factory.topology, universe.engine)
        sparse = sparse_cost(activity, universe.engine, self._request_length)
        own, other = (sparse, dense) if factory.is_sparse else (dense, sparse)
        return other < _CLEARLY_CHEAPER * own

    def _is_worth_moving(self, activity: Activity, request: Request) -> bool:
        other, universe = self._other_factory, self.lead.universe
        tile_bytes = activity.held * BYTES_PER_BLOCK * other.rule.planes
        if other.is_sparse and universe.nbytes + tile_bytes > other.budget.limit:
            return False
        if not self._repays(activity.held * _SECONDS_PER_BLOCK, request):
            return False
        if universe.engine == "numpy" or other.is_loaded("numba"):
            return True
        # The other's compiled code is not waited for, as this one is quick enough meanwhile.
        if self._repays(LOADING_COST, request):
            other.load("numba")
        return False

    @property
    def _other_factory(self) -> UniverseFactory:
        return replace(self.factory, is_sparse=not self.factory.is_sparse)

    def _engine_in(self, factory: UniverseFactory) -> str:
        has_left_numpy = self.lead.universe.engine != "numpy"
        return "numba" if has_left_numpy and factory.is_loaded("numba") else "numpy"

    def _move(self, factory: UniverseFactory) -> None:
        self.lead = self._copy_to(self._engine_in(factory), self.lead.universe, factory=factory)
        self.factory = factory
        self._sample = None
        if not factory.is_sparse:
            self._thrift *= 2
