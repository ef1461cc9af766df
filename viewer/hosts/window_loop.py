"""The event loop that all desktop windows share. It is a queue of callbacks.

rendercanvas's own loop for GLFW is asyncio's. That cannot be entered while another asyncio loop is
running, as one always is in a Jupyter kernel or in marimo. A queue can be run from anywhere:

| The caller | Who runs the callbacks |
|---|---|
| Waits for its window to close | `run_until`, on the caller's own stack |
| Has returned to IPython's prompt | the prompt's asyncio loop, after `attach` |
| The same, after `%matplotlib qt` | a Qt timer, since Qt's loop then keeps asyncio's from running |

The methods whose names start with `_rc_` are rendercanvas's interface for a loop.
"""

import asyncio
import importlib
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from rendercanvas.base import BaseLoop

_QT_POLL_MILLISECONDS = 4


class WindowLoop(BaseLoop):  # type: ignore[misc]
    """A rendercanvas loop that runs inside any other event loop, or with none."""

    def __init__(self) -> None:
        super().__init__()
        self._callbacks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._asyncio_loop: asyncio.AbstractEventLoop | None = None
        self._is_scheduled = False
        """Whether a call to `_run_for_asyncio` is waiting in the asyncio loop."""
        self._qt_timer: Any = None
        self._is_in_callback = False

    def run_until(self, is_done: Callable[[], bool]) -> None:
        """Run the windows' callbacks until `is_done()`. An open window queues several a second."""
        while not is_done():
            self._run_next()

    def attach(self, asyncio_loop: asyncio.AbstractEventLoop) -> None:
        """Have `asyncio_loop` run the windows' queued callbacks, until the last window closes."""
        self._asyncio_loop = asyncio_loop
        self._wake_asyncio()

    def attach_to_qt(self) -> bool:
        """Have IPython's Qt event loop run the windows' callbacks too, as asyncio's loop does.

        Return False if Qt's loop runs them already, or if `attach` has not given them to asyncio's.
        Both loops stop running them at the same time.
        """
        if self._qt_timer or not self._asyncio_loop:
            return False
        self._qt_timer = importlib.import_module("IPython.external.qt_for_kernel").QtCore.QTimer()
        self._qt_timer.timeout.connect(self._run_queued)
        self._qt_timer.start(_QT_POLL_MILLISECONDS)
        return True

    def _wake_asyncio(self) -> None:
        if (asyncio_loop := self._asyncio_loop) and not self._is_scheduled:
            self._is_scheduled = True
            with suppress(RuntimeError):  # The asyncio loop closes as the program exits.
                asyncio_loop.call_soon_threadsafe(self._run_for_asyncio)

    def _run_for_asyncio(self) -> None:
        self._is_scheduled = False
        self._run_queued()

    def _run_queued(self) -> None:
        """Run only the callbacks that are queued already, so IPython's prompt stays responsive."""
        for _ in range(self._callbacks.qsize()):
            # On Windows and macOS, a callback that polls GLFW may fire Qt's timer.
            if self._asyncio_loop and not self._is_in_callback:
                self._run_next()

    def _run_next(self) -> None:
        try:
            self._is_in_callback = True
            self._callbacks.get()()
        finally:
            self._is_in_callback = False

    def _rc_call_soon(self, callback: Callable[[], None]) -> None:
        self._callbacks.put(callback)
        self._wake_asyncio()

    _rc_call_soon_threadsafe = _rc_call_soon

    def _rc_stop(self) -> None:
        """Stop running the windows' callbacks on asyncio's and Qt's event loops.

        rendercanvas calls this when the last window closes.
        """
        if self._qt_timer:
            self._qt_timer.stop()
        self._asyncio_loop = self._qt_timer = None

    def _loop_start_detection_callback(self) -> None:
        """Do nothing. The base class would take Ctrl-C and SIGTERM from the user's program."""


loop = WindowLoop()
