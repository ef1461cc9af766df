"""Opens the viewer: in a window, beside a prompt, or in the cell of a notebook."""

import asyncio
import signal
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lifescope.engine.subjects import Subject
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.player import check_speed
from lifescope.viewer.document.world_content import Script
from lifescope.viewer.hosts import gui_libraries, nonblocking
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import theme_named
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.tabs import MOST_SIDE_BY_SIDE
from lifescope.viewer.workspace.workspace import LaunchOptions

if TYPE_CHECKING:
    from lifescope.viewer.hosts.app import App

_POLL_SECONDS = 0.05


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
    if callable(paused):
        raise OptionError("the second argument of show is paused; pass the function as step=")
    worlds = [one for one in subjects if isinstance(one, World)]
    if on_step is not None and not callable(on_step):
        raise OptionError(f"on_step must be a function of the world, not {describe_value(on_step)}")
    if on_step is not None and not worlds:
        raise OptionError("on_step is for worlds; to advance an array, pass the function as step=")
    for world in worlds:
        colours.check_suits(automaton_of(world).rule)
    chosen = None if theme is None else theme_named(theme)
    start = LaunchOptions(subjects, paused, speed, side_by_side, worlds, on_step, colours, chosen)
    _check(start)
    gui_libraries.load()
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        from lifescope.viewer.hosts import cell_outputs

        cell_outputs.show(start, shell)
    elif not block or nonblocking.viewers:
        _beside_prompt(start, shell, block)
    else:
        failures: list[Exception] = []
        in_window(replace(start, on_failure=failures.append)).run()
        if failures:
            raise failures[0]


def in_window(start: LaunchOptions) -> "App":
    _check(start)
    gui_libraries.load()
    from lifescope.viewer.hosts.desktop import DesktopWindow

    DesktopWindow.check_display()
    from lifescope.viewer.hosts.app import App
    from lifescope.viewer.render import open_device_for

    settings = Settings.load()
    window = DesktopWindow(settings)
    try:
        return App(window, open_device_for(window.canvas), settings, start)
    except BaseException:
        window.canvas.close()
        raise


def _check(start: LaunchOptions) -> None:
    check_speed(start.speed)
    if start.side_by_side and len(start.worlds) > MOST_SIDE_BY_SIDE:
        raise OptionError(f"at most {MOST_SIDE_BY_SIDE} worlds stand side by side; give fewer")


def _beside_prompt(start: LaunchOptions, shell: Any, block: bool) -> None:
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
        report = traceback.print_exception
        app = nonblocking.keep_alive(in_window, start, shell, report, lends=not block)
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
