"""Chooses where the viewer appears, and opens it there.

| Called from | Host | Event loop | `show` returns |
|---|---|---|---|
| A script, the command line, a console or marimo | a window | its own | when the window closes |
| IPython or a console, with `block=False` | a window | the prompt's | at once |
| A notebook | the cell | the kernel's | at once |

A *console* is a front end that has a Jupyter kernel but shows no widgets, such as Spyder.

The hosts and the `App` are imported inside the functions: `gui_libraries.load` must run first, and
each host loads libraries that the other does not need.
"""

import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from lifescope.engine.algorithms import loading
from lifescope.engine.subjects import Subject
from lifescope.engine.system.errors import DisplayError, OptionError, describe_value
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.player import check_speed
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.document.world_content import Script
from lifescope.viewer.hosts import front_ends, gui_libraries, nonblocking
from lifescope.viewer.hosts.world_lock import world_lock_for
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.compositor import colours_of_layers
from lifescope.viewer.view.themes import theme_named
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.tabs import MOST_SIDE_BY_SIDE
from lifescope.viewer.workspace.workspace import LaunchOptions

if TYPE_CHECKING:
    from lifescope.viewer.hosts.app import App

_window_lock = threading.RLock()
"""A lock that is held once for each open window, since GLFW and imgui work on one thread at a time.

`marimo run` gives each browser page a thread of its own.
"""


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
    """Check the arguments of `lifescope.show`, and open the viewer wherever the caller runs.

    `subjects` holds the worlds and models to show, and `lifescope.show` documents the rest.
    """
    if callable(paused):
        raise OptionError("the second argument of show is paused; pass the function as step=")
    worlds = [one for one in subjects if isinstance(one, World)]
    if on_step is not None and not callable(on_step):
        raise OptionError(f"on_step must be a function of the world, not {describe_value(on_step)}")
    if on_step is not None and not worlds:
        raise OptionError("on_step is for worlds; to advance an array, pass the function as step=")
    for world in worlds:
        colours.check_suits(automaton_of(world).rule)
    for model in (one for one in subjects if not isinstance(one, World)):
        colours_of_layers(model.view, colours)
    chosen_theme = None if theme is None else theme_named(theme)
    options = LaunchOptions(
        subjects, paused, speed, side_by_side, worlds, on_step, colours, chosen_theme
    )
    _check_options(options)
    gui_libraries.load()
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if front_ends.is_notebook(shell):
        world_lock_for(shell).call_on_main_thread(partial(_open_in_notebook, options, shell))
    elif block:
        _open_and_wait(options, shell)
    else:
        _open_beside_prompt(options, shell)


def open_window(options: LaunchOptions) -> "App":
    """Open a viewer in a desktop window, and return it. The caller must then run an event loop."""
    _check_options(options)
    gui_libraries.load()
    from lifescope.viewer.hosts.desktop import DesktopWindow

    if not _window_lock.acquire(blocking=False):
        raise DisplayError("another thread has a window open", "close that window first")
    with ExitStack() as on_failure:
        on_failure.callback(_window_lock.release)
        DesktopWindow.check_display()
        from lifescope.viewer.hosts.app import App
        from lifescope.viewer.render import open_device_for

        settings = Settings.load()
        window = DesktopWindow(settings)
        on_failure.callback(window.canvas.close)
        app = App(window, open_device_for(window.canvas), settings, options)
        app.on_closed = _window_lock.release
        on_failure.pop_all()
    _fill_cache(app)
    return app


def _fill_cache(app: "App") -> None:
    """Compile in the background any stepping code that the cache lacks, so a first jump is quick.

    A failure is ignored here. It is reported if a world comes to need the code.
    """
    task = Task("compile", app.workspace.services.mailbox)
    task.start(loading.fill_cache_at_low_priority, on_error=lambda _: None)


def _check_options(options: LaunchOptions) -> None:
    check_speed(options.speed)
    if options.side_by_side and len(options.worlds) > MOST_SIDE_BY_SIDE:
        raise OptionError(f"at most {MOST_SIDE_BY_SIDE} worlds fit side by side; give fewer")


