"""The process that reads the library's files, and our end of the pipes to it.

Parsing holds the GIL, and a rule table can take seconds, so a thread would make the window stutter.
We send a path, as a line of JSON. The answer is a line for each pattern, and then an empty line.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from lifescope.viewer.workspace.library.entries import Metadata
from lifescope.viewer.workspace.library.previews import describe_file

# The child finds its modules where we found ours.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Reader:
    """For one thread, except that any may `kill` it. It starts when it is first needed."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def read(self, file: str) -> list[Metadata]:
        """Raises OSError if no process can be started."""
        child = self._child = self._child or _start()
        assert child.stdin and child.stdout
        found: list[Metadata] = []
        with suppress(OSError, ValueError):
            child.stdin.write(json.dumps(file).encode() + b"\n")
            child.stdin.flush()
            for line in child.stdout:
                if not line.strip():
                    return found
                found.append(Metadata(*json.loads(line)))
        self.close()
        return [Metadata(problem="reading it failed; opening it may tell why")]

    def kill(self) -> None:
        if child := self._child:
            child.kill()

    def close(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(OSError), child:
                child.kill()


def _start() -> "subprocess.Popen[bytes]":
    # In a frozen program, `sys.executable` is that program.
    if not sys.executable or getattr(sys, "frozen", False):
        raise OSError("there is no Python to start")
    # An empty entry is the working folder, which may have changed since we were found in it.
    our_folder = str(Path(str(sys.modules["lifescope"].__file__)).parents[1])
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM, *(str(entry) or our_folder for entry in sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Out of reach of the terminal's Ctrl-C, on POSIX and on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
        | getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
    )


def serve() -> None:
    """Until the parent's pipe closes."""
    if sys.platform != "win32":
        os.nice(10)
    for request in sys.stdin:
        for metadata in describe_file(Path(json.loads(request))):
            sys.stdout.write(json.dumps(metadata) + "\n")
        sys.stdout.write("\n")
        sys.stdout.flush()
