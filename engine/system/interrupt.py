"""Ctrl-C, held back until the cells are consistent again.

Ctrl-C for the user's function, which runs on a thread that signals do not reach.
"""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Gives a way to ask whether Ctrl-C has come, and delivers it on leaving."""
    heard: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or not callable(signal.getsignal(signal.SIGINT)):
        yield lambda: False
        return
    previous = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        yield lambda: bool(heard)
    finally:
        signal.signal(signal.SIGINT, previous)
        if heard:
            signal.raise_signal(signal.SIGINT)


class Interrupted(BaseException):
    """As with `KeyboardInterrupt`, the function's `except Exception` lets it through."""


class Interrupter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: int | None = None
        self._since = 0.0

    def call(self, function: Callable[[], Any]) -> Any:
        thread = threading.get_ident()
        try:
            with self._lock:
                self._thread, self._since = thread, time.monotonic()
            return function()
        finally:
            with self._lock:
                if self._thread is None:
                    _raise_in(thread, None)  # It came too late, and must not land in our own code.
                self._thread = None

    def interrupt(self, after_seconds: float) -> None:
        """From another thread, if the call has taken that long. Python raises `Interrupted` in it
        as soon as it next runs a line of Python."""
        with self._lock:
            if self._thread and time.monotonic() - self._since >= after_seconds:
                _raise_in(self._thread, Interrupted)
                self._thread = None


def _raise_in(thread: int, kind: type[BaseException] | None) -> None:
    """None takes back what has yet to be raised."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread), kind and ctypes.py_object(kind)
    )
