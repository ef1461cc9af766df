"""The threads that help with stepping."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from lifescope.engine.system import resources

# A thread's stack and its malloc arena reserve 72 MiB, and most of the space must be left to cells.
_ADDRESS_SPACE_PER_THREAD = 512 << 20


def cores() -> int:
    """Return how many threads may step one world."""
    affordable = resources.rlimit("RLIMIT_AS") / _ADDRESS_SPACE_PER_THREAD
    return max(1, int(min(resources.usable_cores(), affordable)))


def helpers() -> ThreadPoolExecutor:
    return _pool(os.getpid())


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(cores(), "lifescope-step")
