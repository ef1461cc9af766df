"""Opens the viewer: in a window, or in the cell of a notebook."""

import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING

from lifescope.engine.world import World
from lifescope.viewer.document.player import check_speed
from lifescope.viewer.workspace.settings import Settings

if TYPE_CHECKING:
    from lifescope.viewer.app import App

OnStep = Callable[[World], object] | None

_in_cells: dict[int, "App"] = {}


def in_window(world: World, paused: bool, speed: float | None, on_step: OnStep = None) -> "App":
    check_speed(speed)
    # The window comes before imgui, which brings a GLFW library of its own.
    from lifescope.viewer.hosts.desktop import Window

    Window.check_display()
    from lifescope.viewer.app import App
    from lifescope.viewer.scene import open_device

    device, settings = open_device(for_window=True), Settings.load()
    return App(Window(settings), device, settings, world, paused, speed, on_step)


def show(world: World, paused: bool, speed: float | None, on_step: OnStep) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    app = (_in_cell if hasattr(shell, "kernel") else in_window)(world, paused, speed, on_step)
    # The script gets the world back, edits and all.
    app.model.asks_before_quitting = False
    if not hasattr(shell, "kernel"):
        app.run()


def _in_cell(world: World, paused: bool, speed: float | None, on_step: OnStep) -> "App":
    """Returns at once, as the kernel's own loop drives it."""
    from lifescope.viewer.app import App
    from lifescope.viewer.hosts.notebook import Cell
    from lifescope.viewer.scene import open_device

    check_speed(speed)
    if earlier := _in_cells.pop(id(world), None):
        earlier.close()
    device, cell = open_device(for_window=False), Cell()
    app = _in_cells[id(world)] = App(cell, device, Settings.load(), world, paused, speed, on_step)

    # Other cells may use the world, this one included, so the viewer lets go while any runs.
    events, returns = sys.modules["IPython"].get_ipython().events, [app.model.lend_world()]

    def before_cell(_: object) -> None:
        if not returns:
            returns.append(app.model.lend_world())

    def after_cell(_: object) -> None:
        while returns:
            returns.pop()()

    def let_go() -> None:
        events.unregister("pre_run_cell", before_cell)
        events.unregister("post_run_cell", after_cell)
        after_cell(None)

    events.register("pre_run_cell", before_cell)
    events.register("post_run_cell", after_cell)
    app.on_closing = let_go

    def on_close(_: object) -> None:
        app.close()
        if _in_cells.get(id(world)) is app:
            del _in_cells[id(world)]
        if app.ending:
            traceback.print_exception(app.ending)

    cell.canvas.add_event_handler(on_close, "close")
    sys.modules["IPython.display"].display(cell.canvas)
    return app
