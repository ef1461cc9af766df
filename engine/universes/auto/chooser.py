"""Stepping in measured slices, and the first move that "auto" makes: from numpy to numba."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.universes import loading
from lifescope.engine.universes.board import Board, Tube
from lifescope.engine.universes.factory import UniverseFactory
from lifescope.engine.universes.hashlife import HashLife
from lifescope.engine.universes.protocol import Stop, Universe
from lifescope.engine.universes.tiles import Tiles

Held = TypeVar("Held", bound=Universe)

# Seconds of stepping that repay loading numba, or compiling one more rule for it.
LOADING_COST, _RULE_COST = 0.5, 0.02
# A world that is stepping for less than this share of the time is fast enough as it is.
_IDLE_SHARE = 0.1
_RATE_SECONDS = 1.0
_FOR_EVER = 1e18


@dataclass(frozen=True)
class Request:
    goal: int
    stop: Stop
    patient: bool = True
    """Whether to wait for a faster back end to load, or carry on with what there is."""
    most: int | None = None
    """Generations in a slice, for the universes whose time is in proportion to them."""

    def awaits(self, future: Future[Any]) -> bool:
        """Says whether it is done."""
        while self.patient and not future.done() and not self.stop():
            wait([future], timeout=0.02)
        return future.done()


class Runner(Generic[Held]):
    """A universe, and how fast it has been going."""

    def __init__(self, universe: Held) -> None:
        self.universe = universe
        self.seconds = 0.0
        self._marks = deque([(0.0, universe.generation)])

    def step(self, request: Request) -> float:
        """One slice. Gives its seconds."""
        universe, started = self.universe, time.perf_counter()
        wanted = request.goal - universe.generation
        if request.most and not isinstance(universe, HashLife):
            wanted = min(wanted, request.most)
        universe.step(wanted, request.stop)
        seconds = time.perf_counter() - started
        self.seconds += seconds
        marks = self._marks
        if universe.generation != marks[-1][1]:
            marks.append((self.seconds, universe.generation))
        since = self.seconds - min(self.seconds / 2, _RATE_SECONDS)
        while len(marks) > 2 and marks[1][0] <= since:
            marks.popleft()
        return seconds

    @property
    def rate(self) -> float:
        """Generations a second over the later half of its time, so that warming up is forgiven."""
        (start, first), (end, last) = self._marks[0], self._marks[-1]
        # A jump under way counts against it only once that has taken unduly long.
        seconds = max(end - start, (self.seconds - start) / 2, 1e-9)
        return min(last - first, 1 << 900) / seconds

    def outlook(self, goal: int) -> float:
        """Seconds to go, at the present rate."""
        rate = self.rate or 1 / max(self.seconds, 1e-9)
        return min(min(max(0, goal - self.universe.generation), 1 << 960) / rate, _FOR_EVER)


class Chooser:
    """Keeps to the universe that it is given."""

    def __init__(self, universe: Universe) -> None:
        self.lead: Runner[Any] = Runner(universe)
        self.seconds = 0.0
        """Spent on stepping, trials of other universes and moves between them, but not loading."""

    def advance(self, request: Request) -> None:
        """One slice."""
        self.seconds += self.lead.step(request)

    def toggle(self, change: Cells) -> None:
        self.lead.universe.toggle(change)

    def timed(self, make: Callable[[], Universe]) -> Runner[Any]:
        started = time.perf_counter()
        try:
            return Runner(make())
        finally:
            self.seconds += time.perf_counter() - started


class AutoChooser(Chooser):
    """Starts on numpy, which needs no compiling. Subclasses take over once numba runs."""

    def __init__(self, factory: UniverseFactory, universe: Universe) -> None:
        super().__init__(universe)
        self.factory = factory
        self._busy, self._last_seen = 0.0, time.perf_counter()

    def hurry(self) -> None:
        """Skips numpy, for cells that have already proved worth numba."""
        if isinstance(self.lead.universe, Board | Tube | Tiles) and loading.is_loaded(
            self.factory.numba_module
        ):
            self.lead.universe.use("numba")

    def advance(self, request: Request) -> None:
        before = self.seconds
        super().advance(request)
        now, spent = time.perf_counter(), self.seconds - before
        self._busy = max(0.0, self._busy - _IDLE_SHARE * (now - self._last_seen - spent)) + spent
        self._last_seen = now
        universe, module = self.lead.universe, self.factory.numba_module
        if universe.engine != "numpy" or not isinstance(universe, Board | Tube | Tiles):
            return
        if self.repays(_RULE_COST if loading.is_loaded(module) else LOADING_COST, request):
            future = loading.load(module)
            if request.awaits(future) and future.exception() is None:
                universe.use("numba")
                self.lead = Runner(universe)

    def repays(self, cost: float, request: Request) -> bool:
        """Whether recent and coming stepping amount to `cost` seconds."""
        # The first slices say little: the pattern may be about to die down.
        outlook = self.lead.outlook(request.goal) if self._busy > cost / 25 else 0
        return self._busy + outlook >= cost
