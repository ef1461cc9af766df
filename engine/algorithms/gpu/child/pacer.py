"""Keeps the card busy with batches that each take a few milliseconds.

One batch runs while the next is encoded, and none is queued behind it, so a stop is soon obeyed:

    this thread   encode 1 │ encode 2 ┄wait┄│ encode 3 ┄wait┄│
    the card               │ run 1          │ run 2          │ run 3

Another thread times each batch, since this one may come back for it long after it has ended.
"""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from lifescope.engine.algorithms.gpu.child.card import Card, Dispatch, Queue

_BATCH_SECONDS = 0.015  # Watchdogs reset a card after two seconds.
_FIRST_ALLOWANCE = 256

_timekeeper = ThreadPoolExecutor(1, "lifescope-timekeeper")


class Pacer:
    def __init__(self, card: Card, queue: Queue) -> None:
        self.allowance = _FIRST_ALLOWANCE
        """The cost that has been fitting in the time of a batch, in tile-generations."""
        self._card = card
        self._queue = queue
        self._running: tuple[int, Future[float]] | None = None
        """The cost of the batch on the card, and the seconds that it will have taken."""

    def start(self, dispatches: Sequence[Dispatch], cost: int) -> None:
        """Waits for the batch before, and not for this one."""
        batch = self._queue.encode(dispatches)
        self.finish()
        started = time.perf_counter()
        self._queue.submit(batch)
        self._running = cost, _timekeeper.submit(self._seconds_until_done, started)

    def finish(self) -> None:
        if self._running is None:
            return
        cost, seconds = self._running
        self._running = None
        possible = int(cost * _BATCH_SECONDS / seconds.result())
        # A small batch is mostly overhead, so it lowers the allowance only if it was slow.
        if possible < cost:
            self.allowance = max(possible, _FIRST_ALLOWANCE // 4)
        else:
            self.allowance = max(self.allowance, min(possible, 4 * cost))

    def _seconds_until_done(self, started: float) -> float:
        self._card.wait()
        return time.perf_counter() - started
