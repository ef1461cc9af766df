"""The outputs of a notebook cell that holds a viewer. There are two, and one shows at a time.

    the widget   the live viewer, and under it the text that the user's functions have printed
    the still    a screenshot and that text as plain HTML, for a saved notebook, and for when the
                 viewer has closed or its kernel has gone

One output cannot be both: JupyterLab always prefers the widget, even when its kernel is long gone.
So each output carries CSS that hides the other when it should.

The still has no buttons and names no keys, since none would work. Jupyter's own way to update an
output is lost when the page reloads, and never works inside a widget such as `interact`. So the
live widget carries a copy of the still, which page_canvas.js writes into the notebook.

The user's functions run on the viewer's worker threads, whose printing no cell would show. This
module captures that text too.
"""

import base64
import html
import io
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from PIL import Image

from lifescope.engine.system.errors import LifescopeError

# The delays that gather many changes into one update of the printed text, or of the still image.
_PRINT_SECONDS, _STILL_SECONDS = 0.2, 1.0
# A CSS selector for the still image's own output. It does not match a widget that contains one.
_STILL_OUTPUT = ".jp-OutputArea-child:has(> * > .lifescope-still)"
# The still image's CSS, which hides the error that JupyterLab shows for a widget with no kernel.
_HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child > * > .lifescope-still)"
    ":not(:has(.lifescope-viewer)) { display: none; }"
)
# The live widget's CSS, which hides the still image. JupyterLab finds that image by its position,
# since its page may also hold a copy of the notebook. Other front ends find it by its own CSS
# class, which is substituted for NAME.
_HIDE_STILL = (
    f".jp-OutputArea-child:has(.lifescope-viewer) + {_STILL_OUTPUT},"
    ".NAME:not(.jp-OutputArea-child *) { display: none; }"
)

_STILL_NOTE = "This is a still picture. Run the cell for a live viewer."
# The note for a front end that shows neither widgets nor HTML.
_PLAIN_NOTE = (
    "(The live viewer needs Jupyter's widgets. For a window instead, set LIFESCOPE_HOST=window.)"
)

_MAX_CHARACTERS = 20_000
_TRUNCATION_NOTE = "(earlier lines are left out)\n"

_capture_target: ContextVar["PrintedText | None"] = ContextVar("capture_target", default=None)
"""The buffer that gets the current thread's printing, or None to print as usual."""


