"""Has a child process parse a NetCDF file's header, before this process risks doing so.

Corrupt bytes in a header can make the netCDF C library loop for ever, crash, or fill many gigabytes
of memory. Python cannot interrupt the library, but it can end a child process.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from lifescope.engine.system.child_process import ONE_NUMPY_THREAD, ChildLost, ChildProcess
from lifescope.engine.system.errors import FileError

_MOST_CPU_SECONDS = 5
"""The most CPU time that parsing a NetCDF header may take. Waits for the disk do not count."""
_MOST_BYTES = 1 << 30
"""The most memory that the process that parses a NetCDF header may take."""
_POLL_SECONDS = 0.02


@contextmanager
def checking_header(path: Path) -> Iterator[None]:
    """Have a child process parse a NetCDF file's header while the `with` block runs.

    When the block ends, raise `FileError` if the child crashed, or if the parsing took too much
    time or too much memory.
    """
    try:
        child = ChildProcess(quiet=True, environment=ONE_NUMPY_THREAD)
    except OSError:  # There is no Python to start, as in a frozen program.
        yield
        return
    with closing(child):
        try:
            child.begin_call(_parse_header, path.absolute())
            yield
            child.finish_call()
        except ChildLost:
            raise FileError(
                f"{path}: the NetCDF file is damaged (its header cannot be read within "
                f"{_MOST_CPU_SECONDS} seconds and {_MOST_BYTES >> 30} GiB)"
            ) from None


def _parse_header(path: Path) -> None:
    """Read all of a NetCDF file's attributes, or exit if that takes too much time or memory.

    Ordinary errors are ignored, since the parent process meets and reports them itself.
    """
    import psutil

    def enforce_limits() -> None:
        process = psutil.Process()
        while time.process_time() < _MOST_CPU_SECONDS and process.memory_info().rss < _MOST_BYTES:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=enforce_limits, daemon=True).start()
    with suppress(Exception):
        import netCDF4

        groups: list[Any] = [netCDF4.Dataset(path)]
        for group in groups:
            groups += group.groups.values()
            for owner in group, *group.variables.values():
                for name in owner.ncattrs():
                    owner.getncattr(name)
