"""Keeps the viewers' worker threads off the user's worlds and models while the user's code runs.

A viewer that stays open after `show` has returned goes on stepping its worlds on worker threads. So
the worlds are locked for any code that may use them, and the workers pause while the lock is held:

| Holder | Acquires the lock | Releases it |
|---|---|---|
| A cell, or a line at IPython's prompt | at IPython's `pre_run_cell` | at `post_run_cell` |
| A widget's callback | when its message reaches the kernel | once the message is handled |
| Any code that calls `show` | when the viewer opens | when the code returns to its event loop |

The lock can have several holders at once, as when a button is clicked during a cell's `await`. The
workers carry on once the last holder has released it.

Some versions of JupyterLab run callbacks on a thread of their own, called a subshell. Only the main
thread may use a viewer, and only that thread hears Ctrl-C, so a subshell has the main thread pause
and resume the workers.
"""

import ast
import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from lifescope.viewer.workspace.workspace import Workspace

_CELL = "cell"
"""The owner ID that all notebook cells share when they lock the worlds that viewers show.

The viewers do not step those worlds while the lock has an owner. Any other owner, such as a
widget's callback, has a unique object as its ID.
"""


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


class _CellCanceller(ast.NodeTransformer):
    """An IPython transformer that replaces a notebook cell's code with `raise KeyboardInterrupt`.

    Before each cell, the viewer waits for its worker threads to let go of their worlds. If the user
    interrupts that wait, IPython would otherwise run the cell all the same.
    """

    def visit_Module(self, node: ast.Module) -> ast.Module:
        return ast.parse("raise KeyboardInterrupt")


@contextmanager
def _raising_on_interrupt() -> Iterator[None]:
    """Make Ctrl-C raise `KeyboardInterrupt` at once, for the length of a `with` block.

    Before a notebook cell that uses `await`, the Jupyter kernel's own handler would only note the
    interrupt for later.
    """
    with ExitStack() as on_exit:
        if _is_main_thread():
            handler = signal.signal(signal.SIGINT, signal.default_int_handler)
            on_exit.callback(signal.signal, signal.SIGINT, handler)
        yield


