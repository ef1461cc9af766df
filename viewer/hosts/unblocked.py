"""Viewers that live on after `show` has returned, and share their worlds with IPython's cells."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lifescope.engine.subjects import Subject
from lifescope.engine.world import World
from lifescope.viewer.document.world_document import WorldDocument
from lifescope.viewer.workspace.workspace import Start

if TYPE_CHECKING:
    from lifescope.viewer.app import App

viewers: list["App"] = []


def keep_alive(
    make: Callable[[Start], "App"],
    start: Start,
    shell: Any,
    report: Callable[[BaseException], object],
    lends: bool = True,
) -> "App":
    """A viewer that outlives the call. `report` gets the errors that nobody is there to catch."""
    orphans = _close_earlier_viewers(start.worlds)
    app = make(replace(start, worlds=[*start.worlds, *orphans], on_failure=report))
    viewers.append(app)
    if lends:
        _lend_worlds_to_cells(app, shell.events)

    def on_close(_: object) -> None:
        app.close()
        if app in viewers:
            viewers.remove(app)
        if app.ending:
            report(app.ending)

    app.canvas.add_event_handler(on_close, "close")
    return app


def _close_earlier_viewers(subjects: Sequence[Subject]) -> list[World]:
    """Those that show any of these. Gives the worlds that were opened and edited in them, which
    no variable holds, and which would otherwise be out of reach."""
    orphans = []
    for app in list(viewers):
        tabs = app.workspace.tabs
        if any(document.shows(subject) for document in tabs.all for subject in subjects):
            viewers.remove(app)
            app.close()
            worlds = (one for one in tabs.open if isinstance(one, WorldDocument))
            opened = (one.live for one in worlds if not one.is_from_script)
            orphans += [live.world for live in opened if live.timeline.is_unsaved]
    return orphans


def _lend_worlds_to_cells(app: "App", events: Any) -> None:
    """Any cell may use them, this one included, so the viewer lets go while one runs."""
    take_back: Callable[[], None] | None = None

    def before_cell(_: object = None) -> None:
        nonlocal take_back
        take_back = take_back or app.workspace.lend_worlds()

    def after_cell(_: object = None) -> None:
        nonlocal take_back
        if take_back:
            take_back()
            take_back = None

    def let_go() -> None:
        events.unregister("pre_run_cell", before_cell)
        events.unregister("post_run_cell", after_cell)
        after_cell()

    before_cell()
    events.register("pre_run_cell", before_cell)
    events.register("post_run_cell", after_cell)
    app.on_closing = let_go
