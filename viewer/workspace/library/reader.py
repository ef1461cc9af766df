"""Reads the library's files in a child process.

Parsing holds the GIL, and a rule table can take seconds, so a thread would make the window stutter.
"""

from pathlib import Path

from lifescope.engine.system.child_process import ChildProcess
from lifescope.viewer.workspace.library.entries import Metadata
from lifescope.viewer.workspace.library.previews import describe_file

_NICENESS = 10


class Reader:
    """A child process that describes pattern files, and starts when it is first needed.

    One thread reads and closes. Any thread may `kill`.
    """

    def __init__(self) -> None:
        self._child: ChildProcess | None = None

    def read(self, file: str) -> list[Metadata]:
        """Return the metadata of each pattern in a file. Raise `OSError` if no child can start."""
        child = self._child = self._child or ChildProcess(quiet=True, niceness=_NICENESS)
        try:
            metadata: list[Metadata] = child.call(_describe_patterns, file)
        except Exception:  # A file that breaks the reader, in any way, costs only its own entry.
            self.close()
            return [Metadata(problem="reading it failed; opening it may tell why")]
        return metadata

    def kill(self) -> None:
        """Break off the reading of the current file, without waiting."""
        if child := self._child:
            child.kill()

    def close(self) -> None:
        """End the child. The next `read` starts another."""
        if child := self._child:
            self._child = None
            child.close()


def _describe_patterns(file: str) -> list[Metadata]:
    return list(describe_file(Path(file)))
