"""Stepping in slices, and measuring how fast that goes."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple

from lifescope.engine.algorithms.auto.tally import Tally
from lifescope.engine.algorithms.protocol import Stop, Universe

Clock = Callable[[], float]
"""Gives the time in seconds, as `time.perf_counter` does."""

_RATE_SECONDS = 1.0  # A rate is measured over no more than this.
_FOR_EVER = 1e18


@dataclass(frozen=True)
class Request:
    goal: int
    """The generation to reach."""
    stop: Stop
    patient: bool = True
    """Whether to wait for a faster back end to load, or carry on with what there is."""
    most: int | None = None
    """Generations in a slice, for the universes whose time is in proportion to them."""
    tally: Tally | None = None
    """Where the population of every generation is to go, if anywhere."""

    def awaits(self, future: Future[Any]) -> bool:
        """Waits for it if patient, until told to stop. Says whether it is done."""
        while self.patient and not future.done() and not self.stop():
            wait([future], timeout=0.02)
        return future.done()


class _Mark(NamedTuple):
    """A generation, and how long the universe had been stepping when it got there."""

    seconds: float
    generation: int


class Runner:
    """A universe, and how fast it has been going."""

    def __init__(self, universe: Universe, clock: Clock) -> None:
        self.universe = universe
        self.seconds = 0.0
        self._clock = clock
        self._marks = deque([_Mark(0.0, universe.generation)])

    def step(self, request: Request) -> float:
        """Does one slice, and gives its seconds."""
        universe = self.universe
        wanted = request.goal - universe.generation
        if request.most and not universe.jumps:
            wanted = min(wanted, request.most)
        started = self._clock()
        if request.tally:
            request.tally.step(universe, wanted, request.stop)
        else:
            universe.step(wanted, request.stop)
        seconds = self._clock() - started
        self.seconds += seconds

        marks = self._marks
        if universe.generation != marks[-1].generation:
            marks.append(_Mark(self.seconds, universe.generation))
        since = self.seconds - min(self.seconds / 2, _RATE_SECONDS)
        while len(marks) > 2 and marks[1].seconds <= since:
            marks.popleft()
        return seconds

    @property
    def rate(self) -> float:
        """Generations a second over the later half of its time, so that warming up is forgiven."""
        first, last = self._marks[0], self._marks[-1]
        # A jump under way counts against it only once that has taken unduly long.
        seconds = max(last.seconds - first.seconds, (self.seconds - first.seconds) / 2, 1e-9)
        # Generations can outgrow a float, so here and below they are capped.
        return min(last.generation - first.generation, 1 << 900) / seconds

    def outlook(self, goal: int) -> float:
        """Seconds to go, at the present rate."""
        rate = self.rate or 1 / max(self.seconds, 1e-9)
        generations = min(max(0, goal - self.universe.generation), 1 << 960)
        return min(generations / rate, _FOR_EVER)
