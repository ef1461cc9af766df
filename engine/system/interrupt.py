"""Ctrl-C, held back until the cells are consistent again."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
