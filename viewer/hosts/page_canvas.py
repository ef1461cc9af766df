"""A rendercanvas back end that draws in the Jupyter kernel, and shows the frames in a web page.

    kernel                                page (page_canvas.js)
      frame ───────────────────────────►  shows the image
      ◄────────── seen, hidden, removed   after each frame, and whenever its visibility changes
      roll_call ───────────────────────►  reports its visibility again, if it shows the viewer
      ◄─────────────────────────────────  key, pointer, focus and resize events
      still (a part of the state) ─────►  replaces the still picture in the notebook
      copy, read ──────────────────────►  writes or reads the system's clipboard
      ◄─ clipboard, copied, copy_refused, read_refused

The page answers each frame with that frame's index, and drawing waits while it is behind. A page
that is closed or reloaded says nothing, so one that stops answering counts as hidden. Frames go as
JPEG while they keep coming, and the last is sent again as a lossless PNG.

A canvas has one size, however many views show it. A page reports the size of its oldest view that
is on screen. Every other view scales the frames to fit, and scales the pointer's position back.

rendercanvas's own back end for notebooks has the page answer by changing the widget's state. A page
stops sending such changes for good once the kernel has received a change during an `await`, and a
reloaded page never answers for the frames that it missed. Here the page sends only messages.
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

_INITIAL_SIZE = 900, 560
_MAX_UNANSWERED_FRAMES = 2
_ANSWER_SECONDS = 2.0  # A page that leaves a frame unanswered for this long counts as hidden.
_IDLE_SECONDS = 0.3  # The canvas is idle once it has drawn no frame for this long.
# The delay before a canvas whose output was removed closes. Moving a cell removes its output too,
# but soon makes it again.
_REMOVED_SECONDS = 3.0
_INPUT_EVENTS = (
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
.lifescope-viewer img.is-scaled { image-rendering: auto; object-fit: contain; }
.lifescope-viewer:not(.has-focus) .renderview-top::after {
    content: "Click to use the viewer's keys"; opacity: 0.65; margin: 0 0.5em; white-space: nowrap;
}
.lifescope-printed {
    max-height: 20em; overflow: auto; white-space: pre-wrap; margin: 0.5em 0 0;
    font-family: monospace; line-height: 1.3;
}
.lifescope-printed:empty { display: none; }
"""