def _open_and_wait(options: LaunchOptions, shell: Any) -> None:
    """Open a window, run it until it closes, and then raise the first error of the user's model."""
    failures: list[BaseException] = []
    if shell:
        nonblocking.open_viewer(open_window, options, shell, failures.append, blocks=True).run()
    else:
        open_window(replace(options, on_failure=failures.append)).run()
    if failures:
        raise failures[0]


def _open_beside_prompt(options: LaunchOptions, shell: Any) -> None:
    """Open a window on the event loop that IPython runs while it waits for a line of input."""
    from lifescope.viewer.hosts import prompt

    prompt.prepare(shell)
    nonblocking.open_viewer(open_window, options, shell, traceback.print_exception)
    prompt.run_windows(shell)


@dataclass(frozen=True)
class _CellRun:
    """One execution of a notebook cell, in which a viewer was opened."""

    cell_id: str | None
    """The identifier of the notebook cell, or None if the front end does not send one."""
    request_id: str | None
    """The identifier of the message that asked the Jupyter kernel to run the notebook cell."""
    is_callback: bool
    """Whether the viewer was opened by a widget's callback, and not by a notebook cell."""

    def replaces(self, other: "_CellRun") -> bool:
        """Return whether this run of a notebook cell is a rerun of the one that `other` ran.

        A rerun erases the output of the earlier run.
        """
        is_same_cell = self.cell_id is not None and self.cell_id == other.cell_id
        return is_same_cell and self.request_id != other.request_id


_cell_runs: dict["App", _CellRun] = {}
"""For each viewer that is open in a notebook, the execution of the notebook cell that made it."""


def _open_in_notebook(options: LaunchOptions, shell: Any) -> None:
    """Open the viewer as the output of the running notebook cell, and return at once.

    The viewer runs on the Jupyter kernel's own event loop. Any earlier viewer whose output has gone
    is closed.
    """
    from lifescope.viewer.hosts.app import App
    from lifescope.viewer.hosts.cell_outputs import CellOutputs
    from lifescope.viewer.hosts.notebook import NotebookCell
    from lifescope.viewer.render import open_device

    device, cell = open_device(), NotebookCell()
    outputs = CellOutputs(cell.canvas)
    request = shell.get_parent()
    cell_id, header = request.get("metadata", {}).get("cellId"), request["header"]
    cell_run = _CellRun(cell_id, header["msg_id"], header["msg_type"] == "comm_msg")
    for earlier, earlier_run in list(_cell_runs.items()):
        if cell_run.replaces(earlier_run) or earlier.canvas.is_removed:
            earlier.close()
        elif earlier_run.is_callback and earlier_run != cell_run:
            # A dragged slider replaces outputs so fast that the page never displays some of them.
            earlier.canvas.close_unless_displayed()

    def make_app(options: LaunchOptions) -> App:
        app = App(cell, device, Settings.load(), options)
        app.on_script_error = outputs.report_error
        app.set_visible(False)
        cell.canvas.on_visibility = app.set_visible
        cell.show_failure = app.workspace.services.post_failure
        cell.on_conventions = partial(setattr, app.workspace, "conventions")
        for document in app.workspace.tabs.all:
            document.worker.submit(lambda _: outputs.printed.capture_this_thread())
        # The notebook may be saved before the viewer is ever visible, so draw its still picture at
        # once. imgui needs two frames to lay out the panels.
        cell.canvas.force_draw()
        cell.canvas.force_draw()
        return app

    def on_close(_: object) -> None:
        del _cell_runs[app]
        outputs.close()

    try:
        app = nonblocking.open_viewer(make_app, options, shell, outputs.report_error)
    except BaseException:
        cell.canvas.close()
        raise
    _cell_runs[app] = cell_run
    cell.canvas.add_event_handler(on_close, "close")
    outputs.open(app.workspace.take_screenshot)
    _fill_cache(app)
