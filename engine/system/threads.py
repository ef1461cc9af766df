"""Running one step of a large world on several threads.

The thread that steps the world does a share of the work itself, as thread 0. The rest goes to a
pool of "lifescope-step" threads that all worlds share. They run in parallel because the compiled
code releases the GIL. Work for a single thread never touches the pool.

numba's own `parallel=True` is avoided: one of its threading layers aborts when two threads step,
another kills forked children, and with a core busy it is slower than one thread.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from lifescope.engine.system import resources

Band = TypeVar("Band")
Result = TypeVar("Result")

# A thread's stack and its malloc arena reserve 72 MiB, and most of the space must be left to cells.
_ADDRESS_SPACE_PER_THREAD = 512 << 20


def cores() -> int:
    """Return how many threads may step one world."""
    affordable = resources.rlimit("RLIMIT_AS") / _ADDRESS_SPACE_PER_THREAD
    return max(1, int(min(resources.usable_cores(), affordable)))


def run_on_threads(work: Callable[[int], Result], threads: int) -> list[Result]:
    """Call `work(0)` to `work(threads - 1)` in parallel, and return the results in that order.

    `work(0)` runs on the calling thread. If it raises, the other calls are still waited for, since
    they write to the caller's arrays.
    """
    if threads == 1:
        return [work(0)]
    futures = [helper_pool().submit(work, thread) for thread in range(1, threads)]
    try:
        first = work(0)
    finally:
        others = [future.result() for future in futures]
    return [first, *others]


def share_bands(
    step_band: Callable[[int, Band], None],
    bands: Sequence[Band],
    threads: int,
    stop: Callable[[], bool],
) -> bool:
    """Call `step_band(thread, band)` for each band of rows, and return whether all were stepped.

    Each thread takes the next band as soon as it is free, so the bands must be independent of each
    other. `stop` is checked before each band.
    """
    # All the threads share this iterator. For a list or a range, taking an item is atomic.
    waiting = iter(bands)

    def take_bands(thread: int) -> bool:
        for band in waiting:
            if stop():
                return False
            step_band(thread, band)
        return True

    return all(run_on_threads(take_bands, threads))


def helper_pool() -> ThreadPoolExecutor:
    """Return the pool of threads that help with stepping in this process."""
    return _pool(os.getpid())


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Make one thread pool per process ID, since a forked child lacks its parent's threads."""
    return ThreadPoolExecutor(cores(), "lifescope-step")
