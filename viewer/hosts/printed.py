"""What the user's functions print on a viewer's workers, which no cell would show."""

import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TextIO

_MOST_CHARACTERS = 20_000
_CUT = "(earlier lines are left out)\n"

_collector: ContextVar["Printed | None"] = ContextVar("collector", default=None)


class Printed:
    """Keeps only the end, since a world may print at each of millions of generations."""

    def __init__(self, notify: Callable[[], object]) -> None:
        """`notify` is called, on any thread, for the first news since `take`."""
        self._notify = notify
        self._lock = threading.Lock()
        self._text = ""
        self._is_taken = True

    def collect_this_thread(self) -> None:
        _collector.set(self)

    def write(self, text: str) -> None:
        with self._lock:
            self._text += text
            if len(self._text) > _MOST_CHARACTERS:
                end = self._text[-_MOST_CHARACTERS // 2 :]
                self._text = _CUT + (end.partition("\n")[2] or end)
            was_taken, self._is_taken = self._is_taken, False
        if was_taken:
            self._notify()

    def take(self) -> str:
        with self._lock:
            self._is_taken = True
            # A carriage return starts its line again, as for a count of progress.
            lines = self._text.split("\n")
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


class _Fork:
    """Stands in for a stream, and is that stream to all threads but those that are collected."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if collector := _collector.get():
            collector.write(text)
            return len(text)
        return self._stream.write(text)

    def flush(self) -> None:
        if not _collector.get():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def fork_streams() -> None:
    """May be called again, as a cell that redirects them puts back what it found."""
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), _Fork):
            setattr(sys, name, _Fork(stream))
