"""The population of every generation of a run, whichever universes that passes through."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.algorithms.protocol import Counting, Populations, Stop, Universe, count_one

_MOST_STEPPED = 1 << 13  # In a slice, for which each thread keeps counts of its own.
_MOST_REPEATED = 1 << 22


class Tally:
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
        if isinstance(universe, Counting):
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
