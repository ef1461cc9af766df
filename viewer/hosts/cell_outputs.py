"""Opens the viewer in the cell of a notebook, as two outputs of which one shows at a time.

    the widget   the live picture, and under it what was printed
    the still    the same as plain HTML, for a saved notebook and once the viewer has closed

One output cannot be both: JupyterLab always prefers the widget, even when its kernel is long gone.

What the user's functions print on a viewer's workers, which no cell would show.
"""

import base64
import html
import sys
import threading
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, TextIO

from lifescope.viewer.hosts import nonblocking
from lifescope.viewer.hosts.app import App
from lifescope.viewer.hosts.notebook import NotebookCell
from lifescope.viewer.render import open_device
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.workspace import LaunchOptions

_PRINT_SECONDS, _STILL_SECONDS = 0.2, 1.0
_HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child .lifescope-still)"
    ":not(:has(.lifescope-viewer)) { display: none; }"
)
# JupyterLab's page may also hold a copy of the notebook, so there it goes by place and not by name.
_HIDE_STILL = (
    ".jp-OutputArea-child:has(.lifescope-viewer) + .jp-OutputArea-child:has(.lifescope-still),"
    ".NAME:not(.jp-OutputArea-child *) { display: none; }"
)


@dataclass(frozen=True)
class _Place:
    """Where in the notebook a viewer is."""

    cell: str | None
    """Not every front end tells."""
    run: str | None

    def replaces(self, other: "_Place") -> bool:
        return self.cell is not None and self.cell == other.cell and self.run != other.run


_places: dict[App, _Place] = {}


def show(start: LaunchOptions, shell: Any) -> None:
    """Returns at once, as the kernel's own loop drives it."""
    device, cell = open_device(), NotebookCell()
    outputs = _Outputs(cell.canvas)
    request = shell.get_parent()
    place = _Place(request.get("metadata", {}).get("cellId"), request["header"]["msg_id"])
    for earlier, its_place in list(_places.items()):
        if place.replaces(its_place) or earlier.canvas.is_removed:
            earlier.close()

    def make(start: LaunchOptions) -> App:
        app = App(cell, device, Settings.load(), start)
        app.on_script_error = outputs.report
        app.set_seen(False)
        cell.canvas.on_sight = app.set_seen
        cell.tell = app.workspace.services.post_failure
        cell.on_conventions = partial(setattr, app.workspace, "conventions")
        for document in app.workspace.tabs.all:
            document.worker.submit(lambda _: outputs.printed.collect_this_thread())
        # It may never come into sight, and yet be saved. imgui needs two frames to lay out.
        cell.canvas.force_draw()
        cell.canvas.force_draw()
        return app

    def on_close(_: object) -> None:
        del _places[app]
        outputs.close()

    try:
        app = nonblocking.keep_alive(make, start, shell, outputs.report)
    except BaseException:
        cell.canvas.close()
        raise
    _places[app] = place
    cell.canvas.add_event_handler(on_close, "close")
    outputs.open()


class _Outputs:
    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self.printed = Printed(
            lambda: canvas.kernel_loop.call_soon_threadsafe(
                canvas.schedule_once, self._show_printed, _PRINT_SECONDS
            )
        )
        self._name = f"lifescope-{canvas.model_id}"
        self._shown: dict[str, str] = {}

    def open(self) -> None:
        canvas, display = self._canvas, sys.modules["IPython.display"].display
        canvas.css_while_live = _HIDE_STILL.replace("NAME", self._name)
        widget, about_it = canvas._repr_mimebundle_()
        self._widget = display(
            widget | {"text/plain": ""}, metadata=about_it, raw=True, display_id=True
        )
        self._shown = self._as_still()
        self._still = display(self._shown, raw=True, display_id=True)
        # Only at rest, or a notebook with a running viewer would never count as saved.
        canvas.on_rest = lambda: canvas.schedule_once(self._update_still, _STILL_SECONDS)
        canvas.add_event_handler(lambda _: fork_streams(), "before_draw")

    def report(self, error: BaseException) -> None:
        """From any thread. The traceback starts at the user's function, if that is in it."""
        theirs = error.__traceback__
        while theirs and theirs.tb_frame.f_globals.get("__name__", "").startswith("lifescope."):
            theirs = theirs.tb_next
        lines = traceback.format_exception(type(error), error, theirs or error.__traceback__)
        self.printed.write("".join(lines))

    def close(self) -> None:
        self._update_still()
        self._widget.update({"text/plain": ""}, raw=True)

    def _show_printed(self) -> None:
        self._canvas.printed = self.printed.take()

    def _update_still(self) -> None:
        if (still := self._as_still()) != self._shown:
            self._shown = still
            self._still.update(still, raw=True)

    def _as_still(self) -> dict[str, str]:
        canvas, printed = self._canvas, self.printed.take()
        picture = base64.b64encode(canvas.last_frame("PNG")).decode()
        width = round(canvas.get_logical_size()[0])
        text = f"<pre>{html.escape(printed)}</pre>" if printed else ""
        return {
            "text/plain": f"{canvas.title}\n{printed}",
            "text/html": (
                f'<div class="lifescope-still {self._name}"><style>{_HIDE_DEAD_WIDGET}</style>'
                f'<img src="data:image/png;base64,{picture}" alt="{html.escape(canvas.title)}" '
                f'width="{width}" style="max-width: 100%">{text}</div>'
            ),
        }


_MOST_CHARACTERS = 20_000
_CUT = "(earlier lines are left out)\n"

_collector: ContextVar["Printed | None"] = ContextVar("collector", default=None)


class Printed:
    """Keeps only the end, since a world may print at each of millions of generations."""

    def __init__(self, notify: Callable[[], object]) -> None:
        """`notify` is called, on any thread, for the first news since `take`."""
        self._notify = notify
        self._lock = threading.Lock()
        self._text = ""
        self._is_taken = True

    def collect_this_thread(self) -> None:
        _collector.set(self)

    def write(self, text: str) -> None:
        with self._lock:
            self._text += text
            if len(self._text) > _MOST_CHARACTERS:
                end = self._text[-_MOST_CHARACTERS // 2 :]
                self._text = _CUT + (end.partition("\n")[2] or end)
            was_taken, self._is_taken = self._is_taken, False
        if was_taken:
            self._notify()

    def take(self) -> str:
        with self._lock:
            self._is_taken = True
            # A carriage return starts its line again, as for a count of progress.
            lines = self._text.split("\n")
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


class _Fork:
    """Stands in for a stream, and is that stream to all threads but those that are collected."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if collector := _collector.get():
            collector.write(text)
            return len(text)
        return self._stream.write(text)

    def flush(self) -> None:
        if not _collector.get():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def fork_streams() -> None:
    """May be called again, as a cell that redirects them puts back what it found."""
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), _Fork):
            setattr(sys, name, _Fork(stream))
