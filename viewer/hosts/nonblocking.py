"""Viewers that stay open after `show` has returned, in a notebook or beside IPython's prompt.

Such a viewer raises two problems:

- The code in any notebook cell or widget's callback may use a world that the viewer's worker thread
  is stepping. So that thread pauses while such code runs, as `world_lock.py` describes.
- The viewer may close without asking about unsaved edits, as when its notebook cell is run again.
  An edited world that no variable holds is then an *orphan*, and comes back as a tab of the next
  viewer that opens.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from lifescope.engine.subjects import Subject
from lifescope.engine.world import World
from lifescope.viewer.hosts.world_lock import world_lock_for
from lifescope.viewer.workspace.workspace import LaunchOptions, Workspace

if TYPE_CHECKING:
    from lifescope.viewer.hosts.app import App

viewers: list["App"] = []
"""The viewers opened by `open_viewer` that have not closed yet, oldest first."""

_left_unsaved: list[World] = []
"""The worlds with unsaved edits whose viewers closed without asking the user to save."""


def open_viewer(
    make_app: Callable[[LaunchOptions], "App"],
    options: LaunchOptions,
    shell: Any,
    report_error: Callable[[BaseException], object],
    blocks: bool = False,
) -> "App":
    """Open a viewer with `make_app`, keep it in `viewers` until it closes, and return it.

    Any earlier viewer of a world in `options.worlds` is closed first. `report_error` gets the
    errors that no caller is there to catch. Stepping pauses while any notebook cell or widget's
    callback runs, unless `blocks` says that the calling code will run the viewer until it closes.
    """
    _close_viewers_of(options.worlds)
    # Side by side, the unsaved worlds of earlier viewers would be stepped with the other worlds, so
    # they wait for a later viewer.
    orphans = [] if options.side_by_side else _orphaned_worlds(options.worlds, shell.user_ns)
    app = make_app(replace(options, worlds=[*options.worlds, *orphans], on_failure=report_error))
    viewers.append(app)
    workspace = app.workspace
    _left_unsaved[:] = [world for world in _left_unsaved if not _shows(workspace, world)]
    _announce_orphans(workspace, len(orphans))

    def on_closed(release_host: Callable[[], None] = app.on_closed) -> None:
        release_host()
        viewers.remove(app)
        if not workspace.closer.has_quit:
            worlds = (one.file.unsaved_world() for one in workspace.tabs.open if one.file)
            _left_unsaved.extend(world for world in worlds if world is not None)
        if app.exit_reason:
            report_error(app.exit_reason)

    app.on_closed = on_closed
    if not blocks:
        app.canvas.add_event_handler(lambda _: app.close(), "close")
        app.on_closing = partial(world_lock_for(shell).remove, workspace)
        world_lock_for(shell).add(workspace, getattr(app.canvas, "model_id", None))
    return app


def _shows(workspace: Workspace, subject: Subject) -> bool:
    return any(document.shows(subject) for document in workspace.tabs.all)


def _close_viewers_of(subjects: Sequence[Subject]) -> None:
    for app in list(viewers):
        if any(_shows(app.workspace, subject) for subject in subjects):
            app.close()


def _orphaned_worlds(subjects: Sequence[Subject], variables: dict[str, object]) -> list[World]:
    """Return closed viewers' unsaved worlds that are in neither `subjects` nor `variables`.

    `subjects` holds the worlds about to be shown, and `variables` the user's IPython variables.
    """
    # Names such as `_` and `_3` do not count: IPython keeps earlier results under them.
    named = [value for name, value in variables.items() if not name.startswith("_")]
    held = {id(one) for one in (*subjects, *named)}
    return [world for world in _left_unsaved if id(world) not in held]


def _announce_orphans(workspace: Workspace, orphans: int) -> None:
    """Pause the tabs that hold unsaved worlds from viewers that have closed, and tell the user.

    `orphans` is the number of those tabs, which come last.
    """
    if orphans:
        for document in workspace.tabs.open[-orphans:]:
            document.player.running = False
            # A list or an object may still hold the world, so a notebook cell could still use it.
            document.is_from_script = True
        workspace.notices.say("Unsaved edits from an earlier viewer are in a tab of their own", 10)
