"""Viewers that live on after `show` has returned.

One may close with nobody asked, as when its cell is run again. A world with unsaved edits that no
variable holds would then be out of reach, so it comes back as a tab of the next viewer.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from lifescope.engine.subjects import Subject
from lifescope.engine.world import World
from lifescope.viewer.hosts.lending import Lender
from lifescope.viewer.workspace.workspace import LaunchOptions, Workspace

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
