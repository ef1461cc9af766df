"""Counting a world's population in each generation, for the Population panel's plot.

At first only the generations that were sent to the window are counted, so a jump or a fast run
leaves gaps. Where it is cheap, a copy of the world is stepped to fill the gaps while the tab's
worker thread has nothing else to do.
"""

import bisect
import math
import time
from collections import deque
from collections.abc import Iterator

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.automaton import Automaton
from lifescope.engine.system.errors import LimitError
from lifescope.viewer.document.edit_log import Change, first_difference
from lifescope.viewer.document.series import MOST_ROWS, Plot, SeriesLog
from lifescope.viewer.document.world_timeline import WorldTimeline

_MOST_FILLING_SECONDS = 10.0
_MOST_COPIED_BYTES = 16 << 20
_TRIAL_SECONDS = 0.5  # The cost of filling the gaps is judged after this much of the work.
_BRIDGED_SHARE = 1 / 50  # A line across a gap this narrow, for the plot's width, hides little.


class PopulationCounter:
    """Keeps the log of a world's population correct through runs, edits and undo."""

    def __init__(self, automaton: Automaton, timeline: WorldTimeline) -> None:
        self._automaton, self._timeline = automaton, timeline
        self._log = SeriesLog(["population"], bridged_share=_BRIDGED_SHARE)
        self._change: Change | None = None
        """The last edit that the world had received when its population was last recorded."""
        self._filler: Iterator[None] | None = None
        self._filled = 0
        self._filling_seconds = 0.0

    def record(self, population: int) -> None:
        """Record the world's population at its present generation.

        Drop the populations recorded for later generations, and any that an edit has made wrong.
        """
        now, change = self._automaton.generation, self._timeline.applied
        differs_from = first_difference(self._change, change)
        if differs_from is not None or now < self._log.generations[-1]:
            self._filler = None
            self._filled, self._filling_seconds = 0, 0.0
        if differs_from is not None:
            self._log.forget_from(differs_from)
        self._log.record(now, [population])
        self._change = change

    def plots(self, population: int) -> tuple[Plot, ...]:
        """Return the plot of population against generation, ending with the count `population`."""
        return self._log.plots(self._log.generations[-1], [population])

    @property
    def is_worth_filling(self) -> bool:
        """Whether the population history has gaps that need little time and memory to fill."""
        automaton, missing = self._automaton, self._log.missing
        if not missing or len(self._log.generations) + missing > MOST_ROWS:
            return False
        if automaton.nbytes > min(_MOST_COPIED_BYTES, automaton.budget.limit // 8):
            return False
        seconds_left = missing * self._filling_seconds / max(1, self._filled)
        return self._filling_seconds < _TRIAL_SECONDS or seconds_left <= _MOST_FILLING_SECONDS

    def fill(self, seconds: float) -> None:
        """Spend about `seconds` on finding the population in generations where it is unrecorded."""
        started = time.perf_counter()
        filler = self._filler = self._filler or self._count_missing()
        try:
            for _ in filler:
                if time.perf_counter() - started > seconds:
                    return
            self._filler = None
        except LimitError:
            # The world was once larger than there is room for at present, so give up.
            self._filler, self._filling_seconds = None, math.inf
        finally:
            self._filling_seconds += time.perf_counter() - started

    def _count_missing(self) -> Iterator[None]:
        """Fill the gaps in the population history, by replaying a copy of the world and counting.

        Yield after each short spell of stepping, so that the caller can pause the work.
        """
        generations = self._log.generations
        # Up to the first gap, a generation minus its index is constant.
        complete = bisect.bisect_right(
            range(len(generations)), generations[0], key=lambda index: generations[index] - index
        )
        first, last = generations[complete - 1], generations[-1]
        edit_log = self._timeline.log_from(first)
        copy = Automaton(edit_log.start, "", "auto", self._automaton.budget)
        edits = deque(edit_log.edits)
        while copy.generation < last:
            while edits and edits[0].generation == copy.generation:
                edits.popleft().apply_to(copy)
            if self._log.lacks(copy.generation):
                self._log.fill(copy.generation, [copy.population])
                self._filled += 1
            goal = min(max(first, copy.generation + 1), edits[0].generation if edits else last)
            copy.step_towards(Request(goal, lambda: False, blocking=False), seconds=0)
            yield
