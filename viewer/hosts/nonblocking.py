"""Viewers that stay open after `show` has returned, in a notebook or beside IPython's prompt.

Such a viewer raises two problems:

- Any cell may use a world that the viewer's worker is stepping. So the viewer *lends* its worlds to
  each cell: the workers keep off them from just before the cell starts until it ends.
- The viewer may close without asking about unsaved edits, as when its cell is run again. An edited
  world that no variable holds is then an *orphan*, and comes back as a tab of the next viewer.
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

if TYPE_CHECKING:
    from lifescope.viewer.hosts.app import App

viewers: list["App"] = []
"""The viewers opened by `open_viewer` that have not closed yet, oldest first."""

_left_unsaved: list[World] = []
"""The worlds that had unsaved edits when their viewers closed without asking the user."""


class _CellCanceller(ast.NodeTransformer):
    """An IPython code transformer that replaces a cell's code with `raise KeyboardInterrupt`.

    IPython would otherwise run the cell even though the wait before it was interrupted.
    """

    def visit_Module(self, node: ast.Module) -> ast.Module:
        return ast.parse("raise KeyboardInterrupt")


@contextmanager
def _raising_on_interrupt() -> Iterator[None]:
    """Make Ctrl-C raise `KeyboardInterrupt` at once, for the length of a `with` block.

    Before a cell that uses `await`, the kernel's own handler would only note it for later.
    """
    with ExitStack() as on_exit:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.default_int_handler)
            on_exit.callback(signal.signal, signal.SIGINT, handler)
        yield


class _WorldLender:
    """The IPython hooks that lend every open viewer's worlds to each cell while it runs.

    One lender serves all viewers, so that a single interrupt ends the wait for them all.
    """

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._loans: dict[Workspace, Callable[[], None] | None] = {}
        """The function that takes back each workspace's worlds, or None if they are not lent."""
        self._canceller = _CellCanceller()
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)

    def add(self, workspace: Workspace) -> None:
        """Start lending a workspace's worlds to cells, beginning with the cell that is running."""
        self._loans[workspace] = workspace.lend_worlds()

    def remove(self, workspace: Workspace) -> None:
        """Stop lending a workspace's worlds, and take them back if a cell has them."""
        if take_back := self._loans.pop(workspace, None):
            take_back()

    def _before_cell(self, _: object) -> None:
        """Wait until every worker has let go of its world, which a long seek may delay.

        If the user interrupts the wait, cancel the cell and abort the work that held it up.
        """
        try:
            with _raising_on_interrupt():
                for workspace, take_back in self._loans.items():
                    self._loans[workspace] = take_back or workspace.lend_worlds()
        except KeyboardInterrupt:
            self._shell.ast_transformers.append(self._canceller)
            not_yet_lent = (one for one, take_back in self._loans.items() if not take_back)
            if slow_workspace := next(not_yet_lent, None):
                for document in slow_workspace.tabs.all:
                    document.player.abort()

    def _after_cell(self, _: object) -> None:
        if self._canceller in self._shell.ast_transformers:
            self._shell.ast_transformers.remove(self._canceller)
        for workspace, take_back in self._loans.items():
            self._loans[workspace] = None
            if take_back:
                take_back()


_lender_for = cache(_WorldLender)
"""A function that returns the one lender of an IPython shell, making it on first use."""


def open_viewer(
    make_app: Callable[[LaunchOptions], "App"],
    options: LaunchOptions,
    shell: Any,
    report_error: Callable[[BaseException], object],
    lends_worlds: bool = True,
) -> "App":
    """Open a viewer with `make_app`, keep it in `viewers` until it closes, and return it.

    Any earlier viewer of the same worlds is closed first. `report_error` gets the errors that no
    caller is there to catch. Turn `lends_worlds` off if the caller will block until the viewer
    closes, since the worlds could not run while lent to its cell.
    """
    _close_viewers_of(options.worlds)
    # Side by side, orphans would be stepped with the other worlds, so they wait for a later viewer.
    orphans = [] if options.side_by_side else _orphaned_worlds(options.worlds, shell.user_ns)
    app = make_app(replace(options, worlds=[*options.worlds, *orphans], on_failure=report_error))
    viewers.append(app)
    workspace = app.workspace
    _left_unsaved[:] = [world for world in _left_unsaved if not _shows(workspace, world)]
    _announce_orphans(workspace, len(orphans))

    def on_closed() -> None:
        viewers.remove(app)
        if not workspace.closer.has_quit:
            worlds = (one.file.unsaved_world() for one in workspace.tabs.open if one.file)
            _left_unsaved.extend(world for world in worlds if world is not None)
        if app.exit_reason:
            report_error(app.exit_reason)

    app.on_closed = on_closed
    app.canvas.add_event_handler(lambda _: app.close(), "close")
    if lends_worlds:
        app.on_closing = partial(_lender_for(shell).remove, workspace)
        _lender_for(shell).add(workspace)
    return app


def _shows(workspace: Workspace, subject: Subject) -> bool:
    return any(document.shows(subject) for document in workspace.tabs.all)


def _close_viewers_of(subjects: Sequence[Subject]) -> None:
    for app in list(viewers):
        if any(_shows(app.workspace, subject) for subject in subjects):
            app.close()


def _orphaned_worlds(subjects: Sequence[Subject], variables: dict[str, object]) -> list[World]:
    """Return the worlds left unsaved that are neither in `subjects` nor held by a variable."""
    # Names such as `_` and `_3` do not count: IPython keeps earlier results under them.
    named = [value for name, value in variables.items() if not name.startswith("_")]
    held = {id(one) for one in (*subjects, *named)}
    return [world for world in _left_unsaved if id(world) not in held]


def _announce_orphans(workspace: Workspace, orphans: int) -> None:
    """Pause the last `orphans` tabs, left unsaved by earlier viewers, and tell the user of them."""
    if orphans:
        for document in workspace.tabs.open[-orphans:]:
            document.player.running = False
            # A list or an object may still hold the world, so it must be lent to cells too.
            document.is_from_script = True
        workspace.notices.say("Unsaved edits from an earlier viewer are in a tab of their own", 10)
