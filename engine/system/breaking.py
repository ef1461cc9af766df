"""Ctrl-C for the user's function, which runs on a thread that signals do not reach."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import Any


class BrokenOff(BaseException):
    """As with `KeyboardInterrupt`, the function's `except Exception` lets it through."""


class Breaker:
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

    def break_off(self, after_seconds: float) -> None:
        """From another thread, if the call has taken that long. Python raises `BrokenOff` in it
        as soon as it next runs a line of Python."""
        with self._lock:
            if self._thread and time.monotonic() - self._since >= after_seconds:
                _raise_in(self._thread, BrokenOff)
                self._thread = None


def _raise_in(thread: int, kind: type[BaseException] | None) -> None:
    """None takes back what has yet to be raised."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread), kind and ctypes.py_object(kind)
    )
