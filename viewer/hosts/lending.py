"""Any of IPython's cells may use a viewer's worlds, so the viewers let go while one runs."""

import ast
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from lifescope.viewer.workspace.workspace import Workspace


class _Interrupter(ast.NodeTransformer):
    """IPython runs a cell even if the wait before it was interrupted, so this replaces its code."""

    def visit_Module(self, node: ast.Module) -> ast.Module:
        return ast.parse("raise KeyboardInterrupt")


@contextmanager
def _hearing_interrupts() -> Iterator[None]:
    """Before a cell that awaits, the kernel would only note one for later."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.default_int_handler)
            undo.callback(signal.signal, signal.SIGINT, handler)
        yield


class Lender:
    """One for all viewers, so that one interrupt ends the wait for them all."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._loans: dict[Workspace, Callable[[], None] | None] = {}
        """While its worlds are lent, each has what takes them back."""
        self._interrupter = _Interrupter()
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)

    def add(self, workspace: Workspace) -> None:
        """The cell that is running gets its worlds at once."""
        self._loans[workspace] = workspace.lend_worlds()

    def remove(self, workspace: Workspace) -> None:
        if take_back := self._loans.pop(workspace, None):
            take_back()

    def _before_cell(self, _: object) -> None:
        """Waits for what the workers are doing, which may be a long seek."""
        try:
            with _hearing_interrupts():
                for workspace, take_back in self._loans.items():
                    self._loans[workspace] = take_back or workspace.lend_worlds()
        except KeyboardInterrupt:
            self._shell.ast_transformers.append(self._interrupter)
            waited_for = (one for one, take_back in self._loans.items() if not take_back)
            if slow := next(waited_for, None):
                for document in slow.tabs.all:
                    document.player.abort()

    def _after_cell(self, _: object) -> None:
        if self._interrupter in self._shell.ast_transformers:
            self._shell.ast_transformers.remove(self._interrupter)
        for workspace, take_back in self._loans.items():
            self._loans[workspace] = None
            if take_back:
                take_back()
