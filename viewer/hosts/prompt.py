"""Runs windows on the event loop that IPython runs while it waits for a line of input.

That loop is asyncio's, unless `%gui` or `%matplotlib` has turned on a toolkit's. The prompt may be
in a terminal, or in a console such as Spyder, whose code runs in a Jupyter kernel.
"""

import asyncio
import sys
import threading
from functools import cache
from typing import Any

from lifescope.engine.system.errors import OptionError
from lifescope.viewer.hosts.window_loop import loop

_LEAVE_QT_SECONDS = 0.1


def prepare(shell: Any) -> None:
    """Turn on the event loop at IPython's prompt, so that the viewer's windows can run on it.

    Raise `OptionError` if they cannot.
    """
    is_terminal = hasattr(shell, "pt_app") and not shell.simple_prompt
    # A kernel that is embedded in another program has no `io_loop`.
    if not is_terminal and not hasattr(getattr(shell, "kernel", None), "io_loop"):
        raise OptionError("block=False needs IPython, Spyder or Jupyter; leave it out here")
    if threading.current_thread() is not threading.main_thread():
        raise OptionError("block=False needs IPython's main thread; leave it out here")
    toolkit = shell.active_eventloop
    # In a kernel, `toolkit` may be "inline", which runs no event loop.
    has_loop = toolkit if is_terminal else shell.kernel.eventloop
    if has_loop and toolkit != "asyncio" and not _runs_qt(shell):
        raise OptionError(
            f"IPython is running the event loop of {toolkit}, and can run only one; "
            "turn that off with %gui, or leave out block=False"
        )
    if is_terminal and not toolkit:
        shell.enable_gui("asyncio")


def run_windows(shell: Any) -> None:
    """Have IPython's prompt run the open windows until the last closes. Call `prepare` first."""
    if hasattr(shell, "kernel"):
        loop.attach(asyncio.get_running_loop())
    else:
        loop.attach(sys.modules["IPython.core.async_helpers"].get_asyncio_loop())
    _attach_whenever_qt_runs(shell)


def _runs_qt(shell: Any) -> bool:
    return str(shell.active_eventloop).startswith("qt")


@cache
def _attach_whenever_qt_runs(shell: Any) -> None:
    """Keep the viewer's windows running if a line typed at IPython turns on Qt's event loop."""

    def attach_if_needed() -> None:
        if _runs_qt(shell) and loop.attach_to_qt() and hasattr(shell, "kernel"):
            _leave_qt_at_intervals(shell)

    shell.events.register("post_execute", attach_if_needed)


def _leave_qt_at_intervals(shell: Any) -> None:
    """Make the kernel leave Qt's loop at intervals, until the last window closes.

    ipykernel 7 may enter Qt's loop with a request half handled, and stay there until another comes.
    Drawing a frame in between makes that likely.
    """
    if _runs_qt(shell) and (leave := getattr(shell.kernel.eventloop, "_schedule_exit", None)):
        leave(0)
    loop.call_later(_LEAVE_QT_SECONDS, _leave_qt_at_intervals, shell)
