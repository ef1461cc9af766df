"""How much memory and how many cores this process may use.

That is the least of what the machine has, what the process's cgroup allows (see `cgroups.py`), and
on Linux what `ulimit -v` and `ulimit -d` allow.

psutil is slow to import, so it is used only where the standard library has no answer.
"""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from lifescope.engine.system import cgroups

PROGRAM_BYTES = 300 << 20
"""About the most memory that Python, numpy and numba take in one process, while numba compiles."""

_PROGRAM_ADDRESS_SPACE = 600 << 20  # What loading numba and starting a few threads adds.


def usable_cores() -> int:
    """Return how many cores the process's CPU affinity and its cgroup's quota allow."""
    return math.ceil(min(_cores_in_affinity() or 1, cgroups.own_limits().cpus))


def _cores_in_affinity() -> int | None:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    import psutil

    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count()


def installed_memory() -> int:
    """Return the machine's RAM in bytes."""
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    import psutil

    return int(psutil.virtual_memory().total)


def shared_memory_limit() -> int:
    """Return the most memory, in bytes, that this process and its children may use in total."""
    return int(min(installed_memory(), cgroups.own_limits().memory))


def room_under_limits() -> float:
    """Return the bytes that the tightest cgroup or `ulimit` memory limit leaves for cells.

    What the program itself needs is set aside first. The result is infinity if there is no limit.
    """
    limits = [(cgroups.own_limits().memory, PROGRAM_BYTES), *_ulimits()]
    # A limit that is too low for numba still leaves room for small worlds on numpy.
    return min(max(limit - program, limit / 8) for limit, program in limits)


def ulimit_allows_numba() -> bool:
    """Return whether every `ulimit` on memory leaves enough room to load numba."""
    return all(limit >= program for limit, program in _ulimits())


def _ulimits() -> Iterator[tuple[float, int]]:
    """Yield (limit, overhead), in bytes, for each `ulimit` that is set on this process's memory.

    The overhead estimates how much of the limit lifescope uses up before it holds any cells. It
    includes the memory for loading numba.
    """
    if math.isfinite(address_space := rlimit("RLIMIT_AS")):
        yield address_space, _memory_at_start().vms + _PROGRAM_ADDRESS_SPACE
    if math.isfinite(data := rlimit("RLIMIT_DATA")):
        yield data, _memory_at_start().data + PROGRAM_BYTES


def rlimit(name: str) -> float:
    """Return a soft `ulimit`, given its name in the module `resource`, such as "RLIMIT_AS".

    The result is infinity if there is no limit, or on systems other than Linux.
    """
    if sys.platform == "linux":
        import resource

        soft, _ = resource.getrlimit(getattr(resource, name))
        if soft != resource.RLIM_INFINITY:
            return soft
    return math.inf


@cache
def _memory_at_start() -> Any:
    """Return the process's memory use as it was at the first call.

    A memory budget that is computed from this does not shrink as the process grows.
    """
    import psutil

    return psutil.Process().memory_info()