def _read_resource(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8") + "\n"


@contextmanager
def _keeping_interrupt_handler(kernel: asyncio.AbstractEventLoop) -> Iterator[None]:
    """Stop rendercanvas from taking over Ctrl-C, while a canvas is made in a `with` block.

    Making a canvas schedules the start of rendercanvas's event loop. If a notebook cell is in an
    `await` at that start, the loop installs a handler that closes every canvas at the next
    interrupt. The loop installs no handler for an ignored signal, so this function has SIGINT
    ignored from just before the start until just after.
    """
    handlers = []
    kernel.call_soon(lambda: handlers.append(signal.signal(signal.SIGINT, signal.SIG_IGN)))
    try:
        yield
    finally:
        kernel.call_soon(lambda: signal.signal(signal.SIGINT, handlers.pop()))


class PageCanvas(BaseRenderCanvas, anywidget.AnyWidget):  # type: ignore[misc]
    """A canvas that is also a Jupyter widget, and shows in every browser page that displays it.

    The `_rc_` methods are those that rendercanvas requires of a back end.
    """

    _rc_canvas_group = BaseCanvasGroup(loop)
    _esm = _read_resource("rendercanvas.core", "renderview.js") + _read_resource(
        __package__, "page_canvas.js"
    )
    _css = _read_resource("rendercanvas.core", "renderview.css") + _CSS

    # The widget's state, which a page gets when it loads or reloads, and at each change.
    is_open = traitlets.Bool(True).tag(sync=True)
    height = traitlets.Int(_INITIAL_SIZE[1]).tag(sync=True)
    title = traitlets.Unicode().tag(sync=True)
    printed = traitlets.Unicode().tag(sync=True)
    still = traitlets.Dict().tag(sync=True)
    css_while_live = traitlets.Unicode().tag(sync=True)

    def __init__(self, max_fps: int) -> None:
        self.kernel_loop = asyncio.get_running_loop()
        self.is_visible = False
        """Whether a browser page has the viewer on screen, and is acknowledging its frames."""
        self.on_visibility: Callable[[bool], None] = lambda _: None
        """A callback that is told whether the viewer is on screen, whenever that changes."""
        self.on_idle: Callable[[], None] = lambda: None
        """A callback that is called once the canvas has drawn no frame for `_IDLE_SECONDS`."""
        self.on_message: Callable[[Message], None] = lambda _: None
        """A callback that gets every message that a browser page sends to this canvas."""
        self._timers: dict[Callable[[], None], asyncio.TimerHandle] = {}
        self._last_image, self._last_ratio = Image.new("RGB", (1, 1)), 1.0
        self._sent_index = self._answered_index = 0
        self._wants_to_draw = self._has_been_displayed = False
        self._held_keys: set[str] = set()
        with _keeping_interrupt_handler(self.kernel_loop):
            super().__init__(size=_INITIAL_SIZE, title="", max_fps=max_fps)
        self._set_visible(False)
        # With some versions of JupyterLab, a widget's messages arrive on another thread.
        self.on_msg(
            lambda _, message, __: self.kernel_loop.call_soon_threadsafe(self._receive, message)
        )
        self._final_canvas_init()

    @property
    def is_removed(self) -> bool:
        """Whether the notebook has stopped displaying this canvas, which will soon close."""
        return self.close in self._timers

    def close_unless_displayed(self) -> None:
        """Close this canvas soon, unless a browser page has displayed it or does so before then."""
        if not self._has_been_displayed:
            self.schedule_once(self.close, _REMOVED_SECONDS)

    def schedule(self, callback: Callable[[], None], seconds: float | None) -> None:
        """Call `callback` after `seconds`, in place of any call to it that is pending.

        Passing None only cancels the pending call. Closing the canvas cancels them all.
        """

        def call() -> None:
            del self._timers[callback]
            callback()

        if earlier := self._timers.pop(callback, None):
            earlier.cancel()
        if seconds is not None and self.is_open:
            self._timers[callback] = self.kernel_loop.call_later(seconds, call)

    def schedule_once(self, callback: Callable[[], None], seconds: float) -> None:
        """Call `callback` after `seconds`, unless a call to it is pending already."""
        if callback not in self._timers:
            self.schedule(callback, seconds)

    # Messages from the page.

    def _receive(self, message: Message) -> None:
        if not self.is_open:
            return
        self.on_message(message)
        kind = message["type"]
        if kind in ("seen", "hidden", "removed"):
            self._receive_visibility(kind, message["index"])
        elif kind == "resize":
            self._size_info.set_physical_size(
                message["pwidth"], message["pheight"], message["ratio"]
            )
        elif kind == "focus_out":
            self._release_keys()
        elif kind in _INPUT_EVENTS:
            self._submit_input(kind, message)

    def _receive_visibility(self, kind: str, index: int) -> None:
        """Handle a browser page's message that the viewer is "seen", "hidden" or "removed".

        `index` is the number of the last frame that the page has shown, or 0 if it has shown none.
        """
        self._has_been_displayed = True
        self.schedule(self.close, _REMOVED_SECONDS if kind == "removed" else None)
        if kind == "removed":
            self.send({"type": "roll_call"})  # Another browser may have the notebook open.
        if kind != "seen":
            self._become_hidden()
            return
        self._answered_index = max(self._answered_index, index)
        is_behind = self._answered_index < self._sent_index
        self.schedule(self._become_hidden, _ANSWER_SECONDS if is_behind else None)
        if not self.is_visible or index == 0:
            # The page may have missed frames, and would then never answer for them.
            self._answered_index = self._sent_index
            self._send_frame("PNG")
            self._change_visibility(True)
        self._draw_if_due()

    def _become_hidden(self) -> None:
        self._release_keys()
        self._change_visibility(False)

    def _change_visibility(self, is_visible: bool) -> None:
        if is_visible != self.is_visible:
            self.is_visible = is_visible
            self._set_visible(is_visible)
            self.on_visibility(is_visible)

    def _submit_input(self, kind: str, message: Message) -> None:
        """Pass a key or pointer message on as a rendercanvas event, and track the keys held."""
        if kind == "key_down":
            self._held_keys.add(message["key"])
        elif kind == "key_up":
            self._held_keys.discard(message["key"])
        tuples = {name: tuple(message.get(name, ())) for name in ("buttons", "modifiers")}
        self.submit_event(message | tuples | {"event_type": kind})
        if kind == "key_up" and message["key"] == "Meta":
            self._release_keys()  # macOS reports no release of a key while Cmd is down.

    def _release_keys(self) -> None:
        """Submit a key-up event for every held key, when the browser will not send the real one."""
        while self._held_keys:
            key = self._held_keys.pop()
            self.submit_event({"event_type": "key_up", "key": key, "modifiers": ()})

    # Frames to the page.

    def _draw_if_due(self) -> None:
        """Draw a requested frame, unless too many sent frames await the browser's reply."""
        if self._wants_to_draw and self._sent_index - self._answered_index < _MAX_UNANSWERED_FRAMES:
            self._wants_to_draw = False
            self._time_to_draw()

    def _send_frame(self, image_format: str) -> None:
        """Send the browser the latest frame, encoded in `image_format`: "PNG" or "JPEG"."""
        file = io.BytesIO()
        self._last_image.save(file, image_format, quality=80, compress_level=3)
        self._sent_index += 1
        frame = {
            "type": "frame",
            "index": self._sent_index,
            "mimetype": f"image/{image_format.lower()}",
            "size": self._last_image.size,
            "ratio": self._last_ratio,
        }
        self.send(frame, [file.getvalue()])
        self.schedule_once(self._become_hidden, _ANSWER_SECONDS)

    def _become_idle(self) -> None:
        """Send the browser the last frame again, as a PNG instead of a JPEG, and call `on_idle`."""
        if self.is_visible:
            self._send_frame("PNG")
        self.on_idle()

    def _rc_get_present_info(self, present_methods: list[str]) -> dict[str, Any]:
        return {"method": "bitmap", "formats": ["rgba-u8"]}

    def _rc_request_draw(self) -> None:
        self._wants_to_draw = True
        self.schedule(self._draw_if_due, 0)

    def _rc_present_bitmap(self, *, data: Any, **_: Any) -> None:
        self._last_image = Image.fromarray(data).convert("RGB")
        self._last_ratio = self.get_pixel_ratio()
        if self.is_visible:
            self._send_frame("JPEG")
        self.schedule(self._become_idle, _IDLE_SECONDS)

    def _rc_force_paint(self) -> None:
        """Do nothing, since each frame is sent to the browser as soon as it is drawn."""

    def _rc_set_logical_size(self, width: float, height: float) -> None:
        """Set the size at which to draw until the browser reports the widget's real size."""
        self._size_info.set_physical_size(round(width), round(height), 1.0)

    def _rc_set_title(self, title: str) -> None:
        self.title = title

    def _rc_close(self) -> None:
        self.is_open = False
        for callback in list(self._timers):
            self.schedule(callback, None)
        anywidget.AnyWidget.close(self)
