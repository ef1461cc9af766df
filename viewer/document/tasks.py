"""Background tasks: how the viewer runs slow work without making the window wait.

    the window's thread                             the task's thread
    task.start(work, on_result, on_error)  ───►     work()
    task.stop() or task.cancel()           ───►       task.should_stop() becomes true
    show()                        ◄── mailbox ──      task.post(show)
    on_result(result) or on_error(error)  ◄───      work returns or raises

Callbacks travel through the `Mailbox`, so they run on the window's thread and need no locks.
Python cannot interrupt a thread, so work ends early only if it checks `should_stop`.

A `Task` runs one function, once. A `LatestRequestTask` serves a stream of requests of which only
the newest matters. The viewer starts only one other kind of thread: each document's `Worker` keeps
one for the document's whole life, on which it schedules jobs and steps.
"""

import threading
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from lifescope.engine.system import waits
from lifescope.viewer.document.services import Mailbox

Result = TypeVar("Result")
Request = TypeVar("Request")


def _ignore(_result: object) -> None:
    pass


def _raise(error: Exception) -> None:
    """Re-raise a background task's error on the window's thread, which shows it to the user."""
    raise error


class Task:
    """One function that runs on a thread of its own, which is named `lifescope-NAME`."""

    def __init__(self, name: str, mailbox: Mailbox, *, delays_exit: bool = False) -> None:
        """Set up a background task, whose thread `start` will launch.

        With `delays_exit`, Python does not exit until that thread has finished.
        """
        self.is_active = True
        """True until the background task is cancelled, or the window gets its result or error."""
        self._name, self._mailbox, self._delays_exit = name, mailbox, delays_exit
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._is_cancelled = False

    def start(
        self,
        work: Callable[[], Result],
        on_result: Callable[[Result], object] = _ignore,
        on_error: Callable[[Exception], object] = _raise,
        on_discard: Callable[[Result], object] = _ignore,
    ) -> None:
        """Call `work` in the background, and then one of the callbacks on the window's thread.

        `on_discard` takes the place of `on_result` if the task was cancelled, and can release
        whatever the result holds. The error of a cancelled task is dropped.
        """

        def deliver_result(result: Result) -> None:
            self.is_active = False
            (on_discard if self._is_cancelled else on_result)(result)

        def deliver_error(error: Exception) -> None:
            self.is_active = False
            on_error(error)

        def run() -> None:
            try:
                result = work()
            except Exception as error:
                self.post(partial(deliver_error, error))
            else:
                self._mailbox.post(partial(deliver_result, result))

        name = f"lifescope-{self._name}"
        self._thread = threading.Thread(target=run, name=name, daemon=not self._delays_exit)
        self._thread.start()

    def stop(self) -> None:
        """Ask the function on the background thread to end early.

        The function's progress, and its result or error, are still delivered to the window.
        """
        self._stopping.set()

    def cancel(self) -> None:
        """Ask the function on the background thread to end early; drop its pending callbacks."""
        self._is_cancelled, self.is_active = True, False
        self.stop()

    def wait(self, seconds: float | None = None) -> None:
        """Block until the task's background thread has ended, or for at most `seconds`.

        Waiting does not run the callbacks given to `start`; the window's thread runs them later.
        """
        if self._thread:
            waits.join(self._thread, seconds)

    # The work calls the following methods, on the task's thread.

    def should_stop(self) -> bool:
        """Return whether the background task has been stopped or cancelled."""
        return self._stopping.is_set()

    def sleep(self, seconds: float) -> None:
        """Sleep for `seconds`, but wake as soon as the background task is stopped or cancelled."""
        self._stopping.wait(seconds)

    def post(self, call: Callable[[], object]) -> None:
        """Have the window's thread run `call`, unless this background task is cancelled first."""
        if not self._is_cancelled:
            self._mailbox.post(lambda: self._is_cancelled or call())


class LatestRequestTask(Generic[Request]):
    """A background task that handles one request at a time, and skips those that are outdated.

    A request that is still waiting is replaced by the next one. The task has a thread only while
    it has requests. Any thread may call its methods.
    """

    def __init__(
        self,
        name: str,
        mailbox: Mailbox,
        handle: Callable[[Request], object],
        on_error: Callable[[Exception], object] = _raise,
    ) -> None:
        """Set up a background task that calls `handle` with each request given to `submit`.

        If `handle` raises, `on_error` is called with the error, on the window's thread.
        """
        self.is_busy = False
        """True while a request given to `submit` is waiting, or being handled on a thread."""
        self.is_cancelled = False
        self._name, self._mailbox = name, mailbox
        self._handle, self._on_error = handle, on_error
        self._changed = threading.Condition()
        self._waiting: list[Request] = []
        """The request that is waiting for a background thread to handle it, if there is one.

        It is held in a list of at most one item, since the request itself may be None.
        """

    def submit(self, request: Request) -> None:
        with self._changed:
            self._waiting = [request]
            if not self.is_busy:
                name = f"lifescope-{self._name}"
                threading.Thread(target=self._serve, name=name, daemon=True).start()
                self.is_busy = True

    def cancel(self) -> None:
        """Ask the background thread to end early, and ignore later errors and `submit` calls."""
        self.is_cancelled = True

    def wait(self) -> None:
        """Block until the background thread has finished with every request given to `submit`."""
        with self._changed:
            waits.wait_for(partial(self._changed.wait_for, lambda: not self.is_busy))

    def should_stop(self) -> bool:
        """Return whether the background thread should abandon the request that it is handling.

        It should if a newer request is waiting, or if `cancel` has been called.
        """
        return self.is_cancelled or bool(self._waiting)

    def _serve(self) -> None:
        while True:
            with self._changed:
                if self.is_cancelled or not self._waiting:
                    self.is_busy = False
                    self._changed.notify_all()
                    return
                request = self._waiting.pop()
            try:
                self._handle(request)
            except Exception as error:
                if not self.is_cancelled:
                    self._mailbox.post(partial(self._on_error, error))
