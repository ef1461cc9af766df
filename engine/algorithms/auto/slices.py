"""Classes that hold a long run's target generation, measure its speed and record its populations.

A long run is done in slices of a few milliseconds, so that it can be stopped, and so that a faster
engine can take over between two of them.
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

TimeSource = Callable[[], float]
"""A function that returns the time in seconds, as `time.perf_counter` does."""

_RATE_SECONDS = 1.0  # The longest time over which a rate is measured.
_HIGHEST_POWER = 3  # A population grows at most as time squared, so total work as time cubed.
_MOST_SLOWING = 4  # Growth may stop, so it multiplies a run's foreseen time by at most this.
_FOR_EVER = 1e18  # The most seconds that are ever foreseen.
_MOST_STEPPED = 1 << 13  # The generations in a slice. Each thread keeps a count for every one.
_MOST_REPEATED = 1 << 22  # The generations that `repeat` adds in a slice, or else one period.


class PopulationRecord:
    """The population of every generation of a run, even if the engine changes on the way.

    Each count is stored at its generation's index, so it does no harm if two engines both step and
    record the same generation.
    """

    def __init__(self, start: int, population: int, generations: int) -> None:
        self._start = start
        self.populations: NDArray[Any] = np.zeros(generations + 1, np.int64)
        """The population of each generation from `start` on.

        It counts the cells as stored, which under a B0 rule may be the inverse of the true cells.
        """
        self.reached = start
        """The last generation whose population has been recorded."""
        self._store(start, [population])

    def step(self, universe: Universe, generations: int, stop: Stop) -> None:
        """Step a `Universe` for a few milliseconds, and record each generation's population.

        The universe must not be past the last generation that is already in `self.populations`.
        """
        first = universe.generation + 1
        if isinstance(universe, CountingUniverse):
            self._store(first, universe.step_and_count(min(generations, _MOST_STEPPED), stop))
        else:
            self._store(first, count_one(universe, stop))

    def repeat(self, period: int, generations: int) -> int:
        """Extend the list of populations by repeating its last `period` entries.

        Return the number of entries added. That is at most `generations`, and is 0 until one whole
        period has been recorded.
        """
        end = self.reached - self._start + 1
        if end < period:
            return 0
        times = min(generations, max(period, _MOST_REPEATED)) // period
        following = self.populations[end : end + times * period]
        following.reshape(times, period)[:] = self.populations[end - period : end]
        self.reached += len(following)
        return len(following)

    def _store(self, first: int, populations: Populations) -> None:
        """Store the populations of consecutive generations, starting at generation `first`."""
        index = first - self._start
        place = slice(index, index + len(populations))
        try:
            self.populations[place] = populations
        except OverflowError:
            # A tree can hold more cells than a word can count.
            self.populations = self.populations.astype(object)
            self.populations[place] = populations
        self.reached = max(self.reached, first + len(populations) - 1)


@dataclass(frozen=True)
class Request:
    """A caller's order to step a world to some generation."""

    goal: int
    """The generation to which the caller wants the world stepped."""
    stop: Stop
    blocking: bool = True
    """Whether stepping waits while a faster engine loads, instead of using a slower one."""
    max_slice: int | None = None
    """The most generations to step in one call. HashLife, which jumps, ignores this limit."""
    record: PopulationRecord | None = None
    """Where to store the population of every generation, or None if they are not wanted."""

    def awaits(self, future: Future[Any]) -> bool:
        """Return whether `future` is done, first waiting for it if `self.blocking`.

        The wait ends early if `self.stop()` turns true.
        """
        while self.blocking and not future.done() and not self.stop():
            wait([future], timeout=0.02)
        return future.done()


class _Mark(NamedTuple):
    """A sample for measuring speed: a generation, and the seconds of stepping taken to reach it."""

    seconds: float
    generation: int


class TimedUniverse:
    """An engine's `Universe`, which holds and steps cells, paired with its measured speed."""

    def __init__(self, universe: Universe, clock: TimeSource) -> None:
        self.universe = universe
        self.seconds = 0.0
        """The total time for which this engine has stepped its cells, in seconds."""
        self._clock = clock
        self._start = universe.generation
        self._marks = deque([_Mark(0.0, universe.generation)])

    def step(self, request: Request) -> float:
        """Step the cells briefly towards generation `request.goal`; return the seconds taken."""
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
        """An engine's recent speed in generations a second.

        It is measured over the later half of the engine's stepping time, or over about the last
        `_RATE_SECONDS` if that is shorter, because an engine may be slow while it warms up.
        """
        first, last = self._marks[0], self._marks[-1]
        # An unfinished jump lowers the rate only once it has taken unduly long.
        seconds = max(last.seconds - first.seconds, (self.seconds - first.seconds) / 2, 1e-9)
        # Generations can outgrow a float, so here and below they are capped.
        return min(last.generation - first.generation, 1 << 900) / seconds

    @property
    def mean_rate(self) -> float:
        """An engine's speed in generations a second, over all the time that it has stepped."""
        return min(self.universe.generation - self._start, 1 << 900) / max(self.seconds, 1e-9)

    @property
    def expected_generation(self) -> int:
        """The generation reached, plus a guess at the progress of any unfinished HashLife jump."""
        return self.universe.generation + int(self.rate * (self.seconds - self._marks[-1].seconds))

    def foreseen_seconds(self, goal: int) -> float:
        """Return the seconds needed to reach generation `goal`, if any slowing down continues.

        A pattern that grows, such as a breeder, is stepped ever more slowly. The time is then taken
        to be a power of the number of generations stepped.
        """
        slowing = 1.0
        if 0 < self.rate < self.mean_rate:
            done = self.universe.generation - self._start
            times_as_far = min(max(goal - self._start, done), done << 40) / done
            exponent = min(self.mean_rate / self.rate, _HIGHEST_POWER) - 1
            slowing = min(times_as_far**exponent, _MOST_SLOWING)
        return slowing * self.seconds_to(goal)

    def seconds_to(self, goal: int) -> float:
        """Return the seconds needed to reach generation `goal` at the present rate."""
        rate = self.rate or 1 / max(self.seconds, 1e-9)
        generations = min(max(0, goal - self.universe.generation), 1 << 960)
        return min(generations / rate, _FOR_EVER)
