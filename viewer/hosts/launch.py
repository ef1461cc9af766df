"""Opens the viewer: in a window, or in the cell of a notebook."""

import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lifescope.engine.errors import OptionError
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.live_world import Script
from lifescope.viewer.document.player import check_speed
from lifescope.viewer.view.colour_names import brief
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import theme_named
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.side_by_side import MOST_SIDE_BY_SIDE
from lifescope.viewer.workspace.workspace import Start

if TYPE_CHECKING:
    from lifescope.viewer.app import App

_in_cells: list["App"] = []


def show(
    thing: World | Sequence[World],
    paused: bool,
    speed: float | None,
    on_step: Script | None,
    side_by_side: bool,
    colours: Colours,
    theme: str | None,
) -> None:
    worlds = list(thing) if isinstance(thing, Sequence) else [thing]
    if not worlds or not all(isinstance(world, World) for world in worlds):
        raise OptionError("show takes a world, or a list of them; make one with load or from_array")
    if len(set(map(id, worlds))) < len(worlds):
        raise OptionError("a world can be in only one tab; give its copy() for the second")
    if on_step is not None and not callable(on_step):
        raise OptionError(f"on_step must be a function of the world, not {brief(on_step)}")
    for world in worlds:
        colours.check_suits(automaton_of(world).rule)
    chosen = None if theme is None else theme_named(theme)
    start = Start(worlds, paused, speed, side_by_side, worlds, on_step, colours, chosen)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        _in_cell(start, shell)
    else:
        in_window(start).run()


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

    _check(start)
    device, cell = open_device(), Cell()
    start = replace(start, worlds=[*start.worlds, *_close_earlier_viewers(start.worlds)])
    app = App(cell, device, Settings.load(), start)
    _in_cells.append(app)
    _lend_worlds_to_cells(app, shell.events)

    def on_close(_: object) -> None:
        app.close()
        if app in _in_cells:
            _in_cells.remove(app)
        if app.ending:
            traceback.print_exception(app.ending)

    cell.canvas.add_event_handler(on_close, "close")
    sys.modules["IPython.display"].display(cell.canvas)


def _close_earlier_viewers(worlds: Sequence[World]) -> list[World]:
    """Those that show any of these. Gives the worlds that were opened and edited in them, which
    no variable holds, and which would otherwise be out of reach."""
    orphans = []
    for app in list(_in_cells):
        tabs = app.workspace.tabs
        if any(document.live.world is world for document in tabs.all for world in worlds):
            _in_cells.remove(app)
            app.close()
            opened = (one.live for one in tabs.open if not one.is_from_script)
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
