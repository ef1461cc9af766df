"""Any of IPython's cells may use a viewer's worlds, so the viewers let go while one runs.

Viewers that live on after `show` has returned.

One may close with nobody asked, as when its cell is run again. A world with unsaved edits that no
variable holds would then be out of reach, so it comes back as a tab of the next viewer.
"""

import ast
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from lifescope.engine.subjects import Subject
from lifescope.engine.world import World
from lifescope.viewer.workspace.workspace import LaunchOptions, Workspace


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


if TYPE_CHECKING:
    from lifescope.viewer.hosts.app import App

viewers: list["App"] = []

_left_unsaved: list[World] = []
_lender_for = cache(Lender)


def keep_alive(
    make: Callable[[LaunchOptions], "App"],
    start: LaunchOptions,
    shell: Any,
    report: Callable[[BaseException], object],
    lends: bool = True,
) -> "App":
    """`report` gets the errors that nobody is there to catch."""
    _close_viewers_of(start.worlds)
    # Side by side they would be stepped with the rest, so they wait for a later viewer.
    orphans = [] if start.side_by_side else _out_of_reach(start.worlds, shell.user_ns)
    app = make(replace(start, worlds=[*start.worlds, *orphans], on_failure=report))
    viewers.append(app)
    workspace = app.workspace
    _left_unsaved[:] = [world for world in _left_unsaved if not _shows(workspace, world)]
    _welcome(workspace, len(orphans))

    def on_closed() -> None:
        viewers.remove(app)
        if not workspace.closer.has_quit:
            worlds = (one.file.unsaved_world() for one in workspace.tabs.open if one.file)
            _left_unsaved.extend(world for world in worlds if world is not None)
        if app.ending:
            report(app.ending)

    app.on_closed = on_closed
    app.canvas.add_event_handler(lambda _: app.close(), "close")
    if lends:
        app.on_closing = partial(_lender_for(shell).remove, workspace)
        _lender_for(shell).add(workspace)
    return app


def _shows(workspace: Workspace, subject: Subject) -> bool:
    return any(document.shows(subject) for document in workspace.tabs.all)


def _close_viewers_of(subjects: Sequence[Subject]) -> None:
    for app in list(viewers):
        if any(_shows(app.workspace, subject) for subject in subjects):
            app.close()


def _out_of_reach(subjects: Sequence[Subject], variables: dict[str, object]) -> list[World]:
    # IPython keeps earlier results under names such as `_` and `_3`.
    named = [value for name, value in variables.items() if not name.startswith("_")]
    held = {id(one) for one in (*subjects, *named)}
    return [world for world in _left_unsaved if id(world) not in held]


def _welcome(workspace: Workspace, orphans: int) -> None:
    """They are the last tabs."""
    if orphans:
        for document in workspace.tabs.open[-orphans:]:
            document.player.running = False
            document.is_from_script = True  # A list or an object may hold it yet, so cells get it.
        workspace.notices.say("Unsaved edits from an earlier viewer are in a tab of their own", 10)
