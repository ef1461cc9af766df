"""Writing to a process that has stopped reading."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def is_closed_pipe(error: BaseException) -> bool:
    """Windows calls it an invalid argument, as it does a bad name for a file."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


@contextmanager
def ignoring_closed() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not is_closed_pipe(error):
            raise
