"""The population of every generation of a run, whichever universes that passes through.

Stepping in slices, and measuring how fast that goes.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.algorithms.universe import (
    CountingUniverse,
    Populations,
    Stop,
    Universe,
    count_one,
)

_MOST_STEPPED = 1 << 13  # In a slice, for which each thread keeps counts of its own.
_MOST_REPEATED = 1 << 22


class PopulationRecord:
    """Counts are filed by generation, so two universes may go over the same ones."""

    def __init__(self, start: int, population: int, generations: int) -> None:
        self._start = start
        self.populations: NDArray[Any] = np.zeros(generations + 1, np.int64)
        """Of the picture, from the first generation on."""
        self.reached = start
        """The last generation that has been counted."""
        self._file(start, [population])

    def step(self, universe: Universe, generations: int, stop: Stop) -> None:
        """As `universe.step`, which must not be beyond `reached`."""
        first = universe.generation + 1
        if isinstance(universe, CountingUniverse):
            self._file(first, universe.step_and_count(min(generations, _MOST_STEPPED), stop))
        else:
            self._file(first, count_one(universe, stop))

    def repeat(self, period: int, generations: int) -> int:
        """Fills in whole periods, within that many generations, from the last that was counted.

        Gives the generations filled in, which are none until it has counted one period.
        """
        end = self.reached - self._start + 1
        if end < period:
            return 0
        times = min(generations, max(period, _MOST_REPEATED)) // period
        following = self.populations[end : end + times * period]
        following.reshape(times, period)[:] = self.populations[end - period : end]
        self.reached += len(following)
        return len(following)

    def _file(self, first: int, populations: Populations) -> None:
        index = first - self._start
        place = slice(index, index + len(populations))
        try:
            self.populations[place] = populations
        except OverflowError:
            # A tree can hold more cells than a word can count.
            self.populations = self.populations.astype(object)
            self.populations[place] = populations
        self.reached = max(self.reached, first + len(populations) - 1)


TimeSource = Callable[[], float]
"""Gives the time in seconds, as `time.perf_counter` does."""

_RATE_SECONDS = 1.0  # A rate is measured over no more than this.
_FOR_EVER = 1e18


@dataclass(frozen=True)
class Request:
    goal: int
    """The generation to reach."""
    stop: Stop
    blocking: bool = True
    """Whether to wait for a faster back end to load, or carry on with what there is."""
    max_slice: int | None = None
    """Generations in a slice, for the universes whose time is in proportion to them."""
    record: PopulationRecord | None = None
    """Where the population of every generation is to go, if anywhere."""

    def awaits(self, future: Future[Any]) -> bool:
        """Waits for it if patient, until told to stop. Says whether it is done."""
        while self.blocking and not future.done() and not self.stop():
            wait([future], timeout=0.02)
        return future.done()


class _Mark(NamedTuple):
    """A generation, and how long the universe had been stepping when it got there."""

    seconds: float
    generation: int


class TimedUniverse:
    """A universe, and how fast it has been going."""

    def __init__(self, universe: Universe, clock: TimeSource) -> None:
        self.universe = universe
        self.seconds = 0.0
        self._clock = clock
        self._marks = deque([_Mark(0.0, universe.generation)])

    def step(self, request: Request) -> float:
        """Does one slice, and gives its seconds."""
        universe = self.universe
        wanted = request.goal - universe.generation
        if request.max_slice and not universe.jumps:
            wanted = min(wanted, request.max_slice)
        started = self._clock()
        if request.record:
            request.record.step(universe, wanted, request.stop)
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

    def seconds_to(self, goal: int) -> float:
        """Seconds to go, at the present rate."""
        rate = self.rate or 1 / max(self.seconds, 1e-9)
        generations = min(max(0, goal - self.universe.generation), 1 << 960)
        return min(generations / rate, _FOR_EVER)