class CellOutputs:
    """The two outputs that show a viewer in a notebook cell: a live widget and a still image."""

    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self.printed = PrintedText(
            lambda: canvas.kernel_loop.call_soon_threadsafe(
                canvas.schedule_once, self._show_printed, _PRINT_SECONDS
            )
        )
        self._css_class = f"lifescope-{canvas.model_id}"
        self._picture = ""
        """The HTML of the viewer's latest screenshot."""

    def open(self, take_screenshot: Callable[[Path], None]) -> None:
        """Display the viewer's interactive widget and static image in the running notebook cell.

        `take_screenshot` writes the cells that the viewer shows to a PNG file.
        """
        self._take_screenshot = take_screenshot
        canvas, display = self._canvas, sys.modules["IPython.display"].display
        canvas.css_while_live = _HIDE_STILL.replace("NAME", self._css_class)
        widget, metadata = canvas._repr_mimebundle_()
        self._widget = display(
            widget | {"text/plain": ""}, metadata=metadata, raw=True, display_id=True
        )
        canvas.still = self._render_still()
        self._still = display(canvas.still, raw=True, display_id=True)
        # Update the still image only when the canvas is idle. Otherwise a running viewer would keep
        # marking the notebook as unsaved.
        canvas.on_idle = lambda: canvas.schedule_once(self._update_still, _STILL_SECONDS)
        canvas.add_event_handler(lambda _: _wrap_standard_streams(), "before_draw")

    def report_error(self, error: BaseException) -> None:
        """Print an error's traceback in the notebook, below the viewer. Any thread may call this.

        If the traceback includes a function of the user's, it is trimmed to start there.
        """
        user_frames = error.__traceback__
        while user_frames and user_frames.tb_frame.f_globals.get("__name__", "").startswith(
            "lifescope."
        ):
            user_frames = user_frames.tb_next
        lines = traceback.format_exception(type(error), error, user_frames or error.__traceback__)
        self.printed.write("".join(lines))

    def close(self) -> None:
        """Replace the viewer's interactive widget in the notebook with a fresh static image."""
        self._update_still()
        self._widget.update({"text/plain": ""}, raw=True)

    def _show_printed(self) -> None:
        self._canvas.printed = self.printed.take()

    def _update_still(self) -> None:
        if (still := self._render_still()) != self._canvas.still:
            self._still.update(still, raw=True)
            self._canvas.still = still

    def _render_still(self) -> dict[str, str]:
        """Return a screenshot, and what the viewer's threads printed, as notebook output.

        The result is Jupyter's display data, keyed by MIME type.
        """
        # The viewer reports a failure to draw for itself, and must still be able to close.
        with suppress(LifescopeError, OSError):
            self._picture = self._render_picture()
        printed = self.printed.take()
        text = f"<pre>{html.escape(printed)}</pre>" if printed else ""
        return {
            "text/plain": f"{self._canvas.title}\n{_PLAIN_NOTE}\n{printed}",
            "text/html": (
                f'<div class="lifescope-still {self._css_class}"><style>{_HIDE_DEAD_WIDGET}</style>'
                f"{self._picture}{text}</div>"
            ),
        }

    def _render_picture(self) -> str:
        """Return the HTML of a new screenshot of the viewer, under a note that it is not live."""
        with TemporaryDirectory() as folder:
            self._take_screenshot(path := Path(folder, "still.png"))
            png = path.read_bytes()
        width = round(Image.open(io.BytesIO(png)).width / self._canvas.get_pixel_ratio())
        title = html.escape(self._canvas.title)
        return (
            f"<p><em>{_STILL_NOTE}</em></p>"
            f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" alt="{title}" '
            f'width="{width}" style="max-width: 100%">'
        )


class PrintedText:
    """A thread-safe buffer for the text that a viewer's worker threads print.

    It keeps only the end, since `on_step` may print at each of millions of generations.
    """

    def __init__(self, notify: Callable[[], object]) -> None:
        """Create an empty buffer for printed text, which calls `notify` when it has new text.

        `notify` runs on the thread that called `write`, and at most once between calls to `take`.
        """
        self._notify = notify
        self._lock = threading.Lock()
        self._text = ""
        self._is_taken = True

    def capture_this_thread(self) -> None:
        """Divert whatever the calling thread prints into this buffer.

        This takes effect once `_wrap_standard_streams` has wrapped stdout and stderr.
        """
        _capture_target.set(self)

    def write(self, text: str) -> None:
        with self._lock:
            self._text += text
            if len(self._text) > _MAX_CHARACTERS:
                end = self._text[-_MAX_CHARACTERS // 2 :]
                self._text = _TRUNCATION_NOTE + (end.partition("\n")[2] or end)
            was_taken, self._is_taken = self._is_taken, False
        if was_taken:
            self._notify()

    def take(self) -> str:
        """Return the captured output without clearing it. The next `write` will call `notify`."""
        with self._lock:
            self._is_taken = True
            lines = self._text.split("\n")
        # A carriage return starts its line again, as a progress counter expects.
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


class _CapturingStream:
    """A wrapper for stdout or stderr that diverts some threads' output to a `PrintedText`.

    A thread asks for that by calling `PrintedText.capture_this_thread`.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if target := _capture_target.get():
            target.write(text)
            return len(text)
        return self._stream.write(text)

    def flush(self) -> None:
        if not _capture_target.get():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _wrap_standard_streams() -> None:
    """Wrap stdout and stderr in `_CapturingStream`, unless they are wrapped already.

    This runs before every redraw. A notebook cell may redirect a stream, and on finishing restore
    the stream that it found, which may be unwrapped.
    """
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), _CapturingStream):
            setattr(sys, name, _CapturingStream(stream))
