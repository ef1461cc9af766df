"""The executor that a search uses unless it is given one: a process for each core.

`multiprocessing` is of no use here: it runs an unguarded script a second time, and its workers
outlive a parent that is killed. These read pickled calls from a pipe, and end when it closes.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import psutil

from lifescope.engine.system import resources

# The child finds its modules where we found ours.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_TRIES = 3  # A worker that dies is replaced, in case it was not the call that killed it.
_LOW_PRIORITY = psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 19

Child = subprocess.Popen[bytes]


def default_count() -> int:
    """Return the default number of workers: one for each usable core, fewer if memory is short."""
    affordable = resources.shared_memory_limit() // resources.PROGRAM_BYTES - 1
    return max(1, min(resources.usable_cores(), affordable))


class Processes(ThreadPoolExecutor):
    """Each thread hands its calls to a child of its own. Shutting down ends them in mid-call."""

    def __init__(self, count: int, gives_way: bool = False) -> None:
        """With `gives_way`, they take only the time that other programs leave."""
        super().__init__(count, "lifescope-search")
        self._gives_way = gives_way
        self._children: dict[int, Child] = {}
        self._is_ending = False
        self._changing = threading.Lock()

    def submit(self, call: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        return super().submit(self._ask, pickle.dumps((call, given, named)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._changing:
            self._is_ending = True
            for child in self._children.values():
                child.kill()
        super().shutdown(cancel_futures=True)
        while self._children:
            _dismiss(self._children.popitem()[1])

    def _ask(self, request: bytes) -> Any:
        for _ in range(_TRIES):
            child = self._own_child()
            assert child.stdin and child.stdout
            try:
                child.stdin.write(request)
                child.stdin.flush()
                value, error = pickle.load(child.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                with self._changing:
                    _dismiss(self._children.pop(threading.get_ident()))
                continue
            if error:
                raise error
            return value
        raise BrokenExecutor(f"a worker died {_TRIES} times running")

    def _own_child(self) -> Child:
        with self._changing:
            if self._is_ending:
                raise BrokenExecutor("the workers were ended")
            if threading.get_ident() not in self._children:
                self._children[threading.get_ident()] = _start_child(self._gives_way)
            return self._children[threading.get_ident()]


def _start_child(gives_way: bool) -> Child:
    # In a group of its own, so that Ctrl-C is left to the parent.
    child = subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        process_group=None if sys.platform == "win32" else 0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    if gives_way:
        with suppress(psutil.Error):
            psutil.Process(child.pid).nice(_LOW_PRIORITY)
    return child


def _dismiss(child: Child) -> None:
    with suppress(OSError), child:
        child.kill()


def serve() -> None:
    """The child's whole life."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What it prints must not garble the answers.
    # On Windows, loading a library can hang while another thread waits on standard input.
    from_parent = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(from_parent))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        call, given, named = requests.get()
        try:
            answer: tuple[Any, Exception | None] = call(*given, **named), None
        except Exception as error:
            answer = None, error
        try:
            answers.write(pickle.dumps(answer))
            answers.flush()
        except OSError:
            os._exit(0)
