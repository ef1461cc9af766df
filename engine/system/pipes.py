"""Writing to a process that has stopped reading."""

import errno
import sys


def is_closed_pipe(error: BaseException) -> bool:
    """Windows calls it an invalid argument, as it does a bad name for a file."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)
