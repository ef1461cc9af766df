"""The default executor of a soup search or a parameter sweep: a child process for each core."""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from lifescope.engine.system import resources
from lifescope.engine.system.child_process import (
    LOWEST_PRIORITY,
    ONE_NUMPY_THREAD,
    ChildLost,
    ChildProcess,
)
from lifescope.engine.system.errors import OptionError, quoted

_TRIES = 3  # A worker that dies is replaced, in case it was not the call that killed it.
_LOW_PRIORITY = LOWEST_PRIORITY


def default_count() -> int:
    """Return how many worker processes to use: one per usable core, or fewer if RAM is short."""
    affordable = resources.shared_memory_limit() // resources.PROGRAM_BYTES - 1
    return max(1, min(resources.usable_cores(), affordable))


def check_executor(executor: object) -> None:
    """Raise `OptionError` unless the user's `executor` argument is an executor or None."""
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise OptionError(f"the executor must be from concurrent.futures, not {quoted(executor)}")
    if hasattr(executor, "get_executor"):
        raise OptionError("a Dask client is not an executor", "pass client.get_executor()")


class ProcessExecutor(ThreadPoolExecutor):
    """An executor in which each thread hands its calls to a child process of its own.

    Unlike the standard executors, it does not let running calls finish when it is shut down.
    """

    def __init__(self, count: int, low_priority: bool = False) -> None:
        """Make a pool that runs submitted function calls in up to `count` child processes.

        With `low_priority`, the processes run at the lowest CPU priority.
        """
        super().__init__(count, "lifescope-worker")
        self._niceness = _LOW_PRIORITY if low_priority else 0
        self._children_by_thread: dict[int, ChildProcess] = {}
        self._is_shut_down = False
        self._lock = threading.Lock()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._run_in_child, partial(function, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Kill this executor's child processes and cancel its queued calls.

        `wait` and `cancel_futures` are ignored.
        """
        with self._lock:
            self._is_shut_down = True
            for child in self._children_by_thread.values():
                child.kill()
        super().shutdown(cancel_futures=True)
        while self._children_by_thread:
            self._children_by_thread.popitem()[1].close()

    def _run_in_child(self, call: Callable[[], Any]) -> Any:
        for _ in range(_TRIES):
            try:
                return self._own_child().call(call)
            except ChildLost:
                with self._lock:
                    self._children_by_thread.pop(threading.get_ident()).close()
        raise BrokenExecutor(f"a worker died {_TRIES} times in a row")

    def _own_child(self) -> ChildProcess:
        """Return the child process that runs this executor thread's calls, started on first use."""
        thread = threading.get_ident()
        with self._lock:
            if self._is_shut_down:
                raise BrokenExecutor("the workers were ended")
            if thread not in self._children_by_thread:
                try:
                    child = ChildProcess(niceness=self._niceness, environment=ONE_NUMPY_THREAD)
                except OSError as error:
                    raise BrokenExecutor(f"no worker could be started: {error}") from error
                self._children_by_thread[thread] = child
            return self._children_by_thread[thread]
