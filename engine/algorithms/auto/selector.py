"""Keeping to one universe, and the first move that "auto" makes: from numpy to numba."""

import time
from dataclasses import replace

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse, TimeSource
from lifescope.engine.algorithms.dense import Board
from lifescope.engine.algorithms.factory import UniverseFactory
from lifescope.engine.algorithms.hashlife import BEYOND_REACH
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

LOADING_COST = 0.5
"""Seconds of stepping that repay loading numba."""

_RULE_COST = 0.02  # Seconds of stepping that repay compiling one more rule, once it is loaded.
_IDLE_SHARE = 0.1  # A world that steps for less of the time than this is fast enough as it is.
_SETTLING_SECONDS = 0.5
_SETTLING_GENERATIONS = 8  # Enough for any universe to notice cells that are at rest already.


class Selector:
    """Keeps to the universe that it is given."""

    def __init__(
        self, factory: UniverseFactory, universe: Universe, clock: TimeSource = time.perf_counter
    ) -> None:
        self.factory = factory
        self.clock = clock
        self.lead = TimedUniverse(universe, clock)
        """The universe whose cells are the world's."""
        self.seconds = 0.0
        """Spent on stepping, trials of other universes and moves between them, but not loading."""
        self._waiting_since: tuple[float, int] | None = None

    def advance(self, request: Request) -> None:
        """Does one slice of work, which may leave the generation as it was."""
        wanted = request.goal - self.lead.universe.generation
        if wanted >= BEYOND_REACH and self.factory.topology.is_open:
            self._wait_for_rest(request)
        else:
            self._waiting_since = None
            self._advance(request)

    def step_at_once(self) -> bool:
        """One generation of a small board, which takes less time than timing it would."""
        universe = self.lead.universe
        return type(universe) is Board and universe.step_at_once()

    def _wait_for_rest(self, request: Request) -> None:
        """Cells at rest take any number of generations at once. Others get a moment to settle."""
        generation = self.lead.universe.generation
        self._waiting_since = self._waiting_since or (self.seconds, generation)
        first_seconds, first_generation = self._waiting_since
        is_last_chance = (
            self.seconds - first_seconds > _SETTLING_SECONDS
            and generation - first_generation >= _SETTLING_GENERATIONS
        )
        self._advance(replace(request, blocking=False))
        if is_last_chance and request.goal - self.lead.universe.generation >= BEYOND_REACH:
            self._waiting_since = None
            raise LimitError(
                f"only cells that have come to rest can take 2^{BEYOND_REACH.bit_length() - 1} "
                "generations or more at once",
                "ask for fewer",
            )

    def _advance(self, request: Request) -> None:
        self.seconds += self.lead.step(request)

    def use_numba_if_loaded(self) -> None:
        """Is told that these cells have proved worth numba before."""

    def toggle(self, change: Cells) -> None:
        self.lead.universe.toggle(change)

    def fill(self, rect: Rect, states: States) -> None:
        self.lead.universe.fill(rect, states)

    @property
    def nbytes(self) -> int:
        return self.lead.universe.nbytes

    def allow(self, budget: Budget) -> None:
        if budget != self.factory.budget:
            self.factory = replace(self.factory, budget=budget)
            self.lead.universe.allow(budget)

    def trim(self) -> None:
        self.lead.universe.trim()

    def _copy_to(
        self,
        engine: str,
        source: Universe,
        cells: Cells | None = None,
        factory: UniverseFactory | None = None,
    ) -> TimedUniverse:
        """A new universe with the source's cells, which may be given if they are at hand."""
        started = self.clock()
        factory = factory or self.factory
        try:
            universe = factory.make(engine, cells or source.snapshot(), source.generation)
            return TimedUniverse(universe, self.clock)
        finally:
            self.seconds += self.clock() - started


class AutoChooser(Selector):
    """Starts on numpy, which needs no compiling. Subclasses take over once numba runs."""

    def __init__(
        self, factory: UniverseFactory, universe: Universe, clock: TimeSource = time.perf_counter
    ) -> None:
        super().__init__(factory, universe, clock)
        # `_busy` is the seconds of recent stepping. It drains away while the world is idle.
        self._busy = 0.0
        self._last_seen = clock()

    def use_numba_if_loaded(self) -> None:
        if self.factory.is_loaded("numba"):
            self.lead.universe.use_numba()

    def _advance(self, request: Request) -> None:
        before = self.seconds
        super()._advance(request)
        spent = self.seconds - before
        now = self.clock()
        idle = (now - self._last_seen) - spent
        self._busy = max(0.0, self._busy - _IDLE_SHARE * idle) + spent
        self._last_seen = now

        universe = self.lead.universe
        if universe.engine != "numpy":
            return
        cost = _RULE_COST if self.factory.is_loaded("numba") else LOADING_COST
        if self._repays(cost, request) and self._is_ready("numba", request):
            universe.use_numba()
            self.lead = TimedUniverse(universe, self.clock)

    def _repays(self, cost: float, request: Request) -> bool:
        """Whether recent and coming stepping amount to `cost` seconds."""
        # The first slices say little: the pattern may be about to die down.
        seconds_to = self.lead.seconds_to(request.goal) if self._busy > cost / 25 else 0
        return self._busy + seconds_to >= cost

    def _is_ready(self, engine: str, request: Request) -> bool:
        """Starts loading the engine, and waits for it if the request is patient."""
        future = self.factory.load(engine)
        if request.awaits(future) and (failure := future.exception()):
            loading.warn_of(failure)
        if not self.factory.is_loaded(engine):
            return False
        self.factory.compile(engine)
        return True
