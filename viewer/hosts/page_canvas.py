"""A rendercanvas back end that draws in the kernel, and shows in a notebook's page.

    kernel                                page (page_canvas.js)
      frame ───────────────────────────►  shows it
      ◄────────── seen, hidden, removed   for each frame, and whenever that changes
      roll_call ───────────────────────►  says it again, if it has a view
      ◄──────────────────────────────────  keys, the pointer, its size
      copy, read ──────────────────────►  the system's clipboard
      ◄─ clipboard, copied, copy_refused, read_refused

A page that is closed or reloaded says nothing, so one that stops answering counts as hidden.

rendercanvas's own back end for notebooks has the page answer by changing the widget's state. A page
stops sending such changes for good after one that the kernel took during an `await`, and a reloaded
page never answers for the frames that it missed. Here the page sends only messages.
"""

import asyncio
import io
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import anywidget
import traitlets
from PIL import Image
from rendercanvas.asyncio import loop
from rendercanvas.base import BaseCanvasGroup, BaseRenderCanvas

Message = dict[str, Any]

_FIRST_SIZE = 900, 560
_MOST_UNANSWERED = 2
_ANSWER_SECONDS = 2.0
_REST_SECONDS = 0.3
_REMOVED_SECONDS = 3.0  # Moving a cell removes its output, and then makes it again.
_INPUT = (
    "char",
    "key_down",
    "key_up",
    "pointer_down",
    "pointer_leave",
    "pointer_move",
    "pointer_up",
    "wheel",
)
_CSS = """
div.lifescope-viewer.renderview-wrapper {
    display: block; box-sizing: border-box; max-width: 100% !important;
}
.lifescope-viewer img { image-rendering: pixelated; touch-action: none; }
.lifescope-printed {
    max-height: 20em; overflow: auto; white-space: pre-wrap; margin: 0.5em 0 0;
    font-family: monospace; line-height: 1.3;
}
.lifescope-printed:empty { display: none; }
"""


