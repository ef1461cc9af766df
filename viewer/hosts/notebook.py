"""Shows the viewer in a Jupyter notebook's output, and copies and pastes through the browser."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lifescope.engine.system.errors import DisplayError
from lifescope.engine.system.extras import require
from lifescope.viewer.workspace.host import KeyConventions

_BROWSER_KEYS = (
    "Ctrl+N",
    "Ctrl+Shift+N",
    "Ctrl+T",
    "Ctrl+Shift+T",
    "Ctrl+W",
    "Ctrl+Tab",
    "Ctrl+Shift+Tab",
    "F11",
)
"""The shortcuts that a browser keeps for itself, and never passes to a page."""
# Keys may arrive before the page has said which platform it is on, so both Ctrl and Cmd count.
_DEFAULT_CONVENTIONS = KeyConventions(
    ("Control", "Meta"), taken_keys=_BROWSER_KEYS, always_asks_to_save=True
)
_MACOS_CONVENTIONS = replace(
    _DEFAULT_CONVENTIONS, command_name="Cmd", taken_keys=(*_BROWSER_KEYS, "Ctrl+Space")
)


class NotebookCell:
    """The `Host` that shows the viewer in a notebook cell's output, instead of in a window.

    Most methods are documented on `Host`. The clipboard belongs to the browser, which may be on
    another machine. The browser sends the clipboard's text only when the user pastes or when asked,
    so the property `text` holds the latest known copy.
    """

    max_fps = 30
    conventions = _DEFAULT_CONVENTIONS

    def __init__(self) -> None:
        require("anywidget", "notebook", "the viewer in a notebook")
        from rendercanvas.asyncio import loop

        from lifescope.viewer.hosts.page_canvas import PageCanvas

        self.canvas: Any = PageCanvas(self.max_fps)
        self.canvas.on_message = self._on_message
        self.loop: Any = loop
        self.show_failure: Callable[[str], None] = lambda _: None
        """A callback that shows the user an error message."""
        self.on_conventions: Callable[[KeyConventions], None] = lambda _: None
        """A callback that is passed the `KeyConventions` (Ctrl or Cmd) of the browser's machine."""
        self._text = self._title = ""
        self._has_fresh_paste = False
        """Whether `text` is known to match the browser's clipboard, because the user pasted it.

        That holds only until the viewer loses the focus.
        """
        self._has_pending_copy = False
        """Whether the user has copied text in the viewer that has yet to reach the browser."""
        self._page_id = ""
        """The browser page that the user last worked in; several may have the notebook open."""
        self._on_text: Callable[[], None] | None = None
        """The callback that is waiting for the browser to send its clipboard's text."""

    @property
    def text(self) -> str:
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._text, self._has_pending_copy = text, True
        self.canvas.send({"type": "copy", "text": text, "page": self._page_id})

    def ask_for_text(self, then: Callable[[], None]) -> bool:
        """Ask the browser for its clipboard's text, store it in `self.text`, and call `then`.

        If `self.text` is up to date already, return False instead, and never call `then`.
        """
        if self._has_fresh_paste or self._has_pending_copy:
            return False
        self._on_text = then
        self.canvas.send({"type": "read", "page": self._page_id})
        return True

    def _on_message(self, message: dict[str, Any]) -> None:
        """Handle a browser page's message about the clipboard, focus or operating system."""
        kind = message["type"]
        if kind in ("key_down", "pointer_down"):
            self._page_id = message["page"]
        elif kind == "seen":
            self.on_conventions(_MACOS_CONVENTIONS if message["has_cmd"] else _DEFAULT_CONVENTIONS)
        elif kind == "focus_out":
            self._has_fresh_paste = self._has_pending_copy = False
        elif kind == "copied":
            self._has_pending_copy = False
        elif kind == "clipboard":
            self._text = self._text if self._has_pending_copy else message["text"]
            then, self._on_text = self._on_text, None
            self._has_fresh_paste = then is None
            if then:
                then()
        elif kind == "read_refused":
            self._on_text = None
            self.show_failure(
                "the browser did not let the viewer read the clipboard; paste with Ctrl+V or Cmd+V"
            )
        elif kind == "copy_refused":
            self.show_failure(
                "the browser did not let the viewer copy; press Ctrl+C or Cmd+C to try again"
            )

    def listen(self, on_close: Callable[[], None], on_drop: Callable[[list[Path]], None]) -> None:
        """Do nothing, since a notebook's viewer has no close button and takes no dropped files."""

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            # The canvas expands "$fps" in a title, unless an invisible word joiner breaks it up.
            self.canvas.set_title(title.replace("$", "$\u2060"))

    def toggle_full_screen(self) -> None:
        raise DisplayError("a notebook's cell cannot fill the screen; drag its corner instead")

    def can_pick_files(self) -> bool:
        """Return False, since a system file dialog would open on the Jupyter kernel's machine."""
        return False

    def letter_at(self, us_letter: str) -> str:
        """Return `us_letter`, the letter of a pressed key, without translating it.

        A desktop window must translate it from the US keyboard layout to the user's. In a notebook,
        the browser has already done so.
        """
        return us_letter
