"""Opens the viewer: in a window, beside a prompt, or in the cell of a notebook."""

import asyncio
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lifescope.engine.errors import OptionError, describe_value
from lifescope.engine.subjects import Subject
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.live_world import Script
from lifescope.viewer.document.player import check_speed
from lifescope.viewer.document.world_document import WorldDocument
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import theme_named
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.side_by_side import MOST_SIDE_BY_SIDE
from lifescope.viewer.workspace.workspace import Start

if TYPE_CHECKING:
    from lifescope.viewer.app import App

_POLL_SECONDS = 0.05

_unblocked: list["App"] = []
"""The viewers that live on after `show` has returned."""


def show(
    subjects: Sequence[Subject],
    paused: bool,
    speed: float | None,
    on_step: Script | None,
    side_by_side: bool,
    colours: Colours,
    theme: str | None,
    block: bool,
) -> None:
    worlds = [one for one in subjects if isinstance(one, World)]
    if on_step is not None and not callable(on_step):
        raise OptionError(f"on_step must be a function of the world, not {describe_value(on_step)}")
    if on_step is not None and not worlds:
        raise OptionError("on_step is for worlds; to advance an array, pass the function as step=")
    for world in worlds:
        colours.check_suits(automaton_of(world).rule)
    chosen = None if theme is None else theme_named(theme)
    start = Start(subjects, paused, speed, side_by_side, worlds, on_step, colours, chosen)
    _check(start)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        _in_cell(start, shell)
    elif not block or _unblocked:
        _beside_prompt(start, shell, block)
    else:
        failures: list[Exception] = []
        in_window(replace(start, on_failure=failures.append)).run()
        if failures:
            raise failures[0]


def in_window(start: Start) -> "App":
    _check(start)
    # The window comes before imgui, which brings a GLFW library of its own.
    from lifescope.viewer.hosts.desktop import Window

    Window.check_display()
    from lifescope.viewer.app import App
    from lifescope.viewer.scene import open_device_for

    settings = Settings.load()
    window = Window(settings)
    try:
        return App(window, open_device_for(window.canvas), settings, start)
    except BaseException:
        window.canvas.close()
        raise


def _check(start: Start) -> None:
    check_speed(start.speed)
    if start.side_by_side and len(start.worlds) > MOST_SIDE_BY_SIDE:
        raise OptionError(f"at most {MOST_SIDE_BY_SIDE} worlds stand side by side; give fewer")


def _in_cell(start: Start, shell: Any) -> None:
    """Returns at once, as the kernel's own loop drives it."""
    from lifescope.viewer.app import App
    from lifescope.viewer.hosts.notebook import Cell
    from lifescope.viewer.scene import open_device

    device, cell = open_device(), Cell()
    # What a timer prints may reach no cell, but an output that is already there can be replaced.
    display = sys.modules["IPython.display"].display

    def report(error: BaseException) -> None:
        text = "".join(traceback.format_exception(error))
        output.update({"text/plain": text}, raw=True)

    _keep_alive(lambda start: App(cell, device, Settings.load(), start), start, shell, report)
    display(cell.canvas)
    output = display({"text/plain": ""}, raw=True, display_id=True)


def _beside_prompt(start: Start, shell: Any, block: bool) -> None:
    """The window runs on the asyncio loop that IPython runs while it waits for a line."""
    if not hasattr(shell, "pt_app") or shell.simple_prompt:
        raise OptionError("block=False needs an IPython prompt or a notebook; leave it out here")
    if shell.active_eventloop not in (None, "asyncio"):
        raise OptionError(
            f"IPython is running the event loop of {shell.active_eventloop}, and can run only one; "
            "turn that off with %gui, or leave out block=False"
        )
    if not shell.active_eventloop:
        shell.enable_gui("asyncio")

    async def open_window() -> None:
        app = _keep_alive(in_window, start, shell, traceback.print_exception, lends=not block)
        await asyncio.sleep(0)
        while block and not app.is_closed:
            await asyncio.sleep(_POLL_SECONDS)

    # rendercanvas takes these over as its loop starts, and Ctrl-C is to stay with the prompt.
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        sys.modules["IPython.core.async_helpers"].get_asyncio_loop().run_until_complete(
            open_window()
        )
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _keep_alive(
    make: Callable[[Start], "App"],
    start: Start,
    shell: Any,
    report: Callable[[BaseException], object],
    lends: bool = True,
) -> "App":
    """A viewer that outlives the call. `report` gets the errors that nobody is there to catch."""
    orphans = _close_earlier_viewers(start.worlds)
    app = make(replace(start, worlds=[*start.worlds, *orphans], on_failure=report))
    _unblocked.append(app)
    if lends:
        _lend_worlds_to_cells(app, shell.events)

    def on_close(_: object) -> None:
        app.close()
        if app in _unblocked:
            _unblocked.remove(app)
        if app.ending:
            report(app.ending)

    app.canvas.add_event_handler(on_close, "close")
    return app


def _close_earlier_viewers(subjects: Sequence[Subject]) -> list[World]:
    """Those that show any of these. Gives the worlds that were opened and edited in them, which
    no variable holds, and which would otherwise be out of reach."""
    orphans = []
    for app in list(_unblocked):
        tabs = app.workspace.tabs
        if any(document.shows(subject) for document in tabs.all for subject in subjects):
            _unblocked.remove(app)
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