def _source(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8") + "\n"


@contextmanager
def _leaving_interrupts_alone(kernel: asyncio.AbstractEventLoop) -> Iterator[None]:
    """Round the making of a canvas. If a cell is awaiting when rendercanvas's loop then starts, the
    loop would take the next interrupt as a wish to close all canvases. It leaves one that is
    ignored."""
    handlers = []
    kernel.call_soon(lambda: handlers.append(signal.signal(signal.SIGINT, signal.SIG_IGN)))
    try:
        yield
    finally:
        kernel.call_soon(lambda: signal.signal(signal.SIGINT, handlers.pop()))


class PageCanvas(BaseRenderCanvas, anywidget.AnyWidget):  # type: ignore[misc]
    """The `_rc_` methods are those that rendercanvas asks of a back end."""

    _rc_canvas_group = BaseCanvasGroup(loop)
    _esm = _source("rendercanvas.core", "renderview.js") + _source(__package__, "page_canvas.js")
    _css = _source("rendercanvas.core", "renderview.css") + _CSS

    # The state that the page gets, and gets again after a reload.
    is_open = traitlets.Bool(True).tag(sync=True)
    height = traitlets.Int(_FIRST_SIZE[1]).tag(sync=True)
    title = traitlets.Unicode().tag(sync=True)
    printed = traitlets.Unicode().tag(sync=True)
    css_while_live = traitlets.Unicode().tag(sync=True)

    def __init__(self, max_fps: int) -> None:
        self.kernel_loop = asyncio.get_running_loop()
        self.is_seen = False
        self.on_sight: Callable[[bool], None] = lambda _: None
        self.on_rest: Callable[[], None] = lambda: None
        """Called when no new frame has come for a moment."""
        self.on_message: Callable[[Message], None] = lambda _: None
        """Hears all that a page sends."""
        self._timers: dict[Callable[[], None], asyncio.TimerHandle] = {}
        self._picture = Image.new("RGB", (1, 1))
        self._sent = self._answered = 0
        self._wants_to_draw = False
        self._held_keys: set[str] = set()
        with _leaving_interrupts_alone(self.kernel_loop):
            super().__init__(size=_FIRST_SIZE, title="", max_fps=max_fps)
        self._set_visible(False)
        # Some versions of JupyterLab have a widget's messages arrive on another thread.
        self.on_msg(
            lambda _, message, __: self.kernel_loop.call_soon_threadsafe(self._hear, message)
        )
        self._final_canvas_init()

    @property
    def is_removed(self) -> bool:
        """Whether its output has just gone from the page."""
        return self.close in self._timers

    def last_frame(self, kind: str) -> bytes:
        """As PNG or JPEG."""
        file = io.BytesIO()
        self._picture.save(file, kind, quality=80, compress_level=3)
        return file.getvalue()

    def schedule(self, callback: Callable[[], None], seconds: float | None) -> None:
        """In place of any earlier order for it. None cancels that, and so does closing."""

        def call() -> None:
            del self._timers[callback]
            callback()

        if earlier := self._timers.pop(callback, None):
            earlier.cancel()
        if seconds is not None and self.is_open:
            self._timers[callback] = self.kernel_loop.call_later(seconds, call)

    def schedule_once(self, callback: Callable[[], None], seconds: float) -> None:
        """Unless it is already to be called."""
        if callback not in self._timers:
            self.schedule(callback, seconds)

    # From the page.

    def _hear(self, message: Message) -> None:
        if not self.is_open:
            return
        self.on_message(message)
        kind = message["type"]
        if kind in ("seen", "hidden", "removed"):
            self._hear_of_sight(kind, message["index"])
        elif kind == "resize":
            self._size_info.set_physical_size(
                message["pwidth"], message["pheight"], message["ratio"]
            )
        elif kind == "focus_out":
            self._release_keys()
        elif kind in _INPUT:
            self._take_input(kind, message)

    def _hear_of_sight(self, kind: str, index: int) -> None:
        self.schedule(self.close, _REMOVED_SECONDS if kind == "removed" else None)
        if kind == "removed":
            self.send({"type": "roll_call"})  # Another browser may have the notebook open.
        if kind != "seen":
            self._lose_sight()
            return
        self._answered = max(self._answered, index)
        is_behind = self._answered < self._sent
        self.schedule(self._lose_sight, _ANSWER_SECONDS if is_behind else None)
        if not self.is_seen or index == 0:
            # It may have missed frames, and would then never answer for them.
            self._answered = self._sent
            self._send_picture("PNG")
            self._set_seen(True)
        self._draw_if_due()

    def _lose_sight(self) -> None:
        self._release_keys()
        self._set_seen(False)

    def _set_seen(self, is_seen: bool) -> None:
        if is_seen != self.is_seen:
            self.is_seen = is_seen
            self._set_visible(is_seen)
            self.on_sight(is_seen)

    def _take_input(self, kind: str, message: Message) -> None:
        if kind == "key_down":
            self._held_keys.add(message["key"])
        elif kind == "key_up":
            self._held_keys.discard(message["key"])
        tuples = {name: tuple(message.get(name, ())) for name in ("buttons", "modifiers")}
        self.submit_event(message | tuples | {"event_type": kind})
        if kind == "key_up" and message["key"] == "Meta":
            self._release_keys()  # macOS reports no release of a key while Cmd is down.

    def _release_keys(self) -> None:
        """For when their release will not be heard of."""
        while self._held_keys:
            key = self._held_keys.pop()
            self.submit_event({"event_type": "key_up", "key": key, "modifiers": ()})

    # To the page.

    def _draw_if_due(self) -> None:
        if self._wants_to_draw and self._sent - self._answered < _MOST_UNANSWERED:
            self._wants_to_draw = False
            self._time_to_draw()

    def _send_picture(self, kind: str) -> None:
        self._sent += 1
        frame = {"type": "frame", "index": self._sent, "mimetype": f"image/{kind.lower()}"}
        self.send(frame, [self.last_frame(kind)])
        self.schedule_once(self._lose_sight, _ANSWER_SECONDS)

    def _rest(self) -> None:
        if self.is_seen:
            self._send_picture("PNG")
        self.on_rest()

    def _rc_get_present_info(self, present_methods: list[str]) -> dict[str, Any]:
        return {"method": "bitmap", "formats": ["rgba-u8"]}

    def _rc_request_draw(self) -> None:
        self._wants_to_draw = True
        self.schedule(self._draw_if_due, 0)

    def _rc_present_bitmap(self, *, data: Any, **_: Any) -> None:
        self._picture = Image.fromarray(data).convert("RGB")
        if self.is_seen:
            self._send_picture("JPEG")
        self.schedule(self._rest, _REST_SECONDS)

    def _rc_force_paint(self) -> None:
        """A frame goes to the page as it is presented."""

    def _rc_set_logical_size(self, width: float, height: float) -> None:
        """Until a page tells its own."""
        self._size_info.set_physical_size(round(width), round(height), 1.0)

    def _rc_set_title(self, title: str) -> None:
        self.title = title

    def _rc_close(self) -> None:
        self.is_open = False
        for callback in list(self._timers):
            self.schedule(callback, None)
        anywidget.AnyWidget.close(self)
