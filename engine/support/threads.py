"""The threads that help with stepping."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import psutil


def cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def helpers() -> ThreadPoolExecutor:
    return _pool(os.getpid())


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "lifescope-step")