class _WorldLock:
    """A lock that stops viewers stepping worlds while a notebook cell or widget's callback runs.

    One instance serves all viewers, so one Ctrl-C ends the wait for all their threads to pause.
    """

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._holders: set[object] = {_CELL} if self._is_in_cell else set()
        self._is_paused = threading.Event()
        self._mutex = threading.Lock()
        """A mutex that guards `_holders`, the set of reasons to keep a notebook's viewers paused.

        Without it, a thread that runs a widget's callback (a Jupyter subshell) could find the
        viewers paused just as the main thread lets them run again.
        """
        self._resumers: dict[Workspace, Callable[[], None] | None] = {}
        """For each viewer, the function that resumes its worker threads, or None if they run."""
        self._widget_ids: dict[Workspace, str | None] = {}
        """The ID of the Jupyter widget that displays each viewer, or None if there is none.

        A message from any other widget may run the user's code, so the viewers stop stepping their
        worlds while it is handled. Messages from these widgets are exempt.
        """
        self._canceller = _CellCanceller()
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        if kernel := getattr(shell, "kernel", None):
            # IPython's `pre_execute` event comes before a callback too, but cannot cancel it.
            handlers = kernel.shell_handlers
            handlers["comm_msg"] = partial(self._handle_widget_message, handlers["comm_msg"])

    def add(self, workspace: Workspace, widget_id: str | None) -> None:
        """Pause a new viewer's worker threads now, and whenever the user's code runs later."""
        self._resumers[workspace], self._widget_ids[workspace] = None, widget_id
        if self._holders:
            self._pause()
        else:
            self._acquire_for_caller()

    def remove(self, workspace: Workspace) -> None:
        """Stop pausing a viewer whenever the user's code runs, and resume it if it is paused."""
        self._widget_ids.pop(workspace, None)
        if resume := self._resumers.pop(workspace, None):
            resume()

    def call_on_main_thread(self, function: Callable[[], object]) -> object:
        """Have the main thread call `function`, which opens a viewer, and return its result."""
        if _is_main_thread():
            return function()
        self._acquire_for_caller()
        outcome: Future[object] = Future()

        def call() -> None:
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)

        self._shell.kernel.io_loop.add_callback(call)
        return outcome.result()

    @property
    def _is_in_cell(self) -> bool:
        """Whether IPython is running a notebook cell, including one that waits in an `await`."""
        return bool(self._shell.display_trap._nested_level)

    def _acquire_for_caller(self) -> None:
        """Pause the viewers' worker threads until the calling code returns to its event loop."""
        holder = object()
        asyncio.get_running_loop().call_soon(self._release, holder)
        self._acquire(holder)

    def _acquire(self, holder: object) -> None:
        """Lock the viewers' worlds, and wait until the threads that step them have paused.

        `holder` is a token for the code that needs them. Pass it to `_release` later, even if this
        raises an exception.
        """
        with self._mutex:
            self._holders.add(holder)
        if _is_main_thread():
            self._pause()
        elif not self._is_paused.is_set():
            self._shell.kernel.io_loop.add_callback(self._pause_for_subshell)
            self._is_paused.wait()

    def _pause(self) -> None:
        """Wait until every viewer's worker threads have paused, however long they take.

        A thread first finishes the generation or the jump that it is computing. If the user
        interrupts the wait, abort the slow work and raise `KeyboardInterrupt`.
        """
        try:
            with _raising_on_interrupt():
                for workspace, resume in self._resumers.items():
                    self._resumers[workspace] = resume or workspace.acquire_worlds()
        except KeyboardInterrupt:
            not_yet_paused = (one for one, resume in self._resumers.items() if not resume)
            if slow_workspace := next(not_yet_paused, None):
                for document in slow_workspace.tabs.all:
                    document.player.abort()
            raise
        self._is_paused.set()

    def _pause_for_subshell(self) -> None:
        """Pause the viewers' worker threads, so that a Jupyter widget's callback can safely run.

        The main thread calls this, while the callback's own thread (a subshell) is blocked until
        the workers have paused. If Ctrl-C interrupts this call, it is scheduled again.
        """
        try:
            if self._holders:
                self._pause()
        except KeyboardInterrupt:
            self._shell.kernel.io_loop.add_callback(self._pause_for_subshell)

    def _release(self, holder: object) -> None:
        """Release `holder`'s lock on the viewers' worlds. They step again once nothing holds it."""
        if not _is_main_thread():
            self._shell.kernel.io_loop.add_callback(self._release, holder)
            return
        with self._mutex:
            self._holders.discard(holder)
            if self._holders:
                return
            self._is_paused.clear()
        for workspace, resume in self._resumers.items():
            self._resumers[workspace] = None
            if resume:
                resume()

    def _before_cell(self, _: object) -> None:
        try:
            self._acquire(_CELL)
        except KeyboardInterrupt:
            self._shell.ast_transformers.append(self._canceller)

    def _after_cell(self, _: object) -> None:
        if self._canceller in self._shell.ast_transformers:
            self._shell.ast_transformers.remove(self._canceller)
        if not self._is_in_cell:  # A magic such as `%%capture` runs one cell inside another.
            self._release(_CELL)

    def _handle_widget_message(
        self, handle: Callable[..., object], stream: object, sender: object, message: dict[str, Any]
    ) -> object:
        """Pass a widget's message to the Jupyter kernel's own handler, `handle`.

        The viewers stop stepping their worlds meanwhile, if the message may run the user's code.
        """
        content = message["content"]
        data = content.get("data")
        # A page asks for the widgets' state whenever it loads.
        only_reads = isinstance(data, dict) and data.get("method") == "request_states"
        if only_reads or content.get("comm_id") in list(self._widget_ids.values()):
            return handle(stream, sender, message)
        holder = object()
        try:
            self._acquire(holder)
            return handle(stream, sender, message)
        finally:
            self._release(holder)


world_lock_for = cache(_WorldLock)
"""A cached function that returns an IPython shell's lock on the worlds that its viewers show."""
