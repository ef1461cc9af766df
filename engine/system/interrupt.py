"""Control over when running code is interrupted.

`deferred_interrupt` holds Ctrl-C back until the cells are consistent again. `Interrupter` does the
opposite: it interrupts a user's function on a background thread, which signals never reach.
"""

# The module `signal` wraps this one in enums, which takes longer than a step of a small grid.
import _signal  # type: ignore[import-not-found, unused-ignore]
import ctypes
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def deferred_interrupt(most_presses: float = math.inf) -> Iterator[Callable[[], bool]]:
    """Delay Ctrl-C until the `with` block ends, and yield a function that says if it was pressed.

    Any press after the first `most_presses` acts at once, so that endless code can be stopped.
    This does nothing off the main thread, or if Python has no handler for Ctrl-C.
    """
    heard: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or not callable(_signal.getsignal(signal.SIGINT)):
        yield lambda: False
        return

    def hear(number: int, frame: FrameType | None) -> None:
        heard.append(number)
        if len(heard) > most_presses and callable(previous):
            heard.clear()
            previous(number, frame)

    previous = _signal.signal(signal.SIGINT, hear)
    try:
        yield lambda: bool(heard)
    finally:
        _signal.signal(signal.SIGINT, previous)
        if heard:
            signal.raise_signal(signal.SIGINT)


class Interrupted(BaseException):
    """The exception that `Interrupter` raises in a function. `except Exception` lets it pass."""


class Interrupter:
    """A runner of one function at a time, which another thread can interrupt."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: int | None = None
        self._since = 0.0

    def call(self, function: Callable[[], Any]) -> Any:
        """Call `function` on this thread, and return its result.

        Raise `Interrupted` if another thread stops the function by calling `interrupt`.
        """
        thread = threading.get_ident()
        try:
            with self._lock:
                self._thread, self._since = thread, time.monotonic()
            return function()
        finally:
            with self._lock:
                if self._thread is None:
                    # A late interrupt must not land in our own code, so replace it and catch it.
                    # Cancelling it would make Python 3.11 hang under `sys.settrace` from then on.
                    try:  # noqa: SIM105 (the interrupt could land in `suppress`)
                        _raise_in(thread, Interrupted)
                    except Interrupted:
                        pass
                self._thread = None

    def interrupt(self, after_seconds: float) -> None:
        """Interrupt the function that `self.call` is running, if it has run for `after_seconds`.

        Call this from another thread. `Interrupted` is raised in the function as soon as it next
        runs a line of Python.
        """
        with self._lock:
            if self._thread and time.monotonic() - self._since >= after_seconds:
                _raise_in(self._thread, Interrupted)
                self._thread = None


def _raise_in(thread: int, kind: type[BaseException]) -> None:
    """Raise the exception `kind` in another thread, replacing any that is still pending there."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(kind))
