"""A world's population over time, for the plot.

Only the generations that were shown are counted at first, so a jump or a fast run leaves gaps.
Where that is cheap, a copy of the world fills them in while the worker has nothing else to do.
"""

import bisect
import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.automaton import Automaton
from lifescope.engine.system.errors import LimitError
from lifescope.viewer.document.edit_log import Change, first_difference
from lifescope.viewer.document.series import Floats, extremes
from lifescope.viewer.document.world_timeline import WorldTimeline

_MOST_POINTS = 1 << 15
_MOST_FILLING_SECONDS = 10.0
_MOST_COPIED_BYTES = 16 << 20
_TRIAL_SECONDS = 0.5  # The cost of filling is judged after this much of it.
_WIDE_GAP = 1 / 50  # Of the plot's width. A line across anything narrower hides little.
_LARGEST_PLOTTED = 10**300  # Plots work in floats.
_EXACT_IN_A_PLOT = 1 << 40


@dataclass(frozen=True, eq=False)
class Plot:
    origin: int
    """The generation at x = 0. Far out, neighbouring generations would be the same float."""
    xs: Floats
    ys: Floats
    """NaN breaks the line."""
    gaps: Floats
    """`[gap, (start, end), (x, y)]` of the stretches that were not counted."""
    least: int
    most: int
    is_complete: bool
    """Whether every generation was counted, so that `least` and `most` are the true ones."""


class PopulationLog:
    def __init__(self, automaton: Automaton, timeline: WorldTimeline) -> None:
        self._automaton, self._timeline = automaton, timeline
        self._generations: list[int] = []
        self._counts: list[int] = []
        self._change: Change | None = None
        self._filler: Iterator[None] | None = None
        self._filled = 0
        self._filling_seconds = 0.0

    def observe(self, population: int) -> None:
        """Of the world as it is. What lies ahead of it, or on a line that it has left, goes."""
        now, change = self._automaton.generation, self._timeline.applied
        differs_from = first_difference(self._change, change)
        if differs_from is not None or now < self._generations[-1]:
            self._filler = None
            self._filled, self._filling_seconds = 0, 0.0
        stale_from = now if differs_from is None else min(now, differs_from)
        kept = bisect.bisect_left(self._generations, stale_from)
        for values, value in ((self._generations, now), (self._counts, population)):
            values[kept:] = [value]
            del values[:-_MOST_POINTS]
        self._change = change

    @property
    def _missing(self) -> int:
        return self._generations[-1] + 1 - self._generations[0] - len(self._generations)

    @property
    def is_worth_filling(self) -> bool:
        automaton, missing = self._automaton, self._missing
        if not missing or len(self._generations) + missing > _MOST_POINTS:
            return False
        if automaton.nbytes > min(_MOST_COPIED_BYTES, automaton.budget.limit // 8):
            return False
        seconds_left = missing * self._filling_seconds / max(1, self._filled)
        return self._filling_seconds < _TRIAL_SECONDS or seconds_left <= _MOST_FILLING_SECONDS

    def fill(self, seconds: float) -> None:
        """For about this long."""
        started = time.perf_counter()
        filler = self._filler = self._filler or self._count_missing()
        try:
            for _ in filler:
                if time.perf_counter() - started > seconds:
                    return
            self._filler = None
        except LimitError:
            # The past was larger than there is room for now.
            self._filler, self._filling_seconds = None, math.inf
        finally:
            self._filling_seconds += time.perf_counter() - started

    def _count_missing(self) -> Iterator[None]:
        """Pauses after each slice of stepping."""
        generations = self._generations
        # Up to the first gap, a generation less its index is constant.
        complete = bisect.bisect_right(
            range(len(generations)), generations[0], key=lambda index: generations[index] - index
        )
        first, last = generations[complete - 1], generations[-1]
        log = self._timeline.log_from(first)
        copy = Automaton(log.start, "", "auto", self._automaton.budget)
        edits = deque(log.edits)
        while copy.generation < last:
            while edits and edits[0].generation == copy.generation:
                edits.popleft().apply_to(copy)
            index = bisect.bisect_left(generations, copy.generation)
            if index and generations[index] != copy.generation:
                generations.insert(index, copy.generation)
                self._counts.insert(index, copy.population)
                self._filled += 1
            goal = min(max(first, copy.generation + 1), edits[0].generation if edits else last)
            copy.step_towards(Request(goal, lambda: False, blocking=False), seconds=0)
            yield

    def plot(self) -> Plot:
        generations = self._generations
        origin = generations[0] if generations[0] > _EXACT_IN_A_PLOT else 0
        xs = _as_floats([one - origin for one in generations] if origin else generations)
        ys = _as_floats(self._counts)
        before_gaps = np.flatnonzero(np.diff(xs) > max(1, _WIDE_GAP * (xs[-1] - xs[0])))
        ends = np.column_stack([before_gaps, before_gaps + 1])
        drawn = np.union1d(extremes(ys), ends)
        breaks = np.searchsorted(drawn, before_gaps + 1)
        return Plot(
            origin,
            np.insert(xs[drawn], breaks, xs[before_gaps]),
            np.insert(ys[drawn], breaks, np.nan),
            np.stack([xs[ends], ys[ends]], axis=-1),
            min(self._counts),
            max(self._counts),
            is_complete=not self._missing,
        )


def _as_floats(numbers: list[int]) -> Floats:
    if max(numbers) > _LARGEST_PLOTTED:
        numbers = [min(number, _LARGEST_PLOTTED) for number in numbers]
    return np.array(numbers, float)
