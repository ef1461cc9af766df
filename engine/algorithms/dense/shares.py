"""Cuts a grid's rows into shares for its threads, so that slow cores do not hold back fast ones.

A thread takes the next share as soon as it is free. Each share has extra rows to step at its ends,
so equal cores do best with one share each. But on many chips some cores are about three times
slower than others, and the fast ones would wait for them. So the shares are timed, and while the
threads' speeds differ, the shares are made smaller:

    one share each    fast  ████████                    four each    fast  ██ ██ ██ ██ ██ ██
                      slow  ████████████████████████                 slow  ████████ ████████
"""

from collections.abc import Callable
from time import perf_counter

from lifescope.engine.algorithms.dense import sizes
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import divided_up
from lifescope.engine.system.threads import share_bands

CALL_WORDS = 3_000_000
"""How many 64-cell words a thread steps between checks of whether it should stop.

A word counts once for each generation. That much work takes a few milliseconds.
"""

_UNEVEN = 1.5  # Speeds are uneven if a row takes this many times longer in one share than another.
_SHARES_IF_UNEVEN = 4  # While speeds are uneven, the rows are cut into this many shares a thread.


class RowSharer:
    """Shares the stepping of a grid's rows among threads, and notes if their speeds differ."""

    def __init__(self, height: int) -> None:
        self._height = height
        self._is_uneven = False

    def sweep(
        self, step_share: Callable[[int, int, int], None], work: int, threads: int, stop: Stop
    ) -> bool:
        """Cut a grid's rows into ranges, and call `step_share(thread, top, bottom)` for each.

        Return False if `stop` ended this early. `work` is the number of 64-cell words in all the
        rows, times the generations to step.
        """
        if threads == 1 and work <= CALL_WORDS:
            # A small board takes microseconds, so sharing and timing it would be a noticeable cost.
            if stop():
                return False
            step_share(0, 0, self._height)
            return True
        shares_each = divided_up(work, threads * CALL_WORDS)
        if self._is_uneven and threads > 1:
            affordable = sizes.most_shares(work) // threads
            shares_each = max(shares_each, min(_SHARES_IF_UNEVEN, affordable))
        share_rows = divided_up(self._height, threads * shares_each)
        seconds_per_row = []

        def step_from(thread: int, top: int) -> None:
            bottom = min(top + share_rows, self._height)
            started = perf_counter()
            step_share(thread, top, bottom)
            seconds_per_row.append((perf_counter() - started) / (bottom - top))

        finished = share_bands(step_from, range(0, self._height, share_rows), threads, stop)
        if finished and threads > 1:
            self._is_uneven = max(seconds_per_row) > _UNEVEN * min(seconds_per_row)
        return finished
